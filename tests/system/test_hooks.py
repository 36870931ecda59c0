"""The programs that run after a sync."""

import json
import signal

import pytest

from harness.processes import command_lines
from harness.programs import wait_until
from harness.scripted import scripted_source


def hook(work, script, name="hook"):
    work.write(name, "#!/bin/sh\n" + script).chmod(0o755)
    return [f"./{name}"]


def received(work):
    return [json.loads(line) for line in (work.folder / "results").read_text().splitlines()]


def test_each_outcome_has_its_hook_and_gets_the_result(work, sqlite):
    source = scripted_source(
        work, "fail('bad key ' + CONFIG['api_key']) if ATTEMPT else records(2)"
    )
    note = hook(work, 'cat >>results; echo "$1" >>calls; echo key=hunter22')
    hooks = {"on_success": [*note, "$(good) one"], "on_failure": [*note, "bad"]}
    work.connection(source.end(config={"api_key": "hunter22"}), sqlite.end, hooks=hooks)
    work.run("sync", "--dry-run")
    results = [work.run("sync", "--json"), work.run("sync", "--json", code=1)]

    assert received(work) == [result.json for result in results]
    assert (work.folder / "calls").read_text() == "$(good) one\nbad\n"
    assert (
        "bad key ***" in received(work)[1]["error"] and "[on_success] key=***" in results[0].stderr
    )


@pytest.mark.parametrize("mistake", [{"retires": 1}, {"name": "${UNSET}"}, {"source": "${UNSET}"}])
def test_a_mistake_in_the_file_is_a_failure_too(work, mistake):
    settings = {"source": "a.csv", "destination": "a.db", **mistake}
    work.connection(**settings, hooks={"on_failure": hook(work, "cat >results")})
    result = work.run("sync", "--json", code=2)
    assert received(work) == [result.json] and "culvert.yaml:" in result.json["error"]


@pytest.mark.parametrize(
    "script, message",
    [
        ("echo no such model >&2; exit 7", "it exited with code 7: no such model"),
        ("sleep 600 & wait", "it was stopped after 300ms"),
        (None, "there is no program './gone'"),
    ],
)
def test_a_failed_hook_is_a_warning_and_the_run_stays_committed(work, sqlite, script, message):
    hooks = {
        "on_success": hook(work, script) if script else "./gone",
        "on_failure": hook(work, "touch paged", "page"),
    }
    work.connection(
        scripted_source(work).end(),
        sqlite.end,
        strict=True,
        hooks={**hooks, "timeout": "300ms" if "sleep" in str(script) else "1m"},
    )
    result = work.run("sync", "--json", error=f"although the run is committed: {message}")
    assert (result.json["status"], result.warnings) == ("succeeded", ["hook_failed"])
    assert sqlite.count("users") == 2 and not (work.folder / "paged").exists()
    assert (
        work.run("status", "--json").json["connections"][0]["warnings"] == result.json["warnings"]
    )
    assert not command_lines(work.folder)


def test_what_a_hook_leaves_running_holds_nothing_up(work, sqlite):
    work.connection(
        scripted_source(work).end(), sqlite.end, hooks={"on_success": hook(work, "sleep 600 &")}
    )
    assert work.run("sync", "--json").warnings == [] and not command_lines(work.folder)


def test_a_signal_during_a_hook_does_not_undo_the_success(work, sqlite):
    work.connection(
        scripted_source(work).end(),
        sqlite.end,
        hooks={"on_success": hook(work, "touch started; sleep 600")},
    )
    process = work.start("sync")
    wait_until((work.folder / "started").exists)
    process.send_signal(signal.SIGTERM)
    assert b"committed: stopped by SIGTERM" in process.communicate()[1] and process.returncode == 0
