"""`culvert new`. The languages other than Python are among the third-party tests."""

import pytest

from harness.new_connector import check_new_connector


@pytest.mark.parametrize("role", ["source", "destination"])
def test_a_new_connector_passes_its_own_test(work, role):
    check_new_connector(work, role, "python")


def test_it_writes_only_into_a_new_folder(work):
    work.write("source-acme/source.py", "mine")
    work.run("new", "source", "acme", code=2, error="source-acme exists")
    assert (work.folder / "source-acme/source.py").read_text() == "mine"
    work.run("new", "source", "../up", code=2, error="Use letters, digits")
    work.run("new", "destination", "a", "--lang=manifest", code=2, error="can only be a source")
    work.run("new", "source", "a", "--lang=perl", code=2, error="go, manifest, node or python")
    assert [path.name for path in work.folder.iterdir()] == ["source-acme"]
