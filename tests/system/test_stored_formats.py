"""Whatever a release has stored must open in this one.

tests/formats/N holds dumps of destinations in format N, after loading ANN with the state 1, and
of the home after one COPY. They stand for users' data, so they are never edited.
"""

import pytest

from harness.databases import Sqlite
from harness.loading import Loader, configured, record, shown, state
from harness.programs import ROOT

FIELDS = {"id": "integer", "At": "timestamp_tz", "a-b": "number", "tags": [{"t": "string"}]}
STREAMS = [configured("people", FIELDS, "history", ["id"], "At")]
ANN = {"id": 1, "At": "2024-01-01T00:00:00Z", "a-b": -1.5, "tags": [{"t": "x"}]}
COPY = ("copy", "shop.db", "out/", "--read", "incremental", "--write", "append", "--cursor", "at")

each_format = pytest.mark.parametrize(
    "stored", sorted((ROOT / "tests" / "formats").iterdir()), ids=lambda p: p.name
)


@each_format
@pytest.mark.requires("released")
def test_a_sync_carries_on(work, warehouse, stored):
    warehouse.execute((stored / f"{warehouse.kind}.sql").read_text())
    loader = Loader(work, warehouse)
    assert loader.inspect(STREAMS)["state"][0]["stream"]["stream_state"] == 1

    moved = {**ANN, "At": "2024-02-01T00:00:00Z", "tags": [{"t": "y"}]}
    loader.write(STREAMS, [record("people", ANN), record("people", moved), state("people", 2)])
    assert shown(warehouse, "SELECT _airbyte_end_at FROM people_scd ORDER BY at") == [
        "2024-02-01T00:00:00+00:00",
        "NULL",
    ]
    assert shown(warehouse, 'SELECT "a-b", t FROM people, people_tags') == ["-1.5|y"]


@each_format
def test_a_home_keeps_its_history_and_its_cursor(work, stored):
    (work.folder / ".culvert").mkdir()
    Sqlite(work.folder / ".culvert/store.db").execute((stored / "home.sql").read_text())
    Sqlite(work.folder / "shop.db").execute(
        "CREATE TABLE t (id integer, at integer); INSERT INTO t VALUES (1, 5), (2, 5)"
    )
    work.run(*COPY)
    assert (work.folder / "out/t.jsonl").read_text() == '{"id":2,"at":5}\n'
    assert len(work.run("history", "--name", "copy", "--json").json["runs"]) == 2
