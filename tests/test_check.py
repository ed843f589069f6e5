"""Mistakes in freshet.yaml are found without data, and pointed at."""

import subprocess

import pytest

from tests.support.project import FRESHET
from tests.support.proxy import answering
from tests.support.tls import self_signed

HEAD = "flows:\n  orders:\n    from: {files: ./inbox}\n    to: {table: orders}\n"


def check(project, body, status=2):
    project.write_config(HEAD + "".join(f"    {line}\n" for line in body.splitlines()))
    return project.run("check", status=status)


def test_an_unknown_column_is_marked_with_a_suggestion(project):
    assert check(project, "schema: {amount: long}\ntransform:\n  - filter: 0 < amout") == (
        "error: freshet.yaml:7:21: flow 'orders': no column 'amout'\n"
        "      - filter: 0 < amout\n"
        "                    ^^^^^ did you mean 'amount'?\n"
    )


@pytest.mark.parametrize(
    ("body", "place", "words"),
    [
        ("evry: 1m", "5:5", "did you mean 'every'?"),
        ("every: 1m\nevery: 2m", "6:5", "given twice"),
        ("every: 5", "5:12", "not a duration"),
        ("on_invalid: quarantin", "5:17", "did you mean 'quarantine'?"),
        ("every: ${FRESHET_UNSET}", "5:12", "FRESHET_UNSET is not set"),
        ("columns:\n  a: strng", "6:10", "not a type"),
        ("columns: {total: decimal(12,2)}", "5:32", "ends this value at the comma"),
        ("transform:\n  - derive: {a: f(x, y)}", "6:24", "ends this value at the comma"),
        ("transform:\n  - filter: tag <> 'a #b'", "6:26", "starts a comment"),
        ('transform:\n  - filter: "order".total > 0', "6:", "written as a block"),
        ("transform:\n  - filtr: a", "6:9", "did you mean 'filter'?"),
        ("transform:\n  - filter: a\n    drop: b", "6:9", "exactly one key"),
        ("transform:\n  - filter: a = = 1", "6:21", "syntax error"),
        ("transform:\n  - filter: a = ", "6:19", "ends too early"),
        ("transform:\n  - sql: |\n      select a,\n        uper(b) from input", "8:13", 'Did you mean "upper"'),
        ("schema: {a: long}\nvalidate:\n  x: upper(a) = 'A'", "7:10", "No function matches"),
        ("schema: {a: long}\ntransform:\n  - explode: a", "7:18", "needs a list"),
        ("schema: {email: string}\ntransform:\n  - mask: {emial: hash}", "7:16", "did you mean 'email'?"),
        ("schema: missing.avsc", "5:13", "missing.avsc: No such file"),
    ],
)
def test_a_mistake_has_a_place_and_a_fix(project, body, place, words):
    output = check(project, body)
    assert f"freshet.yaml:{place}" in output and words in output


@pytest.mark.parametrize(
    "sql",
    [
        "select count(*) from input",
        "select a from input group by a",
        "select distinct a from input",
        "select * from input limit 5",
        "select a, row_number() over () from input",
        "select * from input using sample 10",
        "select * from input where a > (select min(a) from input)",
        "select * from (select a from input union select b from input)",
        "select x.a from input x join input y on x.a = y.b",
        "with few as (select * from input limit 1) select * from few",
    ],
)
def test_sql_that_depends_on_the_batch_is_refused(project, sql):
    assert "`aggregate:`" in check(project, f"transform:\n  - sql: {sql}")


@pytest.mark.parametrize(
    "step",
    [
        "sql: select * from input, read_text('FILE')",
        "sql: select * from input, 'FILE'",
        "filter: exists (from read_csv('FILE'))",
        "filter: exists (from query('from glob(''FILE'')'))",
        "sql: copy (select 1) to 'FILE.out'",
        "sql: select * from input; attach 'FILE.out'",
        "sql: load 'FILE'",
        "sql: set enable_external_access = true",
    ],
)
def test_sql_cannot_reach_files_or_extensions(project, step):
    private = project.folder / "private.csv"
    private.write_text("a\n1\n")
    output = check(project, f"transform:\n  - {step.replace('FILE', str(private))}")
    assert "only `input`" in output or "one SELECT" in output
    project.sync(status=2)
    assert not list(project.folder.glob("*.out"))


def test_the_engine_itself_is_locked(project):
    settings = ["enable_external_access", "autoload_known_extensions", "lock_configuration", "TimeZone"]
    project.configure(transform=[{"derive": {name: f"current_setting('{name}')" for name in settings}}, {"drop": "id"}])
    project.put("a.jsonl", [{"id": 1}])
    project.sync()
    assert list(project.rows()[0].values()) == [False, False, True, "UTC"]


def test_an_inferred_flow_is_checked_against_what_it_has_learned(project):
    body = "transform:\n  - filter: amout is null\n  - sql: select *, unnest(items).n as n from input"
    assert "warning" not in check(project, body, status=0)
    assert sorted(path.name for path in project.folder.iterdir()) == ["freshet.yaml", "inbox"]
    project.put("a.jsonl", [{"amount": 1, "items": [{"n": 1}]}])
    project.sync()
    assert "did you mean 'amount'?" in check(project, body, status=0)


def test_it_says_that_payloads_are_not_masked(project):
    body = "transform:\n  - mask: {email: hash}"
    assert "payloads are not masked" in check(project, body, status=0)
    assert "masked" not in check(project, body + "\nquarantine: {payload: none}", status=0)


def test_a_line_with_a_secret_is_not_shown(project):
    output = check(project, "transform:\n  - mask: {email: {hash: {secret: hunter2, salt: 1}}}")
    assert "unknown key 'salt'" in output and "hunter2" not in output


def test_nor_is_a_line_under_a_key_for_secrets(project):
    tokens = "server:\n  tokens:\n# For the team.\n    admin: [hunter2hunter2hunter2hunter2, short]\n"
    headers = "connections:\n  c:\n    type: schema_registry\n    headers:\n      X-Api-Key: [hunter2]\n"
    for section in (tokens, headers):
        project.write_config("flows: {}\n" + section)
        output = project.run("check", status=2)
        assert "freshet.yaml:" in output and "hunter2" not in output


def test_a_line_with_a_web_address_is_not_shown(project):
    project.write_config("flows: {}\nnotify:\n  - {slak: 'https://hooks.example/hunter2'}\n")
    output = project.run("check", status=2)
    assert "freshet.yaml:3" in output and "hunter2" not in output


def test_two_flows_cannot_share_a_table(project):
    project.configure(others={"twin": {"from": {"files": "inbox"}, "to": {"table": "shop.events_quarantine"}}})
    (error,) = project.json("check", status=2)["errors"]
    assert "both write shop.events_quarantine" in error["message"] and error["line"] == 8


def test_preview_shows_each_step_and_writes_nothing(project):
    project.configure(
        transform=[{"filter": "id > 1"}, {"derive": {"twice": "id * 2"}}], validate={"small": "twice < 6"}
    )
    project.put("a.jsonl", [{"id": 1}, {"id": 2}, {"id": 3}])
    report = project.json("preview", "events")
    assert [(step["step"], step["count"]) for step in report["steps"]] == [
        ("source", 3),
        ("filter", 2),
        ("derive", 2),
        ("validate", 1),
    ]
    assert report["steps"][-1]["rows"] == [{"id": 2, "twice": 4}]
    assert report["invalid"][0]["position"] == "inbox/a.jsonl:3"
    assert "== derive: 2 rows\nid    twice\nlong  long\n2     4\n3     6\n" in project.run("preview", "events")
    assert sorted(path.name for path in project.folder.iterdir()) == ["freshet.yaml", "inbox"]


def test_a_connections_address_has_no_part_of_its_password(project):
    url = "host=127.0.0.1 port=1 password=hunter2://x"
    project.configure(connections={"db": {"type": "postgres", "url": url}})
    shown = project.start("connections", "--json", stdout=subprocess.PIPE).communicate()[0]
    assert "host=127.0.0.1 port=1" in shown and "hunter2" not in shown


def test_a_relative_ca_file_is_in_the_projects_folder(project):
    certificate, key = self_signed(project.folder)
    with answering(lambda request: (200, b"[]"), (certificate, key)) as registry:
        connection = {"type": "schema_registry", "url": registry.url, "ca_file": certificate.name}
        project.configure(connections={"schemas": connection})
        command = [FRESHET, "-C", project.folder, "connections"]
        subprocess.run(command, cwd=project.folder.parent, env=project.environment, capture_output=True, check=False)
        assert registry.requests
