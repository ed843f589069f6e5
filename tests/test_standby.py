"""The control database on PostgreSQL, with a second coordinator standing by."""

import contextlib
import re
import signal
from types import SimpleNamespace

import pytest

from tests.support.api import Api
from tests.support.faults import COSTLY, costly, wait_for_rows
from tests.support.project import numbered, wait_until
from tests.support.settings import postgres_url
from tools.servers.shared import fresh_name

pytestmark = pytest.mark.xdist_group("postgres")


@contextlib.contextmanager
def coordinator(project, name):
    log = project.folder / f".{name}.log"
    with log.open("w") as output, project.start("run", "--listen", "127.0.0.1:0", stderr=output) as process:

        def serving(term=1):
            addresses = wait_until(lambda: re.findall(r"listening at (\S+)\n", log.read_text())[term - 1 :])
            return Api(SimpleNamespace(address=addresses[0]))

        process.serving = serving
        process.has_said = lambda words: wait_until(lambda: words in log.read_text())
        try:
            yield process
        finally:
            process.send_signal(signal.SIGCONT)
            process.terminate()


def test_a_frozen_coordinator_is_replaced_and_writes_no_row_twice_when_it_thaws(project, postgres):
    database = fresh_name("control")
    postgres.run(f'create database "{database}"')
    url = postgres_url(postgres.port, database)
    flows = {
        "events": {"from": {"files": "inbox"}, "to": {"table": "shop.events"}, "every": "100ms", "transform": COSTLY},
        "resting": {"from": {"files": "inbox"}, "to": {"table": "shop.resting"}},
    }
    connections = {"db": {"type": "postgres", "url": url}}
    project.write_flows(flows, control={"url": url, "lease": "3s"}, connections=connections, lake={"catalog": "db"})
    project.run("pause", "resting")
    with coordinator(project, "first") as first:
        api = first.serving()
        with coordinator(project, "second") as second:
            second.has_said("standing by")
            assert "another coordinator" in project.sync(status=1)
            project.put("a.jsonl", costly(100, work=300_000))
            # Its worker goes on, so that it thaws with finished files and an old checkpoint in hand.
            wait_until(lambda: api.get("clusters")["clusters"][0]["busy"] or api.get("flows/events")["written"])
            first.send_signal(signal.SIGSTOP)

            api = second.serving()
            assert api.status("resting") == "paused"
            project.put("b.jsonl", [{"id": 100, "work": 1}])
            wait_for_rows(api, 101, "events")
            first.send_signal(signal.SIGCONT)
            first.has_said("another coordinator has taken over")
            first.has_said("standing by")
            project.put("c.jsonl", [{"id": 101, "work": 1}])
            project.run("sync", "events")
            assert project.query("select id from shop.events order by id") == numbered(0, 102)
            assert project.audit()["written"] == 102
            assert api.get("flows/events")["last_error"] is None
        assert first.serving(term=2).get("flows/events/syncs?idle=false")["syncs"]
    assert project.query("select count(*) > 0 as kept from system.commits") == [{"kept": True}]
    assert not (project.folder / ".freshet/control.db").exists()
