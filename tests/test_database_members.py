"""A database's members as ordinary flows, and `freshet ingest` of a database."""

import hashlib
import subprocess

import pytest

from tests.support.databases import as_multiset, large
from tests.support.pipelines import reader, values
from tests.support.project import wait_until
from tests.support.readers import assert_everywhere
from tests.support.settings import lake_in
from tools.servers.minio import running_minio

USERS = (
    "create table users (id int primary key, email text, secret text, age int)",
    "insert into users values (1, 'a@example.com', 'copied-secret', 30), (2, 'b@example.com', null, 40)",
)


def test_a_dropped_column_is_never_stored_and_a_masked_one_lands_masked(pg):
    pg.run(*USERS)
    steps = [{"mask": {"email": "hash"}}, {"drop": ["secret"]}, {"rename": {"id": "user_id"}}]
    pg.define(members={"public.users": {"transform": steps}})
    pg.project.sync()
    pg.run("insert into users values (3, 'c@example.com', 'streamed-secret', 50)", "delete from users where id = 2")
    pg.project.sync()
    hashed = {n: hashlib.sha256(f"{letter}@example.com".encode()).hexdigest() for n, letter in ((1, "a"), (3, "c"))}
    expected = [{"user_id": 1, "email": hashed[1], "age": 30}, {"user_id": 3, "email": hashed[3], "age": 50}]
    assert as_multiset(pg.lake_rows("users")) == as_multiset(expected)
    stored = b"".join(path.read_bytes() for path in pg.project.folder.rglob("*") if path.is_file())
    assert b"c@example.com" in stored  # In the log, which is not compressed.
    assert b"-secret" not in stored

    pg.define(members={"public.users": {"transform": steps[2:]}})
    pg.project.sync()
    assert {row["secret"] for row in pg.lake_rows("users")} == {"copied-secret", "streamed-secret"}


def test_an_invalid_row_fails_its_member_or_is_quarantined_until_a_reset(pg):
    pg.run(*USERS)
    pg.define(validate={"young": "age < 35"})
    assert "young" in pg.project.sync(status=1)
    pg.define(validate={"young": "age < 35"}, on_invalid="quarantine")
    assert "1 quarantined" in pg.project.sync()
    pg.define()
    assert "`freshet reset db.public.users --yes`" in pg.project.run("quarantine", "retry", "db", status=1)
    pg.project.run("reset", pg.member("users"), "--yes")
    pg.sync_and_compare("users")
    pg.project.run("quarantine", "retry", "db")


def test_a_family_works_with_its_lake_on_s3(pg, tmp_path):
    pg.run(*USERS)
    with running_minio(tmp_path) as s3:
        lake = lake_in(s3.create_bucket())
        pg.define(sections={"lake": lake}, connections={"cloud": s3.connection})
        pg.project.sync()
        # Too many rows for one message to a worker.
        pg.run("insert into users select n, md5(n::text), null, 1 from generate_series(3, 50000) n")
        pg.project.sync()
        assert values(pg.project, "select count(*), sum(age)::int from shop.users") == [(50000, 50068)]


def test_a_member_is_partitioned_and_mirrored(pg):
    pg.run(
        "create table events (id int primary key, kind text)", "insert into events values (1, 'a'), (2, 'b'), (3, 'b')"
    )
    pg.define(to={"table": "shop.{table}", "partition_by": ["kind"], "formats": ["iceberg", "delta", "hudi"]})
    pg.project.sync()
    pg.run("update events set kind = 'c' where id = 1", "delete from events where id = 2")
    pg.project.sync()
    assert_everywhere(pg.project, pg.run("select * from events"))


def test_readers_and_a_target_follow_a_member_through_a_new_copy(pg):
    pg.run(*USERS, "create schema out")
    total = reader("total", pg.member("users"), aggregate="select count(*) as n, sum(age) as years from input")
    target = {"to": {"postgres": "out.users", "connection": "source"}}
    pg.define(others={"total": total}, members={"public.users": target})
    for change, expected in {
        "select 1": (2, 70),
        "update users set age = 31 where id = 1; insert into users values (3, 'c', null, 5)": (3, 76),
        "delete from users where id = 2; alter table users alter age type int using age * 2": (2, 72),
        "truncate users; insert into users values (4, 'd', null, 1)": (1, 1),
    }.items():
        pg.run(change)
        pg.project.sync()
        assert values(pg.project, "select n, years::int from shop.total") == [expected]
        assert pg.run("select id, age from out.users order by id") == pg.run("select id, age from users order by id")


def test_a_history_goes_by_commit_time(pg):
    pg.run("create table t (id int primary key, v text)", "insert into t values (1, 'copied')")
    pg.define(to={"table": "shop.{table}", "mode": "history"})
    pg.project.sync()
    before = pg.value("select now()")
    pg.run(
        "begin; update t set v = 'unseen'; update t set v = 'second'; insert into t values (2, 'short'); commit",
        "delete from t where id = 2",
        "begin; truncate t; insert into t values (1, 'third'); commit",
    )
    after = pg.value("select now()")
    pg.project.sync()
    rows = sorted(pg.lake_rows("t"), key=lambda row: (row["id"], row["_valid_from"]))
    assert [row["v"] for row in rows] == ["copied", "second", "third", "short"]
    copied, second, third, short = rows
    assert copied["_valid_from"] < before < second["_valid_from"] == copied["_valid_to"] == short["_valid_from"]
    assert short["_valid_to"] < second["_valid_to"] <= third["_valid_from"] < after and third["_valid_to"] is None

    pg.run("alter table t add body text", f"update t set body = '{large(1)}'", "update t set v = 'fourth'")
    assert "REPLICA IDENTITY FULL" in pg.project.sync(status=1)
    pg.run("alter table t replica identity full")
    pg.project.sync()
    assert [(row["v"], row["body"]) for row in pg.lake_rows("t") if row["_valid_to"] is None] == [("fourth", large(1))]
    pg.run("alter table t alter v type int using 1")
    assert "`freshet reset db.public.t --yes --force`" in pg.project.sync(status=1)


TRANSFER = r"""
\set aid random(1, 20000)
\set delta random(1, 5000)
begin;
update pgbench_accounts set abalance = abalance + :delta where aid = :aid;
update pgbench_branches set bbalance = bbalance + :delta;
commit;
"""
BALANCE = """select (select sum(abalance) from "db.public.pgbench_accounts")::bigint as accounts,
                    (select sum(bbalance) from "db.public.pgbench_branches")::bigint as branches"""


def test_a_view_over_two_members_always_balances_under_pgbench(pg):
    pgbench = [pg.server.programs / "pgbench", pg.url()]
    subprocess.run([*pgbench, "--initialize", "--quiet"], check=True, capture_output=True)
    pg.run("delete from pgbench_accounts where aid > 20000", "vacuum pgbench_accounts")
    script = pg.project.folder / "transfer.sql"
    script.write_text(TRANSFER)
    inputs = [pg.member(f"pgbench_{name}") for name in ("accounts", "branches")]
    others = {
        "balance": reader("balance", inputs, view=BALANCE, every="100ms"),
        "seen": reader("seen", "balance", every="100ms"),
    }
    others["seen"]["from"]["changes"] = True
    pg.define(others=others, every="200ms", max_commit_size="512KiB")
    load = [*pgbench, "--no-vacuum", "--client=2", "--rate=200", "--time=300", f"--file={script}"]
    with subprocess.Popen(load, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as writers:
        try:
            with pg.project.serving() as server:
                wait_until(lambda: server.log.read_text().count("seen: ") >= 8, 180)
        finally:
            writers.terminate()
    wait_until(lambda: not pg.run("select 1 from pg_stat_activity where application_name = 'pgbench'"))
    pg.project.sync()
    seen = values(pg.project, "select distinct accounts, branches from shop.seen")
    assert len(seen) >= 8 and all(accounts == branches for accounts, branches in seen)
    assert max(seen)[0] == pg.value("select bbalance from pgbench_branches")


def test_one_run_fills_a_view_over_new_members(pg):
    pg.run(*USERS)
    pg.define(others={"n": reader("n", [pg.member("users")], view=f'select count(*) as n from "{pg.member("users")}"')})
    pg.project.sync()
    assert values(pg.project, "select n from shop.n") == [(2,)]
    assert "a@example.com" in pg.project.run("preview", "db")
    assert "email" in pg.project.run("inspect", pg.member("users"))


def test_schemas_exclusions_and_tables_that_want_one_name(pg):
    pg.run(
        "create schema other", *(f"create table {name} (id int primary key)" for name in ("t", "other.t", "skipped"))
    )
    pg.define(source={"postgres": ["public.*", "other.t"], "exclude": "*.skipped"})
    assert "'other.t' gets no member, because another flow writes shop.t" in pg.project.sync()
    pg.define(
        source={"postgres": "*.*", "exclude": "*.skipped"}, members={"other.*": {"to": {"table": "{schema}.{table}"}}}
    )
    pg.project.sync()
    assert {flow["table"] for flow in pg.project.json("status")["flows"][1:]} == {"shop.t", "other.t"}


MISTAKES = {
    "`to.table` needs {table}": {"to": {"table": "shop.all"}},
    "write a table with its schema": {"from": {"postgres": "orders"}},
    "the database gives the key": {"to": {"table": "shop.{table}", "key": ["id"]}},
    "aggregate in a flow that reads it": {"aggregate": "select count(*) as n from input"},
    "leave `route` out": {"route": "kind"},
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_in_a_family_is_named(project, words):
    family = {"from": {"postgres": "public.*"}, "to": {"table": "shop.{table}"}} | MISTAKES[words]
    project.configure(
        others={"db": family}, connections={"pg": {"type": "postgres", "url": "postgresql://127.0.0.1:1/x"}}
    )
    assert words in project.run("check", status=2)


def check_ingest(database):
    project = database.project
    (project.folder / "freshet.yaml").unlink()
    database.run(*USERS, "create table bare (n int)", "insert into bare values (1), (1)", "create table unused (n int)")
    assert "shop.users has 2 rows" in project.run("ingest", database.url(), "shop")
    database.assert_equal("users", "bare", "unused")
    database.run("delete from users where id = 1", "alter table bare add more int default 3")
    project.run("ingest", database.url(), "shop")
    database.assert_equal("users", "bare")
    project.put("a.jsonl", [{"id": 1}])
    project.run("ingest", "inbox", "taken.users")
    assert "filled from another source" in project.run("ingest", database.url(), "taken", status=1)


def test_ingest_copies_postgresql_leaves_no_slot_and_a_family_can_take_over(pg):
    check_ingest(pg)
    assert not pg.slots() and not pg.run("select 1 from pg_publication")
    pg.define()
    pg.run("delete from users")
    pg.sync_and_compare("users")


def test_ingest_copies_mysql(mysql):
    check_ingest(mysql)
