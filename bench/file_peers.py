"""Loads a folder with Freshet, and with each engine that people copy files to Parquet with."""

import functools
import os
from pathlib import Path

from bench import subject
from bench.measure import Sample, at_least, at_most, in_turn, measure, parquet_bytes, require_same, warmed
from tools.engines import duckdb_with_iceberg

ENGINES = ("DuckDB", "ClickHouse", "Polars")


def copy_with(engine: str, kind: str, records: Path, folder: Path) -> Sample:
    subject.empty_folder(folder)
    ending = "".join(next(records.glob("[!.]*")).suffixes)
    script = Path(__file__).with_name("file_peer.py")
    # With -P, the modules beside the script do not hide the standard library's.
    command = [os.environ["FRESHET_PEERS_PYTHON"], "-P", str(script), engine, kind, f"{records}/*{ending}", str(folder)]
    memory = measure(command).memory
    wall, cpu = map(float, (folder / "times").read_text().split())
    return Sample(wall, cpu, memory, parquet_bytes(folder))


def require_same_rows(table: str, copies: dict[str, str]) -> None:
    """The engines infer other types, such as text for a time, so their values are cast to the table's."""
    engine = duckdb_with_iceberg()
    engine.execute("SET TimeZone = 'UTC'")
    columns = engine.execute(f"DESCRIBE SELECT * EXCLUDE (_commit, _time) FROM {table}").fetchall()
    values = ", ".join(f'"{name}"::{kind}' for name, kind, *_ in columns)
    require_same(
        {
            name: engine.execute(f"SELECT count(*), sum(hash({values})) FROM {rows}").fetchone()
            for name, rows in {"Freshet": table, **copies}.items()
        }
    )


def against_peers(kind: str, records: Path, work: Path, runs: int, target: float) -> None:
    """`kind` is json, csv or parquet, and `target` is how many times as fast as DuckDB Freshet should be."""
    ours = functools.partial(subject.run_once, work / "freshet", {"from": {"files": str(records)}})
    peers = {name: functools.partial(copy_with, name, kind, records, work / name) for name in ENGINES}
    medians = in_turn(runs, {name: warmed(run) for name, run in {"Freshet": ours, **peers}.items()})
    require_same_rows(subject.table(work / "freshet"), {name: f"'{work / name}/rows.parquet'" for name in ENGINES})
    for name in ENGINES:
        at_least(
            f"speed against {name}", medians[name].wall / medians["Freshet"].wall, target if name == "DuckDB" else 1
        )
    at_most("file size against DuckDB", medians["Freshet"].output / medians["DuckDB"].output, 1.1)
