"""How each peer is installed and run."""

import json
import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from bench.lab import Lab, Orders, psql
from bench.workload import DEFINITIONS
from harness.databases import Database
from harness.programs import BIN, ROOT

ENVIRONMENTS = ROOT / "build" / "peers"
SCRIPTS = Path(__file__).parent

# No telemetry, error reports or registry look-ups.
QUIET = {
    "AIRBYTE_OFFLINE_MODE": "1",
    "DO_NOT_TRACK": "1",
    "INGESTR_DISABLE_TELEMETRY": "true",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
    "SLING_DISABLE_TELEMETRY": "true",
}


@dataclass
class Job:
    lab: Lab
    orders: Orders
    kind: str  # Of the source: csv, parquet, postgres or mysql.
    target: Database

    @property
    def from_csv(self):
        return self.kind == "csv"

    @property
    def source(self):
        if self.kind == "mysql":
            return self.orders.mysql.end
        return (
            self.orders.database.end
            if self.kind == "postgres"
            else str(getattr(self.orders, self.kind))
        )

    @property
    def target_url(self):
        if self.target.kind == "parquet":
            return f"file://{self.target.folder}"
        is_file = self.target.server is None
        return f"{self.target.kind}:///{self.target.path}" if is_file else self.target.end

    @property
    def target_table(self):
        if self.target.kind == "mysql":
            return f"{self.target.name}.orders"
        return "public.orders" if self.target.kind == "postgres" else "orders"

    def write(self, name, text):
        (self.lab.folder / name).write_text(text)
        return name


def program(environment, name, *arguments):
    return shlex.join(map(str, [ENVIRONMENTS / environment / "bin" / name, *arguments]))


def sling(job):
    """Straight into the final table, without the temporary one."""
    [binary] = ENVIRONMENTS.glob("sling/lib/*/site-packages/sling_linux_amd64/bin/sling-*")
    if job.from_csv:
        source = ["--src-stream", f"file://{job.source}"]
    elif job.kind == "mysql":
        table = f"{job.orders.mysql.name}.orders"
        source = ["--src-conn", job.source.replace("mysql:", "mariadb:"), "--src-stream", table]
    else:
        source = ["--src-conn", f"{job.source}?sslmode=disable", "--src-stream", "public.orders"]
    target = {
        "sqlite": job.target_url.replace("///", "//", 1),
        "postgres": f"{job.target.end}?sslmode=disable",
        "mysql": job.target.end.replace("mysql:", "mariadb:"),
    }[job.target.kind]
    return "SLING_DIRECT_INSERT=true " + shlex.join(
        [str(binary), "run", *source, "--mode", "full-refresh", "--tgt-object", job.target_table]
        + ["--tgt-conn", target]
    )


def ingestr(job):
    """Its defaults are the Arrow back end, and COPY into PostgreSQL."""
    source = f"csv://{job.source}" if job.from_csv else job.source
    return program(
        *("ingestr", "ingestr", "ingest", "--yes", "--progress", "log"),
        *("--source-uri", source, "--source-table", "public.orders"),
        *("--dest-uri", job.target_url, "--dest-table", job.target_table),
    )


def dlt(job):
    return program("dlt", "python", SCRIPTS / "run_dlt.py", job.source, job.target_url)


def meltano(job):
    """The two plugins in a bare pipe, which spares them Meltano's own start-up."""

    def config(name, url, **settings):
        parts = urlsplit(url)
        login = {"host": parts.hostname, "port": parts.port, "database": parts.path[1:]}
        login |= {"user": parts.username, "password": parts.password}
        return job.write(name, json.dumps(login | settings))

    tap = config("tap.json", job.source, filter_schemas=["public"])
    target = config(
        "target.json",
        job.target.end,
        default_target_schema="public",
        use_copy=True,
        validate_records=False,
        add_record_metadata=False,
        activate_version=False,
    )
    catalog = json.loads(job.lab.run(program("tap", "tap-postgres", "--config", tap, "--discover")))
    for entry in catalog["streams"][0]["metadata"]:
        entry["metadata"] |= {"selected": True, "replication-method": "FULL_TABLE"}
    selection = job.write("catalog.json", json.dumps(catalog))
    read = program("tap", "tap-postgres", "--config", tap, "--catalog", selection)
    return f"{read} | {program('target', 'target-postgres', '--config', target)}"


def pyairbyte(job):
    """With Culvert's sources: Airbyte's are a container, and a package that cannot be installed."""
    name, setting = ("file", "path") if job.from_csv else ("postgres", "url")
    return program(
        *("airbyte", "python", SCRIPTS / "run_pyairbyte.py", BIN / f"culvert-source-{name}"),
        *(json.dumps({setting: job.source}), job.target.end),
    )


def pgloader(job):
    """It infers no types from CSV, so it is given the table."""
    tuning = f"workers = {2 * os.cpu_count()}, concurrency = {os.cpu_count()}"
    if job.from_csv:
        load = f"""LOAD CSV FROM '{job.source}' INTO {job.target.end} TARGET TABLE orders
            WITH skip header = 1, fields optionally enclosed by '"', fields escaped by double-quote,
              fields terminated by ',', on error stop, {tuning};"""
    else:
        load = f"LOAD DATABASE FROM {job.source} INTO {job.target.end} WITH on error stop, {tuning}"
        if job.kind == "mysql":
            load += f" ALTER SCHEMA '{job.orders.mysql.name}' RENAME TO 'public'"
        load += ";"
    create = f"{psql(job.target, f'CREATE TABLE orders ({DEFINITIONS})')} && "
    return f"{create if job.from_csv else ''}pgloader {job.write('orders.load', load)}"


@dataclass
class Peer:
    command: Callable[[Job], str]
    routes: dict[str, int]  # Each with the number by which the rows are divided: 10 if it is slow.
    environments: dict[str, list[str]]


PEERS = {
    "sling": Peer(
        sling,
        {
            "csv-postgres": 1,
            "postgres-postgres": 1,
            "mysql-postgres": 1,
            "csv-sqlite": 10,
            "csv-mysql": 10,
        },
        {"sling": ["sling-linux-amd64==1.4.11"]},
    ),
    "ingestr": Peer(
        ingestr,
        {"csv-postgres": 10, "postgres-postgres": 1, "csv-sqlite": 10},
        {"ingestr": ["ingestr==0.14.155"]},
    ),
    "dlt": Peer(
        dlt,
        {
            "csv-postgres": 1,
            "postgres-postgres": 1,
            "mysql-postgres": 1,
            "parquet-postgres": 1,
            "postgres-parquet": 1,
            "csv-sqlite": 1,
            "csv-mysql": 10,
            "csv-duckdb": 10,
        },
        {
            "dlt": [
                "dlt[postgres,sql-database,parquet,sqlalchemy,duckdb]==1.31.0",
                "adbc-driver-postgresql==1.13.0",
                "adbc-driver-sqlite==1.13.0",
                "pymysql==1.1.1",
                "connectorx==0.4.6",
                "pyarrow==27.0.0",
            ]
        },
    ),
    "meltano": Peer(
        meltano,
        {"postgres-postgres": 10},
        {
            "tap": ["meltanolabs-tap-postgres==0.10.0"],
            "target": ["meltanolabs-target-postgres==0.8.1"],
        },
    ),
    "pyairbyte": Peer(
        pyairbyte, {"csv-postgres": 10, "postgres-postgres": 10}, {"airbyte": ["airbyte==0.71.3"]}
    ),
    "pgloader": Peer(
        pgloader, {"csv-postgres": 10, "postgres-postgres": 1, "mysql-postgres": 1}, {}
    ),
}
