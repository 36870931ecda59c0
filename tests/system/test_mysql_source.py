"""The MySQL source: discovery, snapshots and cursors."""

import concurrent.futures
import threading

import pytest

from harness.mysql_source import guest, numbers
from harness.sources import Reader


def cursor_sync(work, origin, warehouse, write="append", **settings):
    stream = {"read": "incremental", "write": write, "cursor": "v", **settings}
    work.connection(origin.end, warehouse.end, streams={"t": stream})
    return work.run("sync", "--json", "--accept=schema_changed")


def test_tables_views_and_keys_are_discovered(work, origin, sqlite):
    origin.execute("""
        CREATE TABLE "a`b. c" (y int, x int, "it's" text, PRIMARY KEY (x, y));
        INSERT INTO "a`b. c" VALUES (1, 2, 'z');
        CREATE TABLE t (id int); CREATE TABLE T (other int);
        CREATE VIEW v AS SELECT x FROM "a`b. c";
        CREATE TABLE gone (id int); CREATE VIEW broken AS SELECT id FROM gone; DROP TABLE gone
    """)
    streams = Reader(work, origin).discover()
    assert streams["a`b. c"]["source_defined_primary_key"] == [["x"], ["y"]]
    assert list(streams["T"]["json_schema"]["properties"]) == ["other"]
    assert {stream["namespace"] for stream in streams.values()} == {origin.name}
    origin.execute("DROP TABLE T")
    result = work.run("copy", origin.end, sqlite.end, "--json")
    assert [s["name"] for s in result.json["streams"]] == ["a`b. c", "t"] and not result.warnings
    work.run("copy", origin.end, sqlite.end, "--stream=v")
    assert sqlite.column("SELECT x FROM v") == [2]
    work.run("copy", origin.end, sqlite.end, "--stream=broken", code=2, error="create it again")


def test_without_a_database_it_offers_all_but_the_systems(work, origin):
    origin.execute("CREATE TABLE t (id int)")
    reader = Reader(work, origin, url=origin.server.url(""))
    assert {stream["namespace"] for stream in reader.discover().values()} == {origin.name}
    reader.config["schema"] = origin.name + "x"
    reader.run("check", code=None, error=f"Did you mean '{origin.name}'?")


def test_an_option_file_supplies_what_the_url_lacks(work, origin, sqlite):
    origin.execute("CREATE TABLE t AS SELECT 'é' AS v")
    with guest(origin, "SELECT ON t") as url:
        options = f"user={origin.name}_guest\npassword=guest-pw\ndatabase={origin.name}"
        work.write(".my.cnf", f"[client]\n{options}\ndefault-character-set=latin1\n")
        bare = "mysql://" + url.split("@")[1].split("/")[0]
        work.run("copy", bare, sqlite.end, env={"HOME": str(work.folder)})
    assert sqlite.column("SELECT v FROM t") == ["é"]


def test_what_the_user_may_not_read_is_said(work, origin, sqlite):
    origin.execute("CREATE TABLE a (id int, secret int); CREATE TABLE b (id int)")
    with guest(origin, "SELECT (id) ON a", "INSERT ON b") as url:
        result = work.run("copy", url, sqlite.end, "--json", "--stream=a")
        assert result.warnings == ["columns_left_out"] and "secret" not in sqlite.columns("a")
        assert "table_denied" in work.run("copy", url, sqlite.end, "--json").warnings
        grant = f"GRANT SELECT ON `{origin.name}`.`b` TO '{origin.name}_guest'@'%';"
        work.run("copy", url, sqlite.end, "--stream=b", code=2, error=grant)


def test_check_warns_of_a_table_that_no_snapshot_covers(work, origin, sqlite):
    origin.execute("CREATE TABLE t (id int) ENGINE = MyISAM")
    work.connection(origin.end, sqlite.end)
    work.run("check", error="ENGINE = InnoDB;")


@pytest.mark.parametrize(
    "kind, values",
    [
        ("bigint unsigned", [2**64 - 3, 2**64 - 2, 2**64 - 1]),
        ("decimal(40,20)", [f"{10**19}.{n:020}" for n in (1, 2, 3)]),
        ("double", ["0.1", "0.30000000000000004", "1e300"]),
        ("datetime(6)", [f"'2024-03-31 02:30:00.00000{n}'" for n in (1, 2, 3)]),
        ("timestamp(3) NULL", [f"'2024-03-31 02:30:00.00{n}'" for n in (0, 1, 2)]),
        ("year", [0, 1901, 2155]),
        ("varchar(9) CHARACTER SET latin1", ["'a'", "'B'", "'é'"]),
    ],
)
def test_a_cursor_sends_each_row_once(work, origin, kind, values):
    origin.execute(f"CREATE TABLE t (id serial, v {kind})")
    reader = Reader(work, origin)
    for number, value in enumerate(sorted(values * 2, key=values.index), 1):
        origin.execute(f"INSERT INTO t VALUES ({number}, {value})")
        assert reader.ids("t", cursor="v") == [number] and not reader.warnings
    assert reader.ids("t", cursor="v") == []


@pytest.mark.parametrize("write", ["append", "overwrite", "dedup_history"])
def test_a_collation_that_ignores_case_loses_nothing(work, origin, sqlite, write):
    origin.execute("CREATE TABLE t (id int PRIMARY KEY, v varchar(9))")
    steps = [
        "(1, 'a'), (2, 'A'), (3, 'a '), (4, 'a')",
        "(5, 'A')",
        "(1, 'B')",
        "(1, 'b'), (6, 'c')",
    ]
    for values in steps:
        origin.execute(f"REPLACE INTO t VALUES {values}")
        assert not cursor_sync(work, origin, sqlite, write).warnings
    rows = set(origin.rows("SELECT id, v FROM t"))
    rows |= {(1, "a"), (1, "B")} if write == "append" else set()
    assert sorted(sqlite.rows("SELECT id, v FROM t")) == sorted(rows)


def test_a_date_of_zeros_is_the_lowest_cursor(work, origin, sqlite):
    origin.execute("CREATE TABLE t (id int PRIMARY KEY, v datetime NOT NULL)")
    for values in ["(1, 0), (2, 0)", "(3, 0)", "(1, '2024-01-01')"]:
        origin.execute(f"REPLACE INTO t VALUES {values}")
        cursor_sync(work, origin, sqlite, "dedup_history", lookback="1h")
    assert sqlite.column("SELECT v FROM t ORDER BY id") == ["2024-01-01T00:00:00", None, None]


def test_lookback_finds_a_late_commit_and_a_range_is_read_again(work, origin, sqlite):
    insert = "SET time_zone = '+00:00'; REPLACE INTO t VALUES ({}, '2024-01-01 {}:00')".format
    origin.execute("CREATE TABLE t (id int PRIMARY KEY, v timestamp NULL);" + insert(1, "12:00"))
    cursor_sync(work, origin, sqlite, "overwrite", lookback="10m")
    origin.execute(insert(2, "11:55") + ";" + insert(3, "10:00"))
    cursor_sync(work, origin, sqlite, "overwrite", lookback="10m")
    assert sqlite.column("SELECT id FROM t ORDER BY id") == [1, 2]
    work.run("sync", "--from=2024-01-01T11:00:00+01:00", "--to=2024-01-01T10:00:01Z")
    assert sqlite.count("t") == 3
    work.run("sync", "--from=soon", code=2, error="soon")


@pytest.mark.parametrize(
    "change, warns",
    [
        ("MODIFY n bigint, MODIFY d decimal(9,3), MODIFY e enum('a', 'b'), ADD x int", False),
        ("MODIFY d decimal(4,1)", True),
        ("MODIFY n tinyint", True),
        ("MODIFY n bigint unsigned", True),
        ("ADD x int DEFAULT 1", True),
    ],
)
def test_a_change_of_old_rows_behind_the_cursor_is_a_warning(work, origin, sqlite, change, warns):
    origin.execute("CREATE TABLE t (v int PRIMARY KEY, n int, d decimal(4,2), e enum('a'))")
    origin.execute("INSERT INTO t VALUES (1, 1, 1.25, 'a')")
    cursor_sync(work, origin, sqlite, "overwrite")
    origin.execute(f"ALTER TABLE t {change}")
    assert cursor_sync(work, origin, sqlite, "overwrite").warnings == ["columns_changed"] * warns


def test_where_and_sql_only_read(work, origin, sqlite):
    origin.execute("CREATE TABLE t (id int, v text); INSERT INTO t VALUES (1, 'a'), (2, '$1')")

    def copy(*options, **expected):
        work.run("copy", origin.end, sqlite.end, *options, **expected)

    copy('--where=t.v = "$1" -- the second')
    assert sqlite.column("SELECT id FROM t") == [2]
    copy("--where=date_format('2024-01-01', '%W') = 'monday'")
    assert sqlite.count("t") == 2
    copy("--sql=SELECT sum(id) / 4 AS part FROM t")
    assert sqlite.column("SELECT part FROM query") == [0.75]
    copy("--where=1) UNION (SELECT 2", code=2, error="must be one condition that only reads")
    copy("--sql=DELETE FROM t", code=2, error="must be one SELECT that only reads")
    copy("--sql=SELECT id, id FROM t", code=2, error="Duplicate column name")
    assert origin.count("t") == 2


@pytest.mark.threads
@pytest.mark.parametrize("jobs", [1, 4])
def test_all_tables_and_lanes_see_one_moment(work, origin, sqlite, jobs):
    for name in "ab":
        origin.execute(
            f"CREATE TABLE {name} (PRIMARY KEY (n)) SELECT n, 0 AS v FROM {numbers(10_000)}"
        )
    done = threading.Event()

    def transfer():
        with origin.connect() as connection, connection.cursor() as cursor:
            while not done.is_set():
                for sql in ["BEGIN", "UPDATE a SET v = v + 1 WHERE n IN (1, 10000)"]:
                    cursor.execute(sql)
                for sql in ["UPDATE b SET v = v + 1 WHERE n IN (1, 10000)", "COMMIT"]:
                    cursor.execute(sql)

    with concurrent.futures.ThreadPoolExecutor() as pool:
        writer = pool.submit(transfer)
        try:
            for _ in range(4):
                result = work.run(
                    "copy", origin.end, sqlite.end, f"--jobs={jobs}", "--tables=typed"
                )
                ends = (
                    "SELECT v FROM a WHERE n IN (1, 10000) UNION SELECT v FROM b"
                    " WHERE n IN (1, 10000)"
                )
                assert len(sqlite.rows(ends)) == 1 and "one connection" not in result.stderr
                assert (
                    sqlite.value("SELECT count(DISTINCT n) FROM a") == sqlite.count("a") == 10_000
                )
        finally:
            done.set()
        writer.result()


def test_without_the_right_to_lock_it_reads_on_one_connection(work, origin, sqlite):
    origin.execute("CREATE TABLE t AS SELECT 1 AS id")
    with guest(origin, "SELECT ON t") as url:
        work.run("copy", url, sqlite.end, "--jobs=2", error="reading on one connection")
    assert sqlite.count("t") == 1


def test_a_locked_table_ends_the_wait_at_the_limit(work, origin, sqlite):
    origin.execute("CREATE TABLE t (id int)")
    source = {"connector": "mysql", "config": {"url": origin.end, "lock_timeout": "1s"}}
    work.connection(source, sqlite.end, retries=0)
    with origin.connect() as connection:
        connection.query("LOCK TABLES t WRITE")
        work.run("sync", code=1, error="raise the connector's `lock_timeout`")
