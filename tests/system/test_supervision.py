"""Hangs, signals, early exits and retries, with third-party connectors at both ends."""

import os
import signal
from pathlib import Path

import pytest

from harness.programs import wait_until
from harness.scripted import live_processes, scripted_destination, scripted_source

WITH_GRANDCHILD = """
    records(2)
    if os.fork() == 0:
        time.sleep(600)
    hang()
"""
FLOOD = "while True: record(id=1, name='x' * 100_000)"


def connect(work, read="records(2)", write="consume()", **settings):
    source, destination = scripted_source(work, read), scripted_destination(work, write)
    work.connection(source.end(), destination.end(), **settings)
    return source, destination


def start_and_hang(work, source, destination, *arguments, **options):
    process = work.start("sync", *arguments, **options)
    wait_until(lambda: source.notes("hanging") and len(destination.rows()) >= 2)
    return process


def private_folders(*connectors):
    calls = [call for c in connectors for verb in ("read", "write") for call in c.notes(verb)]
    return [path for call in calls if (path := Path(call["paths"]["--config"]).parent).exists()]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_is_passed_on_and_leaves_nothing_behind(work, number):
    handler = f"signal.signal({int(number)}, lambda n, _: (note('signal', n), os._exit(0)))"
    source, destination = connect(work, f"\n    {handler}{WITH_GRANDCHILD}")
    process = start_and_hang(work, source, destination)
    process.send_signal(number)
    _, stderr = process.communicate()
    assert process.returncode == 128 + number and f"stopped by {number.name}" in stderr.decode()
    assert number in source.notes("signal")
    assert live_processes(source, destination) == private_folders(source, destination) == []
    assert destination.notes("ended") == []
    assert work.run("history", "--json").json["runs"][0]["status"] == "interrupted"
    source.does(read="records(1)")
    work.run("sync")


@pytest.mark.parametrize("whole_group", [False, True])
def test_a_destination_never_sees_its_input_end_when_culvert_is_killed(work, whole_group):
    # The reader is a grandchild, which the kernel's parent-death signal does not reach.
    write = "consume() if os.fork() == 0 else os.wait()"
    source, destination = connect(work, WITH_GRANDCHILD, write)
    for _ in range(10):
        for name in ("source.hanging", "destination.input"):
            (work.folder / name).unlink(missing_ok=True)
        process = start_and_hang(work, source, destination, start_new_session=True)
        (os.killpg if whole_group else os.kill)(process.pid, signal.SIGKILL)
        process.communicate()
        wait_until(lambda: not live_processes(source, destination))
    assert destination.notes("ended") == private_folders(source, destination) == []
    assert work.run("history", "--json").json["runs"][0]["status"] == "unfinished"


def test_a_stalled_source_that_ignores_sigterm_is_killed(work):
    read = """
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        while True:
            print("still waiting", flush=True)
            time.sleep(0.1)
    """
    source, destination = connect(work, read, idle_timeout="2s")
    work.run("sync", code=1, error="source source.py: `read` made no progress for 2.0s")
    assert live_processes(source, destination) == destination.notes("ended") == []


def test_a_stalled_discovery_is_stopped(work):
    source, _ = connect(work, idle_timeout="2s")
    source.does(discover="hang()")
    work.run("sync", code=1, error="`discover` made no progress")
    assert live_processes(source) == []


@pytest.mark.parametrize("read", ["records(2)", FLOOD])
def test_a_destination_that_never_reads_is_blamed_and_not_the_source(work, read):
    source, destination = connect(work, read, "hang()", idle_timeout="2s")
    work.run("sync", code=1, error="destination destination.py: `write` made no progress")
    assert live_processes(source, destination) == []


@pytest.mark.parametrize("read", ["records(2)", FLOOD])
@pytest.mark.parametrize(
    "write, message",
    [
        ("time.sleep(0.2)", "exited with code 0 before its input ended"),
        ("sys.exit(7)", "`write` exited with code 7"),
        ("fail('the disk is full')", "destination destination.py: the disk is full"),
    ],
)
def test_a_destination_that_exits_early_fails_the_run(work, read, write, message):
    source, destination = connect(work, read, write)
    work.run("sync", code=1, error=message)
    assert live_processes(source, destination) == []


def test_megabytes_of_stderr_block_nobody(work):
    noise = "sys.stderr.write(('x' * 99 + '\\n') * 50_000 + 'y' * 5_000_000)"
    _, destination = connect(work, f"{noise}; records(2)", f"{noise}; consume()")
    work.run("sync")
    assert len(destination.rows()) == 2


def test_a_record_of_100_mb_passes(work):
    write = "note('size', len(sys.stdin.buffer.read()))"
    _, destination = connect(work, "record(id=1, name='x' * 100_000_000)", write)
    work.run("sync")
    assert destination.notes("size")[0] > 100_000_000


def test_a_record_past_the_limit_is_refused_by_stream_and_size(work):
    read = """
        sys.stdout.write('{"type":"RECORD","record":{"stream":"users","data":{"name":"')
        while True:
            sys.stdout.write("x" * 1_000_000)
    """
    connect(work, read)
    work.run("sync", code=1, error="of stream 'users' is longer than the limit of 256 MiB")


def test_a_process_left_by_a_successful_connector_is_killed(work):
    source, _ = connect(work, "records(2)\nif os.fork() == 0: os.close(1); time.sleep(600)")
    work.run("sync")
    assert live_processes(source) == []


def test_records_from_a_process_that_outlives_the_connector_still_arrive(work):
    _, destination = connect(work, "if os.fork() == 0: await_notes('go'); records(2)")
    process = work.start("sync")
    warning = process.stderr.readline()
    work.write("go", "\n")
    process.communicate()
    assert b"still holds its standard output open" in warning
    assert (process.returncode, len(destination.rows())) == (0, 2)


def test_a_connector_inherits_only_its_three_streams(work):
    source, _ = connect(work, "note('open', sorted(os.listdir('/proc/self/fd')))")
    with open(os.devnull) as stray:
        work.run("sync", pass_fds=[stray.fileno()])
    assert source.notes("open") == [["0", "1", "2", "3"]]  # The last is the listing's own.


def test_a_transient_failure_is_retried(work):
    read = "records(2)\nif ATTEMPT == 0: fail('rate limited', 'transient_error')"
    source, _ = connect(work, read)
    result = work.run("sync", "--json", error="rate limited. Trying again in 1.0s (1 of 2)")
    assert result.json["streams"][0]["records"] == 2 and len(source.notes("read")) == 2


def test_retries_run_out_and_go_by_the_first_error(work):
    read = "error('timed out', 'transient_error', 'users'); fail('a stream failed', 'config_error')"
    source, _ = connect(work, read, retries=1)
    work.run("sync", code=1, error="error: source source.py: timed out")
    assert len(source.notes("read")) == 2


@pytest.mark.parametrize(
    "read, code",
    [
        ("fail('no', 'system_error')", 1),
        ("fail('no', 'config_error')", 2),
        ("records(1); fail('no', 'config_error')", 1),
    ],
)
def test_other_failures_are_not_retried(work, read, code):
    source, _ = connect(work, read)
    work.run("sync", code=code, error="source source.py: no")
    assert len(source.notes("read")) == 1


def test_a_second_run_is_told_who_holds_the_stream(work):
    source, destination = connect(work, "records(2); hang()")
    first = start_and_hang(work, source, destination)
    try:
        work.run("sync", code=4, error=f"(process {first.pid}) holds stream 'users'")
        work.run("state", "clear", code=4, error="holds stream 'users'")
    finally:
        first.terminate()
        first.communicate()
