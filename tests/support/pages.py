"""Finding things on the dashboard and in the report."""

import contextlib

from agent.history.database import FILE_NAME, connect


@contextlib.contextmanager
def database(serve):
    with contextlib.closing(connect(serve.data_dir / FILE_NAME)) as db, db:
        db.execute("BEGIN IMMEDIATE")
        yield db


def listed(page):
    """Each row's id, which for a group is its title."""
    return page.locator(".queue-list .summary-line:first-child bdi:last-of-type")


def opened(page):
    return page.locator(".title .id, .title:not(:has(.id)) h2")


def current(page):
    return page.locator(".message[aria-current] .text")


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def texts(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def show_list(page):
    page.get_by_role("link", name="Conversations", exact=True).click()
