"""What a cursor takes for granted: the same table, unchanged behind it."""

import json

import pytest

from harness.databases import Postgres, Sqlite

pytestmark = [pytest.mark.requires("source"), pytest.mark.changes_schemas]

TABLE = "CREATE TABLE t (id int PRIMARY KEY, at int, v text); INSERT INTO t VALUES (1, 1, 'a');"
SECOND = "INSERT INTO t VALUES (2, 5, 'b');"


@pytest.fixture
def copy(work):
    def run(source, *options, cursor="at", **expected):
        settings = ("--read", "incremental", "--cursor", cursor, "--json", *options)
        return work.run("copy", source, "out.db", *settings, **expected).warnings

    return run


@pytest.fixture
def out(work):
    return Sqlite(work.folder / "out.db")


def test_new_and_renamed_columns_are_warned_of_until_they_are_loaded(warehouse, copy, out):
    warehouse.execute(TABLE + SECOND)
    copy(warehouse.end)
    warehouse.execute("ALTER TABLE t RENAME v TO w; ALTER TABLE t ADD n int DEFAULT 7")
    named = "'w' is new or renamed, 'n' is new or renamed. Rows that are behind the cursor"
    for _ in range(2):
        assert copy(warehouse.end, error=named) == ["columns_changed"]
    assert copy(warehouse.end, "--full-refresh") == copy(warehouse.end) == []
    assert out.rows("SELECT w, n FROM t ORDER BY id") == [("a", 7), ("b", 7)]


def test_a_column_that_only_later_rows_fill_is_no_cause(warehouse, copy):
    warehouse.execute(TABLE)
    copy(warehouse.end)
    warehouse.execute("ALTER TABLE t ADD n int; INSERT INTO t VALUES (2, 2, 'b', 7)")
    assert copy(warehouse.end) == []


def test_a_column_that_comes_back(warehouse, copy):
    warehouse.execute(TABLE)
    copy(warehouse.end)
    warehouse.execute("ALTER TABLE t DROP v")
    assert copy(warehouse.end) == []
    warehouse.execute("ALTER TABLE t ADD v text")
    assert copy(warehouse.end, error="'v' was replaced") == ["columns_changed"]
    assert copy(warehouse.end, "--accept", "columns_changed") == copy(warehouse.end) == []


@pytest.mark.parametrize(
    ("statement", "warned"),
    [
        ("ALTER TABLE t ALTER v TYPE text USING upper(v)", True),
        ("ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'", True),
        ("ALTER TYPE mood ADD VALUE 'glad'", False),
        ("ALTER TABLE t ALTER v TYPE varchar", False),
        ("VACUUM FULL t", False),
        ("ALTER TABLE t ALTER v SET STATISTICS 5; CLUSTER t USING t_pkey", False),
    ],
)
def test_values_that_change_with_no_row_written(postgres, copy, statement, warned):
    postgres.execute(f"{TABLE} CREATE TYPE mood AS ENUM ('sad'); ALTER TABLE t ADD m mood[]")
    copy(postgres.end)
    postgres.execute(statement)
    assert copy(postgres.end) == ["columns_changed"] * warned


@pytest.mark.parametrize(("value", "warned"), [("upper(v)", True), ("v", False)])
def test_a_table_or_view_that_is_made_again(postgres, copy, value, warned):
    postgres.execute(f"{TABLE} CREATE TABLE base AS TABLE t; CREATE VIEW w AS TABLE base")
    both = (postgres.end, "--stream=t", "--stream=w", "--key=id")
    copy(*both)
    postgres.execute(f"""
        DROP TABLE t; CREATE TABLE t AS SELECT id, at, {value} AS v FROM base;
        CREATE OR REPLACE VIEW w AS SELECT id, at, {value} AS v FROM base WHERE id > 0
    """)
    remedy = "run `culvert reset --stream public.w`" if warned else None
    assert copy(*both, error=remedy) == ["other_source"] * 2 * warned


def test_another_database_under_the_same_name(work, warehouse, copy):
    is_sqlite = warehouse.kind == "sqlite"
    other = Sqlite(work.folder / "other.db") if is_sqlite else Postgres(warehouse.server)
    warehouse.execute(TABLE + SECOND)
    other.execute(TABLE + "INSERT INTO t VALUES (3, 9, 'c')")
    copy(warehouse.end)
    for _ in range(2):
        assert copy(other.end, error="comes from another database") == ["other_source"]


def test_another_address_is_not_another_database(postgres, copy):
    postgres.execute(TABLE + f"CREATE USER {postgres.name} SUPERUSER PASSWORD 'other'")
    copy(postgres.end)
    postgres.execute("UPDATE t SET at = 2")
    url = postgres.server.url(postgres.name, postgres.name, "other")
    assert copy(url.replace("127.0.0.1", "localhost")) == []


def test_a_file_that_has_moved_is_not_another_database(sqlite, copy):
    sqlite.execute(TABLE)
    copy(sqlite.end)
    assert copy(sqlite.path.rename(sqlite.path.with_name("moved.db"))) == []


def test_a_table_that_has_gone_back(warehouse, copy):
    warehouse.execute(TABLE + SECOND)
    copy(warehouse.end)
    warehouse.execute("DELETE FROM t")
    assert copy(warehouse.end) == []
    warehouse.execute("INSERT INTO t VALUES (3, 1, 'c')")
    assert copy(warehouse.end, error="every row's 'at' is below the saved 5") == [
        "cursor_regressed"
    ]


def test_no_remedy_hides_that_a_table_has_gone_back(work, warehouse, copy):
    warehouse.execute(TABLE + SECOND)
    copy(warehouse.end)
    warehouse.execute("DELETE FROM t WHERE id = 2; ALTER TABLE t RENAME v TO w")
    warnings = copy(warehouse.end, error="to load them, run `culvert reset")
    assert warnings == ["columns_changed", "cursor_regressed"]


@pytest.mark.parametrize(
    ("declared", "values", "warned"),
    [
        ("DATETIME", ["2024-04-15 20:27:00.5 +1100 AEDT m=+0.01"], True),
        ("TEXT", ["2024-04-15 20:27:00+11:00", "2024-04-15 11:00:00+00:00"], True),
        ("TEXT", ["2024-04-15T09:00:00", "2024-04-15 11:00:00"], True),
        ("TEXT", ["2024-04-15T09:00:00Z", "2024-04-15T11:00:00Z"], False),
        ("DATETIME", ["2024-04-15 20:27:00+11:00", "2024-04-15T11:00:00Z"], False),
    ],
)
def test_times_that_are_compared_as_text(sqlite, copy, declared, values, warned):
    sqlite.execute(f"CREATE TABLE t (id integer PRIMARY KEY, at {declared})")
    for value in values:
        sqlite.rows("INSERT INTO t (at) VALUES (%s)", value)
    assert copy(sqlite.end) == ["text_cursor"] * warned


def test_a_not_null_constraint_that_is_not_validated(postgres, copy, out):
    postgres.server.require_version(18)
    postgres.execute(f"""{TABLE}
        INSERT INTO t (id) VALUES (2), (3); ALTER TABLE t ADD CONSTRAINT c NOT NULL at NOT VALID
    """)
    copy(postgres.end)
    assert out.count("t") == 3


def test_the_state_of_a_later_release_is_refused(work, sqlite, copy):
    sqlite.execute(TABLE)
    copy(sqlite.end)
    saved = work.run("state", "show", "--destination", "out.db").json
    saved["state"][0]["stream"]["stream_state"]["version"] = 3
    work.run("state", "set", "--destination", "out.db", stdin=json.dumps(saved))
    copy(sqlite.end, code=2, error="the saved state has version 3")
