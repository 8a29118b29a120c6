import random

import pytest
import torch

from models.analyser import Analyser
from tests.support.bundles import write_tiny_bundle
from tests.support.corpora import run_of, write_recipe
from training import datasets
from training.datasets.signal_labels import parse_signals, with_low_risk
from training.dialogues import Line, TrainingError
from training.variation import buried_lines, with_repeats

TOP = (
    'signals = true\nsources = [{ name = "made-up", tune = 8 }, { name = "made-up", tune = 0, context = 0 }]'
)
TABLES = {"valence": None, "tuning": "rate = 8e-3\nbatch_tokens = 256\nchecks = 1\ntopic_weight = 0.5"}
COMPLAINT, THREAT, RELIEF, DETAIL = "still broken", "my lawyer", "zzz quux", "number"


def said(text, signals="-", risk=0.0):
    emotion = {"joy" if signals == "resolved" else "neutral": 1.0}
    return Line(text, emotion=emotion, signals=parse_signals(signals), risk=risk)


def made_up(folder, split):
    chance, chats = random.Random(split), []
    for _ in range(150 if split == "train" else 20):
        chat, risk = [], 0.0
        for text, signals in chance.choices(
            [(COMPLAINT, "struggling"), (THREAT, "legal"), (RELIEF, "resolved"), (DETAIL, "-")],
            [4, 1, 1, 2],
            k=5,
        ):
            risk = {COMPLAINT: 1 - 0.75 * (1 - risk), THREAT: 0.9, RELIEF: 0.0, DETAIL: risk}[text]
            chat.append(said(f"{text} {chance.randrange(10)}", signals, risk))
        chats.append(chat)
    return chats


@pytest.fixture(scope="module", autouse=True)
def _made_up_set():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(datasets.LOADERS, "made-up", made_up)
        yield


@pytest.fixture(scope="module")
def bundle(tmp_path_factory, tiny_encoder, _made_up_set):
    folder = tmp_path_factory.mktemp("signals")
    run_of(write_recipe(folder, tiny_encoder, TOP, **TABLES), folder, folder).bundle().write(
        folder / "bundle"
    )
    return folder / "bundle"


def read(bundle, *lines):
    [readings], _ = Analyser.load(bundle, "cpu").advance([lines], [b""])
    return readings


def test_risk_rises_over_complaints_jumps_on_a_threat_and_falls_with_relief(bundle):
    texts = [COMPLAINT] * 3 + [RELIEF, THREAT]

    readings = read(bundle, *(Line(f"{text} {number}") for number, text in enumerate(texts)))

    first, second, third, relieved, threatened = (reading.risk for reading in readings)
    assert relieved < first < second < third < threatened
    assert [reading.signals["legal"] > 0.5 for reading in readings] == [False] * 4 + [True]


def test_one_speakers_risk_is_not_anothers_and_staff_have_none(bundle):
    lines = Line(f"{THREAT} 1", "sam"), Line(f"{DETAIL} 2", "ana"), Line(f"{DETAIL} 3", "sam", "agent")

    threatened, bystander, agent = read(bundle, *lines)

    assert bystander.risk < 0.3 < threatened.risk
    assert agent.risk is None


def test_an_encoder_learns_from_a_teacher_what_its_own_data_never_labels(
    bundle, tmp_path, tiny_encoder, monkeypatch
):
    def without_threats(folder, split):
        return [
            [
                Line(x.text, emotion=x.emotion, signals={"resolved": x.signals["resolved"]}, risk=x.risk)
                for x in chat
            ]
            for chat in made_up(folder, split)
        ]

    monkeypatch.setitem(datasets.LOADERS, "made-up", without_threats)
    recipe = write_recipe(tmp_path, tiny_encoder, f'teacher = "{bundle}"\n{TOP}', **TABLES)

    student = run_of(recipe, tmp_path, tmp_path).bundle()
    student.write(tmp_path / "student")

    threat, detail = read(tmp_path / "student", Line(f"{THREAT} 1"), Line(f"{DETAIL} 1"))
    assert detail.signals["legal"] < 0.5 < threat.signals["legal"]


def test_a_teacher_with_other_labels_is_refused(tmp_path, tiny_encoder):
    top = f'teacher = "{write_tiny_bundle(tmp_path / "other")}"\n{TOP}'
    with pytest.raises(TrainingError, match="the teacher's labels"):
        run_of(write_recipe(tmp_path, tiny_encoder, top, **TABLES), tmp_path, tmp_path)


def test_the_folders_that_hold_tokens_are_private(bundle):
    holding = {path.parent for path in bundle.parent.rglob("vectors-*.pt")}

    assert len(holding) == 2  # the tuned encoder's, and the untuned one's
    assert {folder.stat().st_mode & 0o077 for folder in holding} == {0}


def test_topic_vectors_are_units_and_the_same_as_in_a_reading(bundle):
    [topic] = Analyser.load(bundle, "cpu").topics([THREAT])

    assert torch.tensor(topic).norm() == pytest.approx(1)
    assert read(bundle, Line(THREAT))[0].topic == pytest.approx(topic, abs=1e-5)


def test_a_buried_line_keeps_its_labels_among_calm_ones():
    lines = [said("The desk is made of oak and has two drawers"), said(THREAT, "legal", 0.9)]

    buried = buried_lines(lines, 4, random.Random(0))

    assert {(THREAT in line.text, line.signals["legal"]) for line in buried} == {(True, 1), (False, 0)}
    assert all("oak" in line.text for line in buried)


def test_a_threat_that_ends_a_rant_keeps_both_signals():
    buried = buried_lines(
        [said(COMPLAINT, "struggling", 0.3), said(THREAT, "legal", 0.9)], 4, random.Random(0)
    )

    found = {
        (THREAT in line.text, line.signals["legal"], line.signals["struggling"], line.risk) for line in buried
    }
    assert found == {(True, 1, 1, 0.9), (False, 0, 1, 0.3)}


def test_a_sentence_said_twice_is_a_repeat_and_a_yes_is_not():
    chats = [
        [Line(text), Line("Go on.", "bot", "agent"), Line("bye")] for text in ("yes", "where is my oak desk")
    ]

    added = with_repeats(chats * 20, random.Random(0))[40:]

    assert {(chat[-1].text, chat[-1].signals["repeating"]) for chat in added} == {
        ("yes", 0),
        ("where is my oak desk", 1),
    }


def test_risk_is_left_unlabelled_after_a_grave_signal_in_a_calm_set():
    lines = [said("a"), said("b", "struggling"), said("c", "hostile"), said("d")]

    assert [line.risk for line in with_low_risk(lines, 0.0, 0.2)] == [0.0, 0.2, None, None]
