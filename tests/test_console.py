"""The console in Chromium, against a real `freshet run`."""

import contextlib
import re
import socket
import subprocess

import pytest
import yaml
from playwright.sync_api import expect

from tests.support.console import SHOP, button, follow, region, text_in
from tests.support.project import lines, numbered, wait_until
from tests.support.week import add_week, many_flows
from tools.servers.minio import running_minio

pytestmark = pytest.mark.xdist_group("console")
pytest_plugins = ["tests.support.browser"]


def test_a_broken_connection_upstream_is_one_click_from_the_home_page(console, project, tmp_path):
    (tmp_path / "minio").mkdir()
    with contextlib.ExitStack() as store:
        s3 = store.enter_context(running_minio(tmp_path / "minio"))
        bucket = s3.create_bucket()
        s3.client.put_object(Bucket=bucket, Key="in/1.jsonl", Body=lines(numbered(0, 3)))
        flows = {
            "copy": {"from": {"flow": "events"}, "every": "1s", "to": {"table": "shop.copy"}},
            "apart": {"from": {"files": "./inbox"}, "to": {"table": "shop.apart"}},
        }
        project.configure(
            {"files": f"s3://{bucket}/in"}, connections={"store": s3.connection}, others=flows, every="1s"
        )
        with console() as page:
            wait_until(lambda: project.status("copy")["written"] == 3)
            expect(region(page, "Sources").locator(".name")).to_have_text(["events", "apart"])
            expect(region(page, "Outputs").locator(".name")).to_have_text(["events", "copy"])
            expect(page.get_by_label("events feeds copy")).to_be_attached()
            expect(region(page, "Needs attention")).to_have_count(0)

            store.close()
            expect(page.get_by_label("events holds up copy")).to_be_attached()
            expect(region(page, "Needs attention")).to_contain_text("events: a connection is broken · holds up 1 other")
            region(page, "Graph").get_by_role("link", name="copy").click()
            expect(region(page, "Diagnosis")).to_contain_text("Held up by events: a connection is broken")
            expect(region(page, "Diagnosis")).to_contain_text(re.compile("could ?n.t connect|refused", re.IGNORECASE))

            follow(page, "events")
            expect(region(page, "Last error")).to_contain_text(bucket)
            expect(page.locator(".stats dd").first).to_have_text("–")
            follow(page, "Errors")
            expect(region(page, "Errors").get_by_role("row", name=bucket).first).to_contain_text("Continuous")

            follow(page, "See the connection")
            expect(page.get_by_role("row", name="Lake default")).to_contain_text(str(project.folder / "lake"))
            broken, tip = page.get_by_role("row", name="store").get_by_text("Broken"), page.get_by_role("tooltip")
            expect(tip).to_be_hidden()
            broken.hover()
            expect(tip).to_contain_text(re.compile("connect", re.IGNORECASE))
            page.mouse.move(0, 0)
            expect(tip).to_be_hidden()
            broken.focus()
            expect(tip).to_be_visible()
            assert s3.secret_key not in page.content()


def test_a_flow_is_checked_previewed_and_applied_and_its_comments_stay(console, shop):
    with console() as page:
        page.goto("/flows/events/edit")
        editor = page.get_by_label("Definition of the flow")
        stored = text_in(editor)
        editor.fill(stored + "transform:\n  - filter: knd <> 'bot' +\n")
        button(page, "Apply").click()
        expect(page.get_by_role("alert")).to_contain_text("Line 7")
        assert shop.read_config() == SHOP

        added = "transform:\n  - derive:\n      loud: upper(kind)  # shouted\n"
        editor.fill(stored + added)
        button(page, "Preview").click()
        expect(region(page, "Preview").get_by_role("row", name="BUY")).to_contain_text(str(2**53 + 1))
        expect(region(page, "Invalid records")).to_contain_text("known")
        assert shop.read_config() == SHOP

        button(page, "Apply").click()
        expect(page.get_by_text("Applied events")).to_be_visible()
        shop.put("2.jsonl", [{"id": 3, "kind": "new"}])
        wait_until(lambda: 3 in shop.ids())
        assert shop.query("select loud from shop.events where id = 3") == [{"loud": "NEW"}]

        follow(page, "Properties")
        for setting, value in {"interval": "2s", "shards": "2", "delay threshold": "3"}.items():
            button(page, f"Edit {setting}").click()
            page.get_by_role("textbox", name=setting).fill("soon")
            page.keyboard.press("Enter")
            expect(page.get_by_role("alert")).to_be_visible()
            page.get_by_role("textbox", name=setting).fill(value)
            page.keyboard.press("Enter")
            expect(button(page, f"Edit {setting}")).to_be_focused()
        expect(region(page, "Schedule")).to_contain_text("3 × the interval (6s)")
        block = "".join(f"    {line}\n" for line in [*added.splitlines(), "shards: 2", "delay_threshold: 3"])
        edited = SHOP.replace("1s  # often", "2s  # often").replace("shop.events}\n", "shop.events}\n" + block)
        assert shop.read_config() == edited

        follow(page, "Pipeline")
        follow(page, "New flow")
        page.get_by_label("Name").fill("copy")
        page.get_by_label("Definition of the flow").fill("from: {flow: events}\nto: {table: shop.copy}")
        button(page, "Apply").click()
        expect(page.get_by_role("heading", name="copy", level=1)).to_be_visible()
        wait_until(lambda: shop.status("copy")["written"] == 3)
        follow(page, "Edit")
        button(page, "Remove this flow…").click()
        button(page, "Remove").click()
        expect(page.get_by_text("Removed copy")).to_be_visible()
        assert shop.read_config().rstrip() == edited.rstrip()


def test_search_finds_by_id_and_by_name_from_the_keyboard(console, shop):
    flow_id = shop.status("seen")["id"]
    searches = [
        ("Control+Shift+K", flow_id, f"/flows/{flow_id}"),
        ("Meta+k", "shop.events", f"/flows/{shop.status()['id']}/table"),
        ("Control+k", "default", "/clusters/default"),
        ("Meta+Shift+K", "lake", "/connections/lake"),
    ]
    with console() as page:
        expect(region(page, "Graph")).to_be_visible()
        for keys, words, address in searches:
            page.keyboard.press(keys)
            expect(page.get_by_role("combobox", name="Search")).to_be_focused()
            page.keyboard.insert_text(words)
            page.keyboard.press("Enter")
            expect(page).to_have_url(address)
        page.keyboard.press("Control+k")
        page.keyboard.insert_text("nothing like it")
        expect(page.get_by_text("Nothing has that name or id.")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_flows_page_shows_its_work_and_controls_it_at_a_phones_width(console, shop):
    def visit(link):
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
        follow(page, link)

    with console(viewport={"width": 390, "height": 800}) as page:
        region(page, "Lookups").get_by_role("link", name="seen").click()
        visit("Look up")
        page.get_by_label("id", exact=True).fill(str(2**53 + 1))
        page.keyboard.press("Enter")
        expect(region(page, "Look up a key").locator("dd").first).to_have_text(str(2**53 + 1))
        visit("Properties")
        visit("events")
        visit("Syncs")
        button(page, "Details").last.click()
        expect(region(page, "Commits").get_by_role("row")).to_have_count(2)
        expect(region(page, "Tasks")).to_contain_text("ingest")
        visit("Table")
        expect(region(page, "Schema").get_by_role("row", name="kind")).to_contain_text("string")
        expect(region(page, "Sample rows")).to_contain_text("view")
        visit("Quarantine")
        expect(region(page, "Sample records")).to_contain_text('"kind": "lost"')
        button(page, "Retry all").click()
        expect(page.get_by_text("No record left the quarantine")).to_be_visible()

        button(page, "Pause").click()
        expect(region(page, "Diagnosis")).to_contain_text("Paused")
        assert shop.status()["status"] == "paused"
        button(page, "Resume").click()
        expect(region(page, "Diagnosis")).to_have_count(0)
        button(page, "Sync now").click()
        expect(page.get_by_text("Nothing new to read.")).to_be_visible()
        button(page, "Reset…").click()
        button(page, "Cancel").click()
        assert not shop.json("table", "describe", "shop.events")["savepoints"]
        button(page, "Reset…").click()
        button(page, "Reset").click()
        expect(page.get_by_text("The flow is reset. 3 records read")).to_be_visible()
        assert shop.json("table", "describe", "shop.events")["savepoints"]

        visit("SQL")
        page.get_by_role("textbox", name="SQL").fill("select count(*) * 21 as answer, null as gap from shop.events")
        page.keyboard.press("Control+Enter")
        expect(region(page, "Result").get_by_role("cell")).to_have_text(["42", "null"])
        visit("Pipeline")


def test_a_cluster_is_edited_and_a_report_is_added_and_tested(console, project):
    project.write_config("clusters:\n  default: {max_units: 2}  # small\nflows: {}\n")
    with console() as page, socket.socket(type=socket.SOCK_DGRAM) as statsd:
        follow(page, "Clusters")
        button(page, "Edit").click()
        page.get_by_label("Least units").fill("9")
        button(page, "Save").click()
        expect(page.get_by_role("alert")).to_contain_text("min_units")
        page.get_by_label("Least units").fill("1")
        page.get_by_label("Scaling policy").select_option("low_cost")
        button(page, "Save").click()
        expect(region(page, "Scaling history")).to_contain_text("0 → 1 units")
        button(page, "Edit").click()
        page.get_by_label("Locked").check()
        button(page, "Save").click()
        expect(page.get_by_text("Locked", exact=True)).to_be_visible()
        assert "{max_units: 2, min_units: 1, scaling: low_cost, locked: true}  # small" in project.read_config()

        statsd.bind(("127.0.0.1", 0))
        statsd.settimeout(60)
        address = f"127.0.0.1:{statsd.getsockname()[1]}"
        follow(page, "Notifications")
        button(page, "Add a report").click()
        page.get_by_label("statsd").fill(address)
        page.get_by_label("every").fill("1h")
        button(page, "Add").click()
        button(region(page, "Reports"), "Send a test").click()
        expect(page.get_by_text("The test was sent.")).to_be_visible()
        assert b"freshet" in statsd.recv(65536)

        # Bound, but not listening.
        with socket.socket() as refusing:
            refusing.bind(("127.0.0.1", 0))
            hook = f"http://127.0.0.1:{refusing.getsockname()[1]}/hook"
            button(page, "Add a receiver").click()
            page.get_by_label("webhook").fill(hook)
            button(page, "Add").click()
            button(region(page, "Notifications"), "Send a test").click()
            expect(page.get_by_role("alert")).to_contain_text(re.compile("connect", re.IGNORECASE))
        written = yaml.safe_load(project.read_config())
        assert (written["notify"], written["reports"]) == ([{"webhook": hook}], [{"statsd": address, "every": "1h"}])


def test_html_in_records_names_and_errors_stays_text(console, project):
    html = '<img class="made" src=x onerror=alert(1)>'
    broken = {"from": {"files": "./inbox"}, "to": {"table": "shop.broken"}, "on_invalid": "fail"}
    checks = {"validate": {html: "id is not null"}}
    project.configure(
        connections={html: {"type": "gcs", "anonymous": True}}, others={"broken": broken | checks}, **checks
    )
    project.put(f"{html}.jsonl", [{"id": 1, html: html}, {"id": None, html: html}])
    project.sync(status=1)
    places = {
        "/flows/events/table": ["Schema", "Sample rows"],
        "/flows/events/quarantine": ["Quarantine", "Sample records"],
        "/flows/broken/errors": ["Last error", "Errors"],
        "/flows/events/edit": ["Definition"],
    }
    with console() as page:
        for address, names in places.items():
            page.goto(address)
            for name in names:
                expect(region(page, name)).to_contain_text("src=x onerror=alert(1)>")
            expect(page.locator(".made")).to_have_count(0)
        page.keyboard.press("Control+k")
        page.keyboard.insert_text("<img")
        page.get_by_role("option", name=html).click()
        expect(page.locator("tr[aria-current=true]")).to_contain_text(html)
        expect(page.locator(".made")).to_have_count(0)


def test_a_token_is_asked_for_and_a_read_token_sees_no_controls(console, shop):
    tokens = {"admin": "admin-0123456789abcdef", "read": "read-0123456789abcdef"}
    shop.write_config(SHOP + yaml.safe_dump({"server": {"tokens": tokens}}))
    pages = {
        "/": ("Outputs", "New flow"),
        "/flows/events/properties": ("Schedule", "Pause|Sync now|Reset|Edit"),
        "/flows/events/quarantine": ("Quarantine", "Retry all"),
        "/clusters": ("Scaling history", "Edit"),
        "/notifications": ("Reports", "Add a"),
    }

    def sign_in(token):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")

    with console() as page:
        sign_in("not the token")
        expect(page.get_by_role("alert")).to_contain_text("does not know that token")
        for role, token in tokens.items():
            sign_in(token)
            expect(button(page, "Sign out")).to_be_visible()
            for address, (landmark, controls) in pages.items():
                page.goto(address)
                expect(region(page, landmark)).to_be_visible()
                named = re.compile(controls)
                found = page.get_by_role("button", name=named).or_(page.get_by_role("link", name=named))
                assert bool(found.count()) == (role == "admin"), address
            button(page, "Sign out").click()


def test_200_flows_with_a_week_of_history_take_few_and_bounded_requests(console, project):
    flows = many_flows(50)
    project.sync()
    project.write_config(yaml.safe_dump({"flows": flows}))
    add_week(project, flows)
    with console() as page:
        asked = set()
        page.on("request", lambda sent: "/api/" in sent.url and asked.add(sent.url.rpartition("/")[2]))
        page.reload()
        expect(region(page, "Graph").locator(".node")).to_have_count(200)
        assert asked == {"session", "flows", "why", "connections"}

        page.get_by_label("Filter flows").fill("totals_37")
        expect(region(page, "Graph").locator(".node b")).to_have_text(["clean_37", "raw_37", "totals_37", "users_37"])
        region(page, "Graph").get_by_role("link", name="raw_37").click()
        with page.expect_response(re.compile("raw_37/metrics.*7d")) as history:
            button(page, "7d").click()
        assert 100 <= len(history.value.json()["times"]) <= 300
        expect(region(page, "Lag per partition")).to_contain_text("The highest 8 of 12")
        expect(region(page, "Cluster utilization")).to_contain_text(re.compile("This flow.*Crashes [67]"))
        expect(page.locator(".charts canvas")).to_have_count(7)

        box = region(page, "Sync duration").locator(".u-over").bounding_box()
        page.mouse.move(box["x"] + 50, box["y"] + 20)
        page.mouse.down()
        page.mouse.move(box["x"] + 150, box["y"] + 20, steps=3)
        page.mouse.up()
        expect(page).to_have_url(re.compile("since=20.*until=20"))


@pytest.mark.plain_build
def test_the_demo_falls_behind_and_recovers_where_its_console_shows_it(browser, project):
    project.environment["TMPDIR"] = str(project.inbox)
    with project.start("demo", stdout=subprocess.PIPE) as demo, contextlib.ExitStack() as stack:
        stack.callback(demo.terminate)

        def said(words):
            return next(line for line in demo.stdout if words in line)

        address = said("The console is at").split()[-1]
        said("A sale begins")
        with browser.new_page() as page:
            page.goto(f"{address}/flows/purchases/properties")
            expect(region(page, "Diagnosis")).to_be_visible()
            expect(page.locator(".page-head")).to_contain_text("Delayed")
        said("revenue has caught up")
        assert project.json("-C", next(project.inbox.iterdir()), "audit", "purchases")["written"] > 1000
