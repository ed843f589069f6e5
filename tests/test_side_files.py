"""What a flow needs to go on survives another engine's orphan removal."""

import shutil

import pytest

from tests.support.advice import follow_remedy
from tests.support.aggregates import COUNTS
from tests.support.pipelines import define, lookup, reader, send, source, values
from tests.support.project import numbered
from tests.support.readers import assert_everywhere
from tests.support.settings import MIRRORED, VERSIONED
from tests.support.sweep import sweep


def test_seen_files_deleted_keys_and_mirrors_survive_a_sweep_of_the_tables_folder(project):
    project.configure(to=VERSIONED | MIRRORED)
    project.feed([{"id": number, "v": 1, "gone": False} for number in range(3)])
    project.feed([{"id": 0, "v": 5, "gone": True}])
    assert sweep(project) > 0
    sweep(project, "shop.events_quarantine")
    shutil.rmtree(project.folder / ".freshet/cache")
    assert "2 records read" in project.feed([{"id": 0, "v": 2, "gone": False}, {"id": 1, "v": 2, "gone": False}])
    assert_everywhere(project, [{"id": 1, "v": 2, "gone": False}, {"id": 2, "v": 1, "gone": False}])
    project.audit()


def test_aggregates_lookups_and_joins_survive_a_sweep(project):
    flows = {"a": source("a"), "counts": reader("counts", "a", aggregate=COUNTS), "known": lookup("a", ["g"], COUNTS)}
    define(project, flows | {"joined": reader("joined", "a", join={"so_far": {"lookup": "known"}})})
    for _ in range(2):
        send(project, "a", [{"g": 1}] * 2)
        project.sync()
        for table in ("shop.a", "shop.counts", "_freshet.known", "shop.joined"):
            sweep(project, table)
    assert values(project, "select g, n from shop.counts") == [(1, 4)]
    assert values(project, "select so_far.n from shop.joined order by 1") == [(2,), (2,), (4,), (4,)]
    for flow in ("a", "counts", "known", "joined"):
        project.audit(flow)


@pytest.mark.parametrize("pattern", ["seen-*", "schemas-*", "deleted-*"])
def test_a_side_file_that_is_gone_is_named_by_the_audit_and_with_a_remedy_by_the_flow(project, pattern):
    project.configure(to=VERSIONED)
    project.feed([{"id": 0, "v": 1, "gone": True}, {"id": 1, "v": 1, "gone": False}])
    shutil.rmtree(project.folder / ".freshet/cache", ignore_errors=True)
    (path,) = project.side_files(pattern)
    path.unlink()
    assert any(path.name in problem for problem in project.json("audit", "events", status=1)["problems"])
    project.put("later.jsonl", [{"id": 2, "v": 1, "gone": False}])
    follow_remedy(project, project.sync(status=1), path, says="No such file")
    assert project.ids() == [1, 2]
    project.audit()


def test_side_files_that_nothing_names_are_removed_as_orphans(project):
    project.configure(maintenance={"orphan_age": "0s"})
    project.feed(numbered(0, 3))
    (seen,) = project.side_files("seen-*")
    stray = shutil.copy(seen, seen.with_name("seen-stray.avro"))
    project.run("table", "clean", "shop.events")
    assert project.side_files("seen-*") == [seen] != [stray]
    assert "1 record read" in project.feed(numbered(3, 4))
