"""A fresh source database, with a project whose family `db` follows it into the namespace `shop`."""

import collections
import contextlib
import datetime
import random
import signal

import psycopg2
import pymysql

from tests.support.pipelines import define
from tests.support.project import wait_until
from tests.support.settings import sql_name

OWN_COLUMNS = ("_commit", "_time", "_position", "_row", "_rescued")


def large(seed):
    """12 KB of text. It is random, so that PostgreSQL cannot compress it, and stores it out of line."""
    return random.Random(seed).randbytes(6000).hex()


def hashable(value):
    if isinstance(value, list):
        return tuple(map(hashable, value))
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return value.astimezone(datetime.UTC).replace(tzinfo=None)
    return bytes(value) if isinstance(value, memoryview) else value


def as_multiset(rows):
    return collections.Counter(tuple(sorted((name, hashable(value)) for name, value in row.items())) for row in rows)


class Database:
    """The source is read by its usual Python client, and the lake by pyiceberg."""

    def __init__(self, server, project):
        self.server, self.project = server, project
        self.name = sql_name("db")
        server.run(f"create database {self.name}")
        self.define()

    def define(self, others=None, source=None, url=None, connections=None, sections=None, **options):
        family = {"from": {self.kind: f"{self.schema}.*", **(source or {})}, "to": {"table": "shop.{table}"}, **options}
        connections = {"source": {"type": self.kind, "url": url or self.url()}, **(connections or {})}
        define(self.project, {"db": family, **(others or {})}, connections=connections, **(sections or {}))

    def member(self, table):
        return f"db.{self.schema}.{table}"

    def run(self, *statements):
        """On one connection, each committed by itself. Returns the last one's rows."""
        with self.session() as run:
            return [run(statement) for statement in statements][-1]

    @contextlib.contextmanager
    def session(self):
        """Gives a function that runs one statement."""
        with contextlib.closing(self.connect()) as connection:
            cursor = connection.cursor()

            def run(statement):
                cursor.execute(statement)
                names = [column[0] for column in cursor.description or ()]
                return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()] if names else []

            yield run

    def value(self, query):
        return next(iter(self.run(query)[0].values()))

    def lake_rows(self, table):
        rows = self.project.table(f"shop.{table}").scan().to_arrow()
        return rows.drop_columns([name for name in OWN_COLUMNS if name in rows.column_names]).to_pylist()

    def rescued(self, table):
        rows = self.project.table(f"shop.{table}").scan(selected_fields=("id", "_rescued")).to_arrow().to_pylist()
        return {row["id"]: dict(row["_rescued"]) for row in rows if row["_rescued"]}

    def assert_equal(self, *tables):
        for table in tables:
            lake, source = as_multiset(self.lake_rows(table)), as_multiset(self.run(f"select * from {table}"))
            assert (lake - source, source - lake) == ({}, {}), (table, lake - source, source - lake)

    def sync_and_compare(self, *tables):
        output = self.project.sync()
        self.assert_equal(*tables)
        return output

    def await_equal(self, table):
        """Waits until a running `freshet run` has made the lake's table equal to the source's."""

        def is_equal():
            with contextlib.suppress(Exception):
                self.assert_equal(table)
                return True

        wait_until(is_equal)

    def copies_of(self, table):
        """A value for each copy that has rows in the table. Rows of one copy share a `_position`, which is even."""
        positions = self.project.table(f"shop.{table}").scan(selected_fields=("_position",)).to_arrow().column(0)
        return {position for position in positions.to_pylist() if int(position, 16) % 2 == 0}


class PostgresDatabase(Database):
    kind, schema = "postgres", "public"
    errors = psycopg2.Error
    crash_signal = signal.SIGQUIT  # Its processes end at once, and it recovers from its WAL.

    def url(self, user="postgres"):
        return f"postgresql://{user}@127.0.0.1:{self.server.port}/{self.name}"

    def connect(self):
        connection = psycopg2.connect(self.url())
        connection.autocommit = True
        return connection

    def slots(self):
        return self.run("select * from pg_replication_slots where database = current_database()")

    def version(self):
        return int(self.value("show server_version_num")) // 10000

    def close(self):
        self.run("select pg_terminate_backend(active_pid) from pg_replication_slots")
        wait_until(lambda: not any(slot["active"] for slot in self.slots()))
        self.server.run(f"drop database {self.name} with (force)")


class MySqlDatabase(Database):
    kind = "mysql"
    errors = pymysql.Error
    crash_signal = signal.SIGKILL

    @property
    def schema(self):
        return self.name

    def url(self, user="root"):
        return f"mysql://{user}@127.0.0.1:{self.server.port}/{self.name}"

    def connect(self):
        address = {"host": "127.0.0.1", "port": self.server.port, "user": "root", "database": self.name}
        return pymysql.connect(**address, autocommit=True, ssl_disabled=True)

    def version(self):
        return int(self.value("select version()").split(".")[0])

    def close(self):
        self.server.run(f"drop database {self.name}")
