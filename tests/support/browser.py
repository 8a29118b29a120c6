"""Headless Chromium, and pages that remember what went wrong in them."""

import contextlib
import os
import shutil

from playwright.sync_api import expect, sync_playwright

from tests.support.processes import HOST

PATIENCE_MS = 90_000  # only a failing test waits this long
DESKTOP = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

HOSTILE = [
    '<img src=x onerror="window.ran=1">',
    "</script><script>window.ran=1</script>",
    "<!--<script>",
    '"><svg onload=window.ran=1>',
    "javascript:window.ran=1",
    "$rows ${title} {{7*7}} &amp; \\u003c",
    "__proto__",
    "../..#token=a&b?c %41+",
]


@contextlib.contextmanager
def chromium():
    """Set TEST_CHROMIUM where it is not on the PATH."""
    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("TEST_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    assert path, "install Chromium, or set TEST_CHROMIUM to its path"
    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=_QUIET) as browser,
    ):
        yield browser


class Visitor:
    """One person's browser. `faults` holds script errors, policy violations and requests for the outside."""

    def __init__(self, browser, **settings):
        self.context = browser.new_context(**{"locale": "en-GB", "timezone_id": "UTC", **DESKTOP, **settings})
        self.context.set_default_timeout(PATIENCE_MS)
        self.faults, self.requests = [], []
        self.context.on("weberror", lambda error: self.faults.append(str(error.error)))
        self.context.on("console", self._on_console)
        self.context.on("request", self._on_request)

    def open(self, address):
        page = self.context.new_page()
        page.goto(address)
        return page

    def close(self):
        self.context.close()

    def _on_console(self, message):
        # Chromium also logs a refused token and a server that is down, which the page handles.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def _on_request(self, request):
        self.requests.append(request.url)
        if not request.url.startswith((f"http://{HOST}:", "file:", "data:")):
            self.faults.append(f"asked for {request.url}")


def sticks_out(page):
    """The visible elements that reach past the window's right edge without being clipped."""
    return page.evaluate(
        """() => {
          const edge = document.documentElement.clientWidth + 1;
          const panes = ".pane, .people, .transcript, .conversation-body, .queue-list, .alerts";
          const clips = (it) => !it.matches(panes) && getComputedStyle(it).overflowX !== "visible";
          const isClipped = (it) => (it = it.parentElement) && (clips(it) || isClipped(it));
          return [...document.querySelectorAll("body *")]
            .filter((it) => it.checkVisibility() && it.getBoundingClientRect().right > edge && !isClipped(it))
            .map((it) => `${it.tagName}.${it.getAttribute("class")}`);
        }"""
    )
