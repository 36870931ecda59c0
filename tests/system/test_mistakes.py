"""Mistakes that would otherwise lose rows, leak a field or leave no way forward."""

import json

import pytest

from harness.databases import Sqlite
from harness.scripted import scripted_source, stream

APPEND = {"read": "incremental", "write": "append", "cursor": "id"}


@pytest.fixture
def shop(work):
    source = Sqlite(work.folder / "shop.db")
    source.execute(
        "CREATE TABLE customer (id INTEGER PRIMARY KEY, tenant TEXT);"
        "INSERT INTO customer VALUES (1, 'a');"
        "CREATE TABLE log (id INTEGER PRIMARY KEY, code TEXT); INSERT INTO log VALUES (1, 'x')"
    )
    return source.end


def test_reset_spares_a_stream_that_is_no_longer_selected(work, shop, sqlite):
    work.connection(shop, sqlite.end, defaults=APPEND)
    work.run("sync")
    work.connection(shop, sqlite.end, defaults=APPEND, streams={"*": None, "log": False})
    work.run("reset", "--yes")
    assert (sqlite.count("customer"), sqlite.count("log")) == (0, 1)
    work.run("reset", "--yes", "--stream", "log")
    assert sqlite.count("log") == 0


def test_state_set_refuses_a_mistyped_stream(work, shop, sqlite):
    work.connection(shop, sqlite.end, defaults=APPEND)
    work.run("sync")
    saved = work.run("state", "show").json
    mistyped = json.dumps(saved).replace('"log"', '"lgo"')
    work.run("state", "set", stdin=mistyped, code=2, error="'lgo', which this connection has never")
    assert work.run("state", "show").json == saved


def test_a_copy_is_reset_without_a_file(work, sqlite):
    copy = ("copy", work.write("t.csv", "id\n1\n"), sqlite.end, "--name", "job", "--table", "rows")
    work.run(*copy, "--write", "append")
    work.run(*copy, code=2, error="culvert reset")
    work.run("reset", "--yes", code=2, error="for a `culvert copy`, its --destination")
    work.run("reset", "--yes", "--destination", *copy[2:])
    assert sqlite.count("rows") == 0
    work.run(*copy)


def test_state_and_history_need_no_secrets_of_the_source(work, shop, sqlite):
    work.connection("${SHOP}", sqlite.end, defaults=APPEND, hash_secret="${SECRET}")
    work.run("sync", env={"SHOP": shop, "SECRET": "pepper"})
    assert len(work.run("state", "show").json["state"]) == 2
    assert len(work.run("history", "--json").json["runs"]) == 1


def test_an_excluded_field_does_not_pass_in_another_case(work, sqlite):
    users = stream(fields={"id": "integer", "ssn": "string", "SSN": "string"})
    source = scripted_source(work, "record(id=1, ssn='x', SSN='y')", [users])
    work.connection(source.end(), sqlite.end, defaults={"exclude": ["ssn"]})
    work.run("sync", code=2, error="'SSN' differs from 'ssn' only in case")


@pytest.mark.parametrize("names", ["ssn", "ssn,SSN"])
def test_a_column_of_files_is_excluded_in_every_case(work, sqlite, names):
    work.write("people/a.csv", "id,ssn\n1,x\n")
    work.write("people/b.csv", "id,SSN\n2,y\n")
    work.run("copy", "people", sqlite.end, "--exclude", names)
    raw = sqlite.column("SELECT _airbyte_data FROM _airbyte_raw_people")
    assert raw == ['{"id":1}', '{"id":2}']


def test_half_a_key_is_refused(work, shop, sqlite):
    work.connection(
        shop, sqlite.end, defaults={"write": "dedup_history", "key": ["tenant", "code"]}
    )
    work.run("sync", code=2, error="it has only part of the key [tenant, code]")


def test_an_unused_key_is_pointed_out(work, shop, sqlite):
    assert "--key has no effect" in work.run("copy", shop, sqlite.end, "--key", "id").stderr


def test_a_file_is_not_copied_onto_itself(work):
    file = work.write("t.csv", "a,b\n1,2\n")
    work.run("copy", "t.csv", "./t.csv", "--exclude", "b", code=2, error="is also the source")
    assert file.read_text() == "a,b\n1,2\n"


@pytest.mark.parametrize(
    ("source", "output"),
    [("in/*.csv", "in/all.csv"), ("in", "in/all.csv"), ("**/*.csv", "all.csv"), ("in/*", "in/")],
)
def test_an_output_is_not_read_back_by_the_next_run(work, source, output):
    work.write("in/a.csv", "id\n1\n")
    work.run("copy", source, output, code=2, error="or among its files")
    work.run("copy", source, "out/all.tsv")


@pytest.mark.parametrize("flags", [[], ["--dry-run"]], ids=["run", "dry run"])
def test_a_file_destination_refuses_before_anything_is_read(work, shop, flags):
    work.run("copy", shop, "out.avro", *flags, code=2, error="cannot tell what to write")
    result = work.run(
        "copy", shop, "one.csv", "--json", *flags, code=2, error="can hold one stream"
    )
    assert not any(stream["records"] for stream in result.json.get("streams", []))


def test_a_database_must_be_named(work, shop):
    work.run("copy", shop, "postgres", code=2, error="does not say which database")
    work.run("sync", "shop.db", code=2, error="is not a connection file")


def test_a_field_is_filtered_from_streams_that_do_not_declare_it(work, sqlite):
    streams = [stream("a", {"ssn": "string", "email": "string"}), stream("b")]
    source = scripted_source(work, "record('b', id=1, ssn='secret', email='secret')", streams)
    filters = {"exclude": ["ssn"], "hash": ["email"]}
    work.connection(source.end(), sqlite.end, defaults=filters, hash_secret="pepper")
    work.run("sync")
    stored = json.loads(sqlite.value("SELECT _airbyte_data FROM _airbyte_raw_b"))
    assert (list(stored), len(stored["email"])) == (["id", "email"], 64)


def test_continue_does_not_commit_rows_whose_state_never_came(work, sqlite):
    read = "records(1); status('COMPLETE'); fail('before the shared state')"
    source = scripted_source(work, read)
    work.connection(source.end(), sqlite.end, defaults=APPEND, on_stream_error="continue")
    work.run("sync", code=1, error="before the shared state")
    assert "users" not in sqlite.tables()


def test_a_renamed_stream_can_be_reset(work, sqlite):
    for name in ("users", "people"):
        source = scripted_source(work, f"records(1, '{name}')", [stream(name)])
        work.connection(source.end(), sqlite.end, defaults={"table": "users", "write": "append"})
        work.run("sync")
    assert sqlite.count("users") == 2
    work.run("reset", "--yes")
    assert sqlite.count("users") == 0
