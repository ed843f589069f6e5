"""Rows that another engine adds reach readers and targets, and its rollbacks deliver nothing twice."""

import datetime
import json

import pyarrow
import pytest

from tests.support.advice import run_remedy
from tests.support.pipelines import define, reader, send, source
from tests.support.project import numbered
from tests.support.targets import PostgresTarget


def append(project, rows, name="shop.events"):
    table = project.table(name)
    table.append(pyarrow.Table.from_pylist(rows, table.schema().as_arrow()))


def test_readers_get_the_rows_once_and_the_audit_counts_them_apart(project):
    define(project, {"events": source("events"), "copy": reader("copy", "events")})
    send(project, "events", numbered(0, 3))
    project.sync()
    append(project, numbered(100, 102))
    assert project.audit()["other_engines_rows"] == 2
    assert "took in 2 rows" in project.sync()
    send(project, "events", numbered(3, 4))
    project.sync()
    assert project.ids() == project.ids(name="shop.copy") == [0, 1, 2, 3, 100, 101]
    audit = project.audit()
    assert (audit["read"], audit["other_engines_rows"]) == (4, 2)
    project.run("reset", "copy", "--yes")
    assert project.ids(name="shop.copy") == [0, 1, 2, 3, 100, 101]


@pytest.mark.parametrize("taken_in", [False, True])
def test_a_reset_that_would_remove_them_needs_force(project, taken_in):
    project.feed(numbered(0, 3))
    append(project, numbered(100, 101))
    if taken_in:
        project.sync()
    assert "another engine has added rows" in project.run("reset", "events", "--yes", status=1)
    assert project.ids() == [0, 1, 2, 100]
    project.run("reset", "events", "--yes", "--force")
    assert project.ids() == [0, 1, 2] and project.audit()["other_engines_rows"] == 0


def test_the_audit_finds_a_repeated_key_and_the_next_update_mends_it(project):
    project.configure(to={"key": "id"})
    project.feed(numbered(0, 3))
    append(project, numbered(1, 2))
    assert project.json("audit", "events", status=1)["problems"] == ["1 row has the key [id] of another row"]
    project.feed(numbered(1, 2))
    assert project.ids() == [0, 1, 2]
    project.audit()


def deliver_and_keep(project, database, **to):
    flow = source("events") | {"to": {"table": "shop.events", **database.to, **to}}
    define(project, {"events": flow}, connections=database.connections)


def delivered_ids(database):
    return json.loads(database.server.run(f"select coalesce(json_agg(id order by id), '[]') from {database.table}"))


@pytest.mark.xdist_group("postgres")
def test_a_target_gets_the_rows_and_nothing_twice_after_a_rollback(project, postgres):
    database = PostgresTarget(postgres)
    deliver_and_keep(project, database)
    send(project, "events", numbered(0, 2))
    project.sync()
    append(project, numbered(100, 101))
    project.sync()
    before = project.table().current_snapshot().snapshot_id
    send(project, "events", numbered(2, 4))
    project.sync()
    project.table().manage_snapshots().rollback_to_snapshot(before).commit()
    output = project.sync(status=1)
    assert "would get them twice" in output
    run_remedy(project, output)
    send(project, "events", numbered(4, 5))
    project.sync()
    assert project.ids() == delivered_ids(database) == [0, 1, 2, 3, 4, 100]


@pytest.mark.xdist_group("postgres")
def test_a_target_gets_the_delete_of_a_row_that_retention_has_removed(project, postgres):
    database = PostgresTarget(postgres)
    deliver_and_keep(project, database, key="id", delete_when="gone", retention={"column": "at", "keep": "1d"})
    now = datetime.datetime.now(datetime.UTC).isoformat()
    send(project, "events", [{"id": 1, "at": "2000-01-01T00:00:00Z", "gone": False}, {"id": 2, "at": now}])
    project.sync()
    project.run("table", "clean", "shop.events")
    assert (project.ids(), delivered_ids(database)) == ([2], [1, 2])
    send(project, "events", [{"id": 1, "gone": True}])
    project.sync()
    assert delivered_ids(database) == [2]
