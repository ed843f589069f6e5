"""Kinesis, behind a proxy that holds each shard to the service's limits."""

import collections
import itertools
import json
import statistics
import threading
import time
from collections.abc import Callable
from pathlib import Path

from bench import subject
from bench.measure import MIB, at_least
from tests.support.proxy import Answer, Request, proxy_to
from tools.servers.kinesalite import Kinesis, running_kinesalite

SHARDS = 16
SECONDS = 20  # Of writing at a shard's limit, which is 1 MiB a second.
EVENTS_IN_A_RECORD = 50


class ShardLimits:
    """As in GetRecords' reference: five calls and 2 MiB a second, so a large page delays the next call."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.shard_of: dict[str, str] = {}  # By iterator.
        self.calls: dict[str, list[float]] = collections.defaultdict(list)
        self.free_at: dict[str, float] = collections.defaultdict(float)
        self.throttled = 0

    def __call__(self, request: Request, forward: Callable[[], Answer]) -> Answer:
        asked = json.loads(request.body)
        if request.action == "GetRecords":
            return self.get_records(self.shard_of[asked["ShardIterator"]], forward)
        status, body = forward()
        if request.action == "GetShardIterator":
            self.shard_of[json.loads(body)["ShardIterator"]] = asked["ShardId"]
        return status, body

    def get_records(self, shard: str, forward: Callable[[], Answer]) -> Answer:
        now = time.monotonic()
        with self.lock:
            self.calls[shard] = [each for each in self.calls[shard] if each > now - 1]
            if len(self.calls[shard]) >= 5 or now < self.free_at[shard]:
                self.throttled += 1
                return 400, b'{"__type": "ProvisionedThroughputExceededException", "message": "Rate exceeded"}'
            self.calls[shard].append(now)
        status, body = forward()
        page = json.loads(body)
        size = sum(len(record["Data"]) for record in page["Records"]) * 3 / 4
        self.free_at[shard] = now + size / (2 * MIB)
        self.shard_of[page["NextShardIterator"]] = shard
        return status, body


def fill_stream(server: Kinesis, events: Path) -> tuple[str, int]:
    """Returns the stream, and how many events it has."""
    stream = server.create_stream(SHARDS)
    lines = itertools.cycle(min(events.glob("*.jsonl")).read_bytes().splitlines())
    count = 0
    for shard in server.client.list_shards(StreamName=stream)["Shards"]:
        place = {"PartitionKey": "key", "ExplicitHashKey": shard["HashKeyRange"]["StartingHashKey"]}
        for _ in range(SECONDS):
            records: list[bytes] = []
            while sum(map(len, records)) < MIB:
                records.append(b'{"events": [%b]}' % b",".join(itertools.islice(lines, EVENTS_IN_A_RECORD)))
            server.client.put_records(StreamName=stream, Records=[{"Data": each, **place} for each in records])
            count += len(records) * EVENTS_IN_A_RECORD
    return stream, count


def kinesis(events: Path, work: Path, runs: int) -> None:
    """Two workers take 20 seconds of 16 full Kinesis shards, each of which gives only 2 MiB a second"""
    with running_kinesalite(work) as server, proxy_to(server.endpoint) as proxy:
        stream, count = fill_stream(server, events)
        limits = proxy.interfere = ShardLimits()
        flow: dict[str, object] = {"from": {"kinesis": stream, "records": "events"}, "shards": 2}
        connections = {"aws": server.connection | {"endpoint": proxy.url}}
        clusters = {"default": {"max_units": 2}}
        samples = []
        for _ in range(runs):
            samples.append(subject.run_once(work / "freshet", flow, connections=connections, clusters=clusters))
            if (written := subject.audit(work / "freshet")["written"]) != count:
                raise RuntimeError(f"{written} of {count} events were written")
    wall, cpu = (statistics.median(getattr(each, name) for each in samples) for name in ("wall", "cpu"))
    print(f"  {wall:.1f} s, {cpu:.1f} CPU-seconds, {limits.throttled / runs:.0f} calls throttled")
    at_least("pace against the most that the shards can take in; their limit on reads allows 2x", SECONDS / wall, 1)
