"""What a rule can ask of one message."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from agent.engine.analysis import Analysis
from agent.engine.conversation import RECENT_MESSAGES
from agent.engine.messages import has_tags

Company = Literal["staff", "peers"]
BASELINE_MESSAGES = 3

Probability = Annotated[float, Meta(gt=0, le=1)]
_Risk = Annotated[float, Meta(ge=0, le=1)]
_Valence = Annotated[float, Meta(ge=-1, le=1)]
_Phrase = Annotated[str, Meta(pattern=r"\S", max_length=200)]
_RecentCount = Annotated[int, Meta(ge=1, le=RECENT_MESSAGES)]
# From Thai on, scripts write no spaces, or join endings to their words.
_SPACED_LETTER = re.compile(r"(?=\w)[\0-\u0dff\u1e00-\u1fff]")
# Normalising sorts a letter's marks in quadratic time, and no language stacks this many.
_STACKED = re.compile(r"(?<=[^\w\s\0-\u02ff]{8})[^\w\s\0-\u02ff]+")


@dataclass
class Situation:
    """A message, with what its conversation adds to it."""

    analysis: Analysis
    among: Company
    unanswered: int  # the writer's messages since an agent's last, with this one
    bot_repeats: int

    @functools.cached_property
    def words(self) -> str:
        return fold(self.analysis.message.own_words)


class Conditions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A message matches when it meets all of these."""

    emotions: tuple[str, ...] = ()
    threshold: Probability = 0.5
    causes: tuple[str, ...] = ()
    cause_threshold: Probability = 0.5
    signals: tuple[str, ...] = ()
    signal_threshold: Probability = 0.5
    min_risk: _Risk | None = None
    max_risk: _Risk | None = None
    min_valence: _Valence | None = None
    max_valence: _Valence | None = None
    valence_drop: Annotated[float, Meta(gt=0, le=2)] | None = None
    topics: tuple[str, ...] = ()
    phrases: Annotated[tuple[_Phrase, ...], Meta(max_length=1000)] = ()
    tags: dict[str, str | tuple[str, ...]] = {}
    among: Company | None = None
    unanswered: _RecentCount | None = None
    bot_repeats: _RecentCount | None = None
    any_of: tuple["Conditions", ...] = ()
    unless: tuple["Conditions", ...] = ()

    def matches(self, situation: Situation, earlier_valences: Sequence[float]) -> bool:
        """`earlier_valences` are those of the same speaker's messages, oldest first."""
        analysis = situation.analysis
        emotion, causes = analysis.emotion, analysis.cause.scores if analysis.cause else {}
        return (
            (not self.signals or self.strongest_signal(analysis) is not None)
            and (self.min_risk is None or (emotion.risk is not None and emotion.risk >= self.min_risk))
            and (self.max_risk is None or (emotion.risk is not None and emotion.risk <= self.max_risk))
            and (self.among is None or self.among == situation.among)
            and (not self.emotions or _share(emotion.scores, self.emotions) >= self.threshold)
            and (not self.causes or _share(causes, self.causes) >= self.cause_threshold)
            and (self.min_valence is None or emotion.valence >= self.min_valence)
            and (self.max_valence is None or emotion.valence <= self.max_valence)
            and (self.valence_drop is None or _drop(earlier_valences, emotion.valence) >= self.valence_drop)
            and (self.unanswered is None or situation.unanswered >= self.unanswered)
            and (self.bot_repeats is None or situation.bot_repeats >= self.bot_repeats)
            and (not self.topics or not set(self.topics).isdisjoint(analysis.topics))
            and (not self.tags or has_tags(analysis.tags, self.tags))
            and (not self.phrases or self.phrase_in(situation.words) is not None)
            and (not self.any_of or any(each.matches(situation, earlier_valences) for each in self.any_of))
            and not any(each.matches(situation, earlier_valences) for each in self.unless)
        )

    def strongest_signal(self, analysis: Analysis) -> str | None:
        scores = analysis.emotion.signals
        strongest, best = None, self.signal_threshold
        for name in self.signals:
            if scores.get(name, 0.0) >= best:
                strongest, best = name, scores[name]
        return strongest

    def phrase_in(self, words: str) -> str | None:
        for phrase in self.phrases:
            folded, pattern = _phrase(phrase)
            if folded in words and pattern.search(words):
                return phrase
        return None

    @property
    def parts(self) -> list["Conditions"]:
        """Itself, and all that it nests."""
        return [self, *(part for nested in (*self.any_of, *self.unless) for part in nested.parts)]


def fold(text: str) -> str:
    """Without what two people would type differently: letter case, spacing, the kind of apostrophe."""
    return " ".join(
        unicodedata.normalize("NFKC", _STACKED.sub("", text)).casefold().replace("’", "'").split()
    )


def baseline(earlier_valences: Sequence[float]) -> float:
    return fmean(earlier_valences[-BASELINE_MESSAGES:])


def whole_words(folded: str) -> re.Pattern[str]:
    """So that "sue" is not found in "issue"."""
    before = f"(?<!{_SPACED_LETTER.pattern})" if _SPACED_LETTER.match(folded[0]) else ""
    after = f"(?!{_SPACED_LETTER.pattern})" if _SPACED_LETTER.match(folded[-1]) else ""
    return re.compile(before + re.escape(folded) + after)


@functools.cache
def _phrase(phrase: str) -> tuple[str, re.Pattern[str]]:
    folded = fold(phrase)
    return folded, whole_words(folded)


def _drop(earlier_valences: Sequence[float], valence: float) -> float:
    return round(baseline(earlier_valences) - valence, 6) if earlier_valences else 0.0


def _share(scores: dict[str, float], labels: Sequence[str]) -> float:
    # Rounded, so that 0.7 + 0.1 reaches a threshold of 0.8.
    return round(sum(scores.get(label, 0.0) for label in set(labels)), 6)
