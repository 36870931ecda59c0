"""Kills, rivals and a bad network lose and double nothing. CULVERT_KILLS counts the kills."""

import contextlib
import http.client
import http.server
import itertools
import json
import os
import random
import signal
import socket
import struct
import threading
import time
from collections import Counter

import pytest

from harness.databases import Sqlite
from harness.processes import command_lines
from harness.programs import wait_until
from harness.scripted import scripted_source
from stores import SECRET

KILLS = int(os.environ.get("CULVERT_KILLS", 10))
STREAMS = {"log": {"read": "incremental", "write": "append", "cursor": "id"}, "copy": None}


class Shop:
    """Two tables that get the same rows: one is appended to the lake, and one overwrites it."""

    def __init__(self, work, lake, end=None):
        self.work, self.lake, self.count = work, lake, 0
        self.database = Sqlite(work.folder / "shop.db")
        for name in STREAMS:
            self.database.execute(f"CREATE TABLE {name} (id integer, part integer)")
        end = end or lake.end()
        end = end | {"config": end["config"] | {"partition_by": "part"}}
        work.connection(self.database.end, end, streams=STREAMS, retries=0)
        work.connection(lake.end(), "-", "back.yaml", name="back", retries=0)

    def grow(self):
        rows = ", ".join(f"({self.count + n}, {n % 2})" for n in range(4))
        self.database.execute("".join(f"INSERT INTO {name} VALUES {rows};" for name in STREAMS))
        self.count += 4

    def committed(self):
        """How many rows Culvert's own source finds, which must be the same in both streams."""
        ids = Counter(json.loads(line)["id"] for name in STREAMS for line in self.read(name))
        assert ids == Counter([*range(len(ids))] * 2)
        return len(ids)

    def read(self, name):
        return self.work.run(
            "sync", "back.yaml", "--strict", f"--stream={name}"
        ).stdout.splitlines()

    def assert_in_place(self):
        assert self.lake.ids("log") == self.lake.ids("copy") == list(range(self.count))


def kill(work, process, victim):
    for pid, words in command_lines(work.folder).items():
        if victim in words or (victim, pid) == ("orchestrator", process.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                return True
    return False


def test_no_kill_loses_or_doubles_a_row(work, lake):
    shop, chance, kills = Shop(work, lake), random.Random(21), Counter()
    victims = itertools.cycle(["write", "orchestrator", "write", "read"])
    while kills.total() < KILLS:
        if shop.count % 80 == 64:
            work.run("reset", "--yes")
        shop.grow()
        started = time.monotonic()
        work.run("sync", "--strict")
        duration, stored = time.monotonic() - started, shop.count
        shop.assert_in_place()
        # A kill between naming a file and renaming it leaves a hidden one, which nothing reads.
        assert not [name for name in lake.files("_culvert/staging") if "/.culvert-" not in name]
        for victim in itertools.islice(victims, 3):
            shop.grow()
            process = work.start("sync")
            if victim == "read":
                wait_until(lambda: process.poll() is not None or kill(work, process, "read"))  # noqa: B023
                kills[victim] += process.wait() != 0
            else:
                time.sleep(chance.uniform(duration / 3, duration))
                kills[victim] += kill(work, process, victim)
            _, errors = process.communicate()
            wait_until(lambda: not command_lines(work.folder))
            allowed = {0: [shop.count], 1: [stored], -signal.SIGKILL: [stored, shop.count]}
            stored = shop.committed()
            assert stored in allowed[process.returncode], errors
            # A reader of the folder never sees an appended row that is not committed, or one twice.
            visible = lake.ids("log")
            assert len(set(visible)) == len(visible) and set(visible) <= set(range(stored))
            if process.returncode == 0:
                shop.assert_in_place()
    print(f"\n{lake.path}: {dict(kills)}")


class Network(http.server.ThreadingHTTPServer):
    """Passes requests on to a store. `fault(request)` may give "reset", "lost", or a status."""

    def __init__(self, store, fault):
        super().__init__(("127.0.0.1", 0), Request)
        self.store, self.fault = store, fault
        self.end = store.end(endpoint=f"http://127.0.0.1:{self.server_port}")
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, *_):
        """A client that we have reset may hang up at any point."""

    def __exit__(self, *_):
        self.shutdown()
        self.socket.close()


class Request(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        size = self.headers.get("Transfer-Encoding") == "chunked"
        while size:
            line = self.rfile.readline()
            size = int(line, 16)
            body += line + self.rfile.read(size + 2)
        fault = self.server.fault(self)
        if isinstance(fault, int):
            code = {403: "InvalidAccessKeyId", 503: "SlowDown"}[fault]
            content = f"<Error><Code>{code}</Code><Message>No.</Message></Error>".encode()
            return self.answer(fault, [("Content-Length", len(content))], content)
        if fault != "reset":
            store = http.client.HTTPConnection(self.server.store.server.address)
            store.request(self.command, self.path, body, self.headers)
            reply = store.getresponse()
            content = reply.read()
        if not fault:
            skipped = ("connection", "transfer-encoding")
            headers = {k.lower(): v for k, v in reply.getheaders() if k.lower() not in skipped}
            headers.setdefault("content-length", len(content))
            return self.answer(reply.status, headers.items(), content)
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

    def answer(self, status, headers, content):
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    def log_message(self, *_):
        pass


def test_resets_and_503s_lose_and_double_nothing(work, s3):
    chance, faults = random.Random(503), Counter()

    def fault(_):
        faults[chosen := chance.choice([503, "reset", "lost", *[None] * 12])] += 1
        return chosen

    with Network(s3, fault) as network:
        shop = Shop(work, s3, network.end)
        work.connection(network.end, "-", "back.yaml", name="back")
        for _ in range(3):
            shop.grow()
            work.run("sync", "--strict")
            shop.assert_in_place()
        assert shop.committed() == shop.count and min(faults.values()) > 5


def is_commit(request):
    return request.command == "PUT" and request.path.endswith(".json")


def is_publishing(request):
    return "x-amz-copy-source" in request.headers


@pytest.mark.parametrize("moment, stored", [(is_commit, 4), (is_publishing, 8)])
def test_a_store_that_shuts_in_the_commit_is_exit_3_and_the_next_run_mends_it(
    work, s3, moment, stored
):
    shut = []

    def fault(request):
        if shut == ["soon"] and moment(request):
            shut.append("now")
        return 403 if "now" in shut else None

    with Network(s3, fault) as network:
        shop = Shop(work, s3, network.end)
        shop.grow()
        work.run("sync")
        shop.grow()
        shut.append("soon")
        work.run("sync", code=3)
        assert shop.committed() == stored and s3.ids("log") == [0, 1, 2, 3]
        result = work.run("sync", code=2, error="Check the credentials")
        shut.clear()
        work.run("sync", "--strict")
    shop.assert_in_place()
    assert not s3.files("_culvert/staging") and SECRET not in result.stderr
    assert not any(SECRET.encode() in s3.get(name) for name in s3.files())


@pytest.mark.parametrize("moment", [is_commit, is_publishing])
def test_a_writer_that_stalls_in_its_commit_cannot_undo_a_rivals(work, s3, moment):
    stalled, resumed = threading.Event(), threading.Event()

    def fault(request):
        if moment(request):
            stalled.set()
            resumed.wait()

    with Network(s3, fault) as network:
        shop = Shop(work, s3, network.end)
        shop.grow()
        slow = work.start("sync", env={"CULVERT_HOME": "other"})
        assert stalled.wait(60)
        shop.grow()
        work.connection(shop.database.end, s3.end(partition_by="part"), streams=STREAMS)
        work.run("sync", "--strict")
        resumed.set()
        _, errors = slow.communicate()
    assert slow.returncode == (4 if moment is is_commit else 0), errors
    shop.assert_in_place()
    assert shop.committed() == 8 and not s3.files("_culvert/staging")


def test_of_writers_that_commit_at_once_one_wins_each_stream(work, lake):
    wait = "while not os.path.exists('go'): time.sleep(0.001)"
    source = scripted_source(work, f"records(3); state(n=1)\n{wait}")
    runs = []
    for n, table in enumerate("aaab"):
        defaults = {"read": "incremental", "write": "append", "cursor": "id", "table": table}
        work.connection(
            source.end(), lake.end(), f"{n}.yaml", name=table, defaults=defaults, retries=0
        )
        runs.append(work.start("sync", f"{n}.yaml", env={"CULVERT_HOME": f"home{n}"}))
    wait_until(lambda: len(source.notes("read")) == len(runs))
    work.write("go", "")
    said = [run.communicate()[1] for run in runs]
    codes = [run.returncode for run in runs]
    assert sorted(codes[:3]) == [0, 4, 4] and codes[3] == 0, said
    assert b"another run changed the state" in said[codes.index(4)]
    assert lake.ids("a") == lake.ids("b") == [1, 2, 3] and not lake.files("_culvert/staging")


def test_commit_every_keeps_what_came_before_a_failure(work, local):
    read = """
        for n in range(saved().get("n", 0), 6):
            if n == 4 and ATTEMPT == 0:
                while len(os.listdir("lake/users") if os.path.isdir("lake/users") else []) < 2:
                    time.sleep(0.01)
                fail("no")
            record(id=n); state(n=n + 1)"""
    defaults = {"read": "incremental", "write": "append", "cursor": "id"}
    source = scripted_source(work, read)
    work.connection(source.end(), local.end(), defaults=defaults, commit_every=2, retries=0)
    work.run("sync", code=3)
    work.run("sync", "--strict")
    assert local.ids("users") == list(range(6))


def test_a_missing_bucket_and_a_wrong_key_are_named(work, lake):
    if not lake.config:
        pytest.skip("a folder has neither")
    work.write("t.csv", "id\n1\n")
    missing = lake.end(path=lake.path.replace("bucket-", "missing-"))
    for ends in [("t.csv", missing), (missing, "-")]:
        work.connection(*ends)
        work.run("sync", code=2, error="or correct `path`")
    if type(lake.server).__name__ == "Moto":
        return
    wrong = dict.fromkeys(["AWS_SECRET_ACCESS_KEY", "AZURE_STORAGE_KEY"], "aHVzaC1odXNo")
    for ends in [("t.csv", lake.end()), (lake.end(), "-"), (lake.end("t.parquet"), "-")]:
        work.connection(*ends)
        result = work.run("sync", code=2, error="Check the credentials", env=wrong)
        assert "aHVzaC1odXNo" not in result.stderr
    assert not lake.files()
