"""Runs examples/airflow in a real Airflow: its API server, its scheduler and LocalExecutor."""

import contextlib
import os
import signal
import subprocess
import time
import urllib.request

import pytest

from harness.databases import Postgres
from harness.postgres import free_port
from harness.programs import BIN, ROOT
from harness.scripted import scripted_source, stream
from interop.packages import virtualenv

PATIENCE_SECONDS = 600
# As a glob, the first would also take the second.
STREAMS = ["order*", "orders", "flaky"]
READ = """
    [name] = [entry["stream"]["name"] for entry in CATALOG["streams"]]
    home = os.environ["CULVERT_HOME"]
    note("tasks", {"stream": name, "home": home})
    await_notes("source.tasks", 3)  # Only tasks that run side by side get past this.
    last = saved(name).get("id", 0)
    records(5, name, first=last + 1)
    state(name, id=last + 5)
    if name == "flaky" and note("flakes", True) == 0:
        fail("the source broke")
"""


class Airflow:
    def __init__(self, work, database):
        self.work = work
        self.database = database
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            **os.environ,
            "PATH": f"{virtualenv('apache-airflow')}:{BIN}:{os.environ['PATH']}",
            "CULVERT_CONNECTION_FILE": str(work.folder / "culvert.yaml"),
            "AIRFLOW_HOME": str(work.folder / "airflow"),
            "AIRFLOW__API__BASE_URL": self.url,
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{self.url}/execution/",
            "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "examples" / "airflow"),
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
            "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "AIRFLOW__CORE__PARALLELISM": "4",
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": database.end,
            "AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE": "False",
            "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "False",
            "DO_NOT_TRACK": "1",
            "SCARF_ANALYTICS": "false",
        }

    def run(self, *arguments):
        subprocess.run(["airflow", *arguments], env=self.environment, check=True)

    @contextlib.contextmanager
    def service(self, *arguments):
        command = ["airflow", *map(str, arguments)]
        with subprocess.Popen(command, env=self.environment, start_new_session=True) as process:
            try:
                yield
            finally:
                os.killpg(process.pid, signal.SIGKILL)

    def is_up(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with contextlib.suppress(OSError), direct.open(f"{self.url}/api/v2/version"):
            return True

    def run_dag(self, run_id):
        """Returns the number of tries of each stream's task."""
        self.run("dags", "trigger", "culvert", "--run-id", run_id)
        state = "SELECT state FROM dag_run WHERE run_id = %s"
        poll(lambda: self.database.value(state, run_id) in ("success", "failed"))
        assert self.database.value(state, run_id) == "success"
        tries = "SELECT rendered_map_index, try_number FROM task_instance"
        return dict(self.database.rows(f"{tries} WHERE task_id = 'sync' AND run_id = %s", run_id))


def poll(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "Airflow did not get there"
        time.sleep(1)


@pytest.fixture
def airflow(work, server):
    airflow = Airflow(work, Postgres(server))
    airflow.run("db", "migrate")
    airflow.run("dags", "reserialize")
    with (
        airflow.service("api-server", "--host", "127.0.0.1", "--port", airflow.port),
        airflow.service("scheduler", "--skip-serve-logs"),
    ):
        poll(airflow.is_up)
        yield airflow


def test_streams_run_side_by_side_and_resume_from_empty_homes(work, postgres, airflow):
    source = scripted_source(work, READ, [stream(name) for name in [*STREAMS, "skipped"]])
    work.connection(
        source.end(),
        postgres.end,
        defaults={"read": "incremental", "write": "append", "cursor": "id"},
        streams={"*": None, "skipped": False},
    )
    assert airflow.run_dag("first") == {"order*": 1, "orders": 1, "flaky": 2}
    assert airflow.run_dag("second") == dict.fromkeys(STREAMS, 1)

    for table in ("order_", "orders", "flaky"):
        assert postgres.column(f"SELECT id FROM {table} ORDER BY id") == list(range(1, 11))
    assert "skipped" not in postgres.tables()
    homes = {task["home"] for task in source.notes("tasks")}
    assert len(homes) == 7
    assert not any(map(os.path.exists, homes))
