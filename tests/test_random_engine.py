"""Spark does random things between our commits. After each, the rows are right, or a remedy makes them so."""

import random
import re
import subprocess

import pytest

from tests.support.sweep import sweep

pytestmark = pytest.mark.xdist_group("spark")

STEPS = 14
OWN = ("_commit", "_time")


class Story:
    """The table as it must be, under the names that the source gives its columns."""

    def __init__(self, project, spark, seed, is_keyed):
        self.project = project
        self.spark = spark
        self.chance = random.Random(seed)
        self.is_keyed = is_keyed
        self.sent = []
        self.rows = {}
        self.names = {name: name for name in ("id", "v", "small", "note", *OWN)}
        self.needs_reset = False
        self.counter = 0

    def next_number(self):
        self.counter += 1
        return self.counter

    def alter(self, change):
        self.spark.sql(f"alter table $T {change}")

    def take(self, record):
        self.rows[record["id"]] = {name: record[name] for name in ("id", "v", "small", "note")}
        if record["gone"]:
            del self.rows[record["id"]]

    def send_records(self):
        v = self.next_number()
        ids = self.chance.sample(range(12), 5) if self.is_keyed else range(v * 10, v * 10 + 5)
        records = [
            {
                "id": each,
                "v": v,
                "small": each % 3,
                "note": f"n{v}",
                "gone": self.is_keyed and self.chance.random() < 0.2,
            }
            for each in ids
        ]
        records[0]["gone"] = False
        self.project.put(f"{v:04}.jsonl", records)
        self.sent += records
        for record in records:
            self.take(record)

    def sync(self):
        with self.project.start("run", "--once", stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            output = process.communicate()[0]
        assert process.returncode == int(self.needs_reset), output
        if self.needs_reset:
            self.project.run(*re.search(r"`freshet (reset [^`]+)`", output)[1].split(), "--force")
            self.needs_reset = False
            self.rows = {}
            for record in self.sent:
                self.take(record)

    def check(self):
        columns = ", ".join(f"`{self.names[name]}`" for name in ("id", "v", "small", "note"))
        assert self.spark.sql(f"select {columns} from $T order by 1") == [
            tuple(row.values()) for _, row in sorted(self.rows.items())
        ]

    # What Spark does.

    def add_column(self):
        self.alter(f"add column theirs_{self.next_number()} string")

    def rename_column(self):
        name = self.chance.choice(sorted(self.names))
        new = f"renamed_{self.next_number()}"
        self.alter(f"rename column `{self.names[name]}` to {new}")
        self.names[name] = new

    def drop_column(self):
        name = self.chance.choice(["note", "note", "v", *OWN])
        self.alter(f"drop column `{self.names[name]}`")
        self.names[name] = name
        self.needs_reset = name in OWN or (name == "v" and self.is_keyed)
        for row in self.rows.values():
            if name in row:
                row[name] = None

    def promote_column(self):
        self.alter(f"alter column `{self.names['small']}` type bigint")

    def change_partitioning(self):
        column = self.names["small"]
        fields = self.project.table().spec().fields
        self.alter(
            f"drop partition field `{fields[0].name}`" if fields else f"add partition field bucket(2, `{column}`)"
        )

    def append_row(self):
        number = 10_000 + self.next_number()
        self.spark.sql(f"insert into $T (`{self.names['id']}`, `{self.names['v']}`) values ({number}, 0)")
        self.rows[number] = {"id": number, "v": 0, "small": None, "note": None}

    def delete_row(self):
        mode = self.chance.choice(["copy-on-write", "merge-on-read"])
        self.alter(f"set tblproperties ('write.delete.mode' = '{mode}')")
        number = self.chance.choice(sorted(self.rows))
        self.spark.sql(f"delete from $T where `{self.names['id']}` = {number}")
        del self.rows[number]

    def compact(self):
        self.spark.compact()

    def expire(self):
        self.spark.expire()

    def remove_orphans(self):
        sweep(self.project)

    ACTIONS = (
        add_column,
        rename_column,
        drop_column,
        promote_column,
        change_partitioning,
        append_row,
        delete_row,
        compact,
        expire,
        remove_orphans,
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_rows_are_right_whatever_spark_does(project, spark, seed):
    is_keyed = seed % 2 == 0
    to = {"key": "id", "order_by": "v", "delete_when": "gone"} if is_keyed else {}
    project.configure(to=to, columns={"small": "int"}, maintenance={"min_files": 3})
    story = Story(project, spark, seed, is_keyed)
    story.send_records()
    story.sync()
    actions = [*Story.ACTIONS, *story.chance.choices(Story.ACTIONS, k=STEPS - len(Story.ACTIONS))]
    story.chance.shuffle(actions)
    for action in actions:
        print(action.__name__)
        action(story)
        story.send_records()
        story.sync()
        story.check()
