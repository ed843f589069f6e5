"""Parquet, ORC and Avro with types that a table lacks, and with very large values."""

import datetime
import json
from decimal import Decimal

import pyarrow
import pytest

from tests.support.clusters import set_clusters
from tests.support.writers import avro_file, logical, orc_file, parquet_file, record_schema

WIDE = "-123456789012345678901234567890123456789.00000000000000000000000000000000000001"
MIB = 2**20


def test_avros_logical_types_get_their_type_or_their_exact_text(project):
    unscaled = int(WIDE.replace(".", "")).to_bytes(32, signed=True)
    schema = record_schema(
        wide=["null", logical("bytes", "decimal", precision=77, scale=38)],
        big=logical("bytes", "big-decimal"),
        spans={"type": "array", "items": logical("fixed", "duration", size=12) | {"name": "Span"}},
        at=logical("long", "timestamp-nanos"),
        local=logical("long", "local-timestamp-nanos"),
        either=["string", logical("long", "timestamp-millis")],
        own=logical("int", "postcode"),
    )
    span = b"".join(part.to_bytes(4, "little") for part in (1, 2, 3004))
    record = {"wide": unscaled, "big": b"\2\x7b\4", "spans": [span], "at": 1_000_000_001, "local": -1000}
    project.put("a.avro", avro_file(schema, [record | {"either": 1500, "own": 7}]))
    output = project.sync()
    epoch = datetime.datetime(1970, 1, 1)
    assert project.rows() == [
        {
            "wide": WIDE,
            "big": "1.23",
            "spans": ["P1M2DT3.004S"],
            "at": epoch.replace(second=1, tzinfo=datetime.UTC),
            "local": epoch - datetime.timedelta(microseconds=1),
            "either": '"1970-01-01T00:00:01.500Z"',
            "own": 7,
        }
    ]
    assert "cut to microseconds" in output and "'own' has Avro's logical type 'postcode'" in output


def test_a_column_that_has_the_stored_type_of_a_logical_one_keeps_it(project):
    project.put("a.avro", avro_file(record_schema(wide="bytes", at="long"), [{"wide": b"\1", "at": 1}]))
    project.sync()
    schema = record_schema(
        wide=logical("bytes", "decimal", precision=77, scale=0), at=logical("long", "timestamp-nanos")
    )
    project.put("b.avro", avro_file(schema, [{"wide": b"\4\xd2", "at": 2}]))
    assert "'wide' has Avro's logical type 'decimal', but holds the binary" in project.sync()
    assert project.rows() == [{"wide": b"\1", "at": 1}, {"wide": b"\4\xd2", "at": 2}]


@pytest.mark.parametrize("options", [{}, {"columns": {"wide": "decimal(38,2)"}}, {"transform": [{"drop": "wide"}]}])
def test_a_parquet_decimal_that_is_too_wide_is_text(project, options):
    kind = pyarrow.decimal256(76, 38)
    values = [Decimal("0.5"), None]
    nested = pyarrow.array([[{"v": Decimal(-7)}], None], pyarrow.list_(pyarrow.struct([("v", kind)])))
    project.configure(**options)
    project.put("a.parquet", parquet_file({"id": [1, 2], "wide": pyarrow.array(values, kind), "nested": nested}))
    project.sync()
    first = project.rows()[0]
    assert first["nested"] == [{"v": "-7." + "0" * 38}] and project.ids() == [1, 2]
    assert first.get("wide") == (values[0] if "columns" in options else None if options else "0.5" + "0" * 37)


def test_an_orc_union_is_left_out_by_name(project):
    kinds = pyarrow.array([0, 1], pyarrow.int8())
    union = pyarrow.UnionArray.from_sparse(kinds, [pyarrow.array([1, 2]), pyarrow.array(["a", "b"])])
    project.put("a.orc", orc_file({"id": [1, 2], "either": union}))
    assert "the column 'either' is left out" in project.sync()
    assert project.rows() == [{"id": 1}, {"id": 2}]


def test_an_orc_file_without_the_closing_mark_is_read(project):
    whole = orc_file({"id": [1, 2]})
    mark = b"\x82\xf4\3\3ORC"  # The postscript's last field. The file's last byte is the postscript's length.
    assert whole[:-1].endswith(mark)
    project.put("a.orc", whole[: -1 - len(mark)] + bytes([whole[-1] - len(mark)]))
    project.sync()
    assert project.ids() == [1, 2]


WRITERS = {
    "parquet": parquet_file,
    "orc": orc_file,
    "avro": lambda columns: avro_file(
        record_schema(id="long", text="string"),
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
    ),
}


@pytest.mark.parametrize("ending", WRITERS)
def test_the_limit_on_a_records_size_holds_in_every_format(project, ending):
    project.configure(transform=[{"derive": {"row": "_line"}}])
    project.put(f"a.{ending}", WRITERS[ending]({"id": [1, 2, 3], "text": ["a", "x" * 50 * MIB, "c"]}))
    project.sync()
    assert [(row["id"], row["row"]) for row in project.rows()] == [(1, 1), (3, 3)]
    assert [(row["line"], row["rule"]) for row in project.quarantined()] == [(2, "max_record_size")]
    project.audit()


def sync_within_a_gigabyte(project):
    set_clusters(project, default={"unit_memory": "1GiB"})
    output = project.sync()
    assert "unit_memory" not in output and "died" not in output


def test_rows_that_share_a_long_value_are_read_in_bounded_memory(project):
    shared = pyarrow.DictionaryArray.from_arrays([0] * 5000, ["x" * MIB])
    project.configure(transform=[{"derive": {"text": "strlen(text)"}}])
    project.put("a.parquet", parquet_file({"id": range(5000), "text": shared}, store_schema=False))
    sync_within_a_gigabyte(project)
    assert project.query("select count(*) as n, min(text) as size from shop.events") == [{"n": 5000, "size": MIB}]


def test_a_long_list_beside_a_long_text_explodes_in_bounded_memory(project):
    reader = {"from": {"flow": "events"}, "transform": [{"drop": "text"}], "to": {"table": "shop.items"}}
    project.configure(transform=[{"explode": "items"}], others={"items": reader})
    project.put("a.json", [{"id": 1, "text": "x" * 100_000, "items": [*range(20_000)]}])
    sync_within_a_gigabyte(project)
    assert sorted(row["items"] for row in project.rows(name="shop.items")) == [*range(20_000)]
    assert project.audit()["written"] == 1


@pytest.mark.parametrize("to", [{}, {"key": ["id", "place", "n"]}])
def test_one_bad_row_keeps_out_all_rows_of_a_record_that_explodes_in_parts(project, to):
    def record(number, last):
        return {"id": number, "text": "x" * 100_000, "lists": [[*range(400)], [*range(399), last]]}

    steps = [{"explode": {"column": "lists", "position": "place"}}, {"explode": {"column": "lists", "as": "n"}}]
    project.configure(to=to, transform=[*steps, {"drop": "text"}], validate={"positive": "n >= 0"})
    project.feed([record(1, 399), record(2, -1), record(3, 399), {"id": 4}])
    expected = [(number, place, n) for number in (1, 3) for place in (1, 2) for n in range(400)]
    assert sorted((row["id"], row["place"], row["n"]) for row in project.rows()) == expected
    assert [json.loads(row["payload"])["id"] for row in project.quarantined()] == [2]
    audit = project.audit()
    assert (audit["written"], audit["quarantined"], audit["filtered"]) == (2, 1, 1)
