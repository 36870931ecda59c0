"""Today's build carries on from what the release stored, and adds or loses no row or version.

Each test runs twice over: the control stays with the release, and the other upgrades after two
days. Whenever both have synced, their destinations must hold the same.
"""

import json

import pytest

from harness.databases import Postgres, Sqlite, quote
from harness.loading import shown
from harness.programs import BIN, Workspace
from harness.singer import entry, tap
from harness.sources import numbers

pytestmark = pytest.mark.requires("released")

MODES = {
    "replaced": {"read": "full_refresh", "write": "overwrite"},
    "piled": {"read": "full_refresh", "write": "append"},
    "appended": {"read": "incremental", "write": "append", "cursor": "at"},
    "snapshots": {"read": "full_refresh", "write": "dedup_history"},
    "upserted": {"read": "incremental", "write": "overwrite", "cursor": "at"},
    "versions": {"read": "incremental", "write": "dedup_history", "cursor": "at"},
}
# These hold clock times, random ids and log positions.
VARYING = ("_ab_id", "ed_at", "start_at", "end_at", "_key_scd", "_ab_cdc_cursor")


class Job:
    """One connection, with a folder and a destination of its own."""

    def __init__(self, folder, programs, kind, server):
        folder.mkdir()
        self.work = Workspace(folder, programs)
        self.database = {
            "sqlite": lambda: Sqlite(folder / "warehouse.db"),
            "postgres": lambda: Postgres(server),
            "file": lambda: None,
        }[kind]()

    def contents(self, varying):
        if self.database is None:
            return {path.name: self.lines(path) for path in self.work.folder.glob("out/*")}
        tables = {}
        for table in set(self.database.tables()) - {"_airbyte_state", "_airbyte_layout"}:
            columns = self.database.columns(table)
            steady = ", ".join(quote(name) for name in columns if not name.endswith(varying))
            query = f"SELECT 1, {steady or 1} FROM {quote(table)}"
            tables[table] = columns, sorted(shown(self.database, query))
        return tables

    @staticmethod
    def lines(path):
        records = map(json.loads, path.read_text().splitlines())
        return sorted(str({k: v for k, v in r.items() if "_ab_cdc" not in k}) for r in records)


class Pair:
    def __init__(self, folder, release, kind, server):
        self.kind = kind
        self.control = Job(folder / "control", release / "bin", kind, server)
        self.upgraded = Job(folder / "upgraded", release / "bin", kind, server)
        self.varying = VARYING

    def supported(self, streams):
        """Files have no keyed modes."""
        plain = ("replaced", "piled", "appended")
        return {k: v for k, v in streams.items() if self.kind != "file" or k in plain}

    def connect(self, source, **settings):
        for job in (self.control, self.upgraded):
            end = job.database.end if job.database else "out/"
            job.work.connection(source, end, name=job.work.folder.name, **settings)

    def sync(self):
        self.control.work.run("sync")
        result = self.upgraded.work.run("sync", "--quiet")
        assert result.stderr == ""
        assert self.upgraded.contents(self.varying) == self.control.contents(self.varying)

    def live_through(self, change):
        """`change(day)` edits the source."""
        for day in range(1, 5):
            change(day)
            self.sync()
            if day == 2:
                self.upgraded.work.programs = BIN
                self.sync()

    def count(self, stream):
        if self.upgraded.database:
            return self.upgraded.database.count(stream)
        [path] = self.upgraded.work.folder.glob(f"out/*{stream}.jsonl")
        return len(Job.lines(path))


@pytest.fixture(params=["sqlite", "postgres", "file"])
def pair(request, tmp_path, release, server):
    return Pair(tmp_path, release, request.param, server)


@pytest.mark.parametrize("ties", [3, 2000], ids=["listed ties", "sketched ties"])
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_every_mode_from_a_database(request, pair, kind, ties):
    shop = request.getfixturevalue("source" if kind == "postgres" else "sqlite")
    for table in MODES:
        shop.execute(f"""
            CREATE TABLE {table} (id int PRIMARY KEY, at timestamp, name text, price numeric);
            INSERT INTO {table} SELECT 100 + n, '2024-01-01 00:00:00', 'Zoë-\\' || n, n * 0.25
            FROM {numbers(1, ties)}
        """)

    def change(day):
        # The first run of the new build meets new rows at the cursor value that the release saved.
        at = "2024-01-01 00:00:00" if day <= 3 else "2024-01-02 00:00:00.5"
        for table in MODES:
            shop.execute(f"INSERT INTO {table} VALUES ({day}, '{at}', NULL, -1)")
            shop.execute(f"UPDATE {table} SET at = '{at}', price = {day} WHERE id = 101")

    pair.connect(shop.end, streams=pair.supported(MODES))
    pair.live_through(change)
    assert (pair.count("replaced"), pair.count("appended")) == (ties + 4, ties + 7)
    assert pair.kind == "file" or pair.count("versions_scd") == ties + 7


def test_change_capture(pair, source):
    streams = pair.supported({name: MODES[name] for name in ("appended", "upserted", "versions")})
    streams = {name: {"read": "incremental", "write": s["write"]} for name, s in streams.items()}
    source.execute("""
        CREATE TYPE mood AS ENUM ('sad', 'glad');
        CREATE TABLE appended (id int PRIMARY KEY, n int, m mood DEFAULT 'sad', gone int);
        ALTER TABLE appended DROP gone;
        CREATE TABLE upserted (LIKE appended INCLUDING ALL);
        CREATE TABLE versions (LIKE appended INCLUDING ALL) PARTITION BY HASH (id);
        CREATE TABLE part PARTITION OF versions FOR VALUES WITH (MODULUS 1, REMAINDER 0);
    """)

    def change(day):
        for table in streams:
            source.execute(f"""
                INSERT INTO {table} VALUES ({day}, 0), (-{day}, 0);
                UPDATE {table} SET n = {day} WHERE id = 1;
                DELETE FROM {table} WHERE id = -{day - 1}
            """)

    # A record holds its position in the log, and so its hash does.
    pair.varying += ("_hash_id", "_airbyte_data")
    config = {"url": source.end, "replication": "cdc"}
    pair.connect({"connector": "postgres", "config": config}, streams=streams)
    pair.live_through(change)
    assert pair.count("appended") == 14
    assert pair.kind == "file" or (pair.count("upserted"), pair.count("versions_scd")) == (5, 14)


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
@pytest.mark.parametrize("write", ["append", "dedup_history"])
def test_a_folder_of_files(work, pair, extension, write):
    def change(day):
        rows = [{"id": 0, "n": day, "tags": [{"t": day}]}, {"id": day, "n": 1.5, "tags": []}]
        text = "".join(json.dumps(row) + "\n" for row in rows)
        if extension == "csv":
            text = f"id,n,seen\n0,{day},2024-01-0{day}\n{day},1.50,\n"
        work.write(f"drops/{day}.{extension}", text)

    write = "append" if pair.kind == "file" else write
    defaults = {"read": "incremental", "write": write, "key": ["id"]}
    pair.connect(str(work.folder / "drops"), defaults=defaults)
    pair.live_through(change)
    assert pair.count("drops" if write == "append" else "drops_scd") == 8


SYNC = """
    today = load(sys.argv[0] + ".day")
    bookmarks = (arguments.state or {}).get("bookmarks", {})
    for name in [e["stream"] for e in arguments.catalog["streams"] if e["schema"]["selected"]]:
        schema(name, extra="string")
        for day in range(bookmarks.get(name, 0) + 1, today + 1):
            record(name, id=day, name="x", extra="y")
        bookmarks[name] = today
        send("STATE", value={"bookmarks": bookmarks})
"""


def test_a_singer_tap(work, pair):
    tap(work, SYNC, [entry(name) for name in MODES], name="tap-demo")
    streams = {name: {**MODES[name], "cursor": "id"} for name in ("appended", "versions")}
    source = {"command": str(work.folder / "tap-demo")}
    pair.connect(source, streams=pair.supported({"replaced": None, **streams}))
    # The first run learns of the field `extra`, and tries again.
    work.write("tap-demo.day", 0)
    for job in (pair.control, pair.upgraded):
        job.work.run("sync")
    pair.live_through(lambda day: work.write("tap-demo.day", day))
    assert (pair.count("replaced"), pair.count("appended")) == (4, 4)


REREAD = {
    "codes.csv": "id,v\n1,1.1\n2,1.10\n",
    "lists.csv": 'id,v,kg\n1,"2,10",0.25\n',
    "signs.csv": "id;v\n1;+12,50\n2;-3,20\n",
    "days.csv": "id,v\n1,2024.04.19.\n",
    "wrapped.csv": 'id,v\n1,="007"\n',
    "mongo.jsonl": '{"id": 1, "v": {"$oid": "ab"}}\n',
    "mixed.jsonl": '{"id": 1, "v": "a"}\n{"id": 2, "v": 7}\n',
    "cases.jsonl": '{"id": 1, "v": "a"}\n{"id": 2, "V": "b"}\n',
    "ids.jsonl": "".join(f'{{"id": {n}, "v": {{"u{n}": {{"n": 1}}}}}}\n' for n in range(12)),
}


@pytest.mark.parametrize("name", REREAD)
def test_a_file_that_would_now_be_read_in_another_way(work, old, warehouse, name):
    """Its stored tables keep their columns and types, and it adds no versions."""

    def stored():
        tables = [t for t in warehouse.tables() if not t.startswith("_airbyte")]
        layout = warehouse.column("SELECT definition FROM _airbyte_layout ORDER BY table_name")
        return layout, {table: warehouse.count(table) for table in tables}

    work.write(name, REREAD[name])
    command = ("copy", name, warehouse.end, "--write=dedup_history", "--key=id")
    old.run(*command)
    before = stored()
    result = work.run(*command, "--json")
    assert stored() == before
    assert result.warnings or name == "mixed.jsonl"


def test_a_folder_whose_cursor_was_ignored(work, old, warehouse):
    command = ("copy", "t/", warehouse.end, "--read=incremental", "--key=id", "--cursor=at")
    for day, workspace in enumerate((old, work)):
        work.write(f"t/{day}.csv", f"id,at\n{day},5\n")
        workspace.run(*command, error="--cursor is ignored")
    assert warehouse.count("t") == 2
