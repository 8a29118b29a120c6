import pytest
from playwright.sync_api import expect

from tests.support.browser import Visitor, chromium
from tests.support.histories import Script
from tests.support.pages import database
from tests.support.recordings import write_report
from tests.support.serving import Serve


# Playwright keeps an event loop running while it is open, which other packages' asyncio tests cannot share.
@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visitor(browser):
    """`visitor(**settings)` is a new browser profile. The test fails if one of its pages had a fault."""
    visitors = []

    def arrive(**settings):
        visitors.append(Visitor(browser, **settings))
        return visitors[-1]

    yield arrive
    for each in visitors:
        each.close()
    assert [fault for each in visitors for fault in each.faults] == []


@pytest.fixture
def report(visitor, tmp_path):
    def open_report(outcomes, place="", settings=None, **about):
        path = write_report(tmp_path / "report.html", outcomes, **about)
        page = visitor(**settings or {}).open(path.as_uri() + place)
        page.wait_for_selector("footer", state="attached")
        return page

    return open_report


@pytest.fixture(scope="package")
def server(tmp_path_factory, tiny_bundle):
    with Serve(tmp_path_factory.mktemp("serve"), model=tiny_bundle) as serve:
        yield serve


@pytest.fixture
def serve(server):
    with database(server) as db:
        db.execute("PRAGMA defer_foreign_keys = ON")
        for (table,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
            if table not in ("marks", "sqlite_sequence"):
                db.execute(f"DELETE FROM {table}")
    return server


@pytest.fixture
def script(serve):
    return (
        Script()
        .say("calm", "What are your hours?", speaker="kim")
        .say("uneasy", "It has not come yet", "fear", speaker="dana", cause="delivery")
        .say("cross", "Still broken", "anger", speaker="bo", cause="product_fault", alert="warning")
        .say("furious", "Hello")
        .say("furious", "One moment", speaker="max", role="agent")
        .say("furious", "Charged twice!", "anger", cause="billing", alert="critical")
        .write(serve.data_dir)
    )


@pytest.fixture
def dashboard(serve, visitor):
    def sign_in(place="", **settings):
        page = visitor(**settings).open(serve.sign_in_link + place)
        expect(page.locator("#connection")).to_have_text("Live")
        return page

    return sign_in
