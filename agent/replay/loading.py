"""Reads every file into a recording before the models start, so that a bad line costs no waiting."""

import functools
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

from agent.engine.messages import InvalidMessage, Message
from agent.inputs import formats
from agent.inputs.containers import STDIN, files_in
from agent.inputs.drafts import Draft, Items, Note, ReadError, Skip, shown
from agent.inputs.files.file import InputFile
from agent.inputs.options import ReadOptions
from agent.inputs.people import chosen_role
from agent.inputs.times.order import DateOrder
from agent.inputs.times.spelling import is_time_of_day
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

    def note(self, text: str, kind: str = "") -> None:
        if len(self.notes) < (3 * _MAX_NOTES if kind else _MAX_NOTES):
            self.notes.setdefault(kind or text, text)
        elif kind not in self.notes:
            self.more_notes += 1


def load_files(
    paths: Sequence[Path],
    options: ReadOptions,
    recording: Recording,
    advance: Callable[[int], None] = lambda _: None,
) -> Tally:
    loader = _Loader(options, recording, advance)
    for path in paths:
        loader.tally.files.append("stdin" if path == STDIN else _file_name(path))
        try:
            with files_in(path, options) as files:
                loader.load_all(files)
        except OSError as error:
            raise ReadError(str(error.filename or path), error.strerror or str(error)) from None
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
            raise ReadError(str(path), f"the archive is damaged or incomplete ({error})") from None
        except RecursionError:
            raise ReadError(str(path), "the JSON is nested too deeply") from None
    return loader.finish()


def load_messages(
    name: str,
    items: Iterable[Message | Skip | Note],
    recording: Recording,
    advance: Callable[[int], None] = lambda _: None,
) -> Tally:
    """For a topic, whose records are mapped already."""

    def drafted(each: Message) -> Draft:
        return Draft(
            *(
                name,
                each.speaker,
                each.text,
                each.timestamp,
                each.role,
                each.message_id,
                each.conversation_id,
            ),
            speaker_id=each.speaker_id,
            tags=each.tags,
        )

    loader = _Loader(ReadOptions(), recording, advance)
    loader.tally.files.append(name)
    drafts = (drafted(item) if isinstance(item, Message) else item for item in items)
    cause = loader.load(_Origin(name, name, "topic", formats.Format(is_log=True), ""), drafts)
    if cause and loader.tally.skipped:
        raise ReadError(name, f"there are no messages: {cause}")
    return loader.finish()


@dataclass
class _Origin:
    name: str
    title: str
    format_name: str
    format: formats.Format
    head: str
    number: int = 0  # how many files were read before it

    @functools.cached_property
    def file_name(self) -> str:
        """For a conversation whose id an earlier file has too."""
        return _file_name(PurePath(self.name)) if self.number else ""


class _Loader:
    def __init__(self, options: ReadOptions, recording: Recording, advance: Callable[[int], None]) -> None:
        self._options, self._recording, self._advance = options, recording, advance
        self._unmet = set(options.agents | options.bots)
        self.tally = Tally()

    def load_all(self, files: Iterable[InputFile | Note]) -> None:
        """What the user named must give a message. In a folder or an archive, some chats may have none."""
        causes, has_messages = [], False
        for file in files:
            if isinstance(file, Note):
                self.tally.note(file.text)
                continue
            file = replace(file)  # what it keeps of the text must not outlast it
            format_name, items = formats.read(file, self._options)
            head = "" if format_name == "xlsx" or file.parts else file.head
            known, number = formats.FORMATS[format_name], self.tally.formats.total()
            cause = self.load(_Origin(file.name, file.title, format_name, known, head, number), items)
            has_messages |= not cause
            if cause and (file.parts or format_name == "xlsx" or head.strip()):
                causes.append((file.name, f"there are no messages, read as {format_name}: {cause}"))
            if cause:
                self.tally.note(f"{file.name}: no messages: {cause}")
        if causes and not has_messages:
            raise ReadError(*causes[0])

    def load(self, origin: _Origin, items: Items) -> str | None:
        """Returns why there were no messages, if there were none."""
        dates = DateOrder(self._options, origin.format.is_log, origin.format.since, origin.head)
        before, skipped, stated_cause = self._recording.messages, Counter[Skip](), None
        for item in items:
            if isinstance(item, Note):
                self.tally.note(item.text, item.kind)
                stated_cause = stated_cause or (
                    item.text.removeprefix(f"{origin.name}: ") if item.is_cause else None
                )
            elif skip := item if isinstance(item, Skip) else self._add(item, origin, dates):
                skipped[skip] += 1
        self._recording.settle(
            before, dates.order(), may_sort=self._options.merge or not origin.format.is_log
        )
        self.tally.formats[origin.format_name] += 1
        self.tally.skipped += skipped
        if self._recording.messages > before or skipped[Skip.REPEAT]:
            return None
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in skipped.most_common())
        return stated_cause or (f"all of it was skipped ({reasons})" if reasons else "it holds no records")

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

    def _add(self, draft: Draft, origin: _Origin, dates: DateOrder) -> Skip | None:
        if not draft.text.strip():
            return Skip.BLANK
        # A file's name need not be valid UTF-8.
        name = (draft.conversation or origin.title).encode(errors="replace").decode()
        # An id that is too long is an error, but the name of a chat or a file is just cut short.
        stated_id = draft.conversation if draft.conversation and not draft.key else "-"
        try:
            checked = draft.settled(stated_id, "-" if draft.message_id is None else draft.message_id, None)
        except InvalidMessage as error:
            raise ReadError(draft.where, str(error)) from None
        if self._options.agents or self._options.bots:
            draft = self._with_chosen_role(draft)
        if is_time_of_day(draft.time):
            self.tally.note(
                f"{draft.where}: times without a date, such as {shown(draft.time)}, were left out", "clock"
            )
            draft = draft._replace(time=None)

        file = origin.format_name if origin.format.has_parts else origin.number
        conversation = self._recording.conversation(
            name, () if self._options.merge else (file, draft.key), origin.file_name
        )
        earlier_text = self._recording.add(
            conversation, draft, checked.tags, dates.read(draft.time, draft.where)
        )
        if earlier_text is None:
            self._advance(1)
            return None
        if earlier_text != draft.text:
            clash = f"two different messages of one conversation have the id {shown(draft.message_id)}"
            if draft.id_is_guessed or (self._options.merge and origin.number):
                raise ReadError(
                    draft.where,
                    f"{clash}; give --id-column none, or --conversation-column if it names the conversation",
                )
            self.tally.note(f"{draft.where}: {clash}. The first counts; --id-column none keeps both", "clash")
        return Skip.REPEAT

    def _with_chosen_role(self, draft: Draft) -> Draft:
        for name in (draft.speaker, draft.speaker_id or ""):
            if role := chosen_role(name, self._options):
                self._unmet.discard(name.casefold())
                return draft._replace(role=role)
        if draft.role != "user":  # the name may have been that of a role
            self._unmet -= self._options.agents if draft.role == "agent" else self._options.bots
        return draft


def _file_name(path: PurePath) -> str:
    return path.name.encode(errors="replace").decode()
