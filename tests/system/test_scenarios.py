"""Runs tests/scenarios on every database destination. tests/scenarios/README.md has the format."""

import json

import pytest
import yaml

from harness.loading import Loader, configured, extensions, record, shown, state, truncation
from harness.programs import ROOT

SCENARIOS = [
    pytest.param(steps, id=f"{file.stem}: {name}")
    for file in sorted((ROOT / "tests" / "scenarios").glob("*.yaml"))
    for name, steps in yaml.safe_load(file.read_text()).items()
]


def message(line, streams):
    kind, _, rest = line.partition(" ")
    only = next(iter(streams))
    if line.startswith("{"):
        return record(only, line, streams[only].get("namespace"))
    if kind == "STATE":
        return state(only, json.loads(rest))
    if kind == "TRUNCATE":
        return truncation(only, json.loads(rest))
    return record(kind, rest, streams[kind].get("namespace"))


def for_database(value, database):
    if not isinstance(value, dict):
        return value
    [own] = [each for kinds, each in value.items() if database.kind in kinds.split()]
    return own


@pytest.mark.parametrize("steps", SCENARIOS)
def test_scenario(work, warehouse, steps):
    loader = Loader(work, warehouse)
    streams = {}
    for step in map(dict, steps):
        requires, lacks = step.pop("requires", None), step.pop("lacks", None)
        if (requires and not warehouse.has(requires)) or (lacks and warehouse.has(lacks)):
            continue
        if "streams" in step:
            streams = step.pop("streams")
        changes = step.pop("change", {})
        streams = {name: {**settings, **changes} for name, settings in streams.items()}
        catalog = [configured(name, **settings) for name, settings in streams.items()]
        run = {"connection": step.pop("connection", "test")}

        if "sql" in step:
            warehouse.execute(step.pop("sql"))
        if step.pop("reset", False):
            loader.write(catalog, [], action="reset", **run)
        if "refused" in step:
            reason = step.pop("refused")
            loader.inspect(catalog, error=reason, **run)
            trace = loader.write(catalog, [], error=reason, **run).messages("TRACE")[-1]["trace"]
            assert trace["error"]["failure_type"] == "config_error"
        if "load" in step:
            lines = [message(line, streams) for line in step.pop("load").splitlines()]
            result = loader.write(catalog, lines, error=step.pop("error", None), **run)
            for name, count in step.pop("result", {}).items():
                assert extensions(result, "result")[0][name] == count, name
        if "state" in step:
            saved = loader.inspect(catalog, **run)["state"]
            assert [entry["stream"]["stream_state"] for entry in saved] == step.pop("state")
        for table, names in step.pop("columns", {}).items():
            fields = [name for name in warehouse.columns(table) if not name.startswith("_airbyte_")]
            assert fields == for_database(names, warehouse)
        for table, types in step.pop("types", {}).items():
            columns = warehouse.columns(table).items()
            fields = [kind for name, kind in columns if not name.startswith("_airbyte_")]
            assert fields == for_database(types, warehouse)
        if "tables" in step:
            tables = set(warehouse.tables()) - {"_airbyte_state", "_airbyte_layout"}
            assert tables == set(for_database(step.pop("tables"), warehouse))
        for sql, rows in step.pop("expect", {}).items():
            assert shown(warehouse, sql) == str(for_database(rows, warehouse)).splitlines(), sql
        assert not step, "the step has keys that mean nothing"
        assert not warehouse.staging_tables()
    if warehouse.kind == "sqlite":
        assert warehouse.value("PRAGMA integrity_check") == "ok"
