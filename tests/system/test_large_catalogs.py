"""Sources with many streams, many fields and much to say."""

import pytest

from harness.scripted import scripted_destination, scripted_source, stream

KEYED = {"source_defined_primary_key": [["id"]]}
CURSOR = {"source_defined_cursor": True, "default_cursor_field": ["id"]}


def modes(work):
    return {
        each["name"]: each["read"]
        for each in work.run("sync", "--dry-run", "--json").json["streams"]
    }


def test_read_auto_is_incremental_where_the_stream_allows(work, sqlite):
    streams = [
        stream("users", **KEYED, **CURSOR),
        stream("no_key", **CURSOR),
        stream("no_cursor", **KEYED),
        stream("whole", **KEYED, **CURSOR, supported_sync_modes=["full_refresh"]),
    ]
    read = "records(2, first=saved().get('id', 0) + 1); state(id=2); record('whole', id=ATTEMPT)"
    source = scripted_source(work, read, streams)
    work.connection(source.end(), sqlite.end, defaults={"read": "auto"})
    assert [name for name, read in modes(work).items() if read == "incremental"] == ["users"]
    for _ in range(2):
        assert work.run("sync", "--json").warnings == []
    assert sqlite.column("SELECT id FROM users ORDER BY id") == [1, 2, 3, 4]
    assert sqlite.column("SELECT id FROM whole") == [1]

    given = {"no_key": {"key": ["id"]}, "no_cursor": {"cursor": "id"}, "whole": None}
    work.connection(source.end(), "other.db", defaults={"read": "auto"}, streams=given)
    assert list(modes(work).values()) == ["incremental", "incremental", "full_refresh"]

    unkeyed = scripted_destination(work, modes=["overwrite", "append"])
    work.connection(source.end(), unkeyed.end(), defaults={"read": "auto"})
    assert set(modes(work).values()) == {"full_refresh"}


@pytest.fixture
def wide(work):
    fields = {"id": "integer", **{f"p{number}": "string" for number in range(900)}}
    read = "record(id=1, p1_undeclared='x', **{f'p{n}': 'some long label' for n in range(900)})"
    return scripted_source(work, read, [stream(fields=fields)])


def test_a_dry_run_finds_a_stream_that_is_too_wide_and_globs_load_it(work, wide, postgres):
    work.connection(wide.end(), postgres.end)
    result = work.run("sync", "--dry-run", "--json", error="globs in `columns:` or `exclude:`")
    assert result.warnings == ["wide_stream"]
    work.run("sync", code=1, error="which take globs")

    work.connection(wide.end(), postgres.end, streams={"users": {"exclude": ["p[1-7]*"]}})
    assert work.run("sync", "--dry-run", "--json").warnings == []
    work.run("sync")
    kept = {"id", "p0", "p8", "p9", *(f"p{n}" for n in [*range(80, 100), *range(800, 900)])}
    assert {name for name in postgres.columns("users") if name[0] != "_"} == kept
    [raw] = postgres.column("SELECT _airbyte_data FROM _airbyte_raw_users")
    assert set(raw) == kept


def test_columns_take_globs_and_one_that_matches_nothing_is_refused(work, wide, sqlite):
    work.connection(wide.end(), sqlite.end, streams={"users": {"columns": ["id", "p?"]}})
    work.run("sync")
    assert len([name for name in sqlite.columns("users") if name[0] != "_"]) == 11
    work.connection(wide.end(), sqlite.end, streams={"users": {"exclude": ["q*"]}})
    work.run("sync", code=2, error="'q*'")
    mixed = scripted_source(work, streams=[stream(fields={"ssn_a": "string", "SSN_b": "string"})])
    work.connection(mixed.end(), "other.db", streams={"users": {"exclude": ["ssn_*"]}})
    work.run("sync", code=2, error="'SSN_b' differs from 'ssn_*' only in case")


def test_a_glob_cannot_exclude_the_key(work, sqlite):
    source = scripted_source(work, streams=[stream(**KEYED, **CURSOR)])
    settings = {"read": "incremental", "exclude": ["i*"]}
    work.connection(source.end(), sqlite.end, streams={"users": settings})
    work.run("sync", code=2, error="'id'")


def test_output_is_brief_and_json_has_all(work, sqlite):
    nested = {"type": "object", "properties": {"x": {"type": "integer"}}}
    fields = {f"part_{number}": nested for number in range(60)}
    source = scripted_source(work, "", [stream(name, fields) for name in ("a", "b", "c")])
    work.connection(source.end(), sqlite.end)

    assert len(work.run("discover").stdout.splitlines()) < 10
    assert "part_59.x" in work.run("discover", "--stream", "b").stdout
    assert len(work.run("discover", "--json").json["streams"][2]["fields"]) == 120
    for flags in (["--dry-run"], []):
        result = work.run("sync", *flags, error=" more")
        assert max(map(len, (result.stdout + result.stderr).splitlines())) < 200
    assert len(work.run("sync", "--json").json["streams"][0]["tables"]) == 62


CHATTER = """
for number in range(100):
    print(f"INFO step {number}.", file=sys.stderr)
    if number == 50:
        print("time=12:00 level=warn msg=skipped a page", file=sys.stderr)
records(1)
"""


def test_a_connectors_chatter_is_held_back_until_it_fails(work, sqlite):
    source = scripted_source(work, CHATTER)
    work.connection(source.end(), sqlite.end)
    said = work.run("sync").stderr
    assert said.count("INFO step") == 5 and "skipped a page" in said and "--verbose" in said
    for flags in (["--verbose"], ["--log-format", "json"]):
        assert work.run("sync", *flags).stderr.count("INFO step") == 100

    source.does(read=CHATTER + "fail('it broke')")
    said = work.run("sync", code=1, error="it broke").stderr
    assert "step 99." in said and "step 90." in said and "step 60." not in said
