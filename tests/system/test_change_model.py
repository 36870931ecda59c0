"""The model of change on PostgreSQL, with its partitions, enums and publications."""

import contextlib

import psycopg2
import pytest

from harness.change_model import ChangeModel
from harness.databases import Postgres, Sqlite
from harness.postgres import Server

pytestmark = pytest.mark.changes_schemas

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


class Model(ChangeModel):
    writes, alterations, refusal = WRITES, ALTERATIONS, psycopg2.Error

    def words(self, table):
        partition = self.chance.randrange(4)
        labels = self.source.column("SELECT unnest(enum_range(NULL::mood))::text")
        leaf = f"p{partition}" if table == "parted" else "plain"
        return {"leaf": leaf, "k": partition, "label": self.chance.choice(labels)}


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
        Model(work, source, warehouse, publication, jobs=4 if publication == "own" else 1).play()
