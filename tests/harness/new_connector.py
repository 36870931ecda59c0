"""Follows what `culvert new` tells its user to do."""

import os
import subprocess

from harness.programs import BIN, TIMEOUT_SECONDS


def check_new_connector(work, role, language, env=None):
    written = work.run("new", role, "acme", "--lang", language, "--json").json
    result = subprocess.run(
        written["test"],
        shell=True,
        cwd=work.folder / written["folder"],
        env={**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}", **(env or {})},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert result.returncode == 0 and "Ran 3 tests" in result.stderr, result.stderr
