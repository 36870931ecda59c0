import pytest

pytest.register_assert_rewrite("harness")

from harness.databases import Postgres, Sqlite  # noqa: E402
from harness.postgres import Server  # noqa: E402
from harness.programs import Workspace  # noqa: E402


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def postgres(server):
    database = Postgres(server)
    yield database
    database.drop()


@pytest.fixture
def sqlite(tmp_path):
    return Sqlite(tmp_path / "warehouse.db")


@pytest.fixture(params=["sqlite", "postgres"])
def warehouse(request):
    """Each database destination in turn."""
    return request.getfixturevalue(request.param)
