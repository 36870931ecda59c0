"""Random histories must give the same tables as a model that knows no SQL."""

import json
import random

import pytest

from harness.loading import Loader, configured, record, show, shown
from harness.model import EMITTED, RUN_TIME, Model
from harness.proxy import Proxy

RUNS = 7
KEYS = 25
FIELDS = {"id": "integer", "at": "integer", "v": "string", "tags": [{"t": "string"}]}
LOG_FIELDS = {"_ab_cdc_lsn": "integer", "_ab_cdc_deleted_at": "string"}


def random_record(chance, from_log):
    # Few values, so that ties, repeats and late arrivals are the rule.
    value = chance.choice("AB")
    data = {"id": chance.randrange(KEYS), "at": chance.choice([None, 2, 9, 10]), "v": value}
    data["tags"] = [{"t": value}] * (value == "A") * 2
    if from_log:
        data["_ab_cdc_lsn"] = chance.choice([9, 10, 11])
        data["_ab_cdc_deleted_at"] = chance.choice([None, None, "then"])
    return data


def random_runs(chance, from_log):
    runs = []
    for _ in range(RUNS):
        fresh = [random_record(chance, from_log) for _ in range(chance.choice([0, 15, 40, 150]))]
        replayed = chance.choice(runs) if runs and chance.random() < 0.4 else []
        runs.append(replayed + fresh[: chance.choice([0, 5]) if replayed else None])
    return runs


def line(*values):
    return "|".join(map(show, values))


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize(
    "mode, order",
    [(mode, order) for mode in ("upsert", "history") for order in ("arrival", "cursor", "log")]
    + [("snapshot_history", "arrival"), ("snapshot_history", "log")],
)
def test_tables_match_the_model(work, warehouse, mode, order, jobs):
    runs = random_runs(random.Random(f"{mode} {order} {jobs}"), order == "log")
    follow_model(work, warehouse, mode, order, runs, jobs)


@pytest.mark.threads
@pytest.mark.parametrize("mode", ["upsert", "history", "snapshot_history"])
@pytest.mark.parametrize("oddity", ["none", "repeat", "tie", "delete", "empty tables"])
def test_a_first_load_matches_the_model_whether_it_merges_or_not(work, warehouse, mode, oddity):
    chance = random.Random(mode)
    fixed = {"_ab_cdc_lsn": 10, "_ab_cdc_deleted_at": None}
    first = [random_record(chance, True) | fixed | {"id": key} for key in range(KEYS)]
    first += {
        "repeat": [first[0] | {"v": "older", "_ab_cdc_lsn": 9}],
        "tie": [first[0] | {"v": "later"}],
        "delete": [first[0] | {"id": KEYS, "_ab_cdc_deleted_at": "then"}],
    }.get(oddity, [])
    second = [random_record(chance, True) for _ in range(40)] + [first[0] | {"id": KEYS}]
    runs = [[]] * (oddity == "empty tables") + [first, second]
    follow_model(work, warehouse, mode, "log", runs, jobs=1 if mode == "upsert" else 4)
    assert not warehouse.staging_tables()


@pytest.mark.parametrize("mode", ["upsert", "history"])
def test_a_first_load_of_distinct_keys_is_not_merged_and_is_indexed(work, postgres, mode):
    stream = configured("t", FIELDS, mode, ["id"], "at")
    lines = [record("t", {"id": key, "tags": [{"t": "x"}]}) for key in range(KEYS)]
    with Proxy(postgres) as proxy:
        loader, merged = Loader(work, postgres), proxy.watch_for("_airbyte_work")
        loader.config = {"url": proxy.end}
        loader.write([stream], lines)
        assert not merged()
        assert postgres.rows(
            "SELECT tablename, indexdef LIKE '%UNIQUE%' FROM pg_indexes"
            " WHERE indexname LIKE '_airbyte_idx%' ORDER BY 1"
        ) == sorted(
            [("t", True), ("t_tags", False)]
            + [("t_scd" if mode == "history" else "_airbyte_raw_t", False)]
        )
        loader.write([stream], lines)
        assert merged()


def follow_model(work, warehouse, mode, order, runs, jobs):
    from_log = order == "log"
    cursor = "at" if order != "arrival" and mode != "snapshot_history" else None
    model = Model(mode, "_ab_cdc_lsn" if from_log else cursor, cursor)
    stream = configured("t", FIELDS | (LOG_FIELDS if from_log else {}), mode, ["id"], cursor)

    # Long lines, so that the versions of a key fall to different threads.
    padding = " " * 20_000 * (jobs > 1)

    for records in runs:
        lines = [record("t", data) + padding for data in records]
        Loader(work, warehouse).write([stream], lines, jobs=jobs)
        model.load(records)

        current = [data for _, data in sorted(model.current().items())]
        assert shown(warehouse, "SELECT id, at, v FROM t ORDER BY id") == [
            line(data["id"], data["at"], data["v"]) for data in current
        ]
        assert shown(
            warehouse,
            "SELECT id, t_tags.t FROM t_tags LEFT JOIN t"
            " ON t._airbyte_ab_id = t_tags._airbyte_ab_id"
            " AND _airbyte_t_hash_id = _airbyte_t_foreign_hash_id ORDER BY id",
        ) == [line(data["id"], tag["t"]) for data in current for tag in data["tags"]]
        if mode == "upsert":
            raw = map(json.loads, shown(warehouse, "SELECT _airbyte_data FROM _airbyte_raw_t"))
            assert sorted(raw, key=lambda data: data["id"]) == current
        else:
            assert stored_history(warehouse, cursor, model.position_field) == [
                line(data["id"], data["at"], data["v"], start, end, active)
                for data, start, end, active in model.history()
            ]


def stored_history(warehouse, cursor, position):
    start, end = (
        column
        if cursor
        else f"CASE WHEN {column} = _airbyte_emitted_at THEN '{EMITTED}'"
        f" WHEN {column} > _airbyte_emitted_at THEN '{RUN_TIME}' END"
        for column in ("_airbyte_start_at", "_airbyte_end_at")
    )
    return shown(
        warehouse,
        f"SELECT id, at, v, {start}, {end}, _airbyte_active_row FROM t_scd"
        f" ORDER BY id, {position or 'id'} NULLS FIRST, _airbyte_ab_id",
    )
