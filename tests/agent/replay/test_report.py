import os
import re
import tracemalloc

import pytest

from agent.engine.rules import RuleSet
from agent.errors import UserError
from tests.support.recordings import Chats, many, write_report

PRIVATE = "Write to ana@example.com or call +49 30 901820, card 4111 1111 1111 1111."


def test_contact_details_and_card_numbers_are_not_in_the_file(tmp_path):
    page = write_report(tmp_path / "report.html", [Chats().say("c1", PRIVATE)]).read_text("utf-8")
    assert "Write to [email] or call [phone], card [card]." in page
    assert not any(secret in page for secret in ("ana@example.com", "901820", "4111"))


def test_an_address_or_a_number_is_masked_as_a_name_an_id_or_a_tag_and_two_people_stay_two(tmp_path):
    chats, tags = Chats(), {"contact": "bo@example.com", "phone": "5550143"}
    chat = "whatsapp:+4915112345678"
    said = [
        chats.say(chat, "Hi", speaker="ana@example.com", message_id="<1@mail.example.com>", alert="critical"),
        chats.say(chat, "Hi", speaker="bo@example.com", tags=tags, alert="warning"),
        chats.say(chat, "Hi", speaker="+1 202-555-0143", alert="warning"),
    ]
    about = {"sources": ["Chat with +49 151 12345678.txt"], "notes": ["Read ana@example.com.csv"]}
    page = write_report(tmp_path / "report.html", said, **about).read_text("utf-8")
    assert not re.search(r"example\.com|12345678|0143", page)
    assert len(set(re.findall(r'"(\[\w+ \d+\]) shows neutral', page))) == 3


def test_numbers_that_are_no_contact_details_stay(tmp_path):
    text = "My order 12345678 for 1.250.000 came from 192.168.10.254"
    page = write_report(tmp_path / "report.html", [Chats().say("ticket-20260105", text)]).read_text("utf-8")
    assert text in page
    assert "ticket-20260105" in page


def test_rules_that_turn_masking_off_turn_it_off_for_transcripts_too(tmp_path):
    rules = RuleSet([], mask_quotes=False)
    assert PRIVATE in write_report(tmp_path / "r.html", [Chats().say("c1", PRIVATE)], rules=rules).read_text(
        "utf-8"
    )


def test_the_writers_memory_does_not_grow_with_the_recording(tmp_path):
    def peak(messages):
        tracemalloc.start()
        try:
            write_report(tmp_path / "report.html", many(messages, per_conversation=1000))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(12_000) < 1.3 * peak(4_000)


def test_the_same_recording_gives_the_same_bytes(tmp_path):
    first, second = (write_report(tmp_path / name, many(50)).read_bytes() for name in ("a.html", "b.html"))
    assert first == second


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(UserError, match=r"cannot write the report to .*missing.*No such file"):
        write_report(tmp_path / "missing" / "report.html", many(1))


def test_a_source_whose_name_is_not_text_is_still_reported(tmp_path):
    path = write_report(tmp_path / "report.html", many(1), sources=[os.fsdecode(b"caf\xe9.csv")])
    assert "<title>caf?.csv" in path.read_text("utf-8")
