"""Taps whose streams do not arrive as their catalog suggests."""

import pytest

from harness.loading import shown
from harness.singer import entry, ids, json_lines, plugin, tap

FAMILY = """
    chosen = [s["stream"] for s in arguments.catalog["streams"] if s["schema"]["selected"]]
    since = (arguments.state or {}).get("bookmarks", {}).get("users", 1)
    for parent in range(since, 11):
        for name in chosen:
            record(name, id=parent)
    send("STATE", value={"bookmarks": {"users": 10 if "users" in chosen else 99}})
"""


def test_a_child_stream_is_not_cut_short_by_its_parents_bookmark(work, sqlite):
    streams = {"users": {"read": "incremental", "cursor": "id"}, "lines": None}
    work.connection(tap(work, FAMILY, [entry(), entry("lines")]), sqlite.end, streams=streams)
    for parents in (10, 1, 1):
        result = work.run("sync", "--strict", "--json").json
        assert [stream["records"] for stream in result["streams"]] == [parents, 10]
    assert len(ids(sqlite, "lines")) == 10


def test_jobs_do_not_part_a_child_stream_from_its_parent(work, sqlite):
    work.connection(tap(work, FAMILY, [entry(), entry("lines")]), sqlite.end, jobs=2)
    work.run("sync", error="runs as one process, because its streams depend on each other")
    assert len(ids(sqlite, "lines")) == 10


def test_a_tap_that_shuts_down_gracefully_has_not_finished(work, sqlite):
    work.connection(tap(work, "record(id=1); record(id=2)"), sqlite.end)
    work.run("sync")
    tap(work, "record(id=1); print('INFO | Gracefully shutting down...', file=sys.stderr)")
    work.run("sync", code=1, error="a signal stopped it before it had read everything")
    assert ids(sqlite) == [1, 2]


def test_a_stream_that_comes_under_another_name(work, sqlite):
    renamed = "schema('people'); record('people', id=1)"
    work.connection(tap(work, renamed), sqlite.end, streams={"users": None})
    for _ in range(2):
        result = work.run("sync", "--json", error="records of people were dropped")
        assert result.warnings == ["dropped_records"]
    tap(work, "record(id=1)")
    work.run("sync", "--strict")
    tap(work, renamed)
    work.run("sync", code=1, error="this read may be partial")
    assert ids(sqlite) == [1]
    work.connection(tap(work, renamed), sqlite.end, streams={"people": None})
    work.run("sync", "--strict")
    assert ids(sqlite, "people") == [1]


@pytest.mark.parametrize("value", ["10:00:00", "10:00:00+02:00"])
def test_a_time_keeps_its_offset(work, warehouse, value):
    schema = {"properties": {"opens": {"type": ["string", "null"], "format": "time"}}}
    source = tap(work, f"record(opens='{value}')", [entry(schema=schema, key_properties=[])])
    work.connection(source, warehouse.end, strict=True)
    work.run("sync")
    assert shown(warehouse, "SELECT opens FROM users") == [value]


def test_one_of_two_streams_with_the_same_name(work, sqlite):
    twins = [entry("orders", tap_stream_id=f"{region}-orders") for region in ("eu", "us")]
    source = tap(work, "schema('orders', extra='string'); record('orders', id=1, extra='x')", twins)
    work.connection(source, sqlite.end, streams={"us-orders": None}, strict=True)
    work.run("sync")
    assert sqlite.rows("SELECT id, extra FROM us_orders") == [(1, "x")]
    work.connection(source, sqlite.end)
    work.run("sync", code=2, error="Sync them in separate connections")


@pytest.mark.parametrize(("write", "key"), [("overwrite", ["id"]), ("append", [])])
def test_a_target_is_given_the_sources_key_unless_it_appends(work, sqlite, write, key):
    sqlite.execute("CREATE TABLE t (id integer PRIMARY KEY); INSERT INTO t VALUES (1)")
    target = plugin(work, "target.py", "parse(); open('input', 'w').write(sys.stdin.read())")
    work.connection(sqlite.end, target, defaults={"write": write})
    work.run("sync")
    assert json_lines(work, "input")[0]["key_properties"] == key


def test_a_target_is_told_a_streams_schema_in_its_name(work, sqlite):
    sqlite.execute("CREATE TABLE t (id integer PRIMARY KEY); INSERT INTO t VALUES (1)")
    target = plugin(work, "target.py", "parse(); open('input', 'w').write(sys.stdin.read())")
    settings = {"write": "append", "schema": "sales", "table": "orders"}
    work.connection(sqlite.end, target, streams={"t": settings})
    work.run("sync")
    assert [message["stream"] for message in json_lines(work, "input")[:2]] == ["sales-orders"] * 2
