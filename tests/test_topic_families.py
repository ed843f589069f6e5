"""Many Kafka topics by one definition, routing a topic, and headers."""

import json

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic

from tests.support.api import Api
from tests.support.crashes import kill_at_random
from tests.support.kafka import event
from tests.support.pipelines import define, table_values, values
from tests.support.project import wait_until
from tests.support.receiver import receiving
from tests.support.settings import sql_name
from tools.servers.shared import free_ports

pytestmark = pytest.mark.xdist_group("kafka")


class Topics:
    """Their names all start with a prefix of their own."""

    def __init__(self, broker, project):
        self.broker, self.project = broker, project
        self.prefix = sql_name("t")
        self.producer = Producer({"bootstrap.servers": broker.servers})
        self.made = set()

    def create(self, *names, partitions=1):
        new = [NewTopic(f"{self.prefix}.{name}", partitions, 1) for name in names]
        for made in self.broker.admin.create_topics(new).values():
            made.result()
        self.broker.wait_for_partitions(new[-1].topic, partitions)
        self.made.update(names)

    def delete(self, *names):
        for deleted in self.broker.admin.delete_topics([f"{self.prefix}.{name}" for name in names]).values():
            deleted.result()
        self.made.difference_update(names)
        wait_until(lambda: f"{self.prefix}.{names[-1]}" not in self.broker.admin.list_topics(timeout=10).topics)

    def send(self, records):
        """Each is a topic's name and a value, and may have options for the producer."""
        for name, value, *options in records:
            self.producer.produce(f"{self.prefix}.{name}", value and json.dumps(value), **dict(*options))
        assert self.producer.flush(60) == 0

    def define(self, flows, servers=None, **sections):
        connections = {"broker": {"type": "kafka", "servers": servers or self.broker.servers}}
        define(self.project, flows, connections=connections, **sections)

    def flow(self, table, pattern="*", source=None, **options):
        return {"from": {"kafka": f"{self.prefix}.{pattern}", **(source or {})}, "to": {"table": table}, **options}

    def rows(self, name, columns="id"):
        return table_values(self.project, f"{self.prefix}_{name}", columns)


@pytest.fixture
def topics(broker, project):
    made = Topics(broker, project)
    yield made
    if made.made:
        made.delete(*made.made)


def test_200_topics_land_exactly_once_in_a_table_each_and_in_one(project, topics):
    names = [f"n{number}" for number in range(200)]
    topics.create(*names)
    flows = {"each": topics.flow("shop.{topic}", every="500ms"), "all": topics.flow("shop.all", every="200ms")}
    flows["all"]["transform"] = [{"derive": {"topic": "_topic"}}]
    topics.define(flows)
    kill_at_random(project, 1, 4, lambda step: topics.send((name, {"id": step}) for name in names))
    project.sync()
    for name in names:
        assert topics.rows(name) == [(0,), (1,), (2,), (3,)]
    expected = sorted(((f"{topics.prefix}.{name}", step) for name in names for step in range(4)), key=repr)
    assert table_values(project, "all", "topic id") == expected
    assert project.audit("each")["read"] == project.audit("all")["read"] == 800


def test_one_topic_is_routed_to_50_tables_exactly_once_and_in_order(project, topics):
    topics.create("in", partitions=3)
    flow = topics.flow("shop.r{route}", "in", route="coalesce(_headers['type'], type)", every="100ms", shards=2)
    topics.define({"split": flow | {"max_commit_size": "16KiB", "members": {"1*": {"to": {"key": "type"}}}}})

    def send(step):
        ids = range(1000 * step, 1000 * (step + 1))
        by_header = {"headers": {"type": "7"}}
        topics.send(
            ("in", {"id": n, "type": str(n % 50)}, {"key": str(n % 50)} | (by_header if n % 50 == 8 else {}))
            for n in ids
        )

    kill_at_random(project, 2, 5, send)
    project.sync()
    for kind in set(range(50)) - {8}:
        ids = [n for n in range(5000) if n % 50 == kind or (kind, n % 50) == (7, 8)]
        assert project.ids(name=f"shop.r{kind}") == (ids[-1:] if str(kind).startswith("1") else ids)
    assert project.audit("split")["read"] == 5000


def test_a_later_topic_is_read_from_its_beginning_and_a_deleted_one_ends(project, topics):
    topics.create("old", "debug")
    topics.send([("old", {"id": 1}), ("debug", {"id": 1})])
    source = {"start": "latest", "exclude": "*.debug"}
    topics.define(
        {
            "each": topics.flow("shop.{topic}", "*", source, every="100ms"),
            "all": topics.flow("shop.all", "*", source, every="100ms"),
        }
    )
    project.sync()
    topics.create("new")
    topics.send([("old", {"id": 2}), ("new", {"id": 3})])
    with project.serving() as server:
        api = Api(server)
        wait_until(lambda: api.get("flows/each")["written"] == api.get("flows/all")["written"] == 2)
        topics.delete("old")
        topics.send([("new", {"id": 4})])
        wait_until(lambda: api.get("flows/each")["members"]["names"] == [f"each.{topics.prefix}.new"])
        wait_until(lambda: api.get("flows/each")["written"] == 2 and api.get("flows/all")["written"] == 3)
        assert api.status("each") == api.status("all") == "running"
    assert topics.rows("old") == [(2,)] and topics.rows("new") == [(3,), (4,)]
    assert project.ids(name="shop.all") == [2, 3, 4]
    assert "is gone" in project.run("reset", "all", "--yes", status=1)


def test_a_flow_of_one_topic_can_take_more(project, topics):
    topics.create("a", "b")
    topics.send([("a", {"id": 1}), ("b", {"id": 2})])
    topics.define({"events": topics.flow("shop.events", "a")})
    project.sync()
    topics.define({"events": topics.flow("shop.events") | {"from": {"kafka": [f"{topics.prefix}.{n}" for n in "abc"]}}})
    assert f"the broker lists no topic '{topics.prefix}.c'" in project.sync()
    assert project.ids() == [1, 2] and project.audit()["read"] == 2


def test_debezium_topics_give_a_keyed_table_each_and_so_does_routing_one(project, topics):
    topics.create("a", "b")
    cdc = {"cdc": "debezium"}
    topics.define(
        {
            "each": topics.flow("shop.{topic}", "*", cdc),
            "split": topics.flow("shop.r_{route}", "*", cdc, route="_topic[-1]"),
        }
    )
    events = [
        event("c", 1, 1, v="x"),
        event("c", 2, 2, v="x"),
        event("u", 3, 1, v="y"),
        event("d", 4, 2),
        ({"id": 2}, None, 0),
    ]
    topics.send(
        (name, value, {"key": json.dumps(key)})
        for name, count in (("a", 5), ("b", 2))
        for key, value, _ in events[:count]
    )
    project.sync()
    assert topics.rows("a", "id v") == table_values(project, "r_a", "id v") == [(1, "y")]
    assert topics.rows("b", "id v") == table_values(project, "r_b", "id v") == [(1, "x"), (2, "x")]


def test_a_routed_tombstone_deletes_its_members_row(project, topics):
    topics.create("in")
    topics.define(
        {"split": topics.flow("shop.{route}", "in", route="_headers['to']", members={"keyed": {"to": {"key": "id"}}})}
    )
    for value in ({"id": 1}, None):
        topics.send(("in", value, {"key": '{"id": 1}', "headers": {"to": to}}) for to in ("keyed", "plain"))
    project.sync()
    assert project.ids(name="shop.keyed") == [] and project.ids(name="shop.plain") == [1]


def test_headers_are_seen_in_sql_and_again_in_a_retry(project, topics):
    topics.create("in")
    flow = topics.flow(
        "shop.events", "in", transform=[{"derive": {"by": "_headers['by']", "count": "cardinality(_headers)"}}]
    )
    topics.define({"events": flow | {"validate": {"small": "id < 2"}}})
    headers = [("by", "first"), ("by", "last"), ("raw", b"\xff"), ("none", None)]
    topics.send([("in", {"id": 1}), ("in", {"id": 2}, {"headers": headers})])
    project.sync()
    assert dict(project.quarantined()[0]["headers"]) == {"by": "last", "raw": "\\xff", "none": None}
    topics.define({"events": flow})
    project.run("quarantine", "retry", "events")
    assert values(project, 'select id, "by", count from shop.events order by id') == [(1, None, 0), (2, "last", 3)]


def test_a_broker_outage_is_one_notice(project, topics):
    topics.create("a", "b", "c")
    flows = {"each": topics.flow("shop.{topic}", every="100ms")}
    topics.define(flows)
    project.sync()
    with receiving() as hook:
        topics.define(flows, f"127.0.0.1:{free_ports(1)[0]}", notify=[{"webhook": hook.url}])
        with project.serving() as server:
            wait_until(lambda: Api(server).get("flows/each")["members"]["failed"] == 3 and hook.events(), 120)
        assert hook.events() == ["failed"] and hook.told()[0]["why"]["connection"] == "broker"
