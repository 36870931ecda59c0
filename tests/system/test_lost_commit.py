"""A destination that dies at its commit without a word: culvert asks it what happened."""

import pytest

from harness.programs import BIN
from harness.scripted import scripted_source

# Stands in front of the real destination, passes on only its first message, and dies.
WRAPPER = """#!/bin/sh
[ "$1" = inspect ] && [ -e unreachable ] && exit 1
[ "$1" = write ] || exec {program} "$@"
{feed} | {program} "$@" | {{ read -r ready; echo "$ready"; cat >/dev/null; }}
{after}
kill -9 $$
"""
EVERYTHING = "cat"
ALL_BUT_COMPLETE = "grep -v COMPLETE"


@pytest.mark.parametrize(
    "feed, after, code, rows, output",
    [
        (EVERYTHING, "", 0, 2, "Synced 2 rows"),
        (ALL_BUT_COMPLETE, "", 1, 0, "killed by SIGKILL"),
        (EVERYTHING, "touch unreachable", 3, 2, "may or may not have happened"),
    ],
)
def test_the_exit_code_tells_what_was_committed(work, warehouse, feed, after, code, rows, output):
    program = BIN / f"culvert-destination-{warehouse.kind}"
    work.write("wrapper.sh", WRAPPER.format(program=program, feed=feed, after=after)).chmod(0o755)
    destination = {"command": "./wrapper.sh", "config": warehouse.config}
    work.connection(scripted_source(work).end(), destination, defaults={"write": "append"})
    work.run("sync", code=code, error=output)
    assert (warehouse.count("users") if "users" in warehouse.tables() else 0) == rows
