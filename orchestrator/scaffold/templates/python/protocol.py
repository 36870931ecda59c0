"""The command line and the messages, which are the same for every connector."""

import argparse
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Failure(Exception):
    """`kind` is config_error, transient_error (Culvert tries again) or system_error."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def emit(kind: str, **payload: Any) -> None:
    print(json.dumps({"type": kind, **payload}), flush=kind != "RECORD")


def now() -> int:
    return int(time.time() * 1000)


def report_check(attempt: Callable[[], object]) -> None:
    try:
        attempt()
        emit("CONNECTION_STATUS", connectionStatus={"status": "SUCCEEDED"})
    except Failure as failure:
        emit("CONNECTION_STATUS", connectionStatus={"status": "FAILED", "message": str(failure)})


def run(**commands: Callable[[argparse.Namespace], None]) -> None:
    """Calls the command that was asked for, with the content of the files that were named."""
    parser = argparse.ArgumentParser()
    parser.add_argument("command", choices=commands)
    for option in ("--config", "--catalog", "--state"):
        parser.add_argument(option, type=lambda file: json.loads(Path(file).read_bytes()))
    given = parser.parse_args()
    try:
        commands[given.command](given)
    except Failure as failure:
        error = {"message": str(failure), "failure_type": failure.kind}
        emit("TRACE", trace={"type": "ERROR", "emitted_at": now(), "error": error})
        sys.exit(1)
