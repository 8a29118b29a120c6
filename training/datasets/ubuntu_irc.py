"""Ubuntu's IRC help channel (Kummerfeld et al. 2019): real group chat, with no labels."""

import re
from pathlib import Path

from training.datasets.tables import read_lines
from training.dialogues import Dialogue, Line, Split

_MESSAGE = re.compile(r"\[\d\d:\d\d\] <([^>]+)> (.*\S)")
_LOGS = {"train": "2016-02-22_17.raw.txt", "test": "2016-06-08_07.raw.txt"}
# All that the channel's subject tells us: the talk is about software, and not about life.
_TECHNICAL = frozenset({"none", "product_fault", "account_access"})
_PIECE = 20


def load(folder: Path, split: Split) -> list[Dialogue]:
    if split not in _LOGS:
        return []
    matches = filter(None, map(_MESSAGE.match, read_lines(folder / _LOGS[split])))
    lines = [Line(match[2], match[1], cause=_TECHNICAL) for match in matches]
    return [lines[start : start + _PIECE] for start in range(0, len(lines), _PIECE)]
