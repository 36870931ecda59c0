"""Every type of MySQL and MariaDB, with its extreme values and what a record has for them."""

import base64
import struct
from decimal import Decimal

from harness.mysql import MYSQL_BIN


def same(*values):
    return [(str(value), value) for value in values]


def texts(*values):
    return [(f"_utf8mb4 X'{value.encode().hex()}'", value) for value in values]


def blobs(*values):
    return [(f"X'{value.hex()}'", base64.b64encode(value).decode()) for value in values]


def decimals(*values):
    return [(value, Decimal(value)) for value in values]


def times(*values, zone=""):
    return [(f"'{value.replace('T', ' ')}'", value + zone) for value in values]


POINT = base64.b64encode(struct.pack("<IBIdd", 0, 1, 1, 1.5, -2)).decode()
LABELS = ["a'b", "c\\d", "e,f", "x\ny", "é", "😀", "why?"]
DECLARED_LABELS = r"'a''b', 'c\\d', 'e,f', 'x\ny', 'é', '😀', 'why?'"

# Each has pairs of an SQL value and a record's.
EXTREMES = {
    "tinyint(1)": same(-128, 2, 127),
    "tinyint unsigned": same(0, 255),
    "smallint": same(-32768, 32767),
    "smallint unsigned": same(65535),
    "mediumint": same(-8388608, -1, 8388607),
    "mediumint unsigned": same(16777215),
    "int": same(-2147483648, 2147483647),
    "int(8) unsigned zerofill": same(0, 42, 4294967295),
    "bigint": same(-(2**63), 2**63 - 1),
    "bigint unsigned": same(0, 2**63, 2**64 - 1),
    "decimal(65,30)": decimals("9" * 35 + "." + "9" * 30, "-0." + "0" * 29 + "1", "-1000000000.5"),
    "decimal(10,2) zerofill": decimals("0.00", "0.50", "99999999.99"),
    "decimal(18,0)": decimals("-" + "9" * 18, "1000000000"),
    "decimal(5,5)": decimals("-0.99999", "0.00001"),
    "float": [
        *decimals("0.1", "1.2345678", "1e-45", "16777216"),
        ("3.4028234663852886e38", Decimal("3.4028235e38")),
    ],
    "float(7,2)": decimals("12345.67"),
    "double": decimals("0.1", "-1.7976931348623157e308", "5e-324", "0.30000000000000004", "1e22"),
    "bit(1)": [("0", False), ("1", True)],
    "bit(13)": same(0, 49, 8191),
    "bit(64)": same(1, 2**64 - 1),
    "year": same(0, 1901, 2155),
    "date": times("0001-01-01", "9999-12-31"),
    "datetime": times("1000-01-01T00:00:00", "2024-03-31T02:30:00", "9999-12-31T23:59:59"),
    "datetime(3)": times("2024-01-31T09:30:00.001", "2024-01-31T09:30:10.5"),
    "datetime(6)": times("9999-12-31T23:59:59.999999", "1969-12-31T23:59:59.000001"),
    "timestamp NULL": times("1970-01-01T00:00:01", "2038-01-19T03:14:07", zone="+00:00"),
    "timestamp(6) NULL": times("2024-02-29T23:00:00.000001", zone="+00:00"),
    "time": times("-838:59:59", "-00:00:01", "00:00:00", "24:00:00", "838:59:59"),
    "time(1)": times("-00:00:00.1", "-01:00:00.9", "100:00:00.5"),
    "time(4)": times("-00:00:01.0001", "25:00:00.9999"),
    "time(6)": times("-838:59:58.999999", "-00:00:00.000001", "12:00:00"),
    "char(3) CHARACTER SET latin1": texts("", " a", "é€\x81"),
    "char(255) CHARACTER SET utf8mb4": texts("😀" * 255),
    "varchar(300) CHARACTER SET utf8mb4": texts("a ", "\"\\\t\n'", "😀" * 300),
    "varchar(9) CHARACTER SET sjis": texts("表示ｱa"),
    "varchar(9) CHARACTER SET gbk": texts("汉字a"),
    "varchar(9) CHARACTER SET cp1251": texts("тест"),
    "char(9) CHARACTER SET ucs2": texts("aĀ Ġ"),
    "text CHARACTER SET utf16": texts("a😀"),
    "tinytext CHARACTER SET utf32": texts("a😀"),
    "mediumtext": texts("x" * 70_000),
    "longtext": texts("é"),
    "binary(4)": blobs(b"\0\0\0\0", b"a \0\0", b"\xff\xff\xff\xff"),
    "varbinary(9)": blobs(b"", b"\0\xff\t\n\\' \0"),
    "tinyblob": blobs(b"a"),
    "longblob": blobs(bytes(range(256)) * 300),
    f"enum({DECLARED_LABELS}) CHARACTER SET utf8mb4": texts(*LABELS),
    "enum('1', '0', 'é') CHARACTER SET latin1": texts("0", "é"),
    f"set({', '.join(repr(f's{n}') for n in range(64))})": texts("", "s0,s63", "s9"),
    "json": [
        ("""'{"a": [1, 2.5, "é\\\\n"], "b": {}}'""", {"a": [1, Decimal("2.5"), "é\n"], "b": {}}),
        ("'null'", None),
        ("'18446744073709551615'", 2**64 - 1),
    ],
    "point": [("ST_GeomFromText('POINT(1.5 -2)')", POINT)],
    "geometry": [("ST_GeomFromText('POINT(1.5 -2)')", POINT)],
    "bigint AS (id + 1) VIRTUAL": [],
    "bigint AS (id * 2) STORED": [],
    "int INVISIBLE": same(7),
}
if not MYSQL_BIN:
    EXTREMES |= {
        "uuid": texts(
            "123e4567-e89b-12d3-a456-426614174000", "00000000-0000-4000-8000-000000000100"
        ),
        "inet6": texts("::", "2001:db8::", "::ffff:1.2.3.4"),
        "inet4": texts("10.0.0.0"),
        "varchar(500) COMPRESSED": texts("", "a", "abc" * 150),
        "blob COMPRESSED": blobs(b"", b"xy" * 500),
        "text UNIQUE": [],
    }

# No calendar has these, so only MySQL can store them.
ODD_DATES = {
    "date NULL": times("0000-00-00", "2024-00-00", "2024-02-30"),
    "datetime(2)": times("0000-00-00T00:00:00", "2024-01-00T01:02:03.04"),
    "timestamp(1) NULL": times("0000-00-00T00:00:00"),
}
LENIENT = "SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00';"


def create_table(database, types):
    columns = "".join(f", c{number} {kind}" for number, kind in enumerate(types))
    database.execute(f"{LENIENT} CREATE TABLE t (id int PRIMARY KEY{columns})")


def fill_table(database, types, first_id=0):
    """Row N has the Nth value of each type, and the last is all NULL. Returns their number."""
    count = 1 + max(map(len, types.values()))
    for row in range(count):
        values = {
            f"c{n}": pairs[row][0] for n, pairs in enumerate(types.values()) if row < len(pairs)
        }
        values["id"] = str(first_id + row)
        database.execute(
            f"{LENIENT} INSERT INTO t ({', '.join(values)}) VALUES ({', '.join(values.values())})"
        )
    return count
