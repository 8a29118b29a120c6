"""Who takes part in a conversation, and which of a bounded number of speaker states each of them uses."""

from typing import NamedTuple

import msgspec

NOT_YET_SEEN = 0  # the slot that listens from the first turn; a newcomer starts from a copy of it
COMPANY = 5  # how many facts `Place.company` has
PEERS_ALONE = 3  # the place of one of them

_AGENT, _BOT = "\0agent ", "\0bot "


class Place(NamedTuple):
    """Where one utterance stands in its conversation."""

    slot: int
    joins: bool  # whether the speaker is new to the slot
    earlier: int  # how many utterances came before
    # What tells a support chat from talk among peers: an agent, a bot, other users, peers alone, a crowd.
    company: tuple[bool, ...]
    same_speaker: list[bool]  # for each of the latest utterances, ending with this one


class Speakers(msgspec.Struct, array_like=True):
    turns: int = 0
    slots: dict[str, int] = {}  # in order of last speech
    latest: list[int] = []  # the slots of the latest utterances, newest last
    without_role: list[str] = []  # names in `slots` from format 1, until they speak and show their role

    def place(self, speaker: str, role: str, capacity: int, history: int) -> Place:
        """Count one more utterance. When all slots are taken, the longest silent gives theirs up."""
        who = person(speaker, role)
        if speaker in self.without_role:
            self.without_role.remove(speaker)
            if speaker in self.slots:
                self.slots[who] = self.slots.pop(speaker)
        joins = who not in self.slots
        if not joins:
            slot = self.slots.pop(who)
        elif len(self.slots) < capacity:
            slot = len(self.slots) + 1
        else:
            slot = self.slots.pop(next(iter(self.slots)))
            self.latest = [NOT_YET_SEEN if other == slot else other for other in self.latest]
        self.slots[who] = slot
        latest = ([NOT_YET_SEEN] * history + self.latest + [slot])[-history:]
        self.turns, self.latest = self.turns + 1, [*self.latest, slot][1 - history :]
        return Place(slot, joins, self.turns - 1, self._company(), [other == slot for other in latest])

    def _company(self) -> tuple[bool, ...]:
        agents, bots = (sum(who.startswith(role) for who in self.slots) for role in (_AGENT, _BOT))
        users = len(self.slots) - agents - bots
        return agents > 0, bots > 0, users > 1, users > 1 and not agents, users > 3


def person(speaker: str, role: str) -> str:
    """An agent and a customer of one name are two people."""
    return {"agent": _AGENT, "bot": _BOT}.get(role, "") + speaker
