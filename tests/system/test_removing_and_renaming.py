"""`culvert remove` and `renamed_from`."""

import pytest

from harness.people import People, dump
from harness.programs import wait_until
from harness.scripted import scripted_source

SLOTS = "SELECT slot_name FROM pg_replication_slots"


def capture(work, source, warehouse, **settings):
    end = {"connector": "postgres", "config": {"url": source.end, "replication": "cdc"}}
    work.connection(
        end, warehouse.end, defaults={"read": "incremental", "write": "append"}, **settings
    )


def test_after_a_removal_another_connection_can_take_the_tables(work, warehouse):
    people = People(work, warehouse, "history")
    people.sync()
    before = dump(warehouse)
    assert people.run("remove", "--dry-run").json["tables"][1] == {
        "name": people.sync()["tables"][1],
        "dropped": False,
    }
    people.run("remove", code=2, error="whose rows stay. Pass --yes to go ahead")
    people.top = {"name": "other"}
    people.run("sync", code=2, error="belongs to stream 'people' of connection 'test'")

    people.top = {}
    people.run("remove", "--yes")
    assert warehouse.count("_airbyte_state") == 0 and dump(warehouse)["people"] == before["people"]
    work.run("remove", error="'test' holds nothing to remove")
    people.top = {"name": "other"}
    people.settings["write"] = "overwrite"
    people.run("sync", code=2, error="from a connection that was removed. Drop its tables")
    people.settings["write"] = "dedup_history"
    assert people.sync()["records"] == 5 and warehouse.count("people_scd") == 5


def test_appended_rows_are_not_doubled_by_the_next_connection(work, sqlite):
    people = People(work, sqlite, "append")
    people.sync()
    people.run("remove", "--yes")
    people.run("sync", code=2, error="has the rows of a connection that was removed")


def test_only_its_own_tables_are_dropped(work, warehouse):
    work.write("a.csv", "id\n1\n")
    warehouse.execute("CREATE TABLE mine (id integer)")
    work.run("copy", "a.csv", warehouse.end, "--tables=typed")
    people = People(work, warehouse, "history")
    people.sync()
    people.settings = {"table": "mine", "tables": "existing", "columns": ["id"]}
    people.run("sync")
    people.run("remove", "--drop-tables", "--yes")
    assert warehouse.tables() == ["_airbyte_layout", "_airbyte_state", "a", "mine"]
    assert warehouse.column("SELECT connection_name FROM _airbyte_layout") == ["copy"]


def test_a_view_keeps_every_table_from_being_dropped(work, postgres):
    people = People(work, postgres, "history")
    people.sync()
    postgres.execute("CREATE VIEW cards AS TABLE people_cards")
    before = dump(postgres)
    people.run("remove", "--drop-tables", "--yes", code=None, error="other objects depend on it")
    assert dump(postgres) == before


def test_the_slot_goes_and_no_sooner_than_asked(work, source, sqlite):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    capture(work, source, sqlite)
    work.run("sync")
    assert work.run("remove", "--dry-run", "--json").json["slots"] == source.column(SLOTS) != []
    work.run("remove", "--yes", error="the replication slot 'culvert_test_")
    assert source.column(SLOTS) == []


def test_a_source_that_is_gone_stops_the_removal_until_the_user_says_so(work, source, sqlite):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    capture(work, source, sqlite)
    work.run("sync")
    path = work.folder / "culvert.yaml"
    path.write_text(path.read_text().replace(source.name, "gone"))
    work.run("remove", "--yes", code=2, error="If the source is gone for good, pass --keep-slot")
    assert sqlite.count("_airbyte_state") > 0
    work.run("remove", "--yes", "--keep-slot", error="drop that yourself")
    assert sqlite.count("_airbyte_state") == 0


@pytest.mark.requires("concurrency")
def test_a_running_sync_keeps_a_removal_and_an_erasure_out(work, warehouse):
    source = scripted_source(work, "hang() if ATTEMPT else records(1)")
    work.connection(source.end(), warehouse.end)
    work.run("sync")
    process = work.start("sync")
    try:
        wait_until(lambda: source.notes("hanging"))
        work.run("remove", "--yes", code=4, error="is held by")
        work.run("erase", "--stream=users", "--where=id=1", "--yes", code=4, error="is held by")
    finally:
        process.terminate()
        process.communicate()


def test_a_renamed_connection_carries_on(work, warehouse):
    people = People(work, warehouse, "append")
    people.sync()
    people.top = {"name": "new"}
    people.run("sync", code=2, error="name that connection in `renamed_from:`")

    people.top["renamed_from"] = "test"
    before = dump(warehouse)
    assert people.run("sync", "--dry-run").json["streams"][0]["resumes"]
    assert people.compare() == {} and dump(warehouse) == before
    people.change(6)
    assert people.sync()["records"] == 1
    assert [run["status"] for run in work.run("history", "--json").json["runs"]][-1] == "succeeded"
    people.top = {"name": "new"}
    assert people.sync()["records"] == 0 and warehouse.count("people") == 6
    people.top = {}
    people.run("sync", code=2, error="of connection 'new'")


def test_the_old_name_is_free_once_the_new_one_has_state(work, sqlite):
    people = People(work, sqlite, "append")
    people.top = {"name": "new", "renamed_from": "test"}
    people.sync()
    work.write("a.csv", "id\n1\n")
    work.run("copy", "a.csv", sqlite.end, "--name=test")
    people.sync()
    assert sqlite.column("SELECT connection_name FROM _airbyte_layout WHERE table_name = 'a'") == [
        "test"
    ]
    assert len(work.run("history", "--name=test", "--json").json["runs"]) == 1


def test_state_in_the_home_is_renamed_and_removed_too(work):
    source = scripted_source(
        work, "records(1, first=saved().get('n', 0)); state(n=saved().get('n', 0) + 1)"
    )
    defaults = {"read": "incremental", "write": "append", "cursor": "id"}
    work.connection(source.end(), "out.jsonl", defaults=defaults)
    work.run("sync")
    work.connection(source.end(), "out.jsonl", defaults=defaults, name="new", renamed_from="test")
    work.run("sync", "--dry-run")
    assert len(work.run("history", "--name=test", "--json").json["runs"]) == 1
    assert work.run("sync", "--json").warnings == []
    assert source.notes("read")[-1]["state"][0]["stream"]["stream_state"] == {"n": 1}

    work.run("remove", "--drop-tables", "--yes", code=2, error="delete the data yourself")
    work.run("remove", "--yes")
    assert work.run("state", "show", "--json").json == {"state": []}


def test_the_slot_is_renamed_with_its_connection(work, source, sqlite):
    source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    capture(work, source, sqlite)
    work.run("sync")
    source.execute("INSERT INTO t VALUES (2)")
    capture(work, source, sqlite, name="new", renamed_from="test")
    assert work.run("compare", "--json").json["streams"][0]["pending"] == 1
    assert source.column(SLOTS) == [f"culvert_test_{source.name}"]
    assert work.run("sync", "--json").warnings == []
    assert source.column(SLOTS) == [f"culvert_new_{source.name}"]
    source.execute("INSERT INTO t VALUES (3)")
    capture(work, source, sqlite, name="new")
    work.run("sync")
    assert sqlite.column("SELECT id FROM t ORDER BY id") == [1, 2, 3]
