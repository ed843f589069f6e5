"""Which files are read, and that each record in them is read once."""

import gzip
import itertools
import json
import os

import pyarrow
import pytest

from tests.support.project import lines, numbered

RECORDS = [{"id": number, "text": 'a}{"\\\n]', "more": {"list": [{"n": number}]}} for number in range(50)]
LAYOUTS = {
    "lines": lines(RECORDS),
    "crlf and blank lines": "\r\n" + lines(RECORDS).replace("}\n", "}\r\n  \r\n"),
    "no last line break": lines(RECORDS).rstrip(),
    "array": json.dumps(RECORDS),
    "pretty array": json.dumps(RECORDS, indent=2) + "\n",
    "pretty objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "unindented objects": "\n".join(json.dumps(record, indent=0) for record in RECORDS),
    "objects back to back": "".join(map(json.dumps, RECORDS)),
}
PACKINGS = {
    "plain": lambda data: data,
    "marked": lambda data: b"\xef\xbb\xbf" + data,
    "gzip in two members": lambda data: gzip.compress(data[:100]) + gzip.compress(data[100:]),
    "zstd": lambda data: pyarrow.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_and_packing_gives_the_same_rows(project, layout):
    project.configure(shards=7)
    for name, pack in PACKINGS.items():
        project.put(f"{name}.json", pack(LAYOUTS[layout].encode()))
    project.sync()
    assert project.rows_by_id() == [record for record in RECORDS for _ in PACKINGS]
    assert project.audit()["quarantined"] == 0


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_is_read_across_buffers(project, indent):
    records = [{"id": number, "text": "x" * 500} for number in range(20_000)]
    project.put("big.json", json.dumps(records, indent=indent))
    project.sync()
    assert project.ids() == list(range(20_000))


def test_a_broken_pretty_record_is_quarantined_alone_with_its_line(project):
    project.put("a.json", '{\n  "id": 1\n}\n{\n  "id": 2,\n  "open": {\n}\n{\n  "id": 3\n}\n')
    project.sync()
    assert project.ids() == [1, 3]
    assert [row["position"] for row in project.quarantined()] == ["inbox/a.json:4"]


def test_one_file_is_split_over_shards_and_commits_with_true_line_numbers(project):
    project.configure(
        shards=3, max_commit_size="100KiB", transform=[{"derive": {"line": "_line"}}], maintenance={"automatic": False}
    )
    project.put("big.jsonl", [*numbered(0, 25_000), {"id": "007"}, *numbered(25_001, 26_000)])
    project.sync()
    assert all(row["line"] == row["id"] + 1 for row in project.rows())
    assert project.ids() == [number for number in range(26_000) if number != 25_000]
    assert [(row["line"], row["payload"]) for row in project.quarantined()] == [(25_001, b'{"id": "007"}')]
    assert project.commits() == 4
    assert len(project.files()) == 12


def test_ten_files_of_one_time_are_all_read_when_a_commit_fits_three(project):
    project.configure(max_commit_size=3 * len(lines(numbered(0, 1))))
    for number in range(10):
        os.utime(project.put(f"{number}.jsonl", [{"id": number}]), (1000, 1000))
    project.sync()
    assert project.ids() == list(range(10))
    assert project.commits() == 4
    assert len(project.query("select distinct _time from shop.events")) == 1


def test_a_late_file_with_an_old_time_and_name_is_read(project):
    project.put("z.jsonl", [{"id": 1}])
    project.sync()
    os.utime(project.put("a/old.jsonl", [{"id": 2}]), (1, 1))
    project.sync()
    assert project.ids() == [1, 2]


def test_clutter_is_passed_over(project):
    for name in ["_SUCCESS", ".DS_Store", "x.tmp", "y.json.part", "_temporary/0/a.json", ".git/config"]:
        project.put(name, "junk\n")
    project.put("empty.json", "")
    project.put("_day=1/a.json", [{"id": 1}])
    project.sync()
    assert project.audit()["read"] == 1


def test_pattern_chooses_files(project):
    for number, name in enumerate(["a.jsonl", "x/b.JSONL", "x/y/c.jsonl", "x/d.txt"]):
        project.put(name, [{"id": number}])
    project.configure(source={"files": "inbox", "pattern": "x/**/*.{jsonl,json}"})
    project.sync()
    assert project.ids() == [1, 2]
    project.configure(source={"files": "inbox", "pattern": "*.jsonl"})
    project.sync()
    assert project.ids() == [0, 1, 2]


@pytest.mark.parametrize("layout", ["lines", "pretty objects", "array", "gzip"])
def test_no_half_record_of_a_growing_file_is_stored(project, layout):
    data = gzip.compress(LAYOUTS["lines"].encode()) if layout == "gzip" else LAYOUTS[layout].encode()
    cuts = [0, 1, 9, len(data) // 3, len(data) // 2, len(data) - 3, len(data)]
    for begin, end in itertools.pairwise(cuts):
        project.append("growing.json", data[begin:end])
        output = project.sync()
        assert end == len(data) or "once it is complete" in output
    assert project.rows_by_id() == RECORDS
    assert project.audit()["quarantined"] == 0


def test_half_a_record_alone_makes_no_commit(project):
    project.put("a.jsonl", [{"id": 1}])
    project.sync()
    project.append("a.jsonl", '{"id": 2')
    project.sync()
    assert project.commits() == 1


def test_a_large_log_that_grows_gives_only_its_new_lines(project):
    project.put("log.jsonl", [{"id": number, "text": "x" * 70_000} for number in range(1000)])
    project.sync()
    project.append("log.jsonl", lines([{"id": 1000}]))
    project.sync()
    assert project.query("select count(*) as n, count(distinct id) as ids from shop.events") == [
        {"n": 1001, "ids": 1001}
    ]


def test_the_same_content_written_again_is_no_change(project):
    project.configure(shards=3)
    for _ in range(2):
        project.put("a.jsonl", numbered(0, 100))
        project.put("b.gz", gzip.compress(lines(numbered(100, 200)).encode(), mtime=0))
        assert "changed" not in project.sync()
    assert project.ids() == list(range(200))


@pytest.mark.parametrize(
    ("on_change", "status", "ids"), [("fail", 1, [1, 3]), ("ignore", 0, [1, 3]), ("reread", 0, [1, 2, 3])]
)
def test_new_content_is_reported_and_on_change_decides(project, on_change, status, ids):
    project.configure(source={"files": "inbox", "on_change": on_change})
    project.put("a.jsonl", [{"id": 1}])
    project.sync()
    project.put("a.jsonl", [{"id": 2}])
    project.put("b.jsonl", [{"id": 3}])
    assert "inbox/a.jsonl has changed" in project.sync(status)
    project.sync(status)
    assert project.ids() == ids
    project.audit()


def damaged_gzip():
    data = bytearray(gzip.compress(lines(numbered(10, 500_000)).encode(), 1))
    data[-6] ^= 0xFF
    return bytes(data)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("bad.gz", damaged_gzip, "is damaged"),
        ("bad.json", lambda: lines(RECORDS).encode("utf-16"), "UTF-16"),
        ("bad.xlsx", lambda: b"PK\3\4\0\0", "save it as CSV"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_holds_up_no_other(project, name, content, cause):
    project.put(name, content())
    project.put("good.jsonl", [{"id": 1}])
    output = project.sync(status=1)
    assert f"inbox/{name}" in output and cause in output
    assert project.rows() == [{"id": 1}]
    assert len(list(project.folder.glob("lake/shop/events/data/*"))) == 1


def test_a_huge_line_is_quarantined_and_its_neighbours_land(project):
    project.configure(max_record_size="1MiB", shards=1)
    content = lines([{"id": 1}, {"id": 2, "text": "x" * 10_000_000}, {"id": 3}, "oops"])
    project.put("a.jsonl", content)
    project.sync()
    assert project.ids() == [1, 3]
    assert [(row["line"], row["rule"]) for row in project.quarantined()] == [(2, "max_record_size"), (4, "unreadable")]
    project.put("a.jsonl", content + lines([{"id": 5}]))
    project.sync()
    assert project.ids() == [1, 3, 5]


def test_deep_nesting_is_refused_with_a_way_out(project):
    project.put("a.jsonl", ['{"a":' * depth + "1" + "}" * depth for depth in (40, 100_000)] + [{"id": 1}])
    project.sync()
    errors = [row["error"] for row in project.quarantined()]
    assert "columns: {a: json}" in errors[0] and "nested more than 1000" in errors[1]


def test_many_distinct_keys_stop_the_flow_until_they_are_hinted(project):
    project.put("a.jsonl", [{"id": number, "x": {f"key{number}": 1}} for number in range(100_000)])
    assert "columns: {x: json}" in project.sync(status=1)
    project.configure(columns={"x": "json"})
    project.sync()
    assert project.types() == {"id": "long", "x": "string"}
    assert project.audit()["written"] == 100_000


def test_one_record_with_a_million_keys_is_quarantined(project):
    project.put("a.jsonl", [{"x": {f"k{number}": 1 for number in range(1_000_000)}}, {"id": 1}])
    project.sync()
    assert project.types() == {"id": "long"}
    assert "columns: {x: json}" in project.quarantined()[0]["error"]


def test_few_new_files_do_not_rewrite_the_list_of_the_old(project):
    for number in range(300):
        project.put(f"old/{number}.jsonl", [{"id": number}])
    project.sync()
    (first,) = project.side_files("seen-*")
    for number in range(300, 309):
        project.put(f"new/{number}.jsonl", [{"id": number}])
        project.sync()
    seen = project.checkpoint()["position"]["files"]["seen"]
    assert seen[0] == {"name": first.name, "entries": 300} and len(seen) <= 4
    assert project.ids() == list(range(309))
    project.audit()
