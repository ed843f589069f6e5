"""Clusters under real strain: what they do, what their history holds, and what `freshet why` makes of it."""

import pytest

from tests.support import faults
from tests.support.api import Api
from tests.support.clusters import cluster, hashing, history, set_clusters
from tests.support.project import numbered, wait_until

LATE_SOON = {"every": "200ms", "delay_threshold": 2}


def diagnosis(project, server, cause):
    """Waits for the cause over the API, and returns what `freshet why` then prints."""
    faults.diagnosis(Api(server), cause, "events", "events")
    return wait_until(lambda: (why := project.json("why", "events"))["cause"] == cause and why)


def second_flow(folder, **options):
    return {"other": {"from": {"files": folder}, "to": {"table": "shop.other"}, **options}}


def test_a_backfill_at_the_limit_is_named_and_starves_no_small_flow(project):
    (project.folder / "small").mkdir()
    project.configure(
        shards=400, transform=[hashing("3000")], others=second_flow("./small", every="200ms"), **LATE_SOON
    )
    set_clusters(project, default={"max_units": 1, "scaling": "low_cost"})
    for number in range(400):
        project.put(f"{number:03}.jsonl", numbered(10_000, 12_000))
    with project.serving() as server:
        assert "max_units" in diagnosis(project, server, "cluster_limit")["advice"]
        (project.folder / "small/a.jsonl").write_text('{"id": 1}\n')
        wait_until(lambda: project.status("other")["written"] == 1)
        now = cluster(server)
        shares = {flow["name"]: flow for flow in now["flows"]}
        assert now["units"] == 1 and shares["events"]["waiting"] > 0
        assert 0 < shares["other"]["unit_hours"] < shares["events"]["unit_hours"] < now["unit_hours"]
        wish = wait_until(lambda: history(server, "at_limit"))[0]
        assert wish["from_units"] == 1 and wish["to_units"] > 1 and "backlog" in wish["reason"]


def test_busy_units_are_named_and_raise_only_a_policy_that_minds_cpu(project):
    slow = {"shards": 1, "transform": [hashing("2000")], **LATE_SOON}
    project.configure(others=second_flow("./inbox", **slow), **slow)
    set_clusters(project, default={"max_units": 4, "scaling": "low_cost"})
    project.put("a.jsonl", '{"id":10000}\n' * 4_000_000)
    with project.serving() as server:
        assert "CPU" in " ".join(diagnosis(project, server, "cluster_cpu")["evidence"])
        busy = {worker["id"] for worker in cluster(server)["workers"]}
        assert len(busy) == 2
        set_clusters(project, default={"max_units": 4, "scaling": "low_latency", "locked": True})
        project.run("apply")
        assert "locked" in wait_until(lambda: history(server, "at_limit"))[0]["reason"]
        assert cluster(server)["units"] == 2
        set_clusters(project, default={"max_units": 4, "scaling": "low_latency"})
        project.run("apply")
        raised = wait_until(lambda: [event for event in history(server, "scaled") if event["to_units"] == 3])
        assert "over 80%" in raised[0]["reason"]
        set_clusters(project, default={"max_units": 1})
        project.run("apply")
        wait_until(lambda: {worker["id"] for worker in cluster(server)["workers"]} == busy)
        assert not history(server, "crashed")


@pytest.mark.plain_build
def test_workers_that_run_out_of_memory_are_named(project):
    project.configure(transform=[hashing("id")], **LATE_SOON)
    set_clusters(project, default={"unit_memory": "128MiB"})
    project.put("a.jsonl", [{"id": 1}, {"id": 30_000_000}])
    with project.serving() as server:
        assert "unit_memory" in diagnosis(project, server, "worker_crashes")["advice"]
        crashes = wait_until(
            lambda: [each for each in history(server, "out_of_memory") if "a.jsonl:2" in each["reason"]]
        )
        assert crashes[0]["flow"] == "events"
