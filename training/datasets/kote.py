"""KOTE (Jeon et al. 2024): Korean comments, with about eight of 44 labels each."""

from pathlib import Path

from training.datasets.tables import read_lines
from training.dialogues import Dialogue, Line, Split, distribution, hold_out

ANGER = "화남/분노"
_FOLDED = {
    "anger": {ANGER: 2.0, "짜증": 0.5, "불평/불만": 0.2, "증오/혐오": 0.2, "지긋지긋": 0.1},
    "disgust": {"역겨움/징그러움": 0.7, "증오/혐오": 0.2},
    "sadness": {
        "슬픔": 1.0,
        "서러움": 0.6,
        "절망": 0.5,
        "안타까움/실망": 0.3,
        "힘듦/지침": 0.3,
        "불쌍함/연민": 0.3,
    },
    "fear": {"공포/무서움": 1.0, "불안/걱정": 0.6},
    "joy": {
        "행복": 1.0,
        "기쁨": 1.0,
        "즐거움/신남": 0.8,
        "고마움": 0.6,
        "감동/감탄": 0.5,
        "흐뭇함(귀여움/예쁨)": 0.5,
    },
    "surprise": {"놀람": 0.6, "경악": 0.3, "당황/난처": 0.2},
    "neutral": {"없음": 1.2},
}
_ALWAYS_NEUTRAL = 0.3  # so that one faint label does not make a text wholly that emotion


def comments(path: Path) -> list[tuple[str, set[str]]]:
    names = read_lines(path.parent / "labels.txt")
    rows = (row.split("\t") for row in read_lines(path))
    return [(text, {names[int(number)] for number in numbers.split(",")}) for _, text, numbers in rows]


def load(folder: Path, split: Split) -> list[Dialogue]:
    """Training and dev data both come from the publisher's `val` file."""
    dialogues = []
    for text, labels in comments(folder / ("test.tsv" if split == "test" else "val.tsv")):
        weights = [
            (ours, w) for ours, theirs in _FOLDED.items() for name, w in theirs.items() if name in labels
        ]
        dialogues.append([Line(text, emotion=distribution([*weights, ("neutral", _ALWAYS_NEUTRAL)]))])
    return dialogues if split == "test" else hold_out(dialogues, split, one_in=16)
