"""What it costs to mend the newest rows of a pipeline."""

import datetime
import shutil
import subprocess
from pathlib import Path

from bench import subject
from bench.measure import Sample, at_most, in_turn, measure

SHARE = 100
SUMS = "select user_id % 1000 as bucket, count(*) as events from input group by bucket"


def split_off_newest(events: Path, inbox: Path) -> bytes:
    """Copies the files, and returns the last hundredth of their bytes in place of copying it."""
    shutil.copytree(events, inbox)
    files = sorted(inbox.glob("*.jsonl"))
    content = files[-1].read_bytes()
    cut = content.rindex(b"\n", 0, len(content) - sum(path.stat().st_size for path in files) // SHARE) + 1
    files[-1].write_bytes(content[:cut])
    return content[cut:]


def rewind(events: Path, work: Path, runs: int) -> None:
    """Rewinding the last 1% of a pipeline three flows deep, against resetting it"""
    newest = split_off_newest(events, work / "inbox")
    flows = {
        "events": {"from": {"files": "./inbox"}, "to": {"table": "bench.events"}},
        "clean": {"from": {"flow": "events"}, "transform": [{"filter": "user_id > 0"}], "to": {"table": "bench.clean"}},
        "sums": {"from": {"flow": "clean"}, "aggregate": SUMS, "to": {"table": "bench.sums"}},
    }
    subject.write_config(work, {"flows": flows})
    freshet = [str(subject.FRESHET), "-C", str(work)]
    subprocess.run([*freshet, "run", "--once"], check=True, capture_output=True)
    when = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
    (work / "inbox/zz.jsonl").write_bytes(newest)
    subprocess.run([*freshet, "run", "--once"], check=True, capture_output=True)

    def timed(name: str, *arguments: str) -> Sample:
        return in_turn(runs, {name: lambda: measure([*freshet, *arguments, "--yes"])})[name]

    # A reset forgets the commits before it, so the rewinds come first.
    rewound = timed("rewind", "rewind", "events", "--to", when)
    reset = timed("reset --cascade", "reset", "events", "--cascade")
    at_most("CPU against a reset", rewound.cpu / reset.cpu, 0.1)
    at_most("time against a reset", rewound.wall / reset.wall, 0.1)
