"""Installs by uv, from wheels made here."""

import os
import sys

import pytest

from harness.wheels import wheel
from packages import virtualenv


@pytest.fixture(autouse=True)
def uv(work):
    (work.folder / ".culvert/venvs").unlink()
    work.env |= {
        "PATH": f"{virtualenv('uv')}:{os.environ['PATH']}",
        "CULVERT_INSTALLER": "uv",
        "CULVERT_PYTHON": sys.executable,
        "UV_OFFLINE": "1",
        "UV_NO_CACHE": "1",
        "UV_FIND_LINKS": "wheels",
    }


def test_uv_installs_overrides_and_keeps_to_the_lock(work, sqlite):
    wheel(work, "acme", ["source-acme"], requires_dist="helper==9")
    wheel(work, "helper", version="2")
    work.write("app.log", "a\n")
    end = {"pypi": "acme", "config": {"path": "app.log"}}
    work.connection(end, sqlite.end)
    work.run("install", code=2, error="it needs helper==9")

    work.connection({**end, "overrides": ["helper"]}, sqlite.end)
    assert work.run("install", "--json").json["source"]["packages"] == ["acme==1.0", "helper==2"]
    wheel(work, "helper", version="3")
    work.run("sync", env={"CULVERT_HOME": "elsewhere"})
    assert sqlite.count("lines") == 1
    [helper] = work.folder.glob("elsewhere/venvs/*/lib/*/site-packages/helper-*")
    assert helper.name == "helper-2.dist-info"
    assert (helper / "INSTALLER").read_text().strip() == "uv"
