"""A flow follows its columns by field id, whatever another engine calls them."""

import datetime

import pytest
from pyiceberg import types

from tests.support.advice import run_remedy
from tests.support.pipelines import define, reader, send, source, values
from tests.support.project import numbered
from tests.support.readers import assert_everywhere, by_id
from tests.support.settings import VERSIONED, versioned


def rename(project, names, table="shop.events"):
    with project.table(table).update_schema() as update:
        for old, new in names.items():
            update.rename_column(old, new)


def drop(project, column, table="shop.events"):
    with project.table(table).update_schema() as update:
        update.delete_column(column)


def stored(project, *columns):
    return sorted(tuple(row[name] for name in columns) for row in project.table().scan().to_arrow().to_pylist())


@pytest.mark.parametrize("updates", ["merge_on_read", "copy_on_write"])
def test_updates_follow_a_renamed_key_and_order(project, updates):
    project.configure(to=VERSIONED | {"updates": updates, "partition_by": "bucket(2, id)", "sort_by": "v"})
    project.feed(versioned(range(4), 1))
    project.feed(versioned([3], 5, gone=True))
    rename(project, {"id": "order_id", "v": "version"})
    project.feed(versioned(range(4), 2))
    project.feed(versioned([0], 0))
    project.run("table", "compact", "shop.events")
    assert stored(project, "order_id", "version") == [(0, 2), (1, 2), (2, 2)]
    assert values(project, "select order_id from shop.events order by 1") == [(0,), (1,), (2,)]
    assert list(project.types()) == ["order_id", "version", "gone"]
    project.audit()


def test_columns_that_swap_names_keep_their_values(project):
    project.feed([{"id": 1, "a": "first a", "b": "first b", "geo": {"x": 1}}])
    rename(project, {"a": "c", "geo.x": "east"})
    rename(project, {"b": "a"})
    rename(project, {"c": "b"})
    project.feed([{"id": 2, "a": "second a", "b": "second b", "geo": {"x": 2}}])
    assert by_id(project.rows()) == [
        {"id": 1, "b": "first a", "a": "first b", "geo": {"east": 1}},
        {"id": 2, "b": "second a", "a": "second b", "geo": {"east": 2}},
    ]


def test_a_renamed_column_keeps_its_name_through_widening_and_a_reset(project):
    project.feed([{"id": 1, "n": 1}])
    rename(project, {"n": "amount"})
    project.feed([{"id": 2, "n": 1.5}])
    assert stored(project, "id", "amount") == [(1, 1.0), (2, 1.5)]
    project.run("reset", "events", "--yes")
    assert stored(project, "id", "amount") == [(1, 1.0), (2, 1.5)] and list(project.types()) == ["id", "amount"]


def test_the_flow_may_follow_a_rename(project):
    project.configure(to={"key": "id"})
    project.feed(numbered(0, 2))
    rename(project, {"id": "order_id"})
    project.configure(to={"key": "order_id"}, transform=[{"rename": {"id": "order_id"}}])
    project.feed(numbered(1, 3))
    project.feed(numbered(2, 4))
    assert stored(project, "order_id") == [(0,), (1,), (2,), (3,)]
    project.audit()


def test_a_source_that_has_both_names_is_refused_with_advice_that_works(project):
    project.feed([{"id": 1, "old": "a"}])
    rename(project, {"old": "new"})
    project.put("both.jsonl", [{"id": 2, "old": "b", "new": "c"}])
    assert "the flow now makes both" in project.sync(status=1)
    project.configure(transform=[{"rename": {"new": "newer"}}])
    project.sync()
    assert stored(project, "id", "new", "newer") == [(1, "a", None), (2, "b", "c")]


def test_readers_and_mirrors_go_on_after_a_rename(project):
    flows = {"events": source("events") | {"to": {"table": "shop.events", "formats": ["iceberg", "delta", "hudi"]}}}
    define(project, flows | {"sums": reader("sums", "events", aggregate="select sum(n) as total from input")})
    send(project, "events", [{"id": 1, "n": 1}])
    project.sync()
    rename(project, {"n": "amount"})
    send(project, "events", [{"id": 2, "n": 2}])
    project.sync()
    assert values(project, "select total from shop.sums") == [(3,)]
    assert_everywhere(project, [{"id": 1, "amount": 1}, {"id": 2, "amount": 2}])


@pytest.mark.parametrize("column", ["_time", "_commit"])
def test_own_columns_may_be_renamed(project, column):
    project.configure(to={"retention": {"column": "at", "keep": "1d"}})
    now = datetime.datetime.now(datetime.UTC).isoformat()
    project.feed([{"id": 1, "at": now}])
    rename(project, {column: "theirs"})
    project.sync()
    project.feed([{"id": 2, "at": now}])
    assert [(number, theirs is not None) for number, theirs in stored(project, "id", "theirs")] == [
        (1, True),
        (2, True),
    ]
    project.audit()


@pytest.mark.parametrize("column", ["_time", "_commit", "id", "v"])
def test_dropping_a_needed_column_stops_that_flow_alone_until_its_remedy(project, column):
    other = {"other": {"from": {"files": "./inbox"}, "to": {"table": "shop.other"}}}
    project.configure(to=VERSIONED | {"retention": {"column": "at", "keep": "1d"}}, others=other)
    now = datetime.datetime.now(datetime.UTC).isoformat()
    project.feed([row | {"at": now} for row in versioned(range(3), 1)])
    drop(project, column)
    assert f"dropped the column '{column}'" in project.sync(status=1)
    project.put("more.jsonl", [row | {"at": now} for row in versioned(range(3), 2)])
    output = project.sync(status=1)
    assert len(project.rows(name="shop.other")) == 6
    run_remedy(project, output)
    project.sync()
    assert stored(project, "id", "v") == [(0, 2), (1, 2), (2, 2)]
    project.audit()


def test_a_key_that_is_dropped_and_added_again_is_not_taken_for_the_old_one(project):
    project.configure(to={"key": "id"})
    project.feed([{"id": 1, "v": 1}])
    drop(project, "id")
    with project.table().update_schema() as update:
        update.add_column("id", types.LongType())
    project.put("more.jsonl", [{"id": 1, "v": 2}])
    run_remedy(project, project.sync(status=1))
    assert stored(project, "id", "v") == [(1, 2)]


def test_any_other_dropped_column_comes_back_with_new_rows(project):
    project.feed([{"id": 1, "note": "dropped"}])
    drop(project, "note")
    project.feed([{"id": 2, "note": "new"}])
    assert by_id(project.rows()) == [{"id": 1}, {"id": 2, "note": "new"}]
