"""Where each field of a message is, among the columns of a table or the paths of a JSON record."""

import itertools
from collections.abc import Iterable, Sequence

from agent.inputs.drafts import shown
from agent.inputs.fields import usual_names as usual
from agent.inputs.fields.header import Header
from agent.inputs.fields.privacy import flag_columns
from agent.inputs.fields.sample import Sample
from agent.inputs.fields.tags import find_tags, tagged
from agent.inputs.options import ReadOptions
from agent.inputs.people import plain, words

FIELDS = ("text", "speaker", "speaker_id", "role", "conversation", "id", "time", "date", "private")
# Where the user names an object, such as `author`, the field is inside it.
_ENDINGS = {
    "text": ("text", "body", "content", "value", "parts"),
    "speaker": (*usual.NAME_ENDINGS, "email", "id"),
    "role": ("name", *usual.ROLE_ENDINGS),
}
_WRITERS = [name for name in usual.SPEAKER if name != "name"]  # much has a name that is nobody's


def option_of(field: str) -> str:
    return f"--{field.replace('_', '-')}-column"


class Layout:
    """A field that the user named is where they said. The others go by the usual names and the sample."""

    def __init__(self, names: Sequence[str], options: ReadOptions, sample: Sample | None = None) -> None:
        self.names, self._options, self.sample = names, options, sample or Sample()
        self.at: dict[str, int] = {}
        self.header = self._find_text(Header(names))
        # Only in CloudEvents is the envelope's `id` that of the message. Elsewhere it may be the ticket's.
        bare = ["name"] if "specversion" in names else ["name", "id"]
        self._of_the_envelope = set(self.header.find(bare)) - set(self.header.innermost().find(bare))
        for field, name in options.columns.items():
            if field != "text" and name.lower() != "none":
                self._put(field, self.header.named(name, _ENDINGS.get(field, ("id",))))
        self.is_ticket = self._is_ticket()
        self._find_place_and_time()
        self._find_people()
        if not self.is_ticket:
            self._find("private", [*usual.PRIVATE, *usual.PUBLIC, *usual.VISIBILITY])
            if "private" not in self.at and "private" not in options.columns:
                self._put("private", next(flag_columns(names, self.sample), None))
        self.tags = find_tags(self.header, options.tags, [self.at.get("text"), self.at.get("speaker")])

    def problem(self) -> str | None:
        """Why messages cannot be read from these columns."""
        listed = ", ".join(map(shown, [name for name in self.names if name][:20])) or "nothing"
        for field, name in self.not_found():
            if field in ("text", "speaker", "role", "conversation"):
                return f"{option_of(field)} {shown(name)} is not among {listed}"
        if "text" not in self.at:
            return f"no `text` among {listed}; name it with --text-column"
        if not {"speaker", "role"} & {*self.at, *self._options.columns}:
            return (
                f"no `speaker` among {listed}; name it with --speaker-column, "
                "or give --speaker-column none if no text is by staff"
            )
        return None if "text" in self._options.columns else self._rival_text()

    def not_found(self) -> list[tuple[str, str]]:
        """The fields and tags that the user named in vain."""
        named = self._options.columns.items()
        return [
            *((field, name) for field, name in named if field not in self.at and name.lower() != "none"),
            *(("tag", name) for name in (self._options.tags or {}).values() if not tagged(self.header, name)),
        ]

    def describe(self) -> str:
        fields = [f"{field} = {self.names[self.at[field]]}" for field in FIELDS if field in self.at]
        return ", ".join([*fields, *(f"tag {tag} = {self.names[place]}" for tag, place in self.tags.items())])

    def identities(self, stems: Iterable[str]) -> list[int | None]:
        """The places of a person's name, address and id."""
        return [
            self.header.first([stem + ending for stem in stems for ending in kind])
            for kind in usual.IDENTITY_ENDINGS
        ]

    def _find_text(self, whole: Header) -> Header:
        envelopes = whole.envelopes()
        if name := self._options.columns.get("text"):
            places: Iterable[int | None] = (each.named(name, _ENDINGS["text"]) for each in envelopes)
        else:
            people = [*_WRITERS, *usual.ROLE, *usual.REQUESTER]
            envelopes.sort(key=lambda each: not each.has(people))
            places = itertools.chain(
                self._descriptions(envelopes[0]) if self._has_stray_comments(envelopes[0]) else (),
                (place for each in envelopes for place in each.find(usual.TEXT)),
                (place for each in envelopes for place in self._descriptions(each)),
            )
        self._put("text", next((place for place in places if place is not None), None))
        return whole.around(self.at["text"]) if self.at else whole

    def _descriptions(self, header: Header) -> Iterable[int]:
        """Among messages, an event such as "ticket assigned" has a subject or a description too."""
        has_requester = header.has([*usual.REQUESTER, *usual.OTHER_REQUESTER])
        if not self.sample or self.sample.has_texts:
            return header.find(usual.DESCRIPTION) if has_requester else ()
        if has_requester:
            return header.find([*usual.DESCRIPTION, *usual.SUBJECT])
        has_writer = "speaker" in self._options.columns or header.has([*_WRITERS, *usual.TICKET])
        return header.find(usual.DESCRIPTION) if has_writer else ()

    def _has_stray_comments(self, header: Header) -> bool:
        """Whether each row is a ticket, whose `Comment` does not say who wrote it, as in Jira's export."""
        if not self.sample or "speaker" in self._options.columns or header.has([*_WRITERS, *usual.ROLE]):
            return False
        return not self._repeats(header.first(usual.DESCRIPTION))

    def _is_ticket(self) -> bool:
        """Whether a row is a whole ticket, whose requester is the one who writes."""
        header, repeats = self.header, self._repeats(self.header.first(usual.TICKET))
        has_writer = header.has([*_WRITERS, *usual.ROLE])
        if header.is_one_of(self.at.get("text"), [*usual.DESCRIPTION, *usual.SUBJECT]):
            return not (repeats and has_writer)
        # A `Body` is a description too, beside a subject and nobody but the requester.
        if not self.sample or not header.has(usual.SUBJECT) or not header.has(usual.REQUESTER):
            return False
        is_named = bool({"speaker", "role", "conversation"} & self._options.columns.keys())
        has_comments = header.has([*usual.ROLE_FLAGS, *usual.PRIVATE, *usual.PUBLIC, *usual.VISIBILITY])
        return not (repeats or has_writer or is_named or has_comments or self._holding_roles() is not None)

    def _repeats(self, place: int | None) -> bool:
        return place is not None and self.sample.repeats(self.names[place])

    def _find_place_and_time(self) -> None:
        self._find(
            "conversation", [*usual.TICKET, *usual.TICKET_NUMBER] if self.is_ticket else usual.CONVERSATION
        )
        self._find("id", usual.MESSAGE_ID)
        self._find("time", [*usual.TIME, *usual.OPENED] if self.is_ticket else usual.TIME)
        if self._options.columns.get("time", "").lower() != "none":
            self._find("date", usual.DATE)

    def _find_people(self) -> None:
        requesters = [*usual.REQUESTER, *usual.OTHER_REQUESTER]
        if by_requester := self.is_ticket and self.header.has(requesters):
            # A name, wherever it stands, tells more than an address or an id.
            self._find(
                "speaker", sorted([*requesters, "name"], key=lambda name: name.endswith(("id", "email")))
            )
        self._find("speaker", usual.SPEAKER)
        if "speaker" in self.at:
            stem = self.header.person_at(self.at["speaker"])
            self._find("speaker_id", [f"{stem}id"])
            # A customer's type may be "premium".
            endings = ["role"] if by_requester else [*usual.ROLE_ENDINGS, *usual.ROLE_FLAGS]
            self._find("role", ["role", *(stem + ending for ending in endings)])
        if not by_requester:  # or the role may be that of whoever touched the ticket last
            self._find("role", [*usual.ROLE, *usual.ROLE_FLAGS])
            if "role" not in self.at and "role" not in self._options.columns:
                self._put("role", self._holding_roles())
        # Elsewhere a requester's name stands on every row, also on those of agents.
        if self.sample and not self._repeats(self.at.get("conversation")) and "role" not in self.at:
            self._find("speaker", requesters)
            if self.is_ticket and "speaker" not in self.at and "conversation" in self.at:
                self.at["speaker"] = self.at["conversation"]

    def _holding_roles(self) -> int | None:
        """The one column, of any name, that has users in some rows and staff in others."""
        found = [
            place
            for place, name in enumerate(self.names)
            if place not in self.at.values()
            and "user" in (roles := self.sample.roles(name))
            and roles & {"agent", "bot"}
            and None not in roles
            and not {"to", "recipient", "receiver", "assignee", "requester"} & set(words(name))
        ]
        return found[0] if len(found) == 1 else None

    def _rival_text(self) -> str | None:
        chosen = self.names[self.at["text"]]
        equals = usual.EQUALLY_TEXT if plain(chosen) in usual.EQUALLY_TEXT else {plain(chosen)}
        for place, name in enumerate(self.names):
            if plain(name) in equals and place not in self.at.values():
                return f"both {shown(chosen)} and {shown(name)} could be the text; choose with --text-column"
        return None

    def _find(self, field: str, names: Sequence[str]) -> None:
        if field not in self._options.columns and field not in self.at:
            self._put(field, self._free(names))

    def _free(self, names: Sequence[str]) -> int | None:
        taken = {*self.at.values(), *self._of_the_envelope}
        return next((place for place in self.header.find(names) if place not in taken), None)

    def _put(self, field: str, place: int | None) -> None:
        if place is not None:
            self.at[field] = place
