"""How long a record takes from its Kafka producer until a reader of the table can see it."""

import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

from confluent_kafka import Producer
from pyiceberg.catalog.sql import SqlCatalog

from bench import subject
from bench.measure import at_most
from tools.engines import iceberg_catalog
from tools.servers.aws import S3
from tools.servers.kafka import running_broker
from tools.servers.minio import running_minio
from tools.servers.slow_store import DELAY_SECONDS, slow_store

RATE = 20_000
PARTITIONS = 4
WARM_UP_SECONDS = 5
SECONDS_PER_RUN = 10


def produce(servers: str, topic: str, lines: list[bytes], seconds: int) -> None:
    """Each event is stamped with the time at which it is handed to the producer."""
    producer = Producer({"bootstrap.servers": servers, "linger.ms": 5, "queue.buffering.max.messages": 0})
    start, sent = time.time(), 0
    while sent < RATE * seconds:
        now = time.time()
        stamp = b'{"sent_at":%f,' % now
        for number in range(sent, sent := min(int((now - start) * RATE), RATE * seconds)):
            producer.produce(topic, stamp + lines[number % len(lines)][1:], partition=number % PARTITIONS)
        producer.poll(0)
        time.sleep(0.005)
    producer.flush()


def watch(catalog: SqlCatalog, done: Event) -> dict[str, float]:
    """When a reader of the catalog first saw each metadata file."""
    seen: dict[str, float] = {}
    with catalog.engine.connect() as connection:
        while True:
            is_last = done.wait(0.01)
            query = "select metadata_location from iceberg_tables where table_name = 'events'"
            location = str(connection.exec_driver_sql(query).scalar_one())
            seen.setdefault(location, time.time())
            if is_last:
                return seen


def when_readable(catalog: SqlCatalog, seen: dict[str, float]) -> dict[int, float]:
    """The time when each commit, by number, became readable. The metadata files must not have been deleted yet."""
    files = catalog.load_table("bench.events").io
    times: dict[int, float] = {}
    for location, at in seen.items():
        with files.new_input(location).open() as file:
            commit = json.loads(json.loads(file.read())["properties"]["freshet.checkpoint"])["value"]["commit"]
        times = dict.fromkeys(range(commit + 1), at) | times
    return times


def measure_latency(events: Path, work: Path, runs: int, target: float, s3: S3 | None = None, url: str = "") -> None:
    lines = next(events.glob("*.jsonl")).read_bytes().splitlines()
    folder, seconds, done = work / "freshet", WARM_UP_SECONDS + SECONDS_PER_RUN * runs, Event()
    with running_broker(work) as broker, ThreadPoolExecutor() as pool:
        topic = broker.create_topic(PARTITIONS)
        connections = {"broker": {"type": "kafka", "servers": broker.servers}}
        lake = {}
        if s3:
            connections["aws"] = s3.connection | {"endpoint": url}
            lake = {"path": f"s3://{s3.create_bucket()}/lake", "catalog": "embedded"}
        subject.new_project(folder, {"from": {"kafka": topic}, "every": "1s"}, connections=connections, lake=lake)
        produce(broker.servers, topic, lines, 1)
        with subject.serving(folder) as sync:
            catalog = iceberg_catalog(folder, **(s3.pyiceberg_properties if s3 else {}))
            with catalog.load_table("bench.events").transaction() as change:
                change.set_properties({"write.metadata.delete-after-commit.enabled": "false"})
            watching = pool.submit(watch, catalog, done)
            start = time.time() + WARM_UP_SECONDS
            try:
                produce(broker.servers, topic, lines, seconds)
                time.sleep(2)
                sync()
            finally:
                done.set()
    readable_at = when_readable(catalog, watching.result())
    rows = catalog.load_table("bench.events").scan(selected_fields=("_commit", "sent_at")).to_arrow()
    if len(rows) != RATE * (seconds + 1):
        raise RuntimeError(f"{len(rows)} of {RATE * (seconds + 1)} events arrived")
    pairs = zip(rows["_commit"].to_pylist(), rows["sent_at"].to_pylist(), strict=True)
    waits = [readable_at[commit] - sent for commit, sent in pairs if sent >= start]
    print(f"  {len(waits):,} events; median {statistics.median(waits):.2f} s, longest {max(waits):.2f} s")
    at_most("99th percentile", statistics.quantiles(waits, n=100)[98], target, " s")


def latency(events: Path, work: Path, runs: int) -> None:
    """From produce to readable, with `every: 1s` and 20,000 events a second through Kafka"""
    measure_latency(events, work, runs, 2)


def latency_on_s3(events: Path, work: Path, runs: int) -> None:
    """The same as `latency`, with the lake on S3 behind 30 ms"""
    with running_minio(work) as s3, slow_store(s3.endpoint, DELAY_SECONDS) as proxy:
        measure_latency(events, work, runs, 1.5, s3, proxy.url)
