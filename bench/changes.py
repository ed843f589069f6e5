"""What a few changes to a large table with a key cost the flows that follow it."""

import functools
import itertools
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from bench import subject
from bench.measure import MIB, Sample, at_least, at_most, in_turn, require_same
from bench.workload import count_of
from tools.engines import duckdb_with_iceberg

WARM_UP = 2
CHANGES = 10_000
CHANGED_MATCHES = 100
ORDERS_OF_A_CUSTOMER = 10
REVENUE = "select country, sum(total) as revenue, max(total) as largest from {} group by country"
ROUNDED = "select list((country, round(revenue, 2), largest) order by country)::text from ({})"


def write_rows(path: Path, select: str) -> None:
    duckdb_with_iceberg().execute(f"copy ({select}) to '{path}'")


def orders(ids: str, rows: int, version: int) -> str:
    """Each version gives an order another country and total."""
    values = f"hash(id, {version}) % 200 as number, hash({version}, id) % 100000 / 100 as total"
    customer = f"id % {rows // ORDERS_OF_A_CUSTOMER} as customer"
    return f"select id, {customer}, 'c' || number as country, total from (select id, {values} from {ids} t(id))"


def customers(ids: str, version: int) -> str:
    return f"select id, 'tier ' || (hash(id, {version}) % 1000) as tier from {ids} t(id)"


def make_project(folder: Path, rows: int, reader: dict[str, object]) -> None:
    """`events` is the flow that is timed. With `every: 1d`, the flows sync only when the benchmark asks."""
    for name in ("orders", "customers"):
        (folder / name).mkdir(parents=True)
    write_rows(folder / "orders/000.parquet", orders(f"range({rows})", rows, 0))
    write_rows(folder / "customers/000.parquet", customers(f"range({rows // ORDERS_OF_A_CUSTOMER})", 0))
    flows: dict[str, dict[str, object]] = {
        name: {"from": {"files": f"./{name}"}, "to": {"table": f"bench.{name}", "key": "id"}}
        for name in ("orders", "customers")
    }
    flows["events"] = {"from": {"flow": "orders"}, "to": {"table": "bench.events"}, **reader}
    subject.write_config(folder, {"flows": {name: flow | {"every": "1d"} for name, flow in flows.items()}})
    started = time.perf_counter()
    subprocess.run([subject.FRESHET, "-C", folder, "run", "--once"], check=True, capture_output=True)
    ledger = sum(path.stat().st_size for path in folder.glob("lake/side-files/bench/events/ledger-*"))
    print(f"  {rows:,} rows: loaded in {time.perf_counter() - started:.0f} s, with {ledger / MIB:.0f} MiB of ledger")


def changing(folder: Path, flow: str, select: Callable[[int], str], sync: Callable[[], Sample]) -> Callable[[], Sample]:
    versions = itertools.count(1)

    def one_round() -> Sample:
        version = next(versions)
        write_rows(folder / f"{flow}/{version:03}.parquet", select(version))
        subprocess.run([subject.FRESHET, "-C", folder, "sync", flow], check=True, capture_output=True)
        return sync()

    return one_round


def at_two_sizes(
    work: Path, runs: int, flow: str, select: Callable[[int, int], str], sizes: list[int], **peers: Callable[[], Sample]
) -> list[Sample]:
    with subject.serving(work / str(sizes[0])) as small, subject.serving(work / str(sizes[1])) as large:
        rounds = {
            f"Freshet, {rows:,} rows": changing(work / str(rows), flow, functools.partial(select, rows), sync)
            for rows, sync in zip(sizes, (small, large), strict=True)
        }
        for _, run in itertools.product(range(WARM_UP), [*rounds.values(), *peers.values()]):
            run()
        samples = list(in_turn(runs, rounds | peers).values())
    at_most("time at ten times the table", samples[1].wall / samples[0].wall, 2)
    return samples


def sizes_for(events: Path) -> list[int]:
    rows = count_of(events)
    return [rows, 10 * rows]


def changed_aggregate(events: Path, work: Path, runs: int) -> None:
    """An aggregate with sum and max, after 10,000 evenly spread changes to its input"""
    sizes = sizes_for(events)
    for rows in sizes:
        make_project(work / str(rows), rows, {"aggregate": REVENUE.format("input")})
    database = duckdb_with_iceberg()
    anew = REVENUE.format(subject.table(work / str(sizes[1]), "orders"))

    def compute_anew() -> Sample:
        wall, cpu = time.perf_counter(), time.process_time()
        database.execute(anew).fetchall()
        return Sample(time.perf_counter() - wall, time.process_time() - cpu, 0)

    def changes(rows: int, version: int) -> str:
        return orders(f"range({version}, {rows}, {rows // CHANGES})", rows, version)

    _, ours, peer = at_two_sizes(work, runs, "orders", changes, sizes, DuckDB=compute_anew)
    at_least("speed against DuckDB computing it anew", peer.wall / ours.wall, 1)
    queries = {"Freshet": f"from {subject.table(work / str(sizes[1]))}", "DuckDB": anew}
    require_same({name: database.execute(ROUNDED.format(query)).fetchone() for name, query in queries.items()})


def changed_join(events: Path, work: Path, runs: int) -> None:
    """A join to a flow, after 100 matches have changed that have ten rows each"""
    sizes = sizes_for(events)
    for rows in sizes:
        make_project(work / str(rows), rows, {"join": {"buyer": {"flow": "customers", "using": "customer"}}})

    def changes(rows: int, version: int) -> str:
        count = rows // ORDERS_OF_A_CUSTOMER
        return customers(f"range({version}, {count}, {count // CHANGED_MATCHES})", version)

    at_two_sizes(work, runs, "customers", changes, sizes)
    folder = work / str(sizes[0])
    left, right = (subject.table(folder, name) for name in ("orders", "customers"))
    queries = {
        "Freshet": f"select sum(hash(id, buyer.tier)) from {subject.table(folder)}",
        "DuckDB": f"select sum(hash(o.id, tier)) from {left} o join {right} c on c.id = customer",
    }
    require_same({name: duckdb_with_iceberg().execute(query).fetchone() for name, query in queries.items()})
