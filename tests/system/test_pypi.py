"""`pypi:` and `manifest:`, with wheels made here and no package index."""

import pytest

from harness.programs import wait_until
from harness.scripted import scripted_destination
from harness.wheels import OFFLINE, wheel


def test_interrupted_and_concurrent_installs_end_in_one_good_one(work):
    wheel(work, "helper", ["source-decoy"])
    wheel(work, "acme-lines", ["lines-admin", "source-lines"], requires_dist="helper")
    work.write("app.log", "a\nb\n")
    destination = scripted_destination(work)
    source = {"pypi": "acme-lines==1.0", "env": OFFLINE, "config": {"path": "app.log"}}
    work.connection(source, destination.end())

    killed = work.start("check")
    wait_until(lambda: list(work.folder.glob(".culvert/venvs/*/pyvenv.cfg")))
    killed.kill()
    killed.communicate()

    runs = [work.start("check") for _ in range(2)]
    logs = "".join(run.communicate()[1].decode() for run in runs)
    assert [run.returncode for run in runs] == [0, 0], logs
    assert logs.count("installed acme-lines==1.0 in") == 1

    assert "install" not in work.run("sync").stderr
    assert [row["text"] for row in destination.rows()] == ["a", "b"]


@pytest.mark.parametrize(
    ("metadata", "settings", "cause"),
    [
        (None, {}, "the index has no acme. Check the name"),
        ({"requires_dist": "helper==9"}, {}, "it needs helper==9, which the index does not have"),
        ({"requires_python": "<3"}, {}, "does not support this version of Python"),
        ({"requires_dist": "helper==1"}, {"requirements": ["helper==2"]}, "cannot all be met"),
    ],
)
def test_a_failed_install_names_its_cause_and_leaves_nothing(work, metadata, settings, cause):
    for version in ("1", "2"):
        wheel(work, "helper", version=version)
    if metadata:
        wheel(work, "acme", ["source-acme"], **metadata)
    work.connection({"pypi": "acme", **settings}, "out.db")
    assert "ERROR: " in work.run("install", env=OFFLINE, code=2, error=cause).stderr
    assert not [path for path in work.folder.glob(".culvert/venvs/*") if path.is_dir()]
    assert not (work.folder / "culvert.lock").exists()


def test_one_of_several_programs_is_chosen_by_the_user(work):
    wheel(work, "acme", ["source-a", "source-b"])
    error = "several programs: source-a, source-b. Name the source with `executable:`"
    work.run("spec", "pypi:acme", env=OFFLINE, code=2, error=error)
    work.connection({"pypi": "acme", "executable": "source-bb"}, "out.db")
    work.run("discover", env=OFFLINE, code=2, error="Did you mean 'source-b'?")
    work.connection({"pypi": "acme", "executable": "source-b", "config": {"path": "x"}}, "out.db")
    assert work.run("discover", env=OFFLINE).stdout.startswith("lines")


def test_requirements_add_packages_and_overrides_replace_impossible_ones(work):
    wheel(work, "acme", ["source-acme"], requires_dist="helper==9")
    wheel(work, "helper", version="2")
    wheel(work, "driver")
    work.connection({"pypi": "acme", "requirements": ["driver"], "overrides": ["helper<3"]}, "a.db")
    packages = work.run("install", "--json", env=OFFLINE).json["source"]["packages"]
    assert {"acme==1.0", "driver==1.0", "helper==2"} <= set(packages)


def test_the_lock_gives_another_machine_the_same_versions_until_an_upgrade(work):
    wheel(work, "acme", ["source-acme"], requires_dist="helper")
    wheel(work, "helper")
    work.connection({"pypi": "acme", "config": {"path": "${UNSET}"}}, "${UNSET}")
    assert "culvert.lock" in work.run("install", env=OFFLINE).stdout
    lock = (work.folder / "culvert.lock").read_text()
    assert '"helper==1.0"' in lock

    wheel(work, "helper", version="2.0")
    elsewhere = {**OFFLINE, "CULVERT_HOME": "elsewhere"}
    work.run("discover", env={**elsewhere, "UNSET": "out.db"})
    [helper] = work.folder.glob("elsewhere/venvs/*/lib/*/site-packages/helper-*")
    assert helper.name == "helper-1.0.dist-info"
    assert "installing" not in work.run("install", env=elsewhere).stderr
    assert (work.folder / "culvert.lock").read_text() == lock

    work.run("install", "--upgrade", env=OFFLINE)
    assert (work.folder / "culvert.lock").read_text() == lock.replace("helper==1", "helper==2")
    work.run("install", "--upgrade", env=OFFLINE)
    assert len(list(work.folder.glob(".culvert/venvs/*/pyvenv.cfg"))) == 2


def test_a_damaged_lock_is_refused_and_another_programs_is_left_alone(work):
    work.write("a.csv", "id\n1\n")
    work.connection("a.csv", "out.db")
    work.write("culvert.lock", "held by flock")
    assert "no versions to record" in work.run("install").stdout
    work.run("sync")
    assert (work.folder / "culvert.lock").read_text() == "held by flock"
    work.write("culvert.lock", '{"culvert_lock": 1, <<<<<<< HEAD')
    work.run("sync", code=2, error="culvert.lock is damaged")


def test_mistakes_are_refused_before_anything_is_installed(work):
    work.run("spec", "pypi:--pre", env=OFFLINE, code=2, error="takes one requirement")
    missing = {**OFFLINE, "CULVERT_PYTHON": "python0"}
    work.run("spec", "pypi:acme", env=missing, code=2, error="no program 'python0'")
    work.write("notes.yaml", "a: 1")
    work.run("spec", "manifest:notes.yaml", code=2, error="is not a low-code manifest")


def test_a_manifests_own_spec_is_read_with_its_references(work):
    manifest = """
        streams: []
        definitions:
          secret: {type: string, airbyte_secret: true}
        spec:
          connection_specification:
            required: [token]
            properties:
              token: {$ref: "#/definitions/secret", title: Token}
              pin: "#/definitions/secret"
    """
    work.write("api.yaml", manifest)
    secret = {"type": "string", "airbyte_secret": True}
    settings = work.run("spec", "manifest:api.yaml", "--json").json["connectionSpecification"]
    assert settings["properties"] == {"token": {**secret, "title": "Token"}, "pin": secret}
    work.run("discover", "manifest:api.yaml", env=OFFLINE, code=2, error="'token' is required")


def test_a_manifest_may_repeat_a_key_as_the_cdk_allows(work):
    spec = "spec: {connection_specification: {title: first, title: second}}"
    work.write("api.yaml", f"streams: []\n{spec}")
    settings = work.run("spec", "manifest:api.yaml", "--json").json["connectionSpecification"]
    assert settings["title"] == "second"


def test_init_writes_out_the_defaults_that_a_manifest_would_not_get(work):
    settings = "{properties: {region: {type: string, default: eu}, key: {}}, required: [key]}"
    work.write("api.yaml", f"streams: []\nspec: {{connection_specification: {settings}}}")
    assert "`culvert init` writes the others out" in work.run("spec", "manifest:api.yaml").stdout
    assert "\n    region: eu\n" in work.run("init", "manifest:api.yaml", "out.db").stdout
