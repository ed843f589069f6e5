"""Each kind of outside target behind one interface: a flow's `to`, its `connections`, and the delivered `rows()`."""

import json

from confluent_kafka import Consumer, KafkaError, TopicPartition

from tests.support.settings import kafka_connections, postgres_url, sql_name


class PostgresTarget:
    def __init__(self, server):
        self.server = server
        self.table = sql_name("t")
        self.to = {"postgres": self.table}
        self.connections = {"db": {"type": "postgres", "url": postgres_url(server.port)}}

    def rows(self):
        select = f"select coalesce(json_agg(t order by 1), '[]') from {self.table} t"
        return json.loads(self.server.run(f"set timezone = 'UTC'; {select}"))


class KafkaTarget:
    def __init__(self, broker):
        self.servers = broker.servers
        self.to = {"kafka": broker.create_topic(2)}
        self.connections = kafka_connections(broker)

    def messages(self):
        consumer = Consumer({"bootstrap.servers": self.servers, "group.id": "test", "enable.partition.eof": True})
        consumer.assign([TopicPartition(self.to["kafka"], partition, 0) for partition in range(2)])
        found, ended = [], set()
        while len(ended) < 2:
            message = consumer.poll(60)
            if message.error():
                assert message.error().code() == KafkaError._PARTITION_EOF
                ended.add(message.partition())
            else:
                found.append([part and json.loads(part) for part in (message.key(), message.value())])
        consumer.close()
        return found

    def rows(self):
        return [value for _, value in self.messages()]


class FilesTarget:
    def __init__(self, path, contents, connections=None):
        self.to = {"files": path, "format": "jsonl"}
        self.contents = contents
        self.connections = connections

    def rows(self):
        return [json.loads(line) for content in self.contents() for line in content.splitlines()]
