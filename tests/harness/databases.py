"""Every database destination behind one interface, so that a test can run on all of them.

Tests write PostgreSQL's SQL, and each class respells what its database lacks.
"""

import contextlib
import datetime
import json
import os
import re
import sqlite3
import sys

import psycopg2
import psycopg2.extras
import pymysql

CAPABILITIES = {
    "concurrency": "several programs can have it open while one writes",
    "indexes": "Culvert finds keys through an index",
    "schemas": "a stream's namespace becomes a schema",
    "source": "Culvert can also read it",
    "released": "the last release could load it",
    "native_types": "it takes a source's PostgreSQL types, and has PostgreSQL's catalogs",
    "strict_views": "views and generated columns keep a column's type from changing",
    "broken_views": "a view can outlive its table, and then stops all ALTER TABLE",
    "widens_indexed": "an indexed column can become text",
}


class Database:
    server = None

    @classmethod
    def has(cls, capability):
        assert capability in CAPABILITIES
        return capability in cls.capabilities

    def drop(self):
        """Frees what a server holds for it."""

    def texts(self, sql):
        """The rows, with JSON as text."""
        return self.rows(sql)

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
    capabilities = {
        "concurrency",
        "indexes",
        "source",
        "released",
        "broken_views",
        "widens_indexed",
    }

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
            return connection.execute(with_marks(sql, parameters), parameters).fetchall()

    def tables(self):
        return self.column("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY 1")

    def columns(self, table):
        """Column names, in order, with their declared types."""
        return dict(self.rows("SELECT name, type FROM pragma_table_info(%s)", table))


class Postgres(Database):
    """A new, empty database on `server`."""

    kind = "postgres"
    capabilities = CAPABILITIES.keys() - {"broken_views"}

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

    def texts(self, sql):
        with contextlib.closing(self.connect()) as connection:
            psycopg2.extras.register_default_jsonb(connection, loads=str)
            cursor = connection.cursor()
            cursor.execute(sql)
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


class Mysql(Database):
    """A new, empty database on `server`, which is MariaDB or MySQL."""

    kind = "mysql"
    capabilities = {"concurrency", "indexes"}

    def __init__(self, server):
        server.databases += 1
        self.server = server
        self.name = f"test_{server.databases}"
        server.execute(f"CREATE DATABASE {self.name}")
        self.end = server.url(self.name)
        self.config = {"url": self.end}

    def drop(self):
        self.server.execute(f"DROP DATABASE {self.name}")

    def connect(self):
        return self.server.connect(
            database=self.name,
            sql_mode="ANSI_QUOTES,PIPES_AS_CONCAT,STRICT_ALL_TABLES",
            client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
        )

    @staticmethod
    def respell(sql):
        def json_path(match):
            steps = re.findall(r"'(\w+)'|(\d+)", match[2])
            path = "".join(f".{key}" if key else f"[{index}]" for key, index in steps)
            return f"JSON_UNQUOTE(JSON_EXTRACT({match[1]}, '${path}'))"

        sql = re.sub(r"\b(\w+)((?: ->>? (?:'\w+'|\d+))+)", json_path, sql)
        sql = re.sub(r"\blength\(", "char_length(", sql)
        for theirs, ours in [
            ("text", "char"),
            ("bigint", "signed"),
            ("double precision", "double"),
        ]:
            sql = sql.replace(f" AS {theirs})", f" AS {ours})")
        return sql.replace(" NULLS FIRST", "")

    def execute(self, script):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(self.respell(script))

    def rows(self, sql, *parameters):
        return self._select(sql, parameters)[1]

    def _select(self, sql, parameters=()):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(self.respell(sql), parameters or None)
            return [column[0] for column in cursor.description], list(cursor.fetchall())

    def texts(self, sql):
        """A DATETIME has no zone, so the layout must say which ones are in UTC."""
        names, rows = self._select(sql)
        if not any(isinstance(value, datetime.datetime) for row in rows for value in row):
            return rows
        zoned = {
            column["name"]
            for table, definition in self.rows("SELECT table_name, definition FROM _airbyte_layout")
            if re.search(rf"\b{table}\b", sql)
            for column in json.loads(definition)["columns"]
            if column["type"] == "timestamp_tz"
        }
        return [
            [
                value.replace(tzinfo=datetime.UTC)
                if name in zoned and isinstance(value, datetime.datetime)
                else value
                for name, value in zip(names, row, strict=True)
            ]
            for row in rows
        ]

    def tables(self):
        return sorted(
            self.column(
                "SELECT table_name FROM information_schema.tables"
                " WHERE table_schema = database() AND table_type = 'BASE TABLE'"
            )
        )

    def columns(self, table):
        """Column names, in order, with their declared types. Only MariaDB shows widths."""
        return {
            name: re.sub(r"(?<!tiny)int\(\d+\)", "int", kind)
            for name, kind, *_ in self.rows(f"SHOW COLUMNS FROM {quote(table)}")
        }


class Duckdb(Database):
    kind = "duckdb"
    capabilities = {"schemas"}

    def __init__(self, path):
        self.path = path
        self.end = f"duckdb:{path}"
        self.config = {"path": str(path)}

    def connect(self, read_only=False):
        # ./dev fetches the module along with the library.
        if (folder := os.environ.get("CULVERT_DUCKDB")) and f"{folder}/python" not in sys.path:
            sys.path.append(f"{folder}/python")
        import duckdb

        offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        path = self.path if self.path.exists() or not read_only else None
        connection = duckdb.connect(path or ":memory:", read_only and bool(path), offline)
        connection.execute("SET TimeZone = 'UTC'")
        with contextlib.suppress(duckdb.CatalogException):
            connection.execute("SET search_path = 'main,public'")
        return connection

    @staticmethod
    def respell(sql):
        return re.sub(r"(?<![\"'\w])at(?![\"'\w])", '"at"', sql)

    def execute(self, script):
        with self.connect() as connection:
            connection.execute(self.respell(script))

    def rows(self, sql, *parameters):
        sql = self.respell(with_marks(sql, parameters))
        with self.connect(read_only=True) as connection:
            return connection.execute(sql, parameters).fetchall()

    def tables(self):
        return self.column("SELECT table_name FROM duckdb_tables() ORDER BY 1")

    def columns(self, table):
        """Column names, in order, with their declared types."""
        return {name: kind for name, kind, *_ in self.rows(f"DESCRIBE {quote(table)}")}


# The one list of destinations. Each has a fixture of its name.
DESTINATIONS = {each.kind: each for each in (Sqlite, Postgres, Mysql, Duckdb)}


def with_marks(sql, parameters):
    return sql.replace("%s", "?") if parameters else sql


def quote(name):
    return '"' + name.replace('"', '""') + '"'
