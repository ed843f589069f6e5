"""What every source must do."""

import pytest

from tests.support import feeds
from tests.support.crashes import kill_at_random
from tests.support.project import numbered

FEEDS = {
    "project": lambda project: feeds.Files("inbox", project.put),
    "s3": feeds.s3_files,
    "moto": feeds.queued_files,
    "gcs": feeds.gcs_files,
    "azure": feeds.azure_files,
    "broker": lambda broker: feeds.Topic(broker, 3),
    "kinesis": lambda server: feeds.Stream(server, 2),
}
GROUPS = {"broker": "kafka"}
PLACE = {"derive": {"place": "concat_ws(':', _file, _line, _partition, _sequence, _offset)"}}


@pytest.fixture(params=[pytest.param(name, marks=pytest.mark.xdist_group(GROUPS.get(name, name))) for name in FEEDS])
def feed(request):
    server = request.getfixturevalue(request.param)
    return FEEDS[request.param](server)


def configure(project, feed, **options):
    project.configure(feed.source, connections=feed.connections, **options)


def test_a_backlog_is_planned_in_commits_and_a_later_sync_resumes(project, feed):
    configure(project, feed, max_commit_size="1KiB", shards=2)
    feed.send(numbered(0, 150))
    feed.send(numbered(150, 300))
    assert project.status()["pending"] != {"records": 0, "bytes": 0}
    project.run("check", "--connect")
    assert project.json("preview", "events")["steps"][0]["count"] > 0
    project.sync()
    commits = project.commits()
    assert commits > 2

    assert "nothing new" in project.sync()
    assert project.commits() == commits
    assert project.status()["delay_seconds"] == 0

    feed.send(numbered(300, 310))
    project.sync()
    assert project.ids() == list(range(310))
    assert project.audit()["read"] == 310


def test_a_range_that_is_read_again_gives_the_same_records(project, feed):
    configure(project, feed, shards=1, transform=[PLACE])
    feed.send(numbered(0, 10))
    project.sync()
    first = project.table().current_snapshot().snapshot_id
    feed.send(numbered(10, 200))
    project.sync()
    before = project.rows_by_id()
    assert len({row["place"] for row in before}) == 200

    project.table().manage_snapshots().rollback_to_snapshot(first).commit()
    configure(project, feed, shards=3, max_commit_size="1KiB", transform=[PLACE])
    project.sync()
    assert project.rows_by_id() == before


def test_every_record_lands_once_through_kills(project, feed):
    configure(project, feed, shards=2, max_commit_size="2KiB", every="50ms", validate={"lucky": "id % 100 <> 13"})
    kill_at_random(project, 5, 3, lambda number: feed.send(numbered(number * 400, (number + 1) * 400)))
    # What a killed coordinator took from a queue stays hidden for a while, but a listing finds it.
    feed.source |= {"list_every": "1ms"} if "queue" in feed.source else {}
    configure(project, feed, validate={"lucky": "id % 100 <> 13"})
    project.sync()
    assert project.ids() == [number for number in range(1200) if number % 100 != 13]
    assert (project.audit()["read"], len(project.quarantined())) == (1200, 12)


def test_a_bad_record_is_quarantined_and_can_be_retried(project, feed):
    configure(project, feed, validate={"small": "id < 2"})
    feed.send([{"id": 1}, {"id": 2}, "oops"])
    project.sync()
    assert sorted(row["payload"] for row in project.quarantined()) == [b"oops", b'{"id": 2}']
    (oops,) = (row["position"] for row in project.quarantined() if row["payload"] == b"oops")
    configure(project, feed)
    project.run("quarantine", "retry", "events")
    assert project.ids() == [1, 2]
    assert [row["position"] for row in project.quarantined()] == [oops]


def test_another_sources_table_is_refused(project, feed):
    (project.folder / "other").mkdir()
    (project.folder / "other/a.json").write_text('{"id": 1}\n')
    project.configure({"files": "other"})
    project.sync()
    configure(project, feed)
    assert "was filled from the files at other" in project.sync(status=1)
