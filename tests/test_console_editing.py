"""Making and changing flows in the console, without losing work."""

import re
import time

import pytest
import yaml
from playwright.sync_api import expect

from tests.support.api import Api
from tests.support.console import SHOP, button, editor_of, follow, region, text_in
from tests.support.project import wait_until

pytestmark = pytest.mark.xdist_group("console")
pytest_plugins = ["tests.support.browser"]


def test_a_first_flow_is_made_without_typing_yaml(console, project):
    project.write_config("flows: {}\n")
    project.put(
        "orders/1.jsonl",
        [{"id": n, "at": f"2026-03-0{n}T10:00:00Z", "kind": "buy", "geo": {"n": 2**53 + 1}} for n in (1, 2, 3)],
    )
    with console() as page:
        follow(page, "New flow")
        page.get_by_label("Name").fill("orders")
        button(page, "inbox").click()
        button(page, "orders").click()
        expect(page.get_by_label("Folder")).to_have_value("./inbox/orders")
        expect(region(page, "Fields").get_by_role("row", name="kind")).to_contain_text('"buy"')
        page.get_by_label("Key id").check()
        page.get_by_label("Partitioning").select_option("day(at)")
        follow(page, "Connections")
        page.go_back()
        expect(editor_of(page)).to_contain_text("partition_by: [day(at)]")
        button(page, "Preview").click()
        expect(region(page, "Preview").get_by_role("row", name="buy")).to_have_count(3)
        expect(region(page, "Preview")).to_contain_text(f'{{"n":{2**53 + 1}}}')
        button(page, "Apply").click()
        expect(page.get_by_role("heading", name="orders", level=1)).to_be_visible()
        wait_until(lambda: project.status("orders")["written"] == 3)
    to = yaml.safe_load(project.read_config())["flows"]["orders"]["to"]
    assert to == {"table": "main.orders", "key": ["id"], "partition_by": ["day(at)"]}


def test_a_harmful_edit_shows_its_plan_and_offers_a_reset(console, shop):
    with console() as page:
        page.goto("/flows/events/edit")
        editor = editor_of(page)
        stored = text_in(editor)
        editor.fill(stored + "transform:\n  - derive:\n      id: \"'id'\"\n")
        button(page, "Apply").click()
        expect(page.get_by_role("dialog")).to_contain_text("'id' from long to string")
        button(page, "Cancel").click()
        assert shop.read_config() == SHOP

        editor.fill(stored + "transform:\n  - filter: knd <> 'bot'\n")
        expect(region(page, "Plan")).to_have_count(0)
        button(page, "Preview").click()
        expect(page.get_by_text("did you mean 'kind'")).to_be_visible()

        editor.fill(stored.replace("shop.events", "shop.events, key: [id]"))
        button(page, "Apply").click()
        expect(page.locator(".cm-lintRange-error").first).to_contain_text("to")
        expect(page.get_by_role("dialog").get_by_role("row", name="seen")).to_contain_text("Needs a reset")
        button(page, "Apply this plan").click()
        expect(page.get_by_text("Applied events")).to_be_visible()
        for flow in ("events", "seen"):
            shop.run("sync", flow)

        editor.fill(stored.replace("shop.events", "shop.moved"))
        button(page, "Apply").click()
        button(page, "Apply this plan").click()
        wait_until(lambda: shop.status()["table"] == "shop.moved" and shop.status()["id"])
        expect(page).to_have_url(f"/flows/{shop.status()['id']}/edit")
        expect(page.get_by_role("heading", name="events", level=1)).to_be_visible()


def test_text_is_not_lost_and_discard_loads_the_new_one(console, shop):
    with console() as page:
        page.goto("/flows/events/edit")
        editor = editor_of(page)
        editor.fill(text_in(editor) + "# mine\n")
        follow(page, "SQL")
        sql = page.get_by_role("textbox", name="SQL")
        sql.fill("select 1 as mine")
        button(page, "shop.events").click()
        expect(region(page, "Result")).to_contain_text("view")
        page.go_back()
        expect(editor).to_contain_text("# mine")

        shop.write_config(SHOP.replace("# often", "# theirs"))
        button(page, "Discard").click()
        expect(editor).to_contain_text("# theirs")

        held = []
        page.route("**/definition/check", lambda route: held.append(route))
        first = text_in(editor) + "shards: 1\n"
        editor.fill(first)
        with page.expect_request("**/definition/check"):
            button(page, "Apply").click()
        editor.fill(first + "delay_threshold: 3\n")
        page.unroute("**/definition/check")
        expect(page.get_by_text("Applied events")).to_be_visible()
        assert "shards: 1" in shop.read_config() and "delay_threshold" not in shop.read_config()
        button(page, "Apply").click()
        expect(region(page, "Definition")).to_contain_text("In freshet.yaml")
        assert "delay_threshold: 3" in shop.read_config()
        follow(page, "SQL")
        expect(sql).to_have_text("select 1 as mine")


def test_the_editors_complete_keys_choices_and_columns(console, shop):
    def offered(editor, text, typed):
        editor.fill(text)
        page.keyboard.press("Control+End")
        page.keyboard.type(typed)
        return page.get_by_role("option").first

    with console() as page:
        page.goto("/flows/events/edit")
        editor = editor_of(page)
        expect(offered(editor, "to:\n  ", "part")).to_have_text("partition_by")
        expect(page.locator(".cm-completionInfo")).to_contain_text("partition_by: [day(event_time)]")
        expect(offered(editor, "join:\n  buyer: {lookup: seen, ", "us")).to_have_text("using")
        expect(offered(editor, "on_invalid: ", "qu")).to_have_text("quarantine")
        offered(editor, "transform:\n  - filter: ", "ki").click()
        assert text_in(editor) == "transform:\n  - filter: kind"
        follow(page, "SQL")
        sql = page.get_by_role("textbox", name="SQL")
        expect(offered(sql, "select * from ", "shop.ev")).to_contain_text("shop.events")
        expect(offered(sql, "select * from shop.events where ", "ki")).to_contain_text("kind")


def test_a_clusters_dialog_sends_only_its_own_change_and_says_what_a_lock_does(console, project):
    project.write_config("clusters:\n  default: {max_units: 2}\nflows: {}\n")
    with console() as page:
        follow(page, "Clusters")
        button(page, "Edit").click()
        expect(page.get_by_role("dialog")).to_contain_text("this starts 2 units")
        Api(page.server).ask("PATCH", "clusters/default", {"max_units": 3})
        expect(page.locator(".stats")).to_contain_text("0 to 3")
        page.get_by_label("Scaling policy").select_option("low_cost")
        button(page, "Save").click()
        expect(page.get_by_text("Changed the cluster")).to_be_visible()
        assert "{max_units: 3, scaling: low_cost}" in project.read_config()


def test_a_clusters_chart_has_the_limit_that_held_then(console, project):
    def limits():
        series = Api(page.server).get("clusters/default/metrics?since=5m")["series"]
        return {value for each in series if each["name"] == "max_units" for value in each["values"]} - {None}

    project.write_config("clusters:\n  default: {min_units: 1, max_units: 2}\nflows: {}\n")
    with console() as page:
        wait_until(lambda: limits() == {2})
        time.sleep(10)  # A step of the chart.
        Api(page.server).ask("PATCH", "clusters/default", {"max_units": 3})
        wait_until(lambda: limits() == {2, 3})
        follow(page, "Clusters")
        expect(region(page, "Units").get_by_role("listitem").last).to_have_text("Most 3")


def test_a_receiver_is_mended_and_removed(console, project):
    project.write_config("notify:\n  - webhook: http://127.0.0.1:1/typo\nflows: {}\n")
    with console() as page:
        follow(page, "Notifications")
        page.get_by_role("button", name=re.compile("^Change")).click()
        page.get_by_label("webhook").fill("http://127.0.0.1:2/right")
        button(page, "Save").click()
        expect(region(page, "Notifications").get_by_role("row", name="webhook")).to_contain_text("127.0.0.1:2")
        page.get_by_role("button", name=re.compile("^Remove")).click()
        button(page, "Remove").click()
        expect(region(page, "Notifications")).to_contain_text("No one is told")
        assert project.read_config().strip() == "flows: {}"
