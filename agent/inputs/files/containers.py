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

from agent.inputs.files.entry import Note, Options, ReadError
from agent.inputs.files.source import Source, check_size
from agent.inputs.slack.export import is_slack_export

STDIN = Path("-")
MAX_FILES = 200_000
MAX_COMPRESSION = 500  # chat compresses about tenfold, and a zip bomb a thousandfold
_SMALL_BYTES = 32 * 2**20
_SUFFIXES = {".csv", ".json", ".jsonl", ".log", ".ndjson", ".tsv", ".txt", ".xlsx"}
_WHATSAPP = re.compile(r"_chat\.txt|.*whatsapp.*\.txt", re.IGNORECASE)


@contextmanager
def sources_in(path: Path, options: Options) -> Iterator[list[Source | Note]]:
    with ExitStack() as stack:
        if path != STDIN and path.is_dir():
            files = (each for each in path.rglob("*") if each.is_file())
            members = _limited(str(path), ((each.relative_to(path), _file(each, options)) for each in files))
            yield _choose(str(path), path.resolve().name, members, is_archive=False)
            return
        source = _file(path, options) if path != STDIN and path.is_file() else _pipe(path, options, stack)
        if not source.start.startswith((b"PK\3\4", b"PK\5\6")):
            yield [source]
            return
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(source.open())))
        if "xl/workbook.xml" in archive.namelist():
            source.format = "xlsx"
            yield [source]
            return
        entries = (entry for entry in archive.infolist() if not entry.is_dir())
        members = _limited(source.name, (_member(source, archive, entry) for entry in entries))
        check_archive(
            source.name, [e for e in archive.infolist() if PurePath(e.filename).suffix.lower() in _SUFFIXES]
        )
        yield _choose(source.name, source.title, members, is_archive=True)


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


def _file(path: Path, options: Options) -> Source:
    # Every WhatsApp export from an iPhone has this name; its folder says whose chat it is.
    title = path.resolve().parent.name if path.name == "_chat.txt" else path.stem
    return Source(str(path), title, path.stat().st_size, lambda: path.open("rb"), options.encoding)


def _pipe(path: Path, options: Options, stack: ExitStack) -> Source:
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

    return Source(name, "stdin", copy.tell(), reopen, options.encoding)


def _member(outer: Source, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> tuple[PurePath, Source]:
    name = entry.filename
    if not entry.flag_bits & 0x800:  # Slack writes UTF-8 names without the flag that says so
        name = name.encode("cp437", errors="replace").decode(errors="replace")
    path = PurePath(name.replace("\\", "/"))
    title = outer.title if path.name == "_chat.txt" else path.stem
    return path, Source(
        f"{outer.name}/{path}", title, entry.file_size, partial(archive.open, entry), outer.encoding
    )


def _limited(name: str, found: Iterable[tuple[PurePath, Source]]) -> dict[PurePath, Source]:
    members = {}
    for count, (path, source) in enumerate(found, 1):
        if count > MAX_FILES:
            raise ReadError(name, f"it holds more than the limit of {MAX_FILES:,} files")
        if not any(part.startswith((".", "__MACOSX", "~$")) and part != ".." for part in path.parts):
            members[path] = source
    return dict(sorted(members.items()))


def _choose(name: str, title: str, members: dict[PurePath, Source], is_archive: bool) -> list[Source | Note]:
    if is_slack_export(members):
        return [Source(name, title, 0, io.BytesIO, format="slack", parts=members)]
    # In an app's export, all other files are what people sent each other.
    chats = [path for path in members if path.name in ("result.json", "_chat.txt")]
    if is_archive or any("-WA0" in path.name for path in members):
        chats = chats or [path for path in members if _WHATSAPP.fullmatch(path.name)]
    chats = chats or [path for path in members if path.suffix.lower() in _SUFFIXES]
    if not chats:
        advice = "; export as JSON, not HTML" if any(path.suffix == ".html" for path in members) else ""
        raise ReadError(name, f"it holds no file that ends in {', '.join(sorted(_SUFFIXES))}{advice}")
    found: list[Source | Note] = [members[path] for path in chats]
    if others := sorted(members.keys() - set(chats)):
        found.append(Note(f"{name}: {len(others):,} other files, such as {others[0]}, were not read"))
    return found
