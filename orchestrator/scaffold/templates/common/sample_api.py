"""A small API to develop against. It wants a key, gives pages, and is sometimes busy."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

API_KEY = "sample-key"
PAGE_SIZE = 2


class SampleApi(ThreadingHTTPServer):
    def __init__(self, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.items: list[dict[str, Any]] = [
            {"id": n, "name": f"item {n}", "updated_at": f"2024-01-0{n}T00:00:00Z"}
            for n in range(1, 6)
        ]
        self.received: list[dict[str, Any]] = []
        # How many of the next requests get "429 Too Many Requests".
        self.refusals = 0

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: SampleApi

    def do_GET(self) -> None:
        """/items?updated_since=TIME&page=TOKEN gives the oldest changes first."""
        if self.refuses("/items"):
            return
        query = dict(parse_qsl(urlsplit(self.path).query))
        start = query.get("page") or query.get("updated_since", "")
        items = [item for item in sorted(self.server.items, key=place) if place(item) >= start]
        following = place(items[PAGE_SIZE]) if len(items) > PAGE_SIZE else None
        self.reply(200, {"data": items[:PAGE_SIZE], "next_page": following})

    def do_POST(self) -> None:
        """/records takes a list of {"stream": NAME, "data": RECORD}."""
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.refuses("/records"):
            self.server.received += json.loads(body)
            self.reply(200, {})

    def refuses(self, path: str) -> bool:
        if self.headers["Authorization"] != f"Bearer {API_KEY}":
            self.reply(401, {"error": "wrong key"})
        elif urlsplit(self.path).path != path:
            self.reply(404, {"error": "no such path"})
        elif self.server.refusals > 0:
            self.server.refusals -= 1
            self.reply(429, {"error": "slow down"})
        else:
            return False
        return True

    def reply(self, status: int, content: dict[str, Any]) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        if status == 429:
            self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_: Any) -> None:
        pass


def place(item: dict[str, Any]) -> str:
    return f"{item['updated_at']} {item['id']:010}"


if __name__ == "__main__":
    api = SampleApi(8765)
    print(f"Serving {api.url}, for the key {API_KEY}", flush=True)
    api.serve_forever()
