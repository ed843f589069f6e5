"""Flows that read flows."""

import shutil

import pytest

from tests.support.pipelines import define, land, lookup, reader, send, source, values
from tests.support.project import numbered, wait_until

COUNT = "select id, count(*) as n from input group by id"


def test_a_reader_gets_each_row_once_with_its_stream_time_across_compaction(project):
    tiny = {"min_files": 2, "keep_snapshots": 1, "reader_grace": "0s"}
    odd = reader("odd", "a", transform=[{"filter": "id % 2 = 1"}], shards=3, max_commit_size=1)
    define(project, {"last": reader("last", "odd"), "odd": odd, "a": source("a", maintenance=tiny)})
    send(project, "a", numbered(0, 10))
    project.sync()
    for first in (10, 20, 30):
        land(project, "a", numbered(first, first + 10))
    project.run("table", "compact", "shop.a")
    assert project.status("odd")["pending"]["records"] == 30
    send(project, "a", [{"id": 41.5, "new": "x"}, {"id": 43}])
    project.sync()
    assert project.ids(name="shop.last") == [*range(1, 40, 2), 43]
    assert values(project, "select count(*) from shop.last join shop.a using (id, _time)") == [(21,)]
    assert project.audit("odd")["filtered"] == 21 and project.audit("last")["read"] == 21
    assert project.sync().count("nothing new") == 3


def test_a_stuck_input_holds_its_reader_and_an_idle_one_does_not(project):
    define(project, {"a": source("a"), "b": source("b"), "both": reader("both", ["a", "b"])})
    send(project, "a", [{"id": 1, "x": 1}])
    project.sync()
    assert project.ids(name="shop.both") == [1]

    shutil.rmtree(project.inbox / "b")
    for number in (2, 3):
        send(project, "a", [{"id": number}])
        project.sync(status=1)
    assert project.ids(name="shop.both") == [1]

    (project.inbox / "b").mkdir()
    send(project, "b", [{"ID": 4, "x": 0.5, "y": "b"}])
    project.sync()
    rows = values(project, "select id, x, y from shop.both order by id")
    assert rows == [(1, 1, None), (2, None, None), (3, None, None), (4, 0.5, "b")]


def test_a_running_pipeline_passes_rows_on_and_survives_kills(project):
    flows = {"a": source("a"), "b": reader("b", "a"), "c": reader("c", "b", aggregate="select count(*) n from input")}
    define(project, {name: flow | {"every": "50ms"} for name, flow in flows.items()})
    for round_number in range(3):
        with project.serving() as server:
            send(project, "a", numbered(0, 100))
            wait_until(lambda server=server: " records read" in server.log.read_text())
            send(project, "a", numbered(0, 100))
            if round_number < 2:
                server.kill()
            else:
                wait_until(lambda: project.status("c")["written"] == 600)
    assert project.rows(name="shop.c") == [{"n": 600}]


def test_a_reader_stops_when_its_input_is_reset_until_it_is_reset_too(project):
    define(project, {"a": source("a"), "b": reader("b", "a", aggregate=COUNT)})
    send(project, "a", numbered(0, 2))
    project.sync()
    project.run("reset", "a", "--yes")
    assert "freshet reset b --yes" in project.sync(status=1)
    project.run("reset", "b", "--yes")
    send(project, "a", numbered(1, 2))
    project.sync()
    assert values(project, "select id, n from shop.b order by id") == [(0, 1), (1, 2)]
    project.audit("b")


@pytest.mark.parametrize("expires", [False, True])
def test_a_reader_that_was_reset_after_one_rollback_stops_at_the_next(project, expires):
    define(project, {"a": source("a"), "b": reader("b", "a")})
    for number in range(3):
        land(project, "a", [{"id": number}])
    project.sync()
    for left in ([0, 1], [0]):
        table = project.table("shop.a")
        undone = table.current_snapshot()
        table.manage_snapshots().rollback_to_snapshot(undone.parent_snapshot_id).commit()
        if expires:
            table.maintenance.expire_snapshots().by_id(undone.snapshot_id).commit()
        assert "freshet reset b --yes" in project.run("sync", "b", status=1)
        project.run("reset", "b", "--yes")
        assert project.ids(name="shop.b") == left
    project.sync()
    assert project.ids(name="shop.b") == [0, 1, 2]


def reset_reader_during_a_rollback(project, **options):
    """`a` is rolled back by one commit, `b` is reset, and then `a` is rolled forward again."""
    define(project, {"a": source("a"), "b": reader("b", "a", **options)})
    for number in range(3):
        land(project, "a", [{"id": number}])
    project.sync()
    newest = project.table("shop.a").current_snapshot()
    project.table("shop.a").manage_snapshots().rollback_to_snapshot(newest.parent_snapshot_id).commit()
    project.run("reset", "b", "--yes")
    assert project.ids(name="shop.b") == [0, 1]
    project.table("shop.a").manage_snapshots().set_current_snapshot(newest.snapshot_id).commit()


def test_a_reader_does_not_take_a_reset_for_the_rollback_that_was_undone(project):
    reset_reader_during_a_rollback(project)
    project.run("reset", "a", "--yes")
    assert "freshet reset b --yes" in project.run("sync", "b", status=1)
    project.run("reset", "b", "--yes")
    assert project.ids(name="shop.b") == [0, 1, 2]


def test_a_view_does_not_take_a_restore_for_the_rollback_that_was_undone(project):
    reset_reader_during_a_rollback(project, view="select id from a")
    first = project.table("shop.a").snapshots()[0]
    project.run("table", "restore", "shop.a", str(first.snapshot_id))
    project.run("sync", "b")
    assert project.ids(name="shop.b") == [0]


def test_retention_waits_for_the_slowest_reader(project):
    kept = source("a") | {"to": {"table": "shop.a", "retention": "1ms"}}
    define(project, {"a": kept, "b": reader("b", "a")})
    land(project, "a", numbered(0, 3))
    project.run("table", "clean", "shop.a")
    project.run("sync", "b")
    project.run("table", "clean", "shop.a")
    assert project.ids(name="shop.b") == [0, 1, 2] and project.ids(name="shop.a") == []


def test_a_readers_bad_rows_are_quarantined_and_can_be_retried(project):
    define(project, {"a": source("a"), "b": reader("b", "a", validate={"small": "id < 1"})})
    send(project, "a", [{"id": 0}, {"id": 1, "at": "2026-01-01T00:00:00Z", "tags": ["x"]}])
    project.sync()
    assert values(project, "select position like 'shop.a/%:2' from shop.b_quarantine") == [(True,)]
    define(project, {"a": source("a"), "b": reader("b", "a")})
    project.run("quarantine", "retry", "b")
    assert project.rows(name="shop.b") == project.rows(name="shop.a")


@pytest.mark.parametrize(
    ("flows", "words"),
    [
        ({"b": reader("b", "aa")}, "there is no flow 'aa'"),
        ({"b": reader("b", "c"), "c": reader("c", ["a", "b"])}, "b reads c reads b"),
        ({"b": reader("b", "a", join={"j": {"lookup": "a"}})}, "has no key to match rows by"),
        ({"b": lookup("a", "other", COUNT)}, "the query groups by [id]"),
        ({"b": lookup("a", "id", "select id from input group by id")}, "at least one aggregate"),
        ({"b": reader("b", "a", aggregate="select median(id) from input")}, "median() cannot be kept"),
        ({"b": reader("b", "a", aggregate="select count(*) from input group by id")}, "must be a column of SELECT"),
        ({"b": reader("b", "a", aggregate="select x, count(*) from input")}, "must be in GROUP BY"),
        ({"b": reader("b", "a", aggregate=COUNT + " limit 1")}, "no DISTINCT or LIMIT"),
        ({"b": reader("b", "a", aggregate="select count(*) from shop.a")}, "can read only `input`"),
        ({"b": reader("b", "a", aggregate=COUNT, window="90s")}, "whole minutes"),
        ({"b": reader("b", "a", window="1h")}, "needs an `aggregate`"),
        ({"b": reader("b", "a", {"postgres": "t"})}, "needs a connection of type postgres"),
        ({"b": reader("b", "a", {"postgres": "s" * 64 + ".t"})}, "each of at most 63 bytes"),
    ],
)
def test_check_names_what_does_not_fit(project, flows, words):
    define(project, {"a": source("a"), **flows})
    assert words in project.run("check", status=2)


def test_check_lists_the_shards_that_fit_an_inputs(project):
    define(project, {"a": source("a", shards=6), "b": reader("b", "a", shards=4), "c": reader("c", "a", shards=3)})
    warnings = [each["message"] for each in project.json("check")["warnings"]]
    assert len(warnings) == 1 and "flow 'b'" in warnings[0] and "1, 2, 3, 6" in warnings[0]
