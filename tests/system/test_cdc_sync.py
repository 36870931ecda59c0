"""Change capture from end to end: through culvert, into the database destinations."""

import concurrent.futures
import contextlib
import random
import subprocess
import threading
import time

import pytest

from harness.postgres import server_program
from harness.sources import drop_slots


def connect(work, source, warehouse, write, **settings):
    end = {"connector": "postgres", "config": {"url": source.end, "replication": "cdc"}}
    defaults = {"read": "incremental", "write": write}
    work.connection(end, warehouse.end, defaults=defaults, **settings)


def churn(source, stop):
    """Inserts, updates, deletes and changes keys. `version` tells every write from the others."""
    chance = random.Random(9)
    statements = [
        "INSERT INTO item VALUES (%(a)s) ON CONFLICT (id) DO UPDATE SET version = DEFAULT",
        "DELETE FROM item WHERE id = %(a)s",
        "UPDATE item SET id = %(b)s, version = DEFAULT"
        " WHERE id = %(a)s AND NOT EXISTS (SELECT FROM item WHERE id = %(b)s)",
    ]
    with contextlib.closing(source.connect()) as connection:
        while not stop.wait(0.005):
            keys = {"a": chance.randrange(40), "b": chance.randrange(40)}
            connection.cursor().execute(";".join(chance.choices(statements, k=3)), keys)


ITEMS = """
    DELETE FROM pgbench_accounts WHERE aid > 2000;
    CREATE TABLE item (id int PRIMARY KEY, version serial);
    CREATE TABLE written (at serial, id int, version int);
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF TG_OP = 'DELETE' OR OLD.id <> NEW.id THEN
            INSERT INTO written (id) VALUES (OLD.id);
        END IF;
        IF TG_OP <> 'DELETE' THEN
            INSERT INTO written (id, version) VALUES (NEW.id, NEW.version);
        END IF;
        RETURN NULL;
    END $$;
    CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON item
        FOR EACH ROW EXECUTE FUNCTION note();
    ALTER TABLE pgbench_history REPLICA IDENTITY FULL;
"""


def test_killed_syncs_under_load_end_equal_with_each_change_once(work, source, warehouse):
    pgbench = server_program("pgbench")
    subprocess.run([pgbench, "--initialize", "--quiet", source.end], check=True)
    source.execute(ITEMS)
    streams = {"item": None, "pgbench_*": None, "pgbench_history": {"write": "append"}}
    connect(work, source, warehouse, "dedup_history", streams=streams)

    chance, stop = random.Random(26), threading.Event()
    load = subprocess.Popen([pgbench, "--no-vacuum", "-c2", "--rate=100", "-T600", source.end])
    with concurrent.futures.ThreadPoolExecutor() as pool:
        writer = pool.submit(churn, source, stop)
        try:
            duration = 0.3
            for _ in range(7):
                doomed = work.start("sync")
                time.sleep(chance.uniform(0, duration))
                doomed.kill()
                doomed.communicate()
                start = time.monotonic()
                while (result := work.run("sync", code=None)).code == 4:
                    time.sleep(0.05)  # The killed run's lock goes when its connection does.
                assert result.code == 0, result.stderr
                duration = time.monotonic() - start
        finally:
            stop.set()
            load.terminate()
            load.wait()
        writer.result()
    work.run("sync")

    for query in (
        "SELECT id, version FROM item",
        "SELECT aid, abalance FROM pgbench_accounts",
        "SELECT tid, tbalance FROM pgbench_tellers",
        "SELECT bid, bbalance FROM pgbench_branches",
        "SELECT tid, aid, delta FROM pgbench_history",
    ):
        assert sorted(warehouse.rows(query)) == sorted(source.rows(query)), query
    # History is the snapshot, and then exactly the writes that the trigger saw after it.
    snapshot = warehouse.value("SELECT min(_ab_cdc_cursor) FROM pgbench_accounts_scd")
    changes = warehouse.rows(
        "SELECT id, version FROM item_scd WHERE _ab_cdc_cursor > %s ORDER BY _ab_cdc_cursor",
        snapshot,
    )
    written = source.rows("SELECT id, version FROM written ORDER BY at")
    assert len(changes) > 20
    assert changes == written[-len(changes) :]
    then = {key: version for key, version in dict(written[: -len(changes)]).items() if version}
    query = "SELECT id, version FROM item_scd WHERE _ab_cdc_cursor = %s"
    assert dict(warehouse.rows(query, snapshot)) == then


@pytest.mark.parametrize("write", ["overwrite", "dedup_history", "append"])
def test_deletes_truncates_and_large_values_in_each_mode(work, source, warehouse, write):
    large = random.Random(1).randbytes(50_000).hex()
    source.execute(f"CREATE TABLE t (id int PRIMARY KEY, n int, body text DEFAULT '{large}')")
    source.execute("INSERT INTO t VALUES (0, 0)")
    connect(work, source, warehouse, write)
    work.run("check", error="ALTER TABLE public.t REPLICA IDENTITY FULL;")
    work.run("sync", code=2, error="ALTER TABLE public.t REPLICA IDENTITY FULL;")
    source.execute("ALTER TABLE t REPLICA IDENTITY FULL")
    work.run("sync", error="retains")
    source.execute("""
        INSERT INTO t VALUES (1, 0); TRUNCATE t; INSERT INTO t VALUES (2, 0);
        INSERT INTO t VALUES (3, 0); DELETE FROM t WHERE id = 3;
        ALTER TABLE t ADD extra int; UPDATE t SET n = 1, extra = 7;
    """)
    work.run("sync")
    assert work.run("sync", "--json").json["streams"][0]["records"] == 0
    rows = warehouse.rows("SELECT id, n, extra, body FROM t ORDER BY _ab_cdc_cursor")
    assert rows[-1] == (2, 1, 7, large)
    assert [row[0] for row in rows] == ([0, 1, 2, 3, 3, 2] if write == "append" else [2])
    if write == "dedup_history":
        assert warehouse.column("SELECT id FROM t_scd WHERE _airbyte_active_row = 1") == [2]


def test_reset_and_full_refresh_recover_from_a_lost_slot(work, source, warehouse):
    source.execute("""
        CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2);
        CREATE TABLE u (id int PRIMARY KEY); CREATE VIEW v AS SELECT id FROM t;
    """)
    streams = {"public.*": None, "v": {"read": "full_refresh", "write": "overwrite"}}
    connect(work, source, warehouse, "dedup_history", streams=streams)
    work.run("sync")
    source.execute("DELETE FROM t WHERE id = 1; INSERT INTO u VALUES (7)")
    drop_slots(source)
    work.run("sync", code=2, error="no longer exists, so changes are missing. Run `culvert reset`")
    work.run("sync", "--full-refresh")
    assert [warehouse.column(f"SELECT id FROM {name}") for name in "tuv"] == [[2], [7], [2]]
    assert warehouse.column("SELECT _airbyte_active_row FROM t_scd WHERE id = 1") == [0]

    source.execute("INSERT INTO u VALUES (8)")
    work.run("reset", "--stream", "t", "--yes")
    work.run("sync")
    assert warehouse.column("SELECT id FROM t_scd") == [2]
    assert warehouse.column("SELECT id FROM u_scd ORDER BY 1") == [7, 8]


def test_a_second_snapshot_does_not_wait_for_a_destination_on_the_same_server(
    work, source, postgres
):
    source.execute("""
        CREATE TABLE p (id int PRIMARY KEY, note char(200) DEFAULT '') PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF p FOR VALUES FROM (0) TO (60000);
        CREATE TABLE high PARTITION OF p DEFAULT;
    """)
    connect(work, source, postgres, "overwrite", idle_timeout="1m", retries=0)
    work.run("sync")
    source.execute("INSERT INTO p SELECT generate_series(1, 60001); TRUNCATE low")
    work.run("sync", error="a partition was truncated, so the table is read again")
    assert postgres.column("SELECT id FROM p ORDER BY 1") == [60000, 60001]
