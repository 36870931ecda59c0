"""Runs the file connectors without the orchestrator."""

from dataclasses import dataclass
from decimal import Decimal
from json import loads

TYPE_NAMES = {
    "string": "text",
    "timestamp_without_timezone": "timestamp",
    "timestamp_with_timezone": "timestamp_tz",
    "time_without_timezone": "time",
    "time_with_timezone": "time_tz",
}


def type_name(schema):
    names = [schema.get("airbyte_type") or schema.get("format") or name for name in schema["type"]]
    return "|".join(TYPE_NAMES.get(name, name) for name in names[1:])


def warnings_of(result):
    return [message["log"]["message"] for message in result.messages("LOG")]


@dataclass
class Reading:
    stream: dict
    records: list
    warnings: list
    state: list

    @property
    def types(self):
        properties = self.stream["json_schema"]["properties"]
        own = (name for name in properties if not name.startswith("_ab_source_file_"))
        return {name: type_name(properties[name]) for name in own}

    def column(self, name):
        return [record.get(name) for record in self.records]

    def warned(self, *parts):
        return any(all(part in warning for part in parts) for warning in self.warnings)


class FileSource:
    def __init__(self, work, path, **config):
        self.work = work
        self.config = {"path": str(path), **config}
        self.warnings = []

    def run(self, command, **options):
        result = self.work.connector("source-file", command, config=self.config, **options)
        self.warnings += warnings_of(result)
        return result

    def discover(self):
        return self.run("discover").messages("CATALOG")[0]["catalog"]["streams"][0]

    def refusal(self):
        """The message with which discovery fails."""
        return self.run("discover", code=1).messages("TRACE")[-1]["trace"]["error"]["message"]

    def read(self, stream=None, mode="full_refresh", state=None, **options):
        self.warnings = []
        stream = stream or self.discover()
        configured = {"stream": stream, "sync_mode": mode, "destination_sync_mode": "append"}
        result = self.run("read", catalog={"streams": [configured]}, state=state, **options)
        messages = [loads(line, parse_float=Decimal) for line in result.stdout.split("\n") if line]
        records = [message["record"]["data"] for message in messages if "record" in message]
        states = [message["state"] for message in result.messages("STATE")]
        return Reading(stream, records, self.warnings, states[-1:])


def read(work, content, name="data.csv", **config):
    work.write(name, content)
    return FileSource(work, name, **config).read()


def refusal(work, content, name="data.csv", **config):
    work.write(name, content)
    return FileSource(work, name, **config).refusal()


def copy(work, source, destination, *options, config=None, **expected):
    """Runs `culvert copy` with the file source's settings."""
    settings = ("--source-config", work.write(".settings.json", config or {}))
    return work.run("copy", source, destination, *settings, "--json", *options, **expected)
