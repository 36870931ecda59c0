"""Files through `culvert copy`, into databases and back."""

import gzip
import os
import subprocess
import sys

import pytest

from harness.databases import Postgres
from harness.programs import BIN, measures_memory

TABLE = """
    CREATE TABLE things (id bigint, amount numeric, ok boolean, day date, at timestamp,
                         instant timestamptz, clock time, zip text, note text, doc jsonb);
    INSERT INTO things VALUES
        (9223372036854775807, 1234567890.0123456789012, true, '2024-02-29', '2024-01-31 09:30',
         '2024-01-31 09:30:00.000001+02', '23:59:59.5', '00501', E' a,"b"\\r\\n\\\\ é😀',
         '{"k": [1]}'),
        (-1, 'NaN', false, 'infinity', '0044-03-15 12:00 BC', NULL, NULL, '10001', '', '[]'),
        (2, -0.5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
        (3, 1.234, NULL, NULL, NULL, NULL, NULL, '+49 30', '=1+1', '{"k": "x"}');
"""
VALUES = (
    "SELECT (id, amount, ok, day, at, instant, clock, zip, note, doc)::text FROM things ORDER BY id"
)


@pytest.mark.parametrize("name", ["things.csv", "things.tsv.gz", "things.jsonl", "things.json"])
def test_a_table_goes_to_a_file_and_back(work, postgres, server, name):
    postgres.execute(TABLE)
    out = work.write("out.json", {"escape_formulas": False})
    back = work.write("back.json", {} if "json" in name else {"types": {"doc": "json"}})
    work.run("copy", postgres.end, name, "--destination-config", out)
    copy = Postgres(server)
    work.run("copy", name, copy.end, "--source-config", back)
    assert copy.rows(VALUES) == postgres.rows(VALUES)
    assert copy.columns("things").items() >= postgres.columns("things").items()


def test_a_full_refresh_has_only_the_files_columns(work, warehouse):
    work.write("customers.csv", "id,name\n1,Ann\n")
    work.run("copy", "customers.csv", warehouse.end)
    own = [name for name in warehouse.columns("customers") if not name.startswith("_airbyte_")]
    assert own == ["id", "name"]
    assert warehouse.rows("SELECT id, name FROM customers") == [(1, "Ann")]


def test_a_ragged_row_leaves_the_table_as_it_was(work, sqlite):
    work.write("t.csv", "zip,n\n00501, x\n")
    work.run("copy", "t.csv", sqlite.end)
    work.write("t.csv", "zip,n\n00502, y\n1,2,3\n")
    work.run("copy", "t.csv", sqlite.end, code=1, error="t.csv, line 3")
    assert sqlite.rows("SELECT zip, n FROM t") == [("00501", " x")]


@pytest.mark.parametrize("content", [b"n\n1\n", gzip.compress(b'[{"n": 1}]')])
def test_standard_input(work, sqlite, content):
    work.run("copy", "-", sqlite.end, "--table", "t", stdin=content)
    work.run("copy", "-", sqlite.end, "--table", "t", code=2, error="standard input is empty")
    assert sqlite.column("SELECT n FROM t") == [1]


def test_a_daily_export_is_one_command(work, warehouse):
    command = ["copy", "drop", warehouse.end, "--read", "incremental", "--write", "append"]
    work.write("drop/1.csv", "id\n1\n")
    work.run(*command)
    work.write("drop/2.csv", "note,id\nnew,2\n")
    work.run(*command)
    work.run(*command)
    rows = warehouse.rows('SELECT id, note, _ab_source_file_url FROM "drop" ORDER BY id')
    assert rows == [(1, None, "1.csv"), (2, "new", "2.csv")]


def test_a_changed_file_replaces_its_rows_by_key(work, sqlite):
    for seconds, name in enumerate(["Ann", "Anna"]):
        os.utime(work.write("people/a.csv", f"id,name\n1,{name}\n"), (seconds, seconds))
        work.run("copy", "people", sqlite.end, "--read", "incremental", "--key", "id")
    assert sqlite.column("SELECT name FROM people") == ["Anna"]


def test_an_incremental_append_to_a_file_takes_each_row_once(work):
    for day in (1, 2, 2):
        if not (work.folder / f"drop/{day}.csv").exists():
            work.write(f"drop/{day}.csv", f"n,secret\n{day},x\n")
        modes = ["--read", "incremental", "--write", "append", "--exclude", "secret"]
        work.run("copy", "drop", "all.csv", *modes)
    rows = [line.split(",")[:2] for line in (work.folder / "all.csv").read_text().splitlines()]
    assert rows == [["n", "_ab_source_file_url"], ["1", "1.csv"], ["2", "2.csv"]]


def test_the_summary_counts_escaped_formulas(work):
    work.write("in.csv", "v\n=1+1\n")
    assert work.run("copy", "in.csv", "out.csv", "--json").json["streams"][0]["changed_values"] == 1


def test_a_keyed_mode_is_refused_for_a_file(work):
    work.write("in.csv", "id\n1\n")
    keyed = ["--write", "dedup_history", "--key", "id"]
    work.run("copy", "in.csv", "out.csv", *keyed, code=2, error="overwrite or append")
    assert not (work.folder / "out.csv").exists()


# A child inherits its parent's peak, so a small process of its own does the measuring.
PEAK_MEGABYTES = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""
ROW = "x" * 1000


@pytest.mark.parametrize(
    ("name", "start", "row", "end"),
    [
        ("big.csv", "id,text\n", f"1,{ROW}\n", ""),
        ("big.jsonl", "", f'{{"text":"{ROW}"}}\n', ""),
        ("big.json", "[", f'{{"text":"{ROW}"}},', "{}]"),
    ],
    ids=["csv", "jsonl", "json"],
)
@measures_memory
def test_a_file_larger_than_the_memory_used(work, name, start, row, end):
    with open(work.folder / name, "w") as file:
        file.writelines([start, *[row] * 80_000, end])
    command = [sys.executable, "-Sc", PEAK_MEGABYTES, BIN / "culvert", "copy", name, "out.jsonl"]
    peak = int(subprocess.check_output(command, cwd=work.folder))
    assert (work.folder / "out.jsonl").stat().st_size > 80e6
    for path in (name, "out.jsonl"):
        (work.folder / path).unlink()
    assert peak < 40


def test_a_key_that_comes_to_be_read_as_a_date_doubles_no_row(work, warehouse):
    copy = ("copy", "r.csv", warehouse.end, "--read", "incremental", "--key", "d")
    work.write("r.csv", "d\n01/02/2024\n")
    work.run(*copy)
    work.write("r.csv", "d\n01/02/2024\n13/02/2024\n")
    work.run(*copy, code=2, error="its key 'd' changed from text to date")
    work.run("reset", "--yes", "--destination", warehouse.end)
    work.run(*copy)
    work.run(*copy, "--full-refresh")
    assert warehouse.count("r") == 2


def test_an_append_follows_the_old_decimal_mark(work):
    old = work.write("old.csv", "id;amount\n1;1,5\n")
    work.write("new.csv", "id,amount\n2,-1.234\n")
    work.run("copy", "new.csv", "old.csv", "--write", "append")
    assert old.read_text() == 'id;amount\n1;1,5\n2;"-1,234"\n'


def test_a_first_file_without_rows_does_not_fix_the_types(work, warehouse):
    copy = ("copy", "in", warehouse.end, "--table", "t", "--read", "incremental", "--key", "day")
    for day, rows in enumerate(["", "2024-01-01,1\n", "2024-01-02,2\n"]):
        work.write(f"in/{day}.csv", "day,n\n" + rows)
        work.run(*copy)
    assert warehouse.value("SELECT sum(n) FROM t") == 3
