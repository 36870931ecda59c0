"""Every entry of the registries gives `spec`, and an `init` file that works once it is filled."""

import json
import os
import re

import jsonschema
import pytest
import yaml

from harness.programs import ROOT, public_data

HTML = re.compile(r"</?(a|b|i|p|br|ul|ol|li|em|strong|code|pre|div|span|h\d)(\s[^>]*)?/?>|&\w+;")
SCHEMA = json.loads((ROOT / "orchestrator/connection/culvert.schema.json").read_text())
PARTS = 6


def all_entries():
    index = public_data("airbyte-registry") / "registries/v0/oss_registry.json"
    for role in ("source", "destination"):
        for entry in json.loads(index.read_bytes())[f"{role}s"]:
            yield role, f"airbyte:{entry['dockerRepository'].split('/')[-1]}"
    for role, folder in (("source", "extractors"), ("destination", "loaders")):
        for path in sorted((public_data("meltano-hub") / folder).glob("*--*")):
            yield role, f"meltano:{path.name}"


def fill(config, schema):
    """Gives each blank a value of its type, as a user would."""
    if config is not None and not isinstance(config, dict):
        return config
    if branches := schema.get("oneOf") or schema.get("anyOf"):
        schema = {**schema, **max(branches, key=lambda branch: likeness(config or {}, branch))}
    if config is not None:
        properties = schema.get("properties", {})
        return {key: fill(value, properties.get(key, {})) for key, value in config.items()}
    if "const" in schema or "enum" in schema:
        return schema["const"] if "const" in schema else schema["enum"][0]
    kind = schema.get("type", "string")
    kind = kind if isinstance(kind, str) else next(each for each in kind if each != "null")
    if kind == "array":
        return [fill(None, schema.get("items", {}))]
    if kind == "object":
        return fill(dict.fromkeys(schema.get("required", [])), schema)
    number = schema.get("minimum", 1)
    return {"integer": number, "number": number, "boolean": True}.get(kind, "filled")


def likeness(config, branch):
    properties = branch.get("properties", {})
    constants = {key: each.get("enum", [each.get("const")]) for key, each in properties.items()}
    same = sum(value in constants.get(key, []) for key, value in config.items() if value)
    return same, len(config.keys() & properties.keys())


@pytest.mark.parametrize("part", range(PARTS))
def test_every_entry(work, mirror, part):
    work.write("in.csv", "id\n1\n")
    # With no Python and no container engine, a config that is accepted ends in one of these.
    bare = {"PATH": os.devnull}
    accepted = re.compile("needs Python, and there is no program|only the image")
    entries = list(all_entries())
    assert len(entries) > 350
    for role, end in entries[part::PARTS]:
        flags = ["--destination"] if role == "destination" else []
        assert not HTML.search(work.run("spec", end, *flags).stdout), end
        settings = work.run("spec", end, *flags, "--json").json["connectionSpecification"]

        ends = ("in.csv", end) if flags else (end, "out.db")
        starter = work.run("init", *ends, "--json").json
        assert not HTML.search(starter["text"]), end
        content = yaml.safe_load(starter["text"])
        assert re.search("@|--", content[role][end.partition(":")[0]]), end
        content[role]["config"] = fill(content[role].get("config") or {}, settings)
        jsonschema.validate(content, SCHEMA)
        work.write("culvert.yaml", yaml.safe_dump(content))
        secrets = dict.fromkeys(starter["variables"], "filled")
        result = work.run("check", env=bare | secrets, code=None)
        assert accepted.search(result.stdout + result.stderr), (end, result)


def test_the_form_has_secrets_as_variables_and_a_block_for_each_way_to_log_in(work, mirror):
    result = work.run("init", "airbyte:github", "warehouse.db")
    assert "export GITHUB_PERSONAL_ACCESS_TOKEN" in result.stderr + result.stdout
    source = yaml.safe_load(result.stdout)["source"]
    assert source["airbyte"] == "github@2.1.14"
    assert source["config"]["repositories"] is None
    assert "Choice 2 of 2: " in result.stdout
    assert result.stdout.count("credentials:") == 2

    work.write("culvert.yaml", result.stdout)
    env = {"GITHUB_PERSONAL_ACCESS_TOKEN": "x"}
    work.run("sync", env=env, code=2, error="'repositories' is required")
    assert not (work.folder / ".culvert/venvs").exists()


def test_a_login_that_the_spec_does_not_demand_or_mark_still_gets_a_variable(work, mirror):
    assert work.run("init", "airbyte:slack", "a.db", "--json").json["variables"]
    variables = work.run("init", "meltano:tap-postgres", "a.db", "--json").json["variables"]
    assert variables == ["TAP_POSTGRES_SQLALCHEMY_URL"]
