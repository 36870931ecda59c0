"""Whole syncs into the bundled databases: failures, state, reset and field selection."""

import hashlib
import hmac
import os
import pty
import shutil

import pytest

from harness.programs import wait_until
from harness.scripted import scripted_source, stream

INCREMENTAL = {"read": "incremental", "write": "append", "cursor": "id"}
RESUMING = """
for name in [s["stream"]["name"] for s in CATALOG["streams"]]:
    last = saved(name).get("id", 0)
    records(2, name, first=last + 1)
    state(name, id=last + 2)
"""
TWO_STREAMS = [stream("users"), stream("orders")]
UNLISTED_STATE = {
    "type": "STREAM",
    "stream": {"stream_descriptor": {"name": "unlisted"}, "stream_state": {"page": 7}},
}


def ids(warehouse, table="users"):
    return warehouse.column(f"SELECT id FROM {table} ORDER BY id")


def test_a_file_is_copied_and_summarized(work, warehouse):
    work.write("customers.csv", "id,name\n1,Ann\n")
    output = work.run("copy", "customers.csv", warehouse.end).stdout
    assert "Synced 1 row" in output and "_airbyte_raw_customers" in output
    assert warehouse.rows("SELECT name, _airbyte_customers_hash_id FROM customers") == [
        ("Ann", hashlib.md5(b"1-Ann").hexdigest())
    ]


def test_bundled_connectors_keep_streams_with_similar_names_apart(work, sqlite):
    sqlite.execute(
        """CREATE TABLE t (id integer, ssn text); INSERT INTO t VALUES (1, 'a'), (2, 'b');
           CREATE TABLE "t0," AS SELECT * FROM t; CREATE TABLE t1 AS SELECT * FROM t LIMIT 1"""
    )
    work.connection(sqlite.end, "out/", streams={"*": None, "t0,": {"exclude": "ssn"}})
    streams = work.run("sync", "--json").json["streams"]
    assert {s["name"]: s["records"] for s in streams} == {"t": 2, "t0,": 2, "t1": 1}
    files = sorted((work.folder / "out").glob("*.jsonl"))
    assert [file.read_text().count("ssn") for file in files] == [2, 0, 1]


def test_the_result_counts_what_changed(work, warehouse):
    source = scripted_source(work, "records(3)")
    work.connection(source.end(), warehouse.end, defaults={"write": "dedup_history", "key": "id"})
    work.run("sync")
    source.does(read="records(1); record(id=2, name='new'); records(2, first=4)")
    [users] = work.run("sync", "--json").json["streams"]
    assert [users[key] for key in ("records", "inserted", "updated", "deleted")] == [4, 2, 1, 1]


def test_changed_values_are_pointed_out(work, sqlite):
    work.connection(scripted_source(work, "record(id='one')").end(), sqlite.end)
    assert "1 value could not be stored as sent" in work.run("sync").stdout


@pytest.mark.parametrize(
    "ending, message", [("fail('the API is down')", "the API is down"), ("die()", "by SIGKILL")]
)
def test_a_failed_source_leaves_the_table_as_it_was(work, warehouse, ending, message):
    source = scripted_source(work, "records(10)")
    work.connection(source.end(), warehouse.end)
    work.run("sync")
    source.does(read=f"records(2); status('COMPLETE'); {ending}")
    assert len(work.run("sync", code=1, error=message).stderr.splitlines()) == 1
    assert len(ids(warehouse)) == 10 and warehouse.staging_tables() == []


def test_an_empty_read_empties_the_table_unless_that_is_forbidden(work, warehouse):
    source = scripted_source(work)
    work.connection(source.end(), warehouse.end, defaults={"allow_empty": False})
    work.run("sync")
    source.does(read="pass")
    work.run("sync", code=1, error="`allow_empty: false` keeps the table as it was")
    assert ids(warehouse) == [1, 2]
    work.connection(source.end(), warehouse.end)
    work.run("sync")
    assert ids(warehouse) == []


def test_a_retry_appends_each_row_once(work, warehouse):
    read = RESUMING + "if ATTEMPT == 0: fail('try later', 'transient_error')"
    work.connection(scripted_source(work, read).end(), warehouse.end, defaults=INCREMENTAL)
    work.run("sync", error="Trying again")
    assert ids(warehouse) == [1, 2]


def test_a_wrong_password_is_one_clear_error(work, postgres):
    url = postgres.end.replace("@", "-wrong@", 1)
    work.write("a.csv", "id\n1\n")
    for ends in (("a.csv", url), (url, "b.db")):
        result = work.run("copy", *ends, code=2, error="password authentication failed")
        assert len(result.stderr.splitlines()) == 1 and "-wrong" not in result.stderr


def test_a_machine_with_an_empty_home_carries_on(work, warehouse):
    work.connection(scripted_source(work, RESUMING).end(), warehouse.end, defaults=INCREMENTAL)
    work.run("sync")
    shutil.rmtree(work.folder / ".culvert")
    work.run("sync")
    work.run("sync", env={"CULVERT_HOME": "/dev/null/home"}, error="not recorded in the history")
    assert ids(warehouse) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    "message, expected",
    [
        ("send('STATE', 'state', {'data': {'at': 10**30}})", {"at": 10**30}),
        ("state('unlisted', page=7)", [UNLISTED_STATE]),
    ],
)
def test_legacy_and_uncatalogued_state_come_back(work, warehouse, message, expected):
    source = scripted_source(work, message)
    work.connection(source.end(), warehouse.end, defaults=INCREMENTAL)
    work.run("sync")
    work.run("sync")
    assert source.notes("read")[1]["state"] == expected


def test_full_refresh_ignores_state_and_keeps_history(work, warehouse):
    source = scripted_source(work, RESUMING)
    settings = {**INCREMENTAL, "write": "dedup_history", "key": "id"}
    work.connection(source.end(), warehouse.end, defaults=settings)
    work.run("sync")
    work.run("sync")
    work.run("sync", "--full-refresh")
    assert source.notes("read")[2]["state"] is None
    assert ids(warehouse, "users_scd") == [1, 2, 3, 4]


def test_a_dry_run_names_the_tables_and_makes_none(work, warehouse):
    work.connection(scripted_source(work).end(), warehouse.end)
    [users] = work.run("sync", "--dry-run", "--json").json["streams"]
    assert {name.split(".")[-1] for name in users["tables"]} == {"users", "_airbyte_raw_users"}
    assert warehouse.tables() == []


def test_state_is_edited_and_streams_are_reset_without_the_source(work, warehouse):
    source = scripted_source(work, RESUMING, TWO_STREAMS)
    streams = {"users": {"table": "people"}, "orders": None}
    work.connection(source.end(), warehouse.end, defaults=INCREMENTAL, streams=streams)
    assert "has not written anything" in work.run("reset", "--yes").stdout
    work.run("sync")
    (work.folder / "source.py").unlink()
    shown = work.run("state", "show").stdout
    work.run("state", "clear")
    assert work.run("state", "show").json == {"state": []} and ids(warehouse, "people") == [1, 2]
    work.run("state", "set", stdin=shown.replace('"id": 2', '"id": 10'))
    work.run("reset", "--stream", "users", code=2, error="Pass --yes")
    work.run("reset", "--stream", "users", "--yes")
    assert warehouse.count("people") == warehouse.count("_airbyte_raw_people") == 0
    source.does()
    work.run("sync")
    assert (ids(warehouse, "people"), ids(warehouse, "orders")) == ([1, 2], [1, 2, 11, 12])


def test_shared_state_is_set_before_the_first_sync(work, warehouse):
    source = scripted_source(work, "pass")
    work.connection(source.end(), warehouse.end, defaults=INCREMENTAL)
    work.run("state", "set", stdin='[{"type": "LEGACY", "data": {"at": 5}}]')
    work.run("sync")
    assert source.notes("read")[0]["state"] == {"at": 5}


@pytest.mark.parametrize("answer, code, left", [("y", 0, []), ("", 1, [1, 2])])
def test_reset_asks_on_a_terminal(work, sqlite, answer, code, left):
    work.connection(scripted_source(work).end(), sqlite.end)
    work.run("sync")
    keyboard, terminal = pty.openpty()
    process = work.start("reset", stdin=terminal)
    os.write(keyboard, f"{answer}\n".encode())
    _, stderr = process.communicate()
    os.close(keyboard), os.close(terminal)
    assert b"1 stream (users) of 'test'" in stderr
    assert (process.returncode, ids(sqlite)) == (code, left)


def test_excluded_and_hashed_values_reach_no_table_and_no_log(work, warehouse):
    card = {"type": "object", "properties": {"number": {"type": "string"}, "kind": {}}}
    fields = {"id": "integer", "ssn": "string", "email": "string"}
    fields["cards"] = {"type": "array", "items": card}
    cards = [{"number": "sensitive", "kind": 1}]
    read = f"record(id=1, ssn='sensitive', email='sensitive@x', cards={cards})"
    source = scripted_source(work, read, [stream("users", fields)])
    settings = {"exclude": ["ssn", "cards.number"], "hash": ["email"]}
    work.connection(source.end(), warehouse.end, hash_secret="pepper", defaults=settings)
    result = work.run("sync", "--verbose")
    stored = [warehouse.rows(f"SELECT * FROM {table}") for table in warehouse.tables()]
    assert "sensitive" not in f"{stored}{result}" and "pepper" not in f"{stored}{result}"
    assert "ssn" not in warehouse.columns("users") and warehouse.count("users_cards") == 1
    expected = hmac.new(b"pepper", b"sensitive@x", "sha256").hexdigest()
    assert warehouse.value("SELECT email FROM users") == expected


def test_continue_commits_the_other_streams_and_never_repeats_them(work, warehouse):
    read = """
        for name in [s["stream"]["name"] for s in CATALOG["streams"]]:
            records(2, name)
            if name == "users":
                error("timed out", "transient_error", name)
            status("INCOMPLETE" if name == "users" else "COMPLETE", name)
        sys.exit(1)
    """
    source = scripted_source(work, read, TWO_STREAMS)
    settings = {"on_stream_error": "continue", "retries": 1, "defaults": {"write": "append"}}
    work.connection(source.end(), warehouse.end, **settings)
    result = work.run("sync", "--json", code=3, error="timed out").json
    assert [s["status"] for s in result["streams"]] == ["failed", "succeeded"]
    assert len(source.notes("read")) == 2 and ids(warehouse, "orders") == [1, 2]
    assert "users" not in warehouse.tables() or ids(warehouse) == []


def test_commit_every_lets_a_failed_load_resume(work, warehouse):
    read = """
        for number in range(saved().get("id", 0) + 1, 11):
            record(id=number)
            state(id=number)
            if number == 8 and ATTEMPT == 0:
                fail("cut off")
    """
    source = scripted_source(work, read)
    work.connection(source.end(), warehouse.end, commit_every=3, defaults=INCREMENTAL)
    assert "Part was committed" in work.run("sync", code=3, error="cut off").stdout
    assert ids(warehouse) == [1, 2, 3, 4, 5, 6]
    work.run("sync")
    assert ids(warehouse) == list(range(1, 11))


@pytest.mark.requires("concurrency")
def test_a_running_sync_keeps_others_out_and_cleans_up_when_stopped(work, warehouse):
    source = scripted_source(work)
    work.connection(source.end(), warehouse.end)
    work.run("sync")
    source.does(read="records(5); hang()")
    process = work.start("sync")
    try:
        wait_until(lambda: source.notes("hanging"))
        work.run("sync", code=4, error="users")
        work.run("reset", "--yes", code=4, error="users")
    finally:
        process.terminate()
        process.communicate()
    assert process.returncode == 143 and len(source.notes("read")) == 2
    assert ids(warehouse) == [1, 2] and warehouse.staging_tables() == []
