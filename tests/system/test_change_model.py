"""Random changes of rows, tables, publications and the server, between runs and during them.

After each round the destination equals the source, or the run has failed or warned, and doing what
its message says makes them equal. CULVERT_ROUNDS sets the rounds of each case, and CULVERT_SEED
gives other ones.
"""

import concurrent.futures
import contextlib
import os
import random
import re
import shlex
import time
from collections import Counter

import psycopg2
import pytest

from harness.databases import Postgres, Sqlite
from harness.postgres import Server

pytestmark = pytest.mark.changes_schemas

ROUNDS = int(os.environ.get("CULVERT_ROUNDS", 12))
SEED = os.environ.get("CULVERT_SEED", "")

SETUP = """
    CREATE SCHEMA aside;
    CREATE TYPE mood AS ENUM ('m0', 'm1');
    CREATE TABLE plain (id int PRIMARY KEY, m mood, a int, b int);
    CREATE TABLE parted (LIKE plain INCLUDING ALL) PARTITION BY RANGE (id);
    CREATE TABLE p0 PARTITION OF parted FOR VALUES FROM (0) TO (10);
    CREATE TABLE p1 PARTITION OF parted FOR VALUES FROM (10) TO (20);
    CREATE TABLE ticked (LIKE plain INCLUDING ALL, at timestamptz);
    CREATE FUNCTION tick() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN NEW.at = clock_timestamp(); RETURN NEW; END';
    CREATE TRIGGER tick BEFORE INSERT OR UPDATE ON ticked FOR EACH ROW EXECUTE FUNCTION tick();
"""
PUBLICATIONS = {
    "own": "SELECT",
    "all tables": "CREATE PUBLICATION culvert FOR ALL TABLES",
    "schema": "CREATE PUBLICATION culvert FOR TABLES IN SCHEMA public",
}

# {t} is any table, and {logged} one that CDC reads: a cursor cannot see deletes. A line with "..."
# has changes of rows in that place.
WRITES = [
    "INSERT INTO {t} (id) SELECT generate_series({id}, {id} + 2) ON CONFLICT DO NOTHING",
    "UPDATE {t} SET {column} = '{n}' WHERE id % 3 = {n} % 3",
    "UPDATE {t} SET m = (SELECT max(x) FROM unnest(enum_range(NULL::mood)) x) WHERE id < {id}",
    "DELETE FROM {logged} WHERE id % 7 = {n} % 7",
    "UPDATE {logged} SET id = {id} WHERE id = (SELECT max(id) FROM {logged})",
]
ALTERATIONS = [
    "ALTER TABLE {t} ADD {name} int",
    "ALTER TABLE {t} ADD {name} int DEFAULT {n}",
    "ALTER TABLE {t} ADD {name} int DEFAULT {n}; ALTER TABLE {t} ALTER {name} DROP DEFAULT",
    "ALTER TABLE {t} ADD new int; UPDATE {t} SET new = {n}; ALTER TABLE {t} RENAME new TO {name}",
    "ALTER TABLE {t} DROP {column}",
    "ALTER TABLE {t} DROP {column}; ALTER TABLE {t} ADD {column} int",
    "ALTER TABLE {t} RENAME {column} TO {name}",
    "ALTER TABLE {t} RENAME {column} TO {name}; ...; ALTER TABLE {t} RENAME {name} TO {column}",
    "ALTER TABLE {t} RENAME a TO x; ALTER TABLE {t} RENAME b TO a; ALTER TABLE {t} RENAME x TO b",
    "ALTER TABLE {t} ALTER {column} TYPE int USING {column}::int + 1",
    "ALTER TABLE {t} ALTER {column} TYPE text",
    "ALTER TABLE {t} ALTER {column} SET DEFAULT '{n}'",
    "ALTER TYPE mood ADD VALUE 'm{n}'",
    "ALTER TYPE mood RENAME VALUE '{label}' TO 'm{n}'",
    "ALTER TABLE {leaf} REPLICA IDENTITY FULL",
    "ALTER TABLE {leaf} REPLICA IDENTITY DEFAULT",
    "ALTER TABLE plain REPLICA IDENTITY FULL, DROP CONSTRAINT plain_pkey;"
    " UPDATE plain SET id = id + 1; ALTER TABLE plain ADD PRIMARY KEY (id)",
    "ALTER TABLE {leaf} SET UNLOGGED; ...; ALTER TABLE {leaf} SET LOGGED",
    "TRUNCATE {leaf}; ALTER TABLE {leaf} SET UNLOGGED; ...; ALTER TABLE {leaf} SET LOGGED",
    "TRUNCATE {logged}",
    "TRUNCATE {leaf}",
    "VACUUM FULL {t}",
    "REINDEX TABLE {leaf}",
    "CREATE TABLE p{k} PARTITION OF parted FOR VALUES FROM ({k}0) TO ({k}0 + 10)",
    "CREATE UNLOGGED TABLE p{k} PARTITION OF parted FOR VALUES FROM ({k}0) TO ({k}0 + 10);"
    " INSERT INTO p{k} VALUES ({k}1); ALTER TABLE p{k} SET LOGGED",
    "ALTER TABLE parted DETACH PARTITION p{k}; DELETE FROM p{k} WHERE id % 2 = 0;"
    " ALTER TABLE parted ATTACH PARTITION p{k} FOR VALUES FROM ({k}0) TO ({k}0 + 10)",
    "DROP TABLE p{k}",
    "ALTER TABLE {logged} SET SCHEMA aside; INSERT INTO aside.{logged} VALUES ({id});"
    " ALTER TABLE aside.{logged} SET SCHEMA public",
    "ALTER PUBLICATION culvert SET (publish = 'insert'); ...",
    "ALTER PUBLICATION culvert SET (publish = 'insert'); ...;"
    " ALTER PUBLICATION culvert SET (publish = 'insert, update, delete, truncate')",
    "ALTER PUBLICATION culvert SET (publish_via_partition_root = true); ...;"
    " ALTER PUBLICATION culvert SET (publish_via_partition_root = false)",
    "ALTER PUBLICATION culvert DROP TABLE {logged}; ...; ALTER PUBLICATION culvert ADD TABLE"
    " {logged}",
    "ALTER PUBLICATION culvert DROP TABLES IN SCHEMA public; ...;"
    " ALTER PUBLICATION culvert ADD TABLES IN SCHEMA public",
]
# After these the tables are right, and the warning only says what it took.
HARMLESS = {"table_reread", "widened_to_text"}
CONNECTIONS = {"cdc.yaml": ["plain", "parted"], "cursor.yaml": ["ticked"]}


class Model:
    def __init__(self, work, source, warehouse, chance, jobs):
        self.work = work
        self.source = source
        self.warehouse = warehouse
        self.chance = chance
        self.jobs = jobs
        self.story = []
        self.tally = Counter()
        self.has_backup = False
        logged = {"plain": {"write": "overwrite"}, "parted": {"write": "dedup_history"}}
        end = {"connector": "postgres", "config": {"url": source.end, "replication": "cdc"}}
        read = {"read": "incremental"}
        work.connection(end, warehouse.end, "cdc.yaml", name="log", defaults=read, streams=logged)
        streams = {"ticked": {**read, "cursor": "at"}}
        work.connection(source.end, warehouse.end, "cursor.yaml", name="cursor", streams=streams)

    def fill(self, template, table):
        chance = self.chance
        if "{logged}" in template and table == "ticked":
            table = "plain"
        own = sorted(set(self.source.columns(table)) - {"id", "m", "at"})
        partition = chance.randrange(4)
        return template.format(
            t=table,
            logged=table,
            leaf=f"p{partition}" if table == "parted" else "plain",
            k=partition,
            column=chance.choice(own or ["a"]),
            name=chance.choice("abcde"),
            label=chance.choice(self.source.column("SELECT unnest(enum_range(NULL::mood))::text")),
            id=chance.randrange(30),
            n=chance.randrange(1000),
        )

    def execute(self, statement):
        """Many statements do not fit the table as it is, and fail. That is part of the test."""
        try:
            self.source.execute(statement)
        except psycopg2.Error:
            return False
        self.story.append(statement)
        self.tally["statements"] += 1
        return True

    def change(self):
        table = self.chance.choice(["plain", "parted", "ticked"])
        templates = self.chance.choice([WRITES, WRITES, ALTERATIONS])
        script = self.fill(self.chance.choice(templates), table)
        if "..." not in script:
            self.execute(script)
            return
        before, _, after = script.partition("; ...")
        if self.execute(before):
            for _ in range(3):
                self.execute(self.fill(self.chance.choice(WRITES), table))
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


@pytest.mark.postgres
@pytest.mark.parametrize("publication", PUBLICATIONS)
def test_tables_are_right_or_the_run_says_how_to_make_them_so(work, server, publication):
    server.require_version(15 if publication == "schema" else 13)
    with Server() as own, contextlib.ExitStack() as stack:
        source = Postgres(own)
        source.execute(SETUP + PUBLICATIONS[publication])
        warehouse = Sqlite(work.folder / "warehouse.db")
        if publication == "own":
            warehouse = Postgres(server)
            stack.callback(warehouse.drop)
        jobs = 4 if publication == "own" else 1
        model = Model(work, source, warehouse, random.Random(publication + SEED), jobs)
        for _ in range(ROUNDS):
            model.play_round()
    print(f"\n{publication}: {ROUNDS} rounds, {dict(model.tally)}")
    assert model.tally["rows compared"] > ROUNDS
