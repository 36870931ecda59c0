"""What reading the binary log needs of a server, and what happens when that fails over."""

import re

import pytest

from harness.databases import Mysql
from harness.mysql import MYSQL_BIN, MysqlServer
from harness.mysql_source import GTIDS, Replica, guest, logging_server
from harness.postgres import PASSWORD
from harness.programs import wait_until

pytestmark = pytest.mark.mysql

TABLE = "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1)"
NO_GTIDS = dict.fromkeys(GTIDS, "OFF")


def started(work, server, sqlite, write="overwrite"):
    origin = Mysql(server)
    origin.execute(TABLE)
    replica = Replica(work, origin, sqlite, write)
    replica.sync()
    return origin, replica


def purge(server):
    server.execute("FLUSH BINARY LOGS")

    def is_purged():
        server.execute(f"PURGE BINARY LOGS TO '{server.execute('SHOW BINARY LOGS')[-1][0]}'")
        return len(server.execute("SHOW BINARY LOGS")) == 1

    wait_until(is_purged)


def test_check_gives_the_statements_that_make_it_work(work, origin, sqlite):
    origin.execute(TABLE)
    wrong = {"binlog_format": "MIXED", "binlog_row_image": "MINIMAL"}
    with origin.server.setting(**wrong), guest(origin, f"SELECT ON {origin.name}.*") as url:
        replica = Replica(work, origin, sqlite)
        replica.url = url
        replica.run("sync", code=2, error="SET GLOBAL binlog_format = 'ROW';")
        said = replica.run("check", code=2).json["error"]
        statements = re.findall(r"[Rr]un: ([^;]*;)", said)
        assert len(statements) == (4 if MYSQL_BIN else 3), said
        for statement in statements:
            replica.run("sync", code=2)
            origin.execute(statement)
        replica.run("check")
        assert replica.sync() == 1


def test_a_server_without_a_log_is_refused(work, sqlite):
    with MysqlServer(skip_log_bin=1) as server:
        Replica(work, Mysql(server), sqlite).run("check", code=2, error="Put log_bin in")


@pytest.mark.parametrize(
    "definition, message",
    [
        ("TABLE t (id int PRIMARY KEY) ENGINE = MyISAM", "ENGINE = InnoDB;"),
        ("VIEW t AS SELECT 1 AS id", "Use `read: full_refresh`"),
    ],
)
def test_what_the_log_cannot_follow_is_refused(work, origin, sqlite, definition, message):
    origin.execute(f"CREATE {definition}")
    Replica(work, origin, sqlite, "append", streams={"t": None}).run("sync", code=2, error=message)


def test_a_database_that_the_server_does_not_log_is_refused(work, sqlite):
    with logging_server(binlog_do_db="other") as server:
        origin = Mysql(server)
        origin.execute(TABLE)
        Replica(work, origin, sqlite).run("sync", code=2, error="Change binlog_do_db")
        server.execute("CREATE DATABASE other")
        server.execute(f"""CREATE TABLE other.t (id int PRIMARY KEY,
            FOREIGN KEY (id) REFERENCES {origin.name}.t (id) ON DELETE CASCADE)""")
        child = Replica(work, origin, sqlite)
        child.url = server.url("other")
        child.run("check", error="omits a TRUNCATE or an ALTER")
        if not origin.rows("SHOW VARIABLES LIKE 'innodb_native_foreign_keys'"):
            child.run("sync", code=2, error="leaves that database out of the log")


@pytest.mark.parametrize("gtids", [True, False][: 1 + bool(GTIDS)])
def test_a_purged_log_is_refused_if_it_had_anything(work, sqlite, gtids):
    with logging_server(**({} if gtids else NO_GTIDS)) as server:
        origin, replica = started(work, server, sqlite, "dedup_history")
        if gtids:
            purge(server)
        for value in (2, 3):
            origin.execute(f"UPDATE t SET v = {value}")
            assert replica.sync() == 1
        origin.execute("UPDATE t SET v = 4")
        purge(server)
        result = replica.run("sync", code=2, error="`culvert sync --full-refresh` to keep history")
        assert "purged" in result.stderr
        replica.sync(options=["--full-refresh"])
        assert sqlite.column("SELECT v FROM t_scd ORDER BY _ab_cdc_cursor") == [1, 2, 3, 4]


def test_a_restored_server_is_noticed_although_its_log_has_grown_again(work, sqlite):
    with logging_server() as server:
        origin, replica = started(work, server, sqlite)
        server.back_up()
        origin.execute("INSERT INTO t VALUES (2, 2)")
        replica.sync()
        server.restore()
        replica.run("sync", code=2, error="log ends before the saved position")
        origin.execute("INSERT INTO t VALUES (3, 3); INSERT INTO t VALUES (4, 4)")
        replica.run("sync", code=2, error="is not the one that was read before")
        replica.sync(options=["--full-refresh"])
        replica.assert_equal()


def test_names_in_any_case_and_a_log_without_checksums_are_read(work, sqlite):
    with logging_server(lower_case_table_names=1, binlog_checksum="NONE") as server:
        origin, replica = started(work, server, sqlite)
        origin.execute(
            "TRUNCATE T; SET GLOBAL binlog_checksum = CRC32; INSERT INTO T VALUES (2, 2)"
        )
        server.crash()
        server.start()
        origin.execute("INSERT INTO t VALUES (3, 3)")
        assert replica.sync() == 2
        replica.assert_equal()


def replicate(follower, leader):
    if MYSQL_BIN:
        word, by_gtid = "SOURCE", "SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1"
    else:
        word, by_gtid = "MASTER", "MASTER_USE_GTID = slave_pos"
    follower.execute(
        f"CHANGE {'REPLICATION SOURCE' if MYSQL_BIN else 'MASTER'} TO {word}_HOST = '127.0.0.1',"
        f" {word}_PORT = {leader.port}, {word}_USER = 'culvert', {word}_PASSWORD = '{PASSWORD}',"
        f" {by_gtid}"
    )
    follower.execute("START REPLICA")


def test_it_carries_on_from_a_replica_by_gtid(work, sqlite):
    with logging_server() as first, logging_server(server_id=2, log_slave_updates=1) as second:
        origin, replica = started(work, first, sqlite, "append")
        origin.execute("INSERT INTO t VALUES (2, 2)")
        replica.sync()
        replica.url = second.url("")
        second.execute("FLUSH BINARY LOGS")
        replicate(second, first)
        origin.execute("INSERT INTO t VALUES (3, 3)")
        wait_until(lambda: second.execute("SHOW DATABASES LIKE 'test%'"))
        wait_until(lambda: second.execute(f"SHOW TABLES IN {origin.name}"))
        wait_until(lambda: second.execute(f"SELECT 1 FROM {origin.name}.t WHERE id = 3"))
        second.execute("STOP REPLICA")
        origin.execute("INSERT INTO t VALUES (5, 5)")
        second.execute(f"INSERT INTO {origin.name}.t VALUES (4, 4)")
        assert (replica.sync(), replica.sync()) == (2, 0)
        assert sqlite.column("SELECT id FROM t ORDER BY _ab_cdc_cursor") == [1, 2, 3, 4]

        # The first server never had the last of those.
        replica.url = origin.end
        replica.run("sync", code=2, error="so changes are missing")
