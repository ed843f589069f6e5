"""The console on real Kafka, PostgreSQL and S3."""

import json
import re
import signal

import pytest
import yaml
from playwright.sync_api import expect

from tests.support import feeds
from tests.support.api import Api
from tests.support.console import button, editor_of, follow, region, text_in
from tests.support.faults import frozen, process_of, wait_for_rows
from tests.support.project import numbered, wait_until

pytest_plugins = ["tests.support.browser"]


def preview_retry_and_reset(page, project):
    """The flow has read the ids 0 to 5, and refused the last two."""
    wait_for_rows(Api(page.server), 4, "events")
    page.goto("/flows/events/edit")
    editor_of(page).fill(text_in(editor_of(page)).replace("id < 4", "id < 9"))
    button(page, "Preview").click()
    expect(region(page, "Preview").get_by_role("button").last).to_contain_text("6")
    button(page, "Apply").click()
    expect(page.get_by_text("Applied events")).to_be_visible()
    follow(page, "Quarantine")
    button(page, "Retry all").click()
    expect(page.get_by_text("2 records left the quarantine")).to_be_visible()
    button(page, "Reset…").click()
    button(page, "Reset").click()
    expect(page.get_by_text("The flow is reset. 6 records read: 6 written")).to_be_visible()
    assert project.ids() == list(range(6))


@pytest.mark.xdist_group("s3")
def test_preview_retry_and_reset_on_s3(console, project, s3):
    files = feeds.s3_files(s3)
    files.send(numbered(0, 6))
    project.configure(files.source, connections=files.connections, validate={"small": "id < 4"})
    with console() as page:
        preview_retry_and_reset(page, project)


@pytest.mark.xdist_group("kafka")
def test_preview_retry_reset_lag_and_a_frozen_broker_on_kafka(console, project, broker):
    topic = feeds.Topic(broker, partitions=2)
    topic.send(numbered(0, 6))
    project.configure(topic.source, connections=topic.connections, validate={"small": "id < 4"}, every="1s")
    with console() as page:
        preview_retry_and_reset(page, project)
        button(page, "Pause").click()
        expect(button(page, "Resume")).to_be_visible()
        topic.send(numbered(0, 15))
        follow(page, "Monitoring")
        expect(region(page, "Lag per partition").get_by_role("listitem")).to_have_text(["0 8", "1 7"])
        button(page, "Resume").click()
        with frozen(process_of(broker)):
            expect(region(page, "Diagnosis")).to_contain_text("A connection is broken")
            follow(page, "See the connection")
            expect(page.get_by_role("row", name="broker")).to_contain_text("Not answering")
            button(page, "Try all now").click()
            expect(page.get_by_role("alert")).to_contain_text("These do not work: broker")


@pytest.mark.xdist_group("kafka")
def test_a_connection_is_added_and_its_topics_are_browsed(console, project, broker):
    topic = feeds.Topic(broker)
    topic.send(numbered(0, 3))
    project.write_config("flows: {}\n")
    with console() as page:
        follow(page, "New flow")
        page.get_by_label("Name").fill("events")
        button(page, "Kafka").click()
        button(page, "Add a connection").click()
        page.get_by_label("Call it").fill("broker")
        page.get_by_label("servers").fill(broker.servers)
        button(page, "Add").click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        page.get_by_label("Topic").fill(topic.source["kafka"][:-1])
        button(page, topic.source["kafka"]).click()
        expect(page.get_by_label("Key id")).to_be_visible()
        button(page, "Apply").click()
        expect(page.get_by_role("heading", name="events", level=1)).to_be_visible()
        wait_for_rows(Api(page.server), 3, "events")


def test_a_databases_tables_are_chosen_and_its_wal_and_its_outage_show(console, pg):
    project = pg.project
    pg.run("create table a (id int primary key)", "create table b (id int primary key)", "insert into a values (1)")
    project.environment["SHOP_URL"] = pg.url().replace("@", ":hunter2@")
    project.write_config("defaults: {every: 1s}\nflows: {}\n")
    with console() as page:
        follow(page, "New flow")
        page.get_by_label("Name").fill("shop")
        button(page, "PostgreSQL").click()
        button(page, "Add a connection").click()
        page.get_by_label("Call it").fill("source")
        page.get_by_label("url").fill("${SHOP_URL}")
        button(page, "Add").click()
        expect(page.get_by_role("group", name="Found").get_by_role("button")).to_have_text(["public.a", "public.b"])
        assert pg.slots() == []
        button(page, "public.a").click()
        editor_of(page).fill(text_in(editor_of(page)).replace("every: 1m\n", ""))
        button(page, "Apply").click()
        expect(page.locator(".stats")).to_contain_text(re.compile(r"Retained WAL\d"))
        follow(page, "Members")
        expect(region(page, "Members").locator(".name")).to_have_text(["shop.public.a"])
        wait_until(lambda: project.status("shop")["written"] == 1)
        with pg.server.process.stopped(signal.SIGINT):
            expect(region(page, "Diagnosis")).to_contain_text("A connection is broken")
            follow(page, "See the connection")
            expect(page.get_by_role("row", name="source")).to_contain_text("Broken")
            assert "hunter2" not in page.content() + json.dumps(yaml.safe_load(project.read_config()))
