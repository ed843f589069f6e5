"""A random pipeline, and the real faults that a diagnosis must tell apart in it."""

import contextlib
import gzip
import random
import threading
import time
from datetime import datetime

import psutil
import psycopg2

from tests.support import feeds
from tests.support.faults import COSTLY, costly, frozen, hanging, locked_catalog, process_of, put_long_ago
from tests.support.project import lines, numbered, wait_until
from tests.support.proxy import proxy_to
from tests.support.settings import lake_in, postgres_url, sql_name

TROUBLES = {}


class Pipeline:
    """A chain from `f0` to `last`, with readers beside it. A trouble changes it, and says where it should be found."""

    def __init__(self, seed, project, server_named, stack):
        self.random = random.Random(seed)
        self.project, self.server_named, self.stack = project, server_named, stack
        self.chain = [f"f{number}" for number in range(self.random.randint(2, 4))]
        self.last = self.chain[-1]
        self.sections = {"connections": {}, "clusters": {"default": {"max_units": 4}}}
        self.flows = {}
        every = self.random.choice(["200ms", "500ms", "1s", "2s"])
        sources = [{"files": "inbox"}, *({"flow": name} for name in self.chain)]
        for name, source in zip(self.chain, sources, strict=False):
            self.flows[name] = {"from": source, "to": {"table": f"shop.{name}"}, "every": every}
        for number in range(self.random.randint(0, 2)):
            name, source = f"beside{number}", {"flow": self.random.choice(self.chain)}
            self.flows[name] = {"from": source, "to": {"table": f"shop.{name}"}, "every": every}
        self.feed = feeds.Files("inbox", project.put)
        self.sent = 0
        self.server = None  # `freshet run`, once it runs.

    def any_flow(self, first=0):
        return self.random.choice(self.chain[first:])

    def write(self):
        self.project.write_flows(self.flows, **self.sections)

    def apply(self):
        self.write()
        self.project.run("apply")

    def send(self, count=3):
        self.feed.send(numbered(self.sent, self.sent + count))
        self.sent += count

    def proxy(self, name):
        """Starts a proxy to the S3 server, and adds it to the project as the connection `name`."""
        s3 = self.server_named("s3")
        proxy = self.stack.enter_context(proxy_to(s3.endpoint))
        self.sections["connections"][name] = s3.connection | {"endpoint": proxy.url}
        return proxy

    def read_s3(self):
        self.feed = feeds.s3_files(self.server_named("s3"))
        self.flows["f0"]["from"] = self.feed.source
        return self.proxy("cloud")

    def keep_lake_in_s3(self):
        self.sections["lake"] = lake_in(self.server_named("s3").create_bucket())
        return self.proxy("store")

    def deliver_to_postgres(self):
        url = postgres_url(self.server_named("postgres").port)
        self.sections["connections"]["db"] = {"type": "postgres", "url": url}
        table = sql_name("target")
        self.flows = {name: flow for name, flow in self.flows.items() if flow["from"].get("flow") != self.last}
        self.flows[self.last]["to"] = {"postgres": table, "connection": "db"}
        return url, table


def trouble(*servers):
    """Registers a generator in `TROUBLES`, with the names of the servers' fixtures that it needs.

    The generator prepares the pipeline, and yields. Once the pipeline runs, the generator causes its fault, and yields
    the cause and the origin that `freshet why` should give.
    """

    def register(function):
        TROUBLES[function.__name__] = (function, servers)
        return function

    return register


@trouble()
def pause(pipeline):
    yield
    flow = pipeline.any_flow()
    pipeline.project.run("pause", flow)
    pipeline.send()
    yield "paused", flow


@trouble()
def failing_check(pipeline):
    flow = pipeline.any_flow()
    pipeline.flows[flow] |= {"validate": {"small": "id < 4"}, "on_invalid": "fail"}
    yield
    pipeline.send()
    yield "errors", flow


@trouble()
def cut_short_file(pipeline):
    yield
    put_long_ago(pipeline.project, "cut.jsonl.gz", gzip.compress(lines(numbered(10, 5000)).encode())[:-50])
    yield "stuck_input", "f0"


@trouble()
def half_a_record(pipeline):
    yield
    pipeline.project.put("half.jsonl", '{"id": 10}\n{"id": 1')
    yield "stuck_input", "f0"


@trouble()
def changed_file(pipeline):
    yield
    pipeline.project.put("000.jsonl", numbered(7, 9))
    yield "stuck_input", "f0"


@trouble()
def changed_key(pipeline):
    yield
    flow = pipeline.any_flow()
    pipeline.flows[flow]["to"]["key"] = ["id"]
    pipeline.apply()
    pipeline.send()
    yield "needs_reset", flow


@trouble()
def changed_source(pipeline):
    yield
    (pipeline.project.folder / "elsewhere").mkdir()
    pipeline.flows["f0"]["from"] = {"files": "elsewhere"}
    pipeline.apply()
    yield "needs_reset", "f0"


@trouble()
def long_interval(pipeline):
    yield
    flow = pipeline.random.choice(pipeline.chain[:-1])
    pipeline.flows[flow]["every"] = "1h"
    pipeline.apply()
    # A new definition syncs at once, and a reader as soon as it has records.
    pipeline.send()

    def rests():
        next_sync = pipeline.project.status(flow)["next_sync_at"]
        return next_sync and datetime.fromisoformat(next_sync).timestamp() > time.time() + 600

    wait_until(rests)
    pipeline.send()
    yield "waiting", flow


@trouble()
def long_wait_of_a_join(pipeline):
    flow = pipeline.any_flow(first=1)
    (pipeline.project.folder / "names").mkdir()
    (pipeline.project.folder / "names/1.jsonl").write_text(lines(numbered(0, 3)))
    pipeline.flows["names"] = {"from": {"files": "names"}, "to": {"table": "shop.names", "key": ["id"]}, "every": "1s"}
    pipeline.flows[flow]["join"] = {"name": {"lookup": "names", "using": ["id"]}}
    yield
    pipeline.flows[flow]["join"]["name"]["wait"] = "10m"
    pipeline.apply()
    pipeline.send()
    yield "waiting", flow


@trouble()
def silence(pipeline):
    yield
    pipeline.flows[pipeline.last]["alert"] = {"silent_for": "2s"}
    pipeline.apply()
    yield "silent_source", "f0"


@trouble()
def costly_records(pipeline):
    flow = pipeline.any_flow()
    pipeline.flows[flow] |= {"transform": COSTLY, "shards": 1, "columns": {"work": "long"}}
    yield
    pipeline.feed.send(costly(100_000))
    yield "volume", flow


@trouble()
def shards_that_do_not_divide(pipeline):
    flow = pipeline.any_flow(first=1)
    pipeline.flows[pipeline.flows[flow]["from"]["flow"]]["shards"] = 3
    pipeline.flows[flow] |= {"transform": COSTLY, "shards": 2, "columns": {"work": "long"}}
    yield
    pipeline.feed.send(costly(100_000))
    yield "uneven_shards", flow


@trouble()
def killed_workers(pipeline):
    pipeline.flows["f0"] |= {"transform": COSTLY, "columns": {"work": "long"}}
    yield
    done = threading.Event()

    def kill():
        while not done.wait(0.2):
            for worker in psutil.Process(pipeline.server.pid).children():
                with contextlib.suppress(psutil.NoSuchProcess):
                    worker.kill()

    killer = threading.Thread(target=kill)
    pipeline.feed.send(costly(100_000))
    killer.start()
    try:
        yield "worker_crashes", "f0"
    finally:
        done.set()
        killer.join()


@trouble()
def locked_catalog_file(pipeline):
    yield
    with locked_catalog(pipeline.project):
        pipeline.send()
        yield "slow_catalog", "f0"


@trouble("s3")
def source_refuses(pipeline):
    proxy = pipeline.read_s3()
    yield
    proxy.interfere = lambda request, forward: (403, b"")
    yield "connection", "f0"


@trouble("s3")
def source_hangs(pipeline):
    proxy = pipeline.read_s3()
    yield
    with hanging(proxy):
        yield "connection", "f0"


@trouble("s3")
def lake_refuses(pipeline):
    proxy = pipeline.keep_lake_in_s3()
    yield
    proxy.interfere = lambda request, forward: (403, b"")
    pipeline.send()
    yield "connection", "f0"


@trouble("s3")
def lake_hangs(pipeline):
    proxy = pipeline.keep_lake_in_s3()
    yield
    with hanging(proxy):
        pipeline.send()
        yield "slow_store", "f0"


@trouble("broker")
def broker_hangs(pipeline):
    broker = pipeline.server_named("broker")
    pipeline.feed = feeds.Topic(broker, partitions=pipeline.random.randint(1, 3))
    pipeline.flows["f0"]["from"] = pipeline.feed.source
    pipeline.sections["connections"] |= pipeline.feed.connections
    yield
    with frozen(process_of(broker)):
        yield "connection", "f0"


@trouble("postgres")
def target_is_locked(pipeline):
    url, table = pipeline.deliver_to_postgres()
    yield
    with contextlib.closing(psycopg2.connect(url)) as other:
        wait_until(lambda: pipeline.server_named("postgres").run(f"select to_regclass('{table}')").strip())
        other.cursor().execute(f"lock table {table}")
        pipeline.send()
        yield "slow_target", pipeline.last
