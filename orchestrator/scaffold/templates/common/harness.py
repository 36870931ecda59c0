"""Runs the connector through `culvert`, which must be on PATH, against the sample API."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

from sample_api import API_KEY, SampleApi

HERE = Path(__file__).resolve().parent
CONNECTOR = f"@key@:{HERE / '@program@'}"


class ConnectorTest(unittest.TestCase):
    def setUp(self) -> None:
        self.api = SampleApi()
        self.api.start()
        self.addCleanup(self.api.server_close)
        self.addCleanup(self.api.shutdown)
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def config(self, api_key: str = API_KEY) -> Path:
        path = self.folder / "config.json"
        path.write_text(json.dumps({"url": self.api.url, "api_key": api_key}))
        return path

    def culvert(self, *arguments: object, succeeds: bool = True) -> str:
        """Returns all that it printed."""
        command = ["culvert", *map(str, arguments)]
        result = subprocess.run(command, cwd=HERE, capture_output=True, text=True)
        self.assertEqual(result.returncode == 0, succeeds, result.stdout + result.stderr)
        return result.stdout + result.stderr
