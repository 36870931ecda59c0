"""What the source emits with `replication: cdc`."""

import contextlib
import random
import re

import pytest

from harness.programs import measures_memory
from harness.sources import Reader, drop_slots

KEYED = {"write": "append_dedup"}


@pytest.fixture
def reader(work, postgres):
    postgres.execute("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 10)")
    yield Reader(work, postgres, replication="cdc")
    drop_slots(postgres)


def events(reader, *names, **settings):
    """A row as a tuple of its values, after "delete" if it was deleted; or "truncate"."""
    reader.read(*(names or ["t"]), **settings)
    result, positions = [], []
    for message in reader.messages:
        if truncation := message.get("trace", message).get("culvert", {}).get("truncate"):
            result.append("truncate")
            positions.append(truncation["data"]["_ab_cdc_cursor"])
        elif data := message.get("record", {}).get("data"):
            values = tuple(value for name, value in data.items() if not name.startswith("_ab_cdc"))
            result.append(("delete", *values) if data["_ab_cdc_deleted_at"] else values)
            positions.append(data["_ab_cdc_cursor"])
    assert len(names) > 1 or positions == sorted(positions)
    return result


def test_each_kind_of_change_arrives_once_and_in_order(postgres, reader):
    assert events(reader) == [(1, 10)]
    postgres.execute("""
        INSERT INTO t VALUES (2, NULL); UPDATE t SET n = 11 WHERE id = 1;
        UPDATE t SET id = 3 WHERE id = 2; DELETE FROM t WHERE id = 1;
        TRUNCATE t; INSERT INTO t VALUES (4, 40);
    """)
    postgres.execute("BEGIN; INSERT INTO t VALUES (5, 50); ROLLBACK")
    assert events(reader) == [
        *((2, None), (1, 11), ("delete", 2), (3, None), ("delete", 1), "truncate", (4, 40))
    ]
    assert len({record["data"]["_ab_cdc_cursor"] for record in reader.payloads("record")}) == 6
    assert [state["type"] for state in reader.payloads("state")] == ["GLOBAL"]
    assert events(reader) == []


def test_interleaved_transactions_are_ordered_by_commit(postgres, reader):
    reader.read("t")
    with contextlib.closing(postgres.connect()) as slow:
        slow.cursor().execute("BEGIN; INSERT INTO t VALUES (2, 0)")
        postgres.execute("SET synchronous_commit = off; UPDATE t SET n = 11")
        [earlier] = reader.read("t")
        postgres.execute("UPDATE t SET n = 12")
        slow.cursor().execute("UPDATE t SET n = 13 WHERE id = 1; COMMIT")
    assert events(reader) == [(1, 12), (2, 0), (1, 13)]
    assert earlier["_ab_cdc_cursor"] < reader.payloads("record")[0]["data"]["_ab_cdc_cursor"]


def test_checkpoints_fall_between_transactions_and_resume_exactly(postgres, reader):
    reader.read("t")
    for first in (100, 20_000):
        postgres.execute(f"INSERT INTO t SELECT generate_series({first}, {first} + 10999)")
    postgres.execute("INSERT INTO t VALUES (2)")
    reader.read("t")
    states = reader.payloads("state")
    assert len(states) == 3
    for state, remaining in zip(states, (11_001, 1, 0), strict=True):
        reader.state = [state]
        assert len(reader.read("t")) == remaining


@measures_memory
def test_a_large_transaction_needs_no_more_memory(postgres, reader):
    def peak_kilobytes(rows):
        postgres.execute(f"INSERT INTO t SELECT generate_series({rows}, 2 * {rows})")
        process = reader.start(reader.catalog("t"))
        for _ in range(rows // 1000):  # Not all of it, so that the process is still there.
            process.stdout.read(65_536)
        with open(f"/proc/{process.pid}/status") as status:
            peak = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])
        assert process.communicate()[0].count(b"COMPLETE") == 1
        return peak

    reader.read("t")
    assert peak_kilobytes(10_000) * 1.5 > peak_kilobytes(300_000)


def test_a_stream_that_is_added_or_reset_does_not_disturb_the_others(postgres, reader):
    postgres.execute("CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (7)")
    reader.read("t")
    postgres.execute("INSERT INTO t VALUES (2, 20); INSERT INTO u VALUES (8)")
    assert events(reader, "t", "u") == [(2, 20), (7,), (8,)]
    postgres.execute("INSERT INTO t VALUES (3, 30); INSERT INTO u VALUES (9)")
    del reader.state[0]["global"]["stream_states"][0]
    assert events(reader, "t", "u") == [(9,), (1, 10), (2, 20), (3, 30)]
    assert events(reader, "t", "u") == []


def test_a_full_refresh_stream_needs_no_key_and_is_not_published(postgres, reader):
    postgres.execute("CREATE TABLE loose AS SELECT 7 AS id")
    for expected in ([1, 7], [7]):
        catalog = reader.catalog("t", "loose")
        catalog["streams"][1]["sync_mode"] = "full_refresh"
        reader.run("read", catalog=catalog, state=reader.state)
        assert [record["data"]["id"] for record in reader.payloads("record")] == expected
        reader.state = [{"type": "GLOBAL", "global": reader.payloads("state")[-1]["global"]}]
    assert postgres.column("SELECT tablename FROM pg_publication_tables") == ["t"]


def test_the_log_and_the_snapshot_spell_values_alike(postgres, reader):
    postgres.execute(rf"""
        CREATE TYPE mood AS ENUM ('sad');
        CREATE TABLE v AS SELECT 1 AS id, now() AS a, '\x00ff'::bytea AS b, 0.1::float8 * 3 AS c,
            ARRAY['sad'::mood, NULL] AS d, E'{{\n}}'::json AS e, NULL::jsonb AS f, E'é\t\\' AS g,
            interval '1 day -2 hours' AS h, '0044-03-15 BC'::date AS i, 12.5::money AS j;
        ALTER TABLE v ADD PRIMARY KEY (id), ADD twice int GENERATED ALWAYS AS (id * 2) STORED;
        ALTER DATABASE {postgres.name} SET timezone = 'Asia/Kathmandu';
        ALTER DATABASE {postgres.name} SET datestyle = 'German';
        ALTER DATABASE {postgres.name} SET bytea_output = 'escape';
    """)
    snapshot = events(reader, "v")
    postgres.execute("UPDATE v SET id = 1")
    assert events(reader, "v") == snapshot
    fields = reader.discover()["v"]["json_schema"]["properties"]
    assert ("twice" in fields) == (postgres.server.version >= 18)


def test_an_added_column_arrives_without_a_new_snapshot(postgres, reader):
    reader.read("t", **KEYED)
    postgres.execute("INSERT INTO t VALUES (2, 20); ALTER TABLE t ADD m int")
    postgres.execute("INSERT INTO t VALUES (3, 30, 33)")
    assert events(reader, **KEYED) == [(2, 20), (3, 30, 33)]


@pytest.mark.parametrize(
    ("statement", "reason", "row"),
    [
        ("ADD m int DEFAULT 5", "'m' was added with a default", (1, 10, 5)),
        ("RENAME n TO m", "'m' was renamed", (1, 10)),
        ("ALTER n TYPE text USING n + 1", "'n' changed its type", (1, "11")),
        ("ALTER n TYPE int USING n * 2", "'n' was altered", (1, 20)),
        ("DROP n, ADD n int DEFAULT 3", "'n' was replaced", (1, 3)),
        (
            "ADD m int DEFAULT random() * 0; ALTER TABLE t ALTER m DROP DEFAULT",
            "default",
            (1, 10, 0),
        ),
    ],
)
def test_rows_changed_by_alter_table_are_read_again(postgres, reader, statement, reason, row):
    reader.read("t", **KEYED)
    postgres.execute(f"ALTER TABLE t {statement}")
    assert events(reader, **KEYED) == ["truncate", row]
    assert reason in reader.warnings
    assert events(reader, **KEYED) == []


def test_a_partitioned_table_is_one_stream(postgres, reader):
    postgres.execute("""
        CREATE TABLE p (id int PRIMARY KEY, n int) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF p FOR VALUES FROM (0) TO (10);
        INSERT INTO p VALUES (1, 0), (2, 0);
    """)
    assert events(reader, "p", **KEYED) == ["truncate", (1, 0), (2, 0)]
    postgres.execute("CREATE TABLE high PARTITION OF p FOR VALUES FROM (10) TO (20)")
    postgres.execute("UPDATE p SET id = 11 WHERE id = 1")
    assert events(reader, "p", **KEYED) == [("delete", 1), (11, 0)]
    postgres.execute("TRUNCATE low")
    assert events(reader, "p", **KEYED) == ["truncate", (11, 0)]
    assert "a partition was truncated" in reader.warnings
    postgres.execute("TRUNCATE p")
    assert (events(reader, "p", **KEYED), reader.warnings) == (["truncate"], "")
    postgres.execute("CREATE TABLE top (n int, id int PRIMARY KEY); INSERT INTO top VALUES (0, 21)")
    postgres.execute("ALTER TABLE p ATTACH PARTITION top FOR VALUES FROM (20) TO (30)")
    assert events(reader, "p", **KEYED) == ["truncate", (21, 0)]
    postgres.execute("INSERT INTO p VALUES (3, 0); DROP TABLE low")
    assert events(reader, "p", **KEYED) == [(3, 0)]
    assert "a partition was dropped" in reader.warnings


def test_a_change_under_another_column_name_is_not_lost(postgres, reader):
    reader.read("t", **KEYED)
    postgres.execute("ALTER TABLE t RENAME n TO m; UPDATE t SET m = 7; ALTER TABLE t RENAME m TO n")
    assert events(reader, **KEYED)[-2:] == ["truncate", (1, 7)]


@pytest.mark.parametrize("statement", ["VACUUM FULL t", "ALTER TABLE t ALTER n SET DEFAULT 1"])
def test_upkeep_causes_no_new_snapshot(postgres, reader, statement):
    reader.read("t", **KEYED)
    postgres.execute(statement)
    assert events(reader, **KEYED) == []


ATTACH = "; ALTER TABLE p ATTACH PARTITION x FOR VALUES FROM (10) TO (20)"
FILL = "; INSERT INTO x VALUES (11, 0)"
UNLOGGED_CHANGES = {
    "filled and attached at once": ("CREATE TABLE x (LIKE p)" + FILL + ATTACH, [(1, 0), (11, 0)]),
    "a whole tree attached": (
        "CREATE TABLE x (LIKE p) PARTITION BY RANGE (id); CREATE TABLE y PARTITION OF x DEFAULT"
        + FILL
        + ATTACH,
        [(1, 0), (11, 0)],
    ),
    "changed while detached": (
        "ALTER TABLE p DETACH PARTITION low; UPDATE low SET n = 5;"
        "ALTER TABLE p ATTACH PARTITION low DEFAULT",
        [(1, 5)],
    ),
    "a default that was dropped again": (
        "ALTER TABLE p ADD m int DEFAULT 2; ALTER TABLE p ALTER m DROP DEFAULT",
        [(1, 0, 2)],
    ),
}


@pytest.mark.parametrize(("change", "rows"), UNLOGGED_CHANGES.values(), ids=UNLOGGED_CHANGES)
def test_partitions_changed_outside_the_log_are_read_again(postgres, reader, change, rows):
    postgres.execute("""
        CREATE TABLE p (id int PRIMARY KEY, n int) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF p DEFAULT; INSERT INTO p VALUES (1, 0);
    """)
    reader.read("p", **KEYED)
    postgres.execute(change)
    first, *rest = events(reader, "p", **KEYED)
    assert (first, sorted(rest)) == ("truncate", rows)
    assert events(reader, "p", **KEYED) == []


def test_a_key_that_two_rows_can_share_for_a_moment_is_refused(postgres, reader):
    postgres.execute("ALTER TABLE t ADD UNIQUE (n) DEFERRABLE, REPLICA IDENTITY FULL")
    catalog = reader.catalog("t", **KEYED)
    catalog["streams"][0]["primary_key"] = [["n"]]
    reader.run("read", catalog=catalog, code=1, error="unique only by a DEFERRABLE constraint")
    assert reader.ids("t", **KEYED) == [1]


def test_a_large_value_missing_from_the_log_is_never_replaced(postgres, reader):
    large = random.Random(1).randbytes(50_000).hex()
    postgres.execute("ALTER TABLE t ADD body text")
    reader.read("t", **KEYED)
    postgres.execute(f"UPDATE t SET body = '{large}'; UPDATE t SET n = 11")
    reader.read("t", error="ALTER TABLE public.t REPLICA IDENTITY FULL;", **KEYED)
    postgres.execute("ALTER TABLE t REPLICA IDENTITY FULL")
    reader.read("t", write="append", error="culvert reset --stream public.t")
    assert events(reader, **KEYED) == [(1, 10, large), "truncate", (1, 11, large)]
    postgres.execute("UPDATE t SET id = 2")
    assert events(reader, **KEYED) == [("delete", 1, 11, large), (2, 11, large)]
