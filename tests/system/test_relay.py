"""What passes between a third-party source and a third-party destination."""

import pytest

from harness.scripted import scripted_destination, scripted_source, stream

INCREMENTAL = {"read": "incremental", "write": "append", "cursor": "id"}
RESUMING = """
    last = saved().get("id", 0)
    records(2, first=last + 1)
    state(id=last + 2)
"""
TWO_STREAMS = [stream("users"), stream("orders")]


def connect(work, source, destination=None, **settings):
    destination = destination or scripted_destination(work)
    work.connection(source.end(), destination.end(), **settings)
    return destination


def test_records_arrive_and_complete_comes_last(work):
    destination = connect(work, scripted_source(work, "status('COMPLETE'); records(2)"))
    result = work.run("sync", "--json").json
    assert destination.rows() == [{"id": 1, "name": "user 1"}, {"id": 2, "name": "user 2"}]
    kinds = [message["type"] for message in destination.notes("input")]
    assert kinds == ["RECORD", "RECORD", "STATE", "TRACE"]
    assert destination.received("TRACE")[0]["stream_status"]["status"] == "COMPLETE"
    [users] = result.pop("streams")
    assert (result["status"], result["error"], result["warnings"]) == ("succeeded", None, [])
    assert (users["name"], users["namespace"], users["records"]) == ("users", None, 2)
    assert users["bytes"] > 0 and users["changed_values"] == 0


def test_a_record_keeps_its_bytes(work):
    line = '{ "x":1, "record":{"data":{"id":1.00, "n":NaN}, "stream":"users"},"type":"RECORD"}'
    destination = scripted_destination(work, "note('line', sys.stdin.readlines()[0])")
    connect(work, scripted_source(work, f"sys.stdout.write({line!r})"), destination)
    work.run("sync")
    assert destination.notes("line") == [line + "\n"]


def test_logs_and_stray_lines_appear_under_the_connectors_name(work):
    read = """
        print("a banner")
        print("on stderr", file=sys.stderr)
        send("LOG", "log", {"level": "WARN", "message": "slow down"})
        send("LOG", "log", {"level": "DEBUG", "message": "a detail"})
    """
    connect(work, scripted_source(work, read))
    assert set(work.run("sync").stderr.splitlines()) == {
        "[source.py] a banner",
        "[source.py] on stderr",
        "[source.py] warning: slow down [connector_warning]",
    }
    assert (
        work.run("sync", "--quiet").stderr == "[source.py] warning: slow down [connector_warning]\n"
    )
    assert "[source.py] a detail" in work.run("sync", "--verbose").stderr


@pytest.mark.parametrize(
    "read, message",
    [
        ("""print('{"type":"RECORD","record":{"stream":"users","data":{')""", "'users' is broken"),
        ("send('STATE', 'state', {'type': 'STREAM'})", "a STATE is broken"),
        ("record('ghosts', id=1)", "stream 'ghosts', which its `discover` does not list"),
        ("state(id=1); send('STATE', 'state', {'data': {}})", "both STREAM and LEGACY state"),
        ("status('INCOMPLETE')", "stream 'users': the source reported it as INCOMPLETE"),
        ("status('INCOMPLETE'); error('no such table')", "source source.py: no such table"),
        ("error('quota exceeded')", "source source.py: quota exceeded"),
        ("send('CONNECTION_STATUS', 'connectionStatus', {'status': 'FAILED'})", "cannot connect"),
        (
            "send('STATE', 'state', {'data': {}},"
            " sourceStatus={'status': 'ERRORED', 'message': {'summary': 'bad token'}})",
            "source source.py: bad token",
        ),
        ("sys.exit('out of luck')", "`read` exited with code 1: out of luck"),
        ("""print('{"type":"RECORD","rec', end='', flush=True); die()""", "killed by SIGKILL"),
    ],
)
def test_after_any_sign_of_failure_the_destinations_input_never_ends(work, read, message):
    destination = connect(work, scripted_source(work, f"records(2)\n{read}"))
    result = work.run("sync", "--json", code=1, error=message).json
    assert result["status"] == "failed" and message in result["error"]
    assert destination.notes("ended") == destination.received("TRACE") == []


def test_states_carry_an_id_and_the_count_forwarded(work):
    read = "records(2); records(3, 'orders'); state(id=2); state('orders', id=3); state(id=2)"
    destination = connect(work, scripted_source(work, read, TWO_STREAMS), defaults=INCREMENTAL)
    work.run("sync")
    stamps = [(s["id"], s["sourceStats"]["recordCount"]) for s in destination.received("STATE")]
    assert stamps == [(1, 2), (2, 3), (3, 0)]


@pytest.mark.parametrize("echo", ["m", "(m['state'].pop('id'), m)[1]"])
def test_the_next_run_resumes_from_the_echoed_state(work, echo):
    source = scripted_source(work, RESUMING)
    destination = scripted_destination(work, f"consume(lambda m: {echo})")
    connect(work, source, destination, defaults=INCREMENTAL)
    work.run("sync")
    work.run("sync")
    assert [row["id"] for row in destination.rows()] == [1, 2, 3, 4]
    assert "--state" not in source.notes("read")[0]["paths"]


def test_state_that_is_not_echoed_is_not_saved(work):
    destination = scripted_destination(work, "consume(lambda m: None)")
    connect(work, scripted_source(work, RESUMING), destination, defaults=INCREMENTAL)
    work.run("sync", error="did not echo the last state")
    assert work.run("state", "show").json == {"state": []}


def test_state_echoed_before_a_failure_is_kept(work):
    read = "records(2); state(id=2); await_notes('destination.input', 3); fail('gone')"
    source = scripted_source(work, read)
    connect(work, source, defaults=INCREMENTAL)
    assert work.run("sync", "--json", code=3, error="gone").json["status"] == "partial"
    source.does(read="note('saved', saved())")
    work.run("sync")
    assert source.notes("saved") == [{"id": 2}]


def test_a_full_refresh_never_gets_an_earlier_runs_state(work):
    source = scripted_source(work, RESUMING)
    destination = connect(work, source)
    work.run("sync")
    work.run("sync")
    assert [row["id"] for row in destination.rows()] == [1, 2, 1, 2]


def test_legacy_state_travels_typed_and_comes_back_bare(work):
    source = scripted_source(work, "send('STATE', 'state', {'data': {'at': 10**30}}, extra=1)")
    destination = connect(work, source, defaults=INCREMENTAL)
    work.run("sync")
    work.run("sync")
    sent = destination.notes("input")[0]
    assert (sent["state"]["type"], sent["extra"]) == ("GLOBAL", 1)
    assert source.notes("read")[1]["state"] == {"at": 10**30}


def test_state_of_an_uncatalogued_stream_is_saved_but_not_shown_to_the_destination(work):
    source = scripted_source(work, "note('saved', saved('own')); state('own', page=7)")
    destination = connect(work, source, defaults=INCREMENTAL)
    work.run("sync")
    work.run("sync")
    assert source.notes("saved") == [{}, {"page": 7}]
    assert destination.received("STATE") == []


def test_a_stream_that_is_left_out_neither_loads_nor_moves(work):
    read = "records(1); state(id=1); records(5, 'orders'); state('orders', id=5)"
    source = scripted_source(work, read, TWO_STREAMS)
    destination = connect(work, source, defaults=INCREMENTAL)
    work.run("sync", "--stream", "u*")
    assert len(destination.rows()) == 1
    [saved] = work.run("state", "show").json["state"]
    assert saved["stream"]["stream_descriptor"] == {"name": "users"}


def test_streams_that_share_state_cannot_be_parted(work):
    read = "send('STATE', 'state', {'type': 'GLOBAL', 'global': {'shared_state': {'lsn': 1}}})"
    source = scripted_source(work, read, TWO_STREAMS)
    connect(work, source, defaults=INCREMENTAL)
    work.run("sync", "--stream", "users", code=2, error="must run together")
    work.run("sync")
    work.run("sync", "--stream", "users", code=2, error="must run together")
    assert len(source.notes("read")) == 2


def test_only_an_overwrite_starts_a_new_generation(work):
    source = scripted_source(work, streams=TWO_STREAMS)
    destination = connect(work, source, streams={"users": None, "orders": {"write": "append"}})
    work.run("sync")
    work.run("sync")
    first, second = (call["catalog"]["streams"] for call in destination.notes("write"))
    assert 0 < first[0]["generation_id"] < second[0]["generation_id"]
    assert second[0]["minimum_generation_id"] == second[0]["generation_id"]
    assert (second[1]["generation_id"], second[1]["minimum_generation_id"]) == (0, 0)
    assert (first[0]["sync_id"], second[0]["sync_id"]) == (1, 2)


def test_state_follows_the_destination_but_not_its_password(work):
    source = scripted_source(work, RESUMING)
    destination = scripted_destination(work)
    for host, password in (("a", "first"), ("a", "second"), ("b", "second")):
        end = destination.end(config={"host": host, "password": password})
        work.connection(source.end(), end, defaults=INCREMENTAL)
        result = work.run("sync")
    assert [row["id"] for row in destination.rows()] == [1, 2, 3, 4, 1, 2]
    assert "starts from the beginning" in result.stderr


def test_a_slow_destination_slows_the_source(work):
    read = """
        for number in range(200):
            record(id=number, name="x" * 100_000)
            note("sent", number)
    """
    write = """
        await_notes("source.sent", 10)
        time.sleep(0.5)
        note("ahead", len(open("source.sent").readlines()))
        sys.stdin.read()
    """
    destination = connect(work, scripted_source(work, read), scripted_destination(work, write))
    assert work.run("sync", "--json").json["streams"][0]["records"] == 200
    assert destination.notes("ahead")[0] < 50
