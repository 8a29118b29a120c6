"""The long fault run: python -m tests.benchmarks.faults [SEED [MESSAGES [ROUNDS [MINUTES]]]]"""

import sys
import tempfile
import time
from pathlib import Path

from tests.support.bundles import write_tiny_bundle
from tests.support.fault_run import FAULTS, FaultRun
from tests.support.kafka_cluster import KafkaCluster

KILLS = [it for it in FAULTS if it.startswith("kill when")]
TWICE = ["kill redis", "fail redis over", "promote cut off replica", "kill broker", "fail model once"]
A_ROUND = [*KILLS * 5, *TWICE, *FAULTS]


def main(seed=1, messages=200_000, rounds=2, minutes=600):
    started = time.monotonic()
    folder = Path(tempfile.mkdtemp(prefix="moodwire-faults-"))
    print(f"seed {seed}; logs and data are kept in {folder}", flush=True)
    faults = []

    def tell(line):
        faults.append(line)
        print(line, flush=True)

    with KafkaCluster(folder, brokers=3) as cluster:
        run = FaultRun(folder, write_tiny_bundle(folder / "bundle"), cluster, messages, seed)
        verdict = run.run(A_ROUND, rounds, workers=3, tell=tell, deadline=started + 60 * minutes)
    print(
        f"{messages:,} messages, {len(faults)} faults, {time.monotonic() - started:,.0f} s: "
        f"all {verdict.events:,} events of replay and no other, in order; {verdict.repeats:,} repeats, "
        f"byte-identical; scores within {verdict.largest_difference:.4f}; "
        f"{len(run.traffic.refused)} distinct dead letters, as expected"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
