"""Rounds of changes into a table with a key, against Spark's MERGE INTO."""

import itertools
import statistics
from collections.abc import Callable
from pathlib import Path

from bench import subject, workload
from bench.measure import MIB, Sample, at_least, at_most, in_turn, require_same
from bench.spark import Spark

WARM_UP_ROUNDS = 2
ROUNDS = 20  # Enough for several of Freshet's compactions, whose time counts.


def changes(folder: Path, rows: int, count: int, rounds: int) -> list[Path]:
    """In each file, half are updates that are spread evenly over the table's first rows, and half are new."""
    folder.mkdir()
    paths = [folder / f"round-{number:02}.jsonl" for number in range(rounds)]
    half = count // 2
    for number, path in enumerate(paths):
        new = range(rows + number * half, rows + (number + 1) * half)
        workload.write_file(workload.shop_event, path, [*range(number + 1, rows, rows // half), *new])
    return paths


def load(folder: Path, events: Path, copies: int, rows: int) -> None:
    flow: dict[str, object] = {"from": {"files": "./inbox"}, "to": {"key": "seq"}, "every": "1d"}
    renumber = {"derive": {"seq": f"seq + {rows} * regexp_extract(_file, 'copy-([0-9])', 1)::long"}}
    subject.new_project(folder, flow | {"transform": [renumber]})
    (folder / "inbox").mkdir()
    for copy in range(copies):
        (folder / f"inbox/copy-{copy}").symlink_to(events)
    with subject.serving(folder):
        subject.configure(folder, flow)


def rounds_in(folder: Path, paths: list[Path], sync: Callable[[], Sample]) -> Callable[[], Sample]:
    rest = iter(paths)

    def one_round() -> Sample:
        path = next(rest)
        (folder / "inbox" / path.name).symlink_to(path)
        return sync()

    return one_round


def upserts(events: Path, work: Path, _runs: int) -> None:
    """Rounds of changes, a twentieth of the table each, merged on read; the mean of 20 rounds"""
    rows = workload.count_of(events)
    small = changes(work / "changes", rows, rows // 20, WARM_UP_ROUNDS + ROUNDS)
    large = changes(work / "changes-10", 10 * rows, rows // 20, WARM_UP_ROUNDS + ROUNDS)
    load(work / "one", events, 1, rows)
    load(work / "ten", events, 10, rows)
    spark = Spark(work / "spark")
    table = spark.new_table(", 'write.merge.mode'='merge-on-read'")
    spark.with_json(events, f"INSERT INTO {table} SELECT * FROM input")
    merge = f"MERGE INTO {table} t USING input s ON t.seq = s.seq"
    merge += " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    for_spark = iter(small)
    names = ("Freshet", "Freshet, ten times the table", f"Spark {spark.session.version}, MERGE INTO")

    with subject.serving(work / "one") as one, subject.serving(work / "ten") as ten:
        rounds: list[Callable[[], Sample]] = [
            rounds_in(work / "one", small, one),
            rounds_in(work / "ten", large, ten),
            lambda: spark.with_json(next(for_spark), merge),
        ]
        for _, run in itertools.product(range(WARM_UP_ROUNDS), rounds):
            run()
        ours, tenfold, peer = in_turn(ROUNDS, dict(zip(names, rounds, strict=True)), statistics.mean).values()
    spark.session.stop()
    require_same(
        {
            "Freshet": subject.fingerprint(subject.table(work / "one")),
            "Spark": subject.fingerprint(f"iceberg_scan('{spark.last_table}')"),
        }
    )
    at_least("speed against Spark", peer.wall / ours.wall, 10)
    at_most("time at ten times the table", tenfold.wall / ours.wall, 2)
    at_most("largest process at ten times the table", tenfold.memory / MIB, 512, " MiB")
