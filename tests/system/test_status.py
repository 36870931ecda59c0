"""`culvert status`."""

import sqlite3

from harness.databases import Sqlite
from harness.programs import wait_until
from harness.scripted import scripted_source


def statuses(work, *paths, code):
    result = work.run("status", "--json", *paths, code=code)
    return {each["name"] or each["file"]: each for each in result.json["connections"]}


def test_a_broken_file_among_ten_hides_none_of_the_others(work):
    work.write("a.csv", "id\n1\n2\n")
    for number in range(9):
        folder = "more/" if number % 2 else ""
        path = work.connection(
            str(work.folder / "a.csv"), f"{number}.db", f"{folder}{number}.yaml", name=f"c{number}"
        )
        work.run("sync", path)
    assert [each["status"] for each in statuses(work, code=0).values()] == ["succeeded"] * 9

    work.write("broken.yml", "name: [")
    work.write("manifest.yaml", "streams: []\n")
    work.write("dbt/models/schema.yml", "{{ template }}: [")
    (work.folder / "a.csv").unlink()
    work.run("sync", "2.yaml", code=2)
    found = statuses(work, code=5)
    assert len(found) == 10 and (found["c0"]["rows"], found["c0"]["error"]) == (2, None)
    assert (
        found["broken.yml"]["status"] == "invalid"
        and "not valid YAML" in found["broken.yml"]["error"]
    )
    assert found["c2"]["status"] == "failed" and "a.csv" in found["c2"]["error"]
    assert found["c2"]["last_success"] < found["c2"]["last_run"]
    assert list(statuses(work, "more", "0.yaml", "more/1.yaml", code=0)) == [
        "c1",
        "c3",
        "c5",
        "c7",
        "c0",
    ]
    assert len(work.run("status", code=5).stdout.splitlines()) == 11


def test_it_needs_no_secret_and_starts_no_connector(work, sqlite):
    source = scripted_source(work)
    work.connection(
        source.end(config={"token": "${TOKEN}"}), sqlite.end, hooks={"on_failure": ["${PAGER}"]}
    )
    assert statuses(work, code=0)["test"]["status"] == "never_run"
    assert not (work.folder / ".culvert").exists()
    work.run("sync", env={"TOKEN": "t0ken", "PAGER": "true"})
    source.forget_notes()
    assert statuses(work, code=0)["test"]["status"] == "succeeded" and not source.notes("spec")


def test_a_connection_is_stale_without_a_recent_success(work, sqlite):
    work.connection(scripted_source(work).end(), sqlite.end, stale_after="2h")
    assert statuses(work, code=5)["test"]["stale"]
    work.run("sync")
    assert not statuses(work, code=0)["test"]["stale"]
    with sqlite3.connect(work.folder / ".culvert/store.db") as home:
        home.execute(
            "UPDATE runs SET started_at = started_at - 7300000, ended_at = ended_at - 7300000"
        )
    work.run("status", code=5, error="succeeded, stale")
    work.run("remove", "--yes")
    assert statuses(work, code=0)["test"]["status"] == "removed"


def test_a_killed_run_is_told_from_one_that_is_going_on(work, sqlite):
    source = scripted_source(work, "records(1) if ATTEMPT != 1 else hang()")
    work.connection(source.end(), sqlite.end)
    work.run("sync")
    process = work.start("sync")
    wait_until(lambda: source.notes("hanging"))
    found = statuses(work, code=0)["test"]
    assert (found["status"], found["running"]) == ("succeeded", True)
    process.kill()
    process.communicate()
    found = statuses(work, code=5)["test"]
    assert (found["status"], found["running"]) == ("killed", False)
    work.run("sync")
    work.run("status")


def test_the_last_success_outlasts_any_number_of_failures(work, sqlite):
    work.connection(
        scripted_source(work, "fail('down') if ATTEMPT else records(1)").end(), sqlite.end
    )
    work.run("sync")
    with sqlite3.connect(work.folder / ".culvert/store.db") as home:
        home.executemany(
            "INSERT INTO runs VALUES (NULL, 'test', 'sync', 1, 1, '{\"status\": \"failed\"}')",
            [()] * 1100,
        )
    work.run("sync", code=1)
    assert statuses(work, code=5)["test"]["last_success"]


def test_the_slots_log_is_that_which_the_last_sync_saw(work, source, sqlite):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    end = {"connector": "postgres", "config": {"url": source.end, "replication": "cdc"}}
    work.connection(end, sqlite.end, defaults={"read": "incremental"})
    retained = work.run("sync", "--json").json["retained_log_bytes"]
    assert statuses(work, code=0)["test"]["retained_log_bytes"] == retained > 0
    assert (
        f'culvert_retained_log_bytes{{connection="test",file="culvert.yaml"}} {retained}\n'
        in work.run("status", "--prometheus").stdout
    )


def test_a_path_without_a_connection_is_no_success(work):
    work.run("status", code=5, error="the folder has no connection file")
    work.run("status", "gone.yaml", code=5, error="there is no connection file gone.yaml")


def test_a_sync_of_other_streams_does_not_hide_a_failure(work, sqlite):
    source = Sqlite(work.folder / "source.db")
    source.execute("CREATE TABLE a (id, v); CREATE TABLE b (id, v); INSERT INTO b VALUES (NULL, 1)")
    keyed = {"write": "dedup_history", "key": ["id"]}
    work.connection(source.end, sqlite.end, defaults=keyed)
    work.run("sync", code=1)
    work.run("sync", "--stream=a")
    assert "no value for its key" in statuses(work, code=5)["test"]["error"]
    source.execute("UPDATE b SET id = 1")
    work.run("sync", "--stream=b")
    assert statuses(work, code=0)["test"]["status"] == "succeeded"
