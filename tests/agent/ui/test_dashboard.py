"""The dashboard in Chromium, on a real `moodwire serve`."""

import re
import signal
import time

import pytest
from playwright.sync_api import expect

from agent.history.erasure import erase_now
from tests.support.browser import HOSTILE, PHONE, sticks_out
from tests.support.histories import Script
from tests.support.pages import database, listed, opened
from tests.support.serving import message


def test_the_sign_in_link_is_remembered_and_its_token_is_in_no_address(serve, script, visitor):
    person = visitor()
    page = person.open(serve.sign_in_link)
    expect(opened(page)).to_have_text("furious")
    assert not any(serve.token in url for url in [page.url, *person.requests])

    from_slack = person.open(f"{serve.url}/#conversation=uneasy")
    expect(opened(from_slack)).to_have_text("uneasy")
    page.get_by_role("button", name="Sign out").click()
    for tab in (page, from_slack):
        expect(tab.get_by_label("Token")).to_be_visible()
        assert "Charged twice" not in tab.content()


def test_a_wrong_token_is_refused_and_the_right_one_leads_to_the_linked_conversation(serve, script, visitor):
    page = visitor().open(f"{serve.url}/#conversation=cross")
    for wrong in ("wrong", "토큰"):
        page.get_by_label("Token").fill(wrong)
        page.keyboard.press("Enter")
        expect(page.locator("#refusal")).to_contain_text("not the one")
    page.get_by_label("Token").fill(f" {serve.token} ")
    page.keyboard.press("Enter")
    expect(opened(page)).to_have_text("cross")


@pytest.mark.parametrize("in_another_tab", [False, True])
def test_opening_the_sign_in_link_as_the_form_advises_keeps_a_shared_link(
    serve, script, visitor, in_another_tab
):
    person = visitor()
    page = person.open(f"{serve.url}/#conversation=cross")
    expect(page.get_by_label("Token")).to_be_visible()
    signed_in = person.context.new_page() if in_another_tab else page
    signed_in.goto(serve.sign_in_link)
    for tab in (signed_in, page):
        expect(opened(tab)).to_have_text("cross")


def test_a_stale_link_signs_nobody_out(serve, script, dashboard):
    tab = dashboard().context.new_page()
    tab.goto(f"{serve.url}/#token=stale")
    expect(opened(tab)).to_have_text("furious")


def test_an_empty_dashboard_says_what_to_do_and_opens_the_first_conversation(serve, dashboard):
    page = dashboard()
    expect(page.get_by_text("No messages have come yet")).to_be_visible()
    serve.send(message("first", "m1", "Is anyone there?"))
    expect(page.locator(".message .text")).to_have_text("Is anyone there?")
    expect(page.locator(".message .chip")).to_be_visible()


def test_conversations_are_sorted_by_need_in_words_and_move_live(serve, script, dashboard):
    page = dashboard()
    expect(listed(page)).to_have_text(["furious", "cross", "uneasy", "calm"])
    expect(page.locator(".queue-list .badge")).to_have_text(["Critical", "Warning", "Watch"])
    expect(page).to_have_title("(2) moodwire")

    script.say("calm", "Useless!", "anger", speaker="kim").say(
        "calm", "!", "anger", speaker="kim", alert="warning", risk=0.6
    )
    script.write(serve.data_dir)
    expect(listed(page)).to_have_text(["furious", "cross", "calm", "uneasy"])
    expect(page.locator(".tile strong")).to_have_text(["1", "2", "1", "0"])
    expect(page.locator("#announcer")).to_have_text("New warning alert: kim shows anger.")
    expect(opened(page)).to_have_text("furious")


def test_the_list_can_be_narrowed_by_level_and_by_words(script, dashboard):
    page = dashboard()
    page.get_by_role("button", name="1 Watch").click()
    expect(listed(page)).to_have_text(["uneasy"])
    page.get_by_role("button", name="1 Watch").click()
    page.get_by_role("searchbox").fill("product fault")
    expect(listed(page)).to_have_text(["cross"])
    page.get_by_role("searchbox").fill("(.*")
    expect(page.get_by_text("No conversation matches.")).to_be_visible()


def test_rows_keep_their_places_while_the_pointer_moves_among_them(serve, script, dashboard):
    page = dashboard()
    expect(listed(page)).to_have_count(4)
    page.evaluate("""window.wobble = setInterval(
        () => document.querySelector(".queue-list").dispatchEvent(new Event("pointermove")), 20)""")
    script.say("calm", "Useless!", "anger", alert="critical").write(serve.data_dir)
    expect(page.locator(".queue-list .badge")).to_have_text(["Critical", "Warning", "Watch", "Critical"])
    page.evaluate("clearInterval(window.wobble)")
    expect(listed(page).last).to_have_text("uneasy")


def test_a_conversation_shows_emotions_moods_and_evidence_and_grows_live(serve, script, dashboard):
    page = dashboard()
    expect(page.locator(".message .chip-label")).to_have_text(["Neutral", "Neutral", "Anger"])
    expect(page.locator(".legend bdi")).to_have_text(["ana", "max"])
    expect(page.locator(".plot > svg")).to_have_attribute("aria-label", re.compile("ana from 0.00 to −0.80"))
    expect(page.locator(".verdict")).to_contain_text("Billing")
    expect(page.locator(".evidence .weight")).to_have_text(["Evidence 25%", "Evidence 70%"])

    page.locator(".text").first.select_text()
    script.say("furious", "Thanks", "joy").write(serve.data_dir)
    expect(page.locator(".spot")).to_have_count(4)
    assert page.evaluate("getSelection().toString()").strip() == "Hello"


def test_the_transcript_follows_new_messages_only_while_the_reader_is_at_its_end(serve, script, dashboard):
    def say(numbers):
        for number in numbers:
            script.say("furious", f"Line {number}.", "anger")
        script.write(serve.data_dir)
        return page.locator(".message", has_text=f"Line {numbers[-1]}.")

    page = dashboard()
    expect(say(range(30))).to_be_in_viewport()
    expect(say(range(30, 33))).to_be_in_viewport()
    page.locator(".message").first.scroll_into_view_if_needed()
    expect(say(range(33, 36))).to_be_attached()
    expect(page.locator(".message").first).to_be_in_viewport()


def test_an_alert_leads_to_its_message(serve, script, dashboard):
    for number in range(150):
        script.say("cross", f"Line {number}", speaker="bo")
    script.write(serve.data_dir)
    page = dashboard()
    expect(page.locator(".alert blockquote")).to_have_text(["Charged twice!", "Still broken"])
    page.get_by_role("link", name="bo shows anger.").click()
    expect(page.locator(".message[aria-current] .text")).to_have_text("Still broken")
    expect(page.locator(".message[aria-current]")).to_be_in_viewport()


def test_a_deleted_message_leaves_every_part_of_the_open_page(serve, script, dashboard):
    page = dashboard()
    expect(page.locator(".quotes")).to_contain_text("Charged twice!")
    with database(serve) as db:
        erase_now(db, "furious", "m3")
    expect(page.get_by_text("This message was deleted.")).to_be_visible()
    assert "Charged twice!" not in page.content()


def test_a_conversation_is_forgotten_only_after_a_confirmation(serve, script, dashboard):
    page, colleague = dashboard(), dashboard()
    expect(opened(colleague)).to_have_text("furious")
    page.get_by_role("button", name="Forget…").click()
    page.keyboard.press("Enter")
    assert serve.conversation("furious")
    page.get_by_role("button", name="Forget…").click()
    page.get_by_role("button", name="Forget it").click()
    expect(opened(page)).to_have_text("cross")
    assert serve.conversation("furious") is None
    expect(colleague.get_by_text("This conversation is not here.")).to_be_visible()
    assert "Charged twice!" not in colleague.content()


def test_a_typed_message_is_analysed_in_a_conversation_of_its_own(serve, script, dashboard):
    page = dashboard()
    box = page.get_by_role("textbox", name="Try a message")
    for text in ("Where is my order?", "Hello? j k h"):
        box.press_sequentially(text)
        box.press("Enter")
    expect(page.locator(".message .text")).to_have_text(["Where is my order?", "Hello? j k h"])
    trial = opened(page).inner_text()
    emotion = serve.analysed(trial, 2)["messages"][1]["emotion"]["emotion"]
    expect(page.locator("#trial-result .chip-label")).to_have_text(emotion.capitalize())
    assert serve.conversation("furious")["turns"] == 3

    expect(listed(page)).to_have_count(4)

    page.get_by_role("button", name="Start over").click()
    expect(opened(page)).to_have_text("furious")
    assert serve.conversation(trial) is None


def test_a_tried_message_is_in_nobodys_queue_and_goes_with_the_page(serve, script, dashboard):
    page, colleague = dashboard(), dashboard()
    page.locator("#trial-text").fill("You charged me twice!")
    page.keyboard.press("Enter")
    expect(page.locator(".byline .name")).to_have_text(["Test user"])
    trial = opened(page).inner_text()
    script.say("later", "Hello").write(serve.data_dir)
    expect(listed(colleague).filter(has_text="later")).to_be_visible()
    expect(listed(colleague)).to_have_count(5)

    page.reload()
    expect(opened(page)).to_have_text("furious")
    serve.wait_for(lambda: serve.conversation(trial) is None, "the trial to be erased")


def test_a_forgotten_persons_name_leaves_even_the_screen_readers_line(serve, script, dashboard):
    page = dashboard()
    script.say("private", "No!", "anger", speaker="Zoltan", alert="critical").write(serve.data_dir)
    expect(page.locator("#announcer")).to_contain_text("Zoltan")
    page.get_by_role("link", name="Zoltan shows anger.").click()
    expect(opened(page)).to_have_text("private")
    page.get_by_role("button", name="Forget…").click()
    page.get_by_role("button", name="Forget it").click()
    expect(page.locator("#announcer")).to_be_empty()
    expect(opened(page)).to_have_text("furious")
    assert not re.search("Zoltan|>private<", page.content())


def test_on_a_phone_a_new_critical_is_called_out_over_the_open_conversation(serve, script, dashboard):
    page = dashboard("&conversation=calm", **PHONE)
    expect(opened(page)).to_have_text("calm")
    script.say("new", "I will sue", "anger", speaker="zoe", alert="critical")
    script.say("mild", "Hm", "anger", alert="warning").write(serve.data_dir)
    call = page.locator("#call-out").get_by_role("link", name="zoe shows anger.")
    expect(call).to_be_in_viewport()
    call.tap()
    expect(opened(page)).to_have_text("new")
    expect(page.locator("#call-out")).to_be_hidden()


def test_a_hung_server_is_named_within_seconds_and_an_action_shows_its_progress(serve, script, visitor):
    person = visitor()
    person.context.clock.install()
    page = person.open(serve.sign_in_link)
    handle = page.get_by_role("button", name="Mark handled")
    expect(handle).to_be_visible()
    serve.process.send_signal(signal.SIGSTOP)
    try:
        handle.click()
        expect(handle).to_have_attribute("aria-busy", "true")
        page.clock.fast_forward(7000)
        expect(page.locator("#connection")).to_have_text("No answer")
        expect(page.get_by_text("this page is out of date")).to_be_visible()
    finally:
        serve.process.send_signal(signal.SIGCONT)
    expect(page.locator("#connection")).to_have_text("Live")
    expect(page.get_by_role("button", name="Reopen")).to_be_enabled()


def test_each_platform_shows_its_state_and_its_problem(serve, visitor):
    platforms = [
        {"name": "slack", "state": "connected", "problem": None, "last_message": "2026-01-05T10:00:00Z"},
        {"name": "discord", "state": "refused", "problem": "Turn on the intent.", "last_message": None},
    ]
    person = visitor(**PHONE)
    person.context.route("**/v1/platforms", lambda route: route.fulfill(json={"platforms": platforms}))
    page = person.open(serve.sign_in_link)
    expect(page.locator("#platforms li")).to_have_text(["Slack connected", "Discord refused"])
    expect(page.locator("#platform-problems")).to_have_text("Discord: Turn on the intent.")
    assert sticks_out(page) == []


def test_a_refused_message_stays_in_the_box_with_the_reason(dashboard):
    page = dashboard()
    page.locator("#trial-text").fill("a " * 50_001)
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("#trial-result")).to_contain_text("longer than 100,000 characters")
    expect(page.locator("#trial-text")).not_to_be_empty()


def test_the_queue_can_be_worked_through_by_keyboard(serve, script, dashboard):
    page = dashboard()
    expect(opened(page)).to_have_text("furious")
    for key in ("/", "Tab", "Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(opened(page)).to_have_text("cross")
    expect(page.get_by_role("group", name="Transcript")).to_be_focused()
    page.keyboard.press("h")
    expect(page.locator(".title .badge")).to_have_text("Handled")
    expect(listed(page).nth(1)).to_have_text("uneasy")
    page.keyboard.press("j")
    expect(opened(page)).to_have_text("uneasy")
    assert serve.conversation("cross")["handled"]

    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_be_focused()
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.press("t")
    expect(page.locator("#trial-text")).to_be_focused()


def test_arrows_move_among_alerts_and_among_causes(serve, script, dashboard):
    script.say("cross", "And it came late", "anger", speaker="bo", cause="delivery").write(serve.data_dir)
    page = dashboard()
    page.locator(".alert").first.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_contain_text("Product fault")
    page.locator(".why[tabindex='0']").press("ArrowDown")
    expect(page.locator(".verdict")).to_contain_text("Delivery")


def test_handled_outlasts_a_double_click_and_an_ok_and_can_be_undone(serve, script, dashboard):
    page = dashboard()
    page.get_by_role("button", name="Mark handled").dblclick(delay=100)
    expect(page).to_have_title("(1) moodwire")
    expect(page.locator(".alert").first).to_contain_text("Handled")
    script.say("furious", "ok", risk=0.7).write(serve.data_dir)
    expect(page.locator(".text").last).to_have_text("ok")
    expect(page.locator(".title .badge")).to_have_text("Handled")
    expect(page.locator(".raised .badge")).to_have_text(["Critical", "Handled"])
    expect(page.locator(".alert").first).to_contain_text("Handled")
    page.get_by_role("button", name="Reopen").click()
    expect(page.locator(".title .badge")).to_have_text("Critical")


def test_markup_in_texts_names_and_ids_stays_text(serve, dashboard):
    script = Script()
    for hostile in HOSTILE:
        script.say(hostile, hostile, "anger", speaker=hostile, cause=hostile, alert="critical")
    script.write(serve.data_dir)
    page = dashboard()
    expect(page.locator(".alert blockquote")).to_have_text(HOSTILE[::-1])
    for alert, hostile in zip(page.locator(".alert").all(), HOSTILE[::-1], strict=True):
        alert.click()
        for place in (".title h2", ".text", ".legend bdi", "[aria-selected=true] .preview"):
            expect(page.locator(place)).to_have_text(hostile)
    assert page.evaluate("window.ran") is None
    assert page.locator("main img, main script, [onload]").count() == 0


def test_a_phone_shows_one_pane_at_a_time_whatever_the_length_of_names(serve, script, dashboard):
    long = "W" * 250
    script.say(long, long, "anger", speaker=long, cause=long, alert="critical", risk=0.9).write(
        serve.data_dir
    )
    page = dashboard(**PHONE)
    expect(listed(page).first).to_have_text(long)
    assert sticks_out(page) == []
    page.locator(".queue-list .summary").first.tap()
    expect(page.locator(".text")).to_have_text(long)
    expect(page.get_by_role("listbox")).to_be_hidden()
    assert sticks_out(page) == []
    page.go_back()

    page.get_by_role("link", name="Alerts").tap()
    expect(page.locator(".alert").first).to_be_visible()
    assert sticks_out(page) == []
    page.get_by_role("link", name="Try a message").tap()
    page.locator("#trial-text").fill("Hello from a phone")
    page.get_by_role("button", name="Analyse").tap()
    expect(page.locator("#trial-result .chip")).to_be_in_viewport()


def test_more_tabs_than_a_browser_has_connections_all_work(serve, script, visitor):
    person, tabs = visitor(), []
    # Headless pages never count as hidden.
    person.context.add_init_script("Object.defineProperty(document, 'hidden', {get: () => window.isBehind})")
    for _ in range(7):
        tabs.append(person.open(serve.sign_in_link))
        expect(opened(tabs[-1])).to_have_text("furious")
        tabs[-1].evaluate("window.isBehind = true")
    expect(tabs[0]).to_have_title("Paused · moodwire")

    tabs.pop().goto("about:blank")
    script.say("new", "Hello", "anger", alert="critical").write(serve.data_dir)
    serve.wait_for(lambda: "(3) moodwire" in [tab.title() for tab in tabs], "another tab to take over")


def test_5000_conversations_are_all_reachable_while_few_rows_exist(serve, dashboard):
    script, now = Script(), time.time()
    for number in range(5000):
        script.say(f"chat-{number}", "Hello", at=now - number)
    script.write(serve.data_dir)
    page = dashboard()
    expect(page.get_by_role("button", name="5,000 Calm")).to_be_visible()
    page.get_by_role("listbox").press("End")
    expect(opened(page)).to_have_text("chat-4999")
    expect(page.locator("[aria-selected=true]")).to_be_in_viewport()
    assert listed(page).count() < 30

    script.say("chat-2500", "Useless!", "anger", alert="critical").write(serve.data_dir)
    expect(page).to_have_title("(1) moodwire")
    page.get_by_role("listbox").press("Home")
    expect(opened(page)).to_have_text("chat-2500")


def test_it_says_when_it_is_out_of_date_and_catches_up_after_a_restart(serve, script, dashboard):
    page = dashboard()
    expect(opened(page)).to_have_text("furious")
    serve.stop()
    try:
        expect(page.get_by_text("this page is out of date")).to_be_visible()
        expect(page).to_have_title("Offline · moodwire")
        script.say("furious", "Said in the meantime").write(serve.data_dir)
    finally:
        serve.start()
    expect(page.locator(".text").last).to_have_text("Said in the meantime")
    expect(page.locator("#problem")).to_be_hidden()
