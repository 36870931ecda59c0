"""A tap on Meltano's SDK, with a child stream. With STOP set, it is terminated in mid-stream."""

import os
import signal

from singer_sdk import Stream, Tap

SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}}}


class Orders(Stream):
    name = "orders"
    primary_keys = ("id",)
    replication_key = "id"
    schema = SCHEMA

    def get_records(self, context):
        for number in range(self.get_starting_replication_key_value(context) or 1, 11):
            if number == 5 and "STOP" in os.environ:
                signal.raise_signal(signal.SIGTERM)
            yield {"id": number}

    def get_child_context(self, record, context):
        return {"id": record["id"]}


class Lines(Stream):
    name = "lines"
    parent_stream_type = Orders
    state_partitioning_keys = ()
    schema = SCHEMA

    def get_records(self, context):
        yield {"id": context["id"]}


class Shop(Tap):
    name = "tap-shop"

    def discover_streams(self):
        return [Orders(self), Lines(self)]


Shop.cli()
