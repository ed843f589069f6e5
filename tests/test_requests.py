"""How many requests a sync makes of an object store, and how it meets a store that is slow or throttles."""

import collections
import contextlib
import json
import random
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import feeds
from tests.support.clouds import configure_in_cloud
from tests.support.project import numbered, wait_until
from tests.support.proxy import proxy_to
from tests.support.settings import MIRRORED
from tools.servers.shared import http
from tools.servers.slow_store import slow_store

pytestmark = pytest.mark.xdist_group("s3")


@pytest.fixture
def serve(project, bucket, s3):
    """Starts a server, and gives `sync(records)`, which returns the requests that it took."""
    with contextlib.ExitStack() as stack:

        def start(**options):
            proxy = stack.enter_context(slow_store(s3.endpoint, 0))
            configure_in_cloud(project, bucket, proxy.url, **{"every": "1h"} | options)
            server = stack.enter_context(project.serving())
            wait_until(lambda: metric(server, "flow_syncs_total") > 0)

            def take_requests():
                return [each for each in proxy.take_requests() if "tasks-cache" not in each.path]

            def sync(records=()):
                if records:
                    bucket.send(records)
                proxy.take_requests()
                project.run("sync", "events")
                requests = take_requests()
                if records and not sync.has_rows:
                    # The server asks once about a table that is new, and that must not be counted later.
                    sync.has_rows = project.status()["id"]
                return requests

            sync.server, sync.take_requests, sync.has_rows = server, take_requests, False
            return sync

        yield start


def metric(server, name, labels=""):
    page = http("GET", f"{server.address}/metrics").decode()
    return sum(float(value) for value in re.findall(rf"^freshet_{name}\{{\S*{labels}\S*}} (\S+)$", page, re.MULTILINE))


def lake_reads(requests):
    return [each.path for each in requests if each.method == "GET" and "/lake/" in each.path]


def test_an_append_reads_nothing_back_and_an_idle_sync_only_lists(project, serve):
    sync = serve()
    sync(numbered(0, 100))
    for first in range(100, 500, 100):
        requests = sync(numbered(first, first + 100))
        # The listing and the file; the data, the files seen, a manifest, its list, the metadata and its hint.
        assert collections.Counter(each.method for each in requests) == {"GET": 2, "PUT": 6}
    assert [(each.method, "list-type" in each.path) for each in sync()] == [("GET", True)]
    assert project.ids() == list(range(500))


def test_a_scheduled_idle_sync_from_kafka_makes_no_request(project, serve, broker, bucket):
    topic = feeds.Topic(broker)
    topic.send(numbered(0, 3))
    bucket.source = topic.source
    bucket.connections |= topic.connections
    sync = serve(every="50ms")
    wait_until(lambda: metric(sync.server, "flow_records_read_total") == 3)
    syncs = metric(sync.server, "flow_syncs_total")
    sync.take_requests()
    wait_until(lambda: metric(sync.server, "flow_syncs_total") > syncs + 5)
    assert not sync.take_requests()


def test_small_upserts_take_at_most_16_requests(project, serve):
    sync = serve(to={"key": "id"})
    sync([{"id": number, "v": 0} for number in range(1000)])
    chance = random.Random(1)
    expected = dict.fromkeys(range(1000), 0)
    with_compaction = 0
    for version in range(1, 13):
        ids = chance.sample(range(1000), 100)
        expected |= dict.fromkeys(ids, version)
        paths = [each.path for each in sync([{"id": number, "v": version} for number in ids])]
        # What follows the commit's last file is a compaction's.
        assert next(count for count, path in enumerate(paths, 1) if path.endswith("version-hint.text")) <= 16
        with_compaction += len(paths)
    assert with_compaction <= 12 * 16
    assert {row["id"]: row["v"] for row in project.rows()} == expected
    project.audit()


def test_mirrors_add_a_listing_and_a_commit_each(project, serve):
    sync = serve(to=MIRRORED)
    sync(numbered(0, 100))
    assert len(sync(numbered(100, 200))) == 8 + 4


def test_upserts_over_many_partitions_leave_one_file_in_each(project, serve):
    sync = serve(to={"key": "id", "partition_by": "part", "delete_when": "gone"})
    chance = random.Random(1)
    expected = {}
    counts = []
    for version in range(6):
        records = [
            {"id": number, "v": version, "part": chance.randrange(30), "gone": chance.random() < 0.1}
            for number in chance.sample(range(3000), 1000)
        ]
        counts.append(len(sync(records)))
        expected |= {record["id"]: record for record in records}
    assert project.rows_by_id() == [expected[key] for key in sorted(expected) if not expected[key]["gone"]]
    assert [len(task.delete_files) for task in project.files()] == [0] * 30
    assert max(counts[1:]) <= 80
    project.audit()


def test_expiry_deletes_in_batches_and_reads_nothing_back(project, serve, bucket):
    sync = serve(maintenance={"keep_snapshots": 20, "reader_grace": "0s"})
    requests = [each for number in range(30) for each in sync([{"id": number}])]
    assert len(project.table().snapshots()) <= 25
    assert not [each for each in requests if each.method == "DELETE"]
    assert [each for each in requests if each.method == "POST" and "delete" in each.path]
    assert not [path for path in lake_reads(requests) if "/metadata/" in path]
    lists = bucket.objects("lake/shop/events/metadata/snap-")
    assert len(lists) == len(project.table().snapshots())


def test_the_metrics_count_each_flows_requests_by_kind(project, serve):
    sync = serve()
    sync(numbered(0, 100))
    kinds = ("get", "list", "put")
    before = [metric(sync.server, "flow_store_requests_total", f'flow="events",kind="{kind}"') for kind in kinds]
    sync(numbered(100, 200))
    after = [metric(sync.server, "flow_store_requests_total", f'flow="events",kind="{kind}"') for kind in kinds]
    assert [new - old for old, new in zip(before, after, strict=True)] == [1, 1, 6]


def put_small_objects(bucket, count):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: bucket.put(f"{number:04}.json", json.dumps({"id": number})), range(count)))


def test_small_objects_are_fetched_together_within_a_bound(project, bucket, s3):
    put_small_objects(bucket, 200)
    with slow_store(s3.endpoint, 0.2) as proxy:
        configure_in_cloud(project, bucket, proxy.url, shards=1)
        project.sync()
    reads = [each for each in proxy.requests if "/in/" in each.path]
    assert 1 < max(sum(other.began <= each.began < other.ended for other in reads) for each in reads) <= 64
    assert project.ids() == list(range(200))


def test_a_store_that_throttles_gets_fewer_requests_at_once(project, bucket, s3):
    room = threading.Semaphore(4)
    refused = []

    def take_four_at_once(request, forward):
        if not room.acquire(blocking=False):
            refused.append(request)
            return 503, b"<Error><Code>SlowDown</Code></Error>"
        try:
            time.sleep(0.02)
            return forward()
        finally:
            room.release()

    put_small_objects(bucket, 300)
    with proxy_to(s3.endpoint) as proxy:
        proxy.interfere = take_four_at_once
        configure_in_cloud(project, bucket, proxy.url, shards=1)
        assert "error" not in project.sync()
    # Without a lower bound, nearly every request of each 64 would be refused, most of them several times.
    assert 0 < len(refused) < 300
    assert project.ids() == list(range(300))


@pytest.mark.parametrize(("method", "place"), [("GET", "/in/"), ("PUT", "/data/")])
def test_a_request_that_hangs_is_sent_again_while_it_is_still_open(project, bucket, s3, method, place):
    hung, repeated = [], threading.Event()

    def hang_until_it_is_repeated(request, forward):
        if request.method == method and place in request.path:
            if hung and hung[0] == request.path:
                repeated.set()
            elif not hung:
                hung.append(request.path)
                # Shorter than any time-out.
                hung.append(repeated.wait(20))
        return forward()

    bucket.send(numbered(0, 3))
    with proxy_to(s3.endpoint) as proxy:
        proxy.interfere = hang_until_it_is_repeated
        configure_in_cloud(project, bucket, proxy.url)
        project.sync()
    assert hung[1] and project.ids() == [0, 1, 2]


def test_the_next_batch_is_read_while_the_last_one_commits(project, bucket, s3):
    last_is_read = threading.Event()
    overlaps = []

    def hold_the_commit_until_the_next_read(request, forward):
        if request.method == "GET" and request.path.endswith("/in/002.jsonl"):
            last_is_read.set()
        if request.method == "PUT" and "/events/metadata/00001-" in request.path:
            overlaps.append(last_is_read.wait(20))
        return forward()

    for first in range(0, 3000, 1000):
        bucket.send(numbered(10_000 + first, 11_000 + first))
    with proxy_to(s3.endpoint) as proxy:
        proxy.interfere = hold_the_commit_until_the_next_read
        configure_in_cloud(project, bucket, proxy.url, max_commit_size="16KiB")
        project.sync()
        project.audit()
    assert overlaps[0] and project.commits() == 3
    assert sum(each.method == "GET" and each.path.endswith("/in/002.jsonl") for each in proxy.requests) == 1
    assert project.ids() == list(range(10_000, 13_000))


def test_a_flow_that_syncs_often_goes_on_while_it_is_compacted(project, bucket, s3):
    may_go_on = threading.Event()
    written = []

    def hold_the_compacted_file(request, forward):
        if request.method == "PUT" and "/events/data/" in request.path and request.path not in written:
            written.append(request.path)
        if written[3:4] == [request.path]:
            may_go_on.wait(60)
        return forward()

    with proxy_to(s3.endpoint) as proxy:
        proxy.interfere = hold_the_compacted_file
        configure_in_cloud(project, bucket, proxy.url, every="50ms", maintenance={"min_files": 3})
        with project.serving() as server:
            for number in range(4):
                wait_until(lambda number=number: number < 3 or len(written) == 4)
                bucket.send([{"id": number}])
                wait_until(lambda number=number: server.log.read_text().count("1 record read") > number)
            assert "compacted" not in server.log.read_text() and project.ids() == [0, 1, 2, 3]
            may_go_on.set()
            wait_until(lambda: "compacted 3 files into 1" in server.log.read_text())
        assert project.ids() == [0, 1, 2, 3] and len(project.files()) == 2
        project.audit()


def test_a_server_with_warm_caches_notices_another_writers_commit(project, serve):
    sync = serve(to={"key": "id"})
    sync(numbered(0, 10))
    project.table().delete("id < 5")
    sync(numbered(4, 6))
    assert project.ids() == list(range(4, 10))
