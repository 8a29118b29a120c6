"""What history adds to a message: to the signals that depend on it, and to its speaker's risk."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from models.config import BundleConfig
from models.speakers import COMPANY, PEERS_ALONE

ANGRY = ("anger", "disgust")

# Chosen on real support chats. Learned from written ones, a burden fades too fast and anger outweighs all.
_KEPT = 0.95  # of a burden, by a message that brings no relief
_A_COMPLAINT = 0.42  # what a sure `struggling` adds
_AMONG_PEERS = 0.3  # the share of that which counts where no staff are
_CHEER = 0.3  # the relief of a happy message, against that of a sure `resolved`

_TOPIC_AXES = 95
_FADING = 0.7  # what a message's valence counts for, against the next one's
_HIDDEN = 24
_STATE_SUMMARY = 4


class Clues(NamedTuple):
    """What risk reads of each message; any leading axes."""

    signals: Tensor  # (signals + 1,): the encoder's own logits, the last being the risk of the text alone
    tone: Tensor  # (2,), of `Risk.tone`
    past: Tensor  # (3,), of `look_back`
    length: Tensor  # (), in tokens
    company: Tensor  # (COMPANY,)
    states: Tensor  # COSMIC's state of the speaker, and LYSM's output


class Risk(nn.Module):
    """Risk is 1 - exp(-burden), so the history of a speaker is one number.

    The burden is a decaying sum of their struggling, and never less than the learned gravity of their
    newest message. So calm complaints add up, and a threat or an outburst counts at once.
    """

    tones: Tensor

    def __init__(self, config: BundleConfig) -> None:
        super().__init__()
        shape, self.names = config.architecture, config.signals
        tones = [[config.valence.get(label, 0.0), float(label in ANGRY)] for label in config.emotions]
        self.register_buffer("tones", torch.tensor(tones), persistent=False)
        self.gist_width = min(_TOPIC_AXES, shape.topic_width) + 1
        self.repeats = _two_layers(4, 1)
        self.jokes = nn.Linear(2, 1, bias=False)
        nn.init.zeros_(self.jokes.weight)
        self.summarise = None
        if shape.risk_from_states:
            width = shape.state_width + shape.emotion_width
            self.summarise = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, _STATE_SUMMARY), nn.Tanh())
        self.weigh = _two_layers(len(self.names) + 5 + COMPANY + _STATE_SUMMARY * shape.risk_from_states, 1)

    def forward(self, clues: Clues) -> tuple[Tensor, Tensor]:
        """The signals' logits, and the message's gravity."""
        signals, own_risk = self._in_context(clues), clues.signals[..., -1:]
        # Logits tell a faint trouble from none, where probabilities are all near zero.
        faint = torch.cat([own_risk, clues.tone[..., 1:].logit(1e-4)], -1) / 6
        inputs = [signals.detach().sigmoid(), own_risk.sigmoid(), faint, clues.tone, clues.company]
        if self.summarise:
            inputs.append(self.summarise(clues.states))
        return signals, nn.functional.softplus(self.weigh(2 * torch.cat(inputs, -1))[..., 0] - 2)

    def tone(self, emotions: Tensor) -> Tensor:
        """Valence and anger, from the encoder's own logits: the same two whatever the bundle's labels."""
        return emotions.softmax(-1) @ self.tones

    def gists(self, topics: Tensor, tone: Tensor) -> Tensor:
        """What is kept of a message: enough of its topic to know a paraphrase, and its valence."""
        said = nn.functional.normalize(topics[..., :_TOPIC_AXES], dim=-1)
        return torch.cat([said, tone[..., :1]], -1).half().float()

    def _in_context(self, clues: Clues) -> Tensor:
        logits = dict(zip(self.names, clues.signals.unbind(-1), strict=False))
        likeness, warmth, has_history = clues.past.unbind(-1)
        # Only among happy messages is "you idiot" a joke.
        cheer = torch.stack([warmth, clues.tone[..., 0]], -1).relu()
        logits["hostile"] = logits["hostile"] + self.jokes(3 * cheer)[..., 0] * has_history
        # A repeat is like an earlier message, or says that it is one, and is more than a "yes".
        words = clues.length.clamp(max=12) / 12
        repeat = torch.stack(
            [logits["repeating"].sigmoid(), likeness, (likeness - 0.7).relu() * 3, words], -1
        )
        logits["repeating"] = self.repeats(3 * repeat)[..., 0]
        return torch.stack(list(logits.values()), -1)


def look_back(gists: Tensor, same_speaker: Tensor, earlier: Tensor) -> Tensor:
    """From the latest gists (messages, reach, width), newest last, and how many messages came before.

    The newest one's cosine to its speaker's closest earlier one, the valence of what anyone said last, and
    whether there is any history.
    """
    said, own = gists[..., :-1], same_speaker[:, :-1]
    likeness = ((said[:, :-1] * said[:, -1:]).sum(-1) * own).amax(-1).clamp(min=0)
    age = torch.arange(own.shape[1], 0, -1, device=gists.device)
    warmth = (gists[:, :-1, -1] * (age <= earlier[:, None]) * _FADING**age).sum(-1)
    return torch.stack([likeness, warmth.tanh(), earlier > 0], -1)


def carried(
    burden: float, gravity: float, signals: Mapping[str, float], valence: float, company: Sequence[bool]
) -> float:
    """A speaker's burden after one more message."""
    struggle = signals["struggling"]
    relief = (1 - struggle) * max(signals["resolved"], _CHEER * valence)
    added = _A_COMPLAINT * struggle * (_AMONG_PEERS if company[PEERS_ALONE] else 1)
    return max(burden * _KEPT * (1 - relief) + added, gravity)


def risk_of(burden: float) -> float:
    return -math.expm1(-burden)


def _two_layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.SiLU(), nn.Linear(_HIDDEN, outputs))
