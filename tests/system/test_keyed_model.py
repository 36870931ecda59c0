"""Random histories must give the same tables as a model that knows no SQL."""

import json
import random

import pytest

from harness.loading import Loader, configured, record, show, shown
from harness.model import EMITTED, RUN_TIME, Model

SEEDS = range(2)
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


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "mode, order",
    [(mode, order) for mode in ("upsert", "history") for order in ("arrival", "cursor", "log")]
    + [("snapshot_history", "arrival"), ("snapshot_history", "log")],
)
def test_tables_match_the_model(work, warehouse, mode, order, seed):
    from_log = order == "log"
    cursor = "at" if order != "arrival" and mode != "snapshot_history" else None
    model = Model(mode, "_ab_cdc_lsn" if from_log else cursor, cursor)
    stream = configured("t", FIELDS | (LOG_FIELDS if from_log else {}), mode, ["id"], cursor)

    for records in random_runs(random.Random(f"{mode} {order} {seed}"), from_log):
        Loader(work, warehouse).write([stream], [record("t", data) for data in records])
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
