import pytest

from packages import CULVERT_VENVS


@pytest.fixture(autouse=True)
def no_telemetry(monkeypatch):
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    monkeypatch.setenv("AIRBYTE_OFFLINE_MODE", "1")


@pytest.fixture(autouse=True)
def lazy_bytecode(monkeypatch):
    """Compiling whole packages takes minutes, and the tests import little of them."""
    monkeypatch.setenv("PIP_COMPILE", "0")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture
def work(work):
    """Each test has its own Culvert home, but all share the virtualenvs in it."""
    CULVERT_VENVS.mkdir(parents=True, exist_ok=True)
    home = work.folder / ".culvert"
    home.mkdir(mode=0o700)
    (home / "venvs").symlink_to(CULVERT_VENVS)
    return work
