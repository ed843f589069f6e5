"""Pipelines three flows deep, and real things that hold them up."""

import contextlib
import os
import signal
import sqlite3
import threading
import time

import psutil

from tests.support import feeds
from tests.support.api import Api
from tests.support.project import numbered, wait_until
from tests.support.proxy import proxy_to

# A transform that takes CPU in proportion to each record's field `work`.
COSTLY = [{"derive": {"digest": "sha256(repeat('x', work))"}}]
# The options of a flow that counts as delayed once a sync has taken a second.
WATCHED = {"every": "200ms", "delay_threshold": 5}


def costly(count, work=1_000_000):
    """Records for `COSTLY`. They are padded, so that their size does not depend on `work`."""
    return [{"id": number, "work": work, "pad": "." * (9 - len(str(work)))} for number in range(count)]


def pipeline(project, events=None, middle=None, last=None, **sections):
    """events -> middle -> last. Each takes options of its own."""
    flows = {
        "events": {"from": {"files": "inbox"}, "to": {"table": "shop.events"}, "every": "200ms", **(events or {})},
        "middle": {"from": {"flow": "events"}, "to": {"table": "shop.middle"}, "every": "200ms", **(middle or {})},
        "last": {"from": {"flow": "middle"}, "to": {"table": "shop.last"}, "every": "200ms", **(last or {})},
    }
    project.write_flows(flows, **sections)


def diagnosis(api, cause, origin, flow="last", having=lambda why: True):
    """Waits until `why` gives this cause and origin for the flow, and `having` accepts the answer. Returns it."""
    seen = []

    def found():
        seen[:] = [why := api.get(f"flows/{flow}/why")]
        return (why["cause"], why["origin"]) == (cause, origin) and having(why) and why

    try:
        return wait_until(found)
    except AssertionError as error:
        raise AssertionError(f"wanted {cause} at {origin}, and last saw {seen}") from error


def wait_for_rows(api, count, flow="last"):
    wait_until(lambda: api.get(f"flows/{flow}")["written"] == count)


@contextlib.contextmanager
def serving_from_s3(project, s3):
    """The pipeline, once it has read three records through a proxy. Gives the server, its API and the proxy."""
    files = feeds.s3_files(s3)
    files.send(numbered(0, 3))
    with proxy_to(s3.endpoint) as proxy:
        pipeline(project, {"from": files.source}, connections={"cloud": s3.connection | {"endpoint": proxy.url}})
        with project.serving() as server:
            api = Api(server)
            wait_for_rows(api, 3)
            yield server, api, proxy


@contextlib.contextmanager
def locked_catalog(project):
    """As when another program holds a transaction open in it."""
    with contextlib.closing(sqlite3.connect(project.folder / ".freshet/catalog.db", timeout=60)) as catalog:
        catalog.execute("begin exclusive")
        yield


@contextlib.contextmanager
def hanging(proxy):
    """The proxy takes requests, and answers none until the block ends."""
    released = threading.Event()
    proxy.interfere = lambda request, forward: (released.wait(300), forward())[1]
    try:
        yield
    finally:
        released.set()


@contextlib.contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def process_of(broker):
    """The process of the Kafka broker."""
    settings = str(broker.certificate.parent / "server.properties")
    running = (each for each in psutil.Process().children() if each.status() != psutil.STATUS_ZOMBIE)
    return next(each for each in running if settings in each.cmdline())


def put_long_ago(project, name, content):
    """Puts a file in the inbox that was last changed 30 seconds ago."""
    os.utime(project.put(name, content), (time.time() - 30,) * 2)
