import csv
import io
from datetime import date, datetime, timedelta

import pytest

from agent.engine.controls import Handled
from agent.engine.events import ALERT, EMOTION
from agent.history import corrections, queries, totals
from agent.history.erasure import erase_now
from agent.history.expiry import Limits, expire
from agent.history.summaries import reopen, undoing
from agent.history.totals import Span
from agent.history.writing import record_events, record_inputs
from tests.support.histories import Script
from tests.support.readings import Chat

MONDAY = date(2026, 1, 5)
DAY = 86_400
NOON = datetime(2026, 1, 5, 12).timestamp()
MONTH = Span(MONDAY, MONDAY + timedelta(27))


def whole(db, *arguments):
    return totals.totals(db, MONTH, "all", *arguments).totals[0]


def by(db, tag):
    return {row.tag: row.conversations for row in totals.totals(db, MONTH, "all", by=tag).totals}


def handle(db, conversation_id, at):
    record_inputs(db, [(Handled(conversation_id, str(at)), at)])


def grow_old(db, days=8):
    expire(db, Limits(7 * DAY), NOON + days * DAY)


def busy_day():
    script = Script()
    for number in range(6):
        tags = {"team": "Billing", "customer": f"Zebediah{number}"}
        script.say(f"c{number}", "Hello", at=NOON, speaker=f"Quilla{number}", tags=tags)
    script.say("c0", "Charged twice", cause="billing", alert="warning", reason="at-risk", at=NOON)
    script.say("c0", "I will sue", cause="billing", alert="critical", reason="legal", at=NOON + 10)
    script.say("c1", "Broken", cause="product_fault", alert="warning", reason="at-risk", at=NOON)
    script.say("c1", "It works now", "joy", alert="info", reason="recovered", at=NOON + 60)
    return script.say("plain", "Hi", at=NOON).say("newsletter", "Offers!", role="bot", at=NOON)


def test_a_day_counts_conversations_and_why_they_needed_someone(db):
    busy_day().record(db)
    handle(db, "c0", NOON + 300)
    total = whole(db)
    assert (total.conversations, total.needed_someone, total.share_needed) == (7, 2, 0.2857)
    assert (total.incidents, total.handled, total.recovered) == (2, 1, 1)
    assert total.median_seconds_until_handled == 300
    assert (total.reasons, total.causes) == ({"at-risk": 2, "legal": 1}, {"billing": 1, "product_fault": 1})
    assert by(db, "team") == {"billing": 6, "": 1}
    assert whole(db, ("team", "billing")).needed_someone == 2


def test_events_that_come_again_in_any_order_are_counted_once(db):
    busy_day().record(db)
    once = totals.totals(db, MONTH, "day", by="team"), totals.rule_shares(db, MONTH)
    db.execute("DELETE FROM messages")  # as when the history is full
    record_events(db, busy_day().events[::-1], lambda _: [])
    assert (totals.totals(db, MONTH, "day", by="team"), totals.rule_shares(db, MONTH)) == once


def test_totals_outlive_the_conversations_without_text_or_names(db):
    busy_day().record(db)
    handle(db, "c0", NOON + 300)
    before = whole(db), whole(db, ("team", "billing")), totals.rule_shares(db, MONTH)
    assert by(db, "customer")["zebediah0"] == 1
    grow_old(db)
    assert (whole(db), whole(db, ("team", "billing")), totals.rule_shares(db, MONTH)) == before
    assert by(db, "customer") == {"": 7}
    kept = "\n".join(db.iterdump()).lower()
    for private in ("zebediah", "quilla", "charged", "'c0'"):
        assert private not in kept
        assert private.encode().hex() not in kept


def test_one_customers_name_is_not_kept_for_writing_every_day(db):
    script = Script()
    for day in range(7):
        script.say("c", "Hello again", at=NOON + day * DAY, tags={"customer": "Zebediah"})
    script.record(db)
    for days in range(8, 16):
        grow_old(db, days)
    assert by(db, "customer") == {"": 7}


def test_a_value_that_many_have_shared_is_kept_on_quiet_days_too(db):
    busy_day().record(db)
    grow_old(db)
    Script().say("late", "Hi", at=NOON + 9 * DAY, tags={"team": "billing"}).record(db)
    grow_old(db, 20)
    assert by(db, "team")["billing"] == 7


def test_a_rewind_to_expired_events_adds_nothing(db):
    busy_day().record(db)
    before = whole(db)
    grow_old(db)
    busy_day().record(db)
    grow_old(db, 9)
    assert whole(db) == before


def test_a_forgotten_conversation_leaves_the_totals(db):
    busy_day().record(db)
    erase_now(db, "c0")
    assert (whole(db).conversations, whole(db).reasons) == (6, {"at-risk": 1})
    assert "zebediah0" not in "\n".join(db.iterdump())


def test_a_conversation_counts_under_its_latest_tags(db):
    script = Script().say("c", "Help", alert="warning", at=NOON, tags={"team": "triage"})
    script.say("c", "On it", role="agent", at=NOON + 5, tags={"team": "billing, VIP"}).record(db)
    assert by(db, "team") == {"billing": 1, "vip": 1}
    assert whole(db, ("team", "vip")).incidents == 1


def test_undoing_handled_takes_its_time_back(db):
    Script().say("c", "Help", alert="warning", at=NOON).record(db)
    handle(db, "c", NOON + 60)
    reopen(db, undoing(db, "c"))
    assert (whole(db).handled, whole(db).median_seconds_until_handled) == (0, None)
    handle(db, "c", NOON + 2 * DAY)
    assert totals.totals(db, MONTH, "day").totals[0].median_seconds_until_handled == 170_000


def test_an_incident_that_lasts_over_a_week_is_counted_once_and_handled_on_its_own_day(db):
    script = Script().say("c", "Help", alert="warning", at=NOON)
    script.say("c", "Still", alert="critical", at=NOON + 6 * DAY).record(db)
    grow_old(db, 10)
    handle(db, "c", NOON + 10 * DAY)
    first = totals.totals(db, MONTH, "day").totals[0]
    assert (whole(db).incidents, first.handled) == (1, 1)


@pytest.mark.parametrize(("waits", "median"), [([60, 600, 9000], 600), ([60, 60, 120, 9000], 90)])
def test_a_weeks_median_is_that_of_all_its_incidents(db, waits, median):
    for day, wait in enumerate(waits):
        Script().say(f"c{day}", "Help", alert="warning", at=NOON + day * DAY).record(db)
        handle(db, f"c{day}", NOON + day * DAY + wait)
    weeks = totals.totals(db, MONTH, "week").totals
    assert [week.start.day for week in weeks] == [5, 12, 19, 26]
    assert [week.median_seconds_until_handled for week in weeks] == [median, None, None, None]


def test_an_old_chat_counts_on_the_day_that_it_was_written_with_its_topics(db):
    chat, written = Chat(), datetime(2026, 1, 6, 12).astimezone()
    for outage in [0.9, 0.8] + [0.1] * 30:
        chat.say(at=written, topics={"outage": outage, "refund": 0.1})
    record_events(db, [(event, NOON + 20 * DAY) for event in chat.events], lambda _: [])
    tuesday = totals.totals(db, MONTH, "day").totals[1]
    assert (tuesday.conversations, tuesday.topics) == (1, {"outage": 1})
    assert queries.transcript(db, "c").topics == ["outage"]


def test_a_trial_on_the_dashboard_is_not_counted(db):
    Script().say("t", "Help", alert="warning", at=NOON, tags={"moodwire": "trial"}).record(db)
    assert (whole(db).conversations, totals.rule_shares(db, MONTH).rules) == (0, [])


def test_each_rule_has_its_share_of_useful_alerts_by_the_latest_verdicts(db):
    script = busy_day()
    first, _, second, _ = [event.id for event, _ in script.events if event.type == ALERT]
    script.record(db)
    for alert, useful in ((first, False), (first, True), (first, True), (second, False)):
        corrections.judge_alert(db, alert, corrections.Verdict(useful))
    grow_old(db)
    shares = {it.rule: (it.alerts, it.useful, it.share_useful) for it in totals.rule_shares(db, MONTH).rules}
    assert shares == {"at-risk": (2, 1, 0.5), "legal": (1, 0, None), "recovered": (1, 0, None)}


def test_the_csv_has_a_column_for_each_reason_and_keeps_a_tag_as_text(db):
    Script().say("c", "Help", alert="warning", reason="legal", at=NOON, tags={"team": "=1+1"}).record(db)
    (row,) = csv.DictReader(io.StringIO(totals.as_csv(totals.totals(db, MONTH, "week", by="team").totals)))
    assert (row["start"], row["tag"], row["reason_legal"]) == ("2026-01-05", "'=1+1", "1")


@pytest.mark.parametrize("skew", [-30 * DAY, -3600, 3600])
def test_the_time_until_handled_runs_from_the_first_alert_whatever_the_senders_clock_says(db, skew):
    arrival, script = NOON + DAY, Script()
    for seconds, severity in ((0, "warning"), (100, "critical")):
        written = datetime.fromtimestamp(arrival + seconds + skew).astimezone()
        script.say("c", "Help", alert=severity, at=arrival + seconds, written=written)
    script.record(db)
    handle(db, "c", arrival + 300)
    (total,) = totals.totals(db, Span(MONDAY - timedelta(30), MONTH.until), "all").totals
    assert total.median_seconds_until_handled == 300


def test_a_late_cause_or_alert_does_not_bring_back_earlier_tags(db):
    script = Script().say("c", "Help", alert="warning", at=NOON, tags={"team": "triage"})
    script.say("c", "On it", role="agent", at=NOON + 5, tags={"team": "billing"})
    script.events.sort(key=lambda it: it[0].type != EMOTION)  # as Kafka's topics may bring them
    script.record(db)
    assert by(db, "team") == {"billing": 1}
