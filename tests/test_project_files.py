"""A project in several files, with defaults, variables and secret files."""

import json

import pytest

from tests.support.api import Api
from tests.support.pipelines import table_values
from tests.support.project import wait_until
from tests.support.settings import lake_in

MAIN = """\
include: [flows/*.yaml]
defaults:
  every: 7s
  from: {files: ./inbox}
  to: {key: id}
  transform:
    - derive: {place: "'${PLACE:-nowhere}'"}
"""
INCLUDED = """\
x-plain: &plain
  every: 8s
  to: {table: shop.never}
flows:
  a:  # kept
    to: {table: shop.a}
  b:
    <<: *plain
    to: {table: shop.b, key: null}
    transform:
      - filter: id > 0
"""


def write(project, name, text):
    (project.folder / name).parent.mkdir(exist_ok=True)
    (project.folder / ".draft").write_text(text)
    (project.folder / ".draft").replace(project.folder / name)


@pytest.fixture
def split_up(project):
    project.write_config(MAIN)
    write(project, "flows/shop.yaml", INCLUDED)
    project.put("1.jsonl", [{"id": 1}, {"id": 1}])
    return project


def test_included_flows_get_the_defaults_and_their_own_keys_win(split_up):
    split_up.sync()
    assert table_values(split_up, "a", "id place") == [(1, "nowhere")]
    assert table_values(split_up, "b", "id place") == [(1, None), (1, None)]
    assert [split_up.status(flow)["every_seconds"] for flow in "ab"] == [7, 8]
    split_up.environment["PLACE"] = "here"
    assert split_up.json("preview", "a")["steps"][-1]["rows"][0]["place"] == "here"


@pytest.mark.parametrize(
    ("name", "old", "new", "shown"),
    [
        ("flows/shop.yaml", "id > 0", "nonsense(id)", "flows/shop.yaml:11:17:"),
        ("flows/shop.yaml", "every: 8s", "every: soon", "flows/shop.yaml:2:10:"),
        ("flows/shop.yaml", "flows:", "lake: {}\nflows:", "flows/shop.yaml:4:1: an included file has only"),
        ("flows/shop.yaml", "*plain", "plain", "flows/shop.yaml:8:5: `<<` takes an alias"),
        ("freshet.yaml", "every: 7s", "evry: 7s", "freshet.yaml:3:3: flow 'a': unknown key 'evry'"),
        ("freshet.yaml", "*.yaml]", "*.yaml, more.yaml]", "freshet.yaml:1:25: there is no file more.yaml"),
        ("freshet.yaml", "defaults:", "flows: {a: {}}\ndefaults:", "is also defined at freshet.yaml:2"),
    ],
)
def test_an_error_names_its_own_file_and_line(split_up, name, old, new, shown):
    write(split_up, name, (split_up.folder / name).read_text().replace(old, new))
    assert shown in split_up.run("check", status=2)


def test_the_consoles_edits_go_to_the_file_that_has_the_flow(split_up):
    with split_up.serving() as server:
        api = Api(server)
        draft = api.get("flows/a/definition")
        wrong = draft | {"text": draft["text"] + "every: soon\n"}
        assert api.ask("PUT", "flows/a/definition", wrong)["errors"][0]["line"] == 2
        api.ask("PATCH", "flows/a", {"every": "9s"})
        assert api.get("flows/a")["every_seconds"] == 9
        write(split_up, "flows/more.yaml", "flows: {c: {to: {table: shop.c}}}")
        assert "added: c" in split_up.run("apply")
    assert split_up.read_config() == MAIN
    assert (split_up.folder / "flows/shop.yaml").read_text() == INCLUDED.replace(
        "shop.a}\n", "shop.a}\n    every: 9s\n"
    )


def test_another_configuration_is_chosen_with_f_and_does_not_reach_the_wrong_server(project):
    write(project, "other.yaml", "flows: {other: {from: {files: inbox}, to: {table: shop.other}}}")
    project.put("1.jsonl", [{"id": 1}])
    project.run("-f", "other.yaml", "run", "--once")
    assert project.ids(name="shop.other") == [1]
    assert "none.yaml" in project.run("check", "-f", "none.yaml", status=2)
    with project.serving():
        assert "add `-f freshet.yaml`" in project.run("-f", "other.yaml", "pause", "events", status=2)


def test_rotated_secret_files_take_effect_in_a_running_server(project):
    def token(letter):
        return letter * 20

    flow = {"from": {"files": "inbox"}, "to": {"table": "shop.events"}, "every": "50ms"}
    flow["transform"] = [{"mask": {"email": {"hash": {"secret": "${file:secrets/salt}"}}}}]
    project.write_config(
        json.dumps({"server": {"tokens": {"admin": "${file:secrets/token}"}}, "flows": {"events": flow}})
    )
    write(project, "secrets/salt", "first-salt\n")
    write(project, "secrets/token", token("a") + "\n")
    with project.serving() as server:

        def land(api, count):
            project.put(f"{count}.jsonl", [{"email": "a@example.com"}])
            wait_until(lambda: api.get("flows/events")["written"] == count)

        land(Api(server, token("a")), 1)
        write(project, "secrets/salt", "second-salt")
        write(project, "secrets/token", token("b"))
        wait_until(lambda: server.log.read_text().count("listening at " + server.address) == 2)
        assert Api(server, token("a")).send("GET", "flows")[0] == 401
        land(Api(server, token("b")), 2)
        write(project, "secrets/salt", "third-salt")
        wait_until(lambda: server.log.read_text().count("a secret file has changed") == 2)
        land(Api(server, token("b")), 3)
    assert len({row["email"] for row in project.rows()}) == 3 and "salt" not in server.log.read_text()


@pytest.mark.xdist_group("s3")
def test_the_lakes_key_can_be_rotated(project, s3):
    lake = lake_in(s3.create_bucket())
    project.configure(connections={"s": s3.connection | {"secret_key": "${file:key}"}}, lake=lake, every="50ms")
    write(project, "key", "a key that was revoked")
    project.put("1.jsonl", [{"id": 1}])
    with project.serving() as server:
        wait_until(lambda: "error" in server.log.read_text())
        write(project, "key", s3.connection["secret_key"])
        wait_until(lambda: "1 written" in server.log.read_text())


def test_check_without_secrets_passes_over_them_and_still_finds_mistakes(project):
    config = """\
control: ${file:/run/secrets/control}
lake: {path: "s3://${BUCKET}/lake", catalog: pg}
server: {tokens: {admin: "${TOKEN}"}}
connections:
  pg: {type: postgres, url: "postgresql://me:${PASSWORD}@db.invalid:${PORT}/shop"}
  broker: {type: kafka, servers: "${SERVERS}", properties: {security.protocol: "${PROTOCOL}"}}
  registry: {type: schema_registry, url: "${REGISTRY}"}
flows:
  events:
    from: {kafka: "${TOPIC}"}
    every: ${EVERY}
    transform:
      - filter: total > ${LEAST}
    to: {table: "${STAGE}.events"}
"""
    project.write_config(config)
    assert "cannot read /run/secrets/control" in project.run("check", status=2)
    assert project.run("check", "--no-secrets") == "ok: 1 flow\n"
    project.write_config(config.replace("total >", "nonsense(total) >"))
    assert project.json("check", "--no-secrets", status=2)["errors"][0]["line"] == 13
    assert not (project.folder / ".freshet").exists()


@pytest.mark.parametrize(
    ("words", "hint"),
    [(["stauts"], "'status'"), (["table", "lsit"], "'list'"), (["retry"], "'quarantine retry'"), (["zzz"], "--help")],
)
def test_an_unknown_command_suggests_the_nearest(project, words, hint):
    assert hint in project.run(*words, status=2)
