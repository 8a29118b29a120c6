"""Reads the shape of a conversation from its recent messages: who is there, and who answers whom."""

import itertools
from collections.abc import Collection, Sequence

from agent.engine.analysis import Analysis
from agent.engine.conversation import Conversation, Recent
from agent.engine.rules.conditions import Company, Situation, fold, whole_words
from agent.engine.rules.state import RuleState

_REPEATING = 0.5
_LOOP_MESSAGES = 8  # how far back a bot's reply may have been given before


def observe(analysis: Analysis, recent: Sequence[Recent], state: RuleState) -> Situation:
    """The message is the last of `recent`. Updates `state`."""
    message = analysis.message
    if message.role == "user" and not state.is_group:
        state.is_group = len({kept.person_id for kept in recent if kept.role == "user"}) > 1
    if message.role != "user":
        state.bot_repeats = _bot_repeats(analysis, recent, state.bot_repeats)
    since_agent = itertools.takewhile(lambda kept: kept.role != "agent", reversed(recent))
    unanswered = sum(
        kept.person_id == message.person_id and kept.role == message.role for kept in since_agent
    )
    return Situation(analysis, _company(recent, state), unanswered, state.bot_repeats)


def _company(recent: Sequence[Recent], state: RuleState) -> Company:
    """Someone who writes alone expects staff. In a group they do only while an agent takes part."""
    return "peers" if state.is_group and all(kept.role != "agent" for kept in recent) else "staff"


def best_name(recent: Sequence[Recent]) -> str:
    """Of the latest writer. A platform falls back on the id when it cannot look a name up."""
    this = recent[-1]
    own = (kept for kept in reversed(recent) if (kept.role, kept.speaker_id) == (this.role, this.speaker_id))
    return next((kept.speaker for kept in own if kept.speaker != kept.speaker_id), this.speaker)


def by_turn(conversation: Conversation) -> dict[int, Recent]:
    return dict(enumerate(conversation.recent, conversation.turn - len(conversation.recent) + 1))


def target_of(turns: Collection[int], conversation: Conversation) -> Recent | None:
    """Whom these messages are aimed at: the person they name most, or else the one they follow."""
    recent = by_turn(conversation)
    attacks = [recent[turn] for turn in turns if turn in recent]
    attackers = {(kept.role, kept.person_id) for kept in attacks}
    texts = [(kept.person_id, fold(kept.text)) for kept in attacks]

    def claim(turn: int) -> tuple[int, bool, bool, int]:
        kept = recent[turn]
        name = whole_words(fold(kept.speaker).partition(" ")[0])
        named = sum(writer != kept.person_id and bool(name.search(text)) for writer, text in texts)
        is_attacker = (kept.role, kept.person_id) in attackers
        # One of the crowd is also named in agreement: "al is right".
        return named - is_attacker, not is_attacker, turn < min(turns), turn

    claims = [claim(turn) for turn, kept in recent.items() if kept.role != "bot" and kept.speaker.strip()]
    named, is_bystander, _, turn = max(claims, default=(0, False, False, 0))
    return recent[turn] if named > 0 or is_bystander else None


def _bot_repeats(analysis: Analysis, recent: Sequence[Recent], so_far: int) -> int:
    """Replies in a row that say nothing new. A reply may be several messages."""
    *earlier, this = recent[-_LOOP_MESSAGES:]
    if this.role != "bot":
        return 0
    said_before = this.text in (kept.text for kept in earlier if kept.role == "bot")
    if not said_before and analysis.emotion.signals.get("repeating", 0.0) < _REPEATING:
        return 0
    is_reply = bool(earlier) and earlier[-1].role == "user"
    return so_far + (is_reply and any(kept.role == "bot" for kept in earlier))
