"""`freshet erase`."""

import io

import fastavro
import pyarrow
import pyarrow.parquet
import pytest

from tests.support.crashes import run_killed_first
from tests.support.pipelines import define, keyed, lookup, reader, source, table_values
from tests.support.readers import assert_everywhere
from tests.support.repairs import feed, foreign_table, moment, rewind
from tests.support.settings import MIRRORED
from tests.support.targets import PostgresTarget

# It is the least value of its column, so that bounds have it too.
SECRET = "ada@example.org"


def person(number, email=None, **more):
    return {"id": number, "email": email or f"p{number}@example.org", **more}


def decompressed(path):
    content = path.read_bytes()
    if content.startswith(b"PAR1"):
        return content + repr(pyarrow.parquet.read_table(path, partitioning=None).to_pylist()).encode()
    if content.startswith(b"Obj\x01"):
        return content + repr(list(fastavro.reader(io.BytesIO(content)))).encode()
    return content


def files_with_secret(project):
    files = (path for path in project.folder.rglob("*") if path.is_file() and project.inbox not in path.parents)
    return [str(path.relative_to(project.folder)) for path in files if SECRET.encode() in decompressed(path)]


def erase(project, flow="events"):
    assert files_with_secret(project)
    output = project.run("erase", flow, f"email={SECRET}", "--yes")
    assert SECRET not in output
    return output


def test_no_file_holds_the_value_and_it_stays_out(project):
    flows = {
        "events": source("events") | {"to": {"table": "shop.events", **MIRRORED}},
        "copy": reader("copy", "events"),
        "renamed": reader("renamed", "copy", transform=[{"rename": {"email": "mail"}}]),
        "sums": reader("sums", "renamed", aggregate="select mail, count(*) as n from input group by mail"),
        "total": reader(
            "total", "events", aggregate="select count(distinct email) as n, min(email) as least from input"
        ),
        "last": reader("last", "sums"),
        "people": lookup("events", "id", "select id, max(email) as mail from input group by id"),
        "joined": reader("joined", "copy", join={"who": {"lookup": "people", "using": "id"}}),
    }
    define(project, flows)
    feed(project, [person(0), person(1, SECRET), f'{{"email": "{SECRET}" oops', "oops"])
    project.run("table", "savepoint", "shop.events", "early")
    when = moment()
    feed(project, [person(2, SECRET), person(3)])
    project.run("table", "compact", "shop.events")
    assert "again, with today's matches" in project.run("erase", "events", f"email={SECRET}", status=2)

    def assert_erased(ids):
        assert files_with_secret(project) == []
        assert_everywhere(project, [person(number) for number in ids])
        assert [project.ids(name=f"shop.{name}") for name in ("copy", "renamed", "joined")] == [ids] * 3
        assert table_values(project, "last", "mail n") == [(person(number)["email"], 1) for number in ids]
        assert table_values(project, "total", "n least") == [(len(ids), "p0@example.org")]
        assert [row["payload"] for row in project.quarantined()] == [b"oops"]
        for flow in flows:
            project.audit(flow)

    with project.serving():
        output = erase(project)
    assert output.count("not reached") == 1 and "copy: erased 2 rows" in output and "early" in output
    assert_erased([0, 3])
    feed(project, [person(4, SECRET), person(5), f"{SECRET},late"])
    assert_erased([0, 3, 5])
    rewind(project, when)
    assert_erased([0, 3, 5])
    project.run("reset", "events", "--cascade", "--yes")
    assert_erased([0, 3, 5])


@pytest.mark.parametrize("key", ["id", "email"])
def test_replaced_rows_deleted_keys_and_followers(project, key):
    flows = {
        "events": keyed("events", {"key": key, "order_by": "n"}, columns={"gone": "boolean"}),
        "copy": reader("copy", "events"),
        "sums": reader("sums", "copy", aggregate="select max(n) as most, min(email) as least from input"),
    }
    define(project, flows)
    feed(project, [person(0, n=0), person(1, SECRET, n=1), person(2, n=0)])
    feed(project, [person(1, SECRET, n=2, gone=True), person(2, n=5, gone=True)])
    feed(project, [person(1, SECRET, n=3)])
    run_killed_first(project, "erase", "events", f"email={SECRET}", "--yes")
    assert files_with_secret(project) == []
    feed(project, [person(2, n=1), person(3, n=1)])
    assert project.ids() == project.ids(name="shop.copy") == [0, 3]
    assert table_values(project, "sums", "most least") == [(1, "p0@example.org")]
    for flow in flows:
        project.audit(flow)


def test_a_quarantined_record_goes_if_it_spells_the_value_with_escapes(project):
    spelled = ['{"email": "jos\\u00e9@example.org", oops', '{"email": "\\ud83d\\ude00\\/x", oops']
    project.feed([person(0), *spelled, '{"email": "\\u00e9 \\q \\u12", oops'])
    project.run("erase", "events", "email=josé@example.org", "email=😀/x", "--yes")
    assert [row["line"] for row in project.quarantined()] == [4]


def test_a_short_value_goes_after_letters_whose_small_forms_are_of_another_size(project):
    project.feed(
        [person(0), '{"city": "İİİzmir", "ID": 1, oops', '{"city": "ȺȺȺ", "id": 1, oops', '{"n": 1, "id": 2, oops']
    )
    project.run("erase", "events", "id=1", "--yes")
    assert [row["line"] for row in project.quarantined()] == [4]


def test_many_values_come_from_a_file_and_short_ones_need_their_column(project):
    project.feed([*map(person, range(5)), '{"id": 1, oops', '{"id": 7, "n": 1, oops'])
    (project.folder / "list.txt").write_bytes(b"\xef\xbb\xbfID=1\r\n\r\nid = 2\r\nemail=p4@example.org")
    assert "erased 3 rows" in project.run("erase", "events", "--from", "list.txt", "--yes")
    assert project.ids() == [0, 3] and [row["payload"] for row in project.quarantined()] == [b'{"id": 7, "n": 1, oops']
    assert "did you mean 'email'" in project.run("erase", "events", "emial=x", "--yes", status=1)
    assert "not COLUMN=VALUE" in project.run("erase", "events", "x", "--yes", status=2)


def test_what_it_cannot_reach_is_listed(project):
    flows = {
        "events": keyed("events", columns={"gone": "boolean"}),
        "history": reader("history", "events", {"key": "id", "mode": "history"}),
        "out": {"from": {"flow": "events", "changes": True}, "to": {"files": "./out"}},
        "slow": reader("slow", "events"),
    }
    define(project, flows)
    feed(project, [person(0), person(1, SECRET)])
    project.run("pause", "slow")
    output = erase(project)
    for unreached in ("history: not reached: its state", "out: not reached: its target", "a reader has yet to read"):
        assert unreached in output
    assert project.ids() == project.ids(name="shop.history") == project.ids(name="shop.slow") == [0]


def test_an_aggregate_of_a_source_is_made_again(project):
    define(project, {"events": source("events", aggregate="select count(*) as n, min(email) as least from input")})
    feed(project, [person(0), person(1, SECRET)])
    erase(project)
    assert files_with_secret(project) == [] and project.rows() == [{"n": 1, "least": "p0@example.org"}]


def test_a_familys_log(project):
    define(project, {"events": source("events", route="kind") | {"to": {"table": "shop.{route}"}}})
    feed(project, [person(0, kind="a"), person(1, SECRET, kind="a"), person(2, kind="b")])
    erase(project, "events.a")
    assert files_with_secret(project) == []
    feed(project, [person(3, kind="a")])
    assert project.ids(name="shop.a") == [0, 3]


def test_an_adopted_tables_files_go_wherever_they_lie(project):
    table = foreign_table(project, pyarrow.Table.from_pylist([person(0)]))
    lent = project.folder / "elsewhere.parquet"
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([person(1, SECRET), person(2)]), lent)
    table.add_files([str(lent)])
    project.run("table", "adopt", "shop.events")
    erase(project)
    assert files_with_secret(project) == [] and project.ids() == [0, 2]
    project.audit()


def test_a_databases_row_stays_out_though_it_changes(project, pg):
    pg.run("create table t (id int primary key, email text)", "insert into t values (0, 'p0@example.org')")
    project.sync()
    pg.run(f"insert into t values (1, '{SECRET}')")
    project.sync()
    erase(project, pg.member("t"))
    assert files_with_secret(project) == []
    pg.run("update t set id = id + 10")
    project.sync()
    assert project.ids(name="shop.t") == [10]
    project.run("reset", pg.member("t"), "--yes")
    assert project.ids(name="shop.t") == [10]


@pytest.mark.xdist_group("postgres")
def test_a_target_with_a_key_gets_deletes(project, postgres):
    target = PostgresTarget(postgres)
    define(project, {"events": source("events") | {"to": target.to | {"key": "id"}}}, connections=target.connections)
    feed(project, [person(0), person(1, SECRET)])
    erase(project)
    assert files_with_secret(project) == [] and target.rows() == [person(0)]
