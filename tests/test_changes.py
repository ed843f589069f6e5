"""Flows that read a table with a key follow its updates and deletes."""

import json
import random
import shutil

import pytest

from tests.support.aggregates import EVERYTHING, assert_same, at, by_duckdb, random_records
from tests.support.pipelines import define, gone, keyed, land, lookup, reader, send, source, table_values, values
from tests.support.readers import assert_everywhere
from tests.support.settings import lake_in


def change(project, records, name="a"):
    send(project, name, records)
    return project.sync()


def test_rows_follow_updates_and_deletes_through_filters_and_explode_to_any_depth(project):
    steps = [{"filter": "n > 0"}, {"explode": "items"}, {"sql": "select id, items * n as x from input"}]
    define(project, {"a": keyed("a"), "b": reader("b", "a", transform=steps), "c": reader("c", "b")})
    change(project, [{"id": 1, "n": 1, "items": [1, 2, 2]}, {"id": 2, "n": 0, "items": [5]}, {"id": 3, "n": 1}])
    assert table_values(project, "c", "id x") == [(1, 1), (1, 2), (1, 2)]
    change(project, [{"id": 1, "n": 10, "items": [3]}, {"id": 2, "n": 1, "items": [5, 6]}])
    assert table_values(project, "c", "id x") == [(1, 30), (2, 5), (2, 6)]
    change(project, [{"id": 1, "n": 0, "items": [3]}, *gone(2)])
    assert table_values(project, "c", "id x") == []
    assert [project.audit(flow)["read"] for flow in "bc"] == [7, 11]


def test_a_quarantined_change_leaves_no_stale_row_and_only_the_latest_is_retried(project):
    define(project, {"a": keyed("a"), "b": reader("b", "a", validate={"small": "x < 10"})})
    change(project, [{"id": each, "x": 1} for each in (1, 2, 3)])
    change(project, [{"id": each, "x": 20} for each in (1, 2, 3)])
    assert table_values(project, "b", "id x") == []
    change(project, [{"id": 1, "x": 2}, *gone(2), {"id": 3, "x": 30}])
    define(project, {"a": keyed("a"), "b": reader("b", "a")})
    project.run("quarantine", "retry", "b")
    assert table_values(project, "b", "id x") == [(1, 2), (3, 30)]
    assert (project.audit("b")["skipped"], project.audit("b")["quarantined"]) == (3, 0)
    change(project, gone(3))
    assert table_values(project, "b", "id x") == [(1, 2)]


def test_when_the_greatest_of_a_key_goes_the_next_takes_its_place(project):
    define(project, {"a": keyed("a"), "b": reader("b", "a", {"key": "who", "order_by": "x"})})
    change(project, [{"id": 1, "who": "p", "x": 1}, {"id": 2, "who": "p", "x": 5}, {"id": 3, "who": "q", "x": 1}])
    assert table_values(project, "b", "who id") == [("p", 2), ("q", 3)]
    change(project, [{"id": 2, "who": "r", "x": 5}, *gone(3)])
    assert table_values(project, "b", "who id") == [("p", 1), ("r", 2)]


@pytest.mark.parametrize("seed", range(2))
def test_each_aggregate_function_takes_rows_back(project, seed):
    """`first`, `last` and ties go by the order of changes, so the query here orders them all."""
    chance = random.Random(seed)
    query = EVERYTHING.replace("first(s)", "first(s order by id)").replace("last(x)", "last(x order by id)")
    query = query.replace("any_value(s)", "any_value(s order by id)").replace("arg_min(s, x)", "arg_min(s, id)")
    query = query.replace("arg_max(id, h)", "arg_max(id, (h, id)), bit_or(h) as bits, approx_count_distinct(h)")
    query = query.replace("(h, id)),", "(h, id)) as winner,")
    define(project, {"a": keyed("a"), "b": reader("b", "a", aggregate=query)})
    now = {}
    for count in (30, 900, 60, 60, 60, 60, 60, 900):
        records = [record | {"id": chance.randrange(1000)} for record in random_records(chance, count)]
        now |= {record["id"]: record for record in records}
        deleted = chance.sample(sorted(now), len(now) // 5)
        now = {key: record for key, record in now.items() if key not in deleted}
        change(project, records + gone(*deleted))
    exact = query.replace("approx_count_distinct(h)", "count(distinct h)")
    assert_same(project.rows(name="shop.b"), by_duckdb(list(now.values()), exact), "g", "parity")
    assert "aggregation compaction" in {each.summary["freshet.stage"] for each in project.table("shop.b").snapshots()}
    project.audit("b")


def test_a_sum_of_doubles_does_not_drift_and_a_query_without_groups_keeps_its_row(project):
    define(project, {"a": keyed("a"), "b": reader("b", "a", aggregate="select sum(x) as x, count(*) as n from input")})
    change(project, [{"id": 1, "x": 0.1}, {"id": 2, "x": 1e30}])
    change(project, gone(2))
    assert table_values(project, "b", "x n") == [(0.1, 1)]
    change(project, gone(1))
    assert table_values(project, "b", "x n") == [(None, 0)]


def test_a_row_moves_between_groups_and_minutes_of_a_window(project):
    sql = "select g, sum(x) as x, count(distinct x) as n from input group by g"
    define(project, {"a": keyed("a"), "b": reader("b", "a", aggregate=sql, window="2m", time="t")})
    change(project, [{"id": each, "g": "p", "x": each, "t": at(each % 2)} for each in (1, 2, 3)])
    assert table_values(project, "b", "g x n") == [("p", 6, 3)]
    change(project, [{"id": 1, "g": "q", "x": 1, "t": at(2)}])
    assert table_values(project, "b", "g x n") == [("p", 3, 1), ("q", 1, 1)]
    change(project, gone(3))
    assert table_values(project, "b", "g x n") == [("q", 1, 1)]


def test_a_lookup_over_changing_rows_is_served_and_joined_as_it_stood(project):
    totals = lookup("a", ["g"], "select g, sum(x) as total from input group by g")
    joining = reader("j", "e", join={"known": {"lookup": "totals"}})
    define(project, {"a": keyed("a"), "e": source("e"), "totals": totals, "j": joining})
    for step, records in enumerate([[{"id": 1, "g": 1, "x": 5}], [{"id": 1, "g": 1, "x": 7}], gone(1)]):
        land(project, "a", [*records, {"id": 2, "g": 2, "x": step}])
        land(project, "e", [{"g": 1, "step": step}])
    project.sync()
    assert table_values(project, "j", "step known.total") == [(0, 5), (1, 7), (2, None)]
    assert project.json("lookup", "totals", "2")["row"] == {"g": 2, "total": 2}
    project.run("lookup", "totals", "1", status=1)


def test_the_change_log_has_every_change_however_far_behind_its_reader_is(project):
    log = reader("log", "a") | {"from": {"flow": "a", "changes": True}}
    define(project, {"a": keyed("a", maintenance={"keep_snapshots": 1, "reader_grace": "0s"}), "log": log})
    expected = []
    for step in range(21):
        land(project, "a", gone(1) if step % 3 == 2 else [{"id": 1, "x": step + (0.5 if step > 10 else 0)}])
        held = step - (step % 3 == 2)
        expected.append((("insert", "update", "delete")[step % 3], held + (0.5 if held > 10 else 0)))
    assert len(list(project.folder.glob("lake/side-files/shop/a/changes-*.parquet"))) <= 16
    project.sync()
    assert values(project, "select _change, x from shop.log order by _time") == expected
    for step in range(2):
        change(project, [{"id": 2, "x": step}])
    assert len(list(project.folder.glob("lake/side-files/shop/a/changes-*.parquet"))) == 1
    project.audit("a")
    assert "--force" in project.run("reset", "log", "--yes", status=1)


def test_a_table_without_readers_keeps_no_changes_and_a_reader_may_come_later(project):
    define(project, {"a": keyed("a")})
    change(project, [{"id": each, "x": 1} for each in range(4)])
    change(project, [{"id": 0, "x": 2}, *gone(1)])
    assert not list(project.folder.glob("lake/side-files/**/changes-*.parquet"))
    define(project, {"a": keyed("a"), "b": reader("b", "a")})
    project.run("sync", "b")
    change(project, gone(2))
    assert table_values(project, "b", "id x") == [(0, 2), (3, 1)]

    define(project, {"a": keyed("a")})
    change(project, gone(3))
    define(project, {"a": keyed("a"), "b": reader("b", "a")})
    assert "freshet reset b --yes" in project.sync(status=1)
    project.run("reset", "b", "--yes")
    assert table_values(project, "b", "id x") == [(0, 2)]


def test_retention_is_no_change_but_a_later_delete_is(project):
    define(project, {"a": keyed("a", {"retention": {"column": "t", "keep": "1d"}}), "b": reader("b", "a")})
    change(project, [{"id": each, "t": "2001-01-01T00:00:00Z"} for each in (1, 2)])
    project.run("table", "clean", "shop.a")
    project.sync()
    assert table_values(project, "a", "id") == [] and table_values(project, "b", "id") == [(1,), (2,)]
    change(project, gone(1))
    assert table_values(project, "b", "id") == [(2,)]


@pytest.mark.xdist_group("spark")
@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_another_engines_deletes_and_updates_are_followed(project, spark, mode):
    total = reader("b", "events", aggregate="select sum(x) as x from input")
    define(project, {"events": keyed("events"), "b": total})
    change(project, [{"id": each, "x": 1} for each in range(5)], "events")
    spark.sql(f"alter table $T set tblproperties ('write.delete.mode'='{mode}', 'write.update.mode'='{mode}')")
    spark.sql("delete from $T where id = 1")
    spark.sql("update $T set x = 100 where id = 2")
    project.run("table", "savepoint", "shop.events")
    assert "passed on 2 changes" in change(project, [{"id": 9, "x": 1000}], "events")
    assert table_values(project, "b", "x") == [(1103,)]
    project.audit()


def test_a_reader_stops_if_another_engine_hides_its_delete_by_expiring_snapshots(project):
    define(project, {"a": keyed("a"), "b": reader("b", "a")})
    change(project, [{"id": each} for each in range(3)])
    table = project.table("shop.a")
    table.delete("id = 1")
    table.maintenance.expire_snapshots().by_id(table.snapshots()[0].snapshot_id).commit()
    assert "freshet reset b --yes" in project.sync(status=1)
    project.run("reset", "b", "--yes")
    assert table_values(project, "b", "id") == [(0,), (2,)]


def test_mirrors_and_an_outside_target_follow(project):
    to = {"table": "shop.events", "formats": ["iceberg", "delta", "hudi"], "files": "./out", "format": "jsonl"}
    define(
        project, {"a": keyed("a"), "events": reader("events", "a", to | {"key": "id"}, transform=[{"drop": "gone"}])}
    )
    change(project, [{"id": each, "gone": False} for each in (1, 2)])
    change(project, gone(1))
    assert_everywhere(project, [{"id": 2}])
    last = max((project.folder / "out").iterdir())
    assert [json.loads(line) for line in last.read_text().splitlines()] == [{"id": 1, "_deleted": True}]


@pytest.mark.xdist_group("s3")
def test_a_ledger_in_an_object_store_outlives_a_lost_or_damaged_cache(project, s3):
    flows = {"a": keyed("a"), "b": reader("b", "a", aggregate="select max(x) as x from input")}
    lake = lake_in(s3.create_bucket())
    define(project, flows, lake=lake, connections={"s": s3.connection})
    change(project, [{"id": each, "x": each} for each in range(2000)])
    shutil.rmtree(project.folder / ".freshet/cache")
    change(project, gone(1999))
    for copy in project.folder.glob(".freshet/cache/*.ledger/*"):
        content = copy.read_bytes()
        copy.write_bytes(bytes(len(content) - 8192) + content[-8192:] if len(content) > 8192 else b"x")
    change(project, gone(1998))
    assert values(project, "select x from shop.b") == [(1997,)]


@pytest.mark.parametrize("kind", ["a/changes-*.parquet", "b/ledger-*.keys"])
def test_a_damaged_change_set_or_ledger_is_named_and_a_reset_recovers(project, kind):
    define(project, {"a": keyed("a"), "b": reader("b", "a")})
    change(project, [{"id": 1}, {"id": 2}])
    land(project, "a", gone(1))
    damaged = max(project.folder.glob(f"lake/side-files/shop/{kind}"), key=lambda path: path.stat().st_mtime_ns)
    damaged.write_bytes(damaged.read_bytes()[:-40])
    assert damaged.name in project.run("audit", kind[0], status=1)
    assert damaged.name in project.sync(status=1)
    for flow in "ab"["ab".index(kind[0]) :]:
        project.run("reset", flow, "--yes")
    assert table_values(project, "b", "id") == [(2,)]


def test_an_edited_file_replaces_its_rows(project):
    replacing = {"from": {"files": "./inbox", "on_change": "replace"}}
    flows = {"a": source("a") | replacing, "k": source("k") | replacing | {"to": {"table": "shop.k", "key": "code"}}}
    define(project, flows | {"n": reader("n", "a", aggregate="select count(*) as n from input")})
    project.put("one.csv", "code,name\nde,Germany\nfr,France\nfr,France\n")
    project.put("two.csv", "code,name\nde,Deutschland\n")
    project.sync()
    assert table_values(project, "k", "code name") == [("de", "Deutschland"), ("fr", "France")]
    project.put("two.csv", "code,name\nit,Italy\n")
    project.append("one.csv", "es,Spain\n")
    project.sync()
    assert table_values(project, "k", "name") == [("France",), ("Germany",), ("Italy",), ("Spain",)]
    assert table_values(project, "n", "n") == [(5,)]
    project.put("one.csv", "code,name\n")
    project.sync()
    assert table_values(project, "a", "code") == table_values(project, "k", "code") == [("it",)]
    project.audit("a")
    project.run("reset", "k", "--yes")
    assert table_values(project, "k", "code") == [("it",)]


def test_distinct_values_are_counted_once_and_a_later_change_writes_little(project):
    sql = "select count(distinct x) as n, count(distinct s) filter (where x % 2 = 0) as even from input"
    define(project, {"a": source("a", aggregate=sql, shards=3)})
    change(project, [{"x": each % 60_000, "s": f"s{each % 7}"} for each in range(100_000)])
    before = set(project.folder.glob("lake/side-files/shop/a/*"))
    change(project, [{"x": 5, "s": "odd"}, {"x": -2, "s": "new"}, {"x": None}])
    assert table_values(project, "a", "n even") == [(60_001, 8)]
    written = set(project.folder.glob("lake/side-files/shop/a/*")) - before
    assert sum(path.stat().st_size for path in written) < 10_000


def test_a_flow_that_comes_to_follow_changes_needs_a_reset(project):
    define(project, {"a": keyed("a"), "b": reader("b", "a") | {"from": {"flow": "a", "changes": True}}})
    change(project, [{"id": 1}, {"id": 2}])
    define(project, {"a": keyed("a"), "b": reader("b", "a")})
    send(project, "a", gone(1))
    assert "freshet reset b --yes" in project.sync(status=1)
    project.run("reset", "b", "--yes")
    assert table_values(project, "b", "id") == [(2,)]


@pytest.mark.parametrize(
    ("flow", "words"),
    [
        (reader("b", "a", transform=[{"deduplicate": {"key": "id", "within": "1h"}}]), "give `to` a `key`"),
        (reader("b", "a", {"mode": "append"}, aggregate="select count(*) as n from input"), "`changes: true`"),
        (reader("b", "a", {"mode": "history"}), "needs a `key`"),
        (reader("b", "a", {"mode": "history", "key": "id", "order_by": ["x", "y"]}), "one column"),
        (reader("b", "e", join={"j": {"flow": "a", "lookup": "a"}}), "either `flow`"),
        (reader("b", "a", join={"j": {"flow": "e"}}), "has no key"),
        (reader("b", "e", join={"j": {"flow": "a", "as_of": "t"}}), "`mode: history`"),
        (reader("b", "e", join={"j": {"flow": "a", "using": ["x", "y"]}}), "a column for each"),
        (source("e", join={"j": {"flow": "a"}}) | {"to": {"table": "shop.b"}}, "land the records"),
        (reader("b", "a", view="delete from a"), "one SELECT"),
        (reader("b", "a", view="from a", aggregate="select count(*) from input"), "does not go with a `view`"),
    ],
)
def test_check_names_what_cannot_follow(project, flow, words):
    define(project, {"a": keyed("a"), "e": source("e"), "b": flow})
    assert words in project.run("check", status=2)
