"""Plays the text cases in cases/."""

import datetime
import decimal
import json

import pytest

from tests.support.cases import CASES, set_up
from tests.support.readers import in_order
from tools.engines import duckdb_with_iceberg


def plain(value, absent=(None,)):
    """As JSON would have it, with null fields left out."""
    if isinstance(value, dict):
        return {name: plain(item, absent) for name, item in value.items() if item not in absent}
    if isinstance(value, list | tuple):
        return [plain(item, absent) for item in value]
    if isinstance(value, datetime.date):
        return value.isoformat()
    return str(value) if isinstance(value, decimal.Decimal) else value


def play(project, case, syncs, shards):
    project.environment["TZ"] = "Asia/Kolkata"
    set_up(project, case, shards=shards)
    output = ""
    for text in syncs:
        project.append("in.jsonl", text)
        output += project.sync()
    return output


def check(project, case, output, table):
    expected = [json.loads(line) for line in table.splitlines()]
    scan = f"from iceberg_scan('{project.table().metadata_location}') select * exclude (_commit, _time)"
    assert in_order(plain(duckdb_with_iceberg().sql(scan).to_arrow_table().to_pylist())) == in_order(expected)
    # pyiceberg gives [] for a null list of structs, so there the two are not told apart.
    assert in_order(plain(project.rows(), absent=(None, []))) == in_order(plain(expected, absent=(None, [])))
    if "types" in case:
        assert list(project.types().items()) == list(case["types"].items())

    quarantined = project.quarantined()
    assert [(row["line"], row["rule"]) for row in quarantined] == [(q[0], q[1]) for q in case.get("quarantine", [])]
    for row, (line, _, *words) in zip(quarantined, case.get("quarantine", []), strict=True):
        assert row["payload"].decode() == case["input"].splitlines()[line - 1]
        assert row["position"] == f"inbox/in.jsonl:{line}"
        assert all(word in row["error"] for word in words), row["error"]

    audit = project.audit()
    assert audit["read"] == len(case["input"].splitlines())
    assert audit["rows"] == len(expected)
    assert {name: audit[name] for name in case.get("audit", {})} == case.get("audit", {})
    assert case.get("warns", "") in output


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("shards", [1, 3])
def test_whole(project, case, shards):
    check(project, case, play(project, case, [case["input"]], shards), case["table"])


@pytest.mark.parametrize("case", CASES)
def test_a_record_at_a_time_with_restarts(project, case):
    output = play(project, case, case["input"].splitlines(keepends=True), 1)
    check(project, case, output, case.get("table_when_split", case["table"]))
