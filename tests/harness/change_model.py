"""Random changes of rows, tables and the server, between runs and during them.

After each round the destination equals the source, or the run has failed or warned, and doing what
its message says makes them equal. CULVERT_ROUNDS sets the rounds of each case, and CULVERT_SEED
gives other ones.
"""

import concurrent.futures
import os
import random
import re
import shlex
import time
from collections import Counter

import pytest

ROUNDS = int(os.environ.get("CULVERT_ROUNDS", 12))
SEED = os.environ.get("CULVERT_SEED", "")
# After these the tables are right, and the warning only says what it took.
HARMLESS = {"table_reread", "widened_to_text"}
CONNECTIONS = {"cdc.yaml": ["plain", "parted"], "cursor.yaml": ["ticked"]}


class ChangeModel:
    """The source has the tables of CONNECTIONS, with the columns id, m, a and b. `ticked` also has
    the time of its last change, `at`.

    Each database adds `writes` and `alterations`, `words()` for their placeholders, and its
    driver's `refusal`. The first of the writes is an insert. In a statement {t} is any table, and
    {logged} one that CDC reads: a cursor cannot see deletes. A line with "..." has changes of rows
    in that place.
    """

    def __init__(self, work, source, warehouse, name, jobs):
        self.work = work
        self.source = source
        self.warehouse = warehouse
        self.name = name
        self.chance = random.Random(name + SEED)
        self.jobs = jobs
        self.story = []
        self.tally = Counter()
        self.has_backup = False
        logged = {"plain": {"write": "overwrite"}, "parted": {"write": "dedup_history"}}
        end = {"connector": source.kind, "config": {"url": source.end, "replication": "cdc"}}
        read = {"read": "incremental"}
        work.connection(end, warehouse.end, "cdc.yaml", name="log", defaults=read, streams=logged)
        streams = {"ticked": {**read, "cursor": "at"}}
        work.connection(source.end, warehouse.end, "cursor.yaml", name="cursor", streams=streams)

    def play(self):
        for table in ["plain", "parted", "ticked"] * 3:
            self.execute(self.fill(self.writes[0], table))
        for _ in range(ROUNDS):
            self.play_round()
        print(f"\n{self.name}: {ROUNDS} rounds, {dict(self.tally)}")
        assert self.tally["rows compared"] > ROUNDS

    def fill(self, template, table):
        chance = self.chance
        if "{logged}" in template and table == "ticked":
            table = "plain"
        own = sorted(set(self.source.columns(table)) - {"id", "m", "at"})
        return template.format(
            t=table,
            logged=table,
            **self.words(table),
            column=chance.choice(own or ["a"]),
            name=chance.choice("abcde"),
            id=chance.randrange(30),
            n=chance.randrange(1000),
        )

    def execute(self, statement):
        """Many statements do not fit the table as it is, and fail. That is part of the test."""
        try:
            self.source.execute(statement)
        except self.refusal:
            return False
        self.story.append(statement)
        self.tally["statements"] += 1
        return True

    def change(self):
        table = self.chance.choice(["plain", "parted", "ticked"])
        templates = self.chance.choice([self.writes, self.writes, self.alterations])
        script = self.fill(self.chance.choice(templates), table)
        if "..." not in script:
            self.execute(script)
            return
        before, _, after = script.partition("; ...")
        after = after.removeprefix(";")
        if self.execute(before):
            for _ in range(3):
                self.execute(self.fill(self.chance.choice(self.writes), table))
            # This part puts things back, so it must not give way to a deadlock.
            assert not after or any(self.execute(after) for _ in range(5)), after

    def disturb_server(self):
        server, event = self.source.server, self.chance.choice(["crash", "backup", "restore"])
        if event == "crash":
            server.crash()
            server.start()
        elif event == "backup" or not self.has_backup:
            event, self.has_backup = "backup", True
            server.back_up()
        else:
            server.restore()
            # A cursor can tell only until the table has a later row.
            self.settle("cursor.yaml")
        self.story.append(event)
        self.tally[event] += 1

    def play_round(self):
        if self.chance.random() < 0.1:
            self.disturb_server()
        for _ in range(self.chance.randrange(1, 7)):
            self.change()
        if self.chance.random() < 0.3:
            with concurrent.futures.ThreadPoolExecutor() as pool:
                runs = [pool.submit(self.sync, file) for file in CONNECTIONS]
                for _ in range(6):
                    time.sleep(self.chance.uniform(0, 0.05))
                    self.change()
                if self.chance.random() < 0.1:
                    self.source.server.crash()
                    self.source.server.start()
            assert all(run.result()["status"] in ("succeeded", "failed") for run in runs)
        for file in CONNECTIONS:
            self.settle(file)

    def sync(self, file):
        result = self.work.run("sync", file, "--json", f"--jobs={self.jobs}", code=None).json
        self.story.append(f"sync {file}: {result['error']} {result['warnings']}")
        return result

    def settle(self, file):
        for _ in range(5):
            result = self.sync(file)
            self.tally.update(warning["code"] for warning in result["warnings"])
            said = [w["message"] for w in result["warnings"] if w["code"] not in HARMLESS]
            if not result["error"] and not said:
                return self.compare(file)
            self.tally["failures"] += result["error"] is not None
            self.follow(result["error"] or said[0], file)
        pytest.fail("the remedies do not work:\n" + self.recent())

    def follow(self, message, file):
        if statements := re.search(r"[Rr]un: (.*;)", message):
            return self.source.execute(statements[1])
        commands = re.findall(r"`culvert ([^`]*)`", message)
        assert commands, "no remedy:\n" + self.recent()
        command, *options = shlex.split(self.chance.choice(commands))
        self.story.append(f"{command} {options}")
        confirmed = ["--yes"] if command == "reset" else []
        self.work.run(command, file, *options, *confirmed, code=None)

    def compare(self, file):
        for table in CONNECTIONS[file]:
            names = sorted(set(self.source.columns(table)) - {"at"})
            query = f"SELECT {', '.join(f'CAST({name} AS text)' for name in names)} FROM {table}"
            rows = [Counter(side.rows(query)) for side in (self.warehouse, self.source)]
            assert rows[0] == rows[1], f"{table} {names} after:\n{self.recent()}"
            self.tally["rows compared"] += rows[0].total()

    def recent(self):
        return "\n".join(self.story[-30:])
