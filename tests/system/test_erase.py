"""`culvert erase`, by record and by field."""

import pytest

from harness.databases import Sqlite
from harness.people import MODES, People, all_that_is_stored, dump
from harness.postgres_types import EXTREMES, create_table

VERSIONS = (
    "SELECT id, v, _airbyte_start_at, _airbyte_end_at, _airbyte_active_row FROM"
    " people_scd ORDER BY id, v"
)
TABLES = ["people", "people_address", "people_cards", "people_cards_uses"]


def erase(people, *options, **expectations):
    return people.run("erase", "--stream", "people", "--yes", *options, **expectations)


def with_two_versions(work, warehouse, mode, **settings):
    people = People(work, warehouse, mode, count=3, **settings)
    people.sync()
    people.change(2, email="moved@example.com", age="unknown to us")
    people.change(3, age=99)
    people.sync(["changed_values"])
    return people


def hashes(database):
    names = {
        table: [name for name in database.columns(table) if name.endswith("_hash_id")]
        for table in TABLES
        if table in database.tables()
    }
    return {
        table: sorted(database.rows(f"SELECT {', '.join(columns)} FROM {table}"))
        for table, columns in names.items()
        if database.count(table)
    }


@pytest.mark.parametrize("mode", MODES)
def test_a_record_goes_with_every_version_of_its_key(work, warehouse, mode):
    people = with_two_versions(work, warehouse, mode)
    before = dump(warehouse)
    result = erase(people, "--where", "email=moved@example.com")
    assert result.warnings == [] and "backups" in result.json["out_of_reach"][1]

    stored = all_that_is_stored(work, warehouse)
    for value in ("moved@", "p2@", "card-2-", "street 2", "unknown to us"):
        assert value not in stored
    for table, rows in dump(warehouse).items():
        gone = before[table] - rows
        if table.startswith(("people", "_airbyte_raw")):
            assert rows <= before[table] and not any(
                "p1@" in row or "p3@" in row or "card-3" in row for row in gone
            )
    assert warehouse.count("people_cards_uses") == 2 * warehouse.count("people")

    [run, *_] = work.run("history", "--json").json["runs"]
    assert (run["command"], run["fields"], run["rows"]) == ("erase", ["email"], result.json["rows"])
    people.delete(2)
    people.change(1, age=1)
    people.sync()
    assert people.compare() == {}


@pytest.mark.parametrize(
    "condition, settings",
    [
        ("id=2.0", {}),
        ("cards.number=card-2-1", {}),
        ("age=unknown to us", {}),
        ("email=p2@example.com", {"hash": ["email"]}),
        ("address.city=city 2", {"flatten": True, "rename": {"id": "number"}}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_value_is_found_however_it_is_stored(work, warehouse, condition, settings):
    people = People(work, warehouse, "history", count=3, accept=["changed_values"], **settings)
    people.top = {"hash_secret": "pepper"}
    people.change(2, age="unknown to us")
    people.sync()
    warehouse.execute("DELETE FROM _airbyte_raw_people")
    erase(people, "--where", condition)
    assert warehouse.column("SELECT age FROM people_scd ORDER BY age") == [21, 23]


@pytest.mark.parametrize("tables", ["raw", "typed"])
def test_a_field_that_was_never_declared_is_found_too(work, warehouse, tables):
    people = People(
        work, warehouse, "append", key=False, tables=tables, accept=["undeclared_fields"]
    )
    people.change(1, nickname="Zed")
    people.change(2, nickname="Yan", extra={"pin": "secret pin"})
    people.sync()
    assert erase(people, "--where", "nickname=Zed").json["rows"] > 0
    people.settings["exclude"] = ["extra.pin"]
    erase(people, "--field", "extra.pin")
    stored = all_that_is_stored(work, warehouse)
    assert (
        "Zed" not in stored
        and "p1@" not in stored
        and "secret pin" not in stored
        and "Yan" in stored
    )


def test_deleted_keys_and_earlier_tables_are_reached(work, warehouse):
    people = People(work, warehouse, "upsert", key=False, filter={"age": {"gt": 0}})
    people.settings["key"] = ["email"]
    people.sync()
    people.change(2, age=-1)
    people.sync()
    assert warehouse.column("SELECT email FROM _airbyte_deleted_people") == ["p2@example.com"]
    people.settings["table"] = "folk"
    people.change(2, age=1)
    people.run("sync")
    erase(people, "--where", "email=p2@example.com")
    assert "p2@" not in all_that_is_stored(work, warehouse)
    assert warehouse.count("people") == warehouse.count("folk") == 4


@pytest.mark.parametrize(
    "field, values",
    [("age", ["unknown to us"]), ("cards.number", ["card-"]), ("address", ["city ", "street "])],
)
def test_after_a_field_the_tables_are_as_if_it_was_never_loaded(work, warehouse, field, values):
    people = with_two_versions(work, warehouse, "history")
    versions = warehouse.rows(VERSIONS)
    erase(people, "--field", field, code=2, error="Add it to the stream's `exclude:` first")
    people.settings.update(exclude=[field], accept=["changed_values"])
    people.run("sync", code=2, error=f"culvert erase --stream people --field {field}")
    assert erase(people, "--field", field).warnings == []

    stored = all_that_is_stored(work, warehouse)
    assert not [value for value in values if value in stored]
    assert field not in warehouse.columns("people_scd")
    result = people.run("sync", "--full-refresh")
    assert result.warnings == [] and warehouse.rows(VERSIONS) == versions
    assert people.compare() == {}

    people.warehouse = fresh = Sqlite(work.folder / "fresh.db")
    people.sync()
    assert hashes(warehouse) == hashes(fresh)


def test_every_type_gets_the_hash_that_a_load_gives_it(work, source, warehouse):
    create_table(source, EXTREMES)
    # Their elements are spelt in ways that only the source knows.
    odd = ("bytea", "money", "json", "jsonb", "oid", "integer[]")
    arrays = [
        f"{'c' if kind.endswith('[]') else 'a'}{i}"
        for i, kind in enumerate(EXTREMES)
        if kind in odd
    ]
    source.execute("ALTER TABLE t ADD secret text DEFAULT 'hush'")
    defaults = {
        "key": ["id"],
        "write": "dedup_history",
        "exclude": arrays if warehouse.has("native_types") else [],
        "accept": ["changed_values"],
    }
    work.connection(source.end, warehouse.end, defaults=defaults)
    work.run("sync")
    defaults["exclude"].append("secret")
    work.connection(source.end, warehouse.end, defaults=defaults)
    assert work.run("erase", "--stream=t", "--field=secret", "--yes", "--json").warnings == []
    assert work.run("sync", "--json").warnings == []
    assert warehouse.count("t_scd") == 5 and "secret" not in warehouse.columns("t_scd")


def test_a_hash_that_cannot_be_vouched_for_is_a_warning(work, sqlite):
    people = People(work, sqlite, "history", nesting=0)
    people.sync()
    sqlite.execute("UPDATE people SET age = 0 WHERE id = 1")
    people.settings["exclude"] = ["email"]
    assert erase(people, "--field", "email", error="in 1 of its rows").warnings == [
        "rows_may_repeat"
    ]


def test_a_column_that_a_view_needs_is_emptied(work, warehouse):
    people = People(work, warehouse, "history")
    people.sync()
    warehouse.execute("CREATE VIEW mails AS SELECT email FROM people")
    people.settings["exclude"] = ["email"]
    erase(people, "--field", "email")
    assert warehouse.column("SELECT DISTINCT email FROM mails") == [None]
    people.run("sync", "--full-refresh")
    assert warehouse.count("people_scd") == 5


def test_the_home_loses_what_it_quoted(work, sqlite):
    work.write(
        "people.csv", "id,email\n1,ann@example.com\n2,bob@example.com,x\n3,ann@example.com,x\n"
    )
    source = {"connector": "file", "config": {"path": "people.csv", "on_bad_row": "skip"}}
    work.connection(source, sqlite.end)
    work.run("sync")
    work.connection(
        source,
        sqlite.end,
        defaults={"types": {"email": "integer"}, "key": ["email"], "write": "dedup_history"},
    )
    work.run("sync", code=1, error="ann@example.com")
    work.run("erase", "--stream=people", "--where=email=ann@example.com", "--yes")
    stored = all_that_is_stored(work, sqlite)
    assert "ann@" not in stored and "bob@" in stored
    assert "removed by `culvert erase`" in work.run("history").stdout


def test_a_state_that_holds_the_value_is_a_warning(work, sqlite):
    people = People(work, sqlite, "upsert")
    people.sync()
    assert erase(people, "--where", "id=5").warnings == []
    assert erase(people, "--where", "v=5").warnings == ["erasure_incomplete", "nothing_erased"]


def test_a_key_that_matches_nothing_is_reported(work, warehouse):
    people = People(work, warehouse, "history")
    people.sync()
    result = erase(
        people, "--where", "email=p1@example.com' OR '1'='1", error="no stored record matches"
    )
    assert result.warnings == ["nothing_erased"] and warehouse.count("people") == 5
    erase(
        people,
        "--where",
        "email=p1@example.com",
        "--where",
        "id=2",
        error="no stored record matches",
    )
    people.sync()


def test_nothing_changes_without_consent(work, warehouse):
    people = People(work, warehouse, "history")
    people.sync()
    people.settings["exclude"] = ["age"]
    before = dump(warehouse)
    for what in ("--where=id=1", "--field=age"):
        assert people.run("erase", "--stream=people", what, "--dry-run").json["rows"] > 0
        people.run(
            "erase", "--stream=people", what, code=2, error="for good. Pass --yes to go ahead"
        )
    assert dump(warehouse) == before
    assert [run["command"] for run in work.run("history", "--json").json["runs"]] == ["sync"]


@pytest.mark.parametrize(
    "options, message",
    [
        ([], "give either --where FIELD=VALUE"),
        (["--where=email="], "with neither of them empty"),
        (["--where=emial=x"], "it has no field 'emial'. Did you mean 'email'?"),
        (["--where=age=21"], "'age' is excluded, so no row holds it"),
        (["--field=id"], "'id' identifies or orders the rows"),
        (["--where=id=1", "--stream=folk"], "no stream matches 'folk'"),
    ],
)
def test_mistakes_change_nothing(work, sqlite, options, message):
    people = People(work, sqlite, "history", exclude=["age"])
    people.sync()
    people.settings["exclude"].append("id")
    before = dump(sqlite)
    erase(people, *options, code=2, error=message)
    assert dump(sqlite) == before


def test_other_destinations_and_users_tables_are_refused(work, sqlite):
    sqlite.execute("CREATE TABLE people (id integer)")
    people = People(work, sqlite, "replace", tables="existing", columns=["id"])
    people.sync()
    erase(people, "--where=id=1", code=2, error="'people' is your own table")
    work.connection(people.source.end(), "out/")
    work.run(
        "erase", "--stream=people", "--where=id=1", code=2, error="Erase the data there yourself"
    )


def test_a_key_with_a_null_part_ties_no_appended_rows_together(work, sqlite):
    people = People(work, sqlite, "append", key=False)
    people.settings["key"] = ["address.city", "age"]
    for row in people.rows:
        row["address"]["city"], row["age"] = "Leeds", None
    people.sync()
    erase(people, "--where", "email=p2@example.com")
    assert sqlite.column("SELECT id FROM people ORDER BY id") == [1, 3, 4, 5]


@pytest.mark.parametrize("settings", [{}, {"exclude": ["email"]}])
def test_a_key_is_followed_from_an_earlier_table_to_the_present_one(work, sqlite, settings):
    people = People(work, sqlite, "history")
    people.sync()
    people.settings.update(table="folk", **settings)
    people.change(2, email="other@example.com")
    people.run("sync")
    erase(people, "--where", "email=p2@example.com")
    assert "street 2" not in all_that_is_stored(work, sqlite) and sqlite.count("folk") == 4


def test_a_state_that_holds_an_erased_rows_cursor_is_a_warning(work, sqlite):
    source = Sqlite(work.folder / "source.db")
    source.execute("CREATE TABLE t (id integer PRIMARY KEY, email text NOT NULL)")
    source.execute("INSERT INTO t VALUES (1, 'ann@x'), (2, 'bob@x')")
    work.connection(source.end, sqlite.end, defaults={"read": "incremental", "cursor": "email"})
    work.run("sync")
    for number, warnings in [(1, []), (2, ["erasure_incomplete"])]:
        result = work.run("erase", "--stream=t", f"--where=id={number}", "--yes", "--json")
        assert result.warnings == warnings


def test_a_skipped_row_goes_only_for_the_whole_value(work, sqlite):
    work.write("people.csv", "id,name\n71,Ann\n171,Bob,x\n71,Cy,x\n")
    source = {"connector": "file", "config": {"path": "people.csv", "on_bad_row": "skip"}}
    work.connection(source, sqlite.end)
    work.run("sync")
    work.run("erase", "--stream=people", "--where=id=71", "--yes")
    stored = all_that_is_stored(work, sqlite)
    assert "171,Bob" in stored and "71,Cy" not in stored
