"""The short form of the fault run. tests/benchmarks/faults.py is the long one."""

from agent.engine.conversation import SEEN_MESSAGES
from tests.support.fault_run import FAULTS, FaultRun


def test_workers_under_every_fault_give_the_events_of_replay(tmp_path, tiny_bundle):
    run = FaultRun(tmp_path, tiny_bundle, messages=3_200, seed=1)

    faults, verdict = run.run(rounds=1, workers=2, tell=print)

    assert faults == len(FAULTS)
    assert sum(message.conversation_id == "long" for message in run.traffic.valid) > SEEN_MESSAGES
    assert verdict.events > 2 * 3_200 * 0.8
    assert verdict.repeats > 0  # or the kills after publishing never happened
