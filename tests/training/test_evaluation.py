import json
from types import SimpleNamespace

import numpy as np
import pytest

from models.labels import SIGNALS
from tests.support.processes import run_moodwire
from training.dialogues import Line
from training.evaluation.accuracy import calibration_error
from training.evaluation.alerts import passes
from training.evaluation.cases import Case, read_cases
from training.evaluation.classes import judge
from training.evaluation.robustness import behaviour
from training.evaluation.signals import ranked
from training.evaluation.systems import Scores, Table


def always(emotion, cause):
    def system(dialogues):
        rows = np.ones((sum(map(len, dialogues)), 1))
        return Scores(Table([emotion], rows), Table([cause], rows))

    return system


def test_calibration_error_weighs_each_bins_gap_by_its_size():
    table = Table(["a", "b"], np.array([[0.95, 0.05]] * 2 + [[0.35, 0.65]] * 6))

    error = calibration_error(table, ["a", "b", *"bbbbbb"])

    assert error == pytest.approx(2 / 8 * 0.45 + 6 / 8 * 0.35)


def test_a_behaviour_case_needs_both_its_emotion_and_its_cause(tmp_path):
    wanted = [
        {"emotion": ["anger"]},
        {"emotion": ["anger"], "cause": ["none"]},
        {"cause": ["billing"]},
        {"emotion": ["joy"]},
    ]
    cases = [json.dumps({"messages": [{"text": "one"}, {"text": "two"}], **case}) for case in wanted]
    (tmp_path / "cases.jsonl").write_text("\n".join(cases))

    [(_, passed)] = behaviour(always("anger", "billing"), read_cases(tmp_path / "cases.jsonl"))

    assert passed == 0.5


def test_only_labelled_lines_are_judged_and_any_allowed_cause_counts():
    lines = [
        Line("a", emotion={"joy": 1.0}, cause=frozenset({"career", "work_stress"})),
        Line("b"),
        Line("c", cause=frozenset({"family"})),
    ]

    emotions, causes = judge(always("anger", "work_stress"), [lines])

    assert (emotions.truth, emotions.predicted) == (["joy"], ["anger"])
    assert causes.truth == ["work_stress", "family"]


def test_evaluate_prints_each_class_and_draws_the_confusion_matrices(tmp_path, tiny_bundle):
    rows = [
        {"conversation_id": "c", "text": f"line {n}", "emotion": emotion, "cause": "billing"}
        for n, emotion in enumerate(["anger", "joy", "neutral"])
    ]
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))

    run = run_moodwire(
        "evaluate", "--data", tmp_path, "--dataset", "messages", "--out", tmp_path, model=tiny_bundle
    )

    assert run.returncode == 0, run.stderr
    assert all(
        word in run.stdout for word in ("anger", "billing", "weighted avg", "micro F1 without neutral")
    )
    for task in ("emotion", "cause"):
        assert (tmp_path / f"confusion-{task}.png").read_bytes().startswith(b"\x89PNG")


def test_a_step_in_case_counts_each_speakers_alerts_and_an_empty_one_allows_none():
    ana, ben = SimpleNamespace(speaker="Ana"), SimpleNamespace(speaker="Ben")

    assert passes(Case([], alerts={"Ana": 2, "*": 3}), [ana, ben, ana])
    assert not passes(Case([], alerts={"Ana": 2}), [ana, ben])
    assert passes(Case([], alerts={}), [])
    assert not passes(Case([], alerts={}), [ben])


def test_the_simple_rankings_read_users_lines_alone():
    dialogues = [[Line("a"), Line("b", role="agent"), Line("c")], [Line("d")]]
    signals = np.zeros((4, len(SIGNALS)))
    signals[:, SIGNALS.index("struggling")] = [1, 1, 0.5, 0.2]
    nothing = Table((), np.empty((4, 0)))

    ways = ranked(
        Scores(nothing, nothing, Table(SIGNALS, signals), np.array([0.3, np.nan, 0.6, 0.1])), dialogues
    )

    assert list(ways.values()) == [[0.6, 0.1], pytest.approx([1.4, 0.2]), [2, 1]]
