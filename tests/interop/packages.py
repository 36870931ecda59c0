"""Third-party packages at pinned versions, installed on first use and kept in the cache.

pins/NAME.txt is the `pip freeze` of a virtualenv that holds the package NAME and nothing else.
"""

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness.programs import BIN

HERE = Path(__file__).parent
CACHE = Path(os.environ.get("CULVERT_CACHE", BIN.parent)) / "interop"
# Where culvert's own `pypi:` installs go.
CULVERT_VENVS = CACHE / "venvs"


def pins(name):
    return HERE / "pins" / f"{name}.txt"


def requirement(name, pinned_with=None):
    lines = pins(pinned_with or name).read_text().split()
    return next(line for line in lines if line.startswith(f"{name}=="))


@contextlib.contextmanager
def unless_current(key, pin_file):
    """Gives whether `key` must be installed, and notes it as current if the block succeeds."""
    CULVERT_VENVS.mkdir(parents=True, exist_ok=True)
    stamp = CACHE / f"{key}.stamp"
    wanted = f"{CACHE} {sys.version}\n{pin_file.read_text()}"
    with open(CACHE / f"{key}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield not stamp.exists() or stamp.read_text() != wanted
        stamp.write_text(wanted)


def virtualenv(name):
    """The bin folder of a virtualenv with the package `name`."""
    folder = CACHE / name
    with unless_current(name, pins(name)) as stale:
        if stale:
            subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
            pip = [folder / "bin/pip", "install", "--quiet", "--no-deps", "-r", pins(name)]
            subprocess.run(pip, check=True)
    return folder / "bin"


def pinned_environment(name):
    """The `env:` of an end under which culvert installs the package `name` as pinned."""
    with unless_current(f"culvert-{name}", pins(name)) as stale:
        for folder in CULVERT_VENVS.glob(f"{name}-{'[0-9a-f]' * 8}") if stale else ():
            shutil.rmtree(folder)
    return {"CULVERT_PYTHON": sys.executable, "PIP_CONSTRAINT": str(pins(name))}


def pypi(name, **config):
    """An end of a connection."""
    return {"pypi": requirement(name), "env": pinned_environment(name), "config": config}


def node_modules(name):
    """The node_modules of the npm project in the folder `name` beside this file."""
    folder = CACHE / name
    with unless_current(name, HERE / name / "package-lock.json") as stale:
        if stale:
            shutil.copytree(HERE / name, folder, dirs_exist_ok=True)
            npm = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
            subprocess.run([*npm, "--no-update-notifier"], cwd=folder, check=True)
    return folder / "node_modules"
