"""What the console shows of flows, families and commands, and that it can be found and read."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.api import Api
from tests.support.console import button, command, follow, region
from tests.support.faults import frozen, pipeline, put_long_ago, wait_for_rows
from tests.support.pipelines import define, reader, send, source
from tests.support.project import lines, numbered, wait_until

pytestmark = pytest.mark.xdist_group("console")
pytest_plugins = ["tests.support.browser"]


def test_a_stuck_file_and_a_stopped_server_show(console, project):
    pipeline(project)
    put_long_ago(project, "half.jsonl", '{"id": 1}\n{"id": 2')
    with console() as page:
        expect(region(page, "Needs attention")).to_contain_text("half.jsonl is not complete · holds up 2 other flows")
        expect(region(page, "Sources").get_by_role("row", name="shop.events")).to_contain_text("Stuck")
        follow(page, "events")
        expect(region(page, "Diagnosis").get_by_role("listitem").first).to_contain_text("inbox/half.jsonl ends in half")
        with frozen(page.server):
            expect(page.get_by_text("The server is not answering. What you see is from")).to_be_visible()
        expect(page.locator(".stale")).to_have_count(0)


def test_advice_is_a_button(console, project):
    pipeline(project, {"every": "1h"})
    project.put("a.jsonl", numbered(0, 3))
    with console() as page:
        api = Api(page.server)
        wait_for_rows(api, 3)
        project.put("b.jsonl", numbered(3, 5))
        page.goto("/flows/last")
        expect(region(page, "Diagnosis")).to_contain_text("Held up by events: 'events' syncs only every 1h")
        button(page, "Set every to 200ms…").click()
        button(page, "Apply").click()
        wait_for_rows(api, 5)
        assert "1h" not in project.read_config()

        pipeline(project, middle={"to": {"table": "shop.middle", "key": ["id"]}})
        project.run("apply")
        expect(region(page, "Diagnosis")).to_contain_text("Held up by middle: it needs a reset")
        page.goto("/flows/middle")
        expect(region(page, "Last error")).not_to_contain_text("`")
        follow(region(page, "Diagnosis"), "Reset middle…")
        expect(page.get_by_role("dialog")).to_contain_text("may need a reset of their own: last")
        page.get_by_label("Also reset").check()
        button(page, "Reset").click()
        expect(page.get_by_text("The flow is reset.")).to_be_visible()
        expect(region(page, "Diagnosis")).to_have_count(0)


def test_rewind_backfill_and_erase_show_their_reach_and_are_logged(console, shop):
    shop.run("table", "savepoint", "shop.events", "before")
    shop.put("2.jsonl", [{"id": 5, "kind": "late"}])
    shop.sync()
    (shop.folder / "old.jsonl").write_text(lines([{"id": 6, "kind": "old"}]))
    with console() as page:
        page.goto("/flows/events/table")
        command(page, "Rewind")
        expect(page.get_by_role("dialog")).to_contain_text("These flows follow: seen")
        page.get_by_label("Back to").fill("before")
        button(page, "Rewind").click()
        expect(page.get_by_text("The flow is rewound.")).to_be_visible()
        command(page, "Backfill")
        page.get_by_label("Files").fill("./old.jsonl")
        button(page, "Backfill").click()
        expect(region(page, "Sample rows")).to_contain_text("old")
        command(page, "Erase")
        page.get_by_label("Values").fill("id=5\nid=6")
        button(page, "Erase").click()
        expect(page.get_by_text("The values are erased.")).to_be_visible()
        assert shop.ids() == [1, 2**53 + 1]
        follow(page, "Log")
        expect(region(page, "Log")).to_contain_text("3 records read")
        follow(page, "Operations")
        rows = region(page, "Operations").get_by_role("row", name="the console")
        expect(rows).to_contain_text(["erase events", "backfill events", "rewind events --to before"])
        expect(rows.first).not_to_contain_text("id=5")


def test_a_family_folds_and_the_home_page_remembers_its_filter(console, project):
    family = {"from": {"files": "./inbox/{folder}"}, "to": {"table": "shop.{folder}"}}
    for name in "abc":
        project.put(f"{name}/1.jsonl", numbered(0, 3))
    project.write_flows({"all": family})
    project.sync()
    project.write_flows({"all": family, "copy": reader("copy", "all.b")})
    with console(color_scheme="light") as page:
        drawn = region(page, "Graph").locator(".node b")
        expect(drawn).to_have_text(["all", "copy"])
        expect(page.get_by_label("all feeds copy")).to_be_attached()
        button(page, "3 members").click()
        expect(drawn).to_have_count(5)
        expect(page.get_by_label("all.b feeds copy")).to_be_attached()
        page.get_by_label("Filter flows").fill("all.c")
        follow(region(page, "Sources"), "all.c")
        page.go_back()
        expect(page.get_by_label("Filter flows")).to_have_value("all.c")
        expect(drawn).to_have_text(["all", "all.c"])

        button(page, "Use the dark theme").click()
        expect(page.locator(".node").first).to_have_css("background-color", "rgb(27, 32, 41)")
        page.goto("/flows/all/members")
        expect(region(page, "Members").locator(".name")).to_have_text(["all.a", "all.b", "all.c"])


def test_search_opens_what_was_named_and_a_long_value_opens_whole(console, project):
    long = "two  spaces " * 20 + "\nend"
    define(project, {"all_orders": source("all"), "orders": source("orders", validate={"known": "id > 0"})})
    send(project, "orders", [{"id": 1, "words": long}, {"id": 0}])
    project.sync()
    with console() as page:
        for words, heading in {"orders": "orders", "shop.orders_quarantine": "shop.orders_quarantine"}.items():
            expect(button(page, "Use the dark theme")).to_be_visible()
            page.keyboard.press("Control+k")
            page.keyboard.insert_text(words)
            page.keyboard.press("Enter")
            expect(page.get_by_role("heading", level=1)).to_have_text(heading)
        page.goto("/flows/orders/table")
        page.get_by_title("Open the whole value").click()
        assert page.get_by_role("dialog").locator("pre").inner_text() == long


def test_exactly_one_page_of_syncs_has_no_older_one_and_a_narrow_zoom_keeps_an_axis(console, project):
    project.configure(every="1h")
    with console() as page:
        for number in range(25):
            project.put(f"{number}.jsonl", numbered(0, 1))
            Api(page.server).post("flows/events/sync")
        page.goto("/flows/events/syncs")
        expect(button(page, "Details")).to_have_count(25)
        expect(button(page, "Older")).to_be_disabled()

        page.goto("/flows/events?since=5m")
        box = region(page, "Sync duration").locator(".u-over").bounding_box()
        page.mouse.move(box["x"] + 50, box["y"] + 20)
        page.mouse.down()
        page.mouse.move(box["x"] + 60, box["y"] + 20, steps=3)
        with page.expect_response(re.compile("events/metrics.*until")) as zoomed:
            page.mouse.up()
        assert len(zoomed.value.json()["times"]) >= 3


def define_many_flows(project, count):
    """Returns their names, which have a long common prefix. The last flow fails."""
    (project.folder / "quiet").mkdir()
    names = [f"customer_platform_events_{number:04}" for number in range(count)]
    flows = {name: {"from": {"files": "quiet"}, "to": {"table": f"shop.{name}"}, "every": "1h"} for name in names}
    flows[names[-1]]["from"] = {"files": "nowhere"}
    project.write_flows(flows)
    return names


@pytest.mark.parametrize("count", [60, pytest.param(5000, marks=pytest.mark.slow)])
def test_a_failure_among_many_flows_is_in_view_and_the_page_stays_small(console, project, count):
    names = define_many_flows(project, count)
    with console() as page:
        wait_until(lambda: Api(page.server).status(names[-1]) == "failed")
        expect(region(page, "Graph").get_by_role("link", name="Starts here")).to_be_in_viewport(ratio=0.99)
        first = region(page, "Sources").locator(".name b").first
        assert first.evaluate("name => name.scrollWidth <= name.clientWidth")
        assert page.locator("*").count() < 10_000
        page.get_by_label("Filter flows").fill("_0042")
        follow(region(page, "Sources"), names[42])
        expect(page.get_by_role("heading", level=1)).to_have_text(names[42])
