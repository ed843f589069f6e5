"""`freshet table alter` and `freshet table drop`."""

import pytest

from tests.support.crashes import run_killed_first
from tests.support.project import numbered
from tests.support.readers import assert_everywhere
from tests.support.settings import MIRRORED


def alter(project, *arguments, status=0):
    return project.run("table", "alter", "shop.events", *arguments, "--yes", status=status)


def test_columns_are_renamed_dropped_and_given_other_types(project):
    project.configure(to=MIRRORED)
    project.feed([{"id": 0, "a": "x", "b": "y", "n": "12"}])
    assert "--yes" in project.run("table", "alter", "shop.events", "--drop", "b", status=2)
    assert "derive: {n: n::long}" in alter(project, "--type", "n=long", status=1)
    project.configure(to=MIRRORED, transform=[{"derive": {"n": "n::long"}}])
    changes = ("--rename", "a=first", "--drop", "b", "--type", "n=long")
    assert "nothing to do" in run_killed_first(project, "table", "alter", "shop.events", *changes, "--yes")
    project.feed([{"id": 1, "a": "z", "n": "13"}])
    assert project.types() == {"id": "long", "first": "string", "n": "long"}
    assert_everywhere(project, [{"id": 0, "first": "x", "n": 12}, {"id": 1, "first": "z", "n": 13}])
    project.audit()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--drop", "id"], "part of the flow's key"),
        (["--drop", "_time"], "Freshet's own"),
        (["--drop", "kind"], "partition"),
        (["--drop", "nn"], "no column 'nn'"),
        (["--rename", "n=KIND"], "already"),
        (["--type", "n=long"], "does not fit"),
        (["--type", "n=float"], "cannot go from double to float"),
    ],
)
def test_what_would_break_the_flow_or_change_a_value_is_refused(project, arguments, cause):
    to = {"key": "id", "partition_by": "kind"}
    project.configure(to=to)
    project.feed([{"id": 0, "kind": "a", "n": 1.5}])
    project.configure(to=to, transform=[{"drop": "n"}])
    assert cause in alter(project, *arguments, status=1)
    assert project.rows() == [{"id": 0, "kind": "a", "n": 1.5}]


def test_a_dropped_table_leaves_no_file_and_its_name_is_free(project):
    project.configure(to=MIRRORED, maintenance={"keep_snapshots": 1})
    project.feed([*numbered(0, 2), "oops"])
    project.feed(numbered(2, 3))
    project.run("table", "clean", "shop.events")
    assert "--yes" in project.run("table", "drop", "shop.events", status=2)
    run_killed_first(project, "table", "drop", "shop.events", "--yes")
    assert project.json("table", "list")["tables"] == []
    assert [path for path in project.folder.glob("lake/**/*") if path.is_file()] == []
    project.sync()
    assert_everywhere(project, numbered(0, 3))
    assert project.audit()["quarantined"] == 1


def test_a_folder_that_no_drop_has_begun_on_stays(project):
    project.feed(numbered(0, 1))
    (project.folder / ".freshet/catalog.db").unlink()
    assert "no such table" in project.run("table", "drop", "shop.events", "--yes")
    project.run("table", "register", "shop.events")
    assert project.ids() == [0]
