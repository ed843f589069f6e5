import contextlib

import pytest

from tests.support import feeds
from tests.support.clouds import CLOUDS, pyiceberg_properties
from tests.support.databases import MySqlDatabase, PostgresDatabase
from tests.support.offline import cut_off
from tests.support.project import Project
from tests.support.spark import SMALL_SPARK, Spark
from tools.servers.apicurio import running_apicurio
from tools.servers.azurite import running_azurite
from tools.servers.fake_gcs import running_fake_gcs
from tools.servers.hive import running_hive
from tools.servers.iceberg_rest import running_iceberg_rest
from tools.servers.kafka import running_broker
from tools.servers.kinesalite import running_kinesalite
from tools.servers.minio import running_minio
from tools.servers.moto import running_moto
from tools.servers.mysql import FOLLOWABLE, running_mysql
from tools.servers.postgres import running_postgres

# `--quick` runs the files test_NAME.py of these names, without their tests that need a server.
QUICK = (
    "api",
    "cases",
    "check",
    "commands",
    "docs",
    "editing",
    "field_ids",
    "foreign_rows",
    "formats",
    "pipelines",
    "plan",
    "side_files",
)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the tests for daily work")
    parser.addoption("--slow", action="store_true", help="only the tests marked `slow`, which no other run includes")


def pytest_collection_modifyitems(config, items):
    def is_quick(item):
        return item.path.stem.removeprefix("test_") in QUICK and not item.get_closest_marker("xdist_group")

    def is_wanted(item):
        is_slow = item.get_closest_marker("slow") is not None
        return is_slow == config.getoption("--slow") and (is_quick(item) or not config.getoption("--quick"))

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    with cut_off(tmp_path_factory.mktemp("no-credentials")):
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    with running_broker(tmp_path_factory.mktemp("kafka")) as running:
        yield running


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with running_minio(tmp_path_factory.mktemp("minio")) as running:
        yield running


@pytest.fixture(scope="session")
def moto(tmp_path_factory):
    with running_moto(tmp_path_factory.mktemp("moto")) as running:
        yield running


@pytest.fixture(scope="session")
def kinesis(tmp_path_factory):
    with running_kinesalite(tmp_path_factory.mktemp("kinesalite")) as running:
        yield running


@pytest.fixture(scope="session")
def gcs(tmp_path_factory):
    with running_fake_gcs(tmp_path_factory.mktemp("fake_gcs")) as running:
        yield running


@pytest.fixture(scope="session")
def azure(tmp_path_factory):
    with running_azurite(tmp_path_factory.mktemp("azurite")) as running:
        yield running


@pytest.fixture(params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in CLOUDS])
def cloud(request, project):
    """A `feeds.Files` in a new bucket of each cloud in turn."""
    server = request.getfixturevalue(request.param)
    project.store_properties = pyiceberg_properties(request.param, server)
    return CLOUDS[request.param](server)


@pytest.fixture
def bucket(s3, project):
    """A `feeds.Files` in a new bucket on S3."""
    project.store_properties = s3.pyiceberg_properties
    return feeds.s3_files(s3)


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    with running_apicurio(tmp_path_factory.mktemp("apicurio")) as running:
        yield running


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with running_postgres(tmp_path_factory.mktemp("postgres")) as running:
        yield running


def versions(group, usual, slow):
    """A fixture's parameters for two versions of a server, each named after its file in tools/.

    All tests of the `group` run in one process, so that the server starts once.
    """
    marks = {usual: [], slow: [pytest.mark.slow]}
    return [pytest.param(name, marks=[pytest.mark.xdist_group(group), *own]) for name, own in marks.items()]


@pytest.fixture(scope="session", params=versions("postgres-source", "postgres", slow="postgres-14"))
def postgres_source(request, tmp_path_factory):
    """A server of its own, because tests stop it and change its settings."""
    with running_postgres(tmp_path_factory.mktemp("postgres"), request.param) as running:
        yield running


@pytest.fixture(scope="session", params=versions("mysql-source", "mysql-8", slow="mysql"))
def mysql_source(request, tmp_path_factory):
    with running_mysql(tmp_path_factory.mktemp("mysql"), *FOLLOWABLE, environment=request.param) as running:
        yield running


@pytest.fixture
def pg(postgres_source, project):
    with contextlib.closing(PostgresDatabase(postgres_source, project)) as database:
        yield database


@pytest.fixture
def mysql(mysql_source, project):
    with contextlib.closing(MySqlDatabase(mysql_source, project)) as database:
        yield database


@pytest.fixture(scope="session")
def hive(tmp_path_factory):
    with running_hive(tmp_path_factory.mktemp("hive")) as running:
        yield running


@pytest.fixture(scope="session")
def rest(tmp_path_factory, s3):
    with running_iceberg_rest(tmp_path_factory.mktemp("rest"), s3) as running:
        yield running


@pytest.fixture(scope="session")
def spark_session(tmp_path_factory):
    from tools.spark import ICEBERG, SQLITE, start_spark  # Importing it takes a second.

    spark = start_spark(tmp_path_factory.mktemp("spark"), (ICEBERG, SQLITE), SMALL_SPARK)
    yield spark
    spark.stop()


@pytest.fixture
def spark(spark_session, project):
    return Spark(spark_session, project)
