"""Runs a database source on its own, and keeps its state as an orchestrator would."""

import json
from decimal import Decimal

from harness.programs import wait_until


class Reader:
    def __init__(self, work, database, **config):
        self.work = work
        self.program = f"source-{database.kind}"
        self.config = {**database.config, **config}
        self.state = []
        self.messages = []

    def run(self, command, **options):
        result = self.work.connector(self.program, command, config=self.config, **options)
        self.output = result.stdout
        lines = (line for line in result.stdout.split("\n") if line)
        self.messages = [json.loads(line, parse_float=Decimal) for line in lines]
        return result

    def payloads(self, key):
        return [message[key] for message in self.messages if key in message]

    @property
    def warnings(self):
        return "\n".join(log["message"] for log in self.payloads("log") if log["level"] == "WARN")

    def discover(self):
        self.run("discover")
        return {stream["name"]: stream for stream in self.payloads("catalog")[0]["streams"]}

    def catalog(self, *names, cursor=None, write="append", exclude=(), run=None, **settings):
        streams = self.discover()
        entries = []
        for name in names:
            stream = streams.get(name, {"name": name, "namespace": "public"})
            for column in exclude:
                del stream["json_schema"]["properties"][column]
            incremental = cursor or stream.get("source_defined_cursor")
            entries.append(
                {
                    "stream": stream,
                    "sync_mode": "incremental" if incremental else "full_refresh",
                    "destination_sync_mode": write,
                    "cursor_field": [cursor] if cursor else [],
                    "primary_key": stream.get("source_defined_primary_key", []),
                    "culvert": settings,
                }
            )
        return {"streams": entries, "culvert": run or {}}

    def read(self, *names, error=None, **settings):
        """The records' data. State moves on only if the read succeeds."""
        catalog = self.catalog(*names, **settings)
        self.run("read", catalog=catalog, state=self.state, code=1 if error else 0, error=error)
        if not error:
            for state in self.payloads("state"):
                del state["sourceStats"]
                owner = state.get("stream", {}).get("stream_descriptor")
                self.state = [
                    kept
                    for kept in self.state
                    if owner and kept.get("stream", {}).get("stream_descriptor") != owner
                ] + [state]
        return [record["data"] for record in self.payloads("record")]

    def ids(self, *names, **settings):
        return sorted(record["id"] for record in self.read(*names, **settings))

    def start(self, catalog):
        """A read in progress. It stalls once it has filled its output pipe."""
        config = self.work.write("config.json", self.config)
        arguments = ("--config", config, "--catalog", self.work.write("catalog.json", catalog))
        state = self.work.write("state.json", self.state)
        return self.work.start(
            "read", *arguments, "--state", state, program=f"culvert-{self.program}", bufsize=0
        )


def numbers(first, last):
    """A subquery with the column `n`, for either database."""
    return (
        f"(WITH RECURSIVE s (n) AS (SELECT {first} UNION ALL SELECT n + 1 FROM s WHERE n < {last})"
        " SELECT n FROM s) AS numbers"
    )


def drop_slots(postgres):
    """A server has only ten, and they outlive a test."""
    wait_until(lambda: not postgres.rows("SELECT FROM pg_replication_slots WHERE active"))
    postgres.execute("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")


def guest(postgres):
    """The name and URL of a new user who has no privileges."""
    user = f"{postgres.name}_guest"
    postgres.execute(f"CREATE USER {user} PASSWORD 'guest-pw'")
    return user, postgres.server.url(postgres.name, user, "guest-pw")
