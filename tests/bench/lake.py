"""Parquet on the local disk, written and read."""

import shutil

from bench import workload
from bench.lab import Parquet, culvert, psql
from bench.loads import psql_copy, typed_copy
from bench.measure import Contender
from bench.report import Comparison

MEGABYTES = 250


def postgres_parquet(lab):
    """PostgreSQL to a lake of Parquet files"""
    orders = lab.orders(lab.rows)
    export = lab.folder / "export.csv"
    copy = Contender(
        "COPY TO a CSV file",
        orders.rows,
        f"{psql(orders.database, 'COPY orders TO STDOUT (FORMAT csv)')} > {export.name}",
        lambda: export.unlink(missing_ok=True),
        lambda: workload.expect(export.read_bytes().count(b"\n"), orders.rows),
    )
    ours = lab.first_load(
        "culvert", culvert("copy", orders.database.end, lab.parquet.end), orders, lab.parquet
    )
    return Comparison([copy, ours], max_time_ratio=1.5, max_megabytes=MEGABYTES)


def parquet_postgres(lab):
    """Parquet to PostgreSQL: typed, first load"""
    orders = lab.orders(lab.rows)
    ours = typed_copy(lab, orders, orders.parquet, lab.postgres)
    return Comparison([psql_copy(lab, orders), ours], max_time_ratio=1.2, max_megabytes=MEGABYTES)


def lake_memory(lab):
    """Ten times the rows to Parquet, in one partition and in 1,000, and back"""
    orders = lab.orders(10 * lab.rows)
    orders.database.execute(
        "CREATE VIEW spread AS SELECT *, customer_id % 1000 AS part FROM orders"
    )
    (lab.folder / "parts.json").write_text('{"partition_by": "part"}')
    copy = ("copy", orders.database.end, lab.parquet.end)
    spread = ("--stream=spread", "--table=orders", "--destination-config=parts.json")
    back = Contender(
        "culvert, from those to others",
        orders.rows,
        culvert("copy", lab.parquet.end, "lake:again"),
        lambda: shutil.rmtree(lab.folder / "again", ignore_errors=True),
        lambda: workload.expect(workload.totals(Parquet(lab.folder / "again")), orders.totals),
    )
    contenders = [
        lab.first_load("culvert", culvert(*copy), orders, lab.parquet),
        lab.first_load("culvert, 1,000 partitions", culvert(*copy, *spread), orders, lab.parquet),
        back,
    ]
    return Comparison(contenders, max_megabytes=MEGABYTES, rounds=1)
