import msgspec
import pytest
import torch

from models.analyser import Analyser
from models.base import BaseEncoder
from models.bundle import Bundle
from models.labels import CAUSES
from models.network import Network
from models.runtime import serving_encoder
from tests.support.corpora import CPU, MOODS, chats, moodwire, run_of, write, write_jsonl
from training import datasets
from training.corpus import Corpus, label_counts
from training.dialogues import Line
from training.evaluation.classes import judge
from training.evaluation.systems import Served
from training.recipe import read_recipe
from training.transfer import carry_over

RECIPE = 'extends = "adapt"\nsources = [{ name = "messages", tune = 8 }]\ntuning.rate = 1e-2\n'


def adapt(start, folder, rows, recipe=RECIPE, status=0):
    data, path = write_jsonl(folder / "chats.jsonl", rows), write(folder / "mine.toml", recipe)
    arguments = "--data", data, "--out", folder / "bundle", "--work", folder / "work", "--device", "cpu"
    result = moodwire("train", path, "--from", start, *arguments)
    assert result.exit_code == status, result.output
    assert "held back" in result.output
    return folder / "bundle"


def accuracy(bundle, folder, rows):
    dialogues = datasets.load("messages", write_jsonl(folder / "new.jsonl", rows), "test")
    return {
        task: sum(map(str.__eq__, truth, said)) / len(truth)
        for task, truth, said in judge(Served(Analyser.load(bundle, "cpu")).whole, dialogues)
    }


def test_adapting_teaches_new_wording_and_keeps_the_labels_that_the_messages_lack(trained, tmp_path):
    slang = {"moods": {"cross": "zonked", "glad": "quixy"}, "topics": {}}
    bundle = adapt(trained / "bundle", tmp_path, chats(60, **slang))
    before, after = (accuracy(b, tmp_path, chats(20, 1, **slang)) for b in (trained / "bundle", bundle))
    assert before["emotion"] < 0.8 < after["emotion"]
    old, new = Bundle.read(trained / "bundle"), Bundle.read(bundle)
    assert (new.config.emotions, new.config.causes) == (old.config.emotions, old.config.causes)
    assert new.network.ecrc.cause.weight.equal(old.network.ecrc.cause.weight)


def test_new_labels_replace_the_old_and_take_their_valence_from_their_messages(trained, tmp_path):
    labels = {
        "moods": {"livid": MOODS["cross"], "pleased": MOODS["glad"], "level": MOODS["calm"]},
        "topics": {"rent": "money", "keys": "locked"},
    }
    bundle = adapt(trained / "bundle", tmp_path, chats(60, **labels), RECIPE + "valence.pleased = 0.5")
    config = Bundle.read(bundle).config
    assert config.causes == ("keys", "rent")
    assert config.valence == {"livid": -1, "level": 0, "pleased": 0.5}
    assert min(accuracy(bundle, tmp_path, chats(20, 1, **labels)).values()) > 0.8


def test_an_adapted_bundle_that_is_worse_on_held_back_conversations_is_not_written(trained, tmp_path):
    wrecking = RECIPE.replace("tune = 8", "tune = 1").replace("1e-2", "0.9")
    assert not adapt(trained / "bundle", tmp_path, chats(40, 2), wrecking, status=1).exists()


def test_held_back_conversations_are_neither_trained_nor_selected_on(tiny_bundle, tmp_path):
    data = write_jsonl(tmp_path / "chats.jsonl", chats(50))
    own = Corpus.load(read_recipe("adapt", tiny_bundle), data, Bundle.read(tiny_bundle).config).parts[0]
    assert len(own.held_back) == 9
    assert not [dialogue for dialogue in own.held_back if dialogue in own.train + own.dev]


def test_adapting_begins_from_the_bundles_own_encoder(trained, tmp_path):
    recipe = write(tmp_path / "mine.toml", f"{RECIPE}start = '{trained / 'bundle'}'")
    start, ids = Bundle.read(trained / "bundle"), [[0, 50, 60, 70, 2]]
    served = serving_encoder(BaseEncoder(start.config.encoder), start.adapters, CPU).encode(ids)
    begun = run_of(recipe, trained / "chats.jsonl", tmp_path).untuned().encoder.encode(ids)
    assert torch.cosine_similarity(served, begun) > 0.99


def test_weights_follow_their_labels_to_new_places(tiny_bundle):
    start = Bundle.read(tiny_bundle)
    old = start.config
    config = msgspec.structs.replace(old, emotions=old.emotions[::-1], causes=old.causes[::-1])
    carry_over(start, network := Network(config).eval(), config)
    base = BaseEncoder(old.encoder)
    encoder = serving_encoder(base, {}, CPU)
    dialogues = [[Line("my order is late"), Line("sorry", "sam", "agent"), Line("again")]]
    first, second = (
        Analyser(bundle, base, encoder, CPU).advance(dialogues, [b""])[0][0][-1]
        for bundle in (start, Bundle(config, {}, network, start.idf))
    )
    assert second.emotions == pytest.approx(first.emotions, abs=1e-3)
    assert second.window.causes == pytest.approx(first.window.causes, abs=1e-3)


def test_only_the_labels_that_stay_are_rehearsed(tiny_bundle, tmp_path):
    data = write_jsonl(tmp_path / "chats.jsonl", chats(10, topics={}))
    corpus = Corpus.load(read_recipe("adapt", tiny_bundle), data, Bundle.read(tiny_bundle).config)
    emotions, causes = label_counts(corpus.parts[1:])
    assert (corpus.emotions, corpus.causes) == (tuple(MOODS), CAUSES)
    assert not emotions
    assert causes.keys() == set(CAUSES)
