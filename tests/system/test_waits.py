"""Every wait says what it is for and ends, and no setting of the server cuts a run short."""

import contextlib

import pytest

from harness.databases import Postgres, Sqlite
from harness.pooler import pooler
from harness.postgres import Server, free_port
from harness.programs import wait_until
from harness.proxy import Proxy
from harness.scripted import scripted_source
from harness.sources import numbers

PATIENCE = {"lock_timeout": "2s"}


def end(kind, **config):
    return {"connector": kind, "config": {**PATIENCE, **config}}


@contextlib.contextmanager
def holding(database, statement):
    with contextlib.closing(database.connect()) as holder:
        holder.cursor().execute(statement)
        yield holder


@pytest.mark.parametrize("role", ["source", "destination"])
def test_a_locked_sqlite_file(work, sqlite, role):
    sqlite.execute("CREATE TABLE t (id integer)")
    ends = [end("sqlite", **sqlite.config), "out/"]
    if role == "destination":
        ends = [str(work.write("a.csv", "id\n1\n")), ends[0]]
    work.connection(*ends)
    with holding(sqlite, "BEGIN EXCLUSIVE"):
        result = work.run("sync", code=1, error="Close the program that holds it, or raise the")
    assert f"another process has locked {sqlite.path}; waiting for up to 2 s" in result.stderr
    work.run("sync", "--strict")


@pytest.mark.parametrize("pooled", [False, True], ids=["direct", "pooled"])
def test_a_locked_source_table_names_its_holder(work, postgres, pooled):
    postgres.execute("CREATE TABLE t (id int)")
    with contextlib.ExitStack() as stack:
        url = stack.enter_context(pooler(postgres, 2)) if pooled else postgres.end
        holder = stack.enter_context(holding(postgres, "BEGIN; LOCK t")).get_backend_pid()
        work.connection(end("postgres", url=url), "out/")
        result = work.run("sync", code=1, error=f"SELECT pg_terminate_backend({holder});")
    assert f"waiting for up to 2 s for a lock that PostgreSQL's process {holder}" in result.stderr


def test_a_snapshot_that_waits_for_an_open_transaction(work, source):
    source.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE other (LIKE t INCLUDING ALL)")
    cdc = end("postgres", url=source.end, replication="cdc")
    work.connection(cdc, "w.db", defaults={"read": "incremental"})
    with holding(source, "BEGIN; INSERT INTO other VALUES (1)") as holder:
        work.run("sync", code=1, error=f"pg_terminate_backend({holder.get_backend_pid()})")
    work.run("sync", "--strict")


def remedy(result):
    return result.json["error"].rpartition("run: ")[2]


@pytest.mark.postgres
def test_a_prepared_transaction_holds_up_a_login_with_a_default_role(work):
    with Server(max_prepared_transactions=1) as server:
        source = Postgres(server)
        source.execute("""
            CREATE TABLE t (id int); CREATE ROLE readers; GRANT SELECT ON t TO readers;
            CREATE USER loader PASSWORD 'pw' IN ROLE readers; ALTER USER loader SET role = readers
        """)
        source.execute("BEGIN; LOCK t; PREPARE TRANSACTION 'it''s left'")
        work.connection(end("postgres", url=server.url(source.name, "loader", "pw")), "out/")
        source.execute(remedy(work.run("sync", "--json", code=1, error="a prepared transaction")))
        work.run("sync", "--strict")


@pytest.mark.parametrize("moment", ['INSERT INTO "public"."a"', "FROM pg_namespace WHERE nspname"])
def test_a_session_that_outlives_its_run(work, postgres, moment):
    work.write("a.csv", "id\n1\n")
    with Proxy(postgres) as proxy:
        work.connection("a.csv", end("postgres", url=proxy.end), retries=1)
        work.run("sync")
        proxy.drop_at(moment, half_open=True)
        result = work.run("sync", "--json", code=1, error="(culvert load, culvert, idle in trans")
        postgres.execute(remedy(result))
        work.run("sync")


def test_a_slot_that_outlives_its_run(work, source, sqlite):
    source.execute("CREATE TABLE t (id text PRIMARY KEY); ALTER TABLE t REPLICA IDENTITY FULL")
    with Proxy(source) as proxy:
        cdc = end("postgres", url=proxy.end, replication="cdc")
        work.connection(cdc, sqlite.end, defaults={"read": "incremental"}, retries=0)
        work.run("sync")
        source.execute("INSERT INTO t VALUES ('needle')")
        proxy.drop_at("needle", half_open=True)
        work.run("sync", code=1)
        result = work.run("sync", "--json", code=1, error="to let go of the replication slot")
        source.execute(remedy(result))
        work.run("sync")
    assert sqlite.count("t") == 1


def test_the_server_soon_notices_a_client_that_has_vanished(work, postgres, sqlite):
    names = [f"current_setting('tcp_keepalives_{n}')::int" for n in ("idle", "interval", "count")]
    postgres.execute(f"CREATE VIEW v AS SELECT {names[0]} + {names[1]} * {names[2]} AS seconds")
    work.run("copy", postgres.end, sqlite.end, "--stream", "v")
    assert sqlite.value("SELECT seconds FROM v") == 30


def test_a_lost_answer_to_the_setup_commit_is_tried_again(work, postgres):
    work.write("a.csv", "id\n1\n")
    with Proxy(postgres) as proxy:
        proxy.drop_at("COMMIT\0")
        work.run("copy", "a.csv", proxy.end, "--strict", error="Trying again")
    assert postgres.count("a") == 1


def test_the_slower_of_two_first_runs_knows_the_tables_for_culverts(work, postgres):
    work.write("a.csv", "id\n1\n")

    def overtake(_):
        work.run("copy", "a.csv", postgres.end)

    with Proxy(postgres) as proxy:
        proxy.once("SELECT relname FROM pg_class", overtake)
        work.run("copy", "a.csv", proxy.end)
        assert not proxy.rules
    assert postgres.count("a") == 1


def test_a_server_that_cannot_watch_its_clients(work, postgres):
    postgres.server.require_version(14)
    work.write("a.csv", "id\n1\n")
    with Proxy(postgres) as proxy:
        for _ in range(20):  # A server on Windows refuses every value but 0.
            proxy.once("check_interval = '1s'", lambda chunk: chunk.replace(b"'1s'", b"'no'"))
        work.run("copy", "a.csv", proxy.end)
    assert postgres.count("a") == 1


def test_timeouts_of_the_server_end_no_run(work, postgres, source):
    postgres.server.require_version(14)
    source.execute("CREATE VIEW slow AS SELECT 1 AS id FROM pg_sleep(1)")
    names = ["statement", "idle_session", "idle_in_transaction_session"]
    for name in names + ["transaction"] * (postgres.server.version >= 17):
        for database in (source, postgres):
            database.execute(f"ALTER DATABASE {database.name} SET {name}_timeout = '600ms'")
    work.connection(source.end, postgres.end, retries=0, streams={"slow": None})
    work.run("sync")
    assert postgres.count("slow") == 1


def test_an_outage_is_tried_again_whatever_the_names_in_its_message(work):
    url = f"host=postgres-service-password hostaddr=127.0.0.1 port={free_port()}"
    work.connection(end("postgres", url=url), "out/", retries=1)
    work.run("sync", code=1, error="Trying again")


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_one_sqlite_file_as_both_ends(work, journal):
    both = Sqlite(work.folder / "x.db")
    both.execute(f"PRAGMA journal_mode = {journal}")
    both.execute(f"CREATE TABLE a AS SELECT n AS id, 'xxxxx' AS t FROM {numbers(1, 60_000)}")
    streams = {"a": {"read": "incremental", "write": "append", "cursor": "id", "table": "b"}}
    work.connection(both.end, both.end, commit_every=10_000, streams=streams)
    result = work.run("sync", "--json")
    assert result.warnings == ["setting_ignored"] * (journal != "WAL")
    assert both.count("b") == 60_000


def test_a_connector_that_is_slow_to_answer_is_named(work):
    source = scripted_source(work, discover="hang()")
    work.connection(source.end(), "out/")
    process = work.start("sync")
    try:
        wait_until(lambda: source.notes("hanging"))
        assert b"waiting for `discover` of the source" in process.stderr.readline()
    finally:
        process.terminate()
        process.communicate()
