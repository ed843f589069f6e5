"""Rows from elsewhere than a flow's source: `backfill`, `switch` and `table adopt`."""

import datetime
import decimal
import shutil

import pyarrow
import pyarrow.parquet
import pytest
from pyiceberg import manifest
from pyiceberg.typedef import Record

from bench.connect import running_connect
from tests.support.crashes import run_killed_first
from tests.support.kafka import SourceTopic
from tests.support.pipelines import reader, table_values
from tests.support.project import numbered, wait_until
from tests.support.readers import assert_everywhere
from tests.support.repairs import foreign_table, moment, old_files, rewind, version, versions
from tests.support.settings import MIRRORED
from tests.support.writers import parquet_file
from tools.engines import iceberg_catalog


def test_a_backfill_takes_each_file_once_and_stays_through_a_rewind(project):
    others = {"copy": reader("copy", "events")}
    project.configure(max_commit_size="10B", others=others, **version(1))
    project.feed(numbered(10, 11))
    when = moment()
    project.feed(numbered(11, 12))
    run_killed_first(project, "backfill", "events", old_files(project, numbered(0, 1), ["oops"], numbered(1, 2)))
    (project.folder / "old/more.parquet").write_bytes(parquet_file({"id": [2]}))
    assert "1 written" in project.run("backfill", "events", "old")
    assert "nothing new" in project.run("backfill", "events", "old")
    assert "taken twice" in project.run("backfill", "events", "inbox", status=2)
    project.feed(numbered(12, 13))
    project.run("table", "compact", "shop.events")

    project.configure(others=others, **version(2))
    rewind(project, when)
    assert versions(project) == versions(project, "copy") == [(0, 1), (1, 1), (10, 1), (11, 2), (12, 2), (2, 1)]
    assert project.audit()["quarantined"] == 1
    assert "nothing new" in project.run("backfill", "events", "old")
    assert "were backfilled" in project.run("reset", "events", "--yes", status=1)
    project.run("reset", "events", "--yes", "--force")
    assert project.ids() == [10, 11, 12]


@pytest.mark.parametrize("order", [{}, {"order_by": "n"}])
def test_a_backfilled_row_never_replaces_a_newer_one(project, order):
    project.configure(to={"key": "id", **order}, max_commit_size="10B")
    project.feed([{"id": 1, "n": 9}])
    project.run("backfill", "events", old_files(project, [{"id": 1, "n": 1}, {"id": 2, "n": 1}], [{"id": 2, "n": 2}]))
    assert table_values(project, "events", "id n") == [(1, 9), (2, 2)]
    project.audit()


@pytest.mark.xdist_group("kafka")
def test_a_topic_goes_on_during_a_backfill(project, broker):
    topic = SourceTopic(broker, project, 1)
    topic.configure(every="20ms", max_commit_size="10B", maintenance={"automatic": False})
    old = old_files(project, *(numbered(number, number + 1) for number in range(100)))
    with project.serving(), project.start("backfill", "events", old) as backfill:
        wait_until(lambda: project.status()["written"] > 0)
        topic.send([1000])
    assert backfill.returncode == 0
    project.sync()
    order = [row["id"] for row in project.rows()]
    assert sorted(order) == [*range(100), 1000] and order[-1] != 1000
    project.audit()


def test_a_switch_to_another_folder(project):
    project.configure(**version(1))
    when = moment()
    project.feed(numbered(0, 2))
    project.configure({"files": old_files(project, numbered(2, 4))}, **version(1))
    assert "freshet switch" in project.sync(status=1)
    assert "already reads" in run_killed_first(project, "switch", "events", "--yes")
    assert project.ids() == [0, 1, 2, 3]
    project.audit()

    project.configure({"files": "old"}, **version(2))
    assert "from before the switch" in rewind(project, when)
    assert versions(project) == [(0, 1), (1, 1), (2, 2), (3, 2)]
    assert "--force" in project.run("reset", "events", "--yes", status=1)


@pytest.mark.xdist_group("kafka")
def test_a_switch_to_the_offsets_of_a_copied_topic(project, broker):
    topic = SourceTopic(broker, project, 2)
    topic.send(range(3))
    project.sync()
    when = moment()
    broker.admin.delete_topics([topic.name])[topic.name].result()
    broker.create_topic(2, topic.name)
    producer = topic.connect()
    topic.send(range(1, 5), producer=producer)
    topic.send([5], partition=1, producer=producer)
    assert "freshet switch" in project.sync(status=1)
    for offsets, cause in [({0: 9}, "ends at offset 4"), ({2: 0}, "no partition 2")]:
        topic.configure({"start": {"offsets": offsets}})
        assert cause in project.run("switch", "events", "--yes", status=1)
    topic.configure({"start": {"offsets": {0: 2}}})
    project.run("switch", "events", "--yes")
    assert "already reads" in project.run("switch", "events", "--yes")
    rewind(project, when)
    assert project.ids() == list(range(6))
    project.audit()


def delete_by_value(table, monkeypatch, ids):
    """As Flink and Kafka Connect do. pyiceberg writes no manifests of deletes by itself."""
    path = f"{table.location()}/data/deletes-{len(table.snapshots())}.parquet"
    field = pyarrow.field("id", pyarrow.int64(), metadata={"PARQUET:field_id": "1"})
    pyarrow.parquet.write_table(pyarrow.table([ids], pyarrow.schema([field])), path)
    file = manifest.DataFile.from_args(
        content=manifest.DataFileContent.EQUALITY_DELETES,
        file_path=path,
        file_format=manifest.FileFormat.PARQUET,
        partition=Record(),
        record_count=len(ids),
        file_size_in_bytes=len(table.io.new_input(path)),
        equality_ids=[1],
    )
    file.spec_id = 0
    with monkeypatch.context() as patch, table.transaction() as transaction:
        patch.setattr(manifest.ManifestWriterV2, "content", lambda _: manifest.ManifestContent.DELETES)
        with transaction.update_snapshot().fast_append() as append:
            append.append_data_file(file)


def test_an_adopted_table_keeps_its_files_types_and_partitions(project):
    at = datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC)
    columns = {"id": pyarrow.array([0, 1], "int32"), "kind": ["a", "b"], "at": [at, at]}
    columns["price"] = pyarrow.array([decimal.Decimal("1.50")] * 2, pyarrow.decimal128(9, 2))
    table = foreign_table(project, pyarrow.table(columns), partition_by="kind")
    theirs = {each.file.file_path for each in project.files()}
    options = {"others": {"copy": reader("copy", "events")}, "maintenance": {"keep_snapshots": 1}}
    project.configure(**options)
    assert "freshet table adopt shop.events" in project.sync(status=1)
    assert "already" in run_killed_first(project, "table", "adopt", "shop.events")
    when = moment()
    project.feed([{"id": 2, "kind": "a", "at": "2026-01-01T00:00:00Z", "price": 2.25}])
    assert theirs < {each.file.file_path for each in project.files()}
    assert project.table().spec() == table.spec() and project.types()["id"] == "int"
    assert table_values(project, "copy", "id price") == table_values(project, "events", "id price")
    assert "warning" not in project.run("table", "clean", "shop.events")

    rewind(project, when)
    project.run("table", "compact", "shop.events")
    project.sync()
    assert project.ids() == project.ids(name="shop.copy") == [0, 1, 2] and project.ids("kind = 'a'") == [0, 2]
    project.audit()
    assert "was adopted" in project.run("reset", "events", "--yes", status=1)


def test_an_adopted_table_can_have_a_delta_mirror_only(project):
    foreign_table(project, pyarrow.table({"id": [0, 1]}))
    project.configure(to=MIRRORED)
    project.run("table", "adopt", "shop.events")
    assert "take `hudi` out" in project.sync(status=1)
    project.configure(to={"formats": ["iceberg", "delta"]})
    assert "warning" not in project.feed(numbered(2, 3))
    assert_everywhere(project, numbered(0, 3))


def test_adopted_rows_that_another_engine_writes_again_are_not_new(project):
    foreign_table(project, pyarrow.table({"id": [0, 1]}))
    project.configure(others={"copy": reader("copy", "events")})
    project.run("table", "adopt", "shop.events")
    project.feed(numbered(2, 3))
    table = project.table()
    table.overwrite(table.scan().to_arrow())
    project.feed(numbered(3, 4))
    assert project.ids() == project.ids(name="shop.copy") == [0, 1, 2, 3]
    project.audit()


def test_equality_deletes_apply_to_earlier_rows_only(project, monkeypatch):
    table = foreign_table(project, pyarrow.table({"id": [0, 1, 2, 3], "n": [0] * 4}))
    delete_by_value(table, monkeypatch, [1, 2])
    table.append(pyarrow.table({"id": [2], "n": [1]}))
    project.configure(to={"key": "id"}, others={"copy": reader("copy", "events")})
    assert "3 rows" in project.run("table", "adopt", "shop.events")
    assert table_values(project, "events", "id n") == [(0, 0), (2, 1), (3, 0)]
    project.feed([{"id": 3, "n": 2}])
    assert table_values(project, "events", "id n") == table_values(project, "copy", "id n") == [(0, 0), (2, 1), (3, 2)]
    project.audit()


@pytest.mark.slow
@pytest.mark.xdist_group("kafka")
def test_kafka_connects_table_is_adopted_while_its_producer_goes_on(project, broker, tmp_path):
    topic = SourceTopic(broker, project, 2)
    (project.folder / ".freshet").mkdir(exist_ok=True)
    catalog = iceberg_catalog(project.folder)
    catalog.create_namespace("blank")
    folder = tmp_path / "warehouse/shop/theirs"
    blank = catalog.create_table("blank.theirs", pyarrow.schema({"id": pyarrow.int64()}), location=str(folder))
    shutil.move(blank.metadata_location, folder / "metadata/v1.metadata.json")
    (folder / "metadata/version-hint.text").write_text("1")
    catalog.drop_table("blank.theirs")
    topic.send(range(100))
    topic.send(range(100, 150), partition=1)
    with running_connect(tmp_path / "connect", broker.servers) as sink:
        control = broker.create_topic(1)
        sink(topic.name, control, folder, 150)
        first = max(folder.glob("metadata/v*.metadata.json"), key=lambda path: path.stat().st_mtime)
        # With the earlier table, it is as if the sink had stopped between its group's commit and the table's.
        topic.send(range(150, 160))
        sink(topic.name, control, folder, 160)

    topic.configure({"start": {"group": "connect-theirs"}})
    project.run("table", "register", "shop.events", first)
    topic.send(range(160, 170), partition=1)
    output = project.run("table", "adopt", "shop.events")
    assert "150 rows" in output and "{0: 100, 1: 50}" in output
    topic.send(range(170, 180))
    project.sync()
    assert project.ids() == list(range(180))
    project.audit()
