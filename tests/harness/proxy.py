"""A network between Culvert and a database server, on loopback, that a test can disturb."""

import contextlib
import math
import select
import socket
import threading
import time


class Drop(Exception):
    """Ends the connection. If it is `half_open`, the server never learns of that."""

    def __init__(self, half_open=False):
        self.half_open = half_open


class Proxy:
    """`once(text, action)` lets `action` replace the next chunk with `text`, or raise Drop.

    `bytes_per_second` limits each connection.
    """

    def __init__(self, database, bytes_per_second=math.inf):
        self.bytes_per_second = bytes_per_second
        self.port = database.server.port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.end = database.end.replace(f":{self.port}/", f":{self.listener.getsockname()[1]}/")
        self.rules = []
        self.orphans = []
        self.connections = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        for each in (self.listener, *self.orphans):
            each.close()

    def once(self, text, action):
        self.rules.append((text.encode(), action))

    def watch_for(self, text):
        """Returns a function that says whether `text` has passed since."""
        seen = []
        self.once(text, seen.append)
        return lambda: bool(seen)

    def drop_at(self, text, half_open=False):
        def drop(_):
            raise Drop(half_open)

        self.once(text, drop)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                self.connections += 1
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        server = socket.create_connection(("127.0.0.1", self.port))
        peers = {client: server, server: client}
        for each in peers:
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        free_at = 0
        try:
            while chunk := (ready := select.select(peers, [], [])[0][0]).recv(65536):
                peers[ready].sendall(self._apply_rules(chunk))
                free_at = max(free_at, time.monotonic()) + len(chunk) / self.bytes_per_second
                time.sleep(max(free_at - time.monotonic(), 0))
        except Drop as drop:
            if drop.half_open:
                self.orphans.append(server)
        except OSError:
            pass
        client.close()
        if server not in self.orphans:
            server.close()

    def _apply_rules(self, chunk):
        for rule in self.rules:
            if rule[0] in chunk:
                self.rules.remove(rule)
                return rule[1](chunk) or chunk
        return chunk
