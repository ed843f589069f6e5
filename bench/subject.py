"""Freshet as the benchmarks run it: a new project each time, with the defaults."""

import contextlib
import dataclasses
import json
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil

from bench.measure import Sample, cpu_with_children, measure, parquet_bytes, peak_memory
from bench.workload import FINGERPRINT
from tools.engines import duckdb_with_iceberg

FRESHET = Path(__file__).parent.parent / "build/bin/freshet"


def write_config(folder: Path, config: object) -> None:
    (folder / "freshet.yaml").write_text(json.dumps(config))


def empty_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)


def configure(folder: Path, flow: dict[str, Any], **sections: object) -> None:
    """Defines one flow, `events`, whose table is bench.events. `sections` are the other keys of freshet.yaml."""
    flows = {"events": {**flow, "to": {"table": "bench.events", **flow.get("to", {})}}}
    write_config(folder, {**sections, "flows": flows})


def new_project(folder: Path, flow: dict[str, object], **sections: object) -> None:
    empty_folder(folder)
    configure(folder, flow, **sections)


@contextlib.contextmanager
def serving(folder: Path) -> Iterator[Callable[[], Sample]]:
    """Keeps a coordinator running, and gives a function that times one sync in it."""
    command: list[str | Path] = [FRESHET, "-C", folder, "run", "--listen", "127.0.0.1:0"]
    log = folder / "log"
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as server:
        coordinator = psutil.Process(server.pid)

        def sync() -> Sample:
            before = cpu_with_children(coordinator)
            client = measure([FRESHET, "-C", folder, "sync", "events"])
            cpu = client.cpu + cpu_with_children(coordinator) - before
            memory = max(peak_memory(each.pid) for each in (coordinator, *coordinator.children()))
            return Sample(client.wall, cpu, memory)

        try:
            while "listening at" not in log.read_text() and server.poll() is None:
                time.sleep(0.05)
            sync()  # Waits for the coordinator's own first sync.
            yield sync
        finally:
            server.terminate()


def address_of(folder: Path) -> str:
    """The URL of the coordinator that `serving` keeps running."""
    (address,) = re.findall(r"listening at (\S+)", (folder / "log").read_text())
    return str(address)


def process_of(folder: Path) -> psutil.Process:
    """The process of the coordinator that `serving` keeps running."""
    (server,) = (child for child in psutil.Process().children() if str(folder) in child.cmdline())
    return server


def sync_all(folder: Path) -> Sample:
    """Times `freshet run --once` in a project that exists."""
    return measure([FRESHET, "-C", folder, "run", "--once"])


def run_once(folder: Path, flow: dict[str, object], **sections: object) -> Sample:
    """Makes a new project with this flow, and times its first sync."""
    new_project(folder, flow, **sections)
    return dataclasses.replace(sync_all(folder), output=parquet_bytes(folder))


def audit(folder: Path) -> dict[str, int]:
    return dict(json.loads(subprocess.check_output([FRESHET, "-C", folder, "audit", "events", "--json"])))


def table(folder: Path, name: str = "events") -> str:
    """The table, as DuckDB's Iceberg reader names it."""
    return f"iceberg_scan('{folder}/lake/bench/{name}')"


def fingerprint(relation: str) -> object:
    return duckdb_with_iceberg().execute(FINGERPRINT.format(relation)).fetchone()
