"""Other ways to take rows and changes out of PostgreSQL."""

import contextlib
import dataclasses
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
from confluent_kafka import Consumer, TopicPartition

from bench.connect import CONNECT_JAVA
from bench.measure import Sample, measure, own_cpu, parquet_bytes
from tools.servers import debezium
from tools.servers.kafka import running_broker
from tools.servers.postgres import USER, Postgres
from tools.servers.shared import fresh_name

# Python's start and the loading of the extension are not timed.
DUCKDB = """
import importlib.resources, pathlib, sys, time
import duckdb
url, output, times = sys.argv[1:]
connection = duckdb.connect(config={"autoinstall_known_extensions": False})
package = pathlib.Path(str(importlib.resources.files("duckdb_extension_postgres_scanner")))
connection.load_extension(str(next(package.rglob("postgres_scanner.duckdb_extension"))))
wall, cpu = time.perf_counter(), time.process_time()
connection.execute(f"COPY (FROM postgres_scan('{url}', 'public', 'events')) TO '{output}' "
                   "(COMPRESSION zstd, COMPRESSION_LEVEL 1)")
pathlib.Path(times).write_text(f"{time.perf_counter() - wall} {time.process_time() - cpu}")
"""


def duckdb_peer(url: str, work: Path) -> Sample:
    folder = work / "duckdb"
    folder.mkdir(exist_ok=True)
    sample = measure([sys.executable, "-c", DUCKDB, url, folder / "events.parquet", folder / "times"])
    wall, cpu = map(float, (folder / "times").read_text().split())
    return dataclasses.replace(sample, wall=wall, cpu=cpu, output=parquet_bytes(folder))


def recvlogical_peer(server: Postgres, url: str, slot: str, publication: str, end: str) -> Sample:
    """pg_recvlogical only receives the stream, and throws it away."""
    options = ["--option=proto_version=1", f"--option=publication_names={publication}", f"--file={os.devnull}"]
    stream = [f"--dbname={url}", f"--slot={slot}", "--start", f"--endpos={end}", "--fsync-interval=0", "--no-loop"]
    return measure([server.programs / "pg_recvlogical", *stream, *options])


@contextlib.contextmanager
def debezium_peer(work: Path, server: Postgres, publication: str, changes: int) -> Iterator[Callable[[str], Sample]]:
    """Gives a function that moves a slot's changes into a topic. The broker's CPU is not counted."""
    for name in ("kafka", "connect"):
        (work / name).mkdir()
    with (
        running_broker(work / "kafka") as broker,
        debezium.running_connect(work / "connect", broker.servers, CONNECT_JAVA) as connect,
        contextlib.closing(Consumer({"bootstrap.servers": broker.servers, "group.id": "bench"})) as consumer,
    ):
        (worker,) = (
            child for child in psutil.Process().children() if str(work / "connect") in " ".join(child.cmdline())
        )

        def move(slot: str) -> Sample:
            name = fresh_name("bench")
            topic = TopicPartition(broker.create_topic(1, f"{name}.public.events"), 0)
            settings = {
                "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
                "database.hostname": "127.0.0.1",
                "database.port": server.port,
                "database.user": USER,
                "database.dbname": "postgres",
                "plugin.name": "pgoutput",
                "slot.name": slot,
                "publication.name": publication,
                "topic.prefix": name,
                "snapshot.mode": "no_data",
                "tombstones.on.delete": "false",
                "max.batch.size": 8192,
                "max.queue.size": 32768,
                "poll.interval.ms": 20,
                **debezium.as_json(schemas=False),
            }
            began, cpu = time.perf_counter(), own_cpu(worker)
            with connect.running(name, settings):
                while consumer.get_watermark_offsets(topic, timeout=30)[1] < changes:
                    time.sleep(0.5)
                    connect.check(name)
                return Sample(time.perf_counter() - began, own_cpu(worker) - cpu, worker.memory_info().rss)

        yield move
