"""What is particular to MySQL and MariaDB: their limits, TLS, and DDL that commits by itself."""

import contextlib
import subprocess

import pytest

from harness.databases import Mysql
from harness.loading import Loader, complete, configured, record, shown, state
from harness.mysql import MYSQL_BIN, MysqlServer
from harness.programs import wait_until
from harness.proxy import Drop, Proxy
from harness.scripted import scripted_source

AWKWARD = {"s": "tab\t line\n\r \\ \\N 'é😀' $1", "b": "AAkKDScaXP8=", "n": 1.25, "e": ""}
AWKWARD_FIELDS = {"s": "string", "b": "bytes", "n": "number", "e": "string", "none": "date"}


@pytest.mark.parametrize("local_infile", [0, 1])
def test_both_ways_of_loading_store_the_same_values(work, mysql, local_infile):
    hostile_defaults = {
        "sql_mode": "NO_BACKSLASH_ESCAPES,ANSI",
        "time_zone": "+05:00",
        "autocommit": 0,
    }
    with mysql.server.setting(local_infile=local_infile, **hostile_defaults):
        Loader(work, mysql).write(
            [configured("t", AWKWARD_FIELDS)], [record("t", AWKWARD)] * 20_000
        )
    assert mysql.rows("SELECT s, b, n, e, none, count(*) FROM t GROUP BY 1, 2, 3, 4, 5") == [
        (AWKWARD["s"], b"\0\t\n\r'\x1a\\\xff", 1.25, "", None, 20_000)
    ]
    assert shown(mysql, "SELECT DISTINCT _airbyte_emitted_at FROM t") == [
        "2023-11-14T22:13:20+00:00"
    ]


def test_a_row_beyond_the_packet_size_needs_load_data(work, mysql):
    streams = [configured("t", {"s": "string"}, "append")]
    large = [record("t", {"s": "x" * 3_000_000})]
    with mysql.server.setting(local_infile=0, max_allowed_packet=1 << 20):
        Loader(work, mysql).write(streams, [record("t", {"s": "x" * 400_000})] * 5)
        Loader(work, mysql).write(
            streams, large, error="max_allowed_packet. Raise that, or set local_infile = ON"
        )
    assert mysql.count("t") == 5
    with mysql.server.setting(max_allowed_packet=1 << 20):
        Loader(work, mysql).write(streams, large)
    assert mysql.value("SELECT max(length(s)) FROM t") == 3_000_000


def test_a_row_that_is_too_wide_is_explained(work, mysql):
    streams = [configured("t", {f"c{i}": "number" for i in range(400)})]
    result = Loader(work, mysql).write(
        streams, [record("t", {"c0": 1})], error="Row size too large"
    )
    assert "Choose fewer fields with `columns:`" in result.stdout
    assert "t" not in mysql.tables()


def test_many_declared_lengths_do_not_make_a_row_too_wide(work, source, mysql):
    columns = [f"a{i} varchar(255)" for i in range(70)] + [f"b{i} varchar(60)" for i in range(40)]
    source.execute(f"CREATE TABLE t ({', '.join(columns)}); INSERT INTO t (a69, b39) VALUES (1, 2)")
    work.run("copy", source.end, mysql.end)
    assert mysql.rows("SELECT a69, b39 FROM t") == [("1", "2")]
    assert mysql.columns("t")["a0"] == "varchar(255)"


def test_what_load_data_only_warns_of_fails_the_run(work, mysql):
    loader = Loader(work, mysql)
    process = loader.start([configured("t", {"s": "string"}, tables="typed")])
    process.stdin.write((record("t", {"s": "x" * 300_000}) + "\n").encode())
    process.stdin.flush()
    wait_until(lambda: [table for table in mysql.staging_tables() if mysql.count(table)])
    [staging] = mysql.staging_tables()
    mysql.execute(f"DELETE FROM {staging}; ALTER TABLE {staging} MODIFY s varchar(1)")
    output, _ = process.communicate(f"{record('t', {'s': 'xx'})}\n{complete('t')}\n".encode())
    assert process.returncode == 1
    assert b"did not store the rows as they were sent: Data truncated for column 's'" in output


def cut_after(proxy, text):
    """The statement reaches the server, and its answer does not come back."""

    def lose_answer(_):
        raise Drop

    proxy.once(text, lambda chunk: proxy.once("", lose_answer))


@contextlib.contextmanager
def through_proxy(work, mysql):
    with Proxy(mysql) as proxy:
        loader = Loader(work, mysql)
        loader.config = {"url": proxy.end + "?ssl-mode=DISABLED"}
        # Without TLS, MySQL takes a password only from a user whom it has cached.
        Loader(work, mysql).inspect([])
        yield proxy, loader


@pytest.mark.parametrize("done", [False, True], ids=["before", "after"])
@pytest.mark.parametrize(
    "step", ["ADD COLUMN _airbyte_tmp_", "JSON_QUOTE", "CHANGE COLUMN", "CREATE TABLE `test"]
)
def test_a_migration_that_dies_at_any_step_is_finished_by_the_next_run(work, mysql, step, done):
    before = [configured("t", {"id": "integer", "v": "string"}, "append")]
    after = [configured("t", {"id": "integer", "v": "any", "tags": [{"t": "string"}]}, "append")]
    Loader(work, mysql).write(before, [record("t", {"id": 1, "v": "a"})])
    with through_proxy(work, mysql) as (proxy, loader):
        cut_after(proxy, step) if done else proxy.drop_at(step)
        loader.write(after, [], error="stream 't'")

    Loader(work, mysql).write(after, [record("t", {"id": 2, "v": "b", "tags": [{"t": "x"}]})])
    assert mysql.rows("SELECT id, v FROM t ORDER BY id") == [(1, '"a"'), (2, '"b"')]
    assert mysql.column("SELECT t FROM t_tags") == ["x"]
    assert not [name for name in mysql.columns("t") if "tmp" in name]


@pytest.mark.parametrize("done", [False, True], ids=["before", "after"])
def test_a_first_load_counts_only_once_its_tables_have_their_names(work, mysql, done):
    streams = [configured("t", {"id": "integer"}, "append")]
    lines = [record("t", {"id": 1}), state("t", {"id": 1})]
    with through_proxy(work, mysql) as (proxy, loader):
        cut_after(proxy, "RENAME TABLE") if done else proxy.drop_at("RENAME TABLE")
        loader.write(streams, lines, run_id="first", error="Lost connection")

    found = Loader(work, mysql).inspect(streams, run_id="first")
    assert (found["streams"][0]["run_id"], len(found["state"])) == (
        ("first", 1) if done else ("", 0)
    )
    Loader(work, mysql).write(streams, [] if done else lines)
    assert (mysql.count("t"), mysql.count("_airbyte_raw_t"), mysql.staging_tables()) == (1, 1, [])


def appended(**fields):
    return [configured("t", fields, "append")]


def test_a_users_change_is_not_taken_for_a_widening_that_failed(work, mysql):
    Loader(work, mysql).write(appended(v="integer"), [record("t", {"v": 1})])
    with through_proxy(work, mysql) as (proxy, loader):
        proxy.drop_at("MODIFY COLUMN")
        loader.write(appended(v="number"), [], error="stream 't'")
    mysql.execute("ALTER TABLE t ADD mine int")
    Loader(work, mysql).write(appended(v="number"), [record("t", {"v": 1.5})])
    assert mysql.column("SELECT v FROM t ORDER BY v") == [1, 1.5]


def test_a_column_that_a_user_has_narrowed_rounds_nothing(work, mysql):
    loader = Loader(work, mysql)
    loader.write(appended(v="number"), [record("t", {"v": 1})])
    mysql.execute("ALTER TABLE t MODIFY v decimal(5, 1)")
    loader.write(appended(v="number"), [record("t", {"v": 1.25})], error="changed by hand")
    assert mysql.count("t") == 1


@pytest.mark.parametrize(
    "sql, named",
    [
        ("ALTER TABLE t ADD CONSTRAINT positive CHECK (v > 0)", "constraint positive"),
        ("ALTER TABLE t MODIFY v bigint NOT NULL", "its NOT NULL"),
        ("ALTER TABLE t ALTER v SET DEFAULT 7", "its DEFAULT"),
        ("CREATE TRIGGER audit AFTER UPDATE ON t FOR EACH ROW SET @seen = 1", "trigger audit"),
    ],
)
def test_a_widening_removes_and_sets_off_nothing_of_a_users(work, mysql, sql, named):
    Loader(work, mysql).write(appended(v="integer"), [record("t", {"v": 1})])
    mysql.execute(sql)
    Loader(work, mysql).inspect(appended(v="string"), error=f"it is used by {named}")


def test_a_widening_keeps_a_users_comment_and_timestamps(work, mysql):
    Loader(work, mysql).write(appended(v="integer"), [record("t", {"v": 1})])
    mysql.execute(
        "ALTER TABLE t MODIFY v bigint COMMENT 'it''s', ADD seen datetime ON UPDATE now()"
    )
    Loader(work, mysql).write(appended(v="string"), [])
    assert mysql.rows("SELECT v, seen FROM t") == [("1", None)]
    assert mysql.rows("SHOW FULL COLUMNS FROM t LIKE 'v'")[0][-1] == "it's"


@pytest.mark.skipif(MYSQL_BIN is not None, reason="MySQL converts a value of any size")
def test_a_widening_that_fails_leaves_no_spare_column(work, mysql):
    Loader(work, mysql).write(appended(v="string"), [record("t", {"v": "x" * 100_000})])
    before = mysql.columns("t")
    with mysql.server.setting(max_allowed_packet=1 << 16):
        Loader(work, mysql).write(
            appended(v="any"), [], error="Raise the server's max_allowed_packet"
        )
    assert mysql.columns("t") == before


def test_cursors_are_ordered_by_meaning_or_refused(work, mysql):
    loader = Loader(work, mysql)

    def load(name, kind, *cursors, **expected):
        stream = configured(name, {"id": "integer", "at": kind}, "upsert", ["id"], "at")
        loader.write([stream], [record(name, {"id": 1, "at": at}) for at in cursors], **expected)

    load("_airbyte_work", "time_tz", "09:00:00-00:30", "10:00:00+02:00", "09:15:00Z")
    assert mysql.column("SELECT at FROM _airbyte_work") == ["09:00:00-00:30"]
    load("t", "string", "x" * 254 + "b", "x" * 254 + "a")
    assert mysql.column("SELECT right(at, 1) FROM t") == ["b"]
    load("t", "string", "x" * 256, error="longer than the 255 bytes")


def test_a_commit_whose_answer_is_lost_is_found(work, mysql):
    streams = [configured("t", {"id": "integer"}, "append")]
    Loader(work, mysql).write(streams, [record("t", {"id": 1})])
    with through_proxy(work, mysql) as (proxy, loader):
        cut_after(proxy, "COMMIT AND")
        loader.write(streams, [record("t", {"id": 2})])
    assert mysql.column("SELECT id FROM t ORDER BY id") == [1, 2]


def test_a_table_that_cannot_roll_back_is_refused(work, mysql):
    copy = ("copy", work.write("t.csv", "a\n1\n"), mysql.end)
    work.run(*copy)
    mysql.execute("ALTER TABLE t ENGINE = MyISAM")
    work.run(*copy, code=2, error="ENGINE = InnoDB")


def test_a_cascading_foreign_key_is_refused(work, mysql):
    copy = ("copy", work.write("t.csv", "a\n1\n"), mysql.end)
    work.run(*copy)
    mysql.execute("""
        CREATE UNIQUE INDEX one ON t (a);
        CREATE TABLE notes (a bigint);
        ALTER TABLE notes ADD CONSTRAINT link FOREIGN KEY (a) REFERENCES t (a) ON DELETE CASCADE
    """)
    work.run(*copy, code=2, error="the foreign key 'link'")


def test_a_migration_waits_for_a_reader_without_blocking_others(work, mysql):
    work.run("copy", work.write("t.csv", "a\n1\n"), mysql.end)
    waiting = (
        "SELECT count(*) FROM information_schema.processlist WHERE state LIKE '%metadata lock'"
    )
    with mysql.connect() as connection:
        connection.begin()
        connection.cursor().execute("SELECT * FROM t")
        process = work.start("copy", work.write("t.csv", "a,b\n1,2\n"), mysql.end)
        wait_until(lambda: mysql.value(waiting))
        assert mysql.count("t") == 1
    process.communicate()
    assert mysql.rows("SELECT a, b FROM t") == [(1, 2)]


def test_check_finds_a_missing_privilege_and_leaves_no_trace(work, mysql):
    user = f"guest_{mysql.name}"
    mysql.execute(
        f"CREATE USER {user} IDENTIFIED BY 'p@ss/word'; GRANT SELECT ON {mysql.name}.* TO {user}"
    )
    work.connection(
        scripted_source(work).end(), mysql.server.url(mysql.name, user, "p%40ss%2Fword")
    )
    work.run("check", code=2, error="The user needs SELECT, INSERT")

    needed = "INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX, CREATE TEMPORARY TABLES"
    mysql.execute(f"GRANT {needed} ON {mysql.name}.* TO {user}")
    work.run("check")
    assert mysql.tables() == []
    work.run("sync")


def test_schema_names_a_database_that_is_created(work, mysql):
    config = {"url": mysql.server.url(""), "schema": f"{mysql.name} Raw"}
    work.connection(
        scripted_source(work).end(),
        {"connector": "mysql", "config": config},
        defaults={"write": "dedup_history", "key": ["id"]},
    )
    work.run("check")
    work.run("sync")
    assert mysql.value(f'SELECT count(*) FROM "{mysql.name} Raw".users') == 2


@pytest.mark.parametrize(
    "old, new, error",
    [
        ("s3cr3t-pw", "wrong-pw", "Access denied"),
        ("s3cr3t-pw", "wrong pw", "percent-encoded"),
        ("/test_", "/absent_", "Create it, or correct the `url`"),
        ("/test_", "/?x=", "unknown parameter 'x'"),
        ("/test_", "/?ssl-mode=", "Give DISABLED"),
        ("/test_", "/?ssl-key=", "names no database"),
    ],
)
def test_a_wrong_url_is_explained(work, mysql, old, new, error):
    result = work.run(
        "copy", work.write("t.csv", "a\n1\n"), mysql.end.replace(old, new), code=2, error=error
    )
    assert "wrong" not in result.stderr


def certificate(work, name):
    files = work.folder / f"{name}.pem", work.folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run(
        [*command, "-out", files[0], "-keyout", files[1]], check=True, capture_output=True
    )
    return files


def test_tls_is_used_and_verified(work):
    (ours, key), (other, _) = certificate(work, "ours"), certificate(work, "other")
    with MysqlServer(ssl_cert=ours, ssl_key=key) as server:
        mysql = Mysql(server)
        server.execute("ALTER USER culvert REQUIRE SSL")
        copy = ("copy", work.write("t.csv", "a\n1\n"))
        by_name = mysql.end.replace("127.0.0.1", "localhost")
        work.run(*copy, mysql.end)
        work.run(*copy, f"{by_name}?ssl-ca={ours}")
        work.run(*copy, f"{by_name}?ssl-ca={other}", code=2, error="Check ssl-mode and ssl-ca")
        work.run(*copy, f"{mysql.end}?ssl-ca={ours}", code=2, error="Check ssl-mode and ssl-ca")
        work.run(*copy, f"{mysql.end}?ssl-mode=DISABLED", code=2, error="Access denied")


@pytest.mark.skipif(MYSQL_BIN is not None, reason="MySQL makes itself a certificate")
def test_required_tls_refuses_a_server_without_it(work, mysql):
    url = mysql.end + "?ssl-mode=REQUIRED"
    work.run("copy", work.write("t.csv", "a\n1\n"), url, code=2, error="does not")
    assert mysql.tables() == []
