"""Kinesis as a source, against kinesalite."""

import base64
import gzip
import hashlib
import json
import threading
import time

import pytest

from tests.support.crashes import kill_at_random
from tests.support.feeds import Stream
from tests.support.project import numbered
from tests.support.proxy import proxy_to
from tests.support.writers import compile_protos

pytestmark = pytest.mark.xdist_group("kinesis")

ORIGIN = [{"derive": {"shard": "_partition", "key": "_key", "commit": "_commit", "part": "_offset"}}]


@pytest.fixture
def stream(kinesis):
    return Stream(kinesis)


@pytest.fixture
def proxy(kinesis):
    with proxy_to(kinesis.endpoint) as running:
        yield running


def configure(project, stream, proxy=None, source=None, **options):
    connection = stream.connections["cloud"] | ({"endpoint": proxy.url} if proxy else {})
    project.configure(stream.source | (source or {}), connections={"cloud": connection}, **options)


def exception(name):
    return 400, json.dumps({"__type": name, "message": "injected"}).encode()


def test_parents_finish_before_children_through_a_split_and_a_merge(project, kinesis, stream):
    def reshard(call, **arguments):
        call(StreamName=stream.name, **arguments)
        kinesis.wait_until_active(stream.name)
        time.sleep(1.1)  # kinesalite opens new shards a second later.

    configure(project, stream, max_commit_size="1KiB", transform=ORIGIN)
    stream.send(numbered(0, 200))
    reshard(stream.client.split_shard, ShardToSplit="shardId-000000000000", NewStartingHashKey=str(2**127))
    stream.send(numbered(200, 400))
    reshard(
        stream.client.merge_shards, ShardToMerge="shardId-000000000001", AdjacentShardToMerge="shardId-000000000002"
    )
    stream.send(numbered(400, 500))
    project.sync()
    assert project.ids() == list(range(500))
    commits = [[row["commit"] for row in project.rows() if row["shard"] in shards] for shards in ([0], [1, 2], [3])]
    assert max(commits[0]) < min(commits[1]) and max(commits[1]) < min(commits[2])
    assert "nothing new" in project.sync()
    project.audit()


def test_throttling_expired_iterators_and_empty_pages_lose_nothing(project, stream, proxy):
    faults = ["ProvisionedThroughputExceededException", None, "ExpiredIteratorException", "empty"] * 5

    def interfere(request, forward):
        if request.action != "GetRecords":
            return forward()
        asked = json.loads(request.body)
        fault = faults.pop() if faults else None
        if fault == "empty":
            page = {"Records": [], "MillisBehindLatest": 5000, "NextShardIterator": asked["ShardIterator"]}
            return 200, json.dumps(page).encode()
        if fault:
            return exception(fault)
        page = stream.client.get_records(ShardIterator=asked["ShardIterator"], Limit=min(asked["Limit"], 40))
        request.body = json.dumps(asked | {"Limit": max(1, len(page["Records"]))}).encode()
        request.headers["content-length"] = str(len(request.body))
        return forward()

    proxy.interfere = interfere
    configure(project, stream, proxy, schema={"id": "long"})
    stream.send(numbered(0, 200))
    project.sync()
    assert not faults
    assert project.ids() == list(range(200))


def test_one_worker_reads_its_shards_together_and_keeps_their_order(project, kinesis, proxy):
    def short_pages(request, forward):
        asked = json.loads(request.body)
        if request.action != "GetRecords" or asked["Limit"] == 1:
            return forward()
        request.body = json.dumps(asked | {"Limit": 20}).encode()
        request.headers["content-length"] = str(len(request.body))
        status, body = forward()
        numbers = [json.loads(base64.b64decode(each["Data"]))["id"] for each in json.loads(body)["Records"]]
        served.update(numbers)
        # The first shard, whose records are taken first, gets its last page only after all others have had theirs.
        if len(served) == 1200:
            all_served.set()
        if 99 in numbers:
            waits.append(all_served.wait(20))
        return status, body

    stream = Stream(kinesis, 12)
    shards = stream.client.list_shards(StreamName=stream.name)["Shards"]
    for index, shard in enumerate(shards):
        place = {"PartitionKey": "k", "ExplicitHashKey": shard["HashKeyRange"]["StartingHashKey"]}
        entries = [{"Data": json.dumps(record), **place} for record in numbered(index * 100, index * 100 + 100)]
        stream.client.put_records(StreamName=stream.name, Records=entries)
    served, all_served, waits = set(), threading.Event(), []
    proxy.interfere = short_pages
    configure(project, stream, proxy, shards=1, schema={"id": "long"})
    project.sync()
    assert [row["id"] for row in project.rows()] == list(range(1200)) and waits[-1]


def test_no_call_asks_for_more_large_records_than_a_shard_gives_in_a_second(project, stream, proxy):
    configure(project, stream, proxy)
    stream.send([{"id": number, "pad": "." * 500_000} for number in range(6)])
    project.sync()
    assert project.ids() == list(range(6))
    assert max(json.loads(each.body)["Limit"] for each in proxy.requests if each.action == "GetRecords") == 4


def test_check_names_the_right_that_is_missing(project, stream, proxy):
    configure(project, stream, proxy)
    for action in ("DescribeStreamSummary", "ListShards", "GetShardIterator", "GetRecords"):
        proxy.interfere = lambda request, forward, action=action: (
            exception("AccessDeniedException") if request.action == action else forward()
        )
        assert f"the right kinesis:{action}" in project.run("check", "--connect", status=1)


def test_a_listing_of_shards_is_followed_through_its_pages(project, kinesis, proxy):
    stream = Stream(kinesis, 3)
    shards = stream.client.list_shards(StreamName=stream.name)["Shards"]

    def one_to_a_page(request, forward):
        if request.action != "ListShards":
            return forward()
        asked = json.loads(request.body)
        if len(asked) > 1:
            return exception("InvalidArgumentException")
        index = int(asked.get("NextToken", 0))
        return 200, json.dumps({"Shards": [shards[index]], "NextToken": str(index + 1) if index < 2 else None}).encode()

    proxy.interfere = one_to_a_page
    configure(project, stream, proxy)
    stream.send(numbered(0, 50))
    project.sync()
    assert project.ids() == list(range(50))


def test_aggregated_records_are_taken_apart(project, stream):
    source = """syntax = "proto2";
        message Part { required uint64 key = 1; optional uint64 hash = 2; required bytes data = 3; }
        message Whole { repeated string keys = 1; repeated string hashes = 2; repeated Part parts = 3; }"""
    whole = compile_protos(project.folder, {"whole.proto": source})["Whole"]
    parts = [{"key": number % 2, "data": json.dumps({"id": number}).encode()} for number in range(3)]
    message = whole(keys=["even", "odd"], parts=[*parts, {"key": 0, "data": b"oops"}]).SerializeToString()
    aggregate = b"\xf3\x89\x9a\xc2" + message + hashlib.md5(message).digest()
    configure(project, stream, transform=ORIGIN)
    stream.send([aggregate, aggregate[:-1]])
    project.sync()
    assert [(row["id"], row["key"], row["part"]) for row in project.rows()] == [
        (0, "even", 0),
        (1, "odd", 1),
        (2, "even", 2),
    ]
    assert [row["payload"] for row in project.quarantined()] == [b"oops", aggregate[:-1]]


def test_compressed_envelopes_as_cloudwatch_logs_sends_them(project, stream):
    configure(project, stream, source={"records": "logEvents"})
    stream.send([gzip.compress(json.dumps({"owner": "1", "logEvents": numbered(n, n + 3)}).encode()) for n in (0, 3)])
    project.sync()
    assert project.ids() == list(range(6))


def test_latest_is_stored_by_the_first_sync(project, stream, proxy):
    def answer_as_kinesis(request, forward):
        """kinesalite never answers for a time after the shard's last record."""
        asked = json.loads(request.body)
        if asked.pop("Timestamp", None) is None:
            return forward()
        return 200, json.dumps(stream.client.get_shard_iterator(**asked | {"ShardIteratorType": "LATEST"})).encode()

    configure(project, stream, proxy, source={"start": "latest"})
    stream.send(numbered(0, 5))
    proxy.interfere = answer_as_kinesis
    project.sync()
    proxy.interfere = lambda request, forward: forward()
    stream.send(numbered(5, 8))
    project.sync()
    assert project.ids() == [5, 6, 7]


def test_a_checkpoint_that_retention_has_passed_fails_the_flow(project, stream, proxy):
    def keep_nothing(request, forward):
        status, body = forward()
        return status, body.replace(b'"RetentionPeriodHours":24', b'"RetentionPeriodHours":0')

    configure(project, stream, proxy)
    stream.send(numbered(0, 3))
    project.sync()
    stream.send(numbered(3, 6))
    proxy.interfere = keep_nothing
    output = project.sync(status=1)
    assert "retention has passed" in output and "shardId-000000000000" in output and "on_data_loss" in output
    assert project.ids() == [0, 1, 2]
    configure(project, stream, proxy, source={"on_data_loss": "skip"})
    assert "retention has passed" in project.sync()
    assert project.ids() == list(range(6))


def test_a_stream_that_was_made_again_is_noticed(project, kinesis, stream):
    configure(project, stream)
    stream.send(numbered(0, 3))
    project.sync()
    stream.client.delete_stream(StreamName=stream.name)
    stream.client.get_waiter("stream_not_exists").wait(StreamName=stream.name, WaiterConfig={"Delay": 1})
    time.sleep(1)  # Its time of creation counts in seconds.
    stream.client.create_stream(StreamName=stream.name, ShardCount=1)
    kinesis.wait_until_active(stream.name)
    stream.send(numbered(3, 6))
    assert "deleted and made again" in project.sync(status=1)
    configure(project, stream, source={"on_data_loss": "skip"})
    project.sync()
    assert project.ids() == list(range(6))
    project.audit()


def test_every_record_lands_once_through_kills(project, kinesis):
    stream = Stream(kinesis, 2)
    configure(project, stream, max_commit_size="4KiB", every="50ms")
    kill_at_random(project, 4, 6, lambda number: stream.send(numbered(number * 500, (number + 1) * 500)))
    project.sync()
    assert project.ids() == list(range(3000))
    assert project.audit()["read"] == 3000
