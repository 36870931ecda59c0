"""A third-party source of people whom a test can change, and the connection that loads them."""

from collections import Counter

from harness.loading import schema_of
from harness.scripted import scripted_source

FIELDS = {
    "id": "integer",
    "v": "integer",
    "email": "string",
    "age": "integer",
    "address": {"city": "string", "street": "string"},
    "cards": [{"brand": "string", "number": "string", "uses": [{"shop": "string"}]}],
}
READ = """
    incremental = CATALOG["streams"][0]["sync_mode"] == "incremental"
    since = saved("people").get("v", 0) if incremental else 0
    with open("people.json") as file:
        rows = [row for row in json.load(file) if row["v"] >= since + CONFIG.get("gap", 1)]
    for row in rows:
        record("people", **row)
    if incremental:
        state("people", v=max([since] + [row["v"] for row in rows]))
"""
MODES = {
    "replace": {},
    "upsert": {"read": "incremental"},
    "append": {"read": "incremental", "write": "append"},
    "history": {"read": "incremental", "write": "dedup_history"},
    "snapshot_history": {"write": "dedup_history"},
}


def person(number, v):
    return {
        "id": number,
        "v": v,
        "email": f"p{number}@example.com",
        "age": 20 + number,
        "address": {"city": f"city {number}", "street": f"street {number}"},
        "cards": [
            {"brand": "visa", "number": f"card-{number}-{i}", "uses": [{"shop": f"shop {i}"}]}
            for i in range(2)
        ],
    }


class People:
    """`v` is the cursor. With `gap=0` the source sends the rows at the saved cursor again."""

    def __init__(self, work, warehouse, mode, count=5, key=True, config=None, **settings):
        self.work = work
        self.warehouse = warehouse
        self.config = config or {}
        self.settings = {**MODES[mode], **settings}
        self.top = {}
        self.clock = count
        self.rows = [person(number, number) for number in range(1, count + 1)]
        stream = {
            "name": "people",
            "json_schema": schema_of(FIELDS),
            "supported_sync_modes": ["full_refresh", "incremental"],
            "default_cursor_field": ["v"],
            "source_defined_primary_key": [["id"]] if key else [],
        }
        self.source = scripted_source(work, READ, [stream])

    def change(self, number, **values):
        """Changes or adds a person, and moves the cursor unless `v` is given."""
        self.clock += 1
        if not any(row["id"] == number for row in self.rows):
            self.rows.append(person(number, self.clock))
        next(row for row in self.rows if row["id"] == number).update({"v": self.clock, **values})

    def delete(self, number):
        self.rows = [row for row in self.rows if row["id"] != number]

    def save(self):
        self.work.write("people.json", self.rows)
        end = self.source.end(config=self.config)
        self.work.connection(end, self.warehouse.end, streams={"people": self.settings}, **self.top)

    def run(self, *arguments, **options):
        self.save()
        return self.work.run(*arguments, "--json", **options)

    def sync(self, warnings=()):
        result = self.run("sync")
        assert result.warnings == list(warnings)
        return result.json["streams"][0]

    def compare(self, *options, code=None):
        """The counts that are not 0, and the samples that there are."""
        result = self.run("compare", *options, code=code)
        assert result.json["error"] is None, result.stderr
        [stream] = result.json["streams"]
        counts = {kind: stream[kind] for kind in ("missing", "extra", "different", "pending")}
        differs = any(counts[kind] for kind in stream["samples"]) and "--repair" not in options
        assert result.code == (5 if differs else 0)
        self.samples = {kind: keys for kind, keys in stream["samples"].items() if keys}
        return {kind: count for kind, count in counts.items() if count}


def dump(database):
    """Every row of every table, as text."""
    return {
        name: Counter(map(repr, database.rows(f'SELECT * FROM "{name}"')))
        for name in database.tables()
    }


def all_that_is_stored(work, database):
    """The destination's rows, and the bytes of Culvert's home."""
    files = [path for path in (work.folder / ".culvert").rglob("*") if path.is_file()]
    return repr(dump(database)) + "".join(path.read_text("latin-1") for path in files)
