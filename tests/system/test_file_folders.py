"""Folders, globs and incremental reads."""

import gzip
import os
import subprocess

import pytest

from harness.files import FileSource

URL, MODIFIED = "_ab_source_file_url", "_ab_source_file_last_modified"


def test_a_folder_is_one_stream_of_differing_files(work):
    work.write("drop/b.csv.gz", gzip.compress(b"note;id\nlate;2,5\n"))
    work.write("drop/a.csv", "id,name\n1,Ann\n")
    work.write("drop/empty.csv", "")
    for ignored in ("README.md", ".hidden.csv", "c.csv.part", "~$a.csv", "archive/old.csv"):
        work.write(f"drop/{ignored}", "other\nx\n")
    reading = FileSource(work, "drop/").read()
    assert reading.stream["name"] == "drop"
    assert reading.types == {"id": "number", "name": "text", "note": "text"}
    assert reading.records == [{"id": 1, "name": "Ann"}, {"note": "late", "id": 2.5}]
    assert reading.warned("README.md in drop/ will not be read")
    assert reading.warned("empty.csv is empty")


@pytest.mark.parametrize(
    ("path", "stream", "names"),
    [
        ("logs/*.txt", "logs", ["a.txt"]),
        ("logs/*/*.txt", "logs", ["x/b.txt"]),
        ("logs/**/*.txt", "logs", ["a.txt", "x/b.txt", "x/y/c[1].txt"]),
        ("logs/x/y/c[1].txt", "c[1]", ["c[1].txt"]),
    ],
)
def test_globs(work, path, stream, names):
    for name in ("a.txt", "x/b.txt", "x/y/c[1].txt", "d.csv"):
        work.write(f"logs/{name}", "n\n1\n")
    reading = FileSource(work, path).read(mode="incremental")
    assert (reading.stream["name"], reading.column(URL)) == (stream, names)


def test_paths_that_give_no_stream_are_refused(work):
    work.write("mixed/a.csv", "n\n1\n")
    work.write("mixed/b.json", [{"n": 1}])
    os.mkfifo(work.folder / "pipe")
    assert "cannot open nope.csv" in FileSource(work, "nope.csv").refusal()
    assert "no files at mixed/*.tsv" in FileSource(work, "mixed/*.tsv").refusal()
    assert "Choose with a glob" in FileSource(work, "mixed").refusal()
    assert "culvert copy -" in FileSource(work, "pipe").refusal()


@pytest.mark.parametrize(("extension", "form"), [("csv", "n\n%d\n"), ("jsonl", '{"n": %d}\n')])
def test_an_incremental_read_takes_new_and_changed_files(work, extension, form):
    def drop(name, number, seconds):
        os.utime(work.write(f"drop/{name}.{extension}", form % number), (seconds, seconds))

    source = FileSource(work, "drop")
    drop("b", 2, 86_400)
    drop("c", 3, 86_400)
    first = source.read(mode="incremental")
    assert first.stream["source_defined_cursor"]
    assert first.records[0] == {
        "n": 2,
        URL: f"b.{extension}",
        MODIFIED: "1970-01-02T00:00:00+00:00",
    }
    assert source.read(mode="incremental", state=first.state).records == []

    drop("a", 1, 5)
    drop("c", 4, 6)
    second = source.read(mode="incremental", state=first.state)
    assert second.column("n") == [1, 4]
    assert second.warned(f"c.{extension} has changed")
    assert source.read(state=second.state).records == [{"n": 1}, {"n": 2}, {"n": 4}]


def test_a_file_that_leaves_and_returns_is_not_read_again(work):
    source = FileSource(work, "drop")
    work.write("drop/a.csv", "n\n1\n")
    away = work.write("drop/b.csv", "n\n2\n")
    state = source.read(mode="incremental").state
    away.rename(work.folder / "away")
    state = source.read(mode="incremental", state=state).state
    (work.folder / "away").rename(away)
    assert source.read(mode="incremental", state=state).records == []


def test_every_file_of_a_large_folder_is_read_once_whatever_its_name(work):
    names = [*map(str, range(1100)), "z z", "z\nz", os.fsdecode(b"z\xff")]
    for name in names:
        work.write(f"drop/{name}.csv", "n\n1\n")
    source = FileSource(work, "drop")
    first = source.read(mode="incremental")
    assert len(first.records) == len(names)
    assert source.read(mode="incremental", state=first.state).records == []


def test_the_state_forgets_the_oldest_of_very_many_absent_files(work):
    work.write("drop/a.csv", "n\n1\n")
    files = {f"{n}.csv": f"{n}:1" for n in range(10_005)}
    stream = {"stream_descriptor": {"name": "drop"}, "stream_state": {"files": files}}
    state = [{"type": "STREAM", "stream": stream}]
    [state] = FileSource(work, "drop").read(mode="incremental", state=state).state
    saved = state["stream"]["stream_state"]
    kept = {*saved["files"], *(line.split()[0] for line in saved["more_files"].splitlines())}
    assert kept == {"a.csv", *list(files)[5:]}


def test_a_files_own_origin_column_gives_way_only_in_an_incremental_read(work):
    source = FileSource(work, work.write("a.csv", f"n,{URL}\n1,earlier\n"))
    assert source.read().column(URL) == ["earlier"]
    assert source.read(mode="incremental").column(URL) == ["a.csv"]


def test_a_file_still_being_written_waits_for_the_next_run(work):
    source = FileSource(work, "drop")
    work.write("drop/a.csv", "n\n1\n")
    with open(work.folder / "drop/b.csv", "w") as unfinished:
        print('n\n"2', end="", file=unfinished, flush=True)
        first = source.read(mode="incremental")
        assert first.column("n") == [1]
        assert first.warned("b.csv is still being written")
        source.read(code=1, error="b.csv is still being written")
        print('3"', file=unfinished)
    assert source.read(mode="incremental", state=first.state).column("n") == [23]


def test_a_file_that_changes_during_the_read_fails_it(work):
    path = work.write("a.csv", "n\n" + "1\n" * 200_000)
    source = FileSource(work, "a.csv")
    stream = {"stream": source.discover(), "sync_mode": "incremental"}
    catalog = work.write(
        "catalog.json", {"streams": [{**stream, "destination_sync_mode": "append"}]}
    )
    arguments = ["read", "--config", work.write("config.json", source.config), "--catalog", catalog]
    with work.start(*arguments, program="culvert-source-file", stdin=subprocess.DEVNULL) as process:
        while b'"RECORD"' not in (line := process.stdout.readline()):
            assert line
        with open(path, "a") as file:
            file.write("2\n")
        rest = process.stdout.read().decode()
    assert process.returncode == 1
    assert "changed while it was being read" in rest
    assert '"STATE"' not in rest


def test_a_decimal_mark_is_remembered_when_its_files_are_gone(work):
    source, state = FileSource(work, "drop"), None
    days = [("1.200", 1.2), ('"1.300,5"', 1300.5), ("1.200", 1200), ("1.25", 1.25)]
    for day, (text, value) in enumerate(days):
        file = work.write(f"drop/{day}.csv", f"id,n\n1,{text}\n")
        reading = source.read(mode="incremental", state=state)
        assert float(reading.column("n")[0]) == value
        assert reading.warned("'n' now has the decimal mark") == (day % 2 == 1)
        state = reading.state
        file.unlink()
