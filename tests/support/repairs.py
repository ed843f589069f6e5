"""What the tests of `rewind`, `backfill`, `table adopt` and `erase` have in common."""

import datetime
import time

from pyiceberg.transforms import IdentityTransform

from tests.support.pipelines import send, table_values
from tests.support.project import lines
from tools.engines import iceberg_catalog


def version(number):
    """A flow's options that stamp each row with `v`, to show which definition of the flow has written it."""
    return {"transform": [{"derive": {"v": f"{number}::bigint"}}]}


def versions(project, name="events"):
    """Each row's `id` and `v`."""
    return table_values(project, name, "id v")


def moment():
    """A time that is after all commits so far, and before all later ones."""
    time.sleep(0.005)
    now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
    time.sleep(0.005)
    return now


def rewind(project, when, flow="events", status=0):
    return project.run("rewind", flow, "--to", when, "--yes", status=status)


def feed(project, records):
    """Sends one file to the flow `source("events")`, and syncs all flows."""
    send(project, "events", records)
    project.sync()


def old_files(project, *batches):
    """Writes each batch to a file outside the inbox, and returns the folder's name."""
    folder = project.folder / "old"
    folder.mkdir(exist_ok=True)
    for records in batches:
        (folder / f"{len(list(folder.iterdir())):04}.jsonl").write_text(lines(records))
    return "old"


def foreign_table(project, rows, partition_by=None):
    """Has pyiceberg make shop.events, outside the lake."""
    (project.folder / ".freshet").mkdir(exist_ok=True)
    catalog = iceberg_catalog(project.folder)
    catalog.create_namespace("shop")
    table = catalog.create_table("shop.events", rows.schema, location=str(project.folder / "theirs"))
    if partition_by:
        table.update_spec().add_field(partition_by, IdentityTransform()).commit()
    table.append(rows)
    return table
