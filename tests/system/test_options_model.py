"""Random changes under `filter`, soft deletes and `tables: existing`, beside a model."""

import itertools
import random

import pytest

from harness.scripted import scripted_source, stream

KEYS = 12
FIELDS = {"id": "integer", "at": "integer", "v": "string", "_ab_cdc_deleted_at": "string"}
READ = "for row in json.load(open('rows.json')): record(**row)"


class Model:
    """Each key's last values, and whether it is gone. A run's records count by their cursor."""

    def __init__(self, filtered):
        self.filtered = filtered
        self.rows = {}

    def load(self, records):
        for record in sorted(records, key=lambda record: record["at"]):
            key = record["id"]
            if record.get("_ab_cdc_deleted_at") or (self.filtered and record["v"] == "C"):
                if key in self.rows:
                    self.rows[key] = (self.rows[key][0], True)
            else:
                self.rows[key] = (record["v"], False)

    def table(self, soft):
        return [
            (key, v, int(gone)) for key, (v, gone) in sorted(self.rows.items()) if soft or not gone
        ]


def random_run(chance, number):
    """The cursor rises from run to run. Within one it ties and comes out of order."""
    changes = [{"v": value} for value in "AABC"] + [{"_ab_cdc_deleted_at": "then"}]
    return [
        {
            "id": chance.randrange(KEYS),
            "at": number * 2 + chance.randrange(3),
            **chance.choice(changes),
        }
        for _ in range(chance.choice([0, 6, 15, 60]))
    ]


@pytest.mark.parametrize(
    ("filtered", "kind"),
    [
        each
        for each in itertools.product(
            [False, True],
            ["upsert", "history", "soft", "soft history", "existing", "existing with more"],
        )
        if each[0] or each[1] not in ("upsert", "history")
    ],
)
def test_tables_match_the_model(work, warehouse, filtered, kind):
    soft = "soft" in kind
    settings = {
        "read": "incremental",
        "write": "dedup_history" if "history" in kind else "overwrite",
        "cursor": "at",
        "key": ["id"],
        "deletes": "soft" if soft else "hard",
        "filter": {"v": ["A", "B"]} if filtered else None,
    }
    if "existing" in kind:
        more = ", note varchar(9)" if "more" in kind else ""
        warehouse.execute(
            f'CREATE TABLE users (id integer PRIMARY KEY, "at" integer, v varchar(1){more})'
        )
        settings["tables"] = "existing"
    work.connection(
        scripted_source(work, READ, [stream(fields=FIELDS)]).end(), warehouse.end, defaults=settings
    )

    chance, model = random.Random(f"{filtered} {kind}"), Model(filtered)
    gone = "CASE WHEN _ab_cdc_deleted_at IS NULL THEN 0 ELSE 1 END" if soft else "0"
    for number in range(7):
        records = random_run(chance, number)
        work.write("rows.json", records)
        model.load(records)
        # A second time, as after a lost answer.
        for _ in range(chance.choice([1, 1, 2])):
            work.run("sync", "--strict")
            assert warehouse.rows(f"SELECT id, v, {gone} FROM users ORDER BY id") == model.table(
                soft
            )
        if "history" in kind:
            active = "SELECT id, v, 0 FROM users_scd WHERE _airbyte_active_row = 1 ORDER BY id"
            assert warehouse.rows(active) == model.table(soft=False)
            assert set(warehouse.column("SELECT id FROM users_scd WHERE v IS NOT NULL")) == set(
                model.rows
            )


def test_a_key_that_a_snapshot_lacks_is_marked_and_can_come_back(work, warehouse):
    settings = {"write": "dedup_history", "key": ["id"], "deletes": "soft"}
    work.connection("t.csv", warehouse.end, defaults=settings)
    for text, marked in [("1\n2\n", []), ("1\n", [2]), ("1\n", [2]), ("2\n", [1])]:
        work.write("t.csv", "id\n" + text)
        work.run("sync", "--strict")
        assert warehouse.column("SELECT id FROM t WHERE _ab_cdc_deleted_at IS NOT NULL") == marked
        assert warehouse.count("t") == 2
