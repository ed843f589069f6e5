"""Files to a committed table, against DuckDB; and what steps add to that."""

import functools
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import duckdb

from bench import subject
from bench.measure import Sample, at_least, at_most, in_turn, measure, parquet_bytes, require_same

# Timed from inside, so that Python's start is not held against DuckDB.
DUCKDB = """
import duckdb, sys, time
connection = duckdb.connect(config={"autoinstall_known_extensions": False, "preserve_insertion_order": False})
wall, cpu = time.perf_counter(), time.process_time()
connection.execute(sys.argv[1])
open(sys.argv[2], "w").write(f"{time.perf_counter() - wall} {time.process_time() - cpu}")
"""


def duckdb_copy(source: str, folder: Path) -> Sample:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    sql = f"COPY (FROM {source}) TO '{folder}/events.parquet' (COMPRESSION zstd, COMPRESSION_LEVEL 1)"
    memory = measure([sys.executable, "-c", DUCKDB, sql, folder / "times"]).memory
    wall, cpu = map(float, (folder / "times").read_text().split())
    return Sample(wall, cpu, memory, parquet_bytes(folder))


def against_duckdb(
    records: Path, work: Path, runs: int, target: float, fingerprint: Callable[[str], object], options: str = ""
) -> None:
    peer = f"DuckDB {duckdb.__version__}, to one Parquet file"
    medians = in_turn(
        runs,
        {
            "Freshet": lambda: subject.run_once(work / "freshet", {"from": {"files": str(records)}}),
            peer: lambda: duckdb_copy(f"read_json('{records}/*.jsonl'{options})", work / "duckdb"),
        },
    )
    results = {"Freshet": subject.table(work / "freshet"), "DuckDB": f"'{work}/duckdb/events.parquet'"}
    require_same({name: fingerprint(rows) for name, rows in results.items()})
    at_least("speed against DuckDB", medians[peer].wall / medians["Freshet"].wall, target)
    at_most("file size against DuckDB", medians["Freshet"].output / medians[peer].output, 1.1)


def files(events: Path, work: Path, runs: int) -> None:
    """JSON Lines files to a committed Iceberg table"""
    against_duckdb(events, work, runs, 1.9, subject.fingerprint)


def with_steps(events: Path, bad: str) -> dict[str, object]:
    """A filter, two derived columns and two validations. A cast throws for the rows where `bad` holds."""
    return {
        "from": {"files": str(events)},
        "transform": [
            {"filter": "latency_ms < 500"},
            {"derive": {"country": "lower(geo.country)", "code": f"if({bad}, kind, right(url, 1))::integer"}},
        ],
        "validate": {"known_user": "user_id is not null", "paid": '"order".total > 0'},
    }


def steps(events: Path, work: Path, runs: int) -> None:
    """A filter, two derived columns and two validations on the same files"""
    variants = {"steps": "seq < 0", "steps, 1% of rows throw": "seq % 100 = 37", "steps, all rows throw": "seq >= 0"}
    flows: dict[str, dict[str, object]] = {"plain": {"from": {"files": str(events)}}}
    flows |= {name: with_steps(events, bad) for name, bad in variants.items()}
    folders = {name: work / f"steps-{index}" for index, name in enumerate(flows)}
    medians = in_turn(
        runs, {name: functools.partial(subject.run_once, folders[name], flow) for name, flow in flows.items()}
    )
    for name, bad in list(variants.items())[:2]:
        expected = f"(FROM {subject.table(folders['plain'])} WHERE latency_ms < 500 AND NOT ({bad}))"
        require_same(
            {
                name: subject.fingerprint(subject.table(folders[name])),
                "DuckDB's own filter": subject.fingerprint(expected),
            }
        )
    if subject.audit(folders["steps, all rows throw"])["written"] != 0:
        raise RuntimeError("rows that throw were written")
    at_most("time with steps", medians["steps"].wall / medians["plain"].wall, 1.15)
    at_most("time with 1% bad rows", medians["steps, 1% of rows throw"].wall / medians["plain"].wall, 1.5)
