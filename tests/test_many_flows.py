"""A project with more flows than the coordinator has threads."""

from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.support.api import Api
from tests.support.project import numbered, wait_until

FLOWS = 300


def test_many_flows_share_few_threads_and_report_their_own_status(project):
    (project.folder / "quiet").mkdir()
    flows = {f"f{n}": {"from": {"files": "quiet"}, "to": {"table": f"shop.f{n}"}, "every": "1h"} for n in range(FLOWS)}
    flows["events"] = {"from": {"files": "inbox"}, "to": {"table": "shop.events"}, "every": "1h"}
    project.write_flows(flows, clusters={"default": {"max_units": 2}})
    project.put("a.jsonl", numbered(0, 3))
    with project.serving() as server:
        api = Api(server)
        wait_until(lambda: all(flow["last_sync_at"] for flow in project.json("status")["flows"]))
        with ThreadPoolExecutor(4) as pool:
            assert {status for status, _ in pool.map(lambda _: api.send("GET", "/metrics"), range(4))} == {200}
        assert psutil.Process(server.pid).num_threads() < 100

        # The list is as old as the last sync. A question about one flow goes to its source.
        project.put("b.jsonl", numbered(3, 5))
        listed = project.status()
        assert listed["id"] == project.table().properties["freshet.flow-id"]
        assert (listed["written"], listed["pending"]["bytes"], listed["delay_seconds"]) == (3, 0, 0)
        assert project.json("why", "events")["delay_seconds"] > 0
        assert project.status()["pending"]["bytes"] > 0

        project.run("sync", "events")
        assert (project.status()["written"], project.status()["pending"]["bytes"]) == (5, 0)
