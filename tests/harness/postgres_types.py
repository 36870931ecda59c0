"""Every built-in type of PostgreSQL, with values at its limits."""

EXTREMES = {
    "boolean": ["t", "f"],
    "smallint": ["-32768", "32767"],
    "integer": ["-2147483648", "2147483647"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "numeric": ["9" * 2000 + "." + "1" * 1000, "1.500", "NaN", "-Infinity"],
    "numeric(10,2)": ["-99999999.99", "0"],
    "real": ["3.4028235e38", "1e-45", "-0", "NaN"],
    "double precision": ["1.7976931348623157e308", "5e-324", "-0", "Infinity"],
    "money": ["-92233720368547758.08", "92233720368547758.07"],
    "text": ["", "\\N", 'tab\t line\n "quote" it\'s \\ {é😀}', "NULL"],
    "character varying(5)": ["", "abc  "],
    "character(5)": ["", "ab"],
    '"char"': ["", "x", "\\377"],
    "name": ["", "n" * 63],
    "bytea": ["\\x", "\\x00ff5c0a"],
    "date": ["4713-01-01 BC", "5874897-12-31", "infinity", "-infinity"],
    "time without time zone": ["00:00", "23:59:59.999999", "24:00"],
    "time with time zone": ["00:00+15:59", "24:00-15:59", "12:00+05:30:15"],
    "timestamp without time zone": ["4713-01-01 BC", "294276-12-31 23:59:59.999999", "infinity"],
    "timestamp(3) with time zone": ["4713-01-01 00:00Z BC", "1880-01-01 12:00+07", "-infinity"],
    "interval": [
        "-178000000 years",
        "1 mon -2 days 00:00:00.000001",
        "2562047787:00",
        "-00:00:00.5",
    ],
    "uuid": ["00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"],
    "json": ['{"b": 1, "b": 1.10, "a": 1e400}', "null", '"text"', "[]"],
    "jsonb": ['{"a": [1.10, null]}', "null", '"12"', '""'],
    "jsonpath": ["$.a[*] ? (@ > 1)"],
    "xml": ["<a b='c'>é</a>", "fragment"],
    "inet": ["::ffff:1.2.3.4/120", "10.0.0.1"],
    "cidr": ["10.0.0.0/8"],
    "macaddr": ["08:00:2b:01:02:03"],
    "macaddr8": ["08:00:2b:01:02:03:04:05"],
    "bit(3)": ["010"],
    "bit varying": ["", "00101", "100000011"],
    "point": ["(1e-300,NaN)"],
    "line": ["{1,-1,0}"],
    "lseg": ["[(0,0),(1,1)]"],
    "box": ["(1,1),(0,0)"],
    "path": ["[(0,0),(1,1)]", "((0,0),(1,1))"],
    "polygon": ["((0,0),(1,1),(1,0))"],
    "circle": ["<(0,0),0.1>"],
    "tsvector": ["'it''s':1A fat", "", "é:1,2B,16383C 'a\\\\ b' ab:3"],
    "tsquery": ["fat & !rat:*", "(a | b:AD) <2> !!c & d <-> (e <-> f) | !(g & h:*C)"],
    "int4range": ["empty", "[1,)", "(-5,3]"],
    "int8range": ["(,9223372036854775807)"],
    "numrange": ["(0.10,1e30]"],
    "daterange": ["[4713-01-01 BC,infinity]"],
    "tsrange": ["[2024-01-01 00:00:00.000001,)"],
    "tstzrange": ["[2024-01-01 00:00+07,)"],
    **{f"{kind}multirange": ["{}", "{(,)}"] for kind in ("int4", "int8", "num", "date", "ts")},
    "tstzmultirange": ["{}", "{(,2024-01-01], [2024-02-01 00:00:00.5,infinity)}"],
    "interval day to second(1)": ["-1 day 02:00:00.5", "0"],
    "oid": ["0", "4294967295"],
    "tid": ["(4294967295,65535)"],
    "xid": ["4294967295"],
    "xid8": ["18446744073709551615"],
    "cid": ["7"],
    "pg_lsn": ["FFFFFFFF/FFFFFFFF"],
    "pg_snapshot": ["10:20:10,14"],
    "txid_snapshot": ["10:20:10,14"],
    "int2vector": ["1 2"],
    "oidvector": ["1 2"],
    "refcursor": ["portal"],
    "integer[]": ["{}", "{{1,NULL},{3,4}}", "[-1:0]={1,2}", "[0:0][2:3]={{1,2}}"],
}


def create_table(database, values_by_type):
    """The table t, with a column cN for each type and aN for an array of it."""
    if database.server.version < 14:
        too_new = [("numeric", "-Infinity"), ("interval", "2562047787:00")]
        values_by_type = {
            kind: [value for value in values if (kind, value) not in too_new]
            for kind, values in values_by_type.items()
            if "multirange" not in kind
        }
    rows = []
    for row in range(5):
        columns = [f"{row} AS id"]
        for index, (kind, values) in enumerate(values_by_type.items()):
            text = "NULL" if row >= len(values) else f"$v${values[row]}$v$"
            columns.append(f"{text}::{kind} AS c{index}")
            if not kind.endswith(("[]", "2vector", "dvector")):
                columns.append(f"ARRAY[{text}::{kind}, NULL]::{kind}[] AS a{index}")
        rows.append("SELECT " + ", ".join(columns))
    database.execute("CREATE TABLE t AS " + " UNION ALL ".join(rows))
