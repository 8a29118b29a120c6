"""Chat text as the encoder should read it."""

import re
from functools import cache

import emoji

from models.own_words import own_words

# Each pattern starts at a fixed mark or a line's start, or is bounded: the search must be linear in time.
_CODE_BLOCK = re.compile(r"```.*?```", re.DOTALL)  # one that is never closed may hide the complaint
_LOG_LINES = re.compile(
    r"""(?:^[ \t]{0,40}(?:
        \[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d           # 2026-01-05 10:00:00
      | [A-Z][a-z]{2}[ ]+\d\d?[ ]\d\d:\d\d:\d\d[ ]           # Jan  5 10:00:00
      | \[[ ]*\d+\.\d{3,}\]                                  # [  12.345678]
      | \[(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\]
      | Traceback[ ]\(most | File[ ]".{1,300}",[ ]line[ ]\d | at[ ][\w$<>]+\.[\w$.<>]+[ ]?\(
      | [\w.]{1,100}[a-z](?:Error|Exception):
    ).*\n?)+""",
    re.MULTILINE | re.VERBOSE,
)
# Where a person goes on from a pasted line: "…is undefined. Third time today", "… <- again?!"
_REMARK = re.compile(r"(?:(?<=[^\s.][.!?])| [-–—]{1,2}| <-{1,2}) (?=[^\W\d_]|[^\x00-\x7f])")
_SPOKEN = re.compile(r"(?<!\S)(?:i|i['’]\w{1,2}|me|my|we|our|ich|wir|je|eu|yo|я)(?![^ ,])|[!?]$", re.I)
_LINK = re.compile(r"\b(?:https?://|www\.)\S+")
_MENTION = re.compile(r"(?<![\w.])@[\w.<>-]*[\w>]")
_PICTOGRAPH = re.compile(r"([\u2600-\u27bf\u2b50\U0001f300-\U0001f3fa\U0001f400-\U0001faff])(?:\ufe0f?\1)*")
_MODIFIER = re.compile(r"[\ufe0f\u200d\U0001f3fb-\U0001f3ff]")
_STRETCHED = re.compile(r"(\D)\1{3,}")
_SHOUTED = re.compile(r"\b[A-ZÀ-ÞА-Я][A-ZÀ-ÞА-Я']{1,30}+(?:[ ,]{1,9}+[A-ZÀ-ÞА-Я][A-ZÀ-ÞА-Я']{0,30}\b){2,}")


def normalise(text: str) -> str:
    """Put a plain word for what carries no feeling, and spell out what the vocabulary splits badly."""
    text = own_words(_CODE_BLOCK.sub(" (code) ", text))
    text = _LOG_LINES.sub(_without_log, text)
    text = _LINK.sub("(link)", text)
    text = _MENTION.sub("@user", text)
    text = _SHOUTED.sub(lambda run: f"*{run[0].lower()}*!", text)
    if not text.isascii():
        text = _PICTOGRAPH.sub(lambda run: _name(run[1]), _MODIFIER.sub("", text)).replace("’", "'")
    return " ".join(_STRETCHED.sub(r"\1\1\1", text).split())


def _without_log(lines: re.Match[str]) -> str:
    """In doubt words stay: a log's may blur a reading, but a lost complaint hides it."""
    *earlier, last = lines[0].strip().split("\n")
    logged, *remark = _REMARK.split(last, maxsplit=1)
    spoken = [line for line in (*earlier, logged) if _SPOKEN.search(line.strip())]
    return " ".join([" (log)", *spoken, *remark, ""])


@cache
def _name(pictograph: str) -> str:
    """The encoder has seen most emoji too rarely to know them, but it knows the words of their names."""
    return " " + emoji.demojize(pictograph, delimiters=("(", ")")).replace("_", " ") + " "


def span_of(passage: str, text: str) -> tuple[int, int] | None:
    """About where a passage of `normalise(text)` stands in `own_words(text)`, found by its first words."""
    opening = (re.escape(word[:20]) for word in re.findall(r"\w+", passage)[:4])
    found = re.search(r"\b" + r"\w*+\W++".join(opening), own_words(text), re.IGNORECASE)
    return (found.start(), found.start() + len(passage)) if found else None
