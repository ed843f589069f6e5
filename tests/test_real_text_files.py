"""CSV and JSON as real programs write them, with the quirks that are easy to misread."""

import datetime
import gzip
import io
import json
import math
import os
import random
import zipfile
from decimal import Decimal

import pytest

from tests.support.advice import follow_advice
from tests.support.project import lines, numbered, wait_until


def ingest(project, name, content, status=0, source=None, **flow):
    project.configure({"files": "inbox", **(source or {})}, **flow)
    project.put(name, content)
    return project.sync(status)


def column(project, name):
    return [row[name] for row in project.rows_by_id()]


@pytest.mark.parametrize(
    "content",
    [
        "1,2026-03-01,9.50,-\n2,2026-03-02,3.25,7\n",
        "1,2026-03-01,9.50,unknown\n2,2026-03-02,3.25,7\n",
        "a,n/a,5,x\nb,2,6,y\n",
        "a,00123,x,y\nb,00456,x,y\n",
        "a,a@shop.example,x,y\nb,b@shop.example,x,y\n",
        "a,192.0.2.1,x,y\nb,192.0.2.2,x,y\n",
    ],
)
def test_a_row_of_values_is_never_a_header(project, content):
    assert "columns" in ingest(project, "a.csv", content, status=1)
    ingest(project, "a.csv", content, source={"csv": {"columns": list("wxyz")}})
    assert len(project.rows()) == 2


@pytest.mark.parametrize(
    "header",
    ["id,2025,2026", "id,1,2", "id,2026-01-01,2026-02-01", "id,q1 2026,3d", "id,2026-01,2026-02", "id,c1000,a2026"],
)
def test_the_header_of_a_pivoted_table_is_one(project, header):
    ingest(project, "a.csv", f"{header}\n7,10,20\n")
    assert project.rows() == [dict(zip(header.split(","), [7, 10, 20], strict=True))]


def test_a_doubtful_header_can_be_stated(project):
    output = ingest(project, "a.csv", "id,50,10\n7,1,2\n", status=1)
    follow_advice(project, output.split("their names")[1], "csv")
    assert project.rows() == [{"id": 7, "50": 1, "10": 2}]


def test_a_header_with_the_stated_names_is_not_a_row(project):
    ingest(project, "a.csv", "ID,n\n1,2\n", source={"csv": {"columns": ["id", "n"]}})
    assert project.rows() == [{"id": 1, "n": 2}]


def test_a_log_with_directives_between_its_rows(project):
    head = "#Software: a web server\r\n#Version: 1.0\r\n#Fields: id cs-uri sc-bytes\r\n"
    ingest(project, "a.log", f'{head}1 /a -\r\n{head}2 "/b c" 5\r\n')
    assert project.rows() == [{"id": 1, "cs-uri": "/a", "sc-bytes": None}, {"id": 2, "cs-uri": "/b c", "sc-bytes": 5}]
    output = ingest(project, "b.log", f"{head}3 /a 1\r\n#Fields: sc-bytes cs-uri id\r\n1 /a 4\r\n", status=1)
    assert "b.log: its fields change" in output and project.ids() == [1, 2]


@pytest.mark.parametrize(("name", "start", "row"), [("a.json", "", '{{"id":{},"v":{}}}'), ("a.csv", "id,v\n", "{},{}")])
def test_digits_that_a_double_loses_are_named(project, name, start, row):
    def content(*values):
        return start + "".join(row.format(*each) + "\n" for each in values)

    exact = ["0.10000000000000001", "0.30000000000000004", "1.2345678901234566e-7", "0.50000000000000000", "1.5e22"]
    assert "double" not in ingest(project, name, content(*enumerate(exact)))
    (project.inbox / name).unlink()
    project.run("reset", "events", "--yes", "--force")
    output = ingest(project, "b" + name, content((1, "90071992547409.93")))
    assert "'v' is a double, which stores 90071992547409.93 as 90071992547409.94" in output
    assert "double" not in follow_advice(project, output, "columns")
    assert column(project, "v") == [Decimal("90071992547409.93")]


def test_a_masked_value_is_not_quoted_in_a_warning(project):
    assert "9007" not in ingest(
        project, "a.json", '{"id":1,"v":90071992547409.93}\n', transform=[{"mask": {"v": "hash"}}]
    )


def test_nulls_as_mysql_writes_them_lead_to_the_escape(project):
    output = ingest(project, "a.csv", 'id,n,note\n1,\\N,a\\,b\\\\\n2,\\N,"x\\"\\\ny"\n3,\\N,\\0\n4,5,C:\\temp\n')
    follow_advice(project, output, "csv")
    assert column(project, "n") == [None, None, None, 5]
    assert column(project, "note") == ["a,b\\", 'x"\ny', "\0", "C:\\temp"]


@pytest.mark.parametrize(("row", "shards", "packing"), [(1500, 1, ""), (90_000, 3, ""), (99_999, 1, ".gz")])
def test_a_backslash_before_a_quote_can_first_come_anywhere(project, row, shards, packing):
    titles = [f"item number {number} of the shop" for number in range(100_000)]
    cells = [*titles]
    cells[5], titles[5] = '"a,\\\\b"', "a,\\b"
    cells[row], titles[row] = '"screen 27\\""', 'screen 27"'
    content = "id,title\n" + "\n".join(f"{number},{cell}" for number, cell in enumerate(cells))
    ingest(project, f"a.csv{packing}", gzip.compress(content.encode()) if packing else content + "\n", shards=shards)
    assert column(project, "title") == titles


def test_a_backslash_that_is_only_text_stays(project):
    rows = "".join(f"{number},plain\n" for number in range(9000))
    ingest(project, "a.csv", f'id,title\n{rows}9000,"C:\\"\n9001,"{{""a"":""x\\"",y""}}"\n')
    assert column(project, "title")[-2:] == ["C:\\", '{"a":"x\\",y"}']


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", 'id,size\n1,"3\n2,x\n', "quote is not closed"),
        ("a.json", '{"id":1}\n{"id":', "half a record"),
        ("a.json", '[{"id":1},', "array is not closed"),
        ("a.json.gz", gzip.compress(lines(numbered(0, 999)).encode())[:-20], "cut short"),
        ("a.parquet", b"PAR1" + bytes(99), "no footer"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_a_file_that_stays_unfinished_fails_by_name(project, name, content, words):
    assert name in ingest(project, name, content)
    os.utime(project.inbox / name, (1000, 1000))
    project.put("b.json", [{"id": 7}])
    for _ in range(2):
        output = project.sync(status=1)
        assert name in output and words in output
    assert 7 in project.ids()
    if name == "a.csv":
        follow_advice(project, output, "csv")
        assert column(project, "size") == ['"3', "x", None]


@pytest.mark.parametrize("seam", ["", " ", ","])
@pytest.mark.parametrize("first_size", [70_000, 5_000_000])
def test_objects_without_line_breaks_can_have_any_size(project, seam, first_size):
    records = [{"id": 0, "text": "}{" * (first_size // 2)}, *numbered(1, 5000)]
    ingest(project, "a", seam.join(map(json.dumps, records)))
    assert project.ids() == [*range(5000)]


@pytest.mark.parametrize("shards", [1, 3])
def test_objects_can_share_a_line_anywhere_in_a_file(project, shards):
    shared = '{"id":20000}{"id":20001,"t":"}{"}{"id":20002}\n{"id":20003,"t":"}{"}\n{"id":{"id":1}{\n'
    ingest(project, "a.json", lines(numbered(0, 20_000)) + shared + lines(numbered(20_004, 30_000)), shards=shards)
    assert project.ids() == [*range(30_000)]
    assert [row["line"] for row in project.quarantined()] == [20_003]


@pytest.mark.parametrize(
    ("frame", "source"),
    [("[{}]", {}), ('{{"a":[{}]}}', {"records": "a"}), ("{}", {})],
    ids=["array", "envelope", "bare"],
)
@pytest.mark.parametrize("size", [5000, 9_000_000])
def test_a_record_over_the_limit_is_quarantined_alone(project, frame, source, size):
    large = {"id": 1, "text": ['"]}\\' * (size // 6), {"a": []}]}
    content = frame.format(",".join(map(json.dumps, [{"id": 0}, large, {"id": 2}])))
    ingest(project, "a.json", content, source=source, max_record_size="1KiB")
    assert project.ids() == [0, 2]
    assert [row["rule"] for row in project.quarantined()] == ["max_record_size"]


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize(
    "arrange", [len, list.reverse, random.Random(1).shuffle], ids=["as is", "reversed", "shuffled"]
)
def test_a_new_columns_type_goes_by_all_its_values_in_any_order(project, shards, arrange):
    def record(number):
        return {
            "id": number,
            "mixed": "u-77" if number % 50 == 0 else number,
            "nested": {"flags": [number % 2 == 0 or "no"]},
            "at": "never" if number == 5 else "2026-03-01T10:00:00Z",
            "rare": "n/a" if number < 100 else number + 0.5,
            "text": 1 if number == 200 else "a",
            "body": json.dumps({"v": "x" if number > 29_000 else 1}),
        }

    records = [record(number) for number in range(30_000)]
    arrange(records)
    ingest(project, "a.json", records, shards=shards, transform=[{"parse_json": "body"}])
    assert project.types() == {
        "id": "long",
        "mixed": "string",
        "nested": "struct<flags: list<string>>",
        "at": "timestamptz",
        "rare": "double",
        "text": "string",
        "body": "struct<v: string>",
    }
    assert project.ids() == [*range(100, 30_000)]
    assert project.rows("id = 101")[0]["mixed"] == "101"


def test_a_flow_that_fails_on_misfits_waits_for_the_new_columns_type(project):
    records = [{"id": number, "v": number if number < 9000 else "x"} for number in range(10_000)]
    ingest(project, "a.json", records, on_invalid="fail")
    assert project.types()["v"] == "string"
    records = [{"id": number, "w": number if number < 9999 else "x"} for number in range(10_000)]
    assert "b.json:10000: 'w' is of type long" in ingest(project, "b.json", records, status=1, on_invalid="fail")


def test_a_later_commits_misfits_are_quarantined(project):
    project.feed([{"id": 1, "t": "2026-03-31T03:17:37Z"}])
    project.feed([{"id": "007"}, {"t": "2026-02-30T00:00:00Z"}, {"t": "2026-03-31T03:17:37.260514999Z"}])
    assert project.types() == {"id": "long", "t": "timestamptz"}
    assert [row["rule"] for row in project.quarantined()] == ["schema"] * 3


def test_a_list_and_then_text_is_rescued(project):
    ingest(project, "a.json", [{"id": 1, "v": ["a"]}, {"id": 2, "v": "b"}], on_misfit="rescue")
    assert column(project, "v") == [["a"], None] and column(project, "_rescued") == [None, [("v", "b")]]


def test_half_characters_and_numbers_that_are_not_finite_land(project):
    assert "U+FFFD" not in ingest(project, "a.json", '{"id":0,"t":"\\ud83d\\ude00 \\ufffd \\\\ud83d","v":1}\n')
    content = '{"id":1,"t":"cut \\ud83d","v":NaN}\n{"id":2,"t":"\\ude00x","v":-Infinity,"w":[Infinity]}\n'
    assert "'t' has half a character" in ingest(project, "b.json", content)
    assert column(project, "t") == ["😀 \ufffd \\ud83d", "cut \ufffd", "\ufffdx"]
    first, second, third = column(project, "v")
    assert (first, third) == (1, -math.inf) and math.isnan(second) and column(project, "w")[2] == [math.inf]


def zipped(files, method=zipfile.ZIP_DEFLATED, **options):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in files.items():
            with archive.open(name, "w", **options) as entry:
                entry.write(content.encode() if isinstance(content, str) else content)
    return out.getvalue()


@pytest.mark.parametrize("options", [{}, {"method": zipfile.ZIP_STORED}, {"force_zip64": True}], ids=str)
def test_each_file_in_a_zip_is_read_by_itself(project, options):
    files = {
        "x/a.csv": "id,n\n1,10",
        "x/b.csv": "n;id\n20;2\n",
        "c.json.gz": gzip.compress(b'{"id":3,"n":30}'),
        "__MACOSX/x/._a.csv": b"\0\5",
    }
    ingest(project, "a.zip", zipped(files, **options))
    assert column(project, "n") == [10, 20, 30]
    damaged = zipped({"a.csv": "id,n\n4,40\n"}, **options)
    at = damaged.index(b"PK\1\2") + 16
    assert "damaged" in ingest(project, "b.zip", damaged[:at] + b"\0\0" + damaged[at + 2 :], status=1)
    assert project.ids() == [1, 2, 3]


def test_a_spreadsheet_is_refused(project):
    assert "save it as CSV" in ingest(project, "a.xlsx", zipped({"[Content_Types].xml": "<a/>"}), status=1)


@pytest.mark.parametrize("pack", [lambda data: gzip.compress(gzip.compress(data)), lambda data: zipped({"a": data})])
def test_the_limit_on_size_holds_for_all_layers(project, pack):
    content = pack(lines(numbered(0, 1000)).encode())
    assert "max_decompressed_size" in ingest(project, "a", content, status=1, source={"max_decompressed_size": "4KiB"})
    ingest(project, "a", content)
    assert len(project.ids()) == 1000


def test_a_star_after_a_struct_that_is_inferred(project):
    project.configure(transform=[{"sql": "select e.* from input"}])
    project.run("check")
    project.feed([{"e": {"id": 1, "n": "a"}}])
    assert project.rows() == [{"id": 1, "n": "a"}]


@pytest.mark.parametrize("before", [[], [{"id": 0, "a": {"http": {"status": 0}}}]])
def test_two_fields_with_one_path_have_a_remedy(project, before):
    project.feed([*before, {"id": 1, "a": {"http.status": 1, "http": {"status": 2}}}])
    follow_advice(project, project.quarantined()[0]["error"], "columns")
    project.run("quarantine", "retry", "events")
    assert column(project, "a")[-1] == {"http.status": 1, "http": '{"status": 2}'}


def test_an_empty_column_can_be_queried_and_gets_its_type_later(project):
    output = ingest(project, "a.csv", "id,note,discount,\n1,,,\n")
    assert project.query("select note, coalesce(discount, 0) as d from shop.events") == [{"note": None, "d": 0}]
    assert "empty so far" not in ingest(project, "b.csv", "id,note,discount\n2,,0.5\n")
    assert project.query("select note, discount from shop.events where id = 2") == [{"note": None, "discount": 0.5}]
    follow_advice(project, output.replace("{discount:", "{note:"), "columns")
    project.feed([{"id": 3}])
    assert project.types() == {"id": "long", "discount": "double", "note": "string"}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1234.50", '"$1,000.00"', "-$3.00"], ["1234.5", "1000", "-3"]),
        (['"1.234,50 €"', '"0,125 €"', '"7,00 €"'], ["1234.5", "0.125", "7"]),
        (["12.5%", "3%", "0%"], ["12.5", "3", "0"]),
        (["1.5", "(0.25)", "4"], ["1.5", "-0.25", "4"]),
    ],
)
def test_amounts_get_a_warning_with_the_step_that_converts_them(project, cells, values):
    output = ingest(project, "a.csv", "id,unit price\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells)))
    assert "is text" not in follow_advice(project, output, "derive")
    assert column(project, "unit price") == [*map(Decimal, values)]


def test_a_spreadsheets_serial_dates_get_a_warning_with_the_step_that_converts_them(project):
    output = ingest(project, "a.csv", "id,Order date,total\n1,46053,46053\n")
    assert "total" not in output and "spreadsheet" not in follow_advice(project, output, "derive")
    assert column(project, "Order date") == [datetime.date(2026, 1, 31)]


@pytest.mark.parametrize("cells", [["3/30/12", "4/1/12"], ["30/3/12", "1/4/12", "1/4/99"], ["03/30/12", "04/01/12"]])
def test_a_short_year_is_refused_only_where_it_is_in_doubt(project, cells):
    ingest(project, "a.csv", "id,day\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells)))
    assert column(project, "day")[:2] == [datetime.date(2012, 3, 30), datetime.date(2012, 4, 1)]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("id,n\n1,2\n", [{"id": 1, "n": 2}]),
        ("id\tn\n1\t2\n", [{"id": 1, "n": 2}]),
        ("10:00 the job has begun, with 3 tasks\n", [{"line": "10:00 the job has begun, with 3 tasks"}]),
    ],
)
def test_a_first_sync_that_quarantines_all_names_the_likely_format(project, content, rows):
    output = ingest(project, "part-00000", content)
    assert "every record so far is quarantined" in output
    assert "quarantined" not in follow_advice(project, output, "format").replace("0 quarantined", "")
    assert project.rows() == rows


def test_rows_with_more_fields_than_columns(project):
    ingest(project, "a.csv", "1,a\n2,b,new\n", source={"csv": {"columns": ["id", "n"]}})
    follow_advice(project, project.quarantined()[0]["error"], "csv")
    assert column(project, "n") == ["a", "b"]


def test_a_line_that_a_pattern_cannot_split_is_quarantined(project):
    step = {"pattern": r"^(GET|PUT) [(]?(?P<id>\w+)\)? (?<note>it's .*)?$", "types": {"id": "int"}}
    content = "GET (1) it's fine\nPUT 2 \nGET x \nnothing\n"
    ingest(project, "a", content, source={"format": "lines"}, transform=[{"parse_regex": step}])
    assert project.rows() == [{"id": 1, "note": "it's fine"}, {"id": 2, "note": None}]
    first, second = project.quarantined()
    assert "cannot hold" in first["error"] and "does not match" in second["error"]


@pytest.mark.parametrize(("pattern", "words"), [("(a)", "name the groups"), ("(?P<a>[)", "missing ]")])
def test_a_bad_pattern_fails_the_check(project, pattern, words):
    project.configure(transform=[{"parse_regex": {"pattern": pattern}}])
    assert words in project.run("check", status=2)


def test_a_large_folder_that_is_watched_misses_no_change(project):
    for number in range(2500):
        (project.inbox / f"{number}.json").write_text(lines([{"id": number}]))
    (project.inbox / "empty").mkdir()
    project.configure(every="100ms")
    changes = [
        lambda: project.append("7.json", '{"id":'),
        lambda: project.append("7.json", "2500}\n"),
        lambda: project.put("empty/a.json", [{"id": 2501}]),
        lambda: project.put("new/deep/a.json", [{"id": 2502}]),
        lambda: project.put("new/deep/b.json", [{"id": 2503}]),
    ]
    with project.serving():
        for change in changes:
            for _ in range(3):
                project.run("sync", "events")
            change()
        wait_until(lambda: project.ids() == [*range(2504)], seconds=30)
        project.put("8.json", [{"id": -1}])
        for _ in range(3):
            assert "8.json has changed" in project.run("sync", "events", status=1)
