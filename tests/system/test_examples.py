"""The example connectors that need no further toolchain."""

import json

import pytest

from harness.examples import EXAMPLES, check_lines_source
from harness.programs import BIN, ROOT

SOURCES = {
    "shell": EXAMPLES / "shell/source.sh",
    "python": EXAMPLES / "python/source.py",
    "cpp": BIN / "source-lines",
}
DESTINATION = EXAMPLES / "python/destination.py"


@pytest.mark.parametrize("language", SOURCES)
def test_source(work, sqlite, language):
    check_lines_source(work, sqlite, SOURCES[language])


def test_destination_passes_verify(work):
    work.write("config.json", {"folder": "out"})
    result = work.run("verify", f"command:{DESTINATION}", "--destination", "--config=config.json")
    assert "advice" not in result.stdout


@pytest.mark.parametrize(
    "defaults", [{"write": "overwrite"}, {"read": "incremental", "write": "append"}]
)
def test_destination_holds_each_line_once(work, defaults):
    def stored():
        lines = (work.folder / "out/lines.jsonl").read_text().splitlines()
        return [json.loads(line)["text"] for line in lines]

    source = {"command": str(SOURCES["cpp"]), "config": {"path": "app.log"}}
    destination = {"command": str(DESTINATION), "config": {"folder": "out"}}
    work.connection(source, destination, defaults=defaults)
    for text in ("a\n", "a\nb\n"):
        work.write("app.log", text)
        work.run("sync")
    assert stored() == ["a", "b"]

    (work.folder / "app.log").unlink()
    work.run("sync", code=2, error="cannot read app.log")
    assert stored() == ["a", "b"]


def test_the_guides_source_verifies_as_the_guide_shows(work):
    guide = (ROOT / "docs/writing-connectors.md").read_text()
    work.write("source.py", guide.split("```python\n")[1].split("```")[0]).chmod(0o755)
    work.write("config.json", {"limit": 3})
    report = work.run("verify", "command:./source.py", "--config", "config.json").stdout
    assert f"--config config.json\n{report}$ " in guide
