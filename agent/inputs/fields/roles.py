"""Whether a row is a user's, an agent's or a bot's."""

from collections.abc import Callable, Sequence

from agent.engine.messages import Role
from agent.inputs.drafts import Note, ReadError, Skip, shown
from agent.inputs.fields import usual_names as usual
from agent.inputs.fields.layout import Layout
from agent.inputs.fields.values import Row, as_name, as_truth
from agent.inputs.options import ReadOptions
from agent.inputs.people import chosen_role, implied_role, known_role, plain


class UnknownRole(ReadError):
    def __init__(self, where: str, labels: Sequence[str]) -> None:
        # What is too long for a role may be someone's text, and this may go to a log.
        first, *others = (shown(label) if len(label) <= 30 else "in this column" for label in labels)
        super().__init__(
            where,
            f"the role {first} is not user, agent or bot"
            + (f", nor is {', '.join(others[:8])}" if others else "")
            + "; name each role that is not a user's with --agent or --bot",
        )


class Roles:
    """By the role column if there is one, else by the speaker's name and the ticket's people."""

    def __init__(self, layout: Layout, options: ReadOptions, tell: Callable[[Note], object]) -> None:
        self._layout, self._options, self._tell = layout, options, tell
        self._has_told = False
        header, place = layout.header, layout.at.get("role")
        self._labels = [] if place is None else layout.sample.labels(layout.names[place])
        self._flag = None if place is None else usual.flagged_roles(layout.names[place])
        # To Chatwoot and Help Scout, a "user" is one of the staff.
        said = set(map(plain, self._labels))
        has_agents = any(known_role(label) == "agent" for label in self._labels)
        self._users_are_staff = "user" in said and bool(said & {"customer", "contact"}) and not has_agents

        self._requester = layout.identities(usual.REQUESTERS.split())
        self._assignee = layout.identities(usual.ASSIGNEES.split())
        stem = header.person_at(layout.at["speaker"]) if "speaker" in layout.at else None
        writer = layout.identities([stem]) if stem and not layout.is_ticket else [None] * 3
        self._as_requester = [
            (one, other)
            for one, other in _comparable(writer, self._requester)
            if layout.sample.agree(layout.names[one], layout.names[other])  # or they count in other ways
        ]
        self._as_assignee = _comparable(writer, self._assignee)
        self._is_bot = header.first(["isbot", f"{stem}isbot", f"{stem}bot"])

    def describe(self) -> str:
        if "role" in self._layout.at or self._layout.is_ticket:
            return '; the role "user" is read as an agent' if self._users_are_staff else ""
        if self._as_requester:
            return f"; no role, so all but {self._layout.names[self._as_requester[0][1]]} are agents"
        if self._as_assignee:
            return f"; no role, so all but {self._layout.names[self._as_assignee[0][1]]} are users"
        return "" if self._options.agents else "; no role, so name any staff with --agent"

    def of(self, row: Row, speaker: str, label: str, where: str) -> Role | Skip:
        if self._is_bot is not None and as_truth(row[self._is_bot]):
            return "bot"
        if label:
            return self._stated(label, where)
        if (role := implied_role(speaker)) != "user" or self._layout.is_ticket:
            return role
        if is_requester := _matches(row, self._as_requester):
            return "user" if any(is_requester) else "agent"
        return "agent" if any(_matches(row, self._as_assignee)) else "user"

    def stand_in(self, row: Row, role: Role, label: str) -> str:
        """A name for a row that has a role and no speaker."""
        place = {"user": self._requester[0], "agent": self._assignee[0], "bot": None}[role]
        return (place is not None and as_name(row[place])) or (role if self._flag else label)

    def _stated(self, label: str, where: str) -> Role | Skip:
        if self._flag and (flag := as_truth(label)) is not None:
            return self._flag[flag]
        if chosen := chosen_role(label, self._options):
            return chosen
        if role := known_role(label):
            return "agent" if self._users_are_staff and plain(label) == "user" else role
        if not self._has_told:
            unknown = [
                each
                for each in dict.fromkeys([label, *self._labels])
                if not known_role(each) and not chosen_role(each, self._options)
            ]
            if not self._options.agents and not self._options.bots:
                raise UnknownRole(where, unknown)
            listed = ", ".join(shown(each[:30]) for each in unknown[:8])
            self._tell(Note(f"roles read as users, as --agent does not name them: {listed}", "roles"))
            self._has_told = True
        return "user"


def _comparable(ours: Sequence[int | None], theirs: Sequence[int | None]) -> list[tuple[int, int]]:
    pairs = zip(ours, theirs, strict=True)
    return [(one, other) for one, other in pairs if one is not None and other is not None and one != other]


def _matches(row: Row, pairs: Sequence[tuple[int, int]]) -> list[bool]:
    cells = [(as_name(row[one]).casefold(), as_name(row[other]).casefold()) for one, other in pairs]
    return [one == other for one, other in cells if one and other]
