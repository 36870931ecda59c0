"""Incremental syncs: by cursor, and from the log."""

import json
import shlex

from bench import workload
from bench.lab import culvert, psql
from bench.measure import Contender
from bench.report import Comparison
from bench.workload import DEFINITIONS, expect, totals
from harness.databases import Postgres, Sqlite
from harness.postgres import server_program
from harness.sources import drop_slots, numbers

# Each transaction inserts this many rows, updates half as many and deletes a sixth as many.
INSERTS = 60
CHANGES_PER_TRANSACTION = 100


def changed_rows(lab, table_rows, count):
    source, target = Postgres(lab.server), Postgres(lab.server)
    source.execute(
        f"""CREATE TABLE orders AS {workload.orders(table_rows)};
            ALTER TABLE orders ADD PRIMARY KEY (id);
            CREATE INDEX ON orders (updated_at);
            ANALYZE orders"""
    )
    command = culvert(
        *("copy", source.end, target.end, "--tables=typed"),
        *("--read=incremental", "--write=dedup_history", "--cursor=updated_at"),
    )
    lab.run(command)
    wanted = totals(source, columns=["id", "quantity"])
    runs = 0

    def change():
        """Other rows each time, spread over the whole table."""
        nonlocal runs
        step = table_rows // count
        source.execute(
            f"""UPDATE orders SET quantity = quantity + 1,
                  updated_at = (SELECT max(updated_at) FROM orders) + interval '1 minute'
                WHERE id IN (SELECT generate_series({1 + runs % step}, {step * count}, {step}))"""
        )
        runs += 1
        wanted["quantity"] += count

    def check():
        expect(totals(target, columns=["id", "quantity"]), wanted)
        expect(target.count("orders_scd"), table_rows + runs * count)

    return Contender(f"culvert, table of {table_rows:,}", count, command, change, check)


def incremental(lab):
    """PostgreSQL to PostgreSQL: changed rows into a small and a large dedup-history table"""
    count = max(lab.rows // 1000, 1)
    tables = [changed_rows(lab, size * count, count) for size in (50, 5000)]
    return Comparison(tables, max_time_ratio=2)


class ChangeLog:
    """A table that is changed in many small transactions, after a reader has made its slot."""

    def __init__(self, lab):
        self.lab = lab
        self.source = Postgres(lab.server)
        self.transactions = max(lab.rows // 4 // CHANGES_PER_TRANSACTION, 1)
        self.changes = self.transactions * CHANGES_PER_TRANSACTION

    def write(self, make_slot):
        self.source.execute("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")
        self.lab.empty(self.source)
        self.lab.empty(self.lab.postgres)
        self.source.execute(f"CREATE TABLE orders ({DEFINITIONS}, PRIMARY KEY (id))")
        make_slot()
        self.source.execute(
            f"""DO $$ BEGIN
                  SET enable_seqscan = off;
                  SET synchronous_commit = off;
                  FOR base IN 0..{INSERTS * self.transactions - 1} BY {INSERTS} LOOP
                    INSERT INTO orders {workload.orders(INSERTS, after="base")};
                    UPDATE orders SET quantity = quantity + 1 WHERE id > base AND id % 2 = 0;
                    DELETE FROM orders WHERE id > base AND id % 6 = 0;
                    COMMIT;
                  END LOOP;
                END $$"""
        )

    def recvlogical(self):
        """Only saves the undecoded messages to a file."""
        output = self.lab.folder / "changes.bin"
        end = self.lab.folder / "end_lsn"

        def make_slot():
            self.source.execute("CREATE PUBLICATION changes FOR TABLE orders")
            self.source.execute("SELECT pg_create_logical_replication_slot('changes', 'pgoutput')")

        def prepare():
            self.write(make_slot)
            output.unlink(missing_ok=True)
            self.lab.run(psql(self.source, "SELECT pg_current_wal_insert_lsn()") + f" > {end.name}")

        def check():
            table = self.source.value("SELECT 'orders'::regclass::oid").to_bytes(4)
            saved = output.read_bytes()
            counts = (saved.count(b"\n" + kind + table) for kind in (b"I", b"U", b"D"))
            expect(sum(counts), self.changes)

        command = shlex.join(
            [server_program("pg_recvlogical"), "--start", "--no-loop", "--slot=changes"]
            + ["-o", "proto_version=1", "-o", "publication_names=changes"]
            + [f"--dbname={self.source.end}", f"--file={output}"]
        )
        command += f" --endpos=$(<{end.name})"
        return Contender("pg_recvlogical, to a file", self.changes, command, prepare, check)

    def sync(self, mode):
        target = self.lab.postgres
        (self.lab.folder / "cdc.json").write_text(json.dumps({"replication": "cdc"}))
        command = culvert(
            *("copy", self.source.end, target.end, "--source-config=cdc.json"),
            *("--tables=typed", "--read=incremental", f"--write={mode}"),
        )

        def prepare():
            self.write(make_slot=lambda: self.lab.run(command))

        def check():
            expect(target.count("orders" if mode == "append" else "orders_scd"), self.changes)
            if mode != "append":
                expect(totals(target), totals(self.source))

        return Contender(f"culvert, {mode}", self.changes, command, prepare, check)


def cdc(lab):
    """PostgreSQL's log to PostgreSQL, typed: 60 inserts, 30 updates, 10 deletes a transaction"""
    log = ChangeLog(lab)
    readers = [log.recvlogical(), log.sync("append"), log.sync("dedup_history")]
    return Comparison(readers, max_time_ratio=2.0)


def many_tables(lab, count):
    source = Postgres(lab.server)
    columns = ", ".join(f"{name} int" for name in "abcdefghi")
    for number in range(count):
        source.execute(
            f"CREATE TABLE t{number} (id int PRIMARY KEY, {columns});"
            f"INSERT INTO t{number} VALUES (1)"
        )
    target = Sqlite(lab.folder / f"tables-{count}.db")
    (lab.folder / "cdc.json").write_text(json.dumps({"replication": "cdc"}))
    command = culvert(
        *("copy", source.end, target.end, "--source-config=cdc.json"),
        *("--tables=typed", "--read=incremental"),
    )

    def prepare():
        source.execute("DROP PUBLICATION IF EXISTS culvert")
        drop_slots(source)
        target.path.unlink(missing_ok=True)

    def check():
        expect(sum(target.count(f"t{number}") for number in range(count)), count)

    return Contender(f"culvert, {count:,} tables", count, command, prepare, check)


def cdc_tables(lab):
    """PostgreSQL to SQLite, typed: a first CDC sync of few and of many tables with one row each"""
    count = max(lab.rows // 10_000, 1)
    return Comparison([many_tables(lab, count), many_tables(lab, 10 * count)], max_time_ratio=12)


def late_versions(lab, count):
    target = Sqlite(lab.folder / f"late-{count}.db")

    def copy_versions(first):
        """Every other version of one key."""
        source = Sqlite(lab.folder / f"versions-{count}.db")
        source.execute(
            "DROP TABLE IF EXISTS t;"
            f"CREATE TABLE t AS SELECT 1 AS id, 2 * n + {first} AS at FROM {numbers(1, count)}"
        )
        return culvert(
            *("copy", source.end, target.end, "--full-refresh", "--read=incremental"),
            *("--write=dedup_history", "--key=id", "--cursor=at"),
        )

    def prepare():
        target.path.unlink(missing_ok=True)
        lab.run(copy_versions(0))
        copy_versions(1)

    def check():
        expect(target.count("t_scd"), 2 * count)

    return Contender(f"culvert, {count:,} versions", count, copy_versions(1), prepare, check)


def hot_key(lab):
    """SQLite to SQLite: few and many late versions, spliced into the history of one key"""
    count = max(lab.rows // 200, 1)
    sizes = [late_versions(lab, count), late_versions(lab, 10 * count)]
    return Comparison(sizes, max_time_ratio=12)
