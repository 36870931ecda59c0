"""The MySQL source while its tables change, and while processes are killed."""

import concurrent.futures
import contextlib
import itertools
import os
import random
import signal
import threading
import time

import pymysql
import pytest

from harness.change_model import ChangeModel
from harness.databases import Mysql
from harness.mysql_source import AS_STATEMENTS, Replica, logging_server
from harness.processes import command_lines, is_unlocked
from harness.programs import wait_until

pytestmark = [pytest.mark.mysql, pytest.mark.changes_schemas]

KILLS = int(os.environ.get("CULVERT_KILLS", 10))

SETUP = """
    CREATE TABLE plain (id int PRIMARY KEY, m enum('m0', 'm1'), a int, b int);
    CREATE TABLE parted LIKE plain;
    ALTER TABLE parted PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (10),
        PARTITION p1 VALUES LESS THAN (20), PARTITION p2 VALUES LESS THAN (40));
    CREATE TABLE ticked LIKE plain;
    ALTER TABLE ticked ADD at timestamp(6) NOT NULL DEFAULT now(6) ON UPDATE now(6)"""
WRITES = [
    "INSERT IGNORE INTO {t} (id) VALUES ({id}), ({id} + 1), ({id} + 2)",
    "REPLACE INTO {t} (id, {column}) VALUES ({id}, {n})",
    "UPDATE {t} SET {column} = '{n}' WHERE id % 3 = {n} % 3",
    "UPDATE {t} SET m = 1 + {n} % 3 WHERE id < {id}",
    "DELETE FROM {logged} WHERE id % 7 = {n} % 7",
    "UPDATE {logged} SET id = {id} ORDER BY id DESC LIMIT 1",
]
# A cursor sees the catalog only as it is at each run, so what leaves no trace there is for the log.
ALTERATIONS = [
    "ALTER TABLE {t} ADD c{n} int",
    "ALTER TABLE {t} ADD c{n} int DEFAULT {n} FIRST",
    "ALTER TABLE {t} DROP {column}",
    "ALTER TABLE {t} RENAME COLUMN {column} TO c{n}",
    "ALTER TABLE {t} MODIFY {column} bigint AFTER id",
    "ALTER TABLE {t} MODIFY {column} varchar(9)",
    "ALTER TABLE {t} MODIFY m enum('m1', 'm2', 'm0')",
    "ALTER TABLE {t} MODIFY m enum('m0', 'm1', 'm2')",
    "ALTER TABLE {t} ALTER {column} SET DEFAULT '{n}'",
    "ALTER TABLE {logged} ADD {name} int DEFAULT {n};"
    " ALTER TABLE {logged} ALTER {name} SET DEFAULT NULL",
    "ALTER TABLE {logged} DROP {column}; ALTER TABLE {logged} ADD {column} int",
    "ALTER TABLE {logged} CHANGE a b int, CHANGE b a int",
    "ALTER TABLE {logged} RENAME COLUMN {column} TO x; ...;"
    " ALTER TABLE {logged} RENAME COLUMN x TO {column}",
    "SET sql_mode = ''; ALTER TABLE {logged} MODIFY {column} tinyint unsigned;"
    " ALTER TABLE {logged} MODIFY {column} int",
    "ALTER TABLE plain DROP PRIMARY KEY; UPDATE plain SET id = id + 1;"
    " ALTER TABLE plain ADD PRIMARY KEY (id)",
    "CREATE TABLE new LIKE {logged}; INSERT INTO new SELECT * FROM {logged} WHERE id <> {id};"
    " RENAME TABLE {logged} TO old, new TO {logged}; DROP TABLE old",
    "ALTER TABLE plain ENGINE = MyISAM; ...; ALTER TABLE plain ENGINE = InnoDB",
    "TRUNCATE {logged}",
    "OPTIMIZE TABLE {t}",
    "ALTER TABLE parted TRUNCATE PARTITION p{k}",
    "ALTER TABLE parted DROP PARTITION p{k}",
    AS_STATEMENTS + "; UPDATE {logged} SET {column} = '{n}' WHERE id < {id}",
    "SET binlog_row_image = MINIMAL; UPDATE {logged} SET {column} = '{n}' WHERE id < {id}",
    "XA START 'x'; DELETE FROM {logged} WHERE id = {id}; XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x'",
    "FLUSH BINARY LOGS",
    "FLUSH BINARY LOGS; PURGE BINARY LOGS BEFORE now() + INTERVAL 1 DAY",
]  # fmt: skip


class Model(ChangeModel):
    writes, alterations, refusal = WRITES, ALTERATIONS, pymysql.Error

    def words(self, table):
        return {"k": self.chance.randrange(2)}


@pytest.mark.parametrize("jobs", [1, 4])
def test_tables_are_right_or_the_run_says_how_to_make_them_so(work, sqlite, jobs):
    with logging_server() as server:
        origin = Mysql(server)
        origin.execute(SETUP)
        Model(work, origin, sqlite, f"mysql {jobs}", jobs).play()


# Triggers write each change of `t` to `written`, in the order in which they commit.
WATCHED = """
    CREATE TABLE t (id int PRIMARY KEY, version int);
    CREATE TABLE written (n serial PRIMARY KEY, id int, version int);
    CREATE TRIGGER added AFTER INSERT ON t FOR EACH ROW
        INSERT INTO written (id, version) VALUES (NEW.id, NEW.version);
    CREATE TRIGGER removed AFTER DELETE ON t FOR EACH ROW INSERT INTO written (id) VALUES (OLD.id);
    CREATE TRIGGER changed AFTER UPDATE ON t FOR EACH ROW BEGIN
        IF OLD.id <> NEW.id THEN INSERT INTO written (id) VALUES (OLD.id); END IF;
        INSERT INTO written (id, version) VALUES (NEW.id, NEW.version);
    END"""


def churn(origin, stop):
    chance, versions = random.Random(9), itertools.count(1)
    statements = [
        "INSERT INTO t VALUES ({a}, {v}) ON DUPLICATE KEY UPDATE version = {v}",
        "DELETE FROM t WHERE id = {a}",
        "UPDATE t SET id = {b}, version = {v} WHERE id = {a}",
    ]
    while not stop.wait(0.002):
        steps = [
            statement.format(a=chance.randrange(40), b=chance.randrange(40), v=next(versions))
            for statement in chance.choices(statements, k=3)
        ]
        # A key may be taken, or the server down.
        with contextlib.suppress(pymysql.Error):
            origin.execute(";".join(["BEGIN", *steps, "COMMIT"]))


def kill(victim, process, work, server):
    """Returns whether there was anything to kill."""
    if victim == "server":
        server.crash()
        server.start()
        return True
    for pid, words in command_lines(work.folder).items():
        if victim in words or (victim, pid) == ("orchestrator", process.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                return True
    return False


def test_no_kill_under_load_loses_or_doubles_a_change(work, sqlite):
    chance, stop = random.Random(20), threading.Event()
    victims = itertools.cycle(["read", "orchestrator", "write", "server"])
    with logging_server() as server, concurrent.futures.ThreadPoolExecutor() as pool:
        origin = Mysql(server)
        origin.execute(WATCHED)
        streams = {"t": None, "written": {"write": "append"}}
        replica = Replica(work, origin, sqlite, "dedup_history", streams=streams, commit_every=5)
        replica.run("check")
        writer = pool.submit(churn, origin, stop)
        try:
            duration, kills, victim = 0.3, 0, next(victims)
            while kills < KILLS:
                started, doomed = time.monotonic(), work.start("sync")
                time.sleep(chance.uniform(0, duration))
                if doomed.poll() is not None:
                    duration = time.monotonic() - started
                elif kill(victim, doomed, work, server):
                    kills, victim = kills + 1, next(victims)
                _, errors = doomed.communicate()
                assert doomed.returncode in (0, 1, 3, -signal.SIGKILL), errors
                wait_until(lambda: not command_lines(work.folder) and is_unlocked(sqlite.path))
                if kills % 3 == 2:
                    replica.sync()
        finally:
            stop.set()
        writer.result()
        replica.sync()
        replica.assert_equal()
        replica.assert_equal("written")
        written = origin.rows("SELECT id, version FROM written ORDER BY n")
    # History is the snapshot, and then exactly the writes that the triggers saw after it.
    snapshot = sqlite.value("SELECT min(_ab_cdc_cursor) FROM written")
    copied = sqlite.value("SELECT count(*) FROM written WHERE _ab_cdc_cursor = %s", snapshot)
    later = "SELECT id, version FROM t_scd WHERE _ab_cdc_cursor > %s ORDER BY _ab_cdc_cursor"
    assert len(written) > copied + 20 and sqlite.rows(later, snapshot) == written[copied:]
