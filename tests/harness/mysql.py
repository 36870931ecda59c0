"""A throwaway MariaDB or MySQL server on loopback, for root or any other user."""

import contextlib
import getpass
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pymysql

from harness.postgres import PASSWORD, free_port
from harness.programs import wait_until

# MySQL's programs, if the tests are to run on those and not on Debian's MariaDB.
MYSQL_BIN = os.environ.get("CULVERT_MYSQL_BIN")
# Commits survive a kill of the server, which is all the tests need, without waiting for the disk.
QUICK = {
    "innodb_flush_log_at_trx_commit": 2,
    "innodb_flush_method": "nosync",
    "sync_binlog": 0,
    **({} if MYSQL_BIN else {"debug_no_sync": 1}),
}


class MysqlServer:
    def __init__(self, quick=True, **settings):
        self.folder = Path(tempfile.mkdtemp(prefix="culvert-my-"))
        self.port = free_port()
        self.databases = 0
        self.process = None
        self.common = ["--no-defaults", f"--user={getpass.getuser()}"]
        self.common += [f"--datadir={self.folder / 'data'}", f"--tmpdir={self.folder}"]
        if "lower_case_table_names" in settings:
            self.common += [f"--lower_case_table_names={settings['lower_case_table_names']}"]
        self.settings = {
            "bind_address": "127.0.0.1",
            "port": self.port,
            "socket": self.folder / "socket",
            "local_infile": 1,
            **({"mysqlx": "OFF"} if MYSQL_BIN else {}),
            **(QUICK if quick else {}),
            **settings,
        }
        if MYSQL_BIN:
            install = [f"{MYSQL_BIN}/mysqld", *self.common, "--initialize-insecure"]
        else:
            install = ["mariadb-install-db", *self.common, "--skip-test-db", "--skip-name-resolve"]
            install += ["--auth-root-authentication-method=normal"]
        subprocess.run(install, check=True, capture_output=True)
        self.start()
        with self.connect(init_command="SET sql_log_bin = 0") as connection:
            connection.query(f"CREATE USER culvert IDENTIFIED BY '{PASSWORD}'")
            connection.query("GRANT ALL ON *.* TO culvert")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        program = f"{MYSQL_BIN}/mysqld" if MYSQL_BIN else "/usr/sbin/mariadbd"
        options = [f"--{name}={value}" for name, value in self.settings.items()]
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen([program, *self.common, *options], stderr=log)
        wait_until(self._answers)

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with contextlib.suppress(pymysql.OperationalError):
            return self.execute("SELECT 1")
        return False

    def crash(self):
        self.process.kill()
        self.process.wait()

    def back_up(self):
        """As a snapshot of its disk would."""
        self.crash()
        shutil.rmtree(self.folder / "backup", ignore_errors=True)
        shutil.copytree(self.folder / "data", self.folder / "backup")
        self.start()

    def restore(self):
        self.crash()
        shutil.rmtree(self.folder / "data")
        shutil.copytree(self.folder / "backup", self.folder / "data")
        # A file of the log is known by the second in which it was begun.
        time.sleep(1)
        self.start()

    def await_closed_sessions(self):
        roots = "SELECT 1 FROM information_schema.processlist WHERE user = 'root'"
        wait_until(lambda: len(self.execute(roots)) == 1)

    def connect(self, **options):
        socket = str(self.folder / "socket")
        return pymysql.connect(unix_socket=socket, user="root", autocommit=True, **options)

    def execute(self, sql):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall()

    @contextlib.contextmanager
    def setting(self, **values):
        """Changes global variables, for connections that are made meanwhile."""
        before = {name: self.execute(f"SELECT @@global.{name}")[0][0] for name in values}
        try:
            self._set(values)
            yield
        finally:
            self._set(before)

    def _set(self, values):
        self.execute("SET " + ", ".join(f"GLOBAL {k} = {v!r}" for k, v in values.items()))

    def is_idle(self):
        running = "SELECT 1 FROM information_schema.processlist WHERE user = 'culvert'"
        return not self.execute(running)

    def url(self, database, user="culvert", password=PASSWORD):
        return f"mysql://{user}:{password}@127.0.0.1:{self.port}/{database}"
