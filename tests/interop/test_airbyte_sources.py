"""Airbyte's own Python sources, by their names in the registry or from their packages."""

import json

import pytest

from packages import pinned_environment, pypi

# These test the other side, so two destinations are enough.
pytestmark = [pytest.mark.requires("source"), pytest.mark.usefixtures("mirror")]


def faker(count):
    config = {"count": count, "seed": 1, "parallelism": 1, "always_updated": False}
    return {"airbyte": "faker", "env": pinned_environment("airbyte-source-faker"), "config": config}


def records(result):
    return {stream["name"]: stream["records"] for stream in result.json["streams"]}


def test_faker_loads_nested_records_and_resumes(work, warehouse):
    incremental = {"read": "incremental", "write": "dedup_history"}
    work.connection(faker(30), warehouse.end, streams={"users": incremental, "products": None})

    assert records(work.run("sync", "--json")) == {"users": 30, "products": 30}
    assert warehouse.column("SELECT id FROM users ORDER BY id") == list(range(1, 31))
    cities = warehouse.rows(
        "SELECT u.address, a.city FROM users u"
        " JOIN users_address a ON a._airbyte_users_foreign_hash_id = u._airbyte_users_hash_id"
    )
    assert len(cities) == 30
    for address, city in cities:
        assert (json.loads(address) if warehouse.kind == "sqlite" else address)["city"] == city

    # The incremental stream gets its state back; the full refresh must not, or it reads nothing.
    assert records(work.run("sync", "--json")) == {"users": 0, "products": 30}
    assert [warehouse.count(table) for table in ("users", "users_scd", "products")] == [30] * 3
    assert warehouse.count("users_address") == 30


def test_file_source_loads_a_csv(work, warehouse):
    path = work.write("people.csv", 'id,name,height\n1,Zoë,1.5\n2,"O\'Neil, Pat",\n')
    config = {"dataset_name": "people", "format": "csv", "provider": {"storage": "local"}}
    work.connection(pypi("airbyte-source-file", url=str(path), **config), warehouse.end)
    work.run("sync")
    assert warehouse.rows("SELECT id, name, height FROM people ORDER BY id") == [
        (1, "Zoë", 1.5),
        (2, "O'Neil, Pat", None),
    ]


def test_hardcoded_records_load_every_stream(work, warehouse):
    work.connection(pypi("airbyte-source-hardcoded-records", count=200), warehouse.end)
    counts = records(work.run("sync", "--json"))
    assert counts == {"customers": 200, "dummy_fields": 200, "products": 200}
    assert {table: warehouse.count(table) for table in counts} == counts


def test_config_is_checked_against_the_real_spec(work, sqlite):
    work.connection(faker("many"), sqlite.end)
    work.run("sync", code=2, error="the setting 'count' must be of type integer")


def test_verify_passes_a_real_source(work):
    end = pypi("airbyte-source-hardcoded-records")
    work.write("config.json", {"count": 3})
    result = work.run("verify", f"pypi:{end['pypi']}", "--config", "config.json", env=end["env"])
    assert "read: 9 records" in result.stdout
