"""Workbooks, as openpyxl and XlsxWriter write them."""

import datetime
import random
import zipfile
from decimal import Decimal

import openpyxl
import pytest
import xlsxwriter

from harness.files import FileSource, copy

TABLE = [["id", "town"], [1, "Hull"], [2, "York"]]
RECORDS = [{"id": 1, "town": "Hull"}, {"id": 2, "town": "York"}]


def book(work, sheets, name="t.xlsx", change=lambda workbook: None):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(workbook)
    workbook.save(work.write(name, ""))
    return name


def book_of_shared_strings(work, rows):
    with xlsxwriter.Workbook(work.folder / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return "t.xlsx"


def rewrite(work, member, edit):
    with zipfile.ZipFile(work.folder / "t.xlsx") as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(work.folder / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, edit(text) if member in name else text)


def test_each_sheet_is_a_stream(work, warehouse):
    def hide(workbook):
        workbook["Lookup"].sheet_state = "hidden"

    sheets = {"Towns": TABLE, "Blank": [], "Q1 sums": [["n"], [2.5]], "Lookup": [["k"], ["v"]]}
    result = copy(work, book(work, sheets, change=hide), warehouse.end, "--strict")
    assert [stream["name"] for stream in result.json["streams"]] == ["Towns", "Q1 sums"]
    assert warehouse.rows("SELECT id, town FROM towns ORDER BY id") == [(1, "Hull"), (2, "York")]
    copy(work, "t.xlsx", warehouse.end, "--stream=Lookup")
    assert warehouse.rows("SELECT n, k FROM q1_sums, lookup") == [(2.5, "v")]


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize("inline", [False, True], ids=["shared strings", "inline strings"])
def test_cells_keep_their_meaning(work, from_1904, inline):
    moment = datetime.datetime(2024, 2, 29, 23, 59, 58, 500_000)
    cells = [
        (0.1 + 1, None, "number", Decimal("1.1")),
        (1.234, "0.0", "number", Decimal("1.234")),
        (100000, '#,##0 "days"', "integer", 100000),
        (0.15, "[Red]0%", "number", Decimal("0.15")),
        (1e-9, "0.00E+00", "number", Decimal("1e-9")),
        (501, "00000", "text", "00501"),
        ("123", None, "text", "123"),
        ("2024-01-31", None, "text", "2024-01-31"),
        ("'a\tb\\n\r\n_x0041_ <é>", None, "text", "'a\tb\\n\r\n_x0041_ <é>"),
        ("\\N", None, "text", "\\N"),
        (True, None, "boolean", True),
        (moment.date(), 14, "date", "2024-02-29"),
        (datetime.date(1904, 1, 2), "[$-409]d\\-mmm\\-yy;@", "date", "1904-01-02"),
        (moment, "yyyy-mm-dd", "timestamp", "2024-02-29T23:59:58.5"),
        (datetime.datetime(2024, 1, 2), 22, "timestamp", "2024-01-02T00:00:00"),
        (datetime.time(9, 30), "h:mm AM/PM", "time", "09:30:00"),
        (26.5 / 24, "[h]:mm", "text", "26:30:00"),
        (1.5, "h:mm", "text", "36:00:00"),
    ]
    options = {"date_1904": from_1904, "constant_memory": inline}
    with xlsxwriter.Workbook(work.folder / "t.xlsx", options) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, [f"c{i}" for i in range(len(cells))])
        for i, (value, code, *_) in enumerate(cells):
            sheet.write(1, i, value, workbook.add_format({"num_format": code or 0}))
    reading = FileSource(work, "t.xlsx").read()
    assert list(reading.types.values()) == [cell[2] for cell in cells]
    assert list(reading.records[0].values()) == [cell[3] for cell in cells]
    assert reading.warnings == []


def test_the_days_around_the_false_leap_day_of_1900(work):
    days = [datetime.date(1900, 1, 1), datetime.date(1900, 2, 28), datetime.date(1900, 3, 1)]
    name = book(work, {"t": [["day"], *([day] for day in days)]})
    assert FileSource(work, name).read().column("day") == [day.isoformat() for day in days]


def test_formulas_give_their_saved_results(work):
    with xlsxwriter.Workbook(work.folder / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["sum", "joined", "rich"])
        sheet.write_formula(1, 0, "=1+2", None, 3)
        sheet.write_formula(1, 1, '="0"&"7"', None, "seven")
        sheet.write_rich_string(1, 2, "a ", workbook.add_format({"bold": True}), "bold word")
    reading = FileSource(work, "t.xlsx").read()
    assert reading.records == [{"sum": 3, "joined": "seven", "rich": "a bold word"}]
    assert reading.warnings == []


def test_a_formula_that_was_never_worked_out(work):
    reading = FileSource(work, book(work, {"t": [["a", "b"], [1, 2], [3, "=A3*2"]]})).read()
    assert reading.column("b") == [2, None]
    assert reading.warned("t.xlsx, sheet 't', row 3: a formula has no saved result")


def test_a_number_typed_as_text_and_an_error_value(work):
    name = book(work, {"t": [["a", "b"], [1, 1], [2, 2], [3, 3], ["4", "#N/A"]]})
    reading = FileSource(work, name).read()
    assert reading.warned("row 5: column 'a' stays text") and reading.warned("`null_values")
    reading = FileSource(work, name, types={"a": "integer"}, null_values=["#N/A"]).read()
    assert (reading.records[3], reading.warnings) == ({"a": 4, "b": None}, [])


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [("1,200.50", "number", 1200.5), ("31.01.2024", "date", "2024-01-31")],
)
def test_text_cells_that_were_meant_as_values(work, text, kind, value):
    name = book(work, {"t": [["code", "v"], ["1.1", text], ["1.10", None]]})
    reading = FileSource(work, name).read()
    assert reading.column("code") == ["1.1", "1.10"] and len(reading.warnings) == 1
    assert reading.warned(f"row 2: column 'v' stays text: it would be of type {kind}", "`types`")
    assert FileSource(work, name, types={"v": kind}).read().column("v") == [value, None]


def test_a_decimal_comma_is_only_for_text_cells(work):
    name = book(work, {"t": [["a"], [1.234], ["2,5"]]})
    reading = FileSource(work, name, decimal=",", types={"a": "number"}).read()
    assert reading.column("a") == [Decimal("1.234"), Decimal("2.5")]


def test_titles_margins_and_merged_cells(work):
    def merge(workbook):
        for cells in ("B1:D2", "B5:B6"):
            workbook["t"].merge_cells(cells)

    rows = [["Sales report"], [], [], ["area", "town", "n"], ["North", "Hull", 1], [None, "York"]]
    name = book(work, {"t": [[None, *row] for row in [*rows, [None, "Bath", 3]]]}, change=merge)
    reading = FileSource(work, name).read()
    assert [list(record.values()) for record in reading.records] == [
        ["North", "Hull", 1],
        ["North", "York", None],
        [None, "Bath", 3],
    ]
    assert reading.warned("row 4: this was taken for the header") and len(reading.warnings) == 1
    for settings in ({"skip_rows": 3}, {"range": "B4:D"}):
        settled = FileSource(work, name, **settings).read()
        assert (settled.records, settled.warnings) == (reading.records, [])


def test_a_range_picks_one_of_several_tables(work):
    rows = [[*row, None, "note"] for row in TABLE] + [[], ["day", "sum"], ["Mon", 4]]
    name = book(work, {"other": TABLE, "Mixed": rows})
    reading = FileSource(work, name, sheet="mixed", range="a1:b3").read()
    assert (reading.records, reading.warnings) == (RECORDS, [])
    reading = FileSource(work, name, sheet="Mixed", range="A:B").read()
    assert reading.warned("row 5: a second table", "choose one with `range`")


def test_a_sheet_of_notes_does_not_keep_the_others_from_loading(work, sqlite):
    name = book(work, {"Towns": TABLE, "Notes": [[1, 2], [3, 4]]})
    copy(work, name, sqlite.end, code=2, error="'Notes', row 1 looks like data")
    copy(work, name, sqlite.end, "--stream=Towns", "--strict")


def test_cells_to_the_right_of_the_header(work):
    reading = FileSource(work, book(work, {"t": [*TABLE, [3, "Bath", None, "check"]]})).read()
    assert reading.records[2]["column_4"] == "check" and reading.warned("no name in the header")
    name = book(work, {"t": [*TABLE, *TABLE[1:] * 40, [3, "Bath", "check"]]})
    assert "row 84: the row has 3 fields" in FileSource(work, name).refusal()


def test_sheets_with_default_names_do_not_overwrite_each_other(work, sqlite):
    for name in ("towns.xlsx", "more.xlsx"):
        copy(work, book(work, {"Sheet1": TABLE, "Tabelle2": TABLE}, name), sqlite.end, "--strict")
    assert {"towns", "towns_tabelle2", "more", "more_tabelle2"} < set(sqlite.tables())


def test_a_sheet_that_has_been_emptied(work, sqlite):
    copy(work, book(work, {"a": TABLE, "b": TABLE}), sqlite.end)
    result = copy(work, book(work, {"a": TABLE, "b": []}), sqlite.end, error="'b' is now empty")
    assert (result.warnings, sqlite.count("b")) == (["file_empty"], 2)


def test_a_folder_of_workbooks(work, sqlite):
    options = ("--read=incremental", "--write=append", "--strict")
    for month, towns in ((1, "Towns"), (2, "TOWNS")):
        book(work, {towns: TABLE, "Sums": [["n"], [month]]}, f"drops/{month}.xlsx")
        copy(work, "drops/", sqlite.end, *options)
    assert (sqlite.count("towns"), sqlite.column("SELECT n FROM sums")) == (4, [1, 2])
    result = copy(work, "drops/", "each.db", config={"stream_per_file": True})
    assert [s["name"] for s in result.json["streams"]] == ["1_Towns", "1_Sums", "2_TOWNS", "2_Sums"]


def test_a_workbook_from_standard_input(work, sqlite):
    content = (work.folder / book(work, {"t": TABLE})).read_bytes()
    work.run("copy", "-", sqlite.end, "--table=t", "--strict", stdin=content)
    assert sqlite.count("t") == 2


def test_shared_strings_beyond_what_is_held_in_memory(work):
    texts = [random.Random(n).randbytes(500).hex() * 30 for n in range(1200)]
    name = book_of_shared_strings(work, [["v"], *([text] for text in texts)])
    assert FileSource(work, name).read().column("v") == texts


def test_xml_as_other_programs_write_it(work):
    sheet = """<x:worksheet xmlns:x="u"><x:sheetData>
        <x:row><x:c t="inlineStr"><x:is><x:t>name</x:t><x:rPh><x:t>aid</x:t></x:rPh></x:is></x:c>
               <x:c t="str"><x:v>day</x:v></x:c></x:row>
        <x:row><x:c/><x:c t="d"><x:v>2024-01-31</x:v></x:c></x:row></x:sheetData></x:worksheet>"""
    book(work, {"t": TABLE})
    rewrite(work, "sheet1.xml", lambda _: sheet)
    assert FileSource(work, "t.xlsx").read().records == [{"name": None, "day": "2024-01-31"}]


@pytest.mark.parametrize(
    ("member", "edit", "message"),
    [
        ("sheet1", lambda xml: xml[: xml.index("</row>")], "is damaged: no element found"),
        ("sheet1", lambda xml: xml.replace('r="3"', 'r="1"'), "rows are out of order"),
        ("sheet1", lambda xml: xml.replace('r="B2"', 'r="ZZZZ2"'), "outside the sheet"),
        ("sheet1", lambda xml: '<!DOCTYPE a [<!ENTITY b "c">]><a/>', "it has a DOCTYPE"),
        ("sheet1", lambda xml: "<a>" * 1000, "nests too deeply"),
        ("sharedStrings", lambda xml: "<sst/>", "a cell's text is missing"),
        ("sharedStrings", lambda xml: xml + " " * 80_000_000, "expands to more than 500 times"),
        ("_rels/.rels", lambda xml: xml.replace("xl/workbook", "word/document"), "no .xlsx"),
    ],
)
def test_a_damaged_workbook(work, member, edit, message):
    book_of_shared_strings(work, TABLE)
    rewrite(work, member, edit)
    assert message in FileSource(work, "t.xlsx").refusal()


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("t.xlsx", {"sheet": "Town"}, "has no sheet 'Town'. Did you mean 'Towns'?"),
        ("t.xlsx", {"range": "B9:A1"}, "`range` must name cells"),
        ("t.xlsx", {"range": "X1:Z"}, "t.xlsx is empty"),
        ("t.csv", {"sheet": "Towns"}, "is no Excel workbook"),
        ("locked.xlsx", {}, "an encrypted workbook, or one in the old .xls format"),
        ("two.xlsx", {"stream": "s"}, "Set `sheet` to a or b"),
    ],
)
def test_mistakes(work, name, settings, message):
    book(work, {"Towns": TABLE})
    book(work, {"a": TABLE, "b": TABLE}, "two.xlsx")
    work.write("t.csv", "n\n1\n")
    work.write("locked.xlsx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600))
    assert message in FileSource(work, name, **settings).refusal()
