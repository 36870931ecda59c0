"""A throwaway PostgreSQL server on loopback, for root or any other user."""

import contextlib
import glob
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg2
import pytest

PASSWORD = "s3cr3t-pw"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def server_program(name):
    if chosen := os.environ.get("CULVERT_POSTGRES_BIN"):
        return f"{chosen}/{name}"
    installed = sorted(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"))
    return installed[-1] if installed else name


def unprivileged():
    """Arguments for subprocess: PostgreSQL and PgBouncer refuse to run as root."""
    return {"user": "postgres", "group": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}


class Server:
    def __init__(self, env=None, **settings):
        self.env = {**os.environ, **(env or {})}
        self.folder = Path(tempfile.mkdtemp(prefix="culvert-pg-"))
        self.data = self.folder / "data"
        self.port = free_port()
        self.databases = 0
        (self.folder / "password").write_text(PASSWORD)
        if unprivileged():
            shutil.chown(self.folder, "postgres")
        self._run(
            "initdb",
            *("--no-sync", "--username=culvert", "--auth=md5", "--encoding=UTF8"),
            *("--locale=C.UTF-8", f"--pwfile={self.folder / 'password'}", self.data),
        )
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": "off",
            "wal_level": "logical",
            **settings,
        }
        with open(self.data / "postgresql.conf", "a") as conf:
            conf.writelines(f"{key} = '{value}'\n" for key, value in settings.items())
        self.version = int((self.data / "PG_VERSION").read_text())
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if (self.data / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [server_program(program), *map(str, arguments)]
        options = {"capture_output": True, "text": True, "env": self.env, **unprivileged()}
        result = subprocess.run(command, **options)
        assert result.returncode == 0, result.stdout + result.stderr

    def start(self):
        self._run("pg_ctl", "start", "-D", self.data, "-l", self.folder / "log")

    def stop(self):
        self._run("pg_ctl", "stop", "-D", self.data, "-m", "fast")

    def crash(self):
        self._run("pg_ctl", "stop", "-D", self.data, "-m", "immediate")

    def back_up(self):
        """Copies its files, as a snapshot of the disk would."""
        self._copy(self.data, self.folder / "backup")

    def restore(self):
        self._copy(self.folder / "backup", self.data)

    def _copy(self, source, target):
        self.stop()
        shutil.rmtree(target, ignore_errors=True)
        subprocess.run(["cp", "--archive", source, target], check=True)
        self.start()

    def is_idle(self):
        running = "SELECT 1 FROM pg_stat_activity WHERE application_name LIKE 'culvert%'"
        with contextlib.closing(psycopg2.connect(self.url())) as connection:
            cursor = connection.cursor()
            cursor.execute(running)
            return not cursor.fetchall()

    def require_version(self, version):
        if self.version < version:
            pytest.skip(f"needs PostgreSQL {version}; see ./dev test engines")

    def limit_file_size(self, size):
        """For connections made from now on."""
        postmaster = (self.data / "postmaster.pid").read_text().split()[0]
        command = ["prlimit", "--pid", postmaster, f"--fsize={size}"]
        subprocess.run(command, check=True, **unprivileged())

    def url(self, database="postgres", user="culvert", password=PASSWORD):
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/{database}"
