"""Airbyte's Stripe and GitHub connectors, with no network but the mocks of saas_mocks.py."""

import shutil
import sys

from harness.programs import BIN
from packages import HERE, pinned_environment, pypi

CHANGED = ["changed", "old", "old", "new"]


def sync(work, day, *flags):
    isolated = ["--map-root-user", "--net", "--mount", sys.executable, HERE / "saas_mocks.py", day]
    result = work.run(*isolated, BIN / "culvert", "sync", *flags, program=shutil.which("unshare"))
    assert "hush-hush" not in result.stdout + result.stderr
    return result


def test_stripe(work, sqlite):
    end = pypi("airbyte-source-stripe", account_id="acct_1", client_secret="hush-hush")
    end["config"] |= {"start_date": "2024-01-01T00:00:00Z", "slice_range": 3650}
    work.connection(end, sqlite.end, defaults={"read": "auto"})
    work.run("install")

    first = sync(work, 1)
    assert max(map(len, first.stdout.splitlines())) < 200
    assert len(first.stderr.splitlines()) < 20, first.stderr
    assert len(sqlite.tables()) > 500 and sqlite.count("customers") == 3

    second = sync(work, 2, "--json")
    assert second.warnings == [] and len(second.json["streams"]) > 40
    assert sqlite.column("SELECT name FROM customers ORDER BY id") == CHANGED
    assert sqlite.count("customers_address") == 4


def test_github(work, mirror, sqlite):
    config = {"credentials": {"personal_access_token": "hush-hush"}, "repositories": ["acme/shop"]}
    end = {
        "airbyte": "github",
        "env": pinned_environment("airbyte-source-github"),
        "config": config,
    }
    work.connection(end, sqlite.end, streams={"issues": {"read": "auto", "write": "dedup_history"}})
    work.run("install")

    assert [sync(work, day, "--json").json["streams"][0]["records"] for day in (1, 2)] == [3, 2]
    assert sqlite.column("SELECT title FROM issues ORDER BY id") == CHANGED
    assert sqlite.count("issues_scd") == 5
