import shutil

import pytest

from models.bundle import Bundle
from tests.support.corpora import chats, run_of, write, write_jsonl, write_recipe
from training import datasets
from training.dialogues import TrainingError
from training.recipe import FOLDER, read_recipe


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.toml")))
def test_a_built_in_recipe_pins_its_encoder_and_names_sets_that_have_loaders(name, tiny_bundle):
    recipe = read_recipe(name, tiny_bundle if name == "adapt" else None)
    assert recipe.start or recipe.encoder.revision
    assert {source.name for source in recipe.sources} <= datasets.LOADERS.keys()


def test_a_recipe_that_extends_another_changes_only_what_it_names(tmp_path):
    text = 'extends = "meld"\n[tuning]\nrate = 1e-4\n[encoder]\nname = "FacebookAI/roberta-base"'
    recipe, meld = read_recipe(str(write(tmp_path / "mine.toml", text))), read_recipe("meld")
    assert (recipe.tuning.rate, recipe.tuning.batch_tokens) == (1e-4, meld.tuning.batch_tokens)
    assert recipe.sources == meld.sources
    assert recipe.encoder.revision is None


def test_folders_are_counted_from_the_recipe_and_a_start_brings_its_encoder(tmp_path, tiny_bundle):
    shutil.copytree(tiny_bundle, tmp_path / "old")
    adapting = read_recipe(str(write(tmp_path / "mine.toml", 'extends = "adapt"\nstart = "old"')))
    assert adapting.encoder == Bundle.read(tiny_bundle).config.encoder
    assert read_recipe(str(write_recipe(tmp_path, "old/encoder"))).encoder.name == str(
        tmp_path / "old/encoder"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name = ", "Invalid value"),
        ('extends = "meld"\nepochs = 3', "unknown field `epochs`"),
        ('extends = "meld"\n[fitting]\nepochs = 0', r"fitting\.epochs"),
        ('extends = "meld"\n[valence]\njoy = 5', "valence"),
        ('extends = "nothing"', "`extends` must be one of adapt"),
        ('extends = "adapt"\n[architecture]\ncrf = true', "keeps its architecture"),
    ],
)
def test_a_faulty_recipe_is_refused_with_its_fault(tmp_path, text, cause):
    with pytest.raises(TrainingError, match=cause):
        read_recipe(str(write(tmp_path / "mine.toml", text)))


@pytest.mark.parametrize(
    ("changes", "messages", "cause"),
    [
        ({"valence": None}, {}, r"\[valence\] table, from -1 to 1, for calm, cross, glad"),
        ({"valence": "crosss = -1"}, {}, "a valence for 'crosss', but the emotions are calm"),
        ({"architecture": None}, {}, "cannot read event2mind"),
        ({"top": 'sources = [{ name = "messages" }]\ncauses = ["rent"]'}, {}, "'boiler', which the recipe"),
        ({"top": 'sources = [{ name = "messages", context = 0 }]'}, {}, "nothing to train on"),
        ({"top": 'sources = [{ name = "imdb" }]'}, {}, "unknown data set 'imdb'"),
        ({}, {"moods": {"calm": "fine"}}, "fewer than two emotions"),
        ({}, {"topics": {"rent": "money"}}, "has one cause"),
        ({"top": 'sources = [{ name = "messages", dev = 0 }]'}, {}, "too small"),
    ],
)
def test_a_run_that_cannot_succeed_stops_before_it_trains(tmp_path, tiny_encoder, changes, messages, cause):
    data = write_jsonl(tmp_path / "chats.jsonl", chats(10, **messages))
    with pytest.raises(TrainingError, match=cause):
        run_of(write_recipe(tmp_path, tiny_encoder, **changes), data, tmp_path / "work")
