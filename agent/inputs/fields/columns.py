"""Turns rows of one layout into drafts. A JSON record is a row too: the values at its paths."""

import re

from agent.inputs.drafts import Draft, Note, Skip
from agent.inputs.fields import usual_names
from agent.inputs.fields.doubts import doubts
from agent.inputs.fields.layout import Layout
from agent.inputs.fields.roles import Roles, Row
from agent.inputs.fields.sample import Sample
from agent.inputs.fields.values import as_name, as_tags, as_text, as_time
from agent.inputs.markup import html
from agent.inputs.options import ReadOptions

_ROUNDED_ID = re.compile(r"\d[.,]\d++e\+\d+", re.IGNORECASE)


class Columns:
    """What the user should be told is added to `notes`, for the caller to take."""

    def __init__(self, layout: Layout, options: ReadOptions, sample: Sample, notes: list[Note]) -> None:
        self.layout, self._roles = layout, Roles(layout, options, notes)
        self._id_is_guessed = not layout.header.is_one_of(layout.at.get("id"), ["messageid"])
        self._subject = layout.header.first(usual_names.SUBJECT) if layout.is_ticket else None
        notes.append(Note(f"columns: {layout.describe()}{self._roles.describe()}"))
        notes.extend(Note(text, kind=text) for text in doubts(layout, sample))

    def draft(self, row: Row, where: str) -> Draft | Skip:
        """Raises ValueError, with a cause that quotes nobody's text."""
        cells = {field: row[place] for field, place in self.layout.at.items()}
        if self._roles.is_private(row):
            return Skip.PRIVATE
        text = html.plain_text(written := as_text(cells["text"]))
        if not text.strip() and self._subject is not None:
            text = as_text(row[self._subject])
        if not text.strip():
            return Skip.MEDIA if "<img" in written or isinstance(cells["text"], list) else Skip.BLANK
        speaker, label = as_name(cells.get("speaker")), as_name(cells.get("role"))
        if isinstance(role := self._roles.of(row, speaker, label), Skip):
            return role
        speaker_id = as_name(cells.get("speaker_id"))
        speaker = speaker or speaker_id or (label and self._roles.stand_in(row, role, label))
        if not speaker and {"speaker", "role"} & cells.keys() and not self.layout.is_ticket:
            return Skip.NO_SPEAKER
        conversation = as_name(cells.get("conversation"))
        if _ROUNDED_ID.fullmatch(conversation):
            raise ValueError(
                f"a spreadsheet has rounded the conversation id to {conversation}, so conversations "
                "would merge; export the ids as text"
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
