"""One definition for many tables, from folders and by a `route`."""

import decimal
import json
import shutil

import pyarrow as pa
import pyarrow.parquet
import pytest

from tests.support.api import Api
from tests.support.pipelines import define, reader, send, source, table_values, values
from tests.support.project import wait_until
from tests.support.receiver import receiving
from tests.support.settings import lake_in


def routed(route="type", **options):
    return {"split": source("split") | {"route": route, "to": {"table": "shop.{route}"}} | options}


def by_folder(path="./inbox/{folder}", **options):
    return {"dirs": {"from": {"files": path}, "to": {"table": "shop.{folder}"}, **options}}


def members(project, family="split"):
    return project.status(family)["members"]["names"]


def previewed(project, flow):
    return project.json("preview", flow)["steps"][0]["rows"]


def errors_in(project, table):
    return [error for (error,) in values(project, f"select error from {table}_quarantine order by line")]


def test_each_routed_member_infers_its_own_schema_and_keeps_its_origin(project):
    define(project, routed("kind.name", shards=3, transform=[{"derive": {"line": "_line"}}]))
    records = [{"kind": {"name": "click", "v": 1}, "v": 1}, {"KIND": {"v": "x", "name": "Page View"}, "v": {"a": "b"}}]
    send(project, "split", [*records, {"v": 3}, "{broken", records[0]])
    assert "split: 2 members" in project.sync()
    assert members(project) == ["split.click", "split.Page_View"]
    assert table_values(project, "click", "v line") == [(1, 1), (1, 5)]
    assert table_values(project, "page_view", "v") == [({"a": "b"},)]
    assert errors_in(project, "_freshet.family_split")[0] == "'kind.name' is null, so the record has no member"
    audit = project.audit("split")
    assert (audit["read"], audit["written"], audit["quarantined"]) == (5, 3, 2)
    assert audit["members"]["split.click"]["rows"] == 2


def test_values_past_the_limit_or_with_a_taken_name_are_quarantined_and_can_be_retried(project):
    others = {"split.own": source("own"), "taken": source("taken")}
    define(project, routed(max_members=3, shards=2) | others)
    odd = "../x'; drop"
    kinds = ["a", "A", "a_quarantine", "taken", "own", "", odd, "b", "c", "a"]
    send(project, "split", [{"type": kind, "id": number} for number, kind in enumerate(kinds)])
    project.sync()
    assert members(project) == ["split.a", "split..._x___drop", "split.b"]
    assert table_values(project, "___x___drop", "type") == [(odd,)] and table_values(project, "a", "id") == [(0,), (9,)]
    reasons = [
        "writes shop.a;",
        "writes shop.a_quarantine;",
        "writes shop.taken;",
        "'split.own'",
        "1 to 255",
        "max_members",
    ]
    for reason, error in zip(reasons, errors_in(project, "_freshet.family_split"), strict=True):
        assert reason in error

    define(project, routed(members={"taken": {"to": {"table": "shop.other"}}}) | others)
    assert "2 left the quarantine" in project.run("quarantine", "retry", "split")
    project.sync()
    assert table_values(project, "c", "id") == [(8,)] and table_values(project, "other", "id") == [(3,)]


def test_csv_and_parquet_are_routed_without_losing_their_types(project):
    define(project, routed(members={"b": {"columns": {"price": "string"}}}))
    project.put("split/1.csv", "Prices\ntype;price;day\na;1,10;31.01.2026\nb;2,50;01.02.2026\n")
    rows = {"type": ["c", "d"], "price": [decimal.Decimal("1.10"), None], "raw": [b"\xff", b""]}
    pyarrow.parquet.write_table(pa.table(rows), project.inbox / "split/2.parquet")
    project.sync()
    assert values(project, "select price, day from shop.a") == [(1.1, "2026-01-31")]
    assert table_values(project, "b", "price") == [("2,50",)]
    assert table_values(project, "c", "price raw") == [(decimal.Decimal("1.10"), b"\xff")]


def test_a_failing_member_holds_up_no_other_and_the_log_keeps_only_what_it_needs(project):
    strict = {"bad": {"validate": {"small": {"check": "id < 5", "on_invalid": "fail"}}}}
    define(project, routed(members=strict))
    for step in range(3):
        send(project, "split", [{"type": kind, "id": 5 + step} for kind in ("good", "bad", "idle")[: 3 - (step > 0)]])
        project.sync(status=1)
    project.run("table", "clean", "_freshet.family_split")
    assert values(project, "select count(*) from _freshet.family_split") == [(3,)]
    assert table_values(project, "good", "id") == [(5,), (6,), (7,)]
    family = project.status("split")
    assert (family["status"], family["origin"], family["members"]["failed"]) == ("failed", "split.bad", 1)
    assert "1 of 3 members held up" in project.run("why", "split") and "split.bad: " in project.run("errors", "split")
    assert len(project.run("status").splitlines()) == 2 and len(project.run("status", "split").splitlines()) == 5

    define(project, routed())
    send(project, "split", [{"type": "idle", "id": 8}])
    project.sync()
    assert table_values(project, "bad", "id") == [(5,), (6,), (7,)] and table_values(project, "idle", "id") == [
        (5,),
        (8,),
    ]
    project.run("table", "compact", "_freshet.family_split")
    project.audit("split")


def test_a_member_that_needs_dropped_records_says_so_and_both_remedies_work(project):
    define(project, routed())
    send(project, "split", [{"type": "a", "id": 1}, {"type": "b", "id": 2}])
    project.sync()
    project.run("table", "savepoint", "shop.a", "--name", "early")
    send(project, "split", [{"type": "a", "id": 3}])
    project.sync()
    project.run("table", "clean", "_freshet.family_split")
    project.run("table", "restore", "shop.a", "early")
    assert "dropped 1 record that this member needs; `freshet reset split --yes`" in project.sync(status=1)
    project.run("reset", "split", "--yes")
    project.sync()
    assert table_values(project, "a", "id") == [(1,), (3,)] and table_values(project, "b", "id") == [(2,)]

    project.run("table", "clean", "_freshet.family_split")
    project.run("reset", "split.a", "--yes", status=1)
    project.run("reset", "split.a", "--yes", "--force")
    send(project, "split", [{"type": "a", "id": 4}])
    project.sync()
    assert table_values(project, "a", "id") == [(4,)]


def test_a_flow_can_read_a_member_before_it_has_records_and_the_control_database_may_be_lost(project):
    total = reader("total", "split.paid", aggregate="select sum(x) as x from input")
    define(project, routed(members={"paid": {"to": {"key": "id"}}}) | {"total": total})
    project.sync()
    for x in (1, 2):
        send(project, "split", [{"type": "paid", "id": 1, "x": x}, {"type": "other", "id": x}])
        project.sync()
        assert table_values(project, "total", "x") == [(x,)]
        for path in project.folder.glob(".freshet/control.db*"):
            path.unlink()
    assert table_values(project, "other", "id") == [(1,), (2,)]


def test_commands_on_a_family_act_on_all_members(project):
    define(project, routed(validate={"positive": "id > 0"}))
    send(project, "split", [{"type": kind, "id": number} for number, kind in enumerate("aab")])
    assert previewed(project, "split") == [
        {"route": "a", "table": "shop.a", "records": 2},
        {"route": "b", "table": "shop.b", "records": 1},
    ]
    assert "3 records read: 2 written, 1 quarantined" in project.run("sync", "split")
    assert previewed(project, "split.b") == [{"type": "b", "id": 2}]
    assert project.json("quarantine", "list", "split")["reasons"][0]["flow"] == "split.a"
    assert project.run("pause", "split") == "split: paused\n"
    assert {each["status"] for each in project.json("status")["flows"]} == {"paused"}
    project.run("resume", "split")
    define(project, routed())
    project.run("quarantine", "retry", "split")
    assert table_values(project, "a", "id") == [(0,), (1,)]


def test_a_server_finds_new_members_leaves_idle_ones_alone_and_tells_of_their_failure_once(project):
    flows = routed(every="50ms", validate={"small": {"check": "id < 9", "on_invalid": "fail"}})
    with receiving() as hook:
        define(project, flows, notify=[{"webhook": hook.url}])
        with project.serving() as server:
            api = Api(server)
            send(project, "split", [{"type": kind, "id": 1} for kind in "abc"])
            wait_until(lambda: api.get("flows/split")["written"] == 3)
            idle_syncs = len(api.get("flows/split.c/syncs")["syncs"])
            for count in range(4, 8):
                send(project, "split", [{"type": "a", "id": 2}])
                wait_until(lambda count=count: api.get("flows/split")["written"] == count)
            assert len(api.get("flows/split.c/syncs")["syncs"]) == idle_syncs
            assert [each["family"] for each in api.get("flows?name=split")["flows"]] == [None, *["split"] * 3]
            assert 'freshet_family_members{family="split",status="running"} 3' in api.send("GET", "/metrics")[1]
            assert "edit that" in api.get("flows/split.a/definition", 400)["error"]
            assert api.get("flows/split/audit")["ok"] and api.get("why")["members"] == members(project)

            send(project, "split", [{"type": kind, "id": 9} for kind in "abc"])
            wait_until(lambda: api.get("flows/split")["members"]["failed"] == 3 and hook.events())
        assert hook.events() == ["failed"]


def test_each_folder_gets_a_member_which_ends_with_its_folder(project):
    project.write_config(json.dumps({"flows": by_folder("./inbox/t={folder}/logs", every="50ms")}))
    for name in ("t=EU west", "t=us", "other", ".t=hidden"):
        project.put(f"{name}/logs/1.jsonl", [{"id": 1}])
    project.sync()
    assert members(project, "dirs") == ["dirs.EU_west", "dirs.us"] and project.ids(name="shop.eu_west") == [1]
    with project.serving() as server:
        shutil.rmtree(project.inbox / "t=us")
        project.put("t=asia/logs/1.jsonl", [{"id": 2}])
        wait_until(lambda: members(project, "dirs") == ["dirs.EU_west", "dirs.asia"])
        wait_until(lambda: Api(server).get("flows/dirs.asia")["written"] == 1)
    assert "error" not in server.log.read_text() and project.ids(name="shop.us") == [1]


def test_a_folder_whose_table_is_taken_is_reported_and_without_a_placeholder_braces_are_plain(project):
    plain = {"plain": {"from": {"files": "./inbox/{folder}"}, "to": {"table": "shop.b"}}}
    project.write_config(json.dumps({"flows": by_folder() | plain}))
    for number, name in enumerate(("a-1", "a_1", "b", "{folder}")):
        project.put(f"{name}/1.jsonl", [{"id": number}])
    output = project.sync()
    assert "'a_1' gets no member" in output and "'b' gets no member" in output
    assert project.ids(name="shop.a_1") == [0] and project.ids(name="shop.b") == [3]


@pytest.mark.xdist_group("s3")
def test_folders_and_a_log_in_a_bucket(project, s3):
    bucket = s3.create_bucket()
    for key in ("in/a b/1.jsonl", "in/c/2026/1.jsonl", "in/loose.jsonl"):
        s3.client.put_object(Bucket=bucket, Key=key, Body=json.dumps({"type": "t", "key": key}) + "\n")
    flows = by_folder(f"s3://{bucket}/in/{{folder}}/") | routed(**{"from": {"files": f"s3://{bucket}/in"}})
    lake = lake_in(bucket)
    project.write_config(json.dumps({"connections": {"s": s3.connection}, "lake": lake, "flows": flows}))
    project.sync()
    assert members(project, "dirs") == ["dirs.a_b", "dirs.c"]
    assert values(project, "select key from shop.a_b") == [("in/a b/1.jsonl",)]
    assert values(project, "select count(*) from shop.t") == [(3,)]


@pytest.mark.parametrize(
    ("flows", "words"),
    [
        (routed(to={"table": "shop.t"}), "needs {route}"),
        ({"f": source("f") | {"to": {"table": "shop.{route}"}}}, "{route} needs a `route`"),
        (by_folder("./inbox"), "`files` needs {folder} once"),
        (routed("type +"), "ends too early"),
        (routed(transform=[{"filter": "nonsense(id)"}]), "nonsense"),
        (routed(members={"a*": {"evry": "1s"}}), "did you mean 'every'"),
        (routed(members={"a": {"route": "x"}}), "the same for the whole family"),
        ({"f": source("f", members={})}, "is for a family"),
        (routed() | {"r": reader("r", "split")}, "name one of its members"),
        ({"f": source("f")} | routed(**{"from": {"flow": "f"}}), "a `filter` for each part"),
    ],
)
def test_check_finds_a_familys_mistakes_before_it_has_members(project, flows, words):
    project.write_config(json.dumps({"flows": flows}))
    assert words in project.run("check", status=2)
