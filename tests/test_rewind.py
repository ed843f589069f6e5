"""`freshet rewind`, and how it and a restore carry through readers, mirrors and targets."""

import pytest
from confluent_kafka import TopicPartition

from tests.support.crashes import run_killed_first
from tests.support.faults import COSTLY, costly
from tests.support.kafka import SourceTopic
from tests.support.pipelines import define, gone, keyed, reader, send, source, table_values
from tests.support.project import lines, numbered, wait_until
from tests.support.readers import assert_everywhere
from tests.support.repairs import feed, moment, rewind, version, versions
from tests.support.settings import EXPIRES_AT_ONCE, MIRRORED
from tests.support.targets import PostgresTarget


def test_an_appended_table_needs_no_snapshot_and_no_earlier_file(project):
    options = {"to": MIRRORED, "maintenance": EXPIRES_AT_ONCE}
    project.configure(**options, **version(1))
    project.feed([*numbered(0, 3), "early"])
    when = moment()
    project.feed([*numbered(3, 5), "late"])
    project.feed(numbered(5, 6))
    for service in ("compact", "clean"):
        project.run("table", service, "shop.events")
    assert len(project.files()) == 1 and project.commits() == 0
    (project.inbox / "000000.jsonl").unlink()

    project.configure(**options, **version(2))
    assert "--yes" in project.run("rewind", "events", "--to", when, status=2)
    assert "3 written" in rewind(project, when)
    assert_everywhere(project, [{"id": number, "v": 1 + (number >= 3)} for number in range(6)])
    assert [row["payload"] for row in project.quarantined()] == [b"early", b"late"]
    assert project.audit()["read"] == 8

    # The mend was wrong too.
    project.configure(**options, **version(3))
    project.run("table", "clean", "shop.events")
    undo = project.json("rewind", "events", "--to", when, "--yes")["savepoint"]
    assert versions(project) == [(number, 3 if number >= 3 else 1) for number in range(6)]
    project.run("table", "restore", "shop.events", undo)
    assert versions(project) == [(number, 2 if number >= 3 else 1) for number in range(6)]
    assert "nothing new" in project.sync()
    project.audit()


def test_a_file_that_has_grown_is_read_again_from_its_middle(project):
    options = {"transform": [{"derive": {"v": "1::bigint", "line": "_line"}}]}
    project.configure(**options)
    project.put("log.jsonl", numbered(0, 2))
    project.sync()
    when = moment()
    project.append("log.jsonl", lines(numbered(2, 4)))
    project.sync()
    options["transform"][0]["derive"]["v"] = "2::bigint"
    project.configure(**options)
    rewind(project, when)
    project.append("log.jsonl", lines(numbered(4, 5)))
    project.sync()
    assert table_values(project, "events", "line v") == [(1, 1), (2, 1), (3, 2), (4, 2), (5, 2)]
    project.audit()


@pytest.mark.parametrize("end", ["\n", "\r"])
def test_the_lines_of_a_csv_file_keep_their_numbers(project, end):
    project.configure(transform=[{"derive": {"line": "_line"}}])
    project.put("log.csv", f"id,name{end}1,a{end}2,b{end}")
    project.sync()
    when = moment()
    project.append("log.csv", f"3,c{end}4,d{end}")
    project.sync()
    rewind(project, when)
    assert table_values(project, "events", "id line") == [(1, 2), (2, 3), (3, 4), (4, 5)]


def test_it_says_how_far_it_can_go(project):
    project.configure(**version(1))
    before_all = moment()
    project.feed(numbered(0, 1))
    when = moment()
    project.feed(numbered(1, 2))
    project.feed(numbered(2, 3))
    assert "nothing since then" in rewind(project, moment())
    project.configure(**version(2))
    rewind(project, before_all)
    assert versions(project) == [(0, 2), (1, 2), (2, 2)]

    project.feed(numbered(3, 4))
    (project.inbox / "000001.jsonl").unlink()
    project.configure(**version(3))
    refusal = rewind(project, when, status=1)
    assert "000001.jsonl was read, but is gone; it can go back as far as" in refusal
    rewind(project, refusal.split()[-1])
    assert versions(project) == [(0, 2), (1, 2), (2, 2), (3, 3)]


def test_retried_records_are_due_again(project):
    project.configure(validate={"small": {"check": "id < 1"}})
    project.feed(numbered(0, 2))
    when = moment()
    project.configure()
    project.run("quarantine", "retry", "events")
    project.feed(numbered(2, 3))
    rewind(project, when)
    assert project.ids() == [0, 2] and len(project.quarantined()) == 1
    project.audit()


def test_a_rewind_keeps_other_engines_from_expiring_the_retried_records(project):
    def tagged_records():
        table = project.table("shop.events_quarantine")
        tags = [ref for name, ref in table.refs().items() if name != "main" and not name.startswith("rewind-")]
        return [table.scan(snapshot_id=tag.snapshot_id).count() for tag in tags]

    project.configure(validate={"small": {"check": "id < 1"}})
    project.feed(costly(2, work=1))
    when = moment()
    project.configure()
    project.run("quarantine", "retry", "events")
    project.feed(costly(100_000))
    project.configure(transform=COSTLY)
    with project.start("rewind", "events", "--to", when, "--yes") as rewinding:
        try:
            wait_until(lambda: tagged_records() == [1])
        finally:
            rewinding.kill()
    project.configure()
    rewind(project, when)
    assert len(project.quarantined()) == 1 and tagged_records() == []
    project.audit()


def test_a_restore_to_before_the_first_row_empties_the_readers_of_its_changes(project):
    flows = {
        "events": source("events", to={"table": "shop.events", "key": "id"}),
        "copy": reader("copy", "events", to={"key": "id"}),
        "sums": reader("sums", "events", aggregate="select id, count(*) as n from input group by id"),
    }
    define(project, flows)
    feed(project, ["unreadable"])
    project.run("table", "savepoint", "shop.events", "empty")
    feed(project, numbered(0, 3))
    assert project.ids(name="shop.copy") == project.ids(name="shop.sums") == [0, 1, 2]
    project.run("table", "restore", "shop.events", "empty")
    project.run("sync", "copy")
    project.run("sync", "sums")
    assert project.ids(name="shop.copy") == project.ids(name="shop.sums") == []
    project.sync()
    assert project.ids(name="shop.copy") == project.ids(name="shop.sums") == [0, 1, 2]


def test_a_restore_to_before_the_first_row_takes_away_the_matches_of_a_join(project):
    flows = {"orders": keyed("orders"), "events": keyed("events")}
    for kind in ("left", "inner"):
        flows[kind] = reader(kind, "orders", join={"who": {"flow": "events", "using": "by", "type": kind}})
    define(project, flows)
    feed(project, ["unreadable"])
    project.run("table", "savepoint", "shop.events", "empty")
    send(project, "orders", [{"id": 1, "by": 7}])
    feed(project, [{"id": 7, "name": "a"}])
    assert table_values(project, "inner", "id who.name") == [(1, "a")]
    project.run("table", "restore", "shop.events", "empty")
    for kind in ("left", "inner"):
        project.run("sync", kind)
    assert table_values(project, "left", "id who.name") == [(1, None)] and project.ids(name="shop.inner") == []
    project.sync()
    assert table_values(project, "left", "id who.name") == table_values(project, "inner", "id who.name") == [(1, "a")]


def pipeline(project, number, events=source, **options):
    flows = {
        "events": events("events", **version(number), **options),
        "copy": reader("copy", "events", **options),
        "sums": reader("sums", "copy", aggregate="select v, count(*) as n from input group by v"),
        "last": reader("last", "sums", **options),
    }
    define(project, flows)


def assert_pipeline(project, expected):
    assert versions(project) == versions(project, "copy") == expected
    counts = sorted((v, sum(row[1] == v for row in expected)) for v in {row[1] for row in expected})
    assert table_values(project, "sums", "v n") == table_values(project, "last", "v n") == counts
    for flow in ("events", "copy", "sums", "last"):
        project.audit(flow)


def test_readers_read_again_only_what_was_taken_back(project):
    pipeline(project, 1, maintenance=EXPIRES_AT_ONCE)
    feed(project, numbered(0, 100))
    when = moment()
    feed(project, numbered(100, 103))
    project.run("table", "clean", "shop.copy")
    pipeline(project, 2, maintenance=EXPIRES_AT_ONCE)
    assert "These follow: copy, sums, last" in project.run("rewind", "events", "--to", when, status=2)
    output = rewind(project, when)
    assert "copy: 3 records read" in output and "sums: 3 records read" in output
    assert "last: went back" not in output
    feed(project, numbered(103, 104))
    assert_pipeline(project, sorted(((number, 1 + (number >= 100)) for number in range(104)), key=repr))


def test_readers_of_a_table_with_a_key_get_changes(project):
    def events(name, **options):
        return keyed(name, columns={"gone": "boolean"}, **options)

    pipeline(project, 1, events)
    feed(project, numbered(0, 4))
    when = moment()
    feed(project, [{"id": 1}, {"id": 4}, {"id": 5}, *gone(2)])
    filtering = {"transform": [{"filter": "id != 5"}, *version(2)["transform"]]}
    pipeline(project, 2, lambda name, **options: events(name, **options | filtering))
    assert "copy: went back" not in rewind(project, when)
    assert_pipeline(project, [(0, 1), (1, 2), (3, 1), (4, 2)])


def test_a_follower_whose_input_has_dropped_its_changes_starts_over(project):
    def follow(number):
        flows = {"events": keyed("events", columns={"gone": "boolean"}), "last": reader("last", "copy")}
        define(project, flows | {"copy": reader("copy", "events", **version(number))})

    follow(1)
    feed(project, numbered(0, 1))
    when = moment()
    for number in range(1, 4):
        feed(project, numbered(number, number + 1))
    follow(2)
    output = rewind(project, when, "copy")
    assert "went back to its start" in output and "last: went back" not in output
    assert versions(project, "last") == [(number, 2) for number in range(4)]


@pytest.mark.parametrize("events", [source, keyed])
def test_a_restore_carries_downstream(project, events):
    options = {"columns": {"gone": "boolean"}}
    pipeline(project, 1, lambda name, **more: events(name, **options, **more))
    feed(project, numbered(0, 2))
    project.run("table", "savepoint", "shop.events", "good")
    feed(project, numbered(2, 4))
    (project.inbox / "events/000001.jsonl").unlink()
    project.run("table", "restore", "shop.events", "good")
    project.sync()
    assert_pipeline(project, [(0, 1), (1, 1)])


def test_readers_keep_their_rows_while_the_rewound_flow_is_paused(project):
    pipeline(project, 1, every="50ms")
    feed(project, numbered(0, 2))
    when = moment()
    feed(project, numbered(2, 4))
    pipeline(project, 2, every="50ms")
    project.run("pause", "events")
    with project.serving():
        assert "is paused" in rewind(project, when)
        assert "keeps its old rows" in project.run("sync", "copy")
        assert versions(project, "copy") == [(number, 1) for number in range(4)]
        project.run("resume", "events")
        wait_until(lambda: versions(project, "copy") == [(0, 1), (1, 1), (2, 2), (3, 2)])


def test_it_can_be_killed_and_repeated(project):
    pipeline(project, 1)
    feed(project, numbered(0, 2))
    when = moment()
    feed(project, numbered(2, 4))
    pipeline(project, 2)
    run_killed_first(project, "rewind", "events", "--to", when, "--yes")
    assert_pipeline(project, [(0, 1), (1, 1), (2, 2), (3, 2)])


def test_a_table_with_a_key_needs_its_snapshot(project):
    project.configure(to={"key": "id"}, maintenance=EXPIRES_AT_ONCE, **version(1))
    project.feed(numbered(0, 2))
    when = moment()
    project.feed(numbered(1, 3))
    project.run("table", "savepoint", "shop.events", "kept")
    project.feed(numbered(2, 4))
    project.run("table", "clean", "shop.events")
    project.configure(to={"key": "id"}, maintenance=EXPIRES_AT_ONCE, **version(2))
    assert "needs its snapshot" in rewind(project, when, status=1)
    rewind(project, "kept")
    assert versions(project) == [(0, 1), (1, 1), (2, 2), (3, 2)]
    project.audit()


def test_a_target_that_appends_is_named(project):
    flows = {"events": source("events"), "out": {"from": {"flow": "events"}, "to": {"files": "./out"}}}
    define(project, flows)
    feed(project, numbered(0, 1))
    project.run("table", "savepoint", "shop.events", "good")
    feed(project, numbered(1, 2))
    assert "delivered by out cannot be taken back" in project.run("rewind", "events", "--to", "good", status=2)
    assert "keeps up to 1 row" in rewind(project, "good")
    assert len(list(project.folder.glob("out/**/*.parquet"))) == 3
    project.run("table", "restore", "shop.events", "good")
    assert "would get rows twice" in project.sync(status=1)


@pytest.mark.xdist_group("postgres")
def test_a_target_with_a_key_gets_updates_and_deletes(project, postgres):
    target = PostgresTarget(postgres)

    def deliver(transform):
        flow = source("events", transform=transform) | {"to": target.to | {"key": "id"}}
        define(project, {"events": flow}, connections=target.connections)

    deliver(version(1)["transform"])
    start = moment()
    feed(project, numbered(0, 2))
    when = moment()
    feed(project, numbered(1, 4))
    deliver([{"filter": "id = 2"}, *version(2)["transform"]])
    rewind(project, when)
    assert sorted((row["id"], row["v"]) for row in target.rows()) == [(0, 1), (1, 1), (2, 2)]
    deliver([{"filter": "false"}])
    rewind(project, start)
    assert target.rows() == []


@pytest.mark.xdist_group("kafka")
def test_a_topic_is_read_again_as_far_as_it_reaches(project, broker):
    topic = SourceTopic(broker, project, 2)
    topic.send([-1])
    topic.configure({"start": "latest"}, maintenance=EXPIRES_AT_ONCE, **version(1))
    moments = [moment()]
    project.sync()
    for number in range(3):
        topic.send([number])
        project.sync()
        moments.append(moment())
    project.run("table", "clean", "shop.events")
    topic.configure({"start": "latest"}, **version(2))
    rewind(project, moments[2])
    assert versions(project) == [(0, 1), (1, 1), (2, 2)]

    deletion = TopicPartition(topic.name, 0, 3)
    broker.admin.delete_records([deletion])[deletion].result()
    topic.configure({"start": "latest", "on_data_loss": "skip"}, **version(3))
    refusal = rewind(project, moments[1], status=1)
    assert "offsets 2 to 2 were deleted" in refusal
    rewind(project, refusal.split()[-1])
    assert versions(project) == [(0, 1), (1, 1), (2, 3)]
    project.audit()
