"""Following MySQL: its rows, its types, its DDL, and what its binlog can lack."""

import datetime
import decimal
import json
import random
import re

import pytest

from tests.support.databases import as_multiset
from tests.support.project import wait_until
from tests.support.settings import sql_name
from tests.support.tls import self_signed

D = decimal.Decimal
TABLE = ("create table t (id int primary key, v int)", "insert into t values (1, 1)")


def numbers(count):
    return f"json_table('{list(range(count))}', '$[*]' columns (n int path '$')) numbers"


def test_tables_are_copied_and_then_follow_every_kind_of_change(mysql):
    mysql.run(
        "create table orders (id int primary key, total decimal(10,2), note text)",
        f"insert into orders select n, n / 4, concat('note ', n) from {numbers(500)}",
        "create table names (name varchar(10) primary key, n int)",
        "insert into names values ('a', 1)",
        "create table bare (n int, f float)",
        "insert into bare values (1, 0.1), (1, 0.1), (1, 0.1), (null, null), (5, null)",
    )
    mysql.sync_and_compare("orders", "names")
    mysql.run(
        "update orders set total = 0 where id < 50",
        "delete from orders where id % 7 = 0",
        "update orders set id = id + 1000 where id between 100 and 120",
        "update names set name = 'A'",
        "delete from bare where n = 1 limit 1",
        "update bare set n = 2 where n is null",
        *("begin", "delete from orders", "rollback"),
        *("begin", "insert into names values ('b', 2)", "savepoint s", "delete from names", "rollback to s", "commit"),
        "create table later (primary key (id)) select id from orders",
    )
    copies = mysql.copies_of("orders"), mysql.copies_of("bare")
    mysql.sync_and_compare("orders", "names", "later")
    assert sorted(row["n"] for row in mysql.lake_rows("bare")) == [1, 1, 2, 5]
    assert (mysql.copies_of("orders"), mysql.copies_of("bare")) == copies
    mysql.run("truncate orders", "insert into orders values (1, 1, 'a')")
    mysql.sync_and_compare("orders")
    mysql.project.run("audit", "db")


@pytest.mark.parametrize("key", ["int", "varchar(20) collate utf8mb4_0900_ai_ci", "varchar(20) charset latin1"])
def test_only_the_server_compares_a_chunks_bounds(mysql, key):
    value = "n - 1000" if key == "int" else "concat(elt(n % 5 + 1, 'é', 'Z', 'a', '''', 'E'), n)"
    mysql.run(f"create table t (k {key} primary key)", f"insert into t select {value} from {numbers(3000)}")
    mysql.define(max_commit_size="32KiB")
    report = mysql.project.json("run", "--once")["flows"][mysql.member("t")]
    assert report["read"] == 3000 and report["commits"] > 3
    mysql.assert_equal("t")


# Each type with a value, and what the lake has for it.
VALUES = [
    ("tinyint(1)", "5", 5),
    ("tinyint", "-128", -128),
    ("year", "2155", 2155),
    ("mediumint unsigned", "16777215", 2**24 - 1),
    ("mediumint", "-8388608", -(2**23)),
    ("int unsigned zerofill", "7", 7),
    ("bigint unsigned", "18446744073709551615", D(2**64 - 1)),
    ("bigint", "-9223372036854775808", -(2**63)),
    ("float", "1.2345678", 1.2345677614212036),
    ("double", "0.1e0 + 0.2e0", 0.30000000000000004),
    ("decimal(20,10)", "-1234567890.0000000001", D("-1234567890.0000000001")),
    ("decimal(5,5)", "-0.00001", D("-0.00001")),
    ("decimal(65,30)", "-1.5", "-1." + "5".ljust(30, "0")),
    ("bit(9)", "b'100000001'", 257),
    ("bit(64)", "0xffffffffffffffff", D(2**64 - 1)),
    ("date", "'1000-01-02'", datetime.date(1000, 1, 2)),
    ("datetime(3)", "'9999-12-31 23:59:59.999'", datetime.datetime(9999, 12, 31, 23, 59, 59, 999000)),
    ("timestamp(6)", "'2026-02-03 04:05:06.000007'", datetime.datetime(2026, 2, 2, 22, 35, 6, 7, datetime.UTC)),
    ("time", "'-838:59:59'", "-838:59:59"),
    ("time(1)", "'-00:00:00.1'", "-00:00:00.1"),
    ("time(4)", "'-01:02:03.0405'", "-01:02:03.0405"),
    ("time(6)", "'100:00:00.000001'", "100:00:00.000001"),
    ("enum('a', 'é€')", "'é€'", "é€"),
    ("enum('a')", "'no label'", ""),
    ("set('a', 'b', 'c')", "'c,a'", "a,c"),
    ("char(100)", "'é '", "é"),
    ("varchar(5) charset latin1", "_latin1 x'8081e9'", "€\x81é"),
    ("text charset utf16", "'a😀'", "a😀"),
    ("varchar(300) charset cp1251", "'да'", "да"),
    ("binary(4)", "x'0100'", b"\1\0\0\0"),
    ("longblob", "x'00ff'", b"\0\xff"),
    ("point", "point(0, 0)", b"\0\0\0\0\1\1" + bytes(19)),
    ("json", r"""'{"b": [1, 2.5, null], "a": "é\\n"}'""", r'{"a": "é\n", "b": [1, 2.5, null]}'),
]


def test_copy_and_stream_give_equal_values(mysql):
    columns = ", ".join(f"c{number} {kind}" for number, (kind, _, _) in enumerate(VALUES))
    session = "set sql_mode = '', time_zone = '+05:30'"
    insert = "insert into t values (?, " + ", ".join(written for _, written, _ in VALUES) + ")"
    mysql.run(f"create table t (id int primary key, {columns})", session, insert.replace("?", "1"))
    mysql.project.sync()
    copies = mysql.copies_of("t")
    mysql.run(session, insert.replace("?", "2"), "insert into t (id) values (3)")
    mysql.project.sync()
    expected = {f"c{number}": value for number, (_, _, value) in enumerate(VALUES)}
    rows = sorted(mysql.lake_rows("t"), key=lambda row: row["id"])
    for row, values in zip(rows, (expected, expected, dict.fromkeys(expected)), strict=True):
        assert row == {"id": row["id"]} | values
    assert mysql.copies_of("t") == copies and mysql.rescued("t") == {}


def random_json(chance, depth=0):
    kind = chance.randrange(7 if depth < 3 else 5)
    if kind == 5:
        return [random_json(chance, depth + 1) for _ in range(chance.randrange(4))]
    if kind == 6:
        return {chance.choice('ab"é') * chance.randrange(3): random_json(chance, depth + 1) for _ in range(3)}
    return [
        chance.choice([None, True, False]),
        chance.choice([-1, 1]) * chance.getrandbits(chance.randrange(1, 64)),
        round(chance.uniform(-10, 10), chance.randrange(17)) * 10.0 ** chance.randrange(-20, 21),
        "".join(chance.choices('a"\\/\n\x01\x7fé😀', k=chance.randrange(200))),
        2**64 - 1,
    ][kind]


def test_json_in_the_binlog_is_the_text_that_the_server_prints(mysql):
    mysql.run("create table t (id int auto_increment primary key, j json)")
    mysql.project.sync()
    chance = random.Random(21)
    documents = [*(random_json(chance) for _ in range(1500)), {"long": "x" * 70000, "n": [70000, -70000]}]
    typed = [
        "1.50",
        "date '2026-01-02'",
        "timestamp '2026-01-02 03:04:05.6'",
        "time '-01:02:03'",
        "x'00ff'",
        "binary repeat('a', 100)",
    ]
    rows = [f"(convert(x'{json.dumps(each).encode().hex()}' using utf8mb4))" for each in documents]
    mysql.run("insert into t (j) values " + ", ".join([*rows, *(f"(json_array({each}))" for each in typed)]))
    mysql.sync_and_compare("t")
    assert mysql.copies_of("t") == set()


def test_dates_that_do_not_exist_are_rescued(mysql):
    insert = "insert into t values (?, '0000-00-00', '2020-00-31 01:02:03.45', 0)"
    mysql.run("create table t (id int primary key, a date, b datetime(2), c timestamp)")
    for row in "12":
        mysql.run("set sql_mode = ''", insert.replace("?", row))
        mysql.project.sync()
    texts = {"a": "0000-00-00", "b": "2020-00-31 01:02:03.45", "c": "0000-00-00 00:00:00"}
    assert mysql.rescued("t") == {1: texts, 2: texts}
    assert as_multiset(mysql.lake_rows("t")) == as_multiset([{"id": n} | dict.fromkeys(texts) for n in (1, 2)])


# In this order, on one table. Each says whether the table must be copied again.
CHANGES = [
    ("alter table t add plain text", False),
    ("create index by_v on t (v); alter table t drop index by_v; create index twice on t ((v * 2))", False),
    ("alter table t add middle int default 7 after id", True),
    ("alter table t add brief varchar(5) default 'x' null; alter table t alter brief set default 'y'", True),
    ("alter table t add computed int as (v + 1)", True),
    ("alter table t drop middle, add middle int after id", True),
    ("/* a tool */ alter table `t` modify plain int", True),
    ("alter table t rename column plain to renamed", True),
    ("create table ghost like t; insert into ghost (id) select id from t; rename table t to old, ghost to t", True),
    ("alter table t partition by hash (id) partitions 2; alter table t truncate partition p0", True),
]


def test_a_table_equals_its_source_after_each_kind_of_ddl(mysql):
    mysql.run(*TABLE)
    mysql.project.sync()
    for number, (change, is_copied) in enumerate(CHANGES):
        before = mysql.copies_of("t")
        insert = f"insert ignore into t (id, v) values (?{number}, 1)"
        mysql.run(insert.replace("?", "1"), *change.split("; "), insert.replace("?", "2"))
        mysql.sync_and_compare("t")
        assert (mysql.copies_of("t") != before) == is_copied, change
        mysql.run(f"update t set v = v + 1 where id = 2{number}")
        assert "copied again" not in mysql.sync_and_compare("t")


def test_a_compressed_transaction_is_applied(mysql):
    mysql.run(*TABLE)
    mysql.project.sync()
    copies = mysql.copies_of("t")
    mysql.run(
        "set binlog_transaction_compression = on",
        f"insert into t select n + 2, 0 from {numbers(3000)}",
        "delete from t where id > 2000",
    )
    assert "Transaction_payload" in str(mysql.run(f"show binlog events in '{mysql.value('show binary log status')}'"))
    mysql.sync_and_compare("t")
    assert mysql.copies_of("t") == copies


UNCLEAR = {
    "`binlog_row_image` must stay FULL": ["set binlog_row_image = minimal", "update t set v = 2"],
    "`binlog_row_value_options` empty": [
        "set binlog_row_value_options = partial_json",
        "update t set j = json_set(j, '$.a', 2)",
    ],
    "`binlog_format` must stay ROW": ["set binlog_format = statement", "update t set v = v + 5"],
    "an XA transaction": ["xa start 'x'", "update t set v = 3", "xa end 'x'", "xa commit 'x' one phase"],
}


@pytest.mark.parametrize("words", UNCLEAR)
def test_what_the_binlog_does_not_spell_out_is_named_and_copied(mysql, words):
    mysql.run("create table t (id int primary key, v int, j json)")
    mysql.run("insert into t values (1, 1, json_object('a', 1, 'b', repeat('x', 500)))")
    mysql.project.sync()
    mysql.run(*UNCLEAR[words])
    assert words in mysql.sync_and_compare("t")


def test_a_prepared_transaction_counts_only_if_it_commits(mysql):
    mysql.run(*TABLE)
    mysql.project.sync()
    for outcome in ("rollback", "commit"):
        mysql.run("xa start 'x'", "insert into t values (2, 2)", "xa end 'x'", "xa prepare 'x'")
        mysql.sync_and_compare("t")
        mysql.run(f"xa {outcome} 'x'")
        mysql.sync_and_compare("t")


def test_a_cascade_is_followed_or_named(mysql):
    child = "create table child (id int primary key, foreign key (id) references t (id) on delete cascade)"
    mysql.run(*TABLE, child, "insert into child values (1)")
    is_named = f"{mysql.name}.child will miss the changes that cascade" in mysql.project.run("check", "--connect")
    mysql.project.sync()
    mysql.run("delete from t")
    mysql.project.sync()
    assert is_named == (mysql.lake_rows("child") != []) == (mysql.version() < 9)


def test_the_checkpoint_moves_while_idle_and_a_purged_binlog_is_named(mysql):
    def purge():
        mysql.run("flush binary logs")
        # The server keeps a file while a connection that has ended still seems to read it.
        last = mysql.value("show binary log status")
        wait_until(lambda: len(mysql.run(f"purge binary logs to '{last}'", "show binary logs")) == 1)

    mysql.run(*TABLE)
    mysql.project.sync()
    mysql.run(f"create database {mysql.name}_other", f"drop database {mysql.name}_other")
    mysql.project.sync()
    purge()
    mysql.run("insert into t values (2, 2)")
    mysql.sync_and_compare("t")
    mysql.run("insert into t values (3, 3)")
    purge()
    assert "MySQL has purged a part of its binlog" in mysql.project.sync(status=1)
    assert len(mysql.lake_rows("t")) == 2
    mysql.project.run("reset", "db", "--yes")
    mysql.sync_and_compare("t")
    mysql.run("reset binary logs and gtids")
    assert "the server lacks transactions that the lake has" in mysql.project.sync(status=1)


def test_check_names_each_missing_setting_and_right_with_sql_that_grants_it(mysql):
    user = sql_name("user")
    mysql.run(*TABLE, "create table bare (n int)", f"create user {user} identified by 'p@ss'")
    mysql.run(f"grant select on {mysql.name}.* to {user}", "set global binlog_row_metadata = minimal")
    mysql.define(url=mysql.url(f"{user}:p%40ss"))
    fixes = re.findall(r"run ((?:SET|GRANT) .*?)(?:\. Also|$)", mysql.project.run("check", "--connect", status=1), re.M)
    mysql.run(*fixes)
    assert [fix.split()[2] for fix in fixes] == ["binlog_row_metadata", "SLAVE,"]
    mysql.run(*re.findall(r"run (GRANT LOCK TABLES .*)", mysql.project.sync(status=1)))
    mysql.sync_and_compare("t", "bare")


def test_tls_is_verified(mysql, tmp_path):
    user = sql_name("user")
    certificate, key = self_signed(tmp_path)
    (tmp_path / "other").mkdir()
    mysql.run(*TABLE, f"create user {user} require ssl", f"grant all on *.* to {user}")
    mysql.run(
        f"set global ssl_ca = '{certificate}', ssl_cert = '{certificate}', ssl_key = '{key}'",
        "alter instance reload tls",
    )
    refusals = {"ssl-mode=DISABLED": "Access denied", f"ssl-ca={self_signed(tmp_path / 'other')[0]}": "TLS"}
    for parameters, words in refusals.items():
        mysql.define(url=f"{mysql.url(user)}?{parameters}")
        assert words in mysql.project.run("check", "--connect", status=1)
    trusted = tmp_path / "root+server.pem"  # Only in a form is a plus a space.
    trusted.write_bytes(certificate.read_bytes())
    mysql.define(url=f"{mysql.url(user)}?ssl-mode=VERIFY_IDENTITY&ssl-ca={trusted}")
    mysql.project.sync()
    mysql.run("insert into t values (2, 2)")
    mysql.sync_and_compare("t")


def test_a_server_without_tls_is_used_unless_tls_is_required(mysql):
    versions = mysql.value("select @@global.tls_version")
    mysql.run(*TABLE, "set global tls_version = ''", "alter instance reload tls no rollback on error")
    try:
        mysql.sync_and_compare("t")
        mysql.define(url=f"{mysql.url()}?ssl-mode=REQUIRED")
        assert "TLS" in mysql.project.sync(status=1)
    finally:
        mysql.run(f"set global tls_version = '{versions}'", "alter instance reload tls no rollback on error")
