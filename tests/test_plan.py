"""`freshet plan`, what `check` and `apply` make of it, and `system.operations`."""

import getpass

import pytest

from tests.support.api import Api
from tests.support.pipelines import define, reader, send, source, table_values, values

SUMS = "select kind, sum(n) as total from input group by kind"


def shop(project, events=None, sums=SUMS, **others):
    flows = {
        "events": source("events") | (events or {}),
        "copy": reader("copy", "events"),
        "sums": reader("sums", "copy", aggregate=sums),
        "last": reader("last", "sums"),
    }
    define(project, {name: flow for name, flow in (flows | others).items() if flow})


@pytest.fixture
def filled(project):
    shop(project)
    send(project, "events", [{"id": number, "kind": "a", "n": number} for number in range(4)])
    project.sync()
    return project


def effects(project):
    return {flow["name"]: flow["effect"] for flow in project.json("plan")["flows"] if flow["effect"] != "none"}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"events": {"every": "5m"}}, {}),
        ({"events": {"transform": [{"filter": "id > 1"}]}}, {"events": "new_rows"}),
        ({"events": {"transform": [{"derive": {"id": "id::text"}}]}}, {"events": "rewrite", "copy": "rewrite"}),
        ({"events": {"transform": [{"derive": {"id": "id::text"}}], "widen_limit": "1B"}}, {"events": "refused"}),
        ({"events": {"transform": [{"derive": {"kind": "1"}}]}}, {"events": "refused"}),
        ({"events": {"from": {"files": "./inbox/other"}}}, {"events": "refused"}),
        ({"sums": SUMS.replace("sum", "max")}, {"sums": "reset", "last": "reset"}),
        ({"copy": reader("copy", "events", {"key": "id"})}, {"copy": "reset", "sums": "reset", "last": "reset"}),
        ({"last": None, "more": reader("more", "events")}, {"last": "removed", "more": "new"}),
    ],
)
def test_the_plan_foretells_what_happens(filled, edit, expected):
    shop(filled, **edit)
    assert effects(filled) == expected
    assert ("warning" in filled.run("check")) == bool({"rewrite", "reset", "refused"} & set(expected.values()))
    for folder in filled.inbox.iterdir():
        send(filled, folder.name, [{"id": 9, "kind": "a", "n": 1}])
    filled.sync(status=int(bool({"reset", "refused"} & set(expected.values()))))


def test_a_rewrite_takes_a_savepoint_first(filled):
    shop(filled, {"transform": [{"derive": {"id": "id::text"}}]})
    send(filled, "events", [{"id": 9, "kind": "a", "n": 1}])
    assert "made the savepoint rewrite-" in filled.run("sync", "events")
    assert filled.types()["id"] == "string"
    shop(filled)
    filled.run("table", "restore", "shop.events")
    filled.sync()
    assert filled.ids() == [0, 1, 2, 3, 9]


def test_apply_prints_the_plan_and_makes_its_resets(filled):
    with filled.serving() as server:
        shop(filled, sums=SUMS.replace("sum", "max"))
        assert "last: reset: it reads 'sums'" in filled.run("apply", "--dry-run")
        filled.run("apply", "--reset", status=2)
        assert "sums: reset" in filled.run("apply")
        assert "last: replaced the table's rows" in filled.run("apply", "--reset", "--yes")
        assert table_values(filled, "last", "kind total") == [("a", 3)]
        assert {flow["effect"] for flow in Api(server).get("plan")["flows"]} == {"none"}


def test_a_reset_cascades_in_order(filled):
    shop(filled, {"transform": [{"derive": {"n": "10 * n"}}]})
    filled.run("reset", "events", "--cascade", "--yes")
    assert table_values(filled, "last", "kind total") == [("a", 60)]
    assert effects(filled) == {}
    filled.sync()


def test_operations_say_who_did_what(filled):
    filled.run("pause", "events")
    with filled.serving() as server:
        filled.run("apply")
        filled.run("rewind", "copy", "--to", "never", "--yes", status=1)
        assert (
            f"{getpass.getuser()}@" in server.log.read_text() and ": rewind copy --to never" in server.log.read_text()
        )
    filled.run("table", "savepoint", "shop.copy", "x://ada:secret@host?token=secret", status=1)
    filled.run("table", "savepoint", "shop.copy", "x://host?token=sec@ret", status=1)
    sql = (
        "select split_part(who, '@', 1) as who, command, subject, arguments, ok from system.operations order by \"at\""
    )
    user = getpass.getuser()
    assert values(filled, sql) == [
        (user, "pause", "events", "", True),
        (user, "apply", "", "", True),
        (user, "rewind", "copy", "--to never", False),
        (user, "table savepoint", "shop.copy", "--name x://host", False),
        (user, "table savepoint", "shop.copy", "--name x://...", False),
    ]
