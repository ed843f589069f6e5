"""Files to a committed table, against other engines; and what steps add to that."""

import functools
import gzip
import shutil
from collections.abc import Iterable
from pathlib import Path

from bench import subject
from bench.file_peers import against_peers
from bench.measure import at_most, in_turn, require_same, warmed


def files(events: Path, work: Path, runs: int) -> None:
    """JSON Lines files to a committed Iceberg table"""
    against_peers("json", events, work, runs, 2.5)


def pack(paths: Iterable[Path], packed: Path) -> None:
    """At the level that the gzip program uses."""
    packed.parent.mkdir(exist_ok=True)
    with gzip.open(packed, "wb", 6) as output:
        for path in paths:
            with path.open("rb") as file:
                shutil.copyfileobj(file, output)


def gzipped(events: Path, work: Path, runs: int) -> None:
    """The same files, each compressed with gzip"""
    for path in events.glob("*.jsonl"):
        pack([path], work / f"packed/{path.name}.gz")
    against_peers("json", work / "packed", work, runs, 2.5)


def one_gzip(events: Path, work: Path, runs: int) -> None:
    """The same events in one gzip file"""
    pack(sorted(events.glob("*.jsonl")), work / "packed/events.jsonl.gz")
    against_peers("json", work / "packed", work, runs, 2.5)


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
        runs, {name: warmed(functools.partial(subject.run_once, folders[name], flow)) for name, flow in flows.items()}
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
    at_most("time with steps", medians["steps"].wall / medians["plain"].wall, 1.1)
    at_most("time with 1% bad rows", medians["steps, 1% of rows throw"].wall / medians["plain"].wall, 1.5)
