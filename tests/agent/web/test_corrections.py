"""Corrections and totals over HTTP, on a real history whose engine never runs."""

import json
import time

import pytest

from agent.engine.events import ALERT
from agent.history import queries
from agent.history.erasure import erase_now
from agent.history.expiry import Limits, expire
from tests.support.histories import Script

WEEK = 7 * 86_400


@pytest.fixture
async def alert_id(service):
    script = Script().say("c", "Hello", tags={"team": "billing"}).say("c", "Hi", role="agent", speaker="kim")
    script.say("c", "Cancel the second order", alert="critical", reason="leaving", signals={"leaving": 0.7})
    (found,) = [event.id for event, _ in script.events if event.type == ALERT]
    await service.history.write(script.record)
    return found


async def correct(http, message_id, **body):
    where = {"conversation_id": "c", "message_id": message_id}
    return await http.patch("/v1/message/correction", params=where, json=body)


async def judge(http, alert_id, useful):
    return await http.put("/v1/alert/correction", params={"id": alert_id}, json={"useful": useful})


async def transcript(http):
    return (await http.get("/v1/conversations/c")).json()


async def exported(http):
    rows = map(json.loads, (await http.get("/v1/corrections")).text.splitlines())
    said = ("conversation_id", "speaker", "role", "text")
    return {row.pop("message_id"): {k: v for k, v in row.items() if k not in said} for row in rows}


async def test_a_verdict_shows_on_the_alert_and_in_its_rules_share(http, alert_id):
    for useful, share in ((True, 1), (False, 0), (None, None)):
        revision = (await transcript(http))["revision"]
        assert (await judge(http, alert_id, useful)).status_code == 204
        after = await transcript(http)
        assert after["alerts"][0]["useful"] is useful
        assert after["revision"] > revision
        assert (await http.get("/v1/rules")).json()["rules"][0]["share_useful"] == share
    assert (await judge(http, "unknown", True)).status_code == 404


async def test_a_correction_changes_only_the_fields_that_it_names(http, alert_id):
    await correct(http, "m1", emotion="anger", needed_someone=True)
    await correct(http, "m1", cause="none", needed_someone=None)
    first = (await transcript(http))["messages"][0]
    assert first["correction"] == {"needed_someone": None, "emotion": "anger", "cause": "none"}
    assert first["emotion"]["emotion"] == "neutral"
    await correct(http, "m1", cause=None, emotion=None)
    assert (await transcript(http))["messages"][0]["correction"] is None
    assert await exported(http) == {}


@pytest.mark.parametrize(
    ("message_id", "body", "status", "cause"),
    [
        ("m1", {"emotion": "livid"}, 422, "one of neutral, joy"),
        ("m1", {"needed_someone": "yes"}, 422, "needed_someone"),
        ("m1", {"emtion": "joy"}, 422, "emtion"),
        ("m2", {"needed_someone": False}, 422, "users' messages"),
        ("m9", {"emotion": "joy"}, 404, "no such message"),
    ],
)
async def test_a_wrong_correction_is_refused_with_its_cause(http, alert_id, message_id, body, status, cause):
    response = await correct(http, message_id, **body)
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert await exported(http) == {}


async def test_the_export_has_labels_for_verdicts_and_the_messages_around_them(http, alert_id):
    await judge(http, alert_id, False)
    await correct(http, "m1", emotion="joy")
    labels = {"m1": {"emotion": "joy"}, "m2": {}, "m3": {"needed_someone": False, "is_leaving": False}}
    assert await exported(http) == labels
    await correct(http, "m3", needed_someone=True)
    assert (await exported(http))["m3"] == {"needed_someone": True, "is_leaving": False}


@pytest.mark.parametrize(
    ("removal", "left"),
    [
        (lambda db: erase_now(db, "c"), {}),
        (lambda db: expire(db, Limits(WEEK), time.time() + WEEK + 1), {}),
        (lambda db: erase_now(db, "c", "m3"), {"m1": {}, "m2": {}}),
    ],
)
async def test_corrections_go_with_what_they_correct(http, service, alert_id, removal, left):
    await judge(http, alert_id, True)
    await correct(http, "m3", emotion="fear")
    await service.history.write(removal)
    assert await exported(http) == left
    query = "SELECT count(correction) FROM messages"
    assert await service.history.read(lambda db: db.execute(query).fetchone()[0]) == 0
    assert (await correct(http, "m3", emotion="fear")).status_code == 404


async def test_a_busy_channel_does_not_push_corrected_messages_out(http, service, monkeypatch):
    monkeypatch.setattr(queries, "TRANSCRIPT_MESSAGES", 3)
    script = Script().say("c", "one").say("c", "two", alert="warning").say("c", "three")
    (alert_id,) = [event.id for event, _ in script.events if event.type == ALERT]
    await service.history.write(script.record)
    await correct(http, "m1", emotion="joy")
    await judge(http, alert_id, True)
    await service.history.write(script.say("c", "four").say("c", "five").say("c", "six").record)
    assert list(await exported(http)) == ["m1", "m2", "m4", "m5", "m6"]


async def test_totals_come_by_period_and_tag_and_as_csv(http, alert_id):
    weeks = (await http.get("/v1/totals?period=week&tag=Team:Billing")).json()
    assert weeks["tags"] == {"team": ["billing"]}
    assert len(weeks["totals"]) == 12
    assert sum(week["needed_someone"] for week in weeks["totals"]) == 1
    header, row = (
        (await http.get("/v1/totals.csv?period=all&by=team")).content.decode("utf-8-sig").splitlines()
    )
    assert header.startswith('"start","tag","conversations"')
    assert ',"billing",1,1,1.0,' in row


@pytest.mark.parametrize(
    "query",
    [
        *("since=yesterday", "since=2026-02-01&until=2026-01-01", "since=1970-01-01", "until=0001-01-01"),
        *("period=year", "tag=team", "tag=team:", "tag=a:b&tag=c:d", "tag=a:b&by=c", "days=7"),
    ],
)
async def test_a_wrong_question_about_totals_is_refused(http, query):
    assert (await http.get(f"/v1/totals?{query}")).status_code == 422
