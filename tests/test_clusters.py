"""Local workers: their limits, their deaths, and how many there are."""

import io
import subprocess

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.clusters import hashing, set_clusters
from tests.support.crashes import workers_of
from tests.support.project import numbered, wait_until

S3_LAKE = {"path": "s3://bucket/lake", "catalog": "embedded"}
ON_RAY = {"ray": "127.0.0.1:6379", "max_units": 2}


@pytest.mark.parametrize(
    ("options", "flow", "words"),
    [
        ({"min_units": 3, "max_units": 2}, {}, "`min_units` (3) is more than `max_units` (2)"),
        ({"ray": "head", "max_units": 2}, {}, "host:port"),
        ({"ray": "127.0.0.1:6379"}, {}, "needs `max_units`"),
        ({"scaling": "low_latancy"}, {}, "low_latency"),
        ({}, {"cluster": "bgi"}, "there is no cluster 'bgi'; `clusters` has 'big', 'default'"),
        (ON_RAY, {}, "cannot reach the lake"),
        (ON_RAY, {"lake": S3_LAKE}, "cannot reach the source"),
    ],
)
def test_check_refuses_a_cluster_that_cannot_work(project, options, flow, words):
    project.configure(**{"cluster": "big", **flow})
    set_clusters(project, big=options)
    assert words in project.run("check", status=2)


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
@pytest.mark.plain_build
def test_a_task_past_unit_memory_runs_again_in_smaller_pieces(project, kind):
    project.configure(transform=[hashing("40000")], validate={"odd": "id % 700 > 0"})
    set_clusters(project, default={"unit_memory": "192MiB"})
    records = [{"id": number} for number in range(1000, 2500)]
    pq.write_table(pa.Table.from_pylist(records), parquet := io.BytesIO())
    project.put(f"a.{kind}", records if kind == "jsonl" else parquet.getvalue())
    assert "a worker died (past `unit_memory`, 192MiB); its task runs again" in project.sync()
    assert project.ids() == [number for number in range(1000, 2500) if number % 700]
    assert [row["line"] for row in project.quarantined()] == [401, 1101]
    assert project.audit()["read"] == 1500


@pytest.mark.plain_build
def test_a_record_that_ends_every_worker_is_named_and_can_be_left_out(project):
    poisoned = hashing("case when id = 9000 then 200000000 else 1 end")
    project.configure(transform=[poisoned])
    set_clusters(project, default={"unit_memory": "128MiB"})
    project.put("a.jsonl", numbered(0, 10_000))
    assert "inbox/a.jsonl:9001: this record ends every worker that takes it" in project.sync(status=1)
    project.configure(transform=[{"filter": "_line <> 9001"}, poisoned])
    project.sync()
    assert project.ids() == [number for number in range(10_000) if number != 9000]


def test_a_frozen_worker_is_replaced(project):
    project.configure(shards=1, transform=[hashing("300")])
    set_clusters(project, default={"hung_after": "3s", "max_units": 1})
    project.put("a.jsonl", numbered(0, 60_000))
    with project.start("run", "--once", stderr=subprocess.PIPE) as process:
        wait_until(lambda: list(project.folder.glob("lake/shop/events/data/.*.tmp")))
        (frozen,) = workers_of(process)
        frozen.suspend()
        assert "hung, with no sign of life for 5s" in process.communicate()[1]
    assert process.returncode == 0 and not frozen.is_running()
    assert project.ids() == list(range(60_000))


def test_a_task_that_makes_no_progress_is_ended(project):
    project.configure(transform=[{"filter": "levenshtein(repeat('a', id), repeat('b', id)) > 0"}])
    set_clusters(project, default={"hung_after": "2s"})
    project.put("a.jsonl", [{"id": 1_000_000}])
    with project.serving() as server:
        wait_until(lambda: "hung, with no progress for 2s" in server.log.read_text())


def test_min_units_stay_warm_and_are_replaced(project):
    set_clusters(project, default={"max_units": 1}, warm={"min_units": 2, "max_units": 3})
    with project.serving() as server:
        first, second = wait_until(lambda: len(workers := workers_of(server)) == 2 and workers)
        first.kill()
        wait_until(lambda: len(workers := workers_of(server)) == 2 and first not in workers)
        assert second.status() != psutil.STATUS_ZOMBIE


def test_a_remote_worker_keeps_its_caches_out_of_the_project(project, tmp_path):
    project.configure(to={"key": ["id"]})
    project.environment["FRESHET_WORKER_CACHE"] = str(tmp_path / "node")
    project.feed(numbered(0, 3))
    project.feed(numbered(2, 5))
    assert project.ids() == list(range(5))
    assert list(tmp_path.glob("node/**/*.keys")) and not list(project.folder.glob(".freshet/**/*.keys"))
