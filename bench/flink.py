"""Flink's Iceberg sink as a peer: one JVM that stays warm between runs."""

import contextlib
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from bench.measure import JAVA, Sample, own_cpu, parquet_bytes
from tools.jars import jars

NAME = "Flink 2.1.1 with Iceberg's sink 1.12, warm"
PARTS = ("clients", "connector-base", "connector-files", "json", "table-api-java-bridge", "table-planner-loader")
LIBRARIES = (
    *(f"org.apache.flink:flink-{part}:2.1.1" for part in (*PARTS, "table-runtime")),
    "org.apache.flink:flink-connector-kafka:5.0.0-2.1",
    "org.apache.iceberg:iceberg-flink-runtime-2.1:1.12.0",
    *(f"org.apache.hadoop:hadoop-client-{part}:3.4.1" for part in ("api", "runtime")),
)
# Flink's serializers look inside these.
OPENED_PACKAGES = ("lang", "io", "nio", "time", "util", "util.concurrent", "util.concurrent.atomic")
SETTINGS = {
    "parallelism.default": len(os.sched_getaffinity(0)),
    "execution.checkpointing.interval": "10s",
    "pipeline.object-reuse": "true",
    "restart-strategy.type": "none",
    "table.local-time-zone": "UTC",
    **dict.fromkeys(("rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host"), "127.0.0.1"),
}
COLUMNS = """seq bigint, event_id string, event_time timestamp_ltz(6), kind string, user_id bigint, url string,
    user_agent string, geo row<country string, city string, lat double, lon double>, logged_in boolean,
    latency_ms bigint, tags array<string>,
    `order` row<id bigint, total double, items array<row<sku string, quantity bigint, price double>>>,
    campaign string"""


def statements(servers: str, topic: str, table: Path) -> list[str]:
    source = f"""'connector' = 'kafka', 'topic' = '{topic}', 'properties.bootstrap.servers' = '{servers}',
        'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset',
        'properties.max.poll.records' = '5000', 'properties.max.partition.fetch.bytes' = '8388608',
        'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601'"""
    catalog = f"'type' = 'iceberg', 'catalog-type' = 'hadoop', 'warehouse' = '{table.parent.parent}'"
    return [
        f"CREATE CATALOG lake WITH ({catalog})",
        f"CREATE TEMPORARY TABLE topic ({COLUMNS}) WITH ({source})",
        f"INSERT INTO lake.{table.parent.name}.{table.name} SELECT * FROM topic",
    ]


@contextlib.contextmanager
def running_flink(servers: str) -> Iterator[Callable[[str, Path], Sample]]:
    """Gives a function that moves a topic into an empty table, WAREHOUSE/NAMESPACE/NAME."""
    java = [*JAVA, "-Dslf4j.internal.verbosity=ERROR", "-cp", f"{jars(*LIBRARIES)}/*"]
    java += [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in OPENED_PACKAGES]
    java += [str(Path(__file__).with_name("FlinkJobs.java")), *(f"{name}={value}" for name, value in SETTINGS.items())]

    def ingest(topic: str, table: Path) -> Sample:
        assert flink.stdin and flink.stdout
        jvm = psutil.Process(flink.pid)
        wall, cpu = time.perf_counter(), own_cpu(jvm)
        print(*(" ".join(each.split()) for each in statements(servers, topic, table)), sep="\t", file=flink.stdin)
        if flink.stdout.readline() != "done\n":
            raise RuntimeError("Flink's job failed")
        wall, cpu = time.perf_counter() - wall, own_cpu(jvm) - cpu
        return Sample(wall, cpu, jvm.memory_info().rss, parquet_bytes(table))

    with subprocess.Popen(java, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as flink:
        try:
            yield ingest
        finally:
            flink.kill()
