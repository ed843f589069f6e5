"""What a coordinator costs when it has very many flows, and they have nothing to do."""

import contextlib
import re
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import psutil
from confluent_kafka import Producer

from bench import subject
from bench.measure import MIB, at_most, measure
from tools.servers.kafka import running_broker

FILE_FLOWS = 10_000
KAFKA_FLOWS = 500
EVERY_SECONDS = 60  # The default.


def define(work: Path, count: int, source: dict[str, str], **sections: object) -> None:
    names = ["events", *(f"flow{number}" for number in range(1, count))]
    flows = {name: {"from": source, "to": {"table": f"bench.{name}"}} for name in names}
    subject.write_config(work, {**sections, "flows": flows})


@contextlib.contextmanager
def settled_server(work: Path) -> Iterator[tuple[psutil.Process, str]]:
    """Fills every table, starts a server, and waits until each flow has synced in it. Gives its address too."""
    subject.sync_all(work)
    with subject.serving(work):
        server = subject.process_of(work)
        address = subject.address_of(work)
        while re.search(r"^freshet_flow_syncs_total\S* 0$", metrics(address), re.MULTILINE):
            time.sleep(5)
        yield server, address


def metrics(address: str) -> str:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{address}/metrics") as answer:
        return str(answer.read().decode())


def watch_one_round(server: psutil.Process) -> tuple[float, int]:
    """The share of a core, in percent, and the most threads, while every flow syncs once."""
    server.cpu_percent()
    threads, end = 0, time.monotonic() + EVERY_SECONDS
    while time.monotonic() < end:
        threads = max(threads, server.num_threads())
        time.sleep(0.1)
    return server.cpu_percent(), threads


def idle(_events: Path, work: Path, _runs: int) -> None:
    """10,000 flows with tables and nothing new, for the one minute of their default `every`"""
    (work / "inbox").mkdir()
    (work / "inbox/one.jsonl").write_text('{"id": 1}\n')
    define(work, FILE_FLOWS, {"files": "inbox"})
    with settled_server(work) as (server, address):
        share, threads = watch_one_round(server)
        at_most("of a core", share, 10, "%")
        at_most("`freshet status`", measure([subject.FRESHET, "-C", work, "status"]).wall, 2, " s")
        began = time.perf_counter()
        metrics(address)
        at_most("/metrics", time.perf_counter() - began, 2, " s")
        at_most("threads", max(threads, server.num_threads()), 100, "")
        at_most("memory", server.memory_info().rss / MIB, 500, " MiB")


def idle_kafka(_events: Path, work: Path, _runs: int) -> None:
    """500 flows on one Kafka connection, with tables and nothing new"""
    (work / "kafka").mkdir()
    with running_broker(work / "kafka") as broker:
        topic = broker.create_topic(1)
        producer = Producer({"bootstrap.servers": broker.servers})
        producer.produce(topic, b'{"id": 1}')
        producer.flush()
        connections = {"broker": {"type": "kafka", "servers": broker.servers}}
        define(work, KAFKA_FLOWS, {"kafka": topic}, connections=connections)
        with settled_server(work) as (server, _address):
            share, threads = watch_one_round(server)
            print(f"  {share:.1f}% of a core, {server.memory_info().rss / MIB:.0f} MiB")
            at_most("threads", threads, 100, "")
