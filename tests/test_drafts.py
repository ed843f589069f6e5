"""What the API makes of a draft before it is applied, and its edits to lists and connections."""

import json

import jsonschema
import pytest
import yaml

from tests.support.api import Api
from tests.support.project import ROOT

FLOW = """\
from: {files: ./inbox}
transform:
  - derive:
      total: qty * price
to:
  table: shop.events
"""
EVENTS = "flows/events/definition"
LISTS = """\
notify:
  - webhook: http://127.0.0.1:1/first  # ours
  # theirs
  - webhook: http://127.0.0.1:1/second
    headers: {a: b}
"""


@pytest.fixture
def api(project):
    project.environment |= {"PRIVATE": "not-for-the-console"}
    project.write_config(LISTS + "flows:\n  events:\n" + "".join(f"    {line}\n" for line in FLOW.splitlines()))
    project.feed([{"id": 1, "kind": "view", "qty": 2, "price": 3}])
    (project.folder / "other").mkdir()
    with project.serving() as server:
        yield Api(server)


def test_an_edit_that_would_stop_the_flow_is_marked_and_one_that_rewrites_must_be_confirmed(project, api):
    before, stored = project.read_config(), api.get(EVENTS)
    edits = [
        (FLOW.replace("./inbox", "./other"), 1, "refused"),
        (FLOW + "  key: [id]\n", 7, "reset"),
        (FLOW + "aggregate: select kind, count(*) as n from input group by kind\n", 7, "reset"),
        (FLOW + "columns: {kind: long}\n", 7, "refused"),
        (FLOW + "  partition_by: [day(nope)]\n", 7, "new_rows"),
        (FLOW.replace("qty * price", "\"'qty * price'\""), None, "rewrite"),
    ]
    for text, line, effect in edits:
        verdict = api.ask("PUT", EVENTS, stored | {"text": text})
        found = (verdict["ok"], verdict["needs_confirming"], verdict["errors"][0]["line"], verdict["plan"][0]["effect"])
        assert found == (False, True, line, effect), verdict
        assert project.read_config() == before
    assert api.ask("PUT", EVENTS, stored | {"text": edits[-1][0], "confirmed": True})["ok"]
    assert "'qty * price'" in project.read_config()


def test_a_new_flow_is_tried_on_its_first_records(api):
    def check(source, step):
        draft = {"text": f"to: {{table: shop.new}}\nfrom: {{files: {source}}}\n{step}", "version": None}
        return api.ask("POST", "flows/new/definition/check", draft)

    assert [each["line"] for each in check("./nowhere", "")["errors"]] == [2]
    assert check("./other", "")["ok"]
    for condition, name in {"knd <> 'bot'": "knd", 'kind != "bot"': "bot"}.items():
        (warning,) = check("./inbox", f"transform:\n  - filter: {condition}\n")["warnings"]
        assert warning["line"] == 4 and f"'{name}'" in warning["message"]


def test_plan_tries_a_sample_and_inspect_lists_a_familys_members(project):
    family = {"from": {"files": "./inbox/{folder}"}, "to": {"table": "all.{folder}"}}
    project.configure(to={"partition_by": ["day(nope)"]}, others={"all": family})
    project.put("a/1.jsonl", [{"id": 1}])
    project.put("b/1.jsonl", [{"id": 1}])
    assert "nope" not in project.run("plan") and "nope" in project.run("plan", "--sample", status=1)
    assert project.run("inspect", "all", "--members").split() == ["a", "b"]
    assert "is for a family" in project.run("inspect", "events", "--members", status=2)


def test_a_receiver_is_added_once_changed_and_removed(project, api):
    first, third = ({"webhook": f"http://127.0.0.1:1/{name}"} for name in ("first", "third"))
    api.ask("POST", "notifications", first, status=409)
    api.ask("PUT", "notifications/1", first, status=409)
    api.ask("PUT", "notifications/1", third)
    assert yaml.safe_load(project.read_config())["notify"] == [first, third] and "# theirs" in project.read_config()
    api.ask("DELETE", "notifications/1")
    assert yaml.safe_load(project.read_config())["notify"] == [first] and "# ours" in project.read_config()
    api.ask("DELETE", "notifications/1", status=404)
    api.ask("DELETE", "notifications/0")
    assert api.get("notifications")["receivers"] == []


def test_a_connections_secret_must_be_a_reference_and_nothing_else_may_be(project, api):
    cloud = {"type": "aws", "region": "eu-west-1", "access_key": "key", "endpoint": "http://127.0.0.1:1"}
    for settings, words in [
        (cloud | {"secret_key": "hunter2"}, "holds a secret"),
        ({"type": "postgres", "url": "postgresql://ada:hunter2@127.0.0.1:1/shop"}, "holds a secret"),
        (cloud | {"secret_key": "${PRIVATE}", "endpoint": "${PRIVATE}"}, "cannot read the server's environment"),
        ({"type": "postgres", "url": "${PRIVATE}"}, "postgresql://"),
        ({"type": "mysql", "url": "${PRIVATE}"}, "mysql://"),
    ]:
        error = api.ask("PUT", "connections/new", settings, status=400)["error"]
        assert words in error and "hunter2" not in error and "not-for-the-console" not in error
    api.ask("PUT", "connections/new", cloud | {"secret_key": "${PRIVATE}"})
    assert yaml.safe_load(project.read_config())["connections"]["new"]["secret_key"] == "${PRIVATE}"
    assert "not-for-the-console" not in json.dumps(api.get("connections"))
    api.ask("PUT", "connections/new", cloud | {"secret_key": "${PRIVATE}"}, status=409)


def test_the_editor_has_a_valid_example_for_each_key_of_a_flow():
    examples = json.loads((ROOT / "console/src/editor/examples.json").read_text())
    keys = {}

    def walk(option, path):
        if not isinstance(option, dict):
            return
        for name, inner in option.get("properties", {}).items():
            keys.setdefault(path + name, []).append(inner)
            walk(inner, f"{path}{name}.")
        for inner in [option.get("items"), option.get("additionalProperties"), *option.get("anyOf", [])]:
            walk(inner, path)

    walk(json.loads((ROOT / "docs/freshet.schema.json").read_text())["properties"]["flows"], "")
    own = {key: forms for key, forms in keys.items() if not key.startswith("members.")}
    assert set(own) - set(examples) == set()
    values = {key: json.loads(json.dumps(yaml.safe_load(examples[key]))) for key in own}
    assert [key for key in own if not jsonschema.Draft7Validator({"anyOf": own[key]}).is_valid(values[key])] == []
