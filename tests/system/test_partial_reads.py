"""A read that may lack rows says so, and one that was cut short fails."""

import pytest

from harness.scripted import scripted_source, stream
from harness.sources import guest

ORDERS = """
    CREATE TABLE orders (id int PRIMARY KEY, tenant int);
    INSERT INTO orders VALUES (1, 1), (2, 2), (3, 2);
"""


@pytest.fixture
def reader(source):
    """The name and URL of a user who may read `orders`."""
    user, url = guest(source)
    source.execute(f"{ORDERS} GRANT SELECT ON orders TO {user}")
    return user, url


@pytest.mark.parametrize("write", ["overwrite", "dedup_history"])
def test_row_security_warns_and_empties_no_table(work, source, reader, warehouse, write):
    def sync(code=0, error=None, **settings):
        work.connection(reader[1], warehouse.end, defaults={"write": write, **settings})
        return work.run("sync", "--json", code=code, error=error).warnings

    assert sync() == []
    source.execute("ALTER TABLE orders ENABLE ROW LEVEL SECURITY")
    assert sync(1, "write `allow_empty: true`") == ["row_security"]
    assert sync(1, "write `allow_empty: true`", accept=["row_security"]) == []
    assert warehouse.count("orders") == 3
    assert sync(allow_empty=True) == sync(error="BYPASSRLS") == ["row_security"]
    assert warehouse.count("orders") == 0
    source.execute("CREATE POLICY own ON orders USING (tenant = 1)")
    assert sync() == ["row_security"]
    assert warehouse.count("orders") == 1


def test_row_security_empties_no_file(work, source, reader):
    work.run("copy", reader[1], "out.jsonl")
    source.execute("ALTER TABLE orders ENABLE ROW LEVEL SECURITY")
    work.run("copy", reader[1], "out.jsonl", code=1, error="this read may be partial")
    assert (work.folder / "out.jsonl").read_text().count("\n") == 3


def test_row_security_behind_a_view(work, source, reader, sqlite):
    user, url = reader
    source.execute(f"""
        ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
        CREATE VIEW v AS TABLE orders; ALTER VIEW v OWNER TO {user}
    """)
    [warning] = work.run("copy", url, sqlite.end, "--stream", "v", "--json").json["warnings"]
    assert (warning["code"], warning["stream"]) == ("row_security", "public.v")


@pytest.mark.parametrize("replication", ["cursor", "cdc"])
def test_rows_once_hidden_are_warned_of_until_read(work, source, reader, sqlite, replication):
    user, url = reader
    source.execute(f"""
        ALTER TABLE orders ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON orders USING (id = 3);
        ALTER ROLE {user} REPLICATION; CREATE PUBLICATION culvert FOR TABLE orders
    """)
    end = {"connector": "postgres", "config": {"url": url, "replication": replication}}
    cursor = {"cursor": "id"} if replication == "cursor" else {}
    work.connection(end, sqlite.end, defaults={"read": "incremental", **cursor})
    assert work.run("check", "--json").warnings == ["row_security"]
    assert work.run("sync", "--json").warnings == ["row_security"]
    source.execute(f"ALTER ROLE {user} BYPASSRLS")
    assert work.run("sync", "--json").warnings == ["row_security"]
    work.run("sync", "--full-refresh", "--strict")
    work.run("sync", "--strict")
    assert sqlite.count("orders") == 3


def test_only_selected_streams_are_warned_of(work, source, reader, sqlite):
    user, url = reader
    source.execute(f"""
        CREATE TABLE secret (id int); CREATE VIEW v AS TABLE orders;
        GRANT SELECT (id) ON v TO {user}
    """)

    def warnings(*streams):
        options = [f"--stream={name}" for name in streams]
        return work.run("copy", url, sqlite.end, "--json", *options).warnings

    assert (warnings(), warnings("orders")) == (["table_denied"], [])
    assert warnings("v") == ["columns_left_out"]


@pytest.mark.changes_schemas
def test_tables_that_inherit_and_are_not_selected_are_named(work, source, sqlite):
    source.execute(f"""{ORDERS}
        CREATE SCHEMA old; CREATE TABLE old.a () INHERITS (orders);
        CREATE TABLE old.b () INHERITS (old.a); INSERT INTO old.b VALUES (4, 4)
    """)
    copy = ("copy", source.end, sqlite.end, "--json")
    result = work.run(*copy, "--stream=orders", error="are not selected: old.a, old.b.")
    assert result.warnings == ["inherited_rows"]
    assert work.run(*copy).warnings == []


def test_a_table_shaped_like_a_hypertable_is_read_whole(work, source, sqlite):
    source.execute(f"""{ORDERS}
        CREATE SCHEMA _timescaledb_internal;
        CREATE TABLE _timescaledb_internal._hyper_1_1_chunk () INHERITS (orders);
        INSERT INTO _timescaledb_internal._hyper_1_1_chunk VALUES (4, 4)
    """)
    streams = {"orders": {"read": "incremental", "cursor": "id"}}
    work.connection(source.end, sqlite.end, streams=streams, strict=True)
    work.run("sync")
    assert sqlite.count("orders") == 4
    end = {"connector": "postgres", "config": {"url": source.end, "replication": "cdc"}}
    work.connection(end, "other.db", streams=streams)
    work.run("sync", code=2, error="hypertable")


WHOLE = "status('STARTED', '{0}'); records(100, '{0}'); status('COMPLETE', '{0}')"


@pytest.mark.parametrize("rest", ["status('STARTED', 'b'); records(60, 'b')", "pass"])
def test_output_that_ends_before_complete_fails_its_stream(work, sqlite, rest):
    source = scripted_source(work, "; ".join(map(WHOLE.format, "ab")), [*map(stream, "ab")])
    work.connection(source.end(), sqlite.end)
    work.run("sync")
    source.does(read=f"{WHOLE.format('a')}; {rest}")
    work.run("sync", code=1, error="stream 'b': the source exited without reporting it as COMPLETE")
    work.connection(source.end(), sqlite.end, on_stream_error="continue")
    result = work.run("sync", "--json", code=3).json
    assert [each["status"] for each in result["streams"]] == ["succeeded", "failed"]
    assert sqlite.count("b") == 100


@pytest.mark.parametrize("key", ["file_reference", "file"])
def test_a_source_that_transfers_files_is_refused(work, sqlite, key):
    message = {"stream": "users", "data": {"id": 1}, key: {"staging_file_url": "a.pdf"}}
    source = scripted_source(work, f"send('RECORD', 'record', {message}); state(at=1)")
    defaults = {"read": "incremental", "write": "append", "cursor": "id"}
    work.connection(source.end(), sqlite.end, defaults=defaults)
    work.run("sync", code=2, error="the source is set to transfer files")
    assert work.run("state", "show").json == {"state": []}


def test_a_denied_column_that_is_not_wanted_is_no_warning(work, source, reader, sqlite):
    user, url = reader
    source.execute(f"REVOKE SELECT ON orders FROM {user}; GRANT SELECT (id) ON orders TO {user}")
    work.connection(url, sqlite.end)
    assert work.run("sync", "--json").warnings == ["columns_left_out"]
    work.connection(url, sqlite.end, defaults={"columns": ["id"]})
    assert work.run("sync", "--json").warnings == []
