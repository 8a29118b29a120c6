import pytest

from tests.support.browser import Visitor, chromium


# Playwright keeps an event loop running while it is open, which other modules' asyncio tests cannot share.
@pytest.fixture(scope="module")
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
