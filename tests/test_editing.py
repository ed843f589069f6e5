"""The routes through which the console changes freshet.yaml."""

import stat

import pytest

from tests.support.api import Api

CONFIG = """\
flows:
  events:  # kept
    from: {files: "${INBOX}"}
    transform:
      - mask: {email: {hash: {secret: salt-and-pepper}}}
    to: {table: shop.events}
  copy:
    from: {flow: events}
    to: {table: shop.copy}
"""
EVENTS = "flows/events/definition"


@pytest.fixture
def api(project):
    project.environment |= {"INBOX": str(project.inbox), "PRIVATE": "not-for-the-console"}
    project.write_config(CONFIG)
    project.put("1.jsonl", [{"email": "a@example.com"}])
    with project.serving() as server:
        yield Api(server)


def test_an_edit_is_recorded_under_the_name_that_its_request_gives(api):
    api.ask("PATCH", "flows/events", {"every": "5m"})
    api.ask("PATCH", "flows/events?by=deploy", {"every": "6m"})
    assert sorted(each["who"] for each in api.get("operations?subject=events")["operations"]) == ["deploy", "the API"]


def test_a_draft_shows_neither_secrets_nor_the_environment(project, api):
    file = project.folder / "freshet.yaml"
    draft = api.ask("GET", EVENTS)
    assert '"${INBOX}"' in draft["text"] and "<hidden 1>" in draft["text"] and "pepper" not in draft["text"]

    def deriving(value):
        return draft | {"text": draft["text"].replace("to: ", f"  - derive:\n      x: \"'{value}'\"\nto: ")}

    for name in ("PRIVATE", "INBOX", "UNSET"):
        answer = api.ask("POST", f"{EVENTS}/preview", deriving(f"${{{name}}}"), 400)
        assert "cannot read the server's environment" in answer["error"]
    assert api.ask("PUT", EVENTS, deriving("${PRIVATE}"))["errors"][0]["line"] == 5
    assert api.ask("PATCH", "flows/events", {"every": "${PRIVATE}"}, 400)["error"].startswith("a new or changed value")
    assert api.ask("POST", "notifications", {"webhook": "${PRIVATE}"}, 400)["error"].startswith(
        "a new or changed value"
    )
    assert api.ask("POST", f"{EVENTS}/preview", deriving("<hidden 1>"))["steps"][-1]["rows"][0]["x"] == "<hidden 1>"
    assert file.read_text() == CONFIG

    assert api.ask("PUT", EVENTS, draft | {"text": draft["text"] + "every: 5m\n"})["ok"]
    assert file.read_text() == CONFIG.replace("shop.events}\n", "shop.events}\n    every: 5m\n")


def test_an_edit_that_is_stale_or_wrong_changes_nothing(project, api):
    file = project.folder / "freshet.yaml"
    draft = api.ask("GET", EVENTS)
    refusals = [
        ("PUT", EVENTS, draft | {"version": "older"}, 409, "changed since"),
        ("PUT", EVENTS, draft | {"version": None}, 409, "already a flow"),
        ("DELETE", EVENTS, None, 400, "events"),
        ("PATCH", "flows/events", {"every": "1m\nshards: 2"}, 400, "duration"),
        ("PATCH", "flows/events", {"to": "x"}, 400, "every, shards"),
        ("PATCH", "flows/events", [], 400, "JSON object"),
        ("PATCH", "flows/absent", {}, 404, "absent"),
        ("PATCH", "clusters/absent", {}, 404, "absent"),
        ("POST", "reports", {"statsd": "nowhere"}, 400, "host:port"),
    ]
    for method, route, body, status, words in refusals:
        assert words in api.ask(method, route, body, status)["error"]
    [error] = api.ask("PUT", EVENTS, draft | {"text": draft["text"] + "evry: 5m\n"})["errors"]
    assert (error["line"], error["column"]) == (5, 1) and "did you mean 'every'" in error["message"]
    assert file.read_text() == CONFIG

    # This passes the check, but only a restart can take it.
    project.write_config(waiting := CONFIG + "lake: {side_files: ./other}\n")
    assert "restart" in api.ask("PATCH", "flows/events", {"every": "5m"}, 400)["error"]
    assert file.read_text() == waiting


def test_the_file_keeps_its_link_its_mode_and_its_line_ends(project, api):
    link, real = project.folder / "freshet.yaml", project.folder / "real.yaml"
    real.write_bytes(written := b"\xef\xbb\xbf" + CONFIG.replace("\n", "\r\n").encode())
    real.chmod(0o640)
    link.unlink()
    link.symlink_to(real)
    assert api.ask("PATCH", "flows/copy", {"shards": 2})["ok"]
    assert real.read_bytes() == written + b"    shards: 2\r\n"
    assert api.ask("GET", "flows/copy")["shards"] == 2
    assert api.ask("PATCH", "flows/copy", {"shards": None})["ok"]
    assert real.read_bytes() == written
    assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
