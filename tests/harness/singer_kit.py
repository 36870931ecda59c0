"""What the taps and targets of test_singer.py are written with. It runs inside their process."""

import argparse
import json
import sys

USERS = {"type": "object", "properties": {"id": {"type": "integer"}, "name": {"type": "string"}}}


def load(path):
    with open(path) as file:
        return json.load(file)


def parse(*options):
    """Reads the command line as a plugin that knows --config and `options` would."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--config", required=True)
    for option in options:
        kind = {"action": "store_true"} if option == "--discover" else {"type": load}
        parser.add_argument(option, **kind)
    arguments = parser.parse_args()
    if not getattr(arguments, "discover", False):
        with open(f"{sys.argv[0]}.calls", "a") as calls:
            print(json.dumps(vars(arguments)), file=calls)
    return arguments


def send(kind, **fields):
    print(json.dumps({"type": kind, **fields}), flush=True)


def schema(stream="users", **fields):
    properties = {**USERS["properties"], **{name: {"type": t} for name, t in fields.items()}}
    send("SCHEMA", stream=stream, schema={**USERS, "properties": properties}, key_properties=["id"])


def record(stream="users", **data):
    send("RECORD", stream=stream, record=data)
