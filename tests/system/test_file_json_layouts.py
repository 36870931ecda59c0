"""JSON whose records are not simply objects."""

import json
from decimal import Decimal

import pytest

from harness.files import copy, read, refusal

TOWNS = [{"town": "Hull", "n": 1}, {"town": "York", "n": 2}]
ROWS = [["Hull", 1], ["York", 2]]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ([["town", "n"], *ROWS], {}),
        (lines(["town", "n"], *ROWS), {}),
        (lines([["town", "n"], ROWS[0]], [["town", "n"], ROWS[1]]), {}),
        (ROWS, {"header": ["town", "n"]}),
        ({"cols": ["town", "n"], "index": ["r", "s"], "rows": ROWS}, {"records_path": "rows"}),
        ({"rows": ROWS, "fields": [{"name": "town"}, {"name": "n"}]}, {"records_path": "rows"}),
        ({"range": "A1", "values": [["town", "n"], *ROWS]}, {"records_path": "values"}),
    ],
)
def test_rows_as_arrays(work, content, settings):
    reading = read(work, content, "t.json", **settings)
    assert (reading.records, reading.warnings) == (TOWNS, [])


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (ROWS, {}, "Set `header` to a list of names"),
        ({"a": ["x", "y"], "b": ["p", "q"], "r": ROWS}, {"records_path": "r"}, "it is not clear"),
        ('[["a"],\n[1, 2]]', {}, "line 2: the row has more than the 1 values"),
        ({"tags": ["x", "y"], "r": [["a", "b"]]}, {"records_path": "r"}, "it is not clear"),
        (
            lines({"cols": ["a"], "r": [[1]]}, {"cols": ["b"], "r": [[2]]}),
            {"records_path": "r"},
            "it is not clear",
        ),
        (["a", "b"], {}, "a record must be a JSON object"),
        ('{"a":1}\n{"a":\n{"a":3}\n', {}, "line 2: invalid JSON: the line ends before its record"),
        ('{"a":1}\n{"a":2}\n{"a":[1,\n\n{"a":3}\n{"a":4}', {}, "line 3: invalid JSON"),
        ('{\n "a": 1\n}\n{\n "a": 2,\n}', {}, "line 6: invalid JSON"),
    ],
)
def test_faults_name_their_line_or_setting(work, content, settings, message):
    assert message in refusal(work, content, "t.json", **settings)


@pytest.mark.parametrize(
    ("content", "path", "records"),
    [
        ({"k1": TOWNS[0], "k2": TOWNS[1]}, '"*"', TOWNS),
        ({"v": 1, "by_id": {"k1": TOWNS[0], "k2": TOWNS[1]}}, '"by_id.*"', TOWNS),
    ],
)
def test_objects_keyed_by_id(work, content, path, records):
    assert read(work, content, "t.json").warned(
        "keys that look like ids", f"`records_path: {path}`"
    )
    reading = read(work, content, "t.json", records_path=json.loads(path))
    assert reading.records == [{"_record_key": f"k{r['n']}", **r} for r in records]
    assert reading.warnings == []


def test_a_wrapper_of_array_rows_names_its_path(work):
    assert read(work, {"cols": ["a", "b"], "rows": ROWS}, "t.json").warned("`records_path: rows`")


def test_stars_go_through_arrays_and_take_plain_values(work):
    content = {"2024": [{"rates": {"EUR": 1.5, "GBP": None}}]}
    assert read(work, content, "t.json", records_path="*.*.rates.*").records == [
        {"_record_key": "2024", "_record_key_2": "EUR", "value": Decimal("1.5")},
        {"_record_key": "2024", "_record_key_2": "GBP", "value": None},
    ]


def test_more_ids_than_a_record_may_have_keys(work):
    content = {f"id{n}": {"n": n} for n in range(10_001)}
    assert 'set `records_path: "*"`' in refusal(work, content, "t.json")
    assert len(read(work, content, "t.json", records_path="*").records) == 10_001


@pytest.mark.parametrize("value", [{"stars": 5}, 5], ids=["objects", "numbers"])
def test_a_field_keyed_by_ids_stays_json(work, sqlite, value):
    work.write("t.jsonl", lines(*({"id": n, "votes": {f"user{n}": value}} for n in range(60))))
    assert copy(work, "t.jsonl", sqlite.end, error="keys of 'votes'").warnings == ["file_layout"]
    assert copy(work, "t.jsonl", sqlite.end, config={"types": {"votes": "json"}}).warnings == []
    assert not [table for table in sqlite.tables() if table.startswith("t_")]
    assert json.loads(sqlite.value("SELECT votes FROM t WHERE id = 3")) == {"user3": value}


def test_optional_fields_are_no_ids(work):
    records = ({"id": n, "extra": {f"field_{chr(97 + n)}": n}} for n in range(26))
    assert read(work, lines(*records), "t.jsonl").warnings == []
    events = ({"id": n, "of": {f"kind_{chr(97 + n % 12)}": {"by": n}}} for n in range(60))
    assert read(work, lines(*events), "t.jsonl").warnings == []


def test_a_type_settles_the_doubt_about_one_object(work):
    content = {"team": {"p1": {"n": 1}, "p2": {"n": 2}}}
    assert read(work, content, "t.json", types={"team": "json"}).warnings == []


@pytest.mark.changes_schemas
def test_wrappers_that_are_already_stored(work, sqlite):
    work.write("t.json", {"_id": {"$oid": "ab"}})
    copy(work, "t.json", sqlite.end)
    assert copy(work, "t.json", sqlite.end, config={"unwrap": True}).warnings == ["type_kept"]


def test_mongodb_wrappers(work, sqlite):
    first = {"_id": {"$oid": "ab01"}, "at": {"$date": "2020-02-03T04:05:06.700Z"}}
    first |= {"n": {"$numberLong": "9007199254740993"}, "x": {"$numberDouble": "NaN"}}
    second = {"_id": {"$oid": "ab02"}, "at": {"$date": {"$numberLong": "-1000"}}}
    second |= {"n": {"$numberInt": "7"}, "x": {"$numberDecimal": "0.10"}}
    content = lines(first, second | {"refs": [{"$oid": "ab01"}], "note": '{"$oid": "text"}'})
    assert read(work, content, "t.json").warned("'_id' is wrapped in MongoDB's $oid", "`unwrap`")
    assert read(work, content, "t.json", unwrap=False).warnings == []

    reading = read(work, content, "t.json", unwrap=True)
    assert list(reading.types.values())[:4] == ["text", "timestamp_tz", "integer", "number"]
    assert reading.column("n") == [9007199254740993, 7]
    assert reading.records[1] == {
        **{"_id": "ab02", "at": "1969-12-31T23:59:59+00:00", "n": 7, "x": Decimal("0.10")},
        **{"refs": ["ab01"], "note": '{"$oid": "text"}'},
    }
    copy(work, "t.json", sqlite.end, config={"unwrap": True})
    assert not [table for table in sqlite.tables() if table.startswith("t_")]
