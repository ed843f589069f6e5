"""Kafka as a source, against a real broker."""

import datetime
import json
import time

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from tests.support.crashes import kill_at_random
from tests.support.kafka import SourceTopic
from tests.support.project import wait_until
from tools.servers import kafka

pytestmark = pytest.mark.xdist_group("kafka")


@pytest.fixture
def topic(broker, project):
    return SourceTopic(broker, project, 3)


def test_records_land_once_and_idle_partitions_hold_nothing_up(project, topic):
    topic.configure(shards=4, max_commit_size="5KiB")
    topic.send(range(1000), partition=0)
    topic.send(range(1000, 1100), partition=2)
    project.sync()
    assert project.commits() == 3
    topic.send(range(1100, 1110), partition=1)
    project.sync()
    assert "nothing new" in project.sync()
    assert project.ids() == list(range(1110)) and project.ids("id >= 1108") == [1108, 1109]
    assert project.commits() == 4 and project.audit()["read"] == 1110


def test_origin_null_values_and_bad_records(project, topic):
    topic.configure(
        transform=[{"sql": "select id, _partition p, _offset o, _key k, epoch_ms(_timestamp) t from input"}]
    )
    topic.send([1], partition=1, key="k", timestamp=1_700_000_000_123)
    for value in (None, b"\xff\x00", b""):
        topic.producer.produce(topic.name, value, key="other", partition=1)
    topic.producer.flush()
    project.sync()
    assert project.rows() == [{"id": 1, "p": 1, "o": 0, "k": "k", "t": 1_700_000_000_123}]
    assert [(row["position"], row["payload"]) for row in project.quarantined()] == [
        (f"topic {topic.name}, partition 1, offset 2", b"\xff\x00"),
        (f"topic {topic.name}, partition 1, offset 3", b""),
    ]
    assert project.audit()["skipped"] == 1


def test_only_committed_records_land_and_markers_leave_nothing_pending(project, topic):
    topic.configure(shards=5)
    producer = topic.connect(**{"transactional.id": topic.name})
    producer.init_transactions(60)
    for ids, finish in [([1, 2], producer.commit_transaction), ([3, 4], producer.abort_transaction)] * 2:
        producer.begin_transaction()
        topic.send(ids, producer=producer)
        finish(60)
    producer.begin_transaction()
    topic.send([5], producer=producer)
    project.sync()
    assert project.ids() == [1, 1, 2, 2]
    status = project.status()
    assert (status["pending"], status["delay_seconds"]) == ({"records": 0, "bytes": 0}, 0)
    producer.commit_transaction(60)
    wait_until(lambda: "1 written" in project.sync())
    assert project.ids() == [1, 1, 2, 2, 5]


def test_a_compacted_log_with_gaps_draws_no_complaint(project, broker):
    config = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    topic = SourceTopic(broker, project, 1, config)
    for number, key in enumerate("abbbbbcccc"):
        topic.send([number], key=key)
    time.sleep(0.3)
    topic.send([10], key="starts a new segment")

    def offsets():
        consumer = topic.group("look")
        consumer.assign([TopicPartition(topic.name, 0, 0)])
        found = [message.offset() for message in consumer.consume(11, 1)]
        consumer.close()
        return found

    wait_until(lambda: offsets() == [0, 5, 9, 10])
    topic.configure(shards=4)
    assert "warning" not in project.sync()
    assert project.ids() == [0, 5, 9, 10]
    project.audit()


def test_retention_past_the_checkpoint_names_the_lost_range(project, topic):
    topic.send(range(3))
    project.sync()
    topic.send(range(3, 10))
    for future in topic.broker.admin.delete_records([TopicPartition(topic.name, 0, 7)]).values():
        future.result()
    assert "partition 0: offsets 3 to 6 were deleted" in project.sync(status=1)
    assert project.status()["status"] == "failed"
    topic.configure({"on_data_loss": "skip"})
    assert "offsets 3 to 6" in project.sync()
    assert project.ids() == [0, 1, 2, 7, 8, 9]
    project.audit()


def test_a_topic_made_again_is_noticed_by_its_id(project, topic):
    topic.send(range(3))
    project.sync()
    topic.broker.admin.delete_topics([topic.name])[topic.name].result()
    topic.broker.create_topic(3, topic.name)
    topic.send(range(10, 20), producer=topic.connect())
    assert "was deleted and made again" in project.sync(status=1)
    topic.configure({"on_data_loss": "skip"})
    project.sync()
    assert project.ids() == [0, 1, 2, *range(10, 20)]
    project.audit()


def test_latest_is_pinned_and_a_new_partition_is_read_from_its_beginning(project, topic):
    topic.configure({"start": "latest"})
    topic.send([1])
    project.sync()
    topic.broker.admin.create_partitions([NewPartitions(topic.name, 4)])[topic.name].result()
    topic.broker.wait_for_partitions(topic.name, 4)
    topic.send([2])
    topic.send([3], partition=3, producer=topic.connect())
    project.sync()
    assert project.ids() == [2, 3]


def test_start_at_a_time(project, topic):
    now = datetime.datetime.now(datetime.UTC)
    for number, minutes in enumerate([30, 20, 10]):
        topic.send([number], timestamp=int(now.timestamp() * 1000) - minutes * 60_000)
    topic.configure({"start": (now - datetime.timedelta(minutes=25)).isoformat()})
    status = project.status()
    assert status["pending"]["records"] == 2 and 1200 <= status["delay_seconds"] < 1500
    project.sync()
    assert project.ids() == [1, 2]


def test_offsets_come_from_one_group_and_are_mirrored_to_another(project, topic):
    topic.send(range(5))
    topic.send([5], partition=1)
    topic.group("old").commit(offsets=[TopicPartition(topic.name, 0, 3)], asynchronous=False)
    topic.configure({"start": {"group": "old"}})
    project.sync()
    assert project.ids() == [3, 4, 5]
    mirrored = topic.group("freshet-events").committed([TopicPartition(topic.name, p) for p in range(3)], 30)
    assert [each.offset for each in mirrored] == [5, 1, 0]


def test_offsets_are_mirrored_once_the_group_is_free_without_a_new_record(project, topic):
    topic.configure({"group": topic.name}, every="1s")
    topic.send(range(5))
    member = topic.group(topic.name)
    member.subscribe([topic.name])
    wait_until(lambda: member.poll(0.1) or member.assignment())
    with project.serving() as server:
        wait_until(lambda: "offsets were not mirrored" in server.log.read_text())
        member.close()
        watcher = topic.group(topic.name)
        wait_until(lambda: watcher.committed([TopicPartition(topic.name, 0)], 30)[0].offset == 5)


def test_tls_and_sasl_and_no_password_in_errors(project, topic):
    properties = {
        "security.protocol": "SASL_SSL",
        "ssl.ca.location": str(topic.broker.certificate),
        "sasl.mechanism": "PLAIN",
        "sasl.username": kafka.USER,
        "sasl.password": "${PASSWORD}",
    }
    topic.configure(connection={"servers": topic.broker.secure_servers, "properties": properties})
    topic.send([1])
    project.environment["PASSWORD"] = kafka.PASSWORD
    project.run("check", "--connect")
    project.sync()
    assert project.ids() == [1]
    assert not [
        path for path in project.folder.rglob("*") if path.is_file() and kafka.PASSWORD.encode() in path.read_bytes()
    ]
    project.environment["PASSWORD"] = "wrong-secret"
    output = project.run("check", "--connect", status=1)
    assert "Authentication failed" in output and "wrong-secret" not in output


def test_delay_is_unknown_when_the_broker_is_unreachable(project, topic):
    topic.configure(connection={"servers": f"127.0.0.1:{kafka.free_ports(1)[0]}"})
    status = project.status()
    assert status["delay_seconds"] is None and status["pending"]["records"] is None
    assert "Connection refused" in status["note"]


def test_a_changed_topic_stops_the_flow(project, topic):
    topic.send([1])
    project.sync()
    topic.configure({"kafka": topic.broker.create_topic(1)})
    assert f"filled from the topic '{topic.name}'" in project.sync(status=1)


def test_a_stream_quarantines_what_breaks_its_declared_schema_and_retries_it(project, topic):
    topic.configure(schema={"id": "long not null"})
    topic.send([1, None], key="k")
    project.sync()
    topic.configure(schema={"id": "long"}, transform=[{"derive": {"id": "coalesce(id, _offset + 100)", "key": "_key"}}])
    project.run("quarantine", "retry", "events")
    assert project.rows() == [{"id": 1, "key": None}, {"id": 101, "key": "k"}]


def test_ingest_takes_a_kafka_address(project, topic):
    for ids in ([1], [2]):
        topic.send(ids)
        project.run("ingest", f"kafka://{topic.broker.servers}/{topic.name}", "quick")
    assert project.ids(name="main.quick") == [1, 2]


def test_every_record_lands_once_through_kills(project, topic):
    topic.configure(shards=3, max_commit_size="16KiB", every="50ms", validate={"lucky": "id % 100 <> 13"})

    def produce(round_number):
        topic.send(range(round_number * 3000, round_number * 3000 + 3000), partition=round_number % 3)

    kill_at_random(project, seed=3, rounds=12, before_each=produce)
    project.sync()
    assert project.ids() == [number for number in range(36_000) if number % 100 != 13]
    assert sorted(json.loads(row["payload"])["id"] for row in project.quarantined()) == list(range(13, 36_000, 100))
    project.audit()
