"""`tables: existing` on every database."""

import pytest

from harness.scripted import scripted_source, stream

KEYED = {"read": "incremental", "cursor": "id", "key": ["id"]}
DELETED = {"_ab_cdc_deleted_at": "string"}


def connect(work, warehouse, rows, fields, **settings):
    """`rows` and `fields` are by stream."""
    read = "\n".join(f"record({name!r}, **{row!r})" for name in rows for row in rows[name])
    source = scripted_source(work, read, [stream(name, each) for name, each in fields.items()])
    work.connection(source.end(), warehouse.end, defaults={"tables": "existing", **settings})


def sync(work, warehouse, rows, fields, **settings):
    connect(work, warehouse, {"people": rows}, {"people": fields}, **settings)
    result = work.run("sync", "--json")
    assert result.warnings == []
    return [result.json["streams"][0][count] for count in ("inserted", "updated", "deleted")]


@pytest.fixture
def people(warehouse):
    warehouse.execute(
        "CREATE TABLE people (id integer PRIMARY KEY, name varchar(5), paid numeric(6,2),"
        " born date, note varchar(9) DEFAULT 'default');"
        "INSERT INTO people (id, name, note) VALUES (9, 'Old', 'theirs')"
    )


FIELDS = {"id": "integer", "Name": "string", "paid": "number", "born": "string"}
QUERY = "SELECT id, name, note FROM people ORDER BY id"


def test_overwrite_and_append_fill_the_table_and_add_nothing(work, warehouse, people):
    columns = warehouse.columns("people")
    ann = {"id": 1, "Name": "Ann", "paid": 1.5, "born": "1990-01-31"}
    assert sync(work, warehouse, [ann], FIELDS) == [1, 0, 1]
    assert sync(work, warehouse, [{"id": 2}], FIELDS, write="append") == [1, 0, 0]
    assert warehouse.rows(QUERY) == [(1, "Ann", "default"), (2, None, "default")]
    [(paid, born)] = warehouse.rows("SELECT paid, born FROM people WHERE id = 1")
    assert (float(paid), str(born)) == (1.5, "1990-01-31")
    assert warehouse.columns("people") == columns
    assert set(warehouse.tables()) == {"people", "_airbyte_state", "_airbyte_layout"}

    work.run("reset", "--yes")
    assert warehouse.count("people") == 0
    connect(work, warehouse, {}, {"people": FIELDS}, tables="typed")
    work.run("sync", code=2, error="is your own table. Set `tables: existing`")


def test_a_keyed_load_updates_deletes_and_keeps_other_columns(work, warehouse, people):
    rows = [{"id": 9, "Name": "First"}, {"id": 9, "Name": "New"}, {"id": 1}, {"id": 2}]
    assert sync(work, warehouse, rows, FIELDS | DELETED, **KEYED) == [2, 1, 0]
    rows = [{"id": number, "_ab_cdc_deleted_at": "now"} for number in (1, 7)]
    assert sync(work, warehouse, rows, FIELDS | DELETED, **KEYED) == [0, 0, 1]
    assert warehouse.rows(QUERY) == [(2, None, "default"), (9, "New", "theirs")]


def test_a_table_that_was_made_again_is_read_from_the_start(work, warehouse, people):
    source = scripted_source(
        work, "saved() or record(id=1); state(id=1)", [stream(fields={"id": "integer"})]
    )
    work.connection(
        source.end(), warehouse.end, defaults={"tables": "existing", "table": "people", **KEYED}
    )
    work.run("sync")
    warehouse.execute("DELETE FROM people")
    work.run("sync")
    assert warehouse.column("SELECT id FROM people") == [1]


@pytest.mark.parametrize(
    ("row", "more_fields", "code", "error"),
    [
        ({"Name": "Barnaby"}, {}, 1, "a value of 'Name' does not fit its column"),
        ({"paid": 1.234}, {}, 1, "a value of 'paid' does not fit its column"),
        ({"born": "soon"}, {}, 1, "a value of 'born' does not fit its column"),
        ({"id": "x"}, {"id": "string"}, 1, "a value of 'id' does not fit its column"),
        ({"age": 1}, {}, 1, "they have no column in"),
        ({}, {"age": "integer"}, 2, "has no column for the field age"),
    ],
)
def test_what_does_not_fit_fails_by_name(work, warehouse, people, row, more_fields, code, error):
    if row.keys() & {"duckdb": {"Name"}, "sqlite": {"Name", "paid"}}.get(warehouse.kind, set()):
        pytest.skip("the database ignores that limit, and stores the value whole")
    connect(work, warehouse, {"people": [{"id": 1} | row]}, {"people": FIELDS | more_fields})
    work.run("sync", code=code, error=error)
    assert warehouse.rows(QUERY) == [(9, "Old", "theirs")]
    assert not warehouse.staging_tables()


def test_a_time_that_would_be_rounded_fails(work, warehouse):
    coarse = {"postgres": "timestamp(0)", "mysql": "datetime", "duckdb": "timestamp_s"}
    if warehouse.kind not in coarse:
        pytest.skip("SQLite keeps times as text")
    warehouse.execute(f"CREATE TABLE people (seen {coarse[warehouse.kind]})")
    assert sync(work, warehouse, [{"seen": "2024-01-31T09:30:00"}], {"seen": "string"}) == [1, 0, 0]
    connect(
        work,
        warehouse,
        {"people": [{"seen": "2024-01-31T09:30:00.5"}]},
        {"people": {"seen": "string"}},
    )
    work.run("sync", code=1, error="would be altered")


def test_settings_that_need_tables_of_culverts_own_are_refused(work, warehouse):
    connect(work, warehouse, {}, {"people": FIELDS})
    work.run("sync", "--dry-run", code=2, error="people', and there is none")
    connect(work, warehouse, {}, {"people": FIELDS}, write="dedup_history", key=["id"])
    work.run("sync", code=2, error="has no place for history")


def test_foreign_keys_hold_whatever_the_order_of_the_streams(work, warehouse):
    warehouse.execute(
        "CREATE TABLE teams (id integer PRIMARY KEY);"
        "CREATE TABLE players (id integer PRIMARY KEY, team integer,"
        " FOREIGN KEY (team) REFERENCES teams (id))"
    )
    fields = {
        "players": {"id": "integer", "team": "integer"} | DELETED,
        "teams": {"id": "integer"} | DELETED,
    }
    connect(
        work, warehouse, {"players": [{"id": 1, "team": 5}], "teams": [{"id": 5}]}, fields, **KEYED
    )
    work.run("sync")
    for broken in (
        {"players": [{"id": 2, "team": 6}]},
        {"teams": [{"id": 5, "_ab_cdc_deleted_at": "now"}]},
    ):
        connect(work, warehouse, broken, fields, **KEYED)
        work.run("sync", code=1, error="foreign key")
        assert warehouse.rows("SELECT id, team FROM players") == [(1, 5)]
        assert warehouse.count("teams") == 1


def test_an_overwrite_replaces_tables_that_refer_to_each_other(work, warehouse):
    warehouse.execute(
        "CREATE TABLE teams (id integer PRIMARY KEY);"
        "CREATE TABLE players (team integer, FOREIGN KEY (team) REFERENCES teams (id))"
    )
    fields = {"players": {"team": "integer"}, "teams": {"id": "integer"}}
    for run, team in enumerate((5, 5, 6)):
        connect(work, warehouse, {"players": [{"team": team}], "teams": [{"id": team}]}, fields)
        if run > 0 and warehouse.kind == "duckdb":
            # It does not see that the transaction has deleted the children.
            work.run("sync", code=1, error="foreign key")
            assert warehouse.column("SELECT team FROM players") == [5]
            return
        work.run("sync")
    assert warehouse.column("SELECT team FROM players") == [6]
    work.run("reset", "--yes")
    assert warehouse.count("teams") == 0


def test_the_next_insert_gets_a_new_id_and_generated_columns_are_left_alone(work, warehouse):
    prelude, counter = {
        "postgres": ("", "integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY"),
        "mysql": ("", "integer AUTO_INCREMENT PRIMARY KEY"),
        "sqlite": ("", "integer PRIMARY KEY AUTOINCREMENT"),
        "duckdb": ("CREATE SEQUENCE ids;", "integer DEFAULT nextval('ids') PRIMARY KEY"),
    }[warehouse.kind]
    kept = "VIRTUAL" if warehouse.kind == "duckdb" else "STORED"
    warehouse.execute(
        f"{prelude} CREATE TABLE people (id {counter}, n integer,"
        f" twice integer GENERATED ALWAYS AS (n * 2) {kept})"
    )
    fields = dict.fromkeys(["id", "n", "twice"], "integer")
    sync(work, warehouse, [{"id": 0, "n": 1}, {"id": 40, "n": 2, "twice": 4}], fields, **KEYED)
    warehouse.execute("INSERT INTO people (n) VALUES (3)")
    assert warehouse.rows("SELECT id, twice FROM people ORDER BY id") == [(0, 2), (40, 4), (41, 6)]


ALTERING = {
    "postgres": [
        ("money", 1.25, 1.239),
        ("numeric(5,2)[]", [1.25], [1.239]),
        ("numeric(5,-2)", 1200, 1234),
        ("interval(0)", "2 seconds", "1.6 seconds"),
        ("time", "09:30:00", "09:30:00+05:00"),
        ("date[]", ["2024-01-31"], ["2024-01-31 09:30"]),
        ('"char"', "a", "abc"),
        ("inet", "10.0.0.1", "here"),
    ],
    "mysql": [
        ("int zerofill", 2, 1.6),
        ("double(5,2)", 1.25, 1.239),
        ("year", 2024, 24),
        ("timestamp NOT NULL", "2024-01-31T09:30:00", None),
    ],
    "sqlite": [("string", "7", "007"), ("uuid", "e5", "1e5")],
    "duckdb": [("integer[]", [2], [1.6]), ("decimal(5,2)[]", [1.25], [1.239])],
}


def test_a_value_that_its_column_would_quietly_alter_fails(work, warehouse):
    for number, (sql_type, fitting, altered) in enumerate(ALTERING[warehouse.kind]):
        if "-2" in sql_type and warehouse.server.version < 15:
            continue
        table = f"t{number}"
        warehouse.execute(f"CREATE TABLE {table} (v {sql_type})")
        fields = {table: {"v": {str: "string", list: "array"}.get(type(fitting), "number")}}
        for value, code in ((fitting, 0), (altered, 1)):
            connect(work, warehouse, {table: [{"v": value}]}, fields)
            work.run("sync", code=code, error="a value of 'v' does not fit" if code else None)


def test_a_number_is_a_label_of_a_mysql_enum_and_not_its_place(work, mysql):
    mysql.execute("CREATE TABLE people (v enum('5', '1'))")
    sync(work, mysql, [{"v": 1}], {"v": "integer"})
    assert mysql.column("SELECT v FROM people") == ["1"]


def test_rows_that_the_table_ignores_fail_the_run(work, sqlite):
    sqlite.execute("CREATE TABLE people (id integer UNIQUE ON CONFLICT IGNORE)")
    connect(work, sqlite, {"people": [{"id": 1}] * 2}, {"people": {"id": "integer"}})
    work.run("sync", code=1, error="took only 1 of 2 rows")


def test_a_partial_read_never_costs_the_user_a_row(work, warehouse, people):
    connect(work, warehouse, {"people": [{"id": 1}]}, {"people": FIELDS}, **KEYED)
    work.run("sync", "--limit=1", code=2, error="reads only some rows")
    work.run("sync", "--from=1", code=2, error="may send old versions of a row")
    assert warehouse.rows(QUERY) == [(9, "Old", "theirs")]


def test_a_value_that_the_source_has_changed_fails_the_run(work, sqlite):
    sqlite.execute("CREATE TABLE users (id integer, name text)")
    meta = {
        "changes": [{"field": "name", "change": "NULLED", "reason": "SOURCE_FIELD_SIZE_LIMITATION"}]
    }
    record = {"stream": "users", "emitted_at": 1, "data": {"id": 1}, "meta": meta}
    scripted_source(work, f"send('RECORD', 'record', {record!r})")
    work.run(
        "copy",
        "command:./source.py",
        sqlite.end,
        "--tables=existing",
        code=1,
        error="has changed some values",
    )
