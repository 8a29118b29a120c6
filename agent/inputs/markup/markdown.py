"""Markdown."""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from agent.inputs.markup.blocks import fenced, outside_code, quoted
from agent.inputs.markup.short_codes import emojize

_LONGEST_PARSED = 10_000  # characters; 100,000 opening brackets take the parser seconds
_MARKED = re.compile(r"[*_~`\[<\\&#\n]")  # most messages have none of these, and the parser is slow
_ANGRY_FACE = re.compile(r"^>(?![ >]|$)", re.MULTILINE)  # >:( and >_< quote nothing

# Customers type `<order id>` and indent at will: neither is HTML or code. A line that looks
# like a link definition would vanish, and so would the dashes above a signature.
_parser = (
    MarkdownIt("commonmark", {"html": False})
    .enable("strikethrough")
    .disable(["code", "reference", "lheading", "hr"])
)


def plain_text(markdown: str) -> str:
    # In chat, fences need no lines of their own.
    return outside_code(markdown, _prose if len(markdown) <= _LONGEST_PARSED else emojize).strip()


def _prose(markdown: str) -> str:
    if not _MARKED.search(core := markdown.strip()):
        return emojize(markdown)
    tokens = _parser.parse(_ANGRY_FACE.sub(r"\\>", core))
    plain = "".join(_pieces(tokens)).strip() or core  # the parser drops what nests too deep
    return markdown.replace(core, plain, 1)


def _pieces(tokens: Iterable[Token]) -> Iterator[str]:
    quotations = 0
    for token in tokens:
        if token.tag == "blockquote":
            quotations += token.nesting
        elif token.children:
            text = "".join(_pieces(token.children))
            yield quoted(text) if quotations else text
        elif token.type == "text":
            yield emojize(token.content)
        elif token.type == "fence":
            yield fenced(token.content) + "\n"
        elif token.type == "list_item_open":
            yield "" if quotations else f"{token.info}{token.markup} "
        elif token.type in {"softbreak", "hardbreak", "paragraph_close", "heading_close"}:
            yield "\n"
        else:
            yield token.content
