"""What was written against the release gets the same exit codes, and JSON with all its keys."""

import re
import shlex
import shutil
import subprocess

import pytest

from harness.databases import Postgres, Sqlite
from harness.programs import BIN, ROOT, Workspace

CONNECTION = """
name: shop
source: {connector: sqlite, config: {path: shop.db}}
destination: sqlite:warehouse.db
hash_secret: ${SECRET:-pepper}
idle_timeout: 1h
retries: 0
on_stream_error: continue
commit_every: 1000
defaults: {tables: both, nesting: 2, allow_empty: true}
streams:
  "*":
  empty: false
  people: {read: incremental, write: dedup_history, cursor: at, lookback: 1, key: [id],
           exclude: [ssn], hash: [mail], table: folk}
  pets: {columns: [id]}
"""
SHOP = """
CREATE TABLE people (id integer PRIMARY KEY, at integer, ssn text, mail text);
CREATE TABLE pets (id integer, name text); CREATE TABLE empty (id integer);
INSERT INTO people VALUES (1, 1, '0', 'a@example.com'); INSERT INTO pets VALUES (1, 'Rex');
"""
# In order, each with its exit code.
SCRIPT = """
0 check
0 discover
0 discover shop.db
0 spec postgres
0 spec destination-file
0 init shop.db warehouse.db --name shop
0 sync --dry-run
0 sync culvert.yaml --verbose --log-format json
0 sync --stream people --full-refresh --quiet
0 state show
0 state clear --stream people
2 dbt --out project
0 reset --yes
0 history --limit 3
0 copy shop.db copy.db --stream people --read incremental --write append --cursor at --name n
0 copy shop.db copy.db --stream people --table p --tables typed --exclude ssn,mail --key id
0 state show --destination copy.db --name n
0 reset --destination copy.db --name n --yes
0 history --name n
0 copy rows.csv out/
0 verify file --config file.json
1 copy broken.jsonl copy.db
2 copy missing.csv copy.db
2 copy shop.db copy.db --stream peple
2 sync missing.yaml
2 sync --no-such-flag
2 reset
3 sync empty.yaml
"""


def missing_keys(old, new, place=""):
    """The places in `old` that `new` lacks, or where it has a value of another type."""
    if type(old) is not type(new) and old is not None:
        return [place]
    if isinstance(old, list):
        pairs = zip(old, new, strict=False)
        found = [key for a, b in pairs for key in missing_keys(a, b, f"{place}[]")]
        return found + [place] * (len(new) < len(old))
    found = []
    for key in old if isinstance(old, dict) else ():
        here = f"{place}.{key}"
        found += missing_keys(old[key], new[key], here) if key in new else [here]
    return found


def test_the_comparison_notices_a_lost_key():
    old = {"a": [{"b": 1, "c": 2}], "d": [1], "e": 1}
    assert missing_keys(old, {"a": [{"b": "1"}], "d": []}) == [".a[].b", ".a[].c", ".d", ".e"]


def test_command_lines(tmp_path, release):
    old, new = Workspace(tmp_path / "old", release / "bin"), Workspace(tmp_path / "new")
    for work in (old, new):
        work.write("culvert.yaml", CONNECTION)
        work.write("empty.yaml", CONNECTION.replace("empty: false", "empty: {allow_empty: false}"))
        work.write("rows.csv", "id\n1\n")
        work.write("broken.jsonl", '{"id": 1}\n{"id":')
        work.write("file.json", {"path": "rows.csv"})
        Sqlite(work.folder / "shop.db").execute(SHOP)
    for line in SCRIPT.strip().split("\n"):
        code, *arguments = shlex.split(line)
        before, after = (work.run(*arguments, "--json", code=None) for work in (old, new))
        assert after.code == before.code, (line, after.stderr)
        assert before.code == int(code), (line, before.stderr)
        assert missing_keys(before.json, after.json) == [], line


def test_every_option_is_still_there(old, work):
    def options(workspace, command):
        return set(re.findall(r"--[a-z-]+", workspace.run(command, "--help").stdout))

    commands = re.findall(r"(?m)^  ([a-z]+)  ", old.run("--help").stdout)
    assert len(commands) > 10
    for command in commands:
        assert options(old, command) <= options(work, command), command


@pytest.mark.parametrize("file", ["examples/demo/culvert.yaml", "docker/culvert.yaml"])
def test_the_released_connection_files(release, old, work, source, server, file):
    shutil.copytree((release / file).parent, work.folder, dirs_exist_ok=True)
    shutil.copy(release / "examples/demo/monday.jsonl", work.folder / "cars.jsonl")
    source.execute((release / "docker/shop.sql").read_text())
    env = {"SHOP_URL": source.end, "WAREHOUSE_URL": Postgres(server).end}
    before, after = (each.run("sync", "--json", env=env).json for each in (old, work))
    assert missing_keys(before, after) == []


def test_a_released_connector_runs_under_todays_culvert(release, work, sqlite):
    work.write("rows.csv", "id\n1\n2\n")
    work.connection(
        {"command": str(release / "bin/culvert-source-file"), "config": {"path": "rows.csv"}},
        {"command": str(release / "bin/culvert-destination-sqlite"), "config": sqlite.config},
        strict=True,
    )
    work.run("sync")
    assert sqlite.count("rows") == 2


def test_the_released_example_builds_against_todays_sdk(release, work, sqlite):
    prefix, build = work.folder / "prefix", work.folder / "example"
    for command in (
        ["--install", BIN.parent, "--prefix", prefix, "--component", "sdk"],
        ["-S", release / "examples/connectors/cpp", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["--build", build],
    ):
        subprocess.run(["cmake", *command], check=True, cwd=ROOT)
    work.write("notes.txt", "one\ntwo\n")
    config = work.write("config.json", {"path": "notes.txt"})
    work.run("copy", f"command:{build}/source-lines", sqlite.end, "--source-config", config)
    assert sqlite.count("lines") == 2
