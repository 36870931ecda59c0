#!/usr/bin/env python3
"""A destination that posts records to a REST API. After a failure, some may be sent again."""

import json
import sys
from argparse import Namespace

from api import SETTINGS, request
from protocol import Json, emit, report_check, run

BATCH_SIZE = 100


def send(config: Json, batch: list[Json]) -> None:
    # CHANGE: how the API takes records.
    request(config, "/records", batch)


def spec(_: Namespace) -> None:
    modes = {"supported_destination_sync_modes": ["append"]}
    emit("SPEC", spec={"connectionSpecification": SETTINGS, **modes})


def check(given: Namespace) -> None:
    report_check(lambda: send(given.config, []))


def write(given: Namespace) -> None:
    batch = []
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if message["type"] == "RECORD":
            batch.append({"stream": message["record"]["stream"], "data": message["record"]["data"]})
        if batch and (message["type"] == "STATE" or len(batch) == BATCH_SIZE):
            send(given.config, batch)
            batch = []
        # This promises that every record before it is stored.
        if message["type"] == "STATE":
            emit("STATE", state=message["state"])
    if batch:
        send(given.config, batch)


if __name__ == "__main__":
    run(spec=spec, check=check, write=write)
