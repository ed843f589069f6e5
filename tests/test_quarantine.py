"""What goes to the quarantine, how it is listed, and how it is retried."""

import pytest

from tests.support.project import numbered


def test_list_groups_by_reason(project):
    project.configure(
        transform=[{"derive": {"n": "text::int"}}], validate={"known": "id is not null"}, columns={"id": "long"}
    )
    project.put("a.jsonl", [{"id": 1, "text": text} for text in "1abc"] + [{"id": "x"}, {"id": "y"}, {"text": "1"}])
    project.sync()
    report = project.json("quarantine", "list", "events")
    assert [(each["rule"], each["count"]) for each in report["reasons"]] == [
        ("derive n", 3),
        ("schema", 2),
        ("known", 1),
    ]
    assert "inbox/a.jsonl:2" in project.run("quarantine", "list", "events")
    assert project.rows("rule == 'known'", "shop.events_quarantine")[0]["flow"] == "events"


def test_retry_sends_records_through_the_corrected_flow_once(project):
    project.configure(validate={"small": "id < 2"})
    project.put("a.jsonl", [*numbered(0, 5), "bad"])
    project.sync()
    project.configure(validate={"small": "id < 4"}, transform=[{"filter": "id <> 3"}, {"derive": {"line": "_line"}}])
    assert "2 left the quarantine: 1 written, 1 filtered" in project.run("quarantine", "retry", "events")
    assert "0 left the quarantine" in project.run("quarantine", "retry", "events")
    assert project.rows() == [{"id": 0, "line": None}, {"id": 1, "line": None}, {"id": 2, "line": 3}]
    assert [row["position"] for row in project.quarantined()] == ["inbox/a.jsonl:5", "inbox/a.jsonl:6"]
    audit = project.audit()
    assert [audit[name] for name in ("read", "written", "quarantined", "filtered")] == [6, 3, 2, 1]
    assert len(project.query("select distinct _time from shop.events")) == 2
    assert "nothing new" in project.sync()


def test_the_setting_that_an_error_names_admits_the_record(project):
    project.feed([{"a": 1, "b": {"c": [1.5]}}])
    project.feed([{"a": "007"}, {"b": "text"}])
    first, second = (row["error"] for row in project.quarantined())
    assert "`columns: {a: string}`" in first and "`columns: {b: json}`" in second
    project.configure(columns={"a": "string", "b": "json"})
    project.run("quarantine", "retry", "events")
    assert project.rows() == [{"a": "1", "b": '{"c":[1.5]}'}, {"a": "007", "b": None}, {"a": None, "b": '"text"'}]
    project.audit()


@pytest.mark.parametrize(("limit", "kept"), [("none", None), ("8B", b'{"id": 1')])
def test_payload_limits_what_is_kept_and_such_records_stay(project, limit, kept):
    project.configure(validate={"never": "id < 0"}, quarantine={"payload": limit})
    project.put("a.jsonl", [{"id": 1, "secret": "hunter2"}])
    project.sync()
    project.configure()
    project.run("quarantine", "retry", "events")
    assert [(row["payload"], row["rule"]) for row in project.quarantined()] == [(kept, "never")]
    assert project.audit()["written"] == 0


@pytest.mark.parametrize(
    ("options", "bad", "words"),
    [
        ({"on_invalid": "fail"}, "oops", "must be a JSON object"),
        ({"schema": {"id": "long"}}, {"id": "x"}, "'id' is of type long"),
        ({"validate": {"positive": {"check": "id >= 0", "on_invalid": "fail"}}}, {"id": -1}, "rule 'positive'"),
        ({"on_invalid": "fail", "transform": [{"filter": "id::utinyint >= 0"}]}, {"id": -1}, "rule 'filter'"),
    ],
)
def test_fail_names_the_record_and_writes_nothing_of_that_commit(project, options, bad, words):
    project.configure(shards=3, **options)
    project.put("a.jsonl", numbered(0, 3))
    project.sync()
    project.put("b.jsonl", [*numbered(3, 100), bad])
    output = project.sync(status=1)
    assert "inbox/b.jsonl:98" in output and words in output
    assert project.ids() == [0, 1, 2]
    assert len(list(project.folder.glob("lake/**/*.parquet"))) == 3
    assert "b.jsonl:98" in project.status()["last_error"]


@pytest.mark.parametrize("expression", ["text::int", "if(id >= 0, text::int, 0)", "(select text::int)"])
@pytest.mark.parametrize("one_in", [1, 100])
def test_bad_rows_among_many_are_found_by_every_route(project, expression, one_in):
    project.configure(transform=[{"derive": {"n": expression}}])
    project.put("a.jsonl", [{"id": number, "text": str(number) if number % one_in else "x"} for number in range(9000)])
    project.sync()
    assert [row["n"] for row in project.rows()] == [number for number in range(9000) if number % one_in]
    assert [row["line"] - 1 for row in project.quarantined()] == list(range(0, 9000, one_in))
