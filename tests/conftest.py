import pytest

pytest.register_assert_rewrite("harness")

from harness.databases import DESTINATIONS, Duckdb, Mysql, Postgres, Sqlite  # noqa: E402
from harness.mirror import Mirror  # noqa: E402
from harness.mysql import MysqlServer  # noqa: E402
from harness.mysql_source import logging_server  # noqa: E402
from harness.postgres import Server  # noqa: E402
from harness.programs import Workspace  # noqa: E402
from harness.sources import drop_slots  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        if "server" in item.fixturenames or "postgres" in parameters:
            item.add_marker("postgres")
        if {"mysql_server", "origin_server"} & set(item.fixturenames) or "mysql" in parameters:
            item.add_marker("mysql")


def pytest_generate_tests(metafunc):
    """A test with a `warehouse` runs on every destination that has what the test `requires`."""
    if "warehouse" not in metafunc.fixturenames or hasattr(metafunc.module, "warehouse"):
        return
    needs = [need for mark in metafunc.definition.iter_markers("requires") for need in mark.args]
    kinds = [kind for kind, database in DESTINATIONS.items() if all(map(database.has, needs))]
    metafunc.parametrize("warehouse", kinds, indirect=True)


@pytest.fixture(scope="session")
def server():
    """Shared by all the tests of one worker. A test that stops a server starts its own."""
    with Server() as running:
        yield running


@pytest.fixture
def source(server):
    """A second PostgreSQL database, to read from."""
    database = Postgres(server)
    yield database
    drop_slots(database)
    database.drop()


@pytest.fixture
def work(tmp_path, request):
    workspace = Workspace(tmp_path)
    if request.node.get_closest_marker("changes_schemas"):
        workspace.sync_options = ["--accept=schema_changed"]
    return workspace


@pytest.fixture
def mirror(work):
    running = Mirror(work)
    yield running
    running.stop()


@pytest.fixture
def postgres(server):
    database = Postgres(server)
    yield database
    database.drop()


@pytest.fixture
def sqlite(tmp_path):
    return Sqlite(tmp_path / "warehouse.db")


@pytest.fixture(scope="session")
def mysql_server():
    with MysqlServer() as running:
        yield running


@pytest.fixture
def mysql(mysql_server):
    database = Mysql(mysql_server)
    yield database
    database.drop()


@pytest.fixture(scope="session")
def origin_server():
    with logging_server() as running:
        yield running


@pytest.fixture
def origin(origin_server):
    """A MariaDB or MySQL database to read from, on a server with a binary log."""
    database = Mysql(origin_server)
    yield database
    database.drop()


@pytest.fixture
def duckdb(tmp_path):
    return Duckdb(tmp_path / "warehouse.duckdb")


@pytest.fixture
def warehouse(request):
    """Each database destination in turn."""
    return request.getfixturevalue(request.param)


def pytest_make_parametrize_id(val, argname):
    # Every worker must find the same names, and packed bytes hold the time of their packing.
    return argname if isinstance(val, bytes) else None
