"""The commands that change a table, on S3. Each is killed before its first write, then before its second, and so on."""

import itertools
import subprocess
import threading

import pyarrow
import pytest

from tests.support.pipelines import reader, table_values
from tests.support.project import lines, numbered
from tests.support.proxy import proxy_to
from tests.support.repairs import moment, old_files, version, versions
from tests.support.settings import lake_in
from tools.engines import iceberg_catalog

pytestmark = pytest.mark.xdist_group("s3")


class Lake:
    def __init__(self, project, s3, proxy):
        self.project, self.s3, self.proxy = project, s3, proxy
        self.bucket = s3.create_bucket()
        project.store_properties = s3.pyiceberg_properties
        self.configure(1)

    def configure(self, number, source=None):
        self.project.configure(
            source,
            connections={"cloud": self.s3.connection | {"endpoint": self.proxy.url}},
            lake=lake_in(self.bucket),
            others={"copy": reader("copy", "events")},
            maintenance={"keep_snapshots": 1},
            **version(number),
        )

    def paths(self):
        return [each["Key"] for each in self.s3.client.list_objects_v2(Bucket=self.bucket).get("Contents", [])]

    def survives(self, arguments, allowed):
        """Whether the command ended by itself within so many writes."""
        writes, started = itertools.count(), threading.Event()

        def interfere(request, forward):
            if request.method in ("GET", "HEAD") or next(writes) < allowed:
                return forward()
            started.wait()
            process.kill()
            return 403, b""

        self.proxy.interfere = interfere
        with self.project.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            started.set()
            output = process.communicate()[0]
        self.proxy.interfere = lambda request, forward: forward()
        assert process.returncode in (0, -9), output
        return process.returncode == 0

    def crash_through(self, *arguments):
        assert next(allowed for allowed in itertools.count() if self.survives(arguments, allowed)) > 0

    def assert_rows(self, expected):
        self.project.sync()
        assert versions(self.project) == versions(self.project, "copy") == expected
        self.project.audit()
        self.project.audit("copy")


@pytest.fixture
def lake(project, s3):
    with proxy_to(s3.endpoint) as proxy:
        proxy.handle_error = lambda request, address: None  # A killed client is gone before its answer.
        yield Lake(project, s3, proxy)


def test_backfill_rewind_and_switch(project, lake):
    project.feed(numbered(0, 1))
    when = moment()
    project.feed(numbered(1, 2))
    lake.crash_through("backfill", "events", old_files(project, [{"id": 2}, "oops"]))
    lake.assert_rows([(0, 1), (1, 1), (2, 1)])
    lake.configure(2)
    lake.crash_through("rewind", "events", "--to", when, "--yes")
    lake.assert_rows([(0, 1), (1, 2), (2, 1)])
    (project.folder / "new").mkdir()
    (project.folder / "new/a.jsonl").write_text(lines(numbered(3, 4)))
    lake.configure(2, {"files": "new"})
    lake.crash_through("switch", "events", "--yes")
    lake.assert_rows([(0, 1), (1, 2), (2, 1), (3, 2)])


def test_erase(project, lake):
    project.feed(numbered(0, 3))
    before = {path for path in lake.paths() if path.endswith(".parquet")}
    lake.crash_through("erase", "events", "id=1", "--yes")
    assert before and not before.intersection(lake.paths())
    lake.assert_rows([(0, 1), (2, 1)])


def test_adopt_alter_and_drop(project, lake, s3):
    (project.folder / ".freshet").mkdir()
    catalog = iceberg_catalog(project.folder, **s3.pyiceberg_properties)
    catalog.create_namespace("shop")
    rows = pyarrow.table({"id": [0], "v": [0], "n": ["7"]})
    catalog.create_table("shop.events", rows.schema, f"s3://{lake.bucket}/lake/shop/events").append(rows)
    lake.crash_through("table", "adopt", "shop.events")
    project.feed(numbered(1, 2))
    lake.assert_rows([(0, 0), (1, 1)])
    lake.crash_through("table", "alter", "shop.events", "--type", "n=long", "--yes")
    assert table_values(project, "events", "id n") == [(0, 7), (1, None)]
    for table in ("shop.copy", "shop.events"):
        lake.crash_through("table", "drop", table, "--yes")
    assert lake.paths() == []
