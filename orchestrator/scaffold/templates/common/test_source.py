import sqlite3
import unittest
from contextlib import closing

from harness import CONNECTOR, ConnectorTest
from sample_api import API_KEY


class SourceTest(ConnectorTest):
    def sync(self, api_key: str = API_KEY, succeeds: bool = True) -> str:
        options = ["--source-config", self.config(api_key), "--read", "incremental"]
        return self.culvert("copy", CONNECTOR, self.folder / "out.db", *options, succeeds=succeeds)

    def names(self) -> list[str]:
        with closing(sqlite3.connect(self.folder / "out.db")) as database:
            return [name for (name,) in database.execute("SELECT name FROM items ORDER BY id")]

    def test_it_passes_verify(self) -> None:
        self.culvert("verify", CONNECTOR, "--config", self.config())

    def test_it_outlasts_a_busy_api_and_then_reads_only_changes(self) -> None:
        self.api.refusals = 1
        self.sync()
        self.assertEqual(self.names(), [item["name"] for item in self.api.items])

        self.api.items[0].update(name="changed", updated_at="2024-02-01T00:00:00Z")
        self.api.items[1].update(name="changed without a new time")
        self.sync()
        self.assertEqual(self.names()[:2], ["changed", "item 2"])

    def test_a_wrong_key_fails_the_run(self) -> None:
        self.assertIn("api_key", self.sync("wrong", succeeds=False))


if __name__ == "__main__":
    unittest.main()
