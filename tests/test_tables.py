"""Other engines read the right rows from our tables, and may change them between our commits."""

import datetime
import decimal
import math
import random
import re

import pyarrow.parquet
import pytest
from pyiceberg.conversions import from_bytes
from pyiceberg.expressions import EqualTo, IsNaN, IsNull

from tests.support.project import numbered
from tests.support.readers import by_id
from tools.engines import duckdb_with_iceberg

COLUMNS = {"price": "decimal(9,2)", "wide": "decimal(30,4)", "day": "date", "small": "int"}
TEXTS = ["a/b", "b b", "R&D", "50%", "..", "", None, "東京タワー", "x" * 100]


def varied(count):
    chance = random.Random(7)
    for number in range(count):
        at = datetime.datetime(1969, 12, 30, tzinfo=datetime.UTC) + datetime.timedelta(hours=chance.randrange(20) ** 3)
        yield {
            "id": number,
            "n": chance.randrange(-30, 30),
            "small": chance.randrange(-30, 30),
            "text": TEXTS[number % len(TEXTS)],
            "at": at.isoformat(),
            "day": at.date().isoformat(),
            "price": str(decimal.Decimal(chance.randrange(-800, -500, 25)) / 100),
            "wide": str(decimal.Decimal(chance.randrange(-5, 5) * 10**22) / 10_000),
            "flag": number % 2 == 0,
            "geo": {"country": chance.choice(["DE", "US"])},
        }


def files_of(project, row_filter="true"):
    return [task.file for task in project.table().scan(row_filter=row_filter).plan_files()]


@pytest.mark.parametrize(
    "rules",
    [
        ["text"],
        ["flag", "geo.country"],
        ["price"],
        ["at"],
        ["year(at)", "month(day)"],
        ["month(at)", "year(day)"],
        ["day(at)", "day(day)"],
        ["hour(at)"],
        ["bucket(4, n)", "bucket(3, text)", "bucket(small, 2)"],
        ["bucket(3, price)", "bucket(3, at)", "bucket(3, day)", "bucket(2, wide)"],
        ["truncate(10, n)", "truncate(2, text)"],
        ["truncate(100, price)", "truncate(7, small)", "wide"],
    ],
    ids=",".join,
)
def test_each_file_holds_the_partition_that_pyiceberg_computes(project, rules):
    project.configure(columns=COLUMNS, to={"partition_by": rules})
    project.put("a.jsonl", list(varied(120)))
    project.sync()
    table = project.table()
    for file in files_of(project):
        for row in pyarrow.parquet.read_table(file.file_path).to_pylist():
            for index, field in enumerate(table.spec().fields):
                value = row
                for name in table.schema().find_column_name(field.source_id).split("."):
                    value = value[name]
                if isinstance(value, datetime.date):
                    value = EqualTo("x", value).literal.value
                assert file.partition[index] == field.transform.transform(table.schema().find_type(field.source_id))(
                    value
                )
    assert project.ids() == list(range(120))
    records = list(varied(120))
    assert project.ids("n == 3") == [record["id"] for record in records if record["n"] == 3]
    assert project.ids("at < '1970-01-01T00:00:00+00:00'") == [
        record["id"] for record in records if record["at"] < "1970"
    ]


@pytest.mark.parametrize("key", ["text", "a.b", "two words", "🙂", "1st"])
def test_odd_partition_names_and_values_are_found_with_a_filter(project, key):
    project.configure(to={"partition_by": [key]})
    project.put("a.jsonl", [{"id": number, key: value} for number, value in enumerate(TEXTS)])
    project.sync()
    scan = f"select id from iceberg_scan('{project.table().location()}') where \"{key}\" is not distinct from ?"
    duckdb = duckdb_with_iceberg()
    for number, value in enumerate(TEXTS):
        row_filter = IsNull(key) if value is None else EqualTo(key, value)
        assert len(files_of(project, row_filter)) == 1
        assert duckdb.execute(scan, [value]).fetchall() == [(number,)]
        if "." not in key:  # pyiceberg's row filter takes a dot for nesting.
            assert project.ids(row_filter) == [number]


def test_bounds_and_counts_are_true(project):
    project.configure(columns=COLUMNS | {"real": "double"})
    records = list(varied(50))
    for record, real in zip(records, ["NaN", -1.5, 2.5], strict=False):
        record |= {"real": real, "long": "\U0010ffff" * 20 + str(real), "cut": "é" * 40, "huge": "z" * 10_000}
    project.put("a.jsonl", records)
    project.sync()
    (file,) = files_of(project)
    stored = pyarrow.parquet.read_table(file.file_path).flatten()
    for name in stored.column_names:
        field = project.table().schema().find_field(name)
        assert file.value_counts[field.field_id] == 50
        assert file.null_value_counts[field.field_id] == stored[name].null_count
        values = [value for value in stored[name].drop_null().to_pylist() if value == value]
        values = [EqualTo("x", value).literal.value for value in values]
        low, high = (bounds.get(field.field_id) for bounds in (file.lower_bounds, file.upper_bounds))
        low, high = (None if bound is None else from_bytes(field.field_type, bound) for bound in (low, high))
        if isinstance(values[0], str):
            assert (low is None or low <= min(values)) and (high is None or high >= max(values))
            assert (high is None) == (name in ("long", "huge"))
        else:
            assert (low, high) == (min(values), max(values))
    assert project.ids(IsNaN("real")) == [0] and math.isnan(project.rows()[0]["real"])
    assert files_of(project, "price > -5.00") == []


def test_layout_is_what_the_mirrors_will_need(project):
    project.put("a.jsonl", [{"id": 1, "tags": ["a"], "at": "2026-01-01T00:00:00Z"}])
    project.sync()
    (path,) = project.folder.glob("lake/shop/events/data/*")
    assert re.fullmatch(r"[0-9a-f-]{36}-0_0-0-0_\d{17}\.parquet", path.name)
    footer = pyarrow.parquet.read_metadata(path)
    assert footer.row_group(0).column(0).compression == "ZSTD"
    assert footer.schema.column(1).path == "tags.list.element"
    assert str(footer.schema).count("field_id=-1") == 2  # The root, and the list's middle level.
    assert project.table().format_version == 2
    assert project.table().properties["write.data.path"].endswith("shop/events/other")


def test_a_wide_table_over_many_partitions_keeps_every_value_and_each_keys_last_row(project):
    def record(number, version):
        values = {f"c{each}": each * version if each % 2 else f"v{version}" for each in range(number % 7, 250, 7)}
        nested = {"geo": {"tags": ["x", None], "at": number + 0.5}} if number % 3 else {}
        return {"id": number, "part": number % 9, **values, **nested}

    project.configure(to={"key": "id", "partition_by": "part"})
    project.feed([record(number, version) for version in (1, 2) for number in range(100)])
    assert by_id(project.rows()) == [record(number, 2) for number in range(100)]
    assert len(project.files()) == 9


@pytest.mark.plain_build
def test_a_backfill_over_5000_partitions_is_bounded_and_makes_one_file_for_each(project):
    project.configure(shards=1, to={"partition_by": ["part"]})
    project.put(
        "a.jsonl", [{"id": number, "part": number % 5000, "text": f"{number:0900}"} for number in range(200_000)]
    )
    assert project.peak_kib_of_sync() < 512 * 1024
    assert project.table().current_snapshot().summary["total-data-files"] == "5000"
    assert project.ids("part == 4321") == list(range(4321, 200_000, 5000))


def test_partitioning_can_change(project):
    for number, rules in enumerate([[], ["bucket(2, id)"], ["id"], ["bucket(2, id)"]]):
        project.configure(to={"partition_by": rules})
        project.put(f"{number}.jsonl", numbered(number * 3, number * 3 + 3))
        project.sync()
    assert len(project.table().specs()) == 3
    assert project.ids() == list(range(12)) and project.ids("id == 7") == [7]


def test_a_missing_partition_column_is_named(project):
    project.configure(to={"partition_by": ["day(event_tim)"]})
    project.put("a.jsonl", [{"event_time": "2026-01-01T00:00:00Z"}])
    assert "did you mean 'event_time'?" in project.sync(status=1)
    assert not list(project.folder.glob("lake/**/*.parquet"))


def test_a_table_over_widen_limit_quarantines_the_fraction(project):
    project.configure(widen_limit="10B")
    for name, record in {"a": {"id": 1}, "b": {"id": 1.5}}.items():
        project.put(name, [record])
        project.sync()
    assert project.types() == {"id": "long"}
    assert project.audit()["quarantined"] == 1


def test_a_type_that_cannot_hold_the_old_values_is_refused(project):
    project.put("a", [{"id": "x"}])
    project.sync()
    project.configure(columns={"id": "long"})
    project.put("b", [{"id": 1}])
    assert "'id' is of type string in the table, but the flow now makes it long" in project.sync(status=1)


def sync_each(project, *names):
    for name in names:
        project.put(f"{name}.jsonl", [{"id": name}, f"bad {name}"])
        project.sync()


def rewrite_and_expire(project):
    table = project.table()
    table.overwrite(table.scan().to_arrow())
    table.maintenance.expire_snapshots().older_than(datetime.datetime.now(datetime.UTC)).commit()
    assert len(project.table().snapshots()) == 1


@pytest.mark.filterwarnings("ignore:Delete operation")
def test_the_flow_goes_on_after_another_engine_compacts_and_expires(project):
    sync_each(project, 1, 2)
    rewrite_and_expire(project)
    sync_each(project, 3)
    assert project.ids() == [1, 2, 3]
    assert project.query("select sum(id) as total from shop.events") == [{"total": 6}]
    project.audit()


def roll_back_to_first(project):
    table = project.table()
    table.manage_snapshots().rollback_to_snapshot(table.history()[0].snapshot_id).commit()


def test_a_rollback_is_read_again_with_new_commit_numbers(project):
    sync_each(project, 1, 2, 3)
    roll_back_to_first(project)
    project.sync()
    assert project.query("select id, _commit from shop.events order by id") == [
        {"id": 1, "_commit": 1},
        {"id": 2, "_commit": 4},
        {"id": 3, "_commit": 4},
    ]
    assert [row["payload"] for row in project.quarantined()] == [b"bad 1", b"bad 2", b"bad 3"]
    assert project.checkpoint()["generation"] == 2  # One for each commit that was undone.
    project.audit()


def test_a_rollback_whose_snapshots_were_expired_stops_the_flow(project):
    sync_each(project, 1, 2)
    roll_back_to_first(project)
    rewrite_and_expire(project)
    assert "rolled it back" in project.sync(status=1)


def test_audit_notices_rows_that_went_missing(project):
    sync_each(project, 1, 2)
    project.table().delete("id == 1")
    report = project.json("audit", "events", status=1)
    assert not report["ok"] and "commit 1 has 0 rows, but 1 were written" in report["problems"]


def test_no_table_is_made_over_one_that_the_catalog_lost(project):
    sync_each(project, 1)
    (project.folder / ".freshet/catalog.db").unlink()
    assert "holds a table that the catalog does not list" in project.sync(status=1)
