"""Files that are not one plain CSV."""

import shutil

import xlsxwriter

from bench.lab import culvert
from bench.measure import Contender
from bench.report import Comparison
from bench.workload import expect
from harness.databases import Sqlite


def excel(lab):
    """A workbook to SQLite, typed: half the rows, of eight cells, two of them unique texts"""
    rows = lab.rows // 2
    with xlsxwriter.Workbook(lab.folder / "orders.xlsx") as workbook:
        sheet, day = workbook.add_worksheet("orders"), workbook.add_format({"num_format": 14})
        sheet.write_row(0, 0, ["id", "email", "note", "town", "sum", "count", "paid", "day"])
        for n in range(1, rows + 1):
            texts = [f"customer{n}@example.com", f"Leave parcel {n} at the door", f"Town {n % 99}"]
            sheet.write_row(n, 0, [n, *texts, n / 100, n % 7, n % 2 == 0])
            sheet.write_number(n, 7, 45_000 + n % 365, day)

    def prepare():
        lab.sqlite.path.unlink(missing_ok=True)

    def check():
        expect(lab.sqlite.value("SELECT sum(id) FROM orders"), rows * (rows + 1) // 2)

    command = culvert("copy", "orders.xlsx", lab.sqlite.end, "--tables=typed")
    return Comparison([Contender("culvert", rows, command, prepare, check)])


def drops(lab):
    """A folder to SQLite, incremental: one new CSV file, and an old one for each 50 rows"""
    count, folder = lab.rows // 50, lab.folder / "drops"
    command = culvert("copy", folder, "drops.db", "--read=incremental", "--write=append")
    target = Sqlite(lab.folder / "drops.db")

    def drop(number):
        (folder / f"{number}.csv").write_text(f"id,day\n{number},2024-01-31\n")

    def prepare():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        target.path.unlink(missing_ok=True)
        for number in range(count):
            drop(number)
        lab.run(command)
        drop(count)

    def check():
        expect(target.count("drops"), count + 1)

    return Comparison([Contender(f"culvert, {count:,} old files", 1, command, prepare, check)])
