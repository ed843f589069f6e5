"""Delta and Hudi show the Iceberg table's rows, to every engine."""

import datetime
import decimal
import random
import shutil

import pyarrow
import pytest
from deltalake import DeltaTable, write_deltalake

from tests.support.crashes import kill_at_random
from tests.support.project import numbered
from tests.support.proxy import proxy_to
from tests.support.readers import assert_everywhere, by_id, delta_actions, delta_rs, hudi_rs, read_everywhere
from tests.support.settings import MIRRORED, lake_in
from tools.servers.trino import running_trino
from tools.spark_reader import running_spark_reader

KEYED = {"key": "id", "delete_when": "gone"}
EAGER = {"keep_snapshots": 1, "reader_grace": "0s", "min_files": 3}
PLACES = ["a/b", "b b", "R&D", "50%", "..", "", None]
with_spark = pytest.mark.xdist_group("spark-reader")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with running_spark_reader(tmp_path_factory.mktemp("spark-reader")) as read:
        yield read


@pytest.fixture(scope="module")
def trino(tmp_path_factory):
    with running_trino(tmp_path_factory.mktemp("trino")) as running:
        yield running


@with_spark
@pytest.mark.parametrize("layout", [{}, {"partition_by": ["place", "bucket(2, id)"]}], ids=["plain", "partitioned"])
@pytest.mark.parametrize(
    "kind",
    [MIRRORED, MIRRORED | KEYED, {"formats": ["delta"]} | KEYED],
    ids=["append", "copy on write", "merge on read"],
)
def test_every_engine_reads_the_rows_after_growth_compaction_and_kill_9(project, spark, trino, kind, layout):
    project.configure(to=kind | layout, every="10ms", shards=2, maintenance=EAGER)
    chance = random.Random(7)
    model = {}

    def bring(number, **more):
        ids = chance.sample(range(300), 60) if "key" in kind else range(number * 60, number * 60 + 60)
        records = [
            {"id": each, "v": number, "place": chance.choice(PLACES), "gone": chance.random() < 0.1, **more}
            for each in ids
        ]
        project.put(f"{number:03}.jsonl", records)
        for record in records:
            model[record["id"]] = record
            if record["gone"] and "key" in kind:
                del model[record["id"]]

    def check():
        assert_everywhere(project, model.values(), spark=spark, trino=trino)
        assert_everywhere(project, [row for row in model.values() if row["place"] == ""], ("place", "=", ""))
        assert_everywhere(project, [row for row in model.values() if row["id"] >= 200], ("id", ">=", 200), spark, trino)

    for number in range(3):
        bring(number, **({"geo": {"tags": ["x"]}} if number else {}))
        project.sync()
    assert_everywhere(project, model.values())
    project.run("table", "compact", "shop.events")
    assert_everywhere(project, model.values())
    kill_at_random(project, 1, 4, lambda number: bring(3 + number, geo={"tags": [], "height": number}))
    bring(7, v=0.5)
    project.sync()
    for number in range(8, 12):
        bring(number)
        assert "warning" not in project.sync()
    check()


@with_spark
def test_every_type(project, spark):
    columns = {"small": "int", "ratio": "float", "price": "decimal(9,2)", "huge": "decimal(30,4)", "day": "date"}
    project.configure(to=MIRRORED, columns=columns | {"local": "timestamp", "extra": "json"})
    record = {
        "id": 1,
        "small": 2,
        "ratio": 0.5,
        "price": "-7.25",
        "huge": "12345678901234567890.1234",
        "day": "2026-01-31",
    }
    record |= {"at": "2026-01-31T01:02:03.456789Z", "local": "2026-01-31T01:02:03.456789", "extra": [1], "ok": True}
    record |= {"items": [{"sku": "é" * 40, "n": [1.5, None]}]}
    moment = datetime.datetime(2026, 1, 31, 1, 2, 3, 456789)
    row = record | {name: decimal.Decimal(record[name]) for name in ("price", "huge")}
    row |= {"day": moment.date(), "at": moment, "local": moment, "extra": "[1]"}
    project.feed([record])
    assert_everywhere(project, [row], spark=spark)
    # Delta's bounds are in milliseconds.
    location = project.table().location()
    for condition in ("at >= timestamp '2026-01-31 01:02:03.456789'", "price < -7", "day = date '2026-01-31'"):
        assert len(spark("delta", location, condition)) == 1
    assert len(delta_rs(location, ("local", ">=", "2026-01-31T01:02:03.456789"))) == 1


@with_spark
def test_the_log_and_the_timeline_stay_short(project, spark):
    project.configure(to=MIRRORED, max_commit_size="1", maintenance=EAGER | {"min_files": 10})
    for number in range(120):
        project.put(f"{number:03}.jsonl", [{"id": number}])
    project.sync()
    assert_everywhere(project, numbered(0, 120), spark=spark)
    assert len(project.stored("_delta_log/*")) < 25  # What follows the last two checkpoints, at most.
    assert len(project.stored("data/.hoodie/*commit")) <= 31


@with_spark
def test_deletion_vectors_outlive_checkpoints_and_old_ones_go(project, spark):
    options = {"to": {"formats": "delta", "key": "id"}, "maintenance": EAGER | {"min_files": 99}}
    project.configure(**options)
    project.feed(numbered(0, 500))
    project.configure(**options, max_commit_size="1")
    for number in range(35):
        project.put(f"x{number:03}.jsonl", [{"id": number, "v": 1}])
    project.sync()
    project.feed([{"id": 35, "v": 1}])
    assert_everywhere(project, [{"id": n, "v": 1 if n <= 35 else None} for n in range(500)], spark=spark)
    assert 0 < len(project.stored("_dv/*")) < 25


@with_spark
def test_a_name_that_avro_cannot_hold_is_left_out_of_hudi_with_the_step_that_admits_it(project, spark):
    project.configure(to=MIRRORED)
    record = {"id": 1, "a b": 2, "geo": {"é": 3, "ok": 4}}
    assert 'rename: {"a b": a_b}' in project.feed([record])
    assert "Hudi's readers will not see 'geo.é'" in project.run("check")
    found = read_everywhere(project, spark=spark)
    assert found.pop("Spark, hudi") == [{"id": 1, "geo": {"ok": 4}}]
    assert found.pop("hudi-rs")[0]["geo"]["ok"] == 4
    assert all(rows == [record] for rows in found.values())


def test_switched_on_for_a_table_with_deletes_and_replaced_files(project):
    project.configure(to={"key": "id"})
    project.feed(numbered(0, 50))
    project.run("table", "compact", "shop.events")
    project.feed([{"id": 3, "v": 1}])
    assert project.json("table", "describe", "shop.events")["delta_location"] is None
    project.configure(to=MIRRORED | {"key": "id"}, maintenance={"automatic": False})
    assert "wrote 1 file again" in project.sync()
    assert_everywhere(project, [{"id": n, "v": 1 if n == 3 else None} for n in range(50)])


def test_a_mirror_that_is_behind_shows_only_committed_rows_and_catches_up(project):
    project.configure(to=MIRRORED)
    project.feed(numbered(0, 2))
    project.configure()
    project.feed(numbered(2, 4))
    project.run("table", "compact", "shop.events")
    project.feed(numbered(4, 6))
    # As a killed task leaves one: with the instant of a commit that did land.
    newest = max(project.stored("data/*.parquet"), key=lambda path: path.name[-25:])
    shutil.copy(newest, newest.with_name("stray" + newest.name[5:]))
    location = project.table().location()
    assert by_id(hudi_rs(f"{location}/data")) == by_id(delta_rs(location)) == numbered(0, 2)
    project.configure(to=MIRRORED)
    project.sync()
    assert_everywhere(project, numbered(0, 6))


def test_restore_reset_and_cleaning(project):
    project.configure(to=MIRRORED, maintenance=EAGER | {"orphan_age": "1ms"})
    project.feed(numbered(0, 2))
    project.run("table", "savepoint", "shop.events", "two")
    project.feed([{"id": 2.5}])
    project.run("table", "restore", "shop.events", "two")
    assert_everywhere(project, numbered(0, 2))
    project.configure(to=MIRRORED, maintenance=EAGER | {"orphan_age": "1ms"}, transform=[{"filter": "id > 0"}])
    project.run("reset", "events", "--yes")
    assert_everywhere(project, [{"id": 1}, {"id": 2.5}])
    project.run("table", "clean", "shop.events")
    assert_everywhere(project, [{"id": 1}, {"id": 2.5}])


def test_another_engines_files_renames_and_rollback(project):
    project.configure(to=MIRRORED)
    project.feed([{"id": 0, "a": "x"}])
    first = project.table().current_snapshot().snapshot_id
    table = project.table()
    table.append(table.scan().to_arrow().set_column(0, "id", pyarrow.array([1])))
    with table.update_schema() as update:
        update.rename_column("a", "b")
    project.feed([{"id": 2, "a": "y"}])
    assert_everywhere(project, [{"id": 0, "b": "x"}, {"id": 1, "b": "x"}, {"id": 2, "b": "y"}])
    project.table().manage_snapshots().rollback_to_snapshot(first).commit()
    project.sync()
    assert_everywhere(project, [{"id": 0, "b": "x"}, {"id": 2, "b": "y"}])


def test_a_failing_mirror_is_reported_and_keeps_its_files_while_rows_go_on(project):
    project.configure(to=MIRRORED, maintenance=EAGER)
    project.feed(numbered(0, 1))
    obstacle = project.folder / f"lake/shop/events/_delta_log/{1:020}.json"
    obstacle.write_text("junk")
    for number in range(1, 6):
        assert "the Delta mirror is behind" in project.feed([{"id": number}])
    assert "the Delta mirror is behind" in project.status()["note"]
    obstacle.unlink()
    location = project.table().location()
    assert by_id(delta_rs(location)) == numbered(0, 1)
    assert by_id(hudi_rs(f"{location}/data")) == numbered(0, 6)
    assert "behind" not in project.sync()
    assert_everywhere(project, numbered(0, 6))


def test_a_deleted_mirror_is_made_again(project):
    project.configure(to=MIRRORED)
    project.feed(numbered(0, 2))
    for folder in ("_delta_log", "data/.hoodie"):
        shutil.rmtree(project.stored(folder)[0])
    project.sync()
    assert_everywhere(project, numbered(0, 2))


def test_deltas_writers_refuse_to_write_or_vacuum(project):
    project.configure(to={"formats": "delta"})
    project.feed(numbered(0, 2))
    table = project.table()
    with pytest.raises(Exception, match="freshetMirror"):
        write_deltalake(table.location(), table.scan().to_arrow(), mode="append")
    with pytest.raises(Exception, match="freshetMirror"):
        DeltaTable(table.location()).vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)
    assert delta_actions(project, "protocol")[0]["minReaderVersion"] == 1
    assert_everywhere(project, numbered(0, 2))


@pytest.mark.xdist_group("s3")
def test_on_s3_with_answers_that_are_lost(project, s3):
    def lose_first_answer(request, forward):
        answer = forward()
        is_first = sum(each.path == request.path and each.method == "PUT" for each in proxy.requests) == 1
        return (
            (500, b"") if "if-none-match" in request.headers and is_first and len(proxy.requests) % 3 == 0 else answer
        )

    lake = lake_in(s3.create_bucket())
    with proxy_to(s3.endpoint) as proxy:
        proxy.interfere = lose_first_answer
        connections = {"aws": s3.connection | {"endpoint": proxy.url}}
        project.configure(to=MIRRORED | {"key": "id"}, lake=lake, connections=connections, maintenance=EAGER)
        for number in range(12):
            project.feed([{"id": number % 8, "v": number}])
        assert "behind" not in project.sync()
    options = {"aws_endpoint_url": s3.endpoint, "aws_allow_http": "true"}
    expected = by_id({"id": number % 8, "v": number} for number in range(4, 12))
    assert by_id(delta_rs(f"{lake['path']}/shop/events", options=options)) == expected
    assert by_id(hudi_rs(f"{lake['path']}/shop/events/data", options=options)) == expected
    conditional = [request.path for request in proxy.requests if "if-none-match" in request.headers]
    assert len(conditional) > len(set(conditional))


def test_hudi_refuses_merge_on_read(project):
    project.configure(to=MIRRORED | {"key": "id", "updates": "merge_on_read"})
    assert "Hudi cannot apply delete files" in project.run("check", status=2)
