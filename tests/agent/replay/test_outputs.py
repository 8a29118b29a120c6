"""The two CSV files and the terminal, on chosen results."""

import csv
import io
import json
from datetime import datetime, timedelta

from msgspec.structs import replace
from rich.console import Console

from agent.replay.csv_output import MessageRows, write_conversations
from agent.replay.view import View
from tests.support.recordings import START, Chats, finished


def support():
    say, later = Chats().say, START + timedelta(minutes=5)
    return [
        say(
            "a",
            "Charged twice",
            cause="billing",
            signals=["struggling"],
            risk=0.4,
            tags={"team": "=pay"},
            at=START,
        ),
        say("b", "Hello", speaker="kim", risk=0.1),
        say("a", "Bye", signals=["leaving"], topics=["refund"], risk=0.9, alert="critical", reason="leaving"),
        say("a", "Mine is late", "anger", speaker="bo", cause="delivery", risk=0.6, alert="warning"),
        say("a", "Thanks", "joy", risk=0.1, alert="info", at=later),
    ]


def rows_of(file):
    return list(csv.DictReader(io.StringIO(file.getvalue())))


def shown(outcomes, alerts_only=False):
    console = Console(file=io.StringIO(), width=120)
    View(console, alerts_only).show(outcomes)
    return console.file.getvalue()


def test_a_messages_row_has_its_conversations_tags_its_signals_and_its_risk():
    file = io.StringIO()
    MessageRows(file, [], ["leaving"]).add(support())
    row = rows_of(file)[2]
    assert json.loads(row["tags"]) == {"team": "=pay"}
    assert [row[name] for name in ("risk", "signals", "signal_leaving", "topics", "alerts")] == [
        *("0.9", "leaving", "0.9", "refund", "leaving")
    ]


def test_a_conversations_row_names_each_person_who_needed_someone_with_their_cause():
    file = io.StringIO()
    with finished(support()) as conversations:
        write_conversations(file, conversations)
    group, calm = rows_of(file)
    assert group == {
        "conversation_id": "a",
        "started": "2026-01-05T10:00:00+00:00",
        "ended": "2026-01-05T10:05:00+00:00",
        "messages": "4",
        "needed_someone": "1",
        "level": "critical",
        "people": "ana, bo",
        "reasons": "leaving, warning-rule",
        "causes": "billing, delivery",
        "topics": "refund",
        "signals": "struggling, leaving",
        "peak_risk": "0.9",
        "incidents": "2",
        "recovered": "1",
        "alerts": "3",
        "ended_unhappy": "1",
        "turned_around": "0",
        "tags.team": "'=pay",
    }
    assert [calm[name] for name in ("needed_someone", "level", "people", "tags.team")] == [
        "0",
        "calm",
        "kim",
        "",
    ]


def test_the_terminal_shows_signals_a_raised_risk_and_each_persons_cause():
    lines = shown(support()).splitlines()
    assert any(line.endswith("Charged twice  !struggling  risk=40%  [billing]") for line in lines)
    assert any(line.endswith("Mine is late  risk=60%  [delivery]") for line in lines)
    assert any(line.endswith("Hello") for line in lines)


def test_staff_are_shown_only_the_signals_that_can_be_theirs():
    said = Chats().say("c", "I am closing it, fool", role="agent", signals=["leaving", "hostile"])
    assert shown([said]).endswith("fool  !hostile\n")


def test_the_terminal_keeps_to_one_clock_and_shows_a_wait_at_its_own_time():
    say = Chats().say
    first = say("c", "Hi", at=datetime.fromisoformat("2026-01-05T19:00+09:00"))
    second = say("c", "Anyone?", at=START + timedelta(minutes=1), alert="warning")
    second.alerts[0] = replace(second.alerts[0], time=START + timedelta(minutes=16))
    assert [line[:5] for line in shown([first, second]).splitlines()[2:5]] == ["19:00", "19:01", "19:16"]


def test_someone_who_recovered_and_needed_someone_again_has_not_turned_around():
    say, file = Chats().say, io.StringIO()
    said = [
        say("c", "I will sue", "anger", alert="critical"),
        say("c", "That helps", alert="info"),
        say("c", "Get me a manager", alert="warning"),
    ]
    with finished(said) as conversations:
        write_conversations(file, conversations)
    (row,) = rows_of(file)
    assert (row["level"], row["turned_around"]) == ("critical", "0")
