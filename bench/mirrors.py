"""What Delta and Hudi add: to a large sync, and to each commit as the table ages."""

import functools
import itertools
import statistics
from pathlib import Path

from bench import subject
from bench.measure import at_most, in_turn

FORMATS = {"Iceberg alone": ["iceberg"], "with Delta and Hudi": ["iceberg", "delta", "hudi"]}
BLOCK = 100
BLOCKS = 20


def mirrors(events: Path, work: Path, runs: int) -> None:
    """The same files with both mirrors, and then 2,000 commits of one row"""
    flows: dict[str, dict[str, object]] = {
        name: {"from": {"files": str(events)}, "to": {"formats": formats}} for name, formats in FORMATS.items()
    }
    alone, mirrored = in_turn(
        runs, {name: functools.partial(subject.run_once, work / name, flow) for name, flow in flows.items()}
    ).values()
    at_most("time with both mirrors", mirrored.wall / alone.wall, 1.05)

    # At the default interval these commits would take 33 hours, in which the hour of `reader_grace` is next to nothing.
    millis: dict[str, list[float]] = {name: [] for name in FORMATS}
    for name, formats in FORMATS.items():
        flow: dict[str, object] = {"from": {"files": "./inbox"}, "to": {"formats": formats}, "max_commit_size": "1"}
        subject.new_project(work / name, flow | {"maintenance": {"reader_grace": "0s"}})
        (work / name / "inbox").mkdir()
    for block, name in itertools.product(range(BLOCKS), FORMATS):
        for number in range(block * BLOCK, (block + 1) * BLOCK):
            (work / name / f"inbox/{number:04}.jsonl").write_text(f'{{"id": {number}}}\n')
        millis[name].append(subject.sync_all(work / name).wall * 1000 / BLOCK)
    for name, times in millis.items():
        print(f"  ms a commit, {name}: {times[0]:.1f} in the first 100, {times[-1]:.1f} in the last")
    added = [both - plain for plain, both in zip(*millis.values(), strict=True)]
    early, late = statistics.median(added[1:6]), statistics.median(added[-5:])
    print(f"  the mirrors' share: {early:.1f} ms in commits 100 to 600, {late:.1f} ms in the last 500")
    plain = millis["Iceberg alone"]
    at_most("a commit's time in the last 100, against the first 100", plain[-1] / plain[0], 2)
