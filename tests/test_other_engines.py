"""What other engines put into a table is read rightly, survives our commits, and is honoured by our services."""

import contextlib
import datetime
import decimal
import gzip
import json
import shutil
import sqlite3
import uuid
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from pyiceberg import types
from pyiceberg.table.sorting import SortDirection
from pyiceberg.transforms import BucketTransform, IdentityTransform

from tests.support.project import numbered, wait_until
from tests.support.readers import assert_everywhere, by_id, delta_rs, hudi_rs
from tests.support.settings import EXPIRES_AT_ONCE, MIRRORED
from tools.servers.shared import http

DAY_MS = 86_400_000
NOON = "2026-03-01T12:00:00Z"
with_spark = pytest.mark.xdist_group("spark")


def compact(project):
    return project.run("table", "compact", "shop.events")


def clean(project, status=0):
    return project.run("table", "clean", "shop.events", status=status)


def set_properties(project, properties):
    project.table().transaction().set_properties(properties).commit_transaction()


def commit_by_hand(project, edit, compress=False):
    """For what pyiceberg cannot do: `edit` changes the metadata in place."""
    with contextlib.closing(sqlite3.connect(project.folder / ".freshet/catalog.db")) as catalog, catalog:
        where = "where table_name = 'events'"
        path = Path(catalog.execute(f"select metadata_location from iceberg_tables {where}").fetchone()[0])
        document = json.loads(path.read_text())
        edit(document)
        content = json.dumps(document).encode()
        path = path.with_name(f"{int(path.name[:5]) + 1:05}-{uuid.uuid4()}{'.gz' * compress}.metadata.json")
        path.write_bytes(gzip.compress(content) if compress else content)
        catalog.execute(f"update iceberg_tables set metadata_location = ? {where}", [str(path)])


def feed_each(project, numbers):
    for number in numbers:
        project.feed([{"id": number}])


# Imported files and promoted columns


def import_hive_files(project, spark):
    """The files have no field ids, and their `region` is only in their folders' names."""
    for region, ids in {"eu": [10, 11], "us": [12]}.items():
        folder = project.folder / f"hive/region={region}"
        folder.mkdir(parents=True)
        rows = [{"id": number, "note": f"n{number}", "stops": [{"at": number}]} for number in ids]
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / f"{region}.parquet")
    spark.call("add_files", f"source_table => '`parquet`.`{project.folder}/hive`'")


@with_spark
def test_imported_files_keep_their_partition_values_through_merges_and_compaction(project, spark):
    project.configure(to={"key": ["region", "id"], "partition_by": "region"})
    project.feed([{"id": 1, "region": "eu", "note": "own", "stops": [{"at": 1}]}])
    import_hive_files(project, spark)
    project.feed([{"id": 10, "region": "eu", "note": "new"}, {"id": 13, "region": "us"}])
    expected = [(1, "eu", "own"), (10, "eu", "new"), (11, "eu", "n11"), (12, "us", "n12"), (13, "us", None)]
    assert spark.sql("select id, region, note from $T order by id") == expected
    compact(project)
    assert not [task for task in project.files() if "/hive/" in task.file.file_path]
    assert spark.sql("select id, region, note from $T order by id") == expected


def test_imported_files_are_read_by_the_name_mapping(project):
    project.feed([{"id": 1, "old": "own", "gone": "x", "stops": [{"at": 1}]}])
    path = project.folder / "imported.parquet"
    rows = [{"id": 2, "old": "imported", "gone": "x", "stops": [{"at": 2}]}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    project.table().add_files([str(path)])
    dropped = project.table().schema().find_field("gone").field_id
    with project.table().update_schema() as update:
        update.rename_column("old", "new").rename_column("stops.element.at", "place").delete_column("gone")
    with project.table().update_schema() as update:
        update.add_column("gone", types.StringType())
    # In the imported file, `gone` is still the dropped column, which must not fill the later one.
    mapping = project.table().name_mapping()
    later = project.table().schema().find_field("gone").field_id
    kept = [field.model_dump() for field in mapping if field.field_id != later]
    kept.append({"field-id": dropped, "names": ["gone"]})
    set_properties(project, {"schema.name-mapping.default": json.dumps(kept)})
    assert "compacted 2 files into 1" in compact(project)
    assert by_id(project.rows()) == [
        {"id": 1, "new": "own", "stops": [{"place": 1}]},
        {"id": 2, "new": "imported", "stops": [{"place": 2}]},
    ]


def test_our_new_columns_join_the_name_mapping(project):
    project.feed([{"id": 1}])
    set_properties(project, {"schema.name-mapping.default": project.table().schema().name_mapping.model_dump_json()})
    project.feed([{"id": 2, "later": {"x": 1}}])
    path = project.folder / "imported.parquet"
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([{"id": 3, "later": {"x": 2}}]), path)
    project.table().add_files([str(path)])
    assert by_id(project.rows())[2] == {"id": 3, "later": {"x": 2}}


@with_spark
def test_partition_wide_deletes_hold_after_the_partition_columns_are_promoted(project, spark):
    columns = {"small": "int", "ratio": "float", "price": "decimal(5,2)"}
    project.configure(columns=columns, to={"partition_by": list(columns)}, maintenance={"automatic": False})
    for first in (0, 4):
        project.feed([{"id": first + n, "small": -7, "ratio": 0.5, "price": "-1.25"} for n in range(4)])
    for column, wider in {"small": "bigint", "ratio": "double", "price": "decimal(20,2)"}.items():
        spark.sql(f"alter table $T alter column {column} type {wider}")
    set_properties(project, {"write.delete.mode": "merge-on-read", "write.delete.granularity": "partition"})
    spark.sql("delete from $T where id in (1, 5)")
    assert spark.sql("select record_count from $T.delete_files") == [(2,)]
    project.feed([{"id": 8, "small": -7, "ratio": 0.5, "price": "-1.25"}])
    compact(project)
    found = spark.sql("select id, price from $T where small = -7 and ratio = 0.5 order by id")
    assert found == [(number, decimal.Decimal("-1.25")) for number in (0, 2, 3, 4, 6, 7, 8)]
    assert len(project.files()) == 1


@pytest.mark.filterwarnings("ignore:Delete operation")
@pytest.mark.parametrize("imported", [False, True], ids=["by the footer", "by the rows"])
def test_retention_reads_files_whose_manifest_has_no_bounds(project, imported):
    now = datetime.datetime.now(datetime.UTC)
    project.feed([{"id": 0, "at": now.isoformat()}])
    set_properties(project, {"write.metadata.metrics.default": "none"})
    old = now - datetime.timedelta(days=40)
    for times in ({1: old, 2: old}, {3: old, 4: now, 5: None}):
        rows = pyarrow.table({"id": list(times), "at": list(times.values())})
        if imported:
            path = project.folder / f"{min(times)}.parquet"
            pyarrow.parquet.write_table(rows, path)
            project.table().add_files([str(path)])
        else:
            project.table().append(rows)
    assert sum(not task.file.lower_bounds for task in project.files()) == 2
    project.configure(to={"retention": {"column": "at", "keep": "30d"}})
    assert "removed 3 rows past their retention" in project.sync()
    assert project.ids() == [0, 4, 5]


# Names


METADATA_COLUMNS = ["_file", "_pos", "_deleted", "_spec_id", "_partition", "_row_id", "_last_updated_sequence_number"]


@with_spark
def test_spark_selects_fields_that_have_the_names_of_its_metadata_columns(project, spark):
    project.configure(to={"key": "_row_id", "partition_by": "_partition", "formats": ["iceberg", "delta"]})
    project.feed([dict.fromkeys(METADATA_COLUMNS, number) | {"id": number} for number in (1, 2)])
    project.feed([dict.fromkeys(METADATA_COLUMNS, 2) | {"id": 3, "_file_": "mine"}])
    found = spark.session.sql("select * from freshet.shop.events order by id").drop("_commit", "_time").collect()
    renamed = [f"{name}_" for name in METADATA_COLUMNS]
    assert [row.asDict() for row in found] == [
        dict.fromkeys(renamed, 1) | {"id": 1, "_file__": None},
        dict.fromkeys(renamed, 2) | {"id": 3, "_file__": "mine"},
    ]
    # Spark's files have the names of Iceberg's metadata, so they are written again before Delta shows them.
    spark.compact()
    project.sync()
    assert sorted(row["_pos"] for row in delta_rs(project.table().location())) == [1, 2]
    assert project.query("select sum(_pos) as total from shop.events") == [{"total": 3}]


def give_own_names(document):
    """As an earlier release wrote them."""
    for key in [key for key in document["properties"] if key.startswith("freshet.column-name.")]:
        name = document["properties"].pop(key)
        for schema in document["schemas"]:
            for field in schema["fields"]:
                field["name"] = name if key.endswith(f".{field['id']}") else field["name"]


def test_a_table_that_has_a_metadata_columns_name_keeps_filling_it(project):
    project.feed([{"id": 1, "_file": "a", "_pos": 1}])
    commit_by_hand(project, give_own_names)
    project.feed([{"id": 2, "_file": "b", "_pos": 1.5, "more": True}])
    assert [(row["_file"], row["_pos"]) for row in project.rows()] == [("a", 1), ("b", 1.5)]


@with_spark
def test_no_column_has_the_name_of_a_partition_field(project, spark):
    project.configure(to={"partition_by": ["day(ts)", "month(at)", "region"]})
    project.feed([{"id": 1, "ts": NOON, "at": NOON, "at_month": "first", "region": "eu"}])
    project.configure(to={"partition_by": "id"})
    project.feed([{"id": 2, "ts_day": "later"}])
    assert spark.sql("select id, at_month, ts_day_ from $T order by id") == [(1, "first", None), (2, None, "later")]

    spark.sql("alter table $T rename column region to area")
    project.feed([{"id": 3, "region": "us"}])
    assert spark.sql("select count(*) from $T") == spark.sql("select count(*) from $T.partitions") == [(3,)]

    commit_by_hand(project, give_own_names)
    with pytest.raises(Exception, match="Cannot create identity partition sourced from different field"):
        spark.sql("select count(*) from $T")
    project.feed([{"id": 4, "ts_day": "mended"}])
    assert spark.sql("select ts_day from $T where id in (2, 4) order by id") == [("later",), ("mended",)]
    assert spark.sql(f"select id from $T where ts = '{NOON}'") == [(1,)]


# Other forms of metadata, and other types


def test_gzipped_metadata_is_read(project):
    project.feed(numbered(0, 1))
    commit_by_hand(project, lambda document: None, compress=True)
    assert project.ids() == [0]
    project.feed(numbered(1, 2))
    assert project.ids() == [0, 1]


TOKEN = uuid.UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7")


def add_foreign_columns(project):
    with project.table().update_schema() as update:
        update.add_column("token", types.UUIDType()).add_column("opens", types.TimeType())
        update.add_column("code", types.FixedType(3))
        update.add_column("slots", types.MapType(1, types.StringType(), 2, types.ListType(3, types.TimeType(), False)))
    table = project.table()
    opens = datetime.time(8, 30, 0, 250)
    row = {"id": 2, "token": TOKEN, "opens": opens, "code": b"\xff\x00a", "slots": [("a", [opens, None])]}
    table.append(pyarrow.Table.from_pylist([row | {"token": TOKEN.bytes}], table.schema().as_arrow()))
    return row


def test_uuid_time_and_fixed_columns_keep_their_types_and_values(project):
    project.configure(to=MIRRORED)
    project.feed([{"id": 1}])
    theirs = add_foreign_columns(project)
    before = set(map(str, project.table().schema().fields))
    project.feed([{"id": 3, "token": str(TOKEN), "opens": "23:59:59", "more": 1}])
    compact(project)
    assert len(project.files()) == 1
    assert before < set(map(str, project.table().schema().fields))
    ours = {"id": 3, "token": TOKEN, "opens": datetime.time(23, 59, 59), "more": 1}
    assert by_id(project.rows()) == by_id([{"id": 1}, theirs, ours])
    assert project.ids("opens > '09:00:00'") == [3]
    assert project.query("select token from shop.events where id = 2") == [{"token": str(TOKEN)}]
    assert by_id(delta_rs(project.table().location())) == [{"id": 1}, {"id": 2}, {"id": 3, "more": 1}]
    assert len(hudi_rs(f"{project.table().location()}/data")) == 3

    files = project.stored("data/*.parquet")
    project.put("bad.jsonl", [{"id": 4, "token": "no uuid"}])
    assert "'token' is of type uuid in the table, and cannot hold 'no uuid'" in project.sync(status=1)
    assert project.stored("data/*.parquet") == files


def test_a_file_with_such_columns_names_its_calendar_and_shows_damage_to_a_query(project):
    project.feed([{"id": 1}])
    add_foreign_columns(project)
    project.feed([{"id": 0x1122334455667788}])
    low_bytes = bytes.fromhex("8877665544")
    (path,) = (each for each in project.folder.glob("lake/**/data/*.parquet") if low_bytes in each.read_bytes())
    assert pyarrow.parquet.read_metadata(path).metadata == {b"org.apache.spark.version": b"3.1.0"}
    # The first copy of the value is in its dictionary page, which is too short to be compressed.
    path.write_bytes(path.read_bytes().replace(low_bytes, bytes.fromhex("8877665545"), 1))
    assert path.name in project.run("query", "select sum(id) from shop.events", status=1)


def test_a_table_can_be_partitioned_by_uuid_time_and_fixed_columns(project):
    project.feed([{"id": 1}])
    theirs = add_foreign_columns(project)
    with project.table().update_spec() as update:
        update.add_field("token", BucketTransform(1000), "token_bucket").add_identity("opens").add_identity("code")
    assert "compacted 2 files into 2" in compact(project)
    partitions = {tuple(task.file.partition[index] for index in range(3)) for task in project.files()}
    assert partitions == {(None, None, None), (340, 30_600_000_250, theirs["code"])}
    assert project.ids("opens = '08:30:00.000250'") == [2]


def test_a_table_of_version_3_is_served_and_not_written(project):
    def upgrade(document):
        document |= {"format-version": 3, "next-row-id": 0, "last-column-id": 9}
        document["schemas"][0]["fields"].append({"id": 9, "name": "v", "required": False, "type": "variant"})

    project.feed(numbered(0, 1))
    commit_by_hand(project, upgrade)
    before = project.stored("**/*")
    project.put("later.jsonl", numbered(1, 2))
    for command in (["run", "--once"], ["table", "savepoint", "shop.events", "x"], ["table", "clean", "shop.events"]):
        assert "format version 3" in project.run(*command, status=1)
    with project.serving() as server:
        served = json.loads(http("GET", f"{server.address}/iceberg/v1/namespaces/shop/tables/events"))
    assert served["metadata"]["format-version"] == 3
    assert project.stored("**/*") == before


# What another engine sets


def test_comments_defaults_identifier_fields_and_sort_order_survive_new_columns(project):
    project.feed([{"id": 1, "n": 1, "tag": "a", "stops": [{"at": 1}]}])
    with project.table().update_schema(allow_incompatible_changes=True) as update:
        update.update_column("id", required=True, doc="the key").set_identifier_fields("id")
        update.update_column("n", doc="widened").update_column("stops.element.at", doc="nested")
        update.set_default_value("tag", "none")
    with project.table().update_sort_order() as update:
        update.desc("id", IdentityTransform())
    project.feed([{"id": 2, "n": 1.5, "more": True}])
    table = project.table()
    schema = table.schema()
    assert [schema.find_field(name).doc for name in ("id", "n", "stops.element.at")] == ["the key", "widened", "nested"]
    assert schema.find_field("tag").write_default == "none"
    assert schema.identifier_field_names() == {"id"} and schema.find_field("more")
    assert [field.direction for field in table.sort_order().fields] == [SortDirection.DESC]

    project.configure(to={"sort_by": "id"})
    project.feed([{"id": 3}])
    assert [field.direction for field in project.table().sort_order().fields] == [SortDirection.ASC]


def test_another_engines_partition_field_stays_until_partition_by_changes(project):
    def spec_after_a_commit(rules):
        project.configure(to={"partition_by": rules})
        project.feed([{"id": 1, "kind": "a"}])
        spec = project.table().spec()
        assert project.files()[0].file.spec_id == spec.spec_id
        return [field.name for field in spec.fields]

    assert spec_after_a_commit(["id"]) == ["id"]
    with project.table().update_spec() as update:
        update.add_identity("kind")
    assert spec_after_a_commit(["id"]) == ["id", "kind"]
    assert spec_after_a_commit(["id", "kind"]) == ["id", "kind"]
    assert spec_after_a_commit(["id"]) == ["id"]


@pytest.mark.parametrize("value", ["FALSE", "no"])
def test_nothing_is_deleted_unless_gc_is_enabled(project, value):
    feed_each(project, range(2))
    set_properties(project, {"gc.enabled": value})
    project.configure(maintenance=EXPIRES_AT_ONCE)
    assert "gc.enabled" in clean(project, status=1)
    assert len(project.table().snapshots()) == 2


def test_the_tables_own_history_settings_decide_what_expires(project):
    project.configure(maintenance=EXPIRES_AT_ONCE | {"automatic": False})
    feed_each(project, range(5))
    for properties, kept in [
        ({"history.expire.max-snapshot-age-ms": DAY_MS}, 5),
        ({"history.expire.max-snapshot-age-ms": 1, "history.expire.min-snapshots-to-keep": 3}, 3),
    ]:
        set_properties(project, properties)
        clean(project)
        assert len(project.table().snapshots()) == kept
    set_properties(project, {"history.expire.min-snapshots-to-keep": "many"})
    assert "`history.expire.min-snapshots-to-keep` is 'many'" in clean(project, status=1)


def test_references_keep_and_follow_their_own_retention(project):
    project.configure(maintenance=EXPIRES_AT_ONCE | {"automatic": False})
    feed_each(project, range(5))
    ids = [snapshot.snapshot_id for snapshot in project.table().snapshots()]
    with project.table().manage_snapshots() as change:
        change.create_tag(ids[0], "brief", max_ref_age_ms=1).create_tag(ids[1], "lasting", max_ref_age_ms=DAY_MS)
        change.create_branch(ids[3], "audit", max_snapshot_age_ms=1, min_snapshots_to_keep=2)
    commit_by_hand(project, lambda document: document["refs"]["main"].update({"min-snapshots-to-keep": 2}))
    feed_each(project, [5, 6])
    ids = [snapshot.snapshot_id for snapshot in project.table().snapshots()]
    clean(project)
    table = project.table()
    assert [ids.index(snapshot.snapshot_id) for snapshot in table.snapshots()] == [1, 2, 3, 5, 6]
    assert set(table.refs()) == {"main", "lasting", "audit"}
    assert table.refs()["main"].min_snapshots_to_keep == 2 and table.refs()["lasting"].max_ref_age_ms == DAY_MS


@pytest.mark.parametrize(("deletes", "files"), [("true", 3), ("False", 6)])
def test_earlier_metadata_files_are_listed_and_deleted_as_the_table_says(project, deletes, files):
    project.feed(numbered(0, 1))
    set_properties(
        project, {"write.metadata.previous-versions-max": 2, "write.metadata.delete-after-commit.enabled": deletes}
    )
    feed_each(project, range(1, 5))
    assert len(project.table().metadata.metadata_log) == 2
    assert len(project.stored("metadata/*.metadata.json")) == files


# Mirrors after an orphan sweep


def test_swept_mirrors_are_made_again_under_a_running_server(project):
    project.configure(to=MIRRORED, every="20ms", max_commit_size="1", maintenance={"automatic": False})
    count = 0

    def commit(commits=1):
        nonlocal count
        for _ in range(commits):
            project.put(f"{count}.jsonl", [{"id": count}])
            count += 1
        wait_until(lambda: project.stored("data/.hoodie/hoodie.properties") and is_level())

    def is_level():
        with contextlib.suppress(Exception):
            location = project.table().location()
            return len(delta_rs(location)) == len(hudi_rs(f"{location}/data")) == count
        return False

    sweeps = [
        (1, ["_delta_log/*01.json", "data/.hoodie_partition_metadata"]),
        (10, ["_delta_log/*.checkpoint.parquet", "data/.hoodie/hoodie.properties"]),
        (1, ["_delta_log/*00.json", "data/.hoodie/*commit"]),
    ]
    with project.serving():
        commit(2)
        for commits, patterns in sweeps:
            commit(commits)
            wait_until(lambda patterns=patterns: all(map(project.stored, patterns)))
            for pattern in patterns:
                project.stored(pattern)[0].unlink()
            commit()
            wait_until(lambda: project.stored("data/.hoodie_partition_metadata"))
        for folder in ("_delta_log", "data/.hoodie"):
            shutil.rmtree(project.stored(folder)[0])
        commit()
    assert_everywhere(project, numbered(0, count))


def test_swept_deletion_vectors_are_made_again(project):
    project.configure(to={"key": "id", "formats": ["iceberg", "delta"]}, maintenance={"automatic": False})
    project.feed(numbered(0, 5))
    project.feed(numbered(0, 1))
    shutil.rmtree(project.stored("_dv")[0])
    project.sync()
    assert_everywhere(project, numbered(0, 5))
