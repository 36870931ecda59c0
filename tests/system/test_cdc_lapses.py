"""Whatever might have kept changes out of the log voids the saved position."""

from types import SimpleNamespace

import pytest

from harness.databases import Postgres
from harness.postgres import Server
from harness.programs import wait_until
from harness.proxy import Proxy
from harness.scripted import scripted_destination
from harness.sources import guest

pytestmark = pytest.mark.changes_schemas

TABLE = """
    CREATE TYPE mood AS ENUM ('sad');
    CREATE TABLE t (id int PRIMARY KEY, v int, w int, m mood);
    INSERT INTO t SELECT n, n, -n, 'sad' FROM generate_series(1, 5) n;
"""
ALL_TABLES = "CREATE PUBLICATION culvert FOR ALL TABLES"
EVERY_CHANGE = "ALTER PUBLICATION culvert SET (publish = 'insert, update, delete, truncate')"
SWAP = "ALTER TABLE t RENAME v TO x; ALTER TABLE t RENAME w TO v; ALTER TABLE t RENAME x TO w"
UNLOGGED = "ALTER TABLE t SET UNLOGGED; INSERT INTO t VALUES (9); ALTER TABLE t SET LOGGED"


class Job:
    def __init__(self, work, source, warehouse):
        self.work, self.source, self.warehouse = work, source, warehouse
        self.connect()

    def connect(self, write="overwrite", url=None, destination=None, **settings):
        config = {"url": url or self.source.end, "replication": "cdc"}
        end = {"connector": "postgres", "config": config}
        defaults = {"read": "incremental", "write": write}
        self.work.connection(end, destination or self.warehouse.end, defaults=defaults, **settings)

    def sync(self, *options, **expected):
        return self.work.run("sync", "--json", *options, **expected).warnings

    def play(self, steps):
        for step in steps:
            self.sync() if step == "sync" else self.source.execute(step)

    def assert_equal(self):
        query = f"SELECT {', '.join(self.source.columns('t'))} FROM t ORDER BY id"
        assert self.warehouse.rows(query) == self.source.rows(query)


@pytest.fixture
def job(work, source, sqlite):
    source.execute(TABLE)
    return Job(work, source, sqlite)


LAPSES = {
    "added, filled and renamed": [
        "ALTER TABLE t ADD emial int; UPDATE t SET emial = 1; ALTER TABLE t RENAME emial TO email"
    ],
    "dropped and added again": ["ALTER TABLE t DROP v", "sync", "ALTER TABLE t ADD v int"],
    "added twice": [
        "ALTER TABLE t ADD x int; UPDATE t SET x = 1; ALTER TABLE t DROP x; ALTER TABLE t ADD x int"
    ],
    "swapped for a while": [SWAP, "UPDATE t SET v = 0", SWAP],
    "no key for a while": [
        "ALTER TABLE t REPLICA IDENTITY FULL, DROP CONSTRAINT t_pkey; UPDATE t SET id = id + 1;"
        "ALTER TABLE t ADD PRIMARY KEY (id)"
    ],
    "unlogged for a while": [UNLOGGED],
    "truncated, then unlogged": ["TRUNCATE t", UNLOGGED],
    "truncated and unlogged at once": [f"TRUNCATE t; {UNLOGGED}"],
    "only inserts published": [
        "ALTER PUBLICATION culvert SET (publish = 'insert')",
        "DELETE FROM t WHERE id = 1",
        EVERY_CHANGE,
    ],
    "a label renamed": ["ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'"],
    "a label added and renamed": [
        "ALTER TYPE mood ADD VALUE 'gald'",
        "UPDATE t SET m = 'gald'",
        "ALTER TYPE mood RENAME VALUE 'gald' TO 'glad'",
    ],
}


@pytest.mark.parametrize("steps", LAPSES.values(), ids=LAPSES)
def test_a_keyed_table_is_read_again(job, steps):
    job.play([ALL_TABLES, "sync", *steps])
    assert set(job.sync()) == {"table_reread"}
    job.assert_equal()
    assert job.sync() == []


@pytest.mark.parametrize(
    "steps",
    [
        ["VACUUM FULL t"],
        ["CLUSTER t USING t_pkey"],
        ["REINDEX TABLE CONCURRENTLY t"],
        ["TRUNCATE t; INSERT INTO t VALUES (7)", "sync", "TRUNCATE t", "INSERT INTO t VALUES (8)"],
        ["ALTER TABLE t REPLICA IDENTITY FULL; GRANT SELECT ON t TO PUBLIC; ANALYZE t"],
        ["ALTER TYPE mood ADD VALUE 'glad'", "UPDATE t SET m = 'glad'"],
        ["UPDATE t SET v = 0; ALTER TABLE t DROP w", "sync", "ALTER TABLE t ADD x int"],
        ["CREATE UNIQUE INDEX ON t (v)", "SELECT pg_logical_emit_message(false, 'app', 'hello')"],
    ],
    ids=lambda steps: steps[0][:30],
)
def test_upkeep_is_no_lapse(job, steps):
    job.connect(strict=True)
    job.play([ALL_TABLES, "sync", *steps, "UPDATE t SET v = 9 WHERE id IN (1, 8)", "sync"])
    job.assert_equal()


@pytest.mark.parametrize("write", ["overwrite", "append"])
def test_a_vacuum_that_touches_a_column_is_no_lapse(job, write):
    job.connect(write, strict=True)
    job.play(["ALTER TABLE t ADD d int DEFAULT 7", "sync", "VACUUM FULL t", "sync"])
    assert job.warehouse.count("t") == 5


def test_a_full_refresh_is_not_advised_beside_an_append(job):
    job.source.execute("CREATE TABLE events (id int PRIMARY KEY)")
    job.connect(streams={"t": None, "events": {"write": "append"}})
    job.play(["sync", "ALTER PUBLICATION culvert DROP TABLE t"])
    error = job.work.run("sync", "--json", code=2).json["error"]
    assert error.endswith("run `culvert reset --stream public.t`")


def test_a_table_that_left_a_published_schema_for_a_while(job):
    job.source.server.require_version(15)
    job.play(
        ["CREATE SCHEMA aside; CREATE PUBLICATION culvert FOR TABLES IN SCHEMA public", "sync"]
    )
    job.play(["ALTER TABLE t SET SCHEMA aside", "DELETE FROM aside.t WHERE id = 1"])
    job.play(["ALTER TABLE aside.t SET SCHEMA public"])
    assert job.sync(error="may have been outside the publication") == ["table_reread"]
    job.assert_equal()


def test_a_key_that_no_index_keeps_unique(job):
    job.connect(streams={"t": {"key": ["v"]}})
    job.play(["ALTER TABLE t REPLICA IDENTITY FULL", "sync", "UPDATE t SET v = v + 1"])
    assert job.sync() == ["table_reread"]
    job.assert_equal()


@pytest.mark.parametrize("name", ["unlogged for a while", "only inserts published"])
def test_an_append_stops_until_the_gap_is_accepted(job, name):
    job.connect("append")
    job.play([ALL_TABLES, "sync", *LAPSES[name]])
    for _ in range(2):
        job.sync(code=2, error="changes may be missing. To start again, run `culvert reset")
    assert job.sync("--accept", "missed_changes") == job.sync() == []


def test_an_append_warns_of_changed_columns_until_it_is_reset(work, job):
    job.connect("append")
    job.play(["sync", "ALTER TABLE t ADD x int DEFAULT 1"])
    assert job.sync() == job.sync() == ["columns_changed"]
    work.run("reset", "--yes")
    assert job.sync() == []
    job.assert_equal()


@pytest.fixture
def restored(work, warehouse):
    """A job whose source has lost a row and a long stretch of log to a restore."""
    with Server() as server:
        job = Job(work, Postgres(server), warehouse)
        job.connect("dedup_history")
        job.play([TABLE, "sync"])
        server.back_up()
        job.play(["SELECT pg_switch_wal()", "INSERT INTO t VALUES (6)", "sync"])
        server.restore()
        job.play(["INSERT INTO t VALUES (7)"])
        job.sync(code=2, error="was the server restored from a backup?")
        yield job


@pytest.mark.postgres
def test_a_restored_source_whose_log_has_grown_past_the_position(restored):
    restored.play(["SELECT pg_switch_wal()", "INSERT INTO t VALUES (8)"])
    restored.play(["SELECT pg_switch_wal()", "INSERT INTO t VALUES (9)"])
    assert restored.sync(error="is not the one that was read before") == ["table_reread"]
    restored.assert_equal()


def test_a_full_refresh_mends_a_restored_source_whose_log_is_still_behind(restored):
    restored.sync("--full-refresh")
    restored.play(["INSERT INTO t VALUES (6, 60)", "sync"])
    restored.assert_equal()
    assert restored.warehouse.count("t_scd") == 13


def test_clearing_the_state_of_a_restored_source_is_not_enough(work, restored):
    work.run("state", "clear")
    restored.sync(code=1, error="come from a later position than the source's log has reached")


def test_a_log_that_the_server_cannot_decode_names_the_remedy(job):
    job.source.execute("CREATE PUBLICATION culvert FOR TABLE t")
    job.sync()
    job.source.execute("UPDATE t SET v = 424242")
    fields = b"SERROR\0CXX000\0Mcould not map filenode to relation OID\0\0"
    failure = b"E" + (len(fields) + 4).to_bytes(4, "big") + fields + b"Z\0\0\0\5I"
    with Proxy(job.source) as proxy:
        job.connect(url=proxy.end)
        proxy.once("424242", lambda _: failure)
        job.sync(code=2, error="or `culvert sync --full-refresh` to keep history")
    job.connect()
    job.sync("--full-refresh")
    job.assert_equal()


@pytest.mark.postgres
def test_a_slot_that_was_idle_for_too_long(work, server, sqlite):
    server.require_version(18)
    with Server(idle_replication_slot_timeout="1s") as own:
        job = Job(work, Postgres(own), sqlite)
        job.play([TABLE, "sync"])

        def is_lost():
            job.source.execute("CHECKPOINT")
            return job.source.value("SELECT invalidation_reason FROM pg_replication_slots")

        wait_until(is_lost)
        job.sync(code=2, error="unused for too long (see idle_replication_slot_timeout)")


GENERATED = "ALTER TABLE t ADD twice int GENERATED ALWAYS AS (v * 2) {}"


@pytest.mark.parametrize("published", ["SELECT", "CREATE PUBLICATION culvert FOR TABLE t"])
def test_a_stored_generated_column_is_loaded_or_named(job, published):
    job.play([published, GENERATED.format("STORED"), "ALTER TABLE t REPLICA IDENTITY FULL"])
    for _ in range(2):
        if job.source.server.version < 18:
            assert job.sync(error="generated columns: twice") == ["columns_left_out"]
        else:
            assert job.sync() == []
            job.assert_equal()
        job.source.execute("UPDATE t SET v = v + 1; DELETE FROM t WHERE id = 1")


def test_no_advice_or_publication_breaks_a_table_with_a_virtual_column(work, job):
    job.source.server.require_version(18)
    job.play([GENERATED.format("VIRTUAL"), "ALTER TABLE t ADD body text"])
    assert "ALTER TABLE" not in work.run("check", error="virtual generated column 'twice'").stderr
    job.play(["ALTER TABLE t REPLICA IDENTITY FULL"])
    job.sync(code=2, error="so publishing it would make UPDATE and DELETE fail")
    job.play(["UPDATE t SET v = 0", "ALTER TABLE t REPLICA IDENTITY DEFAULT"])
    assert job.sync() == ["columns_left_out"]
    job.play(["UPDATE t SET v = 1"])


def test_no_advice_breaks_a_table_under_another_publications_column_list(work, job):
    job.source.server.require_version(15)
    job.play(["ALTER TABLE t ADD body text; CREATE PUBLICATION theirs FOR TABLE t (id, v)"])
    result = work.run("check", error="the publication 'theirs' lacks some of its columns")
    assert "ALTER TABLE" not in result.stderr


def test_a_third_party_orders_by_position_and_hears_of_real_truncations_only(work, job):
    destination = scripted_destination(work)
    job.connect(destination=destination.end())
    assert job.sync() == []
    [entry] = destination.notes("write")[0]["catalog"]["streams"]
    assert entry["cursor_field"] == ["_ab_cdc_cursor"]
    job.play(["TRUNCATE t"])
    assert job.sync() == ["stale_rows"]


def test_a_new_table_outside_the_publication_stops_no_other(job):
    user, url = guest(job.source)
    job.play([f"ALTER ROLE {user} REPLICATION; GRANT SELECT ON t TO {user}"])
    job.connect(url=url, on_stream_error="continue")
    job.play(["CREATE PUBLICATION culvert FOR TABLE t", "sync", "UPDATE t SET v = 0"])
    job.play([f"CREATE TABLE u (id int PRIMARY KEY); GRANT SELECT ON u TO {user}"])
    job.sync(code=3, error='ALTER PUBLICATION "culvert" ADD TABLE ONLY "public"."u";')
    job.assert_equal()
    job.play(["ALTER PUBLICATION culvert ADD TABLE u", "sync"])
    # One that has been synced cannot sit out, because the slot would move on without it.
    job.play(["ALTER TABLE u REPLICA IDENTITY NOTHING"])
    job.sync(code=2, error="it has no key that the log records")


def test_a_first_sync_of_many_tables_saves_its_state_once(work, source):
    source.execute("".join(f"CREATE TABLE t{n} (id int PRIMARY KEY);" for n in range(30)))
    destination = scripted_destination(work)
    Job(work, source, SimpleNamespace(end=destination.end())).sync()
    assert len(destination.received("STATE")) == 1
