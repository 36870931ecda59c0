"""Syncs a connection every hour, with one task for each stream.

State and locks live in the destination, so a task can run, and be retried, on any worker. Each
worker needs `culvert` on its PATH, the connection file, and the variables that the file uses.
"""

import json
import os
import re
import subprocess
import tempfile
from datetime import timedelta
from typing import Any

from airflow.sdk import DAG, get_current_context, task
from airflow.sdk.exceptions import AirflowException, AirflowFailException

CONNECTION_FILE = os.environ.get("CULVERT_CONNECTION_FILE", "/etc/culvert/culvert.yaml")
WRONG_CONFIGURATION = 2


def culvert(command: str, *options: str) -> Any:
    """Runs a command on the connection. Its logs go to the task's, and its result is returned."""
    with tempfile.TemporaryDirectory() as home:
        result = subprocess.run(
            ["culvert", command, CONNECTION_FILE, "--json", *options],
            env={**os.environ, "CULVERT_HOME": home},
            stdout=subprocess.PIPE,
            text=True,
        )
    if result.returncode == 0:
        return json.loads(result.stdout)
    # Any other failure is safe to retry, and may pass.
    error = AirflowFailException if result.returncode == WRONG_CONFIGURATION else AirflowException
    raise error(f"culvert {command} exited with {result.returncode}: {result.stdout}")


def discover() -> list[str]:
    return [stream["label"] for stream in culvert("discover")["streams"] if stream["selected"]]


def sync(stream: str) -> Any:
    get_current_context()["stream"] = stream
    # --stream takes a glob.
    pattern = re.sub(r"[*?[\\]", r"[\\\g<0>]", stream)
    return culvert("sync", f"--stream={pattern}")["streams"][0]


with DAG(
    "culvert",
    schedule="@hourly",
    max_active_runs=1,
    max_active_tasks=4,
    default_args={"retries": 3, "retry_delay": timedelta(seconds=10)},
):
    task(sync, map_index_template="{{ stream }}").expand(stream=task(discover)())
