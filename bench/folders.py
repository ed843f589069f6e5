"""Two things that should cost little: a schema that keeps growing, and a large folder in which nothing happens."""

import json
from collections.abc import Callable
from pathlib import Path

from bench import subject
from bench.idle import settled_server
from bench.measure import Sample, at_most, in_turn

NEW_COLUMNS = 900
RECORDS = 900_000
IDLE_FILES = 100_000


def growing_schema(_events: Path, work: Path, runs: int) -> None:
    """900,000 records that bring 900 new columns as they go, against the same with all columns in the first record"""
    records = "".join(
        json.dumps({"id": number, "text": f"item {number}", f"field_{number * NEW_COLUMNS // RECORDS}": number}) + "\n"
        for number in range(RECORDS)
    )
    all_columns = json.dumps({"id": -1, "text": "", **{f"field_{number}": 0 for number in range(NEW_COLUMNS)}}) + "\n"

    def load(name: str, content: str) -> Callable[[], Sample]:
        (work / f"{name}.jsonl").write_text(content)

        def run() -> Sample:
            subject.new_project(work / name, {"from": {"files": str(work / f"{name}.jsonl")}})
            return subject.sync_all(work / name)

        return run

    medians = in_turn(runs, {"growing": load("growing", records), "known": load("known", all_columns + records)})
    at_most("CPU", medians["growing"].cpu / medians["known"].cpu, 2)


def idle_folder(_events: Path, work: Path, _runs: int) -> None:
    """100,000 files that are all read, for two minutes at `every: 1s`"""
    for number in range(IDLE_FILES):
        path = work / f"inbox/{number // 1000}/{number}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'{{"id": {number}}}\n')
    subject.configure(work, {"from": {"files": "inbox"}, "every": "1s"})
    with settled_server(work) as (server, _address):
        at_most("of a core", server.cpu_percent(interval=120), 5, "%")
