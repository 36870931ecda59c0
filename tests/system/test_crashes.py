"""Kills a process at a random moment, runs again, and compares with undisturbed runs.

CULVERT_KILLS sets the number of kills on each database. Every other episode has `jobs: 4`.
"""

import contextlib
import itertools
import os
import random
import signal
import time
from collections import Counter

import pytest

from harness.crash_source import ROUNDS, STREAMS, crash_source
from harness.processes import command_lines, is_unlocked
from harness.programs import wait_until

KILLS = int(os.environ.get("CULVERT_KILLS", 10))
KILLS_PER_ROUND = 3
VARYING = ("_airbyte_ab_id", "_airbyte_normalized_at", "_airbyte_unique_key_scd")


def grows_with_every_run(table):
    return "full_refresh_append" in table or table == "_airbyte_raw_full_refresh_dedup_history"


def contents(database):
    """The rows of each table that has any, without what differs between any two runs."""
    names = [
        table
        for table in database.tables()
        if table not in ("_airbyte_state", "_airbyte_layout") and "_tmp_" not in table
    ]
    with contextlib.closing(database.connect()) as connection:
        tables = {table: rows_of(connection.cursor(), table) for table in names}
    return {table: rows for table, rows in tables.items() if rows}


def rows_of(cursor, table):
    cursor.execute(f"SELECT * FROM {table} LIMIT 0")
    names = [f'"{column[0]}"' for column in cursor.description if column[0] not in VARYING]
    if table.startswith("full_refresh") and '"_airbyte_end_at"' in names:
        names[names.index('"_airbyte_end_at"')] = "(_airbyte_end_at IS NULL)"
    cursor.execute(f"SELECT {', '.join(names)} FROM {table}")
    return Counter(map(repr, cursor.fetchall()))


class Trial:
    def __init__(self, work, new_database, server, streams):
        self.streams = streams
        self.work = work
        self.new_database = new_database
        self.server = server
        self.source = crash_source(work)
        self.chance = random.Random(6)
        self.victims = itertools.cycle(
            ["source", "destination", "orchestrator"] + ["server"] * bool(server)
        )
        self.jobs = itertools.cycle([4, 1])
        self.kills = Counter()
        self.reference = [{}]
        self.start_over()
        for number in range(ROUNDS):
            work.write("round", str(number))
            process = work.start("sync")
            self.reading_seconds = self.await_end_of_read(process)
            started = time.monotonic()
            process.communicate()
            assert process.returncode == 0
            self.finalizing_seconds = time.monotonic() - started
            self.reference.append(contents(self.database))

    def start_over(self, **settings):
        self.database = self.new_database()
        # The notes are polled, and long ones would make a kill miss its moment.
        self.source.forget_notes()
        self.partial_commits = "commit_every" in settings
        self.expected = {}
        self.work.connection(
            self.source.end(), self.database.end, streams=self.streams, retries=0, **settings
        )

    def find(self, verb):
        return [pid for pid, words in command_lines(self.work.folder).items() if verb in words]

    def await_end_of_read(self, process):
        started, earlier = time.monotonic(), len(self.source.notes("read"))
        wait_until(lambda: process.poll() is not None or len(self.source.notes("read")) > earlier)
        wait_until(lambda: not self.find("read"))
        return time.monotonic() - started

    def episode(self):
        self.start_over(jobs=next(self.jobs), **self.chance.choice([{}, {}, {"commit_every": 100}]))
        for number in range(ROUNDS):
            self.work.write("round", str(number))
            for _ in range(self.chance.randint(1, KILLS_PER_ROUND)):
                if self.check(number, self.disturbed_run()):
                    break
            self.check(number, self.work.run("sync").code)
            assert not self.database.staging_tables()

    def disturbed_run(self):
        victim = next(self.victims)
        phase = "read" if victim == "source" else self.chance.choice(["read", "finalization"])
        earlier = len(self.source.notes("read"))
        process = self.work.start("sync")
        if phase == "finalization":
            self.await_end_of_read(process)
            time.sleep(self.chance.uniform(0, self.finalizing_seconds))
        elif victim in ("source", "destination"):
            wait_until(lambda: len(self.source.notes("read")) > earlier)
            time.sleep(self.chance.uniform(0, 0.05))
        else:
            time.sleep(self.chance.uniform(0, self.reading_seconds))

        if process.poll() is None and self.kill(victim, process):
            self.kills[victim, phase] += 1
        _, errors = process.communicate()
        assert process.returncode in (0, 1, 3, -signal.SIGKILL), errors
        if victim == "orchestrator":
            wait_until(lambda: not command_lines(self.work.folder))
        assert not command_lines(self.work.folder)
        return process.returncode

    def kill(self, victim, process):
        if victim == "server":
            self.server.crash()
            self.server.start()
            return True
        verbs = {"source": "read", "destination": "write"}
        for pid in self.find(verbs[victim]) if victim in verbs else [process.pid]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                return True
        return False

    def check(self, number, code):
        """All of the round or none of it is there, as the exit code says. Returns which."""
        if self.server:
            wait_until(self.server.is_idle)
        else:
            wait_until(lambda: is_unlocked(self.database.path))
        before, after = self.reference[number : number + 2]
        committed = {
            table: self.expected.get(table, Counter()) + (rows - before.get(table, Counter()))
            if grows_with_every_run(table)
            else rows
            for table, rows in after.items()
        }
        found = contents(self.database)
        if code == 0 or (code != 1 and found == committed):
            assert differences(found, committed) == []
        else:
            changed = differences(found, self.expected)
            may_change = self.partial_commits and code != 1
            assert [table for table in changed if not (may_change and "incremental" in table)] == []
        self.expected = found
        return found == committed


def differences(left, right):
    return [table for table in left.keys() | right.keys() if left.get(table) != right.get(table)]


EXISTING = {
    name: {**settings, "tables": "existing", "exclude": ["tags"]}
    for name, settings in STREAMS.items()
    if "history" not in name
}


@pytest.mark.parametrize("tables", ["own", "existing"])
def test_no_kill_loses_or_doubles_a_row(work, warehouse, tables):
    server = warehouse.server
    databases = []

    def new_database():
        if databases:
            databases[-1].drop()
        databases.append(type(warehouse)(server or work.folder / f"{len(databases)}.db"))
        for name in EXISTING if tables == "existing" else ():
            databases[-1].execute(f'CREATE TABLE {name} (id integer, "at" integer, v text)')
        return databases[-1]

    trial = Trial(work, new_database, server, EXISTING if tables == "existing" else STREAMS)
    assert len(trial.reference[-1]) == (4 if tables == "existing" else 20)
    while trial.kills.total() < KILLS:
        trial.episode()
    print(f"\n{warehouse.kind}: {trial.kills.total()} kills: {dict(sorted(trial.kills.items()))}")
