"""The bundled connectors together with Airbyte's Python libraries."""

import json

import pytest

from harness.databases import Postgres, Sqlite
from harness.programs import BIN
from packages import HERE, virtualenv

# These test the other side, so two destinations are enough.
pytestmark = pytest.mark.requires("source")

TABLE = """
    CREATE TABLE items (id integer PRIMARY KEY, name text);
    INSERT INTO items VALUES (1, 'Zoë'), (2, NULL);
"""


@pytest.fixture(params=["sqlite", "postgres"])
def shop(request, tmp_path, server):
    database = Sqlite(tmp_path / "shop.db") if request.param == "sqlite" else Postgres(server)
    database.execute(TABLE)
    return database


def test_our_sources_feed_a_cdk_destination(work, shop):
    destination = {
        "command": [str(virtualenv("airbyte-cdk") / "python"), str(HERE / "cdk_destination.py")],
        "config": {"path": "out.jsonl"},
    }
    defaults = {"read": "incremental", "write": "append", "cursor": "id"}
    work.connection(shop.end, destination, defaults=defaults)
    work.run("sync")
    shop.execute("INSERT INTO items VALUES (3, 'Ann')")
    work.run("sync")
    lines = (work.folder / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == [1, 2, 3]


def test_pyairbyte_runs_our_source_and_destination(work, shop, server):
    warehouse = Postgres(server) if shop.kind == "sqlite" else Sqlite(work.folder / "copy.db")
    work.run(
        HERE / "pyairbyte_sync.py",
        *(BIN / f"culvert-source-{shop.kind}", json.dumps(shop.config)),
        *(BIN / f"culvert-destination-{warehouse.kind}", json.dumps(warehouse.config)),
        program=virtualenv("airbyte") / "python",
        env={"HOME": str(work.folder), "AIRBYTE_LOGGING_ROOT": str(work.folder / "logs")},
    )
    assert warehouse.rows("SELECT id, name FROM items ORDER BY id") == [(1, "Zoë"), (2, None)]
