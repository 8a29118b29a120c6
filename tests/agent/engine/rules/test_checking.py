import pytest

from agent.engine.rules import Rule, RuleSet
from agent.engine.rules.conditions import Conditions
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


@pytest.mark.parametrize(("per", "alerts"), [("conversation", 1), ("speaker", 2)])
def test_a_cooldown_covers_the_conversation_or_one_speaker(per, alerts):
    chat = chat_with(**ANGRY, cooldown_per=per)
    assert sum(len(chat.fired(name, anger=0.9)) for name in ("ana", "bo", "ana", "bo")) == alerts


def test_a_rule_repeats_itself_after_its_cooldown_within_the_same_incident():
    chat = chat_with(**ANGRY)
    (first,), quiet, (again,) = (chat.say(anger=0.9, at=minute(m)) for m in (0, 59, 60))
    assert (quiet, again.incident.step, again.incident.id) == ([], "repeated", first.incident.id)


def test_rules_that_match_together_give_an_alert_each_unless_they_share_a_group():
    for group, fired in ((None, ["grave", "r"]), ("g", ["grave"])):
        grave = Rule(name="grave", severity="critical", group=group, **ANGRY)
        assert chat_with(grave, **ANGRY, group=group).fired(anger=0.9) == fired


def test_any_one_signal_must_reach_the_threshold_by_itself():
    chat = chat_with(signals=("legal", "leaving"), signal_threshold=0.7)
    assert [chat.fired(legal=0.6, leaving=0.6), chat.fired(leaving=0.7)] == [[], ["r"]]


def test_risk_has_bounds_and_only_users_have_it():
    chat = chat_with(min_risk=0.3, max_risk=0.6, roles=("user", "agent"), cooldown=NONE)
    assert [bool(chat.fired(risk=risk)) for risk in (0.2, 0.3, 0.6, 0.7)] == [False, True, True, False]
    assert not chat.fired(role="agent", risk=0.5)


@pytest.mark.parametrize(
    ("phrase", "text", "matches"),
    [
        ("sue", "I will SUE!", True),
        ("sue", "an issue with the suede", False),
        ("money back", "my money\n  back", True),
        ("can't pay", "I can’t pay", True),
        ("c++", "in C++, sadly", True),
        ("a.c", "abc", False),
        ("환불", "환불해 주세요", True),
        ("退款", "我要退款了", True),
        ("VIP", "私はＶＩＰです", True),
        ("straße", "STRASSE 5", True),
        ("суд", "посуда", False),
    ],
)
def test_a_phrase_matches_as_whole_words_however_it_is_typed(phrase, text, matches):
    assert bool(chat_with(phrases=(phrase,)).fired(text=text)) == matches


def test_unanswered_counts_a_persons_messages_since_an_agent_wrote():
    chat = chat_with(unanswered=3)
    for speaker, role in [("ana", "user")] * 2 + [("sam", "agent"), ("ana", "user"), ("bo", "user")]:
        assert not chat.fired(speaker, role=role)
    chat.say("helper", role="bot")
    assert not chat.fired("ana")
    assert chat.say("ana")[0].summary == "ana has had no answer to 3 messages."


def test_a_rule_sees_the_conversations_latest_tags():
    chat = chat_with(tags={"team": ("billing", "sales"), "labels": "vip"}, cooldown=NONE)
    assert not chat.fired(fields={"tags": {"team": "Billing"}})
    assert chat.fired(fields={"tags": {"labels": "late, VIP"}}) and chat.fired()
    assert not chat.fired(fields={"tags": {"team": ""}})


def test_a_topic_matches_from_one_half():
    chat = chat_with(topics=("outage",))
    assert not chat.fired(topics={"outage": 0.49, "price": 0.9})
    (alert,) = chat.say(topics={"outage": 0.5, "price": 0.1})
    assert (alert.summary, alert.topics) == ("ana brings up outage.", ("outage",))


def test_speakers_counts_different_people_and_each_crowd_once():
    chat = chat_with(signals=("urgent",), speakers=3)
    alerts = [chat.say(name, urgent=0.9) for name in "aabcdef"]
    assert [len(each) for each in alerts] == [0, 0, 0, 1, 0, 0, 1]
    assert alerts[3][0].summary == "c reports something urgent, like 2 others."


def test_any_of_needs_one_alternative_and_unless_forbids_each():
    either = (Conditions(signals=("legal",)), Conditions(min_risk=0.5))
    chat = chat_with(any_of=either, unless=(Conditions(signals=("resolved",)),), cooldown=NONE)
    readings = [{}, {"legal": 0.9}, {"risk": 0.6}, {"risk": 0.6, "resolved": 0.9}]
    assert [bool(chat.fired(**each)) for each in readings] == [False, True, True, False]


def test_a_calm_channel_of_any_size_keeps_next_to_no_state():
    chat = Chat()
    for n in range(300):
        chat.say(f"person {n % 60}", at=minute(n), risk=0.1)
    assert len(chat.state.rules) < 50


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
