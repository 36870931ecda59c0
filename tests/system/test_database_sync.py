"""Database sources from end to end: through culvert, into the database destinations."""

import pytest

from harness.databases import Postgres, Sqlite, quote
from harness.loading import Loader, configured, record
from harness.postgres_types import EXTREMES, create_table
from harness.programs import public_data, wait_until
from harness.proxy import Proxy
from harness.sources import guest


def test_chinook_survives_a_round_trip(work, server, sqlite):
    original = Sqlite(
        work.write("chinook.db", (public_data("chinook") / "chinook.sqlite").read_bytes())
    )
    first, second = Postgres(server), Postgres(server)
    for source, destination in ((original, first), (first, second), (second, sqlite)):
        work.run("copy", source.end, destination.end, "--tables", "typed")
    assert len(original.tables()) == 11
    for table in original.tables():
        columns = ", ".join(
            f"datetime({name})" if kind == "DATETIME" else name
            for name, kind in original.columns(table).items()
        )
        query = f"SELECT {columns} FROM {table} ORDER BY 1, 2"
        assert sqlite.rows(query) == original.rows(query)
    assert str(second.value("SELECT sum(total) FROM invoice")) == "2328.60"


def test_every_built_in_type_keeps_its_type_and_its_extremes(work, server):
    source, destination = Postgres(server), Postgres(server)
    for database, zone in ((source, "Asia/Kathmandu"), (destination, "America/St_Johns")):
        database.execute(f"ALTER DATABASE {database.name} SET timezone = '{zone}'")
    create_table(source, EXTREMES)
    with Proxy(destination) as proxy:
        sent_text = proxy.watch_for("FORMAT text")
        result = work.run("copy", source.end, proxy.end, "--tables", "typed", "--json")
    assert result.json["streams"][0]["changed_values"] == 0
    assert not sent_text()

    types = source.columns("t")
    assert {name: destination.columns("t")[name] for name in types} == types
    # Not every type has an equality, and text also tells 1.5 from 1.500.
    for name, kind in types.items():
        query = f"SELECT {quote(name)}::text FROM t ORDER BY 1"
        assert destination.column(query) == source.column(query), kind


@pytest.mark.parametrize(
    ("kind", "usual", "unusual"),
    [
        ("interval", "1 day", ["P1Y2M", "1 day ago", "1.5 days", "2 days 1 mon", "1:2", "1 secs"]),
        ("inet", "10.0.0.1", ["10.0.0/24"]),
        ("macaddr", "08:00:2b:01:02:03", ["0800.2B01.0203"]),
        ("tsvector", "'a'", ["'b' 'a' 'b':2", "'a':3,1", "'a':20000", "plain"]),
        ("tsquery", "'a'", ["", "a&b", "'a':BA"]),
        ("tstzrange", "empty", ["[2024-01-01, 2024-01-02 03:00:00.0000005+01)"]),
        ("point", "(1,2)", ["1, 2"]),
        ("xml", "<a/>", ['<?xml version="1.0" encoding="LATIN1"?><a>é</a>']),
        ("xid", "1", ["010"]),
        ("name", "n", ["n" * 70]),
    ],
)
def test_a_native_value_in_another_spelling_is_read_by_the_server(
    work, postgres, kind, usual, unusual
):
    for index, value in enumerate(unusual):
        # Enough rows that a binary COPY is under way when the odd one comes.
        values = [usual] * 3000 + [value, usual]
        stream = configured(f"t{index}", {"v": f"string as {kind}"}, tables="typed")
        Loader(work, postgres).write([stream], [record(f"t{index}", {"v": v}) for v in values])
        stored = postgres.column(f"SELECT v::text FROM t{index} ORDER BY _airbyte_ab_id")
        wanted = postgres.column(f"SELECT unnest(%s::text[])::{kind}::text", values)
        assert stored == wanted


def create_customers(database):
    database.execute("""
        CREATE TABLE customer (id integer PRIMARY KEY, name text, modified_date timestamp);
        INSERT INTO customer VALUES (1, 'Ann', '2024-01-01 09:00'), (2, 'Bob', '2024-01-02 09:00'),
                                    (3, 'Cy', '2024-01-02 09:00');
    """)


@pytest.mark.parametrize(
    ("read", "write", "names", "history"),
    [
        ("full_refresh", "overwrite", "Anna Cy Di", None),
        ("full_refresh", "append", "Ann Anna Bob Cy Cy Di", None),
        ("full_refresh", "dedup_history", "Anna Cy Di", "Ann:0 Anna:1 Bob:0 Cy:1 Di:1"),
        ("incremental", "overwrite", "Anna Bob Cy Di", None),
        ("incremental", "append", "Ann Anna Bob Cy Di", None),
        ("incremental", "dedup_history", "Anna Bob Cy Di", "Ann:0 Anna:1 Bob:1 Cy:1 Di:1"),
    ],
)
def test_customers_are_synced_in_each_mode(
    work, postgres, sqlite, warehouse, read, write, names, history
):
    source = sqlite if warehouse is postgres else postgres
    create_customers(source)
    settings = {"read": read, "write": write, "cursor": "modified_date"}
    work.connection(source.end, warehouse.end, streams={"customer": settings})
    work.run("sync")
    assert warehouse.column("SELECT name FROM customer ORDER BY 1") == ["Ann", "Bob", "Cy"]
    source.execute("""
        UPDATE customer SET name = 'Anna', modified_date = '2024-01-03 09:00' WHERE id = 1;
        DELETE FROM customer WHERE id = 2;
        INSERT INTO customer VALUES (4, 'Di', '2024-01-02 09:00');
    """)
    work.run("sync")
    if read == "incremental":
        assert work.run("sync", "--json").json["streams"][0]["records"] == 0
    assert warehouse.column("SELECT name FROM customer ORDER BY 1") == names.split()
    assert ("customer_scd" in warehouse.tables()) == bool(history)
    if history:
        query = "SELECT name || ':' || _airbyte_active_row FROM customer_scd ORDER BY name"
        assert warehouse.column(query) == history.split()


def test_a_row_that_gains_a_cursor_has_one_active_version(work, postgres, sqlite):
    create_customers(postgres)
    postgres.execute("UPDATE customer SET modified_date = NULL WHERE id < 3")
    settings = {"read": "incremental", "write": "dedup_history", "cursor": "modified_date"}
    work.connection(postgres.end, sqlite.end, defaults=settings)
    work.run("sync")
    postgres.execute("UPDATE customer SET modified_date = now() WHERE id = 1")
    work.run("sync", error="the cursor 'modified_date' is NULL in 1 row")
    query = "SELECT count(*), sum(_airbyte_active_row) FROM customer_scd WHERE id = 1"
    assert sqlite.rows(query) == [(2, 1)]


def test_failures_are_clear_and_change_nothing(work, postgres, sqlite):
    create_customers(postgres)
    postgres.execute("CREATE TABLE notes AS SELECT '{}'::jsonb AS body")
    user, url = guest(postgres)
    postgres.execute(f"GRANT SELECT ON customer TO {user}")
    work.run("copy", url, sqlite.end, error="'public.notes': it is left out, because permission")

    def contents():
        return {table: sqlite.rows(f"SELECT * FROM {quote(table)}") for table in sqlite.tables()}

    before = contents()
    work.run("copy", url, sqlite.end, "--stream", "customers", code=2, error="customers")
    work.run("copy", url, sqlite.end, "--stream", "notes", code=2, error="GRANT SELECT ON")
    by_json = (
        "--stream",
        "notes",
        "--read",
        "incremental",
        "--write",
        "append",
        "--cursor",
        "body",
    )
    work.run("copy", postgres.end, sqlite.end, *by_json, code=2, error="cannot be the cursor")

    postgres.execute("""
        ALTER TABLE customer RENAME TO stored;
        CREATE VIEW customer AS SELECT * FROM stored, generate_series(1, 5000) AS copy
        UNION ALL SELECT stored.*, 0 FROM stored, pg_sleep(600);
    """)
    work.connection(postgres.end, sqlite.end, name="copy", retries=0, streams={"customer": None})
    sync = work.start("sync")
    sleeper = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    wait_until(lambda: postgres.rows(sleeper) or sync.poll() is not None)
    assert b"stream 'public.customer': " in (stderr := sync.communicate()[1])
    assert b"terminating connection" in stderr
    assert sync.returncode == 1
    assert contents() == before
