"""Savepoints, restore, reset and time travel."""

import datetime
import json
import subprocess

import pytest
from confluent_kafka import Producer, TopicPartition

from tests.support.project import numbered, wait_until
from tests.support.settings import kafka_connections

EAGER = {"keep_snapshots": 1, "reader_grace": "0s", "orphan_age": "0s", "min_files": 2}


def generation(project):
    return project.checkpoint()["generation"]


def ids_at(project, when):
    output = project.run("query", "select id from shop.events order by id", "--at", when, "--format", "csv")
    return [int(line) for line in output.split()[1:]]


def test_restore_takes_back_rows_checkpoint_and_quarantine_whatever_was_cleaned_since(project):
    project.configure(to={"key": "id"}, maintenance=EAGER)
    project.feed([{"id": 1, "v": 1}, {"id": 2, "v": 1}, "bad 1"])
    assert project.json("table", "savepoint", "shop.events", "good")["savepoint"] == "good"
    for number in range(2, 5):
        project.feed([{"id": 1, "v": number + 0.5, "late": True}, {"id": number * 10}, f"bad {number}"])
    project.run("table", "clean", "shop.events")
    assert "restored good" in project.run("table", "restore", "shop.events", "good")
    assert project.rows() == [{"id": 1, "v": 1, "late": None}, {"id": 2, "v": 1, "late": None}]
    assert [row["payload"] for row in project.quarantined()] == [b"bad 1"]
    assert (project.audit()["read"], generation(project)) == (3, 1)
    project.sync()
    assert project.ids() == [1, 2, 20, 30, 40] and project.rows("id == 1")[0]["v"] == 4.5
    assert len(project.quarantined()) == project.audit()["quarantined"] == 4


def test_a_restore_can_be_undone(project):
    project.feed([{"id": 1}, "bad"])
    project.run("table", "savepoint", "shop.events")
    project.feed([{"id": 2}, "worse"])
    undo = project.run("table", "restore", "shop.events").split()[-1]
    assert project.ids() == [1]
    project.run("table", "restore", "shop.events", undo)
    assert "nothing new" in project.sync()
    assert (project.ids(), len(project.quarantined()), generation(project)) == ([1, 2], 2, 2)
    project.audit()


def test_a_dropped_savepoint_lets_its_files_go(project):
    project.configure(to={"key": "id"}, maintenance=EAGER)
    project.feed([{"id": 1}])
    project.run("table", "savepoint", "shop.events", "first")
    project.feed([{"id": 1}])
    assert project.json("table", "describe", "shop.events")["savepoints"] == ["first"]
    assert len(project.stored("data/*")) == 2
    project.run("table", "savepoint", "shop.events", "first", "--drop")
    project.run("table", "clean", "shop.events")
    assert len(project.stored("data/*")) == 1
    assert list(project.table("shop.events_quarantine").refs()) == ["main"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["savepoint", "shop.events", "first"], "already has"),
        (["savepoint", "shop.events", "main"], "already has"),
        (["savepoint", "shop.events", "2h"], "starts with a letter"),
        (["savepoint", "shop.events", "main", "--drop"], "no savepoint 'main'"),
        (["restore", "shop.events", "frist"], "did you mean 'first'?"),
        (["restore", "shop.events", "12345"], "no snapshot 12345"),
        (["restore", "shop.events", "2001-01-01"], "history begins at"),
        (["restore", "shop.events_quarantine"], "name shop.events"),
    ],
)
def test_what_cannot_be_done_is_named(project, arguments, complaint):
    project.feed([{"id": 1}])
    project.run("table", "savepoint", "shop.events", "first")
    assert complaint in project.run("table", *arguments, status=1)


def test_time_travel_by_savepoint_snapshot_and_time(project):
    project.configure(to={"key": "id", "delete_when": "gone"})
    project.feed([{"id": 1, "gone": False}, {"id": 2}])
    project.run("table", "savepoint", "shop.events", "first")
    between = datetime.datetime.now(datetime.UTC).isoformat()
    project.feed([{"id": 1, "gone": True}, {"id": 3, "added": 1}])
    first, second = project.json("table", "history", "shop.events")["snapshots"][:2]
    assert (first["savepoints"], first["by"], first["rows"], first["current"]) == (["first"], "sync", 2, False)
    assert [ids_at(project, when) for when in ("first", first["id"], between)] == [[1, 2]] * 3
    assert [ids_at(project, when) for when in (second["id"], "0s")] == [[2, 3]] * 2
    assert "added" not in project.run("query", "from shop.events", "--at", "first")
    assert project.query('select id from shop."events@first" except select id from shop.events') == [{"id": 1}]
    assert "history begins at" in project.run("query", "from shop.events", "--at", "1d", status=1)


def test_reset_reads_again_under_the_new_definition_and_can_be_undone(project):
    to = {"partition_by": "kind"}
    project.configure(to=to, columns={"id": "string"}, validate={"small": "id <> '3'"})
    project.feed([{"id": number, "kind": "a", "extra": 1} for number in (1, 2, 3)])
    project.configure(to=to, transform=[{"drop": "extra"}], validate={"small": "id <> 1"})
    assert "--yes" in project.run("reset", "events", status=2)
    savepoint = project.json("reset", "events", "--yes")["savepoint"]
    assert project.types() == {"id": "long", "kind": "string"}
    assert project.ids("kind == 'a'") == [2, 3] and [row["line"] for row in project.quarantined()] == [1]
    assert (project.audit()["read"], generation(project)) == (3, 1)
    assert project.query("select min(_commit) > 1 as fresh from shop.events") == [{"fresh": True}]
    assert "nothing new" in project.sync()
    assert ids_at(project, savepoint) == [1, 2]
    project.run("table", "restore", "shop.events", savepoint)
    assert project.ids() == ["1", "2"] and [row["line"] for row in project.quarantined()] == [3]
    project.audit()


def test_a_partitioned_table_is_reset_from_deletes_alone(project):
    project.configure(to={"key": "id", "delete_when": "gone", "partition_by": "kind"})
    project.feed([{"id": 1, "kind": "a"}])
    project.feed([{"id": 2, "gone": True}])
    (project.inbox / "000000.jsonl").unlink()
    project.run("reset", "events", "--yes", "--force")
    assert project.ids() == []
    project.put("later.jsonl", [{"id": 3, "kind": "b"}])
    project.sync()
    assert project.ids("kind = 'b'") == [3]
    assert [field.name for field in project.table().spec().fields] == ["kind"]


def test_readers_see_the_old_rows_until_a_reset_has_caught_up_and_one_cut_short_changes_nothing(project):
    project.feed(numbered(0, 300))
    project.configure(max_commit_size="1B", transform=[{"derive": {"id": "id + 1000"}}])
    with project.start("reset", "events", "--yes") as cut:
        wait_until(lambda: len(project.stored("data/*")) > 5)
        cut.kill()
    assert project.ids() == list(range(300))
    totals = "select count(*) as n, min(id) as least from shop.events"
    with project.serving(), project.start("reset", "events", "--yes", stdout=subprocess.DEVNULL) as reset:
        while reset.poll() is None:
            assert project.query(totals)[0] in ({"n": 300, "least": 0}, {"n": 300, "least": 1000})
    assert reset.returncode == 0 and project.ids() == list(range(1000, 1300))
    project.audit()


def test_reset_needs_force_when_a_file_is_gone_or_the_source_is_another(project):
    project.feed([{"id": 1}])
    project.feed([{"id": 2}])
    (project.inbox / "000000.jsonl").unlink()
    assert "000000.jsonl was read, but is gone" in project.run("reset", "events", "--yes", status=1)
    assert project.ids() == [1, 2]
    project.run("reset", "events", "--yes", "--force")
    assert project.ids() == [2]
    (project.folder / "empty").mkdir()
    project.configure(source={"files": "./empty"})
    assert "--force" in project.run("reset", "events", "--yes", status=1)
    project.run("reset", "events", "--yes", "--force")
    assert project.ids() == [] and project.audit()["read"] == 0


@pytest.mark.xdist_group("kafka")
def test_reset_needs_force_once_retention_has_passed_where_the_flow_began(project, broker):
    topic = broker.create_topic(1)
    producer = Producer({"bootstrap.servers": broker.servers})
    for number in range(6):
        producer.produce(topic, json.dumps({"id": number}))
    producer.flush()

    def trim(offset):
        for done in broker.admin.delete_records([TopicPartition(topic, 0, offset)]).values():
            done.result()

    trim(2)
    project.configure(source={"kafka": topic}, connections=kafka_connections(broker))
    project.sync()
    project.run("reset", "events", "--yes")
    assert project.ids() == [2, 3, 4, 5]
    trim(4)
    assert "no longer holds offsets 2 to 3" in project.run("reset", "events", "--yes", status=1)
    project.run("reset", "events", "--yes", "--force")
    assert project.ids() == [4, 5]


def test_the_commands_go_to_a_running_coordinator(project):
    project.configure(every="1h")
    project.feed([{"id": 1}])
    with project.serving() as server:
        name = project.json("table", "savepoint", "shop.events")["savepoint"]
        project.put("b.jsonl", [{"id": 2}])
        project.run("sync", "events")
        assert "compacted 2 files" in project.run("table", "compact", "shop.events")
        project.run("table", "restore", "shop.events", name)
        assert project.ids() == [1]
        project.run("sync", "events")
        project.run("table", "savepoint", "shop.events", name, "--drop")
        assert server.poll() is None
    assert project.ids() == [1, 2]
