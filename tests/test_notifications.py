"""Who is told what, and how often."""

import email
import email.policy
import json
import socket

import pytest
from aiosmtpd.controller import Controller

from tests.support import feeds
from tests.support.api import Api, conform, named
from tests.support.faults import WATCHED, locked_catalog, wait_for_rows
from tests.support.project import numbered, wait_until
from tests.support.receiver import receiving
from tools.servers.shared import free_ports


def flow(**options):
    return {"events": {"from": {"files": "inbox"}, "to": {"table": "shop.events"}, "every": "200ms", **options}}


@pytest.fixture
def hook():
    with receiving() as server:
        yield server


def test_delayed_shows_while_the_sync_runs_and_is_told_three_times_a_day_across_restarts(project, hook):
    project.write_flows(flow(**WATCHED), notify=[{"webhook": hook.url}])
    project.put("a.jsonl", numbered(0, 3))
    project.run("ingest", "inbox", "other")  # Makes the catalog.

    def delay_once(api, is_told):
        with locked_catalog(project):
            wait_until(lambda: api.status() == "delayed")
            assert api.get("flows/events/syncs")["syncs"][0]["finished_at"] is None
            wait_until(lambda: not is_told or hook.events()[-1:] == ["delayed"] or hook.events().count("delayed") == 3)
        wait_until(lambda: api.status() == "running" and hook.events()[-1] == "recovered")

    for delays in ([True, True], [True, False]):
        with project.serving() as server:
            wait_for_rows(Api(server), 3, "events")
            for is_told in delays:
                delay_once(Api(server), is_told)
    # A failure is told whatever the count, and after all that came before it.
    project.inbox.rename(project.folder / "gone")
    project.sync(status=1)
    assert hook.events() == ["delayed", "recovered"] * 3 + ["failed"]
    for each in hook.told():
        conform(each, named("Notification"))


def test_without_a_threshold_a_long_sync_is_not_delayed_but_is_explained(project):
    project.configure(every="200ms")
    project.feed(numbered(0, 3))
    with project.serving() as server, locked_catalog(project):
        wait_until(lambda: Api(server).get("flows/events/why")["cause"] == "slow_catalog")
        assert Api(server).status() == "running"


@pytest.mark.xdist_group("kafka")
def test_one_outage_that_stalls_forty_flows_is_told_once(project, broker, hook):
    topic = feeds.Topic(broker)
    flows = {f"f{n}": {"from": topic.source, "to": {"table": f"t{n}"}, **WATCHED} for n in range(20)}
    flows |= {
        f"g{n}": {"from": {"flow": f"f{n}"}, "to": {"table": f"u{n}"}, "every": "1s", "alert": {"delay": "2s"}}
        for n in range(20)
    }
    notify = [{"webhook": hook.url}]
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        unreachable = {"broker": {"type": "kafka", "servers": f"127.0.0.1:{down.getsockname()[1]}"}}
        project.write_flows(flows, connections=unreachable, notify=notify)
        with project.serving() as server:
            api = Api(server)
            wait_until(lambda: all(each["last_error"] for each in api.get("flows")["flows"][:20]) and hook.taken)
            assert {each["delay_seconds"] for each in api.get("flows")["flows"]} == {None}
            assert "freshet_flow_delay_seconds" not in api.send("GET", "/metrics")[1]
            hourly = {name: each | {"every": "1h"} for name, each in flows.items()}
            project.write_flows(hourly, connections=topic.connections, notify=notify)
            project.run("apply")
            wait_until(lambda: "recovered" in hook.events())
    first, _recovered = hook.told()
    assert (first["why"]["cause"], first["why"]["connection"]) == ("connection", "broker")
    assert first["why"]["origin"].startswith("f")


def test_a_receiver_that_is_down_holds_nothing_up_and_is_told_after_a_restart(project, hook):
    with receiving() as down:
        down.status = 503
        notify = [{"webhook": f"{down.url}/T0/secret-path"}, {"webhook": hook.url, "headers": {"X-Key": "k"}}]
        project.write_flows(flow(validate={"small": "id < 2"}, alert={"quarantined": "10%"}), notify=notify)
        project.put("a.jsonl", numbered(0, 4))
        with project.serving() as server:
            api = Api(server)
            wait_until(lambda: hook.taken and len(down.requests) >= 2)
            project.put("b.jsonl", numbered(0, 1))
            wait_for_rows(api, 3, "events")
            shown = api.get("notifications")
            assert shown["receivers"][0]["waiting"] == 1 and "503" in shown["receivers"][0]["last_error"]
            assert "503" in api.post("notifications/0/test", status=502)["error"]
            assert "secret-path" not in json.dumps(shown) + server.log.read_text()
        down.status = 200
        with project.serving():
            wait_until(lambda: down.taken)
    assert down.told() == hook.told() and hook.taken[0].headers["x-key"] == "k"
    (told,) = hook.told()
    assert told["alert"] == "quarantined" and "50%" in told["summary"]


def test_alerts_of_silence_and_of_delay(project, hook):
    project.write_flows(flow(alert={"silent_for": "500ms", "delay": "1s"}), notify=[{"webhook": hook.url}])
    with project.serving():
        wait_until(lambda: hook.taken)
        project.run("pause", "events")
        project.put("a.jsonl", numbered(0, 3))
        wait_until(lambda: len(hook.taken) == 2)
    told = [(each["event"], each["alert"], each["why"]["cause"]) for each in hook.told()]
    assert told == [("alert", "silent_for", "silent_source"), ("alert", "delay", "paused")]


def test_slack_and_email_keep_an_errors_words_as_text(project, hook):
    mails = []

    class Inbox:
        async def handle_DATA(self, _server, _session, envelope):
            mails.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
            return "250 OK"

    (port,) = free_ports(1)
    mail = {"email": ["a@example.com", "b@example.com"], "smtp": f"127.0.0.1:{port}"}
    notify = [{"slack": hook.url}, mail, mail | {"email": "c@example.com", "username": "u", "password": "p"}]
    hostile = "<!channel> żółć\r\nBcc: x@example.com"
    project.write_flows(flow(schema={"id": "long"}), notify=notify)
    project.put(f"{hostile}.jsonl", [{"id": "x"}])
    smtp = Controller(Inbox(), hostname="127.0.0.1", port=port, server_hostname="localhost", ready_timeout=60)
    smtp.start()
    try:
        output = project.sync(status=1)
    finally:
        smtp.stop()
    (slack,) = hook.told()
    assert "events has failed" in slack["text"] and "&lt;!channel&gt;" in slack["text"]
    ((recipients, message),) = mails
    assert recipients == mail["email"] and message["Bcc"] is None
    assert message["Subject"].startswith("[Freshet] events has failed") and "żółć" in message["Subject"]
    assert "Cause: errors" in message.get_body().get_content()
    assert "cannot notify c@example.com" in output  # Its password would have gone in the clear.


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"notify": [{"webhook": "hooks/secret"}]}, "must start with https://"),
        ({"notify": [{"email": "a@example.com"}]}, "`email` and `smtp` go together"),
        ({"notify": [{"webhook": "http://localhost", "slack": "http://localhost"}]}, "one of `webhook`"),
        ({"reports": [{"statsd": "localhost"}]}, "host:port"),
        ({"server": {"tokens": {"admin": "short"}}}, "at least 16"),
        ({"control": "mysql:// x"}, "postgresql://"),
    ],
)
def test_bad_options_name_the_fix(project, section, message):
    project.write_flows(flow(), **section)
    assert message in project.run("check", status=2)
