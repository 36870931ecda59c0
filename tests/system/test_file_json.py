"""JSON Lines, arrays, single objects and wrappers."""

import gzip
import json
import random
from decimal import Decimal

import pytest

from harness.files import read, refusal

RECORDS = [{"id": 1, "name": 'Zoë "} \n'}, {"id": 2, "tags": [{"t": "a b"}]}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)

SAME = {
    "lines": LINES,
    "lines with CRLF, gaps and no end": "\r\n" + LINES.replace("}\n", "}\r\n\r\n").rstrip(),
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent="\t"),
    "indented objects in a row": "".join(json.dumps(record, indent=2) for record in RECORDS),
    "arrays in a row": "".join(json.dumps([record]) for record in RECORDS),
    "BOM": LINES.encode("utf-8-sig"),
    "UTF-16": LINES.encode("utf-16"),
    "gzip": gzip.compress(LINES.encode()),
}


@pytest.mark.parametrize("form", SAME)
def test_the_format_is_known_by_its_content(work, form):
    reading = read(work, SAME[form], "data")
    assert (reading.records, reading.warnings) == (RECORDS, [])


def test_a_csv_header_may_start_with_a_bracket(work):
    assert read(work, "[id],[name]\n1,x\n", "data").records == [{"[id]": 1, "[name]": "x"}]


def test_a_single_object_is_one_record(work):
    assert read(work, {"id": 1}, "one.json").records == [{"id": 1}]
    assert read(work, {"data": RECORDS}, "one.json").warned("`records_path: data`")


def test_records_inside_wrappers(work):
    pages = [{"meta": {"items": [{}]}, "data": {"items": [one], "n": 1}} for one in RECORDS]
    content = "\n".join(map(json.dumps, pages))
    assert read(work, content, "data.json", records_path="data.items").records == RECORDS
    assert "Did you mean 'items'?" in refusal(work, content, "data.json", records_path="data.item")


@pytest.mark.parametrize(("name", "content"), [("a.json", "[]"), ("a.jsonl", "")])
def test_no_records(work, name, content):
    assert read(work, content, name).records == []


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1, None], "integer"),
        ([1, 2.5], "number"),
        ([1, 10**30], "number"),
        ([1.5, "NaN"], "number"),
        ([1, "x"], "integer|text"),
        (["x", {"a": 1}, [1]], "text|object|array"),
        ([None], "text"),
        (["007", "7"], "text"),
        (["2024-02-29"], "date"),
        (["2024-01-31", ""], "text"),
        (["31/01/2024"], "text"),
        (["2024-01-31T09:30:00Z", "2024-01-31T09:30:00.5+02:00"], "timestamp_tz"),
        (["2024-01-31T09:30:00Z", "2024-01-31T09:30:00"], "text"),
    ],
)
def test_types_cover_every_value(work, values, kind):
    records = [{"v": value} for value in values]
    reading = read(work, records, "data.json")
    assert (reading.types["v"], reading.records) == (kind, records)


def test_nested_and_late_keys_are_declared(work):
    records = [{"id": 1}] * 30_000 + [{"car": {"parts": [{"n": 1}, {"n": 0.5, "s": "x"}]}}]
    schema = read(work, records, "data.json").stream["json_schema"]
    part = schema["properties"]["car"]["properties"]["parts"]["items"]["properties"]
    assert part == {"n": {"type": ["null", "number"]}, "s": {"type": ["null", "string"]}}


def test_keys_that_are_data_do_not_become_fields(work):
    records = [{"by_id": {str(n): n}} for n in range(2000)]
    reading = read(work, records, "data.json")
    assert reading.stream["json_schema"]["properties"]["by_id"] == {"type": ["null", "object"]}
    assert reading.records == records
    assert "different keys" in refusal(work, dict.fromkeys(range(10_001), 1), "data.json")


def test_numbers_keep_their_digits_and_types_can_be_declared(work):
    reading = read(work, '{"n": 0.12345678901234567890123, "s": "7"}', types={"s": "integer"})
    assert reading.column("n") == [Decimal("0.12345678901234567890123")]
    assert reading.types["s"] == "integer"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n{"a": oops}\n', "data.json, line 2: invalid JSON: expected a value"),
        ('[{"a": 1},\n{"a": 2},\n]', "line 3: invalid JSON"),
        ('[{"a": 1}\n{"a": 2}]', "line 2: invalid JSON: expected a comma"),
        ('[{"a": 1}', "ends too early"),
        ('{"a": 1}\n{"a": "cut', "line 2: invalid JSON: the file ends too early"),
        ("[\n1, 2]", "line 2: a record must be a JSON object"),
        (b'{"a": 1}\n{"a": "\xe9"}\n', "line 2: the text is not UTF-8"),
        ('{"a":' * 600 + "1" + "}" * 600, "nested deeper"),
        ("", "is empty"),
    ],
)
def test_faults_name_their_line(work, content, message):
    assert message in refusal(work, content, "data.json")


def test_values_survive_the_edges_of_buffers(work):
    generator = random.Random(1)
    values = [True, None, -1234567, "😀\\", "é" * 40, [[], {}], {"k": False}]
    records = [{"v": generator.choices(values, k=5)} for _ in range(12_000)]
    records.append({"v": "x" * 1_000_000})
    assert read(work, {"n": 1, "all": records}, "data.json", records_path="all").records == records
