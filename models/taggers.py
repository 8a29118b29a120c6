"""Words and their parts of speech, from taggers that pip alone installs."""

import re
from collections.abc import Callable

from models.errors import ModelError

Tagger = Callable[[str], list[tuple[str, str]]]

_WORD = re.compile(r"\w+(?:'\w+)?")


def _english() -> Tagger:
    """Pattern's lexicon, as TextBlob ships it. It takes most words of other languages for nouns."""
    from textblob.en import parser

    return lambda text: [(word.lower(), tag) for word, tag in parser.find_tags(_WORD.findall(text))]


def _korean() -> Tagger:
    try:
        from mecab import MeCab
    except ImportError:
        raise ModelError("this bundle reads Korean with Mecab: install moodwire's `korean` extra") from None
    tagger: Tagger = MeCab().pos
    return tagger


TAGGERS: dict[str, Callable[[], Tagger]] = {"english": _english, "korean": _korean}
