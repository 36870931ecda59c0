"""CSV files load alike however they were saved."""

import csv
import gzip
import io
import random
from decimal import Decimal

import pytest

from harness.files import read, refusal

CLEAN = "id,name,price\n1,Zoë,1.5\n2,Bob,20\n"
RECORDS = [
    {"id": 1, "name": "Zoë", "price": Decimal("1.5")},
    {"id": 2, "name": "Bob", "price": 20},
]
BODY = CLEAN.split("\n", 1)[1]

SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=^\r\n" + CLEAN.replace(",", "^"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-8 with a BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16LE": ("\ufeff" + CLEAN).encode("utf-16-le"),
    "UTF-16BE": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "gzip in two members": gzip.compress(CLEAN[:20].encode()) + gzip.compress(CLEAN[20:].encode()),
    "empty rows": "\n,,\nid,name,price\n\n1,Zoë,1.5\n , ,\n2,Bob,20\n,,\n\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": "id,name,price\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": "id,name,price,\n" + BODY,
    "padded header": " id ,name\u00a0,\tprice\n" + BODY,
    "padded numbers": "id,name,price\n 1,Zoë, 1.5 \n2 ,Bob,20\n",
    "everything quoted": '"id","name","price"\n"1","Zoë","1.5"\n"2","Bob","20"\n',
    "spaces around quotes": 'id,name,price\n1, "Zoë" ,1.5\n2, "Bob",20\n',
    "a space after each separator": CLEAN.replace(",", ", "),
    "no final newline": CLEAN.rstrip(),
    "Ctrl-Z": CLEAN + "\x1a",
}


@pytest.mark.parametrize("form", SAME)
def test_reads_like_the_clean_file(work, form):
    reading = read(work, SAME[form])
    assert reading.records == RECORDS
    assert reading.types == {"id": "integer", "name": "text", "price": "number"}
    assert reading.warnings == []


@pytest.mark.parametrize(
    "title",
    [
        "Sales\n",
        "Sales report, Q1\n\n",
        "Sales report,,\n,,\n",
        "Sales\nExported:,2024-01-31\n",
        "# one, two, three\n# four\n",
    ],
)
def test_titles_are_skipped_with_a_warning(work, title):
    reading = read(work, title + CLEAN)
    assert reading.records == RECORDS
    assert reading.warned(f"line {title.count(chr(10)) + 1}:", "skip_rows")


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (CLEAN.replace(",", ":"), {"delimiter": ":"}),
        (CLEAN.replace(",", "\t"), {"delimiter": "tab"}),
        (CLEAN.encode("windows-1252"), {"encoding": "windows-1252"}),
        (CLEAN.encode("utf-8-sig"), {"encoding": "windows-1252"}),
        (CLEAN.encode("utf-16-le"), {"encoding": "utf-16le"}),
        ('a,b,c\n"open\n' + CLEAN, {"skip_rows": 2}),
        (BODY, {"header": ["id", "name", "price"]}),
        (CLEAN, {"header": True}),
        (CLEAN + '\nTotal,,21.5\n"Printed, at, 9, am\n\n', {"skip_footer": 2}),
    ],
)
def test_settings_settle_the_layout(work, content, settings):
    assert read(work, content, **settings).records == RECORDS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "zip,n\n00501, x\n1,2,3\n",
            "data.csv, line 3: the row has 3 fields, but the header has 2",
        ),
        ('a,b\r\n"x\r\ny",1\r\n\r\n1,2,3\r\n', "line 5: the row has 3"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2: the row has 3"),
        ("a,b\nx,y,z\nu,v,w\n", "line 2: the row has 3"),
        ("price\n1,5\n2,5\n", "line 2: the row has 2"),
        ("name\nSmith, John\nDoe, Jane\n", "line 2: the row has 2"),
        ('a,b\n1,2\n3,"x\n4,y\n', "line 3: a quote is opened and never closed"),
        ('"a,b\n1,2\n', "line 1: a quote is opened"),
        ('a,b\n1,"x \\"y\\""\n', "or to backslash"),
        ("a,b;c\nx,y;z\n", "both ',' and ';' could separate the fields. Set `delimiter`"),
        (BODY, "line 1 looks like data, not like column names. Set `header`"),
        (CLEAN.encode("windows-1252"), "line 2: the text is not UTF-8. Set `encoding`"),
        (b"a,b\n1,\xc3", "line 2: the text is not UTF-8"),
        (CLEAN.encode("utf-16")[:-1], "line 3: the text is not UTF-16LE"),
        (CLEAN.encode("utf-16-le"), "set `encoding: utf-16le`"),
        (gzip.compress(CLEAN.encode())[:-6], "the gzip data is cut short"),
        ("", "data.csv is empty"),
        ("\n \n", "data.csv is empty"),
        (",,\n,,\n", "no header"),
        ("<!DOCTYPE html>\n<p>Not found", "is a web page"),
        ("#!/bin/sh\necho a,b\n", "is a script. To run it as a connector, write command:PATH"),
        (b"\x7fELF\x02\x01" + bytes(58), "is a program. To run it as a connector"),
    ],
)
def test_faults_name_their_place_or_setting(work, content, message):
    assert message in refusal(work, content)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoding": "klingon"}, "there is no encoding 'klingon'"),
        ({"encoding": "ascii//IGNORE"}, "there is no encoding"),
        ({"delimiter": "||"}, "`delimiter` must be"),
        ({"skip_rows": -1}, "must not be negative"),
        ({"skip_rows": 99}, "after `skip_rows`"),
        ({"date_format": "MM/YYYY"}, "needs a day, a month and a year"),
        ({"types": {"prise": "text"}}, "Did you mean 'price'?"),
        ({"records_path": "data"}, "is for JSON"),
    ],
)
def test_wrong_settings_are_refused(work, settings, message):
    assert message in refusal(work, CLEAN, **settings)


@pytest.mark.parametrize(
    ("name", "start", "remedy"),
    [
        ("book.xlsx", b"PK\x03\x04", "damaged or cut short"),
        ("old.xls", b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        ("t.dat", b"PAR1\x15\x04", "as lake:PATH"),
    ],
)
def test_other_formats_name_a_remedy(work, name, start, remedy):
    assert remedy in refusal(work, start + bytes(100), name)


def test_text_is_kept_verbatim(work):
    reading = read(work, 'zip,n\n00501, x\n10001,"a\r\nb, ""c"""\n1,5" nail \n2,""\n3,\n')
    assert reading.column("zip") == ["00501", "10001", "1", "2", "3"]
    assert reading.column("n") == [" x", 'a\r\nb, "c"', '5" nail ', "", None]


def test_an_empty_field_is_null_where_every_field_is_quoted(work):
    assert read(work, '"a","b"\n"x",""\n').records == [{"a": "x", "b": None}]


def test_a_closing_total_is_pointed_out(work):
    assert read(work, "a,b\nx,1\nTotal,1\n").warned("line 3", "looks like a total", "skip_footer")
    assert read(work, "a,b\nTotal,1\nShell,1\n").warnings == []


def test_other_ways_of_quoting(work):
    assert read(work, 'a\tb\n"Hi," she said\t1\n').column("a") == ['"Hi," she said']
    content = 'a,b\n"x \\"y\\" \\\\ \\n",1\n'
    assert read(work, content, quoting="backslash").column("a") == ['x "y" \\ \\n']
    assert read(work, 'a,b\n"x,1\ny",2\n', quoting="none").column("a") == ['"x', 'y"']


def test_empty_and_repeated_names_get_their_own(work):
    reading = read(work, ",a,a,a_2,\nx,1,2,3,\n")
    assert reading.records == [{"column_1": "x", "a": 1, "a_3": 2, "a_2": 3}]
    assert reading.warned("column_1", "no name")


def test_a_file_without_a_header(work):
    assert read(work, "1,x\n", header=False).records == [{"column_1": 1, "column_2": "x"}]


def test_years_and_dates_may_name_columns(work):
    assert list(read(work, "land,2023,2024\nPeru,1,2\n").types) == ["land", "2023", "2024"]
    assert list(read(work, "land,2024-01-31\nPeru,1\n").types) == ["land", "2024-01-31"]


def test_a_header_alone_gives_columns_and_no_rows(work):
    reading = read(work, "id;name")
    assert (reading.types, reading.records) == ({"id": "text", "name": "text"}, [])


def test_delimiters_inside_values_do_not_mislead(work):
    assert read(work, "id,tags\n1,a|b|c\n2,d|e|f\n").column("tags") == ["a|b|c", "d|e|f"]
    assert read(work, "note\nplain\na;b\n").column("note") == ["plain", "a;b"]
    assert read(work, "a,b\tc\nx,y\tz\n", "data.tsv").records == [{"a,b": "x,y", "c": "z"}]


def test_uneven_rows_are_reported(work):
    reading = read(work, "a,b\n1,x\n2\n3\n4,y,\na,b\n")
    assert reading.column("b") == ["x", None, None, "y"]
    assert reading.warned("line 3 and 1 more", "fewer fields")
    assert reading.warned("line 5:", "more delimiters")
    assert reading.warned("line 6:", "repeats the header")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.threads
def test_agrees_with_another_writer_across_buffers_and_threads(work, seed):
    generator = random.Random(seed)
    # Long quoted fields of row-like lines make a thread start in the middle of one.
    pieces = ["x", "é€😀", '"', ",", ";", " ", "\n", "\r\n", "\\", "7,x,y,z\n" * (1 + seed * 300)]
    rows, size = [], 0
    while size < 2_500_000:
        rows.append([len(rows), "t" + "".join(generator.choices(pieces, k=12)), len(rows)])
        size += len(rows[-1][1])
    rows[-1][2] = Decimal("0.5")
    out = io.StringIO()
    csv.writer(out).writerows([["id", "text", "last"], *rows])
    content = out.getvalue().encode("utf-16" if seed == 3 else "utf-8")

    reading = read(work, content)
    assert reading.types == {"id": "integer", "text": "text", "last": "number"}
    assert reading.stream["json_schema"]["culvert"]["survey"]["rows"] == len(rows)
    assert [list(record.values()) for record in reading.records] == rows


def test_a_fault_deep_in_a_large_file_names_its_line(work):
    content = "a,b\n" + "1,some text here\n" * 200_000 + "1,2,3\n1,x\n"
    assert "line 200002: the row has 3" in refusal(work, content)


@pytest.mark.parametrize("first", ["1,Ann,NA", "1,Ann,", ",Ann,5", "1,Ann,\\N", "1,Ann,nil"])
def test_a_missing_value_does_not_make_a_header_of_data(work, first):
    assert "looks like data" in refusal(work, f"{first}\n2,Bob,5\n", null_values=["nil"])


def test_numbered_columns_are_a_header(work):
    assert read(work, ",0,1\n0,5,6\n").records == [{"column_1": 0, "0": 5, "1": 6}]


def test_stray_quotes_that_join_rows_of_tsv_are_pointed_out(work):
    content = 'id\ttitle\n1\t"Heroes\n2\tLow\n3\tSingle 12"\n'
    assert read(work, content).warned("line 2", "set `quoting: none`")
    assert read(work, content, quoting="none").column("id") == [1, 2, 3]
