"""A copy of Airbyte's registry and Meltano Hub on loopback, which can be made to misbehave."""

import io
import json
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from harness.programs import public_data

INDEX = "airbyte/registries/v0/oss_registry.json"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        # As a proxy, it is asked for whole URLs.
        path = urlsplit(self.path).path.lstrip("/")
        self.server.requests.append(path)
        file = self.server.folder / path
        if fault := self.server.faults.get(path):
            fault(self)
        elif file.is_file():
            self.reply(200, file.read_bytes())
        else:
            self.reply(404)

    def reply(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Mirror(ThreadingHTTPServer):
    """`faults` has, by path, functions that answer in place of the file."""

    def __init__(self, work):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = work.folder / "mirror"
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.faults = [], {}
        shutil.copytree(public_data("airbyte-registry"), self.folder / "airbyte")
        shutil.copytree(public_data("meltano-hub"), self.folder / "hub")
        work.env["CULVERT_AIRBYTE_REGISTRY"] = f"{self.url}/airbyte"
        work.env["CULVERT_MELTANO_HUB"] = f"{self.url}/hub"
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients give up on the faults."""

    def read(self, path):
        return json.loads((self.folder / path).read_bytes())

    def write(self, path, content):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def publish(self, name, version, settings=None, **fields):
        """Makes this the latest version of an Airbyte source, and returns its folder."""
        entry = {
            "dockerRepository": f"airbyte/source-{name}",
            "dockerImageTag": version,
            "spec": {"connectionSpecification": {"type": "object", **(settings or {})}},
            **fields,
        }
        index = self.read(INDEX)
        others = [e for e in index["sources"] if e["dockerRepository"] != entry["dockerRepository"]]
        self.write(INDEX, {**index, "sources": [*others, entry]})
        folder = f"airbyte/metadata/airbyte/source-{name}/{version}"
        self.write(f"{folder}/oss.json", entry)
        return folder

    def publish_package(self, name, version, settings=None, **fields):
        pypi = {"pypi": {"enabled": True, "packageName": f"airbyte-source-{name}"}}
        self.publish(name, version, settings, language="python", remoteRegistries=pypi, **fields)

    def publish_manifest(self, name, manifest, cdk, settings=None, components=None):
        image = {"baseImage": f"docker.io/airbyte/source-declarative-manifest:{cdk}@sha256:0"}
        folder = self.publish(
            name, "1.0.0", settings, language="manifest-only", connectorBuildOptions=image
        )
        self.write(f"{folder}/manifest.yaml", manifest)
        if components:
            self.write(f"{folder}/components.zip", zipped(components))
        return folder


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return content.getvalue()
