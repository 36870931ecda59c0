"""Installs the build into temporary folders, and uses it from there."""

import os
import shutil
import subprocess

import pytest

from harness.programs import BIN, ROOT

BUILD = BIN.parent


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def copy_with(prefix, work, *arguments):
    """Nothing on this PATH can stand in for a program that was not installed."""
    work.run("copy", *arguments, program=prefix / "bin/culvert", env={"PATH": "/nonexistent"})


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after the install, so that nothing can depend on where it went."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("building a .deb needs dpkg-dev")
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, umask=0o022)
    return {path.name.partition("_")[0]: path for path in folder.glob("*.deb")}


def test_installed_programs_find_each_other(prefix, work, sqlite):
    work.write("people.csv", "id,name\n1,Ann\n")
    copy_with(prefix, work, "people.csv", sqlite.end)
    assert sqlite.rows("SELECT id, name FROM people") == [(1, "Ann")]


def test_the_example_connector_builds_against_the_installed_sdk(prefix, work, sqlite):
    example = shutil.copytree(ROOT / "examples/connectors/cpp", work.folder / "example")
    run("cmake", "-S", example, "-B", example / "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    commands = run("cmake", "--build", example / "build", "--verbose")
    assert f"{ROOT}/" not in commands

    work.write("notes.txt", "one\ntwo\n")
    config = work.write("config.json", {"path": "notes.txt"})
    source = f"command:{example}/build/source-lines"
    copy_with(prefix, work, source, sqlite.end, "--source-config", config)
    assert sqlite.count("lines") == 2


def test_installed_headers_include_only_installed_headers(prefix):
    folder = prefix / "include/culvert"
    headers = list(folder.rglob("*.hpp"))
    assert folder / "connectors/sdk/connector.hpp" in headers
    run(os.environ.get("CXX", "c++"), "-std=c++20", "-MM", f"-I{folder}", *headers)


def test_the_package_runs_every_connector(packages, work, sqlite, postgres):
    run("dpkg-deb", "--extract", packages["culvert"], work.folder / "root")
    usr = work.folder / "root/usr"
    work.write("people.csv", "id,name\n1,Ann\n")
    copy_with(usr, work, "people.csv", sqlite.end)
    copy_with(usr, work, sqlite.end, postgres.end, "--exclude", "_airbyte_ab_id")
    copy_with(usr, work, postgres.end, "out.csv")
    assert (work.folder / "out.csv").read_text().splitlines()[1].startswith("1,Ann,")
    assert list(usr.glob("share/man/man1/culvert.1*"))
    assert not (usr / "include").exists()


def test_the_package_depends_on_every_library_that_it_loads(packages, work):
    depends = run("dpkg-deb", "--field", packages["culvert"], "Depends")
    declared = {entry.split()[0] for entry in depends.split(",")}
    # A dependency may be a virtual package.
    installed = run(
        "dpkg-query", "--show", "--showformat=${binary:Package} ${Package} ${Provides}\n"
    )
    names = [line.replace(",", " ").split() for line in installed.splitlines()]
    real = [name for name, *aliases in names if declared.intersection(aliases)]
    provided = {os.path.basename(path) for path in run("dpkg", "--listfiles", *real).split()}
    run("dpkg-deb", "--extract", packages["culvert"], work.folder / "root")
    headers = run("objdump", "--private-headers", *(work.folder / "root/usr/bin").iterdir())
    needed = {line.split()[1] for line in headers.splitlines() if "NEEDED" in line}
    assert "libpq.so.5" in needed
    assert needed <= provided
    assert "RUNPATH" not in headers


def test_packaged_files_belong_to_root_and_are_readable_by_all(packages):
    assert set(packages) == {"culvert", "libculvert-dev"}
    for package in packages.values():
        for line in run("dpkg-deb", "--contents", package).splitlines():
            assert line.split()[0] in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--"), line
            assert line.split()[1] == "root/root", line
