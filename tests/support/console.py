"""Finding things in the console's pages."""

from playwright.sync_api import expect

PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)

SHOP = """\
# The shop.
flows:
  events:  # from the site
    from: {files: ./inbox}
    every: 1s  # often
    validate:
      known: id is not null
    to: {table: shop.events}

  # One row for each id.
  seen:
    from: {flow: events}
    every: 1s
    aggregate: select id, count(*) as times from input group by id
    to: {lookup: {key: [id]}}
"""


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def editor_of(page):
    return page.get_by_label("Definition of the flow")


def text_in(editor):
    expect(editor).to_be_visible()
    return "\n".join(editor.locator(".cm-line").all_text_contents())


def command(page, name):
    """Opens the dialog of a command in the menu of further commands."""
    page.get_by_label("More commands").click()
    button(page, f"{name}…").click()
