"""Following PostgreSQL: its rows, its types and its DDL."""

import datetime
import decimal
import threading

import pytest

from tests.support.databases import as_multiset, large
from tests.support.project import wait_until

D = decimal.Decimal


def test_tables_are_copied_and_then_follow_every_kind_of_change(pg):
    pg.run(
        "create table orders (id int primary key, total numeric(10,2), note text)",
        "insert into orders select n, n / 4.0, 'note ' || n from generate_series(1, 500) n",
        "create table lines (a int, b text, n bigint, primary key (b, a))",
        "create table empty (id int primary key)",
    )
    pg.sync_and_compare("orders", "lines", "empty")
    pg.run(
        "update orders set total = 0 where id < 50",
        "delete from orders where id % 7 = 0",
        "update orders set id = id + 1000 where id between 100 and 120",
        "insert into lines values (1, 'x', 1), (2, 'x', 2), (1, 'y', 3)",
        "begin; truncate lines; insert into lines values (2, 'x', 4), (9, 'z', 5); commit",
        "begin; delete from orders; rollback",
        "create table later (id uuid primary key default gen_random_uuid(), n int)",
        "insert into later (n) values (1), (2)",
    )
    copies = pg.copies_of("orders")
    pg.sync_and_compare("orders", "lines", "later")
    assert pg.copies_of("orders") == copies
    assert len(pg.slots()) == 1
    pg.project.run("audit", "db")

    pg.run("truncate orders", "drop table later")
    assert "public.later has gone from the database" in pg.sync_and_compare("orders")
    pg.project.run("reset", "db", "--yes")
    assert len(pg.lake_rows("later")) == 2


def copy_a_part(pg):
    """Makes a table of 30,000 rows, kills Freshet while it copies them, and returns how many it had copied."""
    pg.run(
        "create table t (id int primary key, v text, filler text)",
        f"insert into t select n, case n when 29000 then '{large(1)}' else 'v' end from generate_series(1, 30000) n",
    )
    pg.define(max_commit_size="8KiB", shards=2)
    with pg.project.serving() as server:
        wait_until(lambda: (pg.project.folder / "lake/shop/t/metadata/version-hint.text").exists())
        server.kill()
    pg.define(shards=2)
    copied = pg.project.audit(pg.member("t"))["read"]
    assert 0 < copied < 30000
    return copied


def test_a_copy_goes_on_after_a_kill(pg):
    copied = copy_a_part(pg)
    assert "copying: " in pg.project.status(pg.member("t"))["note"]
    pg.run("update t set v = 'moved' where id % 1000 = 0", "delete from t where id % 1000 = 1")
    assert pg.project.json("run", "--once")["flows"][pg.member("t")]["read"] < 30000 - copied + 100
    pg.assert_equal("t")


def test_a_table_that_is_rewritten_during_its_copy_is_copied_from_its_start(pg):
    copy_a_part(pg)
    pg.run("create index backwards on t (id desc)", "cluster t using backwards")
    pg.sync_and_compare("t")


def test_a_row_that_moves_behind_the_copy_keeps_its_large_value(pg):
    copy_a_part(pg)
    pg.run("delete from t where id < 100 or ctid >= '(130,0)'", "vacuum t")
    # Its page is full, so it goes to the first one, which has been copied.
    pg.run("update t set filler = repeat('x', 1000) where id = 29000")
    assert pg.value("select ctid < '(1,0)' from t where id = 29000")
    pg.sync_and_compare("t")


def test_a_large_value_that_an_update_leaves_out_is_kept(pg):
    pg.run("create table t (id int primary key, n int, body text)")
    pg.run(*(f"insert into t values ({n}, 0, '{large(n)}')" for n in (1, 2, 3)))
    pg.project.sync()
    pg.run(
        "update t set n = 1 where id = 1",
        f"begin; insert into t values (4, 0, '{large(4)}'); update t set n = 1 where id = 4; commit",
        "update t set id = 20 where id = 2",
        "update t set id = 21 where id = 20",
        "update t set n = 5 where id = 21",
        f"insert into t values (2, 0, '{large(5)}')",
    )
    pg.sync_and_compare("t")


def test_a_row_that_enters_or_leaves_a_filter_does_so_with_its_large_value(pg):
    pg.run("create table t (id int primary key, paid bool, body text)")
    pg.run(f"insert into t values (1, false, '{large(1)}'), (2, true, 'b')")
    pg.define(transform=[{"filter": "paid"}])
    pg.project.sync()
    pg.run("update t set paid = not paid")
    pg.project.sync()
    assert pg.lake_rows("t") == [{"id": 1, "paid": True, "body": large(1)}]


def test_equal_rows_without_a_key_go_one_at_a_time(pg):
    one = "ctid = (select min(ctid) from t where n = 1)"
    pg.run(
        "create table t (n int, body text)",
        "alter table t replica identity full",
        f"insert into t values (1, 'a'), (1, 'a'), (1, 'a'), (null, null), (2, '{large(2)}')",
    )
    pg.sync_and_compare("t")
    pg.run(f"delete from t where {one}", "update t set n = 3 where n = 2")
    pg.sync_and_compare("t")
    pg.run("alter table t add more int", f"update t set more = 1 where {one}", "delete from t where n is null")
    pg.sync_and_compare("t")
    pg.run(f"begin; truncate t; insert into t values (1, 'a'), (1, 'a'); delete from t where {one}; commit")
    pg.sync_and_compare("t")
    pg.project.audit(pg.member("t"))


def test_a_keyless_copy_does_not_repeat_the_changes_that_it_has_seen(pg):
    pg.run("create table t (n int)", "alter table t replica identity full", "insert into t values (1)")
    pg.project.sync()
    pg.run("insert into t values (1), (2)", "delete from t where ctid = '(0,1)'")  # The family has not logged these.
    pg.project.run("reset", pg.member("t"), "--yes")
    pg.run("insert into t values (2)")
    pg.sync_and_compare("t")


def test_equal_rows_are_counted_across_the_commits_of_one_sync(pg):
    pg.run("create table t (n int)", "alter table t replica identity full")
    pg.define(max_commit_size="1KiB")
    pg.project.sync()
    pg.run(*["insert into t select 1 from generate_series(1, 100)"] * 4)
    assert pg.project.json("run", "--once")["flows"][pg.member("t")]["commits"] == 4
    pg.assert_equal("t")


def test_a_deferred_key_can_be_swapped(pg):
    pg.run("create table t (id int primary key deferrable, v text)", "insert into t values (1, 'a'), (2, 'b')")
    assert 'ALTER TABLE "public"."t" REPLICA IDENTITY FULL' in pg.project.sync()
    pg.run("update t set v = v || '!'", "alter table t replica identity full")
    pg.sync_and_compare("t")
    pg.run("update t set id = 3 - id")
    pg.sync_and_compare("t")


def test_the_rows_of_a_copy_and_of_interleaved_transactions_keep_their_order(pg):
    pg.run("create table t (id int primary key, v int)")
    pg.project.sync()
    with pg.session() as first:
        first("begin; insert into t values (1, 1)")
        pg.run("insert into t values (2, 1)", "update t set v = 2 where id = 2")
        first("update t set v = 3 where id = 2; commit")
    pg.server.run(f"\\c {pg.name}\ncopy t from stdin;\n3\t1\n4\t1\n\\.\nupdate t set v = 9 where id = 4")
    pg.sync_and_compare("t")


# Each type with a value, and what the lake has for it.
VALUES = [
    ("bool", "true", True),
    ("int2", "-32768", -32768),
    ("int8", "9223372036854775807", 2**63 - 1),
    ("float4", "0.1", 0.10000000149011612),
    ("float8", "0.1::float8 + 0.2", 0.30000000000000004),
    ("float8", "'-Infinity'", float("-inf")),
    ("numeric(38,2)", "123456789012345678901234567890123456.78", D("123456789012345678901234567890123456.78")),
    ("numeric", "1.10", "1.10"),
    ("numeric", "'NaN'", "NaN"),
    ("numeric(50,1)", "1e45", "1" + "0" * 45 + ".0"),
    ("money", "1234.5", "$1,234.50"),
    ("text", r"E'a\tb\nc\\N é'", "a\tb\nc\\N é"),
    ("text", r"E'\\N'", "\\N"),
    ("char(3)", "'a'", "a  "),
    ("bytea", r"'\x00ff5c'", b"\0\xff\\"),
    ("date", "'2026-02-03'", datetime.date(2026, 2, 3)),
    ("timestamp", "'2026-02-03 04:05:06.789012'", datetime.datetime(2026, 2, 3, 4, 5, 6, 789012)),
    ("timestamptz", "'2026-02-03 04:05:06+05:30'", datetime.datetime(2026, 2, 2, 22, 35, 6, tzinfo=datetime.UTC)),
    ("time", "'24:00:00'", "24:00:00"),
    ("interval", "'1 year 2 days -3 hours'", "P1Y2DT-3H"),
    ("uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("json", """'{"n":  123456789012345678901234567890.10}'""", '{"n":  123456789012345678901234567890.10}'),
    ("jsonb", """'{"b":1,"a":[]}'""", '{"a": [], "b": 1}'),
    ("int[]", "'{1,NULL,3}'", [1, None, 3]),
    ("int[]", "'{}'", []),
    ("text[]", r"""array['NULL', null, '', 'a,"b"\}']""", ["NULL", None, "", 'a,"b"\\}']),
    ("bytea[]", r"array['\x00'::bytea]", [b"\0"]),
    ("numeric(4,1)[]", "'{1.5}'", [D("1.5")]),
    ("mood", "'glad'", "glad"),
    ("mood[]", "'{glad}'", ["glad"]),
    ("price", "2.5", D("2.50")),
    ("daterange", "'[2026-01-02,2026-01-04]'", "[2026-01-02,2026-01-05)"),
    ("point", "'(1.5,2)'", "(1.5,2)"),
]


def test_copy_and_stream_give_equal_values_whatever_the_servers_settings(pg):
    columns = ", ".join(f"c{number} {kind}" for number, (kind, _, _) in enumerate(VALUES))
    values = ", ".join(written for _, written, _ in VALUES)
    settings = {"datestyle": "German", "timezone": "Asia/Kathmandu", "extra_float_digits": -5}
    settings |= {"bytea_output": "escape", "intervalstyle": "sql_standard"}
    pg.run(
        "create type mood as enum ('glad')",
        "create domain price as numeric(6,2)",
        f"create table t (id int primary key, {columns})",
        f"insert into t values (1, {values})",
        *(f"alter database {pg.name} set {name} = '{value}'" for name, value in settings.items()),
    )
    pg.project.sync()
    pg.run(f"insert into t values (2, {values})", "insert into t (id) values (3)")
    pg.project.sync()
    expected = {f"c{number}": value for number, (_, _, value) in enumerate(VALUES)}
    rows = sorted(pg.lake_rows("t"), key=lambda row: row["id"])
    assert rows == [{"id": 1} | expected, {"id": 2} | expected, {"id": 3} | dict.fromkeys(expected)]
    assert pg.rescued("t") == {}


def test_distant_times_are_exact(pg):
    insert = """insert into t values (?1, '0044-03-15 BC', '0001-01-01 12:00:00.5+00 BC'),
                                     (?2, '5874897-12-31', '20000-02-29 01:02:03+00')"""
    pg.run("create table t (id int primary key, day date, at timestamptz)", insert.replace("?", "1"))
    pg.project.sync()
    pg.run(insert.replace("?", "2"))
    pg.project.sync()
    lake = pg.project.table("shop.t").scan().to_arrow().sort_by("id")
    found = zip(lake["day"].cast("int32").to_pylist(), lake["at"].cast("int64").to_pylist(), strict=True)
    expected = pg.run("select day - '1970-01-01' as d, (extract(epoch from at) * 1e6)::bigint as m from t order by id")
    assert list(found) == [(row["d"], row["m"]) for row in expected]


def test_a_value_that_does_not_fit_is_rescued_and_its_row_lands(pg):
    texts = {
        "day": "infinity",
        "at": "-infinity",
        "n": "NaN",
        "grid": "{{1,2},{3,4}}",
        "shifted": "[0:1]={1,2}",
        "hinted": "x",
    }
    odd = ", ".join(f"'{value}'" for value in texts.values())
    pg.run(
        "create table t (id int primary key, day date, at timestamp, n numeric(5,2))",
        "alter table t add grid int[], add shifted int[], add hinted text",
        f"insert into t values (1, {odd}), (2, '2026-01-01', null, 1, '{{1}}', null, '7')",
    )
    pg.define(columns={"hinted": "int"})
    assert "are in `_rescued`" in pg.project.sync()
    pg.run(f"update t set (day, at, n, grid, shifted, hinted) = ({odd}) where id = 2")
    pg.project.sync()
    assert pg.rescued("t") == {1: texts, 2: texts}
    assert as_multiset(pg.lake_rows("t")) == as_multiset([{"id": n} | dict.fromkeys(texts) for n in (1, 2)])
    assert pg.project.status(pg.member("t"))["failed_checks"] == {"_rescued": 2}


def test_a_key_that_does_not_fit_stops_only_its_member(pg):
    pg.run("create table days (day date primary key)", "create table other (id int primary key)")
    pg.project.sync()
    pg.run("insert into days values ('infinity')", "insert into other values (1)")
    assert "db.public.days: the key column 'day' has the value infinity" in pg.project.sync(status=1)
    pg.assert_equal("other")
    pg.run("update days set day = '2026-01-01'")
    pg.project.run("reset", "db", "--yes")
    pg.sync_and_compare("days")


# In this order, on one table. Each says whether the table must be copied again.
CHANGES = [
    ("alter table t add plain text", False),
    ("alter type mood add value 'calm'; create index on t (v); alter table t alter v set default 1", False),
    ("vacuum full t", False),
    ("alter table t add seven int default 7", True),
    ("alter table t add chance float8 default random()", True),
    ("alter table t alter v type int using v * 10", True),
    ("alter type mood rename value 'glad' to 'happy'", True),
    ("alter table t drop seven; alter table t add seven int", True),
    ("alter table t alter seven type text using 'x' || id", True),
    ("alter table t rename seven to eight", True),
    ("alter table t drop plain", True),
    ("alter table t drop constraint t_pkey, add primary key (id, v)", True),
    ("create table u (like t including all); drop table t; alter table u rename to t", True),
]


def test_a_table_equals_its_source_after_each_kind_of_ddl(pg):
    pg.run(
        "create type mood as enum ('glad')",
        "create table t (id int primary key, v int not null, m mood default 'glad')",
        "insert into t values (1, 1), (2, 2), (3, 3)",
    )
    pg.project.sync()
    for number, (change, is_copied) in enumerate(CHANGES):
        before = pg.copies_of("t")
        pg.run(f"insert into t values ({100 + number}, 1)", change, f"insert into t values ({200 + number}, 1)")
        pg.sync_and_compare("t")
        assert (pg.copies_of("t") != before) == is_copied, change


def test_a_renamed_table_lands_under_its_new_name_and_one_renamed_back_loses_nothing(pg):
    pg.run("create table a (id int primary key)", "insert into a values (1)")
    pg.project.sync()
    pg.run("alter table a rename to b", "insert into b values (2)", "alter table b rename to a")
    pg.sync_and_compare("a")
    pg.run("alter table a rename to b", "insert into b values (3)")
    assert "public.a has gone" in pg.sync_and_compare("b")


def test_a_partitioned_table_is_one_member_through_attach_detach_and_truncate(pg):
    pg.run(
        "create table t (id int, v text, primary key (id)) partition by range (id)",
        "create table t1 partition of t for values from (0) to (100)",
        "create table t2 (v text, id int not null)",
        "alter table t attach partition t2 for values from (100) to (200)",
        "insert into t values (1, 'a'), (2, 'b'), (101, 'c')",
    )
    pg.sync_and_compare("t")
    assert pg.project.status("db")["members"]["names"] == [pg.member("t")]
    copies = pg.copies_of("t")
    pg.run("create table t3 partition of t for values from (200) to (300)", "update t set id = 102 where id = 2")
    pg.sync_and_compare("t")
    pg.run("insert into t values (201, 'd')")
    pg.sync_and_compare("t")
    assert pg.copies_of("t") == copies
    pg.run("create table t4 (id int not null, v text)", "insert into t4 values (301, 'e')")
    for change in ("alter table t attach partition t4 default", "truncate t2", "alter table t detach partition t1"):
        pg.run(change)
        pg.sync_and_compare("t")


def test_a_generated_column_is_in_both_copy_and_stream_or_is_named(pg):
    pg.run(
        "create table t (id int primary key, twice int generated always as (id * 2) stored)", "insert into t values (1)"
    )
    pg.project.sync()
    pg.run("insert into t values (2)")
    output = pg.project.sync()
    if pg.version() >= 18:
        pg.assert_equal("t")
    else:
        assert "public.t lands without 'twice'" in output
        assert as_multiset(pg.lake_rows("t")) == as_multiset([{"id": 1}, {"id": 2}])


def test_a_table_that_joins_during_an_open_write_loses_no_row(pg):
    pg.project.sync()
    pg.run("create table t (id int primary key)")
    pg.define(every="100ms")
    with pg.session() as writer:
        writer("begin; insert into t values (1)")
        with pg.project.serving() as server:
            wait_until(lambda: "the copy of public.t waits for an open transaction" in server.log.read_text())
            writer("insert into t values (2); commit")
            pg.await_equal("t")


def test_a_commit_that_is_streamed_before_it_is_visible_is_in_the_copy(pg):
    pg.run("create table t (id int primary key)")
    pg.project.sync()
    pg.run("alter system set synchronous_standby_names = 'absent'", "select pg_reload_conf()")
    try:
        wait_until(lambda: pg.value("show synchronous_standby_names") == "absent")
        writer = threading.Thread(target=pg.run, args=("select pg_sleep(1)", "insert into t values (1)"))
        writer.start()
        wait_until(lambda: pg.run("select pid from pg_stat_activity where wait_event = 'SyncRep'"))
        pg.project.sync()
        assert (pg.lake_rows("t"), pg.run("select * from t")) == ([{"id": 1}], [])
        assert "waits for an open transaction" in pg.project.run("reset", pg.member("t"), "--yes", status=1)
    finally:
        pg.run("alter system reset synchronous_standby_names", "select pg_reload_conf()")
    writer.join()
    pg.project.run("reset", pg.member("t"), "--yes")
    pg.sync_and_compare("t")


@pytest.mark.parametrize("name", ['Odd "name"; drop', "a/b.c"])
def test_names_stay_text(pg, name):
    quoted = '"' + name.replace('"', '""') + '"'
    pg.run(f"create table {quoted} ({quoted} int primary key, _position text)", f"insert into {quoted} values (1, 'a')")
    pg.define(members={"*": {"to": {"table": "shop.t"}}})
    pg.project.sync()
    pg.run(f"insert into {quoted} values (2, 'b')", f"delete from {quoted} where {quoted} = 1")
    pg.project.sync()
    assert pg.lake_rows("t") == [{name: 2, "_position_": "b"}]
