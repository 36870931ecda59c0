"""The rows, as SQL that makes the same ones every time, and the sums that prove they arrived."""

from bench.measure import Failure
from harness.loading import schema_of

COLUMNS = {
    "id": "bigint",
    "customer_id": "bigint",
    "quantity": "bigint",
    "amount": "numeric",
    "is_gift": "boolean",
    "ordered_on": "date",
    "updated_at": "timestamptz",
    "status": "text",
    "customer": "text",
    "email": "text",
    "city": "text",
    "note": "text",
}
DEFINITIONS = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())


def orders(count, after="0"):
    """About 180 bytes a row as CSV. Some text has commas, quotes or accents, and some is NULL."""
    return f"""
        SELECT id, 1 + n % 200000 AS customer_id, 1 + n % 19 AS quantity,
          (n % 999983 / 100.0)::numeric(12, 2)::numeric AS amount, n % 11 = 0 AS is_gift,
          date '2023-01-01' + (n % 1093)::int AS ordered_on,
          to_timestamp(1700000000 + id * 7) AS updated_at,
          (ARRAY['pending', 'paid', 'shipped', 'delivered', 'returned'])[1 + n % 5] AS status,
          (ARRAY['Ann', 'Bjørn', 'Chidi', 'Dolores', 'Emeka', 'Farah', 'Gus'])[1 + n % 7]
            || ' ' || substr(word, 1, 9) AS customer,
          substr(word, 10, 12) || '@example.com' AS email,
          (ARRAY['Rotterdam', 'São Paulo', 'Portland, OR', 'Nairobi', 'Wellington', 'Montevideo',
            'Manchester', 'Singapore'])[1 + n / 7 % 8] AS city,
          CASE n % 23 WHEN 0 THEN NULL WHEN 1 THEN 'Ring twice, then ask for "' || word || '"'
            ELSE 'Leave it with reference ' || word END AS note
        FROM (
          SELECT id, hashint8(id) & 2147483647::bigint AS n, md5(id::text) AS word
          FROM generate_series({after}::bigint + 1, {after} + {count}) AS id OFFSET 0) AS seeds"""


def load_into_mysql(csv):
    """A script that makes the table from the CSV file of orders()."""
    types = {"numeric": "decimal(12, 2)", "timestamptz": "datetime(6)"}
    columns = ", ".join(f"{name} {types.get(kind, kind)}" for name, kind in COLUMNS.items())
    converted = {
        "is_gift": "@is_gift = 'true'",
        "updated_at": "left(@updated_at, 19)",
        "note": "nullif(@note, '')",
    }
    return f"""
        CREATE TABLE orders ({columns}) CHARACTER SET utf8mb4;
        LOAD DATA LOCAL INFILE '{csv}' INTO TABLE orders CHARACTER SET utf8mb4
        FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' IGNORE 1 LINES
        ({", ".join("@" * (name in converted) + name for name in COLUMNS)})
        SET {", ".join(f"{name} = {value}" for name, value in converted.items())}"""


# An object and an array of one to three objects, which become two child tables.
NESTED = """
    SELECT id, customer_id, amount, is_gift, ordered_on, updated_at, status, note,
      json_build_object('customer', customer, 'email', email, 'city', city) AS recipient,
      (SELECT json_agg(json_build_object('sku', 'SKU' || customer_id + i, 'quantity', quantity))
       FROM generate_series(0, id % 3) AS i) AS items
    FROM orders"""
NESTED_SCHEMA = schema_of(
    {
        **{"id": "integer", "customer_id": "integer", "amount": "number", "is_gift": "boolean"},
        **{"ordered_on": "date", "updated_at": "timestamp_tz", "status": "string"},
        "note": "string",
        "recipient": dict.fromkeys(["customer", "email", "city"], "string"),
        "items": [{"sku": "string", "quantity": "integer"}],
    }
)


def column_sum(name):
    """For any database, and whichever types a tool has chosen."""
    text = f"CAST({name} AS text)"
    number = {
        "bigint": f"CAST({name} AS bigint)",
        "numeric": f"CAST(round(CAST({name} AS decimal(12, 2)) * 100) AS bigint)",
        "boolean": f"CASE WHEN {text} IN ('true', 'True', '1') THEN 1 ELSE 0 END",
        "date": f"CAST(substr({text}, 9, 2) AS bigint)",
        "timestamptz": f"CAST(substr({text}, 18, 2) AS bigint)",
        "text": f"length({name})",
    }
    return f"sum({number[COLUMNS[name]]})"


def totals(database, table="orders", columns=COLUMNS):
    sums = ", ".join(map(column_sum, columns))
    [row] = database.rows(f"SELECT count(*), {sums} FROM {table}")
    return dict(zip(["rows", *columns], (int(value or 0) for value in row), strict=True))


def expect(found, wanted):
    if found != wanted:
        raise Failure(f"the result is wrong: expected {wanted}, found {found}")
