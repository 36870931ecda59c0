"""`where`, `sql`, `filter`, samples, backfills, and standard output as a destination."""

import json

import pytest

from harness.databases import Sqlite
from harness.scripted import scripted_destination, scripted_source, stream

KEYED = {"read": "incremental", "cursor": "day", "key": ["id"]}
ORDERS = """
    CREATE TABLE orders (id integer PRIMARY KEY, day date NOT NULL, country text,
      total numeric(10,2));
    INSERT INTO orders VALUES (1, '2024-01-31', 'DE', 9.5), (2, '2024-02-01', 'AT', 10),
      (3, '2024-02-29', 'it''s', 100), (4, '2024-03-01', NULL, NULL);
    CREATE TABLE other (id integer PRIMARY KEY); INSERT INTO other VALUES (1), (2), (3)
"""


@pytest.fixture(params=["postgres", "sqlite"])
def shop(request, work):
    is_postgres = request.param == "postgres"
    database = request.getfixturevalue("source") if is_postgres else Sqlite(work.folder / "shop.db")
    database.execute(ORDERS)
    return database


def ids(database, table="orders"):
    return database.column(f"SELECT id FROM {table} ORDER BY id")


def sync(work, *flags):
    result = work.run("sync", "--json", *flags)
    assert result.warnings == []
    return sum(each["records"] for each in result.json["streams"])


def printed(work, *arguments):
    return [json.loads(line) for line in work.run(*arguments).stdout.splitlines()]


def test_where_narrows_every_read_of_a_cursor(work, shop, sqlite):
    settings = {
        **KEYED,
        "where": "orders.total < 50 OR total IS NULL -- cheap",
        "exclude": ["total"],
    }
    work.connection(shop.end, sqlite.end, streams={"orders": settings})
    assert sync(work) == 3
    shop.execute("INSERT INTO orders VALUES (5, '2024-03-01', '', 99), (6, '2024-03-02', '', 1)")
    assert (sync(work), ids(sqlite)) == (1, [1, 2, 4, 6])

    work.connection(shop.end, sqlite.end, streams={"orders": {**settings, "where": "true"}})
    work.run("sync", code=2, error="its `where` changed, which does not suit the rows")
    work.run("reset", "--yes")
    assert sync(work) == 6


def test_a_query_keeps_its_types_and_can_have_a_cursor_and_a_key(work, shop, postgres):
    sql = "SELECT o.id, day, total, o.id * 2 AS twice FROM orders o JOIN other USING (id);"
    work.connection(shop.end, postgres.end, streams={"joined": {**KEYED, "sql": sql}}, jobs=2)
    assert sync(work) == 3
    types = postgres.columns("joined")
    assert (types["day"], types["total"]) == ("date", "numeric(10,2)")
    assert types["twice"] in ("integer", "bigint")
    shop.execute("UPDATE orders SET day = '2024-04-01', total = 1 WHERE id = 1")
    assert sync(work) == 1
    assert postgres.column("SELECT total FROM joined ORDER BY id") == [1, 10, 100]


@pytest.mark.parametrize(
    ("option", "sql", "error"),
    [
        ("--sql", "SELECT nothing FROM orders", "nothing"),
        ("--sql", "DELETE FROM orders RETURNING id", "must be one SELECT that only reads"),
        (
            "--sql",
            "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
            "only reads",
        ),
        ("--sql", "SELECT 1) x; COMMIT; DELETE FROM orders; SELECT (1", "only reads"),
        ("--sql", "SELECT id, id FROM orders", "two columns named 'id'"),
        ("--where", "\"contry\" <> 'FR'", "contry"),
        ("--where", "nothing = 1", "must be one condition"),
        ("--where", "true) OR (true", "must be one condition"),
        ("--where", "true); COMMIT; DELETE FROM orders; --", "must be one condition"),
    ],
)
def test_bad_sql_is_named_and_changes_nothing(work, shop, sqlite, option, sql, error):
    work.run("copy", shop.end, sqlite.end, "--stream=orders", option, sql, code=2, error=error)
    assert shop.count("orders") == 4
    assert not sqlite.path.exists() or "orders" not in sqlite.tables()


def test_a_function_that_writes_is_stopped(work, source):
    source.execute("CREATE SEQUENCE numbers")
    work.run(
        "copy", source.end, "-", "--sql=SELECT nextval('numbers')", code=None, error="read-only"
    )
    assert source.value("SELECT is_called FROM numbers") is False


def test_sql_needs_a_database_and_where_cannot_follow_its_log(work, source):
    work.write("a.csv", "id\n1\n")
    work.run("copy", "a.csv", "-", "--sql=SELECT 1", code=2, error="only the bundled database")
    work.run("copy", "a.csv", "-", "--where=id = 1", code=2, error="use `filter:`")
    source.execute(ORDERS)
    end = {"connector": "postgres", "config": {"url": source.end, "replication": "cdc"}}
    work.connection(end, "a.db", streams={"orders": {"read": "incremental", "where": "id = 1"}})
    work.run("sync", code=2, error="the log cannot be read with `where:`")
    streams = {"orders": {"read": "incremental"}, "few": {"sql": "SELECT id FROM orders LIMIT 2"}}
    work.connection(end, "a.db", streams=streams)
    assert (sync(work), sync(work)) == (6, 2)


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"country": ["DE", "it's"]}, [1, 3]),
        ({"country": "DE' OR '1' = '1"}, []),
        ({"country": None}, [4]),
        ({"country": {"ne": ["DE", None]}}, [2, 3]),
        ({"country": {"ne": "DE"}}, [2, 3, 4]),
        ({"total": {"gte": 10}}, [2, 3]),
        ({"total": {"gt": "9.50", "lte": 1e1}}, [2]),
        ({"day": {"gte": "2024-02-01", "lt": "2024-03-01"}, "id": {"ne": 2}}, [3]),
    ],
)
def test_a_filter_compares_by_type(work, conditions, expected):
    Sqlite(work.folder / "shop.db").execute(ORDERS)
    work.connection("shop.db", "-", streams={"orders": {"filter": conditions, "columns": ["id"]}})
    assert printed(work, "sync") == [{"id": number} for number in expected]


@pytest.mark.parametrize(
    ("conditions", "error"),
    [
        ({"contry": "DE"}, "Did you mean 'country'?"),
        ({"total": "much"}, "'total' is of type number, and \"much\" is not"),
        ({"total": {"over": 1}}, "over"),
        ({"total": {"lt": [1, 2]}}, "'lt' needs a single value"),
        ({"country": {"gte": 20}}, "'country' is text, in which 9 comes after 10"),
        ({"country": []}, "cannot be an empty list"),
    ],
)
def test_a_wrong_filter_is_refused(work, conditions, error):
    Sqlite(work.folder / "shop.db").execute(ORDERS)
    work.connection("shop.db", "-", streams={"orders": {"filter": conditions}})
    work.run("sync", code=2, error=error)


@pytest.mark.parametrize("write", ["overwrite", "dedup_history"])
def test_a_row_that_stops_matching_leaves_and_others_leave_no_trace(work, warehouse, write):
    shop = Sqlite(work.folder / "shop.db")
    shop.execute(ORDERS)
    settings = {**KEYED, "write": write, "filter": {"country": ["DE", "AT"]}, "hash": ["total"]}
    work.connection(shop.end, warehouse.end, streams={"orders": settings}, hash_secret="pepper")
    sync(work)
    shop.execute("UPDATE orders SET day = '2024-04-01', country = 'FR' WHERE id IN (1, 4)")
    sync(work)
    assert ids(warehouse) == [2]
    if write == "dedup_history":
        assert ids(warehouse, "orders_scd") == [1, 1, 2]
        assert "FR" not in str(warehouse.rows("SELECT _airbyte_data FROM _airbyte_raw_orders"))
    else:
        assert ids(warehouse, "_airbyte_deleted_orders") == [1]
    shop.execute("UPDATE orders SET day = '2024-05-01', country = 'DE' WHERE id = 1")
    sync(work)
    assert ids(warehouse) == [1, 2]

    settings["filter"] = {"country": "DE"}
    work.connection(shop.end, warehouse.end, streams={"orders": settings}, hash_secret="pepper")
    work.run("sync", code=2, error="its `filter` changed")


def test_a_destination_that_cannot_remove_filtered_rows_is_warned_of(work):
    source, destination = scripted_source(work), scripted_destination(work)
    settings = {"read": "incremental", "cursor": "id", "key": ["id"], "filter": {"id": 2}}
    work.connection(source.end(), destination.end(), streams={"users": settings})
    assert work.run("sync", "--json").warnings == ["stale_rows"]
    assert destination.rows() == [{"id": 2, "name": "user 2"}]


def test_a_preview_prints_a_sample_and_nothing_else(work, shop):
    result = work.run("copy", shop.end, "-", "--limit=2", "--json")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["_airbyte_stream"].split(".")[-1] for row in rows] == ["orders"] * 2 + ["other"] * 2
    assert json.loads(result.stderr.splitlines()[-1])["status"] == "succeeded"
    assert printed(work, "copy", shop.end, "-", "--stream=other") == [{"id": n} for n in (1, 2, 3)]
    assert work.run("copy", "-", "-", "--quiet", stdin="a\n1\n").stdout == '{"a":1}\n'


def test_a_sample_stops_a_source_without_end(work, sqlite):
    source = scripted_source(work, "status('STARTED'); records(10**9)")
    work.run("copy", "command:./source.py", sqlite.end, "--limit=5")
    assert sqlite.count("users") == 5 and len(source.notes("read")) == 1


@pytest.mark.parametrize("destination", ["out.db", "out.jsonl"])
def test_a_sample_saves_no_state_and_never_replaces_real_rows(work, shop, destination):
    settings = {**KEYED, "write": "dedup_history" if destination == "out.db" else "append"}
    work.connection(shop.end, destination, streams={"orders": settings})
    assert sync(work, "--limit=1") == 1
    assert work.run("state", "show").json["state"] == []
    assert work.run("sync", "--json").json["streams"][0]["records"] == 4
    work.run("sync", "--limit=1", code=2, error="they would replace those already loaded")
    assert sync(work) == 0
    lines = work.folder / "out.jsonl"
    assert (
        len(lines.read_text().splitlines())
        if lines.exists()
        else Sqlite(work.folder / "out.db").count("orders")
    ) == 4


def test_a_backfill_reads_only_its_range_and_leaves_the_state(work, shop, sqlite):
    work.connection(shop.end, sqlite.end, streams={"orders": KEYED})
    sync(work)
    state = work.run("state", "show").stdout
    shop.execute("UPDATE orders SET country = 'new'")
    assert sync(work, "--from=2024-02-01", "--to=2024-03-01") == 2
    assert sqlite.column("SELECT id FROM orders WHERE country = 'new' ORDER BY id") == [2, 3]
    assert (sync(work, "--to=2024-02-01"), sync(work, "--from=2024-03-01")) == (1, 1)
    assert work.run("state", "show").stdout == state

    work.run("sync", "--from=2024-03-01", "--to=2024-02-01", code=2, error="must be below --to")
    work.run("sync", "--from=February", code=2, error="'day' is of type date")
    work.run("sync", "--from=2024-01-01", "--limit=1", code=2, error="give only one of")
    work.connection(shop.end, sqlite.end, streams={"orders": KEYED, "other": None})
    work.run("sync", "--from=2024-01-01", code=2, error="Name such streams with --stream")


def test_any_source_can_be_backfilled(work, sqlite):
    users = stream(source_defined_primary_key=[["id"]])
    source = scripted_source(work, "records(9, first=ATTEMPT + 1); state(id=ATTEMPT)", [users])
    work.connection(source.end(), sqlite.end, defaults={"read": "incremental", "cursor": "id"})
    sync(work)
    assert sync(work, "--from=9", "--to=11") == 2
    sync(work)
    assert [
        call["state"] and call["state"][0]["stream"]["stream_state"]
        for call in source.notes("read")
    ] == [None, None, {"id": 0}]


@pytest.mark.parametrize("destination", ["out.db", "out.jsonl"])
def test_an_append_replaces_a_sample(work, destination):
    work.write("t.csv", "id\n1\n2\n3\n")
    work.connection("t.csv", destination, defaults={"write": "append"})
    sync(work, "--limit=2")
    sync(work)
    work.run("sync", "--limit=1", code=2, error="reads only some rows")
    assert [row["id"] for row in printed(work, "copy", destination, "-")] == [1, 2, 3]


def test_a_filter_compares_by_the_type_that_the_user_gives(work):
    work.write("t.json", [{"amt": text} for text in ("9.00", "100.00", "025.00")])
    settings = {"types": {"amt": "number"}, "filter": {"amt": {"gte": 20}}, "add": {"rate": 1.5}}
    work.connection("t.json", "-", defaults=settings)
    assert printed(work, "sync") == [{"amt": amount, "rate": 1.5} for amount in (100, 25)]


def test_a_file_without_rows_can_be_filtered_by_number(work):
    work.write("t.csv", "amt\n")
    work.connection("t.csv", "-", defaults={"filter": {"amt": {"gte": 20}}})
    assert printed(work, "sync") == []
