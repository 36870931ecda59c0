"""Users add their own columns, keys, policies and long queries to the loaded tables."""

import concurrent.futures
import contextlib

import pytest

from harness.loading import Loader, configured, record, shown
from harness.programs import wait_until
from harness.sources import guest

ROWS = [record("t", {"id": 1}), record("t", {"id": 2})]


def streams(mode="replace", **fields):
    return [configured("t", {"id": "integer", **fields}, mode, ["id"], "id")]


def test_a_policy_cannot_hide_old_rows_from_an_overwrite(work, postgres):
    user, url = guest(postgres)
    postgres.execute(f"GRANT CREATE ON SCHEMA public TO {user}")
    copy = ("copy", work.write("t.csv", "id\n1\n2\n"), url)
    work.run(*copy)
    postgres.execute("""
        ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY first ON t USING (id = 1) WITH CHECK (true);
    """)
    assert work.run(*copy, code=None, error="row-level security").code != 0
    assert postgres.count("t") == 2


@pytest.mark.parametrize("mode", ["replace", "upsert"])
def test_a_foreign_key_cannot_pass_on_the_replacing_of_a_row(work, postgres, mode):
    loader = Loader(work, postgres)
    loader.write(streams(mode, n="integer"), ROWS)
    postgres.execute("""
        CREATE UNIQUE INDEX ON t (id); CREATE TABLE notes AS SELECT 1 AS id;
        ALTER TABLE notes ADD CONSTRAINT link FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE;
    """)
    changed = [record("t", {"id": 1, "n": 5})]
    error = "the foreign key 'link' would then change 'public.notes'"
    loader.write(streams(mode, n="integer"), changed, error=error)
    postgres.execute("""
        ALTER TABLE notes DROP CONSTRAINT link, ADD FOREIGN KEY (id) REFERENCES t (id)
            ON DELETE NO ACTION DEFERRABLE INITIALLY DEFERRED
    """)
    loader.write(streams(mode, n="integer"), changed)
    assert postgres.column("SELECT n FROM t JOIN notes USING (id)") == [5]


def test_a_users_column_does_not_take_a_new_field(work, warehouse):
    loader = Loader(work, warehouse)
    loader.write(streams("append"), ROWS)
    warehouse.execute("ALTER TABLE t ADD price integer")
    load = (streams("append", price="number"), [record("t", {"id": 3, "price": 19.99})])
    loader.write(*load, error="column 'price', and has one that Culvert did not create")
    warehouse.execute("ALTER TABLE t RENAME COLUMN price TO own_price")
    loader.write(*load)
    assert shown(warehouse, "SELECT price FROM t WHERE id = 3") == ["19.99"]


def test_money_widens_to_a_number(work, postgres):
    loader = Loader(work, postgres)
    loader.write(streams("append", n="number as money"), [record("t", {"id": 1, "n": 1234.5})])
    loader.write(streams("append", n="number"), [])
    assert shown(postgres, "SELECT n FROM t") == ["1234.5"]


def test_a_column_that_falls_back_to_text_is_pointed_out(work, warehouse):
    loader = Loader(work, warehouse)
    loader.write(streams(at="timestamp"), ROWS)
    result = loader.write(streams(at="timestamp_tz"), ROWS)
    assert "column 'at' changes from timestamp to text" in result.stdout


def test_a_migration_that_waits_for_one_table_does_not_hold_the_others(work, postgres):
    loader = Loader(work, postgres)
    loader.write(streams("history"), ROWS)
    with (
        concurrent.futures.ThreadPoolExecutor() as pool,
        contextlib.closing(postgres.connect()) as slow,
    ):
        slow.cursor().execute("BEGIN; SELECT FROM t_scd")
        load = pool.submit(loader.write, streams("history", n="integer"), ROWS)
        wait_until(lambda: postgres.rows("SELECT FROM pg_locks WHERE NOT granted"))
        assert postgres.count("t") == 2
        slow.cursor().execute("COMMIT")
        load.result()
    assert "n" in postgres.columns("t_scd")
