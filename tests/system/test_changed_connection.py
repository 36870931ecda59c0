"""Saved state must keep matching the destination's rows when the connection is edited."""

import json

import pytest

from harness.scripted import scripted_destination, scripted_source, stream

APPEND = {"read": "incremental", "write": "append", "cursor": "id"}
# Sends the ids up to the one in the file `newest`, and keeps a position for every stream.
READ = """
    newest = int(open("newest").read())
    names = [entry["stream"]["name"] for entry in CATALOG["streams"]]
    for name in names:
        if KIND == "STREAM":
            last = saved(name).get("id", 0)
        elif KIND == "LEGACY":
            last = (STATE or {}).get(name, 0)
        else:
            blobs = STATE[0]["global"]["stream_states"] if STATE else []
            last = sum(b["stream_state"] for b in blobs if b["stream_descriptor"]["name"] == name)
        records(newest - last, name, last + 1)
        if KIND == "STREAM":
            state(name, id=newest)
    if KIND == "LEGACY":
        send("STATE", "state", {"data": dict.fromkeys(names, newest)})
    elif KIND == "GLOBAL":
        blobs = [{"stream_descriptor": {"name": n}, "stream_state": newest} for n in names]
        shared = {"shared_state": 1, "stream_states": blobs}
        send("STATE", "state", {"type": KIND, "global": shared})
"""


def counter(work, kind="STREAM"):
    return scripted_source(work, f"    KIND = {kind!r}{READ}", [stream("a"), stream("b")]).end()


def sync(work, source, destination, newest, streams, **expected):
    work.write("newest", str(newest))
    work.connection(source, destination, streams=streams)
    work.run("sync", **expected)


def ids_in(work, name):
    lines = (work.folder / "out" / f"{name}.jsonl").read_text().splitlines()
    return [json.loads(line)["id"] for line in lines]


@pytest.mark.parametrize("kind", ["STREAM", "GLOBAL"])
def test_an_overwritten_table_that_turns_incremental_starts_over(work, warehouse, kind):
    source = counter(work, kind)
    sync(work, source, warehouse.end, 2, {"a": APPEND, "b": None})
    sync(work, source, warehouse.end, 3, {"a": APPEND, "b": APPEND})
    for table in "ab":
        assert warehouse.column(f"SELECT id FROM {table} ORDER BY id") == [1, 2, 3]


@pytest.mark.parametrize("to_files", [False, True])
def test_one_stream_cannot_start_over_under_legacy_state(work, sqlite, to_files):
    source, destination = counter(work, "LEGACY"), "out/" if to_files else sqlite.end
    sync(work, source, destination, 2, {"a": APPEND, "b": None})
    message = "stream 'b' must be read from the beginning"
    sync(work, source, destination, 3, {"a": APPEND, "b": APPEND}, code=2, error=message)


@pytest.mark.parametrize("kind", ["STREAM", "GLOBAL", "LEGACY"])
def test_a_file_holds_each_row_once_through_changes_of_mode(work, kind):
    source = counter(work, kind)
    for newest, mode in enumerate([None, APPEND, APPEND, None, APPEND, APPEND], 1):
        sync(work, source, "out/", newest, {"a": mode})
        assert ids_in(work, "a") == list(range(1, newest + 1))


def test_a_failed_overwrite_does_not_let_an_append_replace_a_file(work):
    source = counter(work)
    sync(work, source, "out/", 2, {"a": APPEND})
    sync(work, source, "out/", "broken", {"a": None}, code=1, error="ValueError")
    sync(work, source, "out/", 0, {"a": APPEND})
    assert ids_in(work, "a") == [1, 2]


@pytest.mark.parametrize("kind", ["STREAM", "LEGACY"])
def test_another_table_gets_every_row(work, kind):
    source = counter(work, kind)
    sync(work, source, "out/", 1, {"a": APPEND})
    moved = {"a": {**APPEND, "table": "moved"}}
    sync(work, source, "out/", 2, moved, error="whatever its new `table:` holds")
    sync(work, source, "out/", 3, moved)
    assert (ids_in(work, "a"), ids_in(work, "moved")) == ([1], [1, 2, 3])


@pytest.mark.parametrize(("path", "table"), [("out/", "a"), ("out/a.jsonl", "other")])
def test_a_table_setting_that_names_the_same_file_keeps_the_state(work, path, table):
    source = counter(work)
    sync(work, source, path, 1, {"a": APPEND})
    sync(work, source, path, 2, {"a": {**APPEND, "table": table}})
    assert ids_in(work, "a") == [1, 2]


def test_an_append_does_not_replace_what_another_stream_added_to_the_file(work):
    source, path = counter(work), "out/a.jsonl"
    sync(work, source, path, 1, {"a": None})
    sync(work, source, path, 2, {"b": APPEND})
    sync(work, source, path, 0, {"a": APPEND})
    assert ids_in(work, "a") == [1, 1, 2]


def test_a_position_set_by_hand_goes_on_from_an_overwritten_file(work):
    source = counter(work)
    sync(work, source, "out/", 2, {"a": None})
    position = {"stream_descriptor": {"name": "a"}, "stream_state": {"id": 3}}
    work.run("state", "set", stdin=json.dumps([{"type": "STREAM", "stream": position}]))
    sync(work, source, "out/", 4, {"a": APPEND})
    assert ids_in(work, "a") == [1, 2, 4]


def test_state_outlasts_a_password_that_equalled_another_setting(work):
    source = counter(work)
    destination = scripted_destination(
        work, settings={"properties": {"pin": {"airbyte_secret": True}}}
    )
    for newest, user, pin in [(1, "admin", "admin"), (2, "admin", "other"), (3, "guest", "other")]:
        end = destination.end(config={"user": user, "pin": pin}, env={"DB_PASS": pin})
        sync(work, source, end, newest, {"a": APPEND})
    assert [row["id"] for row in destination.rows()] == [1, 2, 1, 2, 3]


@pytest.mark.parametrize("destination", ["out.db", "out/"])
@pytest.mark.changes_schemas
def test_an_excluded_field_that_is_dropped_is_no_typo(work, sqlite, destination):
    sqlite.execute("CREATE TABLE t (id integer, ssn text, pin text); INSERT INTO t (id) VALUES (1)")
    work.connection(sqlite.end, destination, streams={"t": {"exclude": ["ssn", "pin"]}})
    work.run("sync")
    for change in ("DROP ssn", "ADD city text"):
        sqlite.execute(f"ALTER TABLE t {change}")
        work.run("sync", "--strict")
    # Under its new name, the field would be let through.
    sqlite.execute("ALTER TABLE t RENAME pin TO code")
    work.run("sync", code=2, error="has no field 'pin'")


def test_a_new_table_without_the_cursor_stops_no_other(work, sqlite):
    sqlite.execute("CREATE TABLE a AS SELECT 1 AS at; CREATE TABLE b AS SELECT 1 AS id")
    defaults = {"read": "incremental", "write": "append", "cursor": "at"}
    work.connection(sqlite.end, "out.db", defaults=defaults)
    work.run("sync", code=2, error="stream 'b': an incremental read needs a cursor")
    work.connection(sqlite.end, "out.db", defaults=defaults, on_stream_error="continue")
    a, b = work.run("sync", "--json", code=3).json["streams"]
    assert (a["inserted"], b["status"]) == (1, "failed") and "needs a cursor" in b["error"]
