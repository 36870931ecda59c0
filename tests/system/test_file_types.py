"""A CSV column gets a type only where nothing is lost and nothing is guessed."""

from decimal import Decimal as D

import pytest

from harness.files import FileSource, read, refusal


def table(values, delimiter=","):
    return f"k{delimiter}v\n" + "".join(f'row{delimiter}"{value}"\n' for value in values)


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        (["1", "-2", "", "9223372036854775807"], "integer", [1, -2, None, 2**63 - 1]),
        (["1", "2.50", ".5", "−3"], "number", [1, D("2.5"), D("0.5"), -3]),
        (["1.5E+3", "1e5", "NaN"], "number", [1500, 100_000, "NaN"]),
        (["1234567890.0123456789012"], "number", [D("1234567890.0123456789012")]),
        (["1.234", "2.500"], "number", [D("1.234"), D("2.5")]),
        (["1,234", "1,5"], "number", [D("1.234"), D("1.5")]),
        (["1,234", "0,123"], "number", [D("1.234"), D("0.123")]),
        (["1,234", "1,234,567", "12,34,567"], "integer", [1234, 1_234_567, 1_234_567]),
        (["1,234", "1,234.5"], "number", [1234, D("1234.5")]),
        (["1.234", "-1.234,5"], "number", [1234, D("-1234.5")]),
        (["1 234,5", "1\u202f000", "2'000"], "number", [D("1234.5"), 1000, 2000]),
        (["(1.5)", "2.5-", "(3)"], "number", [D("-1.5"), D("-2.5"), -3]),
        (["TRUE", "False", "true", " "], "boolean", [True, False, True, None]),
        (
            ["2024-02-29", "2024/1/5", "2024.01.06"],
            "date",
            ["2024-02-29", "2024-01-05", "2024-01-06"],
        ),
        (["01.02.2024", "31.01.2024"], "date", ["2024-02-01", "2024-01-31"]),
        (["1/2/2024", "1/31/2024"], "date", ["2024-01-02", "2024-01-31"]),
        (["Jan 5, 2024", "5-JAN-2024", "Friday, 5th January 2024"], "date", ["2024-01-05"] * 3),
        (["2024-01-31 09:30:00", "2024-01-31 9:30"], "timestamp", ["2024-01-31T09:30:00"] * 2),
        (["1/31/2024 12:00 AM", "1/31/2024"], "timestamp", ["2024-01-31T00:00:00"] * 2),
        (["2024-01-31 09:30:00.5+02"], "timestamp_tz", ["2024-01-31T09:30:00.5+02:00"]),
        (["Wed, 31 Jan 2024 09:30:00 GMT"], "timestamp_tz", ["2024-01-31T09:30:00+00:00"]),
        (["09:30:00", "23:59:59.25"], "time", ["09:30:00", "23:59:59.25"]),
    ],
)
def test_typed_columns(work, values, kind, expected):
    reading = read(work, table(values))
    assert (reading.types["v"], reading.column("v"), reading.warnings) == (kind, expected, [])


@pytest.mark.parametrize(
    "values",
    [
        ["10001", "10002", "10003", "10004", "00501"],
        ["(1)", "2"],
        ["+49 30 1234", "+4930123456"],
        ["555 123 456", "555 987 654"],
        ["1", "123456789012345678901234567890"],
        ["12E3", "100"],
        ["192.168.100.200"],
        ["1.2.3", "1.2.24"],
        ["1,2,3"],
        ["2023-02-29"],
        ["10:30", "2:1"],
        ["yes", "no"],
        ["1", "true"],
        ["$5", "5%"],
        ["NA", "NULL"],
        ["NaN"],
    ],
)
def test_columns_that_would_lose_something_stay_text(work, values):
    reading = read(work, table(values))
    assert (reading.types["v"], reading.column("v"), reading.warnings) == ("text", values, [])


@pytest.mark.parametrize(
    ("values", "settings", "expected"),
    [
        (["01/02/2024"], {"date_format": "DD/MM/YYYY"}, ["2024-02-01"]),
        (["01/02/2024 13:05"], {"date_format": "%m/%d/%Y"}, ["2024-01-02T13:05:00"]),
        (["31/01/24"], {"date_format": "dd/mm/yy"}, ["2024-01-31"]),
        (["31/01/24 13:05"], {"date_format": "DD/MM/YY HH:mm"}, ["2024-01-31T13:05:00"]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["1,234"], {"decimal": ","}, [D("1.234")]),
        (["1", "N/A", "-"], {"null_values": ["N/A", "-"]}, [1, None, None]),
        (["2024-01-31T00:00:00Z", "2024-01-31"], {"types": {"v": "date"}}, None),
    ],
)
def test_doubt_stays_text_and_names_the_setting_that_settles_it(work, values, settings, expected):
    reading = read(work, table(values))
    assert (reading.types["v"], reading.column("v")) == ("text", values)
    assert reading.warned("column 'v' stays text", f"`{next(iter(settings))}")

    reading = read(work, table(values), **settings)
    assert reading.types["v"] != "text"
    assert expected is None or reading.column("v") == expected


@pytest.mark.parametrize("values", [["31/01/2024", "01/31/2024"], ["1.5", "1,5"]])
def test_a_column_of_two_conventions_stays_text(work, values):
    reading = read(work, table(values))
    assert reading.column("v") == values
    assert reading.warned("column 'v' stays text")


def test_a_few_values_that_keep_a_column_text_are_pointed_out(work):
    work.write("drop/a.csv", table(["1.5"] * 10))
    work.write("drop/b.csv", table(["2", "#DIV/0!", "about 3"]))
    reading = FileSource(work, "drop").read()
    assert reading.types["v"] == "text"
    assert reading.warned("drop/b.csv, line 3: column 'v' stays text: all but 2", "type number")


def test_amounts_of_money_are_numbers_on_request(work):
    reading = read(work, table(["$1,200.50", "-$5", "($6)", "7 €"]), types={"v": "number"})
    assert reading.column("v") == [D("1200.5"), -5, -6, 7]


def test_a_point_before_three_digits_is_in_doubt_among_semicolons(work):
    assert read(work, table(["1.234"], ";")).warned("`decimal`")
    assert read(work, "a;b\n1.234;0.5\n").column("a") == [D("1.234")]


def test_the_last_row_counts_as_much_as_the_first(work):
    reading = read(work, "n,day\n" + "1,01/02/2024\n" * 200_000 + "007,01/13/2024\n")
    assert reading.records[0] == {"n": "1", "day": "2024-01-02"}


@pytest.mark.parametrize("content", ["a,b\nx,\n", '{"a": "x", "b": null}'])
def test_a_column_without_values_says_that_its_type_is_a_default(work, content):
    properties = read(work, content).stream["json_schema"]["properties"]
    assert [properties[name].get("culvert") for name in "ab"] == [None, {"unobserved": True}]


def test_compact_dates_are_numbers_unless_asked_for(work):
    content = "day,n\n20240131,202411\n"
    assert read(work, content).column("day") == [20240131]
    assert read(work, content, date_format="YYYYMMDD").records == [
        {"day": "2024-01-31", "n": 202411}
    ]


def test_declared_types(work):
    content = 'id,zip,ok,doc\n1,00501,yes,"{""a"":\n[1]}"\n2,oops,0,plain\n'
    types = {"id": "text", "zip": "integer", "ok": "boolean", "doc": "json"}
    reading = read(work, content, types=types)
    assert reading.records == [
        {"id": "1", "zip": 501, "ok": True, "doc": {"a": [1]}},
        {"id": "2", "zip": "oops", "ok": False, "doc": "plain"},
    ]
    assert reading.warned("line 4", "column 'zip' is not of type integer")


def test_a_declared_type_does_not_license_a_guess(work):
    assert "`date_format`" in refusal(work, table(["01/02/2024"]), types={"v": "date"})
    assert "`decimal`" in refusal(work, table(["1,234"]), types={"v": "number"})


def test_null_values_apply_to_text_too(work):
    assert read(work, table(["x", "", "\\N"]), null_values=["", "\\N"]).column("v") == [
        "x",
        None,
        None,
    ]


def reread(work, before, after):
    work.write("data.csv", before)
    source = FileSource(work, "data.csv")
    stream = source.discover()
    work.write("data.csv", after)
    return source.read(stream)


def test_a_file_that_changed_after_discovery_is_read_by_its_own_evidence(work):
    reading = reread(work, table(["31/01/2024"]), table(["01/02/2024", "01/31/2024"]))
    assert reading.column("v") == ["2024-01-02", "2024-01-31"]
    reading = reread(work, table(["1,5"]), table(["1.234", "0.5"]))
    assert reading.column("v") == [D("1.234"), D("0.5")]


def test_the_catalog_settles_what_a_changed_file_leaves_open(work):
    assert reread(work, table(["01/31/2024"]), table(["1/2/2024"])).column("v") == ["2024-01-02"]


def test_what_a_changed_file_adds_is_passed_on_and_reported(work):
    reading = reread(work, "n\n1\n", "n,extra\n007,5\n")
    assert reading.records == [{"n": "007", "extra": "5"}]
    assert reading.warned("'extra' is not in the catalog")
    assert reading.warned("column 'n' is not of type integer")


def test_a_catalog_from_elsewhere_is_followed(work):
    work.write("data.csv", "id;price;secret\n1;1.234;x\n2;0,5;y\n")
    properties = {"id": {"type": "string"}, "price": {"type": "number"}}
    stream = {"name": "mine", "json_schema": {"type": "object", "properties": properties}}
    records = FileSource(work, "data.csv").read(stream).records
    assert records == [{"id": "1", "price": 1234}, {"id": "2", "price": D("0.5")}]


@pytest.mark.parametrize("content", ["id,secret\n1,x\n", '{"id": 1, "secret": "x"}'])
def test_deselected_fields_are_not_emitted(work, content):
    source = FileSource(work, work.write("data", content))
    stream = source.discover()
    del stream["json_schema"]["properties"]["secret"]
    assert source.read(stream).records == [{"id": 1}]


def test_a_date_format_that_starts_with_the_year_settles_no_other_order(work):
    reading = read(work, "a,b,c\n20240201,01.02.2024,13.02.2024\n", date_format="YYYYMMDD")
    assert reading.records == [{"a": "2024-02-01", "b": "01.02.2024", "c": "2024-02-13"}]
    assert reading.warned("'b' stays text", "could start with the day or with the month")


def test_a_two_digit_year_format_also_reads_timestamps(work):
    reading = read(work, "a,b\n1/31/69,1/2/69 9:30\n1/31/68,1/2/68 9:30\n", date_format="MM/DD/YY")
    assert reading.column("a") == ["1969-01-31", "2068-01-31"]
    assert reading.column("b") == ["1969-01-02T09:30:00", "2068-01-02T09:30:00"]


def test_prices_are_a_sign_of_decimal_commas(work):
    reading = read(work, "qty\tprice\n1.200\t3,50 €\n")
    assert reading.column("qty") == ["1.200"]
    assert reading.warned("'qty' stays text", "Set `decimal`")
