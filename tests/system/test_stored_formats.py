"""Whatever a release has stored must open in this one.

tests/formats/N holds dumps of destinations in format N, after loading ANN with the state 1. They
stand for users' data, so they are never edited.
"""

import pytest

from harness.loading import Loader, configured, record, shown, state
from harness.programs import ROOT

FIELDS = {"id": "integer", "At": "timestamp_tz", "a-b": "number", "tags": [{"t": "string"}]}
STREAMS = [configured("people", FIELDS, "history", ["id"], "At")]
ANN = {"id": 1, "At": "2024-01-01T00:00:00Z", "a-b": -1.5, "tags": [{"t": "x"}]}


@pytest.mark.parametrize(
    "stored", sorted((ROOT / "tests" / "formats").iterdir()), ids=lambda p: p.name
)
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
