"""`jobs` with a third-party source, which runs as several processes."""

import pytest

from harness.scripted import live_processes, scripted_destination, scripted_source, stream

NAMES = list("abcde")
STREAMS = [stream(name, source_defined_cursor=True) for name in NAMES]
INCREMENTAL = {"read": "incremental", "write": "append"}
CHOSEN = '[each["stream"]["name"] for each in CATALOG["streams"]]'


def reading(names=CHOSEN, checkpoint="state(name, last=last + 2)"):
    return f"""
for name in {names}:
    status("STARTED", name)
    last = saved(name).get("last", 0)
    records(2, name, first=last + 1)
    {checkpoint}
    status("COMPLETE", name)
"""


def shares(source):
    """The streams of each `read` since the last call."""
    reads = source.notes("read")
    source.forget_notes()
    return sorted(
        "".join(s["stream"]["name"] for s in call["catalog"]["streams"]) for call in reads
    )


def ids(database):
    return {tuple(database.column(f"SELECT id FROM {name} ORDER BY id")) for name in NAMES}


@pytest.mark.parametrize("names", [CHOSEN, NAMES], ids=["its own streams", "all streams"])
def test_each_process_has_its_streams_and_their_state(work, sqlite, names):
    # None can end before all have begun.
    source = scripted_source(work, 'await_notes("source.read", 3)' + reading(names), STREAMS)
    work.connection(source.end(), sqlite.end, jobs=3, defaults=INCREMENTAL)
    for _ in range(2):
        assert work.run("sync", "--json").warnings == []
        assert shares(source) == ["ad", "be", "c"]
    assert ids(sqlite) == {(1, 2, 3, 4)}


@pytest.mark.parametrize(
    "checkpoint",
    [
        'send("STATE", "state", {"type": "GLOBAL", "global": {"shared_state": 1}})',
        'send("STATE", "state", {"data": {"at": 1}})',
        'state("hidden parent", at=1)',
    ],
)
def test_a_source_that_turns_out_to_share_its_state_runs_again_as_one(work, sqlite, checkpoint):
    read = "STATE = None\nsaved = lambda name: {}" + reading(checkpoint=checkpoint)
    source = scripted_source(work, read, STREAMS)
    work.connection(source.end(), sqlite.end, jobs=2, defaults=INCREMENTAL, retries=0)
    result = work.run("sync", "--json", error="runs as one process, because its streams depend")
    assert result.warnings == [] and [s["inserted"] for s in result.json["streams"]] == [2] * 5
    assert "abcde" in shares(source) and ids(sqlite) == {(1, 2)}
    work.run("sync")
    assert shares(source) == ["abcde"]


def test_a_child_that_comes_only_with_its_parent_is_not_lost(work, sqlite):
    read = f'if "a" in {CHOSEN}: records(2, "a"); records(3, "b")'
    source = scripted_source(work, read, STREAMS[:2])
    work.run("copy", "command:./source.py", sqlite.end, "--jobs=2", error="runs as one process")
    assert shares(source) == ["a", "ab", "b"]
    assert (sqlite.count("a"), sqlite.count("b")) == (2, 3)
    scripted_destination(work)
    error = "stream 'b' comes only together with another"
    work.run(
        "copy", "command:./source.py", "command:./destination.py", "--jobs=2", code=1, error=error
    )


def test_a_destination_that_cannot_stage_gets_one_process_until_the_state_is_known(work):
    source, destination = scripted_source(work, reading(), STREAMS), scripted_destination(work)
    work.connection(source.end(), destination.end(), jobs=2, defaults=INCREMENTAL)
    work.run("sync", error="this first run must show")
    assert shares(source) == ["abcde"]
    work.run("sync")
    work.run("sync")
    assert shares(source) == ["ace", "ace", "bd", "bd"]
    assert sorted(row["id"] for row in destination.rows()) == sorted([*range(1, 7)] * 5)


def test_a_source_that_replaces_its_token_is_not_divided(work, sqlite):
    settings = {"properties": {"token_expiry_date": {"type": "string"}}}
    source = scripted_source(work, reading(), STREAMS, settings)
    work.run("copy", "command:./source.py", sqlite.end, "--jobs=4", error="its credentials")
    assert shares(source) == ["abcde"]


def test_a_source_that_reads_a_log_is_not_divided(work, sqlite):
    fields = {"id": "integer", "name": "string", "_ab_cdc_lsn": "integer"}
    streams = [stream(name, fields, source_defined_cursor=True) for name in NAMES]
    source = scripted_source(work, reading(), streams)
    work.connection(source.end(), sqlite.end, jobs=4, defaults=INCREMENTAL)
    work.run("sync")
    assert shares(source) == ["abcde"]


@pytest.mark.parametrize(
    ("failure", "message"), [("fail('no more')", "no more"), ("die()", "KILL")]
)
def test_a_failure_in_one_process_stops_all(work, sqlite, failure, message):
    read = f"""
        records(2, {CHOSEN}[0])
        if "b" not in {CHOSEN}:
            hang()
        await_notes("source.hanging", 2)
        {failure}
    """
    source = scripted_source(work, read, STREAMS)
    work.run("copy", "command:./source.py", sqlite.end, "--jobs=3", code=1, error=message)
    assert not set(NAMES) & set(sqlite.tables())
    assert live_processes(source) == []


def test_one_silent_process_is_idle_although_others_work(work, sqlite):
    read = f"""
        while "b" not in {CHOSEN}:
            records(1, "a")
            time.sleep(0.05)
        hang()
    """
    source = scripted_source(work, read, STREAMS)
    work.connection(source.end(), sqlite.end, jobs=2, idle_timeout="3s")
    work.run("sync", code=1, error="made no progress")
