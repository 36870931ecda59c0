"""The example sources and the new connectors that need Node.js or Go."""

import os
import subprocess

import pytest

from harness.examples import EXAMPLES, check_lines_source
from harness.new_connector import check_new_connector
from packages import CACHE


def test_node_source(work, sqlite):
    check_lines_source(work, sqlite, EXAMPLES / "node/source.mjs")


def test_go_source(work, sqlite):
    program = work.folder / "source-lines"
    build = ["go", "build", "-buildvcs=false", "-o", program]
    env = {**os.environ, "GOCACHE": str(CACHE / "go")}
    subprocess.run(build, cwd=EXAMPLES / "go", env=env, check=True)
    check_lines_source(work, sqlite, program)


@pytest.mark.parametrize("role", ["source", "destination"])
@pytest.mark.parametrize("language", ["node", "go"])
def test_a_new_connector_passes_its_own_test(work, language, role):
    check_new_connector(work, role, language, {"GOCACHE": str(CACHE / "go")})
