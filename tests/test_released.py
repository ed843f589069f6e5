"""What each release stored still opens and goes on, and its interface is still there.

tests/released/record.py made the recordings, and shows which records each table was given. A release's bucket is
restored once and shared, so no two tests may use the same flow.
"""

import datetime
import json
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
import yaml

from tests.released import interface
from tests.released.project import ProjectOnS3, change_event, download, keys_in, name_for, order, produce, visit
from tests.released.streams import RecordedStream, broker_with_topic_id
from tests.support.project import ROOT, Project, numbered
from tests.support.readers import delta_rs, hudi_rs, in_order, plain

pytestmark = pytest.mark.xdist_group("kafka")

RECORDINGS = ROOT / "tests/released"
RELEASES = sorted(path.parent.name for path in RECORDINGS.glob("*/interface.txt"))


class Upgraded(ProjectOnS3):
    """A release's project folder, in the hands of the program under test."""

    def __init__(self, folder, release, s3):
        super().__init__(folder / "project", release, s3)
        with tarfile.open(RECORDINGS / release / "stored.tar.xz") as archive:
            own_files = [member for member in archive if member.name.startswith("project/")]
            archive.extractall(folder, own_files, filter="data")
            self.streams = json.load(archive.extractfile("streams.json"))
        self.config = yaml.safe_load(self.read_config())

    def use(self, *flows):
        """Leaves only these flows and their connections in freshet.yaml, and audits them."""
        self.config["flows"] = {name: self.config["flows"][name] for name in flows}
        for connection, variable in {"broker": "KAFKA_SERVERS", "streams": "KINESIS_ENDPOINT"}.items():
            if variable not in self.environment:
                del self.config["connections"][connection]
        self.save_config()
        for flow in flows:
            self.audit(flow)

    def drop_cache(self):
        """Otherwise the release's cached copies of key files may be read in place of the lake's."""
        shutil.rmtree(self.folder / ".freshet/cache")

    def save_config(self):
        self.write_config(yaml.safe_dump(self.config, sort_keys=False))

    def values(self, table, *columns):
        """These columns of every row, sorted, as pyiceberg reads them."""
        return sorted(tuple(row[column] for column in columns) for row in self.rows(name=table))

    def assert_rows(self, flow, expected):
        """In the flow's table and in each of its mirrors, as other engines read them."""
        to = self.config["flows"][flow]["to"]
        found = {"iceberg": self.rows(name=to["table"])}
        options = {"aws_endpoint_url": self.s3.endpoint, "aws_allow_http": "true"}
        for mirror, read in {"delta": delta_rs, "hudi": hudi_rs}.items():
            if mirror in to.get("formats", []):
                location = self.json("table", "describe", to["table"])[f"{mirror}_location"]
                found[mirror] = read(location, options=options)
        for kind, rows in found.items():
            assert in_order(map(plain, rows)) == in_order(expected), kind


@pytest.fixture(scope="module", params=RELEASES)
def release(request, s3):
    """Restores the release's bucket: its lake, and the files that its flows read."""
    bucket = name_for(request.param)
    s3.client.create_bucket(Bucket=bucket)
    with tarfile.open(RECORDINGS / request.param / "stored.tar.xz") as archive:
        objects = {
            member.name.removeprefix("bucket/"): archive.extractfile(member).read()
            for member in archive
            if member.name.startswith("bucket/")
        }
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: s3.client.put_object(Bucket=bucket, Key=key, Body=objects[key]), objects))
    return request.param


@pytest.fixture
def project(tmp_path, release, s3):
    return Upgraded(tmp_path, release, s3)


def test_no_name_of_a_release_is_taken_away(tmp_path, broker):
    assert "364822d" in RELEASES
    present = interface.gather(Project(tmp_path / "project"), broker)
    for release in RELEASES:
        listed = (RECORDINGS / release / "interface.txt").read_text().splitlines()
        missing = [name for name in listed if name not in present]
        assert not missing, f"release {release} had these, and this build does not:\n" + "\n".join(missing)


def test_a_partitioned_table_goes_on_with_its_mirrors_and_its_quarantine(project):
    project.use("clicks")
    last_read = {"id": 40, "kind": "a", "device": {"os": "linux"}}
    rows = [*({"id": number, "kind": "ab"[number % 2]} for number in range(40)), last_read]
    project.assert_rows("clicks", rows)
    assert project.json("sync", "clicks")["read"] == 0

    # Of a file that has grown, only the new line is read.
    added = [{"id": 41, "kind": "b"}, {"id": 42, "kind": "c", "device": {"os": "bsd", "bits": 64}}]
    project.upload("clicks", "growing", [last_read, added[0]])
    assert project.land("clicks", "new", [added[1]])["read"] == 2
    project.assert_rows("clicks", rows + added)

    assert project.json("quarantine", "list", "clicks")["records"] == 2
    del project.config["flows"]["clicks"]["validate"]
    project.save_config()
    project.run("quarantine", "retry", "clicks")
    assert project.values("shop.clicks_quarantine", "payload") == [(b"not JSON",)]

    project.run("table", "compact", "shop.clicks")
    project.assert_rows("clicks", [*rows, *added, {"id": 1000, "kind": "a"}])
    assert sorted(task.file.partition[0] for task in project.files("shop.clicks")) == ["a", "b", "c"]
    audit = project.audit("clicks")
    assert (audit["read"], audit["written"], audit["quarantined"]) == (45, 44, 1)


def test_a_keyed_table_knows_its_rows_and_its_deleted_keys(project):
    project.drop_cache()
    project.use("orders")
    untouched = [order("eu", number, 5, "new") for number in range(3, 10)]
    untouched += [order("us", number, 5, "new") for number in range(2, 10)]
    project.assert_rows(
        "orders", [*untouched, order("eu", 0, 6, "paid"), order("us", 0, 5, "new"), order("us", 1, 5, "new")]
    )
    assert any(task.delete_files for task in project.files("shop.orders"))

    stale = [order("eu", 0, 5, "older than the row"), order("eu", 1, 5, "older than the delete")]
    newer = [order("eu", 2, 7, "back"), order("us", 0, 7, "paid"), order("us", 10, 1, "new")]
    report = project.land("orders", "3", [*stale, *newer, order("us", 1, 7, "gone")])
    assert (report["read"], report["stale"]) == (6, 2)
    project.assert_rows("orders", [*untouched, order("eu", 0, 6, "paid"), *newer])
    assert project.audit("orders")["read"] == 29


def test_repeats_are_dropped_after_the_side_files_have_moved_out_and_the_tables_folder_is_swept(project):
    def inside():
        return keys_in(project.s3, project.name, "lake/shop/unique/_freshet/")

    project.drop_cache()
    project.use("unique")
    assert inside() and project.json("sync", "unique")["read"] == 0
    for key in inside():
        project.s3.client.delete_object(Bucket=project.name, Key=key)
    assert project.land("unique", "3", [{"id": number, "try": 3} for number in (1, 3, 4)])["filtered"] == 2
    assert project.values("shop.unique", "id", "try") == [(1, 1), (2, 1), (3, 2), (4, 3)]
    assert project.audit("unique")["read"] == 7


def test_a_savepoint_takes_back_rows_mirrors_quarantine_and_checkpoint(project):
    def balances(by_id):
        return [{"id": number, "balance": balance} for number, balance in by_id.items()]

    project.use("accounts")
    project.assert_rows("accounts", balances({1: 11, 2: 20, 3: 30}))
    project.land("accounts", "3", balances({2: 22}))
    project.run("table", "clean", "shop.accounts")

    project.run("table", "restore", "shop.accounts", "good")
    project.assert_rows("accounts", balances({1: 10, 2: 20}))
    assert project.values("shop.accounts_quarantine", "payload") == [(b"bad 1",)]

    assert project.json("sync", "accounts")["read"] == 4
    project.assert_rows("accounts", balances({1: 11, 2: 22, 3: 30}))
    assert project.values("shop.accounts_quarantine", "payload") == [(b"bad 1",), (b"bad 2",)]
    assert project.audit("accounts")["read"] == 7


def test_files_that_waited_for_readers_are_deleted_and_retention_goes_on(project):
    def data_files():
        return {f"s3://{project.name}/{key}" for key in keys_in(project.s3, project.name, "lake/shop/logs/data/")}

    project.use("logs")
    waiting = data_files() - {task.file.file_path for task in project.files("shop.logs")}
    assert len(waiting) == 2 and project.ids(name="shop.logs") == [3]

    records = [{"id": 4, "logged": "2000-01-01T00:00:00Z"}, {"id": 5, "logged": "2200-01-01T00:00:00Z"}]
    assert project.land("logs", "3", records)["read"] == 2
    # The restored objects are new, so they are too young to be deleted as orphans.
    project.run("table", "clean", "shop.logs")
    assert not waiting & data_files()
    assert project.ids(name="shop.logs") == [3, 5]
    assert project.audit("logs")["read"] == 5


def test_undelivered_commits_reach_their_target_in_order_and_no_others(project):
    project.use("export")
    flow_id = project.status("export")["id"]
    errors = project.json("errors", "export")["errors"]
    assert any("the target" in error["message"] for error in errors)

    bucket = f"{project.name}-out"
    project.s3.client.create_bucket(Bucket=bucket)
    assert project.json("sync", "export")["read"] == 0
    project.land("export", "4", [{"id": 3, "state": "gone"}])
    keys = keys_in(project.s3, bucket)
    assert all(key.startswith(f"export/{flow_id}-") for key in keys)
    delivered = [map(json.loads, download(project.s3, bucket, key).splitlines()) for key in keys]
    assert [sorted((row["id"], row["state"], row["_deleted"]) for row in rows) for rows in delivered] == [
        [(1, "paid", False)],
        [(2, None, True), (4, "new", False)],
        [(3, None, True)],
    ]
    status = project.status("export")
    assert (status["status"], status["delay_seconds"]) == ("running", 0)
    assert project.audit("export")["read"] == 7


def test_a_pause_and_the_history_of_syncs_are_kept(project):
    project.use("paused")
    # This comes first, because a coordinator forgets history that is 30 days old.
    history = project.query("select records from system.syncs where flow = 'paused' order by triggered_at")
    assert history == [{"records": 2}, {"records": 3}]
    assert project.status("paused")["status"] == "paused"
    assert "paused" in project.run("sync", "paused", status=1)
    assert project.ids(name="shop.paused") == list(range(5))

    project.run("resume", "paused")
    project.sync()
    assert project.ids(name="shop.paused") == list(range(6))
    assert project.audit("paused")["read"] == 6


def test_readers_aggregates_and_joins_go_on_from_their_states(project):
    def time(hour, minute=0):
        return datetime.datetime(2020, 1, 1, hour, minute, tzinfo=datetime.UTC)

    flows = ("visits", "by_user", "joined", "totals", "recent", "hourly")
    project.drop_cache()
    project.use(*flows)
    assert project.json("lookup", "by_user", "ann")["row"] == {"name": "ann", "visits": 2}
    assert project.values("shop.totals", "name", "n") == [("ann", 2), ("bob", 1), ("cy", 1)]
    assert project.values("shop.recent", "name", "n") == [("ann", 1), ("cy", 1)]
    assert project.values("shop.hourly", "hour", "n") == [(time(10), 2), (time(12), 2)]

    # The readers have yet to read visit 5. Visit 7 is late for the window, and for its hour.
    later = [visit(6, "ann", "home", "1.50", "12:55"), visit(7, "bob", "cart", "1.00", "10:30")]
    project.upload("visits", "4", [*later, visit(8, "dee", "home", "1.00", "13:20")])
    project.sync()

    assert project.json("lookup", "by_user", "ann")["row"] == {"name": "ann", "visits": 3}
    joined = {row["id"]: row["so_far"]["visits"] for row in project.rows(name="shop.joined")}
    assert joined == {1: 1, 2: 1, 3: 2, 4: 1, 5: 2, 6: 3, 7: 2, 8: 1}
    assert project.ids(name="shop.joined") == list(range(1, 9))
    # Ann's visit at 12:10 has left the window.
    assert project.values("shop.recent", "name", "n") == [("ann", 1), ("cy", 2), ("dee", 1)]
    assert project.values("shop.hourly", "hour", "n") == [(time(10), 2), (time(12), 4), (time(13), 1)]
    assert project.values("shop.totals", "name", "n") == [("ann", 3), ("bob", 2), ("cy", 2), ("dee", 1)]
    (ann,) = project.rows("name == 'ann'", "shop.totals")
    assert ann == {  # Of the visits 1, 3 and 6.
        "name": "ann",
        "day": datetime.date(2020, 1, 1),
        "positive": True,
        "number": -1,
        "ratio": 2.5,
        "rate": Decimal("1.5"),
        "n": 3,
        "dear": 1,
        "id_sum": 10,
        "price_sum": Decimal("5.50"),
        "mean": pytest.approx(10 / 3),
        "pages": 2,
        "prices": Decimal("4.00"),
        "page_list": ["cart", "home"],
        "least": "cart",
        "newest": time(12, 55),
        "all_early": False,
        "has_first": True,
        "common_bits": 0,
        "any_bits": 7,
        "spread": 4.222222,
        "first_page": "home",
        "dearest": 3,
        "first_id": 1,
    }
    assert [project.audit(flow)["read"] for flow in flows] == [8] * len(flows)


def test_a_sketch_recognizes_the_values_that_it_has_counted(project):
    project.use("crowd")
    ((records, estimate),) = project.values("shop.crowd", "n", "people")
    assert (records, estimate) == (3000, pytest.approx(3000, rel=0.05))
    project.land("crowd", "2", numbered(0, 2500))
    assert project.values("shop.crowd", "n", "people") == [(5500, estimate)]
    project.land("crowd", "3", numbered(3000, 4000))
    assert project.values("shop.crowd", "n", "people") == [(6500, pytest.approx(4000, rel=0.05))]
    assert project.audit("crowd")["read"] == 6500


def restore_topic(project, broker, flow):
    """Makes the flow's topic again, with the messages that it had. Returns its name, and the id that it had."""
    recorded = project.streams["kafka"][flow]
    topic = broker.create_topic(recorded["partitions"], f"{project.name}-{flow}")
    produce(broker, topic, recorded["messages"])
    return topic, bytes.fromhex(recorded["id"])


def test_a_kafka_checkpoint_goes_on_in_its_own_topic_and_in_no_other(project, broker):
    topic, recorded_id = restore_topic(project, broker, "topic")
    produce(broker, topic, [(0, None, {"id": 6}), (1, None, {"id": 7})])
    project.environment["KAFKA_SERVERS"] = broker.servers
    project.use("topic")
    assert "deleted and made again" in project.run("sync", "topic", status=1)
    assert project.ids(name="shop.topic") == list(range(6))

    with broker_with_topic_id(broker, topic, recorded_id) as project.environment["KAFKA_SERVERS"]:
        assert project.json("sync", "topic")["read"] == 2
    assert project.ids(name="shop.topic") == list(range(8))
    assert project.audit("topic")["read"] == 8


def test_change_events_are_ordered_against_the_stored_log_positions(project, broker):
    topic, recorded_id = restore_topic(project, broker, "customers")
    sent_again = [change_event("r", 10, key, name="read") for key in (1, 2)]
    newer = [change_event("u", 30, 3, name="later"), change_event("d", 31, 4), change_event("c", 32, 5, name="new")]
    produce(broker, topic, sent_again + newer)
    with broker_with_topic_id(broker, topic, recorded_id) as project.environment["KAFKA_SERVERS"]:
        project.use("customers")
        assert project.values("shop.customers", "id", "name") == [(1, "updated"), (3, "read"), (4, "read")]
        report = project.json("sync", "customers")
    assert (report["read"], report["stale"]) == (5, 2)
    assert project.values("shop.customers", "id", "name") == [(1, "updated"), (3, "later"), (5, "new")]
    assert project.audit("customers")["read"] == 12


def test_a_kinesis_checkpoint_goes_on_after_a_split_in_its_own_stream_and_in_no_other(project):
    stream = RecordedStream(project.streams["kinesis"])
    for number, shard in enumerate(stream.open_shards, start=10):
        stream.append(shard, {"id": number})
    with stream.serving() as project.environment["KINESIS_ENDPOINT"]:
        project.use("stream")
        stream.summary["StreamCreationTimestamp"] += 1
        assert "deleted and made again" in project.run("sync", "stream", status=1)
        assert project.ids(name="shop.stream") == list(range(10))

        stream.summary["StreamCreationTimestamp"] -= 1
        assert project.json("sync", "stream")["read"] == 2
    assert project.ids(name="shop.stream") == list(range(12))
    assert project.audit("stream")["read"] == 12
