"""Runs culvert and the bundled connectors as a user would."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("CULVERT_BIN", ROOT / "build" / "bin"))
TIMEOUT_SECONDS = 600 if "CULVERT_SANITIZED" in os.environ else 180

measures_memory = pytest.mark.skipif(
    "CULVERT_SANITIZED" in os.environ, reason="sanitizers need memory of their own"
)


def public_data(name):
    """A folder of public test data, which is not part of this repository."""
    folder = Path(os.environ.get("CULVERT_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if not folder.exists():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"the public data set {name} is absent; set CULVERT_TEST_DATA")
    return folder


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def warnings(self):
        """The codes in the result of a run with --json."""
        return [warning["code"] for warning in self.json["warnings"]]

    def messages(self, kind):
        """A connector's messages of one type."""
        lines = (json.loads(line) for line in self.stdout.split("\n") if line)
        return [message for message in lines if message["type"] == kind]


class Workspace:
    """A folder in which commands run."""

    def __init__(self, folder, programs=BIN):
        self.folder = folder
        self.programs = programs
        self.sync_options = []
        # No test may reach for the public registries.
        self.env = {"CULVERT_AIRBYTE_REGISTRY": "no-mirror", "CULVERT_MELTANO_HUB": "no-mirror"}

    def write(self, name, content):
        """Writes text or bytes as they are, and anything else as JSON."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def connection(self, source, destination, file="culvert.yaml", **settings):
        content = {"name": "test", "source": source, "destination": destination, **settings}
        return self.write(file, yaml.safe_dump(content, sort_keys=False))

    def start(self, *arguments, program="culvert", env=None, **options):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PG", "CULVERT_"))}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        if arguments[:1] in (("sync",), ("copy",)):
            arguments = (*arguments, *self.sync_options)
        return subprocess.Popen(
            [self.programs / program, *map(str, arguments)],
            cwd=self.folder,
            env={**inherited, **self.env, **(env or {})},
            **{**pipes, **options},
        )

    def run(self, *arguments, code=0, error=None, stdin=b"", **options):
        """Runs to the end, then checks the exit code and that the output holds `error`."""
        process = self.start(*arguments, **options)
        try:
            output = process.communicate(
                stdin if isinstance(stdin, bytes) else stdin.encode(), TIMEOUT_SECONDS
            )
        finally:
            process.kill()
        result = Result(process.returncode, *(text.decode(errors="replace") for text in output))
        report = f"exit {result.code}\n{result.stdout[-3000:]}\n{result.stderr[-3000:]}"
        assert code is None or result.code == code, report
        assert error is None or error in result.stderr + result.stdout, report
        return result

    def connector(self, name, command, *flags, config, catalog=None, state=None, **options):
        """Runs a bundled connector, such as "source-file", without the orchestrator."""
        arguments = [command, *flags]
        for option, content in (("config", config), ("catalog", catalog), ("state", state)):
            if content is not None:
                arguments += [f"--{option}", self.write(f".{name}/{option}.json", content)]
        return self.run(*arguments, program=f"culvert-{name}", **options)
