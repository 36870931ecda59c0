#!/usr/bin/env python3
"""A destination that keeps each stream in a JSON Lines file."""

import argparse
import json
import os
import sys
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote

SPEC = {
    "connectionSpecification": {
        "type": "object",
        "required": ["folder"],
        "properties": {"folder": {"type": "string", "description": "Where the files go."}},
    },
    "supported_destination_sync_modes": ["overwrite", "append"],
}

StreamId = tuple[str, str]


class Output:
    """One stream's file. An overwrite goes to a draft, which replaces the file when complete."""

    def __init__(self, folder: Path, stream: StreamId, overwrite: bool) -> None:
        name = ".".join(quote(part, safe="").replace(".", "%2E") for part in stream if part)
        self.path = folder / f"{name}.jsonl"
        self.draft = self.path.with_suffix(".draft") if overwrite else None
        self.file = self.draft.open("w") if self.draft else self.path.open("a")

    def store(self) -> None:
        self.file.flush()
        os.fsync(self.file.fileno())

    def complete(self) -> None:
        self.store()
        if self.draft:
            self.draft.replace(self.path)
            self.draft = None


def emit(message: dict[str, Any]) -> None:
    print(json.dumps(message), flush=True)


def stream_id(holder: dict[str, Any], name_key: str = "name") -> StreamId:
    return holder.get("namespace") or "", holder[name_key]


def prepare_folder(config: dict[str, Any]) -> Path:
    if "folder" not in config:
        raise ValueError("the setting 'folder' is required")
    folder = Path(config["folder"])
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def check(config: dict[str, Any]) -> None:
    try:
        prepare_folder(config)
        status = {"status": "SUCCEEDED"}
    except (OSError, ValueError) as error:
        status = {"status": "FAILED", "message": str(error)}
    emit({"type": "CONNECTION_STATUS", "connectionStatus": status})


def write(config: dict[str, Any], catalog: dict[str, Any]) -> None:
    folder = prepare_folder(config)
    outputs = {}
    for entry in catalog["streams"]:
        stream = stream_id(entry["stream"])
        outputs[stream] = Output(folder, stream, entry["destination_sync_mode"] == "overwrite")

    states = []
    for line in sys.stdin.buffer:
        message = json.loads(line)
        status = (message.get("trace") or {}).get("stream_status")
        if message["type"] == "RECORD":
            record = message["record"]
            print(json.dumps(record["data"]), file=outputs[stream_id(record, "stream")].file)
        elif message["type"] == "STATE":
            states.append(message)
        elif status and status["status"] == "COMPLETE":
            outputs[stream_id(status["stream_descriptor"])].complete()

        # An echo promises that every earlier record is stored, which a draft's are not.
        if states and not any(output.draft for output in outputs.values()):
            for output in outputs.values():
                output.store()
            for state in states:
                emit(state)
            states.clear()

    # The input also ends when the source is killed.
    if any(output.draft for output in outputs.values()):
        raise ValueError("the input ended before every stream was COMPLETE")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["spec", "check", "write"])
    for option in ("--config", "--catalog"):
        parser.add_argument(option, type=lambda file: json.loads(Path(file).read_bytes()))
    arguments = parser.parse_args()

    if arguments.command == "spec":
        emit({"type": "SPEC", "spec": SPEC})
    elif arguments.command == "check":
        check(arguments.config)
    else:
        try:
            write(arguments.config, arguments.catalog)
        except (OSError, ValueError) as error:
            trace = {"type": "ERROR", "emitted_at": time.time() * 1000}
            emit({"type": "TRACE", "trace": {**trace, "error": {"message": str(error)}}})
            sys.exit(1)


if __name__ == "__main__":
    main()
