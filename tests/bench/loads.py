"""Full loads, beside the fastest way to do without Culvert."""

import os
import shlex
import shutil
import sys
from dataclasses import replace

from bench.lab import culvert, mariadb, psql
from bench.measure import Contender
from bench.relay import write_connector
from bench.report import Comparison
from bench.workload import (
    DEFINITIONS,
    NESTED,
    NESTED_SCHEMA,
    expect,
    load_into_mysql,
    totals,
)

CREATE_ORDERS = f"CREATE TABLE orders ({DEFINITIONS})"


def typed_copy(lab, orders, source, target, *options):
    command = culvert("copy", source, target.end, "--tables=typed", *options)
    return lab.first_load("culvert", command, orders, target)


def psql_copy(lab, orders):
    copy = rf"\copy orders FROM '{orders.csv}' (FORMAT csv, HEADER)"
    command = psql(lab.postgres, CREATE_ORDERS, copy)
    return lab.first_load(r"psql \copy", command, orders, lab.postgres)


def copy_pipe(lab, orders):
    read = psql(orders.database, "COPY orders TO STDOUT")
    write = psql(lab.postgres, CREATE_ORDERS, "COPY orders FROM STDIN")
    return lab.first_load("COPY TO | COPY FROM", f"{read} | {write}", orders, lab.postgres)


def with_second_table(contender, database, table):
    """Also requires a row for each record in `table`."""

    def check():
        contender.check()
        expect(database.count(table), contender.rows)

    return replace(contender, check=check)


def csv_postgres(lab):
    """CSV to PostgreSQL: typed, first load, inference included"""
    orders = lab.orders(lab.rows)
    ours = typed_copy(lab, orders, orders.csv, lab.postgres)
    return Comparison([psql_copy(lab, orders), ours], max_time_ratio=1.0)


def postgres_postgres(lab):
    """PostgreSQL to PostgreSQL: typed, first load"""
    orders = lab.orders(lab.rows)
    ours = typed_copy(lab, orders, orders.database.end, lab.postgres)
    return Comparison([copy_pipe(lab, orders), ours], max_time_ratio=1.15)


def upsert(lab):
    """PostgreSQL to PostgreSQL: typed, first load of an incremental overwrite, index included"""
    orders = lab.orders(lab.rows)
    options = ["--read=incremental", "--write=overwrite", "--cursor=updated_at", "--key=id"]
    ours = typed_copy(lab, orders, orders.database.end, lab.postgres, *options)
    return Comparison([copy_pipe(lab, orders), ours], max_time_ratio=2.0)


def csv_sqlite(lab):
    """CSV to SQLite: typed, first load"""
    orders = lab.orders(lab.rows)
    steps = [CREATE_ORDERS, f".import --csv --skip 1 '{orders.csv}' orders"]
    command = shlex.join(["sqlite3", "-bail", str(lab.sqlite.path), *steps])
    shell = lab.first_load("sqlite3 .import", command, orders, lab.sqlite)
    return Comparison([shell, typed_copy(lab, orders, orders.csv, lab.sqlite)], max_time_ratio=1.5)


def csv_mysql(lab):
    """CSV to MariaDB: typed, first load"""
    orders = lab.orders(lab.rows)
    command = mariadb(lab.mysql, load_into_mysql(orders.csv))
    client = lab.first_load("LOAD DATA LOCAL", command, orders, lab.mysql)
    return Comparison([client, typed_copy(lab, orders, orders.csv, lab.mysql)], max_time_ratio=1.3)


def csv_duckdb(lab):
    """CSV to DuckDB: typed, first load, inference included"""
    orders = lab.orders(lab.rows)
    script = f"""import sys; sys.path.append({os.environ["CULVERT_DUCKDB"] + "/python"!r})
import duckdb
with duckdb.connect({str(lab.duckdb.path)!r}) as database:
    database.execute("CREATE TABLE orders AS FROM read_csv(?)", [{str(orders.csv)!r}])"""
    own = lab.first_load("read_csv", shlex.join([sys.executable, "-c", script]), orders, lab.duckdb)
    ours = typed_copy(lab, orders, orders.csv, lab.duckdb)
    return Comparison([own, ours], max_time_ratio=2.5, max_megabytes=250)


def overwrite(lab):
    """CSV to PostgreSQL: typed, overwriting a full table"""
    orders = lab.orders(lab.rows)
    first = typed_copy(lab, orders, orders.csv, lab.postgres)

    def fill():
        first.prepare()
        lab.run(first.command)

    return Comparison([psql_copy(lab, orders), replace(first, prepare=fill)], max_time_ratio=2.5)


def raw_and_typed(lab):
    """CSV to PostgreSQL: raw and typed tables, the default"""
    orders = lab.orders(lab.rows)
    raw = psql(
        lab.postgres,
        "CREATE TABLE _airbyte_raw_orders (data jsonb)",
        # Neither character occurs in JSON, so each line is one value.
        rf"\copy _airbyte_raw_orders FROM '{orders.json_lines}'"
        r" (FORMAT csv, QUOTE e'\x01', DELIMITER e'\x02')",
    )
    commands = {
        "two COPYs side by side": f"{raw} & {psql_copy(lab, orders).command} && wait $!",
        "culvert": culvert("copy", orders.csv, lab.postgres.end),
    }
    loads = [lab.first_load(*entry, orders, lab.postgres) for entry in commands.items()]
    checked = [with_second_table(load, lab.postgres, "_airbyte_raw_orders") for load in loads]
    return Comparison(checked, max_time_ratio=0.85)


def scale(lab):
    """CSV to PostgreSQL: typed, first load, of the file and of the file ten times over"""
    orders = lab.orders(lab.rows)
    large = orders.folder / "large" / "orders.csv"
    large.parent.mkdir(exist_ok=True)
    with open(orders.csv, "rb") as source, open(large, "wb") as out:
        header = source.readline()
        out.write(header)
        for _ in range(10):
            source.seek(len(header))
            shutil.copyfileobj(source, out)
    wanted = {name: 10 * total for name, total in orders.totals.items()}
    tenfold = replace(
        typed_copy(lab, orders, large, lab.postgres),
        rows=10 * orders.rows,
        check=lambda: expect(totals(lab.postgres), wanted),
    )
    once = typed_copy(lab, orders, orders.csv, lab.postgres)
    return Comparison([once, tenfold], max_time_ratio=11, max_memory_ratio=1.2, rounds=1)


def nested_load(lab, orders, source):
    """Of the rows of NESTED, as the stream `nested`."""
    tables = {
        "nested": ["id", "customer_id", "amount", "is_gift", "ordered_on", "updated_at", "note"],
        "nested_recipient": ["customer", "email", "city"],
    }
    wanted = {name: totals(orders.database, columns=columns) for name, columns in tables.items()}
    tables["nested_items"] = ["quantity"]
    items = "orders, generate_series(0, id % 3)"
    wanted["nested_items"] = totals(orders.database, items, tables["nested_items"])

    def check():
        expect({name: totals(lab.postgres, name, tables[name]) for name in tables}, wanted)

    command = culvert("copy", source, lab.postgres.end, "--tables=typed")
    return Contender("culvert", orders.rows, command, lambda: lab.empty(lab.postgres), check)


def nested(lab):
    """JSON lines to PostgreSQL: typed, first load, two child tables, four rows a record"""
    orders = lab.orders(lab.rows)
    path = orders.export("nested.jsonl", f"SELECT row_to_json(n) FROM ({NESTED}) AS n")
    return Comparison([nested_load(lab, orders, path)], rounds=1)


def airbyte(lab):
    """The same nested records from a third-party source, with spaces, as Python writes them"""
    orders = lab.orders(lab.rows)
    records = orders.export(
        "airbyte.jsonl",
        f"""SELECT '{{"type": "RECORD", "record": {{"stream": "nested", "data": '
              || to_jsonb(n)::text || ', "emitted_at": ' || 1700000000000 + id / 20 || '}}}}'
            FROM ({NESTED}) AS n""",
    )
    write_connector(lab.folder / "airbyte.sh", records, "nested", NESTED_SCHEMA)
    return Comparison([nested_load(lab, orders, "command:./airbyte.sh")], rounds=1)


def history(lab):
    """CSV to PostgreSQL: typed, first load with dedup history, indexes included"""
    orders = lab.orders(lab.rows)
    ours = typed_copy(lab, orders, orders.csv, lab.postgres, "--write=dedup_history", "--key=id")
    keyed = orders.export("keyed.csv", "COPY (SELECT *, md5(id::text) FROM orders) TO STDOUT CSV")
    by_hand = psql(
        lab.postgres,
        f'CREATE TABLE orders ({DEFINITIONS}, key text COLLATE "C")',
        rf"\copy orders FROM '{keyed}' CSV",
        "CREATE TABLE orders_scd AS TABLE orders",
        "CREATE UNIQUE INDEX ON orders (key); CREATE INDEX ON orders_scd (key)",
    )
    loads = [lab.first_load("COPY, a table, two indexes", by_hand, orders, lab.postgres), ours]
    checked = [with_second_table(load, lab.postgres, "orders_scd") for load in loads]
    return Comparison(checked, max_time_ratio=1.2)


def small(lab):
    """CSV to PostgreSQL: 100 rows, raw and typed, first load"""
    orders = lab.orders(100)
    command = culvert("copy", orders.csv, lab.postgres.end)
    ours = lab.first_load("culvert", command, orders, lab.postgres)
    return Comparison([psql_copy(lab, orders), ours])
