"""Freshet's Avro decoder against fastavro, on seeded random schemas and values."""

import datetime
import decimal
import io
import itertools
import json
import random
import uuid

import fastavro
import pyarrow.parquet
import pytest

from tests.support.writers import avro_file, logical

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


class Types:
    """Each method gives a schema, a maker of values, and what a value that fastavro read is in the table."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.names = (f"n{number}" for number in itertools.count())
        self.named = []

    def integer(self, bits):
        width = self.chance.randrange(bits)
        return self.chance.choice([-(2**width), 2**width - 1, self.chance.randrange(2**width)])

    def text(self):
        return "".join(self.chance.choices('a "\\\0é東🙂', k=self.chance.choice([0, 3, 200])))

    def scalar(self):
        chance, same = self.chance, lambda value: value
        digits = chance.randint(1, 38)
        places = {"precision": digits, "scale": chance.randint(0, digits)}

        def number():
            return decimal.Decimal(f"{chance.randint(1 - 10**digits, 10**digits - 1)}e-{places['scale']}")

        def instant():
            return EPOCH + datetime.timedelta(milliseconds=self.integer(45))

        fixed = {"type": "fixed", "name": next(self.names), "size": 16}
        return chance.choice(
            [
                ("boolean", lambda: chance.random() < 0.5, same),
                ("int", lambda: self.integer(32), same),
                ("long", lambda: self.integer(64), same),
                ("float", lambda: chance.uniform(-1e9, 1e9), same),
                ("double", lambda: chance.choice([float("inf"), 5e-324, chance.random()]), same),
                ("string", self.text, same),
                ("bytes", lambda: chance.randbytes(chance.randrange(9)), same),
                (fixed, lambda: chance.randbytes(16), same),
                ({"type": "enum", "name": fixed["name"], "symbols": ["A", "B"]}, lambda: chance.choice("AB"), same),
                (logical("bytes", "decimal", **places), number, same),
                (fixed | logical("fixed", "decimal", **places), number, same),
                (logical("int", "date"), lambda: instant().date(), same),
                (logical("long", "timestamp-millis"), instant, same),
                (logical("long", "timestamp-micros"), instant, same),
                (logical("long", "local-timestamp-micros"), lambda: instant().replace(tzinfo=None), same),
                (logical("int", "time-millis"), lambda: instant().time(), lambda time: time.isoformat("milliseconds")),
                (logical("long", "time-micros"), lambda: instant().time(), lambda time: time.isoformat("microseconds")),
                (logical("string", "uuid"), lambda: uuid.UUID(bytes=chance.randbytes(16)), str),
            ]
        )

    def record(self, depth, width=3):
        fields = {next(self.names): self.any(depth + 1) for _ in range(self.chance.randint(1, width))}
        schema = {"type": "record", "name": next(self.names), "namespace": ""}
        schema["fields"] = [{"name": name, "type": field[0]} for name, field in fields.items()]
        rest = (
            lambda: {name: field[1]() for name, field in fields.items()},
            lambda value: {name: field[2](value[name]) for name, field in fields.items()},
        )
        self.named.append((schema["name"], *rest))
        return schema, *rest

    def collection(self, depth):
        schema, make, stored = self.any(depth + 1)

        def items():
            return [make() for _ in range(self.chance.randrange(4))]

        if self.chance.random() < 0.5:
            return {"type": "array", "items": schema}, items, lambda value: [*map(stored, value)]
        return (
            {"type": "map", "values": schema},
            lambda: {self.text(): item for item in items()},
            lambda value: [(key, stored(item)) for key, item in value.items()],
        )

    def union(self):
        schema = ["long", "string", "null", {"type": "array", "items": "boolean"}]
        return (
            schema,
            lambda: self.chance.choice([self.integer(64), self.text(), None, [True, False]]),
            lambda value: None if value is None else JsonText(value),
        )

    def any(self, depth):
        roll = self.chance.random() if depth < 4 else 1
        if roll < 0.05:
            return self.union()
        if roll < 0.1 and self.named:
            schema, make, stored = self.chance.choice(self.named)
        else:
            schema, make, stored = (
                self.record(depth) if roll < 0.25 else self.collection(depth) if roll < 0.45 else self.scalar()
            )
        if self.chance.random() < 0.6:
            return schema, make, stored
        return (
            self.chance.sample(["null", schema], 2),
            lambda: None if self.chance.random() < 0.3 else make(),
            lambda value: None if value is None else stored(value),
        )


class JsonText:
    def __init__(self, value):
        self.value = value

    def __eq__(self, text):
        return json.loads(text) == self.value


@pytest.mark.parametrize("first_seed", [0, 25, 50, 75])
def test_the_table_holds_what_fastavro_reads(project, first_seed):
    expected, flows = {}, {}
    for seed in range(first_seed, first_seed + 25):
        schema, make, stored = Types(seed).record(0, width=12)
        content = avro_file(schema, [make() for _ in range(40)], sync_interval=2000)
        expected[seed] = [stored(record) for record in fastavro.reader(io.BytesIO(content))]
        project.put(f"{seed}.avro", content)
        flows[f"f{seed}"] = {"from": {"files": f"inbox/{seed}.avro"}, "to": {"table": f"avro.t{seed}"}}
    project.write_config(json.dumps({"flows": flows}))
    project.sync()
    for seed, rows in expected.items():
        # Not through pyiceberg, which gives [] for a null list of structs.
        table = pyarrow.parquet.read_table(project.folder / f"lake/avro/t{seed}/data")
        assert rows == table.drop_columns(["_commit", "_time"]).to_pylist(), f"seed {seed}"
