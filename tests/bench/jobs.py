"""What `jobs` gains where a run mostly waits. Two cores cannot show what it gains in computing."""

from dataclasses import replace

from bench.lab import culvert
from bench.loads import typed_copy
from bench.measure import Contender
from bench.report import Comparison
from bench.workload import expect
from harness.programs import Workspace
from harness.proxy import Proxy
from harness.scripted import scripted_source, stream

BYTES_PER_SECOND = 5_000_000
THREE_TIMES_SOONER = 0.333
STREAMS = 8
ROWS_PER_PAGE = 100

# Each page takes a tenth of a second to come.
SLOW_API = """
for name in (each["stream"]["name"] for each in CATALOG["streams"]):
    status("STARTED", name)
    for page in range(saved(name).get("pages", 0), {pages}):
        time.sleep(0.1)
        records({rows}, name, first=page * {rows})
        state(name, pages=page + 1)
    status("COMPLETE", name)
"""


def one_job_and_four(contender):
    variants = [
        replace(contender, name=f"culvert --jobs {n}", command=f"{contender.command} --jobs {n}")
        for n in (1, 4)
    ]
    return Comparison(variants, max_time_ratio=THREE_TIMES_SOONER)


def jobs_table(lab):
    """PostgreSQL to PostgreSQL, typed: a quarter of the rows, at 5 MB/s for each connection"""
    orders = lab.orders(max(lab.rows // 4, 1))
    source, target = (
        lab.others.enter_context(Proxy(database, BYTES_PER_SECOND))
        for database in (orders.database, lab.postgres)
    )
    command = culvert("copy", source.end, target.end, "--tables=typed")
    direct = typed_copy(lab, orders, orders.database.end, lab.postgres)
    return one_job_and_four(replace(direct, command=command))


def jobs_api(lab):
    """Eight incremental streams of a third-party source that waits for each page, to PostgreSQL"""
    pages = max(lab.rows // 100_000, 1)
    names = [f"stream{number}" for number in range(STREAMS)]
    read = SLOW_API.format(pages=pages, rows=ROWS_PER_PAGE)
    streams = [stream(name, source_defined_cursor=True) for name in names]
    scripted_source(Workspace(lab.folder), read, streams)
    command = culvert("copy", "command:./source.py", lab.postgres.end)
    command += " --read=incremental --write=append"

    def check():
        expect([lab.postgres.count(name) for name in names], [pages * ROWS_PER_PAGE] * STREAMS)

    rows = STREAMS * pages * ROWS_PER_PAGE
    return one_job_and_four(Contender("", rows, command, lambda: lab.empty(lab.postgres), check))
