"""`culvert compare` with the bundled sources: every type, a log, and one that is being written."""

import concurrent.futures
import contextlib
import random
import threading

import pytest

from harness.people import dump
from harness.postgres_types import EXTREMES, create_table

SLOT = "SELECT slot_name, confirmed_flush_lsn, restart_lsn FROM pg_replication_slots"
ITEMS = """
    CREATE SEQUENCE clock;
    CREATE TABLE item (id int PRIMARY KEY, note text,
                       changed bigint NOT NULL DEFAULT nextval('clock'));
    INSERT INTO item SELECT n, 'note ' || n FROM generate_series(1, 200) AS n
"""


def connect(work, source, warehouse, replication, **defaults):
    end = {"connector": "postgres", "config": {"url": source.end, "replication": replication}}
    cursor = {"cursor": "changed"} if replication == "cursor" else {}
    work.connection(end, warehouse.end, defaults={"read": "incremental", **cursor, **defaults})


def counts(work, *options, code=0):
    [stream] = work.run("compare", "--json", *options, code=code).json["streams"]
    return [stream[kind] for kind in ("missing", "extra", "different", "pending")]


def test_every_type_equals_itself_and_nothing_else(work, source, warehouse):
    create_table(source, EXTREMES)
    work.connection(source.end, warehouse.end, defaults={"key": ["id"], "tables": "typed"})
    work.run("sync")
    assert counts(work) == [0, 0, 0, 0]

    # Each column in turn takes its value from the next row.
    names = [name for name in source.columns("t") if name.startswith("c")]
    for name in random.Random(19).sample(names, 8):
        if warehouse.value(f"SELECT count({name}) FROM t WHERE id = 0") == 0:
            continue
        warehouse.execute(f"UPDATE t SET {name} = NULL WHERE id = 0")
        assert counts(work, "--repair") == [0, 0, 1, 0], name


def test_values_that_a_database_takes_for_equal_are_told_apart(work, source, warehouse):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a text, b text, x float8);"
        " INSERT INTO t SELECT n, 'a', '', 0.1 FROM generate_series(1, 5) n"
    )
    work.connection(source.end, warehouse.end)
    work.run("sync")
    warehouse.execute("""
        UPDATE t SET a = 'A' WHERE id = 1;
        UPDATE t SET a = 'a ' WHERE id = 2;
        UPDATE t SET b = NULL WHERE id = 3;
        UPDATE t SET a = '', b = 'a' WHERE id = 4;
        UPDATE t SET x = 0.10000000000000002 WHERE id = 5
    """)
    assert counts(work, code=5) == [0, 0, 5, 0]


@pytest.mark.parametrize("write", ["overwrite", "dedup_history", "append"])
def test_a_log_is_read_without_moving_its_slot(work, source, warehouse, write):
    source.execute(ITEMS)
    connect(work, source, warehouse, "cdc", write=write)
    work.run("sync")
    source.execute("UPDATE item SET note = 'x' WHERE id = 1; DELETE FROM item WHERE id = 2")
    work.run("sync")
    source.execute(
        "UPDATE item SET note = 'y' WHERE id = 3; DELETE FROM item WHERE id = 4;"
        " INSERT INTO item VALUES (0)"
    )

    before = dump(warehouse), source.rows(SLOT)
    assert counts(work) == [0, 0, 0, 3]
    assert (dump(warehouse), source.rows(SLOT)) == before
    assert work.run("sync", "--json").json["streams"][0]["records"] == 3
    assert counts(work) == [0, 0, 0, 0]


def test_a_repair_under_a_log_adds_only_true_versions_and_later_changes_follow_them(
    work, source, warehouse
):
    source.execute(ITEMS)
    connect(work, source, warehouse, "cdc", write="dedup_history")
    work.run("sync")
    warehouse.execute("""
        UPDATE item SET note = 'wrong' WHERE id IN (1, 2);
        UPDATE item_scd SET note = 'wrong' WHERE id = 2
    """)
    assert counts(work, "--repair") == [0, 0, 2, 0]
    source.execute("UPDATE item SET note = 'new' WHERE id <= 2")
    assert work.run("sync", "--json").warnings == []
    versions = (
        "SELECT id, note, _airbyte_active_row FROM item_scd WHERE id <= 2 ORDER BY"
        " id, _airbyte_ab_id"
    )
    assert warehouse.rows(versions) == [
        (1, "note 1", 0),
        (1, "new", 1),
        (2, "wrong", 0),
        (2, "note 2", 0),
        (2, "new", 1),
    ]
    assert warehouse.value("SELECT count(*) FROM item_scd WHERE _airbyte_start_at IS NULL") == 0
    assert counts(work) == [0, 0, 0, 0]


@pytest.mark.parametrize("change", ["TRUNCATE item", "ALTER TABLE item ADD size int DEFAULT 1"])
def test_a_table_that_the_next_sync_reloads_is_pending(work, source, sqlite, change):
    source.execute(ITEMS)
    connect(work, source, sqlite, "cdc")
    work.run("sync")
    source.execute(change)
    assert counts(work) == [0, 0, 0, 200]
    assert len(source.rows(SLOT)) == 1


def write_until(source, stop, deletes):
    chance = random.Random(19)
    statements = [
        "INSERT INTO item VALUES (%(id)s) ON CONFLICT (id) DO UPDATE SET changed = DEFAULT"
    ]
    statements += ["DELETE FROM item WHERE id = %(id)s"] * deletes
    with contextlib.closing(source.connect()) as connection:
        while not stop.wait(0.002):
            connection.cursor().execute(chance.choice(statements), {"id": chance.randrange(400)})


@pytest.mark.parametrize("replication", ["cursor", "cdc"])
def test_a_busy_source_gives_no_false_difference(work, source, postgres, replication):
    source.execute(ITEMS)
    connect(work, source, postgres, replication, write="dedup_history")
    stop = threading.Event()
    pending = 0
    with concurrent.futures.ThreadPoolExecutor() as pool:
        writer = pool.submit(write_until, source, stop, replication == "cdc")
        try:
            for number in range(20):
                if number % 4 == 0:
                    work.run("sync")
                pending += counts(work)[3]
        finally:
            stop.set()
        writer.result()
    assert pending > 0


def test_a_new_file_of_a_folder_is_pending(work, warehouse):
    work.write("drops/1.csv", "id,name\n1,a\n2,b\n")
    work.connection("drops/", warehouse.end, defaults={"read": "incremental", "key": ["id"]})
    work.run("sync")
    work.write("drops/2.csv", "id,name\n2,c\n3,d\n")
    assert counts(work) == [0, 0, 0, 2]
    work.run("sync")
    assert counts(work) == [0, 0, 0, 0]
