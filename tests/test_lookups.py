"""Lookup tables, and joins to them."""

import json
import time
import urllib.error
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.aggregates import at
from tests.support.api import Api
from tests.support.pipelines import define, land, lookup, reader, send, source, values
from tests.support.project import wait_until
from tests.support.proxy import proxy_to
from tests.support.settings import lake_in
from tools.servers.shared import http

TOTALS = "select id, sum(x) as total from input group by id having total < 100"


def joined(project, lookup_options=None, **join):
    flows = {"a": source("a"), "b": source("b"), "totals": lookup("a", ["id"], TOTALS, **(lookup_options or {}))}
    flows["j"] = reader("j", "b", join={"known": {"lookup": "totals", "using": ["who"], **join}})
    define(project, flows)


def matches(project):
    return [total for (total,) in values(project, "select known.total from shop.j order by step")]


@pytest.mark.parametrize("behind", ["none", "reader", "both"])
def test_a_join_is_as_of_each_rows_time_however_far_behind(project, behind):
    joined(project)
    for step in range(8):
        land(project, "a", [{"id": 1, "x": 1 if step < 7 else 100}, {"id": 2, "x": 1}])
        land(project, "b", [{"who": 1, "step": step}])
        for flow in {"none": ["totals", "j"], "reader": ["totals"], "both": []}[behind]:
            project.run("sync", flow)
    project.sync()
    assert matches(project) == [1, 2, 3, 4, 5, 6, 7, None]
    stages = {snapshot.summary["freshet.stage"] for snapshot in project.table("_freshet.totals").snapshots()}
    assert ("aggregation compaction" in stages) == (behind != "both")
    assert project.json("lookup", "totals", "2")["row"] == {"id": 2, "total": 8}
    assert "no row" in project.run("lookup", "totals", "1", status=1)


def test_a_window_is_joined_as_it_stood(project):
    joined(project, {"window": "2m", "time": "t"})
    for step, (key, minute) in enumerate([(1, 0), (1, 1), (2, 2), (2, 3), (1, 3), (2, 4), (2, 5)]):
        land(project, "a", [{"id": key, "x": 1, "t": at(minute)}])
        land(project, "b", [{"who": 1, "step": step}])
        project.run("sync", "totals")
    project.sync()
    assert matches(project) == [1, 2, 1, None, 1, 1, None]
    project.run("lookup", "totals", "1", status=1)


def test_an_inner_join_waits_for_a_later_match_and_counts_the_rest(project):
    joined(project, wait="1h", type="inner")
    land(project, "b", [{"who": 1, "step": 0}, {"who": 2, "step": 1}, {"who": None, "step": 2}])
    began = time.monotonic()
    land(project, "a", [{"id": 1, "x": 5}])
    gap = time.monotonic() - began + 0.5
    assert "j: nothing new" in project.sync()
    joined(project, wait=f"{gap * 1000:.0f}ms", type="inner")
    time.sleep(0.6)
    land(project, "a", [{"id": 2, "x": 5}])
    assert "2 without a match in 'known'" in project.sync()
    assert matches(project) == [5] and project.audit("j")["filtered"] == 2


def test_a_source_joins_too_and_a_key_of_another_type_is_named(project):
    flows = {"a": source("a"), "totals": lookup("a", ["id"], TOTALS)}
    define(project, flows | {"b": source("b", join={"known": {"lookup": "totals"}})})
    send(project, "a", [{"id": 1, "x": 5}])
    send(project, "b", [{"id": 1}, {"id": 2}])
    project.sync()
    assert project.rows(name="shop.b") == [{"id": 1, "known": {"id": 1, "total": 5}}, {"id": 2, "known": None}]
    as_text = [{"derive": {"who": "id::varchar"}}]
    define(project, flows | {"b": source("b", transform=as_text, join={"known": {"lookup": "totals", "using": "who"}})})
    assert "'who' is of type string, but the key of 'totals' is of type long" in project.run("check", status=2)


def test_the_api_answers_for_one_key_or_many_and_again_after_a_restart(project):
    sql = "select day, name, last(x) as x from input group by all"
    by_day = lookup("a", ["name", "day"], sql, every="50ms")
    define(project, {"a": source("a", every="50ms", columns={"day": "date"}), "by_day": by_day})

    def ask(server, query="", body=None):
        url = f"{server.address}/api/v1/lookups/by_day{query}"
        try:
            return json.loads(http("POST" if body else "GET", url, body and json.dumps(body).encode()))
        except urllib.error.HTTPError as error:
            return error.code

    one = "?key=a%26b&key=2026-01-01"
    with project.serving() as server:
        assert ask(server, one) == 404
        for x in (1, 2):
            send(project, "a", [{"name": "a&b", "day": "2026-01-01", "x": x}])
            wait_until(lambda x=x: (answer := ask(server, one)) != 404 and answer["row"]["x"] == x)
        assert ask(server, "?key=a") == 400 and ask(server, "?key=a&key=soon") == 404
        server.kill()
    with project.serving() as server:
        answer = ask(server, body={"keys": [["c", "2026-01-01"], ["a&b", "2026-01-01"]]})
        assert answer["rows"] == [None, {"day": "2026-01-01", "name": "a&b", "x": 2}]
        assert answer["as_of"] == ask(server, one)["as_of"] > "2026"


@pytest.mark.xdist_group("s3")
def test_states_in_an_object_store_outlive_the_cache(project, s3):
    joined(project)
    lake = lake_in(s3.create_bucket())
    sections = f"lake: {json.dumps(lake)}\nconnections: {json.dumps({'s': s3.connection})}"
    project.write_config(project.read_config() + sections)
    for step in range(2):
        send(project, "a", [{"id": 1, "x": 1}])
        send(project, "b", [{"who": 1, "step": step}])
        project.sync()
        (project.folder / ".freshet/cache").rename(project.folder / f"lost-{step}")
    assert matches(project) == [1, 2]
    assert project.json("lookup", "totals", "1")["row"]["total"] == 2


@pytest.mark.xdist_group("s3")
def test_concurrent_requests_open_a_lookup_once(project, s3):
    """The store is slow, so that all requests come while the first is still loading."""

    def slowly(request, forward):
        time.sleep(0.5 if "/_freshet/totals/metadata/" in request.path else 0)
        return forward()

    with proxy_to(s3.endpoint) as proxy:
        flows = {"a": source("a"), "totals": lookup("a", ["id"], TOTALS)}
        cloud = s3.connection | {"endpoint": proxy.url}
        lake = {"path": f"s3://{s3.create_bucket()}/lake", "connection": "cloud", "catalog": "embedded"}
        define(project, flows, connections={"cloud": cloud}, lake=lake)
        land(project, "a", [{"id": 1, "x": 5}])
        project.sync()
        project.run("pause", "totals")
        proxy.interfere = slowly
        with project.serving() as server, ThreadPoolExecutor(16) as pool:
            proxy.requests.clear()
            answers = list(pool.map(lambda _: Api(server).get("lookups/totals?key=1")["row"], range(16)))
            loads = [each for each in proxy.requests if each.method == "GET" and "/totals/metadata/" in each.path]
        assert answers == [{"id": 1, "total": 5}] * 16
        assert len(loads) < 8  # The flows and the status load it too.
