"""Spark as a peer: one JVM that stays warm between runs."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from pyspark.sql import functions

from bench.measure import Sample, own_cpu, parquet_bytes
from bench.workload import SPARK_SCHEMA
from tools.spark import ICEBERG, start_spark

LIBRARIES = (
    ICEBERG,
    "org.apache.spark:spark-sql-kafka-0-10_2.13:4.1.1",
    "org.apache.spark:spark-token-provider-kafka-0-10_2.13:4.1.1",
    "org.apache.kafka:kafka-clients:4.1.1",
    "org.apache.commons:commons-pool2:2.12.1",
)


class Spark:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.tables_made = 0
        settings = {
            "spark.driver.memory": "4g",
            "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
            "spark.sql.shuffle.partitions": str(len(os.sched_getaffinity(0))),
            "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
            "spark.sql.catalog.lake.type": "hadoop",
            "spark.sql.catalog.lake.warehouse": str(folder),
        }
        self.session = start_spark(folder, LIBRARIES, settings)
        self.jvm = psutil.Process(self.session.sparkContext._gateway.proc.pid)

    @property
    def last_table(self) -> Path:
        return self.folder / f"bench/events{self.tables_made}"

    def new_table(self, properties: str = "") -> str:
        self.tables_made += 1
        table = f"lake.bench.events{self.tables_made}"
        compression = "'write.parquet.compression-codec'='zstd', 'write.parquet.compression-level'='1'"
        self.session.sql(
            f"CREATE TABLE {table} ({SPARK_SCHEMA}) USING iceberg TBLPROPERTIES ({compression}{properties})"
        )
        return table

    def timed(self, work: Callable[[], object]) -> Sample:
        wall, cpu = time.perf_counter(), own_cpu(self.jvm)
        work()
        wall, cpu = time.perf_counter() - wall, own_cpu(self.jvm) - cpu
        return Sample(wall, cpu, self.jvm.memory_info().rss, parquet_bytes(self.last_table))

    def with_json(self, path: Path, statement: str) -> Sample:
        """The statement reads the files as `input`."""
        self.session.read.schema(SPARK_SCHEMA).json(str(path)).createOrReplaceTempView("input")
        return self.timed(lambda: self.session.sql(statement))

    def ingest(self, servers: str, topic: str) -> Sample:
        table = self.new_table()
        source = {"kafka.bootstrap.servers": servers, "subscribe": topic, "startingOffsets": "earliest"}
        messages = self.session.readStream.format("kafka").options(**source).load()
        rows = messages.select(functions.from_json(messages.value.cast("string"), SPARK_SCHEMA).alias("e")).select(
            "e.*"
        )
        writer = rows.writeStream.format("iceberg").trigger(availableNow=True)
        writer = writer.option("checkpointLocation", str(self.folder / f"checkpoint{self.tables_made}"))
        return self.timed(lambda: writer.toTable(table).awaitTermination())
