"""Values keep themselves between Parquet and the databases, and other programs agree."""

import base64
import datetime
import json
import random
import struct
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.postgres_types import EXTREMES, create_table
from harness.scripted import scripted_source, stream


def records(work, path, *options):
    result = work.run("copy", path, "-", "--strict", *options)
    return [json.loads(line, parse_float=Decimal) for line in result.stdout.splitlines()]


def raw(kind, *counts):
    return pa.array(counts, pa.int64() if kind.bit_width == 64 else pa.int32()).cast(kind)


def same(kind, *values):
    return pa.array(values, kind), list(values)


PAIR = pa.struct([("a", pa.uint64()), ("b", pa.list_(pa.string()))])
UUID = uuid.UUID("123e4567-e89b-12d3-a456-426614174000")
# An array, and what records have for it.
ARRAYS = [
    same(pa.bool_(), True, False),
    same(pa.int8(), -128, 127),
    same(pa.uint8(), 255),
    same(pa.uint16(), 65535),
    same(pa.uint32(), 2**32 - 1),
    same(pa.int64(), -(2**63)),
    same(pa.uint64(), 2**64 - 1),
    (pa.array([0.1, float("nan")], pa.float32()), [Decimal("0.1"), "NaN"]),
    (pa.array([5e-324, float("-inf")]), [Decimal("5e-324"), "-Infinity"]),
    (pa.array([1.5], pa.float32()).cast(pa.float16()), [Decimal("1.5")]),
    same(pa.decimal32(5, 5), Decimal("-0.00001")),
    same(pa.decimal128(38, 10), Decimal("-" + "9" * 28 + "." + "9" * 10), Decimal("0.0000000001")),
    same(pa.decimal256(76, 38), Decimal("9" * 38 + "." + "9" * 38)),
    same(pa.string(), "", 'é😀"\\\n'),
    same(pa.large_string(), "a"),
    same(pa.string_view(), "long enough to be outside its view"),
    (pa.array(["x", "y"]).dictionary_encode(), ["x", "y"]),
    (pa.array([b"\0\xff"], pa.binary()), ["AP8="]),
    (pa.array([b"ab"], pa.binary(2)), ["YWI="]),
    (pa.array([UUID.bytes], pa.uuid()), [str(UUID)]),
    (raw(pa.date32(), -719162, 2932896), ["0001-01-01", "9999-12-31"]),
    (raw(pa.date64(), 86_400_000), ["1970-01-02"]),
    (raw(pa.time32("s"), 86399), ["23:59:59"]),
    (raw(pa.time64("ns"), 1), ["00:00:00.000000001"]),
    (raw(pa.timestamp("s"), -1), ["1969-12-31T23:59:59"]),
    (raw(pa.timestamp("ms", "Asia/Tokyo"), 1), ["1970-01-01T00:00:00.001+00:00"]),
    (raw(pa.timestamp("us"), 253402300799999999), ["9999-12-31T23:59:59.999999"]),
    (raw(pa.timestamp("ns", "UTC"), -1), ["1969-12-31T23:59:59.999999999+00:00"]),
    (raw(pa.duration("ms"), -1500), [Decimal("-1.5")]),
    same(pa.null(), None),
    same(pa.list_(pa.list_(pa.int32())), [[1, None], None, []], []),
    same(pa.large_list(PAIR), [{"a": 2**64 - 1, "b": ["x"]}, None]),
    same(pa.list_(pa.int8(), 2), [1, 2]),
    same(PAIR, {"a": None, "b": None}),
    (pa.array([[("k", 1), ("l", None)], []], pa.map_(pa.string(), pa.int8())),
     [{"k": 1, "l": None}, {}]),
    (pa.array([[(1, "v")]], pa.map_(pa.int8(), pa.string())), [[{"key": 1, "value": "v"}]]),
]  # fmt: skip


@pytest.mark.parametrize("store_schema", [True, False])
def test_every_arrow_type_is_read_exactly(work, local, store_schema):
    # Without Arrow's own schema, a duration is only an integer.
    arrays = [pair for pair in ARRAYS if store_schema or not pa.types.is_duration(pair[0].type)]
    columns = {
        f"c{n}": pa.chunked_array([array, pa.nulls(3 - len(array), array.type)])
        for n, (array, _) in enumerate(arrays)
    }
    local.put("t.parquet", columns, store_schema=store_schema)
    found = records(work, "lake/t.parquet")
    for n, (array, expected) in enumerate(arrays):
        assert [row[f"c{n}"] for row in found] == (expected + [None] * 3)[:3], array.type


def test_an_int96_keeps_both_its_range_and_its_nanoseconds(work, local):
    far = raw(pa.timestamp("us"), 253402300799999999, -62135596800000000)
    fine = raw(pa.timestamp("ns"), 1, -1)
    nested = pa.ListArray.from_arrays([0, 2, 2], fine)
    local.put("t.parquet", {"far": far, "in": nested}, use_deprecated_int96_timestamps=True)
    assert records(work, "lake/t.parquet") == [
        {
            "far": "9999-12-31T23:59:59.999999",
            "in": ["1970-01-01T00:00:00.000000001", "1969-12-31T23:59:59.999999999"],
        },
        {"far": "0001-01-01T00:00:00", "in": []},
    ]


def test_nested_values_get_child_tables(work, local, postgres):
    lines = pa.array([[{"a": 2**64 - 1, "b": ["x"]}, {"a": 1}], None], pa.list_(PAIR))
    local.put("t.parquet", {"id": [1, 2], "lines": lines, "to": [{"city": "Oslo"}, None]})
    work.run("copy", "lake/t.parquet", postgres.end, "--strict")
    assert postgres.rows("SELECT a, b FROM t_lines ORDER BY a") == [(1, None), (2**64 - 1, ["x"])]
    assert postgres.column("SELECT city FROM t_to") == ["Oslo"]


def test_duckdbs_files_are_read(work, duckdb):
    duckdb.execute(f"""COPY (
        SELECT '{UUID}'::uuid AS u, 'infinity'::timestamp AS t,
          INTERVAL '14 months 3 days 1.5 seconds' AS i,
          '{{"a":
          1}}'::json AS j, 12.50::decimal(4, 2) AS d, MAP {{'k': [1]}} AS m, 'a b' AS part)
        TO '{work.folder}/out' (FORMAT parquet, PARTITION_BY (part))""")
    assert records(work, "lake:out") == [
        {
            **{"u": str(UUID), "t": "infinity", "i": "P14M3DT1.500S", "j": {"a": 1}},
            **{"d": Decimal("12.50"), "m": {"k": [1]}, "part": "a b"},
        }
    ]


def test_postgres_goes_there_and_back_unchanged(work, lake, source, postgres):
    # A number of no stated size gets 20 digits before the point and 18 after it.
    numbers = ["9" * 20 + "." + "1" * 18, "-1.5", "100"]
    # Parquet counts from 1970, so its timestamps end 30 years before PostgreSQL's.
    times = ["4713-01-01 BC", "294246-12-31 23:59:59.999999", "infinity"]
    create_table(source, EXTREMES | {"numeric": numbers, "timestamp without time zone": times})
    work.connection(source.end, lake.end(), "out.yaml")
    work.connection(lake.end(), postgres.end, "back.yaml", defaults={"tables": "typed"})
    for file in ("out.yaml", "back.yaml"):
        work.run("sync", file, "--strict")
    columns = source.columns("t")
    assert {name: postgres.columns("t")[name] for name in columns} == columns
    for name, kind in columns.items():
        query = f"SELECT {name}::text FROM t ORDER BY id"
        assert postgres.rows(query) == source.rows(query), kind


TYPED = {
    "true": ("bool", "BOOLEAN"),
    "1::smallint": ("int16", "SMALLINT"),
    "1::bigint": ("int64", "BIGINT"),
    "12.50::numeric(10,2)": ("decimal128(10, 2)", "DECIMAL(10,2)"),
    "0.1::float8": ("double", "DOUBLE"),
    "'é'::text": ("string", "VARCHAR"),
    r"'\x00ff'::bytea": ("binary", "BLOB"),
    f"'{UUID}'::uuid": ("extension<arrow.uuid>", "UUID"),
    "'2024-01-31'::date": ("date32[day]", "DATE"),
    "'09:30'::time": ("time64[us]", "TIME"),
    "'2024-01-31 09:30:00.000001'::timestamp": ("timestamp[us]", "TIMESTAMP"),
    "'2024-01-31 09:30+02'::timestamptz": ("timestamp[us, tz=UTC]", "TIMESTAMP WITH TIME ZONE"),
    "'[1]'::jsonb": ("extension<arrow.json>", "JSON"),
}


def test_pyarrow_and_duckdb_read_the_right_types(work, source, duckdb):
    values = ", ".join(f"{value} AS c{n}" for n, value in enumerate(TYPED))
    source.execute(f"CREATE TABLE t AS SELECT {values}")
    work.run("copy", source.end, "t.parquet", "--strict")
    path = work.folder / "t.parquet"
    table = pq.read_table(path, arrow_extensions_enabled=True).drop_columns("_airbyte_meta")
    described = duckdb.rows(f"DESCRIBE SELECT * EXCLUDE (_airbyte_meta) FROM '{path}'")
    kinds = zip(map(str, table.schema.types), (row[1] for row in described), strict=True)
    assert list(kinds) == list(TYPED.values())
    expected = [*source.rows("SELECT * FROM t")[0]]
    expected[6:8], expected[-1] = [b"\0\xff", UUID], "[1]"
    assert list(table.to_pylist()[0].values()) == expected
    assert list(duckdb.rows(f"FROM '{path}'")[0]) == [*expected, None]
    assert pq.read_metadata(path).row_group(0).column(0).compression == "ZSTD"


def test_a_value_that_does_not_fit_is_noted_and_the_note_travels_on(work, local, sqlite):
    read = "record(id='n/a', name='Ann', extra=1); record(id=2, _airbyte_meta='theirs')"
    fields = {"id": "integer", "name": "string", "_airbyte_meta": "string"}
    work.connection(scripted_source(work, read, [stream(fields=fields)]).end(), local.end())
    work.run("sync", "--strict", code=1, error="undeclared_fields")
    assert not local.files("users")
    assert work.run("sync", "--json").warnings == ["undeclared_fields", "changed_values"]
    first, second = local.rows("users")
    notes = json.loads(first["_airbyte_meta_"])["changes"]
    assert {(note["field"], note["value"]) for note in notes} == {("id", "n/a"), ("extra", "1")}
    assert first["id"] is None and second["_airbyte_meta"] == "theirs"

    assert work.run("copy", "lake:lake", sqlite.end, "--json").warnings == ["changed_values"]
    assert "n/a" in sqlite.value("SELECT max(_airbyte_meta) FROM users")
    work.run("copy", "lake:lake", "without.db", "--exclude=id", "--strict")


def test_a_damaged_file_is_an_error_and_changes_nothing(work, local, sqlite):
    work.write("t.csv", "id,v\n" + "".join(f"{n},{n * n}x\n" for n in range(500)))
    work.run("copy", "t.csv", "t.parquet")
    work.run("copy", "t.parquet", sqlite.end)
    whole = (work.folder / "t.parquet").read_bytes()
    pages_end = len(whole) - 8 - struct.unpack("<I", whole[-8:-4])[0]
    flipped = whole[:100] + bytes([whole[100] ^ 1]) + whole[101:]
    for content in [
        b"",
        b"id\n1\n",
        whole[:-9],
        whole[: pages_end // 2] + whole[pages_end:],
        flipped,
    ]:
        work.write("t.parquet", content)
        work.run("copy", "t.parquet", sqlite.end, code=1, error="t.parquet is damaged")
    chance = random.Random(21)
    for _ in range(15):
        broken = bytearray(whole)
        broken[chance.randrange(pages_end, len(whole) - 8)] = chance.randrange(256)
        work.write("t.parquet", bytes(broken))
        result = work.run("copy", "t.parquet", "-", code=None)
        assert result.code == 0 or "t.parquet" in result.stderr, result.stderr
    assert sqlite.count("t") == 500


def test_a_column_that_is_not_selected_is_not_read(work, local):
    noise = base64.b64encode(random.Random(1).randbytes(3000)).decode()
    table = {"day": [datetime.date(2024, 1, 31)], "secret": [noise]}
    local.put("t.parquet", table, write_page_checksum=True, compression="none")
    local.put("t.parquet", local.get("t.parquet").replace(noise[-20:].encode(), b"x" * 20))
    work.run("copy", "lake/t.parquet", "-", code=1, error="is damaged")
    assert records(work, "lake/t.parquet", "--exclude=secret") == [{"day": "2024-01-31"}]
