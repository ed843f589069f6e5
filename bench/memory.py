"""Memory as the data grows, and when there is nothing to do."""

import subprocess
import time
from pathlib import Path

import psutil

from bench import subject
from bench.measure import MIB, at_most, in_turn

IDLE_SECONDS = 20


def memory(events: Path, work: Path, _runs: int) -> None:
    """Memory at ten times the data, and an idle coordinator"""
    tenfold = work / "tenfold"
    tenfold.mkdir()
    for copy in range(10):
        (tenfold / f"copy-{copy}").symlink_to(events)
    medians = in_turn(
        1,
        {
            "Freshet": lambda: subject.run_once(work / "once", {"from": {"files": str(events)}}),
            "Freshet, ten times the data": lambda: subject.run_once(work / "ten", {"from": {"files": str(tenfold)}}),
        },
    )
    if subject.audit(work / "ten")["written"] != 10 * subject.audit(work / "once")["written"]:
        raise RuntimeError("ten times the data did not give ten times the rows")
    for name, sample in medians.items():
        at_most(f"largest process ({name})", sample.memory / MIB, 512, " MiB")

    flow: dict[str, object] = {"from": {"files": str(events)}, "every": "1s", "validate": {"known": "seq is not null"}}
    subject.new_project(work / "idle", flow)
    command: list[str | Path] = [subject.FRESHET, "-C", work / "idle", "run", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            coordinator = psutil.Process(server.pid)
            time.sleep(2)
            while coordinator.children():
                time.sleep(0.5)
            at_most("idle coordinator with `every: 1s`, of a core", coordinator.cpu_percent(IDLE_SECONDS), 1, "%")
            at_most("idle coordinator, resident", coordinator.memory_info().rss / MIB, 100, " MiB")
        finally:
            server.terminate()
