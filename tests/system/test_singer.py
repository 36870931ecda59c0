"""Singer taps and targets, played by scripts."""

import gzip
import json

import pytest

from harness.scripted import scripted_source, stream
from harness.singer import entry, ids, json_lines, plugin, tap

APPEND = {"read": "incremental", "write": "append", "cursor": "id"}


@pytest.mark.parametrize("option", ["--catalog", "--properties"])
def test_a_tap_is_given_the_selection_and_its_bookmarks(work, sqlite, option):
    sync = """
        last = (arguments.state or {}).get("bookmarks", {}).get("users", 0)
        for name in ("users", "teams", "audit"):
            schema(name)
            record(name, id=last + 1, name="x")
        send("STATE", value={"bookmarks": {"users": last + 1, "teams": "half way"}})
    """
    source = tap(work, sync, [entry(), entry("teams"), entry("audit")], option)
    streams = {"users": {**APPEND, "exclude": ["name"]}, "teams": None}
    work.connection(source, sqlite.end, streams=streams)
    work.run("sync")
    work.run("sync")
    assert (ids(sqlite), ids(sqlite, "teams")) == ([1, 2], [1])
    assert "audit" not in sqlite.tables() and "name" not in sqlite.columns("users")

    # Once there are bookmarks, the full refresh has a run of its own.
    calls = json_lines(work, "tap.py.calls")
    assert [call["state"] for call in calls] == [None, {"bookmarks": {"users": 1}}, None]
    assert [
        [s["metadata"][0]["metadata"]["selected"] for s in call[option.lstrip("-")]["streams"]]
        for call in calls
    ] == [[True, True, False], [True, False, False], [False, True, False]]
    work.run("sync", "--stream", "users", code=2, error="they must run together")


def test_a_schema_that_grows_in_mid_run_loses_no_value(work, warehouse):
    sync = """
        schema()
        record(id=1, name="Ann")
        schema(age="integer")
        record(id=2, age=30)
        schema(age="number")
        record(id=3, age=0.5)
        schema("pets")
        record("pets", id=7)
    """
    work.connection(tap(work, sync), warehouse.end, defaults={"write": "append"})
    work.run("sync", error="its schemas grew during the read")
    assert warehouse.rows("SELECT id, age FROM users ORDER BY id") == [(1, None), (2, 30), (3, 0.5)]
    assert ids(warehouse, "pets") == [7]
    work.run("sync")
    assert len(json_lines(work, "tap.py.calls")) == 3


def test_a_tap_without_discovery_is_known_by_its_schemas(work, sqlite):
    work.connection(plugin(work, "tap.py", "parse('--state'); schema(); record(id=1)"), sqlite.end)
    work.run("sync")
    work.run("sync")
    assert ids(sqlite) == [1]
    assert len(json_lines(work, "tap.py.calls")) == 3


def test_a_program_that_is_no_tap_is_refused(work, sqlite):
    work.connection(plugin(work, "tap.py", "print('hello')"), sqlite.end)
    work.run("sync", code=1, error="neither a Singer catalog nor a SCHEMA message")


def test_activate_version_does_not_commit_a_failed_read(work, sqlite):
    sync = """
        send("ACTIVATE_VERSION", stream="users", version={0})
        send("RECORD", stream="users", version={0}, record={{"id": {0}}})
        send("ACTIVATE_VERSION", stream="users", version={0})
        sys.exit({1})
    """
    for version, failure, expected in ((1, None, [1]), (2, "'no route'", [1]), (3, None, [3])):
        work.connection(tap(work, sync.format(version, failure)), sqlite.end)
        work.run("sync", code=1 if failure else 0, error=failure and "no route")
        assert ids(sqlite) == expected


def test_a_log_based_delete_removes_the_row(work, sqlite):
    schema = {"properties": {"id": {"type": "integer"}, "_sdc_deleted_at": {"type": "string"}}}
    sync = "record(id=1); record(id=2); record(id=1, _sdc_deleted_at='2024-01-31T00:00:00Z')"
    source = tap(work, sync, [entry(schema=schema, replication_method="LOG_BASED")])
    work.connection(source, sqlite.end, defaults={"read": "incremental"})
    work.run("sync")
    assert ids(sqlite) == [2]


def test_batches_are_read_in_order_and_damage_fails_the_run(work, sqlite):
    rows = "".join(f'{{"id": {number}}}\n' for number in range(1, 50_001))
    packed = work.write("a b.jsonl.gz", gzip.compress(rows.encode()))
    work.write("rest.jsonl", '{"id": 50001}')
    sync = f"""
        send("BATCH", stream="users", encoding={{"format": "jsonl", "compression": "gzip"}},
             manifest=["{packed.as_uri()}", "file://rest.jsonl"])
        record(id=50002)
    """
    work.connection(tap(work, sync), sqlite.end)
    work.run("sync")
    expected = list(range(1, 50_003))
    assert sqlite.column("SELECT id FROM users ORDER BY _airbyte_ab_id") == expected

    work.write("rest.jsonl", '{"id": 1}\n{"id":')
    work.run("sync", code=1, error="rest.jsonl:2")
    packed.write_bytes(packed.read_bytes()[:-4])
    work.run("sync", code=1, error="unexpected end of file")
    packed.unlink()
    work.run("sync", code=1, error="cannot open the BATCH file")
    assert ids(sqlite) == expected


def test_a_rewritten_config_is_saved_even_if_the_tap_fails(work, sqlite):
    sync = "open(arguments.config, 'w').write('{\"token\": \"second\"}'); sys.exit('no route')"
    work.write("tap.json", {"token": "first"})
    work.connection({**tap(work, sync), "config_file": "tap.json"}, sqlite.end)
    work.run("sync", code=1, error="no route")
    assert json.loads((work.folder / "tap.json").read_text()) == {"token": "second"}


def test_a_name_like_tap_implies_singer(work, sqlite):
    tap(work, "schema(age='integer'); record(id=1)", name="tap-users")
    assert "read: 1 record" in work.run("verify", "command:./tap-users").stdout
    work.run("copy", "command:./tap-users", sqlite.end)
    assert ids(sqlite) == [1]


# Like target-jsonl, it prints only the last state, and forgets one that a record follows.
TARGET = """
    parse()
    state = None
    with open("received", "a") as received:
        for line in sys.stdin:
            print(line, end="", file=received, flush=True)
            message = json.loads(line)
            if message["type"] in ("RECORD", "STATE"):
                state = message.get("value")
    if state:
        print(json.dumps(state))
"""


def test_one_echo_from_a_target_saves_the_state_of_every_stream(work):
    read = """
        for name in ("users", "teams"):
            number = saved(name).get("id", 0) + 1
            record(name, id=number)
            state(name, id=number)
        record("audit", id=0)
    """
    source = scripted_source(work, read, [stream(), stream("teams"), stream("audit")])
    streams = {"users": APPEND, "teams": {**APPEND, "table": "crews"}, "audit": None}
    work.connection(source.end(), plugin(work, "target.py", TARGET), streams=streams)
    work.run("check")
    work.run("sync", error="an overwrite may leave the earlier rows")
    work.run("sync")
    records = [m for m in json_lines(work, "received") if m["type"] == "RECORD"]
    assert [(m["stream"], m["record"]["id"]) for m in records] == [
        *(("users", 1), ("crews", 1), ("audit", 0)),
        *(("users", 2), ("crews", 2), ("audit", 0)),
    ]


def test_a_tap_feeds_a_target_and_only_success_activates_a_version(work):
    for failure in (0, 1):
        source = tap(work, f"schema(); record(id=1); sys.exit({failure})")
        work.connection(source, plugin(work, "target.py", TARGET))
        work.run("sync", code=failure)
    received = json_lines(work, "received")
    activations = [m for m in received if m["type"] == "ACTIVATE_VERSION"]
    assert [m["type"] for m in received[:2]] == ["SCHEMA", "RECORD"]
    assert [m["version"] for m in activations] == [received[1]["version"]]


@pytest.mark.parametrize("grouped", [False, True])
def test_a_stream_that_was_sent_unasked_misses_no_row_once_selected(work, sqlite, grouped):
    sync = f"""
        last = (arguments.state or dict()).get("bookmarks", dict())
        last = last.get("account", last)
        newest = int(open("newest").read())
        for name in ("users", "teams"):
            schema(name)
            for number in range(last.get(name, 0) + 1, newest + 1):
                record(name, id=number)
        marks = dict(users=newest, teams=newest)
        send("STATE", value=dict(bookmarks=dict(account=marks) if {grouped} else marks))
    """
    source = tap(work, sync, [entry(), entry("teams")])
    for newest, with_teams in enumerate([False, True, False, False, True], 1):
        work.write("newest", str(newest))
        streams = {"users": APPEND, "teams": with_teams and APPEND}
        work.connection(source, sqlite.end, streams=streams)
        work.run("sync")
    assert ids(sqlite) == ids(sqlite, "teams") == [1, 2, 3, 4, 5]


def test_a_streams_own_metadata_reaches_the_tap(work, sqlite):
    source = tap(work, "schema(); record(id=1); send('STATE', value={'lsn': 7})")
    metadata = {"replication-method": "LOG_BASED", "snapshot-size": 10}
    work.connection(source, sqlite.end, streams={"users": {"metadata": metadata}})
    work.run("sync")
    work.run("sync")
    last = json_lines(work, "tap.py.calls")[-1]
    [own] = [
        m["metadata"] for m in last["catalog"]["streams"][0]["metadata"] if not m["breadcrumb"]
    ]
    assert metadata.items() <= own.items() and last["state"] == {"lsn": 7}

    settings = {"metadata": metadata, "read": "full_refresh"}
    work.connection(source, sqlite.end, streams={"users": settings})
    work.run("sync", code=2, error="LOG_BASED does not go with `read: full_refresh`")
    work.write("a.csv", "id\n1\n")
    work.connection("a.csv", "other.db", defaults={"metadata": metadata})
    work.run("sync", code=2, error="only for a Singer tap")
