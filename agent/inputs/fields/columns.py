"""Turns rows of one layout into drafts. A JSON record is a row too: the values at its paths."""

import re
from collections.abc import Callable

from agent.inputs.drafts import Draft, Note, ReadError, Skip
from agent.inputs.fields import usual_names
from agent.inputs.fields.doubts import doubts
from agent.inputs.fields.layout import Layout
from agent.inputs.fields.privacy import PrivateNotes
from agent.inputs.fields.roles import Roles
from agent.inputs.fields.sample import Sample
from agent.inputs.fields.values import Row, as_name, as_tags, as_text, as_time
from agent.inputs.markup import html
from agent.inputs.options import ReadOptions

_ROUNDED_ID = re.compile(r"\d[.,]\d++e\+\d+", re.IGNORECASE)


class Columns:
    """`tell` hears what the user should be told."""

    def __init__(
        self, layout: Layout, options: ReadOptions, sample: Sample, tell: Callable[[Note], object]
    ) -> None:
        self.layout, self._roles = layout, Roles(layout, options, tell)
        has_no_notes = layout.is_ticket or options.columns.get("private", "").lower() == "none"
        self._notes = (
            None
            if has_no_notes
            else PrivateNotes(layout.header, layout.sample, layout.at.get("private"), layout.at["text"])
        )
        self._id_is_guessed = not layout.header.is_one_of(layout.at.get("id"), ["messageid"])
        self._subject = layout.header.first(usual_names.SUBJECT) if layout.is_ticket else None
        tell(Note(f"columns: {layout.describe()}{self._roles.describe()}"))
        for note in doubts(layout.header, layout.at, sample):
            tell(note)

    def draft(self, row: Row, where: str) -> Draft | Skip:
        """An error's cause quotes nobody's text."""
        cells = {field: row[place] for field, place in self.layout.at.items()}
        if self._notes and self._notes.holds(row):
            return Skip.PRIVATE
        text = html.plain_text(written := as_text(cells["text"]))
        if not text.strip() and self._subject is not None:
            text = as_text(row[self._subject])
        if not text.strip():
            return Skip.MEDIA if "<img" in written or isinstance(cells["text"], list) else Skip.BLANK
        speaker, label = as_name(cells.get("speaker")), as_name(cells.get("role"))
        if isinstance(role := self._roles.of(row, speaker, label, where), Skip):
            return role
        speaker_id = as_name(cells.get("speaker_id"))
        speaker = speaker or speaker_id or (label and self._roles.stand_in(row, role, label))
        if not speaker and {"speaker", "role"} & cells.keys() and not self.layout.is_ticket:
            return Skip.NO_SPEAKER
        conversation = as_name(cells.get("conversation"))
        if _ROUNDED_ID.fullmatch(conversation):
            raise ReadError(
                where,
                f"a spreadsheet has rounded the conversation id to {conversation}, so conversations "
                "would merge; export the ids as text",
            )
        tags: dict[str, str] = {}
        for tag, place in self.layout.tags.items():
            tags |= as_tags(tag, row[place])
        return Draft(
            where,
            speaker or "someone",
            text,
            as_time(cells.get("date"), cells.get("time")),
            role,
            as_name(cells.get("id")) or None,
            conversation or None,
            id_is_guessed=self._id_is_guessed,
            speaker_id=speaker_id if speaker_id and not _ROUNDED_ID.fullmatch(speaker_id) else None,
            tags=tags,
            is_ticket=self.layout.is_ticket,
        )
