"""Kafka to a committed table, against Spark, Flink and Kafka Connect. The broker's CPU is counted for none."""

from collections.abc import Callable
from pathlib import Path

from confluent_kafka import Producer

from bench import connect, flink, subject
from bench.measure import Sample, at_least, in_turn, require_same, warmed
from bench.spark import Spark
from bench.workload import count_of
from tools.servers.kafka import Broker, running_broker

PARTITIONS = 4


def fill_topic(broker: Broker, events: Path, encode: Callable[[bytes], bytes] = bytes) -> str:
    topic = broker.create_topic(PARTITIONS)
    producer = Producer({"bootstrap.servers": broker.servers, "linger.ms": 50, "queue.buffering.max.messages": 0})
    for path in sorted(events.glob("*.jsonl")):
        for number, line in enumerate(path.read_bytes().splitlines()):
            producer.produce(topic, encode(line), partition=number % PARTITIONS)
        producer.flush()
    return topic


def kafka(events: Path, work: Path, runs: int) -> None:
    """A Kafka topic of 4 partitions to a committed Iceberg table"""
    with (
        running_broker(work) as broker,
        connect.running_connect(work / "connect", broker.servers) as sink,
        flink.running_flink(broker.servers) as flink_job,
    ):
        topic = fill_topic(broker, events)
        spark = Spark(work / "spark")
        tables = {}

        def with_freshet() -> Sample:
            tables["Freshet"] = subject.table(work / "freshet")
            connections = {"broker": {"type": "kafka", "servers": broker.servers}}
            return subject.run_once(work / "freshet", {"from": {"kafka": topic}}, connections=connections)

        def with_spark() -> Sample:
            sample = spark.ingest(broker.servers, topic)
            tables["Spark"] = f"iceberg_scan('{spark.last_table}')"
            return sample

        def with_connect() -> Sample:
            spark.new_table()
            tables["Kafka Connect"] = f"iceberg_scan('{spark.last_table}')"
            return sink(topic, broker.create_topic(1), spark.last_table, count_of(events))

        def with_flink() -> Sample:
            spark.new_table()
            tables["Flink"] = f"iceberg_scan('{spark.last_table}')"
            return flink_job(topic, spark.last_table)

        streaming = f"Spark {spark.session.version} Structured Streaming, warm"
        peers = {streaming: with_spark, flink.NAME: with_flink, connect.NAME: with_connect}
        medians = in_turn(runs, {name: warmed(run) for name, run in {"Freshet": with_freshet, **peers}.items()})
        spark.session.stop()
    require_same({name: subject.fingerprint(table) for name, table in tables.items()})
    at_least("records per CPU-second against Spark", medians[streaming].cpu / medians["Freshet"].cpu, 7)
    at_least("records per CPU-second against Flink", medians[flink.NAME].cpu / medians["Freshet"].cpu, 1)
    at_least("records per CPU-second against Kafka Connect", medians[connect.NAME].cpu / medians["Freshet"].cpu, 4.5)
