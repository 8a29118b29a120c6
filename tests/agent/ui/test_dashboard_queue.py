"""Working from incidents: who is listed, how they are found, and what the team says back."""

import csv
import io
import re
import time

from playwright.sync_api import expect

from tests.support.browser import PHONE, sticks_out
from tests.support.histories import Script
from tests.support.pages import card, current, listed, opened, texts

HOUR = 3600


def group():
    return (
        Script()
        .say("#help", "Charged twice", speaker="bo", cause="billing", risk=0.3, signals={"struggling": 0.8})
        .say("#help", "I will cancel", speaker="bo", risk=0.9, alert="critical", reason="leaving")
        .say(
            "#help",
            "It never came",
            speaker="cy",
            cause="delivery",
            risk=0.6,
            alert="warning",
            reason="at-risk",
        )
    )


def test_last_nights_critical_stays_above_this_mornings_calm_chats(serve, dashboard):
    script = Script().say("last night", "No!", alert="critical", risk=0.6, at=time.time() - 14 * HOUR)
    for number in range(115):
        script.say(f"calm-{number}", "Hello", risk=0.2)
    script.write(serve.data_dir)
    expect(listed(dashboard()).first).to_have_text("last night")


def test_a_busy_group_shows_each_person_in_need_with_their_own_reason_cause_and_words(serve, dashboard):
    script = group()
    for number in range(40):
        script.say("#help", "Morning!", "joy", speaker=f"other-{number % 3}", risk=0)
    script.write(serve.data_dir)
    page = dashboard()
    expect(page.locator(".title h2")).to_have_text("#help")
    assert texts(page.locator(".queue-list .summary-line"))[1:] == [
        "bo I will cancel",
        "Critical Leaving Billing",
        "cy At risk Delivery",
    ]
    assert texts(page.locator(".in-need")) == [
        "Critical bo Leaving Billing Risk 90%",
        "Warning cy At risk Delivery Risk 60%",
    ]
    expect(page.locator(".plot > svg")).to_have_attribute("aria-label", re.compile("Risk: bo .* to 90%; cy"))
    expect(page.locator(".message", has_text="Charged twice").locator(".signal")).to_have_text("Struggling")
    expect(page.locator(".verdict")).to_contain_text("Billing")

    page.locator(".in-need").last.click()
    expect(page.locator(".verdict")).to_contain_text("Delivery")
    expect(current(page)).to_have_text("It never came")


def test_one_person_of_a_group_is_handled_alone_even_by_a_double_click(serve, dashboard):
    group().write(serve.data_dir)
    page = dashboard()
    page.get_by_role("button", name="Mark bo handled").dblclick(delay=100)
    expect(page.locator(".in-need .badge")).to_have_text(["Warning", "Handled"])
    assert [it["person"] for it in serve.conversation("#help")["incidents"]] == ["cy"]


def test_an_alert_that_a_recovery_closed_says_so(serve, script, dashboard):
    page = dashboard("&conversation=cross")
    script.say("cross", "Works now, thanks", "joy", speaker="bo", alert="info").write(serve.data_dir)
    expect(page.locator(".raised .badge")).to_have_text(["Warning", "Recovered", "Recovered"])
    expect(page.locator(".alert", has_text="Still broken")).to_contain_text("Recovered")
    expect(page.locator(".title .badge")).to_have_text("Calm")
    expect(page.locator("[aria-selected=true]")).to_contain_text("recovered")


def test_the_list_is_narrowed_by_reason_topic_and_tag_and_stays_so_after_a_reload(serve, dashboard):
    script = group().say("a", "Bye", alert="warning", reason="leaving", tags={"team": "billing, vip"})
    script.say("b", "It is down", topics={"outage": 0.9, "refund": 0.1}, tags={"team": "billing"})
    script.write(serve.data_dir)
    page = dashboard()
    reason, tag = (page.get_by_role("combobox", name=name, exact=True) for name in ("Reason", "Tag"))
    reason.select_option(label="At risk")
    expect(listed(page)).to_have_text(["#help"])
    expect(page.locator(".said-line")).to_have_text("cyIt never came")
    expect(page.locator(".verdict")).to_contain_text("Delivery")
    reason.select_option(label="Outage")
    expect(listed(page)).to_have_text(["b"])
    listed(page).locator("..").locator("..").click()
    expect(page.locator(".message .topic")).to_have_text(["Outage"])
    reason.select_option(label="Leaving")
    expect(listed(page)).to_have_text(["#help", "a"])
    tag.select_option(label="vip")
    page.reload()
    expect(listed(page)).to_have_text(["a"])
    expect(tag).to_have_value("team:vip")


def test_the_filter_knows_every_speaker_however_the_name_is_typed(serve, script, dashboard):
    script.say("calm", "Nine to five", speaker="García, José", role="agent")
    script.say("uneasy", "Sorry", speaker="Seán O’Brien", role="agent").write(serve.data_dir)
    page = dashboard()
    for typed, found in [("jose garcia", "calm"), ("o'brien SEAN", "uneasy"), ("obrien delivery", "uneasy")]:
        page.get_by_role("searchbox").fill(typed)
        expect(listed(page)).to_have_text([found])
    expect(page.locator(".queue-list .aside")).to_contain_text("with Seán O’Brien")


def test_it_says_when_the_chosen_level_hides_a_match(script, dashboard):
    page = dashboard()
    page.get_by_role("button", name="1 Critical").click()
    page.get_by_role("searchbox").fill("kim")
    expect(page.get_by_text("The level hides 1 match.")).to_be_visible()
    page.get_by_role("button", name="Show all levels").click()
    expect(listed(page)).to_have_text(["calm"])


def test_an_alert_is_rated_for_everyone_and_counts_towards_its_rules_share(serve, script, dashboard):
    page, colleague = dashboard(), dashboard()
    page.locator(".raised").get_by_role("button", name="Useful", exact=True).dblclick()
    page.locator(".alerts li").last.get_by_role("button", name="Not useful").click()
    expect(colleague.locator(".alerts [aria-pressed=true]")).to_have_text(["Useful", "Not useful"])
    colleague.get_by_role("link", name="Trends").click()
    rows = card(colleague, "Rules").locator("tbody tr")
    expect(rows).to_have_count(2)
    assert sorted(texts(rows)) == ["critical-rule 1 1 0 100%", "warning-rule 1 0 1 0%"]

    page.locator(".raised [aria-pressed=true]").click()
    expect(page.locator(".alerts [aria-pressed=true]")).to_have_text(["Not useful"])


def test_a_message_is_corrected_and_the_correction_can_be_downloaded_or_taken_back(serve, script, dashboard):
    page = dashboard()
    dialog = page.get_by_role("dialog", name="Correct this message")

    def correct(needed, emotion):
        page.get_by_role("button", name="Correct").first.click()
        dialog.get_by_label("Did it need someone?").select_option(label=needed)
        dialog.get_by_label("Emotion").select_option(label=emotion)
        dialog.get_by_role("button", name="Save").click()

    correct("This needed someone", "Fear")
    expect(page.locator(".corrected")).to_have_text("Corrected: Needed someone · Fear")
    page.get_by_role("link", name="Trends").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download corrections").click()
    assert '"fear"' in download.value.path().read_text()

    page.go_back()
    correct("Not said", "As found: Neutral")
    expect(page.locator(".corrected")).to_have_count(0)
    page.get_by_role("button", name="Correct").nth(1).click()
    expect(dialog.get_by_role("combobox")).to_have_count(1)  # an agent's has only an emotion


def test_the_trends_are_split_by_tag_narrowed_and_downloaded(serve, dashboard):
    script = Script().say(
        "a", "Bye", cause="billing", alert="critical", reason="leaving", tags={"team": "pay"}
    )
    script.say("b", "Hi", tags={"team": "pay"}).say("c", "Hi", tags={"team": "ship"}).say("d", "Hi")
    script.write(serve.data_dir)
    page = dashboard(**PHONE)
    page.get_by_role("link", name="Trends").tap()
    expect(page.locator(".headline strong")).to_have_text(["4", "25%", "1", "–"])
    assert texts(card(page, "Reasons").locator(".share")) == ["Leaving 100% 1"]
    expect(page.locator(".column")).to_have_count(12)

    page.get_by_label("Period", exact=True).select_option(label="Last 7 days")
    page.get_by_label("Split by").select_option(label="Split by team")
    expect(card(page, "By tag").locator("tbody tr").first).to_have_text("pay250%–LeavingBilling")
    assert sticks_out(page) == []
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").tap()
    rows = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert sorted(float(row["conversations"]) for row in rows) == [1, 1, 2]

    page.get_by_role("link", name="pay").tap()
    expect(page.locator(".headline strong")).to_have_text(["2", "50%", "1", "–"])
    expect(page.locator(".column")).to_have_count(7)


def test_the_queue_is_as_it_was_left_after_a_look_at_the_trends(script, dashboard):
    page = dashboard("&conversation=uneasy&level=watch")
    page.get_by_role("link", name="Trends").click()
    expect(card(page, "Needed someone")).to_be_visible()
    page.get_by_role("link", name="Conversations", exact=True).click()
    expect(opened(page)).to_have_text("uneasy")
    expect(listed(page)).to_have_text(["uneasy"])
