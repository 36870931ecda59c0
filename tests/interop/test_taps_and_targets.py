"""Real taps and targets, by their names on Meltano Hub or from their packages."""

import json

import pytest

from harness.databases import Postgres
from harness.postgres import PASSWORD
from packages import pinned_environment, pypi

# These test the other side, so two destinations are enough.
pytestmark = [pytest.mark.requires("source"), pytest.mark.usefixtures("mirror")]

INCREMENTAL = {"read": "incremental", "cursor": "version"}


@pytest.fixture
def shop(server):
    database = Postgres(server)
    database.execute(
        """
        CREATE TABLE items (id int PRIMARY KEY, name text, price numeric(20, 4), tags jsonb,
                            sizes int[], seen timestamptz, cost int, version int NOT NULL);
        INSERT INTO items VALUES
          (1, 'Zoë', 1234567890123456.7891, '{"a": 1}', '{1,2}', '2024-01-31 09:30+02', 5, 1),
          (2, NULL, NULL, NULL, NULL, NULL, 5, 2);
        CREATE TABLE unwanted (id int);
        """
    )
    return database


def change(shop):
    shop.execute("UPDATE items SET name = 'Ann', version = 3 WHERE id = 1")
    shop.execute("INSERT INTO items (id, version) VALUES (3, 4)")


def meltano(name, database, **config):
    login = {"host": "127.0.0.1", "port": database.server.port, "database": database.name}
    config = {**login, "user": "culvert", "password": PASSWORD, **config}
    return {"meltano": name, "env": pinned_environment(f"meltanolabs-{name}"), "config": config}


def synced(work):
    [stream] = work.run("sync", "--json").json["streams"]
    return stream["records"]


def test_tap_postgres_feeds_our_destinations(work, shop, warehouse):
    items = {**INCREMENTAL, "write": "dedup_history", "exclude": ["cost"]}
    work.connection(meltano("tap-postgres", shop), warehouse.end, streams={"public.items": items})
    assert synced(work) == 2
    assert "unwanted" not in warehouse.tables()
    assert "cost" not in warehouse.columns("items")
    if warehouse.kind == "postgres":
        query = "SELECT name, price, tags, sizes::text, seen FROM items WHERE id = 1"
        [row], [original] = warehouse.rows(query), shop.rows(query)
        assert row == (*original[:3], "[1, 2]", original[4])

    change(shop)
    shop.execute("INSERT INTO items (id, version) VALUES (9, 0)")
    assert synced(work) == 3  # The tap reads the row at its bookmark again.
    assert warehouse.rows("SELECT id, name FROM items ORDER BY id") == [
        (1, "Ann"),
        (2, None),
        (3, None),
    ]
    assert warehouse.count("items_scd") == 4


def test_tap_postgres_batches_are_expanded(work, shop, sqlite):
    batches = {
        "encoding": {"format": "jsonl", "compression": "gzip"},
        "storage": {"root": f"file://{work.folder}/batches"},
        "batch_size": 1,
    }
    tap = meltano("tap-postgres", shop, batch_config=batches)
    work.connection(tap, sqlite.end, streams={"items": None})
    assert synced(work) == 2
    assert len(list(work.folder.glob("batches/*.gz"))) == 2
    assert sqlite.rows("SELECT id, name FROM items ORDER BY id") == [(1, "Zoë"), (2, None)]


def test_verify_passes_a_real_tap(work, shop):
    tap = meltano("tap-postgres", shop, filter_schemas=["public"])
    work.write("tap.json", tap["config"])
    result = work.run("verify", "meltano:tap-postgres", "--config", "tap.json", env=tap["env"])
    assert "read: 2 records" in result.stdout


def test_our_source_feeds_target_jsonl(work, shop):
    target = pypi("target-jsonl", destination_path="out", do_timestamp_file=False)
    streams = {"items": {**INCREMENTAL, "write": "append"}}
    work.connection(shop.end, {**target, "protocol": "singer"}, streams=streams)
    assert synced(work) == 2
    change(shop)
    assert synced(work) == 2
    lines = (work.folder / "out/public-items.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    assert [(row["id"], row["name"]) for row in rows] == [
        (1, "Zoë"),
        (2, None),
        (1, "Ann"),
        (3, None),
    ]


def test_our_source_upserts_through_target_postgres(work, shop, postgres):
    target = meltano("target-postgres", postgres, default_target_schema="public")
    work.connection(shop.end, target, streams={"items": INCREMENTAL})
    assert synced(work) == 2
    change(shop)
    assert synced(work) == 2
    # This target keeps timestamps in UTC, without a zone.
    query = "SELECT id, name, price, tags, sizes, seen::timestamptz FROM items ORDER BY id"
    assert postgres.rows(query) == shop.rows(query)


def test_an_overwrite_retires_the_old_rows_of_target_postgres(work, shop, postgres):
    target = meltano("target-postgres", postgres, default_target_schema="public", hard_delete=True)
    work.connection(shop.end, target, streams={"items": {"table": "goods"}})
    assert synced(work) == 2
    shop.execute("DELETE FROM items WHERE id = 1")
    assert synced(work) == 1
    assert postgres.column("SELECT id FROM goods") == [2]
