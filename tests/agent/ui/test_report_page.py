import json
import re
from collections import Counter
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from agent.engine.rules import load_rules
from tests.support.browser import HOSTILE, PHONE, sticks_out
from tests.support.processes import run_moodwire
from tests.support.readings import LABELS
from tests.support.recordings import START, Chats, many, write_report


@pytest.fixture
def report(visitor, tmp_path):
    def open_report(outcomes, place="", settings=None, **about):
        path = write_report(tmp_path / "report.html", outcomes, **about)
        page = visitor(**settings or {}).open(path.as_uri() + place)
        page.wait_for_selector("footer", state="attached")
        return page

    return open_report


def week():
    say, day = Chats().say, lambda number: START + timedelta(days=number)
    return [
        say("thanks", "All good, thanks", "joy", speaker="tom", at=day(0)),
        say("sour", "It never came", "sadness", speaker="dana", cause="delivery", at=day(0)),
        say("mended", "Charged twice", "anger", cause="billing", alert="warning", at=day(0)),
        say("lost", "Hello", speaker="eve", at=day(3)),
        say("lost", "One moment", speaker="max", role="agent", at=day(3)),
        say("lost", "My invoice is wrong", "anger", speaker="eve", cause="billing", at=day(3)),
        say("lost", "I am leaving", "anger", speaker="eve", cause="billing", alert="critical", at=day(3)),
        say("mended", "That helps", "joy", at=day(6)),
        say("mended", "Thank you", "joy", alert="info", at=day(6)),
        say("plain", "What are your hours?", speaker="kim", at=day(6)),
    ]


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def texts(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def trend_rows(page):
    card(page, "Trend").get_by_text("Show as a table").click()
    return texts(card(page, "Trend").locator("tbody tr"))


def test_the_overview_counts_the_users_messages(report):
    page = report(week(), notes=["Skipped 2 pictures."])
    assert texts(page.locator(".headline")) == [
        "Conversations 5 10 messages",
        "Raised an alert 40% 2 conversations",
        "Ended unhappy 40% 2 conversations",
        "Turned around 20% 1 conversation",
    ]
    emotions = texts(card(page, "Emotions").locator(".share"))
    assert emotions == ["Joy 33% 3", "Anger 33% 3", "Neutral 22% 2", "Sadness 11% 1"]
    assert texts(card(page, "Causes").locator(".share")) == ["Billing 75% 3", "Delivery 25% 1"]
    assert texts(card(page, "Went worst").locator(".id")) == ["lost", "mended", "sour"]
    assert trend_rows(page) == ["5 Jan 2026 3 67% 33%", "8 Jan 2026 3 67% 0%", "11 Jan 2026 3 0% 67%"]
    expect(page.locator("footer")).to_contain_text("Skipped 2 pictures.")


def test_each_rule_leads_to_the_conversations_it_fired_on(report):
    page = report(week(), rules=load_rules(None, LABELS))
    rows = texts(card(page, "Rules").locator("tbody tr"))
    assert "Critical critical-rule 1 20.0 1" in rows
    assert "Warning upset 0 0.0 0" in rows
    page.get_by_role("link", name="warning-rule").click()
    expect(page.locator(".queue-list .id")).to_have_text(["mended"])
    expect(page.locator(".message[aria-current]")).to_contain_text("Charged twice")
    page.go_back()
    expect(card(page, "Rules")).to_be_visible()


def test_a_transcript_has_its_plot_its_alerts_and_its_evidence(report):
    page = report(week())
    card(page, "Went worst").get_by_role("link").first.click()
    expect(page.locator(".message .chip-label")).to_have_text(["Neutral", "Neutral", "Anger", "Anger"])
    expect(page.locator(".plot > svg")).to_have_attribute("aria-label", re.compile("eve from 0.00 to −0.80"))
    assert [curve.locator(".spot").count() for curve in page.locator(".curve").all()] == [1, 3]
    expect(page.locator(".raised")).to_contain_text("eve shows anger.")
    expect(page.locator(".verdict")).to_contain_text("Billing")
    expect(page.locator(".evidence .text")).to_have_text(["My invoice is wrong", "I am leaving"])

    page.locator(".why").first.click()
    expect(page.locator(".evidence .text")).to_have_text(["One moment", "My invoice is wrong"])
    page.locator(".spot").nth(1).click()
    expect(page.locator(".message[aria-current] .text")).to_have_text("Hello")


def test_times_are_those_of_the_export_wherever_it_is_read(report):
    seoul = datetime.fromisoformat("2026-03-01T23:30:00+09:00")
    page = report([Chats().say("c1", "Hi", at=seoul)], "#view=list", {"timezone_id": "America/Los_Angeles"})
    expect(page.locator(".message")).to_contain_text(re.compile("1 Mar 2026.*23:30"))


def test_without_times_the_trend_follows_the_stages_of_a_conversation(report):
    chats = Chats()
    page = report([chats.say("c1", "...", emotion) for emotion in ("anger", "neutral", "joy")])
    assert trend_rows(page) == ["Start 1 100% 0%", "Middle 1 0% 0%", "End 1 0% 100%"]


def test_times_from_the_first_year_to_the_last_still_give_a_trend(report):
    chats = Chats()
    page = report([chats.say("c1", "...", at=START.replace(year=year)) for year in (1, 2026, 9999)])
    assert len(trend_rows(page)) == 3


def test_one_group_chat_is_summed_up_by_message_and_by_person(report):
    say = Chats().say
    page = report(
        [say("us", "Grr", "anger", cause="family"), say("us", "Hm"), say("us", "Yay", "joy", speaker="bo")]
    )
    assert texts(page.locator(".headline"))[1] == "Unhappy 33% 1 of 3 messages"
    assert texts(card(page, "People").locator("tbody tr")) == ["ana 2 50% 0% Family", "bo 1 0% 100% –"]


def test_a_group_has_not_turned_around_because_someone_else_is_pleased(report):
    say = Chats().say
    page = report(
        [say("us", "Grr", "anger", alert="warning"), *(say("us", "Yay", "joy", speaker="bo") for _ in "12")]
    )
    page.get_by_role("link", name="Conversations", exact=True).click()
    assert texts(page.locator("#filter > option"))[2:] == ["Ended unhappy (1)", "Turned around (0)"]


def test_the_worst_moments_of_one_chat_lead_to_their_messages(report):
    say = Chats().say
    moments = [("Sad", "sadness", "warning"), ("Cross", "anger", "warning"), ("Scared", "fear", "critical")]
    page = report([say("us", text, emotion, alert=severity) for text, emotion, severity in moments])
    assert texts(card(page, "Worst moments").locator(".preview")) == ["Scared", "Cross", "Sad"]
    card(page, "Worst moments").get_by_role("link", name="Cross").click()
    expect(page.locator(".message[aria-current] .text")).to_have_text("Cross")


def test_another_bundles_labels_are_shown_as_they_are(report):
    chats = Chats({"constructor": -1, "very_proud": 1, "기쁨": 0.5})
    page = report(
        [chats.say("c1", "...", label, cause=None) for label in ("constructor", "very_proud", "기쁨")]
    )
    chips = card(page, "Emotions").locator(".chip")
    assert texts(chips) == ["Constructor", "Very proud", "기쁨"]
    assert len(set(chips.evaluate_all("all => all.map(it => getComputedStyle(it).color)"))) == 3
    expect(card(page, "Causes")).to_have_count(0)
    page.get_by_role("link", name="Conversations", exact=True).click()
    expect(page.locator(".message")).to_have_count(3)
    expect(page.locator(".cause")).to_be_hidden()


def test_a_recording_without_users_or_without_messages_still_gives_a_page(report):
    agents = report([Chats().say("c1", "Hello", "joy", role="agent")])
    assert texts(card(agents, "Emotions").locator(".share")) == ["Joy 100% 1"]
    expect(report([]).get_by_text("There are no messages in this recording.")).to_be_visible()


def test_markup_in_texts_names_ids_and_labels_stays_text(report):
    chats = Chats(dict.fromkeys(HOSTILE, -1))
    said = [chats.say(it, it, it, speaker=it, cause=it, alert="critical") for it in HOSTILE]
    page = report(said, "#view=list", sources=[f"</title>{HOSTILE[1]}", *HOSTILE], notes=HOSTILE)
    for row, hostile in zip(page.locator(".queue-list .summary").all(), HOSTILE, strict=True):
        row.click()
        for place in (".title h2", ".title .id", ".text", ".byline .name", ".legend bdi", ".quotes bdi"):
            expect(page.locator(place)).to_have_text(hostile)
    assert page.title().startswith("</title></script>")
    assert page.evaluate("window.ran") is None
    assert page.locator("main img, main script, [onload]").count() == 0


def test_the_page_asks_for_nothing_and_its_policy_refuses_other_scripts(visitor, tmp_path):
    path = write_report(tmp_path / "report.html", week())
    path.write_text(path.read_text("utf-8").replace("<main>", "<main><script>window.ran=1</script>"), "utf-8")
    reader = visitor()
    page = reader.open(path.as_uri())
    expect(card(page, "Emotions")).to_be_visible()
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in reader.faults.pop()
    assert [url for url in reader.requests if not url.startswith("data:")] == [path.as_uri()]


def test_it_can_be_read_by_keyboard(report):
    page = report(week())
    page.keyboard.press("/")
    page.keyboard.type("INVOICE")
    expect(page.locator(".queue-list .id")).to_have_text(["lost"])
    expect(page.locator("mark")).to_have_text("invoice")
    page.get_by_role("searchbox").clear()
    for key in ("Tab", "Tab", "Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".title .id")).to_have_text("mended")
    expect(page.get_by_role("group", name="Transcript")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_be_focused()


@pytest.mark.parametrize("others", [0, 5])
def test_it_fits_a_phone_whatever_the_length_of_names(report, others):
    long, chats = "W" * 250, Chats()
    said = [
        chats.say(long, long * 20, "anger", speaker=long, cause=long, alert="critical"),
        chats.say(long, "Hi"),
    ]
    page = report([*said, *many(others, 1)], settings=PHONE, sources=[long], notes=[long])
    assert sticks_out(page) == []
    page.get_by_role("link", name="Conversations", exact=True).tap()
    expect(page.locator(".conversation")).to_be_hidden()
    assert sticks_out(page) == []
    page.locator(".queue-list .summary").first.tap()
    page.get_by_role("button", name="Show all").tap()
    expect(page.locator(".text").first).to_have_text(long * 20)
    assert sticks_out(page) == []
    page.get_by_role("button", name="Back").tap()
    expect(page.get_by_role("listbox")).to_be_visible()


def test_it_follows_the_systems_dark_look_until_told_otherwise(report):
    page = report(week(), settings={"color_scheme": "dark"})
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 17, 22)")
    page.get_by_role("button", name="Switch to the light look").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(243, 244, 247)")


@pytest.mark.parametrize("per_conversation", [10, 100_000])
def test_any_of_100_000_messages_can_be_reached_while_the_page_stays_small(report, per_conversation):
    page = report(many(100_000, per_conversation))
    expect(page.locator(".headline").first).to_contain_text("100,000")
    page.keyboard.press("/")
    page.get_by_role("searchbox").fill("message 87654,")
    expect(page.locator(".message[aria-current]")).to_contain_text("This is message 87654,")
    expect(page.locator(".message[aria-current]")).to_be_in_viewport()
    page.get_by_role("searchbox").clear()
    expect(page.locator("mark")).to_have_count(0)
    assert page.locator("*").count() < 6000


def test_a_long_conversation_is_read_by_stretches_and_by_alerts(report):
    page = report(many(3000, 3000), "#view=list")
    current = page.locator(".message[aria-current]")
    expect(current).to_contain_text("message 999,")
    page.get_by_role("button", name="949 earlier messages").click()
    expect(page.locator(".message").first).to_contain_text("message 849,")
    page.get_by_role("button", name="Next alert").click()
    expect(current).to_contain_text("message 1999,")
    expect(page.locator(".curve")).to_have_count(6)
    page.get_by_role("combobox", name="Another speaker").select_option(label="person-8")
    expect(page.locator(".curve:not([data-faded]) title").first).to_contain_text("person-8")


def test_replay_reports_what_its_events_say(visitor, tiny_bundle, tmp_path):
    path = tmp_path / "report.html"
    replay = run_moodwire("replay", "--sample", "--json", "--no-cache", "--report", path, model=tiny_bundle)
    assert replay.returncode == 0, replay.stderr
    events = [json.loads(line) for line in replay.stdout.splitlines()]
    found = [event["data"] for event in events if event["type"] == "moodwire.emotion.v1"]
    expected = Counter(data["emotion"].capitalize() for data in found if data["role"] == "user")

    shares = card(visitor().open(path.as_uri()), "Emotions").locator(".share")
    expect(shares).to_have_count(len(expected))
    assert {name: int(count) for name, _, count in map(str.split, texts(shares))} == expected
