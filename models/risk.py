"""What history adds to a message: to the signals that depend on it, and to its speaker's risk."""

from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from models.config import BundleConfig
from models.speakers import COMPANY

# Alone, "same screen" is no complaint and "you idiot" is no joke. The other signals need no history.
CORRECTED = ("struggling", "hostile")

_TOPIC_AXES = 94
ANGRY = ("anger", "disgust")
_FADING = 0.7  # what a message counts for, against the next one
_HIDDEN = 24
_STATE_SUMMARY = 4

Burden = TypeVar("Burden", float, Tensor)


class Clues(NamedTuple):
    """What risk reads of each message; any leading axes."""

    signals: Tensor  # (signals + 1,): the encoder's own logits, the last being the risk of the text alone
    tone: Tensor  # (2,), of `Risk.tone`
    past: Tensor  # (4,), of `look_back`
    length: Tensor  # (), in tokens
    company: Tensor  # (COMPANY,)
    states: Tensor  # COSMIC's state of the speaker, and LYSM's output


class Risk(nn.Module):
    """Each message keeps a share of its speaker's burden and adds to it. Risk is 1 - exp(-burden).

    Only the share and the addition are learned, so calm complaints can only add up, and the history of a
    speaker is one number.
    """

    tones: Tensor

    def __init__(self, config: BundleConfig) -> None:
        super().__init__()
        shape, self.names = config.architecture, config.signals
        tones = [[config.valence.get(label, 0.0), float(label in ANGRY)] for label in config.emotions]
        self.register_buffer("tones", torch.tensor(tones), persistent=False)
        self.gist_width = min(_TOPIC_AXES, shape.topic_width) + 2
        self.reads_states = shape.risk_from_states
        self.repeats = _two_layers(4, 1)
        self.persists = nn.Linear(3, 1)
        self.jokes = nn.Linear(2, 1, bias=False)
        for weight in (*self.persists.parameters(), *self.jokes.parameters()):
            nn.init.zeros_(weight)
        self.summarise = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(shape.state_width + shape.emotion_width, _STATE_SUMMARY), nn.Tanh()
        )
        self.weigh = _two_layers(len(config.signals) + 5 + COMPANY + _STATE_SUMMARY, 2)

    def forward(self, clues: Clues) -> tuple[Tensor, Tensor, Tensor]:
        """The signals' logits, the share of the burden that is kept, and what is added to it."""
        signals, own_risk = self._in_context(clues), clues.signals[..., -1:]
        # Logits tell a faint trouble from none, where probabilities are all near zero.
        faint = torch.cat([own_risk, clues.tone[..., 1:].logit(1e-4)], -1) / 6
        states = self.summarise(clues.states) * self.reads_states
        inputs = signals.detach().sigmoid(), own_risk.sigmoid(), faint, clues.tone, clues.company, states
        kept, added = self.weigh(2 * torch.cat(inputs, -1)).unbind(-1)
        return signals, (kept + 2).sigmoid(), nn.functional.softplus(added - 2)

    def tone(self, emotions: Tensor) -> Tensor:
        """Valence and anger, from the encoder's own logits: the same two whatever the bundle's labels."""
        return emotions.softmax(-1) @ self.tones

    def gists(self, topics: Tensor, signals: Tensor, tone: Tensor) -> Tensor:
        """What is kept of a message: enough of its topic to know a paraphrase, its struggle, its valence."""
        said = nn.functional.normalize(topics[..., :_TOPIC_AXES], dim=-1)
        struggling = signals[..., self.names.index("struggling"), None].sigmoid()
        return torch.cat([said, struggling, tone[..., :1]], -1).half().float()

    def _in_context(self, clues: Clues) -> Tensor:
        logits = dict(zip(self.names, clues.signals.unbind(-1), strict=False))
        likeness, struggled, warmth, has_history = clues.past.unbind(-1)
        valence = clues.tone[..., 0]
        struggle = torch.stack([logits["struggling"] / 6, struggled, valence], -1)
        cheer = torch.stack([warmth, valence], -1).relu()
        logits["struggling"] = logits["struggling"] + self.persists(3 * struggle)[..., 0] * has_history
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

    The newest one's cosine to its speaker's closest earlier one, how much they struggled in those, the
    valence of what anyone said last, and whether there is any history.
    """
    said, own = gists[..., :-2], same_speaker[:, :-1]
    struggling, valence = gists[:, :-1, -2:].unbind(-1)
    likeness = ((said[:, :-1] * said[:, -1:]).sum(-1) * own).amax(-1).clamp(min=0)
    struggled = (struggling * own * _FADING ** own.flip(-1).cumsum(-1).flip(-1)).sum(-1)
    age = torch.arange(own.shape[1], 0, -1, device=gists.device)
    warmth = (valence * (age <= earlier[:, None]) * _FADING**age).sum(-1)
    return torch.stack([likeness, struggled.tanh(), warmth.tanh(), earlier > 0], -1)


def carried(burden: Burden, kept: Burden, added: Burden) -> Burden:
    return burden * kept + added


def risk_of(burden: Tensor) -> Tensor:
    return -torch.expm1(-burden)


def _two_layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.SiLU(), nn.Linear(_HIDDEN, outputs))
