"""The MySQL source gives exact values, and the same from a query as from the log."""

import base64
import datetime
import json
import random
import re
import uuid
from decimal import Decimal

import pytest

from harness.mysql import MYSQL_BIN
from harness.mysql_source import Replica
from harness.mysql_types import EXTREMES, LENIENT, ODD_DATES, create_table, fill_table
from harness.sources import Reader

ALL = EXTREMES | ODD_DATES


def record_texts(reader, *names):
    """As the source wrote them, without the fields of the log."""
    reader.read(*names)
    found = re.findall(r'"data":(\{.*),"_ab_cdc_cursor"', reader.output)
    return [text + "}" for text in found]


def test_a_value_reads_the_same_from_the_log_as_from_a_query(work, origin):
    create_table(origin, ALL)
    count = fill_table(origin, ALL)
    reader = Reader(work, origin, replication="cdc")
    queried = record_texts(reader, "t")
    records = [json.loads(text, parse_float=Decimal) for text in queried]
    for number, (kind, pairs) in enumerate(ALL.items()):
        found = [record.get(f"c{number}", "absent") for record in records]
        assert found[: len(pairs)] == [value for _, value in pairs], kind
        assert not pairs or found[-1] == ("absent" if kind == "json" else None), kind

    origin.execute("DELETE FROM t")
    fill_table(origin, ALL)
    assert record_texts(reader, "t")[count:] == queried and not reader.warnings


def test_a_query_keeps_its_columns_types(work, origin):
    create_table(origin, ALL)
    fill_table(origin, ALL)
    names = ", ".join(origin.columns("t"))
    reader = Reader(work, origin, queries={"q": f"SELECT {names} FROM t ORDER BY id; "})
    query = {"sql": reader.config["queries"]["q"]}
    assert reader.read("q", selection=query) == reader.read("t")


def load_both_ways(work, origin, warehouse, types, /, *warnings, **settings):
    """Rows from 100 on come from the log."""
    create_table(origin, types)
    fill_table(origin, types)
    replica = Replica(work, origin, warehouse)
    replica.top["defaults"] |= settings
    replica.sync(*warnings)
    fill_table(origin, types, first_id=100)
    replica.sync(*warnings)
    assert replica.run("compare").json["status"] == "succeeded"


@pytest.mark.parametrize("local_infile", [1, 0])
def test_every_type_goes_from_mysql_to_mysql_unchanged(work, origin, mysql, local_infile):
    with mysql.server.setting(local_infile=local_infile):
        load_both_ways(work, origin, mysql, ALL)
    exact = {"float": "{} + 0e0", "timestamp": "unix_timestamp({})", "inet": "CAST({} AS char)"}
    for number, kind in enumerate(ALL):
        spelling = next((sql for word, sql in exact.items() if kind.startswith(word)), "{}")
        query = f"SELECT {spelling.format(f'c{number}')} FROM t ORDER BY id"
        assert mysql.rows(query) == origin.rows(query), kind
    kept = {
        "bigint unsigned",
        "float",
        "bit(13)",
        "time(4)",
        "datetime(3)",
        "timestamp(6)",
        "point",
    }
    assert kept <= {re.sub(r"int\(\d+\)", "int", kind) for kind in mysql.columns("t").values()}


def as_in_record(value, expected):
    """What Python's drivers give, in the spelling of `expected`."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.date):
        return expected if value == type(value).fromisoformat(expected) else value
    if isinstance(value, float):
        return Decimal(repr(value))
    return str(value) if isinstance(value, uuid.UUID) else value


@pytest.mark.parametrize("name", ["postgres", "duckdb"])
def test_every_type_arrives_exactly(work, origin, request, name):
    warehouse = request.getfixturevalue(name)
    # DuckDB's decimals end at 38 digits.
    types = {f"c{list(EXTREMES).index('decimal(65,30)')}": "text"} if name == "duckdb" else {}
    load_both_ways(work, origin, warehouse, EXTREMES, schema="public", types=types)
    for number, (kind, pairs) in enumerate(EXTREMES.items()):
        as_text = kind == "json" or re.match(r"time\b", kind)
        column = f"CAST(c{number} AS text)" if as_text else f"c{number}"
        for first in (0, 100):
            values = warehouse.column(f"SELECT {column} FROM t WHERE id >= {first} ORDER BY id")
            for value, (_, expected) in zip(values, pairs, strict=False):
                if kind == "json" or f"c{number}" in types:
                    value = json.loads(value, parse_float=Decimal)
                assert as_in_record(value, expected) == expected, kind


def test_a_date_that_no_calendar_has_is_kept_in_a_note(work, origin, postgres):
    load_both_ways(work, origin, postgres, ODD_DATES, "changed_values", schema="public")
    notes = "SELECT c0, _airbyte_meta -> 'changes' -> 0 ->> 'value' FROM t WHERE id %% 100 = %s"
    assert postgres.rows(notes, 2) == [(None, "2024-02-30")] * 2


def random_json(chance, depth=0):
    kind = chance.randrange(8 if depth < 3 else 6)
    size = chance.randrange(5)
    if kind == 6:
        return [random_json(chance, depth + 1) for _ in range(size)]
    if kind == 7:
        return {f"k{chance.randrange(99)}é\n": random_json(chance, depth + 1) for _ in range(size)}
    return [
        chance.choice([None, True, False, -0.0, 2**64 - 1]),
        chance.randrange(-(2 ** chance.randrange(64)), 2 ** chance.randrange(64)),
        chance.uniform(-10, 10) * 10.0 ** chance.randrange(-20, 20),
        chance.randrange(99) * 10.0 ** chance.randrange(-300, 300),
        chance.randrange(99) * 10.0 ** chance.randrange(-18, 18),
        "".join(chance.choices('a"\\/\b\x1f\x7f\té😀', k=chance.choice([size, 200]))),
    ][kind]


@pytest.mark.skipif(not MYSQL_BIN, reason="MariaDB has no binary JSON; see ./dev test engines")
def test_binary_json_is_spelt_as_the_server_spells_it(work, origin):
    chance = random.Random(20)
    documents = [random_json(chance) for _ in range(600)]
    documents += [[*documents, "x" * 70_000], {"large": "x" * 70_000, "inline": 70_000}]
    origin.execute("CREATE TABLE t (id serial, j json NOT NULL)")
    reader = Reader(work, origin, replication="cdc")
    reader.read("t")
    with origin.connect() as connection, connection.cursor() as cursor:
        cursor.executemany("INSERT INTO t (j) VALUES (%s)", list(map(json.dumps, documents)))
    origin.execute(f"""{LENIENT}
        INSERT INTO t (j) VALUES (json_array(1.50, -0.000, DATE '2020-01-31', TIME '-100:02:03.5',
            TIMESTAMP '2020-01-01 01:02:03', CAST(repeat('a', 114) AS binary), b'101', X''));
        INSERT INTO t () VALUES ()
    """)
    logged = record_texts(reader, "t")
    assert len(logged) == len(documents) + 2
    assert logged == record_texts(Reader(work, origin, replication="cdc"), "t")
