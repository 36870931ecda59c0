#!/usr/bin/env python3
"""A source for a REST API."""

from argparse import Namespace
from collections.abc import Iterator
from urllib.parse import urlencode

from api import SETTINGS, request
from protocol import Json, emit, now, report_check, run

# CHANGE: the streams, each with its fields, and the fields that are their key and their cursor.
STREAMS = {
    "items": {
        "id": {"type": "integer"},
        "name": {"type": ["string", "null"]},
        "updated_at": {"type": "string", "format": "date-time"},
    },
}
KEY = "id"
CURSOR = "updated_at"


def pages(config: Json, stream: str, since: str) -> Iterator[list[Json]]:
    """The records from `since` on, oldest first. Those at `since` come again: more may share it."""
    # CHANGE: how the API filters, and gives pages.
    query = {"updated_since": since}
    while True:
        answer = request(config, f"/{stream}?{urlencode(query)}")
        yield answer["data"]
        if not answer["next_page"]:
            return
        query["page"] = answer["next_page"]


def spec(_: Namespace) -> None:
    emit("SPEC", spec={"connectionSpecification": SETTINGS})


def check(given: Namespace) -> None:
    report_check(lambda: [next(pages(given.config, stream, "")) for stream in STREAMS])


def discover(_: Namespace) -> None:
    streams = [
        {
            "name": name,
            "json_schema": {"type": "object", "properties": fields},
            "supported_sync_modes": ["full_refresh", "incremental"],
            "source_defined_cursor": True,
            "default_cursor_field": [CURSOR],
            "source_defined_primary_key": [[KEY]],
        }
        for name, fields in STREAMS.items()
    ]
    emit("CATALOG", catalog={"streams": streams})


def read(given: Namespace) -> None:
    states = [state["stream"] for state in given.state or []]
    saved = {state["stream_descriptor"]["name"]: state["stream_state"] for state in states}
    for chosen in given.catalog["streams"]:
        name = chosen["stream"]["name"]
        since = saved.get(name, {}).get(CURSOR, "")
        for page in pages(given.config, name, since):
            for record in page:
                emit("RECORD", record={"stream": name, "emitted_at": now(), "data": record})
                since = record[CURSOR]
            # If your API does not give the oldest first, print a STATE only after the last page.
            position = {"stream_descriptor": {"name": name}, "stream_state": {CURSOR: since}}
            emit("STATE", state={"type": "STREAM", "stream": position})


if __name__ == "__main__":
    run(spec=spec, check=check, discover=discover, read=read)
