"""Measures Culvert beside the databases' own tools, its last release, or its peers."""

import argparse
import os
import signal
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from bench import changes, drops, follow, jobs, lake, loads, mysql_source, peers, relay, upkeep
from bench.lab import open_lab
from bench.measure import Failure, race
from bench.report import Comparison, Scorecard, print_heading, print_timings
from harness.programs import BIN

CASES = {
    case.__name__.replace("_", "-"): case
    for case in (
        *(loads.csv_postgres, loads.postgres_postgres, loads.csv_sqlite),
        *(loads.csv_mysql, loads.csv_duckdb, loads.overwrite),
        *(loads.raw_and_typed, loads.upsert, loads.history, loads.nested, loads.airbyte),
        *(loads.small, relay.relay, loads.scale, jobs.jobs_table, jobs.jobs_api),
        *(changes.incremental, changes.cdc, changes.cdc_tables, changes.hot_key),
        *(mysql_source.mysql_postgres, mysql_source.mysql_log),
        *(lake.postgres_parquet, lake.parquet_postgres, lake.lake_memory),
        *(drops.excel, drops.drops, upkeep.compare, upkeep.compare_keyed, upkeep.compare_sqlite),
    )
}
BESIDE_RELEASE = ["csv-postgres", "postgres-postgres", "airbyte"]


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="./dev bench [peers|released|follow]", description=__doc__
    )
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"cases ({', '.join(CASES)}) or, after `peers`, peers ({', '.join(peers.PEERS)}) "
        "and their routes",
    )
    parser.add_argument("--rows", type=positive, default=1_000_000, help="default: a million")
    parser.add_argument("--rounds", type=positive, help="default: 5, or 1 where that is slow")
    parser.add_argument("--minutes", type=positive, default=10, help="of `follow`; default: 10")
    arguments = parser.parse_intermixed_args()
    first = arguments.names[:1]
    arguments.beside = (
        arguments.names.pop(0) if first in (["peers"], ["released"], ["follow"]) else None
    )
    known = {"peers": [*peers.PEERS, *peers.ROUTES], "released": BESIDE_RELEASE}.get(
        arguments.beside, CASES
    )
    arguments.names = arguments.names or list(known)
    for name in arguments.names:
        if name not in known:
            parser.error(f"'{name}' is not one of {', '.join(known)}")
    return arguments


def beside_release(comparison, programs):
    """The case's run of Culvert, and the same by the release."""
    ours = comparison.contenders[-1]
    command = "CULVERT_HOME=released " + ours.command.replace(str(BIN), programs)
    return Comparison([replace(ours, name="released", command=command), ours], max_cpu_ratio=0.65)


def run_cases(folder, names, rows, rounds, released):
    scorecard = Scorecard()

    def run(lab, name):
        print_heading(name, CASES[name].__doc__)
        comparison = CASES[name](lab)
        if released:
            comparison = beside_release(comparison, released)
        timings = race(lab, comparison.contenders, rounds or comparison.rounds)
        print_timings(timings)
        scorecard.add(name, comparison, timings)

    logged = [name for name in names if name.startswith("cdc")]
    with open_lab(folder, rows) as lab:
        for name in names:
            if name not in logged:
                run(lab, name)
    # On a server of their own, because logical decoding makes every write log more.
    if logged:
        with open_lab(folder, rows, wal_level="logical") as lab:
            for name in logged:
                run(lab, name)
    scorecard.print()


def main():
    arguments = parse_arguments()
    released = f"{os.environ['CULVERT_RELEASED']}/bin" if arguments.beside == "released" else None
    # So that the server is stopped and gigabytes of data are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for name in [name for name in os.environ if name.startswith(("PG", "CULVERT_"))]:
        if name != "CULVERT_DUCKDB":
            del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="culvert-bench-") as folder:
        try:
            if arguments.beside == "peers":
                peers.run(Path(folder), arguments.names, arguments.rows, arguments.rounds or 1)
            elif arguments.beside == "follow":
                follow.run(Path(folder), arguments.minutes)
            else:
                run_cases(Path(folder), arguments.names, arguments.rows, arguments.rounds, released)
        except Failure as failure:
            sys.exit(f"The benchmark failed. {failure}")


main()
