"""Which files the lake source reads, and as which streams."""

import concurrent.futures
import gzip
import io
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest

APPEND = {"read": "incremental", "write": "append"}


def sync(work, source, sqlite, *warnings, **defaults):
    """Returns the number of records in each stream."""
    work.connection(source, sqlite.end, defaults=defaults, retries=0)
    result = work.run("sync", "--json", "--accept=schema_changed")
    assert result.warnings == list(warnings), result.stderr
    return {stream["name"]: stream["records"] for stream in result.json["streams"]}


def test_a_file_a_folder_and_a_glob(work, lake, sqlite):
    for n, name in enumerate(["a/1", "a/deep/2", "a/_temporary/3", "a/.4", "b/5"]):
        lake.put(f"{name}.parquet", {"id": [n]})
    lake.put("a/_SUCCESS", "")
    lake.put("README.md", "notes")
    assert sync(work, lake.end("a/1.parquet"), sqlite) == {"1": 1}
    assert sync(work, lake.end("a"), sqlite) == {"a": 2}
    assert sync(work, lake.end(), sqlite) == {"a": 2, "b": 1}
    assert sync(work, lake.end("*/?.parquet"), sqlite) == {"lake": 2}
    assert sync(work, lake.end("**/*.parquet", stream="all"), sqlite) == {"all": 3}
    assert sync(work, lake.end("a/", stream_per_file=True), sqlite) == {"1": 1, "deep/2": 1}
    lake.put("a/x.csv", "id\n7\n")
    assert sync(work, lake.end("a"), sqlite, "file_skipped") == {"a": 2}
    work.connection(lake.end("c/"), sqlite.end)
    work.run("sync", code=2, error="there are no files at")


@pytest.mark.parametrize("extension", ["parquet", "csv"])
def test_folders_become_columns(work, lake, sqlite, extension):
    folders = ["year=2024/zip=007/to=a%2Fb", "year=2025/zip=1/to=__HIVE_DEFAULT_PARTITION__"]
    for n, folder in enumerate(folders):
        lake.put(f"t/{folder}/f.{extension}", f"id\n{n}\n" if extension == "csv" else {"id": [n]})
    sync(work, lake.end("t"), sqlite)
    assert sqlite.rows('SELECT id, year, zip, "to" FROM t') == [
        (0, 2024, "007", "a/b"),
        (1, 2025, "1", None),
    ]
    assert sync(work, lake.end("t/year=2025"), sqlite, exclude=["id"]) == {"t": 1}
    assert sqlite.value("SELECT _airbyte_data ->> 'year' FROM _airbyte_raw_t") == 2025
    assert sqlite.value("SELECT _airbyte_data ->> 'id' FROM _airbyte_raw_t") is None


def test_files_whose_schemas_differ_are_one_table(work, local, postgres):
    cents = pa.array([Decimal("1.25")], pa.decimal128(5, 2))
    local.put(
        "t/1.parquet", {"id": pa.array([1], pa.int8()), "n": cents, "s": [{"a": 1}], "v": [None]}
    )
    local.put(
        "t/2.parquet", {"s": [{"b": "x"}], "n": [2**62], "id": [2**40], "v": [True], "new": [1]}
    )
    sync(work, local.end("t"), postgres)
    assert postgres.rows("SELECT id, n, v, new FROM t ORDER BY id") == [
        (1, Decimal("1.25"), None, None),
        (2**40, 2**62, True, 1),
    ]
    assert postgres.rows("SELECT a, b FROM t_s ORDER BY a") == [(1, None), (None, "x")]
    local.put("t/3.parquet", {"id": ["three"]})
    work.run("sync", "--strict", code=1, error="give id types that have none in common")
    local.put("t/3.parquet", {"other": [1]})
    work.run("sync", "--strict", code=1, error="have different columns")


def test_an_incremental_run_opens_only_new_files(work, lake, sqlite):
    lake.put("t/b.parquet", {"id": [1], "old": ["x"]})
    assert sync(work, lake.end("t"), sqlite, **APPEND) == {"t": 1}
    lake.put("t/a.parquet", {"id": [2, 3]})
    assert sync(work, lake.end("t"), sqlite, **APPEND) == {"t": 2}
    assert sync(work, lake.end("t"), sqlite, **APPEND) == {"t": 0}
    lake.delete("t/b.parquet")
    lake.put("t/a.parquet", {"id": [4]})
    assert sync(work, lake.end("t"), sqlite, "rows_may_repeat", **APPEND) == {"t": 1}
    assert sqlite.rows("SELECT id, old, _ab_source_file_url FROM t") == [
        (1, "x", "b.parquet"),
        *[(n, None, "a.parquet") for n in (2, 3, 4)],
    ]


def test_text_and_workbooks_are_read_as_the_file_source_reads_them(work, lake, sqlite):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["id"])
    book.active.append([5])
    book.save(saved)
    lake.put("book/b.xlsx", saved.getvalue())
    lake.put("csv/1.csv.gz", gzip.compress(b"id;price\n1;1,50\n"))
    lake.put("csv/2.csv", "price,id\n,2\n")
    lake.put("json/1.jsonl", '{"id": 1, "tags": [{"t": "x"}]}\n{"id": 2}\n')
    assert sync(work, lake.end(), sqlite) == {"book": 1, "csv": 2, "json": 2}
    assert sqlite.rows("SELECT id, price FROM csv") == [(1, 1.5), (2, None)]
    assert (sqlite.value("SELECT t FROM json_tags"), sqlite.value("SELECT id FROM book")) == (
        "x",
        5,
    )
    lake.put("csv/2.csv", "price,id\n1,2,3\n")
    work.run("sync", code=2, error=f"{lake.path}csv/2.csv")


def test_what_would_be_misread_is_refused(work, local, sqlite):
    local.put("t/1.parquet", {"id": [1]})
    work.connection(local.end("t", types={"id": "text"}), sqlite.end)
    work.run("sync", code=2, error="Set `types` on the stream")
    work.run("copy", "lake/t/", sqlite.end, code=2, error="as lake:PATH")
    local.put("t/_delta_log/0.json", "{}")
    work.run("copy", "lake:lake/t", sqlite.end, code=2, error="a table of Delta Lake")
    work.run("copy", "lake/t/*.parquet", sqlite.end)


def test_a_listing_of_5000_objects_is_complete(work, s3, sqlite):
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        s3.put("t/last.parquet", {"id": [1]})
        list(pool.map(lambda n: s3.put(f"t/{n:04}.txt", "x"), range(4999)))
    work.connection(s3.end("t"), sqlite.end)
    work.run("sync", error="and 4989 more in")
    assert sqlite.count("t") == 1
