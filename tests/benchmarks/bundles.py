"""The small bundle against the default, through each interface that users call.

    python -m tests.benchmarks.bundles DATA [--model DIR] [--only PART ...]

DATA holds the `meld` and `maia` folders. The two bundles take turns.
"""

import argparse
import itertools
import tempfile
from functools import partial
from pathlib import Path

import msgspec

from agent.cli._options import EngineSettings
from models.base import BaseEncoder
from models.bundle import Bundle
from tests.benchmarks.stream import SYNCED, running_stream
from tests.benchmarks.timing import BATCH, medians, run_engine
from tests.benchmarks.traffic import as_many, interleaved, real_dialogues
from tests.support.processes import run_moodwire, wait_until
from tests.support.serving import Serve

ROUNDS = 3
BACKLOG = 8 * BATCH


def report(what, figures, unit):
    default, other = figures.values()
    print(f"{what}: {default:,.1f} and {other:,.1f} {unit}, {other / default:.2f}x", flush=True)


def report_rates(what, taken, count):
    report(what, {bundle: count / seconds for bundle, seconds in taken.items()}, "messages a second")


def engine(bundles, sets, _):
    engines = {bundle: EngineSettings(bundle, "cpu").load() for bundle in bundles}
    for name, messages in sets.items():
        sides = {bundle: partial(run_engine, each, conversations={}) for bundle, each in engines.items()}
        first, *batches = (messages[n * BATCH : (n + 1) * BATCH] for n in range(8))
        medians(sides, [first])
        report_rates(f"the engine, {name}", medians(sides, batches), BATCH)
        lone = ([message] for message in messages[8 * BATCH :][:200])
        report_rates(f"the engine, one at a time, {name}", medians(sides, lone), 1)


def command(bundles, sets, folder):
    def replay(bundle, path):
        run_moodwire("replay", path, "--json", "--no-cache", model=bundle, device="cpu").check_returncode()

    for count in (20, 4 * BACKLOG):
        path = folder / f"{count}.jsonl"
        path.write_bytes(msgspec.json.Encoder().encode_lines(as_many(sets["MELD"], count)))
        taken = medians({bundle: partial(replay, bundle) for bundle in bundles}, [path] * 2)
        report_rates(f"replay of {count:,}, with its start", taken, count)


def http(bundles, sets, folder):
    def send(serve, messages):
        serve.send(*msgspec.to_builtins(messages))
        wait_until(lambda: "moodwire_backlog 0.0" in serve.http.get("/metrics").text, "results", interval=0.1)

    for name in "ab":
        (folder / name).mkdir()
    with Serve(folder / "a", model=bundles[0]) as first, Serve(folder / "b", model=bundles[1]) as second:
        sides = {bundles[0]: partial(send, first), bundles[1]: partial(send, second)}
        messages = iter(as_many(sets["MELD"], ROUNDS * BACKLOG))
        backlogs = (list(itertools.islice(messages, BACKLOG)) for _ in range(ROUNDS))
        report_rates("serve", medians(sides, backlogs), BACKLOG)


def kafka(bundles, sets, _):
    rates, starts, resident = {}, {}, {}
    for bundle in bundles:
        with running_stream(bundle, SYNCED) as stream:
            rates[bundle] = sorted(stream.throughput(sets["MELD"][:BACKLOG]) for _ in range(ROUNDS))[1]
            starts[bundle], resident[bundle] = stream.seconds_to_first_event, stream.resident_bytes() / 2**20
    report("a worker", rates, "messages a second")
    report("its start", starts, "s")
    report("its memory", resident, "MiB")
    folders = {bundle: BaseEncoder(Bundle.read(bundle).config.encoder).folder for bundle in bundles}
    sizes = {
        bundle: sum(file.stat().st_size for file in it.iterdir()) / 1e6 for bundle, it in folders.items()
    }
    report("the download", sizes, "MB")


PARTS = {part.__name__: part for part in (engine, command, http, kafka)}


def main(data, model, only):
    sets = {name: interleaved(each) for name, each in real_dialogues(data).items()}
    with tempfile.TemporaryDirectory() as folder:
        for part in only:
            PARTS[part]([Path("default"), model], sets, Path(folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, default=Path("small"))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    main(**vars(parser.parse_args()))
