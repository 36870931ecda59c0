"""A repair or an erasure that is killed leaves all of its work or none."""

import contextlib
import os
import random
import signal
import time

import pytest

from harness.people import People
from harness.processes import command_lines, is_unlocked
from harness.programs import wait_until

KILLS = int(os.environ.get("CULVERT_KILLS", 30)) // 5
TABLES = ["people", "people_scd", "people_cards", "_airbyte_raw_people"]


def repair(people):
    people.rows = [{**row, "age": 1} for row in people.rows[100:]]
    return ["compare", "--repair"]


def erase_records(people):
    return ["erase", "--stream=people", "--where=cards.brand=visa", "--yes"]


def erase_field(people):
    people.settings["exclude"] = ["cards.number"]
    return ["erase", "--stream=people", "--field=cards.number", "--yes"]


def fingerprint(warehouse):
    if warehouse.server:
        wait_until(warehouse.server.is_idle)
    else:
        wait_until(lambda: is_unlocked(warehouse.path))
    return (
        [warehouse.count(table) for table in TABLES],
        sorted(warehouse.column("SELECT _airbyte_people_hash_id FROM people")),
        warehouse.value("SELECT count(number) FROM people_cards")
        if "number" in warehouse.columns("people_cards")
        else 0,
        warehouse.value(
            "SELECT count(*) FROM _airbyte_raw_people WHERE CAST(_airbyte_data AS"
            " text) LIKE '%card-%'"
        ),
    )


@pytest.mark.parametrize("prepare", [repair, erase_records, erase_field])
def test_a_kill_leaves_all_or_nothing(work, warehouse, prepare):
    chance = random.Random(19)

    def start_over():
        people = People(work, warehouse, "history", count=300)
        people.run("reset", "--yes")
        people.run("sync", "--accept=new_child_table")
        command = prepare(people)
        people.save()
        return command, fingerprint(warehouse)

    def await_write(process):
        def writers():
            return [pid for pid, words in command_lines(work.folder).items() if "write" in words]

        wait_until(lambda: writers() or process.poll() is not None)
        return writers()

    command, before = start_over()
    process = work.start(*command)
    await_write(process)
    started = time.monotonic()
    process.communicate()
    seconds, after = time.monotonic() - started, fingerprint(warehouse)
    assert process.returncode == 0 and after != before

    found = after
    for _ in range(KILLS):
        if found == after:
            work.run(*command)
            start_over()
        process = work.start(*command)
        victim = chance.choice([process.pid, *await_write(process)])
        time.sleep(chance.uniform(0, seconds))
        with contextlib.suppress(ProcessLookupError):
            if process.poll() is None:
                os.kill(victim, signal.SIGKILL)
        process.communicate()
        wait_until(lambda: not command_lines(work.folder))
        found = fingerprint(warehouse)
        assert found in {0: [after], 1: [before]}.get(process.returncode, [before, after])
    work.run(*command)
    assert fingerprint(warehouse) == after and not warehouse.staging_tables()
