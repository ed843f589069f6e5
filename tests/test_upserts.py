"""Tables with a key, and `deduplicate`. cases/keys.yaml has the rules row by row."""

import random
import shutil
import time

import pytest
from confluent_kafka import Producer

from tests.support.crashes import kill_at_random
from tests.support.project import numbered
from tests.support.settings import kafka_connections
from tools.engines import duckdb_with_iceberg

KEYED = {"key": ["id"], "order_by": ["at"], "delete_when": "gone"}


class Model:
    """Each key's greatest record, which may be a delete."""

    def __init__(self, records=()):
        self.newest = {}
        self.apply(records)

    def apply(self, records):
        for record in records:
            before = self.newest.get(record["id"], {"at": -1})
            record = {"at": before["at"]} | record
            if record["at"] >= before["at"]:
                self.newest[record["id"]] = record

    def rows(self):
        return sorted((r["id"], r["at"], r["part"], r["value"]) for r in self.newest.values() if not r["gone"])


def changes(chance, count, keys, clock):
    for _ in range(count):
        record = {"id": chance.randrange(keys), "at": clock + chance.randrange(20), "gone": chance.random() < 0.25}
        if not record["gone"]:
            yield record | {"part": chance.randrange(6), "value": chance.randrange(10**6)}
        else:
            yield record if chance.random() < 0.7 else {"id": record["id"], "gone": True}


def rows_of(project, row_filter="true"):
    return sorted((row["id"], row["at"], row["part"], row["value"]) for row in project.rows(row_filter))


@pytest.mark.parametrize("seed", range(6))
def test_random_changes_services_and_restarts_match_a_model(project, seed):
    chance = random.Random(seed)
    history, saved = [], 0
    for step in range(25):
        to = KEYED | {
            "updates": chance.choice(["merge_on_read"] * 3 + ["copy_on_write"]),
            "partition_by": chance.choice([[], ["part"], ["bucket(2, id)"]][: 1 + seed % 3]),
        }
        project.configure(
            to=to | ({"sort_by": ["value"]} if seed % 2 else {}),
            columns={"part": "long", "gone": "boolean"},
            shards=chance.randint(1, 3),
            max_commit_size=chance.choice(["2KiB", "1GiB"]),
            maintenance={"min_files": 3, "keep_snapshots": 2, "reader_grace": "0s", "orphan_age": "0s"},
        )
        records = [{"id": 0, "at": 0, "gone": False, "part": 0, "value": 0}] if step == 0 else []
        records += changes(chance, chance.choice([1, 10, 80]), keys=100, clock=step * 3)
        if step == 15:
            records.append({"id": 0, "at": 99, "gone": False, "part": 0, "value": 0.5})
        history.append(records)
        project.feed(records)
        match chance.choice(["compact", "clean", "savepoint", "restore", "forget", None]):
            case "compact" | "clean" as service:
                project.run("table", service, "shop.events")
            case "savepoint":
                project.run("table", "savepoint", "shop.events")
                saved = len(history)
            case "restore" if saved:
                project.run("table", "restore", "shop.events")
                assert rows_of(project) == Model(r for each in history[:saved] for r in each).rows(), step
                project.sync()
            case "forget":
                shutil.rmtree(project.folder / ".freshet/cache")
        expected = Model(record for each in history for record in each).rows()
        assert rows_of(project) == expected, step
    assert rows_of(project, "part == 2") == [row for row in expected if row[2] == 2]
    columns = 'select id, "at", part, value from {} order by all'
    scan = f"iceberg_scan('{project.table().metadata_location}')"
    assert duckdb_with_iceberg().sql(columns.format(scan)).fetchall() == expected
    assert [tuple(row.values()) for row in project.query(columns.format("shop.events"))] == expected
    assert project.audit()["read"] == sum(map(len, history))


def test_kill_9_during_merges_and_services_loses_and_repeats_nothing(project):
    maintenance = {"min_files": 2, "keep_snapshots": 2, "reader_grace": "0s", "orphan_age": "0s"}
    to = KEYED | {"partition_by": ["part"], "sort_by": ["value"]}
    project.configure(to=to, columns={"part": "long"}, max_commit_size="100KiB", shards=2, maintenance=maintenance)
    chance, model = random.Random(1), Model()

    def add(number):
        records = list(changes(chance, 5000, keys=3000, clock=number * 5))
        model.apply(records)
        project.put(f"{number:02}.jsonl", records)

    kill_at_random(project, seed=1, rounds=10, before_each=add)
    project.sync()
    assert rows_of(project) == model.rows()
    assert project.audit()["read"] == 50_000


@pytest.mark.parametrize("keys", [3, 10**9], ids=["hot keys", "distinct keys"])
@pytest.mark.plain_build
def test_a_commit_of_millions_of_changes_is_merged_in_bounded_memory(project, keys):
    count = 4_000_000
    project.configure(to={"key": ["id"], "order_by": ["n"]})
    source = f"select range % {keys} as id, (range * 7919) % {count} as n from range({count})"
    duckdb = duckdb_with_iceberg()
    duckdb.sql(f"copy ({source}) to '{project.inbox}/a.jsonl' (format json)")
    assert project.peak_kib_of_sync() < 350 * 1024
    project.feed([{"id": 1, "n": count}, {"id": 2, "n": -1}])
    expected = f"select count(*), sum(n) from (select if(id = 1, {count}, max(n)) as n from ({source}) group by id)"
    found = f"select count(*), sum(n) from iceberg_scan('{project.table().metadata_location}')"
    assert duckdb.sql(found).fetchall() == duckdb.sql(expected).fetchall()


def test_merge_on_read_leaves_data_files_alone_and_one_delete_file_for_each(project):
    project.configure(to={"key": ["id"]})
    project.feed(numbered(0, 100))
    (first,) = project.files()
    for number in range(3):
        assert "as 1 row in place of 1" in project.feed([{"id": number}])
    (deletes,) = next(task.delete_files for task in project.files() if task.file.file_path == first.file.file_path)
    assert (deletes.content.name, deletes.record_count) == ("POSITION_DELETES", 3)
    assert project.table().current_snapshot().summary["total-delete-files"] == "1"
    assert project.ids() == list(range(100))
    assert project.json("table", "describe", "shop.events")["rows"] == 100


def test_many_deletes_are_not_written_again_by_each_commit(project):
    project.configure(to={"key": ["id"]})
    project.feed(numbered(0, 100_000))
    for first, end in [(0, 20_000), (20_000, 20_010), (20_010, 20_020)]:
        project.feed(numbered(first, end))
    assert sorted(file.record_count for task in project.files() for file in task.delete_files) == [20, 20_000]
    assert project.query("select count(*) as n, count(distinct id) as ids from shop.events") == [
        {"n": 100_000, "ids": 100_000}
    ]


@pytest.mark.parametrize(
    "options", [{"to": {"key": "id", "updates": "copy_on_write"}}, {"transform": [{"deduplicate": "id"}]}], ids=str
)
def test_copy_on_write_and_deduplicate_write_no_delete_file(project, options):
    project.configure(**options)
    project.feed(numbered(0, 100))
    project.feed([{"id": 1}, {"id": 100}, {"id": 100}])
    assert project.ids() == list(range(101))
    assert not project.stored("deletes/*") and not project.side_files("changes-*")


def test_deduplicate_lets_a_key_in_again_after_its_time(project):
    project.configure(transform=[{"deduplicate": {"key": "id", "within": "1h"}}])
    project.feed([{"id": 1}])
    project.run("table", "compact", "shop.events")
    assert "1 filtered" in project.feed([{"id": 1}])
    project.configure(transform=[{"deduplicate": {"key": "id", "within": "1ms"}}])
    project.feed([{"id": 1}, {"id": 1}])
    assert project.ids() == [1, 1]
    assert {snapshot.summary.operation.value for snapshot in project.table().snapshots()} == {"append"}


def test_a_delete_is_remembered_for_keep_deletes_in_few_files(project):
    project.configure(to=KEYED, maintenance={"keep_snapshots": 1})
    project.feed([{"id": 100, "at": 1, "gone": False}])
    for number in range(16):
        project.feed([{"id": number, "at": 5, "gone": True}])
    project.feed([{"id": number, "at": 4} for number in range(16)])
    assert project.ids() == [100]
    assert len(project.side_files("deleted-*")) <= 5
    project.configure(to=KEYED | {"keep_deletes": "1ms"}, maintenance={"keep_snapshots": 1})
    project.feed([{"id": 3, "at": 4}])
    assert project.ids() == [3, 100]
    assert not project.side_files("deleted-*")


def test_a_damaged_cache_is_made_again_and_follows_the_live_files(project):
    project.configure(to={"key": ["id"]})
    for number in range(4):
        project.feed(numbered(0, 10 + number))
        for path in project.folder.glob(".freshet/cache/*/*"):
            path.write_bytes(path.read_bytes()[:-5])
    assert project.ids() == list(range(13))
    assert len(list(project.folder.glob(".freshet/cache/*/*"))) == 1


@pytest.mark.parametrize(("before", "after"), [({}, {"key": "id"}), ({"key": "id"}, {"key": "v"}), ({"key": "id"}, {})])
def test_a_changed_key_stops_the_flow_until_a_reset(project, before, after):
    project.configure(to=before)
    project.feed([{"id": 1, "v": 1}, {"id": 1, "v": 2}, {"id": 2, "v": 2}])
    project.configure(to=after)
    assert "freshet reset events --yes" in project.sync(status=1)
    project.run("reset", "events", "--yes")
    assert project.ids() == ([1, 2] if after else [1, 1, 2])
    project.sync()


def test_a_misspelt_key_is_named(project):
    project.configure(to={"key": "idd"})
    assert "did you mean 'id'?" in project.feed([{"id": 1}])
    project.configure(to={"key": "id"})
    project.run("quarantine", "retry", "events")
    assert project.ids() == [1]


def test_a_type_under_which_remembered_deletes_would_not_compare_is_refused(project):
    project.configure(to=KEYED)
    project.feed([{"id": 1, "at": 1, "gone": False}, {"id": 2, "at": 1, "gone": True}])
    project.configure(to=KEYED, columns={"id": "string"})
    project.put("z.jsonl", [{"id": "2", "at": 0}])
    assert "deleted keys are remembered by its old type" in project.sync(status=1)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"to": {"order_by": "at"}}, "`order_by` needs a `key`"),
        ({"to": {"key": []}}, "name at least one column"),
        ({"to": {"key": ["id", "ID"]}}, "'ID' is given twice"),
        ({"to": {"key": "id", "delete_when": "op = "}}, "ends too early"),
        ({"to": {"key": "idd"}, "schema": {"id": "long"}}, "did you mean 'id'?"),
        ({"to": {"key": "id"}, "schema": {"id": "list<long>"}}, "name a field inside it"),
        ({"to": {"key": "id"}, "transform": [{"deduplicate": "id"}]}, "leave `deduplicate` out"),
        ({"transform": [{"deduplicate": "id"}, {"drop": "x"}]}, "must be the last step"),
    ],
)
def test_check_refuses(project, options, complaint):
    project.configure(**options)
    assert complaint in project.run("check", status=2)


def send(project, broker, messages, to, **options):
    topic = broker.create_topic(1)
    connections = kafka_connections(broker)
    project.configure(source={"kafka": topic}, connections=connections, to=to, **options)
    producer = Producer({"bootstrap.servers": broker.servers})
    for sync in messages:
        for key, value in sync:
            producer.produce(topic, value, key, timestamp=int(time.time() * 1000))
        producer.flush()
        project.sync()


@pytest.mark.xdist_group("kafka")
@pytest.mark.parametrize(
    ("key", "to", "options"),
    [
        ("{}", {"key": "_key"}, {}),
        ("{}", {"key": "id", "order_by": "v", "partition_by": "v"}, {"validate": {"has_v": "v is not null"}}),
        ('{{"id": {}}}', {"key": "id"}, {"schema": {"id": "long not null", "v": "long not null"}}),
        ('"{}"', {"key": "id"}, {"transform": [{"sql": "select id, v from input where v > 0"}]}),
        ("user-{}", {"key": "k"}, {"transform": [{"filter": "v > 0"}, {"derive": {"k": "upper(_key)"}}]}),
    ],
)
def test_a_tombstone_deletes_the_row_of_its_kafka_key(project, broker, key, to, options):
    def row(number):
        return key.format(number), f'{{"id": {number}, "v": 5}}'

    def tombstone(number):
        return key.format(number), None

    send(project, broker, [[row(1), row(2), row(3), tombstone(3)], [tombstone(1), tombstone(4), row(4)]], to, **options)
    assert project.ids() == [2, 4]
    assert project.audit()["written"] == 7


@pytest.mark.xdist_group("kafka")
@pytest.mark.parametrize(("key", "to"), [(None, {}), ("not a number", {}), ("1", {"tombstones": "skip"})])
def test_a_tombstone_that_names_no_row_is_skipped_and_counted(project, broker, key, to):
    send(project, broker, [[("1", '{"id": 1}'), (key, None)]], {"key": "id", **to}, on_invalid="fail")
    assert project.ids() == [1]
    assert project.audit()["skipped"] == 1
