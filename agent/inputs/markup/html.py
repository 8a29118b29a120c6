"""HTML, which help desks and e-mail put where text belongs."""

import html.entities
import re
from collections.abc import Mapping

from agent.inputs.markup.blocks import fenced, quoted

_BLOCKS = "p div br hr li ul ol table tr h1 h2 h3 h4 h5 h6 pre blockquote section article center dd dt figure"
_STYLES = "a b i u s em strong span font code mark sub sup strike del ins"
_UNSEEN = "head style script title"
_KNOWN = "|".join(f"{_BLOCKS} {_STYLES} {_UNSEEN} html body meta img td th thead tbody o:p !doctype".split())
_TAG = rf"</?(?:{_KNOWN})(?:\s[^<>]*+)?/?>"
_OPENS = re.compile(rf"\s*+(?:{_TAG}|<!--)", re.IGNORECASE)
_ANY_TAG = re.compile(_TAG, re.IGNORECASE)
# People write about <div> and <table>, but it is an editor that closes a paragraph or a style.
_EDITORS = re.compile(
    rf"<br(?:\s[^<>]*+)?/?>|</(?:p|{'|'.join(_STYLES.split())})>|</(?:div|[ou]l|table|blockquote)>\s*+\Z",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:[a-zA-Z][a-zA-Z\d]{1,8}|#\d{1,7}|#[xX][\da-fA-F]{1,6});", re.ASCII)
_SPACE = re.compile(r"[ \t\r\n\xa0]+")
_IS_BLOCK, _IS_UNSEEN = frozenset(_BLOCKS.split()), frozenset(_UNSEEN.split())


def is_html(text: str) -> bool:
    if "<" not in text:
        return False
    if opening := _OPENS.match(text):
        is_tight = text[opening.end() : opening.end() + 1].strip()  # unlike "<div> is not centred"
        return bool("=" in opening[0] or is_tight or _ANY_TAG.search(text, opening.end()))
    return "`" not in text and bool(_EDITORS.search(text))


def plain_text(text: str) -> str:
    """Text that is not HTML stays as it is, but for entities such as `&amp;`."""
    if "&" in text and not is_html(text):
        text = _ENTITY.sub(_character, text)  # which may bring escaped HTML to light
    if not is_html(text):
        return text
    from lxml import etree  # the standard library's parser takes quadratic time on broken tags

    if not _OPENS.match(text):  # text with a few tags in it, whose lines are its own
        text = re.sub(r"(?<!>)\n", "<br>", text)
    parser = etree.HTMLParser(target=_Page(), encoding="utf-8", huge_tree=True)
    return str(etree.fromstring(text.encode(errors="replace"), parser))


def _character(entity: re.Match[str]) -> str:
    # In `?a=1&notes;`, `html.unescape` alone would find `&not`.
    known = entity[0][1] == "#" or entity[0][1:] in html.entities.html5
    return html.unescape(entity[0]).replace("\xa0", " ") if known else entity[0]


class _Page:
    """Takes the parser's events, and gathers lines."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._pieces: list[str] = []
        self._open = dict.fromkeys(("pre", "blockquote", *_IS_UNSEEN), 0)

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag == "img" and not (alternative := attributes.get("alt", "")).isascii() and len(alternative) < 8:
            self.data(alternative)  # an emoji, drawn as a picture
        elif tag in ("td", "th") or (tag == "br" and self._open["pre"]):
            self.data("\n" if tag == "br" else " ")
        else:
            self._step(tag, 1)

    def end(self, tag: str) -> None:
        self._step(tag, -1)

    def data(self, text: str) -> None:
        if not any(self._open[tag] for tag in _IS_UNSEEN):
            self._pieces.append(text)

    def close(self) -> str:
        self._end_line()
        return "\n".join(self._lines)

    def _step(self, tag: str, depth: int) -> None:
        if tag in _IS_BLOCK and (tag == "pre" or not self._open["pre"]):
            self._end_line()
        if tag in self._open:
            self._open[tag] += depth

    def _end_line(self) -> None:
        text, self._pieces = "".join(self._pieces), []
        if line := fenced(text) if self._open["pre"] else _SPACE.sub(" ", text).strip():
            self._lines.append(quoted(line) if self._open["blockquote"] else line)
