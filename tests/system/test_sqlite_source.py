import json
from decimal import Decimal

import pytest

from harness.sources import Reader, numbers


@pytest.fixture
def reader(work, sqlite):
    return Reader(work, sqlite)


def test_discovery_finds_keys_and_keeps_globs_from_views(sqlite, reader):
    sqlite.execute("""
        CREATE TABLE pair (a, b, twice AS (a * 2), PRIMARY KEY (b, a)) WITHOUT ROWID;
        CREATE TABLE serial (id INTEGER PRIMARY KEY AUTOINCREMENT);
        CREATE TABLE _airbyte_state (x);
        CREATE VIEW pairs AS SELECT a FROM pair;
        CREATE TABLE gone (x); CREATE VIEW broken AS SELECT x FROM gone; DROP TABLE gone;
    """)
    streams = reader.discover()
    assert list(streams) == ["_airbyte_state", "broken", "pair", "pairs", "serial"]
    ordinary = [name for name in streams if "named_only" not in streams[name]["culvert"]]
    assert ordinary == ["pair", "serial"]
    assert streams["pair"]["source_defined_primary_key"] == [["b"], ["a"]]
    assert list(streams["pair"]["json_schema"]["properties"]) == ["a", "b", "twice"]
    assert "namespace" not in streams["pair"]
    assert "no such table" in streams["broken"]["culvert"]["problem"]


@pytest.mark.parametrize(
    ("declared", "stored", "kind", "expected"),
    [
        ("INTEGER", ["-9223372036854775808", "NULL"], "integer", [-(2**63), None]),
        ("INTEGER", ["1", "2.5"], "number", [1, Decimal("2.5")]),
        ("INTEGER", ["1", "'n/a'"], "string", ["1", "n/a"]),
        ("REAL", ["0.1 + 0.2", "-9e999"], "number", [Decimal("0.30000000000000004"), "-Infinity"]),
        ("NUMERIC(10,2)", ["1"], "number", [1]),
        ("BOOLEAN", ["0", "1"], "boolean", [False, True]),
        ("BOOLEAN", ["1", "2"], "integer", [1, 2]),
        ("DATE", ["'2024-01-31'"], "date", ["2024-01-31"]),
        ("DATETIME", ["'2024-01-31 09:30:00.250'"], "date-time", ["2024-01-31T09:30:00.25"]),
        (
            "DATETIME",
            ["'2024-01-31'", "'2024-01-31 09:30+02:00'"],
            "date-time",
            ["2024-01-31T00:00:00+00:00", "2024-01-31T09:30:00+02:00"],
        ),
        ("DATETIME", ["'2024-01-31 09:30'", "'soon'"], "string", ["2024-01-31 09:30", "soon"]),
        ("DATETIME", ["1706693400"], "integer", [1706693400]),
        ("TEXT", ["'007'", "'a' || char(0, 10)"], "string", ["007", "a\0\n"]),
        ("BLOB", ["x'00ff'", "x''"], "string", ["AP8=", ""]),
        ("", ["x'00ff'", "'AP8='", "3"], "boolean", [{"base64": "AP8="}, "AP8=", 3]),
    ],
)
def test_a_column_gets_a_type_that_holds_all_its_values(
    sqlite, reader, declared, stored, kind, expected
):
    rows = ", ".join(f"({value})" for value in stored)
    sqlite.execute(f"CREATE TABLE t (v {declared}); INSERT INTO t VALUES {rows}")
    schema = reader.discover()["t"]["json_schema"]["properties"]["v"]
    assert schema.get("format", schema["type"][-1]) == kind
    assert [record["v"] for record in reader.read("t")] == expected


def test_all_streams_come_from_one_moment(sqlite, reader):
    sqlite.execute(f"""
        PRAGMA journal_mode = WAL;
        CREATE TABLE first AS SELECT n FROM {numbers(1, 30_000)};
        CREATE TABLE second AS SELECT 'before' AS moment;
    """)
    process = reader.start(reader.catalog("first", "second"))
    assert b"STARTED" in process.stdout.readline()
    assert json.loads(process.stdout.readline())["trace"]["estimate"]["row_estimate"] == 30_000
    sqlite.execute("UPDATE second SET moment = 'after'")
    assert b'{"moment":"before"}' in process.communicate()[0]


def test_a_missing_file_is_an_error_and_is_not_created(sqlite, reader):
    reader.run("discover", code=1, error="Check the path")
    assert not sqlite.path.exists()


def test_a_missing_table_stops_the_read_before_any_row(sqlite, reader):
    sqlite.execute("CREATE TABLE t AS SELECT 1 AS id")
    assert reader.read("t", "absent", error="absent': the source has no such table") == []
