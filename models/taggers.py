"""Words and their parts of speech, from taggers that pip alone installs."""

import importlib.metadata
import importlib.util
import re
from collections.abc import Callable

from models.errors import ModelError

Tagger = Callable[[str], list[tuple[str, str]]]

_WORD = re.compile(r"\w+(?:'\w+)?")


def _english() -> Tagger:
    """Pattern's lexicon, as TextBlob ships it. It takes most words of other languages for nouns."""
    # This one file needs only the standard library. Importing its package takes over a second, for NLTK.
    locate = importlib.metadata.distribution("textblob").locate_file
    spec = importlib.util.spec_from_file_location("pattern_text", str(locate("textblob/_text.py")))
    assert spec and spec.loader
    pattern = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(pattern)
    lexicon = dict(pattern.Lexicon(str(locate("textblob/en/en-lexicon.txt"))).items())
    return lambda text: [(word.lower(), tag) for word, tag in pattern.find_tags(_WORD.findall(text), lexicon)]


def _korean() -> Tagger:
    try:
        from mecab import MeCab
    except ImportError:
        raise ModelError("this bundle reads Korean with Mecab: install moodwire's `korean` extra") from None
    tagger: Tagger = MeCab().pos
    return tagger


TAGGERS: dict[str, Callable[[], Tagger]] = {"english": _english, "korean": _korean}
