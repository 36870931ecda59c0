"""What looks almost right is said aloud, and the setting that the warning names settles it."""

from decimal import Decimal

import pytest

from harness.files import read, refusal

# The file, what the warning says, the settings that follow it, and a column as it then reads.
DOUBTS = {
    "codes that are one number": (
        "clause\n4.1\n4.2\n4.10\n",
        "line 4: column 'clause' stays text: this value and an earlier one",
        {"types": {"clause": "text"}},
        ("clause", ["4.1", "4.2", "4.10"]),
    ),
    "codes with and without a point": (
        "icd;n\n250;1\n250,0;2\n",
        "line 3: column 'icd' stays text",
        {"types": {"icd": "number"}},
        ("icd", [250, 250]),
    ),
    "lists beside decimal points": (
        'sizes,kg\n"38,40",0.25\n42,1.5\n',
        "column 'sizes' stays text: its values have commas",
        {"types": {"sizes": "text"}},
        ("sizes", ["38,40", "42"]),
    ),
    "lists between tabs": (
        "days\trate\n1,5\t0.75\n",
        "or set `decimal`",
        {"types": {"days": "number"}},
        ("days", [Decimal("1.5")]),
    ),
    "only plus signs": (
        "gain\n+1.25\n+0.5\n",
        "its numbers have a plus sign",
        {"types": {"gain": "number"}},
        ("gain", [Decimal("1.25"), Decimal("0.5")]),
    ),
    "prices": (
        "fee\n£4.80\n£12\n",
        "its numbers have a currency sign",
        {"types": {"fee": "number"}},
        ("fee", [Decimal("4.80"), 12]),
    ),
    "wrapped for Excel": (
        'n,zip\n1,="00501"\n2,=""\n3,"=""12345"""\n',
        'line 2 and 2 more: a value is wrapped as ="..."',
        {"unwrap": True},
        ("zip", ["00501", "", "12345"]),
    ),
    "wrapped digits": (
        'card;n\n="4111";1\n',
        "Set `unwrap`",
        {"unwrap": True},
        ("card", ["4111"]),
    ),
    "units under the header": (
        "day,rain,wind\n,mm,km/h\n2024-04-01,3,12\n2024-04-02,0,7\n",
        "line 2: what follows the header fits no column",
        {"skip_after_header": 1},
        ("rain", [3, 0]),
    ),
    "labels of several lines": (
        'q1,q2\n"How\nold?",Happy?\n"{""id"":1}","{""id"":2}"\n31,true\n45,false\n',
        "set `skip_after_header: 2`",
        {"skip_after_header": 2},
        ("q2", [True, False]),
    ),
    "a ruler": (
        "name|town\n----|-----\nAnn|Hull\n",
        "set `skip_after_header: 1`",
        {"skip_after_header": 1},
        ("town", ["Hull"]),
    ),
    "a preamble as wide as the table": (
        "Compte;Courant\nClient;Dupont\n\nJour;Solde\n13.04.2024;-4,80\n",
        "line 4: a second table seems to start here",
        {"skip_rows": 3},
        ("Solde", [Decimal("-4.80")]),
    ),
    "a padded preamble": (
        "Card:,Gold,\nLimit:,900,\n,,\nDay,Shop,Sum\n2024-04-01,Bakery,4\n",
        "set `skip_rows: 3`",
        {"skip_rows": 3},
        ("Sum", [4]),
    ),
    "a second table": (
        "fund,units\nA,10\nB,5\n\n\ntrade,price\nbuy,2\nsell,3\n",
        "`skip_footer: 3` to read the first",
        {"skip_footer": 3},
        ("units", [10, 5]),
    ),
    "a second table with no rows": (
        "fund,units\nA,10\n\ntrade,price\n",
        "line 4: a second table",
        {"skip_footer": 1},
        ("units", [10]),
    ),
    "no second table": (
        "fund,units\nA,10\n\nB,unknown\nC,3\n",
        "if not, set `skip_footer: 0`",
        {"skip_footer": 0, "types": {"units": "text"}},
        ("fund", ["A", "B", "C"]),
    ),
    "an unusual delimiter": (
        "id^name\n1^Ann\n2^Bo\n",
        'line 1: each line was read as one field. If it holds several, set `delimiter: "^"`',
        {"delimiter": "^"},
        ("name", ["Ann", "Bo"]),
    ),
    "spaces": (
        "x y\n1 2.5\n3 4.5\n",
        'set `delimiter: " "`',
        {"delimiter": " "},
        ("x", [1, 3]),
    ),
    "whole lines in quotes": (
        '"id;town"\n"1;""Hull; East"""\n',
        "each line is in quotes, and so is one field",
        {"delimiter": ";"},
        ("id;town", ['1;"Hull; East"']),
    ),
    "the text of COPY": (
        "n\tpath\n1\tD:\\\\new\\tx\n2\ta\\nb\n",
        "line 2 and 1 more: backslashes look like the escapes",
        {"quoting": "escaped"},
        ("path", ["D:\\new\tx", "a\nb"]),
    ),
    "the text of OUTFILE": (
        "n\tnote\n1\tone\\\ntwo\n2\t\\N\n3\t\n4\ta\rb\n",
        "Set `quoting` to escaped",
        {"quoting": "escaped"},
        ("note", ["one\ntwo", None, "", "a\rb"]),
    ),
}


@pytest.mark.parametrize(("content", "warning", "settings", "column"), DOUBTS.values(), ids=DOUBTS)
def test_a_doubt_and_its_setting(work, content, warning, settings, column):
    assert read(work, content).warned(warning)
    settled = read(work, content, **settings)
    assert (settled.column(column[0]), settled.warnings) == (column[1], [])


@pytest.mark.parametrize(
    ("content", "kind", "values"),
    [
        ("v;n\n+12,50;1\n-3,20;2\n", "number", [Decimal("12.50"), Decimal("-3.20")]),
        ("v\n+2\n-1\n0\n", "integer", [2, -1, 0]),
        ("v\n2023.12.01.\n2024. 1. 5.\n", "date", ["2023-12-01", "2024-01-05"]),
        ("v\n2024年3月9日\n2024년 10월 1일\n", "date", ["2024-03-09", "2024-10-01"]),
        ("v\n2024年3月9日 8:05\n", "timestamp", ["2024-03-09T08:05:00"]),
        ("v\n5\n4.50\n3.2\n4.50\n", "number", [5, Decimal("4.5"), Decimal("3.2"), Decimal("4.5")]),
        ("v\n+4930123456\n+15551234567\n", "text", ["+4930123456", "+15551234567"]),
        ("v\n+44\n+1\n", "text", ["+44", "+1"]),
        ("v\tn\nC:\\Users\\new\t1\n", "text", ["C:\\Users\\new"]),
        ("v,town\nAnn,Hull\n\nBo,York\n", "text", ["Ann", "Bo"]),
        ("v,n\nAnn,1\n\nBo,\n\nCy,3\n", "text", ["Ann", "Bo", "Cy"]),
        ("v\nAnn Lee\nBo Day\n", "text", ["Ann Lee", "Bo Day"]),
    ],
)
def test_what_is_in_no_doubt_is_just_read(work, content, kind, values):
    reading = read(work, content)
    assert (reading.types["v"], reading.column("v"), reading.warnings) == (kind, values, [])


def test_twins_far_apart_in_a_file_that_is_scanned_in_parts(work):
    rows = "".join(f"{n}.5,{'x' * 40}\n" for n in range(60_000))
    assert read(work, f"v,pad\n{rows}7.50,\n").warned("line 60002: column 'v' stays text")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "What,Sum\nIn,1\nOut,2\nEnd,3\n\nDay,Shop,Sum\n2024-04-01,Bakery,4\n",
            "second table starts at line 6, set `skip_rows: 5`",
        ),
        ("kind,v\na,1\nb,2\nkind,qty,price\nc,1,2\n", "second table starts at line 4"),
        ('"a","b"\n"5" nail","x"\n', "set `quoting` to lenient"),
        ("jméno\nŘehoř\n".encode("cp1250"), "windows-1250 for Czech"),
        ("имя\n".encode("cp1251"), "windows-1251 for Cyrillic"),
    ],
)
def test_a_refusal_names_what_settles_it(work, content, message):
    assert message in refusal(work, content)


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ('"JO "JOJO" DAY"', 'JO "JOJO" DAY'),
        ('"a 5" nail"', 'a 5" nail'),
        ('"width 12""', 'width 12"'),
        ('"say "hi", then go"', 'say "hi", then go'),
        ('"well ""doubled"""', 'well "doubled"'),
        ('"two\nlines"', "two\nlines"),
    ],
)
def test_lenient_quoting(work, written, text):
    content = f'"a","b","c"\n"1",{written},"x"\n"2","y",{written}\n"3","z","z"\n'
    reading = read(work, content, quoting="lenient")
    assert (reading.column("b"), reading.column("c")) == ([text, "y", "z"], ["x", text, "z"])
    assert reading.warnings == []


def test_what_postgresql_copies_out_is_read_back(work, postgres):
    texts = ["a\tb", "line\r\nbreak", "\\N", "", None, "back\\", "\b\f\v", '"quoted"', "\\."]
    postgres.execute("CREATE TABLE t (a text, b text)")
    for text in texts:
        postgres.rows("INSERT INTO t VALUES (%s, %s) RETURNING 1", text, text)
    with open(work.folder / "dump", "wb") as dump, postgres.connect() as connection:
        connection.cursor().copy_to(dump, "t")
    content = (work.folder / "dump").read_bytes() + b"\\.\n"
    reading = read(work, content, quoting="escaped", header=["a", "b"])
    assert (reading.column("a"), reading.column("b"), reading.warnings) == (texts, texts, [])


@pytest.mark.parametrize(
    ("name", "codec", "text"),
    [
        ("Shift_JIS", "cp932", "D:\\~髙①"),
        ("sjis", "cp932", "﨑\\"),
        ("euc-kr", "cp949", "똠방각하"),
        ("gb2312", "gbk", "朱镕基"),
        ("big5", "cp950", "碁€"),
        ("ISO-8859-1", "cp1252", "5 € “net”"),
    ],
)
def test_everyday_names_mean_what_windows_writes(work, name, codec, text):
    assert read(work, f"v\n{text}\n".encode(codec), encoding=name).column("v") == [text]


def test_the_standards_own_table_has_a_name(work):
    assert read(work, b"v\n\x5c\x81\x60\n", encoding="csShiftJIS").column("v") == ["¥〜"]
