import contextlib
import os
import socket
import sys

import pytest

if [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))]:
    pytest.exit("these tests must have no network; run ./dev test tests/lake")
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
sys.path.append(os.environ["CULVERT_ARROW"])

from stores import Azurite, Folder, Minio, Moto  # noqa: E402

SERVERS = {"s3": Minio if "CULVERT_MINIO" in os.environ else Moto}
if "CULVERT_AZURITE" in os.environ:
    SERVERS["az"] = Azurite


@pytest.fixture(scope="session")
def cloud(tmp_path_factory):
    """Gives the server of a scheme, which it starts at first use."""
    started = {}
    with contextlib.ExitStack() as stack:

        def server_of(scheme):
            if scheme not in started:
                folder = tmp_path_factory.mktemp(scheme)
                started[scheme] = stack.enter_context(SERVERS[scheme](folder))
            return started[scheme]

        yield server_of


@pytest.fixture
def local(work):
    return Folder(work)


@pytest.fixture
def s3(work, cloud):
    return cloud("s3").bucket(work)


@pytest.fixture(params=["local", *SERVERS])
def lake(request, work, cloud):
    """An empty place for files, in each kind of store."""
    if request.param == "az" and request.module.__name__ != "test_lake_source":
        pytest.skip("Arrow's Azure client stalls on Azurite's listing of a manifest's folder")
    return Folder(work) if request.param == "local" else cloud(request.param).bucket(work)
