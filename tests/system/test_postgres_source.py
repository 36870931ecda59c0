import contextlib
from decimal import Decimal

import psycopg2
import pytest

from harness.databases import Postgres
from harness.pooler import pooler
from harness.programs import wait_until
from harness.sources import Reader, guest


@pytest.fixture
def reader(work, postgres):
    return Reader(work, postgres)


def test_discovery_offers_tables_and_partition_parents_to_globs(work, postgres, reader):
    postgres.execute("""
        CREATE SCHEMA sales;
        CREATE TABLE sales.pair (a int, b numeric(10, 2), c text, PRIMARY KEY (b, a) INCLUDE (c));
        CREATE TABLE events (id int) PARTITION BY RANGE (id);
        CREATE TABLE events_low PARTITION OF events FOR VALUES FROM (0) TO (10);
        CREATE VIEW recent AS SELECT * FROM events;
        CREATE MATERIALIZED VIEW cached AS SELECT 1 AS id;
        CREATE TABLE _airbyte_state ();
        INSERT INTO events VALUES (1), (2); ANALYZE;
    """)
    streams = reader.discover()
    assert len(streams) == 6
    assert [name for name in streams if "culvert" not in streams[name]] == ["events", "pair"]
    assert streams["pair"]["source_defined_primary_key"] == [["b"], ["a"]]
    native = streams["pair"]["json_schema"]["properties"]["b"]["culvert"]["native"]
    assert native == {"postgres": "numeric(10,2)"}
    assert reader.ids("events", "events_low", "recent", "cached") == [1, 1, 1, 1, 2, 2, 2]
    assert reader.payloads("trace")[1]["estimate"]["row_estimate"] == 2
    assert list(Reader(work, postgres, schema="sales").discover()) == ["pair"]
    Reader(work, postgres, schema="sale").run("check", error="Did you mean 'sales'?")


def test_an_inheriting_table_is_not_read_twice(postgres, reader):
    postgres.execute("""
        CREATE TABLE parent (id int); CREATE TABLE child () INHERITS (parent);
        INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2);
    """)
    assert reader.ids("parent", "child") == [1, 2]


VALUES = [
    ("1234567890123456789012345678901234567890.5", Decimal("1234567890" * 4 + ".5")),
    ("0.1::float8 + 0.2::float8", Decimal("0.30000000000000004")),
    ("ARRAY['NaN', '-Infinity', 1]::float4[]", ["NaN", "-Infinity", 1]),
    ("'-1234.5'::money", Decimal("-1234.50")),
    ("'2024-01-31 09:30:00.000001+02'::timestamptz", "2024-01-31T07:30:00.000001+00:00"),
    ("'0044-03-15 12:00Z BC'::timestamptz", "0044-03-15T12:00:00+00:00 BC"),
    ("'294276-12-31 23:59'::timestamp", "294276-12-31T23:59:00"),
    ("'-infinity'::timestamp", "-infinity"),
    ("'0044-03-15 BC'::date", "0044-03-15 BC"),
    ("'09:30-03'::timetz", "09:30:00-03:00"),
    ("make_interval(years => 1, days => -2, secs => 3)", "1 year -2 days +00:00:03"),
    (r"ARRAY['\x00ff'::bytea, NULL]", ["AP8=", None]),
    (r"E'é\t\\N\n\"\b'::text", 'é\t\\N\n"\b'),
    (r"E'{\"a\":\n[1.10]}'::json", {"a": [Decimal("1.10")]}),
    ("'null'::jsonb", None),
    (r"""ARRAY[['NULL', NULL], ['{a,"b"}\', '']]""", [["NULL", None], ['{a,"b"}\\', ""]]),
    ("'[0:1]={1,2}'::int[]", "[0:1]={1,2}"),
    ("ARRAY['[1]'::jsonb]", "{[1]}"),
    ("ARRAY[box '(1,1),(0,0)', box '(2,2),(0,0)']", ["(1,1),(0,0)", "(2,2),(0,0)"]),
    ("ARRAY['sad'::mood]", ["sad"]),
    ("ARRAY[7::positive]", [7]),
    ("ROW(1, 'a b')::pair", '(1,"a b")'),
    ("NULL::int", None),
]


def test_values_are_exact_whatever_the_server_prefers(work, server):
    postgres = Postgres(server, "ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    columns = ", ".join(f"{sql} AS c{index}" for index, (sql, _) in enumerate(VALUES))
    postgres.execute(f"""
        CREATE TYPE mood AS ENUM ('sad'); CREATE DOMAIN positive AS int CHECK (VALUE > 0);
        CREATE TYPE pair AS (a int, b text);
        CREATE TABLE t AS SELECT NULL::json AS absent, {columns};
    """)
    for setting in (
        *("timezone = 'Asia/Kathmandu'", "datestyle = 'German'", "bytea_output = 'escape'"),
        *("extra_float_digits = -5", "intervalstyle = 'sql_standard'"),
    ):
        postgres.execute(f"ALTER DATABASE {postgres.name} SET {setting}")
    [record] = Reader(work, postgres).read("t")
    assert record == {f"c{index}": value for index, (_, value) in enumerate(VALUES)}


def test_bytes_that_are_not_utf8_reach_the_destination_marked(work, server):
    postgres = Postgres(server, "ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
    postgres.execute(r"CREATE TABLE t AS SELECT E'caf\xe9' AS name")
    assert Reader(work, postgres).read("t") == [{"name": "caf\udce9"}]


def test_only_selected_columns_are_queried(postgres, reader):
    postgres.execute("CREATE VIEW v AS SELECT n AS id, 1 / n AS trap FROM generate_series(0, 1) n")
    assert reader.read("v", exclude=["trap"]) == [{"id": 0}, {"id": 1}]


def test_a_read_cannot_write(postgres, reader):
    postgres.execute("CREATE SEQUENCE s; CREATE VIEW v AS SELECT nextval('s')")
    reader.read("v", error="read-only transaction")


def test_denied_tables_and_columns_name_the_remedy(work, postgres):
    user, url = guest(postgres)
    reader = Reader(work, postgres, url=url)
    postgres.execute(f"""
        CREATE TABLE closed (id int); CREATE TABLE ajar AS SELECT 1 AS id, 2 AS salary;
        GRANT SELECT (id) ON ajar TO {user};
    """)
    problem = reader.discover()["closed"]["culvert"]["problem"]
    assert problem.endswith(f'GRANT SELECT ON "public"."closed" TO "{user}";')
    assert "'public.closed': it is left out, because permission" in reader.warnings
    assert "left out for lack of permission: salary" in reader.warnings
    assert reader.read("ajar", "closed", error="permission to read it is denied") == []
    assert reader.read("ajar", cursor="id") == [{"id": 1}]


def test_a_failed_stream_does_not_hinder_the_next(postgres, reader):
    postgres.execute("""
        CREATE VIEW fails AS SELECT 1 / n AS id FROM generate_series(0, 0) n;
        CREATE TABLE stops AS SELECT 'NaN'::float8 AS id FROM generate_series(1, 20000);
        CREATE TABLE works AS SELECT 7 AS id;
    """)
    streams = ("absent", "fails", "stops", "works")
    run = {"continue_on_error": True}
    assert reader.ids(*streams, cursor="id", run=run, error="division by zero") == [7]


@pytest.fixture
def two_tables(postgres):
    postgres.execute("""
        CREATE TABLE first AS SELECT generate_series(1, 30000) AS n;
        CREATE TABLE second AS SELECT 'before' AS moment;
    """)


def test_all_streams_come_from_one_moment(postgres, reader, two_tables):
    process = reader.start(reader.catalog("first", "second"))
    assert b"STARTED" in process.stdout.readline()
    postgres.execute("UPDATE second SET moment = 'after'")
    with pytest.raises(psycopg2.Error, match="could not obtain lock"):
        postgres.execute("BEGIN; LOCK second NOWAIT")
    assert b'{"moment":"before"}' in process.communicate()[0]


def test_a_table_reloaded_as_the_read_begins_is_not_seen_empty(postgres, reader, two_tables):
    catalog = reader.catalog("second")
    with contextlib.closing(postgres.connect()) as loader:
        loader.cursor().execute("BEGIN; TRUNCATE second; INSERT INTO second VALUES ('after')")
        process = reader.start(catalog)
        wait_until(lambda: postgres.rows("SELECT FROM pg_locks WHERE NOT granted"))
        loader.cursor().execute("COMMIT")
    assert b'{"moment":"after"}' in process.communicate()[0]


def test_libpq_variables_password_files_and_services_apply(work, postgres):
    port = postgres.server.port
    work.write("pgpass", f"127.0.0.1:{port}:*:culvert:s3cr3t-pw\n").chmod(0o600)
    work.write("services", f"[shop]\nhost=127.0.0.1\nport={port}\ndbname={postgres.name}\n")
    env = {"PGPASSFILE": "pgpass", "PGSERVICEFILE": "services", "PGUSER": "culvert"}
    reader = Reader(work, postgres, url="postgresql://?service=shop")
    reader.run("discover", env=env)
    reader.run("discover", env={**env, "PGSSLMODE": "require"}, code=1, error="not support SSL")


def test_a_read_through_a_transaction_pooler_leaves_its_connection_as_it_was(work, postgres):
    postgres.execute("CREATE TABLE t AS SELECT 1 AS id, now() AS at")
    with pooler(postgres, pool_size=1) as url:

        def session():
            with contextlib.closing(psycopg2.connect(url, application_name="app")) as connection:
                connection.autocommit = True
                cursor = connection.cursor()
                cursor.execute("SELECT pg_backend_pid(), json_agg(setting) FROM pg_settings")
                return cursor.fetchall()

        before = session()
        reader = Reader(work, postgres, url=url)
        reader.run("check", error="SUCCEEDED")
        assert reader.ids("t", cursor="at") == [1]
        assert reader.ids("t", cursor="at") == []
        assert session() == before
