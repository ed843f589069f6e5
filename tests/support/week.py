"""A large project, and a week of history for it, written straight into the control database."""

import contextlib
import json
import math
import sqlite3
import time

STEP_SECONDS = 300


def many_flows(pipelines):
    """Four to a pipeline: a source, a flow that reads it, a lookup, and an aggregate that joins the two."""
    flows = {}
    for number in range(pipelines):
        raw, clean, users, totals = (f"{name}_{number:02}" for name in ("raw", "clean", "users", "totals"))
        flows[raw] = {"from": {"files": "./inbox"}, "to": {"table": f"shop.{raw}"}}
        flows[clean] = {"from": {"flow": raw}, "to": {"table": f"shop.{clean}"}}
        flows[users] = {
            "from": {"flow": raw},
            "aggregate": "select id, count(*) as events from input group by id",
            "to": {"lookup": {"key": ["id"]}},
        }
        flows[totals] = {
            "from": {"flow": clean},
            "join": {"seen": {"lookup": users, "using": ["id"]}},
            "aggregate": "select id, count(*) as events from input group by id",
            "to": {"table": f"shop.{totals}"},
        }
    return flows


def sample(rates, peaks):
    return json.dumps({"rates": {name: rate * STEP_SECONDS for name, rate in rates.items()}, "peaks": peaks})


def flow_sample(load):
    lags = {f"lag:{partition}": round(load * 40 * (partition + 1)) for partition in range(12)}
    delays = {"delay_seconds": 4 * load, "stage_delay_seconds:ingest": 3 * load, "sync_seconds": 20 * load}
    return sample({"stage_records_per_second:ingest": 900 * load}, {"pending_records": 3000 * load, **delays, **lags})


def cluster_sample(load, flows):
    shares = {f"share:{flow}": round(load / 2 / len(flows), 3) for flow in flows}
    return sample({"utilization": load / 2, "busy": load, **shares}, {"units": 2, "memory_bytes:0": 2e8 * load})


def add_week(project, flows):
    """Every flow has been busy all week, more by day than by night."""
    per_day = 86400 // STEP_SECONDS
    loads = [round(1 + 0.6 * math.sin(2 * math.pi * step / per_day), 3) for step in range(per_day)]
    usual = list(map(flow_sample, loads))
    days = {f"flow:{flow}": usual for flow in flows}
    days["cluster:default"] = [cluster_sample(load, flows) for load in loads]
    days["cluster:default"][100] = json.dumps({"counts": {"crashes": 1}})
    days["coordinator"] = [sample({"seconds": 1}, {})] * per_day
    now = int(time.time()) // STEP_SECONDS
    rows = (
        (subject, step * STEP_SECONDS * 1000, day[step % per_day])
        for subject, day in sorted(days.items())
        for step in range(now - 7 * per_day, now)
    )
    with contextlib.closing(sqlite3.connect(project.folder / ".freshet/control.db")) as database, database:
        database.executemany("INSERT INTO freshet_log VALUES ('coarse', ?, ?, ?)", rows)
        known = json.dumps({"first_seen": "2020-01-01T00:00:00Z"})
        database.executemany("INSERT INTO freshet_state VALUES ('flow', ?, ?)", [(flow, known) for flow in flows])
