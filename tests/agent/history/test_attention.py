import time

from agent.history import queries
from agent.history.summaries import set_handled
from tests.support.histories import Script

HOUR = 3600


def queue(db):
    return [(it.conversation_id, it.level) for it in queries.conversations(db, 100, 0).conversations]


def test_alerts_come_first_then_unhappy_users_and_an_agents_mood_does_not_count(db):
    script = (
        Script()
        .say("critical", "Hm", "fear", alert="critical")
        .say("warning", "No!", "anger", alert="warning")
    )
    script.say("unhappy", "No!", "anger").say("apology", "So sorry", "sadness", role="agent").record(db)
    assert queue(db) == [
        ("critical", "critical"),
        ("warning", "warning"),
        ("unhappy", "watch"),
        ("apology", "calm"),
    ]


def test_need_fades_over_days_and_not_within_the_hour(db):
    script = Script().say("last week", "No!", "anger", alert="critical", at=time.time() - 120 * HOUR)
    script.say("an hour ago", "No!", "anger", alert="critical", at=time.time() - HOUR)
    script.say("now", "Hm", "fear").record(db)
    assert [name for name, _ in queue(db)] == ["an hour ago", "now", "last week"]


def test_in_a_group_the_summary_is_of_the_unhappiest_person_and_keeps_their_cause(db):
    script = Script().say("c", "Charged twice", "anger", speaker="bo", cause="billing")
    script.say("c", "Hello??", "anger", speaker="bo").say("c", "Lovely day", "joy", speaker="cy").record(db)
    summary = queries.transcript(db, "c")
    assert (summary.speaker, summary.emotion, summary.cause, summary.preview) == (
        "bo",
        "anger",
        "billing",
        "Hello??",
    )
    assert summary.trend == [-0.8, -0.8]


def test_only_its_own_speakers_recovery_closes_an_alert(db):
    script = Script().say("c", "No!", "anger", alert="warning")
    script.say("c", "Great", "joy", speaker="bo", alert="info").say(
        "c", "Still no", "anger", alert="info"
    ).record(db)
    assert queue(db) == [("c", "warning")]
    script.say("c", "Thanks!", "joy", alert="info").record(db)
    assert queue(db) == [("c", "calm")]


def test_a_channel_that_has_moved_on_closes_yesterdays_alert(db):
    script = Script().say("c", "No!", "anger", alert="critical", at=time.time() - 24 * HOUR)
    script.say("c", "Morning!", "joy").record(db)
    assert queue(db) == [("c", "calm")]


def test_a_handled_conversation_rests_until_a_user_writes_again(db):
    script = Script().say("c", "No!", "anger", alert="critical").record(db)
    set_handled(db, "c", True)
    script.say("c", "I am on it", role="agent", speaker="sam").record(db)
    assert (queue(db), queries.transcript(db, "c").handled) == ([("c", "calm")], True)
    script.say("c", "Too late", "anger").record(db)
    assert (queue(db), queries.transcript(db, "c").handled) == ([("c", "watch")], False)
    set_handled(db, "c", False)
    assert queue(db) == [("c", "critical")]
