"""A project folder, driven through the real program as a user would."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import yaml

from tools.engines import iceberg_catalog

ROOT = Path(__file__).parent.parent.parent
FRESHET = Path(os.environ.get("FRESHET_PROGRAM", ROOT / "build/bin/freshet"))
SLOWDOWN = int(os.environ.get("FRESHET_SLOWDOWN", "1"))  # Multiplies time limits, for a build with sanitizers.
LEFT_BY_A_RUN = shutil.ignore_patterns("lake", ".freshet")
ORIGIN = ("file", "line", "partition", "sequence", "offset")


def lines(records):
    return "".join((r if isinstance(r, str) else json.dumps(r, ensure_ascii=False)) + "\n" for r in records)


def numbered(first, end):
    return [{"id": number} for number in range(first, end)]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds * SLOWDOWN
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


class Project:
    """Its one flow is `events`, from ./inbox to shop.events, unless configured otherwise."""

    def __init__(self, folder):
        self.folder = folder
        self.inbox = folder / "inbox"
        self.inbox.mkdir(parents=True)
        self.environment = dict(os.environ)
        self.store_properties = {}  # For pyiceberg, when the lake is remote.
        self.configure()

    def configure(self, source=None, to=None, connections=None, others=None, lake=None, **options):
        flow = {"from": source or {"files": "./inbox"}, "to": {"table": "shop.events", **(to or {})}, **options}
        config = {"connections": connections or {}, "flows": {"events": flow, **(others or {})}}
        config |= {"lake": lake} if lake else {}
        self.write_config(yaml.safe_dump(config, sort_keys=False, allow_unicode=True))

    def write_flows(self, flows, **sections):
        """Writes freshet.yaml with just these flows, and further sections such as `connections`."""
        self.write_config(yaml.safe_dump({**sections, "flows": flows}, sort_keys=False))

    def read_config(self):
        return (self.folder / "freshet.yaml").read_text()

    def write_config(self, text):
        (self.folder / "freshet.yaml").write_text(text)

    def put(self, name, content):
        """The file appears whole."""
        content = lines(content) if isinstance(content, list) else content
        path = self.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.folder / ".draft"
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        return draft.replace(path)

    def append(self, name, content):
        with open(self.inbox / name, "ab") as file:
            file.write(content.encode() if isinstance(content, str) else content)

    def start(self, *arguments, **options):
        return subprocess.Popen([FRESHET, *arguments], cwd=self.folder, env=self.environment, text=True, **options)

    def run(self, *arguments, status=0):
        """Returns what it printed, on both streams."""
        with self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            try:
                output = process.communicate(timeout=300 * SLOWDOWN)[0]
            finally:
                process.kill()
        assert process.returncode == status, output
        return output

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status))

    def sync(self, status=0):
        return self.run("run", "--once", status=status)

    def feed(self, records):
        """One sync of one new file."""
        self.put(f"{len(list(self.inbox.iterdir())):06}.jsonl", records)
        return self.sync()

    def peak_kib_of_sync(self):
        """Syncs, and returns the peak resident memory of the largest process."""
        script = "import resource, subprocess, sys; subprocess.run(sys.argv[1:])"
        script += "; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        output = subprocess.check_output([sys.executable, "-c", script, FRESHET, "-C", self.folder, "run", "--once"])
        return int(output.split()[-1])

    def query(self, sql):
        return [json.loads(line) for line in self.run("query", sql, "--format", "jsonl").split("\n") if line]

    def queried_ids(self):
        """As `ids`, but read by Freshet, for a lake that pyiceberg cannot reach."""
        return [row["id"] for row in self.query("select id from shop.events order by id")]

    def status(self, flow="events"):
        return next(each for each in self.json("status")["flows"] if each["name"] == flow)

    def types(self):
        columns = self.json("table", "describe", "shop.events")["columns"]
        return {each["name"]: each["type"] for each in columns if each["name"] not in ("_commit", "_time")}

    def audit(self, flow="events"):
        report = self.json("audit", flow)
        assert report["ok"] and not report["problems"]
        return report

    @contextlib.contextmanager
    def serving(self):
        """`freshet run`, with `.address` and `.log`."""
        log = self.folder / ".log"
        with log.open("w") as output, self.start("run", "--listen", "127.0.0.1:0", stderr=output) as process:
            try:
                process.log = log
                process.address = wait_until(lambda: re.search(r"listening at (\S+)\n", log.read_text()))[1]
                yield process
            finally:
                process.terminate()

    # What follows reads the lake without Freshet: through pyiceberg, or from the disk.

    def table(self, name="shop.events"):
        return iceberg_catalog(self.folder, **self.store_properties).load_table(name)

    def rows(self, row_filter="true", name="shop.events"):
        """In commit order, without Freshet's own columns."""
        table = self.table(name).scan(row_filter=row_filter).to_arrow().sort_by("_commit")
        return table.drop_columns(["_commit", "_time"]).to_pylist()

    def rows_by_id(self):
        return sorted(self.rows(), key=lambda row: row["id"])

    def ids(self, row_filter="true", name="shop.events"):
        return sorted(row["id"] for row in self.rows(row_filter, name))

    def quarantined(self):
        rows = self.rows(name="shop.events_quarantine")
        return sorted(rows, key=lambda row: [row[name] for name in ORIGIN])

    def commits(self):
        """How many of the snapshots that are kept are commits of records, and not of a table service or command."""
        return sum(snapshot.summary["freshet.stage"] is None for snapshot in self.table().snapshots())

    def checkpoint(self):
        return json.loads(self.table().properties["freshet.checkpoint"])["value"]

    def files(self, name="shop.events"):
        """Each live data file, as `.file`, with its `.delete_files`."""
        return list(self.table(name).scan().plan_files())

    def stored(self, pattern):
        """What is on disk in the table's folder."""
        return sorted(self.folder.glob(f"lake/shop/events/{pattern}"))

    def side_files(self, pattern):
        return sorted(self.folder.glob(f"lake/side-files/shop/events/{pattern}"))
