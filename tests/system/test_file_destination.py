"""The file destination, fed messages directly."""

import gzip
import json
import resource

import pytest


def record(data, stream="t"):
    text = data if isinstance(data, str) else json.dumps(data)
    return f'{{"type":"RECORD","record":{{"stream":{json.dumps(stream)},"data":{text}}}}}\n'


def status(stream="t", value="COMPLETE"):
    content = {"stream_descriptor": {"name": stream}, "status": value}
    trace = {"type": "STREAM_STATUS", "stream_status": content}
    return json.dumps({"type": "TRACE", "trace": trace}) + "\n"


def state(value, stream="t"):
    content = {"stream_descriptor": {"name": stream}, "stream_state": value}
    return json.dumps({"type": "STATE", "state": {"type": "STREAM", "stream": content}}) + "\n"


def catalog(mode="overwrite", fields=("id", "v"), streams=("t",), **options):
    schema = {"type": "object", "properties": {name: {} for name in fields}}
    modes = {"sync_mode": "full_refresh", "destination_sync_mode": mode}
    entries = [{"stream": {"name": name, "json_schema": schema}, **modes} for name in streams]
    return {"streams": entries, "culvert": options}


def write(work, config, records=(), plan=None, **options):
    plan = plan or catalog()
    ends = [status(entry["stream"]["name"]) for entry in plan["streams"]]
    options.setdefault("stdin", "".join([*map(record, records), *ends]))
    config = {"path": config} if isinstance(config, str) else config
    return work.connector("destination-file", "write", config=config, catalog=plan, **options)


def content(work, name):
    data = (work.folder / name).read_bytes()
    return (gzip.decompress(data) if name.endswith(".gz") else data).decode()


def changed_values(result):
    return result.messages("TRACE")[-1]["trace"]["culvert"]["result"]["changed_values"]


def visible(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(
    ("config", "name", "expected"),
    [
        ({"path": "out"}, "out/t.jsonl", '{"id": 1, "v": "a b"}\n'),
        ({"path": "o.v1/", "format": "csv", "gzip": True}, "o.v1/t.csv.gz", "id,v\n1,a b\n"),
        ({"path": "new/one.tsv"}, "new/one.tsv", "id\tv\n1\ta b\n"),
        ({"path": "one.txt", "format": "csv", "delimiter": ";"}, "one.txt", "id;v\n1;a b\n"),
        ({"path": "one.ndjson.gz"}, "one.ndjson.gz", '{"id": 1, "v": "a b"}\n'),
        ({"path": "one.json"}, "one.json", '[\n{"id": 1, "v": "a b"}\n]\n'),
    ],
)
def test_formats(work, config, name, expected):
    write(work, config, [{"id": 1, "v": "a b"}])
    assert content(work, name) == expected


def test_csv_keeps_values_apart(work):
    values = [None, "", " x", 'a,"b"\n', True, {"k": [1]}]
    records = [{"v": value, "id": n} for n, value in enumerate(values)]
    write(work, "t.csv", [*records, '{"id":0.10000000000000000001}'])
    assert content(work, "t.csv") == (
        'id,v\n0,\n1,""\n2," x"\n3,"a,""b""\n"\n4,true\n5,"{""k"": [1]}"\n0.10000000000000000001,\n'
    )


def test_formulas_stay_text_unless_switched_off(work):
    records = [
        {"id": -1, "=v": text} for text in ("=1+1", "+49 30", "-A1", "@x", "\t=1", "-5", "-")
    ]
    plan = catalog(fields=("id", "=v"))
    result = write(work, "t.csv", records, plan, error="escape_formulas: false")
    cells = [line.split(",")[1] for line in content(work, "t.csv").splitlines()]
    assert cells == ["'=v", "'=1+1", "'+49 30", "'-A1", "'@x", '"\'\t=1"', "-5", "-"]
    assert changed_values(result) == 6

    result = write(work, {"path": "t.csv", "escape_formulas": False}, records, plan)
    assert ("'" not in content(work, "t.csv"), changed_values(result)) == (True, 0)


def test_what_csv_cannot_hold_is_counted(work):
    result = write(work, "t.csv", [{"id": 1, "v": "\ud83d", "extra": 2}], error="such as 'extra'")
    assert (content(work, "t.csv"), changed_values(result)) == ("id,v\n1,\ufffd\n", 2)


def test_a_stream_without_a_schema_takes_its_columns_from_a_record(work):
    write(work, "t.csv", [{"a": 1}, {"a": None}], catalog(fields=()))
    assert content(work, "t.csv") == 'a\n1\n""\n'


def test_json_lines_are_strict_json(work):
    write(work, "t.jsonl", ['{"id":[NaN],"v":"\\u0000"}'])
    assert content(work, "t.jsonl") == '{"id":["NaN"],"v":"\\u0000"}\n'


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.jsonl", "t.jsonl.gz"])
def test_two_appends_equal_one_write(work, name):
    records = [{"id": 1, "v": "a\nb"}, {"id": 2, "v": "c"}]
    write(work, name, records)
    whole = content(work, name)
    (work.folder / name).unlink()
    for part in (records[:1], [], records[1:]):
        write(work, name, part, catalog("append"))
    assert content(work, name) == whole


def test_an_append_follows_the_old_file_and_adds_columns(work):
    path = work.write("t.csv", "\ufeffv;gone\r\nx;y")
    path.chmod(0o640)
    write(work, "t.csv", [{"id": 1, "v": "z"}], catalog("append"))
    assert content(work, "t.csv") == "\ufeffv;gone;id\r\nx;y;\r\nz;;1\r\n"
    assert path.stat().st_mode & 0o777 == 0o640


def test_an_append_to_an_unrelated_file_is_refused(work):
    work.write("t.csv", "a,b\n1,2\n")
    write(
        work, "t.csv", [{"id": 1}], catalog("append"), code=1, error="none of the stream's fields"
    )
    assert content(work, "t.csv") == "a,b\n1,2\n"


@pytest.mark.parametrize("mode", ["overwrite", "append"])
def test_a_failed_run_leaves_the_old_file_whole(work, mode):
    work.write("out/t.jsonl", "{}\n")
    rows = record({"v": "x" * 100_000}) + state({"n": 1})
    result = write(work, "out", plan=catalog(mode), stdin=rows, code=1, error="before stream 't'")
    assert result.messages("STATE") == []

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    options = {"code": 1, "error": "cannot write to out/t.jsonl", "preexec_fn": limit_file_size}
    write(work, "out", plan=catalog(mode), stdin=rows + status(), **options)
    assert (visible(work.folder / "out"), content(work, "out/t.jsonl")) == (["t.jsonl"], "{}\n")


def start_appending(work):
    """Returns once the destination has staged some rows."""
    work.write("out/t.jsonl", "{}\n")
    config, plan = work.write("c.json", {"path": "out"}), work.write("p.json", catalog("append"))
    process = work.start(
        "write", "--config", config, "--catalog", plan, program="culvert-destination-file"
    )
    process.stdin.write(record({"v": "x" * 1000}).encode() * 3000)
    process.stdin.flush()
    return process


def test_a_killed_run_leaves_the_old_file_whole(work):
    with start_appending(work) as process:
        process.kill()
    assert content(work, "out/t.jsonl") == "{}\n"


def test_an_append_does_not_undo_another_writers(work):
    with start_appending(work) as process:
        write(work, "out", [{"id": 1}], catalog("append"))
        output, _ = process.communicate(status().encode())
    assert (process.returncode, b"changed by something else" in output) == (1, True)
    assert content(work, "out/t.jsonl") == '{}\n{"id": 1}\n'


def test_only_completed_streams_are_written_and_echoed(work):
    plan = catalog(streams=("a", "b"), continue_on_error=True)
    messages = [record({}, "a"), state(1, "a"), record({}, "b"), state(2, "b"), state(3, "a")]
    result = write(work, "out", plan=plan, stdin="".join([*messages, status("a")]))
    echoed = [message["state"]["stream"]["stream_state"] for message in result.messages("STATE")]
    assert (visible(work.folder / "out"), echoed) == (["a.jsonl"], [1, 3])


def test_a_name_cannot_lead_outside_the_folder(work):
    write(
        work, "deep/out", plan=catalog(streams=("../up", str(work.folder / "x"), "..", "é" * 200))
    )
    assert visible(work.folder / "deep") == ["out"]
    names = visible(work.folder / "deep/out")
    assert (len(names), "___up.jsonl" in names, "__.jsonl" in names) == (4, True, True)


def test_a_link_keeps_its_target(work):
    (work.folder / "link.csv").symlink_to(work.write("real/t.csv", "old\n"))
    write(work, "link.csv")
    assert content(work, "real/t.csv") == "id,v\n"


@pytest.mark.parametrize(
    ("path", "plan", "message"),
    [
        ("out", catalog("append_dedup"), "cannot replace rows by key"),
        ("t.json", catalog("append"), "cannot be appended to"),
        ("t.csv", catalog(streams=("a", "b")), "can hold one stream"),
        ("out", catalog(streams=("a/b", "A_b")), "another `table:`"),
        ("t.xlsx", catalog(), "cannot tell what to write"),
        ("*", catalog(), "Name a file or a folder"),
    ],
)
def test_refusals_come_before_anything_is_made(work, path, plan, message):
    write(work, path, plan=plan, code=1, error=message)
    assert visible(work.folder) == [".destination-file"]
