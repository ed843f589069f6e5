"""Each cause of `freshet why`, from the real fault, in a pipeline three flows deep."""

import itertools
import subprocess
import threading

import pytest

from tests.support import feeds
from tests.support.api import Api
from tests.support.faults import (
    COSTLY,
    WATCHED,
    costly,
    diagnosis,
    locked_catalog,
    pipeline,
    serving_from_s3,
    wait_for_rows,
)
from tests.support.project import numbered, wait_until
from tests.support.proxy import proxy_to
from tests.support.settings import lake_in, postgres_url

ROOMY = {"default": {"max_units": 4}}


def test_a_healthy_pipeline_has_no_cause_and_a_pause_is_found_with_or_without_a_server(project):
    pipeline(project)
    project.put("a.jsonl", numbered(0, 3))
    with project.serving() as server:
        api = Api(server)
        wait_for_rows(api, 3)
        assert diagnosis(api, "none", "last", having=lambda why: why["delay_seconds"] == 0)["catch_up_seconds"] == 0
        assert "paused" in project.run("pause", "events")
        project.put("b.jsonl", numbered(3, 5))
        why = diagnosis(api, "paused", "events", having=lambda why: why["delay_seconds"] > 0)
        assert why["path"] == ["last", "middle", "events"] and why["never_catches_up"]
        assert project.status()["status"] == "paused" and project.status("last")["status"] == "running"
    assert project.json("why", "last")["cause"] == "paused"
    printed = project.run("why")
    assert "`freshet resume events`" in printed and "holds up  middle, last" in printed
    project.run("resume", "events")
    assert "Start `freshet run`" in project.run("why", "last")
    project.sync()
    assert project.ids(name="shop.last") == [0, 1, 2, 3, 4]
    assert "did you mean 'last'" in project.run("why", "lats", status=2)


def test_continuous_errors(project):
    pipeline(project, middle={"validate": {"small": "id < 2"}, "on_invalid": "fail"})
    project.put("a.jsonl", numbered(0, 3))
    with project.serving() as server:
        api = Api(server)
        why = diagnosis(api, "errors", "middle")
        assert "small" in why["summary"] and why["catch_up_seconds"] is None
        wait_until(lambda: api.get("flows/middle/errors")["errors"][0]["count"] >= 2)
    (group,) = project.json("errors", "middle")["errors"]
    assert group["continuous"] and group["first_at"] < group["last_at"]
    assert "no errors" in project.run("errors", "events")


@pytest.mark.xdist_group("s3")
def test_a_broken_connection_is_told_from_a_passing_failure(project, s3):
    with serving_from_s3(project, s3) as (_server, api, proxy):
        proxy.interfere = lambda request, forward: (403, b"")
        why = diagnosis(api, "connection", "events", having=lambda why: why["delay_seconds"] is None)
        assert why["connection"] == "cloud" and why["setting"] == "connections.cloud"
        assert "broken" in project.run("connections")
        wait_until(lambda: api.get("flows/events/errors")["errors"])

        proxy.interfere = lambda request, forward: forward()
        diagnosis(api, "none", "last", having=lambda why: why["delay_seconds"] == 0)
        wait_until(lambda: not api.get("flows/events")["last_error"])
        assert not any(group["continuous"] for group in api.get("flows/events/errors")["errors"])
        wait_until(lambda: api.get("connections?fresh=true")["connections"][1]["healthy"])
        lake, cloud = api.get("connections")["connections"]
        assert lake["is_lake_default"] and cloud["last_error"] and cloud["flows"] == ["events"]


def test_a_silent_source(project):
    pipeline(project, last={"alert": {"silent_for": "1s"}})
    project.put("a.jsonl", numbered(0, 3))
    with project.serving() as server:
        wait_for_rows(Api(server), 3)
        assert diagnosis(Api(server), "silent_source", "events")["setting"] == "flows.last.alert.silent_for"


def test_steady_but_slow_progress_wants_shards_and_says_when_it_will_catch_up(project):
    pipeline(project, {**WATCHED, "transform": COSTLY, "shards": 1, "max_commit_size": "4KiB"}, clusters=ROOMY)
    for number in range(200):
        project.put(f"{number:03}.jsonl", costly(40))
    with project.serving() as server:
        why = diagnosis(Api(server), "volume", "events", having=lambda why: why["catch_up_seconds"])
        assert why["setting"] == "flows.events.shards" and why["delay_seconds"] > 0


def test_shards_that_do_not_divide_those_of_the_input(project):
    pipeline(project, {"shards": 4}, {**WATCHED, "transform": COSTLY, "shards": 3}, clusters=ROOMY)
    for number in range(16):
        project.put(f"{number:02}.jsonl", costly(100))
    with project.serving() as server:
        assert "one of 1, 2, 4" in diagnosis(Api(server), "uneven_shards", "middle")["advice"]


@pytest.mark.xdist_group("kafka")
def test_shards_that_do_not_divide_the_partitions(project, broker):
    topic = feeds.Topic(broker, partitions=3)
    topic.send(costly(3000, work=50_000) * 20)
    events = {**WATCHED, "from": topic.source, "transform": COSTLY, "shards": 2}
    pipeline(project, events, connections=topic.connections, clusters=ROOMY)
    with project.serving() as server:
        api = Api(server)
        assert "one of 1, 3" in diagnosis(api, "uneven_shards", "events")["advice"]
        assert api.get("flows/events")["lags"] == dict.fromkeys("012", 20_000)


def test_one_shard_with_far_more_to_do(project):
    pipeline(project, {**WATCHED, "transform": COSTLY, "shards": 2}, clusters=ROOMY)
    project.put("a.jsonl", costly(100_000, work=1))
    project.put("b.jsonl", costly(100_000, work=50_000))
    with project.serving() as server:
        diagnosis(Api(server), "skew", "events")


def test_an_interval_shorter_than_any_sync(project):
    pipeline(project, {"every": "10ms"}, {"every": "10s"}, {"every": "10s"})
    done = threading.Event()

    def trickle():
        for number in itertools.count():
            if done.wait(0.005):
                return
            project.put(f"{number:06}.jsonl", numbered(number, number + 1))

    feeder = threading.Thread(target=trickle)
    with project.serving() as server:
        feeder.start()
        try:
            assert diagnosis(Api(server), "short_interval", "events")["setting"] == "flows.events.every"
        finally:
            done.set()
            feeder.join()


def test_a_slow_catalog_while_commits_have_stopped(project):
    pipeline(project, WATCHED)
    project.put("a.jsonl", numbered(0, 3))
    with project.serving() as server:
        api = Api(server)
        wait_for_rows(api, 3)
        with locked_catalog(project):
            project.put("b.jsonl", numbered(3, 5))
            diagnosis(api, "slow_catalog", "events", having=lambda why: why["delay_seconds"] != 0)
            assert project.json("why", "last")["cause"] == "slow_catalog"
        wait_for_rows(api, 5)


@pytest.mark.xdist_group("postgres")
def test_a_slow_target(project, postgres):
    url = postgres_url(postgres.port)
    last = {**WATCHED, "to": {"postgres": "slow_target", "connection": "db"}}
    pipeline(project, last=last, connections={"db": {"type": "postgres", "url": url}})
    project.put("a.jsonl", numbered(0, 3))
    project.sync()
    with (
        project.serving() as server,
        subprocess.Popen(postgres.client(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as other,
    ):
        print("begin; lock table slow_target; select 1;", file=other.stdin, flush=True)
        other.stdout.readline()
        project.put("b.jsonl", numbered(3, 5))
        diagnosis(Api(server), "slow_target", "last")


@pytest.mark.xdist_group("s3")
def test_a_table_service_that_takes_long(project, s3):
    released = threading.Event()
    written = []

    def hold_compaction(request, forward):
        """The first new file is the sync's own, and the next is the compaction's."""
        if request.method == "PUT" and "/shop/events/data/" in request.path:
            written.append(request.path)
            if request.path != written[0]:
                released.wait(120)
        return forward()

    with proxy_to(s3.endpoint) as proxy:
        lake = lake_in(s3.create_bucket())
        connections = {"cloud": s3.connection | {"endpoint": proxy.url}}
        # With a second unit, the compaction would run beside the syncs, and hold up nothing.
        events = {**WATCHED, "maintenance": {"min_files": 2}, "cluster": "single"}
        pipeline(project, events, lake=lake, connections=connections, clusters=ROOMY | {"single": {"max_units": 1}})
        project.put("a.jsonl", numbered(0, 3))
        with project.serving() as server:
            wait_for_rows(Api(server), 3)
            proxy.interfere = hold_compaction
            project.put("b.jsonl", numbered(3, 6))
            try:
                assert diagnosis(Api(server), "table_service", "events")["setting"] == "flows.events.maintenance"
            finally:
                released.set()
