"""PgBouncer in transaction mode, in front of a test server."""

import contextlib
import shutil
import socket
import subprocess

from harness.postgres import PASSWORD, free_port, unprivileged
from harness.scripted import wait_until


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def pooled(database):
    """Gives the database's URL through the pooler."""
    port, folder = free_port(), database.server.folder
    (folder / "users.txt").write_text(f'"culvert" "{PASSWORD}"\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={database.server.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = md5\nauth_file = {folder / 'users.txt'}\n"
        # Rotating the connections exposes anything that relies on a session.
        "pool_mode = transaction\nserver_round_robin = 1\n"
    )
    program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
    process = subprocess.Popen([program, "--quiet", folder / "pgbouncer.ini"], **unprivileged())
    try:
        wait_until(lambda: is_listening(port))
        yield database.end.replace(f":{database.server.port}/", f":{port}/")
    finally:
        process.kill()
        process.wait()
