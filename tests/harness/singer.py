"""Singer taps and targets whose behaviour a test writes in a few lines; see singer_kit.py."""

import json
import sys
import textwrap

from harness.programs import ROOT
from harness.singer_kit import USERS


def plugin(work, name, code):
    header = f"#!{sys.executable} -SB\nimport sys\nsys.path.insert(0, '{ROOT}/tests/harness')\n"
    work.write(name, f"{header}from singer_kit import *\n{textwrap.dedent(code)}").chmod(0o755)
    return {"command": f"./{name}", "protocol": "singer"}


def entry(name="users", **settings):
    return {
        "tap_stream_id": name,
        "stream": name,
        "schema": USERS,
        "key_properties": ["id"],
    } | settings


def tap(work, sync, streams=None, catalog_option="--catalog", name="tap.py"):
    code = (
        f"arguments = parse('--discover', '--state', '{catalog_option}')\n"
        "if arguments.discover:\n"
        f"    print(json.dumps({{'streams': {streams or [entry()]!r}}}, indent=2))\n"
        "    sys.exit()\n"
    )
    return plugin(work, name, code + textwrap.dedent(sync))


def json_lines(work, name):
    return [json.loads(line) for line in (work.folder / name).read_text().splitlines()]


def ids(database, table="users"):
    return database.column(f"SELECT id FROM {table} ORDER BY id")
