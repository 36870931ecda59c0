"""Compressed files and ZIP archives."""

import bz2
import gzip
import io
import lzma
import random
import subprocess
import zipfile

import pytest

from harness.files import FileSource, copy, read

CSV = "id,town\n" + "".join(f"{n},Zürich {random.Random(n).random()}\n" for n in range(5000))


def zipped(members, **options):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, **options) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=1),
    "zst": lambda data: subprocess.run(
        ["zstd"], input=data, capture_output=True, check=True
    ).stdout,
    "zip": lambda data: zipped({"t.csv": data}),
}


@pytest.mark.parametrize("packing", PACKERS)
def test_packed_text_reads_as_plain_text_does(work, packing):
    plain = read(work, CSV)
    packed = read(work, PACKERS[packing](CSV.encode("utf-16")), f"t.csv.{packing}")
    assert (packed.stream["name"], packed.records, packed.warnings) == ("t", plain.records, [])
    work.run("copy", "-", "out.jsonl", "--strict", stdin=PACKERS[packing](CSV.encode()))


@pytest.mark.parametrize("packing", ["gz", "bz2", "xz", "zst"])
def test_packed_files_that_are_joined(work, packing):
    content = PACKERS[packing](b'{"n": 1}\n') + PACKERS[packing](b'{"n": 2}\n')
    assert read(work, content, f"t.jsonl.{packing}").column("n") == [1, 2]


@pytest.mark.parametrize("packing", PACKERS)
def test_no_damage_changes_a_table(work, sqlite, packing):
    whole = PACKERS[packing](CSV.encode())
    work.write("t", whole)
    copy(work, "t", sqlite.end)
    middle = len(whole) // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for damaged in (whole[:middle], whole[:-3], flipped):
        work.write("t", damaged)
        result = copy(work, "t", sqlite.end, code=None)
        assert result.code in (1, 2) and any(w in result.stderr for w in ("damaged", "cut short"))
    assert sqlite.count("t") == 5000


@pytest.mark.parametrize("packing", ["gz", "zst", "zip"])
def test_a_huge_expansion_is_refused(work, packing):
    work.write("t", PACKERS[packing](b"a,b\n" + b"x,y\n" * 20_000_000))
    copy(work, "t", "w.db", code=1, error="expands to more than 500 times its size")
    assert not (work.folder / "w.db").exists()


def test_an_encrypted_archive(work):
    work.write("t.csv", CSV)
    subprocess.run(["zip", "-qP", "secret", "t.zip", "t.csv"], cwd=work.folder, check=True)
    assert "t.zip is encrypted" in FileSource(work, "t.zip").refusal()


def test_an_archive_is_read_as_a_folder_is(work, sqlite):
    members = {"b/März.csv": "n\n2\n", "a.csv": "n\n1\n", "b/": "", "__MACOSX/._a.csv": "\0"}
    work.write("t.zip", zipped(members | {"README": "Hello"}))
    reading = FileSource(work, "t.zip").read(mode="incremental")
    assert reading.column("_ab_source_file_url") == ["t.zip/a.csv", "t.zip/b/März.csv"]
    assert reading.warned("t.zip/README in t.zip will not be read")
    copy(work, "t.zip", sqlite.end, config={"stream_per_file": True})
    assert sqlite.rows('SELECT a.n, b.n FROM a, "b_märz" b') == [(1, 2)]


def test_an_archive_beside_text_files_doubles_no_rows(work):
    work.write("t/a.csv", "n\n1\n")
    work.write("t/backup.zip", zipped({"a.csv": "n\n1\n"}))
    reading = FileSource(work, "t/").read()
    assert reading.column("n") == [1] and reading.warned("backup.zip in t/ will not be read")


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a.png": "x", "b.png": "x"}, "holds no plain file with a CSV or JSON extension"),
        ({"a.xlsx": "x"}, "Unpack it"),
        ({"a.csv": "n\n1\n1,2\n"}, "t.zip/a.csv, line 3: the row has 2 fields"),
        ({f"{n}.csv": "n\n" for n in range(2001)}, "more than the limit of 2000 files"),
    ],
)
def test_refusals(work, members, message):
    work.write("t.zip", zipped(members))
    assert message in FileSource(work, "t.zip").refusal()


def test_only_gzip_is_written(work):
    work.write("t.csv", "n\n1\n")
    work.run("copy", "t.csv", "out.csv.zst", code=2, error="cannot tell what to write")
