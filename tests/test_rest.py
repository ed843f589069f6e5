"""Iceberg's REST protocol: what Freshet asks of a server, and what it answers as one."""

import base64
import hmac
import json
import os
import time
import urllib.error
from urllib.parse import parse_qs, quote, unquote, urlencode, urlsplit

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from pyiceberg.catalog import load_catalog
from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError

from tests.support.catalog_rules import enforcing
from tests.support.catalogs import rest_proxy
from tests.support.project import numbered, wait_until
from tests.support.proxy import answering, proxy_to
from tests.support.settings import sql_name
from tools.engines import duckdb_with_iceberg
from tools.servers import aws
from tools.servers.shared import fresh_name, http

pytestmark = pytest.mark.xdist_group("rest")
REFUSED = (401, b"{}")


@pytest.fixture
def proxy(rest):
    with rest_proxy(rest) as running:
        yield running


def configure(project, proxy, lake=None, more=None, **options):
    name = f"{sql_name('shop')}.events"
    connections = {"rest": {"type": "iceberg_rest", "url": proxy.url, **options}, **(more or {})}
    project.configure(to={"table": name}, lake={"catalog": "rest", **(lake or {})}, connections=connections)
    return name


def feed_twice(project):
    project.feed(numbered(0, 1))
    project.feed(numbered(1, 2))
    assert project.audit()["written"] == 2


def test_comments_and_the_main_branchs_retention_survive_a_new_column(project, proxy):
    name = configure(project, proxy)
    project.feed(numbered(0, 1))
    table = proxy.catalog.load_table(name)
    with table.update_schema() as update:
        update.update_column("id", doc="the key")
    table.manage_snapshots().create_branch(
        table.current_snapshot().snapshot_id, "main", min_snapshots_to_keep=7
    ).commit()
    project.feed([{"id": 1, "more": True}])
    table.refresh()
    assert table.schema().find_field("id").doc == "the key" and table.schema().find_field("more")
    assert table.refs()["main"].min_snapshots_to_keep == 7


def test_an_idle_flow_does_not_load_its_table_and_its_next_commit_notices_another_engines(project, proxy):
    name = configure(project, proxy)
    project.feed(numbered(0, 3))
    project.write_config(project.read_config().replace("    from:", "    every: 50ms\n    from:"))
    with project.serving() as server:

        def syncs():
            page = json.loads(http("GET", f"{server.address}/api/v1/flows/events/syncs?limit=200"))
            return len(page["syncs"])

        wait_until(lambda: syncs() > 40)
        assert len([each for each in proxy.requests if each.method == "GET" and "/tables/" in each.path]) < 40
        proxy.catalog.load_table(name).delete("id = 0")
        project.put("later.jsonl", numbered(3, 4))
        wait_until(lambda: "1 record read" in server.log.read_text())
    assert sorted(proxy.catalog.load_table(name).scan().to_arrow()["id"].to_pylist()) == [1, 2, 3]


def test_a_bearer_token(project, proxy):
    proxy.interfere = lambda request, forward: (
        forward() if request.headers["authorization"] == "Bearer right" else REFUSED
    )
    configure(project, proxy, token="wrong-secret")
    output = project.run("check", "--connect", status=1)
    assert "check the connection's credentials" in output and "wrong-secret" not in output
    configure(project, proxy, token="right")
    feed_twice(project)


def test_oauth2_tokens_are_renewed_when_refused(project, proxy):
    tokens = []

    def interfere(request, forward):
        if request.path == "/v1/oauth/tokens":
            wanted = {
                "grant_type": "client_credentials",
                "client_id": "me",
                "client_secret": "a&b +",
                "scope": "catalog",
            }
            if parse_qs(request.body.decode()) != {key: [value] for key, value in wanted.items()}:
                return REFUSED
            tokens.append({"access_token": fresh_name("token"), "expires_in": 3600, "uses": 0})
            return 200, json.dumps(tokens[-1]).encode()
        token = tokens[-1]
        token["uses"] += 1
        return (
            forward()
            if request.headers["authorization"].endswith(token["access_token"]) and token["uses"] < 4
            else REFUSED
        )

    proxy.interfere = interfere
    configure(project, proxy, client_id="me", client_secret="a&b +")
    feed_twice(project)
    assert len(tokens) > 5


def test_sigv4_as_awss_own_library_computes_it(project, proxy):
    prefix = quote("arn:aws:s3tables:eu-west-1:1:bucket/b", safe="")  # As S3 Tables gives it.

    def interfere(request, forward):
        fields = dict(part.strip().split("=") for part in request.headers["authorization"].split(" ", 1)[1].split(","))
        signed = {name: request.headers[name] for name in fields["SignedHeaders"].split(";")}
        copy = AWSRequest(request.method, proxy.url + request.path, signed, request.body)
        copy.context["timestamp"] = request.headers["x-amz-date"]
        signer = SigV4Auth(Credentials("key", "secret"), "glue", "eu-west-1")
        signature = signer.signature(signer.string_to_sign(copy, signer.canonical_request(copy)), copy)
        if signature != fields["Signature"] or signed["x-amz-security-token"] != "t":
            return REFUSED
        if request.path.startswith("/v1/config"):
            return 200, json.dumps({"defaults": {"prefix": prefix}, "overrides": {}}).encode()
        request.path = request.path.replace(f"/{prefix}", "")
        return forward()

    proxy.interfere = interfere
    keys = {"type": "aws", "region": "eu-west-1", "access_key": "key", "secret_key": "secret", "session_token": "t"}
    configure(project, proxy, more={"aws": keys}, sigv4="glue", connection="aws", warehouse="1:a/b")
    feed_twice(project)


def test_a_prefix_and_pages(project, proxy):
    def interfere(request, forward):
        url = urlsplit(request.path)
        if request.path == "/v1/config?warehouse=w%201":
            return 200, b'{"defaults": {}, "overrides": {"prefix": "w/1"}}'
        if not url.path.startswith("/v1/w/1/"):
            return 404, b"{}"
        request.path = url.path.replace("/w/1", "")
        status, body = forward()
        for key in {"namespaces", "identifiers"} & set(json.loads(body or "{}")):
            items, at = json.loads(body)[key], int(parse_qs(url.query).get("pageToken", [0])[0])
            body = json.dumps(
                {key: items[at : at + 1], "next-page-token": str(at + 1) if items[at + 1 :] else None}
            ).encode()
        return status, body

    proxy.interfere = interfere
    name = configure(project, proxy, warehouse="w 1")
    feed_twice(project)
    assert {name, f"{name}_quarantine"} <= {table["name"] for table in project.json("table", "list")["tables"]}


def test_extra_headers_go_to_the_catalog_alone_and_stay_secret(project, proxy):
    proxy.interfere = lambda request, forward: forward() if request.headers["x-api-key"] == "right" else REFUSED
    project.environment["KEY"] = "wrong-secret"
    configure(project, proxy, headers={"X-Api-Key": "${KEY}"}, client_id="me", client_secret="mine")
    assert "wrong-secret" not in project.run("check", "--connect", status=1)
    project.environment["KEY"] = "hidden\nHost: x"
    output = project.run("check", status=2)
    assert "line break" in output and "hidden" not in output
    project.environment["KEY"] = "right"
    feed_twice(project)
    with answering(lambda request: (200, b'{"access_token": "t"}')) as issuer:
        configure(
            project, proxy, headers={"X-Api-Key": "${KEY}"}, client_id="a", client_secret="b", token_url=issuer.url
        )
        project.run("check", "--connect")
        assert issuer.requests and not any("x-api-key" in request.headers for request in issuer.requests)


def test_a_google_service_account_signs_for_its_token(project, proxy):
    key = rsa.generate_private_key(65537, 2048)

    def interfere(request, forward):
        if request.path != "/token":
            return forward() if request.headers["authorization"] == "Bearer from-google" else REFUSED
        form = parse_qs(request.body.decode())
        signed, _, signature = form["assertion"][0].rpartition(".")
        key.public_key().verify(
            base64.urlsafe_b64decode(signature + "=="), signed.encode(), padding.PKCS1v15(), hashes.SHA256()
        )
        claims = json.loads(base64.urlsafe_b64decode(signed.split(".")[1] + "=="))
        assert form["grant_type"] == ["urn:ietf:params:oauth:grant-type:jwt-bearer"]
        assert (claims["iss"], claims["aud"]) == ("me@example.com", f"{proxy.url}/token")
        assert claims["iat"] <= time.time() < claims["exp"] <= claims["iat"] + 3600
        return 200, b'{"access_token": "from-google", "expires_in": 3599}'

    proxy.interfere = interfere
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    account = {"client_email": "me@example.com", "private_key": "hidden", "token_uri": f"{proxy.url}/token"}
    project.environment["KEY"] = json.dumps(account)
    configure(project, proxy, google_credentials="${KEY}")
    output = project.run("check", "--connect", status=1)
    assert "cannot sign" in output and "hidden" not in output
    project.environment["KEY"] = json.dumps(account | {"private_key": pem.decode()})
    feed_twice(project)


def test_the_server_names_another_address_for_itself(project, proxy, rest):
    config = json.dumps({"defaults": {}, "overrides": {"uri": f"{rest}/"}}).encode()
    proxy.interfere = lambda request, forward: (200, config) if request.path == "/v1/config" else REFUSED
    configure(project, proxy)
    feed_twice(project)


def vend(proxy, root, metadata_folder, credentials_for):
    """The catalog puts each table in a folder of `root`. Its server reaches only S3, so it keeps metadata on disk."""

    def rule(body, root, space):
        if "schema" in body:
            body["location"] = f"{root}/{fresh_name('table')}"
            body["properties"]["write.metadata.path"] = f"{metadata_folder}/{body['name']}"

    def interfere(request, forward):
        status, body = enforcing(rule, root)(request, forward)
        answer = json.loads(body or "{}")
        if "metadata" in answer:
            location = answer["metadata"]["location"]
            answer["storage-credentials"] = [{"prefix": location, "config": credentials_for(location)}]
        return status, json.dumps(answer).encode()

    proxy.interfere = interfere


def soon():
    return str(int(time.time() * 1000) + 1000)


def assert_renewed(project, credentials_used):
    """Each sync gets a record, because an idle one asks the store for nothing."""
    with project.serving():
        project.put("before.jsonl", numbered(10, 11))
        project.run("sync", "events")
        before = credentials_used()
        time.sleep(1.1)
        project.put("after.jsonl", numbered(11, 12))
        project.run("sync", "events")
        assert credentials_used() > before


def test_vended_tokens_for_gcs(project, proxy, gcs, tmp_path):
    folders = {}

    def credentials_for(location):
        token = fresh_name("token")
        folders[f"Bearer {token}"] = location.rpartition("/")[2]
        return {"gcs.oauth2.token": token, "gcs.oauth2.token-expires-at": soon(), "gcs.service.host": store.url}

    def within_folder(request, forward):
        folder = folders.get(request.headers.get("authorization"))
        return forward() if folder and folder.encode() in request.path.encode() + request.body else (403, b"{}")

    with proxy_to(gcs.endpoint) as store:
        store.interfere = within_folder
        project.environment["http_proxy"] = store.url  # Google's client ignores `no_proxy`.
        vend(proxy, f"gs://{gcs.create_bucket()}", tmp_path / "metadata", credentials_for)
        name = configure(project, proxy, vended_credentials=True)
        feed_twice(project)
        assert project.query(f"select count(*) as n from {name}") == [{"n": 2}]
        assert_renewed(project, lambda: {request.headers["authorization"] for request in store.requests})


def test_vended_signatures_for_azure_that_allow_one_folder(project, proxy, azure, tmp_path):
    container = azure.create_container()
    host = f"{azure.account}.dfs.core.windows.net"

    def credentials_for(location):
        """Azurite checks signatures for a whole container. The proxy narrows each to its `folder`."""
        fields = {"sp": "racwdl", "se": "2100-01-01T00:00:00Z", "sv": "2021-08-06", "sr": "c"}
        signed = f"racwdl\n\n{fields['se']}\n/blob/{azure.account}/{container}\n\n\n\n{fields['sv']}\nc" + "\n" * 7
        fields["sig"] = base64.b64encode(hmac.digest(base64.b64decode(azure.key), signed.encode(), "sha256"))
        fields |= {"serial": fresh_name("n"), "folder": location.rpartition("/")[2]}
        return {f"adls.sas-token.{host}": urlencode(fields), f"adls.sas-token-expires-at-ms.{host}": soon()}

    def within_folder(request, forward):
        asked, _, folder = request.path.rpartition("&folder=")
        return forward() if f"{folder}/" in unquote(asked) else (403, b"")

    with proxy_to(azure.endpoint) as store:
        store.interfere = within_folder
        vend(proxy, f"abfss://{container}@{host}", tmp_path / "metadata", credentials_for)
        more = {"azure": {"type": "azure", "endpoint": store.url}}
        name = configure(project, proxy, more=more, vended_credentials=True)
        feed_twice(project)
        assert_renewed(project, lambda: {parse_qs(request.path)["serial"][0] for request in store.requests})

        project.feed([{"id": 2, "noise": base64.b64encode(os.urandom(3 << 20)).decode()} for _ in range(3)])
        assert any("comp=blocklist" in request.path for request in store.requests)
        assert project.query(f"select sum(length(noise)) as n from {name}") == [{"n": 12 << 20}]

        folder = next(blob for blob in azure.names(container) if "/data/" in blob).partition("/")[0]
        azure.put(container, f"{folder}/data/left & behind.parquet", b"x")
        config = project.read_config()
        project.write_config(config.replace("  events:\n", "  events:\n    maintenance: {orphan_age: 0s}\n"))
        project.run("table", "clean", name)
        assert not [blob for blob in azure.names(container) if "left" in blob]
        assert project.audit()["written"] == 7


def test_vended_credentials_reach_workers_and_are_renewed(project, proxy, s3):
    sts = s3.client_for("sts")

    def interfere(request, forward):
        status, body = forward()
        answer = json.loads(body or "{}")
        if "metadata" in answer and request.headers["x-iceberg-access-delegation"] == "vended-credentials":
            keys = sts.assume_role(RoleArn="arn:aws:iam::123456789012:role/lake", RoleSessionName="lake")["Credentials"]
            config = {"s3.access-key-id": keys["AccessKeyId"], "s3.secret-access-key": keys["SecretAccessKey"]}
            config |= {"s3.session-token": keys["SessionToken"]}
            config |= {"s3.session-token-expires-at-ms": soon()}
            answer["config"] = {"s3.endpoint": store.url, "client.region": aws.REGION}
            answer["storage-credentials"] = [{"prefix": answer["metadata"]["location"], "config": config}]
        return status, json.dumps(answer).encode()

    def keys_used():
        return {request.headers["authorization"].split("Credential=")[1].split("/")[0] for request in store.requests}

    proxy.interfere = interfere
    with proxy_to(s3.endpoint) as store:
        name = configure(project, proxy, {"path": f"s3://{s3.create_bucket()}/lake"}, vended_credentials=True)
        feed_twice(project)
        assert project.query(f"select count(*) as n from {name}") == [{"n": 2}]
        assert aws.ACCESS_KEY not in keys_used()
        assert_renewed(project, keys_used)


def test_engines_read_through_freshets_own_url(project):
    project.configure(to={"key": "id"})
    project.feed(numbered(0, 3))
    project.feed(numbered(2, 4))
    with project.serving() as server:
        url = f"{server.address}/iceberg"
        catalog = load_catalog("freshet", type="rest", uri=url)
        assert catalog.list_namespaces() == [("shop",)]
        assert catalog.list_namespaces("shop") == []
        assert ("shop", "events") in catalog.list_tables("shop")
        assert catalog.table_exists("shop.events") and not catalog.table_exists("shop.nothing")
        assert sorted(catalog.load_table("shop.events").scan().to_arrow()["id"].to_pylist()) == [0, 1, 2, 3]
        with pytest.raises(NoSuchTableError):
            catalog.load_table("shop.nothing")
        with pytest.raises(NoSuchNamespaceError):
            catalog.list_tables("nothing")
        with pytest.raises(urllib.error.HTTPError, match="403"):
            http("DELETE", f"{url}/v1/namespaces/shop/tables/events")
        with pytest.raises(urllib.error.HTTPError, match="403"):
            http("GET", f"{url}/v1/namespaces", headers={"Host": "elsewhere.example"})

        duckdb = duckdb_with_iceberg("httpfs")
        duckdb.execute("set http_proxy = ''")
        duckdb.execute(f"attach '' as lake (type iceberg, endpoint '{url}', authorization_type 'none')")
        assert duckdb.execute("select sum(id) from lake.shop.events").fetchone() == (6,)
