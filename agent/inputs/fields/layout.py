"""Where each field of a message is, among the columns of a table or the paths of a JSON record."""

import itertools
from collections.abc import Iterable, Sequence

from agent.inputs.drafts import shown
from agent.inputs.fields import usual_names as usual
from agent.inputs.fields.header import Header
from agent.inputs.fields.sample import Sample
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
_ROLE_WORDS = {"role", "direction", "inbound", "outbound", "incoming", "outgoing", "side", "party", "staff"}
_TIME_WORDS = {"time", "timestamp", "date", "datetime", "created", "sent", "when", "ts"}


def option_of(field: str) -> str:
    return f"--{field.replace('_', '-')}-column"


class Layout:
    """A field that the user named is where they said. The others go by the usual names and the sample."""

    def __init__(self, names: Sequence[str], options: ReadOptions, sample: Sample | None = None) -> None:
        self.names, self._options, self.sample = names, options, sample or Sample()
        self.at: dict[str, int] = {}
        self.header = self._find_text(Header(names))
        for field, name in options.columns.items():
            if field != "text" and name.lower() != "none":
                self._put(field, self.header.named(name, _ENDINGS.get(field, ("id",))))
        self.is_ticket = self._is_ticket()
        self._find_place_and_time()
        self._find_people()
        if not self.is_ticket:
            self._find("private", [*usual.PRIVATE, *usual.PUBLIC, *usual.VISIBILITY])
        self.tags = self._find_tags()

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
            *(("tag", name) for name in (self._options.tags or {}).values() if not self._tagged(name)),
        ]

    def describe(self) -> str:
        fields = [f"{field} = {self.names[self.at[field]]}" for field in FIELDS if field in self.at]
        return ", ".join([*fields, *(f"tag {tag} = {self.names[place]}" for tag, place in self.tags.items())])

    def unused(self, sample: Sample) -> list[str]:
        """What to say of the columns that look like a role or a time, and are not read as one."""
        roles, times = [], []
        used, named_as_roles = set(self.at.values()), set(self.header.find(usual.ROLE))
        for place, name in enumerate(self.names):
            if place in used:
                continue
            said, held = words(name), sample.roles(name)
            is_flag = plain(name).removeprefix("is") in ("agent", "customer", "admin", "fromme", "bot")
            if (
                _ROLE_WORDS & set(said)
                or place in named_as_roles
                or (is_flag and said[0] in ("is", "from"))
                or (held & {"user", "agent"} and len(held - {None}) >= 1 + (None in held))
            ):
                roles.append(name)
            elif sample.holds_times(name) or (
                _TIME_WORDS & set(said) and not {"time", "date"} & self.at.keys()
            ):
                times.append(name)
        return [
            f"{', '.join(map(shown, names[:5]))} {'looks' if len(names) == 1 else 'look'} like a {field} "
            f"and {'is' if len(names) == 1 else 'are'} not used; {option_of(field)} chooses one"
            for field, names in (("role", roles), ("time", times))
            if names
        ]

    def identities(self, stems: Iterable[str]) -> list[int | None]:
        """The places of a person's name, address and id."""
        return [
            next(self.header.find([stem + ending for stem in stems for ending in kind]), None)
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
                (
                    place
                    for each in envelopes[:1]
                    for place in self._descriptions(each)
                    if self._has_stray_comments(each)
                ),
                (place for each in envelopes for place in each.find(usual.TEXT)),
                (place for each in envelopes for place in self._descriptions(each)),
            )
        self._put("text", next((place for place in places if place is not None), None))
        return whole.around(self.at["text"]) if self.at else whole

    def _descriptions(self, header: Header) -> Iterable[int]:
        """Much that is no message has a description or a subject, so these need somebody who wrote them."""
        if header.has([*usual.REQUESTER, *usual.OTHER_REQUESTER]):
            return header.find([*usual.DESCRIPTION, *usual.SUBJECT])
        has_writer = "speaker" in self._options.columns or header.has(_WRITERS)
        is_table_of_tickets = self.sample and header.has(usual.TICKET)
        return header.find(usual.DESCRIPTION) if has_writer or is_table_of_tickets else ()

    def _has_stray_comments(self, header: Header) -> bool:
        """Whether each row is a ticket, whose `Comment` does not say who wrote it, as in Jira's export."""
        description = next(header.find(usual.DESCRIPTION), None)
        is_each_new = (
            self.sample and description is not None and not self.sample.repeats(self.names[description])
        )
        return (
            bool(is_each_new)
            and not header.has([*_WRITERS, *usual.ROLE])
            and "speaker" not in self._options.columns
        )

    def _is_ticket(self) -> bool:
        """Whether a row is a whole ticket, whose requester is the one who writes."""
        if not self.header.is_one_of(self.at.get("text"), [*usual.DESCRIPTION, *usual.SUBJECT]):
            return False
        repeats = any(
            self.sample.repeats(self.names[at]) for at in itertools.islice(self.header.find(usual.TICKET), 1)
        )
        return not (repeats and self.header.has([*_WRITERS, *usual.ROLE]))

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
            self._find(
                "role",
                ["role", *(stem + ending for ending in usual.ROLE_ENDINGS[: 1 if by_requester else None])],
            )
        if not by_requester:  # or the role may be that of whoever touched the ticket last
            self._find("role", [*usual.ROLE, *usual.ROLE_FLAGS])
            if "role" not in self.at and "role" not in self._options.columns:
                self._put("role", self._holding_roles())
        # Elsewhere a requester's name stands on every row, also on those of agents.
        repeats = "conversation" in self.at and self.sample.repeats(self.names[self.at["conversation"]])
        if self.sample and not repeats and "role" not in self.at:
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

    def _find_tags(self) -> dict[str, int]:
        if (wanted := self._options.tags) == {}:
            return {}
        named = {
            own or tag: at for tag, name in (wanted or {}).items() for own, at in self._tagged(name).items()
        }
        found = {
            tag: at
            for tag, names in usual.TAGS.items()
            for at in itertools.islice(self.header.find(names), 1)
        }
        found |= {own: at for own, at in self._tagged("tags").items() if own}
        taken = {*named.values(), self.at.get("text"), self.at.get("speaker")}
        return named | {tag: at for tag, at in found.items() if tag not in named and at not in taken}

    def _tagged(self, name: str) -> dict[str, int]:
        """One column, or all the fields of an object, each under its own name."""
        inside = {
            path.rpartition(".")[2]: place
            for place, path in enumerate(self.names)
            if f".{path.rpartition('.')[0]}".lower().endswith(f".{name.lower()}")
        }
        place = self.header.named(name, ("name",))
        return inside if place is None else {"": place}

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
        return next((place for place in self.header.find(names) if place not in self.at.values()), None)

    def _put(self, field: str, place: int | None) -> None:
        if place is not None:
            self.at[field] = place
