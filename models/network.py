"""Everything after the encoder: one module, and so one file of weights."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from models.commonsense import Commonsense
from models.config import WINDOW, BundleConfig
from models.cosmic import Cosmic, CosmicState, Turn
from models.crf import Crf
from models.ecrc import Ecrc
from models.lysm import Lysm
from models.risk import Risk
from models.stated import OwnProblem, StatedCauses
from models.words import COUNTS, TOP_WORDS

ROLE_COLUMN = 0  # of a node: 1 for a user, 0 for an agent or a bot


class EmotionState(NamedTuple):
    cosmic: CosmicState
    cache: Tensor  # LYSM's earlier emotion states
    belief: Tensor  # (batch, emotions), the CRF's


class OwnHeads(nn.Module):
    """The encoder's own context-free classifiers, tuned together with its adapters."""

    def __init__(self, config: BundleConfig) -> None:
        super().__init__()
        self.sizes = [len(config.emotions), len(config.causes)]
        self.linear = nn.Linear(config.width, sum(self.sizes))
        self.signals = nn.Linear(config.width, len(config.signals) + 1) if config.signals else None

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        emotions, causes = self.linear(vectors).split(self.sizes, -1)
        return emotions, causes

    def signal_logits(self, vectors: Tensor) -> Tensor:
        """Of each signal, and last of the risk that the text shows alone."""
        return self.signals(vectors) if self.signals else vectors[..., :0]

    def verdicts(self, vectors: Tensor) -> Tensor:
        """All their logits in one row. A softmax ignores its logits' mean, so that is taken away."""
        centred = [logits - logits.mean(-1, keepdim=True) for logits in self(vectors)]
        return torch.cat([*centred, self.signal_logits(vectors)], -1)


class Sentence(NamedTuple):
    """An utterance vector, and what the encoder's own heads make of it; any leading axes."""

    standard: Tensor
    emotions: Tensor  # logits
    verdicts: Tensor  # the probabilities of the emotions, then of the causes

    def beside_verdicts(self, axes: Tensor | None = None) -> Tensor:
        """The vector, with verdicts that are scaled to count for as much as it does."""
        vector = self.standard if axes is None else self.standard @ axes
        return torch.cat([vector, self.verdicts * vector.shape[-1] ** 0.5], -1) / 2


class Features(nn.Module):
    """What the conversation models read of one utterance. It is fitted before them, and frozen."""

    centre: Tensor
    scale: Tensor
    word_axes: Tensor
    sentence_axes: Tensor | None
    valence: Tensor
    is_relief: Tensor

    def __init__(self, config: BundleConfig) -> None:
        super().__init__()
        shape = self.shape = config.architecture
        self.own = OwnHeads(config).requires_grad_(False)
        self.commonsense = Commonsense(config.width, shape.commonsense_width)
        self.register_buffer("centre", torch.zeros(config.width))
        self.register_buffer("scale", torch.ones(config.width))
        self.register_buffer("word_axes", torch.eye(config.width, shape.word_width))
        valence = torch.tensor([config.valence.get(label, 0.0) for label in config.emotions])
        self.register_buffer("valence", valence, persistent=False)
        is_relief = [name == "resolved" for name in (*config.signals, "risk")] if config.signals else []
        self.register_buffer("is_relief", torch.tensor(is_relief, dtype=torch.bool), persistent=False)
        self.topic = None
        if config.signals:
            self.topic = nn.Linear(config.width, shape.topic_width).requires_grad_(False)
        self.sentence_width = config.width + sum(self.own.sizes)
        kept = shape.node_sentence_width
        self.register_buffer("sentence_axes", torch.eye(config.width, kept) if kept else None)
        verdicts_end = 1 + (kept or config.width) + sum(self.own.sizes)
        self.cause_columns = slice(verdicts_end - len(config.causes), verdicts_end)
        self.node_width = verdicts_end + COUNTS + TOP_WORDS * shape.word_width

    def standard(self, vectors: Tensor) -> Tensor:
        return (vectors - self.centre) / self.scale

    def topics(self, vectors: Tensor) -> Tensor:
        """Unit vectors of what the texts are about: the untuned encoder's, as far as tuning kept them."""
        standard = self.standard(vectors)
        return nn.functional.normalize(self.topic(standard) if self.topic else standard, dim=-1)

    def sentence(self, vectors: Tensor) -> Sentence:
        emotions, causes = self.own(vectors)
        verdicts = torch.cat([emotions.softmax(-1), causes.softmax(-1)], -1)
        return Sentence(self.standard(vectors), emotions, verdicts)

    def nodes(self, sentence: Sentence, users: Tensor, counts: Tensor, words: Tensor) -> Tensor:
        """ECRC's nodes, (utterances, node width)."""
        extra = torch.cat([counts, (words @ self.word_axes).flatten(1)], -1) * self.shape.node_features
        return torch.cat([users[:, None], sentence.beside_verdicts(self.sentence_axes), extra], -1)


class EmotionModel(nn.Module):
    """COSMIC and LYSM. They correct the encoder's own verdict, so with nothing to add they leave it alone."""

    def __init__(self, config: BundleConfig, sentence_width: int) -> None:
        super().__init__()
        shape = self.shape = config.architecture
        self.dropout = nn.Dropout(0.3)
        self.project = nn.Linear(sentence_width + 1, shape.state_width)
        self.cosmic = Cosmic(shape)
        self.lysm = Lysm(shape.emotion_width, shape.history)
        self.crf = Crf(len(config.emotions))
        self.correct = nn.Linear(shape.emotion_width, len(config.emotions))
        self.temperature = nn.Parameter(torch.ones(()), requires_grad=False)

    def inputs(self, features: Features, sentence: Sentence, users: Tensor) -> tuple[Tensor, Tensor]:
        """All that does not depend on history: the utterance and its commonsense."""
        utterance = torch.cat([self.dropout(sentence.beside_verdicts()), users[..., None] * 4.0], -1)
        commonsense = features.commonsense(sentence.standard) * self.shape.commonsense
        return self.project(utterance), self.dropout(commonsense)

    def start(self, batch: int) -> EmotionState:
        belief = self.correct.weight.new_zeros(batch, self.correct.out_features)
        return EmotionState(self.cosmic.start(batch, self.shape.speakers + 1), self.lysm.start(batch), belief)

    def states(self, turns: Turn) -> tuple[Tensor, Tensor]:
        """Of whole dialogues: each speaker's internal state, and the emotion states after LYSM."""
        speakers, emotions = self.cosmic(turns)
        return speakers, self.lysm(emotions)[0] if self.shape.lysm else emotions

    def emissions(self, turns: Turn, own: Tensor) -> Tensor:
        """The logits of whole dialogues before the CRF: (batch, time, emotions)."""
        return self._corrected(own, self.dropout(self.states(turns)[1]), turns.earlier)

    def forward(self, turns: Turn, own: Tensor) -> Tensor:
        """The calibrated logits of whole dialogues: (batch, time, emotions)."""
        logits = self.emissions(turns, own)
        if self.shape.crf:
            logits, _ = self.crf(logits)
        return self._calibrated(logits, turns.earlier)

    def step(self, turn: Turn, own: Tensor, state: EmotionState) -> tuple[Tensor, Tensor, EmotionState]:
        """`forward` and `states`, joined, for one utterance of each conversation."""
        cosmic = self.cosmic.step(turn, state.cosmic)
        emotion, cache, belief = cosmic.emotion, state.cache, state.belief
        if self.shape.lysm:
            emotion, cache = self.lysm.step(emotion, cache, turn.earlier)
        logits = self._corrected(own, emotion, turn.earlier)
        if self.shape.crf:
            logits = belief = self.crf.step(logits, belief, turn.earlier)
        states = torch.cat([cosmic.of_speaker(turn), emotion], -1)
        return self._calibrated(logits, turn.earlier), states, EmotionState(cosmic, cache, belief)

    def uses_history(self, earlier: Tensor) -> Tensor:
        """Whether the encoder's verdict is corrected and calibrated, after so many utterances."""
        return (earlier > 0) | (not self.shape.first_message_alone)

    def _corrected(self, own: Tensor, emotions: Tensor, earlier: Tensor) -> Tensor:
        return torch.where(self.uses_history(earlier)[..., None], own + self.correct(emotions), own)

    def _calibrated(self, logits: Tensor, earlier: Tensor) -> Tensor:
        return torch.where(self.uses_history(earlier)[..., None], logits / self.temperature, logits)


class Network(nn.Module):
    def __init__(self, config: BundleConfig) -> None:
        super().__init__()
        shape = config.architecture
        self.features = Features(config)
        self.emotion = EmotionModel(config, self.features.sentence_width)
        self.ecrc = None
        if config.causes:
            sizes = self.features.node_width, shape.graph_width, len(config.emotions), len(config.causes)
            pooling = OwnProblem if shape.own_problem else StatedCauses
            stated = pooling(config, self.features.cause_columns, WINDOW) if shape.stated_causes else None
            self.ecrc = Ecrc(*sizes, shape.edge_weights, stated)
        self.risk = Risk(config) if config.signals else None
