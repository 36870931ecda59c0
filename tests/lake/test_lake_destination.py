"""What the lake destination writes, and what it leaves alone."""

import csv
import datetime
import gzip
import io
import json
import shutil

import pyarrow.parquet as pq
import pytest

from harness.databases import Sqlite
from harness.programs import ROOT
from harness.scripted import scripted_source, stream
from harness.sources import numbers

APPEND = {"read": "incremental", "write": "append", "cursor": "id"}


@pytest.fixture
def shop(work):
    database = Sqlite(work.folder / "shop.db")
    database.execute("CREATE TABLE t (id integer, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    return database


def sync(work, *warnings, options=()):
    result = work.run("sync", "--json", *options)
    assert result.warnings == list(warnings), result.stderr
    return result.json["streams"][0]["inserted"]


def read_back(work, lake, below=""):
    work.connection(lake.end(below), "-", "back.yaml", name="back")
    return list(map(json.loads, work.run("sync", "back.yaml", "--strict").stdout.splitlines()))


def test_an_overwrite_replaces_only_its_own_files(work, lake, shop):
    lake.put("t/notes.txt", "mine")
    work.connection(shop.end, lake.end())
    sync(work)
    [_, first] = lake.files("t")
    lake.put("t/mine.parquet", {"id": [9]})
    shop.execute("DELETE FROM t WHERE id = 1")
    assert sync(work, "stale_rows") == 1
    assert first not in lake.files("t") and len(lake.files("t")) == 3
    work.run("reset", "--yes")
    assert lake.files("t") == ["t/mine.parquet", "t/notes.txt"]
    assert len(lake.files("_culvert")) == 1


def test_an_append_carries_on_from_an_empty_home(work, lake, shop):
    work.connection(shop.end, lake.end(), defaults=APPEND)
    assert (sync(work), sync(work)) == (2, 0)
    shop.execute("INSERT INTO t VALUES (3, 'c')")
    shutil.rmtree(work.folder / ".culvert")
    assert "lake/t" in work.run("sync", "--dry-run").stdout
    assert sync(work) == 1
    assert lake.ids() == [1, 2, 3] and len(lake.files("t")) == 2
    assert [row["id"] for row in read_back(work, lake, "t")] == [1, 2, 3]

    work.run("state", "clear")
    assert sync(work) == 3 and len(lake.ids()) == 6
    for name in lake.files("t"):
        lake.delete(name)
    assert sync(work, "read_restarted") == 3 and lake.ids() == [1, 2, 3]


def test_a_lake_of_the_first_format_carries_on(work, local, shop):
    shutil.copytree(ROOT / "tests" / "lake" / "formats" / "1", local.root)
    shop.execute("INSERT INTO t VALUES (3, 'a')")
    work.connection(shop.end, local.end(format="jsonl", partition_by="v"), defaults=APPEND)
    assert sync(work) == 1
    assert sorted(row["id"] for row in read_back(work, local)) == [1, 2, 3]


def test_the_log_under_append_is_a_change_log_that_can_be_replayed(work, local, source, sqlite):
    source.execute("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1), (2)")
    end = {"connector": "postgres", "config": {"url": source.end, "replication": "cdc"}}
    work.connection(end, local.end(), defaults={"read": "incremental", "write": "append"})
    work.connection(local.end(), sqlite.end, "on.yaml", name="on", defaults={"read": "auto"})
    for change in ["SELECT", "UPDATE t SET v = 'x' WHERE id = 1; DELETE FROM t WHERE id = 2"]:
        source.execute(change)
        sync(work)
        work.run("sync", "on.yaml", "--strict")
        work.run("compare", "on.yaml")
    log = [(row["id"], row["v"], bool(row["_ab_cdc_deleted_at"])) for row in local.rows("t")]
    assert log == [(1, None, False), (2, None, False), (1, "x", False), (2, None, True)]
    assert sqlite.rows("SELECT id, v FROM t") == [(1, "x")]


AWKWARD = ["../x", "a/b=c", "", None, "é %41", "NULL", "__HIVE_DEFAULT_PARTITION__", "007", ".."]


def test_partition_values_stay_text(work, lake, shop):
    with shop.connect() as connection:
        connection.executemany("INSERT INTO t VALUES (?, ?)", enumerate(AWKWARD, 3))
    work.connection(shop.end, lake.end(partition_by=["run_date", "v"]))
    sync(work)
    today = datetime.datetime.now(datetime.UTC).date().isoformat()
    assert all(name.count("/") == 3 for name in lake.files("t"))
    assert f"t/run_date={today}/v=..%2Fx/" in "".join(lake.files("t"))
    rows = sorted(read_back(work, lake), key=lambda row: row["id"])
    assert rows == [{"id": n, "v": v, "run_date": today} for n, v in shop.rows("SELECT * FROM t")]
    assert read_back(work, lake, f"t/run_date={today}/v=007")[0]["v"] == "007"

    before = lake.files("t")
    shop.execute(f"INSERT INTO t VALUES (0, '{'x' * 300}')")
    work.run("sync", code=1, error="a value of 'v' is too long for a folder's name")
    assert lake.files("t") == before


def test_other_readers_find_the_partitions(work, local, shop, duckdb):
    shop.execute("INSERT INTO t VALUES (3, '../x'), (4, NULL)")
    work.connection(shop.end, local.end(partition_by="v"))
    sync(work)
    expected = shop.rows("SELECT * FROM t")
    assert duckdb.rows(f"SELECT id, v FROM '{local.root}t/**/*.parquet' ORDER BY id") == expected
    table = pq.read_table(f"{local.root}t")
    assert sorted((row["id"], row["v"]) for row in table.to_pylist()) == expected
    shop.execute("DELETE FROM t")
    sync(work)
    assert [path.is_file() for path in (work.folder / "lake/t").iterdir()] == [True]
    assert pq.read_table(f"{local.root}t").num_rows == 0


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_file_size_bounds_a_part(work, lake, shop, format):
    shop.execute(f"INSERT INTO t SELECT n, hex(randomblob(40)) FROM {numbers(3, 12_000)}")
    work.connection(shop.end, lake.end(format=format, file_size="200KB"))
    sync(work)
    sizes = [len(lake.get(name)) for name in lake.files("t")]
    assert len(sizes) > 2 and all(100_000 < size <= 200_000 for size in sizes[:-1])
    assert [row["id"] for row in read_back(work, lake)] == list(range(1, 12_001))


def test_rows_that_wait_on_the_disk_keep_their_order(work, s3, shop):
    """Three partitions are busy, which is one more than may be open, and the rest are not."""
    part = "CASE WHEN n % 2 THEN n % 3 ELSE 3 + n % 20 END"
    shop.execute(f"""CREATE TABLE big AS
        SELECT n AS id, {part} AS part, hex(randomblob(1000)) AS v FROM {numbers(1, 30_000)}""")
    work.connection(shop.end, s3.end(partition_by="part"), streams={"big": None})
    sync(work)
    assert len(s3.files("big")) == 13
    for number in shop.column("SELECT DISTINCT part FROM big"):
        found = [(row["id"], row["v"]) for row in s3.rows(f"big/part={number}")]
        assert found == shop.rows("SELECT id, v FROM big WHERE part = %s", number)


def test_text_formats_and_single_files(work, lake, shop):
    work.connection(shop.end, lake.end(format="jsonl", gzip=True), defaults=APPEND)
    sync(work)
    [name] = lake.files("t")
    assert name.endswith(".jsonl.gz") and gzip.decompress(lake.get(name)).count(b"\n") == 2
    assert read_back(work, lake) == [{"id": 1, "v": "a"}, {"id": 2, "v": "b"}]
    for name in ("one/t.csv", "one/t.parquet", "one/t.parquet"):
        work.connection(shop.end, lake.end(name))
        sync(work)
    assert lake.files("one") == ["one/t.csv", "one/t.parquet"]
    assert list(csv.reader(io.StringIO(lake.get("one/t.csv").decode())))[:2] == [
        ["id", "v"],
        ["1", "a"],
    ]


@pytest.mark.parametrize("below", ["", "t.parquet"])
def test_a_failed_source_changes_nothing(work, lake, below):
    source = scripted_source(work)
    work.connection(source.end(), lake.end(below), retries=0)
    sync(work)
    before = {name: lake.get(name) for name in lake.files() if "/." not in f"/{name}"}
    source.does(read="for n in range(12): record(id=n, name=os.urandom(1 << 20).hex())\nfail('no')")
    work.run("sync", code=1)
    assert {name: lake.get(name) for name in before} == before
    assert [name for name in lake.files() if name.endswith(".parquet") and name not in before] == []


def test_columns_stay_and_only_widen(work, local):
    for fields, values in [
        ({"id": "number", "a": "string"}, "id=1.5, a='x'"),
        ({"id": "integer"}, "id=2"),
    ]:
        source = scripted_source(work, f"record({values})", [stream(fields=fields)])
        work.connection(source.end(), local.end(), defaults={"write": "append"})
        sync(work, options=["--accept=schema_changed"])
    assert pq.read_table(f"{local.root}users").to_pydict()["id"] == [1.5, 2]
    assert len({str(pq.read_schema(local.root + name).types) for name in local.files("users")}) == 1


def test_a_connection_is_renamed_and_removed(work, local, shop):
    work.connection(shop.end, local.end(), defaults=APPEND)
    sync(work)
    work.connection(shop.end, local.end(), defaults=APPEND, name="new", renamed_from="test")
    assert sync(work) == 0
    work.run("compare", code=2, error="Copy it into a database first")
    work.run("erase", "--stream=t", "--where=id=1", "--yes", code=2, error="never rewritten")
    work.run("remove", "--yes")
    work.run("sync", code=2, error="would be appended again")
    assert local.ids() == [1, 2]
    local.delete(local.files("t")[0])
    sync(work, "read_restarted")
    assert local.ids() == [1, 2]
    work.run("remove", "--yes", "--drop-tables")
    assert not local.files("t")
    work.connection(shop.end, local.end(), name="other")
    assert sync(work) == 2


@pytest.mark.parametrize(
    "config", [{"format": "csv"}, {"format": "tsv"}, {"format": "csv", "delimiter": ";"}]
)
def test_a_lake_of_csv_is_read_back_without_guessing(work, local, shop, config):
    shop.execute("""
        CREATE TABLE wide ("2020" text, "2021" real);
        INSERT INTO wide VALUES ('1,200', 1.5), (NULL, NULL), ('1e5', NULL), ('Total', 2);
        CREATE TABLE narrow (v text); INSERT INTO narrow VALUES (NULL), (''), ('007'), (NULL)""")
    work.connection(shop.end, local.end(**config))
    sync(work)
    for table in ("wide", "narrow"):
        rows = [tuple(row.values()) for row in read_back(work, local, table)]
        assert rows == shop.rows(f"SELECT * FROM {table}")


@pytest.mark.parametrize("write", ["overwrite", "append"])
def test_an_empty_partitioned_table_is_still_a_table(work, local, shop, sqlite, write):
    shop.execute("DELETE FROM t")
    work.connection(shop.end, local.end(partition_by="v"), defaults={"write": write})
    sync(work)
    work.run("copy", "lake:lake", sqlite.end, "--strict")
    assert sqlite.rows("SELECT id, v FROM t") == []


def test_a_reader_is_told_what_became_of_the_parts(work, local, shop, sqlite):
    shop.execute("CREATE TABLE u AS SELECT * FROM t")
    work.connection(shop.end, local.end(), defaults=APPEND)
    follow = ("copy", "lake:lake", sqlite.end, "--read=incremental", "--write=append", "--json")
    sync(work)
    assert not work.run(*follow).warnings
    work.run("copy", "lake:.", "-", code=2, error="holds the lake ./lake/")
    work.run("reset", "--yes", "--stream=t")
    sync(work)
    assert work.run(*follow).warnings == ["rows_may_repeat"] and not work.run(*follow).warnings
    local.delete(local.files("u")[0])
    work.run(*follow, code=2, error="all its committed parts in")


def test_one_stream_may_fail_alone(work, local):
    read = "record('a', id=1, name='x' * 300); record('b', id=1, name='y')"
    source = scripted_source(work, read, [stream("a"), stream("b")])
    work.connection(source.end(), local.end(partition_by="name"), on_stream_error="continue")
    work.run("sync", code=3, error="stream 'a': a value of 'name' is too long")
    assert (local.ids("a"), local.ids("b")) == ([], [1])


@pytest.mark.parametrize(
    "config, settings, message",
    [
        ({"partition_by": "v"}, {}, "Put `format` and `partition_by` back"),
        ({"format": "csv"}, {}, "its files are parquet by []"),
        ({"partition_by": "vv"}, {}, "Did you mean 'v'?"),
        ({"file_size": "1TB"}, {}, "from 100KB to 5GB"),
        ({"gzip": True}, {}, "are not for Parquet"),
        ({"path": "t.parquet"}, {}, "can only be overwritten by a full refresh"),
        ({"path": "shop.db/x"}, {}, "cannot write in"),
        ({"path": "s3://id:hush@bucket/"}, {}, "Give credentials in the environment"),
        ({}, {"name": "other"}, "belongs to stream 't' of connection 'test'"),
        ({}, {"defaults": {"write": "overwrite"}}, "does not suit the rows already loaded"),
        ({}, {"defaults": {**APPEND, "exclude": ["v"]}}, "does not suit the rows already loaded"),
        ({}, {"defaults": {**APPEND, "write": "overwrite", "key": "id"}}, "Set `write:` to append"),
        ({}, {"defaults": {**APPEND, "table": "_culvert"}}, "cannot be named '_culvert'"),
    ],
)
def test_what_would_spoil_the_lake_is_refused(work, local, shop, config, settings, message):
    work.connection(shop.end, local.end(), defaults=APPEND)
    sync(work)
    before = local.files()
    work.connection(shop.end, local.end(**config), **{"defaults": APPEND, **settings})
    assert "hush" not in work.run("sync", code=2, error=message).stderr
    assert local.files() == before


@pytest.mark.parametrize(
    "edit, message",
    [({"version": 2}, "Upgrade Culvert"), ({"retired": ["../shop.db"]}, "it is damaged")],
)
def test_a_manifest_that_is_not_understood_is_not_acted_on(work, local, shop, edit, message):
    work.connection(shop.end, local.end())
    sync(work)
    [name] = local.files("_culvert")
    local.put(name, json.dumps(json.loads(local.get(name)) | edit))
    work.run("sync", code=2, error=message)
    work.run("copy", "lake:lake", "-", code=2, error=message)
    work.run("copy", "lake:lake/t", "-", code=2, error=message)
    assert shop.count("t") == 2
