"""`./dev test released` builds the last release, and names its folder in CULVERT_RELEASED."""

import os
from pathlib import Path

import pytest

from harness.programs import Workspace


@pytest.fixture(scope="session")
def release():
    """The released source tree, with its programs in bin/."""
    return Path(os.environ["CULVERT_RELEASED"])


@pytest.fixture
def old(release, work):
    """The folder of `work`, with the released programs."""
    return Workspace(work.folder, release / "bin")
