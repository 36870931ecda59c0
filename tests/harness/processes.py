"""What /proc says of the programs that a test has started."""

import contextlib
from pathlib import Path


def command_lines(folder):
    """Of the live processes that work in `folder`, by process id."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (entry / "cwd").readlink() == folder:
                found[int(entry.name)] = (entry / "cmdline").read_text().split("\0")
    return found


def is_unlocked(path):
    """A killed process keeps its locks for a moment after it has left /proc's listing."""
    return not path.exists() or f":{path.stat().st_ino} " not in Path("/proc/locks").read_text()
