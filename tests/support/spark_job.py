"""A Spark that reads Kafka, in a process of its own: a process has one JVM, whose libraries are fixed at its start."""

import contextlib
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

from tests.support.spark import SMALL_SPARK

POSTGRES_DRIVER = "org.postgresql:postgresql:42.7.7"


def session():
    from pyspark.sql import SparkSession  # Importing it takes a second.

    return SparkSession.getActiveSession()


def start(folder, settings):
    from bench.spark import LIBRARIES
    from tools.spark import start_spark

    os.chdir(folder)
    start_spark(folder, (*LIBRARIES, POSTGRES_DRIVER), SMALL_SPARK | settings)


def job(code):
    exec(code, {"spark": session()})


def query(sql):
    return [tuple(row) for row in session().sql(sql).collect()]


@contextlib.contextmanager
def running_spark(folder, settings):
    """Gives a function that runs a `job` in Python or a `query` in SQL, in `folder`."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), start, (folder, settings)) as process:
        yield lambda kind, text: process.submit({"job": job, "query": query}[kind], text).result()
