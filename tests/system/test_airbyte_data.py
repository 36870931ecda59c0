"""Airbyte's own test inputs for destinations and normalization (airbytehq/airbyte, MIT)."""

import datetime
import decimal
import json

import pytest

from harness.databases import quote
from harness.loading import Loader, show, shown
from harness.programs import public_data


def lines_of(folder, name):
    return (folder / name).read_text().split("\n")


def streams_of(folder, name="catalog.json"):
    return json.loads((folder / name).read_text())["streams"]


def empty_raw_tables(warehouse):
    for schema, table in warehouse.rows("SELECT table_schema, table_name FROM _airbyte_layout"):
        if table.startswith("_airbyte_raw_"):
            warehouse.execute(f"DELETE FROM {quote(schema or 'main')}.{quote(table)}")


def test_simple_streams(work, warehouse):
    folder = public_data("airbyte/simple_streams")
    expected = {
        "_airbyte_raw_exchange_rate": [13, 6, 4],
        "exchange_rate": [13, 6, 4],
        "_airbyte_raw_dedup_exchange_rate": [12, 6, 10],
        "dedup_exchange_rate_scd": [12, 16, 20],
        "dedup_exchange_rate": [6, 7, 11],
        "dedup_cdc_excluded_scd": [8, 10, 11],
        "dedup_cdc_excluded": [4, 4, 3],
        "pos_dedup_cdcx_scd": [8, 8, 8],
        # Airbyte keeps 3, but this is a full refresh, and key 5 is gone from its second read.
        "pos_dedup_cdcx": [3, 2, 2],
        "types_testing": [3, 0, 0],
    }
    counts = {table: [] for table in expected}
    for catalog, messages in [
        ("catalog.json", "messages.txt"),
        ("catalog.json", "messages_incremental.txt"),
        ("catalog_schema_change.json", "messages_schema_change.txt"),
    ]:
        if messages == "messages_incremental.txt":
            empty_raw_tables(warehouse)
        Loader(work, warehouse).write(streams_of(folder, catalog), lines_of(folder, messages))
        for table, seen in counts.items():
            seen.append(warehouse.count(table))
    assert counts == expected


def test_nested_streams(work, warehouse):
    folder = public_data("airbyte/nested_streams")
    long_name = "nested_stream_with_complex_columns_resulting_into_long_names"
    tables = [long_name, "some_stream_that_was_empty", "some_stream_that_was_empty_scd"]
    loader = Loader(work, warehouse)

    loader.write(streams_of(folder), lines_of(folder, "messages.txt"))
    assert [warehouse.count(table) for table in tables] == [2, 0, 0]
    assert warehouse.count("arrays") == warehouse.count("arrays_nested_array_parent") == 1

    empty_raw_tables(warehouse)
    loader.write(streams_of(folder), lines_of(folder, "messages_incremental.txt"))
    assert [warehouse.count(table) for table in tables] == [3, 3, 3]


def exact(text):
    return json.loads(text, parse_float=decimal.Decimal)


@pytest.mark.parametrize("name", ["dat_edge_case", "dat_exchange_rate", "dat_type_basic"])
def test_every_value_arrives_and_the_last_state_is_echoed(work, warehouse, name):
    folder = public_data(f"airbyte/{name}")
    modes = {"sync_mode": "full_refresh", "destination_sync_mode": "overwrite"}
    streams = [{"stream": stream, **modes} for stream in streams_of(folder)]
    lines = lines_of(folder, "messages.txt")
    sent = [exact(line) for line in lines if line.startswith("{")]
    loader = Loader(work, warehouse)

    echo = loader.write(streams, lines).messages("STATE")[-1]["state"]
    assert echo["data"] == [m for m in sent if m["type"] == "STATE"][-1]["state"]["data"]

    for stream in loader.inspect(streams)["streams"]:
        records = [m["record"] for m in sent if m["type"] == "RECORD"]
        data = [record["data"] for record in records if record["stream"] == stream["name"]]
        raw, final = stream["tables"][:2]
        in_order = "FROM {} ORDER BY _airbyte_ab_id".format
        texts = warehouse.column(
            f"SELECT CAST(_airbyte_data AS text) {in_order(quote(raw['name']))}"
        )
        assert list(map(exact, texts)) == data
        for column in final["columns"]:
            if column["field"]:
                select = f"SELECT {quote(column['name'])} {in_order(quote(final['name']))}"
                values = [expected_text(row.get(column["field"]), column["type"]) for row in data]
                assert shown(warehouse, select) == values, (stream["name"], column["name"])


def expected_text(value, column_type):
    if value is not None and column_type == "json":
        return show(json.dumps(value, default=float, ensure_ascii=False))
    if isinstance(value, str) and column_type == "timestamp_tz":
        return show(datetime.datetime.fromisoformat(value).astimezone(datetime.UTC))
    return show(value)
