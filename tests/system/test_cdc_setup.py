"""The slot, the publication and what `replication: cdc` asks of a server."""

import pytest

from harness.databases import Postgres
from harness.postgres import Server
from harness.programs import wait_until
from harness.sources import Reader, drop_slots, guest

TABLE = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 10)"


@pytest.fixture
def reader(work, postgres):
    postgres.execute(TABLE)
    yield Reader(work, postgres, replication="cdc")
    drop_slots(postgres)


def saved_lsn(reader):
    return reader.state[0]["global"]["stream_states"][0]["stream_state"]["lsn"]


def confirmed_lsn(postgres):
    return postgres.value("SELECT confirmed_flush_lsn FROM pg_replication_slots")


def test_the_slot_follows_saved_state_even_if_only_other_tables_change(postgres, reader):
    reader.read("t")
    first_restart = postgres.value("SELECT restart_lsn FROM pg_replication_slots")
    for _ in range(3):
        saved = saved_lsn(reader)
        postgres.execute("CREATE TABLE IF NOT EXISTS other (n int); INSERT INTO other VALUES (1)")
        postgres.execute("CHECKPOINT")
        assert reader.read("t") == []
        assert confirmed_lsn(postgres) == saved != saved_lsn(reader)
    assert postgres.value("SELECT restart_lsn > %s FROM pg_replication_slots", first_restart)
    slot = f"culvert_default_{postgres.name}"
    [retained] = [t["culvert"]["retained_log"] for t in reader.payloads("trace") if "culvert" in t]
    assert retained["slot"] == slot and retained["bytes"] > 0


def test_changes_come_again_until_their_state_is_saved(postgres, reader):
    reader.read("t")
    saved = reader.state
    postgres.execute("INSERT INTO t VALUES (2, 20)")
    first = reader.read("t")
    reader.state = saved
    assert reader.read("t") == first != []


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        (
            "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots",
            "no longer exists",
        ),
        (
            "SELECT pg_replication_slot_advance(slot_name, pg_current_wal_lsn())"
            " FROM pg_replication_slots",
            "has moved on",
        ),
        (f"DROP TABLE t; {TABLE}", "the table was replaced"),
        ("DROP PUBLICATION culvert; CREATE PUBLICATION culvert FOR TABLE t", "publication"),
    ],
)
def test_a_gap_in_the_log_is_an_error_that_names_reset(postgres, reader, statement, cause):
    reader.read("t")
    postgres.execute("UPDATE t SET n = 11")
    postgres.execute(statement)
    assert reader.read("t", error=cause) == []
    assert "`culvert reset" in reader.payloads("trace")[0]["error"]["message"]
    reader.state = []
    assert reader.ids("t") == [1]
    postgres.execute("INSERT INTO t VALUES (2, 20)")
    assert reader.ids("t") == [2]


def test_a_slot_that_lost_its_log_is_reported_and_then_replaced(work):
    with Server(max_slot_wal_keep_size="1MB") as server:
        postgres = Postgres(server)
        postgres.execute(TABLE)
        reader = Reader(work, postgres, replication="cdc")
        reader.read("t")
        for _ in range(2):
            postgres.execute("UPDATE t SET n = n + 1; SELECT pg_switch_wal()")
            postgres.execute("CHECKPOINT")
        reader.read("t", error="has lost log that it needs")
        assert reader.ids("t", run={"ignore_state": True}) == [1]
        assert reader.ids("t") == []


def test_a_wrong_wal_level_names_the_statement(work):
    with Server(wal_level="replica") as server:
        reader = Reader(work, Postgres(server), replication="cdc")
        reader.run("check", error="ALTER SYSTEM SET wal_level = logical;")


def test_running_the_printed_statements_is_all_that_a_plain_user_needs(work, postgres, reader):
    user, url = guest(postgres)
    postgres.execute(f"GRANT SELECT ON t TO {user}")
    postgres.execute(f"ALTER ROLE {user} SET default_transaction_read_only = on")
    reader = Reader(work, postgres, url=url, replication="cdc", slot="1st", publication="it's \\A")
    for expected in ("ALTER ROLE", "CREATE PUBLICATION"):
        reader.run("check", error=expected)
        postgres.execute(reader.payloads("connectionStatus")[0]["message"].split("un: ")[1])
    reader.run("check", error="SUCCEEDED")
    assert reader.ids("t") == [1]
    postgres.execute(f"CREATE TABLE u (id int PRIMARY KEY); GRANT SELECT ON u TO {user}")
    reader.read("t", "u", error="ALTER PUBLICATION")
    postgres.execute(reader.payloads("trace")[0]["error"]["message"].split("run: ")[1])
    postgres.execute("INSERT INTO t VALUES (2); INSERT INTO u VALUES (3)")
    assert reader.ids("t", "u") == [2, 3]


@pytest.mark.parametrize(
    ("definition", "problem"),
    [
        ("TABLE x (id int)", "ALTER TABLE public.x REPLICA IDENTITY FULL;"),
        ("TABLE x (id int PRIMARY KEY); ALTER TABLE x REPLICA IDENTITY NOTHING", "IDENTITY FULL;"),
        ("TABLE x (id int PRIMARY KEY DEFERRABLE)", "DEFERRABLE"),
        ("UNLOGGED TABLE x (id int PRIMARY KEY)", "unlogged"),
        ("TABLE x (id int) PARTITION BY LIST (id)", "it has no primary key"),
    ],
)
def test_a_table_that_cannot_be_captured_is_left_writable(postgres, reader, definition, problem):
    postgres.execute(f"CREATE {definition}")
    reader.run("check")
    assert problem in reader.warnings
    assert problem in reader.discover()["x"]["culvert"]["incremental_problem"]
    reader.read("t", "x", error=problem)
    assert postgres.rows("SELECT FROM pg_replication_slots") == []
    reader.read("t")
    postgres.execute("UPDATE x SET id = 1; DELETE FROM x")


def test_a_keyless_table_that_inherits_is_left_writable(postgres, reader):
    postgres.execute("CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES (5, 50)")
    reader.read("t")
    postgres.execute("UPDATE t SET n = 0")
    assert reader.ids("t") == [1]


def test_check_warns_before_a_table_holds_large_values(postgres, reader):
    postgres.execute("ALTER TABLE t ADD body text")
    reader.run("check", error="SUCCEEDED")
    assert "2 KB. Run: ALTER TABLE public.t REPLICA IDENTITY FULL;" in reader.warnings


@pytest.mark.parametrize(
    ("definition", "problem"),
    [
        ("t WITH (publish = 'insert')", "leaves out some kinds of change"),
        ("t WHERE (id > 5)", "leaves out some of its rows or columns"),
        ("t (id)", "leaves out some of its rows or columns"),
    ],
)
def test_a_publication_that_withholds_changes_is_refused(postgres, reader, definition, problem):
    if "WITH" not in definition:
        postgres.server.require_version(15)
    postgres.execute(f"CREATE PUBLICATION culvert FOR TABLE {definition}")
    assert reader.read("t", error=problem) == []


def test_a_publication_of_all_tables_is_used_as_it_is(postgres, reader):
    postgres.execute("CREATE PUBLICATION culvert FOR ALL TABLES; CREATE TABLE u (id int)")
    reader.read("t")
    postgres.execute("INSERT INTO u VALUES (7); INSERT INTO t VALUES (2)")
    assert reader.ids("t") == [2]


def test_a_run_waits_for_a_killed_one_to_release_the_slot(postgres, reader):
    reader.read("t")
    postgres.execute("INSERT INTO t SELECT generate_series(2, 100000)")
    catalog = reader.catalog("t")
    stalled = reader.start(catalog)
    wait_until(lambda: postgres.value("SELECT active FROM pg_replication_slots"))
    waiting = reader.start(catalog)
    stalled.kill()
    stalled.communicate()
    assert waiting.communicate()[0].count(b'"RECORD"') == 99_999
