"""What the scripts of scripted.py are written with. It runs inside the connector's process."""

import json
import os
import signal
import sys
import time

VERB = sys.argv[1]
PATHS = dict(zip(sys.argv[2::2], sys.argv[3::2], strict=True))
NAME = os.path.splitext(sys.argv[0])[0]


def load(option):
    if option not in PATHS:
        return None
    with open(PATHS[option]) as file:
        return json.load(file)


CONFIG, CATALOG, STATE = load("--config"), load("--catalog"), load("--state")


def note(kind, entry):
    """Leaves something for the test to read; returns how many such notes there were before."""
    with open(f"{NAME}.{kind}", "a+") as file:
        file.seek(0)
        earlier = len(file.readlines())
        file.write(json.dumps(entry) + "\n")
    return earlier


CALL = {"config": CONFIG, "catalog": CATALOG, "state": STATE, "paths": PATHS}
ATTEMPT = note(VERB, {**CALL, "group": os.getpgrp(), "pid": os.getpid(), "folder": os.getcwd()})


def send(kind, key, payload, **envelope):
    print(json.dumps({"type": kind, key: payload, **envelope}), flush=True)


def record(stream="users", **data):
    send("RECORD", "record", {"stream": stream, "data": data, "emitted_at": 1})


def records(count, stream="users", first=1):
    for number in range(first, first + count):
        record(stream, id=number, name=f"user {number}")


def state(stream="users", **blob):
    entry = {"stream_descriptor": {"name": stream}, "stream_state": blob}
    send("STATE", "state", {"type": "STREAM", "stream": entry})


def saved(stream="users"):
    """The state that this run was given for a stream."""
    blobs = {s["stream"]["stream_descriptor"]["name"]: s["stream"] for s in STATE or []}
    return blobs.get(stream, {}).get("stream_state", {})


def trace(kind, payload):
    send("TRACE", "trace", {"type": kind, "emitted_at": 1, kind.lower(): payload})


def status(value, stream="users"):
    trace("STREAM_STATUS", {"stream_descriptor": {"name": stream}, "status": value})


def error(message, kind="system_error", stream=None):
    scope = {"stream_descriptor": {"name": stream}} if stream else {}
    trace("ERROR", {"message": message, "failure_type": kind, **scope})


def fail(message, kind="system_error"):
    error(message, kind)
    sys.exit(1)


def rotate(**settings):
    update = {"config": {**CONFIG, **settings}}
    send("CONTROL", "control", {"type": "CONNECTOR_CONFIG", "connectorConfig": update})


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def hang():
    note("hanging", True)
    time.sleep(600)


def await_notes(name, count=1):
    """Waits until the file `name` has `count` lines."""
    while True:
        if os.path.exists(name):
            with open(name) as file:
                if len(file.readlines()) >= count:
                    return
        time.sleep(0.01)


def consume(echo=lambda message: message):
    """A destination that takes the end of its input for success, as most do."""
    for line in sys.stdin:
        message = json.loads(line)
        note("input", message)
        if message["type"] == "STATE" and (answer := echo(message)):
            print(json.dumps(answer), flush=True)
    note("ended", True)
