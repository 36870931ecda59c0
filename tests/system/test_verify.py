"""`culvert verify` passes sound connectors, and names each kind of breach."""

import json

import pytest

from harness.scripted import scripted_destination, scripted_source, stream

USERS = stream(source_defined_cursor=True, default_cursor_field=["id"])
SOUND_READ = """
for number in range(saved().get("id", 0) + 1, 4):
    record(id=number)
    state(id=number)
"""
TOKEN = {"required": ["token"], "properties": {"token": {"type": "string", "airbyte_secret": True}}}


def verify(work, connector, *flags, code=1, config=None):
    work.write("config.json", config or {})
    result = work.run("verify", connector, "--config=config.json", "--json", *flags, code=code)
    return {step["name"]: step for step in result.json["steps"]}


def verify_source(work, read=SOUND_READ, code=1, config=None, **verbs):
    scripted_source(work, read, **{"streams": [USERS], **verbs})
    return verify(work, "command:./source.py", code=code, config=config)


def breaches(steps):
    return [
        (name, finding["problem"])
        for name, step in steps.items()
        for finding in step["findings"]
        if finding["severity"] == "breach"
    ]


def test_a_sound_source_is_resumed_from_two_states(work):
    steps = verify_source(work, code=0)
    assert {name: step["summary"] for name, step in steps.items()} == {
        "spec": "0 settings",
        "check": "",
        "discover": "1 stream",
        "read": "3 records",
        "resume from the first state": "2 records",
        "resume from the last state": "0 records",
    }


def test_the_report_gives_the_line_and_the_fix(work):
    read = "print('starting')\nrecord(id=1)\nrecord(id='two')\nrecord(id='three')"
    scripted_source(work, read)
    report = work.run("verify", "./source.py", code=1).stdout
    assert (
        "FAILED  read: 3 records\n"
        "        advice: a line on standard output is not a JSON object\n"
        "          line 1: starting\n"
    ) in report
    assert (
        "        breach: field 'id' of stream 'users' is not of its declared type, integer"
        " (2 times)\n"
        '          line 3: {"type": "RECORD", "record": {"stream": "users", "data": {"id": "two"}'
    ) in report
    assert "          fix: correct the schema or the value" in report
    assert report.endswith("The source source.py failed 1 step.\n")


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("""print('{"type": "RECORD", "record": {"stream": "users",')""", "is broken"),
        ("send('RECORD', 'record', {'stream': 'users', 'data': {}})", 'no valid "emitted_at"'),
        ("record('other', id=1)", "'other', which was not asked for"),
        ("send('STATE', 'state', {'type': 'STREAM', 'stream': {}})", '"stream_descriptor"'),
        ("state(); send('STATE', 'state', {'data': {}})", "LEGACY state follows STREAM"),
        (
            "send('STATE', 'state', {'data': {}, 'sourceStats': {'recordCount': 2}})",
            "recordCount is not the number",
        ),
        ("status('COMPLETE'); record(id=1)", "after stream 'users' was COMPLETE"),
        ("status('INCOMPLETE')", "is INCOMPLETE"),
        ("record(id=1)", "has no STATE"),
        ("error('no route')", "the connector failed: no route"),
        ("sys.exit(3)", "exited with code 3"),
        ("send('LOG', 'log', {'level': 'info', 'message': 'x'})", "a LOG is incomplete"),
    ],
)
def test_breaches_in_a_read(work, code, problem):
    step, found = breaches(verify_source(work, code))[0]
    assert step == "read" and problem in found


@pytest.mark.parametrize(
    ("verbs", "step", "problem"),
    [
        ({"spec": "pass"}, "spec", "no SPEC was printed"),
        ({"spec": "send('SPEC', 'spec', {})"}, "spec", 'no "connectionSpecification"'),
        (
            {"check": "send('CONNECTION_STATUS', 'connectionStatus', {'status': 'OK'})"},
            "check",
            "no known status",
        ),
        ({"streams": [USERS, USERS]}, "discover", "lists 'users' twice"),
        ({"streams": [stream(default_cursor_field=["at"])]}, "discover", "cursor 'at'"),
        ({"streams": [stream(source_defined_primary_key=["id"])]}, "discover", "list of paths"),
        ({"streams": [stream(source_defined_primary_key=[["name"]])]}, "read", "for its key"),
        ({"read": "records(3); state(id=3)"}, "resume from the last state", "again in full"),
        (
            {"read": "state(id=3); records(0 if saved() else 3); state(id=3)"},
            "resume from the first state",
            "3 records after its first STATE, but only 0",
        ),
    ],
)
def test_breaches_in_other_steps(work, verbs, step, problem):
    found = breaches(verify_source(work, **verbs))
    assert found[0][0] == step and problem in found[0][1]


def test_a_source_must_keep_to_its_catalog(work):
    streams = [stream("users"), stream("orders")]
    [(step, problem)] = breaches(
        verify_source(work, "records(1); records(1, 'orders')", streams=streams)
    )
    assert step == "read one stream" and "'orders'" in problem
    read = "for chosen in CATALOG['streams']: records(1, chosen['stream']['name'])"
    verify_source(work, read, streams=streams, code=0)


def test_a_source_must_fail_when_its_secret_is_wrong(work):
    def step_with(refusal):
        read = f"records(1) if CONFIG.get('token') == 'right' else {refusal}"
        scripted_source(work, read, settings=TOKEN)
        steps = verify(work, "command:./source.py", code=None, config={"token": "right"})
        return breaches({"secret": steps["read with a wrong secret"]})

    [(_, problem)] = step_with("None")
    assert "read nothing and succeeded although its secret was wrong" in problem
    assert step_with("fail('refused')") == []


def test_a_bad_config_must_be_refused(work):
    read = f"if 'token' not in CONFIG: error('no token'); sys.exit(0)\n{SOUND_READ}"
    steps = verify_source(work, read, settings=TOKEN, config={"token": "swordfish"})
    cause = "without the required setting 'token'"
    assert breaches(steps) == [
        ("check with a bad config", f"the connector succeeded {cause}"),
        ("read with a bad config", f"the connector exited 0 after it failed {cause}"),
    ]


def test_secrets_are_masked_and_rotations_saved(work):
    read = "print('token is', CONFIG.get('token'))\nif CONFIG: rotate(token='marlinspike')"
    steps = verify_source(work, read, settings=TOKEN, config={"token": "swordfish"})
    findings = {finding["problem"]: finding["text"] for finding in steps["read"]["findings"]}
    assert findings["a secret setting was printed"] == "token is ***"
    assert json.loads((work.folder / "config.json").read_text()) == {"token": "marlinspike"}


def test_a_config_that_misses_the_spec_is_the_users_error(work):
    scripted_source(work, settings=TOKEN)
    work.run("verify", "command:./source.py", code=2, error="the setting 'token' is required")


@pytest.mark.parametrize(
    ("verbs", "problem"),
    [
        ({"write": "consume(lambda message: None)"}, "the last STATE did not come back"),
        ({"write": "consume(); state(id=1)"}, "a STATE came back that was not sent"),
        (
            {"write": "h = []; consume(h.append)\nfor m in h[::-1]: print(json.dumps(m))"},
            "out of order",
        ),
        (
            {
                "spec": "send('SPEC', 'spec', {'connectionSpecification': {},"
                " 'culvert': {'capabilities': ['state']}})"
            },
            "never COMPLETE",
        ),
    ],
)
def test_breaches_in_a_write(work, verbs, problem):
    scripted_destination(work, **verbs)
    assert problem in breaches(verify(work, "command:./destination.py", "--destination"))[0][1]


def test_bundled_database_connectors_pass(work, warehouse):
    warehouse.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, at timestamp, amount numeric);"
        "INSERT INTO t VALUES (1, '2024-01-31 09:30:00', 1.5), (2, NULL, NULL)"
    )
    source = {}
    if warehouse.has("source"):
        source = verify(work, f"source-{warehouse.kind}", config=warehouse.config, code=0)
        assert source["read"]["summary"] == "2 records"
    for _ in range(2):
        steps = verify(work, f"destination-{warehouse.kind}", config=warehouse.config, code=0)
        assert "write without COMPLETE" in steps
        assert warehouse.count("culvert_verify") == 4
    assert not any(step["findings"] for step in [*source.values(), *steps.values()])


def test_the_change_log_source_passes(work, postgres):
    postgres.execute("CREATE TABLE t (id integer PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    config = {**postgres.config, "replication": "cdc"}
    steps = verify(work, "source-postgres", config=config, code=0)
    assert steps["read"]["summary"] == "2 records"
    assert steps["resume from the last state"]["summary"] == "0 records"
    assert not any(step["findings"] for step in steps.values())
    slots = postgres.column("SELECT slot_name FROM pg_replication_slots")
    assert slots == [f"culvert_verify_{postgres.name}"]


def test_bundled_file_connectors_pass(work):
    work.write("in/a.csv", "id,name\n1,Ann\n2,Bo\n")
    source = verify(work, "source-file", config={"path": "in"}, code=0)
    assert source["read"]["summary"] == "2 records"
    steps = verify(work, "destination-file", config={"path": "out.jsonl"}, code=0)
    assert len((work.folder / "out.jsonl").read_text().splitlines()) == 4
    assert not any(step["findings"] for step in [*source.values(), *steps.values()])
