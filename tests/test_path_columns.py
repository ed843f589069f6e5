"""`key=value` folders as columns."""

import datetime

import pytest

from tests.support.advice import follow_advice
from tests.support.writers import avro_file, parquet_file, record_schema

DAY = datetime.date(2026, 3, 1)
FILES = {
    "a.parquet": parquet_file({"id": [1]}),
    "a.avro": avro_file(record_schema(id="long"), [{"id": 1}]),
    "a.csv": "id\n1\n",
    "a.json": '{"id": 1}\n',
}


@pytest.mark.parametrize("name", FILES)
def test_folders_are_typed_as_cells_are(project, name):
    project.put(f"day=2026-03-01/country=DE/n=7/at=2026-03-01 10%3A00%3A00/zip=01067/plain/{name}", FILES[name])
    project.sync()
    at = datetime.datetime(2026, 3, 1, 10)
    assert project.rows() == [{"id": 1, "day": DAY, "country": "DE", "n": 7, "at": at, "zip": "01067"}]


@pytest.mark.parametrize("shards", [1, 3])
def test_all_folders_of_a_commit_decide_the_type(project, shards):
    project.configure(shards=shards)
    for number, value in enumerate(["1", "__HIVE_DEFAULT_PARTITION__", "x%2Fy", "100%"]):
        project.put(f"{number}/k={value}/a.json", [{"id": number}])
    project.sync()
    assert [row["k"] for row in project.rows_by_id()] == ["1", None, "x/y", "100%"]


def test_a_records_own_field_wins(project):
    project.put("country=DE/a.json", [{"id": 1, "Country": "FR"}, {"id": 2}])
    project.put("country=DE/b.parquet", parquet_file({"id": [3, 4], "country": ["IT", None]}))
    project.sync()
    assert [row["Country"] for row in project.rows_by_id()] == ["FR", "DE", "IT", None]


def test_a_later_folder_that_does_not_fit_is_quarantined_and_can_be_retried(project):
    for number, month in enumerate(["12", "01", "all"]):
        project.put(f"month={month}/a.csv", f"id\n{number}\n")
        project.sync()
    assert [row["month"] for row in project.rows_by_id()] == [12, 1]
    follow_advice(project, project.quarantined()[0]["error"], "columns")
    project.run("quarantine", "retry", "events")
    assert [row["month"] for row in project.rows_by_id()] == ["12", "1", "all"]


def test_a_declared_schema_takes_only_its_own_columns(project):
    project.configure(schema={"id": "long", "day": "date not null"}, extra_fields="invalid")
    project.put("day=2026-03-01/other=1/a.json", [{"id": 1}])
    project.sync()
    assert project.rows() == [{"id": 1, "day": DAY}]
    project.put("b.json", [{"id": 2}])
    assert "'day' is missing" in project.sync(status=1)


def test_steps_keys_and_partitions_can_use_them(project):
    to = {"key": ["id", "shop"], "partition_by": ["shop"]}
    project.configure(to=to, transform=[{"filter": "shop <> 'test'"}])
    for shop in ("a", "b", "test"):
        project.put(f"shop={shop}/a.json", [{"id": 1}])
    project.sync()
    assert sorted(row["shop"] for row in project.rows()) == ["a", "b"]


def test_a_route_and_its_members_see_them(project):
    project.configure(route="shop", to={"table": "shop.{route}"})
    project.put("shop=a/day=2026-03-01/a.csv", "id\n1\n")
    project.put("shop=b/a.json", [{"id": 2}])
    project.sync()
    assert project.rows(name="shop.a") == [{"id": 1, "shop": "a", "day": DAY}]
    assert project.rows(name="shop.b") == [{"id": 2, "shop": "b"}]


@pytest.mark.parametrize("source", [{"files": "inbox/env=prod"}, {"files": "inbox", "path_columns": False}])
def test_they_can_be_off_and_the_sources_own_folders_are_none(project, source):
    project.configure(source)
    project.put("env=prod/a.json", [{"id": 1}])
    assert "path_columns" not in project.sync()
    assert project.rows() == [{"id": 1}]


def test_an_older_table_keeps_them_off_through_a_reset_and_says_so_once(project):
    project.feed([{"id": 0}])
    # The release before them wrote no such property.
    with project.table().transaction() as change:
        change.remove_properties("freshet.path-columns")
    project.put("k=1/a.json", [{"id": 1}])
    notice = project.sync()
    project.put("k=2/a.json", [{"id": 2}])
    assert "path_columns" not in project.sync() + project.run("reset", "events", "--yes")
    assert project.types() == {"id": "long"}

    follow_advice(project, notice, "path_columns")
    project.put("k=3/a.json", [{"id": 3}])
    project.sync()
    assert [row["k"] for row in project.rows_by_id()] == [None, None, None, 3]


def test_a_plans_sample_keeps_them_off_for_an_older_table(project):
    project.put("k=1/a.json", [{"id": 1}])
    project.configure({"files": "./inbox", "path_columns": False})
    project.sync()
    with project.table().transaction() as change:
        change.remove_properties("freshet.path-columns")
    project.configure(transform=[{"filter": "k = 1"}])
    assert "no record has had 'k'" in project.run("plan", "--sample")
