"""The rows of a file of labelled messages."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agent.engine.messages import MAX_TEXT_CHARACTERS
from agent.inputs.drafts import ReadError, Skip
from agent.inputs.fields.values import as_name
from agent.inputs.files import json_chats, table
from agent.inputs.files.file import InputFile, NotText
from agent.inputs.options import ReadOptions
from agent.inputs.people import plain
from models.labels import SIGNALS
from training.dialogues import TrainingError

SUFFIXES = (".jsonl", ".ndjson", ".csv", ".tsv")
_LONGEST_LABEL = 64
_UNLABELLED = {"nan", "null", "na", "n/a", "#n/a", "-", "?"}  # how data frames and people fill an empty cell
_YES, _NO = {"yes", "y", "true", "1", "1.0", "x"}, {"no", "n", "false", "0", "0.0"}
_REQUIRED = ReadOptions(columns={"text": "text", "conversation": "conversation_id", "speaker": "none"})

Rows = Iterator[tuple[str, dict[str, Any]]]


class Labelled(NamedTuple):
    where: str
    conversation: str
    turn: int  # 0 where the file has none, which leaves the file's order
    speaker: str
    role: str
    text: str
    emotion: str
    cause: str
    needed_someone: bool | None
    signals: dict[str, float]


def read_labelled(path: Path) -> Iterator[Labelled]:
    if path.suffix.lower() not in SUFFIXES:
        raise TrainingError(f"{path}: save labelled messages as .jsonl or .csv, in UTF-8")
    read_rows = _table if path.suffix.lower().endswith("sv") else _json_lines
    try:
        for where, row in read_rows(InputFile.at_path(path)):
            if (message := labelled_row(row, where)).text.strip():
                yield message
    except NotText:
        raise TrainingError(f"{path}: this is not UTF-8; in a spreadsheet, save it as CSV UTF-8") from None
    except ReadError as error:
        raise TrainingError(str(error)) from None


def labelled_row(row: dict[str, Any], where: str) -> Labelled:
    try:
        return _message({plain(name): value for name, value in row.items()}, where)
    except ValueError as error:
        raise TrainingError(f"{where}: {error}") from None


def _message(fields: dict[str, Any], where: str) -> Labelled:
    if not isinstance(text := fields.get("text"), str) or len(text) > MAX_TEXT_CHARACTERS:
        raise ValueError(f"`text` must be a string of at most {MAX_TEXT_CHARACTERS:,} characters")
    text.encode()  # JSON can hold half of a surrogate pair, which no tokeniser takes
    if not (conversation := as_name(fields.get("conversationid"))) and text.strip():
        raise ValueError("`conversation_id` is missing")
    if (role := plain(as_name(fields.get("role"))) or "user") not in ("user", "agent", "bot"):
        raise ValueError("`role` must be user, agent or bot")
    if not (turn := as_name(fields.get("turn")) or "0").isdecimal():
        raise ValueError("`turn` must be a whole number")
    speaker = as_name(fields.get("speakerid")) or as_name(fields.get("speaker")) or role
    return Labelled(
        where,
        conversation,
        int(turn),
        speaker,
        role,
        text,
        _label(fields, "emotion"),
        _label(fields, "cause"),
        _answer(fields, "needed_someone"),
        {name: float(it) for name in SIGNALS if (it := _answer(fields, f"is_{name}")) is not None},
    )


def _answer(fields: dict[str, Any], column: str) -> bool | None:
    if (value := fields.get(plain(column))) is None or (word := str(value).strip().lower()) in (
        "",
        *_UNLABELLED,
    ):
        return None
    if word not in _YES | _NO:
        raise ValueError(f"`{column}` must be yes, no or empty")
    return word in _YES


def _label(fields: dict[str, Any], kind: str) -> str:
    label = unicodedata.normalize("NFKC", as_name(value := fields.get(kind))).lower().rstrip(".")
    if isinstance(value, list | dict) or len(label) > _LONGEST_LABEL or not label.isprintable():
        raise ValueError(f"`{kind}` must be one label, of at most {_LONGEST_LABEL} printable characters")
    return "" if label in _UNLABELLED else label


def _json_lines(file: InputFile) -> Rows:
    for number, row in json_chats.lines(file):
        if not isinstance(row, dict):
            raise TrainingError(f"{file.at(number)}: each line must be one JSON object")
        yield file.at(number), row


def _table(file: InputFile) -> Rows:
    found = table.table_in(file, _REQUIRED)
    if found.layout.problem():
        raise TrainingError(f"{file.name}: no row names the columns `conversation_id` and `text`")
    for row in found.rows():
        if not isinstance(row, Skip):
            yield row[0], dict(zip(found.layout.names, row[1], strict=False))
