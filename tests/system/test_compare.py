"""`culvert compare`, and `--repair`, with a third-party source."""

import os

import pytest

from harness.people import MODES, People, dump, person
from harness.scripted import scripted_source, stream

HISTORY = (
    "SELECT id, email, _airbyte_start_at, _airbyte_end_at, _airbyte_active_row FROM people_scd"
)


def damage(warehouse):
    """One edited value, one missing row and one extra row, with the hashes left alone."""
    warehouse.execute("""
        UPDATE people SET email = 'P2@example.com' WHERE id = 2;
        DELETE FROM people WHERE id = 5;
        INSERT INTO people (id, email) VALUES (77, 'nobody@example.com')
    """)


@pytest.mark.parametrize("mode", MODES)
def test_edits_are_named_and_a_repair_mends_them(work, warehouse, mode):
    people = People(work, warehouse, mode)
    people.sync()
    assert people.compare() == {}

    damage(warehouse)
    before = dump(warehouse)
    # The missing row's five children have lost their record.
    assert people.compare() == {"missing": 1, "extra": 1 + 5, "different": 1}
    assert people.samples == {
        "missing": [{"id": 5}],
        "extra": [{"id": 77}],
        "different": [{"id": 2}],
    }
    assert dump(warehouse) == before

    people.compare("--repair")
    assert people.compare() == {}
    assert warehouse.column("SELECT email FROM people ORDER BY id") == [
        r["email"] for r in people.rows
    ]
    assert warehouse.count("people_cards_uses") == 10
    if "history" in mode:
        assert dump(warehouse)["people_scd"] == before["people_scd"]
    people.sync()
    assert people.compare() == {} and warehouse.count("people") == 5


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE people_cards_uses SET shop = NULL WHERE _airbyte_ab_id IN (%s)",
        "UPDATE people_cards SET _airbyte_index = 1 - _airbyte_index WHERE _airbyte_ab_id IN (%s)",
        "DELETE FROM people_address WHERE _airbyte_ab_id IN (%s)",
        "INSERT INTO people_address SELECT * FROM people_address WHERE _airbyte_ab_id IN (%s)",
        "UPDATE people_scd SET age = 0 WHERE _airbyte_ab_id IN (%s)",
    ],
    ids=range(5),
)
def test_a_wrong_child_or_active_version_makes_its_record_different(work, warehouse, statement):
    people = People(work, warehouse, "history")
    people.sync()
    warehouse.execute(statement % "SELECT _airbyte_ab_id FROM people WHERE id = 3")
    assert people.compare() == {"different": 1} and people.samples == {"different": [{"id": 3}]}
    people.compare("--repair")
    assert people.compare() == {}


@pytest.mark.parametrize("mode", ["replace", "append"])
def test_rows_without_a_key_are_counted(work, warehouse, mode):
    people = People(work, warehouse, mode, key=False, nesting=0)
    people.rows = [person(1, 1)] * 3 + [person(2, 2)] * 2
    people.sync()
    assert people.compare() == {}
    first = warehouse.column("SELECT _airbyte_ab_id FROM people WHERE id = 1")[0]
    warehouse.execute(f"""
        DELETE FROM people WHERE _airbyte_ab_id = '{first}';
        INSERT INTO people SELECT * FROM people WHERE id = 2
    """)
    assert people.compare() == {"missing": 1, "extra": 2}
    assert people.samples["missing"] == [{"id": 1, "v": 1, "email": "p1@example.com", "age": 21}]
    people.compare("--repair")
    assert warehouse.column("SELECT id FROM people ORDER BY id") == [1, 1, 1, 2, 2]


@pytest.mark.parametrize(
    "mode, key", [("upsert", True), ("history", True), ("append", True), ("append", False)]
)
def test_changes_since_the_state_are_pending_and_left_to_the_next_sync(work, warehouse, mode, key):
    people = People(work, warehouse, mode, key=key)
    people.sync()
    people.change(6)
    people.change(1 if key else 7, email="new@example.com")
    warehouse.execute(
        f"{'UPDATE people SET age = 0' if key else 'DELETE FROM people'} WHERE id = 2"
    )
    assert people.compare("--repair")["pending"] == 2
    assert people.compare() == {"pending": 2} and warehouse.count("people") == 5
    assert people.sync()["records"] == 2
    assert people.compare() == {}


def test_a_row_that_the_source_sends_again_is_still_compared(work, warehouse):
    people = People(work, warehouse, "upsert", config={"gap": 0})
    people.sync()
    warehouse.execute("UPDATE people SET age = 0 WHERE id = 5")
    assert people.compare() == {"different": 1}


def test_a_repair_brings_a_cursor_stream_its_deletes_and_quiet_updates(work, warehouse):
    people = People(work, warehouse, "history", count=3)
    people.sync()
    people.delete(1)
    people.change(2, email="quiet@example.com", v=2)
    assert people.compare("--repair") == {"extra": 1, "different": 1}
    assert warehouse.column("SELECT id FROM people ORDER BY id") == [2, 3]

    people.change(2, email="later@example.com")
    people.change(1)
    people.sync()
    assert warehouse.rows(HISTORY + " ORDER BY id, _airbyte_ab_id") == [
        (1, "p1@example.com", 1, 3, 0),
        (1, "p1@example.com", 6, None, 1),
        (2, "p2@example.com", 2, 2, 0),
        (2, "quiet@example.com", 2, 5, 0),
        (2, "later@example.com", 5, None, 1),
        (3, "p3@example.com", 3, None, 1),
    ]
    assert people.compare() == {}


def test_a_repair_marks_soft_deletes_and_mends_an_edited_key(work, warehouse):
    people = People(work, warehouse, "snapshot_history", count=3, deletes="soft")
    people.sync()
    people.delete(1)
    warehouse.execute("UPDATE people SET id = 9 WHERE id = 2")
    assert people.compare("--repair") == {"missing": 1, "extra": 2}
    live = "SELECT id FROM people WHERE _ab_cdc_deleted_at IS %s NULL ORDER BY id"
    assert warehouse.column(live % "") == [2, 3] and warehouse.column(live % "NOT") == [1]


def test_filters_and_shapes_apply_to_the_source_first(work, warehouse):
    shape = {
        "rename": {"email": "mail"},
        "types": {"age": "decimal(5,1)"},
        "add": {"tenant": "a"},
        "flatten": True,
    }
    people = People(
        work,
        warehouse,
        "upsert",
        filter={"age": {"gt": 22}},
        exclude=["cards.number"],
        hash=["address.city"],
        **shape,
    )
    people.top = {"hash_secret": "pepper"}
    people.sync()
    assert people.compare() == {}
    people.change(3, age=1, v=3)
    people.change(1, age=2)
    assert people.compare("--repair") == {"extra": 1}
    assert warehouse.column("SELECT id FROM people ORDER BY id") == [4, 5]


def test_an_append_may_have_earlier_versions_but_no_doubled_row(work, warehouse):
    people = People(work, warehouse, "append", count=2, nesting=0)
    people.sync()
    people.change(1, age=1)
    people.sync()
    assert people.compare() == {}
    warehouse.execute("INSERT INTO people SELECT * FROM people WHERE age = 1")
    assert people.compare("--repair") == {"extra": 1}
    assert warehouse.column("SELECT age FROM people ORDER BY age") == [1, 21, 22]

    people.delete(1)
    before = dump(warehouse)
    people.run(
        "compare", "--repair", code=1, error="earlier versions, which a repair never deletes"
    )
    assert dump(warehouse) == before


def test_of_appended_full_reads_the_last_is_compared(work, warehouse):
    people = People(work, warehouse, "replace", write="append")
    people.sync()
    people.delete(1)
    assert people.compare() == {"extra": 1}
    people.run("compare", "--repair", code=1, error="a record of what was appended")
    people.sync()
    assert people.compare() == {}


def test_a_raw_table_is_compared_where_there_is_no_other(work, warehouse):
    people = People(work, warehouse, "replace", tables="raw")
    people.sync()
    assert people.compare() == {}
    people.change(1, age=1)
    assert people.compare("--repair") == {"missing": 1, "extra": 1}
    assert people.compare() == {}


@pytest.mark.parametrize("mode", ["replace", "upsert"])
def test_a_users_table_is_compared_in_its_own_types(work, warehouse, mode):
    warehouse.execute(
        "CREATE TABLE people (id integer PRIMARY KEY, v smallint, email varchar(40),"
        " age decimal(5, 2), own text)"
    )
    people = People(work, warehouse, mode, tables="existing", exclude=["address", "cards"])
    people.sync()
    warehouse.execute("UPDATE people SET own = 'mine'")
    assert people.compare() == {}
    damage(warehouse)
    assert people.compare("--repair") == {"missing": 1, "extra": 1, "different": 1}
    assert people.compare() == {}


def test_the_last_of_a_repeated_key_counts(work, warehouse):
    people = People(work, warehouse, "history", count=2)
    people.rows += [{**person(1, 9), "age": 1}]
    people.sync()
    assert people.compare() == {}


def test_a_new_field_differs_until_it_is_repaired(work, warehouse):
    source = scripted_source(
        work, "record(id=1, name='a', size=3)", [stream(fields={"id": "integer", "name": "string"})]
    )
    settings = {"users": {"write": "dedup_history", "key": ["id"], "accept": ["undeclared_fields"]}}
    work.connection(source.end(), warehouse.end, streams=settings)
    work.run("sync")
    scripted_source(
        work,
        "record(id=1, name='a', size=3)",
        [stream(fields={"id": "integer", "name": "string", "size": "integer"})],
    )
    work.run("compare", code=5, error="different  users  id=1")
    assert "size" not in warehouse.columns("users")
    work.run("compare", "--repair", error="Repaired 1 difference")
    assert warehouse.column("SELECT size FROM users") == [3]

    scripted_source(
        work,
        "record(id=1, name='a', size='x')",
        [stream(fields={"id": "integer", "name": "string", "size": "string"})],
    )
    work.run("compare", code=2, error="the type of 'size' has changed since the last sync")


def test_a_source_that_has_gone_back_cannot_be_put_behind_its_history(work, sqlite):
    people = People(work, sqlite, "history")
    people.sync()
    people.change(3, v=1)
    before = dump(sqlite)
    people.run("compare", "--repair", code=1, error="its history has a later 'v' for a key")
    assert dump(sqlite) == before


def test_a_failed_read_repairs_nothing(work, warehouse):
    people = People(work, warehouse, "upsert")
    people.sync()
    before = dump(warehouse)
    people.source.does(read="fail('the API is down') if STATE else record('people', id=1, v=1)")
    people.run("compare", "--repair", code=1, error="the API is down")
    people.source.does(read="pass")
    people.settings["allow_empty"] = False
    people.run("compare", "--repair", code=1, error="`allow_empty: false` keeps the table")
    assert dump(warehouse) == before


def test_what_cannot_be_compared_is_refused(work, sqlite):
    people = People(work, sqlite, "replace")
    people.run("compare", code=2, error="nothing has been loaded that could be compared")
    people.sync()
    people.settings["write"] = "dedup_history"
    people.run("compare", code=2, error="to full_refresh and dedup_history since the last sync")
    work.connection(people.source.end(), "out/")
    work.run("compare", code=2, error="a comparison needs a bundled database destination")


def test_the_history_has_the_counts_and_no_keys(work, sqlite):
    people = People(work, sqlite, "replace", key=False, nesting=0)
    people.sync()
    damage(sqlite)
    people.compare()
    run = work.run("history", "--json").json["runs"][0]
    assert (run["command"], run["status"], run["streams"][0]["extra"]) == (
        "compare",
        "different",
        2,
    )
    assert "example.com" not in repr(run)


def test_a_repair_deletes_no_row_that_may_be_an_earlier_version(work, warehouse):
    people = People(work, warehouse, "append", key=False, count=2)
    people.sync()
    people.change(1, age=1)
    people.sync()
    people.run("compare", "--repair", code=1, error="may be earlier versions")
    assert warehouse.count("people") == 3


@pytest.mark.parametrize("write", ["append", "overwrite"])
def test_a_repair_keeps_the_rows_of_files_that_were_moved_away(work, sqlite, write):
    for number in (1, 2):
        os.utime(work.write(f"drops/{number}.csv", f"id\n{number}\n"), (number, number))
    settings = {"read": "incremental", "write": write, "key": ["id"]}
    work.connection("drops/", sqlite.end, defaults=settings)
    work.run("sync")
    (work.folder / "drops/1.csv").unlink()
    work.run("compare", "--repair", code=1, error="files that were moved away")
    assert sqlite.count("drops") == 2


def test_a_change_that_no_merge_would_apply_is_not_pending(work, warehouse):
    people = People(work, warehouse, "upsert", config={"gap": -3})
    people.sync()
    people.change(5, v=3, age=0)
    assert people.compare("--repair") == {"different": 1}
    assert warehouse.value("SELECT age FROM people WHERE id = 5") == 0
