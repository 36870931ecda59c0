"""The manual's commands work as printed, and its links lead somewhere."""

import os
import re
import subprocess

import pytest

from harness.programs import BIN, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def follow(page, work):
    """Runs each `$` line, checking its output, and saves each YAML block as culvert.yaml."""
    environment = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
    count = 0
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "yaml":
            work.write("culvert.yaml", block)
        for step in re.split(r"(?m)^\$ ", block)[1:] if language == "console" else []:
            command, _, expected = step.partition("\n")
            result = subprocess.run(
                command,
                shell=True,
                cwd=work.folder,
                env=environment,
                capture_output=True,
                text=True,
            )
            assert (result.returncode, result.stdout, result.stderr) == (0, expected, ""), command
            count += 1
    return count


def test_getting_started(work):
    assert follow(ROOT / "docs" / "getting-started.md", work) > 10


def test_readme(work, postgres):
    (work.folder / "examples").symlink_to(ROOT / "examples")
    assert follow(ROOT / "README.md", work) > 0
    postgres.execute(
        "CREATE TABLE customer (id int PRIMARY KEY, ssn text, modified_date date);"
        "INSERT INTO customer VALUES (1, '000', '2024-01-01')"
    )
    [stream] = work.run("sync", "--json", env={"SHOP_URL": postgres.end}).json["streams"]
    assert stream["inserted"] == 1 and "customer_scd" in stream["tables"]


def test_demo(work):
    environment = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
    output = subprocess.check_output(
        [ROOT / "examples" / "demo" / "run.sh", work.folder], env=environment, text=True
    )
    assert re.search(r"mazda\W+181\W+automatic", output)
    assert re.findall(r"mazda\W+(\d{5}).* (\d) ", output) == [("28050", "0"), ("29400", "1")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()
