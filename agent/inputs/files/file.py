"""One file to read, on disk or inside an archive, and the limits on its size."""

import io
import json
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Self

from agent.inputs.drafts import ReadError

MAX_FILE_BYTES = 2 * 2**30
MAX_RECORD_CHARACTERS = 16 * 2**20  # one line, or one record of a JSON document
HEAD_BYTES = 2**16
MAX_COMPRESSION = 500  # chat compresses about tenfold, and a zip bomb a thousandfold
_SMALL_BYTES = 32 * 2**20

_UNDECODED = re.compile("[\udc80-\udcff]")


class NotText(ReadError):
    """The file is not in the encoding that it was read in."""


@dataclass
class InputFile:
    name: str  # as errors and the summary show it
    title: str  # names the conversation when the file does not
    size: int
    open: Callable[[], IO[bytes]]
    encoding: str | None = None
    format: str = ""
    parts: dict[PurePath, "InputFile"] = field(default_factory=dict)  # of an export that is many files

    @classmethod
    def at_path(cls, path: Path, encoding: str | None = None) -> Self:
        # Every WhatsApp export from an iPhone has this name; its folder says whose chat it is.
        title = path.resolve().parent.name if path.name == "_chat.txt" else path.stem
        return cls(str(path), title, path.stat().st_size, lambda: path.open("rb"), encoding)

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def start(self) -> bytes:
        with self.open() as file:
            return file.read(HEAD_BYTES)

    @cached_property
    def head(self) -> str:
        """The first part of the text, to recognise the format by."""
        with self._text(errors="replace") as text:
            return unicodedata.normalize("NFC", text.read(HEAD_BYTES).lstrip("\ufeff"))

    def at(self, line: int) -> str:
        return f"{self.name}:{line}"

    def pieces(self, limit: int) -> Iterator[tuple[int, str]]:
        """Each line with its number and a plain line end. One over `limit` comes in several pieces."""
        number = 1
        with self._text(errors="surrogateescape") as text:
            try:
                while piece := text.readline(limit):
                    if not piece.isascii() and _UNDECODED.search(piece):
                        raise UnicodeError
                    yield number, piece.lstrip("\ufeff")  # files joined with `cat` have marks inside
                    number += piece.endswith("\n")
            except UnicodeError:
                raise NotText(
                    self.at(number),
                    f"this is not {text.encoding.removesuffix('-sig').upper()} text; "
                    "name the file's encoding, such as --encoding cp1252 or --encoding cp949",
                ) from None

    def lines(self) -> Iterator[tuple[int, str]]:
        for number, line in self.pieces(MAX_RECORD_CHARACTERS):
            if len(line) >= MAX_RECORD_CHARACTERS - 1:
                raise ReadError(
                    self.at(number), f"the line is past the limit of {size(MAX_RECORD_CHARACTERS)}"
                )
            yield number, line

    def _text(self, errors: str) -> io.TextIOWrapper:
        check_size(self.name, self.size)
        encoding = self.encoding or json.detect_encoding(self.start)
        return io.TextIOWrapper(self.open(), encoding, errors)


def check_size(name: str, count: int, limit: int = MAX_FILE_BYTES) -> None:
    if count > limit:
        raise ReadError(name, f"its contents are past the limit of {size(limit)}; export a shorter period")


def check_archive(name: str, entries: list[zipfile.ZipInfo]) -> None:
    """The sizes that an archive declares can be trusted: zipfile never unpacks more."""
    unpacked = sum(entry.file_size for entry in entries)
    check_size(name, unpacked)
    packed_tight = [entry for entry in entries if entry.file_size > MAX_COMPRESSION * entry.compress_size]
    if sum(entry.file_size for entry in packed_tight) > _SMALL_BYTES:
        raise ReadError(name, f"it unpacks to more than the limit of {MAX_COMPRESSION} times its size")
    if any(entry.flag_bits & 1 for entry in entries):
        raise ReadError(name, "the archive has a password; unpack it and give the folder")
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise ReadError(name, "the archive has an unusual compression; unpack it and give the folder")


def size(count: int) -> str:
    return f"{count / 2**30:g} GiB" if count >= 2**30 else f"{count / 2**20:g} MiB"
