"""CSV as people save it gives the clean file's table."""

import csv
import datetime
import io
import json
import os
import random

import pytest

from tests.support.project import lines

HEADER = ["id", "name", "zip", "price", "day", "seen", "paid"]
ROWS = [
    [1, 'Zoë, "Z"; O\'Neil', "00123", 1234.5, datetime.date(2026, 1, 2), datetime.datetime(2026, 1, 2, 14, 5), True],
    [2, "two\nlines", "10115", -0.25, datetime.date(2026, 1, 31), datetime.datetime(2026, 3, 4, 0, 6, 7), False],
    [3000, None, "99999", 7.0, None, None, None],
]
EXPECTED = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
TYPES = dict(zip(HEADER, ["long", "string", "string", "double", "date", "timestamp", "boolean"], strict=True))


def saved(header=HEADER, rows=ROWS, number=str, date="%Y-%m-%d", time="%H:%M:%S", **dialect):
    def spell(value):
        if isinstance(value, datetime.date):
            return value.strftime(f"{date} {time}" if isinstance(value, datetime.datetime) else date)
        return number(value) if type(value) in (int, float) else value

    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows([header, *([*map(spell, row)] for row in rows)])
    return out.getvalue()


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


SAVINGS = {
    "clean": saved(),
    "semicolons": saved(delimiter=";"),
    "decimal commas": saved(delimiter=";", number=german, date="%d.%m.%Y"),
    "decimal commas in quotes": saved(number=german),
    "thousands": saved(number="{:,}".format),
    "tabs": saved(delimiter="\t"),
    "bars": saved(delimiter="|"),
    "crlf": saved(lineterminator="\r\n"),
    "cr": saved(lineterminator="\r").replace("two\nlines", '"two\nlines"').replace('""two\nlines""', '"two\nlines"'),
    "mark before quotes": "\ufeff" + saved(quoting=csv.QUOTE_ALL),
    "backslashes": saved(doublequote=False, escapechar="\\"),
    "empty rows": "\n" + saved().replace("\n2,", "\n\n,,,,,,\n  \n2,") + "\n\n",
    "title": "Orders, January\nExported by the shop\n\n" + saved(),
    "title from a spreadsheet": "Orders;;;;;;\nExported;2026-02-01;;;;;\n;;;;;;\n" + saved(delimiter=";"),
    "excel's note": "sep=;\n" + saved(delimiter=";"),
    "last delimiter": saved([*HEADER, ""], [[*row, None] for row in ROWS]),
    "header twice": saved(rows=ROWS[:1]) + saved(rows=ROWS[1:]),
    "american dates": saved(date="%-m/%-d/%Y", time="%-I:%M:%S %p"),
    "named months": saved(date="%d-%b-%Y"),
    "spelled out dates": saved(date="%B %-d, %Y"),
    "year first": saved(date="%Y/%m/%d"),
}


def ingest(project, content, status=0, name="a.csv", options=None, **flow):
    project.configure({"files": "inbox", **(options or {})}, **flow)
    project.put(name, content)
    return project.sync(status)


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_way_of_saving_gives_the_clean_table(project, saving):
    ingest(project, SAVINGS[saving], shards=4)
    assert project.rows_by_id() == EXPECTED
    assert list(project.types().items()) == list(TYPES.items())
    assert project.audit()["read"] == 3


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16", "latin-1"])
def test_another_encoding_is_refused_until_it_is_stated(project, encoding):
    output = ingest(project, saved().encode(encoding), status=1)
    assert "inbox/a.csv" in output and "encoding" in output
    ingest(project, saved().encode(encoding), options={"encoding": encoding})
    assert project.rows_by_id() == EXPECTED


def test_columns_in_another_order_and_case_land_in_the_same_columns(project):
    ingest(project, saved(rows=ROWS[:1]))
    turned = saved([name.upper() for name in HEADER[::-1]], [row[::-1] for row in ROWS[1:]], delimiter="\t")
    ingest(project, turned, name="b.TSV")
    assert project.rows_by_id() == EXPECTED


def test_spaces_after_delimiters_are_not_values(project):
    ingest(project, 'id, name, note\n1, Ann, "a, b"\n')
    assert project.rows() == [{"id": 1, "name": "Ann", "note": "a, b"}]


@pytest.mark.parametrize(
    ("content", "words", "options", "rows"),
    [
        ("id,day\n1,01/02/2026\n", "date_order", {"date_order": "dmy"}, [{"id": 1, "day": datetime.date(2026, 2, 1)}]),
        ("id,day\n1,13/02/26\n", "date_order", {"date_order": "dmy"}, [{"id": 1, "day": datetime.date(2026, 2, 13)}]),
        ("id;n\n1;1.234\n", "decimal", {"decimal": ","}, [{"id": 1, "n": 1234}]),
        ('id,n\n1,"1,234"\n', "decimal", {"decimal": ","}, [{"id": 1, "n": 1.234}]),
        ("1,a\n2,b\n", "columns", {"columns": ["id", "n"]}, [{"id": 1, "n": "a"}, {"id": 2, "n": "b"}]),
        ("id,ID\n1,2\n", "called 'ID'", {"columns": ["id", "n"], "header": True}, [{"id": 1, "n": 2}]),
    ],
)
def test_an_ambiguous_file_is_refused_and_its_option_admits_it(project, content, words, options, rows):
    output = ingest(project, content, status=1)
    assert "inbox/a.csv" in output and words in output
    ingest(project, content, options={"csv": options})
    assert project.rows_by_id() == rows


def test_a_column_that_is_hinted_as_text_is_not_ambiguous(project):
    ingest(project, "id,day\n1,01/02/2026\n", columns={"day": "string"})
    assert project.rows() == [{"id": 1, "day": "01/02/2026"}]


@pytest.mark.parametrize("shards", [1, 3])
def test_the_last_row_of_a_long_file_can_decide_its_types(project, shards):
    rows = "".join(f"{number},01/02/2026,{number},{number}\n" for number in range(50_000))
    ingest(project, f"id,day,code,n\n{rows}50000,13/02/2026,007,0.5\n", shards=shards)
    assert project.types() == {"id": "long", "day": "date", "code": "string", "n": "double"}
    assert project.rows("id = 7") == [{"id": 7, "day": datetime.date(2026, 2, 1), "code": "7", "n": 7}]


def test_codes_and_long_numbers_stay_as_written(project):
    cells = ["+4930123", "12E3", "1.2.10", "123456789012345678901", "0.12345678901234567890123", "555 123 456", "NA"]
    ingest(project, saved(list("abcdefg"), [cells]))
    assert project.rows() == [dict(zip("abcdefg", cells, strict=True))]


@pytest.mark.parametrize("shards", [1, 5])
def test_line_breaks_in_quotes_survive_buffers_shards_and_commits(project, shards):
    chance = random.Random(2)
    rows = [
        [number, "".join(chance.choices(['1,"a"\n', "\r\n", "x" * 200, ","], k=9)) + "."] for number in range(12_000)
    ]
    ingest(project, saved(["id", "text"], rows), shards=shards, max_commit_size="3MiB")
    assert [list(row.values()) for row in project.rows_by_id()] == rows
    assert project.audit()["read"] == 12_000


def test_a_large_file_is_split_with_true_line_numbers(project):
    rows = [[number, "x"] for number in range(30_000)]
    options = {"shards": 3, "max_commit_size": "100KiB", "transform": [{"derive": {"line": "_line"}}]}
    ingest(project, "Title\n" + saved(["id", "text"], rows), **options)
    assert [row["line"] - row["id"] for row in project.rows()] == [3] * 30_000
    assert len(project.files()) == 9


def test_bad_rows_are_quarantined_alone_and_misfits_can_be_retried(project):
    ingest(project, "id;n;day\n1;1,5;31.01.2026\n")
    ingest(project, 'id;n;day\n2;n/a;28.02.2026\n3\n4;1;;9\n5;"1"x;\n6;2,5;\n7;;\n', name="b.csv")
    assert project.ids() == [1, 6, 7]
    quarantined = project.quarantined()
    assert [(row["line"], row["rule"]) for row in quarantined] == [(2, "schema")] + [
        (n, "malformed_row") for n in (3, 4, 5)
    ]
    assert json.loads(quarantined[0]["payload"]) == {"id": 2, "n": "n/a", "day": "2026-02-28"}

    project.configure(columns={"n": "string"})
    project.run("quarantine", "retry", "events")
    assert project.rows("id = 2") == [{"id": 2, "n": "n/a", "day": datetime.date(2026, 2, 28)}]
    assert [row["payload"] for row in project.quarantined()] == [b"3", b"4;1;;9", b'5;"1"x;']


def test_stated_nulls_and_short_rows(project):
    ingest(project, "id,n,m\n1,NA,5\n2,3\n", options={"csv": {"nulls": ["NA"], "pad_rows": True}})
    assert project.rows_by_id() == [{"id": 1, "n": None, "m": 5}, {"id": 2, "n": 3, "m": None}]


def test_a_declared_schema_is_applied_and_a_breach_names_the_line(project):
    schema = {"id": "int not null", "total": "decimal(8,2)", "paid": "boolean"}
    assert "'other' is not in the declared" in ingest(
        project, "id;total;paid;other\n007;1.000,10;yes;x\n", schema=schema
    )
    assert project.query("from shop.events select id, total::text as t, paid") == [
        {"id": 7, "t": "1000.10", "paid": True}
    ]
    output = ingest(project, "id,total\n1,2\n,3\n", status=1, name="b.csv", schema=schema)
    assert "inbox/b.csv:3" in output and "'id' is missing" in output


def test_no_half_row_of_a_growing_file_is_stored(project):
    content = b'id,text\n1,"a\nb"\n22,last\n'
    for start in range(0, len(content), 3):
        project.append("a.csv", content[start : start + 3])
        project.sync()
    assert project.rows() == [{"id": 1, "text": "a\nb"}, {"id": 22, "text": "last"}]
    assert project.audit()["read"] == 2


def test_a_last_row_without_a_line_break_waits_until_its_file_has_settled(project):
    assert "has no line break" in ingest(project, "id,text\n1,a\n2,b")
    assert project.ids() == [1]
    os.utime(project.inbox / "a.csv", (1000, 1000))
    project.sync()
    assert project.ids() == [1, 2]
    project.append("a.csv", "ut more\n")
    assert "a.csv has changed" in project.sync(status=1)


def test_a_file_that_is_named_directly_is_complete(project):
    (project.folder / "freshet.yaml").unlink()
    project.run("ingest", str(project.put("a.csv", "id\n1\n2")), "shop.events")
    assert project.ids() == [1, 2]
    output = project.run("ingest", str(project.put("b.csv", 'id,text\n3,a\n4,"cut')), "shop.events", status=1)
    assert "b.csv: it is cut short: a quote is not closed" in output
    assert project.ids() == [1, 2]


def test_csv_and_json_fill_one_table(project):
    project.put("b.json", lines([{"ID": 2, "n": 0.5}]))
    ingest(project, "id,n\n1,3\n")
    assert project.rows_by_id() == [{"id": 1, "n": 3.0}, {"id": 2, "n": 0.5}]


def test_too_many_columns_are_refused(project):
    assert "max_columns" in ingest(project, saved([f"c{n}" for n in range(5000)], [range(5000)]), status=1)


def test_a_cell_that_makes_text_of_numbers_is_named(project):
    output = ingest(project, "id,amount,zip\n1,1.5,10115\n2,(0.25),00123\n3,4,99999\n")
    assert "'amount' is text, as it holds '(0.25)'" in output and "zip" not in output
    assert [row["amount"] for row in project.rows_by_id()] == ["1.5", "(0.25)", "4"]


def test_a_tsv_that_was_saved_with_semicolons(project):
    ingest(project, saved(delimiter=";"), name="a.tsv")
    assert project.rows_by_id() == EXPECTED
