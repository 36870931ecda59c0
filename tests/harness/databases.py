"""The two databases behind one interface, so that a test can run on both."""

import contextlib
import sqlite3

import psycopg2


class Database:
    def value(self, sql, *parameters):
        [(value,)] = self.rows(sql, *parameters)
        return value

    def column(self, sql, *parameters):
        return [value for (value,) in self.rows(sql, *parameters)]

    def count(self, table):
        return self.value(f"SELECT count(*) FROM {quote(table)}")

    def staging_tables(self):
        return [name for name in self.tables() if name.startswith("_airbyte_tmp_")]


class Sqlite(Database):
    kind = "sqlite"

    def __init__(self, path):
        self.path = path
        self.end = f"sqlite:{path}"
        self.config = {"path": str(path)}

    def connect(self):
        return sqlite3.connect(self.path, isolation_level=None, timeout=60)

    def execute(self, script):
        with contextlib.closing(self.connect()) as connection:
            connection.executescript(script)

    def rows(self, sql, *parameters):
        with contextlib.closing(self.connect()) as connection:
            return connection.execute(sql.replace("%s", "?"), parameters).fetchall()

    def tables(self):
        return self.column("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY 1")

    def columns(self, table):
        """Column names, in order, with their declared types."""
        return dict(self.rows("SELECT name, type FROM pragma_table_info(%s)", table))


class Postgres(Database):
    """A new, empty database on `server`."""

    kind = "postgres"

    def __init__(self, server, options=""):
        server.databases += 1
        self.server = server
        self.name = f"test_{server.databases}"
        self.end = server.url()
        self.execute(f"CREATE DATABASE {self.name} {options}")
        self.end = server.url(self.name)
        self.config = {"url": self.end}

    def drop(self):
        """Deleting its files is much faster now than once they have reached the disk."""
        self.end = self.server.url()
        # A test may have stopped the server, or left a replication slot in use.
        with contextlib.suppress(psycopg2.Error):
            self.execute(f"DROP DATABASE {self.name} WITH (FORCE)")

    def connect(self):
        connection = psycopg2.connect(self.end, client_encoding="UTF8", options="-c timezone=UTC")
        connection.autocommit = True
        return connection

    def execute(self, script):
        with contextlib.closing(self.connect()) as connection:
            connection.cursor().execute(script)

    def rows(self, sql, *parameters):
        with contextlib.closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(sql, parameters or None)
            return cursor.fetchall()

    def tables(self):
        return self.column(
            "SELECT tablename FROM pg_tables"
            " WHERE schemaname NOT IN ('pg_catalog', 'information_schema') ORDER BY 1"
        )

    def columns(self, table):
        """Column names, in order, with their declared types."""
        return dict(
            self.rows(
                "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute"
                " WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped"
                " ORDER BY attnum",
                quote(table),
            )
        )


def quote(name):
    return '"' + name.replace('"', '""') + '"'
