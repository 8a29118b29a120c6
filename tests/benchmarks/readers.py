"""How fast each main format is read, and whether any text takes more than linear time to clean.

python -m tests.benchmarks.readers
"""

import contextlib
import csv
import functools
import io
import json
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from agent.inputs.discord import mapping as discord
from agent.inputs.drafts import ReadError
from agent.inputs.markup import html, markdown, short_codes
from agent.inputs.slack import markup
from tests.support.replays import read_paths, write

SAID = "my order is late again and nobody answers :rage: please refund it"
# Each is repeated to make a text on which a careless pattern would backtrack.
PIECES = [
    *"*_~`<>[]()|:&#\\ \n\"'1aA.-@\u200e",
    *(
        "<a ",
        "<p>",
        "<br",
        "</",
        "<!--",
        "&a",
        "&#1",
        "```a",
        "> ",
        "\n> ",
        "* ",
        " *a",
        " _a",
        "[a](",
        "||a",
    ),
    *(":a", "<@1", "<t:1", "1:", "1/1/", " <edit", "a.jpg ", "<b></b>", "\\x", "a: ", "Ab ", "\nA: a (1)"),
]


def table(rows):
    csv.writer(saved := io.StringIO()).writerows(rows)
    return saved.getvalue()


def files(messages):
    """`messages` are (speaker, text, time)."""

    def document(record, **chat):
        return json.dumps(
            {**chat, "messages": [record(n, *each) for n, each in enumerate(messages)]}, indent=1
        )

    def lines(line):
        return "".join(line(n, *each) + "\n" for n, each in enumerate(messages))

    return {
        "own.jsonl": lines(
            lambda n, s, t, w: json.dumps({"conversation_id": n // 9, "speaker": s, "text": t})
        ),
        "records.jsonl": lines(
            lambda n, s, t, w: json.dumps(
                {"ticketId": n // 9, "author": {"name": s}, "body": t, "ts": str(w)}
            )
        ),
        "table.csv": table([("ticket", "author", "body", "time"), *((1, *each) for each in messages)]),
        "android.txt": lines(lambda n, s, t, w: f"{w:%d/%m/%y, %H:%M} - {s}: {t}"),
        "iphone.txt": lines(lambda n, s, t, w: f"[{w:%m/%d/%y, %I:%M:%S %p}] {s}: {t}"),
        "kakaotalk.txt": lines(lambda n, s, t, w: f"{w:%Y. %m. %d. %H:%M}, {s} : {t}"),
        "transcript.txt": lines(lambda n, s, t, w: f"{s}: {t}"),
        "telegram.json": document(
            lambda n, s, t, w: {"id": n, "type": "message", "date": str(w), "from": s, "text": t}, id=1
        ),
        "slack.json": document(
            lambda n, s, t, w: {"type": "message", "user": s, "text": t, "ts": f"{w.timestamp():.6f}"}
        ),
        "discord.json": document(
            lambda n, s, t, w: {"id": n, "timestamp": str(w), "content": t, "author": {"name": s}},
            guild={},
            channel={"id": 1},
        ),
        "messenger.json": document(
            lambda n, s, t, w: {"sender_name": s, "content": t, "timestamp_ms": w.timestamp() * 1000},
            participants=[],
        ),
    }


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def chat(count):
    start = datetime(2026, 1, 13)
    return [(f"Ana {n % 4}", SAID, start + timedelta(minutes=3 * n)) for n in range(count)]


def main(folder):
    print("microseconds a message, in files of 2,000 and 20,000")
    small, large = files(chat(2000)), files(chat(20_000))
    for name in small:
        costs = [seconds(read_paths, write(folder / name, each[name])) for each in (small, large)]
        print(f"{name:16}{costs[0] * 500:6.0f}{costs[1] * 50:6.0f}")

    print("\nmilliseconds for the worst text of 10,000 and of 100,000 characters")
    cleaners = {
        "slack": markup.plain_text,
        "markdown": markdown.plain_text,
        "html": lambda text: html.plain_text("<p>" + text[3:]),
        "short codes": short_codes.emojize,
        "discord": lambda text: discord.plain_text(text, {}),
    }
    (speaker, _, moment), *rest = chat(2)

    def read(name, text):
        half = text[: len(text) // 2 - 1]  # once after the speaker, and once on a line of its own
        with contextlib.suppress(ReadError):
            read_paths(write(folder / name, files([(speaker, f"{half}\n{half}", moment), *rest])[name]))

    for name in (
        "table.csv",
        "android.txt",
        "iphone.txt",
        "kakaotalk.txt",
        "transcript.txt",
        "messenger.json",
    ):
        cleaners[name] = functools.partial(read, name)
    for name, clean in cleaners.items():
        worst = [
            max((seconds(clean, piece * (length // len(piece))), piece) for piece in PIECES)
            for length in (10_000, 100_000)
        ]
        print(f"{name:16}" + "".join(f"{cost * 1000:6.0f} {piece!r:10}" for cost, piece in worst))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
