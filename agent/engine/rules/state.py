"""What the rules keep of one conversation: no text, and under 15 KB however many people speak."""

import hashlib

import msgspec

VERSION = 1
MAX_RULES = 64  # one bit each in `Mark.matched`
MAX_MARKS = 200
MAX_FIRINGS = 160
# Rules never read the clock, so a message without a timestamp counts as this long after the one before.
SECONDS_PER_UNTIMED_MESSAGE = 30


class Mark(msgspec.Struct, array_like=True, gc=False):
    """One message, as far as the rules care."""

    turn: int
    time: int | None
    speaker: int
    valence: int  # in ten-thousandths
    matched: int = 0  # bit i is set if it met the conditions of `RuleState.conditions[i]`

    def seconds_since(self, earlier: "Mark | Firing") -> int:
        if self.time is None or earlier.time is None:
            return (self.turn - earlier.turn) * SECONDS_PER_UNTIMED_MESSAGE
        # Absolute, or one message dated far in the future would silence a rule until then.
        return abs(self.time - earlier.time)


class Firing(msgspec.Struct, array_like=True, gc=False):
    """The latest alert of one rule about one speaker."""

    turn: int
    time: int | None
    speaker: int
    rule: int
    recovered: bool = False


class RuleState(msgspec.Struct, array_like=True):
    version: int = VERSION
    conditions: tuple[int, ...] = ()
    marks: list[Mark] = []
    firings: list[Firing] = []

    def adopt(self, conditions: tuple[int, ...]) -> None:
        """After an edit of the rules file, a rule keeps its matches if its conditions are the same."""
        if conditions == self.conditions:
            return
        old_bits = {fingerprint: bit for bit, fingerprint in enumerate(self.conditions)}
        moves = [(old_bits[each], bit) for bit, each in enumerate(conditions) if each in old_bits]
        for mark in self.marks:
            mark.matched = sum((mark.matched >> old & 1) << new for old, new in moves)
        self.conditions = conditions

    def add_mark(self, mark: Mark) -> None:
        self.marks = [*self.marks, mark][-MAX_MARKS:]

    def add_firing(self, rule: int, mark: Mark) -> None:
        self.firings = [each for each in self.firings if (each.rule, each.speaker) != (rule, mark.speaker)]
        self.firings.append(Firing(mark.turn, mark.time, mark.speaker, rule))
        if len(self.firings) > MAX_FIRINGS:
            # A rule's latest firing holds its cooldown, so a busier rule must not push it out.
            latest = {each.rule: each for each in self.firings}
            spare = (each for each in self.firings if latest[each.rule] is not each)
            self.firings.remove(next(spare, self.firings[0]))


_decode = msgspec.msgpack.Decoder(RuleState).decode


def decode_state(stored: bytes) -> RuleState:
    return _decode(stored) if stored else RuleState()


def encode_state(state: RuleState) -> bytes:
    return msgspec.msgpack.encode(state)


def digest(value: object) -> int:
    return int.from_bytes(hashlib.blake2b(msgspec.json.encode(value), digest_size=8).digest())
