"""The orchestrator alone, between a source and a destination that cost next to nothing."""

import json
import shlex

from bench.lab import culvert
from bench.measure import Contender
from bench.report import Comparison
from bench.workload import COLUMNS, expect
from harness.programs import Workspace

CONNECTOR = """#!/bin/sh
case $1 in
  spec) echo '{spec}' ;;
  check) echo '{{"type": "CONNECTION_STATUS", "connectionStatus": {{"status": "SUCCEEDED"}}}}' ;;
  discover) echo '{catalog}' ;;
  read) exec cat {records} ;;
  write) exec wc -lc > received ;;
esac
"""


def write_connector(path, records, name, schema):
    spec = {"connectionSpecification": {}, "supported_destination_sync_modes": ["overwrite"]}
    stream = {"name": name, "json_schema": schema, "supported_sync_modes": ["full_refresh"]}
    path.write_text(
        CONNECTOR.format(
            spec=json.dumps({"type": "SPEC", "spec": spec}),
            catalog=json.dumps({"type": "CATALOG", "catalog": {"streams": [stream]}}),
            records=shlex.quote(str(records)),
        )
    )
    path.chmod(0o755)


def relay(lab):
    """RECORD lines from cat to wc"""
    orders = lab.orders(lab.rows)
    records = orders.export(
        "records.jsonl",
        """SELECT '{"type":"RECORD","record":{"stream":"orders","emitted_at":1700000000000,"data":'
             || row_to_json(orders) || '}}' FROM orders""",
    )
    schema = {"type": "object", "properties": dict.fromkeys(COLUMNS, {})}
    write_connector(lab.folder / "connector.sh", records, "orders", schema)
    received = lab.folder / "received"

    def contender(name, command, *, extra_lines, bytes_left_out=0):
        def check():
            lines, size = map(int, received.read_text().split())
            expect(lines, orders.rows + extra_lines)
            # The extra lines are a closing STATE and COMPLETE.
            expect(0 <= size - (records.stat().st_size - bytes_left_out) < 500, True)

        return Contender(name, orders.rows, command, lambda: received.unlink(True), check)

    copy = culvert("copy", "command:./connector.sh", "command:./connector.sh")
    emails = orders.totals["email"] + orders.rows * len(',"email":""')
    # Every record passes the filter, and the new name is as long as the old.
    shaped = {"filter": {"id": {"gte": 0}}, "rename": {"email": "mails"}}
    end = {"command": "./connector.sh"}
    Workspace(lab.folder).connection(end, end, file="shaped.yaml", defaults=shaped)
    pipes = "./connector.sh read | cat | ./connector.sh write"
    return Comparison(
        [
            contender("two pipes", pipes, extra_lines=0),
            contender("culvert", copy, extra_lines=2),
            contender(
                "culvert --exclude", f"{copy} --exclude=email", extra_lines=2, bytes_left_out=emails
            ),
            contender("culvert, filter and rename", culvert("sync", "shaped.yaml"), extra_lines=2),
        ]
    )
