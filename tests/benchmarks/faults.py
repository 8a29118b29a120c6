"""The long fault run: python -m tests.benchmarks.faults [SEED]"""

import sys
import tempfile
import time
from pathlib import Path

from tests.support.bundles import write_tiny_bundle
from tests.support.fault_run import FaultRun

if __name__ == "__main__":
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    started = time.monotonic()
    folder = Path(tempfile.mkdtemp(prefix="moodwire-faults-"))
    print(f"seed {seed}; logs and data are kept in {folder}")
    run = FaultRun(folder, write_tiny_bundle(folder / "bundle"), 100_000, seed)
    faults, verdict = run.run(rounds=4, workers=3, tell=lambda line: print(line, flush=True))
    print(
        f"{len(run.traffic.valid):,} messages, {faults} faults, {time.monotonic() - started:,.0f} s: "
        f"all {verdict.events:,} events of replay and no other, in order; {verdict.repeats:,} repeats, "
        f"byte-identical; scores within {verdict.largest_difference:.4f}; "
        f"{len(run.traffic.refused)} distinct dead letters, as expected"
    )
