"""`rename`, `naming`, `types`, `add`, `flatten`, placeholders and `on_schema_change`."""

import json

import pytest

from harness.databases import Postgres
from harness.scripted import scripted_source, stream

ADDRESS = {
    "type": "object",
    "properties": {"cityName": {"type": "string"}, "zip": {"type": "integer"}},
}
LINE = {"type": "object", "properties": {"SKU": {"type": "string"}, "shipTo": ADDRESS}}
FIELDS = {
    "orderID": "integer",
    "updatedAt": "string",
    "amt": "string",
    "eMail": "string",
    "address": ADDRESS,
    "lineItems": {"type": "array", "items": LINE},
}
ORDER = {
    "orderID": 1,
    "updatedAt": "2024-01-31T09:30:00Z",
    "amt": "012.50",
    "eMail": "a@example.com",
    "address": {"cityName": "Leeds", "zip": 123},
    "lineItems": [{"SKU": "x", "shipTo": {"cityName": "York"}}],
}
SHAPE = {
    "naming": "snake_case",
    "flatten": True,
    "rename": {"amt": "amount", "address.cityName": "town"},
    "types": {"amt": "decimal(10,2)", "address.zip": "text", "updatedAt": "timestamp_tz"},
    "add": {"tenant": "'); DROP TABLE x; --", "batch": 7},
    "hash": ["eMail"],
}


def connect(work, destination, settings, fields=FIELDS, record=ORDER, **more):
    source = scripted_source(
        work, f"record('SalesOrders', **{record!r})", [stream("SalesOrders", fields)]
    )
    work.connection(source.end(), destination, defaults=settings, hash_secret="pepper", **more)


def test_every_setting_composes_with_keys_cursors_hashes_and_children(work, warehouse):
    keyed = {
        "read": "incremental",
        "write": "dedup_history",
        "key": ["orderID"],
        "cursor": "updatedAt",
    }
    for time in ("2024-01-31T09:30:00Z", "2024-02-01T00:00:00+02:00"):
        connect(work, warehouse.end, SHAPE | keyed, record=ORDER | {"updatedAt": time})
        assert work.run("sync", "--json").warnings == []
    [(*row, amount, mail)] = warehouse.rows(
        "SELECT order_id, town, address_zip, tenant, batch, amount, e_mail FROM sales_orders"
    )
    assert row == [1, "Leeds", "123", SHAPE["add"]["tenant"], 7]
    assert (float(amount), len(mail)) == (12.5, 64)
    assert warehouse.rows("SELECT sku, ship_to_city_name FROM sales_orders_line_items") == [
        ("x", "York")
    ]
    assert warehouse.count("sales_orders_scd") == 2
    assert "sales_orders_address" not in warehouse.tables()

    connect(
        work, warehouse.end, SHAPE | keyed | {"rename": {"amt": "sum", "address.cityName": "town"}}
    )
    work.run("sync", code=2, error="its stored field 'amount' is now named 'sum'")
    connect(work, warehouse.end, SHAPE | keyed | {"exclude": ["amt"]})
    work.run("sync", code=2, error="its stored field 'amount' is now excluded")
    work.run("reset", "--yes")
    assert warehouse.count("sales_orders") == 0


def test_any_destination_gets_the_same_shape(work):
    connect(work, "-", SHAPE | {"hash": [], "exclude": ["eMail"]})
    assert json.loads(work.run("sync").stdout) == {
        "order_id": 1,
        "updated_at": "2024-01-31T09:30:00+00:00",
        "amount": 12.5,
        "town": "Leeds",
        "address_zip": "123",
        "line_items": [{"sku": "x", "ship_to_city_name": "York"}],
        **SHAPE["add"],
    }


@pytest.mark.parametrize(
    ("settings", "code", "error"),
    [
        (
            {"rename": {"amt": "eMail"}},
            2,
            "the field 'amt' and the field 'eMail' would both be named",
        ),
        ({"rename": {"amt": "order_id"}, "naming": "snake_case"}, 2, "both be named 'order_id'"),
        ({"add": {"amt": 1}}, 2, "and the 'amt' of `add:` would both be named"),
        ({"rename": {"amts": "x"}}, 2, "has no field 'amts'. Did you mean 'amt'?"),
        ({"types": {"amt": "money"}}, 2, "the type of 'amt' must be text, integer"),
        (
            {"types": {"amt": "integer"}},
            1,
            "makes 'amt' of type integer, but a record has \"012.50\"",
        ),
        ({"types": {"amt": "decimal(2,1)"}}, 1, "makes 'amt' of type decimal(2,1)"),
        (
            {"rename": {"amt": "surprise"}},
            1,
            "the undeclared field 'surprise', which would replace",
        ),
        ({"table": "{tenant}_{stream}"}, 2, "unknown placeholder {tenant}"),
        ({"table": "{namespace}_{stream}"}, 2, "it has no namespace"),
        ({"schema": "raw"}, 2, "this destination takes no `schema:`"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(work, sqlite, settings, code, error):
    connect(work, sqlite.end, {})
    work.run("sync")
    before = sqlite.tables(), sqlite.rows("SELECT * FROM salesorders")
    connect(work, sqlite.end, settings, record=ORDER | {"surprise": 1})
    work.run("sync", code=code, error=error)
    assert (sqlite.tables(), sqlite.rows("SELECT * FROM salesorders")) == before


def test_an_overwrite_follows_new_names_and_leaves_no_old_column(work, warehouse):
    work.write("people.csv", "Name,homeTown,Age\nAnn,Leeds,007\n")
    for settings in ({}, {"naming": "snake_case", "rename": {"Age": "years"}, "add": {"n": 1}}) * 2:
        work.connection("people.csv", warehouse.end, defaults=settings)
        for _ in range(2):
            assert work.run("sync", "--json").warnings == []
    assert {c for c in warehouse.columns("people") if c[0] != "_"} == {
        "name",
        "home_town",
        "years",
        "n",
    }
    assert warehouse.rows("SELECT name, home_town, years FROM people") == [("Ann", "Leeds", "007")]


def test_a_rename_keeps_a_column_whose_field_the_source_has_renamed(work, sqlite):
    append = {"write": "append"}
    connect(work, sqlite.end, append, {"amt": "integer"}, {"amt": 1})
    work.run("sync")
    connect(work, sqlite.end, append | {"rename": {"sum": "amt"}}, {"sum": "integer"}, {"sum": 2})
    work.run("sync", "--accept-schema", "--strict")
    assert sqlite.column("SELECT amt FROM salesorders ORDER BY 1") == [1, 2]


@pytest.mark.parametrize("by", ["table", "schema"])
def test_two_tenants_share_a_warehouse_and_a_file(work, server, warehouse, by):
    if (by, warehouse.kind) == ("schema", "sqlite"):
        pytest.skip("SQLite has no schemas")
    # A schema is a database of the whole server in MySQL.
    tag = getattr(warehouse, "name", "t")
    place = (
        {"table": "${TENANT}_{stream}"}
        if by == "table"
        else {"schema": tag + "_${TENANT}_{namespace}"}
    )
    settings = {"read": "incremental", "cursor": "id", "add": {"tenant": "${TENANT}"}, **place}
    work.connection("${URL}", warehouse.end, name="${TENANT}", defaults=settings)
    tables = {}
    for number, tenant in enumerate(["acme", "zenith"], start=1):
        shop = Postgres(server)
        shop.execute(
            f"CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES ({number})"
        )
        env = {"TENANT": tenant, "URL": shop.end}
        assert work.run("sync", "--json", env=env).warnings == []
        shop.execute("INSERT INTO orders VALUES (9)")
        [result] = work.run("sync", "--json", env=env).json["streams"]
        tables[tenant] = next(name for name in result["tables"] if "_airbyte" not in name)
        assert tables[tenant].endswith(
            f"{tenant}_orders" if by == "table" else f"{tenant}_public.orders"
        )
    work.run("reset", "--yes", env=env)
    assert warehouse.rows(f"SELECT id, tenant FROM {tables['acme']} ORDER BY id") == [
        (1, "acme"),
        (9, "acme"),
    ]
    assert warehouse.rows(f"SELECT id FROM {tables['zenith']}") == []


@pytest.mark.parametrize("destination", ["out.db", "out/"])
def test_schema_changes_are_shown_kept_and_can_stop_a_run(work, destination):
    def offer(streams, policy):
        source = scripted_source(work, "record(id=1)", streams)
        settings = {"exclude": ["ssn*"]}
        work.connection(source.end(), destination, defaults=settings, on_schema_change=policy)

    def changes(result):
        return [tuple(each.values()) for each in result["schema_changes"]]

    offer([stream(fields={"id": "integer", "old": "string", "ssn": "string"})], "fail")
    assert changes(work.run("sync", "--json").json) == []
    later = [
        stream(fields={"id": "number", "address": ADDRESS, "ssn2": "string"}),
        stream("orders"),
    ]
    expected = [
        ("users", "added", "address", None, "json"),
        ("users", "gone", "old", "text", None),
        ("users", "retyped", "id", "integer", "number"),
        ("orders", "new_stream", None, None, None),
    ]
    offer(later, "fail")
    for _ in range(2):
        refused = work.run("sync", "--json", code=2, error="'id' changed from integer to number")
        assert changes(refused.json) == expected
    work.run("sync", "--dry-run", code=2, error="--accept-schema")
    assert "new_stream" in work.run("sync", "--dry-run", "--accept-schema").stdout
    assert work.run("sync", "--accept-schema", "--json").warnings == []
    assert changes(work.run("history", "--json").json["runs"][0]) == expected
    assert changes(work.run("sync", "--json").json) == []

    offer(later[:1] + [stream("orders", {"id": "integer"})], "apply")
    assert work.run("sync", "--json", error="'name' is gone").warnings == ["schema_changed"]
    assert work.run("sync", "--json").warnings == []


def test_types_cannot_merge_keys_or_disorder_a_cursor(work, sqlite):
    fields, keyed = (
        {"id": "string", "at": "integer"},
        {"read": "incremental", "key": ["id"], "cursor": "at"},
    )
    for types, key, code, error in [
        ({"at": "text"}, "7", 2, "'at' is the cursor, and as text 9 would come after 10"),
        ({"id": "integer"}, "007", 1, 'of type integer, but a record has "007"'),
        ({"id": "integer"}, "7", 0, None),
        ({}, "7", 2, "its `types` changed"),
    ]:
        connect(work, sqlite.end, keyed | {"types": types}, fields, {"id": key, "at": 1})
        work.run("sync", code=code, error=error)
