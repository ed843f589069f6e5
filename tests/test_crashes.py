"""Exactly once, whatever is killed or lost."""

import json
import random
import signal
import sqlite3
import subprocess
import time

import psutil
import pytest

from tests.support.crashes import kill_at_random, workers_of
from tests.support.project import numbered, wait_until


def growing_records(round_number, count):
    """Each round has a new field, one widens a column, and some records are bad."""
    for number in range(round_number * count, (round_number + 1) * count):
        yield (
            f"bad {number}"
            if number % 97 == 0
            else {"id": number, f"f{round_number}": 1, "n": 0.5 if round_number == 5 else 1}
        )


@pytest.mark.parametrize("seed", [1, 2])
def test_every_record_lands_once_through_kills(project, seed):
    project.configure(shards=3, max_commit_size="40KiB", every="50ms", to={"partition_by": ["bucket(3, id)"]})
    kill_at_random(project, seed, 12, lambda n: project.put(f"{n:02}.jsonl", list(growing_records(n, 5000))))
    project.sync()
    assert project.ids() == [number for number in range(60_000) if number % 97]
    assert [row["payload"].decode() for row in project.quarantined()] == [f"bad {n}" for n in range(0, 60_000, 97)]
    assert project.audit()["read"] == 60_000


def test_a_retry_sends_each_record_once_through_kills(project):
    project.configure(max_commit_size="2KiB", validate={"never": "id < 0"})
    project.put("a.jsonl", numbered(0, 5000))
    project.sync()
    project.configure(max_commit_size="2KiB", validate={"odd": "id % 10 > 0"})
    chance = random.Random(5)
    for _ in range(8):
        with project.start("quarantine", "retry", "events", stdout=subprocess.DEVNULL) as retry:
            time.sleep(chance.uniform(0.1, 0.6))
            retry.kill()
    project.run("quarantine", "retry", "events")
    assert project.ids() == [number for number in range(5000) if number % 10]
    assert [json.loads(row["payload"])["id"] for row in project.quarantined()] == list(range(0, 5000, 10))
    assert project.audit()["read"] == 5000


def slow_flow(project):
    project.configure(shards=1, transform=[{"filter": "len(sha256(repeat(id::varchar, 1000))) > 0"}])
    project.put("a.jsonl", numbered(0, 60_000))


def writing_worker(project, process):
    wait_until(lambda: list(project.folder.glob("lake/shop/events/data/.*.tmp")))
    return workers_of(process)[0]


def test_a_killed_workers_task_runs_again(project):
    slow_flow(project)
    with project.start("run", "--once", stderr=subprocess.PIPE) as process:
        writing_worker(project, process).kill()
        assert "its task runs again" in process.communicate()[1]
    assert process.returncode == 0 and project.ids() == list(range(60_000))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stop_in_mid_sync_leaves_no_worker_and_no_file(project, number):
    slow_flow(project)
    with project.serving() as server:
        worker = writing_worker(project, server)
        server.send_signal(number)
        assert server.wait(30) == (-number if number == signal.SIGKILL else 0)
        wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    assert not list(project.folder.glob("lake/shop/events/data/*"))
    assert project.status()["last_error"] is None


def test_losing_the_control_database_loses_no_progress(project):
    project.put("a.jsonl", numbered(0, 3))
    project.sync()
    (project.folder / ".freshet/control.db").unlink()
    project.put("b.jsonl", numbered(3, 6))
    project.sync()
    assert project.ids() == list(range(6))


def test_a_quarantine_that_a_crash_left_behind_rolls_forward(project):
    project.put("a.jsonl", [{"id": 1}])
    project.sync()
    before = project.table("shop.events_quarantine").metadata_location
    project.put("b.jsonl", ["bad"])
    project.sync()
    with sqlite3.connect(project.folder / ".freshet/catalog.db") as catalog:
        catalog.execute("update iceberg_tables set metadata_location = ? where table_name like '%quarantine'", [before])
    assert project.quarantined() == [] and project.audit()["quarantined"] == 1
    for _ in range(2):
        project.sync()
        assert [row["payload"] for row in project.quarantined()] == [b"bad"]


@pytest.mark.parametrize("expires", [False, True])
def test_a_retry_rolls_forward_though_another_engine_has_compacted_the_quarantine(project, expires):
    name = "shop.events_quarantine"
    project.configure(validate={"small": "id < 1"})
    project.feed(numbered(0, 4))
    before = project.table(name).metadata_location
    project.configure(validate={"small": "id < 3"})
    project.run("quarantine", "retry", "events")
    with sqlite3.connect(project.folder / ".freshet/catalog.db") as catalog:
        catalog.execute("update iceberg_tables set metadata_location = ? where table_name like '%quarantine'", [before])
    quarantine = project.table(name)
    quarantine.overwrite(quarantine.scan().to_arrow())
    if expires:
        quarantine.maintenance.expire_snapshots().by_ids([s.snapshot_id for s in quarantine.snapshots()[:-1]]).commit()
    project.sync()
    assert project.ids() == [0, 1, 2]
    assert [json.loads(row["payload"]) for row in project.quarantined()] == [{"id": 3}]
    assert project.audit()["quarantined"] == 1
