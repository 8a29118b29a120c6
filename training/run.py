"""One training run, from a recipe and raw files to a bundle."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec
import torch
from torch import Tensor

from models.base import BaseEncoder
from models.bundle import Bundle
from models.config import Architecture, BundleConfig
from models.labels import VALENCE
from models.network import Network
from models.runtime import serving_encoder
from models.taggers import TAGGERS
from models.tokens import Tokeniser
from models.words import WordFeatures, inverse_frequencies
from training import checkpoints
from training.cause import Graphs, causeless_rows, fit_cause
from training.corpus import Corpus
from training.dialogues import Dialogue
from training.emotion import begin_from_own_verdict, fit_emotion
from training.encoded import Encoded
from training.features import fit_commonsense, fit_standardisation, fit_word_axes, read_events
from training.recipe import Recipe
from training.tuning import Tuned, tune
from training.vectors import VectorCache

_WORD_SAMPLE = 4000


class Run:
    """The slow stages keep their results in a work folder, so a run that starts again goes on from there."""

    def __init__(self, recipe: Recipe, data: Path, work: Path, device: torch.device) -> None:
        self.recipe, self.device = recipe, device
        self.corpus = Corpus.load(recipe, data)
        self.events = read_events(data, recipe.commonsense_events, recipe.seed)
        self.base = BaseEncoder(recipe.encoder)
        self.tokeniser = Tokeniser(self.base, recipe.encoder.max_tokens)
        self.tagger = TAGGERS[recipe.architecture.tagger]()
        emotions = self.corpus.emotions
        valence = {label: VALENCE[label] for label in emotions if label in VALENCE}
        self.config = BundleConfig(
            recipe.name,
            recipe.encoder,
            self.base.width,
            emotions,
            self.corpus.causes,
            valence,
            recipe.architecture,
        )
        # Named by all that tuning depends on: changed data or settings never resume from stale weights.
        lines = [(part.for_tuning(), part.dev, part.source.vary) for part in self.corpus.parts]
        inputs = recipe.encoder, recipe.tuning, recipe.seed, emotions, self.corpus.causes, lines
        self.work = work / hashlib.sha256(msgspec.json.encode(inputs, order="deterministic")).hexdigest()[:16]
        self.work.mkdir(parents=True, exist_ok=True)

    def bundle(self, architecture: Architecture | None = None, seed: int | None = None) -> Bundle:
        """Train the conversation models. Another architecture or seed reuses the tuned encoder."""
        config = msgspec.structs.replace(self.config, architecture=architecture or self.config.architecture)
        seed = self.recipe.seed if seed is None else seed
        train, dev, features = self.train, self.dev, self._features
        torch.manual_seed(seed)
        network = Network(config).to(self.device)
        network.features.load_state_dict(features)
        begin_from_own_verdict(network)
        fit_emotion(network, train, dev, self.recipe.fitting, seed)
        if network.ecrc:
            fillers = (
                causeless_rows(train, network.features, config.causes) if self.recipe.fitting.crowds else []
            )
            graphs = [Graphs.of(part, network.features, self.words) for part in (train, *dev)]
            fit_cause(network.ecrc, graphs[0], graphs[1:], self.recipe.fitting, seed, fillers)
        return Bundle(config, self.adapters, network, self.idf)

    @cached_property
    def tuned(self) -> dict[str, Tensor]:
        """The adapters and the encoder's own heads, rounded as a bundle stores them."""
        if not (weights := checkpoints.load(self.work / "tuned.pt")):
            torch.manual_seed(self.recipe.seed)
            model = Tuned(self.config, self.base, self.device)
            tune(model, self.corpus, self.recipe, self.tokeniser, self.work / "tuning.pt")
            weights = {name: weight.detach().cpu().half() for name, weight in model.learned().items()}
            checkpoints.save(weights, self.work / "tuned.pt")
        return weights

    @cached_property
    def adapters(self) -> dict[str, Tensor]:
        return _under("encoder.transformer.", self.tuned)

    @cached_property
    def encoder(self) -> VectorCache:
        """The serving encoder, so that the conversation models learn from the vectors they will be given."""
        return VectorCache(serving_encoder(self.base, self.adapters, self.device), self.work)

    @cached_property
    def train(self) -> Encoded:
        return self.encode([dialogue for part in self.corpus.parts for dialogue in part.for_context()])

    @cached_property
    def dev(self) -> list[Encoded]:
        return [self.encode(part.dev) for part in self.corpus.parts if part.dev]

    @cached_property
    def idf(self) -> dict[str, float]:
        return inverse_frequencies(self.train.texts, self.tagger) if self.config.causes else {}

    @cached_property
    def words(self) -> WordFeatures:
        return WordFeatures(self.tagger, self.idf, self.tokeniser, self.base.token_vectors)

    def encode(self, dialogues: Sequence[Dialogue]) -> Encoded:
        return Encoded.of(dialogues, self.config, self.tokeniser, self.encoder, self.device)

    @cached_property
    def _features(self) -> dict[str, Tensor]:
        features = Network(self.config).features
        features.own.load_state_dict(_under("own.", self.tuned))
        fit_standardisation(features, self.train.vectors)
        fit_word_axes(features, self.words(self.train.texts[:: len(self.train.texts) // _WORD_SAMPLE + 1])[1])
        fit_commonsense(
            features,
            self.events,
            lambda texts: self.encoder.encode([item.ids for item in self.tokeniser(texts)]),
        )
        return features.state_dict()


def _under(prefix: str, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): weight for name, weight in weights.items() if name.startswith(prefix)}
