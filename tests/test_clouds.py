"""What S3, GCS and Azure do and their emulators forgive: rights, sign-in, archives and interruptions."""

import contextlib
import gzip
import itertools
import json
import subprocess
import sys
import time
from urllib.parse import parse_qs, urlsplit

import psutil
import pytest

from tests.support import feeds
from tests.support.api import Api
from tests.support.clouds import CLOUDS, noise
from tests.support.crashes import workers_of
from tests.support.faults import wait_for_rows
from tests.support.project import ROOT, SLOWDOWN, lines, numbered, wait_until
from tests.support.proxy import answering, proxy_to
from tests.support.settings import lake_in
from tests.support.sign_in import documented_policy, form_of, is_current, oauth_server, sts_server
from tests.support.tls import self_signed

on_s3, on_moto, on_gcs, on_azure = map(pytest.mark.xdist_group, ("s3", "moto", "gcs", "azure"))
ROLE = "arn:aws:iam::123456789012:role/freshet"


def beside(files, name):
    return f"{files.path.removesuffix('/in')}/{name}"


def configure(project, files, connection=None, has_lake=False, **options):
    lake = {"path": beside(files, "lake"), "catalog": "embedded"} if has_lake else None
    connections = {"cloud": files.connections["cloud"] | (connection or {})}
    project.configure(files.source, connections=connections, lake=lake, **options)


def s3_error(status, code, message=""):
    return status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()


@pytest.mark.parametrize("how", ["refused", "killed"])
def test_an_interrupted_delivery_leaves_no_file_and_is_made_again(project, cloud, how):
    records = noise(1800)
    project.put("a.jsonl", records)
    blocks = itertools.count()

    def interrupt(request, forward):
        if "resumable" in request.path and request.method == "POST":
            answer = forward()
            location = request.answer_headers["location"]
            request.answer_headers["location"] = location.replace(urlsplit(location).netloc, urlsplit(proxy.url).netloc)
            return answer
        if len(request.body) < 2**20 or next(blocks) == 0:
            return forward()
        if how == "killed":
            for each in [*workers_of(process), process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.kill()
        return s3_error(400, "InvalidRequest")

    to = {"files": beside(cloud, "out"), "format": "jsonl"}
    with proxy_to(cloud.connections["cloud"]["endpoint"]) as proxy:
        proxy.interfere = interrupt
        project.configure(to=to, connections={"cloud": cloud.connections["cloud"] | {"endpoint": proxy.url}})
        with project.start("run", "--once", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            assert process.wait() != 0
    assert next(blocks) > 1 and not cloud.objects("out/")
    project.configure(to=to, connections=cloud.connections)
    project.sync()
    (content,) = cloud.objects("out/").values()
    assert [json.loads(line)["noise"] for line in content.splitlines()] == [each["noise"] for each in records]


@pytest.mark.parametrize("store", [pytest.param("gcs", marks=on_gcs), pytest.param("azure", marks=on_azure)])
def test_a_listing_is_followed_through_its_pages(request, project, store):
    def two_to_a_page(asked, forward):
        if "prefix=" in asked.path:
            asked.path += "&maxResults=2" if store == "gcs" else "&maxresults=2"
        return forward()

    server = request.getfixturevalue(store)
    files = CLOUDS[store](server)
    for number in range(5):
        files.send([{"id": number}])
    signed = {"account_key": None, "sas_token": server.sas_token(files.bucket, "rl")} if store == "azure" else {}
    with proxy_to(server.endpoint) as proxy:
        proxy.interfere = two_to_a_page
        connection = files.connections["cloud"] | signed | {"endpoint": proxy.url}
        project.configure(
            files.source, connections={"cloud": {name: value for name, value in connection.items() if value}}
        )
        project.sync()
    assert project.ids() == list(range(5)) and sum("prefix=" in each.path for each in proxy.requests) >= 3


@on_gcs
def test_an_object_with_content_encoding_gzip_is_read_as_it_is_stored(project, gcs):
    def as_google_does(request, forward):
        if "alt=media" not in request.path or "gzip" in request.headers.get("accept-encoding", ""):
            return forward()
        return 200, content

    files = feeds.gcs_files(gcs)
    content = lines(noise(300)).encode()
    gcs.put(files.bucket, "in/a.jsonl", gzip.compress(content), contentEncoding="gzip")
    with proxy_to(gcs.endpoint) as proxy:
        proxy.interfere = as_google_does
        configure(project, files, {"endpoint": proxy.url})
        project.sync()
    assert project.ids() == list(range(300)) and project.audit()["quarantined"] == 0


def least_policy(bucket, without=None):
    """For the folders `lake`, `trail` and `out`. `without` is a heading of the manual, and one of its actions."""
    statements = []
    for heading in ("A lake", "A file source", "A file target"):
        for each in documented_policy(heading, bucket):
            each["Action"] = [action for action in each["Action"] if (heading, action) != without]
            statements += [each] if each["Action"] else []
    return {"Version": "2012-10-17", "Statement": statements}


def with_least_rights(project, s3, without=None):
    files = feeds.s3_files(s3)
    s3.client.put_object(Bucket=files.bucket, Key="trail/a.jsonl", Body=lines(numbered(0, 3)))
    files.source = {"files": beside(files, "trail")}
    user = s3.create_user(least_policy(files.bucket, without))
    to = {"files": beside(files, "out"), "format": "jsonl", "key": "id", "formats": ["iceberg", "delta"]}
    configure(project, files, user.connection, has_lake=True, to=to)
    return files


@on_s3
def test_the_documented_policies_are_enough(project, s3):
    files = with_least_rights(project, s3)
    project.run("check", "--connect")
    assert list(files.objects("")) == ["trail/a.jsonl"]
    project.sync()
    s3.client.put_object(Bucket=files.bucket, Key="trail/b.jsonl", Body=lines(numbered(2, 5)))
    assert "warning" not in project.sync()
    assert project.queried_ids() == list(range(5)) and len(files.objects("out/")) == 2
    project.audit()


@on_s3
@pytest.mark.parametrize(
    ("heading", "action"),
    [
        (heading, action)
        for heading in ("A lake", "A file source", "A file target")
        for statement in documented_policy(heading, "bucket")
        for action in statement["Action"]
    ],
)
def test_check_names_the_right_that_a_policy_lacks(project, s3, heading, action):
    with_least_rights(project, s3, without=(heading, action))
    assert f"the right {action}" in project.run("check", "--connect", status=1)


@on_moto
def test_objects_in_glacier_or_under_another_key_are_named_and_the_others_land(project, moto):
    def refuse_a_key(request, forward):
        if request.method == "GET" and "locked" in request.path:
            return s3_error(403, "AccessDenied", "User: x is not authorized to perform: kms:Decrypt on this resource")
        return forward()

    files = feeds.s3_files(moto)
    moto.client.put_object(Bucket=files.bucket, Key="in/cold.jsonl", Body=b'{"id": 1}\n', StorageClass="GLACIER")
    files.put("locked.jsonl", b'{"id": 2}\n')
    files.put("warm.jsonl", b'{"id": 3}\n')
    with proxy_to(moto.endpoint) as proxy:
        proxy.interfere = refuse_a_key
        configure(project, files, {"endpoint": proxy.url})
        output = project.sync(status=1)
    assert "cold.jsonl: it is archived" in output and "locked.jsonl: its KMS key cannot be used" in output
    assert project.ids() == [3]
    moto.client.restore_object(Bucket=files.bucket, Key="in/cold.jsonl", RestoreRequest={"Days": 1})
    configure(project, files)
    project.sync()
    assert project.ids() == [1, 2, 3]


@on_moto
def test_a_large_archived_object_lands_once_it_is_restored_without_a_restart(project, moto):
    files = feeds.s3_files(moto)
    cold = b"".join(b'{"id": %d}\n' % number for number in range(1, 1000))
    moto.client.put_object(Bucket=files.bucket, Key="in/cold.jsonl", Body=cold, StorageClass="GLACIER")
    files.put("warm.jsonl", b'{"id": 0}\n')
    configure(project, files, every="200ms", max_commit_size="4KiB")
    with project.serving() as server:
        wait_for_rows(Api(server), 1, "events")
        moto.client.restore_object(Bucket=files.bucket, Key="in/cold.jsonl", RestoreRequest={"Days": 1})
        wait_for_rows(Api(server), 1000, "events")
    assert project.ids() == list(range(1000))


@on_moto
def test_requester_pays_and_a_kms_key(project, moto):
    def insist(request, forward):
        begins = request.path.endswith("?uploads") or (request.method == "PUT" and "uploadId" not in request.path)
        key = request.headers.get("x-amz-server-side-encryption-aws-kms-key-id")
        if request.headers.get("x-amz-request-payer") != "requester" or key != ("alias/lake" if begins else None):
            return s3_error(403, "AccessDenied")
        return forward()

    files = feeds.s3_files(moto)
    files.send(numbered(0, 3))
    with proxy_to(moto.endpoint) as proxy:
        proxy.interfere = insist
        configure(project, files, {"endpoint": proxy.url}, has_lake=True)
        assert "access is denied" in project.sync(status=1)
        configure(project, files, {"endpoint": proxy.url, "requester_pays": True, "kms_key": "alias/lake"}, True)
        project.run("check", "--connect")
        project.sync()
        assert project.queried_ids() == [0, 1, 2]
    stored = moto.client.head_object(Bucket=files.bucket, Key=next(iter(files.objects("lake/shop"))))
    assert (stored["ServerSideEncryption"], stored["SSEKMSKeyId"]) == ("aws:kms", "alias/lake")


@on_s3
def test_a_public_bucket(project, s3):
    files = feeds.s3_files(s3)
    files.send(numbered(0, 3))
    resources = [f"arn:aws:s3:::{files.bucket}", f"arn:aws:s3:::{files.bucket}/*"]
    public = {"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"], "Resource": resources}
    s3.client.put_bucket_policy(
        Bucket=files.bucket, Policy=json.dumps({"Version": "2012-10-17", "Statement": [public]})
    )
    project.environment["AWS_ACCESS_KEY_ID"] = "of-another-account"
    project.configure(files.source, connections={"open": {"type": "aws", "endpoint": s3.endpoint, "anonymous": True}})
    project.sync()
    assert project.ids() == [0, 1, 2]


@on_moto
def test_a_directory_bucket_gets_a_session_and_no_md5(project, moto):
    def as_a_directory_bucket(request, forward):
        if request.path.endswith("?session"):
            keys = "<AccessKeyId>a</AccessKeyId><SecretAccessKey>b</SecretAccessKey><SessionToken>zonal</SessionToken>"
            inner = f"<Credentials>{keys}<Expiration>2200-01-01T00:00:00Z</Expiration></Credentials>"
            return 200, f"<CreateSessionResult>{inner}</CreateSessionResult>".encode()
        if "content-md5" in request.headers or request.headers.get("x-amz-s3session-token") != "zonal":
            return s3_error(400, "InvalidRequest")
        request.path = request.path.replace(name, files.bucket)
        return forward()

    files = feeds.s3_files(moto)
    name = f"{files.bucket}--use1-az4--x-s3"
    with proxy_to(moto.endpoint) as proxy:
        proxy.interfere = as_a_directory_bucket
        lake = lake_in(name)
        project.configure(connections={"cloud": moto.connection | {"endpoint": proxy.url}}, lake=lake)
        project.feed(numbered(0, 3))
        assert project.queried_ids() == [0, 1, 2]


@on_s3
def test_a_conditional_write_that_gets_409_is_sent_again(project, s3):
    conflicted = set()

    def conflict_once(request, forward):
        if "if-none-match" not in request.headers or request.path in conflicted:
            return forward()
        conflicted.add(request.path)
        return s3_error(409, "ConditionalRequestConflict")

    files = feeds.s3_files(s3)
    files.send(numbered(0, 3))
    with proxy_to(s3.endpoint) as proxy:
        proxy.interfere = conflict_once
        configure(project, files, {"endpoint": proxy.url}, has_lake=True, to={"formats": ["iceberg", "delta"]})
        assert "warning" not in project.sync()
    assert conflicted and all(files.objects(path.removeprefix(f"/{files.bucket}/")) for path in conflicted)


def test_a_mirror_does_not_replace_a_commit_that_another_writer_has_just_made(project, cloud):
    def come_first(request, forward):
        if request.method in ("PUT", "POST") and "00000000000000000000.json" in request.path and not answers:
            answers.extend(forward()[0] for _ in range(2))
        return forward()

    answers = []
    cloud.send(numbered(0, 3))
    with proxy_to(cloud.connections["cloud"]["endpoint"]) as proxy:
        proxy.interfere = come_first
        configure(project, cloud, {"endpoint": proxy.url}, has_lake=True, to={"formats": ["iceberg", "delta"]})
        with project.start("run", "--once", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            pass
    assert answers[0] < 300 and answers[1] in (409, 412)


@on_s3
def test_a_role_is_assumed_at_minio(project, s3):
    files = with_least_rights(project, s3)
    config = project.read_config()
    project.write_config(config.replace("type: aws", f"type: aws\n    role_arn: {ROLE}"))
    project.sync()
    assert project.queried_ids() == [0, 1, 2] and files.objects("out/")


def feed_for_a_while(project, files, condition):
    """Feeds a running flow until the condition holds, and checks that all has landed without a failure."""
    with project.serving() as server:
        for count in itertools.count(1):
            files.send([{"id": count}])
            wait_until(lambda count=count: project.status()["written"] == count)
            if condition():
                break
        assert "error" not in server.log.read_text()


@on_moto
def test_a_roles_keys_are_renewed_while_a_worker_runs(project, moto):
    def refuse_expired_keys(request, forward):
        end = int(request.headers["x-amz-security-token"].removeprefix("until-"))
        if request.path.endswith(".jsonl"):
            used_by_workers.add(end)
        return forward() if end > time.time() * 1000 else s3_error(400, "ExpiredToken")

    used_by_workers = set()
    files = feeds.s3_files(moto)
    with sts_server(4 * SLOWDOWN, external_id="ours") as sts, proxy_to(moto.endpoint) as proxy:
        proxy.interfere = refuse_expired_keys
        project.environment["AWS_ENDPOINT_URL_STS"] = sts.url
        connection = {"endpoint": proxy.url, "role_arn": ROLE, "region": "eu-west-1"}
        configure(project, files, connection)
        for output in (project.run("check", "--connect", status=1), project.sync(status=1)):
            assert f"cannot assume the role {ROLE}: STS answered 403 AccessDenied" in output
        configure(project, files, connection | {"external_id": "ours"}, every="200ms")
        feed_for_a_while(project, files, lambda: min(used_by_workers) < time.time() * 1000 - 1000)
    assert len(used_by_workers) > 1 and form_of(sts.requests[-1])["RoleArn"] == ROLE
    assert "/eu-west-1/sts/" in sts.requests[-1].headers["authorization"]


def test_the_standard_chain_asks_sts_in_the_connections_region_through_the_proxy(project):
    """In a network of its own, so that nothing can reach STS if the proxy is passed over."""
    command = [
        "unshare",
        "--map-root-user",
        "--net",
        sys.executable,
        "-m",
        "tests.support.web_identity",
        project.folder,
    ]
    asked = subprocess.check_output(command, cwd=ROOT, text=True)
    assert set(asked.split()) == {"sts.eu-north-1.amazonaws.com:443"}


@on_azure
def test_a_sas_token_with_the_documented_permissions(project, azure):
    def sign(permissions):
        token = azure.sas_token(files.bucket, permissions)
        files.connections["cloud"] = {"type": "azure", "endpoint": azure.endpoint, "sas_token": f"?{token}"}
        configure(project, files, has_lake=True, to={"files": beside(files, "out")})
        return parse_qs(token)["sig"][0]

    files = feeds.azure_files(azure)
    files.send(numbered(0, 3))
    for right in ("read (r)", "write (w)", "delete (d)", "list (l)"):
        signature = sign("rwdl".replace(right[-2], ""))
        output = project.run("check", "--connect", status=1)
        assert f"the right to {right}" in output and signature[:8] not in output
    sign("rwdl")
    project.run("check", "--connect")
    project.sync()
    assert project.queried_ids() == [0, 1, 2] and files.objects("out/")


def google_account(kind, folder, token_url):
    if kind == "service_account":
        key = subprocess.run(["openssl", "genrsa", "2048"], check=True, capture_output=True, text=True).stdout
        return {"type": kind, "client_email": "a@example.com", "private_key": key, "token_uri": token_url}
    if kind == "authorized_user":
        return {"type": kind, "client_id": "a", "client_secret": "b", "refresh_token": "c", "token_uri": token_url}
    (folder / "subject").write_text('{"id_token": "of-the-pod"}')
    source = {"file": str(folder / "subject"), "format": {"type": "json", "subject_token_field_name": "id_token"}}
    return {
        "type": kind,
        "audience": "a",
        "subject_token_type": "b",
        "token_url": token_url,
        "credential_source": source,
    }


@on_gcs
@pytest.mark.parametrize(
    ("kind", "proof"),
    [("service_account", "assertion"), ("authorized_user", "refresh_token"), ("external_account", "subject_token")],
)
def test_googles_default_credentials_are_traded_for_tokens_and_renewed(project, gcs, tmp_path, kind, proof):
    def ask_for_a_token(request, forward):
        token = request.headers["authorization"].removeprefix("Bearer ")
        if "alt=media" in request.path:
            used_by_workers.add(token)
        return forward() if is_current(token) else (401, b"")

    used_by_workers = set()
    files = feeds.gcs_files(gcs)
    certificate, key = self_signed(tmp_path)
    with oauth_server(2 * SLOWDOWN, lambda request: proof in form_of(request)) as tokens:
        (tmp_path / "google.json").write_text(json.dumps(google_account(kind, tmp_path, tokens.url)))
        project.environment["GOOGLE_APPLICATION_CREDENTIALS"] = str(tmp_path / "google.json")
        project.environment["SSL_CERT_FILE"] = str(certificate)
        with proxy_to(gcs.endpoint, (certificate, key)) as proxy:
            proxy.interfere = ask_for_a_token
            configure(project, files, {"endpoint": proxy.url}, every="200ms")
            feed_for_a_while(project, files, lambda: len(used_by_workers) > 1)


@on_gcs
def test_the_machines_own_account_and_one_that_is_impersonated(project, gcs, tmp_path):
    def impersonate(request):
        assert is_current(request.headers["authorization"].removeprefix("Bearer "))
        return 200, b'{"accessToken": "impersonated", "expireTime": "2200-01-01T00:00:00Z"}'

    files = feeds.gcs_files(gcs)
    certificate, key = self_signed(tmp_path)
    with (
        oauth_server(600) as tokens,
        answering(impersonate) as iam,
        proxy_to(gcs.endpoint, (certificate, key)) as proxy,
    ):
        del project.environment["GOOGLE_APPLICATION_CREDENTIALS"]
        project.environment |= {"GCE_METADATA_HOST": urlsplit(tokens.url).netloc, "CLOUDSDK_CONFIG": str(tmp_path)}
        project.environment["SSL_CERT_FILE"] = str(certificate)
        configure(project, files, {"endpoint": proxy.url})
        project.run("check", "--connect")
        assert tokens.requests[0].headers["metadata-flavor"] == "Google"
        assert is_current(proxy.requests[-1].headers["authorization"])

        account = {"type": "impersonated_service_account", "service_account_impersonation_url": iam.url}
        account["source_credentials"] = google_account("authorized_user", tmp_path, tokens.url)
        (tmp_path / "application_default_credentials.json").write_text(json.dumps(account))
        project.run("check", "--connect")
        assert proxy.requests[-1].headers["authorization"] == "Bearer impersonated"


@on_azure
def test_azures_default_chain_gives_the_token(project, azure, tmp_path):
    def take_the_token(request, forward):
        if not is_current(request.headers.pop("authorization").removeprefix("Bearer ")):
            return 401, b""
        request.path += ("&" if "?" in request.path else "?") + azure.sas_token(files.bucket, "rl")
        return forward()

    files = feeds.azure_files(azure)
    files.send(numbered(0, 3))
    tls = self_signed(tmp_path)
    project.environment["SSL_CERT_FILE"] = str(tls[0])
    with (
        oauth_server(3600, lambda request: form_of(request)["client_secret"] == "hush") as plain,
        proxy_to(plain.url, tls) as tokens,
    ):
        project.environment |= {"AZURE_TENANT_ID": "t", "AZURE_CLIENT_ID": "c", "AZURE_CLIENT_SECRET": "hush"}
        project.environment |= {"AZURE_AUTHORITY_HOST": tokens.url, "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential"}
        with proxy_to(azure.endpoint) as proxy:
            proxy.interfere = take_the_token
            project.configure(files.source, connections={"cloud": {"type": "azure", "endpoint": proxy.url}})
            project.sync()
    assert project.ids() == [0, 1, 2]
