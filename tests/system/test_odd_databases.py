"""Databases with settings and objects of their own, as sources and as destinations."""

import contextlib
import subprocess
import tempfile
from decimal import Decimal
from pathlib import Path

import pytest

from harness.databases import Postgres
from harness.postgres import Server
from harness.sources import drop_slots, guest


@pytest.fixture(scope="module")
def worldly_server():
    """It knows a currency with no decimals, and one with three."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        for name in ("ja_JP", "ar_KW"):
            made = f"{folder}/{name}.UTF-8"
            subprocess.run(["localedef", "-i", name, "-f", "UTF-8", made], check=True)
        with Server(env={"LOCPATH": f"{folder}:/usr/lib/locale"}) as server:
            yield server


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("reading", "writing", "amount"),
    [("ja_JP", "C", "-1500"), ("ar_KW", "ja_JP", "0.015"), ("C", "ja_JP", "-1234.50")],
)
def test_money_keeps_its_amount_between_currencies(work, worldly_server, reading, writing, amount):
    source, target = Postgres(worldly_server), Postgres(worldly_server)
    for database, locale in ((source, reading), (target, writing)):
        database.execute(f"ALTER DATABASE {database.name} SET lc_monetary = '{locale}.UTF-8'")
    source.execute(f"CREATE TABLE sale AS SELECT ({amount})::money AS price")
    work.run("copy", source.end, target.end, "--strict")
    assert target.value("SELECT price::numeric FROM sale") == Decimal(amount)


@pytest.mark.parametrize(
    ("encoding", "codec", "text"), [("LATIN1", "latin1", "Müller"), ("SJIS", "cp932", "表示")]
)
@pytest.mark.parametrize("replication", ["cursor", "cdc"])
def test_a_legacy_encoding_is_read_as_stated(
    work, server, sqlite, replication, encoding, codec, text
):
    source = Postgres(server, "ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
    stored = f"convert_from('\\x{text.encode(codec).hex()}', 'SQL_ASCII')"
    source.execute(f"""DO $$ BEGIN
        EXECUTE format('CREATE TABLE t (id text PRIMARY KEY, %I text[])', {stored});
    END $$; ALTER TABLE t REPLICA IDENTITY FULL""")
    config = {"url": f"{source.end}?client_encoding={encoding}", "replication": replication}
    defaults = {"read": "incremental"} | ({"cursor": "id"} if replication == "cursor" else {})
    work.connection({"connector": "postgres", "config": config}, sqlite.end, defaults=defaults)
    for prefix in "12":
        source.execute(f"INSERT INTO t VALUES ('{prefix}' || {stored}, ARRAY['x'])")
        work.run("sync", "--strict")
    drop_slots(source)
    rows = sqlite.rows(f'SELECT id, "{text}" FROM t ORDER BY 1')
    assert rows == [(prefix + text, '["x"]') for prefix in "12"]


def test_an_sqlite_file_with_its_programs_own_collation_and_function(work, sqlite):
    with contextlib.closing(sqlite.connect()) as app:
        app.create_collation(
            "unicase", lambda a, b: (a.lower() > b.lower()) - (a.lower() < b.lower())
        )
        app.create_function("slug", 1, str.lower, deterministic=True)
        app.executescript("""
            CREATE TABLE tags (tag text COLLATE unicase PRIMARY KEY) WITHOUT ROWID;
            CREATE TABLE people (id integer PRIMARY KEY, name text COLLATE unicase UNIQUE);
            CREATE TABLE pages (title text, link text AS (slug(title)));
            INSERT INTO tags VALUES ('b'), ('A'); INSERT INTO people VALUES (1, 'a'), (2, 'B');
            CREATE VIEW quoted AS SELECT id FROM people WHERE name COLLATE BINARY = "a";
            CREATE VIEW folded AS SELECT id FROM people WHERE name = 'b';
        """)

    def copy(name, *options, **expected):
        return work.run(
            "copy", sqlite.end, "out/", "--stream", name, "--json", *options, **expected
        )

    for name, count in (("tags", 2), ("people", 2), ("quoted", 1)):
        assert copy(name).json["streams"][0]["records"] == count
    by_name = copy("people", "--read", "incremental", "--write", "append", "--cursor", "name")
    assert by_name.json["streams"][0]["records"] == 2
    copy("folded", code=2, error="its rows depend on the collation unicase")
    copy("pages", code=2, error="unknown function: slug()")


@pytest.mark.parametrize("write", ["overwrite", "dedup_history"])
@pytest.mark.changes_schemas
def test_a_warehouse_that_publishes_all_its_tables(work, postgres, write):
    postgres.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    work.connection("t.jsonl", postgres.end, defaults={"write": write, "key": ["id"]}, strict=True)
    for value in (1, 2, 2.5):
        work.write("t.jsonl", f'{{"id": 1, "tags": [{{"n": {value}}}]}}\n{{"id": 2}}')
        work.run("sync")
        assert postgres.column("SELECT n FROM t_tags") == [value]
    work.run("reset", "--yes")


@pytest.mark.changes_schemas
def test_a_reader_keeps_its_rows_while_a_column_widens(work, postgres):
    work.run("copy", work.write("a.csv", "id,price\n1,5\n2,6\n"), postgres.end)
    work.write("a.csv", "id,price\n1,5\n2,6.5\n3,7\n")
    with contextlib.closing(postgres.connect()) as reader:
        cursor = reader.cursor()
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        work.run("copy", "a.csv", postgres.end, "--strict")
        cursor.execute("SELECT id, price FROM a ORDER BY 1")
        assert cursor.fetchall() == [(1, 5), (2, 6)]
    assert postgres.column("SELECT price FROM a ORDER BY id") == [5, 6.5, 7]


@pytest.mark.changes_schemas
def test_widening_a_table_with_a_foreign_key_warns_of_readers(work, postgres):
    work.run("copy", work.write("a.csv", "id,price\n1,5\n"), postgres.end)
    postgres.execute("CREATE TABLE ids (id int PRIMARY KEY); INSERT INTO ids VALUES (1)")
    postgres.execute("ALTER TABLE a ADD FOREIGN KEY (id) REFERENCES ids")
    work.write("a.csv", "id,price\n1,5.5\n")
    assert work.run("copy", "a.csv", postgres.end, "--json").warnings == ["readers_disturbed"]


def test_check_finds_what_a_sync_would(work, postgres):
    user, url = guest(postgres)
    postgres.execute(f"GRANT CREATE ON SCHEMA public TO {user}")
    postgres.execute(f"REVOKE TEMPORARY ON DATABASE {postgres.name} FROM PUBLIC")
    work.write("a.csv", "id\n1\n")
    work.connection("a.csv", url)
    work.run("check")
    work.connection("a.csv", url, defaults={"write": "dedup_history", "key": ["di"]})
    work.run("check", code=2, error="has no field 'di'")
    work.connection("a.csv", url, defaults={"write": "dedup_history", "key": ["id"]})
    result = work.run("check", "--json", code=2, error="GRANT TEMPORARY ON DATABASE")
    postgres.execute(result.json["error"].rpartition("Run: ")[2])
    work.run("check")
    work.run("sync")
