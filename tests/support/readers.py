"""Every engine that reads a format, behind one call."""

import datetime
import functools
import json

import pyarrow
from deltalake import DeltaTable, QueryBuilder
from hudi import HudiReadOptions, HudiTable

from tools.engines import duckdb_with_iceberg


@functools.cache
def duckdb():
    return duckdb_with_iceberg("delta")


def plain(value):
    """Without nulls and zones, which engines and formats show differently."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items() if item is not None and key[0] != "_"}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.replace(tzinfo=None) if isinstance(value, datetime.datetime) else value


def by_id(rows):
    return sorted(map(plain, rows), key=lambda row: row["id"])


def as_sql(condition):
    if condition is None:
        return "true"
    column, operator, value = condition
    return f"{column} {operator} {value!r}"


def delta_rs(location, condition=None, options=None):
    query = QueryBuilder().register("t", DeltaTable(location, storage_options=options))
    return pyarrow.table(query.execute(f"select * from t where {as_sql(condition)}").read_all()).to_pylist()


def hudi_rs(location, condition=None, options=None):
    filters = [] if condition is None else [(*condition[:2], str(condition[2]))]
    batches = HudiTable(location, options).read(HudiReadOptions().with_filters(filters))
    return [row for batch in batches for row in batch.to_pylist()]


def read_with_trino(project, trino, sql):
    """Through the `/iceberg` of a server that runs no flow, so that the table stays as it is."""
    project.run("pause", "events")
    with project.serving() as server:
        rows = trino.run(f"select * from {trino.attach(server.address + '/iceberg')}.shop.events where {sql}")
    project.run("resume", "events")
    return rows


def read_everywhere(project, condition=None, spark=None, trino=None):
    """Rows by engine. A condition is a column, an operator and a value."""
    table = project.json("table", "describe", "shop.events")
    iceberg, delta, hudi = (table[f"{name}_location"] for name in ("metadata", "delta", "hudi"))
    sql = as_sql(condition)

    def scan(function, location):
        return duckdb().execute(f"from {function}('{location}') where {sql}").to_arrow_table().to_pylist()

    found = {"pyiceberg": project.rows(sql), "DuckDB, Iceberg": scan("iceberg_scan", iceberg)}
    if delta:
        found |= {"delta-rs": delta_rs(delta, condition), "DuckDB, Delta": scan("delta_scan", delta)}
    if hudi:
        found["hudi-rs"] = hudi_rs(hudi, condition)
    for name, location in {"iceberg": iceberg, "delta": delta, "hudi": hudi}.items():
        if spark and location:
            found[f"Spark, {name}"] = spark(name, location, sql).to_pylist()
    if trino:
        found["Trino"] = read_with_trino(project, trino, sql)
    return {engine: by_id(rows) for engine, rows in found.items()}


def assert_everywhere(project, expected, condition=None, spark=None, trino=None):
    for engine, rows in read_everywhere(project, condition, spark, trino).items():
        assert rows == by_id(expected), engine


def delta_actions(project, kind):
    log = [json.loads(line) for path in project.stored("_delta_log/*.json") for line in path.read_text().splitlines()]
    return [action[kind] for action in log if kind in action]


def in_order(rows):
    """Sorted by all their values, for rows that have no `id`."""
    return sorted(rows, key=lambda row: json.dumps(row, sort_keys=True, default=str))
