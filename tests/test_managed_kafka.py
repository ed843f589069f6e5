"""Kafka as the managed services have it: ACLs, tokens that expire, and elections."""

import base64
import itertools
import json
import random
import signal
import subprocess
import time
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AclBinding, AclBindingFilter

from tests.support.feeds import Topic
from tests.support.project import SLOWDOWN, numbered, wait_until
from tests.support.relay import relay_to
from tests.support.sign_in import documented_acls, oauth_server, sts_server
from tools.jars import JAVA, jars
from tools.servers.guarded_kafka import running_guarded_broker

pytestmark = pytest.mark.xdist_group("guarded-kafka")

ACLS = [(use, *acl) for use in ("a source", "a target") for acl in documented_acls(use)]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with running_guarded_broker(tmp_path_factory.mktemp("guarded")) as running:
        yield running


@pytest.fixture
def topic(guarded):
    return Topic(guarded.broker)


def user_with(guarded, topic, acls):
    """Makes a user with these ACLs, and returns a connection that signs in as that user."""
    user, connection = guarded.new_user()
    admin = guarded.broker.admin
    for _, resource, name, pattern, operation in acls:
        kind = resource.upper().replace("-", "_")
        binding = (kind, topic if resource == "topic" else name, pattern, f"User:{user}", "*", operation, "ALLOW")
        for future in admin.create_acls([AclBinding(*binding)]).values():
            future.result()
        wait_until(lambda binding=binding: admin.describe_acls(AclBindingFilter(*binding)).result())
    return connection


def copy_with_least_rights(project, guarded, topic, without=None):
    """Defines a flow from the topic to a new one, whose name it returns. `without` is an ACL to withhold."""
    other = guarded.broker.create_topic(1)
    connections = {
        name: user_with(guarded, own, [acl for acl in ACLS if acl[0] == use and acl != without])
        for name, own, use in [("reader", topic.source["kafka"], "a source"), ("writer", other, "a target")]
    }
    project.configure(topic.source | {"connection": "reader"}, {"kafka": other, "connection": "writer"}, connections)
    return other


def test_the_documented_acls_are_enough(project, guarded, topic):
    other = copy_with_least_rights(project, guarded, topic)
    assert len(ACLS) == 6 and project.run("check", "--connect") == "ok: 1 flow\n"
    topic.send(numbered(0, 3))
    assert "warning" not in project.sync()
    project.run("ingest", f"kafka://{guarded.broker.servers}/{other}", "shop.copy")
    assert project.ids(name="shop.copy") == [0, 1, 2]


@pytest.mark.parametrize("acl", ACLS, ids=" ".join)
def test_check_names_the_acl_that_is_missing(project, guarded, topic, acl):
    use, resource, _, _, operation = acl
    copy_with_least_rights(project, guarded, topic, without=acl)
    output = project.run("check", "--connect", status=0 if (use, resource) == ("a source", "group") else 1)
    assert f"the right {operation} on the {resource.replace('-', ' ')}" in output


def at_iam(guarded, **more):
    return guarded.connection("iam", {"ssl.ca.location": str(guarded.broker.certificate)}) | {"auth": "aws_iam", **more}


def signed_part(url):
    parts = urlsplit(url)
    return parts.scheme, parts.netloc, frozenset(each for each in parse_qsl(parts.query) if each[0] != "User-Agent")


@pytest.mark.parametrize("session", [{"AWS_SESSION_TOKEN": "a/b+c="}, pytest.param({}, marks=pytest.mark.slow)])
def test_the_token_for_msk_is_the_one_that_awss_signer_makes(project, guarded, topic, tmp_path, session):
    libraries = jars(
        "software.amazon.msk:aws-msk-iam-auth:2.3.2",
        "org.apache.kafka:kafka-clients:3.9.1",
        "org.slf4j:slf4j-simple:1.7.36",
    )
    project.environment |= session | {"AWS_REGION": "eu-west-1", "AWS_DEFAULT_REGION": "eu-west-1"}
    project.configure(topic.source, connections={"msk": at_iam(guarded)})
    command = [*JAVA, "-cp", f"{libraries}/*", Path(__file__).parent / "support/MskTokens.java"]
    printed = tmp_path / "tokens"

    def by_time(urls):
        return {dict(parse_qsl(url))["X-Amz-Date"]: signed_part(url) for url in urls if "X-Amz-Expires=900&" in url}

    def pairs_of_one_second():
        project.run("check", "--connect")
        ours = by_time(guarded.iam_tokens()[before:])
        theirs = by_time(
            base64.urlsafe_b64decode(line + "==").decode() for line in printed.read_text().split("\n")[:-1]
        )
        return [(ours[second], theirs[second]) for second in ours.keys() & theirs.keys()]

    before = len(guarded.iam_tokens())
    with printed.open("w") as output, subprocess.Popen(command, stdout=output, env=project.environment) as signer:
        try:
            wait_until(printed.read_text)
            pairs = wait_until(pairs_of_one_second)
        finally:
            signer.kill()
    assert [ours for ours, _ in pairs] == [theirs for _, theirs in pairs]


def copy_past_the_first_token(project, guarded, topic, connections, seconds):
    """The coordinator keeps one client throughout, and the broker ends a session when its token expires."""
    other = guarded.broker.create_topic(1)
    project.configure(topic.source, {"kafka": other}, connections, every="200ms")
    with project.serving() as server:
        for count in itertools.count(1):
            topic.send([{"id": count}])
            wait_until(lambda count=count: project.status()["written"] == count)
            if count == 1:
                end = time.time() + seconds + 1
            elif time.time() > end:
                break
        assert "error" not in server.log.read_text()
    project.sync()
    project.run("ingest", f"kafka://{guarded.broker.servers}/{other}", "shop.copy")
    assert project.ids(name="shop.copy") == list(range(1, count + 1))


def test_msks_token_is_renewed_with_its_roles_keys(project, guarded, topic):
    before = len(guarded.iam_tokens())
    with sts_server(8 * SLOWDOWN) as sts:
        aws = {"type": "aws", "endpoint": sts.url, "role_arn": "arn:aws:iam::123456789012:role/freshet"}
        copy_past_the_first_token(
            project, guarded, topic, {"aws": aws, "msk": at_iam(guarded, connection="aws")}, 8 * SLOWDOWN
        )
    assert len({dict(parse_qsl(url))["X-Amz-Security-Token"] for url in guarded.iam_tokens()[before:]}) > 1


def test_an_oauth_token_is_renewed(project, guarded, topic):
    secret = f"Basic {base64.b64encode(b'freshet:hush').decode()}"
    with oauth_server(6 * SLOWDOWN, lambda request: request.headers["authorization"] == secret) as tokens:
        oidc = {"method": "oidc", "token.endpoint.url": tokens.url, "client.id": "freshet", "client.secret": "hush"}
        properties = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "OAUTHBEARER"}
        properties |= {f"sasl.oauthbearer.{name}": value for name, value in oidc.items()}
        copy_past_the_first_token(
            project, guarded, topic, {"broker": guarded.connection("oauth", properties)}, 7 * SLOWDOWN
        )


def test_measuring_a_backlog_fetches_little(project, guarded):
    name = guarded.broker.create_topic(16)
    # Batches of the size that Java's producers make.
    producer = Producer({"bootstrap.servers": guarded.broker.servers, "batch.size": 16384})
    chance = random.Random(1)
    for number in range(16_000):
        producer.produce(name, json.dumps({"noise": chance.randbytes(500).hex()}), partition=number % 16)
    assert producer.flush(60) == 0
    project.configure({"kafka": name}, connections={"broker": guarded.connection("relay")})
    with relay_to(guarded.ports["relayed"], guarded.ports["relay"]) as relay:
        status = project.status()
    assert status["pending"]["records"] == 16_000 and status["delay_seconds"] > 0
    assert len(relay.answered) < 2**20


def test_a_log_that_was_cut_back_and_has_grown_again_is_noticed(project, guarded):
    """A broker that restarts with a shorter log is what an unclean election makes of a partition's new leader."""
    broker = guarded.broker
    cut, whole = Topic(broker), Topic(broker)
    segment = guarded.folder / f"log/{cut.source['kafka']}-0/{0:020}.log"
    others = {"whole": {"from": whole.source, "to": {"table": "shop.whole"}}}
    project.configure(cut.source, connections=cut.connections, others=others)
    cut.send(numbered(0, 7))
    size = segment.stat().st_size
    cut.send(numbered(7, 40))
    whole.send(numbered(0, 40))
    project.sync()

    with broker.process.stopped(signal.SIGKILL), segment.open("r+b") as file:
        file.truncate(size)
    for each in (cut, whole):
        each.producer = Producer({"bootstrap.servers": broker.servers})
        each.send(numbered(100, 150))
    assert "cut back to offset 7, as by an unclean leader election, so offsets 7 to 39" in project.sync(status=1)
    assert project.ids() == list(range(40))
    assert project.ids(name="shop.whole") == [*range(40), *range(100, 150)]

    project.configure(cut.source | {"on_data_loss": "skip"}, connections=cut.connections, others=others)
    assert "cut back" in project.sync()
    assert "cut back" not in project.sync()
    assert project.ids() == [*range(40), *range(100, 150)]
    project.audit()
