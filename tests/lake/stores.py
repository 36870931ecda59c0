"""Places for files: a folder, and buckets on throwaway servers on loopback."""

import base64
import io
import os
import socket
import subprocess
import sys

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq

from harness.postgres import free_port
from harness.programs import wait_until

KEY_ID, SECRET = "culvert-key", "culvert-secret-key"


class Place:
    def __init__(self, system, root, path, **config):
        self.system, self.root, self.path = system, root, path
        self.config = config

    def end(self, below="", **config):
        return {"connector": "lake", "config": {"path": self.path + below, **self.config, **config}}

    def put(self, name, content, **options):
        """Writes text or bytes as they are, and anything else as Parquet."""
        if not isinstance(content, str | bytes):
            buffer = io.BytesIO()
            pq.write_table(pa.table(content), buffer, **options)
            content = buffer.getvalue()
        if self.system.type_name == "local":
            self.system.create_dir(os.path.dirname(self.root + name))
        with self.system.open_output_stream(self.root + name, compression=None) as file:
            file.write(content if isinstance(content, bytes) else content.encode())

    def get(self, name):
        with self.system.open_input_file(self.root + name) as file:
            return file.read()

    def delete(self, name):
        self.system.delete_file(self.root + name)

    def files(self, below=""):
        folder = (self.root + below).rstrip("/")
        found = self.system.get_file_info(pyarrow.fs.FileSelector(folder, True, True))
        return sorted(info.path.removeprefix(self.root) for info in found if info.is_file)

    def rows(self, stream):
        """What a reader that globs the folder gets, without the folders' fields."""
        tables = [pq.read_table(pa.BufferReader(self.get(name))) for name in self.files(stream)]
        return [row for table in tables for row in table.to_pylist()]

    def ids(self, stream="t"):
        return sorted(row["id"] for row in self.rows(stream))


class Folder(Place):
    def __init__(self, work):
        super().__init__(pyarrow.fs.LocalFileSystem(), f"{work.folder}/lake/", "lake/")


class Server:
    def __init__(self, folder):
        self.folder, self.port, self.buckets = folder, free_port(), 0
        self.address = f"127.0.0.1:{self.port}"

    def __enter__(self):
        command, environment = self.launch()
        with open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen(
                command, env=os.environ | environment, cwd=self.folder, stdout=log, stderr=log
            )
        wait_until(self.answers)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def bucket(self, work):
        self.buckets += 1
        name, system = f"bucket-{self.buckets}", self.connect()
        system.create_dir(name)
        work.env |= self.credentials
        place = Place(
            system,
            f"{name}/lake/",
            f"{self.scheme}://{name}/lake/",
            endpoint=f"http://{self.address}",
        )
        place.server = self
        return place


class S3(Server):
    scheme = "s3"
    credentials = {
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
    }

    def connect(self):
        return pyarrow.fs.S3FileSystem(
            access_key=KEY_ID,
            secret_key=SECRET,
            region="us-east-1",
            endpoint_override=f"http://{self.address}",
            allow_bucket_creation=True,
            allow_delayed_open=True,
            retry_strategy=pyarrow.fs.AwsDefaultS3RetryStrategy(10),
        )


class Moto(S3):
    """An emulator, which checks no credentials."""

    def launch(self):
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(self.port)]
        return command, {"PYTHONPATH": os.environ["CULVERT_S3"]}


class Minio(S3):
    def launch(self):
        settings = {"ROOT_USER": KEY_ID, "ROOT_PASSWORD": SECRET, "UPDATE": "off", "BROWSER": "off"}
        command = [os.environ["CULVERT_MINIO"], "server", "--address", self.address]
        command += ["--certs-dir", "certs", "data"]
        return command, {f"MINIO_{name}": value for name, value in settings.items()}


class Azurite(Server):
    scheme = "az"
    key = base64.b64encode(SECRET.encode()).decode()
    credentials = {"AZURE_STORAGE_ACCOUNT": "culvert", "AZURE_STORAGE_KEY": key}

    def launch(self):
        command = [os.environ["CULVERT_AZURITE"], "--blobHost", "127.0.0.1", "--blobPort"]
        command += [str(self.port), "--silent", "--disableTelemetry", "--skipApiVersionCheck"]
        return [*command, "--inMemoryPersistence"], {"AZURITE_ACCOUNTS": f"culvert:{self.key}"}

    def connect(self):
        places = {f"{kind}_storage_authority": self.address for kind in ("blob", "dfs")}
        schemes = {f"{kind}_storage_scheme": "http" for kind in ("blob", "dfs")}
        return pyarrow.fs.AzureFileSystem("culvert", account_key=self.key, **places, **schemes)
