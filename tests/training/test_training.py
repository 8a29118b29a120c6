import json
import random

import pytest
import torch

from models.bundle import Bundle
from tests.support.corpora import chats, moodwire, run_of, write, write_jsonl, write_recipe
from training import progress, tuning, vectors
from training.dialogues import Line, TrainingError
from training.fitting import best_temperature, fit
from training.recipe import Fitting
from training.targets import cause_loss, emotion_loss
from training.variation import joined_lines, swap_names

BRIEF = 'sources = [{ name = "messages", tune = 3 }]'


def test_a_trained_bundle_serves_the_teams_own_labels_on_new_chats(trained, tmp_path):
    rows = list(chats(20, seed=1))
    result = moodwire(
        "replay", write_jsonl(tmp_path / "new.jsonl", rows), "--json", "--model", trained / "bundle"
    )
    events = [json.loads(line) for line in result.stdout.splitlines()]
    users = [row for row in rows if "emotion" in row]
    for kind in ("emotion", "cause"):
        said = [
            e["data"] for e in events if e["type"] == f"moodwire.{kind}.v1" and e["data"]["role"] == "user"
        ]
        assert sum(data[kind] == row[kind] for data, row in zip(said, users, strict=True)) > 0.8 * len(users)
    assert Bundle.read(trained / "bundle").config.valence == {"cross": -1, "glad": 1}
    assert any(event["type"] == "moodwire.alert.v1" for event in events)


def test_a_run_that_is_interrupted_ends_with_the_same_bundle(tmp_path, tiny_encoder, monkeypatch):
    data, recipe = (
        write_jsonl(tmp_path / "chats.jsonl", chats(40)),
        write_recipe(tmp_path, tiny_encoder, BRIEF),
    )
    arguments = "train", recipe, "--data", data, "--out", tmp_path / "bundle", "--device", "cpu", "--work"
    moodwire(*arguments, tmp_path / "whole")
    uninterrupted, steps = Bundle.read(tmp_path / "bundle").id, []

    def interrupted_once(items, doing):
        for item in items:
            steps.append(item)
            if len(steps) == 3:
                raise KeyboardInterrupt
            yield item

    monkeypatch.setattr(tuning, "tracked", interrupted_once)
    monkeypatch.setattr(tuning, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    stopped = moodwire(*arguments, tmp_path / "broken")
    assert stopped.exit_code == 130
    assert "The same command goes on" in stopped.stderr
    assert uninterrupted in moodwire(*arguments, tmp_path / "broken").stdout
    assert steps[:4] == [1, 2, 3, 3]


def test_a_round_of_tuning_may_keep_only_a_share_of_its_change(tmp_path, tiny_encoder):
    data = write_jsonl(tmp_path / "chats.jsonl", chats(40))

    def change(kept):
        recipe = write_recipe(tmp_path, tiny_encoder, BRIEF, tuning=f"rate = 2e-2\nkept = {kept}")
        adapters = run_of(recipe, data, tmp_path / "work").adapters
        return torch.cat([weight.flatten() for name, weight in adapters.items() if name.endswith(".up")])

    whole = change(1)  # these weights start at zero
    assert whole.abs().max() > 0.01
    torch.testing.assert_close(change(0.5), whole / 2)


def test_an_encoder_that_collapses_is_refused(tmp_path, tiny_encoder):
    data = write_jsonl(tmp_path / "chats.jsonl", chats(40))
    recipe = write_recipe(tmp_path, tiny_encoder, BRIEF, tuning="rate = 0.99\nepochs = 3")

    with pytest.raises(TrainingError, match=r"the same vector: lower `tuning\.rate`"):
        _ = run_of(recipe, data, tmp_path / "work").adapters


def test_a_finished_run_neither_tunes_nor_encodes_again(trained, monkeypatch):
    monkeypatch.setattr("training.run.tune", None)
    encoded = []
    monkeypatch.setattr("models.int8.Int8Encoder.encode", lambda _, ids: encoded.extend(ids))
    run = run_of(trained / "recipe.toml", trained / "chats.jsonl", trained / "work")
    assert run.bundle().id == Bundle.read(trained / "bundle").id
    assert run.bundle(seed=1).id != Bundle.read(trained / "bundle").id
    assert encoded == [[0]]  # the encoder's own warm-up


def test_one_changed_label_starts_the_tuning_afresh(trained, tmp_path):
    rows = list(chats(80))
    rows[0]["emotion"] = "calm" if rows[0]["emotion"] != "calm" else "glad"
    files = trained / "chats.jsonl", write_jsonl(tmp_path / "chats.jsonl", rows)
    assert len({run_of(trained / "recipe.toml", data, tmp_path).work for data in files}) == 2


def test_an_out_folder_that_cannot_be_made_is_refused_before_training(trained, tmp_path):
    out, work = write(tmp_path / "file", "") / "bundle", tmp_path / "work"
    result = moodwire("train", trained / "recipe.toml", "--data", trained, "--out", out, "--work", work)
    assert result.exit_code == 1
    assert str(out) in result.stderr
    assert not work.exists()


def test_vectors_outlast_an_interruption_between_chunks(tmp_path, monkeypatch):
    class Encoder:
        def __init__(self, fails_on=None):
            self.fails_on, self.seen = fails_on, []

        def encode(self, ids):
            if self.fails_on in ids:
                raise KeyboardInterrupt
            self.seen += ids
            return torch.tensor(ids).float()

    monkeypatch.setattr(vectors, "_CHUNK", 2)
    ids, second = [[1], [2], [3], [1]], Encoder()
    with pytest.raises(KeyboardInterrupt):
        vectors.VectorCache(Encoder(fails_on=(3,)), tmp_path).encode(ids)
    assert vectors.VectorCache(second, tmp_path).encode(ids).tolist() == ids
    assert second.seen == [(3,)]


def test_fitting_keeps_the_epoch_that_scored_best_on_dev_data():
    model, weights, scores = torch.nn.Linear(1, 1), [], iter([0.2, 0.9, 0.5])

    def dev_scores():
        weights.append(model.weight.item())
        return [next(scores)]

    fit("a model", model, Fitting(epochs=3), lambda: [torch.ones(1)], lambda x: model(x).sum(), dev_scores)
    assert model.weight.item() == weights[1] != weights[2]


def test_calibration_makes_confidence_match_accuracy():
    logits, targets = torch.tensor([[4.0, 0.0]] * 10), torch.tensor([[1.0, 0.0]] * 8 + [[0.0, 1.0]] * 2)
    temperature = best_temperature(lambda t: emotion_loss(logits / t, targets))
    assert (logits / temperature).softmax(-1)[0, 0] == pytest.approx(0.8, abs=0.01)


def test_unlabelled_lines_cost_nothing_and_any_allowed_cause_will_do():
    logits = torch.tensor([[9.0, -9.0, -9.0], [-9.0, 9.0, -9.0]])
    assert emotion_loss(logits, torch.zeros(2, 3)) == 0
    assert cause_loss(logits, torch.tensor([[True, False, True], [False] * 3])) == pytest.approx(0, abs=1e-4)


def test_a_log_gets_the_share_done_and_the_time_left(monkeypatch, capsys):
    clock = iter(range(0, 1000, 120))
    with monkeypatch.context() as patch:
        patch.setattr(progress.time, "monotonic", lambda: next(clock))
        list(progress.tracked(range(4), "Tuning"))
    assert capsys.readouterr().err.splitlines()[0] == "Tuning: 25%, 6 min left"


def test_varied_lines_keep_their_feeling():
    chance, cause = random.Random(0), frozenset({"none"})
    assert "[NAME]" not in swap_names(Line("[NAME] lied"), chance).text
    lines = [
        Line("Hi.", emotion={"neutral": 1}, cause=cause),
        Line("Ugh!", emotion={"anger": 1}, cause=cause),
    ]
    joined = joined_lines(lines * 20, chance)
    assert joined
    assert all(line.emotion == {"anger": 1} and "Hi." in line.text for line in joined)
