"""The serving path: new utterances and memories in, readings and new memories out."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from models import memory
from models.base import BaseEncoder
from models.bundle import DEFAULT, Bundle
from models.cosmic import Turn
from models.ecrc import WINDOW, Ecrc, Windows
from models.memory import Memory, MemoryCodec, States
from models.network import ROLE_COLUMN, EmotionState
from models.runtime import Encodes, choose_device, one_torch_thread, serving_encoder
from models.seats import NOT_YET_SEEN, take_seat
from models.taggers import TAGGERS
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


class Analyser:
    def __init__(self, bundle: Bundle, base: BaseEncoder, encoder: Encodes, device: torch.device) -> None:
        config = self.config = bundle.config
        self.id, self.emotions, self.causes = bundle.id, config.emotions, config.causes
        self.encoder, self.device = encoder, device
        self.network = bundle.network.to(device).eval()
        self.tokeniser = Tokeniser(base, config.encoder.max_tokens)
        self._codec = MemoryCodec(self.network)
        self._valence = torch.tensor([config.valence.get(label, 0.0) for label in config.emotions])
        tagger = TAGGERS[config.architecture.tagger]()
        self.words = WordFeatures(tagger, bundle.idf, self.tokeniser, base.token_vectors)

    @classmethod
    def load(cls, path: Path | None = None, device: str = "auto") -> "Analyser":
        chosen = choose_device(device)
        bundle = Bundle.read(path or DEFAULT)
        base = BaseEncoder(bundle.config.encoder)
        return cls(bundle, base, serving_encoder(base, bundle.adapters, chosen), chosen)

    def advance(
        self, dialogues: Sequence[Sequence[Utterance]], memories: Sequence[bytes]
    ) -> tuple[list[list[Reading]], list[bytes]]:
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

    @one_torch_thread()
    @torch.inference_mode()
    def _read(
        self, utterances: Sequence[Utterance], rounds: list[int], encoded: Sequence[bytes]
    ) -> tuple[list[Reading], list[bytes]]:
        """`utterances` come round by round: one of each of the first `rounds[n]` conversations."""
        tokens = self.tokeniser([utterance.text for utterance in utterances])
        vectors = self.encoder.encode([item.ids for item in tokens])
        memories, states = self._codec.decode(encoded)
        owners = [owner for size in rounds for owner in range(size)]
        places = [
            self._place(utterance, memories[owner])
            for utterance, owner in zip(utterances, owners, strict=True)
        ]
        placed = torch.tensor(places, device=self.device)
        (joins, earlier, users), seats = placed[:, :-WINDOW].unbind(1), placed[:, -WINDOW:]

        projected, commonsense, own = self.network.emotion.inputs(self.network.features, vectors, users)
        turns = Turn(projected, commonsense, seats[:, -1], joins.bool(), earlier)
        scores, emotion_state = self._step(turns, own, rounds, states.emotion)

        windows: list[WindowReading | None] = [None] * len(utterances)
        nodes = states.nodes
        if self.network.ecrc:
            graphs, nodes = self._graphs(self._nodes(tokens, vectors, users), owners, seats, nodes)
            windows = self._explain(self.network.ecrc, graphs)
        readings = [
            Reading(dict(zip(self.emotions, row, strict=True)), valence, item.truncated, window)
            for row, valence, item, window in zip(
                scores.tolist(), (scores @ self._valence).clamp(-1, 1).tolist(), tokens, windows, strict=True
            )
        ]
        return readings, self._codec.encode(memories, States(emotion_state, nodes))

    def _place(self, utterance: Utterance, memory: Memory) -> tuple[int, ...]:
        """Whether its speaker joins, how many came before, whether it is a user's, and its window's seats."""
        seat, joins = take_seat(memory.seats, utterance.speaker, self.config.architecture.speakers)
        window = [*memory.latest_seats, seat]
        memory.turns, memory.latest_seats = memory.turns + 1, window[1:]
        return joins, memory.turns - 1, utterance.role == "user", *window

    def _step(
        self, turns: Turn, own: Tensor, rounds: list[int], state: EmotionState
    ) -> tuple[Tensor, EmotionState]:
        logits, finished = [], []
        for own_logits, *fields in zip(*(field.split(rounds) for field in (own, *turns)), strict=True):
            if len(own_logits) < len(state.belief):
                state, done = memory.split(state, len(own_logits))
                finished.append(done)
            of_round, state = self.network.emotion.step(Turn(*fields), own_logits, state)
            logits.append(of_round)
        if finished:
            state = memory.concatenate([state, *reversed(finished)])
        return torch.cat(logits).softmax(-1).cpu(), state

    def _nodes(self, tokens: Sequence[Tokens], vectors: Tensor, users: Tensor) -> Tensor:
        counts, words = (part.to(self.device) for part in self.words([item.text for item in tokens]))
        # Rounded as a memory rounds them, so that a window is the same wherever a batch ends.
        return self.network.features.nodes(vectors, users, counts, words).half().float()

    def _graphs(self, new: Tensor, owners: list[int], seats: Tensor, kept: Tensor) -> tuple[Windows, Tensor]:
        """The window that ends at each new node, and the nodes to keep for the next batch."""
        table = torch.cat([new, kept.flatten(0, 1)])
        latest = torch.arange(len(new), len(table)).view(len(kept), -1).tolist()
        rows = []
        for row, owner in enumerate(owners):
            rows.append([*latest[owner], row])
            latest[owner] = rows[-1][1:]
        nodes = table[torch.tensor(rows, device=self.device)]
        windows = Windows(nodes, nodes[..., ROLE_COLUMN] > 0, seats != NOT_YET_SEEN, seats == seats[:, -1:])
        return windows, table[torch.tensor(latest, device=self.device)]

    def _explain(self, ecrc: Ecrc, graphs: Windows) -> list[WindowReading | None]:
        emotions, causes, evidence = ecrc.explain(graphs)
        columns = (
            causes.softmax(-1),
            emotions.argmax(-1),
            evidence,
            graphs.present.sum(-1),
            graphs.users[:, -1],
        )
        return [
            WindowReading(
                dict(zip(self.causes, scores, strict=True)), self.emotions[emotion], weights[-size:]
            )
            if by_user
            else None
            for scores, emotion, weights, size, by_user in zip(*(c.tolist() for c in columns), strict=True)
        ]
