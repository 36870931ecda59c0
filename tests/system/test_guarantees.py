"""Readers, races, full disks, poolers and extremes, through the whole of culvert."""

import contextlib
import csv
import io
import resource

import pytest

from harness.databases import Postgres, quote
from harness.pooler import pooler
from harness.postgres import Server
from harness.programs import measures_memory, wait_until
from harness.scripted import scripted_source, stream

INCREMENTAL = {"read": "incremental", "write": "append", "cursor": "id"}
RESUME = "last = saved().get('id', 0); records(500 - last, first=last + 1); state(id=500)"


def exit_code(process):
    process.communicate()
    return process.returncode


def numbers_csv(value, rows):
    return "id,value\n" + "".join(f"{i},{value}\n" for i in range(rows))


@pytest.mark.requires("concurrency")
def test_a_reader_sees_the_old_rows_or_the_new(work, warehouse):
    seen = set()
    for value in range(4):
        work.write("t.csv", numbers_csv(value, 20_000))
        process = work.start("copy", "t.csv", warehouse.end)
        while value > 0 and process.poll() is None:
            seen.update(warehouse.rows("SELECT count(*), max(value) - min(value) FROM t"))
        assert exit_code(process) == 0
    assert seen == {(20_000, 0)}


def test_an_open_snapshot_outlives_an_overwrite(work, postgres):
    work.run("copy", work.write("t.csv", numbers_csv(1, 3)), postgres.end)
    with contextlib.closing(postgres.connect()) as connection:
        reader = connection.cursor()
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        work.run("copy", work.write("t.csv", numbers_csv(2, 5)), postgres.end)
        reader.execute("SELECT count(*), max(value) FROM t")
        assert reader.fetchall() == [(3, 1)]


def test_a_migration_waits_for_a_reader_without_blocking_others(work, postgres):
    work.run("copy", work.write("t.csv", "a\n1\n"), postgres.end)
    with contextlib.closing(postgres.connect()) as connection:
        connection.cursor().execute("BEGIN; SELECT * FROM t")
        process = work.start("copy", work.write("t.csv", "a,b\n1,2\n"), postgres.end)
        wait_until(lambda: postgres.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        assert postgres.count("t") == 1
    assert exit_code(process) == 0
    assert postgres.rows("SELECT a, b FROM t") == [(1, 2)]


def test_racing_runs_load_each_row_once(work, warehouse):
    work.connection(scripted_source(work, RESUME).end(), warehouse.end, defaults=INCREMENTAL)
    runs = [work.start("sync", env={"CULVERT_HOME": f"home{i}"}) for i in range(3)]
    codes = set(map(exit_code, runs))
    assert 0 in codes and codes <= {0, 4}
    assert warehouse.rows("SELECT count(*), count(DISTINCT id) FROM users") == [(500, 500)]


def test_a_reset_that_races_a_sync_leaves_rows_and_state_in_step(work, warehouse):
    work.connection(scripted_source(work, RESUME).end(), warehouse.end, defaults=INCREMENTAL)
    for _ in range(3):
        work.run("sync")
        assert warehouse.count("users") == 500
        runs = [work.start("sync"), work.start("reset", "--yes")]
        assert set(map(exit_code, runs)) <= {0, 4}
        has_state = warehouse.value("SELECT count(state) FROM _airbyte_state")
        assert warehouse.count("users") == 500 * has_state


@pytest.mark.requires("concurrency")
def test_streams_of_one_connection_start_on_separate_machines(work, warehouse):
    names = [f"s{i}" for i in range(4)]
    read = """
        name = CATALOG["streams"][0]["stream"]["name"]
        await_notes("source.read", 4)
        records(50, name)
        state(name, id=50)
    """
    source = scripted_source(work, read, [stream(name) for name in names])
    work.connection(source.end(), warehouse.end, defaults=INCREMENTAL, retries=0)
    runs = [work.start("sync", "--stream", name, env={"CULVERT_HOME": name}) for name in names]
    assert list(map(exit_code, runs)) == [0] * 4
    assert [warehouse.count(name) for name in names] == [50] * 4
    assert warehouse.value("SELECT count(state) FROM _airbyte_state") == 4


def padded_csv(rows):
    return "id,pad\n" + "".join(f"{i},{'x' * 1000}\n" for i in range(rows))


@pytest.mark.parametrize("rows", [2_000, 8_000], ids=["in the database", "in staging"])
def test_sqlite_runs_out_of_space(work, sqlite, rows):
    limit = 6 << 20
    work.run("copy", work.write("t.csv", padded_csv(1_500)), sqlite.end, "--write", "append")
    work.run(
        *("copy", work.write("t.csv", padded_csv(rows)), sqlite.end, "--write", "append"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        code=1,
        error="Check the free space",
    )
    assert sqlite.count("t") == 1_500
    assert sqlite.value("PRAGMA integrity_check") == "ok"


def test_postgres_runs_out_of_space(work):
    with Server() as server:
        postgres = Postgres(server)
        work.run("copy", work.write("t.csv", padded_csv(10)), postgres.end)
        # Above the size of a log segment.
        server.limit_file_size(17 << 20)
        work.write("t.csv", padded_csv(20_000))
        work.run("copy", "t.csv", postgres.end, code=1, error="Check free disk space")
        assert postgres.count("t") == 10
        assert not postgres.staging_tables()


def test_both_ends_work_through_a_transaction_pooler(work, postgres):
    postgres.execute(
        "CREATE SCHEMA app; CREATE TABLE app.t (id int PRIMARY KEY, at int);"
        "INSERT INTO app.t SELECT i, 1 FROM generate_series(1, 5000) AS i"
    )
    with pooler(postgres, pool_size=6) as url:
        work.connection(
            url,
            {"connector": "postgres", "config": {"url": url, "schema": "public"}},
            streams={"app.t": {"read": "incremental", "write": "dedup_history", "cursor": "at"}},
        )
        work.run("sync")
        postgres.execute("UPDATE app.t SET at = 2 WHERE id <= 10")
        work.run("sync")
        assert (postgres.count("t"), postgres.count("t_scd")) == (5000, 5010)
        held = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"
        wait_until(lambda: postgres.value(held) == 0)


def test_many_streams_with_interleaved_records(work, warehouse):
    # Each statement costs these two several times as much, and they have no limit to approach.
    names = [f"s{i}" for i in range(200 if warehouse.kind in ("mysql", "duckdb") else 1000)]
    read = f"""
        for number in range(3):
            for i in range({len(names)}):
                record(f"s{{i}}", id=number, name=f"s{{i}}")
    """
    source = scripted_source(work, read, [stream(name) for name in names])
    work.connection(source.end(), warehouse.end, defaults={"write": "append"})
    work.run("sync")
    assert work.run("sync", "--json").json["streams"][-1]["records"] == 3
    for name in names[::111]:
        assert warehouse.rows(f"SELECT name, count(*) FROM {name} GROUP BY 1") == [(name, 6)]
    assert len(warehouse.tables()) == 2 * len(names) + 2


def test_names_made_of_quotes_and_sql_stay_names(work, warehouse):
    warehouse.execute("CREATE TABLE victim (id integer)")
    fields = ['k"); DROP TABLE victim; --', "c' OR '1'='1", "$1 {work} \\ %s ?"]
    text = io.StringIO()
    csv.writer(text).writerows([fields, [1, 1, "'); DROP TABLE victim; --"]])
    file = work.write("x\"'; DROP TABLE victim; $(touch no) --.csv", text.getvalue())
    settings = {"write": "dedup_history", "key": fields[:2]}
    work.connection(file.name, warehouse.end, defaults=settings, name="o'; --")
    for _ in range(2):
        [result] = work.run("sync", "--json").json["streams"]
    table = "x____drop_table_victim____touch_no____"
    assert result["name"] == file.stem
    assert list(warehouse.columns(table))[:3] == fields
    assert warehouse.rows(f"SELECT * FROM {quote(table)}")[0][2] == "'); DROP TABLE victim; --"
    assert warehouse.count("victim") == 0
    assert not (work.folder / "no").exists()


def test_a_record_of_100_mb_loads(work, warehouse):
    source = scripted_source(work, "record(id=1, name='x' * 100_000_000)")
    work.connection(source.end(), warehouse.end)
    work.run("sync")
    assert warehouse.value("SELECT length(name) FROM users") == 100_000_000


@measures_memory
def test_a_million_rows_need_little_memory_in_each_process(work, warehouse):
    work.write("t.csv", numbers_csv("some text of an ordinary length", 1_000_000))
    # DuckDB runs inside its connector.
    limit = (400 if warehouse.kind == "duckdb" else 100) << 20
    work.run(
        *("copy", "t.csv", warehouse.end, "--tables", "typed"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)),
    )
    assert warehouse.value("SELECT sum(id) FROM t") == 999_999 * 500_000
