"""Following PostgreSQL. The server shares the cores, and its CPU is shown apart."""

import contextlib
import dataclasses
import json
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from bench import subject
from bench.database_peers import debezium_peer, duckdb_peer, recvlogical_peer
from bench.measure import MIB, Sample, at_least, at_most, cpu_with_children, in_turn, parquet_bytes, require_same
from tools.engines import duckdb_with_iceberg
from tools.servers.postgres import USER, Postgres, running_postgres

COPIED_ROWS = 2_000_000
INSERTS, UPDATES, DELETES = 500_000, 350_000, 150_000
TRANSACTION_ROWS = 5_000_000
TABLES, ACTIVE_TABLES = 500, 25

COLUMNS = """(id bigint primary key, customer int, total numeric(12,2), weight float8, paid bool, status text,
              note text, placed_at timestamptz)"""
ROWS = """select n, hashint8(n) % 100000, abs(hashint8(n + 1)) % 100000 / 100.0, abs(hashint8(n + 2)) / 7e6::float8,
                 n % 3 = 0, (array['new', 'paid', 'sent', 'returned'])[1 + abs(hashint8(n + 3)) % 4], md5(n::text),
                 timestamptz '2026-01-01Z' + n * interval '1.000001 s'
          from generate_series({}::bigint, {}) n"""
FINGERPRINT = "select count(*), sum(id)::bigint, sum(total)::text, count(distinct note) from {}"


def url_of(server: Postgres) -> str:
    return f"postgresql://{USER}@127.0.0.1:{server.port}/postgres"


def define_family(folder: Path, server: Postgres, **options: object) -> None:
    subject.empty_folder(folder)
    family = {"from": {"postgres": "public.*"}, "to": {"table": "bench.{table}"}, **options}
    project = {"connections": {"source": {"type": "postgres", "url": url_of(server)}}, "flows": {"events": family}}
    subject.write_config(folder, project)


def sync(folder: Path) -> Sample:
    return dataclasses.replace(subject.sync_all(folder), output=parquet_bytes(folder / "lake/bench"))


def with_server_cpu(runs: int, server: Postgres, contestants: dict[str, Callable[[], Sample]]) -> list[Sample]:
    process = psutil.Process(server.process.process.pid)
    spent: dict[str, list[float]] = {name: [] for name in contestants}

    def watched(name: str) -> Callable[[], Sample]:
        def run() -> Sample:
            before = cpu_with_children(process)
            sample = contestants[name]()
            spent[name].append(cpu_with_children(process) - before)
            return sample

        return run

    medians = in_turn(runs, {name: watched(name) for name in contestants})
    print(
        "  the server's CPU:", ", ".join(f"{statistics.median(each):.2f} s for {name}" for name, each in spent.items())
    )
    return list(medians.values())


def require_equal_to_source(server: Postgres, folder: Path) -> None:
    found = duckdb_with_iceberg().execute(FINGERPRINT.format(subject.table(folder))).fetchall()[0]
    require_same({"Freshet": "|".join(map(str, found)), "PostgreSQL": server.run(FINGERPRINT.format("events")).strip()})


@contextlib.contextmanager
def server_with_table(work: Path) -> Iterator[Postgres]:
    with running_postgres(work) as server:
        server.run("alter system set autovacuum = off; alter system set max_wal_size = '8GB'; select pg_reload_conf()")
        server.run(f"create table events {COLUMNS}")
        yield server


def database_copy(_events: Path, work: Path, runs: int) -> None:
    """A table of 2 million rows and 8 columns, to a committed table, against DuckDB to bare Parquet"""
    with server_with_table(work) as server:
        server.run(f"insert into events {ROWS.format(1, COPIED_ROWS)}; vacuum analyze events")

        def copy() -> Sample:
            define_family(work / "freshet", server)
            return sync(work / "freshet")

        own, peer = with_server_cpu(
            runs, server, {"Freshet": copy, "DuckDB": lambda: duckdb_peer(url_of(server), work)}
        )
        require_equal_to_source(server, work / "freshet")
    at_least("rows per CPU-second against DuckDB", peer.cpu / own.cpu, 1)


def write_mixed_changes(server: Postgres) -> int:
    """Runs 10,000 transactions, with updates and deletes spread over all rows so far. Returns how many rows changed."""
    count = 10_000
    inserts, updates, deletes = INSERTS // count, UPDATES // count, DELETES // count
    some = f"any(array(select 1 + (random() * t * {inserts})::bigint from generate_series(1, {{}})))"
    server.run(f"""select setseed(0); do $$ begin for t in 0..{count - 1} loop
        insert into events {ROWS.format(f"(t * {inserts} + 1)", f"(t + 1) * {inserts}")};
        update events set total = total + 1, status = 'changed' where id = {some.format(updates)};
        delete from events where id = {some.format(deletes)};
        commit; end loop; end $$; select pg_stat_force_next_flush()""")
    return int(server.run("select n_tup_ins + n_tup_upd + n_tup_del from pg_stat_user_tables"))


def database_stream(_events: Path, work: Path, runs: int) -> None:
    """About a million inserts, updates and deletes, against Debezium on Kafka Connect, and against pg_recvlogical"""
    with server_with_table(work) as server:
        folder = work / "freshet"
        define_family(folder, server)
        sync(folder)
        shutil.copytree(folder, work / "before")
        slot = server.run("select slot_name from pg_replication_slots").strip()
        server.run(f"select pg_copy_logical_replication_slot('{slot}', 'before')")
        changes = write_mixed_changes(server)
        print(f"  {changes:,} changes")
        end = server.run("select pg_current_wal_flush_lsn()").strip()

        def reset_slot(name: str) -> str:
            while server.run(f"select 1 from pg_replication_slots where slot_name = '{name}' and active"):
                time.sleep(0.05)
            server.run(
                f"select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = '{name}'"
            )
            server.run(f"select pg_copy_logical_replication_slot('before', '{name}')")
            return name

        def follow() -> Sample:
            reset_slot(slot)
            shutil.rmtree(folder)
            shutil.copytree(work / "before", folder)
            return sync(folder)

        with debezium_peer(work, server, publication=slot, changes=changes) as debezium:
            debezium(reset_slot("warming"))
            own, bare, java = with_server_cpu(
                min(runs, 3),
                server,
                {
                    "Freshet": follow,
                    "pg_recvlogical": lambda: recvlogical_peer(server, url_of(server), reset_slot("bare"), slot, end),
                    "Debezium, warm, to Kafka": lambda: debezium(reset_slot("debezium")),
                },
            )
        require_equal_to_source(server, folder)
    at_least("changes per CPU-second against Debezium", java.cpu / own.cpu, 8)
    at_most("wall time against pg_recvlogical", own.wall / bare.wall, 1.2)


def database_transaction(_events: Path, work: Path, _runs: int) -> None:
    """One transaction of 5 million rows"""
    with server_with_table(work) as server:
        define_family(work / "freshet", server)
        sync(work / "freshet")
        server.run(f"insert into events {ROWS.format(1, TRANSACTION_ROWS)}")
        (own,) = with_server_cpu(1, server, {"Freshet": lambda: sync(work / "freshet")})
        require_equal_to_source(server, work / "freshet")
    at_most("the largest process", own.memory / MIB, 512, " MiB")


def rows_committed(folder: Path) -> int:
    metadata = folder / "lake/bench/events/metadata"
    newest = json.loads((metadata / f"{(metadata / 'version-hint.text').read_text()}.metadata.json").read_text())
    return max(int(snapshot["summary"]["total-records"]) for snapshot in newest["snapshots"])


@contextlib.contextmanager
def writing(server: Postgres) -> Iterator[Callable[[str], float]]:
    """Gives a function that runs SQL on one connection, and returns the time when it had committed."""
    with subprocess.Popen(server.client(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:

        def run(sql: str) -> float:
            print(f"{sql}; select 'done';", file=client.stdin, flush=True)
            if client.stdout is None or not client.stdout.readline():
                sys.exit("psql has ended")
            return time.monotonic()

        yield run


def database_latency(_events: Path, work: Path, _runs: int) -> None:
    """From a commit to readable, with `every: 1s` and 20 transactions of 100 rows a second"""
    transactions, each = 600, 100
    committed: list[float] = []
    readable: list[float] = []
    with server_with_table(work) as server, writing(server) as run:
        define_family(work / "freshet", server, every="1s")

        def write() -> None:
            for number in range(transactions):
                committed.append(run(f"insert into events {ROWS.format(number * each + 1, (number + 1) * each)}"))
                time.sleep(0.05)

        with subject.serving(work / "freshet"):
            threading.Thread(target=write).start()
            while len(readable) < transactions:
                time.sleep(0.02)
                arrived = rows_committed(work / "freshet") // each
                readable += [time.monotonic()] * (arrived - len(readable))
    delays = [seen - done for seen, done in zip(readable, committed, strict=True)]
    print(f"  median: {statistics.median(delays):.2f} s")
    at_most("99th percentile", statistics.quantiles(delays, n=100)[98], 2, " s")


def database_tables(_events: Path, work: Path, _runs: int) -> None:
    """500 tables, of which 25 each get 10 rows a second, at `every: 10s`"""
    seconds = 60
    folder = work / "freshet"
    with running_postgres(work) as server, writing(server) as run:
        server.run("".join(f"create table t{number} {COLUMNS};" for number in range(TABLES)))
        define_family(folder, server, every="10s")
        print(f"  the first copy takes {sync(folder).wall:.1f} s")
        with subject.serving(folder):
            processes = (subject.process_of(folder), psutil.Process(server.process.process.pid))
            before, began = [cpu_with_children(process) for process in processes], time.monotonic()
            for second in range(seconds):
                rows = ROWS.format(10 * second + 1, 10 * second + 10)
                run(";".join(f"insert into t{number} {rows}" for number in range(ACTIVE_TABLES)))
                time.sleep(1)
            elapsed = time.monotonic() - began
            after = [cpu_with_children(process) for process in processes]
    shares = [(end - start) / elapsed for start, end in zip(before, after, strict=True)]
    print(f"  the server, with its writers: {shares[1]:.2f} cores")
    at_most("Freshet", shares[0], 0.2, " cores")
