"""Outside targets, against the real systems."""

import csv
import json

import pyarrow.parquet as pq
import pytest
from confluent_kafka import Consumer, KafkaError, TopicPartition

from tests.support.crashes import kill_at_random
from tests.support.pipelines import define, reader, send, source
from tests.support.project import numbered, wait_until
from tools.servers.shared import free_ports, fresh_name

KEYED = {"key": ["id", "part"], "delete_when": "gone"}


def deliver_to(project, to, connections=None, **options):
    define(project, {"events": source("a", **options) | {"to": to}}, connections=connections or {})


def feed(project, records):
    send(project, "a", records)
    return project.sync()


class Database:
    def __init__(self, server):
        self.server = server
        self.table = fresh_name("t").replace("-", "_")
        self.to = {"postgres": self.table}
        self.connections = {
            "db": {"type": "postgres", "url": f"postgresql://postgres@127.0.0.1:{server.port}/postgres"}
        }

    def rows(self):
        return json.loads(self.server.run(f"set timezone = 'UTC'; select json_agg(t order by 1) from {self.table} t"))


class Topic:
    def __init__(self, broker):
        self.servers = broker.servers
        self.to = {"kafka": broker.create_topic(2)}
        self.connections = {"broker": {"type": "kafka", "servers": broker.servers}}

    def messages(self):
        consumer = Consumer({"bootstrap.servers": self.servers, "group.id": "test", "enable.partition.eof": True})
        consumer.assign([TopicPartition(self.to["kafka"], partition, 0) for partition in range(2)])
        found, ended = [], set()
        while len(ended) < 2:
            message = consumer.poll(60)
            if message.error():
                assert message.error().code() == KafkaError._PARTITION_EOF
                ended.add(message.partition())
            else:
                found.append([part and json.loads(part) for part in (message.key(), message.value())])
        consumer.close()
        return found

    def rows(self):
        return [value for _, value in self.messages()]


def killed_while_delivering(project, target):
    deliver_to(project, target.to, target.connections, every="20ms", max_commit_size="1300B")

    def more(number):
        for first in range(number * 400, (number + 1) * 400, 100):
            send(project, "a", numbered(first, first + 100))

    kill_at_random(project, 1, 5, more)
    project.sync()
    wait_until(lambda: len(target.rows()) >= 2000)
    assert sorted(row["id"] for row in target.rows()) == list(range(2000))

    # The target has the rows, but the commit that says so is lost.
    table = project.table(project.status()["table"])
    delivery = [each for each in table.snapshots() if each.summary["freshet.stage"] == "writing"][-1]
    table.manage_snapshots().rollback_to_snapshot(delivery.parent_snapshot_id).commit()
    assert project.status()["delay_seconds"] > 0
    project.sync()
    assert len(target.rows()) == 2000 and project.status()["delay_seconds"] == 0


@pytest.mark.xdist_group("postgres")
def test_postgres_gets_each_row_once_across_kills(project, postgres):
    killed_while_delivering(project, Database(postgres))


@pytest.mark.xdist_group("kafka")
def test_kafka_gets_each_row_once_across_kills(project, broker):
    killed_while_delivering(project, Topic(broker))


@pytest.mark.xdist_group("postgres")
def test_postgres_follows_columns_updates_and_deletes(project, postgres):
    target = Database(postgres)
    deliver_to(project, target.to | KEYED, target.connections, columns={"gone": "boolean"})
    feed(project, [{"id": number, "part": "a\tb", "n": number} for number in range(3)])
    odd = {'"; drop': "back\\slash\n\0", "nested": {"list": ["\\u0000", "\0"]}, "at": "2026-01-01T00:00:00+00:00"}
    output = feed(project, [{"id": 0, "part": "a\tb", "gone": True}, {"id": 1, "part": "a\tb", "n": 1.5, **odd}])
    assert "cannot store the NUL" in output
    odd |= {'"; drop': "back\\slash\n\ufffd", "nested": {"list": ["\\u0000", "\ufffd"]}}
    rows = [{name: value for name, value in row.items() if value is not None} for row in target.rows()]
    expected = [{"id": 1, "part": "a\tb", "n": 1.5, **odd}, {"id": 2, "part": "a\tb", "n": 2}]
    assert sorted(rows, key=lambda row: row["id"]) == expected


@pytest.mark.xdist_group("postgres")
def test_postgres_holds_an_aggregate_with_a_null_group_or_none(project, postgres):
    groups, total = Database(postgres), Database(postgres)
    sql = "select g, count(*) as n from input group by g having n < 3"
    flows = {"a": source("a"), "groups": reader("x", "a", aggregate=sql) | {"to": groups.to}}
    flows["total"] = reader("x", "a", aggregate="select count(*) as n from input") | {"to": total.to}
    define(project, flows, connections=groups.connections)
    for names, expected in [(["x", None], {"x": 1, None: 1}), ([None], {"x": 1, None: 2}), ([None], {"x": 1})]:
        feed(project, [{"g": name} for name in names])
        assert sorted((tuple(row.values()) for row in groups.rows()), key=str) == sorted(expected.items(), key=str)
    assert total.rows() == [{"n": 4}]


@pytest.mark.xdist_group("postgres")
def test_a_target_that_is_down_delays_only_its_own_flow(project, postgres):
    target = Database(postgres)
    nowhere = {"db": {"type": "postgres", "url": f"postgresql://postgres:hunter2@127.0.0.1:{free_ports(1)[0]}/x"}}
    flows = {"events": source("a", every="50ms"), "after": reader("after", "events", every="50ms")}
    flows["events"]["to"] |= target.to
    define(project, flows, connections=nowhere)
    with project.serving() as server:
        for count in (2, 4):
            send(project, "a", numbered(count - 2, count))
            wait_until(lambda count=count: project.status("after")["written"] == count)
        status = wait_until(lambda: (found := project.status())["last_error"] and found)
        assert status["delay_seconds"] > 0 and "the target" in status["last_error"]
        assert "hunter2" not in server.log.read_text()
    define(project, flows, connections=target.connections)
    project.sync()
    assert sorted(row["id"] for row in target.rows()) == [0, 1, 2, 3]
    assert "empty that first" in project.run("reset", "events", "--yes", status=1)


@pytest.mark.xdist_group("kafka")
def test_kafka_gets_keys_and_tombstones(project, broker):
    target = Topic(broker)
    deliver_to(project, target.to | KEYED, target.connections, transform=[{"drop": "gone"}])
    key = {"id": -(2**62) - 1, "part": "a\0é"}
    feed(project, [key | {"at": "2026-01-01T00:00:00Z"}, {"id": 9, "part": "never there", "gone": True}])
    feed(project, [key | {"gone": True}])
    wait_until(lambda: len(target.messages()) >= 2)
    assert target.messages() == [[key, key | {"at": "2026-01-01T00:00:00.000000Z"}], [key, None]]


READERS = {
    "parquet": lambda path: pq.read_table(path).to_pylist(),
    "jsonl": lambda path: [json.loads(line) for line in path.read_text().splitlines()],
    "csv": lambda path: list(csv.DictReader(path.open(newline=""))),
}


@pytest.mark.parametrize("kind", READERS)
def test_files_are_named_by_commit_and_mark_deletes(project, kind):
    to = {"files": "./out", "format": kind, "key": "id", "delete_when": "words is null"}
    deliver_to(project, to)
    feed(project, [{"id": 1, "words": '=a,"b"\nc'}])
    define(project, {"renamed": source("a") | {"to": to}})
    feed(project, [{"id": 1}])
    found = [READERS[kind](path) for path in sorted((project.folder / "out").iterdir())]
    rows = [(1, '=a,"b"\nc', False), (1, None, True)]
    rows = [("1", '\'=a,"b"\nc', "false"), ("1", "", "true")] if kind == "csv" else rows
    assert found == [[dict(zip(("id", "words", "_deleted"), row, strict=True))] for row in rows]
