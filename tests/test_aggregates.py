"""Aggregates, against DuckDB's answer over all the input."""

import itertools
import random

import pytest

from tests.support.aggregates import EVERYTHING, assert_same, at, by_duckdb, random_records
from tests.support.pipelines import define, land, reader, send, source, values


@pytest.mark.parametrize("seed", range(3))
def test_each_aggregate_equals_duckdbs_over_any_cuts_shards_and_restarts(project, seed):
    chance = random.Random(seed)
    records = random_records(chance, 400)
    cuts = [0, 20, *sorted(chance.sample(range(21, 400), 8)), 400]
    for begin, end in itertools.pairwise(cuts):
        options = {"aggregate": EVERYTHING, "shards": chance.randint(1, 4)}
        direct = source("a", **options) | {"to": {"table": "shop.direct"}}
        define(project, {"a": source("a"), "read": reader("read", "a", **options), "direct": direct})
        land(project, "a", records[begin:end])
        if chance.random() < 0.75 or end in (20, 400):
            project.sync()
    for flow in ("read", "direct"):
        assert_same(project.rows(name=f"shop.{flow}"), by_duckdb(records, EVERYTHING), "g", "parity")
        assert project.audit(flow)["filtered"] == 37
    stages = {snapshot.summary["freshet.stage"] for snapshot in project.table("shop.direct").snapshots()}
    assert "aggregation compaction" in stages


def test_from_may_be_any_query_over_single_rows(project):
    sql = """with tagged as (select *, id % 2 as parity from input, unnest(tags) t(tag))
      select tag, count(distinct (parity, kind)) as pairs, count(*) from tagged group by 1 order by 1"""
    records = [{"id": number, "kind": "ab"[number % 3 == 0], "tags": ["x", "y"][: number % 3]} for number in range(9)]
    project.configure(aggregate=sql)
    project.feed(records[:4])
    project.feed(records[4:])
    assert_same(project.rows(), by_duckdb(records, sql), "tag")


@pytest.mark.parametrize("seed", [0])
def test_a_window_holds_the_minutes_before_the_newest(project, seed):
    chance = random.Random(seed)
    sql = "select g, count(*) as n, max(m) as newest, count(distinct m) as minutes from input group by g"
    define(project, {"a": source("a"), "w": reader("w", "a", aggregate=sql, window="10m", time="t")})
    records = []
    for step in range(9):
        minutes = [step * 4 + chance.randrange(-12, 4) for _ in range(12)]
        records += [{"g": chance.randrange(20), "m": minute, "t": at(minute + 0.5)} for minute in minutes]
        land(project, "a", records[-12:])
        if step != 4:
            project.run("sync", "w")
            inside = [record for record in records if record["m"] > max(each["m"] for each in records) - 10]
            assert_same(project.rows(name="shop.w"), by_duckdb(inside, sql), "g")
    project.audit("w")


def test_a_time_that_is_null_or_far_ahead_does_not_empty_the_window(project):
    project.configure(aggregate="select count(*) as n from input", window="5m", time="t")
    project.feed([{"t": at(0)}, {"t": None}, {"t": "9999-01-01T00:00:00Z"}])
    project.feed([{"t": at(1)}])
    assert project.rows() == [{"n": 3}]
    assert [row["rule"] for row in project.quarantined()] == ["time"]


@pytest.mark.parametrize("keeps_up", [True, False])
def test_a_final_group_keeps_its_row_and_counts_later_arrivals(project, keeps_up):
    sql = "select date_trunc('hour', t) as hour, count(*) as n from input group by hour"
    define(project, {"a": source("a"), "f": reader("f", "a", aggregate=sql, finalize={"by": "hour", "after": "2h"})})
    output = ""
    for minutes in ([0, 61], [5, 125], [7, 8, 62]):
        land(project, "a", [{"t": at(minute)} for minute in minutes])
        output = project.sync() if keeps_up or len(minutes) == 3 else ""
    assert values(project, "select hour(hour), n from shop.f order by 1") == [(0, 2), (1, 2), (2, 1)]
    assert "2 too late to count" in output


@pytest.mark.parametrize(("window", "sums"), [({}, [3, 4, 8]), ({"window": "2m", "time": "t"}, [3, 7, 12])])
def test_append_adds_a_row_for_each_group_and_slice(project, window, sums):
    sql = "select g, sum(x) as total from input group by g"
    appended = reader("each", "a", {"mode": "append"}, aggregate=sql, **window)
    define(project, {"a": source("a"), "each": appended, "after": reader("after", "each")})
    for minute, numbers in enumerate([[1, 2], [4], [8]]):
        land(project, "a", [{"g": "k", "x": number, "t": at(minute)} for number in numbers])
    project.sync()
    assert values(project, "select total from shop.after order by _time") == [(total,) for total in sums]


def test_many_groups_and_an_estimate_of_many_values(project):
    flows = {"a": source("a"), "many": reader("many", "a", aggregate="select id, count(*) as n from input group by 1")}
    sql = "select approx_count_distinct(id) as ids, approx_count_distinct(id % 100) as few from input"
    define(project, flows | {"estimate": reader("estimate", "a", aggregate=sql)})
    for first in (0, 200_000):
        send(project, "a", [f'{{"id":{number}}}' for number in range(first, first + 300_000)])
        project.sync()
    assert values(project, "select n, count(*) from shop.many group by n order by n") == [(1, 400_000), (2, 100_000)]
    assert project.rows(name="shop.estimate") == [{"ids": pytest.approx(500_000, rel=0.07), "few": 100}]


def test_a_sum_outgrows_a_long_and_a_bad_row_is_set_aside(project):
    project.configure(aggregate="select sum(x::bigint) as total from input")
    project.feed([{"x": str(2**62)}, {"x": "oops"}])
    assert project.types() == {"total": "long"}
    project.feed([{"x": str(2**62)}] * 2)
    assert project.rows() == [{"total": 3 * 2**62}]
    assert [row["rule"] for row in project.quarantined()] == ["aggregate"]


def test_a_changed_aggregate_needs_a_reset_and_preview_shows_it(project):
    project.configure(aggregate="select count(*) as n from input")
    project.feed([{"x": 5}, {"x": 6}])
    project.configure(aggregate="select sum(x) as n from input")
    assert "freshet reset events --yes" in project.sync(status=1)
    assert project.json("preview", "events")["steps"][-1]["rows"] == [{"n": 11}]
    project.run("reset", "events", "--yes")
    assert project.rows() == [{"n": 11}]
