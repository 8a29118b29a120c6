"""A team's own messages with labels, as JSON Lines or CSV."""

import difflib
import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from training.datasets.message_files import SUFFIXES, Labelled, read_labelled
from training.dialogues import Dialogue, Line, Split, TrainingError

_DEV_SHARE = 0.1
_RARE = 2


def load(data: Path, split: Split) -> list[Dialogue]:
    """One file, or a folder in which files named `dev` and `test` are those splits."""
    files = _files(data)
    if not files[split] and split != "dev":
        raise TrainingError(f"{data} has no {split} messages: {_WANTED[split]}")
    if split == "test" or files["dev"]:
        return dialogues_in(files[split])
    dialogues = dialogues_in(files["train"])
    labelled = [d for d in dialogues if any(line.emotion or line.cause for line in d)]
    if not labelled:
        raise TrainingError(f"no message in {data} has an `emotion` or a `cause`")
    ranked = sorted(labelled, key=lambda d: zlib.crc32(" ".join(line.text for line in d).encode()))
    dev = min(math.ceil(_DEV_SHARE * len(ranked)), len(ranked) - 1)
    return ranked[:dev] if split == "dev" else ranked[dev:]


_WANTED = {
    "train": "give a .jsonl or .csv file, or a folder of them",
    "test": "name a file test.jsonl or test.csv, or give one file to score all of it",
}


def _files(data: Path) -> dict[str, list[Path]]:
    if not data.is_dir():
        return {"train": [data], "dev": [], "test": [data]}
    files: dict[str, list[Path]] = {"train": [], "dev": [], "test": []}
    for path in sorted(data.glob("[!.]*")):
        if path.suffix.lower() in SUFFIXES:
            files.get(path.stem.lower(), files["train"]).append(path)
    return files


def dialogues_in(paths: Sequence[Path]) -> list[Dialogue]:
    return dialogues_of(map(read_labelled, paths))


def dialogues_of(files: Iterable[Iterable[Labelled]]) -> list[Dialogue]:
    # Two exports may both count their conversations from 1.
    conversations: dict[tuple[int, str], list[Labelled]] = defaultdict(list)
    for number, file in enumerate(files):
        for message in file:
            conversations[number, message.conversation].append(message)
    messages = [message for conversation in conversations.values() for message in conversation]
    for kind in ("emotion", "cause"):
        _refuse_typing_errors(messages, kind)
    return [_dialogue(conversation) for conversation in conversations.values()]


def _dialogue(messages: list[Labelled]) -> Dialogue:
    lines, stated = [], set[str]()
    # Whoever corrects labels in a spreadsheet may well sort its rows.
    for message in sorted(messages, key=lambda message: message.turn):
        emotion = {message.emotion: 1.0} if message.emotion else {}
        cause = frozenset({message.cause} if message.cause and message.role == "user" else ())
        # A cause that was given before may only be carried over: "any news?" does not state it.
        line = Line(
            message.text, message.speaker, message.role, emotion, cause, not cause & stated, message.signals
        )
        is_judged = message.role == "user" and message.needed_someone is not None
        lines.append(replace(line, risk=float(bool(message.needed_someone))) if is_judged else line)
        stated |= cause
    return lines


def _refuse_typing_errors(messages: Sequence[Labelled], kind: str) -> None:
    """A slip would become a label of the bundle."""
    counts = Counter(getattr(message, kind) for message in messages)
    common = [label for label, count in counts.items() if label and count > 5 * _RARE]
    for message in messages:
        label = getattr(message, kind)
        if counts[label] <= _RARE and (meant := difflib.get_close_matches(label, common, 1, 0.8)):
            raise TrainingError(
                f"{message.where}: the {kind} {label!r} is rare and looks like {meant[0]!r}; "
                "correct it, or give it more examples"
            )
