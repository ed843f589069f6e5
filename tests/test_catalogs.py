"""One suite for every catalog, as the catalog of record and as a further one."""

import shutil
import subprocess
import threading
from pathlib import Path

import pyarrow
import pytest

from tests.support import catalogs
from tests.support.crashes import kill_at_random
from tests.support.project import Project, numbered, wait_until
from tests.support.receiver import receiving
from tests.support.settings import sql_name

SERVERS = {"postgres": "postgres", "rest": "rest", "glue": "moto", "hive": "hive"}


@pytest.fixture(params=[pytest.param(kind, marks=pytest.mark.xdist_group(kind)) for kind in SERVERS])
def subject(request):
    with getattr(catalogs, request.param)(request.getfixturevalue(SERVERS[request.param])) as made:
        made.kind = request.param
        made.name = f"{sql_name('n')}.events"
        yield made


def record_in(subject, project, to=None, path="./lake", **options):
    lake = {"catalog": "catalog", "path": path}
    project.configure(to={"table": subject.name, **(to or {})}, lake=lake, connections=subject.connections, **options)


def publish_in(subject, project, to=None, **options):
    target = {"table": subject.name, "publish_to": ["catalog"], **(to or {})}
    project.configure(to=target, connections=subject.connections, **options)


def ids(subject):
    return sorted(subject.open().load_table(subject.name).scan().to_arrow()["id"].to_pylist())


def append_outside(subject, number):
    table = subject.open().load_table(subject.name)
    table.append(table.scan(limit=1).to_arrow().set_column(0, "id", pyarrow.array([number])))


def once(subject, interference):
    def on_commit(send):
        del subject.on_commit
        return interference(send)

    subject.on_commit = on_commit


def test_a_tables_whole_life(project, subject):
    to = {"key": "id", "partition_by": "bucket(2, id)", "sort_by": "id"}
    record_in(subject, project, to, maintenance={"keep_snapshots": 2, "reader_grace": "0s"})
    assert "ok" in project.run("check", "--connect")
    project.feed([{"id": 0, "v": 1}, {"id": 1, "v": 1}, "oops"])
    project.run("table", "savepoint", subject.name, "first")
    project.feed([{"id": 1, "v": 2, "geo": {"a b": ["x"]}}, {"id": 2, "v": 2}])
    record_in(subject, project, to | {"partition_by": "bucket(3, id)"}, maintenance={"keep_snapshots": 2})
    project.feed([{"id": 3, "v": 2.5}])
    assert "warning" not in project.run("table", "compact", subject.name) + project.run("table", "clean", subject.name)
    assert ids(subject) == [0, 1, 2, 3]
    assert project.query(f"select sum(v) as v from {subject.name}") == [{"v": 7.5}]
    assert project.audit()["quarantined"] == 1
    project.run("table", "restore", subject.name, "first")
    assert ids(subject) == [0, 1]
    project.run("table", "savepoint", subject.name, "first", "--drop")
    project.run("reset", "events", "--yes")
    assert ids(subject) == [0, 1, 2, 3]
    listed = {table["name"] for table in project.json("table", "list")["tables"]}
    assert {subject.name, f"{subject.name}_quarantine"} <= listed
    assert not (project.folder / ".freshet/catalog.db").exists()
    project.run("table", "drop", subject.name, "--yes")
    assert not subject.open().table_exists(subject.name)
    project.sync()
    assert ids(subject) == [0, 1, 2, 3]


def test_a_drop_takes_published_entries_with_it(project, subject):
    publish_in(subject, project, {"formats": ["iceberg", "delta"]})
    project.feed(numbered(0, 2))
    assert ids(subject) == [0, 1]
    project.run("table", "drop", subject.name, "--yes")
    assert not subject.open().table_exists(subject.name)
    assert "warning" not in project.sync()
    assert ids(subject) == [0, 1]


def test_another_engine_commits_between_ours(project, subject):
    record_in(subject, project)
    project.feed(numbered(0, 1))
    append_outside(subject, 100)
    project.feed(numbered(1, 2))
    assert ids(subject) == [0, 1, 100]


@pytest.mark.parametrize("applied", [True, False], ids=["applied", "not applied"])
def test_a_lost_answer_repeats_no_row(project, subject, applied):
    record_in(subject, project)
    for number in range(2):
        once(subject, lambda send: applied and send())
        project.feed([{"id": number}])
    assert ids(subject) == [0, 1]
    assert len(subject.open().load_table(subject.name).snapshots()) == 2


def test_a_commit_that_lands_after_the_writer_has_looked_for_it(project, subject):
    def hold_first(send):
        once(subject, lambda again: (send(), again(), True)[-1])

    record_in(subject, project)
    project.feed(numbered(0, 1))
    once(subject, hold_first)
    project.feed(numbered(1, 2))
    assert ids(subject) == [0, 1]
    assert project.audit()["written"] == 2


def test_a_writer_that_was_paused_in_its_commit_repeats_no_row(project, subject, tmp_path):
    record_in(subject, project)
    project.feed(numbered(0, 1))
    second = Project(tmp_path / "second")
    record_in(subject, second, path=str(project.folder / "lake"))
    project.put("1.jsonl", numbered(1, 2))
    shutil.copytree(project.inbox, second.inbox, dirs_exist_ok=True)
    paused, resumed = threading.Event(), threading.Event()
    once(subject, lambda send: (paused.set(), resumed.wait(60), send(), True)[-1])
    with project.start("run", "--once", stdout=subprocess.DEVNULL) as first:
        assert paused.wait(60)
        second.sync()
        resumed.set()
        first.wait(60)
    assert ids(subject) == [0, 1]


def test_kill_9(project, subject):
    record_in(subject, project, every="10ms")
    kill_at_random(project, 3, 4, lambda number: project.put(f"{number}.jsonl", [{"id": number}]))
    project.sync()
    assert ids(subject) == [0, 1, 2, 3]


def test_a_table_moves_in_from_a_lost_catalog(project, subject):
    project.configure(to={"table": subject.name})
    project.feed([{"id": 0}, "oops"])
    record_in(subject, project)
    assert f"freshet table register {subject.name}" in project.sync(status=1)
    assert "registered" in project.run("table", "register", subject.name)
    project.feed(numbered(1, 2))
    assert ids(subject) == [0, 1]
    assert project.audit()["quarantined"] == 1


def test_a_published_copy_follows_and_an_outside_commit_to_it_is_reported(project, subject):
    publish_in(subject, project)
    project.feed(numbered(0, 1))
    assert "warning" not in project.feed([{"id": 1, "more": "x"}])
    assert ids(subject) == [0, 1]
    append_outside(subject, 100)
    assert f"another writer has committed to its {subject.name}" in project.feed(numbered(2, 3))
    assert (ids(subject), project.ids(name=subject.name)) == ([0, 1, 100], [0, 1, 2])
    subject.open().drop_table(subject.name)
    project.sync()
    assert ids(subject) == [0, 1, 2]


def test_a_published_entry_forbids_other_engines_to_delete_files(project, subject):
    publish_in(subject, project, maintenance={"orphan_age": "0s"})
    project.feed(numbered(0, 1))
    project.run("table", "clean", subject.name)
    entry, record = subject.open().load_table(subject.name), project.table(subject.name)
    assert entry.properties["gc.enabled"] == entry.properties["write.metadata.delete-after-commit.enabled"] == "false"
    assert "gc.enabled" not in record.properties
    assert entry.current_snapshot() == record.current_snapshot()
    # Another engine's orphan removal, run on the table of record, may take the entry's metadata.
    Path(entry.metadata_location).unlink()
    project.sync()
    assert ids(subject) == [0]


@pytest.mark.xdist_group("rest")
def test_an_entry_that_has_diverged_raises_one_alert(project, rest):
    with catalogs.rest(rest) as subject, receiving() as hook:
        subject.name = f"{sql_name('n')}.events"
        publish_in(subject, project)
        project.write_config(project.read_config() + f"notify: [{{webhook: {hook.url}}}]\n")
        project.feed(numbered(0, 1))
        append_outside(subject, 100)
        assert not hook.requests
        project.feed(numbered(1, 2))
        project.feed(numbered(2, 3))
        (alert,) = hook.told()
        assert (alert["event"], alert["alert"]) == ("alert", "diverged") and "'catalog'" in alert["summary"]


@pytest.mark.xdist_group("rest")
def test_an_entry_that_points_at_the_tables_own_metadata_is_replaced_and_few_copies_are_kept(project, rest):
    with catalogs.rest(rest) as subject:
        subject.name = f"{sql_name('n')}.events"
        project.configure(to={"table": subject.name})
        project.feed(numbered(0, 1))
        subject.open().create_namespace(subject.name.split(".")[0])
        subject.open().register_table(subject.name, project.table(subject.name).metadata_location)
        publish_in(subject, project, max_commit_size="1B")
        project.sync()
        assert subject.open().load_table(subject.name).properties["gc.enabled"] == "false"
        project.feed(numbered(1, 14))
        assert ids(subject) == list(range(14))
        assert len(list(project.folder.glob("lake/*/events/_published/*/*"))) == 10


@pytest.mark.xdist_group("glue")
def test_what_others_set_in_glue_survives(project, moto):
    with catalogs.glue(moto) as subject:
        client, space = moto.client_for("glue"), sql_name("n")
        subject.name = f"{space}.events"
        record_in(subject, project)
        project.feed(numbered(0, 1))
        stored = client.get_table(DatabaseName=space, Name="events")["Table"]
        entry = {key: stored[key] for key in ("Name", "TableType", "Parameters", "StorageDescriptor")}
        entry["Description"] = entry["Parameters"]["team"] = "theirs"
        entry["StorageDescriptor"]["Parameters"] = {"kept": "yes"}
        entry["StorageDescriptor"]["Columns"][0] |= {"Comment": "the order", "Parameters": {"pii": "no"}}
        client.update_table(DatabaseName=space, TableInput=entry)
        project.feed([{"id": 1, "more": "x"}])
        stored = client.get_table(DatabaseName=space, Name="events")["Table"]
        assert stored["Description"] == stored["Parameters"]["team"] == "theirs"
        assert stored["StorageDescriptor"]["Parameters"] == {"kept": "yes"}
        assert stored["StorageDescriptor"]["Columns"][:2] == [
            {"Name": "id", "Type": "bigint", "Comment": "the order", "Parameters": {"pii": "no"}},
            {"Name": "more", "Type": "string"},
        ]


@pytest.mark.xdist_group("hive")
def test_what_others_set_in_hive_survives(project, hive):
    with catalogs.hive(hive) as subject:
        space = sql_name("n")
        subject.name = f"{space}.events"
        record_in(subject, project)
        project.feed(numbered(0, 1))
        with subject.open()._client as client:
            stored = client.get_table(space, "events")
            stored.parameters["comment"], stored.sd.cols[0].comment = "theirs", "the order"
            client.alter_table(space, "events", stored)
            project.feed([{"id": 1, "more": "x"}])
            stored = client.get_table(space, "events")
        assert stored.parameters["comment"] == "theirs"
        assert [(each.name, each.comment) for each in stored.sd.cols[:2]] == [("id", "the order"), ("more", None)]


@pytest.mark.xdist_group("glue")
@pytest.mark.parametrize("follows_lost_answer", [False, True], ids=["at once", "after a lost answer"])
def test_access_denied_by_glue_leaves_files_only_if_the_commit_may_have_landed(project, moto, follows_lost_answer):
    def deny(request, forward):
        if request.action != "UpdateTable":
            return forward()
        attempts.append(request)
        if follows_lost_answer and len(attempts) == 1:
            forward()
            return 503, b"{}"
        return 400, b'{"__type": "AccessDeniedException", "Message": "not for you"}'

    attempts = []
    with catalogs.glue(moto) as subject:
        subject.name = f"{sql_name('n')}.events"
        record_in(subject, project)
        project.feed(numbered(0, 1))
        before = sorted(project.folder.glob("lake/*/events/[dm]*/*"))
        subject.relay.interfere = deny
        project.put("1.jsonl", numbered(1, 2))
        if follows_lost_answer:
            project.sync()
            assert ids(subject) == [0, 1]
        else:
            assert "AccessDeniedException: not for you" in project.sync(status=1)
            assert len(attempts) == 3  # One for each try of the sync.
            assert sorted(project.folder.glob("lake/*/events/[dm]*/*")) == before


def test_a_further_catalog_that_fails_holds_nothing_up_and_is_tried_again(project, subject):
    publish_in(subject, project, every="50ms")
    subject.on_commit = lambda send: False
    subject.failure_status = 400  # One that takes long to fail is left alone for longer.
    project.put("0.jsonl", numbered(0, 1))
    with project.serving():
        wait_until(lambda: "the catalog 'catalog' is behind" in (project.status()["note"] or ""))
        project.put("1.jsonl", numbered(1, 2))
        wait_until(lambda: project.ids(name=subject.name) == [0, 1])
        del subject.on_commit
        wait_until(lambda: not project.status()["note"])
    assert ids(subject) == [0, 1]


def test_mirrors_are_listed_where_they_can_be(project, subject):
    publish_in(subject, project, {"formats": ["delta", "hudi"]})
    project.feed(numbered(0, 1))
    assert "warning" not in project.feed([{"id": 1, "more": "x"}])
    catalog, (space, name) = subject.open(), subject.name.split(".")
    assert catalog.list_tables(space) == [(space, name)]
    described = project.json("table", "describe", subject.name)
    for kind in ("delta", "hudi") if subject.kind in ("glue", "hive") else ():
        if subject.kind == "glue":
            stored = catalog.glue.get_table(DatabaseName=space, Name=f"{name}_{kind}")["Table"]["StorageDescriptor"]
            path, columns = stored["SerdeInfo"]["Parameters"]["path"], [each["Name"] for each in stored["Columns"]]
        else:
            with catalog._client as client:
                stored = client.get_table(space, f"{name}_{kind}").sd
            path, columns = stored.serdeInfo.parameters["path"], [each.name for each in stored.cols]
        assert (path, columns) == (described[f"{kind}_location"], ["id", "more", "_commit", "_time"])


def test_register_takes_the_newest_metadata_and_no_flow_writes_over_it(project):
    project.feed(numbered(0, 1))
    table = project.table()
    table.append(table.scan().to_arrow().set_column(0, "id", pyarrow.array([100])))
    (project.folder / ".freshet/catalog.db").unlink()
    project.stored("metadata/version-hint.text")[0].unlink()
    assert "freshet table register shop.events" in project.sync(status=1)
    assert "there is no Iceberg table at" in project.run("table", "register", "shop.events", "inbox", status=1)
    project.run("table", "register", "shop.events", "lake/shop/events/")
    assert "nothing to do" in project.run("table", "register", "shop.events")
    project.feed(numbered(1, 2))
    assert project.ids() == [0, 1, 100]


@pytest.mark.parametrize(
    ("connection", "words"),
    [
        ({"type": "kafka", "servers": "localhost:1"}, "is not a catalog"),
        ({"type": "hive", "uri": "localhost"}, "thrift://host:9083"),
        ({"type": "glue", "connection": "nope"}, "there is no connection 'nope'"),
        ({"type": "postgres", "url": "${URL}"}, "in the password escaped"),
        ({"type": "iceberg_rest", "url": "http://localhost:1", "client_id": "x"}, "go together"),
    ],
)
def test_check_refuses(project, connection, words):
    project.environment["URL"] = "postgresql://me:a@hidden@localhost/db"
    project.configure(to={"publish_to": "other"}, connections={"other": connection})
    output = project.run("check", status=2)
    assert words in output and "hidden" not in output
