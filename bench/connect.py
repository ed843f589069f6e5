"""The Iceberg sink for Kafka Connect as a peer: one worker that stays warm between runs."""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from bench.measure import JAVA, Sample, own_cpu, parquet_bytes
from tools.jars import jars
from tools.servers.shared import free_ports, http, serving

NAME = "Iceberg sink 1.12 for Kafka Connect 4.1.1, warm"
RUNTIME = (
    *(f"org.apache.kafka:connect-{part}:4.1.1" for part in ("runtime", "json")),
    "org.slf4j:slf4j-simple:1.7.36",
)
PLUGIN = (
    *(f"org.apache.iceberg:iceberg-{part}:1.12.0" for part in ("kafka-connect", "parquet", "orc")),
    *(f"org.apache.hadoop:hadoop-client-{part}:3.4.1" for part in ("api", "runtime")),
)
CONNECT_JAVA = (*JAVA, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
MAIN = "org.apache.kafka.connect.cli.ConnectStandalone"
SETTINGS = """
bootstrap.servers={servers}
listeners=http://127.0.0.1:{port}
plugin.path={folder}/plugins
offset.storage.file.filename={folder}/offsets
# Once its topic is drained, a task hears of a commit only this often.
offset.flush.interval.ms=1000
key.converter=org.apache.kafka.connect.converters.ByteArrayConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
value.converter.schemas.enable=false
consumer.max.poll.records=5000
consumer.max.partition.fetch.bytes=8388608
"""
COMMIT_SECONDS = 10
MOST_SECONDS = 600


def rows_in(table: Path) -> int:
    """Counts a Hadoop catalog's table. Its version hint is rewritten in place, so the newest file is found by name."""
    newest = max((table / "metadata").glob("v*.metadata.json"), key=lambda path: int(path.name[1:].split(".")[0]))
    snapshots = json.loads(newest.read_text()).get("snapshots", [])
    return max((int(snapshot["summary"]["total-records"]) for snapshot in snapshots), default=0)


@contextlib.contextmanager
def running_connect(folder: Path, servers: str) -> Iterator[Callable[[str, str, Path, int], Sample]]:
    """Gives a function that moves a topic into an empty table, WAREHOUSE/NAMESPACE/NAME."""
    (folder / "plugins").mkdir(parents=True)
    (folder / "plugins/iceberg").symlink_to(jars(*PLUGIN))
    (port,) = free_ports(1)
    settings = folder / "worker.properties"
    settings.write_text(SETTINGS.format(servers=servers, port=port, folder=folder))
    connectors = f"http://127.0.0.1:{port}/connectors"
    java = [*CONNECT_JAVA, "-cp", f"{jars(*RUNTIME)}/*", MAIN]

    def ingest(topic: str, control_topic: str, table: Path, count: int) -> Sample:
        """Its wall time includes the wait for the last commit's timer, in which it uses next to no CPU."""
        config = {
            "connector.class": "org.apache.iceberg.connect.IcebergSinkConnector",
            "tasks.max": len(os.sched_getaffinity(0)),
            "topics": topic,
            "iceberg.tables": f"{table.parent.name}.{table.name}",
            "iceberg.catalog.type": "hadoop",
            "iceberg.catalog.warehouse": str(table.parent.parent),
            "iceberg.control.topic": control_topic,
            "iceberg.control.commit.interval-ms": COMMIT_SECONDS * 1000,
            "iceberg.kafka.bootstrap.servers": servers,
            "iceberg.kafka.auto.offset.reset": "earliest",
        }
        wall, cpu = time.perf_counter(), own_cpu(worker)
        headers = {"Content-Type": "application/json"}
        http("PUT", f"{connectors}/{table.name}/config", json.dumps(config).encode(), headers)
        while rows_in(table) < count:
            if time.perf_counter() - wall > MOST_SECONDS:
                raise RuntimeError(f"the sink did not finish: {http('GET', f'{connectors}/{table.name}/status')!r}")
            time.sleep(0.2)
        wall, cpu = time.perf_counter() - wall, own_cpu(worker) - cpu
        http("DELETE", f"{connectors}/{table.name}")
        return Sample(wall, cpu, worker.memory_info().rss, parquet_bytes(table))

    with serving([*java, settings], folder / "connect.log", lambda: http("GET", connectors)):
        (worker,) = (child for child in psutil.Process().children() if MAIN in child.cmdline())
        yield ingest
