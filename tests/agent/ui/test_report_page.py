import io
import json
import re
from collections import Counter
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from agent.engine.rules import Rule, RuleSet
from tests.support.browser import HOSTILE, PHONE, sticks_out
from tests.support.pages import card, current, listed, opened, show_list, texts
from tests.support.processes import run_moodwire
from tests.support.recordings import START, Chats, many, write_report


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


def trend_rows(page):
    card(page, "Trend").get_by_text("Show as a table").click()
    return texts(card(page, "Trend").locator("tbody tr"))


def test_the_overview_counts_the_users_messages(report):
    page = report(week(), notes=["Skipped 2 pictures."])
    assert texts(page.locator(".headline")) == [
        "Conversations 5 10 messages",
        "Needed someone 40% 2 with a warning or a critical alert",
        "Ended unhappy 40% 2 by a user’s last two messages",
        "Turned around 20% 1 needed someone, and ended well",
    ]
    emotions = texts(card(page, "Emotions").locator(".share"))
    assert emotions == ["Joy 33% 3", "Anger 33% 3", "Neutral 22% 2", "Sadness 11% 1"]
    assert texts(card(page, "What made people unhappy").locator(".share")) == [
        "Billing 75% 3",
        "Delivery 25% 1",
    ]
    assert texts(card(page, "Who needed someone").locator(".id")) == ["lost", "mended"]
    assert trend_rows(page) == ["5 Jan 2026 3 67% 33%", "8 Jan 2026 3 67% 0%", "11 Jan 2026 3 0% 67%"]
    expect(page.locator("footer")).to_contain_text("Skipped 2 pictures.")


def test_each_rule_leads_to_the_conversations_it_fired_on(report):
    rules = [Rule(name="critical-rule", severity="critical"), Rule(name="warning-rule"), Rule(name="upset")]
    page = report(week(), rules=RuleSet(rules))
    rows = texts(card(page, "Rules").locator("tbody tr"))
    assert "Critical critical-rule 1 20.0 1" in rows
    expect(card(page, "Rules")).to_contain_text("Never fired: upset.")
    page.get_by_role("link", name="warning-rule").click()
    expect(page.locator(".queue-list .id")).to_have_text(["mended"])
    expect(page.locator(".message[aria-current]")).to_contain_text("Charged twice")
    page.go_back()
    expect(card(page, "Rules")).to_be_visible()


def test_a_transcript_has_its_plot_its_alerts_and_its_evidence(report):
    page = report(week())
    card(page, "Who needed someone").get_by_role("link").first.click()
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
    assert texts(page.locator(".headline"))[2] == "Unhappy 33% 1 of 3 messages"
    assert texts(card(page, "People").locator("tbody tr")) == ["ana 2 50% 0% Family", "bo 1 0% 100% –"]


def test_a_group_has_not_turned_around_because_someone_else_is_pleased(report):
    say = Chats().say
    page = report(
        [say("us", "Grr", "anger", alert="warning"), *(say("us", "Yay", "joy", speaker="bo") for _ in "12")]
    )
    show_list(page)
    assert texts(page.locator("#filter > option"))[2:] == ["Ended unhappy (1)", "Turned around (0)"]


def test_the_worst_moments_of_one_chat_lead_to_their_messages(report):
    say = Chats().say
    moments = [("Sad", "sadness", "warning"), ("Cross", "anger", "warning"), ("Scared", "fear", "critical")]
    page = report([say("us", text, emotion, alert=severity) for text, emotion, severity in moments])
    assert texts(card(page, "Worst moments").locator(".preview")) == ["Cross", "Scared", "Sad"]
    card(page, "Worst moments").get_by_role("link", name="Cross").click()
    expect(page.locator(".message[aria-current] .text")).to_have_text("Cross")


def test_a_fight_that_raised_no_alert_is_among_the_worst_moments_however_many_alerts_there_are(report):
    chats, said = Chats({"neutral": 0, "sadness": -0.6, "anger": -0.95}), []
    for number in range(8):
        said += [chats.say("us", f"Alert {number}", "sadness", speaker=f"p{number}", alert="critical")]
        said += [chats.say("us", "Fine") for _ in range(10)]
    said += [chats.say("us", f"Fight {number}", "anger", speaker="bo") for number in range(5)]
    previews = texts(card(report(said), "Worst moments").locator(".preview"))
    assert previews[:3] == ["Fight 0", "Alert 0", "Alert 1"]


def test_a_person_and_a_bar_of_the_trend_lead_to_their_messages(report):
    say, day = Chats().say, lambda number: START + timedelta(days=number)
    page = report(
        [
            say("us", "Morning", at=day(0)),
            say("us", "Hello", speaker="bo", at=day(0)),
            say("us", "Tea?", at=day(3)),
            say("us", "Not again!", "anger", at=day(3)),
            say("us", "Sigh", "sadness", speaker="bo", at=day(6)),
        ]
    )
    card(page, "People").get_by_role("link", name="bo").click()
    expect(current(page)).to_have_text("Sigh")
    expect(page.locator("#filter :checked")).to_have_text("Written by bo")
    page.get_by_role("button", name="Next match").click()
    expect(current(page)).to_have_text("Hello")
    page.go_back()
    card(page, "Trend").get_by_role("link", name="8 Jan 2026: 2 messages").click()
    expect(current(page)).to_have_text("Not again!")


def test_the_overview_counts_only_the_causes_of_unhappy_messages_however_calm_they_sound(report):
    say = Chats().say
    calm = [say("c1", "Where is the invoice?", cause="billing") for _ in range(5)]
    page = report([*calm, say("c2", "Still not here", cause="delivery", signals=["struggling"])])
    assert texts(card(page, "What made people unhappy").locator(".share")) == ["Delivery 100% 1"]


def test_a_rule_on_agents_changes_neither_how_chats_ended_nor_their_titles(report):
    say, said = Chats().say, []
    for chat in "abcde":
        said += [say(chat, "Broken", "anger" if chat < "d" else "neutral", speaker=f"customer-{chat}")]
        said += [say(chat, "Not my problem", speaker="max", role="agent", alert="critical")]
    page = report(said)
    expect(page.get_by_role("link", name="Ended unhappy")).to_contain_text("60%")
    expect(page.locator("footer")).to_contain_text("A conversation ended unhappy when")
    show_list(page)
    expect(page.locator(".queue-list .heading-name")).to_have_text([f"customer-{chat}" for chat in "abcde"])
    expect(page.locator(".title h2")).to_have_text("customer-a")


def mixed():
    say = Chats().say
    return [
        say("c1", "The parcel is late", "sadness", cause="delivery", topics=["late"], risk=0.3),
        say("c1", "I cannot log in", "fear", cause="account_access", risk=0.4),
        say("c1", "Charged twice", "anger", cause="billing", risk=0.6),
        say(
            "c1", "I will cancel", "anger", alert="critical", reason="leaving", signals=["leaving"], risk=0.9
        ),
        say("c1", "Also, my cat is ill", cause="family", risk=0.8),
    ]


@pytest.mark.parametrize(
    ("title", "bar", "message", "cause"),
    [
        ("What made people unhappy", "Delivery", "The parcel is late", "Delivery"),
        ("Emotions", "Fear", "I cannot log in", "Account access"),
        ("Topics", "Late", "The parcel is late", "Delivery"),
        ("Why people needed someone", "Leaving", "I will cancel", "Billing"),
        ("Who needed someone", "ana", "I will cancel", "Billing"),
    ],
)
def test_a_bar_opens_at_its_own_message_and_the_row_names_the_panes_cause(report, title, bar, message, cause):
    page = report(mixed(), topics=["late"])
    card(page, title).get_by_role("link", name=bar).click()
    expect(current(page)).to_have_text(message)
    for place in (".verdict strong", ".queue-list .their-cause"):
        expect(page.locator(place)).to_have_text(cause)


def test_a_group_has_its_own_title_and_shows_each_person_with_their_own_cause_risk_and_signals(report):
    chats = Chats()
    said = [
        chats.say("C1", "Morning", speaker="cy", tags={"channel": "#help"}, risk=0),
        chats.say("C1", "Charged twice", cause="billing", alert="critical", reason="legal", risk=0.9),
        chats.say(
            "C1",
            "It never came",
            speaker="bo",
            cause="delivery",
            signals=["struggling"],
            alert="warning",
            risk=0.6,
        ),
        chats.say("C1", "It came", "joy", speaker="bo", alert="info", risk=0.1),
    ]
    page = report(said)
    card(page, "Who needed someone").get_by_role("link", name="bo").click()
    expect(page.locator(".title h2")).to_have_text("#help")
    assert texts(page.locator(".in-need")) == [
        "Critical ana Legal Billing Peak risk 90%",
        "Warning bo Warning rule Delivery Recovered Peak risk 60%",
    ]
    expect(page.locator(".verdict")).to_contain_text("Delivery")
    expect(page.locator(".message[aria-current] .signal")).to_have_text("Struggling")
    expect(page.locator(".plot > svg")).to_have_attribute("aria-label", re.compile("bo from 60% to 10%"))


def test_search_finds_what_a_named_person_wrote_without_accents_or_apostrophes(report):
    say = Chats().say
    said = [
        say("c1", "The café can’t refund me", speaker="José García"),
        say("c1", "A refund is on its way", speaker="max", role="agent"),
        say("c2", "No refund?", speaker="bo"),
        say("c2", "Hello", speaker="José García"),
        say("c3", "Die STRAßE ist 막혔어요", speaker="Søren"),
    ]
    page = report(said, "#view=list")
    for typed, found, marks in [
        ("refund garcia jose", "c1", ["José", "García", "refund", "refund"]),
        ("cafe can't", "c1", ["café", "can’t"]),
        ('"cant refund"', "c1", ["can’t refund"]),
        ("soren strasse 막혔", "c3", ["Søren", "STRAßE", "막혔"]),
    ]:
        page.get_by_role("searchbox").fill(typed)
        expect(listed(page)).to_have_text([found])
        expect(page.locator("mark")).to_have_text(marks)


def test_an_old_search_does_not_narrow_the_overviews_links(report):
    page = report(week(), "#view=list")
    page.get_by_role("searchbox").fill("hours")
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="Needed someone").first.click()
    expect(listed(page)).to_have_text(["lost", "mended"])
    expect(page.get_by_role("searchbox")).to_be_empty()


def test_back_reloading_and_the_tabs_keep_the_place(report):
    page = report(many(12_000, 400))
    card(page, "Emotions").get_by_role("link", name="Anger").click()
    page.get_by_role("searchbox").fill("customer")
    page.get_by_label("Order").select_option(label="As recorded")
    page.get_by_role("listbox").press("End")
    expect(opened(page)).to_have_text("chat-29")
    page.get_by_role("button", name="later messages").click()
    far = page.locator(".message", has_text="message 11780,")
    far.scroll_into_view_if_needed()

    def is_as_it_was():
        expect(far).to_be_in_viewport()
        expect(page.locator("[aria-selected=true]")).to_be_in_viewport()
        expect(page.get_by_role("searchbox")).to_have_value("customer")
        expect(page.get_by_label("Order")).to_have_value("recorded")
        expect(page.get_by_label("Show")).to_have_value("emotion:anger")

    page.reload()
    is_as_it_was()
    page.get_by_role("link", name="Overview").click()
    expect(card(page, "Emotions")).to_be_in_viewport()
    show_list(page)
    is_as_it_was()
    page.go_back()
    expect(card(page, "Emotions")).to_be_in_viewport()
    page.go_back()
    is_as_it_was()


def test_a_period_and_a_tag_in_any_letter_case_narrow_every_figure_and_list(report):
    say, said = Chats().say, []
    for day in range(40):
        team, alert = ("pay", "warning") if day % 4 == 0 else ("ship", None)
        at, team = START + timedelta(days=day), team.upper() if day % 3 == 2 else team
        said += [say(f"d{day}", "...", "anger", cause="billing", alert=alert, tags={"team": team}, at=at)]
    page = report([*said, say("untagged", "Hi", at=START)])
    assert texts(card(page, "By tag").locator("tbody tr")) == [
        "ship 30 0% 100% – Billing",
        "pay 10 100% 100% Warning rule Billing",
        "Without this tag 1 0% 0% – –",
    ]
    page.get_by_label("Period", exact=True).select_option(label="Feb 2026")
    expect(page.locator(".headline strong")).to_have_text(["13", "23%", "100%", "0%"])
    page.get_by_label("From").fill("2026-02-05")
    card(page, "By tag").get_by_role("link", name="ship").click()
    page.reload()
    expect(page.locator(".headline strong").first).to_have_text("7")
    show_list(page)
    expect(page.locator("#found")).to_contain_text("7 conversations from 5 Feb 2026")
    page.get_by_role("link", name="Any time").click()
    expect(page.locator("#found")).to_have_text("30 conversations")


def test_in_a_period_a_person_is_shown_by_the_incident_that_they_had_then(report):
    say, later = Chats().say, START + timedelta(days=60)
    said = [
        say("us", "I will sue", cause="billing", alert="critical", reason="legal", at=START),
        say("us", "Thanks", "joy", alert="info", at=START),
        say("us", "Late again", "anger", cause="delivery", alert="warning", reason="at-risk", at=later),
    ]
    page = report(said, "#from=2026-03-01")
    assert texts(card(page, "Who needed someone").locator(".marks-line")) == ["Warning At risk Delivery"]
    card(page, "Who needed someone").get_by_role("link").click()
    expect(current(page)).to_have_text("Late again")
    expect(page.locator(".verdict strong")).to_have_text("Delivery")


def printed(page):
    """The words on A4 paper."""
    return " ".join(
        " ".join(sheet.extract_text() for sheet in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages).split()
    )


def test_paper_gets_the_trends_last_day_and_the_whole_transcript(report):
    chats = Chats()
    said = [chats.say("c1", f"Line {n}.", at=START + timedelta(hours=3 * n)) for n in range(240)]
    page = report(
        [*said, chats.say("c1", "long " * 300 + "The end.", at=said[-1].analysis.message.timestamp)]
    )
    expect(page.locator(".column").last).to_be_visible()
    assert "4 Feb" in printed(page).split("Volume")[1].split("What made")[0]
    show_list(page)
    paper = printed(page)
    assert all(f"Line {n}." in paper for n in range(240))
    assert "The end." in paper
    expect(page.locator(".message")).to_have_count(100)


def test_right_to_left_text_keeps_an_alerts_order_and_a_previews_start(report):
    name, text = "مريم", "البداية " + "كلمة " * 60
    page = report(
        [Chats().say("c1", text, "anger", speaker=name, cause="billing", alert="critical")], "#view=list"
    )
    place_of = """(element, word) => {
        const range = new Range(), start = element.textContent.indexOf(word);
        range.setStart(element.firstChild, start), range.setEnd(element.firstChild, start + word.length);
        const [box, whole] = [range, element].map((it) => it.getBoundingClientRect());
        return (box.x + box.width / 2 - whole.x) / whole.width;
    }"""
    sentence = page.locator(".raised .sentence")
    assert (
        sentence.evaluate(place_of, name)
        < sentence.evaluate(place_of, "shows")
        < sentence.evaluate(place_of, ".")
    )
    for preview in (".queue-list .preview", ".quotes bdi"):
        assert 0.5 < page.locator(preview).evaluate(place_of, "البداية") < 1


def test_mixed_offsets_are_put_on_one_clock_and_daylight_saving_is_followed(report):
    times = ["03-28T10:00+01:00", "03-28T09:01+00:00", "03-28T18:02+09:00", "03-30T10:00+02:00"]
    chats = Chats()
    page = report(
        [chats.say("c1", "Hi", at=datetime.fromisoformat(f"2026-{it}")) for it in times], "#view=list"
    )
    expect(page.locator(".byline time")).to_have_text(["10:00", "10:01", "10:02", "10:00"])


def test_another_bundles_labels_are_shown_as_they_are(report):
    chats = Chats({"constructor": -1, "very_proud": 1, "기쁨": 0.5})
    page = report(
        [chats.say("c1", "...", label, cause=None) for label in ("constructor", "very_proud", "기쁨")]
    )
    chips = card(page, "Emotions").locator(".chip")
    assert texts(chips) == ["Constructor", "Very proud", "기쁨"]
    assert len(set(chips.evaluate_all("all => all.map(it => getComputedStyle(it).color)"))) == 3
    expect(card(page, "What made people unhappy")).to_have_count(0)
    show_list(page)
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
        for place in (".title h2", ".text", ".byline .name", ".legend bdi", ".quotes bdi"):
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
def test_it_fits_a_phone_with_its_tables_whatever_the_length_of_names(report, others):
    long, chats = "W" * 250, Chats()
    said = [
        chats.say(
            long,
            long * 20,
            "anger",
            speaker=long,
            cause=long,
            alert="critical",
            reason=long[:64],
            tags={long[:64]: long},
            topics=[long],
        ),
        chats.say(long, "Hi", speaker="bo"),
    ]
    page = report(
        [*said, *many(others, 1)],
        settings=PHONE,
        sources=[long],
        notes=[long],
        topics=[long],
        rules=RuleSet([Rule(name=long[:64])]),
    )
    page.get_by_text("Show as a table").tap()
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


@pytest.mark.parametrize("per_conversation", [10, 30_000])
def test_any_of_30_000_messages_can_be_reached_while_the_page_stays_small(report, per_conversation):
    page = report(many(30_000, per_conversation))
    expect(page.locator(".headline").first).to_contain_text("30,000")
    page.keyboard.press("/")
    page.get_by_role("searchbox").fill("message 27654,")
    expect(page.locator(".message[aria-current]")).to_contain_text("This is message 27654,")
    expect(page.locator(".message[aria-current]")).to_be_in_viewport()
    page.get_by_role("searchbox").clear()
    expect(page.locator("mark")).to_have_count(0)
    assert page.locator("*").count() < 6000


def test_a_long_conversation_is_read_by_stretches_and_by_alerts(report):
    page = report(many(3000, 3000), "#conversation=chat-0&message=1000")
    expect(current(page)).to_contain_text("message 999,")
    page.get_by_role("button", name="949 earlier messages").click()
    expect(page.locator(".message").first).to_contain_text("message 849,")
    page.get_by_role("button", name="Next alert").click()
    expect(current(page)).to_contain_text("message 1999,")
    expect(page.locator(".curve")).to_have_count(6)
    (key,) = page.get_by_role("combobox", name="Another speaker").select_option(index=1)
    expect(page.locator(".curve:not([data-faded]) title").first).to_contain_text(key.split()[1])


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
