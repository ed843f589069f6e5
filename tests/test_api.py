"""The HTTP API, who may use it, and the commands that go through it."""

import json
import re
import ssl
import subprocess

from tests.support.api import Api, description
from tests.support.faults import pipeline, wait_for_rows
from tests.support.project import numbered, wait_until
from tests.support.tls import self_signed

TOKENS = {role: f"{role}-0123456789abcdef" for role in ("lookup", "read", "admin")}
EVENTS = {"from": {"files": "inbox"}, "to": {"table": "shop.events"}, "every": "200ms"}


def test_its_answers_are_as_described(project):
    pipeline(project, {"validate": {"small": "id < 3"}})
    project.put("a.jsonl", numbered(0, 4))
    with project.serving() as server:
        api = Api(server)
        wait_for_rows(api, 3)
        assert api.get("openapi.json") == description()
        assert api.get("session")["role"] == "admin"
        middle = project.status("middle")
        assert (middle["kind"], middle["inputs"], middle["readers"]) == ("output", ["events"], ["last"])
        assert api.get(f"flows/{middle['id']}")["name"] == "middle"
        assert [each["name"] for each in api.get(f"search?q={middle['id'][:13]}")["results"]] == ["middle"]
        assert [each["type"] for each in api.get("search?q=LAST")["results"]] == ["flow", "table", "table"]
        assert [each["flow"] for each in api.get("why")["flows"]] == ["events", "middle", "last"]
        assert api.get("clusters")["clusters"][0]["name"] == "default"
        assert api.get("flows/events/audit")["read"] == 4
        assert api.get("flows/events/quarantine")["records"] == 1
        assert api.get("flows/events/preview")["invalid"][0]["rule"] == "small"
        assert api.get("tables/shop.last")["file_health"]["small_files"] == 1
        assert api.get("tables/shop.last/history")["snapshots"] and len(api.get("tables")["tables"]) == 6
        assert api.get("check")["ok"]
        assert api.post(f"flows/{middle['id']}/pause")["ok"] and api.status("middle") == "paused"
        assert "paused" in api.post("flows/middle/sync", status=422)["error"]
        assert "did you mean" in api.get("flows/midle", status=404)["error"]
        assert "no table" in api.get("tables/shop.none", status=404)["error"]
        for bad in ("syncs?limit=0", "syncs?before=x", "metrics?since=x", "metrics?points=0", "metrics?until=2h"):
            api.get(f"flows/events/{bad}", status=400)
        assert api.send("POST", "query", "x" * (2**20 + 1))[0] == 413
        assert api.send("POST", "query", "[" * 500_000)[0] == 400


def test_a_failure_keeps_its_kind_through_the_server(project):
    project.feed(numbered(0, 3))
    with project.serving() as server:
        api = Api(server)
        assert api.post("flows/events/sync")["fault"] is None
        assert api.post("flows/none/sync", status=422)["fault"] == "not_found"
        assert api.post("tables/shop.events_quarantine/compact", status=422)["fault"] == "invalid"
        assert (
            json.loads(project.run("table", "restore", "shop.events", "none", "--json", status=1))["fault"]
            == "not_found"
        )

        assert "no table shop.none" in api.get("tables/shop.none/history", status=404)["error"]
        api.get("tables/not.a.name", status=400)
        assert "no savepoint" in api.post("query", {"sql": "from shop.events", "at": "none"}, status=400)["error"]


def test_a_route_takes_the_parameters_of_its_command(project):
    project.feed(numbered(0, 9))
    with project.serving() as server:
        api = Api(server)
        for query, rows in (("", 5), ("?rows=2", 2), ("?rows=0", 1)):
            assert len(api.get(f"flows/events/preview{query}")["steps"][0]["rows"]) == rows
        assert "from 1 to 1000" in api.get("flows/events/preview?rows=many", status=400)["error"]

        # Only the route says whether a savepoint is made or dropped.
        assert api.post("tables/shop.events/savepoint?name=kept&drop=true")["savepoint"] == "kept"
        assert api.get("tables/shop.events")["savepoints"] == ["kept"]
        project.run("table", "savepoint", "shop.events", "kept", "--drop")
        assert api.get("tables/shop.events")["savepoints"] == []

        grid = api.post("commands", {"command": "query", "options": {"sql": "select 1", "format": "grid"}})
        assert json.loads(grid["stdout"])["rows"] == [["1"]]

        # A draft would replace freshet.yaml, and no command declares one.
        forwarded = api.post("commands", {"command": "check", "options": {"draft": "not: a project"}})
        assert (forwarded["exit"], forwarded["stdout"]) == (0, "ok: 1 flow\n")


def test_a_query_reads_the_tables_and_nothing_else(project):
    project.feed(numbered(0, 1500))
    with project.serving() as server:
        api = Api(server)
        result = api.post("query", {"sql": "select id, null::text as t from shop.events order by id"})
        assert result["columns"] == [{"name": "id", "type": "BIGINT"}, {"name": "t", "type": "VARCHAR"}]
        assert result["rows"][1] == ["1", None] and len(result["rows"]) == 1000 and result["truncated"]
        for sql in (
            f"select * from read_text('{project.folder}/freshet.yaml')",
            f"select * from glob('{project.folder}/*')",
            f"copy (select 1) to '{project.folder}/out.csv'",
            "set enable_external_access = true",
        ):
            api.post("query", {"sql": sql}, status=400)
    assert not (project.folder / "out.csv").exists()


def test_on_loopback_another_origin_can_neither_read_nor_change(project):
    with project.serving() as server:
        api = Api(server)
        for method, path in (("GET", "flows"), ("GET", "/metrics"), ("POST", "flows/events/pause"), ("POST", "query")):
            assert api.send(method, path, Origin="http://localhost:1")[0] == 403
            assert api.send(method, path, Origin="null")[0] == 403
            assert api.send(method, path, Host="other.example", Origin="http://other.example")[0] == 403
            assert api.send(method, path, Sec_Fetch_Site="cross-site")[0] == 403
        assert api.send("POST", "flows/events/pause")[0] == 401
        assert Api(server, "wrong").send("GET", "flows")[0] == 401
        assert api.status() == "running"


def test_every_route_asks_for_the_role_that_is_described(project):
    project.write_flows({"events": EVENTS}, server={"tokens": TOKENS})
    roles = ["anyone", *TOKENS]
    with project.serving() as server:
        for form, routes in description()["paths"].items():
            for method, route in routes.items():
                path = re.sub(r"{\w+}", "absent", form)
                least = roles.index(route["x-role"])
                for role in roles[:least]:
                    status, _ = Api(server, TOKENS.get(role)).send(method.upper(), path, Origin=server.address)
                    assert status == (401 if role == "anyone" else 403), (method, form, role)
                status, text = Api(server, TOKENS.get(roles[least])).send(method.upper(), path)
                assert status not in (401, 403, 405) and "no such route" not in text, (method, form)
        assert Api(server, TOKENS["lookup"]).send("GET", "/iceberg/v1/config")[0] == 403
        Api(server, TOKENS["read"]).post("commands", {"command": "preview"}, status=403)
        Api(server, TOKENS["admin"]).post("commands", {"command": "init"}, status=400)


def test_commands_reach_a_server_over_tls_with_a_token(project, tmp_path):
    certificate, key = self_signed(project.folder)
    tls = {"certificate": certificate.name, "key": key.name}
    project.write_flows({"events": EVENTS | {"every": "1h"}}, server={"tokens": TOKENS, "tls": tls})
    with project.serving() as server:
        context = ssl.create_default_context(cafile=certificate)
        assert Api(server, TOKENS["read"], context).get("session")["role"] == "read"
        assert project.status()["next_sync_at"] or project.status()["syncing_since"]  # Only the server knows these.

        def remote(*arguments, status=0):
            elsewhere = ["-C", tmp_path, "--server", server.address, "--ca-file", certificate]
            return project.run(*elsewhere, *arguments, status=status)

        assert "FRESHET_TOKEN" in remote("status", status=2)
        project.environment["FRESHET_TOKEN"] = TOKENS["read"]
        assert "admin token" in remote("pause", "events", status=1)
        project.put("a.jsonl", numbered(0, 3))
        remote("sync", "events", "--token", TOKENS["admin"])
        assert remote("query", "select count(*) as n from shop.events", "--format", "csv") == "n\n3\n"
        assert json.loads(remote("audit", "events", "--json"))["written"] == 3
        assert "no table shop.none" in remote("table", "describe", "shop.none", status=2)
        assert "did not answer" in project.run("--server", server.address, "status", status=1)
        assert not any(token in server.log.read_text() for token in TOKENS.values())
    key.write_text("not a key")
    assert "must be PEM files" in project.run("run", "--listen", "127.0.0.1:0", status=2)


def test_apply_changes_some_flows_and_leaves_the_others_running(project):
    def flow(table, **options):
        return EVENTS | {"to": {"table": table}, **options}

    kept = flow("kept", every="1h")
    project.write_flows({"kept": kept, "edited": flow("edited"), "dropped": flow("dropped")})
    assert "no server is running" in project.run("apply", status=1)
    with project.serving() as server:
        api = Api(server)
        due = wait_until(lambda: (now := api.get("flows/kept"))["last_sync_at"] and now["next_sync_at"])
        for bad, message in (
            ({"flows": {"kept": flow("kept", evry="1s")}}, "did you mean 'every'"),
            ({"flows": {"kept": flow("kept", transform=[{"filter": "nonsense("}])}}, "freshet.yaml:"),
            ({"flows": {}, "lake": {"path": "elsewhere"}}, "restart `freshet run`"),
        ):
            project.write_flows(**bad)
            assert message in project.run("apply", status=2)
            assert len(project.json("status")["flows"]) == 3

        edited = flow("edited", transform=[{"filter": "id > 0"}])
        project.write_flows({"kept": kept, "edited": edited, "added": flow("added")})
        changes = {"added": ["added"], "changed": ["edited"], "removed": ["dropped"], "settings": []}
        answer = api.post("apply?dry_run=true")
        assert {flow["name"] for flow in answer.pop("plan")} == {"added", "edited"}
        assert answer == {"ok": True, "dry_run": True, "done": [], "warnings": [], **changes}
        api.get("flows/added", status=404)
        assert "changed: edited" in project.run("apply")
        project.put("a.jsonl", numbered(0, 3))
        wait_for_rows(api, 3, "added")
        wait_for_rows(api, 2, "edited")
        assert api.get("flows/kept")["next_sync_at"] == due
        project.write_flows({"kept": kept}, clusters={"default": {"hung_after": "7m"}})
        assert api.post("apply?dry_run=true")["settings"] == ["clusters"]
    assert "dropped" not in project.run("table", "list")


def test_status_can_be_watched(project):
    project.configure(every="200ms")
    with project.serving(), project.start("status", "--watch", "--json", stdout=subprocess.PIPE) as watching:
        try:
            assert json.loads(watching.stdout.readline())["flows"][0]["written"] == 0
            project.put("a.jsonl", numbered(0, 3))
            wait_until(lambda: json.loads(watching.stdout.readline())["flows"][0]["written"] == 3)
        finally:
            watching.terminate()
