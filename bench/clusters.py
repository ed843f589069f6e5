"""What more units give: on one machine, on Ray, and with simulated workers."""

import os
import subprocess
from pathlib import Path
from unittest import mock

import psutil

from bench import subject
from bench.measure import Sample, at_least, at_most, in_turn, measure, require_same
from bench.workload import size_of
from tools.servers.minio import running_minio
from tools.servers.ray_cluster import running_ray

SIMULATED_UNITS = 2000
SIMULATED_SECONDS = 20


def busy_seconds() -> float:
    """The whole machine's CPU-seconds. Ray lowers its workers' priority, so their time counts as `nice`."""
    times = psutil.cpu_times()
    return float(times.user + times.nice + times.system)


def units(events: Path, work: Path, runs: int) -> None:
    """Two units against one"""

    def run(count: int) -> Sample:
        flow: dict[str, object] = {"from": {"files": str(events)}}
        return subject.run_once(work / str(count), flow, clusters={"default": {"max_units": count}})

    medians = in_turn(runs, {"one unit": lambda: run(1), "two units": lambda: run(2)})
    require_same({name: subject.fingerprint(subject.table(work / str(n))) for n, name in enumerate(medians, 1)})
    print(f"  one unit takes {size_of(events) / 1e6 / medians['one unit'].wall:.0f} MB/s")
    at_least("speed of two units", medians["one unit"].wall / medians["two units"].wall, 1.75)


def ray(events: Path, work: Path, runs: int) -> None:
    """Two warm workers on Ray against two local ones, from S3 to S3"""
    results: dict[str, object] = {}

    def rounds(name: str, **where: str) -> Sample:
        folder = work / name
        subject.new_project(
            folder,
            {"from": {"files": f"s3://{bucket}/events"}, "every": "1h"},
            connections={"aws": s3.connection},
            lake={"path": f"s3://{bucket}/{name}", "catalog": "embedded"},
            clusters={"default": {"min_units": 2, "max_units": 2, **where}},
        )

        def read_again() -> Sample:
            before = busy_seconds()
            wall = measure([subject.FRESHET, "-C", folder, "reset", "events", "--yes"]).wall
            return Sample(wall, busy_seconds() - before, 0)

        with subject.serving(folder):
            median = in_turn(runs, {f"{name} (CPU of the whole machine)": read_again}).popitem()[1]
        sql = "select count(*), sum(hash(event_id, seq, url)) from bench.events"
        results[name] = subprocess.check_output([subject.FRESHET, "-C", folder, "query", sql])
        return median

    with mock.patch.dict(os.environ, AWS_EC2_METADATA_DISABLED="true"), running_minio(work) as s3:
        bucket = s3.create_bucket()
        for path in events.iterdir():
            s3.client.upload_file(str(path), bucket, f"events/{path.name}")
        local = rounds("local")  # Not in turn: an idle Ray would slow the local workers too.
        with running_ray(2) as cluster, mock.patch.dict(os.environ, cluster.environment):
            remote = rounds("Ray", ray=cluster.address)
    require_same(results)
    at_most("time on Ray", remote.wall / local.wall, 1.15)


def coordinator(_events: Path, work: Path, _runs: int) -> None:
    """The units that one coordinator keeps busy, of 2,000 simulated ones"""
    for count in (1, 20):
        folder = work / str(count)
        (folder / ".freshet").mkdir(parents=True)
        flow = {"from": {"kafka": "simulated"}, "shards": SIMULATED_UNITS // count}
        config = {
            "connections": {"unused": {"type": "kafka", "servers": "127.0.0.1:1"}},
            "clusters": {"default": {"max_units": SIMULATED_UNITS}},
            "flows": {f"f{n}": flow | {"to": {"table": f"bench.t{n}"}} for n in range(count)},
        }
        subject.write_config(folder, config)
        command: list[str | Path] = [subject.FRESHET.with_name("simulated_cluster"), folder, str(SIMULATED_SECONDS)]
        busy, commits = map(float, subprocess.check_output(command).split())
        what = f"busy units, {count} x {SIMULATED_UNITS // count} shards at {commits:.1f} commits a second"
        at_least(what, busy, 1000, "")
