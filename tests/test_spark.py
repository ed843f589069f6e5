"""Spark reads our mutable tables, and compacts, expires, deletes and rolls back between our commits."""

import signal

import pytest

from tests.support.project import numbered, wait_until

pytestmark = pytest.mark.xdist_group("spark")

KEYED = {"key": "id", "order_by": "v", "delete_when": "gone", "partition_by": "bucket(2, id)"}


def rows(first, end, v):
    return [{"id": number, "v": v, "gone": False} for number in range(first, end)]


def check(project, spark, expected):
    expected = sorted(expected.items())
    assert sorted((row["id"], row["v"]) for row in project.rows()) == expected
    assert spark.sql("select id, v from $T order by id") == expected
    assert [tuple(row.values()) for row in project.query("select id, v from shop.events order by id")] == expected


@pytest.mark.parametrize("last", ["upsert", "delete"])
def test_upserts_go_on_after_spark_compacts_and_expires_every_snapshot_but_its_own(project, spark, last):
    project.configure(to=KEYED)
    project.feed(rows(0, 20, 1))
    project.feed([*rows(0, 2, 2), {"id": 2, "v": 5, "gone": True}])
    expected = dict.fromkeys(range(3, 20), 1) | {0: 2, 1: 2}
    if last == "delete":
        project.feed([{"id": number, "gone": True} for number in (0, 1)])
        del expected[0], expected[1]
    check(project, spark, expected)
    assert spark.sql("select v from $T where id = 3") == [(1,)]
    spark.compact_and_expire()
    assert "3 records read" in project.feed([*rows(2, 4, 3), *rows(4, 5, 0)])
    check(project, spark, expected | {3: 3})
    project.audit()


@pytest.mark.parametrize(
    "mode",
    ["'copy-on-write'", "'merge-on-read'", "'merge-on-read', 'write.delete.granularity' = 'partition'"],
    ids=["copy-on-write", "deletes by file", "deletes by partition"],
)
def test_sparks_deletes_survive_upserts_compaction_and_cleaning(project, spark, mode):
    project.configure(to=KEYED, maintenance={"automatic": False, "keep_snapshots": 1, "reader_grace": "0s"})
    project.feed(rows(0, 20, 1))
    project.feed(rows(18, 40, 1))
    spark.sql(f"alter table $T set tblproperties ('write.delete.mode' = {mode})")
    spark.sql("delete from $T where id % 10 = 3")
    project.feed([*rows(3, 5, 2), *rows(24, 25, 2)])
    expected = {number: 1 for number in range(40) if number % 10 != 3} | {3: 2, 4: 2, 24: 2}
    check(project, spark, expected)
    project.run("table", "compact", "shop.events")
    project.run("table", "clean", "shop.events")
    check(project, spark, expected)
    assert spark.sql("select count(*) from $T.delete_files") == [(0,)]
    assert not project.stored("other/**/*.parquet")


def test_sparks_renamed_columns_own_rows_and_branches_survive_compaction(project, spark):
    project.configure(maintenance={"keep_snapshots": 1, "reader_grace": "0s", "orphan_age": "0s"})
    project.feed([{"id": 1, "old": "kept", "geo": {"a": 1}, "dropped": "x"}])
    spark.sql("alter table $T create branch audit")
    for change in ["rename column old to new", "rename column geo.a to b", "drop column dropped"]:
        spark.sql(f"alter table $T {change}")
    spark.sql("alter table $T add column dropped string")
    spark.sql("insert into $T (id) values (2)")
    project.run("table", "compact", "shop.events")
    project.run("table", "clean", "shop.events")
    assert len(project.files()) == 1
    assert spark.sql("select id, new, geo.b, dropped from $T order by id") == [(1, "kept", 1, None), (2, *[None] * 3)]
    assert spark.sql("select id from $T version as of 'audit'") == [(1,)]


def test_after_sparks_rollback_the_flow_reads_again_from_that_checkpoint(project, spark):
    project.configure(to=KEYED)
    project.feed(rows(0, 20, 1))
    first = project.table().current_snapshot().snapshot_id
    project.feed([*rows(0, 2, 2), {"id": 2, "v": 2, "gone": True}])
    spark.call("rollback_to_snapshot", f"snapshot_id => {first}")
    check(project, spark, dict.fromkeys(range(20), 1))
    assert "3 records read" in project.sync()
    check(project, spark, dict.fromkeys(range(3, 20), 1) | {0: 2, 1: 2})
    project.audit()


def test_a_rollback_of_deletes_whose_snapshots_were_expired_stops_the_flow_until_a_reset(project, spark):
    project.configure(to=KEYED)
    project.feed(rows(0, 20, 1))
    first = project.table().current_snapshot().snapshot_id
    project.feed([{"id": 2, "gone": True}])
    spark.call("rollback_to_snapshot", f"snapshot_id => {first}")
    spark.compact_and_expire()
    assert "it has 19 rows, but it has 20" in project.sync(status=1)
    project.run("reset", "events", "--yes")
    check(project, spark, {number: 1 for number in range(20) if number != 2})


def test_spark_reads_a_table_that_was_sorted_widened_restored_and_reset(project, spark):
    project.configure(to=KEYED | {"sort_by": "v"})
    project.feed(rows(0, 10, 1))
    project.run("table", "compact", "shop.events")
    project.run("table", "savepoint", "shop.events", "narrow")
    project.feed(rows(0, 1, 1.5))
    wide = dict.fromkeys(range(10), 1) | {0: 1.5}
    check(project, spark, wide)
    assert spark.sql("select sum(v) from $T version as of 'narrow'") == [(10,)]
    project.run("table", "restore", "shop.events")
    check(project, spark, dict.fromkeys(range(10), 1))
    project.run("reset", "events", "--yes")
    check(project, spark, wide)
    spark.call("rewrite_data_files", "strategy => 'sort', options => map('rewrite-all', 'true')")
    check(project, spark, wide)


def test_a_merge_that_spark_compacts_under_is_made_again(project, spark):
    project.configure(to={"key": "id"}, every="50ms", maintenance={"automatic": False})
    project.feed(numbered(0, 200_000))
    project.put("b.jsonl", numbered(100_000, 400_000))
    with project.serving() as server:
        wait_until(lambda: project.stored("data/.*.tmp") or len(project.stored("data/*")) > 1)
        server.send_signal(signal.SIGSTOP)
        paused_before_its_commit = project.commits() == 1
        spark.compact()
        server.send_signal(signal.SIGCONT)
        wait_until(lambda: "300,000 records read" in server.log.read_text())
        assert ("another writer has changed" in server.log.read_text()) == paused_before_its_commit
    assert spark.sql("select count(*), count(distinct id) from $T") == [(400_000, 400_000)]


def test_spark_reads_through_freshets_own_url(project, spark):
    project.feed(numbered(0, 3))
    with project.serving() as server:
        options = {"": "org.apache.iceberg.spark.SparkCatalog", ".type": "rest", ".uri": f"{server.address}/iceberg"}
        for name, value in options.items():
            spark.session.conf.set(f"spark.sql.catalog.lake{name}", value)
        assert spark.sql("select sum(id) from lake.shop.events") == [(3,)]
        assert len(spark.sql("show tables in lake.shop")) == 2
