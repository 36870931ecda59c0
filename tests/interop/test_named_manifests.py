"""Manifests from a mirror of the registry, each on the version of the CDK that it declares."""

import runpy

import pytest
import yaml

from harness.programs import ROOT
from packages import pinned_environment, requirement

TEMPLATES = ROOT / "orchestrator/scaffold/templates"
COMPONENTS = """
from dataclasses import dataclass
from importlib.metadata import version

from airbyte_cdk.sources.declarative.transformations import RecordTransformation


@dataclass
class Stamp(RecordTransformation):
    def transform(self, record, config=None, stream_state=None, stream_slice=None):
        record["name"] = f"{config['region']} {version('airbyte-cdk')}"
"""


@pytest.fixture
def api():
    with runpy.run_path(TEMPLATES / "common/sample_api.py")["SampleApi"]() as server:
        server.start()
        yield server
        server.shutdown()


def publish(mirror, cdk, components=None):
    manifest = yaml.safe_load((TEMPLATES / "manifest/manifest.yaml").read_text())
    settings = manifest["spec"]["connection_specification"]
    settings["properties"]["region"] = {"type": "string", "default": "eu"}
    if components:
        stamp = {"class_name": "source_declarative_manifest.components.Stamp"}
        manifest["streams"][0]["transformations"] = [{"type": "CustomTransformation", **stamp}]
    return mirror.publish_manifest("acme", yaml.safe_dump(manifest), cdk, settings, components)


def test_from_init_to_a_second_sync_without_the_registry(work, mirror, api, sqlite):
    publish(mirror, "7.39.1")
    text = work.run("init", "airbyte:acme", sqlite.end).stdout
    work.write("culvert.yaml", text.replace("    url: ", f"    url: {api.url} "))
    work.env |= {**pinned_environment("airbyte-cdk"), "ACME_API_KEY": "sample-key"}
    assert work.run("sync", "--json").warnings == []

    mirror.stop()
    api.items.append({"id": 6, "name": "new", "updated_at": "2024-02-01T00:00:00Z"})
    [stream] = work.run("sync", "--json").json["streams"]
    assert (stream["records"], stream["inserted"], sqlite.count("items")) == (2, 1, 6)


@pytest.mark.parametrize("pins", ["airbyte-cdk", "airbyte-cdk-6"])
def test_components_run_on_the_declared_cdk_with_the_defaults(work, mirror, api, sqlite, pins):
    cdk = requirement("airbyte-cdk", pins).partition("==")[2]
    publish(mirror, cdk, {"components.py": COMPONENTS})
    config = {"url": api.url, "api_key": "sample-key"}
    end = {"airbyte": "acme", "allow_code": True, "env": pinned_environment(pins), "config": config}
    work.connection(end, sqlite.end, defaults={"read": "auto"})
    assert [work.run("sync", "--json").json["streams"][0]["records"] for _ in range(2)] == [5, 1]
    assert sqlite.column("SELECT name FROM items") == [f"eu {cdk}"] * 5


def test_a_manifest_by_url_brings_the_components_beside_it(work, mirror, api, sqlite):
    folder = publish(mirror, "7.39.1", {"components.py": ""})
    mirror.write(f"{folder}/components.py", COMPONENTS)
    work.write("config.json", {"url": api.url, "api_key": "sample-key", "region": "us"})
    copy = ["copy", f"manifest:{mirror.url}/{folder}/manifest.yaml", sqlite.end]
    copy += ["--source-config", "config.json"]
    work.run(*copy, code=2, error="--allow-code")
    work.run(*copy, "--allow-code", env=pinned_environment("airbyte-cdk"))
    assert sqlite.column("SELECT DISTINCT name FROM items") == ["us 7.39.1"]
