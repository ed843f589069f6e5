"""The table services, by themselves and on demand."""

import datetime
import os
import random
import shutil
import subprocess
import time

import pyarrow.parquet
import pytest

from tests.support.project import Project, numbered, wait_until
from tests.support.settings import EXPIRES_AT_ONCE
from tools.engines import duckdb_with_iceberg


def days_ago(days):
    return (datetime.datetime.now(datetime.UTC) - datetime.timedelta(days=days)).isoformat()


def age(paths, days):
    for path in paths:
        os.utime(path, (time.time() - days * 86400,) * 2)


def live_paths(project):
    return sorted(task.file.file_path for task in project.files())


@pytest.mark.plain_build
def test_2000_small_commits_leave_few_files_and_level_metadata(project):
    project.configure(max_commit_size="1B")
    project.feed(numbered(0, 2000))
    table = project.table()
    assert project.query("select count(distinct _commit) as n from shop.events") == [{"n": 2000}]
    assert project.ids() == list(range(2000))
    assert len(project.files()) < 50
    assert len(table.current_snapshot().manifests(table.io)) < 20
    assert 100 <= len(table.snapshots()) <= 121
    assert os.path.getsize(table.metadata_location) < 300_000
    assert len(project.stored("metadata/*")) < 450
    assert len(project.side_files("seen-*")) < 130
    assert project.audit()["read"] == 2000


def test_manifests_are_merged_even_when_files_are_not(project):
    project.configure(max_commit_size="1B", to={"partition_by": "id"})
    project.feed(numbered(0, 60))
    table = project.table()
    assert len(table.current_snapshot().manifests(table.io)) <= 16
    assert len(project.files()) == 60 and project.ids("id == 7") == [7]


def test_compact_merges_each_partition_and_its_deletes_and_keeps_commit_numbers(project):
    project.configure(to={"key": "id", "partition_by": "part"}, maintenance={"automatic": False})
    for number in range(12):
        project.feed([{"id": number + step, "part": step % 2} for step in range(4)] + ["bad"])
    before = project.query("select * from shop.events order by id")
    assert len(project.files()) > 10
    assert "quarantine: compacted 12 files into 1" in project.run("table", "compact", "shop.events")
    assert [len(task.delete_files) for task in project.files()] == [0, 0]
    summary = project.table().current_snapshot().summary
    assert (summary.operation.value, summary["total-delete-files"]) == ("replace", "0")
    assert project.query("select * from shop.events order by id") == before
    assert len(project.quarantined()) == project.audit()["quarantined"] == 12
    assert "nothing to do" in project.run("table", "compact", "shop.events")


def test_compaction_keeps_up_with_steady_upserts_and_deleted_rows_stay_deleted(project):
    to = {"key": "id", "delete_when": "gone"}
    project.configure(every="10ms", to=to, columns={"gone": "boolean"}, maintenance={"min_files": 3})
    project.put("000.jsonl", numbered(0, 20_000))
    with project.serving() as server:
        wait_until(lambda: "records read" in server.log.read_text())
        with project.start("table", "compact", "shop.events", stdout=subprocess.DEVNULL) as asked:
            for number in range(40):
                deletes = [{"id": key, "gone": True} for key in range(number * 200, number * 200 + 200)]
                project.put(f"{number + 1:03}.jsonl", deletes + numbered(10_000 + number, 10_050 + number))
                time.sleep(0.03)
        assert asked.returncode == 0
        wait_until(lambda: project.status()["written"] == 30_000)
        project.run("sync", "events")
    assert project.ids() == list(range(8000, 20_000))
    assert len(project.files()) < 8
    assert int(project.table().current_snapshot().summary["total-records"]) < 20_000


def test_sort_by_gives_files_whose_ranges_do_not_overlap(project):
    chance = random.Random(3)
    project.configure(to={"sort_by": ["name", "n"]}, maintenance={"file_size": "64KiB", "automatic": False})
    for _ in range(3):
        names = [None, "", "a", "a\0", "ab", "é"]
        project.feed([{"name": chance.choice(names), "n": chance.uniform(-9, 9)} for _ in range(20_000)])
    assert "sorted 3 files" in project.run("table", "compact", "shop.events")
    order = project.table().sort_order()
    assert [project.table().schema().find_column_name(field.source_id) for field in order.fields] == ["name", "n"]
    assert {task.file.sort_order_id for task in project.files()} == {order.order_id}
    files = [pyarrow.parquet.read_table(path).to_pylist() for path in live_paths(project)]
    runs = sorted([(row["name"] is not None, row["name"] or "", row["n"]) for row in rows] for rows in files)
    keys = [key for run in runs for key in run]
    assert len(runs) > 3 and len(keys) == 60_000 and keys == sorted(keys)
    assert "nothing to do" in project.run("table", "compact", "shop.events")


@pytest.mark.plain_build
def test_a_large_file_is_sorted_by_itself_in_bounded_memory(project):
    project.configure(shards=1, to={"sort_by": "n"}, maintenance={"file_size": "4MiB"})
    duckdb = duckdb_with_iceberg()
    source = "select (range * 7919) % 600000 as n, repeat(md5(range::text), 30) as text from range(600000)"
    duckdb.sql(f"copy ({source}) to '{project.inbox}/a.jsonl' (format json)")
    assert project.peak_kib_of_sync() < 450 * 1024
    runs = sorted(pyarrow.parquet.read_table(path, columns=["n"])["n"].to_pylist() for path in live_paths(project))
    assert [n for run in runs for n in run] == list(range(600_000))


def test_a_service_that_fails_is_a_warning_and_the_others_go_on(project):
    to = {"retention": {"column": "event_tim", "keep": "1d"}, "sort_by": "nothing"}
    project.configure(to=to, max_commit_size="1B", maintenance={"min_files": 2})
    output = project.feed([{"id": number, "event_time": days_ago(0)} for number in range(2)])
    assert "retention failed" in output and "did you mean 'event_time'?" in output and "nothing is sorted" in output
    assert project.ids() == [0, 1] and len(project.files()) == 1


def test_expiry_deletes_what_only_old_snapshots_need(project):
    project.configure(to={"key": "id"}, maintenance=EXPIRES_AT_ONCE)
    for number in range(4):
        project.feed(numbered(number, 20))
    project.run("table", "compact", "shop.events")
    project.run("table", "clean", "shop.events")
    assert len(project.table().snapshots()) == 1
    assert list(map(str, project.stored("data/*"))) == live_paths(project)
    assert not project.stored("deletes/*") and len(project.stored("metadata/snap-*")) == 1
    project.feed([{"id": 0}])
    assert project.ids() == list(range(20))


def test_snapshots_expire_by_age(project):
    project.configure(maintenance={"keep_history": "1ms"})
    for number in range(3):
        project.feed([{"id": number}])
    project.sync()
    assert len(project.table().snapshots()) == 1 and project.ids() == [0, 1, 2]


def test_replaced_files_wait_for_queries_that_are_running(project):
    project.configure(to={"key": "id"}, maintenance={"keep_snapshots": 1, "reader_grace": "4s", "orphan_age": "0s"})
    project.feed([{"id": 1}])
    (planned,) = live_paths(project)
    replaced = time.monotonic()
    project.feed([{"id": 1}])
    project.run("table", "clean", "shop.events")
    assert len(project.table().snapshots()) == 1
    wait_until(lambda: project.sync() and not os.path.exists(planned))
    assert time.monotonic() - replaced >= 4
    assert not project.side_files("expired-*")


def test_only_old_orphans_in_the_tables_own_folders_are_deleted(project):
    project.configure(to={"key": "id", "order_by": "id", "delete_when": "id = 9"})
    project.feed([*numbered(0, 10), "bad"])
    project.feed([{"id": 1}])
    root = project.folder / "lake/shop/events"
    needed = [path for path in project.folder.glob("lake/**/*") if path.is_file()]
    orphans = ["data/a.parquet", "data/.b.tmp", "other/p=1/c.parquet", "metadata/stray.avro", "_freshet/changes-e.keys"]
    orphans += ["../../side-files/shop/events/changes-f.keys"]
    spared = ["notes.json", "mine/f.parquet", "metadata/g.stats", "data/young.parquet"]
    for name in orphans + spared:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x")
    age(needed + [root / name for name in orphans + spared[:-1]], days=4)
    age([root / spared[-1]], days=2)
    assert "deleted 6 orphans" in project.sync()
    assert [name for name in orphans + spared if (root / name).exists()] == spared
    assert all(path.exists() for path in needed)
    assert project.audit()["rows"] == 9


def test_a_copy_of_a_project_deletes_nothing_of_the_original(project, tmp_path):
    project.configure(maintenance={"orphan_age": "0s"})
    project.feed([{"id": 1}])
    copy = Project(tmp_path / "copy")
    shutil.copytree(project.folder, copy.folder, dirs_exist_ok=True)
    project.feed([{"id": 2}])
    assert "outside this project's lake" in copy.run("table", "clean", "shop.events", status=1)
    assert project.ids() == [1, 2]


@pytest.mark.parametrize("column", ["at", "day"])
def test_retention_removes_old_rows_and_keeps_those_without_a_time(project, column):
    def row(number, days):
        return {"id": number, "at": days_ago(days), "day": days_ago(days)[:10]}

    options = {"columns": {"day": "date"}, "to": {"key": "id"}}
    project.configure(**options)
    project.feed([row(1, 40), row(2, 50)])
    project.feed([row(3, 40), row(4, 29.9), {"id": 5}, *(row(number, 60) for number in range(10, 20))])
    project.feed([row(10, 1)])
    options["to"] |= {"retention": {"column": column, "keep": "30d"}}
    project.configure(**options)
    assert "removed 12 rows past their retention" in project.sync()
    assert project.ids() == [4, 5, 10]
    assert project.audit()["rows"] == 3
    assert "retention" not in project.sync()


def test_retention_by_stream_time_runs_while_idle_and_for_the_quarantine(project):
    project.configure(every="50ms", to={"retention": "1s"}, quarantine={"retention": "1s"})
    project.put("a.jsonl", [{"id": 1}, "bad"])
    with project.serving() as server:
        wait_until(lambda: server.log.read_text().count("removed 1 row past") == 2)
    assert project.rows() == project.quarantined() == []
    assert project.audit()["read"] == 2


def test_a_table_without_a_flow_is_served_too(project):
    (project.folder / "freshet.yaml").unlink()
    for number in range(2):
        project.put(f"{number}.jsonl", [{"id": number}])
        project.run("ingest", "inbox", "shop.events")
    assert project.json("table", "compact", "shop.events")["done"] == ["compacted 2 files into 1"]
    assert "nothing new" in project.run("ingest", "inbox", "shop.events")
    assert "there is no table" in project.run("table", "clean", "shop.other", status=2)
