"""saas_mocks.py DAY COMMAND... runs a command where Stripe and GitHub are mocks.

It must be started under `unshare --net --mount`, where it is the only host that there is. On the
second day, one record of each has changed and one is new.
"""

import json
import os
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

HOSTS = ["api.stripe.com", "api.github.com"]
DAY = int(sys.argv[1])
NOW = int(time.time())


def stripe(path, query):
    def customer(number, name):
        address = {"city": f"city {number}"}
        return {"id": f"cus_{number}", "name": name, "created": NOW - 9000, "address": address}

    def event(record):
        return {"type": "customer.updated", "created": NOW - 5, "data": {"object": record}}

    rows = []
    if path == "/v1/customers":
        rows = [customer(number, "old") for number in range(3)]
    elif path == "/v1/events" and DAY == 2 and "customer.updated" in query.get("types[]", []):
        rows = [event(customer(0, "changed")), event(customer(3, "new"))]
    first, last = (int(query.get(f"created[{end}]", [0])[0]) for end in ("gte", "lte"))
    rows = [row for row in rows if first <= row["created"] <= (last or NOW)]
    if "starting_after" in query:
        rows = rows[2:]
    return {"object": "list", "data": rows[:2], "has_more": len(rows) > 2}


def github(path, query):
    if path == "/rate_limit":
        allowance = {"limit": 5000, "remaining": 5000, "reset": NOW + 3600}
        return {"resources": {"core": allowance, "graphql": allowance}}
    if path == "/repos/acme/shop":
        return {"id": 1, "full_name": "acme/shop", "default_branch": "main"}
    issues = {number: ("old", number + 1) for number in range(3)}
    if DAY == 2:
        issues |= {0: ("changed", 8), 3: ("new", 9)}
    rows = [
        {"id": key, "title": title, "updated_at": f"2024-01-0{day}T00:00:00Z", "user": {"id": 7}}
        for key, (title, day) in issues.items()
    ]
    since = query.get("since", [""])[0]
    return sorted((r for r in rows if r["updated_at"] >= since), key=lambda r: r["updated_at"])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, query = urlsplit(self.path), {}
        for name, value in parse_qsl(url.query):
            query.setdefault(name, []).append(value)
        answer = (stripe if self.headers["Host"] == HOSTS[0] else github)(url.path, query)
        self.send_response(200 if self.headers["Authorization"].endswith(" hush-hush") else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


def shell(command):
    subprocess.run(command, shell=True, check=True, capture_output=True)


Path("hosts").write_text(f"127.0.0.1 localhost {' '.join(HOSTS)}\n")
shell("ip link set lo up && mount --bind hosts /etc/hosts")
shell(
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock"
    f" -addext subjectAltName=DNS:{',DNS:'.join(HOSTS)} -keyout mock.key -out mock.crt"
)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("mock.crt", "mock.key")
server = ThreadingHTTPServer(("127.0.0.1", 443), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
# Older versions of the CDK ignore the variable.
os.environ["REQUESTS_CA_BUNDLE"] = os.path.abspath("mock.crt")
for bundle in Path(".culvert/venvs").glob("*/lib/*/site-packages/certifi/cacert.pem"):
    subprocess.run(["mount", "--bind", "mock.crt", bundle], check=True)
sys.exit(subprocess.call(sys.argv[2:]))
