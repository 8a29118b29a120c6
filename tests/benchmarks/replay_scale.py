"""CPU time and peak memory of `moodwire replay` as a recording grows.

    python -m tests.benchmarks.replay_scale [--model DIR] [--sizes 10000 100000]

Without --model it uses the tests' tiny bundle, so that it measures replay and not the encoder.
Conversations have ten messages and are all open at once, which is the hardest case for memory.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from agent.sample import SAMPLE
from tests.support.processes import MOODWIRE, environment

RULES = '[[rules]]\nname = "cross"\nemotions = ["anger"]\nthreshold = 0.3\ncount = 2\nof_last = 4\n'
# In a process of its own: a child's peak memory counts that of its parent at the fork.
WRITE_TINY = "import sys, pathlib, tests.support.bundles as b; b.write_tiny_bundle(pathlib.Path(sys.argv[1]))"


def write_recording(path, size):
    sample = [json.loads(line) for line in SAMPLE.read_bytes().splitlines()]
    with path.open("w") as file:
        for number in range(size):
            turn, conversation = divmod(number, size // 10)
            time = datetime(2026, 1, 5, tzinfo=UTC) + timedelta(seconds=number)
            fields = {"conversation_id": conversation, "message_id": turn, "timestamp": time.isoformat()}
            print(json.dumps(sample[number % len(sample)] | fields), file=file)


def measure(*arguments, **settings):
    command = [*MOODWIRE, "replay", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            command, env=environment(**settings), stdout=subprocess.DEVNULL, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000, 100_000])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if not arguments.model:
            subprocess.run([sys.executable, "-c", WRITE_TINY, folder / "tiny"], env=environment(), check=True)
        settings = {"model": arguments.model or folder / "tiny", "cache_dir": folder / "cache"}
        recording, rules = folder / "recording.jsonl", folder / "rules.toml"
        rules.write_text(RULES)
        print("| messages | `--json` | again, with other `--rules` | again, with `--report` |")
        print("|---|---|---|---|")
        for size in arguments.sizes:
            write_recording(recording, size)
            runs = (["--json"], ["--rules", rules], ["--report", folder / "report.html"])
            cells = [measure(recording, *options, **settings) for options in runs]
            print(f"| {size:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
