#!/usr/bin/env python3
"""A source for the lines of a growing text file."""

import argparse
import json
import sys
import time
from pathlib import Path
from typing import Any

SETTINGS = {
    "type": "object",
    "required": ["path"],
    "properties": {"path": {"type": "string", "description": "The text file to read."}},
}
STREAM = {
    "name": "lines",
    "json_schema": {
        "type": "object",
        "properties": {"number": {"type": "integer"}, "text": {"type": "string"}},
    },
    "supported_sync_modes": ["full_refresh", "incremental"],
    "source_defined_cursor": True,
    "default_cursor_field": ["number"],
    "source_defined_primary_key": [["number"]],
}


def emit(kind: str, **payload: Any) -> None:
    print(json.dumps({"type": kind, **payload}))


def now() -> int:
    return int(time.time() * 1000)


def check(path: str) -> None:
    try:
        open(path).close()
        emit("CONNECTION_STATUS", connectionStatus={"status": "SUCCEEDED"})
    except OSError as error:
        emit("CONNECTION_STATUS", connectionStatus={"status": "FAILED", "message": str(error)})


def read(path: str, state: list[Any]) -> None:
    seen = state[0]["stream"]["stream_state"]["number"] if state else 0
    with open(path, encoding="utf-8", errors="replace", newline="\n") as file:
        for number, line in enumerate(file, start=1):
            # A line that is still being written waits for the next run.
            if number > seen and line.endswith("\n"):
                data = {"number": number, "text": line[:-1]}
                emit("RECORD", record={"stream": "lines", "emitted_at": now(), "data": data})
                seen = number
    position = {"stream_descriptor": {"name": "lines"}, "stream_state": {"number": seen}}
    emit("STATE", state={"type": "STREAM", "stream": position})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["spec", "check", "discover", "read"])
    for option in ("--config", "--catalog", "--state"):
        parser.add_argument(option, type=lambda file: json.loads(Path(file).read_bytes()))
    arguments = parser.parse_args()
    path = (arguments.config or {}).get("path", "")

    if arguments.command == "spec":
        emit("SPEC", spec={"connectionSpecification": SETTINGS})
    elif arguments.command == "check":
        check(path)
    elif arguments.command == "discover":
        emit("CATALOG", catalog={"streams": [STREAM]})
    else:
        try:
            read(path, arguments.state)
        except OSError as error:
            failure = {"message": str(error), "failure_type": "config_error"}
            emit("TRACE", trace={"type": "ERROR", "emitted_at": now(), "error": failure})
            sys.exit(1)


if __name__ == "__main__":
    main()
