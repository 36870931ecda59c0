import unittest

from harness import CONNECTOR, ConnectorTest
from sample_api import API_KEY


class DestinationTest(ConnectorTest):
    def sync(self, api_key: str = API_KEY, succeeds: bool = True) -> str:
        people = self.folder / "people.jsonl"
        people.write_text("".join(f'{{"id": {number}}}\n' for number in range(250)))
        options = ["--destination-config", self.config(api_key), "--write", "append"]
        return self.culvert("copy", people, CONNECTOR, *options, succeeds=succeeds)

    def test_it_passes_verify(self) -> None:
        self.culvert("verify", CONNECTOR, "--destination", "--config", self.config())

    def test_it_outlasts_a_busy_api_and_sends_every_record(self) -> None:
        self.api.refusals = 1
        self.sync()
        self.assertEqual([each["data"]["id"] for each in self.api.received], list(range(250)))

    def test_a_wrong_key_fails_the_run(self) -> None:
        self.assertIn("api_key", self.sync("wrong", succeeds=False))


if __name__ == "__main__":
    unittest.main()
