"""Faults that users have reported against other readers of MySQL, by their issues on GitHub."""

import pytest

from harness.mysql import MYSQL_BIN
from harness.mysql_source import Replica

# A column's type, an SQL value, and the text that the destination must have for it.
VALUES = {
    "debezium/debezium#201": ("enum('a', 'b')", "'no such label'", ""),
    "apache/seatunnel#10453": ("enum('signed', 'unsigned')", "'unsigned'", "unsigned"),
    "estuary/connectors#1564": ("mediumint unsigned", "16777215", "16777215"),
    "osheroff/mysql-binlog-connector-java#154": ("time(3)", "'-01:02:03.5'", "-01:02:03.5"),
    "airbytehq/airbyte#76180": ("tinyint(1)", "2", "2"),
    "airbytehq/airbyte#3932": ("varchar(9) CHARACTER SET cp1251", "'тест'", "тест"),
    "github/gh-ost#654": ("binary(3)", "X'610000'", "a\0\0"),
}


@pytest.mark.parametrize("report", VALUES)
def test_a_value_that_others_have_misread(work, origin, sqlite, report):
    kind, value, expected = VALUES[report]
    origin.execute(f"CREATE TABLE t (id int PRIMARY KEY, v {kind})")
    replica = Replica(work, origin, sqlite)
    for key in (1, 2):
        origin.execute(f"INSERT IGNORE INTO t VALUES ({key}, {value})")
        replica.sync()
    assert sqlite.column("SELECT CAST(v AS text) FROM t") == [expected] * 2


def test_a_date_of_zeros_stops_nothing_and_is_reported(work, origin, sqlite):
    """airbytehq/airbyte#81630"""
    origin.execute("CREATE TABLE t (id int PRIMARY KEY, v datetime NOT NULL)")
    replica = Replica(work, origin, sqlite)
    for key in (1, 2):
        origin.execute(f"INSERT INTO t VALUES ({key}, 0)")
        replica.sync("changed_values")
    notes = "SELECT v, _airbyte_meta -> 'changes' -> 0 ->> 'value' FROM t"
    assert sqlite.rows(notes) == [(None, "0000-00-00T00:00:00")] * 2


COMPRESSED = "" if MYSQL_BIN else "COMPRESSED"
# Statements, and the warnings that they call for.
CHANGES = {
    "github/gh-ost#1012": (
        f"CREATE TABLE o (v text {COMPRESSED}); INSERT INTO o VALUES ('a'); UPDATE t SET v = 2",
        [],
    ),
    "github/gh-ost#544": (
        "CREATE TABLE n LIKE t; INSERT INTO n VALUES (2, 2); RENAME TABLE t TO o, n TO t",
        ["table_reread"],
    ),
    # The second table cannot be rolled back, so the server logs the whole transaction.
    "github/gh-ost#1142": (
        "CREATE TABLE o (n int) ENGINE = MyISAM; BEGIN; UPDATE t SET v = 2; SAVEPOINT s;"
        " DELETE FROM t; INSERT INTO o VALUES (1); ROLLBACK TO s; COMMIT",
        ["table_reread"],
    ),
}


@pytest.mark.parametrize("report", CHANGES)
def test_a_change_that_others_have_missed(work, origin, sqlite, report):
    statements, warnings = CHANGES[report]
    if MYSQL_BIN and "MyISAM" in statements:
        pytest.skip("with GTIDs, MySQL refuses such a transaction")
    origin.execute("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1)")
    replica = Replica(work, origin, sqlite, streams={"t": None})
    replica.sync()
    origin.execute(statements)
    replica.sync(*warnings)
    replica.assert_equal()
