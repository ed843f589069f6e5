"""Flows of one connection share its clients."""

import json
from pathlib import Path

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from tests.support.project import wait_until
from tests.support.settings import kafka_connections

pytestmark = pytest.mark.xdist_group("kafka")


def kafka_threads(process):
    """librdkafka names each of its threads `rdk:...`."""
    names = []
    for task in Path(f"/proc/{process.pid}/task").iterdir():
        try:
            names.append((task / "comm").read_text())
        except (FileNotFoundError, ProcessLookupError):
            continue  # The thread has just ended.
    return sum(name.startswith("rdk:") for name in names)


def flows_of(topic, count):
    return {f"f{n}": {"from": {"kafka": topic}, "to": {"table": f"shop.t{n}"}, "every": "1h"} for n in range(count)}


def mirrored_offset(broker, flow, topic):
    consumer = Consumer({"bootstrap.servers": broker.servers, "group.id": f"freshet-{flow}"})
    try:
        return consumer.committed([TopicPartition(topic, 0)], timeout=30)[0].offset
    finally:
        consumer.close()


def test_500_flows_of_one_connection_take_a_few_kafka_threads(project, broker):
    topic = broker.create_topic(1)
    connections = kafka_connections(broker)
    project.configure({"kafka": topic}, connections=connections, others=flows_of(topic, 499), every="1h")
    with project.serving() as process:
        # A flow mirrors its offsets at the end of its first sync.
        def all_have_synced():
            groups = {group.group_id for group in broker.admin.list_consumer_groups().result().valid}
            return groups >= {f"freshet-f{n}" for n in range(499)}

        wait_until(all_have_synced, seconds=180)
        assert 0 < kafka_threads(process) < 20


def test_flows_share_a_partition_and_a_missing_topic_holds_none_of_them_up(project, broker):
    topic = broker.create_topic(1)
    producer = Producer({"bootstrap.servers": broker.servers})
    for number in range(20):
        producer.produce(topic, json.dumps({"id": number}))
    assert producer.flush(60) == 0
    connections = kafka_connections(broker)
    project.configure({"kafka": "missing"}, connections=connections, others=flows_of(topic, 6))

    flows = {flow["name"]: flow for flow in project.json("status")["flows"]}
    assert [flows[f"f{n}"]["pending"]["records"] for n in range(6)] == [20] * 6
    assert "there is no such topic" in project.sync(status=1)
    for n in range(6):
        assert project.ids(name=f"shop.t{n}") == list(range(20))
        assert mirrored_offset(broker, f"f{n}", topic) == 20
