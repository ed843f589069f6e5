"""What routing costs, and what a family's idle members do."""

import time
from pathlib import Path

from bench import subject
from bench.measure import Sample, at_most, cpu_with_children, in_turn, require_same
from bench.workload import KINDS

ACTIVE_MEMBERS = 10
ALL_MEMBERS = 1000
WATCHED_SECONDS = 20


def define_family(folder: Path, source: Path, **options: object) -> None:
    subject.empty_folder(folder)
    family = {"from": {"files": str(source)}, "route": "kind", "to": {"table": "bench.{route}"}, **options}
    subject.write_config(folder, {"flows": {"events": family}})


def routing(events: Path, work: Path, runs: int) -> None:
    """The events to a table for each `kind`, against all in one"""

    def routed() -> Sample:
        define_family(work / "routed", events)
        return subject.sync_all(work / "routed")

    plain, split = in_turn(
        runs, {"one table": lambda: subject.run_once(work / "one", {"from": {"files": str(events)}}), "routed": routed}
    ).values()
    at_most("CPU against one table", split.cpu / plain.cpu, 1.5)
    tables = " union all by name ".join(f"from {subject.table(work / 'routed', kind)}" for kind in KINDS)
    require_same(
        {"one table": subject.fingerprint(subject.table(work / "one")), "routed": subject.fingerprint(f"({tables})")}
    )


def write_kinds(path: Path, kinds: int, each: int) -> None:
    draft = path.with_name(".draft")
    draft.write_text("".join(f'{{"kind": "k{number % kinds}", "id": {number}}}\n' for number in range(kinds * each)))
    draft.replace(path)


def cost_with_members(work: Path, members: int) -> Sample:
    """What a server and its workers use while the active members each get 100 records a second."""
    inbox = work / f"inbox{members}"
    subject.empty_folder(inbox)
    define_family(work / "family", inbox, every="1s")
    write_kinds(inbox / "all.jsonl", members, 1)
    subject.sync_all(work / "family")
    with subject.serving(work / "family"):
        server = subject.process_of(work / "family")
        before = cpu_with_children(server)
        for second in range(WATCHED_SECONDS):
            write_kinds(inbox / f"{second:03}.jsonl", ACTIVE_MEMBERS, 100)
            time.sleep(1)
        return Sample(WATCHED_SECONDS, cpu_with_children(server) - before, server.memory_info().rss)


def idle_members(_events: Path, work: Path, runs: int) -> None:
    """A routed family of 1,000 members of which 10 are active, against a family of those 10"""
    few, many = in_turn(
        min(runs, 3),
        {
            f"{ACTIVE_MEMBERS} members": lambda: cost_with_members(work, ACTIVE_MEMBERS),
            f"{ALL_MEMBERS:,} members": lambda: cost_with_members(work, ALL_MEMBERS),
        },
    ).values()
    at_most("CPU against the small family", many.cpu / few.cpu, 2)
