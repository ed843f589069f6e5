"""Each kind of source behind one interface: `source`, `connections`, and `send(records)`."""

import itertools
import json

from confluent_kafka import Producer

from tests.support.project import lines
from tests.support.settings import kafka_connections


class Files:
    """`put(name, bytes)` makes a file appear under `path`. In a cloud, `objects(prefix)` reads its `bucket`."""

    def __init__(self, path, put, connection=None):
        self.path = path
        self.put = put
        self.source = {"files": path}
        self.connections = {"cloud": connection} if connection else {}
        self.numbers = itertools.count()

    def send(self, records):
        self.put(f"{next(self.numbers):03}.jsonl", lines(records).encode())


def s3_files(server):
    bucket = server.create_bucket()

    def put(name, content):
        server.client.put_object(Bucket=bucket, Key=f"in/{name}", Body=content)

    files = Files(f"s3://{bucket}/in", put, server.connection)
    files.bucket = bucket

    def objects(prefix):
        listed = server.client.list_objects_v2(Bucket=bucket, Prefix=prefix).get("Contents", [])
        return {each["Key"]: server.client.get_object(Bucket=bucket, Key=each["Key"])["Body"].read() for each in listed}

    files.objects = objects
    return files


def queued_files(moto):
    files = s3_files(moto)
    files.source["queue"] = moto.create_queue(files.bucket)
    return files


def files_in(server, bucket, path, connection):
    files = Files(path, lambda name, content: server.put(bucket, f"in/{name}", content), connection)
    files.bucket = bucket
    files.objects = lambda prefix: {name: server.get(bucket, name) for name in server.names(bucket, prefix)}
    return files


def gcs_files(server):
    bucket = server.create_bucket()
    connection = {"type": "gcs", "endpoint": server.endpoint}
    return files_in(server, bucket, f"gs://{bucket}/in", connection)


def azure_files(server):
    container = server.create_container()
    connection = {"type": "azure", "account_key": server.key, "endpoint": server.endpoint}
    path = f"abfs://{container}@{server.account}.dfs.core.windows.net/in"
    return files_in(server, container, path, connection)


def as_bytes(record):
    if isinstance(record, dict):
        record = json.dumps(record)
    return record.encode() if isinstance(record, str) else record


class Topic:
    def __init__(self, broker, partitions=1):
        self.source = {"kafka": broker.create_topic(partitions)}
        self.connections = kafka_connections(broker)
        self.producer = Producer({"bootstrap.servers": broker.servers})
        self.partitions = itertools.cycle(range(partitions))

    def send(self, records):
        for record in records:
            self.producer.produce(self.source["kafka"], as_bytes(record), partition=next(self.partitions))
        assert self.producer.flush(60) == 0


class Stream:
    def __init__(self, server, shards=1):
        self.client = server.client
        self.name = server.create_stream(shards)
        self.source = {"kinesis": self.name}
        self.connections = {"cloud": server.connection}
        self.keys = itertools.cycle("abcdefgh")

    def send(self, records):
        entries = [{"Data": as_bytes(record), "PartitionKey": next(self.keys)} for record in records]
        for start in range(0, len(entries), 500):
            answer = self.client.put_records(StreamName=self.name, Records=entries[start : start + 500])
            assert answer["FailedRecordCount"] == 0
