"""`airbyte:` and `meltano:` ends, and `culvert connectors`, against a mirror on loopback."""

import json
import shutil

import pytest

from harness.mirror import INDEX
from harness.wheels import LINES_SETTINGS, OFFLINE, wheel

# A source that shows its settings in its one record.
ECHO = """
import json, sys
def main():
    config = json.load(open(sys.argv[3]))
    stream = {"name": "settings", "json_schema": {}, "supported_sync_modes": ["full_refresh"]}
    record = {"stream": "settings", "emitted_at": 1, "data": config}
    print(json.dumps({
        "discover": {"type": "CATALOG", "catalog": {"streams": [stream]}},
        "read": {"type": "RECORD", "record": record},
    }[sys.argv[1]]))
"""


def test_connectors_lists_all_three_origins(work, mirror):
    found = {(c["end"], c["kind"]): c for c in work.run("connectors", "--json").json["connectors"]}
    stripe = found["airbyte:stripe", "source"]
    facts = [stripe[key] for key in ("version", "runtime", "support_level", "license")]
    assert facts == ["5.15.22", "manifest", "certified", "ELv2"]
    assert found["airbyte:faker", "source"]["runtime"] == "pypi"
    assert found["airbyte:postgres", "source"]["runtime"] == "image"
    assert found["meltano:target-jsonl", "destination"]["runtime"] == "pypi"
    assert found["connector:sqlite", "destination"]["runtime"] == "bundled"

    lines = work.run("connectors", "STRIPE").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["END", "airbyte:stripe", "meltano:tap-stripe"]
    assert "Did you mean 'stripe'?" in work.run("connectors", "strpe").stdout
    assert len(mirror.requests) == 3


def test_connectors_lists_what_it_can_when_a_registry_is_missing(work, mirror):
    work.env["CULVERT_MELTANO_HUB"] = "nowhere"
    result = work.run("connectors", "postgres", code=1, error="CULVERT_MELTANO_HUB must name")
    assert "airbyte:postgres" in result.stdout and "connector:postgres" in result.stdout


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("airbyte:strpe", "has no source 'strpe'. Did you mean 'stripe'?"),
        ("airbyte:stripe@0.0.0", "no version 0.0.0 of 'stripe'. The latest is 5.15.22"),
        ("airbyte:dev-null", "It is only a destination"),
        ("airbyte:../../hub", "has no source 'hub'"),
        ("airbyte:stripe@../x", "is not of the form airbyte:NAME"),
        ("meltano:tap-githb", "Did you mean 'tap-github'?"),
        ("meltano:tap-github--meltanolab", "Did you mean 'meltanolabs'?"),
        ("meltano:tap-github@1.0", "The Hub has no versions"),
    ],
)
def test_a_wrong_name_gets_the_nearest(work, mirror, name, error):
    work.run("spec", name, code=2, error=error)


def test_a_folder_serves_as_a_mirror(work, mirror):
    work.env["CULVERT_AIRBYTE_REGISTRY"] = str(mirror.folder / "airbyte")
    assert "account_id" in work.run("spec", "airbyte:source-stripe").stdout
    assert mirror.requests == []


def test_an_installed_end_gets_its_defaults_and_needs_no_registry(work, mirror):
    choice = {"properties": {"kind": {"const": "token"}, "header": {"default": "X-Key"}}}
    properties = {"region": {"default": "eu"}, "size": {"default": 5}, "auth": {"oneOf": [choice]}}
    mirror.publish_package("echo", "1.0", {"properties": properties})
    wheel(work, "airbyte-source-echo", ["source-echo"], code=ECHO)
    work.connection({"airbyte": "echo@1.0", "config": {"size": 7, "auth": {}}}, "out.jsonl")
    work.run("install", env=OFFLINE)

    mirror.requests.clear()
    shutil.rmtree(work.folder / "wheels")
    assert work.run("sync", "--json", env=OFFLINE).warnings == []
    assert mirror.requests == []
    settings = json.loads((work.folder / "out.jsonl").read_text())
    assert settings == {"size": 7, "region": "eu", "auth": {"kind": "token", "header": "X-Key"}}


def test_a_choice_that_the_settings_leave_open_is_not_guessed(work, mirror):
    login = {"host": "h", "port": 5432, "database": "d", "username": "u"}
    bare = {"PATH": "/nowhere"}
    work.connection(
        {"airbyte": "postgres", "config": {**login, "ssl_mode": {"ca_certificate": "x"}}}, "a.db"
    )
    work.run("sync", env=bare, code=2, error="'ssl_mode' needs `mode: disable`, `mode: allow`")


def test_a_wrong_config_is_refused_before_the_install(work, mirror):
    work.connection({"airbyte": "faker", "config": {"count": "many"}}, "out.db")
    work.run("sync", env=OFFLINE, code=2, error="'count' must be")
    assert not (work.folder / ".culvert/venvs").exists()


def test_a_connector_with_only_an_image_says_what_it_needs(work, mirror):
    mirror.publish("legacy", "2.0", language="java")
    work.connection({"airbyte": "legacy"}, "out.db")
    error = "has no package, only the image airbyte/source-legacy:2.0"
    assert "docker" in work.run("sync", env={"PATH": "/nowhere"}, code=2, error=error).stderr


def test_a_version_changes_only_when_asked_and_a_breaking_change_is_told(work, mirror):
    work.env |= OFFLINE
    work.write("app.log", "a\n")
    for version in ("1.0", "2.1"):
        wheel(work, "airbyte-source-lines", ["source-lines"], version)
    mirror.publish_package("lines", "1.0", LINES_SETTINGS)
    end = {"airbyte": "lines", "config": {"path": "app.log"}}
    work.connection(end, "out.db")
    work.run("sync")

    changes = {v: {"message": f"<b>Keys</b> change in {v}."} for v in ("1.0", "2.0", "3.0")}
    mirror.publish_package("lines", "2.1", LINES_SETTINGS, releases={"breakingChanges": changes})
    assert work.run("install", "--json").json["source"]["version"] == "1.0"

    work.connection(end, "out.db", strict=True)
    work.run("install", "--upgrade", code=1, error="Keys change in 2.0.")
    assert '"lines@1.0"' in (work.folder / "culvert.lock").read_text()
    (work.folder / "culvert.lock").unlink()
    assert work.run("sync", "--json").warnings == []

    work.connection({**end, "airbyte": "lines@2.1"}, "out.db")
    [warning] = work.run("sync", "--json").json["warnings"]
    assert warning["code"] == "breaking_change"
    assert "To stay, pin airbyte:lines@1.0" in warning["message"]
    assert work.run("sync", "--json").warnings == []


def test_a_frozen_package_is_warned_of_once_the_index_is_cached(work, mirror):
    wheel(work, "airbyte-source-stripe", ["source-stripe"], code=None)
    work.write("app.log", "a\n")
    work.connection({"pypi": "airbyte-source-stripe", "config": {"path": "app.log"}}, "out.db")
    assert work.run("sync", "--json", env=OFFLINE).warnings == []
    assert mirror.requests == []
    work.run("connectors")
    result = work.run("sync", "--json", env=OFFLINE, error="now at 5.15.22, as airbyte:stripe")
    assert result.warnings == ["frozen_package"]


TAP = """
import json, sys
def main():
    config = json.load(open(sys.argv[sys.argv.index("--config") + 1]))
    schema = {"type": "object", "properties": {"said": {"type": "string"}}}
    if "--discover" in sys.argv:
        streams = [{"tap_stream_id": n, "stream": n, "schema": schema} for n in ("a", "audit_log")]
        return print(json.dumps({"streams": streams}))
    print("the token is", config["auth"]["token"], file=sys.stderr)
    print(json.dumps({"type": "SCHEMA", "stream": "a", "schema": schema, "key_properties": []}))
    print(json.dumps({"type": "RECORD", "stream": "a", "record": {"said": config["word"]}}))
"""


def test_the_hub_gives_the_packages_the_program_the_defaults_and_the_secrets(work, mirror, sqlite):
    wheel(work, "acme-taps", ["tap-one", "run-two"], code=TAP)
    wheel(work, "driver")
    variants = {"default_variant": "acme", "variants": {"acme": {}}}
    mirror.write("hub/extractors/index", {"tap-two": variants})
    settings = [{"name": "auth.token", "sensitive": True}, {"name": "word", "value": "hello"}]
    definition = {"pip_url": "acme-taps driver", "executable": "run-two", "settings": settings}
    mirror.write("hub/extractors/tap-two--acme", {**definition, "select": ["*.*", "!audit_*.*"]})
    work.connection({"meltano": "tap-two", "config": {"auth": {"token": "swordfish"}}}, sqlite.end)

    result = work.run("sync", "--json", env=OFFLINE, error="the token is ***")
    assert [stream["name"] for stream in result.json["streams"]] == ["a"]
    assert sqlite.column("SELECT said FROM a") == ["hello"]
    assert "driver==1.0" in work.run("install", "--json", env=OFFLINE).json["source"]["packages"]
    assert INDEX not in mirror.requests
