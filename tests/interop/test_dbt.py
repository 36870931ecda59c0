"""Builds `culvert dbt` projects with real dbt, and compares the models with Culvert's tables.

The models share no code with the destination, so each checks the other.
"""

import collections
import json
import os
import random
import subprocess

import pytest

from harness.databases import Postgres, quote
from harness.loading import record, schema_of
from harness.postgres import PASSWORD
from harness.scripted import scripted_source, stream
from packages import virtualenv

SCHEMA = "dbt_test"
NUMBERS = [0, -7, "42", 12.0, "4E+2", 1.5, "1.50", "-0.0", "00501", 2**63, -(2**63), " 1", "1e-7"]
MOMENTS = [
    *("2024-02-29", "2023-02-29", "2024-03-01T00:00:00Z", "2024-01-02 03:04:05.670", "tomorrow"),
    *("2024-01-01t02:00+0730", "2024-12-31T23:59:59.9999999 UTC", "2024-01-01T24:00:00"),
    *("0044-03-15T00:00:00-01 BC", "0001-01-01T00:00+01:00", "12345-01-01", "0000-01-01"),
    *("01:02", "23:59:59.1234567890", "24:00:00", "24:00:01", "09:30:00-03:00:15", "09:30+16"),
    *("09:30Z", "-infinity", "2024-01-01T00:00:60", "2024-01-0110:00", "T10:00", "2024-01-01T"),
    *("2024-01-01T00:00:00.1234567891", "2024-01-01T00:00:00.000", "2024-01-01Z"),
]
OTHERS = [
    *(None, "", True, "FALSE", "1", "NaN", "-Infinity", "a-b\\N", "é\t\"'\x01\x7f😀", "1e999999"),
    *({"a": [1, "\n\x1f"], "bb": None, "é": {}}, [], [[1], "x"]),
]
KINDS = "boolean integer number string date time time_tz timestamp timestamp_tz any object".split()
ORDER = {
    "id": "integer",
    "at": "integer",
    "note": "string",
    "buyer": {"name": "string", "address": {"zip": "integer"}},
    "lines": [{"sku": "string", "parts": [[{"weight": "number"}]]}],
}
CHANGE = {**ORDER, "_ab_cdc_lsn": "integer", "_ab_cdc_deleted_at": "timestamp_tz"}
BY_CURSOR = {"read": "incremental", "cursor": "at", "key": ["id"]}
MODES = {
    "replaced": (ORDER, {}),
    "appended": (ORDER, {"write": "append"}),
    "latest": (ORDER, BY_CURSOR),
    "versions": (ORDER, {**BY_CURSOR, "write": "dedup_history", "key": ["id", "buyer.name"]}),
    "shaped": (
        ORDER,
        {**BY_CURSOR, "write": "dedup_history", "flatten": True, "add": {"tenant": "acme"}}
        | {"rename": {"id": "number"}, "filter": {"at": {"ne": 2}}},
    ),
    "snapshots": (ORDER, {"write": "dedup_history", "key": ["id"]}),
    "latest_changes": (CHANGE, BY_CURSOR),
    "changes": (CHANGE, {**BY_CURSOR, "write": "dedup_history"}),
}


class Warehouse:
    def __init__(self, work, postgres):
        self.work = work
        self.postgres = postgres

    def connect(self, shapes, destination=None, **settings):
        catalog = [stream(name, json_schema=schema_of(shape)) for name, shape in shapes.items()]
        source = scripted_source(self.work, "print(open('lines').read())", catalog)
        self.work.connection(source.end(), destination or self.postgres.end, **settings)

    def sync(self, lines):
        self.work.write("lines", "\n".join(lines))
        self.work.run("sync")

    def generate(self):
        self.work.run("dbt", "--out", "project")

    def dbt(self, *arguments, code=0):
        environment = {
            **os.environ,
            "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
            "PGHOST": "127.0.0.1",
            "PGPORT": str(self.postgres.server.port),
            "PGDATABASE": self.postgres.name,
            "PGUSER": "culvert",
            "PGPASSWORD": PASSWORD,
        }
        result = subprocess.run(
            [virtualenv("dbt-postgres") / "dbt", "--warn-error", "--no-use-colors", *arguments],
            cwd=self.work.folder / "project",
            env=environment,
            capture_output=True,
            text=True,
        )
        assert result.returncode == code, result.stdout[-8000:] + result.stderr
        return result.stdout

    def content(self, schema, table):
        """The columns with their types, and the rows as text."""
        name = f"{quote(schema)}.{quote(table)}"
        columns = self.postgres.rows(
            "SELECT attname, format_type(atttypid, atttypmod), attcollation FROM pg_attribute"
            " WHERE attrelid = %s::regclass AND attnum > 0 ORDER BY attnum",
            name,
        )
        values = {c: f"{quote(c)}::text" for c, *_ in columns if c != "_airbyte_normalized_at"}
        if table == "snapshots_scd":
            # The time of a sync is not in the raw table. Unlike these records', it is recent.
            values["_airbyte_end_at"] = (
                "CASE WHEN _airbyte_end_at > now() - interval '1 hour' THEN 'a sync'"
                " ELSE _airbyte_end_at::text END"
            )
        rows = self.postgres.rows(f"SELECT {', '.join(values.values())} FROM {name}")
        rows = [dict(zip(values, row, strict=True)) for row in rows]
        return columns, sorted(rows, key=lambda row: (row["_airbyte_ab_id"], str(row)))

    def compare(self, schema="public"):
        """Returns the number of rows in each table."""
        counts = {}
        for table in self.postgres.column(
            r"SELECT tablename FROM pg_tables WHERE schemaname = %s AND tablename !~ '^_airbyte'",
            schema,
        ):
            columns, rows = self.content(schema, table)
            model_columns, model_rows = self.content(SCHEMA, table)
            assert model_columns == columns, table
            for model_row, row in zip(model_rows, rows, strict=False):
                assert model_row == row, table
            assert len(model_rows) == len(rows), table
            counts[table] = len(rows)
        return counts


@pytest.fixture
def warehouse(work, postgres):
    return Warehouse(work, postgres)


def orders(rng, name, sync):
    """Few keys, positions and values, so that repeats, late arrivals and returns are common."""
    for number in range(40 if name != "snapshots" else 14):
        lines = [{"sku": "a", "parts": [[{"weight": 1.5}, None], [{"weight": "?"}]]}, 7, {}]
        data = {
            "id": rng.randrange(8),
            "at": rng.choice([None, 1, 2, sync + 2]) if name != "snapshots" else 1,
            "buyer": {"name": "Ann", "address": {"zip": 1}},
            **rng.choice([{"note": "a", "lines": lines}, {"note": "b", "lines": {"sku": "b"}}, {}]),
        }
        if "changes" in name:
            data["_ab_cdc_lsn"] = rng.randrange(sync + 2)
            data["_ab_cdc_deleted_at"] = rng.choice([None, None, "2024-01-01T00:00:00Z"])
        yield record(name, data, emitted_at=1_700_000_000_000 + sync * 1000 + number)


def test_every_mode_agrees_over_several_syncs(warehouse):
    rng = random.Random(1)
    warehouse.connect(
        {name: shape for name, (shape, _) in MODES.items()},
        streams={name: dict(settings) for name, (_, settings) in MODES.items()},
    )
    runs = {0: ["run"], 1: ["run"], 4: ["build"], 5: ["run", "--full-refresh"]}
    compared = collections.Counter()
    for sync in range(6):
        warehouse.sync([line for name in MODES for line in orders(rng, name, sync)])
        if sync == 0:
            warehouse.generate()
        if sync in runs:
            warehouse.dbt(*runs[sync])
            compared.update(warehouse.compare())
    assert len(compared) == 42
    assert all(compared.values()), compared


def test_every_value_agrees_in_every_type(warehouse):
    warehouse.connect({"samples": {kind: kind for kind in KINDS}})
    values = NUMBERS + MOMENTS + OTHERS
    compact = {"separators": (",", ":"), "ensure_ascii": False}
    warehouse.sync(
        [record("samples", json.dumps(dict.fromkeys(KINDS, v), **compact)) for v in values]
    )
    warehouse.generate()
    warehouse.dbt("build")
    assert warehouse.compare() == {"samples": len(values)}


def test_a_postgres_source_keeps_its_types(work, server, warehouse):
    shop = Postgres(server)
    shop.execute(r"""
        CREATE TABLE items AS SELECT 1 AS id, 1.50::numeric(10, 2) AS price, 0.1::real AS share,
            'ab'::char(4) AS code, gen_random_uuid() AS uuid, '\x00ff'::bytea AS bytes,
            interval '1 year -2 days' AS span, 'null'::jsonb AS nothing, '[1.10]'::json AS list,
            ARRAY[['a"\', NULL], ['', 'NULL']] AS grid, '[2:2]={7}'::int[] AS shifted,
            ARRAY['\x01'::bytea] AS blobs, ARRAY[box '1,1,0,0', box '2,2,0,0'] AS boxes,
            ARRAY['{"a": 1}'::jsonb] AS documents, '12.5'::money AS cash, B'101'::bit(3) AS bits,
            '24:00'::time AS closing, '2024-01-31 09:30:00.000001+02'::timestamptz AS seen;
        INSERT INTO items (id) VALUES (2);
        ALTER TABLE items ADD PRIMARY KEY (id);
    """)
    work.connection(shop.end, warehouse.postgres.end)
    work.run("sync")
    warehouse.generate()
    warehouse.dbt("build")
    assert warehouse.compare() == {"items": 2}

    assert "PASS freshness of public.items" in warehouse.dbt("source", "freshness")
    warehouse.postgres.execute("UPDATE items SET id = 1, _airbyte_emitted_at = '2020-01-01'")
    assert "STALE freshness of public.items" in warehouse.dbt("source", "freshness", code=1)
    assert "FAIL 1 source_unique_public_items" in warehouse.dbt("test", code=1)


def test_names_stay_text(warehouse):
    names = ["{{ 1 / 0 }}", "{% raw %}", "{#", 'a"b', "it's", "a\\", "; --", "%s", "@model@", "$$"]
    names += ["line\r\nbreak", "\u2028\x85", "Größe", "select", "with", "_airbyte_hashable", "hash"]
    schema = 'Odd "{{ schema }}"'
    shape = {**dict.fromkeys(names, "integer"), "{{ nested }}": [dict.fromkeys(names, "date")]}
    warehouse.connect(
        {"{{ Größe }}": shape, "order": shape},
        {"connector": "postgres", "config": {**warehouse.postgres.config, "schema": schema}},
        streams={
            "order": {"key": names[:6]},
            "{{ Größe }}": {
                **BY_CURSOR,
                "write": "dedup_history",
                "key": names[:4],
                "cursor": "{#",
            },
        },
    )
    for number in range(2):
        data = {**dict.fromkeys(names, number), "{{ nested }}": [dict.fromkeys(names, "never")]}
        warehouse.sync([record("{{ Größe }}", data), record("order", data)])
        warehouse.generate()
        warehouse.dbt("build")
    assert sorted(warehouse.compare(schema).values()) == [1, 1, 2, 2, 2]


def test_raw_tables_become_typed_ones_by_models_that_can_be_edited(work, warehouse):
    long = "x" * 60
    warehouse.connect(
        {
            "users": {"name": "string", "pets": [{"age": "integer"}]},
            "users_ab1": ORDER,
            long: ORDER,
        },
        defaults={"tables": "raw", "write": "append"},
    )
    warehouse.sync([record("users", {"name": "Ann", "pets": [{"age": "3"}]})])
    warehouse.generate()
    model = work.folder / "project/models/users/users_ab2.sql"
    model.write_text(model.read_text().replace(' as "name"', " || '!' as \"name\""))
    warehouse.dbt("build")
    assert warehouse.postgres.rows(
        f"SELECT name, age FROM {SCHEMA}.users JOIN {SCHEMA}.users_pets"
        " ON _airbyte_users_foreign_hash_id = _airbyte_users_hash_id"
    ) == [("Ann!", 3)]


def test_models_never_replace_the_loaded_tables(work, warehouse):
    warehouse.connect({"users": {"name": "string"}})
    warehouse.sync([record("users", {"name": "Ann"})])
    warehouse.generate()
    profile = work.folder / "project/profiles.yml"
    profile.write_text(profile.read_text().replace(f"schema: {SCHEMA}", "schema: public"))
    table = warehouse.postgres.value("SELECT 'users'::regclass::oid")
    assert "Give the profile another schema" in warehouse.dbt("run", code=2)
    assert warehouse.postgres.value("SELECT 'users'::regclass::oid") == table
