"""Aggregate queries, records for them, and DuckDB's answers to compare with."""

import datetime

import duckdb
import pyarrow as pa
import pytest

COUNTS = "select g, count(*) as n from input group by g"
# Most of the aggregate functions in one query, over `random_records`.
EVERYTHING = """
select g, h % 2 as parity, count(*) as n, count(x) as xs, count(distinct s) as kinds, sum(x) as total,
  sum(distinct h) as each_once, avg(x) as mean, min(s) as least, max(x) as most, stddev(x) as spread,
  var_pop(h) as variance, bool_and(b) as always, bool_or(b) as ever, arg_min(s, x) as at_least,
  arg_max(id, h) as at_most, first(s) as opening, last(x) as closing, any_value(s) as some,
  first(id order by x desc, id desc) as top, last(id order by s, id) as bottom,
  list(distinct s order by s) as seen, count_if(b) as trues,
  sum(x) filter (where b) / (1 + count(*) filter (where s = 'a')) + max(h) as mixed, n * 2 as twice
from input where id % 11 <> 0 group by all having count(*) % 5 <> 0
"""


def random_records(chance, count):
    """Columns appear late, and `x` begins as an integer."""
    records = []
    for number in range(count):
        record = {"id": number, "g": chance.choice(["p", "q", "", None]), "h": chance.randrange(6)}
        late = {"s": chance.choice("abc"), "b": chance.random() < 0.8, "x": chance.randrange(-50, 50)}
        late["x"] += chance.choice([0, 0.25]) if number > count // 2 else 0
        records.append(record | {k: v for k, v in late.items() if chance.random() < 0.8 and number > count // 8})
    return records


def by_duckdb(records, sql):
    names = dict.fromkeys(name for record in records for name in record)
    database = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    database.register("input", pa.table({name: [record.get(name) for record in records] for name in names}))
    return database.sql(sql).to_arrow_table().to_pylist()


def assert_same(ours, theirs, *key):
    ours, theirs = (sorted(rows, key=lambda row: [repr(row[name]) for name in key]) for rows in (ours, theirs))
    assert len(ours) == len(theirs) > 0, (ours, theirs)
    for our, their in zip(ours, theirs, strict=True):
        expected = {k: pytest.approx(v, abs=1e-9) if isinstance(v, float) else v for k, v in their.items()}
        assert our == expected, (our, their)


def at(minute):
    """The timestamp that many minutes into 2026."""
    return (datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC) + datetime.timedelta(minutes=minute)).isoformat()
