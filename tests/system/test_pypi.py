"""`pypi:` and `manifest:`, with wheels made here and no package index."""

import sys
import zipfile

from harness.examples import EXAMPLES
from harness.programs import wait_until
from harness.scripted import scripted_destination

OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "wheels", "CULVERT_PYTHON": sys.executable}


def wheel(work, name, programs, requires=""):
    module = name.replace("-", "_")
    info = f"{module}-1.0.dist-info"
    files = {
        f"{module}.py": (EXAMPLES / "python/source.py").read_text(),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
        + (requires and f"Requires-Dist: {requires}\n"),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "[console_scripts]\n"
        + "".join(f"{program} = {module}:main\n" for program in programs),
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(work.write(f"wheels/{module}-1.0-py3-none-any.whl", ""), "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)


def test_interrupted_and_concurrent_installs_end_in_one_good_one(work):
    wheel(work, "helper", ["source-decoy"])
    wheel(work, "acme-lines", ["lines-admin", "source-lines"], requires="helper")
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


def test_a_failed_install_shows_pips_reason_and_leaves_nothing(work):
    error = "No matching distribution found for acme-absent"
    work.run("spec", "pypi:acme-absent", env=OFFLINE, code=2, error=error)
    assert not [path for path in work.folder.glob(".culvert/venvs/*") if path.is_dir()]


def test_several_programs_are_listed_for_the_user_to_choose(work):
    wheel(work, "acme", ["source-a", "source-b"])
    error = "several programs: source-a, source-b. Name the source with `command:`"
    work.run("spec", "pypi:acme", env=OFFLINE, code=2, error=error)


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
