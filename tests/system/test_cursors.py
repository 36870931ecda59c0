"""Incremental reads, on both database sources."""

import contextlib
import json
import random

import pytest

from harness.sources import Reader, numbers

pytestmark = pytest.mark.requires("source")


@pytest.fixture
def database(warehouse):
    warehouse.execute("CREATE TABLE t (id integer, at integer, note text)")
    return warehouse


@pytest.fixture
def reader(work, database):
    return Reader(work, database)


def add(database, first, last, at=5):
    database.execute(f"INSERT INTO t (id, at) SELECT n, {at} FROM {numbers(first, last)}")


def test_rows_at_the_saved_value_are_neither_skipped_nor_sent_twice(database, reader):
    add(database, 1, 1)
    assert reader.ids("t", cursor="at") == [1]
    add(database, 2, 2)
    assert reader.ids("t", cursor="at") == [2]
    assert reader.ids("t", cursor="at") == []
    database.execute("UPDATE t SET note = 'changed' WHERE id = 1")
    assert reader.ids("t", cursor="at") == [1]
    add(database, 2, 2)
    assert reader.ids("t", cursor="at") == [2], "an equal row is one more row"


def test_random_changes_are_each_sent_once(database, reader):
    chance = random.Random(4)
    at, last = 1, 0
    for _ in range(12):
        expected = []
        for _ in range(chance.randrange(3)):
            at += chance.random() < 0.25
            count = chance.choice([1, 30, 900, 2000])
            add(database, last + 1, last + count, at)
            expected += range(last + 1, last + count + 1)
            last += count
        assert reader.ids("t", cursor="at") == expected
        database.execute(f"DELETE FROM t WHERE id % 97 = {chance.randrange(97)}")


def test_state_stays_small_when_a_million_rows_share_one_value(work, postgres):
    postgres.execute("CREATE TABLE t AS SELECT 2 * generate_series(1, 1000000) AS id, 5 AS at")
    reader = Reader(work, postgres)
    output, _ = reader.start(reader.catalog("t", cursor="at")).communicate()
    assert output.count(b'"RECORD"') == 1_000_000
    [state] = [line for line in output[-100_000:].splitlines() if b'"STATE"' in line]
    assert len(state) < 20_000
    reader.state = [json.loads(state)["state"]]
    postgres.execute("INSERT INTO t VALUES (777, 5); DELETE FROM t WHERE id = 4")
    assert reader.ids("t", cursor="at") == [777]


def test_new_ties_are_found_after_most_old_ones_moved_on(work, postgres):
    postgres.execute("CREATE TABLE t (id integer, at integer)")
    add(postgres, 1, 5000)
    reader = Reader(work, postgres)
    with contextlib.closing(postgres.connect()) as late:
        late.cursor().execute("BEGIN; SAVEPOINT s; INSERT INTO t VALUES (-1, 5); RELEASE s")
        add(postgres, 5001, 5010)
        assert len(reader.ids("t", cursor="at")) == 5010
        late.cursor().execute("COMMIT")
    postgres.execute("UPDATE t SET at = 6 WHERE id BETWEEN 1 AND 3000")
    assert reader.ids("t", cursor="at") == [-1, *range(1, 3001)]


def test_ties_that_cannot_be_told_apart_are_never_guessed(work, sqlite):
    sqlite.execute("CREATE TABLE t (id integer PRIMARY KEY, at integer)")
    add(sqlite, 1, 5000)
    reader = Reader(work, sqlite)
    reader.read("t", cursor="at")
    sqlite.execute("DELETE FROM t WHERE id <= 3000; INSERT INTO t VALUES (7, 5)")
    assert reader.read("t", cursor="at", error="to tell which are new") == []
    assert reader.ids("t", cursor="at", write="append_dedup") == [7, *range(3001, 5001)]


def test_added_and_dropped_columns_make_no_row_new(database, reader):
    add(database, 1, 3)
    reader.read("t", cursor="at")
    database.execute("ALTER TABLE t ADD COLUMN extra integer DEFAULT 1")
    add(database, 4, 4)
    assert reader.ids("t", cursor="at") == [4]
    reader.read("t", cursor="at")
    database.execute("ALTER TABLE t DROP COLUMN note")
    add(database, 5, 5)
    assert reader.ids("t", cursor="at") == [5]
    assert "a column was removed" in reader.warnings


@pytest.mark.parametrize(("old", "new"), [(3, 1), (3, 2000), (2000, 3)])
def test_a_change_of_type_neither_doubles_nor_loses_a_tied_row(work, postgres, old, new):
    postgres.execute("CREATE TABLE t (id integer, at integer, n numeric(10, 2) DEFAULT 1)")
    reader = Reader(work, postgres)
    add(postgres, 1, old)
    reader.read("t", cursor="at")
    postgres.execute("ALTER TABLE t ALTER id TYPE numeric")
    add(postgres, old + 1, old + new)
    assert reader.ids("t", cursor="at") == list(range(old + 1, old + new + 1))
    postgres.execute("ALTER TABLE t ALTER n TYPE numeric(12, 4)")
    assert reader.read("t", cursor="at", error="changed too much to tell which are new") == []


def test_a_tied_row_that_widens_an_inferred_type_is_sent(work, sqlite):
    sqlite.execute("CREATE TABLE t (id integer PRIMARY KEY, at int, n int DEFAULT 1)")
    reader = Reader(work, sqlite)
    add(sqlite, 10, 11)
    reader.read("t", cursor="at")
    sqlite.execute("INSERT INTO t VALUES (1, 5, 1.5)")
    assert reader.ids("t", cursor="at") == [1]


def test_a_cursor_that_gains_a_time_zone_is_refused(work, postgres):
    postgres.execute("CREATE TABLE t AS SELECT 1 AS id, timestamp '2024-01-01 12:00' AS at")
    reader = Reader(work, postgres)
    reader.read("t", cursor="at")
    postgres.execute("ALTER TABLE t ALTER at TYPE timestamptz")
    reader.read("t", cursor="at", error="whose type is now timestamp with time zone")


def test_a_key_may_change_its_type_only_if_its_text_stays(work, postgres):
    postgres.execute(
        "CREATE TABLE t (id varchar(3) PRIMARY KEY, at int); INSERT INTO t VALUES ('ab', 1)"
    )
    reader = Reader(work, postgres)
    settings = {"cursor": "at", "write": "append_dedup"}
    reader.read("t", **settings)
    postgres.execute("ALTER TABLE t ALTER id TYPE text")
    assert reader.read("t", **settings) == []
    postgres.execute("ALTER TABLE t ALTER id TYPE char(5)")
    reader.read("t", error="its key 'id' changed from text to character(5)", **settings)


def test_a_keyed_read_refuses_text_that_does_not_rise_in_bytes(work, postgres):
    if not postgres.rows("SELECT FROM pg_collation WHERE collname = 'en-x-icu'"):
        pytest.skip("this server was built without ICU")
    postgres.execute("""CREATE TABLE t AS SELECT 1 AS id, 'a1' COLLATE "en-x-icu" AS at""")
    reader = Reader(work, postgres)
    reader.read("t", cursor="at", write="append_dedup")
    postgres.execute("UPDATE t SET at = 'B1'")
    reader.read("t", cursor="at", write="append_dedup", error="puts 'B1' after 'a1'")
    assert reader.ids("t", cursor="at") == [1]


def test_lookback_catches_a_late_commit(work, postgres):
    postgres.execute("CREATE TABLE t (id integer PRIMARY KEY, at timestamptz)")
    postgres.execute("INSERT INTO t VALUES (0, '2024-01-01 23:00Z')")
    reader = Reader(work, postgres)
    settings = {"cursor": "at", "write": "append_dedup", "lookback": "10m"}
    with contextlib.closing(postgres.connect()) as late:
        late.cursor().execute("BEGIN; INSERT INTO t VALUES (1, '2024-01-01 23:55Z')")
        postgres.execute("INSERT INTO t VALUES (2, '2024-01-02 00:01Z')")
        assert reader.ids("t", **settings) == [0, 2]
        late.cursor().execute("COMMIT")
    assert reader.ids("t", **settings) == [1]
    assert reader.state[0]["stream"]["stream_state"]["value"] == "2024-01-02T00:01:00+00:00"


@pytest.mark.parametrize(
    ("kind", "values", "lookback"),
    [
        ("smallint", ("1", "7", "10"), "3"),
        ("numeric", ("0.1", "0.7", "1.0"), "0.3"),
        ("date", ("'2024-02-27'", "'2024-02-29'", "'2024-03-01'"), "2h"),
    ],
)
def test_lookback_reaches_just_as_far_as_it_is_asked(work, warehouse, kind, values, lookback):
    rows = ", ".join(f"({index}, {value})" for index, value in enumerate(values))
    warehouse.execute(f"CREATE TABLE t (id integer, at {kind}); INSERT INTO t VALUES {rows}")
    reader = Reader(work, warehouse)
    settings = {"cursor": "at", "write": "append_dedup", "lookback": lookback}
    assert reader.ids("t", **settings) == [0, 1, 2]
    assert reader.ids("t", **settings) == [1]


def test_null_cursors_are_loaded_first_and_reported_later(database, reader):
    add(database, 1, 1, "NULL")
    assert reader.ids("t", cursor="at") == [1]
    add(database, 2, 2, "NULL")
    add(database, 3, 3)
    assert reader.ids("t", cursor="at") == [2, 3]
    assert reader.warnings == ""
    add(database, 4, 4, "NULL")
    assert reader.ids("t", cursor="at") == []
    assert "the cursor 'at' is NULL in 3 rows" in reader.warnings


def test_offsets_and_microseconds_order_by_instant(work, warehouse):
    if warehouse.kind == "postgres":
        warehouse.execute(f"ALTER DATABASE {warehouse.name} SET timezone = 'Asia/Bangkok'")
    warehouse.execute("CREATE TABLE t (id integer, at timestamptz)")
    reader = Reader(work, warehouse)
    for row, at in enumerate(["10:00+07:00", "04:00Z", "12:00:00.000900Z", "12:00:00.000901Z"]):
        warehouse.execute(f"INSERT INTO t VALUES ({row}, '2024-01-01 {at}')")
        assert reader.ids("t", cursor="at") == [row]
        assert reader.ids("t", cursor="at") == []
    reader.state[0]["stream"]["stream_state"] = {"cursor": "at", "value": "2024-01-01T10:30+07:00"}
    assert reader.ids("t", cursor="at") == [1, 2, 3]


@pytest.mark.parametrize(
    ("kind", "low", "equal", "high"),
    [
        ("text", "'it''s \\ a'", "'it''s \\ a'", "'zé\t'"),
        ("numeric", "1.50", "1.5", "12345678901234.25"),
        ("real", "0.1", "0.1", "1e30"),
        ("bigint", "9007199254740992", "9007199254740992", "9007199254740993"),
        ("date", "'0044-03-15 BC'", "'0044-03-15 BC'", "'12000-01-01'"),
        ("timestamp", "'0044-03-15 12:00 BC'", "'0044-03-15T12:00:00 BC'", "'2024-01-01'"),
    ],
)
def test_each_type_of_cursor_resumes_exactly(work, warehouse, kind, low, equal, high):
    warehouse.execute(f'CREATE TABLE t (id integer, "a ""b" {kind})')
    reader = Reader(work, warehouse)
    for row, value in enumerate([low, equal, high, high]):
        warehouse.execute(f"INSERT INTO t VALUES ({row}, {value})")
        assert reader.ids("t", cursor='a "b') == [row]


def test_a_read_resumes_from_any_of_its_checkpoints(database, reader):
    database.execute(f"INSERT INTO t (id, at) SELECT n, n / 7 FROM {numbers(1, 25_000)}")
    reader.read("t", cursor="at")
    messages = reader.messages
    checkpoints = [index for index, message in enumerate(messages) if "state" in message]
    assert len(checkpoints) == 3
    for index in checkpoints:
        reader.state = [messages[index]["state"]]
        rest = [each["record"]["data"]["id"] for each in messages[index:] if "record" in each]
        assert reader.ids("t", cursor="at") == sorted(rest)


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"cursor": "id"}, "the cursor was 'at' and is now 'id'. Run `culvert reset`"),
        ({"cursor": "att"}, "the cursor 'att' is not a column. Did you mean 'at'?"),
        ({"cursor": "flag"}, "'flag' cannot be the cursor, because its type is boolean"),
        ({"cursor": "at", "lookback": "3"}, "would append the rows that it reads again"),
        ({"cursor": "at", "lookback": "3m", "write": "append_dedup"}, "Give a number"),
        ({"cursor": "note", "lookback": "3", "write": "append_dedup"}, "and 'note' is text"),
    ],
)
def test_wrong_settings_are_refused_before_any_row(database, reader, settings, error):
    database.execute("ALTER TABLE t ADD COLUMN flag boolean")
    add(database, 1, 1)
    reader.read("t", cursor="at")
    add(database, 2, 2)
    assert reader.read("t", error=error, **settings) == []


def test_a_cursor_value_that_would_hide_later_rows_is_refused(work, postgres, sqlite):
    postgres.execute("CREATE TABLE t AS SELECT 'infinity'::date AS at")
    Reader(work, postgres).read("t", cursor="at", error="is infinity, which would hide every")
    sqlite.execute("CREATE TABLE t (at integer); INSERT INTO t VALUES (1), ('n/a')")
    Reader(work, sqlite).read("t", cursor="at", error="with values of mixed types")
