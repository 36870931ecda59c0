"""The connection file's parser, its JSON Schema, and the file that `culvert init` writes."""

import json
import re

import jsonschema
import pytest
import yaml

from harness.programs import ROOT
from harness.scripted import scripted_destination, scripted_source, stream

SCHEMA = json.loads((ROOT / "orchestrator/connection/culvert.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
MINIMAL = {"name": "shop", "source": "a.csv", "destination": "b.db"}
VALUES = [None, True, 0, 5, -1, 1.5, "", "word", "10m", "0s", "never", [], ["a", "b"], [["a"]]]
VALUES += [{}, {"a": None}, {"a": "b"}]
STREAM_KEYS = SCHEMA["definitions"]["stream"]["properties"]
END_KEYS = SCHEMA["definitions"]["end"]["anyOf"][1]["properties"]


def parse(work, text, **options):
    """`history` reads the file and starts no connector."""
    work.write("culvert.yaml", text)
    return work.run("history", **options)


def with_setting(level, key, value):
    if level == "top":
        return {**MINIMAL, key: value}
    if level == "stream":
        return {**MINIMAL, "streams": {"users": {key: value}}}
    kinds = ("connector", "command", "pypi", "manifest", "image", "airbyte", "meltano")
    others = {} if key in kinds else {"pypi": "acme"}
    return {**MINIMAL, "source": {**others, key: value}}


@pytest.mark.parametrize(
    "level, keys", [("top", SCHEMA["properties"]), ("stream", STREAM_KEYS), ("end", END_KEYS)]
)
def test_the_schema_and_the_parser_agree(work, level, keys):
    disagreements = []
    for key, schema in {**keys, "unheard_of": {}}.items():
        choices = [value for branch in schema.get("anyOf", []) for value in branch.get("enum", [])]
        # The parser reads a number or a boolean as a path; an editor should still flag it.
        is_end = key in ("source", "destination")
        for value in [v for v in VALUES + choices if not (is_end and isinstance(v, int | float))]:
            document = with_setting(level, key, value)
            accepted = parse(work, json.dumps(document), code=None).code == 0
            if accepted != VALIDATOR.is_valid(document):
                disagreements.append((key, value, accepted))
    assert disagreements == []


def test_the_manual_lists_every_key_and_its_examples_parse(work):
    page = (ROOT / "docs/connection-file.md").read_text()
    for key in [*SCHEMA["properties"], *STREAM_KEYS, *END_KEYS]:
        assert f"`{key}`" in page
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    assert examples
    for example in examples:
        document = {**MINIMAL, **yaml.safe_load(example)}
        VALIDATOR.validate(document)
        variables = dict.fromkeys(re.findall(r"\$\{(\w+)\}", example), "value")
        parse(work, yaml.safe_dump(document), env=variables)


@pytest.mark.parametrize(
    "lines, message",
    [
        ("retrys: 3", "culvert.yaml:4: unknown key 'retrys'. Did you mean 'retries'?"),
        ("streams:\n  a:\n    exlude: [x]", ":6: unknown key 'exlude'. Did you mean 'exclude'?"),
        ("retries: ${NO_SUCH}", "culvert.yaml:4: the variable NO_SUCH is not set"),
        ("retries: ${NO SUCH", "write a variable as ${NAME}"),
        ("name: again", "culvert.yaml:4: 'name' appears twice"),
        ("idle_timeout: 30", "'idle_timeout' must be a duration such as 30s"),
        ("defaults: {write: upsert}", "'write' must be overwrite, append or dedup_history"),
        ("streams: [a, b]", "'streams' must hold a `NAME:` line for each stream"),
        ("streams:\n  *:", "A glob that starts with * needs quotes"),
        ("defaults: {table: ${T}}", "a ${VARIABLE} needs quotes"),
        ("streams:\n  a:\n\twrite: append", "Indent with spaces, not tabs"),
        ("retries:\u00a02\nidle_timeout: 1h", "Replace its no-break spaces"),
        ("defaults: &a {key: *a}", "aliases expand without end"),
        ("---\ndefaults: {exclude: ssn}", "culvert.yaml:5: a second YAML document"),
    ],
)
def test_a_fault_is_reported_once_with_its_line(work, lines, message):
    text = f"name: shop\nsource: a.csv\ndestination: b.db\n{lines}\n"
    assert len(parse(work, text, code=2, error=message).stderr.splitlines()) == 1


@pytest.mark.parametrize(
    "source, message",
    [
        ({"connector": "fiel"}, "neither beside culvert nor on PATH. Did you mean 'file'?"),
        ({"command": "./absent.sh"}, "there is no program './absent.sh'"),
        ({"command": "python3 tap.py"}, "write its arguments as a list"),
        ({"command": "culvert.yaml"}, "Make it executable with chmod +x"),
        ({"connector": "file", "pypi": "x"}, "'pypi' cannot stand beside 'connector'"),
        ({"connector": "file", "config_file": "absent.json"}, "absent.json: No such file"),
        ("redis://ann:secret@db/shop", "no bundled connector takes redis:// URLs"),
        ("absent.csv", "absent.csv"),
    ],
)
def test_a_source_that_cannot_start_is_a_configuration_error(work, source, message):
    work.connection(source, scripted_destination(work).end())
    work.run("sync", code=2, error=message)


@pytest.mark.parametrize("text", ["", ",", "- a", "just words", b"\x00\xff\x01"])
def test_a_file_that_is_no_mapping_is_refused(work, text):
    parse(work, text, code=2, error="culvert.yaml:1: ")


def test_scalars_anchors_and_variables_reach_the_connector_as_written(work):
    source, _ = scripted_source(work), scripted_destination(work)
    text = """
        name: shop
        destination:
          command: ./destination.py
          config: &common {country: no, zip: 007, port: 1}
        source:
          command: ./source.py
          config:
            <<: *common
            port: 5432
            big: 123456789012345678901234567890
            quoted: "true"
            odd: ${ODD} $${HOME} $5 ${EMPTY:-none}
    """
    work.write("culvert.yaml", text)
    work.run("sync", env={"ODD": "a: {b} ${c}", "EMPTY": ""})
    assert source.notes("read")[0]["config"] == {
        "country": "no",
        "zip": "007",
        "port": 5432,
        "big": 123456789012345678901234567890,
        "quoted": "true",
        "odd": "a: {b} ${c} ${HOME} $5 none",
    }


def test_paths_and_the_home_start_at_the_files_folder(work):
    destination = scripted_destination(work)
    work.write("etl/people.csv", "id\n1\n")
    work.connection("people.csv", {"command": "../destination.py"}, file="etl/people.yaml")
    work.run("sync", "etl/people.yaml")
    assert destination.rows() == [{"id": 1}]
    assert (work.folder / "etl/.culvert/store.db").exists()
    assert not (work.folder / ".culvert").exists()


def test_init_writes_a_file_that_runs_whatever_the_streams_are_called(work):
    names = ["null", "12", "a: b # c", 'it\'s "x"\n', "*", "${X}", "ünï", "<<", "~"]
    moment = {"type": "string", "format": "date-time"}
    fields = {"id": "integer", "credit_date": moment, "lastModified": moment}
    streams = [stream(name) for name in names]
    streams += [stream("users", fields, source_defined_primary_key=[["id"]], namespace="app")]
    streams += [stream("view", culvert={"named_only": True})]
    streams += [stream("locked", culvert={"problem": "no\npermission"})]
    scripted_source(work, streams=streams), scripted_destination(work)
    text = work.run("init", "command:./source.py", "command:./destination.py").stdout
    document = yaml.safe_load(text)
    VALIDATOR.validate(document)
    assert document["streams"]["app.users"] == {"key": ["id"], "cursor": "lastModified"}
    work.write("culvert.yaml", text)
    assert [s["name"] for s in work.run("sync", "--json").json["streams"]] == [*names, "users"]


def test_init_replaces_a_password_with_a_variable(work):
    work.write("people.csv", "id\n1\n")
    result = work.run("init", "people.csv", "postgres://ann:s%40fe@db/shop", "--name", "shop")
    assert 'destination: "postgres://ann:${DESTINATION_PASSWORD}@db/shop"' in result.stdout
    assert "export DESTINATION_PASSWORD" in result.stderr and "s%40fe" not in result.stdout
    parse(work, result.stdout, env={"DESTINATION_PASSWORD": "s%40fe"})


@pytest.mark.parametrize("word", ["NULL", "Null", "null"])
def test_null_in_a_list_of_texts_is_the_word(work, sqlite, word):
    work.write("t.csv", f"n\n1\nNA\n{word}\n")
    source = f"{{connector: file, config: {{path: t.csv, null_values: [NA, {word}]}}}}"
    work.write("culvert.yaml", f"name: é\nsource: {source}\ndestination: {sqlite.end}\n")
    work.run("sync", "--strict")
    assert sqlite.column("SELECT n FROM t") == [1, None, None]
