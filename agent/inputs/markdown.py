"""Markdown as the plain text that a reader sees."""

from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from agent.inputs.short_codes import emojize

_LONGEST_PARSED = 10_000  # characters; 100,000 opening brackets take the parser seconds

# Customers type `<order id>` and indent at will: neither is HTML or code. A line that looks
# like a link definition would vanish.
_parser = MarkdownIt("commonmark", {"html": False}).enable("strikethrough").disable(["code", "reference"])


def plain_text(markdown: str) -> str:
    """Code blocks keep their fences, to be known as code."""
    if len(markdown) > _LONGEST_PARSED:
        return emojize(markdown)
    return (
        "".join(_pieces(_parser.parse(markdown))).strip() or markdown
    )  # the parser drops what nests too deep


def _pieces(tokens: Iterable[Token]) -> Iterator[str]:
    for token in tokens:
        if token.children:
            yield from _pieces(token.children)
        elif token.type == "text":
            yield emojize(token.content)
        elif token.type == "fence":
            yield f"```{token.info}\n{token.content}```\n"
        elif token.type == "list_item_open":
            yield f"{token.info}{token.markup} "
        elif token.type in {"softbreak", "hardbreak", "paragraph_close", "heading_close"}:
            yield "\n"
        else:
            yield token.content
