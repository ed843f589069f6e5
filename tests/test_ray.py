"""The same workers on a real Ray cluster, with the lake on S3."""

import contextlib
import socket

import psutil
import pytest

from tests.support.clusters import cluster, history, set_clusters
from tests.support.project import lines, numbered, wait_until
from tests.support.settings import lake_in
from tools.servers.ray_cluster import kill_node, offline_environment, running_ray


def on_ray(project, s3, address, **options):
    """Returns a function that adds a file to the source."""
    bucket = s3.create_bucket()
    project.configure(
        {"files": f"s3://{bucket}/inbox"},
        connections={"aws": s3.connection},
        lake=lake_in(bucket),
        cluster="big",
        **options,
    )
    set_clusters(project, big={"ray": address, "min_units": 1, "max_units": 3, "scaling": "low_cost"})
    return lambda name, records: s3.client.put_object(Bucket=bucket, Key=f"inbox/{name}", Body=lines(records))


def workers_on(raylet):
    with contextlib.suppress(psutil.NoSuchProcess):
        return [each for each in raylet.children(recursive=True) if each.name() == "freshet"]
    return []


def test_a_backlog_raises_the_units_and_a_killed_node_loses_nothing(project, s3):
    with running_ray(3) as ray:
        project.environment |= ray.environment
        put = on_ray(project, s3, ray.address, every="200ms", shards=3)
        put("a.jsonl", numbered(0, 10))
        project.sync()
        with project.serving() as server:
            wait_until(lambda: len(cluster(server, "big")["workers"]) == 1, 120)
            wait_until(lambda: sum(len(workers_on(node)) for node in ray.nodes) == 1)
            # Frozen, it is sure to hold a task of the next sync when its node goes.
            held = [(node, worker) for node in ray.nodes for worker in workers_on(node)]
            for _, worker in held:
                worker.suspend()
            put("b.jsonl", numbered(10, 400_000))
            wait_until(lambda: len(cluster(server, "big")["workers"]) == 3 == ray.requested_units())
            assert project.status()["written"] == 10
            kill_node(held[0][0])
            for _, worker in held:
                with contextlib.suppress(psutil.NoSuchProcess):
                    worker.resume()
            wait_until(lambda: project.status()["written"] == 400_000, 120)
            wait_until(lambda: sum(len(workers_on(node)) for node in ray.nodes) == 1 == ray.requested_units())

            wait_until(lambda: history(server, "scaled", "big")[-1]["to_units"] == 1)
            raised = [event for event in history(server, "scaled", "big") if event["to_units"] == 3][-1]
            assert "a backlog of" in raised["reason"]
            crash = next(e for e in history(server, "crashed", "big") if e["worker"].startswith(f"{held[0][1].pid}@"))
            assert crash["flow"] == "events" and "Ray node" in crash["reason"]
        assert ray.requested_units() == 0 and not any(map(workers_on, ray.nodes))
        logs = [path.read_bytes() for path in ray.logs.rglob("*") if path.is_file()]
        assert any(b"FreshetUnit" in log for log in logs) and not any(s3.secret_key.encode() in log for log in logs)
    counts = project.query("select count(*) as n, count(distinct id) as ids, max(id) as last from shop.events")
    assert counts == [{"n": 400_000, "ids": 400_000, "last": 399_999}]
    assert project.audit()["read"] == 400_000


@pytest.mark.parametrize("has_driver", [False, True])
def test_a_ray_that_cannot_be_used_is_the_flows_error(project, s3, tmp_path, has_driver):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{refusing.getsockname()[1]}"
        on_ray(project, s3, address)("a.jsonl", numbered(0, 1))
        project.environment |= offline_environment(tmp_path) if has_driver else {"PATH": str(tmp_path)}
        with project.serving():
            error = wait_until(lambda: project.status()["last_error"])
    assert (f"cannot join Ray at {address}" if has_driver else "pip install ./ray") in error
