"""A topic that a project reads, and change events for one."""

import json

from confluent_kafka import Consumer, Producer


class SourceTopic:
    """A new topic, which becomes the source of the flow `events`."""

    def __init__(self, broker, project, partitions, config=None):
        self.broker = broker
        self.project = project
        self.name = broker.create_topic(partitions, config=config)
        self.producer = self.connect()
        self.configure()

    def connect(self, **settings):
        return Producer({"bootstrap.servers": self.broker.servers, **settings})

    def configure(self, source=None, connection=None, **options):
        connections = {"broker": {"type": "kafka", "servers": self.broker.servers, **(connection or {})}}
        self.project.configure({"kafka": self.name, **(source or {})}, connections=connections, **options)

    def send(self, ids, partition=0, producer=None, **options):
        producer = self.producer if producer is None else producer
        for number in ids:
            producer.produce(self.name, json.dumps({"id": number}), partition=partition, **options)
        assert producer.flush(60) == 0

    def group(self, name):
        return Consumer({"bootstrap.servers": self.broker.servers, "group.id": name, "enable.auto.commit": False})


def event(op, lsn, key=None, partition=0, **values):
    """A message from Debezium's connector for PostgreSQL, without schemas: its key, its value and its partition."""
    row = None if key is None else {"id": key, **values}
    payload = {"op": op, "source": {"connector": "postgresql", "lsn": lsn}, "before" if op == "d" else "after": row}
    return row and {"id": key}, payload, partition
