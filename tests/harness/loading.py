"""Feeds messages straight to a database destination, with no orchestrator."""

import contextlib
import datetime
import decimal
import json
import re

TYPES = {
    "date": {"type": "string", "format": "date"},
    "time": {"type": "string", "format": "time", "airbyte_type": "time_without_timezone"},
    "time_tz": {"type": "string", "format": "time"},
    "timestamp": {
        "type": "string",
        "format": "date-time",
        "airbyte_type": "timestamp_without_timezone",
    },
    "timestamp_tz": {"type": "string", "format": "date-time"},
    "unobserved": {"type": "string", "culvert": {"unobserved": True}},
    "bytes": {"type": "string", "culvert": {"type": {"kind": "bytes"}}},
    "uuid": {"type": "string", "culvert": {"type": {"kind": "uuid"}}},
    "varchar3": {"type": "string", "culvert": {"type": {"kind": "text", "length": 3}}},
    "varchar5": {"type": "string", "culvert": {"type": {"kind": "text", "length": 5}}},
    "smallint": {"type": "integer", "culvert": {"type": {"kind": "integer", "bits": 16}}},
    "float": {"type": "number", "culvert": {"type": {"kind": "float"}}},
    "any": {"type": ["string", "number", "object"]},
}
MODES = {
    "replace": ("full_refresh", "overwrite"),
    "full_append": ("full_refresh", "append"),
    "snapshot_history": ("full_refresh", "append_dedup"),
    "upsert": ("incremental", "append_dedup"),
    "append": ("incremental", "append"),
    "history": ("incremental", "append_dedup"),
}


def schema_of(shape):
    """A JSON Schema from a type's name, a mapping of fields, or a list of one item's shape."""
    if isinstance(shape, dict):
        return {"type": "object", "properties": {k: schema_of(v) for k, v in shape.items()}}
    if isinstance(shape, list):
        return {"type": "array", "items": schema_of(shape[0])}
    if sizes := re.fullmatch(r"decimal(\d+)\.(\d+)", shape):
        logical = {"kind": "decimal", "precision": int(sizes[1]), "scale": int(sizes[2])}
        return {"type": "number", "culvert": {"type": logical}}
    name, _, native = shape.partition(" as ")
    schema = TYPES.get(name, {"type": ["null", name]})
    return {**schema, "culvert": {"native": {"postgres": native}}} if native else schema


def configured(name, fields, mode="replace", key=(), cursor=None, namespace=None, **options):
    read, write = MODES[mode]
    return {
        "stream": {"name": name, "namespace": namespace, "json_schema": schema_of(fields)},
        "sync_mode": read,
        "destination_sync_mode": write,
        "primary_key": [field.split(".") for field in key],
        "cursor_field": cursor.split(".") if cursor else [],
        "culvert": {"history": mode != "upsert", **options},
    }


def record(stream, data, namespace=None, emitted_at=1700000000000):
    """`data` may be JSON text, so that a test controls every digit and escape."""
    text = data if isinstance(data, str) else json.dumps(data)
    head = json.dumps({"stream": stream, "namespace": namespace, "emitted_at": emitted_at})
    return f'{{"type":"RECORD","record":{head[:-1]},"data":{text}}}}}'


def state(stream, blob, commit=False):
    inner = {"stream_descriptor": {"name": stream}, "stream_state": blob}
    body = {"type": "STREAM", "stream": inner, "culvert": {"commit": commit}}
    return json.dumps({"type": "STATE", "state": body})


def truncation(stream, data):
    trace = {"type": "ANALYTICS", "culvert": {"truncate": {"name": stream, "data": data}}}
    return json.dumps({"type": "TRACE", "trace": trace})


def complete(stream):
    status = {"stream_descriptor": {"name": stream}, "status": "COMPLETE"}
    return json.dumps(
        {"type": "TRACE", "trace": {"type": "STREAM_STATUS", "stream_status": status}}
    )


def extensions(result, name):
    """The payloads of one of Culvert's own messages."""
    traces = (message["trace"].get("culvert", {}) for message in result.messages("TRACE"))
    return [trace[name] for trace in traces if name in trace]


class Loader:
    def __init__(self, work, database):
        self.work = work
        self.config = database.config
        self.name = f"destination-{database.kind}"

    def write(self, streams, lines, error=None, on_eof=True, **run):
        return self._run(
            "write",
            streams,
            run,
            *(["--complete-on-eof"] if on_eof else []),
            stdin="".join(line + "\n" for line in lines).encode(errors="surrogateescape"),
            error=error,
        )

    def inspect(self, streams, error=None, **run):
        result = self._run("inspect", streams, run, error=error)
        return None if error else extensions(result, "inspection")[0]

    def start(self, streams, label="held", **run):
        """A `write` that holds its locks and waits for input."""
        config = self.work.write(f"{label}/config.json", self.config)
        catalog = self.work.write(f"{label}/catalog.json", {"streams": streams, "culvert": run})
        process = self.work.start(
            *("write", "--config", config, "--catalog", catalog), program=f"culvert-{self.name}"
        )
        first = process.stdout.readline()
        assert b"culvert_ready" in first, first
        return process

    def _run(self, command, streams, run, *flags, error, **options):
        result = self.work.connector(
            *(self.name, command, *flags),
            config=self.config,
            catalog={"streams": streams, "culvert": run},
            code=1 if error else 0,
            **options,
        )
        if error:
            assert error in result.messages("TRACE")[-1]["trace"]["error"]["message"]
        return result


def show(value):
    """A value as text that is the same for all databases."""
    if value is None:
        return "NULL"
    if isinstance(value, bytes | memoryview):
        return value.hex()
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, float | decimal.Decimal):
        text = format(decimal.Decimal(str(value)), "f")
        return text.rstrip("0").rstrip(".") if "." in text else text
    if isinstance(value, datetime.timedelta):
        value = (datetime.datetime.min + value).time()
    if isinstance(value, datetime.date | datetime.time):
        return re.sub(r"(\.\d*?)0+(?!\d)", r"\1", value.isoformat())
    if isinstance(value, str) and value.startswith(("{", "[")):
        with contextlib.suppress(ValueError):
            parsed = json.loads(value)
            return json.dumps(parsed, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return str(value)


def shown(database, sql):
    """Each row as one line, with "|" between its values."""
    return ["|".join(map(show, row)) for row in database.texts(sql)]
