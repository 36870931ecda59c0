"""`jobs` in the database sources and destinations."""

import concurrent.futures
import contextlib
import threading

import pytest

from harness.databases import Sqlite
from harness.loading import Loader, configured, extensions, record, shown, state
from harness.pooler import pooler
from harness.programs import wait_until
from harness.proxy import Proxy
from harness.sources import Reader, guest, numbers

pytestmark = pytest.mark.threads

ROWS = 20_000


@pytest.fixture(params=["postgres", "sqlite"])
def origin(request, work):
    if request.param == "postgres":
        return request.getfixturevalue("source")
    database = Sqlite(work.folder / "origin.db")
    database.execute("PRAGMA journal_mode = WAL")
    return database


def create_large_table(database, name="t", cursor="n / 7"):
    database.execute(f"""
        CREATE TABLE {name} (id integer PRIMARY KEY, at integer, v integer, note text);
        INSERT INTO {name} SELECT n, {cursor}, 0, '{"x" * 100}' FROM {numbers(1, ROWS)}""")


def assert_equal(source, destination, table="t"):
    query = f"SELECT id, at, v FROM {table} ORDER BY id"
    assert destination.rows(query) == source.rows(query)


def test_a_large_table_is_read_in_slices_that_have_each_row_once(work, origin):
    create_large_table(origin)
    ids = [row["id"] for row in Reader(work, origin).read("t", run={"jobs": 4})]
    assert sorted(ids) == list(range(1, ROWS + 1))
    assert ids != sorted(ids)


def test_all_lanes_see_one_moment(work, origin, postgres):
    for name in "abc":
        create_large_table(origin, name)
    origin.execute("DELETE FROM b WHERE id > 10; DELETE FROM c WHERE id > 10")
    done = threading.Event()

    def count_up():
        with contextlib.closing(origin.connect()) as connection:
            while not done.wait(0.002):
                connection.cursor().execute("BEGIN")
                for name in "abc":
                    update = f"UPDATE {name} SET v = v + 1 WHERE id IN (1, 9000, {ROWS})"
                    connection.cursor().execute(update)
                connection.cursor().execute("COMMIT")

    with concurrent.futures.ThreadPoolExecutor() as pool:
        writer = pool.submit(count_up)
        try:
            wait_until(lambda: origin.value("SELECT max(v) FROM b") > 0)
            work.run("copy", origin.end, postgres.end, "--tables=typed", "--jobs=4")
        finally:
            done.set()
        writer.result()
    counts = postgres.column("SELECT v FROM (TABLE a UNION ALL TABLE b UNION ALL TABLE c) t")
    counts = [count for count in counts if count > 0]
    assert len(counts) == 5 and len(set(counts)) == 1
    assert postgres.count("a") == ROWS


@pytest.mark.parametrize("write", ["append", "overwrite"])
def test_a_first_incremental_read_in_slices_leaves_an_exact_state(work, origin, postgres, write):
    create_large_table(origin)
    copy = ("copy", origin.end, postgres.end, "--read=incremental", "--cursor=at")
    copy += (f"--write={write}", "--jobs=4", "--json")
    assert work.run(*copy).warnings == []
    origin.execute(f"INSERT INTO t (id, at) VALUES (-1, {ROWS // 7}), (-2, {ROWS})")
    assert work.run(*copy).json["streams"][0]["records"] == 2
    assert_equal(origin, postgres)


@pytest.mark.parametrize("cursor", ["NULL", "5", "nullif(n % 3, 0)"])
def test_slices_cope_with_null_and_tied_cursors(work, origin, cursor):
    create_large_table(origin, cursor=cursor)
    reader = Reader(work, origin)
    reader.run("read", catalog=reader.catalog("t", cursor="at", run={"jobs": 4}))
    assert sum(each["sourceStats"]["recordCount"] for each in reader.payloads("state")) == ROWS
    assert reader.ids("t", cursor="at", run={"jobs": 4}) == list(range(1, ROWS + 1))
    assert reader.ids("t", cursor="at", run={"jobs": 4}) == []


def test_commit_every_keeps_its_checkpoints(work, source, sqlite):
    create_large_table(source)
    streams = {"t": {"read": "incremental", "cursor": "at", "write": "append"}}
    work.connection(source.end, sqlite.end, jobs=4, commit_every=1000, streams=streams)
    work.run("sync")
    assert sqlite.column("SELECT at FROM t ORDER BY _airbyte_ab_id") == sorted(
        source.column("SELECT at FROM t")
    )


def test_rows_that_share_a_key_keep_their_order(work, origin, postgres):
    create_large_table(origin, cursor="n % 50")
    work.run("copy", origin.end, postgres.end, "--write=dedup_history", "--key=at", "--jobs=4")
    assert postgres.column("SELECT id FROM t ORDER BY id") == list(range(ROWS - 49, ROWS + 1))
    assert postgres.column("SELECT id FROM t_scd ORDER BY _airbyte_ab_id") == [*range(1, ROWS + 1)]


def test_partitions_views_and_a_pooler(work, source, sqlite):
    create_large_table(source, "plain")
    source.execute("""
        CREATE TABLE t (LIKE plain) PARTITION BY RANGE (id);
        CREATE TABLE small PARTITION OF t FOR VALUES FROM (0) TO (3000);
        CREATE TABLE large PARTITION OF t DEFAULT;
        INSERT INTO t TABLE plain;
        CREATE VIEW v AS TABLE plain""")
    with pooler(source, pool_size=4) as url:
        work.run("copy", url, sqlite.end, "--stream=t", "--stream=v", "--jobs=4")
    assert_equal(source, sqlite, "t")
    assert_equal(source, sqlite, "v")


def test_a_column_named_like_the_rowid_loses_no_row(work, sqlite):
    sqlite.execute(f"CREATE TABLE t AS SELECT n AS id, NULL AS _ROWID_ FROM {numbers(1, ROWS)}")
    assert len(Reader(work, sqlite).read("t", run={"jobs": 4})) == ROWS


def test_a_snapshot_for_cdc_uses_all_lanes_and_joins_the_log(work, source, postgres):
    for name in ("t", "u"):
        create_large_table(source, name)
    end = {"connector": "postgres", "config": {"url": source.end, "replication": "cdc"}}
    work.connection(end, postgres.end, jobs=4, defaults={"read": "incremental"})
    work.run("sync")
    arrival = postgres.column("SELECT id FROM t ORDER BY _airbyte_ab_id")
    assert arrival != sorted(arrival)
    source.execute("UPDATE t SET v = 1 WHERE id % 100 = 0; DELETE FROM u WHERE id > 100")
    assert work.run("sync", "--json").warnings == []
    assert_equal(source, postgres, "t")
    assert_equal(source, postgres, "u")


@pytest.mark.parametrize("on_error", ["abort", "continue"])
def test_a_failure_in_one_lane(work, source, sqlite, on_error):
    create_large_table(source)
    source.execute("CREATE VIEW good AS TABLE t; CREATE VIEW bad AS SELECT 1 / (id - 9000) FROM t")
    streams = dict.fromkeys(["good", "bad", "t"], {})
    work.connection(source.end, sqlite.end, jobs=4, streams=streams, on_stream_error=on_error)
    work.run("sync", code=1 if on_error == "abort" else 3, error="division by zero")
    loaded = {"good", "bad", "t"} & set(sqlite.tables())
    assert loaded == (set() if on_error == "abort" else {"good", "t"})


def test_an_alter_that_comes_as_the_lanes_start_is_no_deadlock(work, source, sqlite):
    create_large_table(source)
    with Proxy(source) as proxy, concurrent.futures.ThreadPoolExecutor() as pool:

        def alter(_):
            pool.submit(source.execute, "ALTER TABLE t ADD later int")
            wait_until(lambda: source.rows("SELECT FROM pg_locks WHERE NOT granted"))

        proxy.once("pg_export_snapshot", alter)
        work.run("copy", proxy.end, sqlite.end, "--jobs=2", error="reading on one connection")
    assert_equal(source, sqlite)


def test_too_few_connections_are_blamed_on_jobs(work, source, sqlite):
    user, url = guest(source)
    source.execute(
        f"CREATE TABLE t (id int); GRANT SELECT ON t TO {user};"
        f"ALTER USER {user} CONNECTION LIMIT 3"
    )
    work.connection(url, sqlite.end, jobs=8, retries=0)
    work.run("sync", code=1, error="opening 8 connections for `jobs`")


@pytest.mark.parametrize(
    ("tables", "jobs", "most"), [("typed", 1, 2), ("both", 1, 3), ("both", 4, 5)]
)
def test_a_load_opens_no_more_connections_than_it_may(work, postgres, tables, jobs, most):
    lines = [record("t", {"id": n, "v": "x" * 300}) for n in range(ROWS)]
    with Proxy(postgres, bytes_per_second=20e6) as proxy:
        loader = Loader(work, postgres)
        loader.config = {"url": proxy.end, "lock_timeout": "1h"}
        stream = configured("t", {"id": "integer", "v": "string"}, tables=tables)
        loader.write([stream], lines, jobs=jobs)
    assert proxy.connections <= most and (jobs == 1 or proxy.connections == most)
    # Without `jobs` a typed table also keeps the order of the source.
    assert jobs > 1 or postgres.column("SELECT id FROM t") == list(range(ROWS))


FIELDS = {"id": "integer", "v": "string", "tags": [{"t": "integer"}]}


def interleaved_rows(count):
    return [
        record("ab"[n % 2], {"id": n, "v": "x" * 200, "tags": [{"t": n}]}) for n in range(count)
    ]


def test_threads_give_the_rows_hashes_and_order_of_one(work, warehouse):
    tables = []
    for jobs in (1, 4):
        streams = [configured(name, FIELDS, table=f"{name}{jobs}") for name in "ab"]
        Loader(work, warehouse).write(streams, interleaved_rows(6000), jobs=jobs)
        query = (
            f"SELECT id, t, _airbyte_a{jobs}_hash_id, _airbyte_tags_hash_id FROM a{jobs} AS a"
            f" JOIN a{jobs}_tags ON _airbyte_a{jobs}_hash_id = _airbyte_a{jobs}_foreign_hash_id"
            " ORDER BY a._airbyte_ab_id"
        )
        tables.append(shown(warehouse, query))
        assert warehouse.count(f"_airbyte_raw_b{jobs}") == 3000
    assert tables[0] == tables[1] and len(tables[0]) == 3000


def test_a_checkpoint_is_committed_while_the_source_is_quiet(work, postgres):
    streams = [configured(name, FIELDS, "append", cursor="id") for name in "ab"]
    process = Loader(work, postgres).start(streams, jobs=4)
    lines = [*interleaved_rows(6000), state("a", {"n": 1}, commit=True), *interleaved_rows(2)]
    process.stdin.write("".join(line + "\n" for line in lines).encode())
    process.stdin.flush()
    assert any(b'"recordCount":3000.0' in line for line in process.stdout)
    process.communicate()
    assert postgres.count("a") == 3000 and "b" not in postgres.tables()


def test_a_bad_record_in_any_thread_fails_just_its_stream(work, warehouse):
    streams = [configured(name, FIELDS, "upsert", ["id"]) for name in "ab"]
    lines = interleaved_rows(6000)
    lines[4000] = record("a", {"id": "four"})
    loader = Loader(work, warehouse)
    loader.write(streams, lines, jobs=4, error="the key 'id' is declared as integer")
    assert not {"a", "b"} & set(warehouse.tables())
    results = extensions(loader.write(streams, lines, jobs=4, continue_on_error=True), "result")
    assert ["error" in result for result in results] == [True, False]
    assert warehouse.count("b") == 3000 and "a" not in warehouse.tables()


@pytest.mark.parametrize("jobs", ["0", "65", "many"])
def test_jobs_must_be_a_sensible_number(work, sqlite, jobs):
    message = f"`jobs` must be a whole number from 1 to 64, not '{jobs}'"
    work.run("copy", "a.csv", sqlite.end, "--jobs", jobs, code=2, error=message)
    work.connection("a.csv", sqlite.end, jobs=jobs)
    work.run("sync", code=2, error=message)
