"""PgBouncer on loopback, in transaction mode."""

import contextlib
import shutil
import socket
import subprocess

from harness.postgres import PASSWORD, free_port, unprivileged
from harness.programs import wait_until


@contextlib.contextmanager
def pooler(database, pool_size):
    """Yields a URL of `database` whose clients share `pool_size` server connections."""
    server, port = database.server, free_port()
    users, settings = server.folder / f"users-{port}", server.folder / f"pooler-{port}.ini"
    users.write_text(f'"culvert" "{PASSWORD}"\n')
    settings.write_text(
        f"[databases]\n* = host=127.0.0.1 port={server.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = md5\nauth_file = {users}\n"
        # Rotating the connections exposes anything that relies on a session.
        f"pool_mode = transaction\nserver_round_robin = 1\ndefault_pool_size = {pool_size}\n"
    )

    def listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
    process = subprocess.Popen([program, "--quiet", settings], **unprivileged())
    try:
        wait_until(listening)
        yield database.end.replace(f":{server.port}/", f":{port}/")
    finally:
        process.kill()
        process.wait()
