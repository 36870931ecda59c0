"""`culvert sync --follow`."""

import contextlib
import json
import signal

import pytest

from harness.processes import command_lines
from harness.programs import wait_until
from harness.scripted import scripted_source

APPEND = {"read": "incremental", "write": "append", "cursor": "id"}


@contextlib.contextmanager
def following(work, stop=signal.SIGTERM):
    """Gives a list, which has the printed results and the log once it has been stopped."""
    output = []
    process = work.start("sync", "--follow", "--every=50ms", "--json")
    try:
        yield output
        process.send_signal(stop)
        stdout, stderr = process.communicate()
    finally:
        process.kill()
    assert process.returncode == 0, stderr
    assert not command_lines(work.folder)
    output += [[json.loads(line) for line in stdout.splitlines()], stderr.decode()]


def history(work):
    return work.run("history", "--json", "--limit=1000").json["runs"][::-1]


def rows_of(results):
    return [sum(stream["records"] for stream in result["streams"]) for result in results]


def test_empty_runs_flood_neither_history_nor_output_nor_hooks(work, sqlite):
    source = scripted_source(
        work,
        """
        send('LOG', 'log', {'level': 'WARN', 'message': 'the API is old'})
        if ATTEMPT in (0, 4):
            records(1, first=ATTEMPT)
    """,
    )
    work.connection(
        source.end(),
        sqlite.end,
        defaults=APPEND,
        hooks={"on_success": ["sh", "-c", "echo >>calls"]},
    )
    with following(work, signal.SIGINT) as output:
        wait_until(lambda: len(source.notes("read")) > 9)
    results, log = output
    assert rows_of(results) == [1, 1] and rows_of(history(work)) == [1, 0, 1, 0]
    assert (work.folder / "calls").read_text() == "\n\n" and log.count(
        "warning: the API is old"
    ) == 1
    assert len(source.notes("spec")) == 1
    work.run("status")


def test_it_backs_off_after_failures_and_pages_once(work, sqlite):
    source = scripted_source(
        work, "fail('too busy', 'transient_error') if ATTEMPT in (1, 2) else None"
    )
    work.connection(
        source.end(),
        sqlite.end,
        defaults=APPEND,
        hooks={"on_failure": ["sh", "-c", "echo >>pages"]},
    )
    with following(work) as output:
        wait_until(lambda: len(source.notes("read")) > 4)
    results, log = output
    assert [result["status"] for result in results] == [
        "succeeded",
        "failed",
        "failed",
        "succeeded",
    ]
    assert "trying again in 1.0s" in log and "trying again in 2.0s" in log
    assert (work.folder / "pages").read_text() == "\n"


def test_it_stops_when_the_settings_need_mending(work, sqlite):
    source = scripted_source(
        work, "fail('the key was revoked', 'config_error') if ATTEMPT == 2 else None"
    )
    work.connection(source.end(), sqlite.end, defaults=APPEND)
    work.run("sync", "--follow", "--every=50ms", code=2, error="the key was revoked")
    assert history(work)[-1]["status"] == "failed"


def test_a_signal_in_the_middle_of_a_run_is_a_clean_stop(work, warehouse):
    source = scripted_source(work, "records(2, first=2 * ATTEMPT); ATTEMPT and hang()")
    work.connection(source.end(), warehouse.end, defaults=APPEND)
    with following(work):
        wait_until(lambda: source.notes("hanging"))
    assert warehouse.count("users") == 2 and not warehouse.staging_tables()
    assert [run["status"] for run in history(work)] == ["succeeded"]


def test_a_log_is_followed_and_a_comparison_gets_its_turn(work, source, postgres):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    end = {"connector": "postgres", "config": {"url": source.end, "replication": "cdc"}}
    work.connection(end, postgres.end, defaults={"read": "incremental"})
    work.run("sync")
    process = work.start("sync", "--follow", "--every=1s")
    try:
        for number in range(1, 4):
            source.execute(f"INSERT INTO t VALUES ({number})")
            work.run("compare")
            wait_until(lambda number=number: postgres.count("t") == number)
    finally:
        process.terminate()
    stdout, stderr = process.communicate()
    assert process.returncode == 0 and b"Synced 1 row in" in stdout and b"retains" not in stderr
    assert "failed" not in [run["status"] for run in history(work)]


@pytest.mark.parametrize(
    "options, message",
    [
        (["--every=2s"], "--every needs --follow"),
        (["--follow", "--every=2"], "--every must be a duration"),
        (["--follow", "--full-refresh"], "--full-refresh is for one run"),
    ],
)
def test_mistakes(work, sqlite, options, message):
    work.connection(scripted_source(work).end(), sqlite.end)
    work.run("sync", *options, code=2, error=message)
