"""The guides, and the worked examples of the other pages, print what they show."""

import contextlib
import shutil

import pyarrow
import pytest
from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from pyiceberg.catalog import load_catalog

from bench.connect import running_connect
from tests.support.project import ROOT, wait_until
from tests.support.settings import sql_name
from tests.support.spark_job import running_spark
from tests.support.walkthrough import Walkthrough, matches
from tools.servers.moto import running_moto
from tools.servers.shared import fresh_name

NEED_NO_SERVER = [
    "guides/bronze-silver-gold.md",
    "guides/repairing-an-hour.md",
    "changes.md",
    "families.md",
    "maintenance.md",
    "mirrors.md",
    "pipelines.md",
    "tables.md",
    "transforms.md",
    "upserts.md",
]
KAFKA_TO_S3 = "guides/kafka-to-s3-and-glue.md"
DATABASE = "guides/a-database-to-the-lake.md"
LATE_TABLE = "guides/a-late-table.md"
MOVING = "guides/moving-from-spark-or-kafka-connect.md"


@pytest.fixture
def reader(project):
    return Walkthrough(project)


@pytest.fixture
def glue(tmp_path):
    """A catalog without the tables of other tests."""
    with running_moto(tmp_path) as running:
        yield running


def wait_for_the_group_coordinator(broker, topic):
    """A new broker starts it on first use. A sync before that prints a warning, which no page shows."""
    consumer = Consumer({"bootstrap.servers": broker.servers, "group.id": fresh_name("group")})

    def can_commit():
        with contextlib.suppress(KafkaException):
            return consumer.commit(offsets=[TopicPartition(topic, 0, 0)], asynchronous=False)

    with contextlib.closing(consumer):
        wait_until(can_commit)


@pytest.fixture
def kafka_reader(reader, broker):
    """A block marked `topic=NAME` sends each of its lines to that topic."""
    topics = set()

    def send(topic, text):
        if topic not in topics:
            topics.add(broker.create_topic(1, topic))
            wait_for_the_group_coordinator(broker, topic)
        producer = Producer({"bootstrap.servers": broker.servers})
        for line in text.splitlines():
            producer.produce(topic, line)
        assert producer.flush(60) == 0

    reader.actions["topic"] = send
    reader.stand_ins["localhost:9092"] = broker.servers
    yield reader
    for topic in topics:
        broker.admin.delete_topics([topic])[topic].result()


def test_every_page_with_a_worked_example_is_played():
    docs = ROOT / "docs"
    worked = {page for page in docs.rglob("*.md") if "```yaml file=freshet.yaml\n" in page.read_text()}
    played = {docs / page for page in (*NEED_NO_SERVER, KAFKA_TO_S3, DATABASE, LATE_TABLE, MOVING)}
    assert worked | set(docs.glob("guides/*.md")) == played


def test_only_clocks_and_ids_may_differ_from_a_page():
    shown = "2026-03-01 09:00:00.104+00 7, 2026-03-01 09:00:00.104+00"
    assert matches(shown, "2030-01-01 00:00:01.5+00 7, 2030-01-01 00:00:01.5+00")
    assert not matches(shown, "2030-01-01 00:00:01.5+00 8, 2030-01-01 00:00:01.5+00")
    assert not matches(shown, "2030-01-01 00:00:01.5+00 7, 2030-01-01 00:00:02.5+00")
    assert not matches("2026-03-01 09:00:00+00", "2026-03-01 10:00:00+00")


@pytest.mark.parametrize("page", NEED_NO_SERVER)
def test_a_page_that_needs_no_server(reader, page):
    reader.play(page)


@pytest.mark.xdist_group("kafka")
def test_kafka_to_s3_and_glue(kafka_reader, s3, glue):
    bucket = s3.create_bucket()
    kafka_reader.stand_ins["acme-lake"] = bucket
    kafka_reader.project.environment |= {"AWS_ENDPOINT_URL": s3.endpoint, "AWS_ENDPOINT_URL_GLUE": glue.endpoint}
    kafka_reader.play(KAFKA_TO_S3)

    catalog = load_catalog("glue", type="glue", **{"glue.endpoint": glue.endpoint}, **s3.pyiceberg_properties)
    table = catalog.load_table("web.clicks")
    assert table.location() == f"s3://{bucket}/tables/web/clicks"
    assert sorted(table.scan().to_arrow()["user_id"].to_pylist()) == [7, 8, 8]


@pytest.mark.xdist_group("kafka")
def test_a_late_table(kafka_reader):
    kafka_reader.play(LATE_TABLE)


@pytest.mark.xdist_group("postgres-source")
def test_a_database_to_the_lake(pg, reader):
    user = sql_name("user")
    reader.actions["database"] = lambda _, text: pg.run(*filter(str.strip, text.split(";")))
    reader.stand_ins |= {
        "localhost:5432/shop": f"127.0.0.1:{pg.server.port}/{pg.name}",
        "user freshet": f"user {user}",
        "to freshet": f"to {user}",
        "//freshet:": f"//{user}:",
    }
    reader.project.environment["PASSWORD"] = "change-me"
    reader.play(DATABASE)
    pg.assert_equal("orders", "refunds")
    assert pg.slots() == []


@pytest.fixture
def catalog_address(kafka_reader, postgres):
    """The address of an empty database, for the JDBC catalog that the old job and Freshet share."""
    name = sql_name("catalog")
    postgres.run(f"create database {name}")
    address = f"127.0.0.1:{postgres.port}/{name}"
    kafka_reader.stand_ins["freshet@localhost:5432/catalog"] = f"postgres@{address}"
    return address


@pytest.mark.xdist_group("kafka")
def test_moving_from_spark(kafka_reader, catalog_address):
    folder = kafka_reader.project.folder
    catalog = {
        "": "org.apache.iceberg.spark.SparkCatalog",
        ".type": "jdbc",
        ".uri": f"jdbc:postgresql://{catalog_address}?user=postgres",
        ".warehouse": str(folder / "warehouse"),
        ".cache-enabled": "false",
    }
    with running_spark(folder, {f"spark.sql.catalog.lake{name}": value for name, value in catalog.items()}) as spark:
        kafka_reader.actions["spark"] = spark
        kafka_reader.play(MOVING, without="From Kafka Connect")
        assert spark("query", "select id from lake.web.visits order by id") == [(1,), (2,), (3,), (4,)]


@pytest.mark.slow
@pytest.mark.xdist_group("kafka")
def test_moving_from_kafka_connect(kafka_reader, catalog_address, broker, tmp_path):
    def run_the_sink_in_place_of_spark(*_):
        """The sink that `bench` runs writes to a Hadoop catalog, so the table is moved there and back."""
        catalog = load_catalog("lake", type="sql", uri=f"postgresql+psycopg2://postgres@{catalog_address}")
        catalog.create_namespace("web")
        folder = kafka_reader.project.folder / "warehouse/web/visits"
        columns = pyarrow.schema({"id": pyarrow.int64(), "page": pyarrow.string()})
        blank = catalog.create_table("web.visits", columns, location=str(folder))
        shutil.copy(blank.metadata_location, folder / "metadata/v1.metadata.json")
        (folder / "metadata/version-hint.text").write_text("1")
        catalog.drop_table("web.visits")
        with running_connect(tmp_path / "connect", broker.servers) as sink:
            sink("visits", broker.create_topic(1), folder, 3)
        newest = max(folder.glob("metadata/v*.metadata.json"), key=lambda path: path.stat().st_mtime)
        catalog.register_table("web.visits", str(newest))

    kafka_reader.actions["spark"] = run_the_sink_in_place_of_spark
    kafka_reader.play(MOVING, without="From Spark")
