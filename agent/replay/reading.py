"""Reads every file into a recording before the models start, so that a bad line costs no waiting."""

import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from agent.engine.messages import InvalidMessage, Message
from agent.inputs.files.containers import STDIN, sources_in
from agent.inputs.files.dates import Dates
from agent.inputs.files.entry import Entry, Note, Options, ReadError, Skip, shown
from agent.inputs.files.people import chosen_role
from agent.inputs.files.source import Source
from agent.inputs.files.times import is_time_of_day
from agent.inputs.formats import FORMATS, format_of
from agent.replay.recording import Recording

_MAX_NOTES = 12


@dataclass
class Tally:
    """What the closing summary says of the input."""

    files: list[str] = field(default_factory=list)  # as the user named them
    formats: Counter[str] = field(default_factory=Counter)  # files of each
    skipped: Counter[Skip] = field(default_factory=Counter)
    notes: dict[str, str] = field(default_factory=dict)  # the first of each kind
    more_notes: int = 0

    def note(self, text: str, kind: str | None = None) -> None:
        if kind or len(self.notes) < _MAX_NOTES:
            self.notes.setdefault(kind or text, text)
        else:
            self.more_notes += 1


def record(
    paths: Sequence[Path],
    options: Options,
    recording: Recording,
    advance: Callable[[int], None] = lambda _: None,
) -> Tally:
    recorder = _Recorder(options, recording, advance)
    for path in paths:
        recorder.tally.files.append("stdin" if path == STDIN else _file_name(path))
        try:
            with sources_in(path, options) as sources:
                for source in sources:
                    if isinstance(source, Note):
                        recorder.tally.note(source.text)
                    else:
                        recorder.read(source)
        except OSError as error:
            raise ReadError(str(error.filename or path), error.strerror or str(error)) from None
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
            raise ReadError(str(path), f"the archive is damaged or incomplete ({error})") from None
    return recorder.finish()


class _Recorder:
    def __init__(self, options: Options, recording: Recording, advance: Callable[[int], None]) -> None:
        self._options, self._recording, self._advance = options, recording, advance
        self._unmet = set(options.agents | options.bots)
        self.tally = Tally()

    def read(self, source: Source) -> None:
        source.format = format_of(source, self._options)
        dates = Dates(self._options, FORMATS[source.format].is_log)
        before = self._recording.messages
        for item in FORMATS[source.format].read(source, self._options):
            if isinstance(item, Note):
                self.tally.note(item.text)
            elif skip := item if isinstance(item, Skip) else self._add(item, source, dates):
                self.tally.skipped[skip] += 1
        may_sort = self._options.merge or not FORMATS[source.format].is_log
        self._recording.settle(before, dates.order(), may_sort)
        self.tally.formats[source.format] += 1
        if self._recording.messages == before:
            self.tally.note(f"{source.name}: no messages")

    def finish(self) -> Tally:
        recording, tally = self._recording, self.tally
        recording.finish()
        if recording.renamed:
            example = shown(recording.renamed_example)
            tally.note(
                f"Conversations kept apart from another of the same id: {recording.renamed:,}, "
                f"such as {example}. --merge joins them",
                "renamed",
            )
        if recording.sorted:
            tally.note(
                f"Conversations whose rows were put in the order of their times: {recording.sorted:,}",
                "sorted",
            )
        if self._unmet:
            tally.note(f"No speaker is named {', '.join(map(shown, sorted(self._unmet)))}", "unmet")
        return tally

    def _add(self, entry: Entry, source: Source, dates: Dates) -> Skip | None:
        if not entry.text.strip():
            return Skip.BLANK
        # A file's name need not be valid UTF-8.
        name = entry.conversation or source.title.encode(errors="replace").decode()
        # An id that is too long is an error, but the name of a chat or a file is just cut short.
        stated_id = entry.conversation if entry.conversation and not entry.key else "-"
        try:
            Message(
                stated_id, "-" if entry.message_id is None else entry.message_id, entry.speaker, entry.text
            )
        except InvalidMessage as error:
            raise ReadError(entry.where, str(error)) from None
        if role := chosen_role(entry.speaker, self._options):
            entry = entry._replace(role=role)
            self._unmet.discard(entry.speaker.casefold())
        elif entry.role != "user":  # the name may have been that of a role
            self._unmet -= self._options.agents if entry.role == "agent" else self._options.bots
        if is_time_of_day(entry.time):
            self.tally.note(
                f"{entry.where}: times without a date, such as {shown(entry.time)}, were left out", "clock"
            )
            entry = entry._replace(time=None)

        files_read = self.tally.formats.total()
        origin = () if self._options.merge else (files_read, entry.key)
        file_name = _file_name(PurePath(source.name)) if files_read else ""
        conversation = self._recording.conversation(name, origin, file_name)
        earlier_text = self._recording.add(conversation, entry, dates.read(entry.time, entry.where))
        if earlier_text is None:
            self._advance(1)
            return None
        if earlier_text != entry.text:
            clash = f"two different messages of one conversation have the id {shown(entry.message_id)}"
            if entry.id_is_guessed or (self._options.merge and files_read):
                raise ReadError(
                    entry.where,
                    f"{clash}; give --id-column none, or --conversation-column if it names the conversation",
                )
            self.tally.note(f"{entry.where}: {clash}. The first counts; --id-column none keeps both", "clash")
        return Skip.REPEAT


def _file_name(path: PurePath) -> str:
    return path.name.encode(errors="replace").decode()
