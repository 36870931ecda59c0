"""A source whose data is a function of a round number, with one stream for each mode."""

import json
import random

from harness.loading import record, schema_of, state
from harness.scripted import scripted_source

ROUNDS = 3
CHUNKS = 3
ROWS_PER_CHUNK = 120
FIELDS = {"id": "integer", "at": "integer", "v": "string", "tags": [{"t": "string"}]}
STREAMS = {
    f"{read}_{write}": {"read": read, "write": write}
    | ({"cursor": "at"} if read == "incremental" else {})
    for read in ("full_refresh", "incremental")
    for write in ("overwrite", "append", "dedup_history")
}

READ = f"""
round = int(open("round").read())
for chunk in range((round + 1) * {CHUNKS}):
    for name in {list(STREAMS)}:
        incremental = name.startswith("incremental")
        if chunk > saved(name).get("chunk", -1) if incremental else chunk // {CHUNKS} == round:
            sys.stdout.write(open(f"chunks/{{name}}.{{chunk}}").read())
            time.sleep(0.003)
"""


def crash_source(work):
    for name in STREAMS:
        for chunk in range(ROUNDS * CHUNKS):
            chance = random.Random(f"{name} {chunk}")
            # A snapshot has each key once; an incremental read comes back to its keys.
            first = chunk % CHUNKS * 200 if name.startswith("full") else 0
            # Some streams fill a batch, so that their staging exists while the source still runs.
            width = 800 if name in ("full_refresh_overwrite", "incremental_append") else 1
            lines = [
                record(name, row(key, chunk, width, chance), emitted_at=chunk // CHUNKS + 1)
                for key in chance.sample(range(first, first + 200), ROWS_PER_CHUNK)
            ]
            lines.append(state(name, {"chunk": chunk}))
            work.write(f"chunks/{name}.{chunk}", "\n".join(lines) + "\n")
    streams = [
        {
            "name": name,
            "json_schema": schema_of(FIELDS),
            "supported_sync_modes": ["full_refresh", "incremental"],
            "source_defined_primary_key": [["id"]],
        }
        for name in STREAMS
    ]
    return scripted_source(work, READ, streams)


def row(key, chunk, width, chance):
    tags = [{"t": chance.choice("xyz")} for _ in range(chance.randrange(3))]
    return json.dumps({"id": key, "at": chunk, "v": chance.choice("AB") * width, "tags": tags})
