"""The MySQL source reads changes of rows and tables from the binary log."""

import pytest

from harness.mysql import MYSQL_BIN
from harness.mysql_source import AS_STATEMENTS, Replica, numbers
from harness.proxy import Proxy

TABLE = "CREATE TABLE t (id int PRIMARY KEY, a int, b varchar(9)); INSERT INTO t VALUES (1, 1, 'x')"
only_mysql = pytest.mark.skipif(not MYSQL_BIN, reason="needs MySQL; see ./dev test engines")


@pytest.fixture
def replica(work, origin, sqlite):
    origin.execute(TABLE)
    started = Replica(work, origin, sqlite, "dedup_history", streams={"t": None})
    assert started.sync() == 1
    return started


@pytest.fixture
def journal(work, origin, sqlite):
    origin.execute(TABLE)
    started = Replica(work, origin, sqlite, "append", streams={"t": None})
    assert started.sync() == 1
    return started


def test_changes_reach_every_destination_in_order(work, origin, warehouse):
    origin.execute(
        "CREATE TABLE t (k varchar(9) PRIMARY KEY, v int); INSERT INTO t VALUES ('a', 1)"
    )
    replica = Replica(work, origin, warehouse, "dedup_history")
    replica.top["defaults"]["schema"] = warehouse.name if warehouse.kind == "mysql" else "public"
    if warehouse.kind == "sqlite":
        del replica.top["defaults"]["schema"]
    replica.sync()
    origin.execute("""
        UPDATE t SET v = 2; UPDATE t SET k = 'A'; FLUSH BINARY LOGS;
        BEGIN; INSERT INTO t VALUES ('b', 1); DELETE FROM t WHERE k = 'b'; COMMIT;
        BEGIN; INSERT INTO t VALUES ('never', 1); ROLLBACK;
        BEGIN; INSERT INTO t VALUES ('c', 1); SAVEPOINT s; DELETE FROM t; ROLLBACK TO s; COMMIT
    """)
    assert replica.run("compare").json["streams"][0]["pending"] == 4
    assert (replica.sync(), replica.sync()) == (6, 0)
    replica.assert_equal()
    history = warehouse.rows("SELECT k, v FROM t_scd ORDER BY _ab_cdc_cursor")
    assert history == [("a", 1), ("a", 2), ("a", None), ("A", 2), ("b", 1), ("b", None), ("c", 1)]
    assert not warehouse.rows("SELECT 1 FROM t_scd WHERE _airbyte_end_at < _airbyte_start_at")
    origin.execute("/* empty it */ truncate t; INSERT INTO t VALUES ('d', 1)")
    replica.sync()
    replica.assert_equal()


def test_a_new_stream_and_a_reset_one_join_the_others(replica, origin):
    origin.execute(
        "CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (1); UPDATE t SET a = 2"
    )
    origin.execute("CREATE VIEW v AS SELECT a FROM t")
    replica.top["streams"] |= {"u": None, "v": {"read": "full_refresh", "write": "overwrite"}}
    assert replica.sync() == 3
    origin.execute("INSERT INTO u VALUES (2); UPDATE t SET a = 3")
    replica.run("state", "clear", "--stream=t")
    assert replica.sync(options=["--jobs=2"]) == 3
    replica.run("state", "clear")
    origin.execute("UPDATE t SET a = 4; DELETE FROM u WHERE id = 1")
    replica.sync()
    for table in "tuv":
        replica.assert_equal(table)


HARMLESS = [
    "ALTER TABLE t ADD c int",
    "ALTER TABLE t ADD COLUMN c int unsigned DEFAULT NULL COMMENT 'default, first' FIRST",
    "ALTER TABLE t ADD (c date, d decimal(4,2)), ADD e text AFTER id, ALGORITHM = COPY",
    "ALTER TABLE t DROP a",
    "ALTER TABLE t ADD (c int, INDEX (c)), MAX_ROWS = 1000",
    "ALTER TABLE t ADD c int AFTER id; INSERT INTO t (id, c) VALUES (7, 7); ALTER TABLE t DROP c",
    "ALTER TABLE t MODIFY id bigint NOT NULL, CHANGE b b varchar(400) AFTER id",
    "ALTER TABLE t ADD UNIQUE (a, b), ALTER a SET DEFAULT 5, COMMENT 't', ENGINE InnoDB",
    "CREATE INDEX i ON t (a); OPTIMIZE TABLE t; ANALYZE TABLE t; DROP INDEX i ON t",
    "ALTER TABLE t PARTITION BY HASH (id) PARTITIONS 2",
    "CREATE TABLE IF NOT EXISTS t (x int); CREATE TABLE T LIKE t; TRUNCATE T; DROP TABLE T",
    "CREATE TEMPORARY TABLE t (x int); INSERT INTO t VALUES (1); TRUNCATE t; DROP TABLE t",
    "CREATE TABLE o (t int) ENGINE MyISAM; INSERT INTO o SELECT id FROM t;"
    " ALTER TABLE o DROP t, ADD a int",
]
CHANGES_OLD_ROWS = {
    "ALTER TABLE t ADD c int DEFAULT 3": "'c' was added with a default",
    "ALTER TABLE t ADD c int NOT NULL": "'c' was added with a default",
    "ALTER TABLE t ADD c int AS (id + 1)": "'c' was added with a default",
    "ALTER TABLE t DROP a; ALTER TABLE t ADD a int": "'a' was replaced",
    "ALTER TABLE t RENAME COLUMN a TO c": "'c' was renamed",
    "SET sql_mode = ''; ALTER TABLE t MODIFY b varchar(0)": "'b' changed its type",
    "ALTER TABLE t ADD c int; ALTER TABLE t CHANGE a c int, CHANGE c a int": "rearranged",
    "SET sql_mode = ''; ALTER TABLE t MODIFY b char(9)": "'b' changed its type",
    "ALTER TABLE t PARTITION BY LIST (id) (PARTITION p VALUES IN (1, 2, 3, 4));"
    " ALTER TABLE t REORGANIZE PARTITION p INTO (PARTITION p VALUES IN (1, 3, 4))": "REORGANIZE",
    "ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4": "altered with CONVERT TO",
    "CREATE TABLE new LIKE t; ALTER TABLE new ADD c int FIRST;"
    " INSERT INTO new SELECT 5, t.* FROM t;"
    " RENAME /* online */ TABLE t TO old, new TO t; DROP TABLE old": "swapped for another table",
    "DROP TABLE t; CREATE TABLE t (b text, id int PRIMARY KEY)": "swapped for another table",
    "ALTER TABLE t PARTITION BY HASH (id) PARTITIONS 2; ALTER TABLE t TRUNCATE PARTITION p1":
        "altered with TRUNCATE PARTITION",
}  # fmt: skip


def around(origin, statement):
    origin.execute("INSERT INTO t VALUES (2, -2, 'é')")
    origin.execute(statement)
    origin.execute("SET sql_mode = ''; INSERT INTO t (id, b) VALUES (3, 'z')")


@pytest.mark.parametrize("statement", HARMLESS, ids=range(len(HARMLESS)))
def test_ddl_that_changes_no_value_is_followed(replica, origin, statement):
    around(origin, statement)
    assert replica.sync() == origin.count("t") - 1
    origin.execute("UPDATE t SET b = 'y'")
    assert replica.sync() == origin.count("t")
    replica.assert_equal()


@pytest.mark.parametrize("statement", CHANGES_OLD_ROWS, ids=range(len(CHANGES_OLD_ROWS)))
def test_other_ddl_has_a_keyed_stream_read_again(replica, origin, statement):
    around(origin, statement)
    replica.sync("table_reread")
    assert CHANGES_OLD_ROWS[statement] in replica.said
    origin.execute("SET sql_mode = ''; INSERT INTO t (id) VALUES (4)")
    assert replica.sync() == 1
    replica.assert_equal()


@pytest.mark.parametrize(
    "columns, value, change",
    [
        ("a decimal(5,2)", "-3", "MODIFY a decimal(5,2) unsigned"),
        ("a varchar(200) CHARSET utf8mb4", "repeat('é', 200)", "MODIFY a tinytext CHARSET utf8mb4"),
        ("a decimal(5,1), g char(9) AS (concat(a))", "1.5", "MODIFY a decimal(7,3)"),
        ("a enum('😀') CHARSET utf8mb4", "1", "MODIFY a enum('😁') COLLATE utf8mb4_bin"),
        *[("a int", "1", "ADD c int, ALTER c SET DEFAULT 5")] * (not MYSQL_BIN),
    ],
)
def test_an_alter_that_only_looks_harmless_is_noticed(work, origin, sqlite, columns, value, change):
    origin.execute(f"CREATE TABLE t (id int PRIMARY KEY, {columns})")
    origin.execute(f"INSERT INTO t (id, a) VALUES (1, {value})")
    replica = Replica(work, origin, sqlite)
    replica.sync()
    origin.execute(f"SET sql_mode = ''; ALTER TABLE t {change}")
    replica.sync("table_reread")
    replica.assert_equal()


def test_a_log_that_is_cut_short_fails_the_run(journal, origin):
    origin.execute("INSERT INTO t (id) VALUES (2); INSERT INTO t (id, b) VALUES (3, 'last')")

    def end_before_it(chunk):
        """As the server does for KILL QUERY: an end-of-file packet between two transactions."""
        start = next_start = 0
        while b"last" not in chunk[:next_start]:
            # Of either server, a GTID event starts a transaction.
            start = next_start if chunk[next_start + 9] in (33, 162) else start
            next_start += 4 + int.from_bytes(chunk[next_start : next_start + 3], "little")
        return chunk[:start] + b"\5\0\0" + chunk[start + 3 : start + 4] + b"\xfe\0\0\2\0"

    with Proxy(origin) as proxy:
        journal.url = proxy.end + "?ssl-mode=DISABLED"
        proxy.once("\4last", end_before_it)
        journal.run("sync", code=1, error="stopped sending its log")
        assert journal.sync() == 2


@pytest.mark.skipif(bool(MYSQL_BIN), reason="only MariaDB has system versioning")
def test_a_cascade_from_a_versioned_table_is_noticed(work, origin, sqlite):
    origin.execute("""
        CREATE TABLE p (id int PRIMARY KEY) WITH SYSTEM VERSIONING; INSERT INTO p VALUES (1);
        CREATE TABLE t (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES p (id) ON DELETE CASCADE);
        INSERT INTO t VALUES (1)""")
    replica = Replica(work, origin, sqlite, streams={"t": None})
    replica.sync()
    origin.execute("DELETE FROM p")
    replica.sync("table_reread")
    assert sqlite.count("t") == 0


def test_an_append_goes_on_past_a_swap_and_warns_from_then_on(journal, origin):
    around(origin, next(statement for statement in CHANGES_OLD_ROWS if "online" in statement))
    assert (journal.sync("columns_changed"), journal.sync("columns_changed")) == (2, 0)
    assert journal.warehouse.rows("SELECT id, b FROM t") == [(1, "x"), (2, "é"), (3, "z")]


def test_names_in_a_statement_are_read_in_its_sessions_own_ways(work, origin, sqlite):
    origin.execute('CREATE TABLE "é" (id int PRIMARY KEY); INSERT INTO "é" VALUES (1)')
    replica = Replica(work, origin, sqlite)
    replica.sync()
    with origin.server.connect(charset="latin1", sql_mode="ANSI,NO_BACKSLASH_ESCAPES") as other:
        other.query(f"""ALTER TABLE {origin.name}."é" COMMENT '\\', ADD "ü" int FIRST""")
        other.query(f'TRUNCATE {origin.name}."é"')
    origin.execute('INSERT INTO "é" VALUES (5, 2)')
    replica.sync()
    assert sqlite.rows('SELECT id, "ü" FROM "é"') == [(2, 5)]


def test_a_column_that_is_selected_again_is_read_again(work, origin, sqlite):
    origin.execute(TABLE)
    replica = Replica(work, origin, sqlite, streams={"t": {"exclude": ["a"]}})
    replica.sync()
    origin.execute("ALTER TABLE t MODIFY a text; UPDATE t SET b = 'y'")
    assert replica.sync() == 1
    replica.top["streams"] = {"t": None}
    replica.sync("table_reread")
    replica.assert_equal()


HIDES_CHANGES = {
    f"{AS_STATEMENTS}; UPDATE t SET a = 9": "binlog_format = ROW",
    f"CREATE VIEW v AS SELECT * FROM t; {AS_STATEMENTS}; UPDATE v SET a = 9":
        "binlog_format = ROW",
    "CREATE TABLE o (n int); CREATE TRIGGER pass AFTER INSERT ON o FOR EACH ROW UPDATE t SET a = 9;"
    f" {AS_STATEMENTS}; INSERT INTO o VALUES (1)": "binlog_format = ROW",
    "SET binlog_row_image = MINIMAL; UPDATE t SET a = 9": "binlog_row_image = FULL",
    "SET sql_log_bin = 0; ALTER TABLE t ADD c int DEFAULT 1": "sql_log_bin off",
    "SET sql_log_bin = 0; ALTER TABLE t ADD c int FIRST; SET sql_log_bin = 1; UPDATE t SET a = 9":
        "the table had other columns",
}  # fmt: skip


@pytest.mark.parametrize("statement", HIDES_CHANGES, ids=range(len(HIDES_CHANGES)))
def test_a_change_that_the_log_hides_is_noticed(replica, origin, statement):
    origin.execute(statement)
    replica.sync("table_reread")
    assert HIDES_CHANGES[statement] in replica.said
    replica.assert_equal()
    assert replica.sync() == 0


def test_an_append_fails_for_a_hidden_change_until_that_is_accepted(journal, origin):
    origin.execute(
        "SET binlog_row_image = MINIMAL; UPDATE t SET a = 9; INSERT INTO t VALUES (2, 2, '')"
    )
    journal.run("sync", code=2, error="run once with --accept missed_changes")
    assert (journal.sync(options=["--accept=missed_changes"]), journal.sync()) == (1, 0)


def test_a_statement_for_another_table_is_no_cause(replica, origin):
    origin.execute(f"CREATE TABLE o (n int); {AS_STATEMENTS}; INSERT INTO o SELECT a FROM t")
    assert replica.sync() == 0


@only_mysql
def test_a_patch_of_json_is_noticed(replica, origin):
    origin.execute("ALTER TABLE t ADD j json; UPDATE t SET j = json_array(1, repeat('x', 99))")
    origin.execute(
        "SET binlog_row_value_options = PARTIAL_JSON; UPDATE t SET j = json_set(j, '$[0]', 2)"
    )
    replica.sync("table_reread")
    assert replica.warehouse.value("SELECT j ->> 0 FROM t") == 2


@only_mysql
def test_columns_that_the_server_adds_are_no_obstacle(work, origin, sqlite):
    origin.execute("""
        SET sql_generate_invisible_primary_key = ON;
        CREATE TABLE t (a int, j json, INDEX ((a + 1)), INDEX ((CAST(j AS unsigned array))));
        ALTER TABLE t ADD b int
    """)
    replica = Replica(work, origin, sqlite)
    replica.sync()
    origin.execute("INSERT INTO t VALUES (1, '[1]', 2)")
    replica.sync()
    assert sqlite.rows("SELECT my_row_id, a, b FROM t") == [(1, 1, 2)]


def test_compressed_transactions_are_read(replica, origin):
    setting = "binlog_transaction_compression" if MYSQL_BIN else "log_bin_compress"
    with origin.server.setting(**{setting: 1}):
        origin.execute(f"ALTER TABLE t ADD c text COMMENT '{'long ' * 99}'")
        origin.execute(f"INSERT INTO t SELECT n + 1, n, 'y', repeat('z', 300) FROM {numbers(9000)}")
        origin.execute("UPDATE t SET a = 0 WHERE id < 50; DELETE FROM t WHERE id > 8000")
    assert replica.sync() == 9000 + 49 + 1001
    replica.assert_equal()


@pytest.mark.parametrize("rows", [1, 9000])
def test_an_xa_transaction_counts_when_it_commits(journal, origin, rows):
    def prepare(name, first):
        origin.execute(f"""
            XA START '{name}';
            INSERT INTO t SELECT n + {first}, n, '{name}' FROM {numbers(rows)};
            XA END '{name}'; XA PREPARE '{name}'""")
        origin.server.await_closed_sessions()

    for number, name in enumerate(["at once", "undone", "later"], 1):
        prepare(name, number * 10_000)
    origin.execute("XA COMMIT 'at once'; XA ROLLBACK 'undone'")
    origin.execute("XA START 'x'; DELETE FROM t WHERE id = 1; XA END 'x'; XA COMMIT 'x' ONE PHASE")
    assert journal.sync() == rows + 1
    origin.execute("FLUSH BINARY LOGS; XA COMMIT 'later'")
    assert (journal.sync(), journal.sync()) == (rows, 0)
    assert set(journal.warehouse.column("SELECT b FROM t")) == {"x", None, "at once", "later"}


def test_a_table_without_a_key_is_appended_with_whole_rows(work, origin, sqlite):
    origin.execute("CREATE TABLE t (a int, b int); INSERT INTO t VALUES (1, 2)")
    replica = Replica(work, origin, sqlite, "append")
    replica.sync()
    origin.execute("DELETE FROM t")
    replica.sync()
    assert sqlite.rows("SELECT a, b FROM t WHERE _ab_cdc_deleted_at IS NOT NULL") == [(1, 2)]


def test_keys_that_pass_each_other_without_an_index_are_read_again(work, origin, sqlite):
    origin.execute("CREATE TABLE t (a int, b int); INSERT INTO t VALUES (1, 1), (2, 2)")
    replica = Replica(work, origin, sqlite, streams={"t": {"key": ["a"]}})
    replica.sync()
    origin.execute("UPDATE t SET a = a + 1")
    replica.sync("table_reread")
    replica.assert_equal()


def test_an_enums_empty_value_and_a_garbled_label_are_right_or_reported(replica, origin):
    origin.execute("ALTER TABLE t ADD e enum('a', '😀') CHARACTER SET utf8mb4")
    origin.execute("UPDATE IGNORE t SET e = 'no such label'")
    assert replica.sync() == 1
    replica.assert_equal()
    origin.execute("UPDATE t SET e = '😀'; UPDATE t SET e = 'a'")
    replica.sync("table_reread")
    assert "catalog garbles" in replica.said


FAMILY = """
    CREATE TABLE a (id int PRIMARY KEY, v int);
    CREATE TABLE b (id int PRIMARY KEY, a int, FOREIGN KEY (a) REFERENCES a (id) ON DELETE CASCADE);
    CREATE TABLE t (id int PRIMARY KEY, b int,
                    FOREIGN KEY (b) REFERENCES b (id) ON DELETE SET NULL ON UPDATE CASCADE);
    INSERT INTO a VALUES (1, 1); INSERT INTO b VALUES (1, 1); INSERT INTO t VALUES (1, 1)"""


@pytest.mark.parametrize(
    "statement, cascades",
    [
        ("UPDATE a SET v = 2; INSERT INTO b VALUES (2, 1); UPDATE b SET a = NULL", False),
        ("DELETE FROM a", True),
        ("UPDATE b SET id = 5", True),
        ("DELETE FROM b; ALTER TABLE t DROP FOREIGN KEY t_ibfk_1", True),
    ],
)
def test_a_cascade_that_the_log_omits_is_noticed(work, origin, sqlite, statement, cascades):
    origin.execute(FAMILY)
    replica = Replica(work, origin, sqlite, streams={"t": None})
    is_logged = bool(origin.rows("SHOW VARIABLES LIKE 'innodb_native_foreign_keys'"))
    assert ("CASCADE or SET NULL" in replica.run("check").stderr) != is_logged
    replica.sync()
    origin.execute(statement)
    replica.sync(*["table_reread"] * (cascades and not is_logged))
    replica.assert_equal()
