"""One training run, from a recipe and raw files to a bundle."""

import copy
import random
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec
import torch
from torch import Tensor

from models.base import BaseEncoder
from models.bundle import Bundle
from models.config import Architecture, BundleConfig
from models.network import Features, Network
from models.runtime import serving_encoder
from models.taggers import TAGGERS
from models.tokens import Tokeniser
from models.words import WordFeatures, inverse_frequencies
from training import checkpoints
from training.cause import Graphs, begin_from_stated_causes, fit_cause
from training.corpus import Corpus
from training.dialogues import Dialogue
from training.emotion import begin_from_own_verdict, fit_emotion
from training.encoded import Encoded
from training.features import (
    fit_commonsense,
    fit_sentence_axes,
    fit_standardisation,
    fit_topics,
    fit_word_axes,
    read_events,
)
from training.guides import Guide, Teacher
from training.recipe import Recipe, read_recipe
from training.risk import fit_risk, risk_dialogues
from training.tuning import Tuned, tune
from training.valence import stated_valence
from training.vectors import VectorCache

_WORD_SAMPLE = 4000


class Run:
    """The slow stages keep their results in a work folder, so a run that starts again goes on from there."""

    def __init__(
        self, recipe: Recipe, data: Path, work: Path, device: torch.device, start: Bundle | None = None
    ) -> None:
        self.recipe, self.device, self._data, self._work = recipe, device, data, work
        self.corpus = Corpus.load(recipe, data, start.config if start else None)
        emotions, causes, shape = self.corpus.emotions, self.corpus.causes, recipe.architecture
        valence = stated_valence(recipe, emotions, start)
        # Read now, so that a missing file shows before the tuning and not after it.
        needs_events = shape.commonsense and not start
        self.events = read_events(data, recipe.commonsense_events, recipe.seed) if needs_events else None
        self.tagger = TAGGERS[shape.tagger]()
        self.base = BaseEncoder(recipe.encoder)
        self.tokeniser = Tokeniser(self.base, recipe.encoder.max_tokens)
        self.config = BundleConfig(
            recipe.name,
            recipe.encoder,
            self.base.width,
            emotions,
            causes,
            valence,
            shape,
            self.corpus.signals,
        )
        teacher = Bundle.read(Path(recipe.teacher)) if recipe.teacher else None
        self._guide = (
            Teacher(teacher, self.config, work, device) if teacher else Guide(recipe.encoder, work, device)
        )
        # Named by all that tuning depends on: changed data or settings never resume from stale weights.
        lines = [(part.for_tuning(), part.dev, part.source.vary) for part in self.corpus.tuned_on]
        inputs = recipe.encoder, recipe.tuning, recipe.seed, emotions, causes, lines
        self.work = work / checkpoints.name_for([*inputs, *(each.id for each in (start, teacher) if each)])
        checkpoints.make_private(self.work)

    def bundle(self, architecture: Architecture | None = None, seed: int | None = None) -> Bundle:
        """Train the conversation models. Another architecture or seed reuses the tuned encoder."""
        seed = self.recipe.seed if seed is None else seed
        bundle = self.untrained(architecture or self.config.architecture, seed)
        self.fit_emotion(bundle.network, seed)
        self.fit_cause(bundle.network, seed)
        self.fit_risk(bundle.network, seed)
        return bundle

    def untrained(self, architecture: Architecture, seed: int) -> Bundle:
        """The tuned encoder and its features, under conversation models that have yet to learn."""
        config, features = msgspec.structs.replace(self.config, architecture=architecture), self._features
        torch.manual_seed(seed)
        network = Network(config).to(self.device).eval()
        network.features.load_state_dict(features)
        begin_from_own_verdict(network)
        begin_from_stated_causes(network)
        return Bundle(config, self.adapters, network, self.idf)

    def fit_emotion(self, network: Network, seed: int) -> None:
        fit_emotion(network, self.train, self.dev, self.recipe.fitting, seed)

    def fit_cause(self, network: Network, seed: int) -> None:
        if network.ecrc:
            graphs = [Graphs.of(part, network.features, self.words) for part in (self.train, *self.dev)]
            fit_cause(network.ecrc, graphs[0], graphs[1:], self.recipe.fitting, seed)

    def fit_risk(self, network: Network, seed: int) -> None:
        if network.risk:
            train = self.encode(risk_dialogues(self.corpus.parts, random.Random(seed)))
            fit_risk(
                network, train, [part for part in self.dev if part.signals[:, -1].isfinite().any()], seed
            )

    def untuned(self) -> Tuned:
        earlier = {}
        if after := self.recipe.tuning.after:
            earlier = Run(read_recipe(after), self._data, self._work, self.device).tuned
        torch.manual_seed(self.recipe.seed)
        model = Tuned(self.config, self.base, self._guide.width, self.device)
        model.load_state_dict(earlier, strict=False)
        return model

    @cached_property
    def tuned(self) -> dict[str, Tensor]:
        """The adapters and the encoder's own heads, rounded as a bundle stores them."""
        if not (weights := checkpoints.load(self.work / "tuned.pt")):
            model = self.untuned()
            tune(
                model,
                self.corpus,
                self.recipe,
                self.tokeniser,
                self.work / "tuning.pt",
                self._guide,
            )
            weights = {name: weight.detach().cpu().half() for name, weight in model.learned().items()}
            checkpoints.save(weights, self.work / "tuned.pt")
        return weights

    @cached_property
    def adapters(self) -> dict[str, Tensor]:
        return _under("encoder.transformer.", self.tuned)

    @property
    def own_heads(self) -> dict[str, Tensor]:
        return _under("own.", self.tuned)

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
        return Encoded.of(dialogues, self.config, self.tokeniser, self.encoder, self._heads)

    @cached_property
    def _heads(self) -> Features:
        """Only the encoder's own heads are fitted in it."""
        features = Features(self.config).to(self.device)
        features.own.load_state_dict(self.own_heads)
        return features

    @cached_property
    def _features(self) -> dict[str, Tensor]:
        features = copy.deepcopy(self._heads)
        fit_standardisation(features, self.train.vectors)
        fit_sentence_axes(features, self.train.vectors)
        if features.topic:
            topics = self._guide.topics([line.text for line in self.train.lines])
            fit_topics(features, self.train.vectors, topics)
        fit_word_axes(features, self.words(self.train.texts[:: len(self.train.texts) // _WORD_SAMPLE + 1])[1])
        if self.events:
            fit_commonsense(features, self.events, self._vectors)
        else:
            for unused in features.commonsense.parameters():
                unused.zero_()  # random ones would make the bundle's id depend on where a run was resumed
        return features.state_dict()

    def _vectors(self, texts: Sequence[str]) -> Tensor:
        return self.encoder.encode([item.ids for item in self.tokeniser(texts)]).to(self.device)


def _under(prefix: str, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): weight for name, weight in weights.items() if name.startswith(prefix)}
