"""Measures Freshet against its peers, in the same run on the same cores. docs/performance.md has the method."""

import argparse
import os
import tempfile
from pathlib import Path

from bench import workload
from bench.changes import changed_aggregate, changed_join
from bench.clusters import coordinator, ray, units
from bench.databases import database_copy, database_latency, database_stream, database_tables, database_transaction
from bench.families import idle_members, routing
from bench.files import files, gzipped, one_gzip, steps
from bench.folders import growing_schema, idle_folder
from bench.formats import avro, csv, parquet
from bench.idle import idle, idle_kafka
from bench.kafka import kafka
from bench.kinesis import kinesis
from bench.latency import latency, latency_on_s3
from bench.memory import memory
from bench.mirrors import mirrors
from bench.object_storage import requests, small_commits_on_s3
from bench.partitions import partitioned_upserts, wide_partitions
from bench.pipelines import aggregates, lookups
from bench.rewinding import rewind
from bench.shapes import logs, sparse
from bench.upserts import upserts
from tools.servers.shared import CACHE

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(files, gzipped, one_gzip, sparse, logs, csv, parquet, steps, growing_schema, idle_folder),
        *(memory, kafka, avro, upserts, mirrors, routing, idle_members),
        *(aggregates, changed_aggregate, changed_join, lookups, latency, idle, idle_kafka, units, ray, coordinator),
        *(requests, small_commits_on_s3, latency_on_s3, partitioned_upserts, wide_partitions, rewind, kinesis),
        *(database_copy, database_stream, database_latency, database_transaction, database_tables),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}; default: all")
    parser.add_argument("--events", type=int, default=2_000_000)
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"no benchmark named {', '.join(sorted(unknown))}")

    events = workload.events(arguments.events)
    size = workload.size_of(events)
    cores = len(os.sched_getaffinity(0))
    print(f"{arguments.events:,} events, {size / 1e9:.2f} GB, {cores} cores; medians of {arguments.runs} runs")
    for name in arguments.names or BENCHMARKS:
        print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory(dir=CACHE, prefix="bench-") as work:
            BENCHMARKS[name](events, Path(work), arguments.runs)


main()
