"""Times whole programs, and reports medians."""

import contextlib
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

MIB = 2**20
# The start of the command that runs Flink or Kafka Connect.
JAVA = ("java", "-Xmx4g", "-XX:+UseParallelGC")
Average = Callable[[Iterable[float]], float]


@dataclass(frozen=True)
class Sample:
    wall: float
    cpu: float  # Of the program and all its children.
    memory: float  # The peak of its largest process.
    output: float = 0  # Bytes of Parquet.


# A child's peak memory starts at its parent's, so a small process starts the program, not this large one.
LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure(command: Sequence[str | Path]) -> Sample:
    output = subprocess.check_output([sys.executable, "-S", "-c", LAUNCHER, *command], text=True)
    return Sample(*map(float, output.splitlines()[-1].split()))


def own_cpu(process: psutil.Process) -> float:
    """The CPU-seconds that a process has used so far, without its children."""
    return float(sum(process.cpu_times()[:2]))


def cpu_with_children(process: psutil.Process) -> float:
    """The CPU-seconds that a process and its children have used so far, whether or not the children have ended."""
    total = sum(process.cpu_times()[:4])
    for child in process.children():
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:4])
    return float(total)


def peak_memory(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def parquet_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*.parquet"))


def warmed(run: Callable[[], Sample]) -> Callable[[], Sample]:
    """Runs twice, and counts the second. A virtual machine may take back files and free memory that lie idle for some
    seconds, and whoever needs them next waits for the host."""

    def twice() -> Sample:
        run()
        return run()

    return twice


def in_turn(
    runs: int, contestants: dict[str, Callable[[], Sample]], average: Average = statistics.median
) -> dict[str, Sample]:
    """Runs each contestant once a round, so that a slow spell of the machine slows all alike. Prints the averages."""
    rounds = [{name: run() for name, run in contestants.items()} for _ in range(runs)]
    averages = {}
    print(f"  {'':44}{'wall':>8}{'CPU':>9}{'memory':>11}{'Parquet':>11}")
    for name in contestants:
        figures = (average(vars(each[name])[field] for each in rounds) for field in Sample.__annotations__)
        row = averages[name] = Sample(*figures)
        print(f"  {name:44}{row.wall:6.2f} s{row.cpu:7.2f} s{row.memory / MIB:7.0f} MiB{row.output / MIB:7.0f} MiB")
    return averages


def at_least(what: str, value: float, target: float, unit: str = "x") -> None:
    print(f"  {what}: {value:.2f}{unit} (target: at least {target:g}{unit}; {'met' if value >= target else 'MISSED'})")


def at_most(what: str, value: float, target: float, unit: str = "x") -> None:
    print(f"  {what}: {value:.2f}{unit} (target: at most {target:g}{unit}; {'met' if value <= target else 'MISSED'})")


def require_same(results: dict[str, object]) -> None:
    if len(set(results.values())) != 1:
        raise RuntimeError(f"the results do not hold the same rows: {results}")
    print(f"  the same rows in: {', '.join(results)}")
