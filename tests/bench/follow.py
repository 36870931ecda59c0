"""`culvert sync --follow` under a steady stream of changes: its delay, memory and slot."""

import contextlib
import itertools
import statistics
import subprocess
import threading
import time

import yaml

from bench.lab import open_lab
from bench.measure import Failure, read_proc
from bench.workload import expect
from harness.databases import Postgres
from harness.programs import BIN

CHANGES_PER_SECOND = 1000
TRANSACTIONS_PER_SECOND = 50
ROWS = 100_000
# Each transaction inserts its own number, updates some rows and deletes an old one.
TRANSACTION = f"""
    INSERT INTO events VALUES (%(n)s, %(n)s, 'inserted');
    DELETE FROM events WHERE id = %(n)s - 5000 AND id > 0;
    UPDATE events SET n = %(n)s
    WHERE id IN (SELECT -1 - (%(n)s * 7919::bigint + i * 5003) %% {ROWS}
                 FROM generate_series(1, {CHANGES_PER_SECOND // TRANSACTIONS_PER_SECOND - 1}) i)"""


def write(source, stop, committed_at):
    started = time.monotonic()
    with contextlib.closing(source.connect()) as connection:
        for number in itertools.count(1):
            if stop.wait(started + number / TRANSACTIONS_PER_SECOND - time.monotonic()):
                return
            connection.cursor().execute(TRANSACTION, {"n": number})
            committed_at.append(time.monotonic())


def watch(source, target, follower, seconds, committed_at):
    """Returns each transaction's delay, and for each minute the most memory and retained log."""
    delays, minutes = [], {}
    started = time.monotonic()
    with (
        contextlib.closing(target.connect()) as reading,
        contextlib.closing(source.connect()) as slots,
    ):
        arrived, retained = reading.cursor(), slots.cursor()
        while (now := time.monotonic()) < started + seconds:
            arrived.execute("SELECT max(id) FROM events")
            reached = max(arrived.fetchone()[0], len(delays))
            delays += [time.monotonic() - each for each in committed_at[len(delays) : reached]]
            retained.execute("SELECT pg_current_wal_lsn() - restart_lsn FROM pg_replication_slots")
            resident = read_proc(f"/proc/{follower.pid}/status").partition("VmRSS:")[2]
            if not resident:
                raise Failure(f"culvert exited with code {follower.wait()}")
            sample = (int(resident.split()[0]) * 1024, int(retained.fetchone()[0]))
            minute = int((now - started) // 60) + 1
            minutes[minute] = tuple(map(max, minutes.get(minute, sample), sample))
            time.sleep(0.05)
    return delays, minutes


def run(folder, minutes):
    with open_lab(folder, ROWS, wal_level="logical", autovacuum="on") as lab:
        source, target = Postgres(lab.server), lab.postgres
        source.execute(f"""
            CREATE TABLE events (id bigint PRIMARY KEY, n bigint, note text);
            INSERT INTO events SELECT -i, 0, md5(i::text) FROM generate_series(1, {ROWS}) AS i""")
        end = {"connector": "postgres", "config": {"url": source.end, "replication": "cdc"}}
        defaults = {"read": "incremental", "write": "dedup_history"}
        connection = {
            "name": "follow",
            "source": end,
            "destination": target.end,
            "defaults": defaults,
        }
        (folder / "culvert.yaml").write_text(yaml.safe_dump(connection))
        lab.run(f"{BIN}/culvert sync")
        target.execute("CREATE INDEX ON events (id)")

        stop, committed_at = threading.Event(), []
        writer = threading.Thread(target=write, args=(source, stop, committed_at))
        follower = subprocess.Popen([BIN / "culvert", "sync", "--follow", "--quiet"], cwd=folder)
        writer.start()
        try:
            delays, peaks = watch(source, target, follower, 60 * minutes, committed_at)
        finally:
            stop.set()
            writer.join()
            follower.terminate()
        expect(follower.wait(), 0)
        lab.run(f"{BIN}/culvert sync && {BIN}/culvert compare")

    print(f"{'minute':>6}{'culvert MB':>12}{'slot MB':>9}")
    for minute, (resident, retained) in peaks.items():
        print(f"{minute:>6}{resident / 1e6:>12.1f}{retained / 1e6:>9.0f}")
    percentiles = statistics.quantiles(delays, n=100)
    print(
        f"{len(delays):,} transactions. Delay: median {percentiles[49]:.2f} s, 95% within "
        f"{percentiles[94]:.2f} s (target 3), most {max(delays):.2f} s"
    )
