"""The serving path: new utterances and memories in, readings and new memories out."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from models import memory
from models.base import BaseEncoder
from models.bundle import Bundle
from models.config import WINDOW
from models.cosmic import Turn
from models.ecrc import Ecrc, Windows
from models.memory import Memory, MemoryCodec, Pieces, States, Stored
from models.network import ROLE_COLUMN, EmotionState, Sentence
from models.pieces import encode_whole
from models.risk import Clues, Risk, carried, look_back, risk_of
from models.runtime import Encodes, choose_device, one_torch_thread, serving_encoder
from models.speakers import Place
from models.taggers import TAGGERS
from models.text import span_of
from models.tokens import Tokeniser, Tokens
from models.words import WordFeatures


class Utterance(Protocol):
    @property
    def speaker(self) -> str: ...
    @property
    def role(self) -> str: ...
    @property
    def text(self) -> str: ...


class WindowReading(NamedTuple):
    causes: dict[str, float]
    emotion: str
    evidence: list[float]  # a weight for each utterance of the window, oldest first


class Reading(NamedTuple):
    emotions: dict[str, float]
    valence: float
    truncated: bool
    window: WindowReading | None  # for a user's utterance
    signals: dict[str, float]  # empty if the bundle has none
    risk: float | None  # for a user's utterance, if the bundle has signals
    topic: NDArray[np.float32]  # as `Analyser.topics` gives
    focus: tuple[int, int] | None  # the span of a long text's own words that weighed most


class Analyser:
    def __init__(self, bundle: Bundle, base: BaseEncoder, encoder: Encodes, device: torch.device) -> None:
        config = self.config = bundle.config
        self.id, self.emotions, self.causes = bundle.id, config.emotions, config.causes
        self.signals = config.signals
        self.encoder, self.device = encoder, device
        self.network = bundle.network.to(device).eval()
        self.tokeniser = Tokeniser(base, config.encoder.max_tokens)
        self._codec = MemoryCodec(self.network)
        tagger = TAGGERS[config.architecture.tagger]()
        self.words = WordFeatures(tagger, bundle.idf, self.tokeniser, base.token_vectors)

    @classmethod
    def load(cls, path: Path | None = None, device: str = "auto") -> "Analyser":
        chosen = choose_device(device)
        bundle = Bundle.read(path)
        base = BaseEncoder(bundle.config.encoder)
        return cls(bundle, base, serving_encoder(base, bundle.adapters, chosen), chosen)

    def advance(
        self, dialogues: Sequence[Sequence[Utterance]], memories: Sequence[Stored]
    ) -> tuple[list[list[Reading]], list[Stored]]:
        """Read each dialogue's new utterances, going on from its memory (empty at the start)."""
        readings: list[list[Reading]] = [[] for _ in dialogues]
        advanced = list(memories)
        # Longest first, so that the conversations still in a round are always the first ones.
        order = sorted((i for i, new in enumerate(dialogues) if new), key=lambda i: -len(dialogues[i]))
        if not order:
            return readings, advanced
        rounds = [[i for i in order if len(dialogues[i]) > 0]]
        while later := [i for i in rounds[-1] if len(dialogues[i]) > len(rounds)]:
            rounds.append(later)
        utterances = [dialogues[i][turn] for turn, active in enumerate(rounds) for i in active]
        flat, encoded = self._read(
            utterances, [len(active) for active in rounds], [memories[i] for i in order]
        )
        for i, reading in zip((i for active in rounds for i in active), flat, strict=True):
            readings[i].append(reading)
        for i, item in zip(order, encoded, strict=True):
            advanced[i] = item
        return readings, advanced

    @torch.inference_mode()
    def topics(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each text. Their cosine says how alike the subjects are, across languages."""
        vectors = encode_whole(self.tokeniser(texts), self.encoder, self.network.features).vectors
        return self.network.features.topics(vectors).cpu().numpy()

    @one_torch_thread()
    @torch.inference_mode()
    def _read(
        self, utterances: Sequence[Utterance], rounds: list[int], stored: Sequence[Stored]
    ) -> tuple[list[Reading], list[Pieces]]:
        """`utterances` come round by round: one of each of the first `rounds[n]` conversations."""
        network, features, shape = self.network, self.network.features, self.config.architecture
        tokens = self.tokeniser([utterance.text for utterance in utterances])
        encoding = encode_whole(tokens, self.encoder, features)
        pieces = [self._codec.opened(item) for item in stored]
        memories, (emotion_state, nodes, gists) = self._codec.decode(pieces)
        owners = [owner for size in rounds for owner in range(size)]
        places = [
            memories[owner].speakers.place(utterance.speaker, utterance.role, shape.speakers, shape.reach)
            for utterance, owner in zip(utterances, owners, strict=True)
        ]
        slots, joins, earlier, company, same_speaker = map(self._tensor, zip(*places, strict=True))
        users = self._tensor([utterance.role == "user" for utterance in utterances])

        sentence = features.sentence(encoding.vectors)
        turns = Turn(*network.emotion.inputs(features, sentence, users), slots, joins, earlier)
        scores, states, emotion_state = self._step(turns, sentence.emotions, rounds, emotion_state)

        windows: dict[int, WindowReading] = {}
        if network.ecrc:
            graphs, nodes = _trailing(self._nodes(tokens, sentence, users), owners, nodes)
            present = earlier[:, None] >= torch.arange(WINDOW - 1, -1, -1, device=self.device)
            whose = graphs[..., ROLE_COLUMN] > 0
            every = Windows(graphs, whose, present, same_speaker[:, -WINDOW:])
            if rows := [row for row, utterance in enumerate(utterances) if utterance.role == "user"]:
                chosen = (
                    every if len(rows) == len(utterances) else Windows(*(field[users] for field in every))
                )
                windows = dict(zip(rows, self._explain(network.ecrc, chosen), strict=True))

        topics = features.topics(encoding.vectors)
        concerns: list[tuple[dict[str, float], float | None]] = [({}, None)] * len(utterances)
        if network.risk:
            tone = network.risk.tone(sentence.emotions)
            latest, gists = _trailing(network.risk.gists(topics, tone), owners, gists)
            past, lengths = look_back(latest, same_speaker, earlier), [len(item.ids) for item in tokens]
            clues = Clues(encoding.signals, tone, past, self._tensor(lengths), company, states)
            concerns = self._assess(network.risk, clues, places, [memories[owner] for owner in owners])

        columns = scores.tolist(), (scores @ features.valence).clamp(-1, 1).tolist(), topics.cpu().numpy()
        readings = [
            Reading(
                dict(zip(self.emotions, row, strict=True)),
                valence,
                item.truncated,
                windows.get(number),
                signals,
                risk if utterance.role == "user" else None,
                topic,
                span_of(passage, utterance.text) if passage else None,
            )
            for row, valence, topic, passage, item, number, (signals, risk), utterance in zip(
                *columns, encoding.passages, tokens, range(len(tokens)), concerns, utterances, strict=True
            )
        ]
        added = np.bincount(owners).tolist()
        return readings, self._codec.encode(pieces, memories, States(emotion_state, nodes, gists), added)

    def _tensor(self, values: Sequence[object]) -> Tensor:
        return torch.from_numpy(np.array(values)).to(self.device)

    def _step(
        self, turns: Turn, own: Tensor, rounds: list[int], state: EmotionState
    ) -> tuple[Tensor, Tensor, EmotionState]:
        logits, states, finished = [], [], []
        for own_logits, *fields in zip(*(field.split(rounds) for field in (own, *turns)), strict=True):
            if len(own_logits) < len(state.belief):
                state, done = memory.split(state, len(own_logits))
                finished.append(done)
            of_round, reached, state = self.network.emotion.step(Turn(*fields), own_logits, state)
            logits.append(of_round)
            states.append(reached)
        if finished:
            state = memory.concatenate([state, *reversed(finished)])
        return torch.cat(logits).softmax(-1), torch.cat(states), state

    def _nodes(self, tokens: Sequence[Tokens], sentence: Sentence, users: Tensor) -> Tensor:
        counts, words = (part.to(self.device) for part in self.words([item.text for item in tokens]))
        # Rounded as a memory rounds them, so that a window is the same wherever a batch ends.
        return self.network.features.nodes(sentence, users, counts, words).half().float()

    def _assess(
        self, risk: Risk, clues: Clues, places: Sequence[Place], memories: Sequence[Memory]
    ) -> list[tuple[dict[str, float], float | None]]:
        """Each utterance's signals, and its speaker's risk after it."""
        logits, gravities = risk(clues)
        columns = logits.sigmoid().tolist(), gravities.tolist(), clues.tone[:, 0].tolist()
        concerns: list[tuple[dict[str, float], float | None]] = []
        for place, of, row, gravity, valence in zip(places, memories, *columns, strict=True):
            signals = dict(zip(self.signals, row, strict=True))
            before = 0.0 if place.joins else of.burdens.get(place.slot, 0.0)
            of.burdens[place.slot] = carried(before, gravity, signals, valence, place.company)
            concerns.append((signals, risk_of(of.burdens[place.slot])))
        return concerns

    def _explain(self, ecrc: Ecrc, graphs: Windows) -> list[WindowReading]:
        emotions, causes, evidence = ecrc.explain(graphs)
        columns = causes.softmax(-1), emotions.argmax(-1), evidence, graphs.present.sum(-1)
        return [
            WindowReading(
                dict(zip(self.causes, scores, strict=True)), self.emotions[emotion], weights[-size:]
            )
            for scores, emotion, weights, size in zip(*(c.tolist() for c in columns), strict=True)
        ]


def _trailing(new: Tensor, owners: list[int], kept: Tensor) -> tuple[Tensor, Tensor]:
    """Each new row after those before it in its conversation, and the rows to keep for the next batch.

    new: (utterances, width); kept: (conversations, rows, width). Returns (utterances, rows + 1, width) first.
    """
    table = torch.cat([new, kept.flatten(0, 1)])
    latest = torch.arange(len(new), len(table)).view(len(kept), -1).tolist()
    rows = []
    for row, owner in enumerate(owners):
        rows.append([*latest[owner], row])
        latest[owner] = rows[-1][1:]
    return table[torch.tensor(rows, device=new.device)], table[torch.tensor(latest, device=new.device)]
