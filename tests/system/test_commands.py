"""The command line: usage, help, and the commands that only look or edit state."""

import contextlib
import json
import re
import sqlite3
import subprocess

import pytest

from harness.programs import ROOT
from harness.scripted import scripted_destination, scripted_source, stream

INCREMENTAL = {"read": "incremental", "write": "append", "cursor": "id"}


@pytest.fixture
def synced(work):
    """A source whose two streams have been synced once, to a destination that holds no state."""
    read = "records(2); state(id=2); records(1, 'orders'); state('orders', id=1)"
    source = scripted_source(work, read, [stream("users"), stream("orders")])
    work.connection(source.end(), scripted_destination(work).end(), defaults=INCREMENTAL)
    work.run("sync")
    return source


def states(work, *arguments):
    entries = (state["stream"] for state in work.run("state", "show", *arguments).json["state"])
    return {entry["stream_descriptor"]["name"]: entry["stream_state"] for entry in entries}


def command_names(work):
    section = work.run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", section, re.MULTILINE)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "name a command"),
        (["snyc"], "unknown command 'snyc'. Did you mean 'sync'?"),
        (["sync", "--dryrun"], "unknown option --dryrun. Did you mean '--dry-run'?"),
        (["sync"], "there is no connection file culvert.yaml"),
        (["copy", "a.csv"], "DESTINATION is required"),
        (["copy", "a.csv", "b.csv", "c.db"], "'c.db' is one argument too many"),
        (
            ["copy", "a.csv", "b.db", "--read", "all"],
            "--read must be full_refresh, incremental or auto",
        ),
        (["copy", "a.csv", "b.db", "--table", ""], "--table is empty"),
        (["copy", "a.csv", "b.db", "--limit=0"], "--limit must be a whole number"),
        (["state", "drop"], "ACTION must be show, set or clear"),
    ],
)
def test_wrong_usage_exits_2_and_is_json_on_request(work, arguments, message):
    assert work.run(*arguments, code=2, error=message).stdout == ""
    result = work.run(*arguments, "--json", code=2).json
    assert result["status"] == "failed" and message in result["error"]


def test_every_command_has_an_example_and_is_in_the_manuals(work):
    page = (ROOT / "docs/commands.md").read_text()
    manual = work.run("generate", "man").stdout.replace("\\-", "-")
    assert len(command_names(work)) >= 10
    for name in command_names(work):
        usage, examples = work.run(name, "--help").stdout.split("Examples:")
        assert f"culvert {name}" in examples and f"`culvert {name}" in page
        for option in re.findall(r"^  (--[a-z-]+)", usage, re.MULTILINE):
            assert option in manual and option in page, (name, option)


def test_the_version_is_printed(work):
    assert re.fullmatch(r"culvert \d+\.\d+\.\d+\n", work.run("--version").stdout)


@pytest.mark.parametrize(
    "line, offered",
    [
        ("culvert sy", "sync"),
        ("culvert sync --dr", "--dry-run"),
        ("culvert state s", "show set"),
        ("culvert copy a b --write d", "dedup_history"),
    ],
)
def test_bash_completes_commands_options_and_choices(work, line, offered):
    script = work.run("generate", "bash").stdout
    script += f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; _culvert; echo ${{COMPREPLY[*]}}"
    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == offered


def test_a_shell_script_is_a_source(work):
    catalog = json.dumps({"type": "CATALOG", "catalog": {"streams": [stream()]}})
    script = f"""#!/bin/sh
        case $1 in
          spec) echo '{{"type":"SPEC","spec":{{"connectionSpecification":{{}}}}}}' ;;
          discover) echo '{catalog}' ;;
          read) echo '{{"type":"RECORD","record":{{"stream":"users","data":{{"id":1}}}}}}' ;;
        esac
    """
    work.write("source.sh", script).chmod(0o755)
    destination = scripted_destination(work)
    assert "Synced 1 row" in work.run("copy", "command:source.sh", "command:destination.py").stdout
    assert destination.rows() == [{"id": 1}]
    assert work.run("history", "--json").json["runs"][0]["status"] == "succeeded"


def test_standard_input_is_a_source_and_leaves_no_file(work):
    destination = scripted_destination(work)
    (work.folder / "tmp").mkdir()
    arguments = ["copy", "-", "command:destination.py", "--exclude", "a,b"]
    work.run(*arguments, stdin="id,a,b\n1,x,y\n", env={"TMPDIR": str(work.folder / "tmp")})
    [record] = destination.received("RECORD")
    assert (record["stream"], record["data"]) == ("stdin", {"id": 1})
    assert list((work.folder / "tmp").iterdir()) == []


def test_discover_lists_fields_and_marks_the_selected_streams(work):
    address = {"type": "object", "properties": {"city": {"type": "string"}}}
    users = stream("users", {"id": "integer", "address": address}, namespace="app")
    source = scripted_source(work, streams=[users, stream("orders")])
    work.connection(source.end(), "unused.db", streams={"app.*": None, "gone": None})
    result = work.run("discover", "--json", error="no stream matches 'gone'")
    found = [(s["label"], s["selected"]) for s in result.json["streams"]]
    assert found == [("app.users", True), ("orders", False)]
    assert (
        "app.users\n  id            integer\n" in work.run("discover", "command:source.py").stdout
    )
    assert result.json["streams"][0]["fields"][2] == {"name": "address.city", "type": "text"}
    assert not (work.folder / ".culvert").exists()


def test_spec_lists_a_connectors_settings(work):
    assert re.search(r"^path +string +required ", work.run("spec", "file").stdout, re.MULTILINE)
    assert "connectionSpecification" in work.run("spec", "source-file", "--json").json


def test_a_dry_run_shows_the_plan_and_reads_nothing(work, synced):
    plan = work.run("sync", "--dry-run", "--stream", "users", "--json").json
    [users] = plan["streams"]
    assert (plan["status"], users["cursor"], users["resumes"]) == ("planned", "id", True)
    assert len(synced.notes("read")) == len(work.run("history", "--json").json["runs"]) == 1


def test_state_is_shown_cleared_and_set_without_the_source(work, synced):
    (work.folder / "source.py").unlink()
    shown = work.run("state", "show").stdout
    assert states(work, "--stream", "users") == {"users": {"id": 2}}
    work.run("state", "clear", "--stream", "users")
    assert states(work) == {"orders": {"id": 1}}
    work.run("state", "clear")
    assert states(work) == {}
    work.run("state", "set", "--stream", "users", stdin=shown)
    assert states(work) == {"users": {"id": 2}}
    work.run("state", "clear", "--stream", "user", code=2, error="Did you mean 'users'?")


@pytest.mark.parametrize(
    "text", ["", "null", "[1]", '{"id": 5}', '{"state": [{"type": "STREAM"}]}']
)
def test_what_is_not_state_is_refused_and_changes_nothing(work, synced, text):
    work.run("state", "set", stdin=text, code=2, error="as `culvert state show` prints it")
    assert states(work) == {"users": {"id": 2}, "orders": {"id": 1}}


def test_a_destination_that_cannot_reset_says_what_to_do(work, synced):
    work.run("reset", "--yes", code=2, error="then run `culvert state clear`")
    assert len(states(work)) == 2


def test_history_lists_outcomes_and_rows_newest_first(work, synced):
    synced.does(read="fail('the API is down')")
    work.run("sync", code=1)
    failed, succeeded = work.run("history", "--json").json["runs"]
    assert (failed["status"], failed["error"]) == ("failed", "source source.py: the API is down")
    assert [s["records"] for s in succeeded["streams"]] == [2, 1] and succeeded["duration_ms"] > 0
    assert "users 2; orders 1" in work.run("history").stdout


def test_a_store_from_a_newer_release_is_refused(work, synced):
    with contextlib.closing(sqlite3.connect(work.folder / ".culvert/store.db")) as store:
        store.execute("PRAGMA user_version = 3")
    work.run("sync", code=2, error="has format 3, and this culvert reads format 2")


def test_json_logs_are_one_object_a_line(work, synced):
    synced.does(read="print('say \"hi\"'); fail('two\\nlines')")
    lines = work.run("sync", "--log-format", "json", code=1).stderr.splitlines()
    events = [event for event in map(json.loads, lines) if event.get("event") != "progress"]
    assert [(e["level"], e["origin"], e["message"]) for e in events] == [
        ("info", "source.py", 'say "hi"'),
        ("error", "culvert", "source source.py: two\nlines"),
    ]
