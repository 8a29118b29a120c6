"""Finds the files to read in what the user named: a file, a pipe, a folder or a zip archive."""

import io
import re
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import IO

from agent.inputs.drafts import Note, ReadError
from agent.inputs.files.file import InputFile, check_archive, check_size
from agent.inputs.options import ReadOptions
from agent.inputs.slack import export as slack

STDIN = Path("-")
MAX_FILES = 200_000
_SUFFIXES = {".csv", ".json", ".jsonl", ".log", ".ndjson", ".tsv", ".txt", ".xlsx"}
_MESSENGER = re.compile(r"message_\d+\.json")
_WHATSAPP = re.compile(r"_chat\.txt|.*whatsapp.*\.txt", re.IGNORECASE)


@contextmanager
def files_in(path: Path, options: ReadOptions) -> Iterator[list[InputFile | Note]]:
    with ExitStack() as stack:
        if path != STDIN and path.is_dir():
            files = (each for each in path.rglob("*") if each.is_file())
            members = _limited(
                str(path),
                ((each.relative_to(path), InputFile.at_path(each, options.encoding)) for each in files),
            )
            yield _choose(str(path), path.resolve().name, members, is_archive=False)
            return
        is_file = path != STDIN and path.is_file()
        file = InputFile.at_path(path, options.encoding) if is_file else _pipe(path, options, stack)
        if not file.start.startswith((b"PK\3\4", b"PK\5\6")):
            yield [file]
            return
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(file.open())))
        if "xl/workbook.xml" in archive.namelist():
            file.format = "xlsx"
            yield [file]
            return
        entries = (entry for entry in archive.infolist() if not entry.is_dir())
        members = _limited(file.name, (_member(file, archive, entry) for entry in entries))
        check_archive(
            file.name, [e for e in archive.infolist() if PurePath(e.filename).suffix.lower() in _SUFFIXES]
        )
        yield _choose(file.name, file.title, members, is_archive=True)


def _pipe(path: Path, options: ReadOptions, stack: ExitStack) -> InputFile:
    """Readers look at a file twice, so what can be read only once is copied, to a file that has no name."""
    name = "stdin" if path == STDIN else str(path)
    pipe = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
    copy = stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
    while chunk := pipe.read(2**20):
        copy.write(chunk)
        check_size(name, copy.tell())

    def reopen() -> IO[bytes]:
        copy.seek(0)
        return open(copy.fileno(), "rb", closefd=False)

    return InputFile(name, "stdin", copy.tell(), reopen, options.encoding)


def _member(outer: InputFile, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> tuple[PurePath, InputFile]:
    name = entry.filename
    if not entry.flag_bits & 0x800:  # Slack writes UTF-8 names without the flag that says so
        name = name.encode("cp437", errors="replace").decode(errors="replace")
    path = PurePath(name.replace("\\", "/"))
    title = outer.title if path.name == "_chat.txt" else path.stem
    return path, InputFile(
        f"{outer.name}/{path}", title, entry.file_size, partial(archive.open, entry), outer.encoding
    )


def _limited(name: str, found: Iterable[tuple[PurePath, InputFile]]) -> dict[PurePath, InputFile]:
    members = {}
    for count, (path, file) in enumerate(found, 1):
        if count > MAX_FILES:
            raise ReadError(name, f"it holds more than the limit of {MAX_FILES:,} files")
        if not any(part.startswith((".", "__MACOSX", "~$")) and part != ".." for part in path.parts):
            members[path] = file
    return dict(sorted(members.items()))


def _choose(
    name: str, title: str, members: dict[PurePath, InputFile], is_archive: bool
) -> list[InputFile | Note]:
    if slack.is_export(members):
        return [InputFile(name, title, 0, io.BytesIO, format="slack", parts=members)]
    # In an app's export, all other files are what people sent each other.
    chats = [path for path in members if path.name in ("result.json", "_chat.txt")]
    if is_archive or any("-WA0" in path.name for path in members):
        chats = chats or [path for path in members if _WHATSAPP.fullmatch(path.name)]
    chats = chats or [
        path for path in members if _MESSENGER.fullmatch(path.name) and b"sender_name" in members[path].start
    ]
    chats = chats or [path for path in members if path.suffix.lower() in _SUFFIXES]
    if not chats:
        advice = "; export as JSON, not HTML" if any(path.suffix == ".html" for path in members) else ""
        raise ReadError(name, f"it holds no file that ends in {', '.join(sorted(_SUFFIXES))}{advice}")
    found: list[InputFile | Note] = [members[path] for path in chats]
    if others := sorted(members.keys() - set(chats)):
        found.append(Note(f"{name}: {len(others):,} other files, such as {others[0]}, were not read"))
    return found
