"""Outside targets, against the real systems."""

import csv
import json
import re
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import feeds
from tests.support.crashes import kill_at_random
from tests.support.pipelines import define, gone, keyed, reader, send, source
from tests.support.project import numbered, wait_until
from tests.support.relay import relay_to
from tests.support.settings import postgres_url, sql_name
from tests.support.targets import FilesTarget, KafkaTarget, PostgresTarget
from tests.support.writers import parquet_file
from tools.servers.shared import free_ports

KEYED = {"key": ["id", "part"], "delete_when": "gone"}


def deliver_to(project, to, connections=None, **options):
    define(project, {"events": source("a", **options) | {"to": to}}, connections=connections or {})


def feed(project, records):
    send(project, "a", records)
    return project.sync()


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
    killed_while_delivering(project, PostgresTarget(postgres))


@pytest.mark.xdist_group("kafka")
def test_kafka_gets_each_row_once_across_kills(project, broker):
    killed_while_delivering(project, KafkaTarget(broker))


def test_local_files_get_each_row_once_across_kills(project):
    target = FilesTarget("./out", lambda: map(Path.read_bytes, project.folder.glob("out/[!.]*.jsonl")))
    killed_while_delivering(project, target)


@pytest.mark.parametrize(
    "store", [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("s3", "gcs", "azure")]
)
def test_files_in_a_cloud_get_each_row_once_across_kills(request, project, store):
    files = getattr(feeds, f"{store}_files")(request.getfixturevalue(store))
    target = FilesTarget(files.path, lambda: files.objects("in/").values(), files.connections)
    killed_while_delivering(project, target)


@pytest.mark.xdist_group("postgres")
def test_postgres_takes_times_beyond_iso_8601_and_the_names_of_system_columns(project, postgres):
    target = PostgresTarget(postgres)
    deliver_to(project, target.to | {"key": "id"}, target.connections)
    day, year_0, year_10000 = 86_400_000_000, -719_528, 2_932_897
    days = [year_0, year_10000, 2**31 - 1, -(2**31) + 1, 0, None]
    micros = [year_0 * day + 1, year_10000 * day, 2**63 - 1, -(2**63) + 1, 0, None]
    columns = {"day": pa.array(days, pa.date32()), "at": pa.array(micros, pa.timestamp("us", "UTC"))}
    project.put("a/1.parquet", parquet_file({"id": range(6), "xmin": range(6), **columns}))
    output = project.sync()
    assert "that column is 'xmin_' there" in output and "become infinite there" in output
    assert postgres.run(f"set timezone = 'UTC'; select xmin_, day, at from {target.table} order by 1").splitlines() == [
        "0|0001-01-01 BC|0001-01-01 00:00:00.000001+00 BC",
        "1|10000-01-01|10000-01-01 00:00:00+00",
        "2|infinity|infinity",
        "3|-infinity|-infinity",
        "4|1970-01-01|1970-01-01 00:00:00+00",
        "5||",
    ]


@pytest.mark.xdist_group("postgres")
def test_postgres_tables_can_change_in_a_database_that_publishes_all(project, postgres):
    name = sql_name("db")
    postgres.run(
        f"create database {name}; \\c {name}\n create publication p for all tables; create table theirs (id bigint)"
    )
    flows = {"a": keyed("a", {"postgres": "ours"}), "theirs": reader("b", "a", {"postgres": "theirs", "key": "id"})}
    flows["total"] = reader("c", "a", {"postgres": "total"}, aggregate="select count(*) as n from input")
    define(project, flows, connections={"db": {"type": "postgres", "url": postgres_url(postgres.port, name)}})
    feed(project, [{"id": 1, "gone": False}, {"id": 2, "gone": False}])
    feed(project, gone(1))
    assert postgres.run(f"\\c {name}\n select ours.id, theirs.id, n from ours, theirs, total") == "2|2|1\n"


@pytest.mark.xdist_group("postgres")
def test_postgres_gets_nothing_that_outlasts_a_transaction_so_that_a_pooler_can_stand_before_it(project, postgres):
    target = PostgresTarget(postgres)
    with relay_to(postgres.port) as relay:
        connections = {"db": {"type": "postgres", "url": postgres_url(relay.port)}}
        deliver_to(project, target.to | {"key": "id"}, connections)
        for number in (1, 2):
            feed(project, [{"id": 1, "n": number}])
    assert target.rows() == [{"id": 1, "n": 2}]
    assert set(re.findall(rb"SET (\w+ )?(?:lock_timeout|idle_in|TimeZone|standard_conf)", relay.sent)) == {b"LOCAL "}
    # The server says after each answer whether it is in a transaction. Each delivery stays in one throughout.
    assert re.fullmatch(rb"(I+T+){2}I+", b"".join(re.findall(b"Z\0\0\0\5([IT])", relay.answered)))


@pytest.mark.xdist_group("postgres")
def test_check_gives_each_grant_that_a_postgres_target_lacks(project, postgres):
    def run(sql):
        return postgres.run(f"\\c {name}\n{sql}")

    def follow_its_advice():
        grants = []
        while True:
            with project.start("check", "--connect", stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as check:
                advice = re.search(r"GRANT (\w+) .*", said := check.stderr.read())
            if not advice:
                assert check.returncode == 0, said
                return grants
            run(advice[0])
            grants.append(advice[1])

    name = sql_name("least")
    # The target's database also holds a catalog, which its users may not read.
    postgres.run(f"create database {name}")
    run(f"create schema {name}; create table iceberg_tables (metadata_location text)")
    for number, expected in enumerate(["USAGE CREATE", "USAGE SELECT INSERT UPDATE SELECT INSERT UPDATE DELETE"]):
        postgres.run(f"create role {name}{number} login")
        url = f"postgresql://{name}{number}@127.0.0.1:{postgres.port}/{name}"
        deliver_to(project, {"postgres": f"{name}.t", "key": "id"}, {"db": {"type": "postgres", "url": url}})
        assert follow_its_advice() == expected.split()
        feed(project, [{"id": 1, "n": number}])
        assert run(f"select n from {name}.t") == f"{number}\n"


@pytest.mark.xdist_group("kafka")
@pytest.mark.parametrize(
    ("properties", "codec"), [({}, 3), ({"compression.type": "gzip"}, 1), ({"compression.codec": "none"}, 0)]
)
def test_kafkas_compression_can_be_chosen(project, broker, properties, codec):
    target = KafkaTarget(broker)
    deliver_to(project, target.to, {"broker": target.connections["broker"] | {"properties": properties}})
    feed(project, [{"id": 1, "words": "again " * 1000}])
    segments = broker.certificate.parent.glob(f"log/{target.to['kafka']}-*/*.log")
    # The low bits of the first batch's attributes.
    assert max((path.read_bytes() for path in segments), key=len)[22] & 7 == codec


@pytest.mark.xdist_group("postgres")
def test_postgres_follows_columns_updates_and_deletes(project, postgres):
    target = PostgresTarget(postgres)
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
    groups, total = PostgresTarget(postgres), PostgresTarget(postgres)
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
    target = PostgresTarget(postgres)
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
    target = KafkaTarget(broker)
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
