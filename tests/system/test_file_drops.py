"""Folders that files are dropped into: their streams, their bad rows, and what a run opens."""

import ctypes
import json
import os
import struct
from pathlib import Path

import pytest

from harness.files import copy

APPEND = ("--read", "incremental", "--write", "append")
SKIP = {"on_bad_row": "skip"}


def opened_during(folder, action):
    """The names of the files in a folder that any process opens meanwhile."""
    libc, in_open = ctypes.CDLL(None), 0x20
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb") as events:
        assert libc.inotify_add_watch(events.fileno(), bytes(folder), in_open) >= 0
        action()
        data, names = events.read() or b"", set()
    while data:
        size = struct.unpack_from("iIII", data)[3]
        names.add(data[16 : 16 + size].rstrip(b"\0").decode())
        data = data[16 + size :]
    return names - {""}


@pytest.mark.parametrize("destination", ["w.db", "out.jsonl"])
@pytest.mark.parametrize(
    ("extension", "row"), [("csv", "id,day\n{},13/01/2024\n"), ("jsonl", '{{"id": {}, "o": {{}}}}')]
)
def test_a_run_opens_only_the_new_files(work, destination, extension, row):
    def run():
        result = copy(work, "t/", destination, *APPEND)
        assert result.warnings == []
        return result.json["streams"][0]["records"]

    for number in range(1200):
        work.write(f"t/{number}.{extension}", row.format(number))
    assert run() == 1200
    assert opened_during(work.folder / "t", run) == set()
    (work.folder / f"t/5.{extension}").unlink()
    for name in (f"new.{extension}", f"7.{extension}"):
        work.write(f"t/{name}", row.format(5000).replace("13/01", "02/01"))
        accept = ("--accept", "rows_may_repeat", "--strict")
        opened = opened_during(
            work.folder / "t", lambda a=accept: copy(work, "t/", destination, *APPEND, *a)
        )
        assert opened == {name}


def test_unopened_files_still_decide_the_types(work, sqlite):
    work.write("t/1.csv", "zip,day,gone\n00501,01/13/2024,x\n")
    copy(work, "t/", sqlite.end, *APPEND)
    work.write("t/2.csv", "zip,day\n1.50,01/02/2024\n")
    assert copy(work, "t/", sqlite.end, *APPEND).warnings == []
    assert sqlite.rows("SELECT zip, day FROM t") == [
        ("00501", "2024-01-13"),
        ("1.50", "2024-01-02"),
    ]


@pytest.mark.changes_schemas
def test_a_doubt_ends_with_the_file_that_caused_it(work):
    work.write("t/1.csv", "n\n1\n2\n")
    bad = work.write("t/2.csv", "n\n3\nN/A\n")
    for _ in range(2):
        assert copy(work, "t/", "out/", *APPEND).warnings == ["file_types"]
    bad.unlink()
    assert copy(work, "t/", "out/", *APPEND).warnings == []


@pytest.mark.changes_schemas
def test_changed_settings_apply_to_the_old_files_too(work):
    work.write("t/1.csv", "n\n1\nN/A\n")
    copy(work, "t/", "out/", *APPEND)
    assert copy(work, "t/", "out/", *APPEND, config={"null_values": ["N/A"]}).warnings == []


@pytest.mark.parametrize(
    "files",
    [
        {"bills.csv": "id,name,sum\n1,a,2\n", "people.csv": "id,name,town\n1,a,Hull\n"},
        {"bills.jsonl": {"id": 1, "sum": 2}, "people.jsonl": {"id": 1, "town": "Hull"}},
    ],
    ids=["csv", "jsonl"],
)
def test_different_tables_in_one_folder(work, sqlite, files):
    for name, content in files.items():
        work.write(f"t/{name}", content)
    assert copy(work, "t/", "one.db", error="Set `stream_per_file`").warnings == ["file_layout"]
    assert copy(work, "t/", "one.db", config={"stream_per_file": False}).warnings == []
    for records in (1, 0):
        result = copy(work, "t/", sqlite.end, *APPEND, config={"stream_per_file": True})
        assert [(s["name"], s["records"]) for s in result.json["streams"]] == [
            ("bills", records),
            ("people", records),
        ]
    assert sqlite.rows("SELECT sum, town FROM bills, people") == [(2, "Hull")]


def test_a_series_whose_columns_drift_is_one_table(work):
    work.write("t/bills-01.csv", "id,sum,old\n1,2,3\n")
    work.write("t/bills-02.csv", "id,sum,new\n1,2,3\n")
    work.write("t/late.csv", "id,sum\n1,2\n")
    assert copy(work, "t/", "w.db").warnings == []


def test_one_bad_file_need_not_stop_the_other_streams(work, sqlite):
    work.write("t/good.csv", "id\n1\n")
    work.write("t/bad.csv", "id\n1\n2,3\n")
    each = {"stream_per_file": True}
    copy(work, "t/", sqlite.end, config=each, code=2, error="bad.csv, line 3: the row has 2 fields")
    copy(work, "t/", sqlite.end, "--stream=good", "--strict", config=each)
    assert sqlite.count("good") == 1


@pytest.mark.parametrize("write", ["overwrite", "dedup_history"])
def test_a_named_cursor_orders_the_versions(work, warehouse, write):
    options = ("--read=incremental", "--write", write, "--key=id", "--cursor=at", "--strict")
    old = work.write("t/monday.csv", "id,at,v\n1,2024-01-01,old\n")
    work.write("t/a-tuesday.csv", "id,at,v\n1,2024-01-02,new\n")
    for seconds in (2e9, 3e9):
        os.utime(old, (seconds, seconds))
        copy(work, "t/", warehouse.end, *options)
        assert warehouse.column("SELECT v FROM t") == ["new"]
    assert write == "overwrite" or warehouse.count("t_scd") == 2


def test_a_cursor_that_is_named_later_waits_for_a_reset(work, sqlite):
    work.write("t/1.csv", "id,at\n1,5\n")
    options = ("t/", sqlite.end, "--read=incremental", "--key=id")
    copy(work, *options)
    result = copy(work, *options, "--cursor=at", error="until after `culvert reset --stream t`")
    assert result.warnings == ["setting_ignored"]
    work.run("reset", "--stream=t", "--destination", sqlite.end, "--yes")
    assert copy(work, *options, "--cursor=at").warnings == []


def skipped(result):
    [stream] = result.json["streams"]
    rows = [json.loads(line) for line in Path(stream["skipped_file"]).read_text().splitlines()]
    assert stream["skipped"] == len(rows)
    return [(row["file"], row["line"], row["text"]) for row in rows]


@pytest.mark.parametrize(
    ("name", "content", "bad"),
    [
        (
            "t.csv",
            'id,v\n1,a\n9,x,y\n2,"b\nb"\n9,"x"y\n3,c\n9,"open\n',
            {3: "9,x,y", 6: '9,"x"y', 8: '9,"open'},
        ),
        (
            "t.jsonl",
            '{"id":\n{"id": 1}\n{"id": 2}\r\n7\n{"id": x}\n{"id": 3}\n{"id": "',
            {1: '{"id":', 4: "7", 5: '{"id": x}', 7: '{"id": "'},
        ),
    ],
)
def test_bad_rows_are_skipped_counted_and_saved(work, warehouse, name, content, bad):
    work.write(name, content)
    copy(work, name, warehouse.end, code=1, error=f"{name}, line {min(bad)}")
    copy(work, name, warehouse.end, "--strict", config=SKIP, code=1, error="the run is strict")
    result = copy(work, name, warehouse.end, config=SKIP, error=f"{len(bad)} rows were skipped")
    assert result.warnings == ["rows_skipped"]
    assert skipped(result) == [(name, line, text) for line, text in bad.items()]
    assert warehouse.column("SELECT id FROM t ORDER BY id") == [1, 2, 3]


def test_many_bad_rows_in_a_file_that_is_scanned_in_parts(work, sqlite):
    rows = (f"{n},{'x' * 30}{',extra' * (n % 10 == 0)}\n" for n in range(80_000))
    work.write("t.csv", "id,v\n" + "".join(rows))
    lines = [line for _, line, _ in skipped(copy(work, "t.csv", sqlite.end, config=SKIP))]
    assert (lines, sqlite.count("t")) == (list(range(2, 80_002, 10)), 72_000)


def test_a_skipped_row_keeps_no_excluded_value(work, sqlite):
    work.write("t.csv", "id,ssn\n1,a\n2,secret,x\n")
    result = copy(work, "t.csv", sqlite.end, "--exclude=ssn", config=SKIP)
    assert skipped(result) == [("t.csv", 3, None)]
    assert "secret" not in result.stdout + result.stderr


def test_a_file_of_only_bad_rows_empties_no_table(work, sqlite):
    work.write("t.csv", "id\n1\n")
    copy(work, "t.csv", sqlite.end)
    work.write("t.csv", "id\n1,2\n")
    settings = SKIP | {"delimiter": ",", "skip_rows": 0}
    copy(work, "t.csv", sqlite.end, config=settings, code=1, error="this read may be partial")
    assert sqlite.count("t") == 1
