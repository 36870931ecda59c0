"""Warnings as data: their codes, `strict` and `accept`."""

import datetime
import json
import re

import pytest

from harness.programs import ROOT, public_data
from harness.scripted import scripted_destination, scripted_source, stream

MISFIT = "record(id='seven', name='x')"
WARN = "send('LOG', 'log', {'level': 'WARN', 'message': 'key ' + str(CONFIG.get('api_key'))})"
APPEND = {"read": "incremental", "write": "append", "cursor": "id"}


def test_the_result_the_history_and_the_log_have_the_warnings(work, sqlite):
    source = scripted_source(work, f"{WARN}; {WARN}; {MISFIT}")
    work.connection(source.end(config={"api_key": "swordfish"}), sqlite.end)
    run = work.run("sync", "--json", "--log-format", "json")
    result = run.json
    own, misfit = result["warnings"]
    assert own == {"code": "connector_warning", "stream": None, "message": "key ***"}
    assert (misfit["code"], misfit["stream"]) == ("changed_values", "users")
    assert "values of id could not be stored" in misfit["message"]
    assert result["connection"] == "test" and 0 < result["seconds"] < 1000
    assert datetime.datetime.fromisoformat(result["started_at"]).tzinfo == datetime.UTC
    assert sqlite.column("SELECT run_id FROM _airbyte_state") == [result["run_id"]]
    [past] = work.run("history", "--json").json["runs"]
    assert past.items() >= result.items()

    lines = [json.loads(line) for line in run.stderr.splitlines()]
    assert [{key: line[key] for key in own} for line in lines if "code" in line] == [own, misfit]
    [progress] = lines[-1]["streams"]
    assert (lines[-1]["event"], progress["phase"], progress["records"]) == ("progress", "done", 1)
    work.run("sync", error="keeps the originals [changed_values]")


@pytest.mark.parametrize("cause", [WARN, MISFIT, "record(id=9, surprise=1)"])
def test_a_strict_run_commits_nothing_after_a_warning(work, warehouse, cause):
    source = scripted_source(work, "records(2); state(at=1)")
    settings = {"defaults": APPEND, "commit_every": 1, "on_stream_error": "continue"}
    work.connection(source.end(), warehouse.end, strict=True, **settings)
    assert work.run("sync", "--json").warnings == []
    source.does(read=f"{cause}; records(1); state(at=2)")
    [code] = work.run("sync", "--json", code=1, error="the run is strict").warnings
    assert warehouse.count("users") == 2
    assert work.run("sync", "--json", "--accept", code).warnings == []
    assert warehouse.count("users") > 2


def test_a_strict_run_leaves_a_file_as_it_was(work):
    work.write("in.jsonl", '{"a": "=1+1"}\n')
    out = work.write("out.csv", "old\n")
    work.run("copy", "in.jsonl", "out.csv", "--strict", code=1, error="--accept escaped_formulas")
    assert out.read_text() == "old\n"


def test_a_strict_run_keeps_a_third_party_from_finishing(work):
    destination = scripted_destination(work)
    work.connection(scripted_source(work, f"records(1); {WARN}").end(), destination.end())
    work.run("sync", "--strict", code=1, error="the run is strict")
    assert not destination.notes("ended")


def test_a_warning_that_comes_after_a_third_partys_commit_gives_exit_3(work):
    destination = scripted_destination(work, f"consume(); {WARN}")
    work.connection(scripted_source(work).end(), destination.end())
    work.run("sync", "--strict", code=3, error="the run is strict")


def test_accept_holds_where_it_is_written(work, sqlite):
    source = scripted_source(work, "record('a', id='x'); record('b', id='x')", [*map(stream, "ab")])
    accept = {"accept": ["changed_values"]}
    for settings, warned in [
        ({}, ["a", "b"]),
        ({"streams": {"a": accept, "b": None}}, ["b"]),
        ({"defaults": accept, "strict": True}, []),
        ({**accept, "strict": True}, []),
    ]:
        work.connection(source.end(), sqlite.end, **settings)
        assert [w["stream"] for w in work.run("sync", "--json").json["warnings"]] == warned
    work.connection(source.end(), sqlite.end, accept=["changed_value"])
    work.run("sync", code=2, error="is not the code of a warning. Did you mean 'changed_values'?")


def test_a_flood_of_warnings_is_bounded(work):
    read = "for n in range(500): send('LOG', 'log', {'level': 'WARN', 'message': str(n)})"
    work.connection(scripted_source(work, read).end(), "out/")
    assert len(work.run("sync", "--json").warnings) == 100


@pytest.mark.changes_schemas
def test_a_dry_run_has_the_warnings_of_the_plan_and_the_destination(work, sqlite):
    work.run("copy", work.write("t.csv", "a\n1\n"), sqlite.end)
    work.write("t.csv", "a\nx\ny\n")
    result = work.run("copy", "t.csv", sqlite.end, "--key", "a", "--dry-run", "--json")
    assert result.warnings == ["setting_ignored", "widened_to_text"]


@pytest.mark.parametrize(("tables", "place"), [("both", "raw_users"), ("typed", "_airbyte_meta")])
def test_fields_that_have_no_column_are_named(work, sqlite, tables, place):
    source = scripted_source(work, "record(id=1, USD=1.06, GBP=0.85, empty=None)")
    work.connection(source.end(), sqlite.end, defaults={"tables": tables})
    [warning] = work.run("sync", "--json").json["warnings"]
    assert warning["code"] == "undeclared_fields"
    assert re.search(f"no column: GBP, USD. Their values are only in .*{place}", warning["message"])


@pytest.mark.parametrize("setting", ["exclude", "hash"])
@pytest.mark.parametrize("kind", ["file", "third party"])
def test_appending_with_a_newly_hidden_field_warns_until_that_is_settled(work, kind, setting):
    destination = "out/" if kind == "file" else scripted_destination(work).end()
    source = scripted_source(work).end()

    def warnings(*options, **settings):
        defaults = {"write": "append", **settings}
        work.connection(source, destination, hash_secret="pepper", defaults=defaults)
        return work.run("sync", "--json", *options).warnings

    hidden = {setting: ["name"]}
    assert warnings() == []
    assert warnings(**hidden) == warnings(**hidden) == ["old_values_kept"]
    assert "run `culvert state clear --stream " in work.run("sync").stderr
    assert warnings(**hidden, write="overwrite") == warnings(**hidden) == []
    assert warnings() == ["old_values_kept"] * (setting == "hash")
    assert warnings("--accept", "old_values_kept", **hidden) == warnings(**hidden) == []


def test_the_run_after_a_crash_says_that_a_third_party_may_have_rows_twice(work):
    source = scripted_source(work, "records(2); die()")
    work.connection(source.end(), scripted_destination(work).end(), defaults=APPEND)
    work.run("sync", code=1)
    source.does(read="records(2); state(at=2)")
    assert work.run("sync", "--json").warnings == ["rows_may_repeat"]
    assert work.run("sync", "--json").warnings == []


def test_a_run_that_cannot_read_its_settings_is_in_the_history(work):
    work.write("a.csv", "id\n1\n")
    work.connection("${DROP}", "out/")
    work.run("sync", env={"DROP": "a.csv"})
    result = work.run("sync", "--json", code=2, error="DROP is not set").json
    assert (result["connection"], result["warnings"]) == ("test", [])
    runs = work.run("history", "--json").json["runs"]
    assert [run["status"] for run in runs] == ["failed", "succeeded"]
    assert "DROP is not set" in runs[0]["error"]


@pytest.mark.parametrize("write", ["overwrite", "append", "dedup_history"])
def test_an_ordinary_sync_warns_of_nothing(work, warehouse, write):
    chinook = public_data("chinook") / "chinook.sqlite"
    for _ in range(2):
        result = work.run("copy", chinook, warehouse.end, "--write", write, "--quiet", "--strict")
        assert result.stderr == ""


def test_the_manual_and_the_schema_have_every_code():
    declared = re.search(
        r"WarningCode \{(.*?)\}", (ROOT / "protocol/warning.hpp").read_text(), re.S
    )
    explained = re.findall(r"(?m)^\| `(\w+)` \|", (ROOT / "docs/warnings.md").read_text())
    assert sorted(explained) == sorted(re.findall(r"\w+", declared[1]))
    schema = json.loads((ROOT / "orchestrator/connection/culvert.schema.json").read_text())
    assert sorted(schema["definitions"]["code"]["enum"]) == sorted(explained)
