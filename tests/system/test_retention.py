"""`keep_raw` and `keep_history`."""

import datetime

from harness.loading import schema_of
from harness.people import People
from harness.scripted import scripted_source, stream


def days_ago(days):
    return (datetime.datetime.now(datetime.UTC) - datetime.timedelta(days)).isoformat()


def test_versions_go_once_they_have_been_over_for_long_enough(work, warehouse):
    versions = [(1, "a", 900), (1, "b", 400), (1, "c", 300), (1, "d", 10), (2, "a", 900)]
    read = "\n".join(
        f"record(id={key}, name={name!r}, changed={days_ago(age)!r})" for key, name, age in versions
    )
    fields = {"id": "integer", "name": "string", "changed": schema_of("timestamp_tz")}
    settings = {
        "read": "incremental",
        "write": "dedup_history",
        "key": "id",
        "cursor": "changed",
        "keep_history": "365d",
    }
    work.connection(
        scripted_source(work, read, [stream(fields=fields)]).end(),
        warehouse.end,
        streams={"users": settings},
    )
    # The second run reads them all again.
    for _ in range(2):
        assert work.run("sync", "--json").warnings == []
        assert warehouse.rows("SELECT id, name FROM users_scd ORDER BY 1, 2") == [
            (1, "b"),
            (1, "c"),
            (1, "d"),
            (2, "a"),
        ]
        assert warehouse.rows("SELECT id, name FROM users ORDER BY 1") == [(1, "d"), (2, "a")]


def test_without_a_time_for_a_cursor_a_version_ends_when_the_next_arrives(work, warehouse):
    people = People(work, warehouse, "history", count=2)
    people.sync()
    people.change(1)
    people.change(2)
    people.sync()
    # The source dates all its records in 1970.
    warehouse.execute(
        "UPDATE people_scd SET _airbyte_emitted_at = _airbyte_normalized_at WHERE v = 4"
    )
    people.settings["keep_history"] = "30d"
    people.sync()
    assert warehouse.column("SELECT v FROM people_scd ORDER BY v") == [2, 3, 4]
    assert people.compare() == {}


def test_old_raw_records_go_but_not_those_of_current_versions(work, warehouse):
    people = People(work, warehouse, "history", count=3, keep_raw="30d")
    people.sync()
    people.change(1)
    people.sync()
    ids = "SELECT _airbyte_ab_id FROM %s ORDER BY 1"
    assert warehouse.column(ids % "_airbyte_raw_people") == warehouse.column(ids % "people")
    assert warehouse.count("people_scd") == 4


def test_an_append_keeps_the_records_of_its_latest_run_whatever_their_date(work, warehouse):
    people = People(work, warehouse, "append", count=3, keep_raw="30d")
    people.sync()
    assert warehouse.count("_airbyte_raw_people") == 3
    recent = warehouse.value("SELECT _airbyte_ab_id FROM people WHERE id = 1")
    warehouse.execute(
        "UPDATE _airbyte_raw_people SET _airbyte_emitted_at = (SELECT"
        " max(_airbyte_normalized_at) FROM people)"
        f" WHERE _airbyte_ab_id = '{recent}'"
    )
    people.change(4)
    people.sync()
    assert (warehouse.count("_airbyte_raw_people"), warehouse.count("people")) == (2, 4)


def test_where_they_cannot_apply_the_user_is_told(work, sqlite):
    people = People(work, sqlite, "upsert", keep_raw="1ms", keep_history="1ms")
    for _ in range(2):
        people.sync(["setting_ignored"] * 2)
    assert sqlite.count("_airbyte_raw_people") == 5
    work.connection(people.source.end(), "out/", defaults={"keep_raw": "1d"})
    work.run("sync", code=2, error="need a bundled database destination")


def test_a_raw_table_that_holds_the_only_copy_is_not_trimmed(work, sqlite):
    people = People(work, sqlite, "append", tables="raw", keep_raw="1ms")
    for _ in range(2):
        people.sync(["setting_ignored"])
    assert sqlite.count("_airbyte_raw_people") == 5
