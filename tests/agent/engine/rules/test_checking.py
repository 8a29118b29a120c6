import pytest

from agent.engine.rules import Rule, RuleSet
from agent.engine.rules.loading import MAX_RULES
from agent.engine.rules.rule import Seconds
from tests.support.readings import START, Chat, chat_with, minute

NONE = Seconds(0)
ANGRY = {"emotions": ("anger",), "threshold": 0.6}


def test_the_listed_emotions_are_added_up_against_the_threshold():
    chat = chat_with(emotions=("anger", "disgust"), threshold=0.8, cooldown=NONE)
    assert not chat.fired(anger=0.7, sadness=0.2)
    assert chat.fired(anger=0.7, disgust=0.1)


def test_n_of_the_last_m_counts_one_speakers_messages_only():
    chat = chat_with(**ANGRY, count=2, of_last=3)
    assert not chat.fired("ana", anger=0.9)
    assert not chat.fired("bo", anger=0.9)
    for _ in range(30):
        chat.say("cy")
    assert not chat.fired("ana")
    assert chat.fired("ana", anger=0.9)


def test_a_match_outside_the_last_m_does_not_count():
    chat = chat_with(**ANGRY, count=2, of_last=3)
    assert [chat.fired(anger=score) for score in (0.9, 0, 0, 0.9)] == [[]] * 4


def test_within_leaves_out_matches_from_long_ago():
    chat = chat_with(**ANGRY, count=2, within=Seconds(3600))
    assert [chat.fired(anger=0.9, at=minute(m)) for m in (0, 61, 62)] == [[], [], ["r"]]


def test_a_drop_in_valence_needs_an_earlier_and_better_mood():
    chat = chat_with(valence_drop=1.0, cooldown=NONE)
    assert not chat.fired("bo", anger=1.0)
    chat.say("ana", joy=0.8)
    assert not chat.fired("ana")
    (alert,) = chat.say("ana", anger=1.0)
    assert alert.summary == "ana fell in mood from +0.4 to -1.0."


def test_a_cause_rule_names_its_cause():
    chat = chat_with(causes=("billing", "delivery"))
    assert not chat.fired(cause="health")
    (alert,) = chat.say(cause="delivery")
    assert (alert.cause, alert.summary) == ("delivery", "ana wrote about a delivery.")


def test_a_rule_watches_users_unless_it_names_other_roles():
    assert not chat_with(**ANGRY).fired(role="agent", anger=1.0)
    chat = chat_with(**ANGRY, roles=("agent",))
    assert not chat.fired(anger=1.0)
    assert chat.say("sam", role="agent", anger=1.0)[0].summary == "sam (agent) sounds angry."


def test_recovery_fires_once_and_only_for_the_speaker_who_was_upset():
    better = Rule(name="better", recovery_from=("r",), min_valence=0.3, count=2, of_last=4, cooldown=NONE)
    chat = chat_with(better, **ANGRY)
    assert [chat.fired(joy=0.9) for _ in range(2)] == [[], []]
    assert chat.fired(anger=0.9) == ["r"]
    assert [chat.fired("bo", joy=0.9) for _ in range(2)] == [[], []]
    assert [chat.fired(joy=0.9) for _ in range(4)] == [[], ["better"], [], []]


def test_the_cooldown_runs_on_the_messages_own_times():
    chat = chat_with(**ANGRY, cooldown=Seconds(1800))
    fired = [bool(chat.fired(anger=0.9, at=minute(m))) for m in (0, 1, -2, 29, 30, 31)]
    assert fired == [True, False, False, False, True, False]


def test_a_message_without_a_time_counts_as_thirty_seconds():
    chat = chat_with(**ANGRY, cooldown=Seconds(300))
    assert [turn for turn in range(25) if chat.fired(anger=0.9)] == [0, 10, 20]


def test_a_first_timestamp_does_not_end_a_cooldown_that_began_without_one():
    chat = chat_with(**ANGRY)
    assert [chat.fired(anger=0.9, at=at) for at in (None, START)] == [["r"], []]


def test_one_message_from_the_far_future_does_not_silence_a_rule():
    chat = chat_with(**ANGRY)
    assert chat.fired(anger=0.9, at=START.replace(year=2999))
    assert [chat.fired(anger=0.9, at=minute(m)) for m in (0, 30, 60)] == [[], [], ["r"]]


@pytest.mark.parametrize(("per", "alerts"), [("conversation", 1), ("speaker", 2)])
def test_a_cooldown_covers_the_conversation_or_one_speaker(per, alerts):
    chat = chat_with(**ANGRY, cooldown_per=per)
    assert sum(len(chat.fired(name, anger=0.9)) for name in ("ana", "bo", "ana", "bo")) == alerts


def test_an_alert_is_a_sentence_with_masked_quotes():
    chat = chat_with(**ANGRY, count=2, of_last=3, advice="Call them.")
    chat.say(text="Card 4111 1111 1111 1111 was charged twice", anger=0.9)
    chat.say(text="Hello?")
    (alert,) = chat.say(text="Write to ana@example.com\nNOW", anger=0.9, cause="billing")
    assert alert.summary == "ana sounds angry in 2 of their last 3 messages, over billing. Call them."
    quotes = [(quote.message_id, quote.quote) for quote in alert.evidence]
    assert quotes == [("m3", "Write to [email] NOW"), ("m1", "Card [card] was charged twice")]


def test_a_quote_is_masked_before_it_is_shortened():
    (alert,) = chat_with(**ANGRY).say(text="x" * 152 + " 4111 1111 1111 1111 " + "y" * 50, anger=0.9)
    assert "41" not in alert.evidence[0].quote and len(alert.evidence[0].quote) == 160


def test_masking_can_be_turned_off():
    chat = Chat(RuleSet([Rule(name="r", **ANGRY)], mask_quotes=False))
    assert chat.say(text="ana@example.com", anger=0.9)[0].evidence[0].quote == "ana@example.com"


def test_an_edited_rules_file_keeps_cooldowns_and_the_matches_of_unchanged_rules():
    twice, once = Rule(name="twice", **ANGRY, count=2), Rule(name="once", **ANGRY)
    chat = Chat(RuleSet([twice, once]))
    assert chat.fired(anger=0.9) == ["once"]
    chat.rules = RuleSet([Rule(name="sad", emotions=("sadness",), threshold=0.1, count=2), once, twice])
    assert chat.fired(anger=0.8, sadness=0.2) == ["twice"]


def test_the_state_stays_under_15_kb_with_the_most_rules_and_any_number_of_speakers():
    busy = [Rule(name=f"{n:064}", **ANGRY, cooldown_per="speaker") for n in range(MAX_RULES - 1)]
    chat = chat_with(*busy, **ANGRY, cooldown=Seconds(10**9))
    chat.state.turn = 2**33
    far = START.replace(year=9000)
    fired = [rule for n in range(220) for rule in chat.fired(f"{n:0256}", anger=0.9, at=far)]
    assert len(chat.state.rules) < 15_000
    assert fired.count("r") == 220


def test_state_written_by_the_first_release_still_opens():
    chat = chat_with(Rule(name="once", **ANGRY), **ANGRY, count=2)
    chat.state.turn, chat.state.rules = (
        1,
        bytes.fromhex(
            "940192cfff081e56ceb80c7fcfff081e56ceb80c7f919501ce695b8ba0cf4da6d85d01"
            "41f975d1dcd803919501ce695b8ba0cf4da6d85d0141f975cf98168eb2728e8c6dc2"
        ),
    )
    assert chat.fired(anger=0.9, at=minute(1)) == ["r"]
