"""Ubuntu's IRC help channel (Kummerfeld et al. 2019): real group chat, with no labels but ours."""

import re
from pathlib import Path

from training.datasets.signal_labels import labelled, with_low_risk
from training.datasets.tables import read_lines
from training.dialogues import Dialogue, Line, Split

_MESSAGE = re.compile(r"\[(\d\d):(\d\d)\] <([^>]+)> (.*\S)")
LOGS = {
    "train": ("2016-02-22_17", "2005-06-27_12", "2009-03-03_10"),
    "dev": ("2008-12-11_11", "2011-05-29_19", "2004-11-15_03"),
    "test": (
        *("2016-06-08_07", "2005-08-08_01", "2009-02-23_10"),
        *("2009-10-01_17", "2011-11-13_02", "2016-12-19_20"),
    ),
}
_BOTS = ("ubottu", "ubotu")
# All that the channel's subject tells us: the talk is about software, and not about life.
_TECHNICAL = frozenset({"none", "product_fault", "account_access"})
_PIECE = 40
_CALM, _STRUGGLING = 0.03, 0.12  # among peers, a problem is nobody's to step in for


def logs(folder: Path, split: Split) -> list[list[tuple[int, Line]]]:
    """Each log's lines, with the minute that the channel's clock showed."""
    found = (map(_MESSAGE.match, read_lines(folder / f"{name}.raw.txt")) for name in LOGS[split])
    return [[(60 * int(m[1]) + int(m[2]), Line(m[4], m[3])) for m in matches if m] for matches in found]


def load(folder: Path, split: Split) -> list[Dialogue]:
    dialogues = []
    for log in logs(folder, split):
        lines = [
            Line(line.text, line.speaker, "bot")
            if line.speaker in _BOTS
            else labelled("ubuntu-irc", Line(line.text, line.speaker, cause=_TECHNICAL))
            for _, line in log
        ]
        lines = with_low_risk(lines, _CALM, _STRUGGLING)
        dialogues += [lines[start : start + _PIECE] for start in range(0, len(lines), _PIECE)]
    return dialogues
