"""Where tables are: catalogs that choose or restrict the place, and a lake whose path changes."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import catalog_rules
from tests.support.catalog_rules import RULES, enforcing, refusal
from tests.support.catalogs import rest_proxy
from tests.support.project import Project, numbered
from tests.support.proxy import proxy_to
from tests.support.settings import sql_name
from tools.servers.shared import fresh_name

pytestmark = pytest.mark.xdist_group("rest")
CLEANS_AT_ONCE = {"keep_snapshots": 1, "reader_grace": "0s", "orphan_age": "0s", "automatic": False}


@pytest.fixture
def proxy(rest, tmp_path):
    with rest_proxy(rest) as running:
        running.root = tmp_path / "warehouse"
        running.space = sql_name("shop")
        running.table = f"{running.space}.events"
        yield running


def configure(project, proxy, path=None, to=None, more=None, side_files=None, **options):
    places = {name: str(place) for name, place in {"path": path, "side_files": side_files}.items() if place}
    project.configure(
        to={"table": proxy.table, **(to or {})},
        lake={"catalog": "rest", **places},
        connections={"rest": {"type": "iceberg_rest", "url": proxy.url}, **(more or {})},
        **options,
    )


def column(proxy, name, suffix="", row_filter="true"):
    return sorted(proxy.catalog.load_table(proxy.table + suffix).scan(row_filter).to_arrow()[name].to_pylist())


@pytest.mark.parametrize("has_path", [False, True], ids=["the catalog chooses", "under lake.path"])
@pytest.mark.parametrize("rule", RULES)
def test_a_catalog_with_rules_is_the_catalog_of_record(project, proxy, rule, has_path):
    proxy.interfere = enforcing(rule, proxy.root)
    to = {"key": "id", "partition_by": "bucket(2, id)", "sort_by": "id"}
    configure(project, proxy, has_path and proxy.root, to, maintenance=CLEANS_AT_ONCE)
    project.feed([{"id": 0, "geo": {"tags": ["x"]}}, {"id": 1}, "oops"])
    project.feed([{"id": 1, "v": 2}, {"id": 2}])
    assert column(proxy, "id") == [0, 1, 2] and column(proxy, "v", row_filter="id = 1") == [2]
    assert column(proxy, "payload", "_quarantine") == [b"oops"]

    table = proxy.catalog.load_table(proxy.table)
    assert [field.name for field in table.schema().fields] == ["id", "geo", "v", "_commit", "_time"]
    assert {manifest.partition_spec_id for manifest in table.current_snapshot().manifests(table.io)} == {1}
    assert ("write.data.path" in table.properties) == (rule.__name__ in ("s3_tables", "polaris", "glue"))
    orphan = Path(table.location(), "data", "left-behind.parquet")
    orphan.touch()
    assert "warning" not in project.run("table", "clean", proxy.table)
    assert orphan.is_relative_to(proxy.root) and not orphan.exists()
    assert project.audit()["quarantined"] == 1
    assert not list(project.folder.glob("lake/**/*.parquet"))


@pytest.mark.parametrize("stops_at", ["events_quarantine", "events/commit", "events_quarantine/commit"])
def test_a_run_that_stops_before_a_first_commit_heals(project, proxy, stops_at):
    rules = enforcing(catalog_rules.lakekeeper, proxy.root)

    def interfere(request, forward):
        body = json.loads(request.body or "{}")
        step = f"{request.path.rpartition('/')[2]}/commit" if "updates" in body else body.get("name")
        return refusal(403, "not now") if step == stops_at else rules(request, forward)

    proxy.interfere = interfere
    configure(project, proxy)
    project.put("0.jsonl", [{"id": 0}, "oops"])
    assert "not now" in project.sync(status=1)
    made = proxy.catalog.load_table(proxy.table)
    assert "ok" in project.run("check", "--connect")
    project.run("table", "list")

    proxy.interfere = rules
    project.feed(numbered(1, 2))
    assert proxy.catalog.load_table(proxy.table).metadata.table_uuid == made.metadata.table_uuid
    assert (column(proxy, "id"), column(proxy, "payload", "_quarantine")) == ([0, 1], [b"oops"])


def test_a_lost_answer_to_making_a_table(project, proxy):
    def interfere(request, forward):
        answer = forward()
        return (503, b"{}") if request.method == "POST" and request.path.endswith("/tables") else answer

    proxy.interfere = interfere
    configure(project, proxy)
    project.feed(numbered(0, 1))
    assert column(proxy, "id") == [0]


@pytest.mark.parametrize("lake", [{}, {"path": "s3://nowhere/lake"}], ids=["no path", "vended"])
def test_status_and_check_make_nothing(project, proxy, lake):
    rest = {"type": "iceberg_rest", "url": proxy.url, "vended_credentials": bool(lake)}
    project.configure(to={"table": proxy.table}, lake={"catalog": "rest", **lake}, connections={"rest": rest})
    project.put("0.jsonl", numbered(0, 1))
    project.run("status")
    project.run("check", "--connect")
    assert {request.method for request in proxy.requests} == {"GET"}


def test_a_location_that_is_refused_is_told_with_what_to_set(project, proxy):
    proxy.interfere = enforcing(catalog_rules.polaris, proxy.root)
    configure(project, proxy, "./elsewhere")
    project.put("0.jsonl", numbered(0, 1))
    assert f"leave `lake.path` out so that the catalog chooses, or set it to {proxy.root}," in project.sync(status=1)
    assert not list(project.folder.glob("elsewhere/*/events"))
    configure(project, proxy, proxy.root)
    project.sync()
    assert column(proxy, "id") == [0]


def test_side_files_can_be_kept_apart_from_tables_that_the_catalog_places(project, proxy, tmp_path):
    proxy.interfere = enforcing(catalog_rules.s3_tables, proxy.root)
    configure(project, proxy)
    project.feed(numbered(0, 2))
    inside = Path(proxy.catalog.load_table(proxy.table).location(), "_freshet")
    assert list(inside.glob("seen-*"))
    configure(project, proxy, side_files=tmp_path / "apart")
    project.sync()
    shutil.rmtree(inside)
    assert "1 record read" in project.feed(numbered(2, 3))
    assert column(proxy, "id") == [0, 1, 2] and list(tmp_path.glob(f"apart/{proxy.space}/events/seen-*"))


def test_a_table_bucket_is_never_listed_and_leaves_deleting_to_the_service(project, proxy, s3):
    def store_rules(request, forward):
        is_listing = request.method == "GET" and "list-type" in request.path
        return (405, b"") if is_listing or request.method == "DELETE" else forward()

    def catalog_rules_in_new_buckets(request, forward):
        bucket = f"{fresh_name('t')}--table-s3"
        if request.method == "POST" and request.path.endswith("/tables"):
            s3.client_for("s3").create_bucket(Bucket=bucket)
        return enforcing(catalog_rules.s3_tables, f"s3://{bucket}")(request, forward)

    with proxy_to(s3.endpoint) as store:
        store.interfere, proxy.interfere = store_rules, catalog_rules_in_new_buckets
        aws = s3.connection | {"endpoint": store.url}
        configure(project, proxy, more={"aws": aws}, maintenance=CLEANS_AT_ONCE | {"automatic": True})
        output = "".join(project.feed(numbered(number, number + 1)) for number in range(3))
        assert "warning" not in output + project.run("table", "clean", proxy.table)
        assert project.query(f"select sum(id) as n from {proxy.table}") == [{"n": 3}]
        assert len(proxy.catalog.load_table(proxy.table).snapshots()) == 1
        assert store.requests and not [request for request in store.requests if "list-type" in request.path]


def test_no_flow_writes_over_a_dropped_table_in_the_folder_that_the_catalog_chooses(project, proxy):
    proxy.interfere = enforcing(catalog_rules.polaris, proxy.root)
    configure(project, proxy)
    project.feed([{"id": 0}, "oops"])
    for suffix in ("", "_quarantine"):
        proxy.catalog.drop_table(proxy.table + suffix)
    folder = f"{proxy.root}/{proxy.space}/events"
    assert f"`freshet table register {proxy.table} {folder}`" in project.sync(status=1)
    project.run("table", "register", proxy.table, folder)
    project.feed(numbered(1, 2))
    assert column(proxy, "id") == [0, 1] and project.audit()["quarantined"] == 1


def test_a_changed_lake_path_is_refused_until_the_table_is_registered(project):
    project.configure(lake={"path": "./dev"})
    project.feed(numbered(0, 1))
    project.configure(lake={"path": "./prod"})
    project.put("1.jsonl", numbered(1, 2))
    before = sorted(project.folder.glob("dev/shop/**/*"))
    for output in (project.sync(status=1), project.run("check", status=1)):
        assert f"{project.folder}/dev/shop/events" in output and f"{project.folder}/prod" in output
    assert sorted(project.folder.glob("dev/shop/**/*")) == before

    assert f"`freshet table register shop.events {project.folder}/dev/shop/events`" in output
    project.run("table", "register", "shop.events", f"{project.folder}/dev/shop/events")
    project.sync()
    assert project.ids() == [0, 1]
    assert "nothing is deleted" in project.run("table", "clean", "shop.events", status=1)


def test_a_table_that_is_registered_from_elsewhere_goes_on(project, tmp_path):
    project.feed([{"id": 0}, "oops"])
    second = Project(tmp_path / "second")
    shutil.copytree(project.inbox, second.inbox, dirs_exist_ok=True)
    second.run("table", "register", "shop.events", f"{project.folder}/lake/shop/events")
    second.feed(numbered(1, 2))
    assert second.ids() == [0, 1] and "ok" in second.run("check")


@pytest.mark.parametrize("rule", [catalog_rules.biglake, catalog_rules.s3_tables])
def test_a_changed_lake_path_matters_only_if_the_catalog_followed_it(project, proxy, rule):
    proxy.interfere = enforcing(rule, proxy.root)
    follows = rule is catalog_rules.biglake
    configure(project, proxy, proxy.root if follows else "./dev")
    project.feed(numbered(0, 1))
    configure(project, proxy, "./prod")
    project.put("1.jsonl", numbered(1, 2))
    project.sync(status=int(follows))
    assert column(proxy, "id") == ([0] if follows else [0, 1])
