"""What is particular to DuckDB: a file that only one process can have open."""

import resource
import shutil

import pytest

from harness.databases import Duckdb
from harness.programs import BIN, Workspace


def impatient(work):
    return "--destination-config", work.write("quick.json", {"lock_timeout": "100ms"})


@pytest.mark.parametrize("read_only", [False, True])
def test_a_file_that_another_process_holds_is_named(work, duckdb, read_only):
    work.run("copy", work.write("t.csv", "a\n1\n"), duckdb.path)
    with duckdb.connect(read_only):
        copy = ("copy", work.write("t.csv", "a\n2\n"), duckdb.path, *impatient(work))
        result = work.run(*copy, code=4, error="another process has the DuckDB file open")
    assert "(PID " in result.stderr
    assert duckdb.column("SELECT a FROM t") == [1]


def test_a_key_that_blocks_a_widening_is_named_before_the_read(work, duckdb):
    work.run("copy", work.write("t.csv", "a\n1\n"), duckdb.end)
    duckdb.execute("ALTER TABLE t ADD PRIMARY KEY (a)")
    work.run("copy", work.write("t.csv", "a\nx\n"), duckdb.end, code=2, error="used by PRIMARY KEY")


def test_looking_creates_no_file(work):
    work.connection("t.csv", "new.duckdb")
    work.write("t.csv", "a\n1\n")
    work.run("check")
    work.run("sync", "--dry-run")
    assert not list(work.folder.glob("new.duckdb*"))


def test_a_file_of_another_kind_is_left_alone(work, sqlite):
    sqlite.execute("CREATE TABLE t (a)")
    before = sqlite.path.read_bytes()
    work.run(
        "copy",
        work.write("t.csv", "a\n1\n"),
        f"duckdb:{sqlite.path}",
        code=2,
        error="not a valid DuckDB",
    )
    assert sqlite.path.read_bytes() == before


@pytest.mark.parametrize("name", ["main.duckdb", "it's.duckdb", "md:shop.duckdb"])
def test_any_file_name_is_only_a_name(work, name):
    work.run("copy", work.write("t.csv", "a\n1\n"), f"duckdb:{name}")
    shutil.move(work.folder / name, work.folder / "plain.duckdb")
    assert Duckdb(work.folder / "plain.duckdb").count("t") == 1


def test_a_full_disk_changes_nothing(work, duckdb):
    work.run("copy", work.write("t.csv", "a\nx\n"), duckdb.end)
    work.write("t.csv", "a\n" + "".join(f"{hash(str(i)):x}\n" for i in range(200_000)))
    limit = duckdb.path.stat().st_size + (1 << 20)
    work.run(
        *("copy", "t.csv", duckdb.end),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        code=1,
        error="Check the free space",
    )
    assert duckdb.column("SELECT a FROM t") == ["x"]


def test_the_core_says_how_to_get_the_connector(work):
    (work.folder / "bin").mkdir()
    for name in ("culvert", "culvert-source-file"):
        shutil.copy(BIN / name, work.folder / "bin")
    core = Workspace(work.folder, work.folder / "bin")
    copy = ("copy", work.write("t.csv", "a\n1\n"), "t.duckdb")
    core.run(*copy, env={"PATH": "/nowhere"}, code=2, error="is not installed. It is optional")


def test_duckdb_is_only_a_destination(work, duckdb):
    work.run("discover", duckdb.end, code=2, error="can only be a destination")
