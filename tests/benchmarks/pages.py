"""What the report and the dashboard cost as they grow. Results are scripted: no model is measured.

python -m tests.benchmarks.pages

Times are CPU times, which depend less on other work: for opening a page, that of its whole process
since it started; for the rest, that of its main thread.
"""

import contextlib
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect

from tests.support.browser import Visitor, chromium
from tests.support.bundles import write_tiny_bundle
from tests.support.histories import Script
from tests.support.recordings import many, write_report
from tests.support.serving import Serve

STEPS = 20
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


class Meter:
    def __init__(self, page):
        self.page, self._session = page, page.context.new_cdp_session(page)
        self._session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_ms(self, clock="ThreadTime"):
        self.page.evaluate(NEXT_FRAME)
        metrics = self._session.send("Performance.getMetrics")["metrics"]
        return 1000 * next(metric["value"] for metric in metrics if metric["name"] == clock)

    def median_ms(self, action, steps=STEPS):
        costs = []
        for step in range(steps):
            before = self.busy_ms()
            action(step)
            costs.append(self.busy_ms() - before)
        return statistics.median(costs)


def measure_report(browser, path, messages, per_conversation):
    outcomes = list(many(messages, per_conversation))
    started = time.process_time()
    write_report(path, outcomes)
    seconds = time.process_time() - started

    with contextlib.closing(Visitor(browser)) as visitor:
        page = visitor.open(path.as_uri())
        page.wait_for_selector(".columns svg")
        meter = Meter(page)
        opening = meter.busy_ms("ProcessTime")
        page.keyboard.press("/")
        search = meter.median_ms(lambda step: page.keyboard.type("message 8765"[step]), steps=12)
    print(
        f"report, {messages:,} messages in {messages // per_conversation:,} conversations: "
        f"written in {seconds:.2f} s, file {path.stat().st_size / 1e6:.1f} MB, "
        f"opens in {opening:.0f} ms, a letter of search {search:.0f} ms"
    )


def measure_dashboard(browser, serve, script, conversations):
    with contextlib.closing(Visitor(browser, reduced_motion="reduce")) as visitor:
        page = visitor.open(serve.sign_in_link)
        expect(page.locator(".message").first).to_be_visible()
        meter = Meter(page)
        opening = meter.busy_ms("ProcessTime")
        rows = page.query_selector(".queue-list")
        scroll = meter.median_ms(lambda _: rows.evaluate("list => list.scrollBy(0, 120)"))
        rows.evaluate("list => list.scrollTo(0, 0)")

        def update(step):
            text = f"Update {step} of {conversations}"
            for number in range(10):
                script.say(f"chat-{(10 * step + number) % 40}", text)
            script.write(serve.data_dir)
            rows.evaluate(
                """(list, text) => list.textContent.includes(text) || new Promise((done) =>
                  new MutationObserver(() => list.textContent.includes(text) && done())
                    .observe(list, {childList: true, subtree: true}))""",
                text,
            )

        print(
            f"dashboard, {conversations:,} conversations: opens in {opening:.0f} ms, "
            f"a step of scrolling {scroll:.1f} ms, an update of ten {meter.median_ms(update):.1f} ms"
        )


def main():
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        for size in ((10_000, 10), (100_000, 10), (100_000, 100_000)):
            measure_report(browser, folder / "report.html", *size)
        with Serve(folder, model=write_tiny_bundle(folder / "bundle")) as serve:
            script = Script()
            for start, end in ((0, 50), (50, 5000)):
                for number in range(start, end):
                    script.say(f"chat-{number}", "Where is my order?")
                measure_dashboard(browser, serve, script.write(serve.data_dir), end)


if __name__ == "__main__":
    main()
