"""A server with a binary log, and connections that read it."""

import contextlib
from collections import Counter

from harness.mysql import MYSQL_BIN, MysqlServer

# None of these may show in a value.
AWKWARD = {
    "default_time_zone": "+05:30",
    "character_set_server": "latin1",
    "collation_server": "latin1_swedish_ci",
    "sql_mode": "ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH,NO_ZERO_DATE",
    "transaction_isolation": "READ-COMMITTED",
}
AS_STATEMENTS = (
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET binlog_format = STATEMENT"
)
GTIDS = {"gtid_mode": "ON", "enforce_gtid_consistency": "ON"} if MYSQL_BIN else {}


def logging_server(**settings):
    log = {"log_bin": "log", "binlog_format": "ROW", "server_id": 1}
    return MysqlServer(**{**log, **GTIDS, **AWKWARD, **settings})


def logged(url, **config):
    """The source's end in a connection file."""
    return {"connector": "mysql", "config": {"url": url, "replication": "cdc", **config}}


class Replica:
    """A connection that keeps `warehouse` up to date from the log of `origin`."""

    def __init__(self, work, origin, warehouse, write="overwrite", **top):
        self.work = work
        self.origin = origin
        self.warehouse = warehouse
        self.url = origin.end
        self.top = {"defaults": {"read": "incremental", "write": write}, "retries": 0, **top}

    def run(self, *arguments, **options):
        self.work.connection(logged(self.url), self.warehouse.end, **self.top)
        return self.work.run(*arguments, "--json", **options)

    def sync(self, *warnings, options=()):
        """Returns the number of records."""
        result = self.run("sync", "--accept=schema_changed", *options)
        assert sorted(set(result.warnings)) == sorted(warnings), result.stderr
        self.said = result.stderr
        return sum(stream["records"] for stream in result.json["streams"])

    def assert_equal(self, table="t"):
        query = f"SELECT {', '.join(self.origin.columns(table))} FROM {table}"
        assert Counter(self.warehouse.rows(query)) == Counter(self.origin.rows(query))


@contextlib.contextmanager
def guest(origin, *grants):
    """The URL of a new user with only these privileges."""
    user = f"{origin.name}_guest"
    origin.execute(f"CREATE USER {user} IDENTIFIED BY 'guest-pw'")
    for grant in grants:
        origin.execute(f"GRANT {grant} TO {user}")
    yield origin.server.url(origin.name, user, "guest-pw")
    origin.execute(f"DROP USER {user}")


def numbers(last):
    """A subquery with the column `n`, from 1 up to at most 100,000."""
    digits = " UNION ALL ".join(f"SELECT {digit} AS d" for digit in range(10))
    places = range(len(str(last - 1)))
    value = " + ".join(f"t{place}.d * {10**place}" for place in places)
    tables = ", ".join(f"({digits}) AS t{place}" for place in places)
    return f"(SELECT 1 + {value} AS n FROM {tables} WHERE {value} < {last}) AS numbers"
