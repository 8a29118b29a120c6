"""Short codes such as `:rage:` become emoji, which the encoder reads as people do."""

import re

import emoji
from emoji_data_python import emoji_short_names

# A code between digits is part of a time or an address, as in 12:100:5.
_CODE = re.compile(r":([\w+-]{1,64}):(?!\d)|(?<!\d):([\w+-]{1,64}):", re.ASCII)


def emojize(text: str) -> str:
    """Unknown codes, such as a workspace's own emoji, stay as they are."""
    return _CODE.sub(_emoji, text) if ":" in text else text


def _emoji(code: re.Match[str]) -> str:
    name = code[1] or code[2]
    known = emoji_short_names.get(name) or emoji_short_names.get(name.replace("-", "_"))
    return str(known.char) if known else emoji.emojize(code[0], language="alias")
