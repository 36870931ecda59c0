"""Reading MariaDB, by query and from its log."""

import json

from bench.lab import culvert, mariadb, psql
from bench.loads import CREATE_ORDERS, typed_copy
from bench.measure import Contender
from bench.report import Comparison
from bench.workload import expect, load_into_mysql, totals
from harness.databases import Mysql

# Each transaction inserts 60 rows, updates 30 and deletes 10.
TRANSACTIONS = """
    CREATE PROCEDURE change_orders(transactions int)
    FOR n IN 0 .. transactions - 1 DO
      START TRANSACTION;
      INSERT INTO orders SELECT * FROM stock WHERE id BETWEEN 60 * n + 1 AND 60 * n + 60;
      UPDATE orders SET quantity = quantity + 1 WHERE id > 60 * n AND id % 2 = 0;
      DELETE FROM orders WHERE id > 60 * n AND id % 6 = 0;
      COMMIT;
    END FOR"""


def mysql_postgres(lab):
    """MariaDB to PostgreSQL: typed, first load"""
    orders = lab.orders(lab.rows)
    read = mariadb(orders.mysql, "SELECT * FROM orders", "--quick", "--skip-column-names")
    write = psql(lab.postgres, CREATE_ORDERS, "COPY orders FROM STDIN (NULL 'NULL')")
    pipe = lab.first_load("mysql --quick | COPY", f"{read} | {write}", orders, lab.postgres)
    ours = typed_copy(lab, orders, orders.mysql.end, lab.postgres, "--schema=public")
    return Comparison([pipe, ours], max_time_ratio=1.3)


def mysql_log(lab):
    """MariaDB's log to PostgreSQL: typed, in transactions of 100 changes"""
    transactions = max(lab.rows // 400, 1)
    server = lab.start_mysql(log_bin="log", binlog_format="ROW", server_id=1)
    source, target = Mysql(server), lab.postgres
    lab.run(mariadb(source, load_into_mysql(lab.orders(60 * transactions).csv)))
    source.execute("ALTER TABLE orders ADD PRIMARY KEY (id), RENAME TO stock")
    source.execute("CREATE TABLE orders LIKE stock")
    source.execute(TRANSACTIONS)
    (lab.folder / "log.json").write_text(json.dumps({"replication": "cdc"}))

    def sync(mode):
        command = culvert(
            *("copy", source.end, target.end, "--source-config=log.json", "--stream=orders"),
            *("--schema=public", "--tables=typed", "--read=incremental", f"--write={mode}"),
        )

        def prepare():
            source.execute("TRUNCATE orders")
            lab.empty(target)
            lab.run(command)
            source.execute(f"CALL change_orders({transactions})")

        def check():
            expect(target.count("orders" if mode == "append" else "orders_scd"), 100 * transactions)
            if mode != "append":
                expect(totals(target), totals(source))

        return Contender(f"culvert, {mode}", 100 * transactions, command, prepare, check)

    return Comparison([sync("append"), sync("dedup_history")], max_micros_per_row=20)
