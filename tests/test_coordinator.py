"""`freshet run` as an operator meets it."""

import os
import pty
import subprocess

from tests.support.api import Api
from tests.support.crashes import workers_of
from tests.support.project import numbered, wait_until


def test_it_syncs_what_arrives_and_holds_no_worker_when_idle(project):
    project.configure(every="100ms")
    with project.serving() as server:
        assert Api(server).send("GET", "/healthz")[0] == 200
        assert project.status()["id"] is None and not workers_of(server)
        project.put("a.jsonl", numbered(0, 3))
        wait_until(lambda: project.status()["written"] == 3)
        wait_until(lambda: not workers_of(server))
        assert project.commits() == 1
        assert project.status()["delay_seconds"] == 0


def test_a_second_coordinator_is_refused(project):
    with project.serving() as server:
        for arguments in (["run", "--once"], ["run", "--listen", "127.0.0.1:0"]):
            output = project.run(*arguments, status=1)
            assert "another coordinator is already running" in output and f"process {server.pid}" in output


def test_commands_that_write_go_to_the_running_coordinator(project):
    project.configure(every="1h", validate={"small": "id < 1"})
    (project.folder / "a&b.jsonl").write_text('{"id": 7}\n')
    with project.serving() as server:
        assert project.json("ingest", "a&b.jsonl", "quick")["written"] == 1
        assert workers_of(server)
        project.put("a.jsonl", numbered(0, 2))
        project.run("sync", "events")
        assert project.json("quarantine", "retry", "events")["commits"] == 1
        assert "the flow 'events' writes shop.events" in project.run("ingest", "a&b.jsonl", "shop.events", status=1)
        assert Api(server).send("POST", "/api/v1/flows/events/sync")[0] == 401
    assert project.ids(name="main.quick") == [7] and project.ids() == [0]


def test_a_failing_flow_is_failed_after_three_attempts_and_holds_up_no_other(project):
    project.configure(every="100ms", others={"late": {"from": {"files": "missing"}, "to": {"table": "late"}}})
    with project.serving() as server:
        project.put("a.jsonl", numbered(0, 3))
        wait_until(lambda: project.status("late")["status"] == "failed")
        waits = [line.rsplit(" ", 1)[1] for line in server.log.read_text().splitlines() if "trying again" in line]
        assert waits[:2] == ["1s", "2s"]
        status = project.status("late")
        assert "no file or folder" in status["last_error"] and status["delay_seconds"] is None
        wait_until(lambda: project.status()["written"] == 3)
        assert project.status()["status"] == "running"

        (project.folder / "missing").mkdir()
        wait_until(lambda: project.status("late")["status"] == "running")
        assert project.status("late")["last_error"] is None


def test_it_listens_only_on_loopback(project):
    assert "only a loopback address" in project.run("run", "--listen", "0.0.0.0:0", status=2)


def test_run_once_uses_one_stream_time_and_shows_progress_on_a_terminal(project):
    project.configure(others={"twin": {"from": {"files": "inbox"}, "to": {"table": "shop.twin"}}})
    project.put("a.jsonl", numbered(0, 1000))
    terminal, device = pty.openpty()
    assert project.start("run", "--once", stdout=subprocess.DEVNULL, stderr=device).wait() == 0
    assert b"%" in os.read(terminal, 4096)
    assert len(project.query("select _time from shop.events union select _time from shop.twin")) == 1


def test_a_flow_keeps_its_id_and_progress_under_a_new_name(project):
    project.put("a.jsonl", numbered(0, 3))
    project.sync()
    before = project.status()["id"]
    project.write_config("flows: {renamed: {from: {files: inbox}, to: {table: shop.events}}}")
    assert "nothing new" in project.sync()
    assert project.status("renamed")["id"] == before
    project.write_config("flows: {renamed: {from: {files: .}, to: {table: shop.events}}}")
    assert "filled from the files at inbox" in project.sync(status=1)


def test_status_gives_the_age_of_the_oldest_pending_file(project):
    path = project.put("a.jsonl", numbered(0, 3))
    os.utime(path, (0, path.stat().st_mtime - 600))
    status = project.status()
    assert 600 <= status["delay_seconds"] < 900 and status["pending"] == {"records": None, "bytes": 30}
    assert "10m" in project.run("status")
