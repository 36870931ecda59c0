"""A registry that misbehaves gives a clear error, and leaves the cache whole."""

import json
import time

import pytest

from harness.mirror import INDEX, zipped
from harness.wheels import OFFLINE, wheel

MANIFEST = "streams: []\nspec: {connection_specification: {title: remote}}\n"
WITH_CODE = MANIFEST + "definitions: {x: {class_name: components.X}}\n"


def stall(handler):
    handler.reply(200, b"{", length=100)
    handler.rfile.read(1)


def without_end(handler):
    handler.reply(200, length=1 << 40)
    while True:
        handler.wfile.write(b" " * (1 << 20))


FAULTS = {
    "failing": (lambda handler: handler.reply(503), "HTTP status 503"),
    "forbidden": (lambda handler: handler.reply(403), "HTTP status 403"),
    "slow": (stall, "Operation too slow"),
    "cut": (lambda handler: handler.reply(200, b'{"sources": [', 999), "bytes remaining to read"),
    "page": (lambda handler: handler.reply(200, b"<html>Log in</html>"), "it is not JSON"),
    "other": (lambda handler: handler.reply(200, b'{"sources": 1}'), 'no list of "sources"'),
    "endless": (without_end, "it is larger than 64 MiB"),
    "to a file": (lambda handler: handler.reply(302, Location="file:///etc/passwd"), '"file"'),
}


def cache(work):
    return {path: path.read_bytes() for path in work.folder.glob(".culvert/registry/*")}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_bad_index_is_named_and_changes_nothing(work, mirror, kind):
    work.run("spec", "airbyte:faker")
    before = cache(work)
    mirror.faults[INDEX], error = FAULTS[kind]
    work.connection({"airbyte": "faker"}, "out.db")
    env = {"CULVERT_FETCH_TIMEOUT": "1s"}
    result = work.run("install", "--upgrade", env=env, code=1, error=error)
    assert f"{mirror.url}/{INDEX}" in result.stderr
    assert cache(work) == before
    work.run("spec", "airbyte:stripe")


def test_a_registry_that_is_down_is_named_and_an_old_index_serves(work, mirror):
    work.run("spec", "airbyte:faker")
    mirror.stop()
    work.run("spec", "meltano:tap-csv", code=1, error="Meltano Hub: cannot fetch http://127.0.0.1")
    for receipt in work.folder.glob(".culvert/registry/*.json"):
        old = {**json.loads(receipt.read_text()), "fetched_at": int(time.time() - 90_000) * 1000}
        receipt.write_text(json.dumps(old))
    result = work.run("spec", "airbyte:stripe", error="using the index of Airbyte's registry from")
    assert "account_id" in result.stdout


def test_a_passing_failure_is_retried(work, mirror):
    mirror.faults[INDEX] = lambda handler: (mirror.faults.clear(), handler.reply(502))
    work.run("spec", "airbyte:faker")
    assert mirror.requests == [INDEX, INDEX]


def test_a_proxy_is_used_and_a_password_stays_out_of_sight(work, mirror):
    work.env["CULVERT_AIRBYTE_REGISTRY"] = "http://me:swordfish@127.0.0.1:1/airbyte"
    assert "swordfish" not in work.run("spec", "airbyte:faker", code=1, error="fetch").stderr
    work.run(
        "spec", "airbyte:faker", env={"http_proxy": mirror.url, "no_proxy": "", "NO_PROXY": ""}
    )
    assert not any(b"swordfish" in content for content in cache(work).values())


def test_a_damaged_cache_is_noticed(work, mirror):
    work.run("spec", "airbyte:faker")
    [index] = [path for path, content in cache(work).items() if b'"destinations"' in content]
    index.write_text('{"sources": []}')
    work.run("spec", "airbyte:stripe", code=2, error=f"To fetch it again, delete {index}")
    index.unlink()
    work.run("spec", "airbyte:stripe")


@pytest.mark.parametrize(
    ("file", "content", "error"),
    [
        (
            "components.zip",
            zipped({"../escape.py": ""}),
            "its entry '../escape.py' leads out of it",
        ),
        ("components.zip", zipped({"/escape.py": ""}), "leads out of it"),
        ("components.zip", zipped({"a.py": "x" * 999})[:-30], "it is no sound zip archive"),
        ("components.zip", zipped({"a.py": " " * (65 << 20)}), "it holds more than 64 MiB"),
        ("manifest.yaml", b"<html>", "is not a low-code manifest"),
    ],
)
def test_a_bad_manifest_or_archive_is_refused_and_not_kept(work, mirror, file, content, error):
    mirror.write(f"{mirror.publish_manifest('acme', WITH_CODE, '7.0.0')}/{file}", content)
    work.run("spec", "airbyte:acme")
    before = cache(work)
    assert work.run("discover", "airbyte:acme", "--allow-code", code=None, error=error).code
    assert cache(work) == before
    assert not list(work.folder.rglob("escape.py"))


@pytest.mark.parametrize(
    ("manifest", "components"),
    [
        (WITH_CODE, None),
        (MANIFEST + "definitions: {x: {class_name: {$ref: '#/definitions/y'}}}", None),
        (MANIFEST, {"components.py": ""}),
    ],
)
def test_a_connectors_own_python_needs_consent(work, mirror, manifest, components):
    mirror.publish_manifest("acme", manifest, "7.0.0", components=components)
    work.run("discover", "airbyte:acme", env=OFFLINE, code=2, error="set `allow_code: true`")
    assert not (work.folder / ".culvert/venvs").exists()


@pytest.mark.parametrize("key", ["airbyte", "manifest"])
def test_a_manifest_that_changed_since_the_lock_is_refused(work, mirror, key):
    work.env |= OFFLINE
    wheel(work, "airbyte-cdk", version="7.39.1")
    path = f"{mirror.publish_manifest('acme', MANIFEST, '7.39.1')}/manifest.yaml"
    work.connection({key: "acme" if key == "airbyte" else f"{mirror.url}/{path}"}, "out.db")
    work.run("install")
    before, lock = cache(work), (work.folder / "culvert.lock").read_text()

    mirror.write(path, MANIFEST + "# changed")
    work.run("install")
    error = "no longer have the checksums in the lock file"
    work.run("install", env={"CULVERT_HOME": "elsewhere"}, code=2, error=error)
    assert (cache(work), (work.folder / "culvert.lock").read_text()) == (before, lock)
    work.run("install", "--upgrade")
    assert (work.folder / "culvert.lock").read_text() != lock


def test_a_token_in_a_url_stays_out_of_the_lock_and_can_be_rotated(work, mirror):
    work.env |= OFFLINE
    wheel(work, "airbyte-cdk", version="7.39.1")
    mirror.write("manifest.yaml", MANIFEST.replace("title: remote", "required: [key]"))
    url = mirror.url.replace("//", "//${TOKEN}@") + "/manifest.yaml?token=${TOKEN}"
    work.connection({"manifest": url, "env": {"KEY": "${UNSET}"}}, "out.db")
    locks = []
    for token in ("swordfish", "barracuda"):
        assert "is for another" not in work.run("install", env={"TOKEN": token}).stderr
        locks.append((work.folder / "culvert.lock").read_text())
    assert locks[0] == locks[1] and "swordfish" not in locks[0]
    starter = work.run("init", f"manifest:{url.replace('${TOKEN}', 'swordfish')}", "out.db").stdout
    assert "swordfish" not in starter and "${SOURCE_QUERY}" in starter

    work.connection("${UNSET}", "out.db")
    work.run("install", error="the source is passed over")
    assert (work.folder / "culvert.lock").read_text() == locks[0]
