"""`culvert compare`, beside the load that filled the table."""

import json

import yaml

from bench.lab import culvert
from bench.measure import Contender
from bench.report import Comparison
from bench.workload import expect

DAMAGE = """
    UPDATE orders SET quantity = quantity + 1 WHERE id = 7;
    DELETE FROM orders WHERE id = 8;
    INSERT INTO orders (id) VALUES (-9)"""
FOUND = {"missing": [{"id": 8}], "extra": [{"id": -9}], "different": [{"id": 7}]}


def load_and_compare(lab, target, **settings):
    orders = lab.orders(lab.rows)
    file, result = lab.folder / "compare.yaml", lab.folder / "compared.json"
    connection = {"name": "bench", "source": orders.database.end, "destination": target.end}
    file.write_text(
        yaml.safe_dump({**connection, "defaults": {"tables": "typed", "key": "id", **settings}})
    )

    def check():
        [stream] = json.loads(result.read_text())["streams"]
        expect(stream["samples"], FOUND)
        lab.run(f"{culvert('compare', file, '--repair')} && {culvert('compare', file)}")

    load = lab.first_load("load", culvert("sync", file), orders, target)
    command = f"{culvert('compare', file, '--json')} >{result.name}; [ $? = 5 ]"
    compare = Contender(
        "culvert compare", orders.rows, command, lambda: target.execute(DAMAGE), check
    )
    return Comparison([load, compare], max_time_ratio=2)


def compare(lab):
    """PostgreSQL against PostgreSQL: one edited, one missing and one extra row"""
    return load_and_compare(lab, lab.postgres)


def compare_keyed(lab):
    """The same for an incremental overwrite"""
    return load_and_compare(lab, lab.postgres, read="incremental", cursor="updated_at")


def compare_sqlite(lab):
    """PostgreSQL against SQLite: one edited, one missing and one extra row"""
    return load_and_compare(lab, lab.sqlite)
