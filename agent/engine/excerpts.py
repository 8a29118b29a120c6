"""The part of a long message that is kept and quoted: from the sentence that shows the trouble.

The models say whether there is trouble, and in which piece. The words below only choose a sentence there.
"""

import re
import string
from collections.abc import Callable

from agent.engine.analysis import Analysis

KEPT_BYTES = 640
QUOTE_CHARACTERS = 160
_LEAD_IN = 60  # characters before the telling word, in a sentence too long to quote whole
_SHOWN = 0.5
_IN_ADDRESS = string.ascii_letters + string.digits + "@._%+-"
_IN_NUMBER = string.digits + string.whitespace + "\xa0().+/-"

_CUES = {
    "struggling": r"""still again n't\b \bnot\b never nothing noch
        nicht ainda não todavía toujours опять 아직""",
    "wants_human": r"""manager supervisor human person escalat
        vorgesetzt mensch gerente responsable оператор 상담원""",
    "leaving": r"""cancel leav switch renew elsewhere competitor
        terminat clos(?:e|ing) kündig résili расторг 해지""",
    "legal": r"""lawyer solicitor attorney legal court \bsue
        chargeback ombudsman anwalt a[bd]v?ogad avocat суд 소송""",
    "urgent": r"""\bdown\b outage fraud hack leak stolen
        deadline urgen emergenc ausfall dringend срочно 긴급""",
    "hostile": r"""idiot stupid moron useless incompeten pathetic
        shut\sup you\speople fuck kill inútil unfähig""",
    "self_harm": r"""suicid \bdie\b dead alive myself end\sit my\slife
        sterben morrer morir mourir умереть 죽 자살""",
    "upset": r"""furious angry outrage disgrace ridicul
        fed\sup disappoint worst [iu]nac+e[pi]t frechheit vergonha vergüenza""",
}
_PATTERNS = {name: re.compile("|".join(cues.split()), re.IGNORECASE) for name, cues in _CUES.items()}
_SENTENCE = re.compile(r"\S(?:[^\n.!?。！？]|[.!?](?=\S))*+[.!?。！？]*")
_EMPHASIS = re.compile(r"[!！]|\b[A-Z]{4,}\b")
_WORD_START = re.compile(r"(?<=\s)[^\W\d]|(?<=[\u3040-\u9fff]).")  # never inside a number or an address


def kept_text(words: str, analysis: Analysis | None = None) -> str:
    if len(words.encode()) <= KEPT_BYTES:
        return words
    return _cut(_from_what_matters(words, analysis, None))


def quoted_text(words: str, analysis: Analysis | None, phrase: str | None, hide: Callable[[str], str]) -> str:
    """`hide` sees the text before its end is cut, so that no half of a number is left to show."""
    if len(words) > QUOTE_CHARACTERS:
        words = _from_what_matters(words, analysis, phrase)
    words = " ".join(hide(_cut(" ".join(words.split()))).split())
    return words if len(words) <= QUOTE_CHARACTERS else words[: QUOTE_CHARACTERS - 1].rstrip() + "…"


def _cut(words: str) -> str:
    """Before a number or an address, and not within it: masking would not know the half that is left."""
    encoded = words.encode()
    if len(encoded) <= KEPT_BYTES:
        return words
    start = encoded[: KEPT_BYTES - len("…".encode())].decode(errors="ignore")
    return (start.rstrip(_IN_ADDRESS).rstrip(_IN_NUMBER) or start) + "…"


def _from_what_matters(words: str, analysis: Analysis | None, phrase: str | None) -> str:
    cues = [(pattern, 3) for pattern in _cues(analysis)]
    if phrase:
        cues.append((re.compile(r"\s+".join(map(re.escape, phrase.split())), re.IGNORECASE), 100))
    cues += [(_PATTERNS["struggling"], 1), (_EMPHASIS, 1)]

    def weight(sentence: re.Match[str]) -> int:
        is_greeting = len(sentence[0]) < 20
        return sum(worth for cue, worth in cues if cue.search(sentence[0])) - is_greeting

    first, last = analysis.focus if analysis and analysis.focus and not phrase else (0, len(words))
    sentences = (each for each in _SENTENCE.finditer(words) if each.start() < last and first < each.end())
    if not (best := max(sentences, key=weight, default=None)):
        return words
    if best.end() <= QUOTE_CHARACTERS:
        return words
    start = best.start()
    if len(best[0]) > QUOTE_CHARACTERS:
        hits = (
            cue.search(words, max(start, first), best.end())
            for cue, _ in sorted(cues, key=lambda each: -each[1])
        )
        telling = next((hit.start() for hit in hits if hit), max(start, first))
        if telling - start > _LEAD_IN and (
            word := _WORD_START.search(words, telling - _LEAD_IN, telling + 1)
        ):
            start = word.start()
    return f"…{words[start:]}" if start else words


def _cues(analysis: Analysis | None) -> list[re.Pattern[str]]:
    """Those of the signals that the message has; without a reading, all."""
    signals = analysis.emotion.signals if analysis else {}
    return [
        pattern
        for name, pattern in _PATTERNS.items()
        if name != "struggling" and signals.get(name, _SHOWN) >= _SHOWN
    ]
