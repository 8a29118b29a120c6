"""Takes the pictures in docs/images from `serve --demo` and `replay --sample`, with the default bundle.

python -m tests.benchmarks.screenshots [--model DIR --out DIR]

The pages use the font Inter where it is installed (Debian: fonts-inter), and else the system's.
The sample has Korean, which needs a font too (fonts-noto-cjk).
"""

import argparse
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from agent.sample import SAMPLE
from tests.support.browser import Visitor, chromium
from tests.support.processes import ROOT, run_moodwire
from tests.support.serving import Serve

WINDOW = {"viewport": {"width": 1440, "height": 900}, "device_scale_factor": 2}


def take_dashboard(visitor, folder, picture, **settings):
    messages = len(SAMPLE.read_bytes().splitlines())
    with Serve(folder, "--demo", **settings) as serve:

        def played():
            chats = serve.http.get("/v1/conversations").json()["conversations"]
            return sum(chat["turns"] for chat in chats) == messages and chats

        chats = serve.wait_for(played, "the demo to be played")
        for chat in chats:
            serve.analysed(chat["conversation_id"], chat["turns"])
        in_need = (chat for chat in chats if chat["incidents"] and not chat["is_group"])
        longest = max(in_need, key=lambda chat: chat["turns"])["conversation_id"]
        page = visitor.open(f"{serve.sign_in_link}&conversation={longest}")
        expect(page.locator(".plot .spot").first).to_be_visible()
        page.screenshot(path=picture, animations="disabled")
        page.close()


def take_report(visitor, folder, picture, **settings):
    report = folder / "report.html"
    replay = run_moodwire("replay", "--sample", "--no-cache", "--report", report, **settings)
    if replay.returncode:
        sys.exit(replay.stderr)
    page = visitor.open(report.as_uri())
    expect(page.locator(".columns svg")).to_be_visible()
    last = page.locator(".cards").nth(1).bounding_box()
    page.set_viewport_size({"width": 1280, "height": round(last["y"] + last["height"]) + 11})
    page.screenshot(path=picture, animations="disabled")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", type=Path, help="another bundle, to try this script; needs --out")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    if options.model and not options.out:
        parser.error("the pictures in the docs show the default bundle; give --out with --model")
    out = options.out or ROOT / "docs" / "images"
    settings = {"model": options.model} if options.model else {}

    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        visitor = Visitor(browser, **WINDOW)
        for name, take in (("dashboard.png", take_dashboard), ("report.png", take_report)):
            take(visitor, Path(folder), out / name, **settings)
            print("wrote", out / name)
    if visitor.faults:
        sys.exit("\n".join(visitor.faults))


if __name__ == "__main__":
    main()
