"""What status, history and the log say is so: through stuck files, hangs, commands, renames and crashes."""

import contextlib
import socket
import sqlite3
import time

import pytest

from tests.support.api import Api
from tests.support.faults import (
    COSTLY,
    costly,
    diagnosis,
    hanging,
    pipeline,
    put_long_ago,
    serving_from_s3,
    wait_for_rows,
)
from tests.support.pipelines import define, send, source
from tests.support.project import numbered, wait_until
from tests.support.proxy import proxy_to
from tests.support.receiver import receiving
from tests.support.settings import lake_in

STRICT = {"validate": {"small": "id < 4"}, "on_invalid": "fail"}


def test_a_stuck_file_is_named_and_counts_as_delay_with_or_without_a_server(project):
    pipeline(project)
    put_long_ago(project, "half.jsonl", '{"id": 1}\n{"id": 2')
    with project.serving() as server:
        api = Api(server)
        why = diagnosis(api, "stuck_input", "events")
        assert why["input"].endswith("half.jsonl") and why["delay_seconds"] >= 30
        assert api.get("flows/events")["pending"]["bytes"] == len('{"id": 2')
    assert "half.jsonl" in project.run("why", "last") and project.status()["cause"] == "stuck_input"
    project.append("half.jsonl", "}\n")
    project.sync()
    assert project.json("why", "last")["cause"] == "none" and project.status()["delay_seconds"] == 0


def test_a_sync_shows_at_once_even_while_the_control_database_is_slow(project):
    project.configure(every="200ms")
    with project.serving() as server:
        api = Api(server)
        wait_until(lambda: api.get("flows/events")["last_sync_at"])
        with contextlib.closing(sqlite3.connect(project.folder / ".freshet/control.db", timeout=60)) as control:
            control.execute("begin immediate")
            project.put("a.jsonl", numbered(0, 3))
            # Only a finished sync gives a rate. A write to the database waits for 30 seconds.
            wait_until(lambda: api.get("flows/events")["records_per_second"], seconds=20)


def test_content_that_is_ignored_on_purpose_is_not_stuck(project):
    project.configure({"files": "./inbox", "on_change": "ignore"})
    project.feed(numbered(0, 3))
    put_long_ago(project, "000000.jsonl", numbered(5, 7))
    project.sync()
    assert project.status()["cause"] == "none"


def test_each_bad_file_has_an_error_of_its_own_and_a_mended_one_is_over(project):
    project.configure(every="200ms")
    for name in ("1.jsonl", "2.jsonl"):
        project.put(name, numbered(0, 3))
    project.sync()
    for name in ("1.jsonl", "2.jsonl"):
        project.put(name, numbered(5, 7))
    with project.serving() as server:

        def continuous():
            groups = Api(server).get("flows/events/errors")["errors"]
            return {each["message"].split()[0].rpartition("/")[2]: each["continuous"] for each in groups}

        wait_until(lambda: continuous() == {"1.jsonl": True, "2.jsonl": True})
        (project.inbox / "1.jsonl").unlink()
        wait_until(lambda: continuous() == {"1.jsonl": False, "2.jsonl": True})


@pytest.mark.xdist_group("s3")
def test_a_source_that_hangs_makes_the_delay_unknown_and_no_command_hang(project, s3):
    with serving_from_s3(project, s3) as (server, api, proxy), hanging(proxy):
        wait_until(lambda: api.get("flows/last")["delay_seconds"] is None)
        assert "not answering" in project.run("connections")
        server.kill()
        server.wait()
        assert "not answering" in project.run("connections")


@pytest.mark.xdist_group("s3")
def test_a_store_that_answers_slowly_is_not_taken_for_the_catalog(project, s3):
    def delay_metadata(request, forward):
        time.sleep(2 if "/metadata/" in request.path else 0)
        return forward()

    with proxy_to(s3.endpoint) as proxy:
        lake = lake_in(s3.create_bucket())
        connections = {"cloud": s3.connection | {"endpoint": proxy.url}}
        pipeline(project, {"delay_threshold": 5}, lake=lake, connections=connections)
        project.put("a.jsonl", numbered(0, 3))
        with project.serving() as server:
            wait_for_rows(Api(server), 3)
            proxy.interfere = delay_metadata
            project.put("b.jsonl", numbered(3, 5))
            assert diagnosis(Api(server), "slow_store", "events")["connection"] is None


def test_a_slow_sync_gets_no_forecast_from_the_quick_ones_before_it(project):
    pipeline(project, {"every": "1s", "delay_threshold": 2, "transform": COSTLY, "shards": 1})
    project.put("a.jsonl", costly(5000, work=1))
    project.sync()
    with project.serving() as server:
        project.put("b.jsonl", costly(100_000))
        why = diagnosis(Api(server), "volume", "events")
        assert (why["catch_up_seconds"], why["never_catches_up"]) == (None, False)


def test_a_failed_flow_keeps_its_cause_and_its_failure_is_told_once_through_pauses(project):
    with receiving() as hook:
        pipeline(project, middle=STRICT, notify=[{"webhook": hook.url}])
        project.put("a.jsonl", numbered(0, 6))
        with project.serving() as server:
            api = Api(server)
            wait_until(lambda: hook.events() == ["failed"])
            project.run("pause", "events")
            assert (api.get("flows/last/why")["origin"], api.get("flows/middle")["cause"]) == ("middle", "errors")
            project.run("resume", "events")

            for mends in (False, True):
                project.run("pause", "middle")
                time.sleep(1.5)  # So that the pause is seen.
                if mends:
                    pipeline(project, notify=[{"webhook": hook.url}])
                    project.run("apply")
                project.run("resume", "middle")
                time.sleep(1.5)
            wait_until(lambda: "recovered" in hook.events())
            assert hook.events() == ["failed", "recovered"]


def test_a_reset_ends_the_need_for_one_at_once(project):
    project.feed(numbered(0, 3))
    project.configure(to={"key": ["id"]}, every="1h")
    project.sync(status=1)
    assert project.json("why", "events")["command"] == "reset"
    with project.serving() as server:
        project.run("reset", "events", "--yes")
        flow = Api(server).get("flows/events")
        assert (flow["status"], flow["cause"], flow["last_error"]) == ("running", "none", None)


def test_a_rewind_shows_while_it_runs(project):
    project.feed(numbered(0, 1))
    project.run("table", "savepoint", "shop.events", "before")
    project.feed(costly(100_000))
    project.configure(transform=COSTLY)
    with project.serving() as server, project.start("rewind", "events", "--to", "before", "--yes") as rewinding:
        try:
            why = diagnosis(Api(server), "copying", "events", "events")
            assert why["summary"] == "a rewind is under way"
        finally:
            rewinding.kill()


def test_a_copy_shows_its_progress(pg):
    pg.run(
        "create table t as select generate_series(1, 50000) id, 200000 as work, repeat('.', 1000) pad",
        "alter table t add primary key (id)",
    )
    pg.define(every="200ms", transform=COSTLY, shards=1, max_commit_size="16KiB")
    with pg.project.serving() as server:
        api = Api(server)
        why = diagnosis(api, "copying", pg.member("t"), "db", having=lambda why: why["progress"])
        assert why["progress"] < 1 and api.get(f"flows/{pg.member('t')}")["progress"] > 0


def test_a_slot_that_waits_for_a_transaction_is_not_a_broken_connection(pg):
    pg.run("create table t (id int primary key)")
    pg.define(every="200ms")
    with pg.session() as writer:
        writer("begin; insert into t values (1)")
        with pg.project.serving() as server:
            diagnosis(Api(server), "waiting", "db", "db")
            writer("commit")


def test_a_flow_that_filters_all_for_an_unknown_name_says_so_until_it_keeps_a_record(project):
    project.configure(transform=[{"filter": "knd <> 'bot'"}])
    project.feed([{"kind": "view"}, {"kind": "buy"}])
    project.sync()
    assert "2 records were all filtered out" in project.status()["note"] and "'knd'" in project.status()["note"]
    project.feed([{"knd": "view"}])
    assert project.status()["note"] is None


def test_history_follows_the_id_through_a_rename(project):
    def records(flow):
        syncs = project.query(f"select records from system.syncs where flow = '{flow}' and records > 0")
        return [each["records"] for each in syncs]

    define(project, {"old": source("a")})
    send(project, "a", numbered(0, 3))
    with project.serving() as server:
        wait_for_rows(Api(server), 3, "old")
        define(project, {"new": source("a"), "old": source("b")})
        project.run("apply")
        assert (records("new"), records("old")) == ([3], [])
        assert "3 records read" in project.run("logs", "new") and "3 records" not in project.run("logs", "old")
    define(project, {"old": source("a"), "new": source("b")})
    project.sync()
    assert (records("new"), records("old")) == ([], [3])


def test_long_charts_keep_a_sync_through_a_kill_and_the_rate_decays(project):
    def charted(api, since):
        series = api.get(f"flows/events/metrics?since={since}")["series"]
        return any(any(each["values"]) for each in series if each["name"] == "records_per_second")

    project.configure(every="1h")
    with project.serving() as server:
        api = Api(server)
        wait_until(lambda: api.get("flows/events")["last_sync_at"])
        project.put("a.jsonl", numbered(0, 1000))
        project.run("sync", "events")
        first = api.get("flows/events")["records_per_second"]
        wait_until(lambda: api.get("flows/events")["records_per_second"] < first / 2)
        with contextlib.closing(sqlite3.connect(project.folder / ".freshet/control.db", timeout=60)) as control:
            short_step = "select body from freshet_log where kind = 'fine' and body like '%bytes_per_second%'"
            wait_until(lambda: control.execute(short_step).fetchall())
        server.kill()
    with project.serving() as server:
        assert charted(Api(server), "24h")


def test_the_last_attempt_to_send_is_told_truthfully(project):
    def state(api, route="notifications", key="receivers"):
        (each,) = api.get(route)[key]
        return bool(each["last_sent_at"]), bool(each["last_error"])

    with socket.socket(type=socket.SOCK_DGRAM) as closed:
        closed.bind(("127.0.0.1", 0))
        dead = f"127.0.0.1:{closed.getsockname()[1]}"
    with receiving() as hook:
        project.write_flows({}, notify=[{"webhook": hook.url}], reports=[{"statsd": dead}])
        with project.serving() as server:
            api = Api(server)
            api.post("notifications/0/test")
            assert state(api) == (True, False)
            hook.status = 500
            api.post("notifications/0/test", status=502)
            api.post("reports/0/test", status=502)
            assert state(api, "reports", "reports") == (False, True)
        with project.serving() as server:
            assert state(Api(server)) == (True, True)


def test_a_flows_log_has_its_syncs_errors_and_commands(project):
    project.configure(**STRICT)
    assert "nothing has been logged" in project.run("logs", "events")
    project.feed(numbered(0, 3))
    project.put("bad.jsonl", numbered(9, 10))
    project.sync(status=1)
    project.run("pause", "events")
    found = project.json("logs", "events")["lines"]
    assert [each["level"] for each in found] == ["info", "error", "info"]
    assert "3 records read" in found[0]["message"] and "small" in found[1]["message"]
    assert project.run("logs", "events", "--lines", "1").strip().endswith(": pause")
    with project.serving() as server:
        assert Api(server).get("flows/events/logs")["lines"] == found
        assert [each["command"] for each in Api(server).get("operations?subject=events")["operations"]] == ["pause"]
