"""A low-code manifest against a paged API whose refresh tokens are good for one use."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from harness.new_connector import check_new_connector
from harness.programs import wait_until
from packages import HERE, pinned_environment

PAGES = 3


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api = self.server
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        with api.lock:
            if form["refresh_token"] != [f"refresh-{api.generation}"]:
                return self.reply(400, {"error": "invalid_grant"})
            api.generation += 1
            tokens = {f"{kind}_token": f"{kind}-{api.generation}" for kind in ("access", "refresh")}
        self.reply(200, {**tokens, "expires_in": 3600})

    def do_GET(self):
        api = self.server
        if self.headers["Authorization"] != f"Bearer access-{api.generation}":
            return self.reply(401, {"error": "expired"})
        page = int(parse_qs(urlsplit(self.path).query).get("page", ["1"])[0])
        if page == 2 and not api.resume.is_set():
            api.stalled.set()
            api.resume.wait()
            return
        orders = [{"id": page * 10 + i} for i in range(2)]
        self.reply(200, {"orders": orders, "next": page + 1 if page < PAGES else None})

    def reply(self, status, content):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def api():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.generation = 0
        server.lock = threading.Lock()
        server.stalled, server.resume = threading.Event(), threading.Event()
        server.resume.set()
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.resume.set()
        server.shutdown()


def connect(work, api, destination):
    credentials = {"client_secret": "hush-hush", "refresh_token": "refresh-0"}
    work.write("secrets.json", {"credentials": credentials})
    source = {
        "manifest": str(HERE / "orders.yaml"),
        "env": pinned_environment("airbyte-cdk"),
        "config": {"url": f"http://127.0.0.1:{api.server_port}"},
        "config_file": "secrets.json",
    }
    work.connection(source, destination.end)


def saved(work):
    return json.loads((work.folder / "secrets.json").read_text())


def expire_access_token(work):
    settings = saved(work)
    settings["credentials"]["token_expiry_date"] = "2001-01-01T00:00:00+00:00"
    work.write("secrets.json", settings)


def test_a_token_rotated_before_a_crash_serves_the_next_run(work, api, sqlite):
    connect(work, api, sqlite)
    assert "orders" in work.run("discover").stdout
    api.resume.clear()
    with open(work.folder / "log", "wb") as log:
        crashing = work.start("sync", stderr=log)
    try:
        wait_until(lambda: api.stalled.is_set() or crashing.poll() is not None)
        assert crashing.poll() is None, (work.folder / "log").read_text()
        wait_until(lambda: saved(work)["credentials"]["refresh_token"] == "refresh-1")
    finally:
        crashing.kill()
        crashing.communicate()
    api.resume.set()

    expire_access_token(work)
    result = work.run("sync", "--verbose")
    assert sqlite.column("SELECT id FROM orders ORDER BY id") == [10, 11, 20, 21, 30, 31]
    assert list(saved(work)) == ["credentials"]
    assert saved(work)["credentials"]["refresh_token"] == "refresh-2"
    for secret in ("hush-hush", "refresh-1", "refresh-2"):
        assert secret not in result.stderr + result.stdout


def test_a_spent_token_fails_the_run_and_keeps_the_table(work, api, sqlite):
    connect(work, api, sqlite)
    work.run("sync")
    expire_access_token(work)
    api.generation += 1
    assert work.run("sync", code=None, error="400").code in (1, 2)
    assert sqlite.count("orders") == 2 * PAGES


def test_a_new_manifest_passes_its_own_test(work):
    env = {**pinned_environment("airbyte-cdk"), "CULVERT_HOME": str(work.folder / ".culvert")}
    check_new_connector(work, "source", "manifest", env)
