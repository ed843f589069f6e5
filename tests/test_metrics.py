"""History, /metrics, reports and the task cache."""

import contextlib
import csv
import gzip
import json
import os
import re
import socket
import sqlite3

import pytest
import yaml
from google.protobuf import json_format
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

from tests.support.api import Api
from tests.support.faults import WATCHED, pipeline, wait_for_rows
from tests.support.project import ROOT, numbered, wait_until
from tests.support.receiver import receiving
from tools.servers.prometheus import running_prometheus

EVENTS = {"events": {"from": {"files": "inbox"}, "to": {"table": "shop.events"}, "every": "200ms"}}


def series(chart):
    return {(each["name"], each["label"]): each["values"] for each in chart["series"]}


def test_history_outlasts_the_server_and_can_be_queried(project):
    project.configure(every="1h", max_commit_size="4KiB")
    for number in range(2):
        project.put(f"{number}.jsonl", numbered(1000, 1300))
    with project.serving() as server:
        wait_until(lambda: Api(server).get("flows/events")["last_sync_at"])
    with project.serving() as server:
        api = Api(server)
        wait_until(
            lambda: [each["finished_at"] is None for each in api.get("flows/events/syncs")["syncs"]] == [False] * 2
        )
        idle, sync = api.get("flows/events/syncs")["syncs"]
        assert api.get("flows/events/syncs?idle=false")["syncs"] == [sync]
        assert api.get(f"flows/events/syncs?before={idle['triggered_at']}")["syncs"] == [sync]
        assert (idle["records"], sync["records"], sync["bytes"]) == (0, 600, 7200)
        assert len(sync["commits"]) > 1 and sum(commit["records"] for commit in sync["commits"]) == 600
        assert sync["triggered_at"] <= sync["commits"][0]["finished_at"] <= sync["finished_at"]

        for since in ("1h", "7d"):
            chart = series(api.get(f"flows/events/metrics?since={since}&points=50"))
            assert max(filter(None, chart["sync_seconds", None])) >= sync["duration_seconds"]
            assert any(chart["stage_records_per_second", "ingest"]) and any(chart["stage_delay_seconds", "ingest"])
            assert len(chart["errors", None]) <= 50 and chart["delay_seconds", None][0] is None
        assert "units" in {name for name, _ in series(api.get("clusters/default/metrics"))}
        assert "scaled" in {event["type"] for event in api.get("clusters/default/events")["events"]}
        assert api.post("query", {"sql": "select max(records) from system.syncs"})["rows"] == [["600"]]
    joined = """select s.flow, sum(t.records)::int as records from system.syncs s join system.tasks t
                using (flow, triggered_at) where stage = 'ingest' group by all"""
    assert project.query(joined)[0]["records"] >= 600
    assert project.query("select sum(records)::int as n from system.commits") == [{"n": 600}]


def test_history_is_bounded(project):
    project.configure(every="10ms")
    with project.serving() as server:
        synced = re.compile(r"freshet_flow_syncs_total\S+ (\d+)")
        wait_until(lambda: int(synced.search(Api(server).send("GET", "/metrics")[1])[1]) > 300)
    assert 200 <= project.query("select count(*)::int as n from system.syncs")[0]["n"] <= 250


def test_the_first_releases_control_database_still_opens(project):
    (project.folder / ".freshet").mkdir()
    with contextlib.closing(sqlite3.connect(project.folder / ".freshet/control.db")) as old:
        old.executescript("""
            create table flow_health (flow text primary key, failures integer not null, failed integer not null,
                                      last_error text not null, note text not null);
            insert into flow_health values ('events', 3, 1, 'it''s "gone"', '');
            pragma user_version = 1""")
    assert (project.status()["status"], project.status()["last_error"]) == ("failed", 'it\'s "gone"')
    project.sync()
    assert project.status()["status"] == "running"


def test_prometheus_scrapes_it_and_takes_the_dashboards_queries_and_the_rules(project, tmp_path):
    pipeline(project, WATCHED, clusters={"default": {"min_units": 1}})
    project.put("a.jsonl", numbered(0, 3))
    rules = ROOT / "deploy/monitoring/alerts.yml"
    with project.serving() as server, running_prometheus(tmp_path, server.address, rules) as prometheus:
        wait_for_rows(Api(server), 3)
        project.run("pause", "last")
        wait_until(lambda: prometheus.values('freshet_flow_records_written_total{flow="last"}') == [3])
        wait_until(lambda: prometheus.values('freshet_flow_status{status="paused"} == 1') == [1])
        page = Api(server).send("GET", "/metrics")[1]
        assert prometheus.values("up") == [1]

        panels = json.loads((ROOT / "deploy/monitoring/grafana.json").read_text())["panels"]
        queries = [target["expr"] for panel in panels for target in panel["targets"]]
        queries += [rule["expr"] for rule in yaml.safe_load(rules.read_text())["groups"][0]["rules"]]
        for query in queries:
            prometheus.values(query.replace("$flow", ".*").replace("$__rate_interval", "1m"))
        used = set(re.findall(r"freshet_\w+", " ".join(queries)))
        assert used - set(re.findall(r"# TYPE (\w+)", page)) == {
            "freshet_flow_lag_records",  # Files have no partitions,
            "freshet_flow_retained_wal_bytes",  # and no slot.
        }


@pytest.mark.xdist_group("moto")
def test_reports_reach_each_service_in_its_own_form(project, moto):
    with socket.socket(type=socket.SOCK_DGRAM) as statsd, receiving() as otlp, receiving() as influx:
        statsd.bind(("127.0.0.1", 0))
        statsd.settimeout(60)
        reports = [
            {"statsd": f"localhost:{statsd.getsockname()[1]}"},
            {"otlp": otlp.url},
            {"influxdb": f"{influx.url}/api/v2/write?org=o&bucket=b", "token": "hidden-token"},
            {"cloudwatch": "Lake", "connection": "aws", "every": "1h"},
        ]
        reports = [{"every": "500ms", **each} for each in reports]
        project.write_flows(EVENTS, connections={"aws": moto.connection}, reports=reports)
        project.put("a.jsonl", numbered(0, 3))
        with project.serving() as server:
            api = Api(server)
            increments = []
            while sum(increments[:-2]) < 3:
                found = re.findall(rb"^freshet\.flow_records_written:(\d+)\|c\|#flow:events$", statsd.recv(1500), re.M)
                increments += map(int, found)
            assert sum(increments) == 3
            for index in (1, 2, 3):
                wait_until(lambda: api.get("reports")["reports"][3]["last_sent_at"])
                api.post(f"reports/{index}/test")
            assert "hidden-token" not in json.dumps(api.get("reports"))

    assert otlp.taken[-1].path == "/v1/metrics"
    request = json_format.Parse(otlp.taken[-1].body, ExportMetricsServiceRequest())
    metrics = {each.name: each for each in request.resource_metrics[0].scope_metrics[0].metrics}
    (point,) = metrics["freshet.flow_records_written"].sum.data_points
    assert (point.as_double, point.attributes[0].value.string_value) == (3, "events")
    assert re.search(rb"^freshet_flow_records_written,flow=events value=3 \d{19}$", influx.taken[-1].body, re.M)
    assert influx.taken[-1].headers["authorization"] == "Token hidden-token"
    statistics = moto.client_for("cloudwatch").get_metric_statistics(
        Namespace="Lake",
        MetricName="flow_records_written",
        Dimensions=[{"Name": "flow", "Value": "events"}],
        StartTime=point.time_unix_nano // 10**9 - 600,
        EndTime=point.time_unix_nano // 10**9 + 600,
        Period=1200,
        Statistics=["Sum"],
    )
    assert sum(each["Sum"] for each in statistics["Datapoints"]) == 3


def test_the_task_cache_follows_a_delay(project):
    project.write_flows(EVENTS)
    project.feed(numbered(0, 3))
    project.run("pause", "events")
    os.utime(project.put("late.jsonl", numbered(3, 4)), (0, 1_700_000_000))
    cache = project.folder / "lake/tasks-cache/default.csv.gz"

    def row():
        return cache.exists() and next(csv.DictReader(gzip.decompress(cache.read_bytes()).decode().splitlines()))

    with project.serving():
        late = wait_until(row)
        assert project.status()["id"] in late["task_name"]
        assert late["first_missing_minute"] == "2023-11-14T22:13:00.000Z"
        project.run("resume", "events")
        wait_until(lambda: row()["delay_seconds"] == "0")
        assert int(row()["greatest_delay_seconds"]) >= int(late["delay_seconds"]) > 10**6
