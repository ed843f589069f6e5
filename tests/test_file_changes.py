"""Files that update and delete one another's rows: DMS, Debezium, and the order of plain files."""

import json
import os

import pytest

from tests.support.advice import follow_advice
from tests.support.writers import parquet_file

LOAD = {"id": [1, 2, 3], "name": ["a", "b", "c"]}
CHANGES = {"Op": ["U", "D", "I", "U", "D", "I"], "id": [1, 2, 4, 4, 3, 3], "name": ["A", None, "d", "D", None, "C"]}
FINAL = {1: "A", 3: "C", 4: "D"}


def as_csv(columns, header):
    rows = [*([list(columns)] if header else []), *zip(*columns.values(), strict=True)]
    return "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows)


# The ending, how to write, and the source's settings.
WRITINGS = {
    "parquet": ("parquet", parquet_file, {}),
    "csv with names": ("csv", lambda columns: as_csv(columns, header=True), {}),
    "csv": ("csv", lambda columns: as_csv(columns, header=False), {"csv": {"columns": ["id", "name"]}}),
    "csv, naming Op": (
        "csv",
        lambda columns: as_csv(columns, header=False),
        {"csv": {"columns": ["Op", "id", "name"]}},
    ),
}


def names(project):
    return {row["id"]: row["name"] for row in project.rows()}


@pytest.mark.parametrize("writing", WRITINGS)
@pytest.mark.parametrize("load", [LOAD, {"Op": ["I"] * 3, **LOAD}], ids=["plain load", "load with Op"])
@pytest.mark.parametrize("load_is_late", [False, True])
def test_dms_changes_win_over_the_full_load(project, writing, load, load_is_late):
    ending, write, options = WRITINGS[writing]
    project.configure({"files": "inbox", "cdc": "dms", **options}, {"key": ["id"]})
    project.put(f"2026/03/01/20260301-100000123.{ending}", write(CHANGES))
    if load_is_late:
        project.sync()
    project.put(f"LOAD00000001.{ending}", write(load))
    assert "by name" not in project.sync()
    assert names(project) == FINAL
    assert list(project.types()) == ["id", "name", "_position"]
    project.audit()


def test_an_older_dms_file_that_comes_late_does_not_win(project):
    project.configure({"files": "inbox", "cdc": "dms"}, {"key": ["id"]}, schema={"id": "long", "name": "string"})
    for time, name in (("1100", "new"), ("1000", "old")):
        project.put(f"20260301-{time}.csv", f"Op,id,name\nU,1,{name}\n")
        project.sync()
    assert names(project) == {1: "new"}


def test_dms_needs_a_key_and_names_for_its_columns(project):
    project.configure({"files": "inbox", "cdc": "dms"})
    assert "name them with `key`" in project.run("check", status=2)
    project.configure({"files": "inbox", "cdc": "dms"}, {"key": ["id"]})
    project.put("20260301-1000.csv", "I,x,a\nU,x,b\n")
    assert "columns" in project.sync(status=1)


@pytest.mark.parametrize("as_parquet", [False, True])
def test_debeziums_events_in_files(project, as_parquet):
    def event(op, lsn, number, name):
        row = {"id": number, "name": name}
        return {
            "op": op,
            "before": row if op == "d" else None,
            "after": None if op == "d" else row,
            "source": {"lsn": lsn},
        }

    project.configure({"files": "inbox", "cdc": "debezium"}, {"key": ["id"]})
    files = {
        "a": [event("u", 30, 1, "A"), event("d", 40, 2, "b")],
        "b": [event("c", 10, 1, "a"), event("c", 20, 2, "b")],
    }
    for name, events in files.items():
        columns = {key: [each[key] for each in events] for key in events[0]}
        project.put(name, parquet_file(columns) if as_parquet else [*map(json.dumps, events), "null"])
    project.sync()
    assert names(project) == {1: "A"}
    assert project.audit()["quarantined"] == 0


def disagreeing_files(project):
    os.utime(project.put("b.json", [{"id": 1, "name": "old", "v": 1}]), (1000, 1000))
    os.utime(project.put("a.json", [{"id": 1, "name": "new", "v": 2}]), (2000, 2000))


def test_a_keyed_flow_warns_when_names_and_times_disagree(project):
    project.configure(to={"key": ["id"]})
    disagreeing_files(project)
    output = project.sync()
    assert "inbox/a.json comes before inbox/b.json by name" in output and names(project) == {1: "old"}
    assert "by name" not in follow_advice(project, output, "order")
    assert names(project) == {1: "new"}


@pytest.mark.parametrize(
    ("source", "to"), [({}, {}), ({}, {"key": ["id"], "order_by": "v"}), ({"order": "name"}, {"key": ["id"]})]
)
def test_there_is_no_warning_where_the_order_is_chosen_or_does_not_matter(project, source, to):
    project.configure({"files": "inbox", **source}, to)
    disagreeing_files(project)
    assert "by name" not in project.sync()


def test_the_warning_about_dms_files_names_the_setting_for_them(project):
    project.configure(to={"key": ["id"]})
    os.utime(project.put("LOAD00000001.parquet", parquet_file(LOAD)), (1000, 1000))
    project.put("20260301-1000.parquet", parquet_file(CHANGES))
    follow_advice(project, project.sync(), "cdc")
    assert names(project) == FINAL
