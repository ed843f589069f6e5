"""The lake and file sources on S3, GCS and Azure."""

import gzip
import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.clouds import configure_in_cloud, noise
from tests.support.crashes import kill_at_random
from tests.support.project import lines, numbered
from tests.support.proxy import proxy_to
from tests.support.writers import parquet_file

on_s3 = pytest.mark.xdist_group("s3")


def test_source_and_lake_in_the_cloud(project, cloud):
    configure_in_cloud(project, cloud, shards=2)
    names = ["a b+c%20&é=1.json", "deep/er/x.json.gz", "t.csv", "p.parquet"]
    contents = [b'{"id": 0, "n": 1}', gzip.compress(b'{"id": 1}\noops\n'), b"id\n2", parquet_file({"id": [3]})]
    for name, content in zip(names, contents, strict=True):
        cloud.put(name, content)
    for name in ("_SUCCESS", "_temporary/0/a.json", "x.tmp"):
        cloud.put(name, b"junk")
    project.sync()
    cloud.send([{"id": 4, "n": 0.5, "geo": {"tags": ["x"]}}])
    project.sync()
    assert project.ids() == [0, 1, 2, 3, 4] and project.types()["n"] == "double"
    assert [row["position"] for row in project.quarantined()] == [f"{cloud.path}/deep/er/x.json.gz:2"]
    assert project.query("select count(*) as n from shop.events") == [{"n": 5}]
    assert project.query("select geo, id from shop.events where id > 3") == [{"geo": {"tags": ["x"]}, "id": 4}]
    assert project.audit()["read"] == 6
    assert not (project.folder / "lake").exists()


def test_large_objects_are_split_and_written_in_parts(project, cloud):
    configure_in_cloud(project, cloud, shards=2)
    records = noise(7000)
    cloud.send(records)
    project.sync()
    assert project.rows_by_id() == records
    assert [task.file.file_size_in_bytes > 16 * 2**20 for task in project.files()] == [True, True]
    assert project.query("select sum(len(noise)) as size from shop.events") == [{"size": 7000 * 10_000}]


def test_an_overwritten_object_is_reported_and_a_truncated_one_is_left_out(project, cloud):
    configure_in_cloud(project, cloud)
    cloud.put("a.json", b'{"id": 1}\n')
    cloud.put("same.json", b'{"id": 2}\n')
    project.sync()
    cloud.put("a.json", b'{"id": 30}\n')
    cloud.put("same.json", b'{"id": 2}\n')
    cloud.put("cut.json.gz", gzip.compress(lines(numbered(100, 50_000)).encode())[:-100])
    output = project.sync(status=1)
    assert "a.json has changed" in output and "cut.json.gz: it is cut short" in output and "same" not in output
    assert project.ids() == [1, 2]


def test_every_record_lands_once_through_kills(project, cloud):
    configure_in_cloud(project, cloud, shards=3, max_commit_size="40KiB", every="50ms")

    def send(round_number):
        numbers = range(round_number * 5000, (round_number + 1) * 5000)
        cloud.send([{"id": number} if number % 97 else f"bad {number}" for number in numbers])

    rounds = 10 if cloud.path.startswith("s3:") else 4
    kill_at_random(project, 3, rounds, send)
    project.sync()
    assert project.ids() == [number for number in range(rounds * 5000) if number % 97]
    assert [row["payload"].decode() for row in project.quarantined()] == [
        f"bad {n}" for n in range(0, rounds * 5000, 97)
    ]
    assert project.audit()["read"] == rounds * 5000


@on_s3
def test_a_listing_of_several_pages_is_read_whole(project, bucket):
    configure_in_cloud(project, bucket)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: bucket.put(f"{number}.json", json.dumps({"id": number})), range(1100)))
    project.sync()
    assert project.ids() == list(range(1100))


@on_s3
def test_failed_requests_are_sent_again_and_no_upload_is_left_open(project, bucket, s3):
    failed = set()
    turn = itertools.count()

    def fail_some_once(request, forward):
        name = (request.method, request.path, request.headers.get("range"))
        if name in failed or (next(turn) % 5 and "partNumber=2" not in request.path):
            return forward()
        failed.add(name)
        return 503, b"<Error><Code>SlowDown</Code></Error>"

    def open_uploads():
        """MinIO lists those of all buckets."""
        return {each["UploadId"] for each in s3.client.list_multipart_uploads(Bucket=bucket.bucket).get("Uploads", [])}

    before = open_uploads()
    with proxy_to(s3.endpoint) as proxy:
        proxy.interfere = fail_some_once
        configure_in_cloud(project, bucket, proxy.url, shards=1)
        bucket.send(noise(3600))
        project.sync()
    assert any("partNumber=2" in path for _, path, _ in failed)
    assert project.ids() == list(range(3600))
    assert open_uploads() <= before


@on_s3
def test_an_object_that_is_replaced_while_it_is_read_is_not_mixed(project, bucket, s3):
    def replace_after_the_start(request, forward):
        if "if-match" in request.headers:
            proxy.interfere = lambda request, forward: forward()
            bucket.put("a.json", lines(numbered(200_000, 300_000)))
        return forward()

    bucket.put("a.json", lines(numbered(100_000, 200_000)))
    with proxy_to(s3.endpoint) as proxy:
        proxy.interfere = replace_after_the_start
        configure_in_cloud(project, bucket, proxy.url)
        project.sync()
    assert project.ids() == list(range(200_000, 300_000))


@on_s3
def test_ingest_takes_the_standard_chain(project, bucket, s3):
    (project.folder / "freshet.yaml").unlink()
    project.environment["AWS_ENDPOINT_URL"] = s3.endpoint
    bucket.send(numbered(0, 3))
    project.run("ingest", bucket.path + "/", "shop.events")
    project.run("ingest", bucket.path + "/000.jsonl", "shop.one")
    assert project.ids() == project.ids(name="shop.one") == [0, 1, 2]
    assert "there is no file or folder" in project.run("ingest", bucket.path + "x", "shop.none", status=1)


@on_s3
def test_wrong_keys_and_buckets_are_named_and_no_secret_is_shown(project, bucket, s3):
    bucket.connections["cloud"]["secret_key"] = "wrong-secret"
    configure_in_cloud(project, bucket)
    output = project.run("check", "--connect", status=1) + project.sync(status=1) + project.run("status")
    assert "access is denied" in output and "wrong-secret" not in output
    assert project.status()["delay_seconds"] is None
    project.configure({"files": "s3://no-such-bucket/in"}, connections={"cloud": s3.connection})
    assert "NoSuchBucket" in project.run("check", "--connect", status=1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"lake": {"path": "s3://b/lake"}}, "catalog: embedded"),
        ({"source": {"files": "ftp://host/in"}}, "'ftp://' is not supported"),
        ({"source": {"files": "gs://b", "connection": "a"}}, "needs a connection of type gcs"),
        ({"source": {"files": "s3://b"}}, "several connections of type aws"),
        ({"source": {"files": "inbox", "queue": "q"}}, "`queue` is for files on S3"),
        ({"source": {"files": "inbox", "path_date": "yyyy/MM"}}, "%Y/%m/%d"),
    ],
)
def test_check_names_a_wrong_setting(project, options, words):
    project.configure(connections={"a": {"type": "aws"}, "b": {"type": "aws"}}, **options)
    assert words in project.run("check", status=2)
