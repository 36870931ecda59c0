"""Types and values on their way from one kind of database into another."""

import json

from harness.databases import DESTINATIONS, Sqlite
from harness.loading import shown
from harness.postgres_types import EXTREMES, create_table
from harness.programs import public_data

# Values that every destination can hold, with the types that MySQL and DuckDB give them.
COMMON = {
    "boolean": (["t", "f"], "tinyint(1)", "BOOLEAN"),
    "smallint": (["-32768"], "smallint", "SMALLINT"),
    "integer": (["2147483647"], "int", "INTEGER"),
    "bigint": (["-9223372036854775808"], "bigint", "BIGINT"),
    "numeric": (["12345678901234567890.123456789012345678"], "decimal(65,30)", "DECIMAL(38,18)"),
    "numeric(10,2)": (["-99999999.99", "0.1"], "decimal(10,2)", "DECIMAL(10,2)"),
    "numeric(38,0)": (["9" * 38], "decimal(38,0)", "DECIMAL(38,0)"),
    "real": (["0.1", "3.4028235e38"], "double", "DOUBLE"),
    "double precision": (["1.7976931348623157e308", "5e-324"], "double", "DOUBLE"),
    "text": (EXTREMES["text"], "longtext", "VARCHAR"),
    "character varying(5)": (["", "😀bc  "], "varchar(5)", "VARCHAR"),
    "bytea": (["\\x", "\\x" + bytes(range(256)).hex()], "longblob", "BLOB"),
    "date": (["0001-01-01", "9999-12-31"], "date", "DATE"),
    "time": (["23:59:59.999999"], "time(6)", "TIME"),
    "timestamp": (["1969-12-31 23:59:59.000001"], "datetime(6)", "TIMESTAMP"),
    "timestamptz": (["2040-01-01 00:00:00.5+07"], "datetime(6)", "TIMESTAMP WITH TIME ZONE"),
    "uuid": (EXTREMES["uuid"], "char(36)", "UUID"),
    "jsonb": (['{"a": [1.5, null]}', "null", '"12"'], "longtext", "JSON"),
    "interval": (["1 day"], "longtext", "VARCHAR"),
}


def test_common_types_arrive_exactly_and_in_fitting_columns(work, source, mysql, duckdb):
    create_table(source, {kind: values for kind, (values, *_) in COMMON.items()})
    for place, destination in enumerate([mysql, duckdb], 1):
        assert work.run("copy", source.end, destination.end, "--json").warnings == []
        types = destination.columns("t")
        for index, (kind, expected) in enumerate(COMMON.items()):
            assert types[f"c{index}"] == expected[place], kind
            query = f"SELECT c{index} FROM t ORDER BY id"
            if kind != "interval":
                assert shown(destination, query) == shown(source, query), kind


def test_every_type_has_the_same_hash_everywhere_and_no_silent_loss(work, source, request):
    create_table(source, EXTREMES)
    hashes = set()
    for kind in DESTINATIONS:
        destination = request.getfixturevalue(kind)
        result = work.run("copy", source.end, destination.end, "--json")
        assert result.warnings == ([] if kind == "postgres" else ["changed_values"])
        hashes.add(tuple(destination.column("SELECT _airbyte_t_hash_id FROM t ORDER BY id")))

        names = [name for name in source.columns("t") if name != "id"]
        nulls = f"SELECT {', '.join(f'{name} IS NULL' for name in names)} FROM t ORDER BY id"
        notes = destination.texts("SELECT _airbyte_meta FROM t ORDER BY id")
        rows = zip(source.rows(nulls), destination.rows(nulls), notes, strict=True)
        for sent, stored, (meta,) in rows:
            lost = {name for name, a, b in zip(names, sent, stored, strict=True) if a != b}
            changes = json.loads(meta)["changes"] if meta else []
            assert lost == {note["field"] for note in changes if note["change"] == "NULLED"}
    assert len(hashes) == 1


def test_chinook_arrives_whole(work, warehouse):
    original = Sqlite(work.write("c.db", (public_data("chinook") / "chinook.sqlite").read_bytes()))
    assert work.run("copy", original.end, warehouse.end, "--json").warnings == []
    for table in map(str.lower, original.tables()):
        columns = original.columns(table)
        in_iso = (f"replace({n}, ' ', 'T')" if t == "DATETIME" else n for n, t in columns.items())
        query = f"SELECT {{}} FROM {table} ORDER BY 1, 2"
        assert shown(warehouse, query.format(", ".join(columns))) == shown(
            original, query.format(", ".join(in_iso))
        )
    if warehouse.kind != "sqlite":
        assert warehouse.columns("invoice")["total"].lower().endswith("(10,2)")
        assert str(warehouse.value("SELECT sum(total) FROM invoice")) == "2328.60"


def test_sqlite_passes_on_a_declared_size_only_if_its_values_keep_to_it(work, sqlite, duckdb):
    sqlite.execute("""
        CREATE TABLE t (a decimal(4, 2), b decimal(4, 2), c decimal(4, 2), d real);
        INSERT INTO t VALUES (99.99, 1.234, 100, 1e30)
    """)
    assert work.run("copy", sqlite.end, duckdb.end, "--json").warnings == []
    types = list(duckdb.columns("t").values())[:4]
    assert types == ["DECIMAL(4,2)", "DECIMAL(38,18)", "DECIMAL(38,18)", "DOUBLE"]


def test_a_blob_from_sqlite_stays_a_blob(work, warehouse):
    source = Sqlite(work.folder / "source.db")
    source.execute("CREATE TABLE t (b BLOB); INSERT INTO t VALUES (x'00ff')")
    work.run("copy", source.end, warehouse.end)
    assert bytes(warehouse.value("SELECT b FROM t")) == b"\x00\xff"
