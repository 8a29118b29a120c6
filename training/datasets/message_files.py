"""The rows of a file of labelled messages."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agent.engine.messages import MAX_TEXT_CHARACTERS
from agent.inputs.files.columns import as_name
from agent.inputs.files.people import plain
from training.dialogues import TrainingError

SUFFIXES = (".jsonl", ".ndjson", ".csv", ".tsv")
_LONGEST_LABEL = 64
_UNLABELLED = {"nan", "null", "na", "n/a", "#n/a", "-", "?"}  # how data frames and people fill an empty cell
_GUARD = re.compile(r"\A'(?=\s*[=+\-@＝＋－＠])")  # what `replay --csv` puts before a would-be formula

Rows = Iterator[tuple[int, dict[str, Any]]]


class Labelled(NamedTuple):
    where: str
    conversation: str
    turn: int  # 0 where the file has none, which leaves the file's order
    speaker: str
    role: str
    text: str
    emotion: str
    cause: str


def read_labelled(path: Path) -> Iterator[Labelled]:
    if path.suffix.lower() not in SUFFIXES:
        raise TrainingError(f"{path}: save labelled messages as .jsonl or .csv, in UTF-8")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise TrainingError(f"{path}: this is not UTF-8; in a spreadsheet, save it as CSV UTF-8") from None
    for number, row in (_table if path.suffix.lower().endswith("sv") else _json_lines)(text, path):
        fields = {plain(name): value for name, value in row.items()}
        try:
            message = _message(fields, f"{path}:{number}")
        except ValueError as error:
            raise TrainingError(f"{path}:{number}: {error}") from None
        if message.text.strip():
            yield message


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
    speaker = as_name(fields.get("speaker")) or role
    return Labelled(
        where,
        conversation,
        int(turn),
        speaker,
        role,
        text,
        _label(fields, "emotion"),
        _label(fields, "cause"),
    )


def _label(fields: dict[str, Any], kind: str) -> str:
    label = unicodedata.normalize("NFKC", as_name(value := fields.get(kind))).lower().rstrip(".")
    if isinstance(value, list | dict) or len(label) > _LONGEST_LABEL or not label.isprintable():
        raise ValueError(f"`{kind}` must be one label, of at most {_LONGEST_LABEL} printable characters")
    return "" if label in _UNLABELLED else label


def _json_lines(text: str, path: Path) -> Rows:
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.lstrip("\ufeff").strip():  # files joined with `cat` have marks inside
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise TrainingError(f"{path}:{number}: each line must be one JSON object")
            yield number, row


def _table(text: str, path: Path) -> Rows:
    """The header is the first row that names the text and the conversation, whatever separates them."""
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        header: list[str] = []
        try:
            for row in rows:
                if not header:
                    header = row if {"text", "conversationid"} <= set(map(plain, row)) else []
                elif row != header and any(map(str.strip, row)):
                    if any(row[len(header) :]):
                        raise csv.Error("this row has more cells than the header; put its text in quotes")
                    cells = [_GUARD.sub("", cell) for cell in row]
                    yield rows.line_num, dict(zip(header, cells, strict=False))
        except csv.Error as error:
            if header:
                raise TrainingError(f"{path}:{rows.line_num}: {error}") from None
        if header:
            return
    raise TrainingError(f"{path}: no row names the columns `conversation_id` and `text`")
