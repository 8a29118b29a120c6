import pytest

from agent.engine.controls import Edit
from agent.engine.excerpts import KEPT_BYTES
from agent.engine.rules import Rule, RuleSet
from tests.support.readings import Chat, chat_with

ANGRY = {"emotions": ("anger",)}
FILLER = "The box held the top, four legs and a leaflet. "


def summary(chat, *arguments, **keywords):
    (alert,) = chat.say(*arguments, **keywords)
    return alert.summary


def quote(chat, text, **keywords):
    return chat.say(text=text, **keywords)[0].evidence[0].quote


@pytest.mark.parametrize(
    ("reading", "sentence"),
    [
        ({"leaving": 0.9, "risk": 0.9, "cause": "product_fault"}, "Priya may leave, over a product fault."),
        ({"leaving": 0.9, "urgent": 0.9}, "Priya reports something urgent and may leave."),
        ({"struggling": 0.9, "risk": 0.6}, "Priya has a problem that is not getting solved."),
        ({"anger": 0.9, "risk": 0.6, "cause": "billing"}, "Priya sounds angry, over billing."),
    ],
)
def test_an_alert_leads_with_what_happened(reading, sentence):
    assert summary(Chat(), "Priya", **reading) == sentence


def test_a_doubtful_cause_is_named_nowhere():
    (alert,) = Chat().say(leaving=0.9, cause="billing", sure=0.5)
    assert (alert.summary, alert.cause) == ("ana may leave.", None)


def test_an_emotion_is_named_only_if_the_messages_had_it():
    several = {"emotions": ("anger", "sadness"), "threshold": 0.4}
    (alert,) = chat_with(**several).say(anger=0.25, sadness=0.2)
    assert (alert.summary, alert.emotion) == ("ana sounds unhappy.", "neutral")
    chat = chat_with(**several, count=2)
    chat.say(sadness=0.9)
    assert summary(chat, anger=0.9) == "ana sounds unhappy in 2 messages in a row."


def test_merged_rules_of_one_group_speak_once():
    rules = [Rule(name="a", group="g", **ANGRY), Rule(name="b", group="g", max_valence=0)]
    assert summary(Chat(RuleSet(rules, merge_alerts=True)), anger=0.9) == "ana sounds angry."


def test_a_loop_quotes_what_the_bot_keeps_saying():
    chat = chat_with(bot_repeats=1)
    for _ in range(2):
        chat.say(), chat.say("helper", "Say again?", "bot")
    assert [each.quote for each in chat.say(text="A refund")[0].evidence] == ["A refund", "Say again?"]


def test_a_rule_may_say_it_in_its_own_words():
    assert summary(chat_with(phrases=("refund",), says="wants money"), text="Refund!") == "ana wants money."


@pytest.mark.parametrize("name", ["דנה 2", "محمد (Ali)", "\u202eדנה\u2069"])
def test_a_right_to_left_name_is_isolated_from_its_sentence(name):
    bare = name.strip("\u202e\u2069")
    assert summary(Chat(), name, leaving=0.9) == f"\u200e\u2068{bare}\u2069 may leave."


def test_an_alert_quotes_its_messages_masked():
    chat = chat_with(**ANGRY, count=2, of_last=3, advice="Call them.")
    chat.say(text="Card 4111 1111 1111 1111 was charged twice", anger=0.9)
    chat.say(text="Hello?")
    (alert,) = chat.say(text="Write to ana@example.com\nNOW", anger=0.9, cause="billing")
    assert alert.summary == "ana sounds angry in 2 of their last 3 messages, over billing. Call them."
    quotes = [(each.message_id, each.quote) for each in alert.evidence]
    assert quotes == [("m3", "Write to [email] NOW"), ("m1", "Card [card] was charged twice")]


@pytest.mark.parametrize("padding", range(130, 160, 4))
def test_no_cut_leaves_half_of_a_card_number(padding):
    card, filler = " 4111 1111 1111 1111 ", "x" * padding
    assert "11" not in quote(chat_with(**ANGRY), filler + card + "y" * 50, anger=0.9)
    assert "11" not in quote(chat_with(**ANGRY), filler + card + filler[90:] + " furious", anger=0.9)


@pytest.mark.parametrize("secret", ["4111 1111 1111 1111", "ana.lima@example.com"])
def test_no_half_of_a_number_or_an_address_is_kept_for_a_later_quote(secret):
    for padding in range(590, 640):
        chat = Chat()
        chat.say(text=f"{'x' * padding} to {secret} or else")
        kept = chat.state.recent[-1].text
        assert len(kept.encode()) <= KEPT_BYTES and (secret in kept or secret[:3] not in kept)


def test_masking_can_be_turned_off():
    chat = Chat(RuleSet([Rule(name="r", **ANGRY)], mask_quotes=False))
    assert quote(chat, "ana@example.com", anger=0.9) == "ana@example.com"


@pytest.mark.parametrize("sentences", [4, 400])
@pytest.mark.parametrize("filler", [FILLER, FILLER.replace(".", "")], ids=["sentences", "no full stops"])
def test_a_long_message_is_quoted_where_it_matters(sentences, filler):
    def around(part):
        return f"Hello! {filler * sentences}{part} {filler * sentences}"

    assert "we will cancel" in quote(Chat(), around("Then we will cancel."), leaving=0.9)
    assert "Blue Heron" in quote(chat_with(phrases=("blue heron",)), around("See Blue  Heron."))
    twice = chat_with(**ANGRY, count=2)
    twice.say(text=around("I am furious."), anger=0.9)
    assert "I am furious" in twice.say(anger=0.9)[0].evidence[1].quote


def test_the_models_focus_chooses_the_quote_in_any_language():
    before, part = FILLER * 30, "Это просто безобразие, верните деньги."
    quoted = quote(
        chat_with(**ANGRY), f"{before}{part} {before}", anger=0.9, focus=(len(before), len(before + part))
    )
    assert quoted.startswith(f"…{part}")


def test_a_quoted_thread_and_a_signature_are_neither_quoted_nor_searched():
    mail = "It broke again.\n\nKind regards,\nIda Berg\n\nOn 3 Jan 2026, Sam wrote:\n> We can offer a refund."
    assert quote(chat_with(**ANGRY), mail, anger=0.9) == "It broke again."
    assert not chat_with(phrases=("refund",)).say(text=mail)


def test_an_edit_replaces_what_is_quoted_and_an_erased_text_stays_erased():
    chat = chat_with(**ANGRY, count=3)
    chat.say(text="my password is hunter2", anger=0.9), chat.say(text="gone", anger=0.9)
    for number, (message_id, text) in enumerate([("m1", "never mind"), ("m2", ""), ("m2", "back")]):
        chat.obey(Edit("c", str(number), message_id, text))
    assert [each.quote for each in chat.say(text="now", anger=0.9)[0].evidence] == ["now", "never mind"]


@pytest.mark.parametrize("unit", ["A'", "A", ".", ". ", " ", "\n", "a.", "!", "\u0301\u0316", "clos", "1 "])
def test_the_longest_text_gets_its_alert_whatever_it_repeats(unit):
    chat = chat_with(phrases=("a a a b", "the end"))
    assert "the end" in quote(chat, f"x{unit * (99_000 // len(unit))} the end")
