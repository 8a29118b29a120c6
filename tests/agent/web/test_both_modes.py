"""`serve` behaves the same alone and in front of the workers."""

import itertools
import json

import httpx
import jsonschema
import pytest
from standardwebhooks import Webhook

from agent.engine.engine import Engine
from agent.engine.messages import parse_message
from agent.engine.rules import load_rules
from tests.support import payloads
from tests.support.endpoints import Endpoint
from tests.support.erasure_walk import stored_bytes
from tests.support.processes import run_moodwire
from tests.support.serving import Serve, message

EMOTION, CAUSE, ALERT = (f"moodwire.{name}.v1" for name in ("emotion", "cause", "alert"))


def stored(serve, mode):
    return stored_bytes(serve.data_dir, mode.get("redis"), mode.get("prefix"))


def hook(serve, platform, body, **proof):
    headers = payloads.proof(platform, body, **proof)
    return httpx.post(
        f"{serve.url}/hooks/{platform}", content=body, headers=headers, trust_env=False, timeout=60
    )


def delivered(endpoint, chat):
    return [it for it in endpoint.received if json.loads(it.body)["subject"] == chat]


def test_messages_give_the_events_that_the_engine_gives(serve, chat, tiny_analyser, rules):
    messages = [
        message(chat, "m1", "Where is my order?"),
        message(chat, "m2", "Let me look.", speaker="sam", role="agent"),
        message(chat, "m3", "It is\nlate 😡"),
    ]
    engine = Engine(tiny_analyser, load_rules(rules, tiny_analyser))
    outcomes = engine.process([parse_message(json.dumps(it).encode()) for it in messages], {}).outcomes
    expected = {event.id: json.loads(event.json) for outcome in outcomes for event in outcome.events}

    with serve.stream("/v1/events", params={"conversation": chat}) as frames:
        assert serve.http.post("/v1/messages", json=messages[0]).status_code == 202
        serve.send(*messages)
        events = {frame.data["id"]: frame.data for frame in itertools.islice(frames, len(expected))}
    assert events.keys() == expected.keys()
    for event_id, event in events.items():
        scores = expected[event_id]["data"].get("scores", {})
        assert event["data"].get("scores", {}) == pytest.approx(scores, abs=0.02)

    transcript = serve.analysed(chat, 3)
    assert [(line["turn"], line["text"]) for line in transcript["messages"]] == [
        (turn, it["text"]) for turn, it in enumerate(messages, 1)
    ]
    assert [alert["turn"] for alert in transcript["alerts"]] == [1, 3]


def test_a_reader_that_reconnects_misses_nothing(serve, chat):
    request = {"params": {"conversation": chat, "type": EMOTION}}
    with serve.stream("/v1/events", **request) as frames:
        serve.send(message(chat, "m1"))
        first = next(frames)
    serve.send(message(chat, "m2"), message(chat, "m3"))
    serve.analysed(chat, 3)
    with serve.stream("/v1/events", headers={"Last-Event-ID": first.id}, **request) as frames:
        assert [(it.event, it.data["data"]["turn"]) for it in itertools.islice(frames, 2)] == [
            (EMOTION, 2),
            (EMOTION, 3),
        ]


def test_an_alert_reaches_the_webhook_signed_with_the_secret_that_serve_made(serve, chat):
    serve.send(message(chat, "m1", "Write to ana@example.com"))
    (received,) = serve.wait_for(lambda: delivered(serve.webhook, chat), "the webhook")
    secret = (serve.data_dir / "webhook-secret").read_text().strip()
    event = Webhook(secret).verify(received.body, received.headers)
    assert (event["type"], event["id"]) == (ALERT, received.headers["webhook-id"])
    assert b"ana@example.com" not in received.body


@pytest.mark.parametrize("way", ["DELETE", "forget"])
def test_a_forgotten_conversation_is_nowhere_and_can_start_again(serve, mode, chat, way, tmp_path):
    serve.send(message(chat, "m1"), message(chat, "m2", f"secret-of-{chat}", speaker=f"name-in-{chat}"))
    serve.analysed(chat, 2)
    assert f"secret-of-{chat}" in stored(serve, mode)
    with serve.stream("/v1/feed") as frames:
        assert chat in [it["conversation_id"] for it in next(frames).data["conversations"]]
        if way == "DELETE":
            assert serve.http.delete(f"/v1/conversations/{chat}").status_code == 204
            assert serve.conversation(chat) is None
        else:  # with workers, it is run as on another machine
            where = {**mode, "data_dir": tmp_path if "redis" in mode else serve.data_dir}
            assert "Erased" in run_moodwire("forget", chat, **where).stdout
        next(frame for frame in frames if chat in frame.data["removed"])
    serve.wait_for(lambda: chat not in stored(serve, mode), "every trace to go")

    serve.send(message(chat, "m1", "A new start"))
    assert [(line["turn"], line["text"]) for line in serve.analysed(chat, 1)["messages"]] == [
        (1, "A new start")
    ]


def test_forgetting_right_after_sending_leaves_nothing_either(serve, mode, chat):
    serve.send(*(message(chat, number, f"secret-of-{chat}") for number in range(40)))
    serve.http.delete(f"/v1/conversations/{chat}")
    serve.send(*(message(f"later-{number}", chat[-8:]) for number in range(8)))  # on every partition
    for number in range(8):
        serve.analysed(f"later-{number}", 1)
    serve.wait_for(lambda: chat not in stored(serve, mode), "every trace to go")
    assert serve.conversation(chat) is None


@pytest.mark.parametrize(
    ("platform", "conversation", "post", "deletion"),
    [
        ("slack", "slack:C01", payloads.slack(text="*zebra* :rage:"), payloads.slack_deletion(payloads.TS)),
        (
            "telegram",
            "telegram:-1001234567890:bc1",
            payloads.telegram("business_message", business_connection_id="bc1", text="zebra 😡"),
            payloads.telegram("deleted_business_messages", business_connection_id="bc1", message_ids=[41]),
        ),
        (
            "chatwoot",
            "chatwoot:1:12",
            payloads.chatwoot(content="**zebra** :rage:"),
            payloads.chatwoot(event="message_updated", content_attributes={"deleted": True}),
        ),
    ],
    ids=["slack", "telegram", "chatwoot"],
)
def test_a_platforms_message_counts_once_and_loses_its_text_when_deleted(
    serve, mode, platform, conversation, post, deletion
):
    assert hook(serve, platform, post, secret="wrong").status_code == 401
    assert hook(serve, platform, b"{not json").status_code == 422
    assert serve.conversation(conversation) is None
    assert [hook(serve, platform, post).status_code for _ in range(2)] == [200, 200]
    assert [line["text"] for line in serve.analysed(conversation, 1)["messages"]] == ["zebra 😡"]

    assert [hook(serve, platform, body).status_code for body in (deletion, post)] == [200, 200]
    (line,) = serve.conversation(conversation)["messages"]
    assert (line["text"], line["deleted"]) == ("", True)
    assert "zebra" not in stored(serve, mode)


def test_the_team_and_the_ticket_channels_are_taken_from_the_settings(serve):
    hook(serve, "slack", payloads.slack(channel="C02HELP", user="U02SAM"))
    assert serve.analysed(f"slack:C02HELP:{payloads.TS}", 1)["messages"][0]["role"] == "agent"


def test_slacks_url_check_is_answered_only_when_signed(serve):
    body = json.dumps({"type": "url_verification", "challenge": "abc"}).encode()
    assert hook(serve, "slack", body).json() == {"challenge": "abc"}
    assert hook(serve, "slack", body, age=600).status_code == 401


def test_the_answers_fit_the_openapi_document(serve, chat):
    serve.send(message(chat, "m1"))
    serve.analysed(chat, 1)
    document = serve.http.get("/openapi.json").json()
    for path in ("/v1/conversations", "/v1/conversations/{id}", "/v1/alerts"):
        schema = document["paths"][path]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        assert "$ref" in schema
        jsonschema.validate(serve.http.get(path.format(id=chat)).json(), {**document, **schema})


def test_probes_answer_and_metrics_and_logs_hold_no_text_or_secret(serve, chat):
    serve.send(message(chat, "m1", "giraffe"))
    serve.wait_for(lambda: delivered(serve.webhook, chat), "the webhook")
    assert [serve.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    metrics = serve.http.get("/metrics").text
    assert "moodwire_deliveries_waiting{" in metrics
    assert not any(
        word in metrics + serve.log for word in ("giraffe", serve.token, payloads.SECRET, "secret-path")
    )
    assert {path.stat().st_mode & 0o077 for path in serve.data_dir.glob("*.sqlite3*")} == {0}


def test_a_kill_loses_no_accepted_message_and_no_undelivered_alert(mode, chat, tmp_path):
    with (
        Endpoint(lambda _: 503) as webhook,
        Serve(tmp_path, webhook_url=webhook.url, token=None, **mode) as serve,
    ):
        serve.send(message(chat, 1))
        serve.wait_for(lambda: delivered(webhook, chat), "a failed delivery")
        serve.send(*(message(chat, number, f"text {number}") for number in range(2, 151)))
        serve.kill()

        serve.start()  # and the token that it made still works
        accepted = []
        webhook.answer = lambda received: accepted.append(json.loads(received.body)["data"]["turn"]) or 200
        lines = serve.analysed(chat, 150)["messages"]
        assert [(line["turn"], line["message_id"]) for line in lines] == [(n, str(n)) for n in range(1, 151)]
        serve.wait_for(lambda: 150 in accepted, "every alert")
        assert accepted == list(range(1, 151))
        assert (serve.data_dir / "token").stat().st_mode & 0o077 == 0

        with serve.stream("/v1/events") as frames:
            assert serve.stop() == 0
            assert all(frame.data["subject"] != chat for frame in frames)  # and it ends without an error


def test_handled_reaches_the_engine_and_ends_the_incident_with_an_alert(serve, chat):
    serve.send(message(chat, "m1"))
    (incident,) = serve.wait_for(lambda: serve.conversation(chat)["incidents"], "an incident")
    assert (
        serve.http.put("/v1/conversation/handled", params={"id": chat, "incident": "other"}).status_code
        == 404
    )
    assert serve.http.put("/v1/conversation/handled", params={"id": chat}).status_code == 204
    assert serve.conversation(chat)["handled"]

    serve.send(message(chat, "m2"))
    serve.wait_for(lambda: len(delivered(serve.webhook, chat)) == 3, "three alerts")
    steps = [json.loads(it.body)["data"]["incident"] for it in delivered(serve.webhook, chat)]
    assert [(it["step"], it["id"] == incident["id"]) for it in steps] == [
        *[("opened", True), ("ended", True), ("opened", False)]
    ]
    assert [it["id"] for it in serve.conversation(chat)["incidents"]] == [steps[2]["id"]]


def test_totals_count_a_retried_conversation_once_with_its_verdict_and_its_handling(serve, chat):
    for _ in range(2):
        serve.send(message(chat, "m1", tags={"team": chat}))
    (alert,) = serve.wait_for(lambda: (serve.conversation(chat) or {}).get("alerts"), "an alert")
    serve.http.put("/v1/alert/correction", params={"id": alert["id"]}, json={"useful": True})
    serve.http.put("/v1/conversation/handled", params={"id": chat})
    serve.wait_for(lambda: len(delivered(serve.webhook, chat)) == 2, "the engine's own `handled`")

    (total,) = serve.http.get(f"/v1/totals?tag=team:{chat}&period=all").json()["totals"]
    assert [total[name] for name in ("conversations", "needed_someone", "incidents", "handled")] == [1] * 4
    assert serve.http.get(f"/v1/rules?tag=team:{chat}").json()["rules"] == [
        {"rule": "any", "alerts": 1, "useful": 1, "not_useful": 0, "share_useful": 1}
    ]


def test_waiting_is_noticed_with_no_further_message_unless_someone_answers(serve, chat):
    def waited(conversation_id):
        return [it for it in serve.conversation(conversation_id)["alerts"] if it["rule"] == "waiting"]

    serve.send(
        message(f"answered-{chat}", 1, "Anyone?"), message(f"answered-{chat}", 2, speaker="sam", role="agent")
    )
    serve.send(message(chat, 1, "Anyone?"))
    assert len(serve.wait_for(lambda: waited(chat), "the wait to be noticed")) == 1
    assert not waited(f"answered-{chat}")


def test_a_sender_who_waits_gets_all_the_events_and_a_repeat_gets_the_same(serve, chat):
    def send():
        messages = [message(chat, "m1", "It is late"), message(chat, "m2", "Sorry", "help", role="assistant")]
        response = serve.http.post("/v1/messages?wait=true", json=messages)
        return response.status_code == 200 and response

    with serve.stream("/v1/events", params={"conversation": chat}) as frames:
        first = serve.wait_for(send, "the events")
        streamed = {frame.data["id"]: frame.data for frame in itertools.islice(frames, 4)}
    events = first.json()["events"]
    assert [(it["type"], it["data"]["role"]) for it in events] == [
        *((kind, "user") for kind in (EMOTION, CAUSE, ALERT)),
        (EMOTION, "bot"),
    ]
    assert {event["id"]: event for event in events} == streamed
    serve.http.put("/v1/conversation/handled", params={"id": chat})
    serve.wait_for(lambda: len(serve.conversation(chat)["alerts"]) == 2, "the alert that ends the incident")
    assert send().content == first.content


def test_what_was_edited_out_is_kept_nowhere(serve, mode):
    chat, post = "telegram:77", {"chat": {"id": 77}, "message_id": 1}
    hook(serve, "telegram", payloads.telegram(text="my password is quokka", **post))
    serve.wait_for(lambda: delivered(serve.webhook, chat), "the alert that quotes it")
    assert "quokka" in stored(serve, mode)

    edit = payloads.telegram("edited_message", text="my password is wrong", edit_date=1767607260, **post)
    assert hook(serve, "telegram", edit).status_code == 200
    (line,) = serve.conversation(chat)["messages"]
    assert (line["text"], line["edited"], line["turn"]) == ("my password is wrong", True, 1)
    serve.wait_for(lambda: "quokka" not in stored(serve, mode), "the old text to go")


def test_a_thread_starts_with_its_first_post_which_pages_nobody_again(serve):
    for post in (
        {},
        {"ts": "1767607260.000200", "thread_ts": payloads.TS, "user": "U03LEE", "text": "Me too"},
    ):
        hook(serve, "slack", payloads.slack(channel="C03THREAD", **post))
    thread = f"slack:C03THREAD:{payloads.TS}"
    assert [it["text"] for it in serve.analysed(thread, 2)["messages"]] == ["You charged me twice!", "Me too"]
    first = serve.wait_for(lambda: delivered(serve.webhook, thread), "the reply's alert")[0]
    assert json.loads(first.body)["data"]["turn"] == 2
