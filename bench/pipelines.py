"""Aggregates and lookups with millions of groups."""

import contextlib
import http.client
import json
import random
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import psutil

from bench import subject
from bench.measure import MIB, Sample, at_least, at_most, in_turn, own_cpu, require_same
from tools.engines import duckdb_with_iceberg

GROUPS = 5_000_000
SLICE = 10_000
SQL = "select id, count(*) as events, sum(x) as total from input group by id"
REQUESTS = 20_000
CONNECTIONS = 4


def send(folder: Path, ids: Iterable[int]) -> None:
    inbox = folder / "inbox"
    inbox.mkdir(exist_ok=True)
    with (inbox / f"{len(list(inbox.iterdir())):04}.jsonl").open("w") as file:
        file.writelines(f'{{"id":{number},"x":{number % 1000}}}\n' for number in ids)


def load(folder: Path, groups: int, to: dict[str, object]) -> None:
    subject.new_project(folder, {"from": {"files": "./inbox"}, "aggregate": SQL, "every": "1d", "to": to})
    send(folder, range(groups))
    subprocess.run([subject.FRESHET, "-C", folder, "run", "--once"], check=True, stdout=subprocess.DEVNULL)


def aggregates(_events: Path, work: Path, runs: int) -> None:
    """Slices of 10,000 rows, each for another group, into 500,000 and 5 million groups"""
    chance = random.Random(0)

    def slices(folder: Path, groups: int, sync: Callable[[], Sample]) -> Callable[[], Sample]:
        def one() -> Sample:
            send(folder, chance.sample(range(groups), SLICE))
            return sync()

        return one

    with contextlib.ExitStack() as stack:
        contestants = {}
        for groups in (GROUPS // 10, GROUPS):
            load(work / str(groups), groups, {})
            sync = stack.enter_context(subject.serving(work / str(groups)))
            contestants[f"{groups:,} groups"] = slices(work / str(groups), groups, sync)
        for run in contestants.values():
            run()
        small, large = in_turn(runs, contestants).values()
    table = subject.table(work / str(GROUPS))
    found = duckdb_with_iceberg().execute(f"select count(*), sum(events) from {table}").fetchone()
    require_same({"Freshet": found, "the input": (GROUPS, GROUPS + (runs + 1) * SLICE)})
    at_most("time at ten times the groups", large.wall / small.wall, 3)


def cpu_for(server: psutil.Process, port: int, paths: list[str]) -> float:
    """The server's CPU-seconds. The client is the slower of the two, so wall time would hide a difference."""
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(CONNECTIONS)]
        before = own_cpu(server)
        for first in range(0, len(paths), CONNECTIONS):
            for client, path in zip(clients, paths[first:], strict=False):
                client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            for client in clients:
                answer = http.client.HTTPResponse(client)
                answer.begin()
                if answer.status != 200 or not answer.read():
                    raise RuntimeError(f"a request got {answer.status}")
        return own_cpu(server) - before


def lookups(_events: Path, work: Path, runs: int) -> None:
    """A lookup of 5 million keys, asked for random ones over HTTP"""
    chance = random.Random(0)
    load(work / "lookup", GROUPS, {"lookup": {"key": "id"}})
    for _ in range(3):
        send(work / "lookup", chance.sample(range(GROUPS), SLICE))
        subprocess.run([subject.FRESHET, "-C", work / "lookup", "sync", "events"], check=True, capture_output=True)
    began = time.monotonic()
    with subject.serving(work / "lookup"):
        port = int(subject.address_of(work / "lookup").rpartition(":")[2])
        server = subject.process_of(work / "lookup")
        first = http.client.HTTPConnection("127.0.0.1", port)
        first.request("GET", "/api/v1/lookups/events?key=7")
        print(f"  {json.load(first.getresponse())['row']} came {time.monotonic() - began:.2f} s after the start")
        rounds = []
        for _ in range(runs):
            keys = [f"/api/v1/lookups/events?key={key}" for key in chance.sample(range(GROUPS), REQUESTS)]
            rounds.append([REQUESTS / cpu_for(server, port, paths) for paths in (["/healthz"] * REQUESTS, keys)])
        memory = server.memory_info().rss
    health, rows = (statistics.median(column) for column in zip(*rounds, strict=True))
    print(f"  requests for each CPU-second of the server: /healthz {health:,.0f}, the lookup {rows:,.0f}")
    served, states = (sum(path.stat().st_size for path in work.rglob(f"{kind}-*.keys")) for kind in ("rows", "states"))
    values = sum(len(str(value)) for key in range(GROUPS) for value in (key, 1, key % 1000))
    print(f"  served files {served / MIB:.0f} MiB, states {states / MIB:.0f} MiB, the process {memory / MIB:.0f} MiB")
    at_least("requests against /healthz", rows / health, 0.5)
    at_most("beyond the values, in files and memory", (served + memory - values) / GROUPS, 64, " bytes a key")
