"""Sets that label hostility. In all of them, swearing at nobody is not hostile."""

from collections.abc import Iterable
from pathlib import Path

from training.datasets.signal_labels import labelled
from training.datasets.tables import read_csv, read_lines
from training.dialogues import Dialogue, Line, Split, hold_out

_TOLD_BR = ("homophobia", "insult", "racism", "misogyny", "xenophobia")


def load_convabuse(folder: Path, split: Split) -> list[Dialogue]:
    """ConvAbuse (Cercas Curry et al. 2021), with the share of labellers who saw abuse. Valid is the test."""
    lines = []
    for row in read_csv(folder / f"ConvAbuseEMNLP{'valid' if split == 'test' else 'train'}.csv"):
        votes = [name for name, value in row.items() if "_is_abuse." in name and value == "1"]
        share = sum(".-" in name for name in votes) / len(votes)
        lines.append([labelled("convabuse", Line(row["user"], signals={"hostile": share}))])
    return lines if split == "test" else hold_out(lines, split)


def load_germeval(folder: Path, split: Split) -> list[Dialogue]:
    """GermEval 2018 (Wiegand et al. 2018)."""
    rows = (row.split("\t") for row in read_lines(folder / "germeval2018.training.txt"))
    return _posts(
        ((text.replace("|LBR|", "\n"), kind in ("INSULT", "ABUSE")) for text, _, kind in rows), split
    )


def load_told_br(folder: Path, split: Split) -> list[Dialogue]:
    """ToLD-Br (Leite et al. 2020). A post that one of its three labellers found hostile is left out."""
    rows = read_csv(folder / "ToLD-BR.csv")
    votes = ((row["text"], max(float(row[kind]) for kind in _TOLD_BR)) for row in rows)
    return _posts(((text, count > 1) for text, count in votes if count != 1), split)


def load_korean(folder: Path, split: Split) -> list[Dialogue]:
    """Korean HateSpeech (Moon et al. 2020), without `offensive`, which includes the merely rude."""
    rows = (row.split("\t") for row in read_lines(folder / "train.tsv")[1:])
    return _posts(((text, kind == "hate") for text, *_, kind in rows if kind != "offensive"), split)


def load_incivility(folder: Path, split: Split) -> list[Dialogue]:
    """The short comments of locked GitHub issues (Ehsani et al. 2024), with our own signals."""
    texts = dict.fromkeys(row["comment_body"] for row in read_csv(folder / "annotated_comment_level.csv"))
    lines = (labelled("incivility", Line(text)) for text in texts)
    return hold_out([[line] for line in lines if line.signals], split)


def _posts(posts: Iterable[tuple[str, bool]], split: Split) -> list[Dialogue]:
    return hold_out([[Line(text, signals={"hostile": float(hostile)})] for text, hostile in posts], split)
