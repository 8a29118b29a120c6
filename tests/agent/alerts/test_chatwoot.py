import pytest
from aiohttp import web
from markdown_it import MarkdownIt

from tests.support.destinations import attempt, context, destination_at, parcel
from tests.support.platforms.chatwoot import TOKEN, Chatwoot


@pytest.fixture
def chatwoot():
    with Chatwoot() as server:
        yield server


async def write(chatwoot, token=TOKEN, fields=(), conversation=Chatwoot.conversation, **alert):
    lent = context("https://mood.example.com")
    destination = destination_at("chatwoot", chatwoot.url + "/", lent, fields, chatwoot_token=token)
    return await attempt(destination, parcel(conversation, **alert))


async def test_an_alert_adds_a_label_the_priority_and_a_private_note_with_the_reason(chatwoot):
    assert await write(chatwoot, text="We will cancel", fields={"label": "At-Risk"}) is None
    [note] = chatwoot.messages
    assert (chatwoot.labels, chatwoot.priority, note["private"]) == (["vip", "at-risk"], "urgent", True)
    assert "Critical: ana shows anger." in note["content"]
    assert "ana: “We will cancel”" in note["content"]
    assert "(https://mood.example.com/#conversation=chatwoot%3A1%3A42)" in note["content"]


@pytest.mark.parametrize(
    ("before", "severity", "after"),
    [("low", "warning", "high"), ("urgent", "warning", "urgent"), ("high", "critical", "urgent")],
)
async def test_the_priority_is_raised_and_never_lowered(chatwoot, before, severity, after):
    chatwoot.priority = before
    await write(chatwoot, severity=severity)
    assert chatwoot.priority == after


async def test_good_news_is_only_a_note(chatwoot):
    await write(chatwoot, severity="info")
    assert (chatwoot.labels, chatwoot.priority, len(chatwoot.messages)) == (["vip"], None, 1)


async def test_failures_at_any_step_leave_one_label_and_one_note(chatwoot):
    limit = web.Response(status=429, headers={"Retry-After": "7"})
    chatwoot.failures = {"GET /labels": [limit], "POST /toggle_priority": [web.Response(status=502)]}
    chatwoot.answers_to_lose = 1
    failures = [await write(chatwoot) for _ in range(4)]
    assert [it and (it.status, it.retry_after) for it in failures] == [(429, 7), (502, 0), (0, 0), None]
    assert (chatwoot.labels, len(chatwoot.messages)) == (["vip", "moodwire"], 1)


async def test_labels_that_cannot_be_read_are_not_replaced(chatwoot):
    chatwoot.failures = {"GET /labels": [web.Response(text="<html>Sign in</html>")]}
    assert "not Chatwoot's" in str(await write(chatwoot))
    assert chatwoot.labels == ["vip"]


async def test_a_wrong_token_is_told_from_a_conversation_that_is_gone(chatwoot):
    refused, gone = (
        await write(chatwoot, token="a-wrong-one"),
        await write(chatwoot, conversation="chatwoot:1:7"),
    )
    assert "MOODWIRE_CHATWOOT_TOKEN" in str(refused)
    assert "a-wrong-one" not in str(refused)
    assert gone.status == 422  # which holds back no other conversation


async def test_a_customers_words_are_no_markup_template_or_mention_in_the_note(chatwoot):
    words = "{{contact.email}} {% raw %} [@Sam](mention://user/1/Sam) ![a](https://x.example) <b>*c*\n# `d`"
    await write(chatwoot, text=words, speaker="# ana")
    note = chatwoot.messages[0]["content"]
    assert not any(markup in note for markup in ("{{", "{%", "mention://"))
    quote = [token for token in MarkdownIt().parse(note) if token.type == "inline"][1]
    assert [child.content for child in quote.children] == [f"— # ana: “{' '.join(words.split())}”"]
