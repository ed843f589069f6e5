"""`freshet test` and `freshet inspect`."""

import json

import pytest
import yaml

from tests.support.api import Api
from tests.support.cases import CASES, set_up
from tests.support.pipelines import keyed, reader

REFUND = """\
name: a refund lowers revenue
given:
  orders:
    - {id: 1, country: DE, total: 10, status: paid, at: "2026-01-31T09:00:00+01:00"}
    - {id: 2, country: DE, total: 5.5, status: paid, at: "2026-01-31T09:00:00+01:00"}
    - {id: 1, country: DE, total: 10, status: refunded}
expect:
  revenue:
    - {country: DE, revenue: 5.50, last: "2026-01-31 08:00:00Z"}
  orders:
    - {country: DE}
    - {id: 1}
"""
REVENUE = "select country, sum(total) as revenue, max(\"at\") as last from input where status = 'paid' group by all"


def write_tests(project, flows, text, **sections):
    project.write_config(json.dumps({**sections, "flows": flows}))
    (project.folder / "tests").mkdir(exist_ok=True)
    (project.folder / "tests/a.yaml").write_text(text)


def shop():
    return {"orders": keyed("orders"), "revenue": reader("revenue", "orders", aggregate=REVENUE)}


def test_a_test_runs_the_whole_graph_with_no_connection_and_leaves_nothing(project):
    flows = shop()
    flows["orders"]["from"] = {"kafka": "orders", "format": "avro", "registry": "registry"}
    flows["revenue"]["to"] = {"postgres": "revenue"}
    connections = {
        "broker": {"type": "kafka", "servers": "${SERVERS}"},
        "registry": {"type": "schema_registry", "url": "${REGISTRY}"},
        "db": {"type": "postgres", "url": "${file:/run/secrets/db}"},
    }
    write_tests(project, flows, REFUND, connections=connections, lake={"path": "s3://none/lake", "catalog": "db"})
    project.environment["TMPDIR"] = str(project.inbox)
    assert project.run("test") == "ok     tests/a.yaml: a refund lowers revenue\n1 passed, 0 failed\n"
    assert not list(project.inbox.iterdir()) and not (project.folder / ".freshet").exists()


def test_a_failure_prints_the_difference_and_what_was_quarantined(project):
    flows = shop()
    flows["orders"]["validate"] = {"paid": "status = 'paid'"}
    write_tests(project, flows, REFUND)
    output = project.run("test", "tests/a.yaml", status=1)
    assert "tests/a.yaml:8: revenue has 1 row" in output and '- {"country":"DE","revenue":5.5,' in output
    assert '+ {"country":"DE","revenue":15.5,' in output and "orders has quarantined 1 record" in output
    with project.serving() as server:
        assert Api(server).get("test")["tests"][0]["ok"] is False
        assert "only the project's" in Api(server).get("test?file=freshet.yaml", 400)["error"]


def test_keys_headers_change_events_families_and_several_syncs(project):
    flows = {
        "db": {"from": {"kafka": "db.*", "cdc": "debezium"}, "to": {"table": "raw.{topic}"}},
        "split": {"from": {"kafka": "events"}, "route": "_headers['type']", "to": {"table": "e.{route}", "key": "id"}},
    }
    text = """\
syncs:
  - given:
      db.db.users:
        - {_key: {id: 1}, op: c, source: {connector: postgresql, lsn: 1}, after: {id: 1, name: a}}
      split:
        - {_headers: {type: click}, id: 1}
        - {id: 2}
    expect:
      db.db.users: [{id: 1, name: a}]
      split.click: [{id: 1}]
      split.view: []
    quarantined:
      split: [{rule: route, offset: 1}]
  - given:
      db.db.users:
        - {_key: {id: 1}, op: d, source: {connector: postgresql, lsn: 2}, before: {id: 1}}
      split:
        - {_headers: {type: click}, _key: {id: 1}, _value: null}
expect:
  db.db.users: []
  split.click: []
"""
    write_tests(project, flows, text, connections={"broker": {"type": "kafka", "servers": "broker.invalid:1"}})
    project.run("test")
    write_tests(
        project,
        flows,
        text.replace("op: d", "op: u, after: {id: 1}"),
        connections={"b": {"type": "kafka", "servers": "broker.invalid:1"}},
    )
    assert "db.db.users has 1 row" in project.run("test", status=1)


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("given: {orders: [{id: 1}]}", 2, "needs `expect`"),
        ("given: {orders: []}\nexpct: {}", 2, "tests/a.yaml:2:1: unknown key 'expct'"),
        ("given: {order: [{id: 1}]}\nexpect: {orders: []}", 1, "did you mean 'orders'"),
        ("given: {revenue: [{id: 1}]}\nexpect: {orders: []}", 1, "a flow that reads a source"),
        ("given: {orders: [{id: 1}]}\nexpect: {orders: [{id: '1'}]}", 1, '- {"id":"1"}'),
        ("given: {orders: [{id: 1}]}\nexpect: {orders: [{id: 1}, {id: 1}]}", 1, '- {"id":1}'),
        ("given: {orders: [{id: 9007199254740993}]}\nexpect: {orders: [{id: 9007199254740992}]}", 1, "993}"),
    ],
)
def test_a_wrong_test_does_not_pass(project, text, status, words):
    write_tests(project, shop(), text)
    assert words in project.run("test", status=status)


def with_maps_as_objects(row, types):
    """A case gives a map as pairs."""
    return {name: dict(value) if types.get(name, "").startswith("map") else value for name, value in row.items()}


@pytest.mark.parametrize("case", CASES)
def test_the_text_cases_pass_as_tests(project, case):
    set_up(project, case)
    types = {"_rescued": "map<string, string>"} | case.get("types", {})
    test = {
        "given": {"events": [{"_file": "inbox/in.jsonl", "_value": line} for line in case["input"].splitlines()]},
        "expect": {"events": [with_maps_as_objects(json.loads(line), types) for line in case["table"].splitlines()]},
        "quarantined": {"events": [{"line": line, "rule": rule} for line, rule, *_ in case.get("quarantine", [])]},
    }
    (project.folder / "case.yaml").write_text(json.dumps(test, ensure_ascii=False))
    assert "1 passed" in project.run("test", "case.yaml")


MIXED = [
    {"order_id": n, "at": f"2026-01-31T09:00:0{n}Z", "code": n if n < 3 else "x", "geo": {"city": "a"}, "more": n or {}}
    for n in range(4)
]


def test_inspect_points_out_clashes_keys_and_times(project):
    project.put("1.jsonl", [*MIXED, {"order_id": 9, "seen_ms": 1769850000000}, "{broken"])
    found = project.json("inspect", "inbox")
    fields = {each["name"]: each for each in found["fields"]}
    assert (found["records"], found["unreadable"], found["clashes"]) == (5, 1, ["code", "more"])
    assert (found["likely_keys"], found["likely_times"]) == (["order_id"], ["at", "seen_ms"])
    assert fields["code"]["kinds"] == {"number": 3, "text": 1} and fields["code"]["examples"] == [0, 1, 2, "x"]
    assert (fields["geo.city"]["type"], fields["geo.city"]["present"]) == ("string", 0.8)
    assert "`columns: {code: string}` holds them all" in project.run("inspect", "events")
    with project.serving() as server:
        assert Api(server).get("inspect?source=events&records=2")["records"] == 2


def test_the_flow_that_inspect_prints_takes_every_record(project):
    project.put("1.jsonl", MIXED)
    printed = project.run("inspect", "inbox", "--yaml")
    project.write_config(printed.replace("# key", "key").replace("# partition_by", "partition_by"))
    assert "4 records read: 4 written" in project.sync()
    assert yaml.safe_load(printed)["flows"]["inbox"]["columns"] == {"code": "string", "more": "json"}


def test_inspect_and_preview_show_the_types_of_a_csv_file(project):
    project.put("1.csv", "id;price;day\n1;1,5;31.01.2026\n2;;01.02.2026\n")
    expected = {"id": "long", "price": "double", "day": "date"}
    assert {each["name"]: each["type"] for each in project.json("inspect", "inbox/1.csv")["fields"]} == expected
    assert project.json("preview", "events")["steps"][0]["types"] == expected
    assert project.run("preview", "events").splitlines()[2].split() == list(expected.values())
