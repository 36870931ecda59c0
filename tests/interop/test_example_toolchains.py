"""The example sources that need Node.js or Go."""

import os
import subprocess

from harness.examples import EXAMPLES, check_lines_source
from packages import CACHE


def test_node_source(work, sqlite):
    check_lines_source(work, sqlite, EXAMPLES / "node/source.mjs")


def test_go_source(work, sqlite):
    program = work.folder / "source-lines"
    build = ["go", "build", "-buildvcs=false", "-o", program]
    env = {**os.environ, "GOCACHE": str(CACHE / "go")}
    subprocess.run(build, cwd=EXAMPLES / "go", env=env, check=True)
    check_lines_source(work, sqlite, program)
