"""Steady load through a pipeline, with random kills. Fails if memory, file handles or commit times climb, or if the
audit at the end finds a record lost or repeated.

Files and a PostgreSQL database feed it. The lake is on S3, behind the delay of a real one.

Workers are killed throughout. The coordinator is killed only in the first third, so that a leak has time to show.
"""

import argparse
import contextlib
import json
import random
import re
import shutil
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
from deltalake import DeltaTable

from tests.support import project as projects
from tests.support.api import Api
from tests.support.crashes import workers_of
from tests.support.databases import PostgresDatabase, as_multiset
from tests.support.offline import cut_off
from tests.support.pipelines import reader, source, values
from tools.servers.minio import running_minio
from tools.servers.postgres import running_postgres
from tools.servers.slow_store import DELAY_SECONDS, slow_store

PERIODS = 12
RECORDS_A_SECOND = 200
USERS = 1000
BAD_EVERY = 97
UPKEEP = {"every": "5s", "maintenance": {"keep_snapshots": 20, "reader_grace": "2m"}}
FLOWS = {
    "events": source("events", to={"table": "shop.events", "formats": ["iceberg", "delta", "hudi"]}, **UPKEEP),
    "latest": reader("latest", "events", to={"key": ["user_id"], "order_by": "id"}, **UPKEEP),
    "totals": reader("totals", "events", aggregate="select user_id, count(*) as n from input group by all", **UPKEEP),
}
TABLES = {"balances": "id int primary key, amount bigint", "payments": "id bigint primary key, user_id int, amount int"}
PAYMENTS_A_SECOND = 20
# A measure has climbed if its median in the last third passes that in the middle third by this factor.
LIMITS = {"coordinator MiB": 1.2, "worker MiB": 1.5, "handles": 1.2, "threads": 1.2, "commit ms": 2}


class Feed(threading.Thread):
    """Each second a file, and a transaction that inserts, updates and deletes."""

    def __init__(self, database, proxy):
        super().__init__(daemon=True)
        self.database, self.project, self.proxy = database, database.project, proxy
        self.sent, self.ended = 0, threading.Event()

    def change_database(self, first):
        added = f"select n, n % {USERS}, n % 7 from generate_series({first}, {first + PAYMENTS_A_SECOND - 1}) n"
        self.database.run(
            "begin",
            f"insert into payments {added}",
            f"""insert into balances select user_id, amount from payments where id >= {first}
                on conflict (id) do update set amount = balances.amount + excluded.amount""",
            f"delete from payments where id = {first // 2}",
            "commit",
        )

    def run(self):
        while not self.ended.wait(1):
            ids = range(self.sent, self.sent + RECORDS_A_SECOND)
            records = [{"id": n, "user_id": n % USERS} if n % BAD_EVERY else f"bad {n}" for n in ids]
            self.project.put(f"events/{self.sent:012}.jsonl", records)
            self.change_database(self.sent // RECORDS_A_SECOND * PAYMENTS_A_SECOND)
            self.sent = ids.stop
            self.proxy.take_requests()  # Or it would keep them all.


class Soak:
    def __init__(self, project, seconds, seed):
        self.project, self.seconds, self.chance = project, seconds, random.Random(seed)
        self.began = time.monotonic()
        self.samples = [{name: [] for name in LIMITS} for _ in range(PERIODS)]
        self.kills = {"worker": 0, "coordinator": 0}
        self.commits = set()
        self.reported = 0

    def period(self):
        return int((time.monotonic() - self.began) / self.seconds * PERIODS)

    def median(self, name, first, end):
        return statistics.median([each for period in self.samples[first:end] for each in period[name]] or [0])

    def sample(self, server):
        taken, process = self.samples[min(self.period(), PERIODS - 1)], psutil.Process(server.pid)
        taken["coordinator MiB"].append(process.memory_info().rss / 2**20)
        taken["handles"].append(process.num_fds())
        taken["threads"].append(process.num_threads())
        with contextlib.suppress(psutil.NoSuchProcess):
            taken["worker MiB"] += [worker.memory_info().rss / 2**20 for worker in workers_of(server)]
        for sync in json.loads(Api(server).send("GET", "flows/events/syncs?limit=5")[1])["syncs"]:
            for commit in sync["commits"]:
                if commit["number"] not in self.commits:
                    self.commits.add(commit["number"])
                    taken["commit ms"].append(commit["duration_seconds"] * 1000)

    def report(self):
        for period in range(self.reported, min(self.period(), PERIODS)):
            medians = (f"{self.median(name, period, period + 1):.0f}" for name in LIMITS)
            print_row(f"{(period + 1) * self.seconds / PERIODS / 60:.1f}", *medians, *self.kills.values())
            self.reported += 1

    def kill(self, server, whom):
        """Soon after a worker is seen at work: most other moments are idle."""
        deadline = time.monotonic() + 6
        with contextlib.suppress(psutil.NoSuchProcess, IndexError):
            workers = workers_of(server)
            while time.monotonic() < deadline and all(each.status() != psutil.STATUS_RUNNING for each in workers):
                time.sleep(0.005)
            time.sleep(self.chance.uniform(0, 0.2 if whom == "coordinator" else 0.01))
            (server if whom == "coordinator" else self.chance.choice(workers)).kill()
            self.kills[whom] += 1

    def serve_until_killed(self):
        with self.project.serving() as server:
            while self.period() < PERIODS:
                time.sleep(self.chance.uniform(2, 6))
                assert server.poll() is None, f"the coordinator ended by itself:\n{server.log.read_text()}"
                self.sample(server)
                self.report()
                if self.period() < PERIODS // 3 and self.chance.random() < 0.1:
                    return self.kill(server, "coordinator")
                if self.chance.random() < 0.08:
                    self.kill(server, "worker")

    def climbs(self):
        third = PERIODS // 3
        for name, factor in LIMITS.items():
            before, after = self.median(name, third, 2 * third), self.median(name, 2 * third, PERIODS)
            print(f"{name}: {before:.0f} in the middle third, {after:.0f} in the last")
            if not 0 < after <= before * factor:
                yield f"{name} is not level"


def print_row(*cells):
    print("".join(f"{cell:>18}" for cell in cells), flush=True)


def rows_in_delta_mirror(project, s3):
    keys = {"access_key_id": s3.access_key, "secret_access_key": s3.secret_key}
    options = {"endpoint": s3.endpoint, "region": s3.region, "allow_http": "true", **keys}
    return DeltaTable(project.table().location(), storage_options=options).to_pyarrow_dataset().count_rows()


def audit(database, s3, sent):
    project = database.project
    project.sync()
    good = [n for n in range(sent) if n % BAD_EVERY]
    by_user = {}
    for n in good:
        by_user.setdefault(n % USERS, []).append(n)
    quarantined = sorted(int(row["payload"].split()[1]) for row in project.rows(name="shop.events_quarantine"))
    checks = {
        "the table": project.ids() == good,
        "its Delta mirror": rows_in_delta_mirror(project, s3) == len(good),
        "its quarantine": quarantined == list(range(0, sent, BAD_EVERY)),
        "the keyed table": project.ids(name="shop.latest") == sorted(ids[-1] for ids in by_user.values()),
        "the aggregate": sorted(values(project, "select user_id, n from shop.totals"))
        == sorted((user, len(ids)) for user, ids in by_user.items()),
        "freshet audit": [project.audit(flow)["read"] for flow in FLOWS] == [sent, len(good), len(good)],
    }
    for table in TABLES:
        in_lake, in_source = database.lake_rows(table), database.run(f"select * from {table}")
        checks[f"the database's {table}"] = as_multiset(in_lake) == as_multiset(in_source)
    for name, holds in checks.items():
        print(f"{name}: {'right' if holds else 'WRONG'}")
        if not holds:
            yield f"{name} is wrong"


def set_up(database, s3, proxy):
    database.run(*(f"create table {name} ({columns})" for name, columns in TABLES.items()))
    database.project.store_properties = s3.pyiceberg_properties
    database.define(
        others=FLOWS,
        connections={"aws": s3.connection | {"endpoint": proxy.url}},
        sections={"lake": {"path": f"s3://{s3.create_bucket()}/lake", "catalog": "embedded"}},
        **UPKEEP,
    )


def run(database, s3, proxy, soak):
    """Returns what is wrong at the end."""
    print_row("minute", *LIMITS, "worker kills", "coordinator kills")
    feed = Feed(database, proxy)
    feed.start()
    while soak.period() < PERIODS:
        soak.serve_until_killed()
    assert feed.is_alive(), "the feed has failed"
    feed.ended.set()
    feed.join()
    soak.report()
    print(f"{feed.sent:,} records in {max(soak.commits):,} commits")
    return [*soak.climbs(), *audit(database, s3, feed.sent)]


def duration(written):
    if not (match := re.fullmatch(r"([1-9]\d*)([smh])", written)):
        raise argparse.ArgumentTypeError("write it like 90s, 10m or 1h")
    return int(match[1]) * {"s": 1, "m": 60, "h": 3600}[match[2]]


def main():
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    parser.add_argument("--for", dest="seconds", type=duration, default="1h", metavar="TIME", help="default: 1h")
    parser.add_argument("--seed", type=int, default=1, help="of the kills")
    arguments = parser.parse_args()

    folder = Path(tempfile.mkdtemp(prefix="freshet-soak-"))
    projects.FRESHET = shutil.copy(projects.FRESHET, folder)  # So that a build meanwhile changes nothing.
    for name in ("s3", "postgres", "nothing"):
        (folder / name).mkdir()
    with (
        cut_off(folder / "nothing"),
        running_minio(folder / "s3") as s3,
        slow_store(s3.endpoint, DELAY_SECONDS) as proxy,
        running_postgres(folder / "postgres") as postgres,
    ):
        database = PostgresDatabase(postgres, projects.Project(folder / "project"))
        set_up(database, s3, proxy)
        print(f"{RECORDS_A_SECOND} records and a transaction a second, in {folder}; medians, and kills so far")
        problems = run(database, s3, proxy, Soak(database.project, arguments.seconds, arguments.seed))
    if problems:
        sys.exit(f"failed: {'; '.join(problems)}. The project is kept in {folder}")
    shutil.rmtree(folder)
    print("passed")


if __name__ == "__main__":
    main()
