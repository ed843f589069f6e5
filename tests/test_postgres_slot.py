"""What following PostgreSQL asks of it and does to it: rights, the publication, the slot and its WAL."""

import re
import shutil
import signal
import socket

import pytest

from tests.support.api import Api
from tests.support.project import wait_until
from tests.support.receiver import receiving
from tests.support.settings import sql_name
from tests.support.tls import self_signed

TABLE = ("create table t (id int primary key)", "insert into t values (1)")


def published(pg):
    return {row["tablename"] for row in pg.run("select tablename from pg_publication_tables")}


def test_a_table_that_publishing_would_harm_is_left_out(pg):
    pg.run(
        *TABLE,
        "create table bare (n int)",
        "create table nobody (n int primary key)",
        "alter table nobody replica identity nothing",
        "create unlogged table scratch (n int primary key)",
        "create table parts (n int) partition by list (n)",
        "alter table parts replica identity full",
    )
    for output in (pg.project.run("check", "--connect"), pg.sync_and_compare("t")):
        assert set(re.findall(r"public\.(\w+) is left out", output)) == {"bare", "nobody", "scratch", "parts"}
    assert published(pg) == {"t"}
    assert not pg.value("select puballtables from pg_publication")
    pg.run("insert into bare values (1)", "update bare set n = 2")

    pg.run("alter table t drop constraint t_pkey")
    assert "public.t is no longer followed" in pg.project.sync(status=1)
    pg.run("update t set id = 5", "alter table t add primary key (id)")
    pg.sync_and_compare("t")


def test_a_new_table_that_is_locked_holds_up_no_other(pg):
    pg.run(*TABLE)
    pg.project.sync()
    pg.run("create table busy (id int primary key)", "insert into busy values (1)", "insert into t values (2)")
    with pg.session() as other:
        other("begin; lock busy in share update exclusive mode")
        assert "public.busy is left out, because another session has locked it" in pg.sync_and_compare("t")
    pg.sync_and_compare("busy")


def test_check_names_each_missing_right_with_sql_that_grants_it(pg):
    user, owner = (sql_name(kind) for kind in ("user", "owner"))
    pg.run(*TABLE, f"create role {user} login", f"create role {owner}", f"alter table t owner to {owner}")
    pg.run("alter table t enable row level security", "alter table t force row level security")
    pg.define(url=pg.url(user))
    said = []
    for status in (1, 0, 0, 0):
        output = pg.project.run("check", "--connect", status=status)
        fixes = re.findall(r"run ((?:ALTER|GRANT) .*?)(?:\. Also|, or |$)", output, re.M)
        said += [fix.split()[:2] for fix in fixes]
        pg.run(*fixes)
    assert said == [["ALTER", "ROLE"], ["GRANT", "CREATE"], ["GRANT", "USAGE"], ["ALTER", "ROLE"], ["GRANT", owner]]
    assert pg.project.run("check", "--connect") == "ok: 1 flow\n"
    assert not pg.slots() and not published(pg)
    pg.project.sync()
    pg.run("insert into t values (2)")
    pg.sync_and_compare("t")


def test_a_given_slot_and_publication_are_used_and_not_changed(pg):
    pg.run(*TABLE, "create table u (id int primary key)")
    pg.define(source={"slot": pg.name, "publication": "mine"})
    assert "pg_create_logical_replication_slot" in pg.project.sync(status=1)
    pg.run("create publication mine for table t", f"select pg_create_logical_replication_slot('{pg.name}', 'pgoutput')")
    assert 'ALTER PUBLICATION "mine" ADD TABLE ONLY "public"."u"' in pg.sync_and_compare("t")
    pg.run("insert into t values (2)")
    pg.sync_and_compare("t")
    assert ([slot["slot_name"] for slot in pg.slots()], published(pg)) == ([pg.name], {"t"})
    pg.project.run("drop-slot", "db", "--yes")
    assert (pg.slots(), published(pg)) == ([], {"t"})


def test_the_slot_moves_on_while_only_others_write(pg):
    pg.run(*TABLE)
    pg.project.sync()
    pg.server.run(f"create table {pg.name} as select generate_series(1, 20000); drop table {pg.name}")
    written = pg.value("select pg_current_wal_lsn()")
    pg.project.sync()
    assert pg.value(f"select confirmed_flush_lsn >= '{written}' from pg_replication_slots")
    if pg.version() >= 17:
        assert pg.slots()[0]["failover"]


def lose_wal(pg):
    def is_lost():
        pg.run("select pg_logical_emit_message(false, '', '')", "select pg_switch_wal()", "checkpoint")
        return pg.slots()[0]["wal_status"] == "lost"

    pg.run("alter system set max_slot_wal_keep_size = 0", "select pg_reload_conf()")
    try:
        wait_until(is_lost)
    finally:
        pg.run("alter system reset max_slot_wal_keep_size", "select pg_reload_conf()")


GAPS = {
    "has gone": lambda pg: pg.run("select pg_drop_replication_slot(slot_name) from pg_replication_slots"),
    "ahead of the lake": lambda pg: pg.run(
        "select pg_replication_slot_advance(slot_name, pg_current_wal_lsn()) from pg_replication_slots"
    ),
    "has given up the slot": lose_wal,
    "the publication": lambda pg: pg.run(f"drop publication {pg.value('select pubname from pg_publication')}"),
}


@pytest.mark.parametrize("words", GAPS)
def test_a_gap_is_named_and_a_reset_copies_again(pg, words):
    pg.run(*TABLE)
    pg.project.sync()
    pg.run("insert into t values (2)")
    wait_until(lambda: not pg.slots()[0]["active"])
    GAPS[words](pg)
    slots = len(pg.slots())
    output = pg.project.sync(status=1)
    assert words in output and "`freshet reset db --yes`" in output
    assert (pg.lake_rows("t"), len(pg.slots())) == ([{"id": 1}], slots)
    pg.project.run("reset", "db", "--yes")
    pg.run("insert into t values (3)")
    pg.sync_and_compare("t")


def test_a_restored_server_is_named(pg):
    pg.run(*TABLE)
    pg.project.sync()
    data, backup = pg.server.data, pg.server.data.with_name("backup")
    with pg.server.process.stopped(signal.SIGINT):
        shutil.copytree(data, backup)
    pg.run("insert into t select generate_series(2, 5000)")
    pg.project.sync()
    with pg.server.process.stopped(signal.SIGINT):
        owner = data.stat().st_uid
        shutil.rmtree(data)
        for path in (backup, *backup.rglob("*")):
            shutil.chown(path, owner)
        backup.rename(data)
    assert "restored to an earlier state" in pg.project.sync(status=1)
    pg.project.run("reset", "db", "--yes")
    pg.sync_and_compare("t")


def test_a_promoted_server_is_followed_on_its_new_timeline(pg):
    pg.run(*TABLE)
    pg.project.sync()
    with pg.server.process.stopped(signal.SIGINT):
        (pg.server.data / "standby.signal").touch()
    assert "it is a standby" in pg.project.sync(status=1)
    pg.run("select pg_promote()", "insert into t values (2)")
    pg.sync_and_compare("t")


def test_an_idle_family_neither_holds_up_a_shutdown_nor_misses_what_follows(pg):
    pg.run(*TABLE)
    pg.define(every="1h")
    pg.project.sync()
    pg.run("insert into t values (2)")
    with pg.project.serving():
        pg.await_equal("t")
        pg.run("insert into t select generate_series(3, 1000)")
        with pg.server.process.stopped(signal.SIGINT):  # It waits for each stream to be read or closed.
            pass
        pg.project.run("sync", "db")
        pg.assert_equal("t")


def test_retained_wal_is_shown_and_its_holder_named(pg):
    pg.run(*TABLE)
    pg.project.sync()
    with receiving() as hook, pg.session() as writer:
        pg.define(every="200ms", alert={"retained_wal": "1MiB"}, sections={"notify": [{"webhook": hook.url}]})
        writer("begin; insert into t values (2)")
        pg.server.run(f"create table {pg.name} as select generate_series(1, 50000); drop table {pg.name}")
        with pg.project.serving() as server:
            api = Api(server)
            holder = f"the transaction of session {writer('select pg_backend_pid() as pid')[0]['pid']} "
            wait_until(lambda: holder in pg.project.run("why", "db"))
            assert api.get("flows/db")["retained_wal_bytes"] > 2**20
            assert re.search(r'freshet_flow_retained_wal_bytes{flow="db"} \d', api.send("GET", "/metrics")[1])
            assert "MiB of WAL kept" in pg.project.run("status")
            wait_until(lambda: [each["alert"] for each in hook.told()] == ["retained_wal"])
            writer("commit")
            pg.await_equal("t")


def test_pausing_and_removing_warn_of_the_slot_and_drop_slot_ends_it(pg):
    pg.run(*TABLE)
    pg.define(every="100ms")
    with pg.project.serving():
        pg.await_equal("t")
        pg.run("insert into t values (2)")
        pg.await_equal("t")
        slot = pg.slots()[0]["slot_name"]
        assert f"keeps all WAL for the slot '{slot}'" in pg.project.run("pause", "db")
        pg.project.configure()
        assert slot in pg.project.run("apply", "--dry-run")
        assert "--yes" in pg.project.run("drop-slot", "db", status=2) and pg.slots()
        pg.project.run("drop-slot", "db", "--yes")
        assert not pg.slots() and not pg.run("select 1 from pg_publication")


def test_tls_is_verified(pg, tmp_path):
    certificate, key = self_signed(tmp_path)
    for path in (certificate, key):
        shutil.chown(shutil.copy(path, pg.server.data), pg.server.data.stat().st_uid)
    settings = {"ssl_cert_file": certificate.name, "ssl_key_file": key.name, "ssl": "on"}
    pg.run(
        *TABLE, *(f"alter system set {name} = '{value}'" for name, value in settings.items()), "select pg_reload_conf()"
    )
    try:
        wait_until(lambda: pg.value("show ssl") == "on")
        (tmp_path / "other").mkdir()
        pg.define(url=f"{pg.url()}?sslmode=verify-full&sslrootcert={self_signed(tmp_path / 'other')[0]}")
        assert "certificate verify failed" in pg.project.run("check", "--connect", status=1)
        pg.define(url=f"{pg.url()}?sslmode=verify-full&sslrootcert={certificate}")
        pg.project.sync()
        pg.run("insert into t values (2)")
        pg.sync_and_compare("t")
    finally:
        pg.run("alter system reset ssl", "select pg_reload_conf()")


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
def test_a_database_that_hangs_is_an_error_without_its_password(project, scheme):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"{scheme}://someone:sesame@127.0.0.1:{silent.getsockname()[1]}/shop"
        output = project.run("ingest", url, "shop", status=1)
    assert "SQL: " in output and "sesame" not in output
