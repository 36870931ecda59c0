"""A server, a folder and the input data, made when a case first needs them."""

import contextlib
import functools
import os
import shlex
import shutil
import subprocess

from bench import workload
from bench.measure import Contender, Failure
from harness.databases import Duckdb, Mysql, Postgres, Sqlite
from harness.mysql import MysqlServer
from harness.postgres import Server
from harness.programs import BIN

SERVER_SETTINGS = {
    "fsync": "on",
    "wal_level": "replica",
    "shared_buffers": "1GB",
    "max_wal_size": "8GB",
    "timezone": "UTC",
    # Otherwise one contender pays for vacuuming the tables of the one before.
    "autovacuum": "off",
}


def psql(database, *commands):
    options = (f"--command={command}" for command in commands)
    return shlex.join(["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", *options, database.end])


def mariadb(database, script, *options):
    login = ["--no-defaults", "--user=root", f"--socket={database.server.folder / 'socket'}"]
    options = ["--local-infile", "--default-character-set=utf8mb4", *options]
    return shlex.join(["mariadb", *login, *options, database.name, "-e", script])


def culvert(*arguments):
    return shlex.join(map(str, [BIN / "culvert", *arguments]))


@contextlib.contextmanager
def open_lab(folder, rows, **settings):
    with Server(**{**SERVER_SETTINGS, **settings}) as server, contextlib.ExitStack() as others:
        yield Lab(folder, rows, server, others)


class Parquet(Duckdb):
    """A folder of Parquet files, which DuckDB reads as the table `orders`."""

    kind = "parquet"

    def __init__(self, folder):
        super().__init__(folder / "absent.duckdb")
        self.folder = folder
        self.end = f"lake:{folder}"

    def rows(self, sql):
        return super().rows(f"WITH orders AS (FROM '{self.folder}/**/*.parquet') {sql}")


class Lab:
    def __init__(self, folder, rows, server, others):
        self.others = others
        self.folder = folder
        self.rows = rows
        self.server = server
        self.server_pids = [int((server.data / "postmaster.pid").read_text().split()[0])]
        self.admin = Postgres(server)
        self.postgres = Postgres(server)
        self.sqlite = Sqlite(folder / "warehouse.db")
        self.duckdb = Duckdb(folder / "warehouse.duckdb")
        self.parquet = Parquet(folder / "lake")
        self.orders = functools.cache(functools.partial(Orders, self))

    @functools.cached_property
    def mysql(self):
        return Mysql(self.start_mysql())

    def start_mysql(self, **settings):
        sizes = {"innodb_buffer_pool_size": "1G", "innodb_log_file_size": "1G"}
        server = self.others.enter_context(MysqlServer(quick=False, **sizes, **settings))
        self.server_pids.append(server.process.pid)
        return server

    def run(self, command):
        result = subprocess.run(command, shell=True, cwd=self.folder, capture_output=True)
        if result.returncode != 0:
            raise Failure(f"`{command}` failed:\n{result.stderr.decode(errors='replace')}")
        return result.stdout

    def settle(self):
        """Writes out what earlier work has left in memory."""
        self.admin.execute("CHECKPOINT")
        os.sync()

    def empty(self, database):
        if database is self.parquet:
            shutil.rmtree(database.folder, ignore_errors=True)
        elif database.server is None:
            for file in self.folder.glob(f"{database.path.name}*"):
                file.unlink()
        elif database.kind == "mysql":
            database.drop()
            database.server.execute(f"CREATE DATABASE {database.name}")
        else:
            self.admin.execute(f"DROP DATABASE {database.name} WITH (FORCE)")
            self.admin.execute(f"CREATE DATABASE {database.name}")

    def first_load(self, name, command, orders, target, table="orders"):
        """A contender that must bring all of `orders` into an empty database."""
        return Contender(
            name,
            orders.rows,
            command,
            prepare=lambda: self.empty(target),
            check=lambda: workload.expect(workload.totals(target, table), orders.totals),
        )


class Orders:
    """The same rows as a table and as files."""

    def __init__(self, lab, rows):
        self.lab = lab
        self.rows = rows
        self.folder = lab.folder / str(rows)
        self.folder.mkdir(exist_ok=True)
        self.database = Postgres(lab.server)
        self.database.execute(f"CREATE TABLE orders AS {workload.orders(rows)}")
        self.database.execute("VACUUM ANALYZE orders")

    @functools.cached_property
    def totals(self):
        return workload.totals(self.database)

    @functools.cached_property
    def csv(self):
        # COPY would write t and f, which few other programs take for booleans.
        fields = ", ".join(workload.COLUMNS).replace("is_gift", "is_gift::text")
        query = f"COPY (SELECT {fields} FROM orders) TO STDOUT (FORMAT csv, HEADER)"
        return self.export("orders.csv", query)

    @functools.cached_property
    def mysql(self):
        database = Mysql(self.lab.mysql.server)
        self.lab.run(mariadb(database, workload.load_into_mysql(self.csv)))
        return database

    @functools.cached_property
    def parquet(self):
        """As another program writes it."""
        path, amount = self.folder / "orders.parquet", "amount::decimal(12, 2) AS amount"
        with self.lab.parquet.connect(read_only=True) as duckdb:
            duckdb.execute(f"COPY (SELECT * REPLACE ({amount}) FROM '{self.csv}') TO '{path}'")
        return path

    @functools.cached_property
    def json_lines(self):
        return self.export("orders.jsonl", "SELECT row_to_json(orders) FROM orders")

    def export(self, name, query):
        path = self.folder / name
        self.lab.run(f"{psql(self.database, query)} > {shlex.quote(str(path))}")
        return path
