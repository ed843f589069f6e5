"""After damage to any file of ours, a flow gives the right rows, or stops and names the file and a cure that works."""

import json
import random
import re
import shutil
from pathlib import Path

import pyarrow.parquet
import pytest

from tests.support.advice import follow_remedy
from tests.support.aggregates import COUNTS, at
from tests.support.pipelines import define, land, lookup, reader, send, source, values
from tests.support.project import numbered
from tests.support.settings import VERSIONED, lake_in, versioned
from tests.support.targets import PostgresTarget
from tools.servers.shared import http

TRIES = 3


def flip(path, chance, begin=0, end=None):
    content = bytearray(path.read_bytes())
    content[chance.randrange(begin, end or len(content))] ^= 1 << chance.randrange(8)
    path.write_bytes(content)


def in_lake(project, pattern):
    return sorted(project.folder.glob(f"lake/**/{pattern}"))


def cached(project):
    return sorted(project.folder.glob(".freshet/cache/**/*.keys"))


def each_try(project, seed):
    """Yields a seeded generator several times, each time with the project as it was at first."""
    saved = shutil.copytree(project.folder, project.folder.with_name("saved"))
    for number in range(TRIES):
        yield random.Random(f"{seed} {number}")
        for name in ("lake", ".freshet"):
            shutil.rmtree(project.folder / name)
            shutil.copytree(saved / name, project.folder / name)


def keyed_table(project):
    """Has the keys 100 to 399, and remembers that 0 to 99 were deleted. One more file waits in the inbox."""
    project.configure(to=VERSIONED)
    project.feed(versioned(range(400), 1))
    project.feed(versioned(range(100), 3, gone=True))
    project.feed(versioned([100], 1))
    project.put("last.jsonl", versioned(range(400), 2))


def assert_merged(project):
    assert sorted((row["id"], row["v"]) for row in project.rows()) == [(number, 2) for number in range(100, 400)]


def test_4_kib_of_zeros_in_a_cached_key_index_repeats_no_key(project):
    project.configure(to={"key": "id"})
    project.feed(numbered(0, 5000))
    project.feed([{"id": 5000}])
    index = max(cached(project), key=lambda path: path.stat().st_size)
    with index.open("r+b") as file:
        file.seek(4096)
        file.write(bytes(4096))
    project.feed(numbered(0, 4999))
    assert project.ids() == list(range(5001))


def test_flipped_bits_in_cached_indexes_and_deleted_keys_are_mended_within_the_sync(project):
    keyed_table(project)
    for chance in each_try(project, "cache"):
        assert len(cached(project)) >= 2
        for path in cached(project):
            flip(path, chance)
        project.sync()
        assert_merged(project)


@pytest.mark.parametrize("pattern", ["deleted-*.keys", "seen-*.avro", "schemas-*.json"])
def test_a_damaged_side_file_stops_the_flow_until_the_named_command_is_run(project, pattern):
    keyed_table(project)
    shutil.rmtree(project.folder / ".freshet/cache")
    checkpoint = project.table().properties["freshet.checkpoint"]
    for chance in each_try(project, pattern):
        path = chance.choice([path for path in in_lake(project, pattern) if path.name in checkpoint])
        flip(path, chance)
        follow_remedy(project, project.sync(status=1), path)
        assert_merged(project)


def test_a_sound_copy_of_a_damaged_file_lets_the_flow_go_on(project):
    keyed_table(project)
    shutil.rmtree(project.folder / ".freshet/cache")
    (path,) = in_lake(project, "deleted-*.keys")
    sound = path.read_bytes()
    flip(path, random.Random(1))
    assert "sound copy" in project.sync(status=1)
    path.write_bytes(sound)
    project.sync()
    assert_merged(project)


def test_a_damaged_page_is_named_by_a_query_and_by_a_merge(project):
    define(project, {"a": source("a") | {"to": {"table": "shop.a", "key": "id"}}})
    ids = random.Random(0).sample(range(2**60), 200)
    land(project, "a", [{"id": number} for number in ids])
    (path,) = in_lake(project, "a/data/*.parquet")
    chunk = pyarrow.parquet.read_metadata(path).row_group(0).column(0)
    send(project, "a", [{"id": ids[0]}])
    for chance in each_try(project, "page"):
        flip(path, chance, chunk.data_page_offset + 40, chunk.data_page_offset + chunk.total_compressed_size)
        assert path.name in project.run("query", "select sum(id) from shop.a", status=1)
        follow_remedy(project, project.sync(status=1), path)
        assert project.ids(name="shop.a") == sorted(ids)


def test_a_reader_of_a_damaged_table_points_to_the_flow_that_writes_it(project):
    define(project, {"a": source("a"), "copy": reader("copy", "a")})
    land(project, "a", numbered(0, 200))
    (path,) = in_lake(project, "a/data/*.parquet")
    flip(path, random.Random(1), 50, 100)
    output = project.run("sync", "copy", status=1)
    assert (
        f"{path.name} is damaged" in output and "the flow that writes shop.a" in output and "reset copy" not in output
    )
    project.run("reset", "a", "--yes")
    project.sync()
    assert project.ids(name="shop.copy") == list(range(200))


@pytest.mark.parametrize(
    ("pattern", "window"), [("states-*.keys", {}), ("panes-*.keys", {"window": "2m", "time": "t"})]
)
def test_one_bit_of_an_aggregates_state_changes_no_count(project, pattern, window):
    define(project, {"a": source("a", aggregate=COUNTS, **window)})
    land(project, "a", [{"g": 1, "t": at(0)}] * 3999)
    send(project, "a", [{"g": 1, "t": at(5)}])
    for chance in each_try(project, pattern):
        (path,) = in_lake(project, pattern)
        flip(path, chance)
        follow_remedy(project, project.sync(status=1), path)
        assert values(project, "select g, n from shop.a") == [(1, 1 if window else 4000)]


def joined_counts(project, **sections):
    flows = {"a": source("a"), "counts": lookup("a", ["g"], COUNTS)}
    define(project, flows | {"b": source("b", join={"known": {"lookup": "counts"}})}, **sections)
    send(project, "a", [{"g": 1}] * 3)
    project.sync()


def test_a_join_names_the_lookup_whose_state_is_damaged(project):
    joined_counts(project)
    (path,) = in_lake(project, "states-*.keys")
    flip(path, random.Random(1))
    send(project, "b", [{"g": 1}])
    output = project.sync(status=1)
    assert "freshet reset counts --yes" in output
    follow_remedy(project, output, path)
    assert values(project, "select known.n from shop.b") == [(3,)]


def test_a_lookup_serves_no_damaged_row(project):
    joined_counts(project)
    for chance in each_try(project, "rows"):
        (path,) = in_lake(project, "rows-*.keys")
        flip(path, chance)
        follow_remedy(project, project.run("lookup", "counts", "1", status=1), path)
        assert project.json("lookup", "counts", "1")["row"] == {"g": 1, "n": 3}


@pytest.mark.xdist_group("s3")
def test_copies_of_states_are_fetched_again_even_while_they_are_served(project, s3):
    lake = lake_in(s3.create_bucket())
    joined_counts(project, lake=lake, connections={"s": s3.connection})
    send(project, "a", [{"g": number} for number in range(2, 1500)])
    project.sync()
    chance = random.Random(1)
    assert cached(project)
    for path in cached(project):
        flip(path, chance)
    send(project, "a", [{"g": 1}])
    send(project, "b", [{"g": 1}])
    project.sync()
    assert values(project, "select known.n from shop.b") == [(4,)]

    with project.serving() as server:
        body = json.dumps({"keys": [[number] for number in range(2, 1500, 2)]}).encode()
        for _ in range(2):
            answer = json.loads(http("POST", f"{server.address}/api/v1/lookups/counts", body))
            assert answer["rows"] == [{"g": number, "n": 1} for number in range(2, 1500, 2)]
            served = max(project.folder.glob(".freshet/cache/*-served/*.keys"), key=lambda path: path.stat().st_size)
            with served.open("r+b") as file:
                file.write(bytes(8192))


@pytest.mark.xdist_group("postgres")
def test_keys_that_wait_for_a_target_are_not_delivered_damaged(project, postgres):
    target = PostgresTarget(postgres)
    table = target.table
    define(project, {"a": source("a") | {"to": target.to | VERSIONED}}, connections=target.connections)
    land(project, "a", versioned(range(10), 1))
    postgres.run(f"alter table {table} add constraint refuses check (v < 2)")
    send(project, "a", [*versioned(range(5), 2, gone=True), *versioned([9], 2)])
    project.sync(status=1)
    postgres.run(f"alter table {table} drop constraint refuses")
    (path,) = in_lake(project, "removed-*.keys")
    flip(path, random.Random(1))
    output = project.sync(status=1)
    assert "empty the target" in output
    postgres.run(f"truncate {table}")
    follow_remedy(project, output, path)
    assert json.loads(postgres.run(f"select json_agg(id order by id) from {table}")) == [5, 6, 7, 8, 9]


def test_audit_names_a_damaged_list_of_ranges(project):
    for number in range(40):
        project.put(f"{number}.jsonl", [{"id": number}])
    project.sync()
    for chance in each_try(project, "ranges"):
        (path,) = in_lake(project, "ranges-*.json")
        flip(path, chance)
        assert f"{path.name}: it is damaged" in project.run("audit", "events", status=1)


def test_a_damaged_list_of_expired_files_deletes_no_live_file(project):
    project.configure(to={"key": "id"}, maintenance={"keep_snapshots": 1})
    for _ in range(2):
        project.feed([{"id": 1}])
    project.run("table", "clean", "shop.events")
    (path,) = in_lake(project, "expired-*.json")
    (live,) = [task.file.file_path for task in project.files()]
    (expired,) = json.loads(path.read_text())["value"]
    due = path.rename(path.with_name(re.sub(r"expired-\d+", "expired-1", path.name)))
    due.write_text(due.read_text().replace(expired, live))
    project.feed([{"id": 2}])
    assert project.ids() == [1, 2]


@pytest.mark.parametrize("copy", ["properties", "summary", "both"])
def test_one_copy_of_the_checkpoint_stands_in_for_the_other(project, copy):
    project.feed(numbered(0, 3))
    path = Path(project.table().metadata_location)
    metadata = json.loads(path.read_text())
    for name, holder in {"properties": metadata["properties"], "summary": metadata["snapshots"][-1]["summary"]}.items():
        if copy in (name, "both"):
            holder["freshet.checkpoint"] = holder["freshet.checkpoint"].replace('"read":3', '"read":7')
    path.write_text(json.dumps(metadata))
    if copy == "both":
        assert "the checkpoint of shop.events: it is damaged" in project.sync(status=1)
        return
    project.feed(numbered(3, 5))
    assert project.ids() == list(range(5))
    assert project.checkpoint()["totals"]["read"] == 5
