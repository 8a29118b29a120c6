"""Who waits for an agent, and until when."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from agent.engine.analysis import Wait
from agent.engine.conversation import Conversation
from agent.engine.rules.clock import to_datetime, to_timestamp
from agent.engine.rules.conditions import Situation
from agent.engine.rules.incidents import is_cooling
from agent.engine.rules.matching import subject_of
from agent.engine.rules.rule import Rule
from agent.engine.rules.situation import by_turn
from agent.engine.rules.state import Countdown, Person, RuleState


def end_countdowns(
    situation: Situation, state: RuleState, conversation: Conversation, rules: Mapping[str, Rule]
) -> None:
    """Those that this message answers, and those for staff where none turn out to be expected."""
    role = situation.analysis.message.role
    is_bots_answer = role == "bot" and not situation.bot_repeats
    for person in state.people:
        if shelf := person.shelf:
            person.shelf = replace(shelf, countdowns={}) if shelf.incident else None
        for name, countdown in list(person.countdowns.items()):
            if (
                role == "agent"
                or name not in rules
                or rules[name].among not in (None, situation.among)
                or (is_bots_answer and _goes_on_with_the_bot(person, countdown, conversation))
            ):
                del person.countdowns[name]


def start_countdowns(
    situation: Situation, matched: Sequence[Rule], writer: Person, state: RuleState, rules: Mapping[str, Rule]
) -> None:
    """A wait runs from the first matching message, and its alert points at the writer's latest."""
    analysis = situation.analysis
    for rule in matched:
        if rule.waiting is None or not analysis.message.timestamp:
            continue
        delay = rule.waiting.milliseconds
        due, timestamp = state.clock.now + delay, to_timestamp(analysis.message.timestamp) + delay
        if not is_cooling(rule, writer, due, state, rules):
            countdown = writer.countdowns.setdefault(rule.name, Countdown(analysis.turn, due, timestamp))
            countdown.latest_turn = analysis.turn
    if writer.countdowns:
        earlier, writer.subject = writer.subject, subject_of(analysis)
        # "Hello?" has no cause, and does not change what the wait is about.
        if earlier and earlier.turn >= min(each.turn for each in writer.countdowns.values()):
            writer.subject.cause = writer.subject.cause or earlier.cause
            writer.subject.topics = writer.subject.topics or earlier.topics


def pending_waits(state: RuleState) -> list[Wait]:
    clock = state.clock
    times = sorted({each.due for person in state.people for each in person.countdowns.values()})
    return [Wait(max(time - clock.now, 0) / 1000, to_datetime(clock.timestamp_at(time))) for time in times]


def _goes_on_with_the_bot(person: Person, countdown: Countdown, conversation: Conversation) -> bool:
    """One reply may be a mere receipt. A second, after the person has answered calmly, is help."""
    if not person.subject:
        return False
    between = range(countdown.latest_turn + 1, person.subject.turn)
    return any(kept.role == "bot" for turn, kept in by_turn(conversation).items() if turn in between)
