import json
from datetime import UTC, datetime, timedelta

import pytest

from agent.engine.controls import GRACE, Reopen, Tick, ticks_for
from agent.engine.events import EMOTION
from agent.engine.rules import Rule
from agent.engine.rules.rule import Seconds
from tests.support.readings import START, Chat, chat_with, minute

STUCK = {"struggling": 0.9, "risk": 0.3}


def firings(times, cooldown=3600, **fields):
    chat = chat_with(emotions=("anger",), cooldown=Seconds(cooldown))
    return [turn for turn, at in enumerate(times) if chat.fired(anger=0.9, at=at, fields=fields)]


def ticks(chat, arrival):
    return ticks_for([event for event in chat.events if event.type == EMOTION][-1], arrival)


def test_a_cooldown_runs_on_the_messages_own_times():
    assert firings(map(minute, (0, 1, -2, 29, 30, 31)), 1800) == [0, 4]


@pytest.mark.parametrize("at", [None, START], ids=["no clock", "a stuck clock"])
def test_a_message_whose_time_says_nothing_counts_as_thirty_seconds(at):
    assert firings([at] * 25, 300) == [0, 10, 20]


def test_messages_that_arrive_together_take_no_time():
    assert firings([START] * 300, timed_on_arrival=True) == [0]


def test_whole_minutes_in_a_busy_export_do_not_speed_the_clock_up():
    first, second = firings(minute(n // 8) for n in range(8 * 100))
    assert 56 <= (second - first) / 8 <= 60


def test_a_clock_that_was_stuck_is_followed_again():
    assert firings([START] * 121 + [minute(n) for n in range(1, 80)])[:3] == [0, 120, 191]


@pytest.mark.parametrize("apart", [180, -180, 10**6])
def test_two_alternating_clocks_pass_their_difference_once_at_most(apart):
    fired = firings(minute(n + apart * (n % 2)) for n in range(100))
    assert len([turn for turn in fired if turn < 55]) <= 2 and 55 <= fired[-1] <= 65


def test_a_first_timestamp_does_not_end_a_cooldown_that_began_without_one():
    assert firings([None, START]) == [0]


def test_one_message_from_the_far_future_does_not_silence_a_rule():
    assert firings([START.replace(year=2999), *map(minute, (0, 30, 60))]) == [0, 3]


@pytest.mark.parametrize("at", [datetime.min, datetime.max])
def test_the_ends_of_the_calendar_break_nothing(at):
    chat = Chat()
    chat.say(**STUCK, at=at.replace(tzinfo=UTC))
    assert len(ticks(chat, START)) == 1


def test_a_wait_runs_from_the_first_unanswered_complaint_and_fires_once():
    chat = Chat()
    chat.say(text="It still fails", **STUCK, cause="billing", at=minute(0))
    chat.say("helper", "We will be with you shortly", "bot", at=minute(0.1))
    chat.say(text="Hello?", at=minute(10))
    assert not chat.wait(minute(14.9))
    (alert,) = chat.wait(minute(15))
    assert alert.summary == "ana has waited 15 minutes for an answer, over billing."
    assert (alert.speaker, alert.message_id, alert.time) == ("ana", "m3", minute(15))
    assert [quote.quote for quote in alert.evidence] == ["Hello?", "It still fails"]
    assert not chat.wait(minute(15)) and not chat.wait(minute(500))


def test_a_late_answer_finds_the_very_event_that_a_tick_would_have():
    ticked, silent = Chat(), Chat()
    for chat in (ticked, silent):
        chat.say(**STUCK, at=minute(0))
    ((_, tick),) = ticks(ticked, minute(0))
    assert ticked.obey(tick)
    for chat in (ticked, silent):
        chat.say("sam", role="agent", at=minute(90), fields={"tags": {"team": "late"}})
    assert ticked.events == silent.events
    assert json.loads(silent.events[2].json)["time"] == "2026-01-05T10:15:00Z"


@pytest.mark.parametrize(
    "then",
    [
        lambda chat: chat.say("sam", role="agent", at=minute(5)),
        lambda chat: chat.say(resolved=0.9, at=minute(5)),
        lambda chat: chat.say("a peer", at=minute(5)),
        lambda chat: chat.handle(),
    ],
    ids=["answered", "solved", "among peers after all", "handled"],
)
def test_nobody_waits_once(then):
    chat = Chat()
    chat.say(**STUCK, at=minute(0))
    assert not then(chat) and not chat.wait(minute(600))


@pytest.mark.parametrize("is_answered", [False, True])
@pytest.mark.parametrize("has_incident", [False, True])
def test_a_wait_goes_on_when_handled_is_undone_unless_someone_answered(has_incident, is_answered):
    chat = Chat()
    opened = chat.say(**STUCK, leaving=0.9 * has_incident, at=minute(0))
    chat.handle()
    if is_answered:
        chat.say("sam", role="agent", at=minute(1))
    chat.obey(Reopen("c", "undo", tuple(alert.incident.id for alert in opened), is_whole=True))
    assert [alert.rule for alert in chat.wait(minute(600))] == ([] if is_answered else ["waiting"])


def test_a_calm_finished_chat_and_one_without_times_wait_for_nothing():
    finished, untimed = Chat(), Chat()
    finished.say(**STUCK, at=minute(0)), finished.say("sam", role="agent", at=minute(1))
    finished.say(text="ok, bye", risk=0.3, at=minute(2))
    assert not ticks(finished, minute(2)) and not finished.wait(minute(600))
    assert not any(untimed.say(**STUCK) for _ in range(40))


@pytest.mark.parametrize(
    ("reading", "second_reply", "waits"),
    [({}, "You're welcome", False), ({}, "Try a reset", True), ({"risk": 0.5}, "Hold on", True)],
    ids=["helped", "the same reply", "still at risk"],
)
def test_someone_who_goes_on_calmly_with_a_bot_is_not_waiting(reading, second_reply, waits):
    chat = Chat()
    chat.say(**STUCK, at=minute(0)), chat.say("bot", "Try a reset", "bot", at=minute(1))
    chat.say(**reading, at=minute(2)), chat.say("bot", second_reply, "bot", at=minute(3))
    assert bool(chat.wait(minute(600))) == waits


def test_in_a_group_with_an_agent_another_customer_is_no_answer():
    chat = Chat()
    chat.say("sam", role="agent", at=minute(0))
    chat.say("ana", **STUCK, at=minute(1)), chat.say("bo", **STUCK, at=minute(2))
    assert [alert.speaker for alert in chat.wait(minute(20))] == ["ana", "bo"]


def test_each_waiting_rule_asks_for_a_tick_of_its_own():
    later = Rule(name="later", severity="critical", waiting=Seconds(3600))
    chat = chat_with(later, waiting=Seconds(60))
    chat.say(at=minute(0))
    asked = ticks(chat, minute(0))
    assert [when for when, _ in asked] == [minute(1), minute(60)]
    assert [[alert.incident.step for alert in chat.obey(tick)] for _, tick in asked] == [
        ["opened"],
        ["worse"],
    ]


def test_a_tick_that_a_message_overtook_does_nothing():
    chat = Chat()
    chat.say(**STUCK, at=minute(0)), chat.say(at=minute(1))
    assert not chat.obey(Tick("c", "m1", minute(600)))


@pytest.mark.parametrize(
    ("stamped", "due"),
    [(-5, timedelta(minutes=10)), (-600, GRACE), (600, timedelta(minutes=15))],
    ids=["came late", "long overdue", "clock ahead"],
)
def test_a_tick_is_due_by_the_timestamp_but_no_later_than_by_arrival(stamped, due):
    chat = Chat()
    chat.say(**STUCK, at=minute(stamped))
    ((when, tick),) = ticks(chat, START)
    assert when == START + due and chat.obey(tick)


def test_a_customers_slow_clock_does_not_make_them_wait():
    chat = Chat()
    chat.say("sam", role="agent", at=minute(0)), chat.say(**STUCK, at=minute(-179))
    ((when, _),) = ticks(chat, minute(1))
    assert when > minute(15) and not chat.say("sam", role="agent", at=minute(2))
