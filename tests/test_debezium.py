"""Debezium's change events: from real databases through Kafka Connect, and then single events that are rare there."""

import contextlib
import datetime
import decimal
import json
import subprocess

import pytest
from confluent_kafka import Producer

from tests.support.databases import large
from tests.support.kafka import event
from tests.support.pipelines import define
from tests.support.project import wait_until
from tests.support.settings import kafka_connections, postgres_url
from tools.servers import debezium, mysql
from tools.servers.postgres import USER
from tools.servers.shared import fresh_name, http

pytestmark = pytest.mark.xdist_group("kafka")

D = decimal.Decimal
LARGE = large(0)


@pytest.fixture(scope="module")
def connect(tmp_path_factory, broker):
    with debezium.running_connect(tmp_path_factory.mktemp("connect"), broker.servers) as running:
        yield running


@pytest.fixture(scope="module")
def my(tmp_path_factory):
    with mysql.running_mysql(tmp_path_factory.mktemp("mysql")) as running:
        yield running


@pytest.fixture
def capture(request, project, broker, connect):
    """Starts a connector, and gives a function that syncs until the table has the expected ids."""

    @contextlib.contextmanager
    def capturing(form, table, settings, **options):
        name = fresh_name("db")
        topic = broker.create_topic(2, f"{name}.{table}")
        source = {"kafka": topic, "connection": "broker", "cdc": "debezium"}
        connections = kafka_connections(broker)
        converters = debezium.as_json(schemas=form == "json")
        if form == "avro":
            registry = request.getfixturevalue("registry")
            connections["registry"] = {"type": "schema_registry", "url": registry.url}
            source["registry"] = "registry"
            converters = debezium.as_avro(registry)
        project.configure(source=source, connections=connections, **options)
        usual = {"topic.prefix": name, "table.include.list": table, "skipped.operations": "none"}
        usual |= {"database.hostname": "127.0.0.1", "poll.interval.ms": 20}

        def arrive(ids):
            def has_arrived():
                connect.check(name)
                project.sync()
                return project.json("table", "list")["tables"] and project.ids() == ids

            wait_until(has_arrived)
            # An earlier change of another key may reach its own partition a moment later.
            wait_until(lambda: "nothing new" in project.sync())
            return {row["id"]: row for row in project.rows()}

        with connect.running(name, usual | converters | settings):
            yield arrive
        project.audit()

    return capturing


def from_postgres(postgres, table):
    return {
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "database.port": postgres.port,
        "database.user": USER,
        "database.dbname": "postgres",
        "plugin.name": "pgoutput",
        "slot.name": table,
    }


def values_of(row):
    return {name: value for name, value in row.items() if name not in ("id", "_position")}


POSTGRES_VALUES = {
    "price numeric(12,2)": ("-1234.50", D("-1234.50")),
    "huge numeric(50,3)": ("1" + "0" * 45 + ".001", "1" + "0" * 45 + ".001"),
    "free numeric": ("-0.00128", "-0.00128"),
    "small smallint": ("-7", -7),
    "ratio real": ("0.25", 0.25),
    "born date": ("'1969-12-31'", datetime.date(1969, 12, 31)),
    "seen timestamp": ("'1969-12-31 23:59:59.999999'", datetime.datetime(1969, 12, 31, 23, 59, 59, 999999)),
    "coarse timestamp(3)": ("'2026-01-02 03:04:05.678'", datetime.datetime(2026, 1, 2, 3, 4, 5, 678000)),
    "zoned timestamptz": (
        "'2026-01-02 05:30:00.000001+05:30'",
        datetime.datetime(2026, 1, 2, 0, 0, 0, 1, datetime.UTC),
    ),
    "opens time": ("'08:05:00.25'", "08:05:00.250000"),
    "ok boolean": ("true", True),
    "raw bytea": ("'\\x00ff10'", b"\x00\xff\x10"),
    "doc jsonb": ("'{\"a\": [1]}'", '{"a": [1]}'),
    "tags text[]": ("'{é,NULL}'", ["é", None]),
    "prices numeric(5,1)[]": ("'{1.5}'", [D("1.5")]),
}


@pytest.mark.parametrize("form", ["json", "avro"])
def test_postgres_snapshot_changes_types_and_truncate(project, postgres, capture, form):
    table = f"items_{form}"
    literals = ", ".join(literal for literal, _ in POSTGRES_VALUES.values())
    expected = {column.split()[0]: value for column, (_, value) in POSTGRES_VALUES.items()}
    postgres.run(f"create table {table} (id int primary key, {', '.join(POSTGRES_VALUES)})")
    postgres.run(f"insert into {table} values (1, {literals}); insert into {table} (id) values (2), (3), (4)")
    with capture(form, f"public.{table}", from_postgres(postgres, table)) as arrive:
        assert values_of(arrive([1, 2, 3, 4])[1]) == expected
        postgres.run(f"""
            insert into {table} values (5, {literals});
            update {table} set price = 1, zoned = 'infinity', seen = 'infinity', coarse = '-infinity' where id = 2;
            update {table} set price = 2, zoned = null, seen = null, coarse = null where id = 2;
            delete from {table} where id = 3;
            update {table} set id = 6 where id = 4;
            alter table {table} add column added bigint;
            insert into {table} (id, added) values (7, 9007199254740993)""")
        rows = arrive([1, 2, 5, 6, 7])
        assert values_of(rows[5]) == expected | {"added": None}
        assert (rows[2]["price"], rows[7]["added"]) == (D("2.00"), 9007199254740993)
        assert project.types()["price"] == "decimal(12,2)"
        postgres.run(
            f"insert into {table} (id) values (8), (9); truncate {table}; insert into {table} (id) values (1), (10)"
        )
        assert arrive([1, 10])[1]["price"] is None


@pytest.mark.parametrize("form", ["json", "avro", "bare json"])
def test_postgres_values_that_did_not_change_are_kept(project, postgres, capture, form):
    table = f"notes_{form.split()[0]}"
    columns = {
        "body text": f"'{LARGE}'",
        "raw bytea": f"'\\x{LARGE}'",
        "words text[]": f"array['{LARGE}']",
        "numbers bigint[]": "(select array_agg(hashint8extended(n, 0)) from generate_series(1, 1000) n)",
        "ids uuid[]": "(select array_agg(gen_random_uuid()) from generate_series(1, 500))",
    }
    insert = f"insert into {table} values (%d, 0, {', '.join(columns.values())});"
    postgres.run(f"create table {table} (id int primary key, n int, {', '.join(columns)}); {insert % 1}")
    options = {"transform": [{"rename": {"body": "content"}}], "to": {"partition_by": "n"}}
    with capture(form, f"public.{table}", from_postgres(postgres, table), **options) as arrive:
        before = arrive([1])[1]
        assert before["content"] == LARGE and len(before["numbers"]) == 1000
        postgres.run(f"""
            update {table} set n = 1; {insert % 2}
            update {table} set n = n + 1, body = body || 'x' where id = 2;
            update {table} set n = n + 1;
            insert into {table} (id) values (3)""")
        rows = arrive([1, 2, 3])
    assert values_of(rows[1]) == values_of(before) | {"n": 2}
    assert (rows[2]["n"], rows[2]["content"], rows[2]["words"], len(rows[2]["ids"])) == (2, LARGE + "x", [LARGE], 500)


def test_postgres_under_a_steady_load_from_before_the_snapshot_ends_equal_to_the_database(project, postgres, capture):
    postgres.run("create table busy (id int primary key, n int); insert into busy select generate_series(1, 300), 0")
    # Each session keeps its changes open for a while, so some begin before the snapshot and commit after it.
    sessions = [
        subprocess.Popen(postgres.client(), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) for _ in "abc"
    ]
    for number, session in enumerate(sessions):
        for key in range(number + 1, 301, 3):
            session.stdin.write(f"begin; update busy set n = id where id = {key}; select pg_sleep(0.04); commit;\n")
        session.stdin.close()
    with capture("json", "public.busy", from_postgres(postgres, "busy")) as arrive:
        assert [session.wait() for session in sessions] == [0, 0, 0]
        postgres.run("insert into busy select n, n from generate_series(301, 310) n")
        rows = arrive(list(range(1, 311)))
    assert [key for key, row in rows.items() if row["n"] != key] == []


MYSQL_VALUES = {
    "price decimal(12,2)": ("-1234.50", D("-1234.50")),
    "big bigint unsigned": ("18446744073709551615", D("18446744073709551615")),
    "born date": ("'1969-12-31'", datetime.date(1969, 12, 31)),
    "seen datetime(6)": ("'2026-01-02 03:04:05.000006'", datetime.datetime(2026, 1, 2, 3, 4, 5, 6)),
    "coarse datetime": ("'2026-01-02 03:04:05'", datetime.datetime(2026, 1, 2, 3, 4, 5)),
    "zoned timestamp(3) null": (
        "'2026-01-02 00:00:00.5'",
        datetime.datetime(2026, 1, 2, 0, 0, 0, 500000, datetime.UTC),
    ),
    "took time": ("'-100:05:00'", "-100:05:00"),
    "size enum('s', 'm')": ("'m'", "m"),
    "raw varbinary(8)": ("x'00ff10'", b"\x00\xff\x10"),
    "name varchar(9)": ("'東京'", "東京"),
}


def from_mysql(my, history, server_id):
    return {
        "connector.class": "io.debezium.connector.mysql.MySqlConnector",
        "database.port": my.port,
        "database.user": mysql.USER,
        "database.server.id": server_id,
        "include.schema.changes": "false",
        "bigint.unsigned.handling.mode": "precise",
        "schema.history.internal": "io.debezium.storage.file.history.FileSchemaHistory",
        "schema.history.internal.file.filename": history,
        "schema.history.internal.store.only.captured.tables.ddl": "true",
    }


@pytest.mark.parametrize("form", ["json", "avro"])
def test_mysql_snapshot_changes_types_and_truncate(project, my, capture, form, tmp_path):
    table = f"{form}_shop.items"
    literals = ", ".join(literal for literal, _ in MYSQL_VALUES.values())
    expected = {column.split()[0]: value for column, (_, value) in MYSQL_VALUES.items()} | {"shop": "a"}
    my.run(f"""
        create database {form}_shop;
        create table {table} (id int, shop char(1) default 'a', {", ".join(MYSQL_VALUES)}, primary key (shop, id));
        insert into {table} values (1, 'a', {literals}); insert into {table} (id) values (2), (3)""")
    settings = from_mysql(my, tmp_path / "history", 100 + len(form) + ord(form[0]))
    with capture(form, table, settings) as arrive:
        assert values_of(arrive([1, 2, 3])[1]) == expected
        my.run(f"""
            update {table} set price = 1 where id > 1; flush binary logs; update {table} set price = 2 where id = 2;
            delete from {table} where id = 3; insert into {table} values (4, 'a', {literals}), (2, 'b', {literals});
            delete from {table} where shop = 'b'; insert into {table} (id) values (5)""")
        rows = arrive([1, 2, 4, 5])
        assert values_of(rows[4]) == expected and rows[2]["price"] == D("2.00")
        my.run(f"insert into {table} (id) values (6), (7); truncate {table}; insert into {table} (id) values (1), (8)")
        assert arrive([1, 8])[1]["price"] is None


def test_mysql_with_compressed_transactions_and_a_binlog_that_starts_again(project, my, broker, connect, tmp_path):
    """A second connector on a reset binlog writes what one does after following the database to a new primary."""

    @contextlib.contextmanager
    def following(name):
        settings = from_mysql(my, tmp_path / name, 7) | debezium.as_json(schemas=True)
        settings |= {"topic.prefix": prefix, "table.include.list": "moved.items", "database.hostname": "127.0.0.1"}
        with connect.running(name, settings | {"poll.interval.ms": 20}):
            yield

    def arrive(expected):
        wait_until(lambda: project.sync() and project.json("table", "list")["tables"] and states(project) == expected)

    prefix = fresh_name("db")
    source = {"kafka": broker.create_topic(1, f"{prefix}.moved.items"), "cdc": "debezium"}
    project.configure(source, connections=kafka_connections(broker))
    my.run("""create database moved; create table moved.items (id int primary key, v text);
              insert into moved.items values (1, 'a'), (2, 'a'), (3, 'a'); flush binary logs; flush binary logs""")
    with following(fresh_name("old")):
        arrive([(1, "a"), (2, "a"), (3, "a")])
        my.run("""set binlog_transaction_compression = on; begin; update moved.items set v = repeat('b', 1000);
                  update moved.items set v = 'c' where id = 3; commit; update moved.items set v = 'b' where id < 3""")
        arrive([(1, "b"), (2, "b"), (3, "c")])
    my.run("reset binary logs and gtids; insert into moved.items values (4, 'd')")
    with following(fresh_name("new")):
        arrive([(1, "b"), (2, "b"), (3, "c"), (4, "d")])
        my.run("update moved.items set v = 'e' where id = 1; delete from moved.items where id = 2")
        arrive([(1, "e"), (3, "c"), (4, "d")])


@pytest.fixture
def send(project, broker):
    topic = broker.create_topic(2)
    producer = Producer({"bootstrap.servers": broker.servers})

    def sync(*events, status=0, **options):
        connections = kafka_connections(broker)
        project.configure(source={"kafka": topic, "cdc": "debezium"}, connections=connections, **options)
        for key, payload, partition in events:
            producer.produce(topic, payload and json.dumps(payload), key and json.dumps(key), partition)
        producer.flush()
        return None if status is None else project.sync(status)

    return sync


def tombstone(key):
    return {"id": key}, None, 0


def test_events_that_are_sent_again_change_nothing(project, send):
    first = [event("r", 10, 1, v="a"), event("c", 11, 2, v="a"), event("d", 12, 1), tombstone(1)]
    send(*first, event("u", 13, 2, v="b"), event("c", 14, 1, v="c"), event("d", 15, 2), tombstone(2))
    send(*first, event("u", 13, 2, v="b"))
    assert [(row["id"], row["v"]) for row in project.rows()] == [(1, "c")]


@pytest.mark.parametrize("same_sync", [True, False])
def test_a_transaction_that_was_open_during_the_snapshot_replaces_its_rows(project, send, same_sync):
    reads = [event("r", 20, key, v="read") for key in (1, 2)]
    changes = [event("u", 18, 1, v="changed"), event("d", 19, 2)]
    for _, payload, _ in reads + changes:
        payload["source"]["sequence"] = json.dumps([None, str(payload["source"]["lsn"])])
    for events in [reads + changes] if same_sync else [reads, changes]:
        send(*events)
    assert [(row["id"], row["v"]) for row in project.rows()] == [(1, "changed")]


def at_mysql(op, binlog, seconds, key=None, server=1, row=0, **values):
    key, payload, partition = event(op, None, key, **values)
    file, pos = divmod(binlog, 1000)
    payload["source"] = {"file": f"binlog.{file:06}", "pos": pos, "row": row, "server_id": server}
    payload["source"]["ts_ms"] = (1_800_000_000 + seconds) * 1000
    return key, payload, partition


def at_postgres(op, lsn, seconds, key=None, server=1, **values):
    key, payload, partition = event(op, lsn, key, **values)
    payload["source"]["ts_ms"] = (1_800_000_000 + seconds) * 1000
    return key, payload, partition


def states(project):
    return sorted((row["id"], row["v"]) for row in project.rows())


@pytest.mark.parametrize("at", [at_mysql, at_postgres])
@pytest.mark.parametrize("same_sync", [True, False])
def test_changes_apply_after_the_log_has_started_again_lower(project, send, at, same_sync):
    old = [at("t", 9001, 0), *(at("c", 9010 + key, 1, key, v="old") for key in range(1, 5)), at("d", 9020, 2, 4)]
    new = [at("u", 1010, 60, 1, 2, v="new"), at("d", 1020, 60, 2, 2), at("c", 1030, 61, 4, 2, v="new")]
    new.append(at("u", 1040, 61, 1, 2, v="newer"))
    for events in [old + new] if same_sync else [old, new]:
        send(*events)
    assert states(project) == [(1, "newer"), (3, "old"), (4, "new")]

    assert "2 too old to apply" in send(new[0], at("u", 1025, 60, 4, 2, v="sent again"))
    assert states(project) == [(1, "newer"), (3, "old"), (4, "new")]
    send(at("t", 1050, 70, None, 2), at("c", 1060, 71, 5, 2, v="last"))
    assert states(project) == [(5, "last")]


def test_of_two_truncates_in_one_sync_the_one_after_a_failover_counts(project, send):
    old = [at_mysql("t", 9001, 0), at_mysql("c", 9010, 1, 1, v="old")]
    send(*old, at_mysql("t", 1010, 60, None, 2), at_mysql("c", 1020, 61, 2, 2, v="new"))
    assert states(project) == [(2, "new")]


def test_a_row_without_a_time_is_replaced_after_a_failover(project, send):
    send(event("c", 9000, 1, v="old"))
    send(at_postgres("u", 10, 0, 1, v="new"))
    assert states(project) == [(1, "new")]


def test_mysqls_statements_may_begin_in_another_order_than_they_are_logged(project, send):
    waited = [at_mysql("c", 1010, 50, 1, v="first"), at_mysql("u", 1020, 20, 1, v="waited for the lock")]
    send(*waited)
    send(*waited)
    assert states(project) == [(1, "waited for the lock")]
    send(
        at_mysql("c", 1030, 90, 2, v="held the truncate up"),
        at_mysql("t", 1040, 60),
        at_mysql("c", 1050, 91, 3, v="after"),
    )
    assert states(project) == [(3, "after")]


@pytest.mark.parametrize("to", [{}, {"mode": "history"}])
def test_in_a_compressed_transaction_the_topics_order_decides(project, send, to):
    send(at_mysql("c", 1010, 0, 1, row=3, v="first"), at_mysql("u", 1010, 0, 1, row=0, v="second"), to=to)
    assert [row["v"] for row in project.rows() if not row.get("_valid_to")] == ["second"]


def test_a_history_stops_when_the_log_has_started_again(project, send):
    history = {"to": {"mode": "history"}}
    send(at_mysql("c", 9010, 0, 1, v="old"), **history)
    assert "log has started again" in send(at_mysql("u", 1010, 60, 1, 2, v="new"), status=1, **history)


def test_stale_changes_have_a_metric(project, send):
    send(event("c", 2, 1), every="100ms")
    with project.serving() as server:
        send(event("u", 1, 1), every="100ms", status=None)
        wait_until(
            lambda: b'freshet_flow_records_stale_total{flow="events"} 1\n' in http("GET", f"{server.address}/metrics")
        )


def test_a_tombstone_whose_delete_was_compacted_away_still_deletes(project, send):
    send(event("c", 1, 1), event("c", 2, 2))
    send(tombstone(1))
    assert project.ids() == [2]


def test_a_read_without_a_position_replaces_what_came_before_it(project, send):
    send(event("c", 5, 1, v="old"))
    send(event("r", None, 1, v="read"))
    assert project.rows()[0]["v"] == "read"


def test_a_truncate_goes_by_the_log_and_not_by_what_has_arrived(project, send):
    send(event("c", 1, 1), event("c", 6, 2, partition=1))
    send(event("t", 5))
    send(event("c", 4, 3, partition=1), event("c", 7, 4), event("t", 5))
    assert project.ids() == [2, 4]
    assert project.audit()["skipped"] == 2


def test_steps_lose_neither_deletes_nor_positions(project, send):
    steps = [{"rename": {"id": "user_id"}}, {"filter": "v <> 'x'"}, {"sql": "select user_id, v from input"}]
    options = {"transform": steps, "validate": {"has_v": "v is not null"}}
    send(event("c", 1, 1, v="a"), event("c", 3, 2, v="new"), event("d", 4, 1), event("u", 2, 2, v="old"), **options)
    assert [(row["user_id"], row["v"]) for row in project.rows()] == [(2, "new")]


def test_a_table_without_a_primary_key_needs_key(project, send):
    assert "set `key`" in send((None, *event("c", 1, 1)[1:]), status=1)
    send(to={"key": "id"})
    assert project.ids() == [1]


@pytest.mark.parametrize(
    ("bad", "options", "complaint"),
    [
        (({"id": 2}, {"id": 2}, 0), {}, "not a change event"),
        (event("u", None, 2), {}, "no position"),
        (({"other": 2}, *event("c", 2, 2)[1:]), {}, "freshet reset"),
        (event("u", 2, 1, v="__debezium_unavailable_value"), {"transform": [{"derive": {"n": "len(v)"}}]}, "FULL"),
    ],
)
def test_an_event_that_cannot_be_applied_stops_the_flow_unless_told_otherwise(project, send, bad, options, complaint):
    send(event("c", 1, 1, v="a"), **options)
    assert complaint in send(bad, status=1, **options)
    send(on_invalid="quarantine", **options)
    assert complaint in project.quarantined()[0]["error"]
    assert [(row["id"], row["v"]) for row in project.rows()] == [(1, "a")]


def test_a_history_keeps_each_version_through_deletes_truncates_and_repeats(project, send):
    first = [event("r", 10, 1, v="a"), event("u", 11, 1, v="b"), event("d", 12, 1), tombstone(1)]
    history = {"to": {"mode": "history"}}
    send(*first, event("c", 13, 1, v="c"), **history)
    send(*first, event("t", 14), event("c", 15, 1, v="d"), **history)
    rows = sorted(project.rows(), key=lambda row: row["_valid_from"])
    assert [row["v"] for row in rows] == list("abcd") and rows[0]["_valid_to"] == rows[1]["_valid_from"]
    assert rows[1]["_valid_to"] < rows[2]["_valid_from"] < rows[2]["_valid_to"] < rows[3]["_valid_from"]
    assert rows[3]["_valid_to"] is None


def test_revenue_in_postgres_follows_orders_and_customers_from_postgres(project, postgres, broker, connect):
    postgres.run("""
        create table buyers (id int primary key, country text);
        create table sales (id int primary key, buyer int, total numeric(12,2), status text);
        insert into buyers select n, chr(65 + n % 3) from generate_series(1, 9) n;
        insert into sales select n, n % 10, n * 1.25, 'paid' from generate_series(1, 200) n""")
    name = fresh_name("db")
    flows = {
        table: {
            "from": {"kafka": broker.create_topic(2, f"{name}.public.{table}"), "cdc": "debezium"},
            "to": {"table": f"shop.{table}"},
        }
        for table in ("buyers", "sales")
    }
    figures = "sum(total) as revenue, max(total) as largest, count(*) as sales"
    flows["revenue"] = {
        "from": {"flow": "sales"},
        "join": {"who": {"flow": "buyers", "using": "buyer", "type": "inner"}},
        "aggregate": f"select who.country, {figures} from input where status = 'paid' group by all",
        "to": {"postgres": "revenue"},
    }
    connections = {
        "broker": {"type": "kafka", "servers": broker.servers},
        "db": {"type": "postgres", "url": postgres_url(postgres.port)},
    }
    define(project, flows, connections=connections)
    at_source = f"select country, {figures} from sales join buyers b on b.id = buyer where status = 'paid' group by 1"

    def has_arrived():
        connect.check(name)
        project.sync()
        if "revenue" not in postgres.run("select tablename from pg_tables"):
            return False
        return postgres.run("select * from revenue order by 1") == postgres.run(f"{at_source} order by 1")

    settings = from_postgres(postgres, "sales") | debezium.as_json(schemas=True)
    settings |= {"topic.prefix": name, "table.include.list": "public.buyers,public.sales"}
    with connect.running(name, settings | {"database.hostname": "127.0.0.1", "poll.interval.ms": 20}):
        wait_until(has_arrived)
        postgres.run("""
            update sales set status = 'refunded' where id > 190; delete from sales where id % 7 = 0;
            update buyers set country = 'D' where country = 'A'; delete from buyers where id = 1;
            insert into buyers values (0, 'B'); update sales set id = id + 1000, buyer = 2 where id < 5""")
        wait_until(has_arrived)
    project.audit("revenue")
