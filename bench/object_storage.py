"""What a sync costs on S3, behind 30 ms: its requests, how many of them wait for one another, and its time."""

import contextlib
import itertools
import json
import random
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from confluent_kafka import Producer
from pyspark.sql import functions

from bench import subject
from bench.measure import at_least, at_most, require_same
from bench.spark import LIBRARIES
from tools.engines import iceberg_catalog
from tools.servers.aws import S3
from tools.servers.kafka import running_broker
from tools.servers.minio import running_minio
from tools.servers.shared import http
from tools.servers.slow_store import DELAY_SECONDS, SlowStore, depth, slow_store
from tools.spark import SQLITE, start_spark

ROUNDS = 12
MIRRORED = {"formats": ["iceberg", "delta", "hudi"]}
Record = dict[str, Any]


@dataclass(frozen=True)
class Cost:
    requests: int
    deep: int  # The longest chain of requests in which each began after the last had ended.
    seconds: float


class Bucket:
    """A running server whose lake and source are in one new bucket, behind the proxy."""

    def __init__(self, s3: S3, proxy: SlowStore, folder: Path) -> None:
        self.s3, self.proxy, self.folder = s3, proxy, folder
        self.name = s3.create_bucket()
        self.numbers = itertools.count()

    def put(self, records: Iterable[Record]) -> None:
        body = "".join(json.dumps(record) + "\n" for record in records).encode()
        self.s3.client.put_object(Bucket=self.name, Key=f"in/{next(self.numbers):06}.jsonl", Body=body)

    def sync(self) -> Cost:
        address = subject.address_of(self.folder)
        token = (self.folder / ".freshet/coordinator.lock").read_text().split()[-1]
        self.proxy.take_requests()
        began = time.perf_counter()
        http("POST", f"{address}/api/v1/flows/events/sync", headers={"Authorization": f"Bearer {token}"})
        seconds = time.perf_counter() - began
        requests = [each for each in self.proxy.take_requests() if "tasks-cache" not in each.path]
        return Cost(len(requests), depth(requests), seconds)

    def feed(self, records: Iterable[Record]) -> Cost:
        self.put(records)
        return self.sync()

    def rows(self) -> list[Record]:
        catalog = iceberg_catalog(self.folder, **self.s3.pyiceberg_properties)
        return list(catalog.load_table("bench.events").scan().to_arrow().to_pylist())


@contextlib.contextmanager
def served(s3: S3, proxy: SlowStore, work: Path, flow: Record, **connections: object) -> Iterator[Bucket]:
    bucket = Bucket(s3, proxy, work / "freshet")
    subject.new_project(
        bucket.folder,
        {"from": {"files": f"s3://{bucket.name}/in"}, "every": "1h", **flow},
        connections={"aws": s3.connection | {"endpoint": proxy.url}, **connections},
        lake={"path": f"s3://{bucket.name}/lake", "catalog": "embedded"},
        clusters={"default": {"min_units": 2, "max_units": 2}},
    )
    with subject.serving(bucket.folder):
        yield bucket


def records(ids: Iterable[int], version: int, partitions: int = 1) -> list[Record]:
    return [{"id": each, "v": version, "part": each % partitions, "note": f"note {each} {version}"} for each in ids]


def median(costs: list[Cost]) -> Cost:
    return Cost(*(statistics.median_high(vars(cost)[name] for cost in costs) for name in Cost.__annotations__))


def report(what: str, cost: Cost, requests: int | None = None, deep: int | None = None) -> None:
    print(f"  {what}: {cost.requests} requests, {cost.deep} deep, {cost.seconds:.2f} s")
    if requests is not None:
        at_most("  requests", cost.requests, requests, "")
    if deep is not None:
        at_most("  deep", cost.deep, deep, "")


def small_commits(bucket: Bucket, is_keyed: bool, rounds: int = ROUNDS) -> list[Cost]:
    chance = random.Random(1)
    bucket.feed(records(range(1000), 0))
    ids = (chance.sample(range(1000), 100) if is_keyed else range(100) for _ in range(rounds))
    costs = [bucket.feed(records(each, version)) for version, each in enumerate(ids, 1)]
    require_rows(bucket, 1000 if is_keyed else 1000 + 100 * rounds)
    return costs


def require_rows(bucket: Bucket, count: int) -> None:
    if (found := len(bucket.rows())) != count:
        raise RuntimeError(f"the table has {found} rows, and should have {count}")


def requests(_events: Path, work: Path, _runs: int) -> None:
    """Syncs of a running server, with the source and the lake on S3 behind 30 ms"""
    with running_minio(work) as s3, slow_store(s3.endpoint, DELAY_SECONDS) as proxy:
        for name, to, most, deepest in [("appended", {}, 12, 7), ("upserted", {"key": "id"}, 16, 9)]:
            with served(s3, proxy, work, {"to": to}) as bucket:
                plain = median(small_commits(bucket, bool(to)))
                report(f"100 rows {name}", plain, most, deepest)
                report("an idle sync", bucket.sync(), 1)
            with served(s3, proxy, work, {"to": to | MIRRORED}) as bucket:
                report(
                    f"100 rows {name}, with Delta and Hudi",
                    median(small_commits(bucket, bool(to))),
                    deep=plain.deep + 3,
                )

        with served(s3, proxy, work, {"to": {"key": "id", "partition_by": "part"}}) as bucket:
            chance = random.Random(1)
            bucket.feed(records(range(30_000), 0, 30))
            costs = [bucket.feed(records(chance.sample(range(30_000), 3000), v, 30)) for v in range(1, ROUNDS + 1)]
            require_rows(bucket, 30_000)
            print("  3,000 upserts over 30 partitions:")
            at_most("  requests on average", statistics.mean(cost.requests for cost in costs), 150, "")
            at_most("  the slowest commit", max(cost.seconds for cost in costs), 3, " s")

        with served(s3, proxy, work, {}) as bucket:
            costs = small_commits(bucket, False, rounds=130)
            report(
                "the deepest of 130 syncs, which expires snapshots",
                max(costs, key=lambda cost: cost.deep),
                deep=median(costs).deep + 10,
            )

        with served(s3, proxy, work, {}) as bucket, ThreadPoolExecutor(4) as pool:
            bucket.feed(records([0], 0))
            list(pool.map(bucket.put, (records([number], 0) for number in range(1000))))
            report("1,000 small objects", bucket.sync(), deep=50)
            require_rows(bucket, 1001)

        with served(s3, proxy, work, {"to": {"partition_by": "part"}}) as bucket:
            cost = median([bucket.feed(records(range(3000), version, 300)) for version in range(5)])
            report("an append to 300 partitions", cost)
            at_most("  time", cost.seconds, 2, " s")
            require_rows(bucket, 15_000)


def small_commits_on_s3(_events: Path, work: Path, runs: int) -> None:
    """Commits of 100 rows from Kafka to S3 behind 30 ms, against Spark Structured Streaming and its MERGE"""
    with running_minio(work) as s3, slow_store(s3.endpoint, DELAY_SECONDS) as proxy, running_broker(work) as broker:
        catalog = {
            "": "org.apache.iceberg.spark.SparkCatalog",
            ".type": "jdbc",
            ".uri": f"jdbc:sqlite:{work}/spark.db",
            ".warehouse": f"s3://{s3.create_bucket()}",
            ".io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
            ".s3.endpoint": proxy.url,
            ".s3.path-style-access": "true",
            ".s3.access-key-id": s3.access_key,
            ".s3.secret-access-key": s3.secret_key,
            ".client.region": s3.region,
        }
        settings = {f"spark.sql.catalog.lake{name}": value for name, value in catalog.items()}
        settings |= {"spark.driver.memory": "4g", "spark.sql.shuffle.partitions": "2"}
        spark = start_spark(work, (*LIBRARIES, SQLITE, "org.apache.iceberg:iceberg-aws-bundle:1.12.0"), settings)
        producer = Producer({"bootstrap.servers": broker.servers})
        columns = "id long, v long, part long, note string"

        def merge_into(table: str) -> Callable[[Any, int], None]:
            def merge(batch: Any, _number: int) -> None:
                batch.createOrReplaceTempView("input")
                clauses = "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
                batch.sparkSession.sql(f"MERGE INTO {table} t USING input s ON t.id = s.id {clauses}")

            return merge

        def commit(topic: str, batch: list[Record], wait: Callable[[], object]) -> float:
            for record in batch:
                producer.produce(topic, json.dumps(record).encode())
            producer.flush()
            began = time.perf_counter()
            wait()
            return time.perf_counter() - began

        for name, to in [("appends", {}), ("upserts", {"key": "id"})]:
            ours, theirs, table = broker.create_topic(1), broker.create_topic(1), f"lake.bench.{name}"
            spark.sql(
                f"CREATE TABLE {table} ({columns}) USING iceberg TBLPROPERTIES ('write.merge.mode'='merge-on-read')"
            )
            source = {"kafka.bootstrap.servers": broker.servers, "subscribe": theirs, "startingOffsets": "earliest"}
            messages = spark.readStream.format("kafka").options(**source).load()
            rows = messages.select(functions.from_json(messages.value.cast("string"), columns).alias("e")).select("e.*")
            # In Spark's favour, its checkpoint is on the local disk.
            writer = rows.writeStream.option("checkpointLocation", str(work / name))
            query = writer.foreachBatch(merge_into(table)).start() if to else writer.format("iceberg").toTable(table)
            kafka = {"type": "kafka", "servers": broker.servers}
            with served(s3, proxy, work, {"from": {"kafka": ours}, "to": to}, broker=kafka) as bucket:
                chance = random.Random(1)
                batches = [records(chance.sample(range(1000), 100), version) for version in range(5 + runs)]
                times = [
                    (commit(ours, each, bucket.sync), commit(theirs, each, query.processAllAvailable))
                    for each in batches
                ]
                query.stop()
                spark.sql(f"REFRESH TABLE {table}")
                found = {"Freshet": bucket.rows(), "Spark": spark.table(table).collect()}
                require_same(
                    {engine: tuple(sorted((row["id"], row["v"]) for row in each)) for engine, each in found.items()}
                )
            own, peer = (statistics.median(each) for each in zip(*times[5:], strict=True))
            print(f"  {name}: Freshet {own:.2f} s, Spark {spark.version} {peer:.2f} s")
            at_least(f"{name} against Spark", peer / own, 5)
        spark.stop()
