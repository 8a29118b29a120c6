import unicodedata

import pytest

from agent.inputs.drafts import ReadError, Skip

LRM = "\u200e"


@pytest.mark.parametrize(
    "stamp",
    [
        *("15/01/2026, 21:05 - ", "1/15/26, 9:05\u202fPM - ", "15.01.26, 21:05 - ", "15/01/26 21.05 - "),
        *(
            "2026-01-15, 9:05 p.m. - ",
            "15/1/2026 9:05 p.\u00a0m. - ",
            "15.1.2026 klo 21.05 - ",
            "15-01-2026 21:05 - ",
        ),
        *(
            "2026/1/15 晚上9:05 - ",
            "2026. 1. 15. 오후 9:05 - ",
            "15.01.26, 9:05 abends - ",
            "15/01/2026 9:05 da noite - ",
        ),
        *("١٥\u200f/١\u200f/٢٠٢٦، ٩:٠٥ م - ", "[1/15/26, 9:05:00 PM] ", f"{LRM}[15.01.26, 21:05:00] ~\u202f"),
        *(
            "[21:05, 15/01/2026] ",
            "21:05, 15/01/2026 - ",
            "15/01/2026 21:05:00: ",
            "[2026/1/15 下午9:05:00] ",
        ),
    ],
)
def test_whatsapp_is_read_from_any_phone(read, stamp):
    result = read("chat.txt", f"\ufeff{stamp}Ana B: Meet at 9: ok?\r\n\r\nBring: cake\r\n{stamp}Bo: Yes\r\n")
    assert result.formats == ["whatsapp"]
    assert result.said == [("Ana B", "Meet at 9: ok?\n\nBring: cake"), ("Bo", "Yes")]
    assert result.times == ["2026-01-15T21:05:00+00:00"] * 2


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Messages and calls are end-to-end encrypted. Tap to learn more.", Skip.SYSTEM),
        ('Ana changed the group name from "a" to "Trip: Rome"', Skip.SYSTEM),
        ("Ana hat den Betreff zu „Reise: Rom“ geändert", Skip.SYSTEM),
        (f"Family: {LRM}Ana hat Bo hinzugefügt.", Skip.SYSTEM),
        ("Ana: Missed voice call", Skip.SYSTEM),
        ("Ana: <Media omitted>", Skip.MEDIA),
        ("Ana: <Médias omis>", Skip.MEDIA),
        ("Ana: <媒体已省略>", Skip.MEDIA),
        (f"Ana: {LRM}Bild weggelassen", Skip.MEDIA),
        (f"Ana: {LRM}<attached: 00000012-PHOTO-2026-01-15.jpg>", Skip.MEDIA),
        (f"Ana: Bill.pdf • {LRM}2 pages {LRM}document omitted", Skip.MEDIA),
        ("Ana: PTT-20260115-WA0001.opus (archivo adjunto)", Skip.MEDIA),
        ("Ana: location: https://maps.google.com/?q=1,2", Skip.MEDIA),
        ("Ana: POLL:\nPizza?\nOPTION: Yes (1 vote)", Skip.MEDIA),
        ("Ana: null", Skip.MEDIA),
        (f"Ana: {LRM}This message was deleted.", Skip.DELETED),
        ("Ana: Mensagem apagada", Skip.DELETED),
        ("Ana:", Skip.BLANK),
    ],
)
def test_whatsapps_own_words_are_skipped_and_counted(read, line, reason):
    result = read("chat.txt", f"15/01/2026, 21:05 - Bo: Hi\n15/01/2026, 21:05 - {line}\n")
    assert (result.said, result.skipped) == ([("Bo", "Hi")], {reason: 1})


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("Ana: Look <This message was edited>", ("Ana", "Look")),
        ("Ana: IMG-20260115-WA0001.jpg (file attached)\nLook", ("Ana", "Look")),
        (f"Ana: Look {LRM}image omitted", ("Ana", "Look")),
        ("\u202a+1 202 555 0143\u202c: @\u2068Bo\u2069 <3", ("+1 202 555 0143", "@Bo <3")),
        ('Jo "JJ" Lee: I omitted that (by mistake)', ('Jo "JJ" Lee', "I omitted that (by mistake)")),
        ("Ana: <sigh>", ("Ana", "<sigh>")),
    ],
)
def test_what_a_person_wrote_on_whatsapp_is_kept(read, line, said):
    assert read("chat.txt", f"15/01/2026, 21:05 - {line}\n").said == [said]


def test_a_short_whatsapp_chat_asks_for_the_order_of_its_dates(read):
    with pytest.raises(ReadError, match=r"chat\.txt:1: .*--dates dmy"):
        read("chat.txt", "1/2/26, 21:05 - Ana: Hi\n")


@pytest.mark.parametrize(
    ("top", "line"),
    [
        (
            "민지 님과 카카오톡 대화\n저장한 날짜 : 2026년 2월 1일\n\n2026년 1월 5일 오후 9:05",
            "2026년 1월 5일 오후 9:05, {} : {}",
        ),
        (
            "Talk_2026.2.1 10:00-1.txt\n저장한 날짜 : 2026. 2. 1.\n\n2026년 1월 5일 월요일",
            "2026. 1. 5. 21:05, {} : {}",
        ),
        ("KakaoTalk Chats with Bo\nDate Saved : Feb 1, 2026\n", "January 5, 2026, 9:05 PM, {} : {}"),
        ("A long heading\n" * 9, "2026. 1. 5. 21:05, {} : {}"),
        ("Monday, January 5, 2026", "Jan 5, 2026 at 9:05\u202fPM, {} : {}"),
        ("--------------- 2026년 1월 5일 월요일 ---------------", "[{}] [오후 9:05] {}"),
        ("--------------- Monday, January 5, 2026 ---------------", "[{}] [9:05 PM] {}"),
    ],
)
def test_kakaotalk_is_read_from_any_device(read, top, line):
    lines = [
        line.format("민지", "시간 : 9시\n\n어때?"),
        "준호님이 들어왔습니다.",
        line.format("준호", "사진 3장"),
    ]
    result = read("talk.txt", "\n".join([top, *lines, line.format("준호", "사진 좋다")]))
    assert result.formats == ["kakaotalk"]
    assert result.said == [("민지", "시간 : 9시\n\n어때?"), ("준호", "사진 좋다")]
    assert result.times == ["2026-01-05T21:05:00+00:00"] * 2
    assert (result.skipped[Skip.SYSTEM], result.skipped[Skip.MEDIA]) == (1, 1)


def test_kakaotalk_for_mac_is_a_table_with_the_same_placeholders(read):
    result = read(
        "talk.csv",
        'Date,User,Message\n2026-01-05 21:05:00,"민지","사진"\n2026-01-05 21:06:00,"민지","안녕"\n',
    )
    assert (result.said, result.skipped) == ([("민지", "안녕")], {Skip.MEDIA: 1})


def test_another_table_with_the_macs_columns_is_still_put_in_order(read):
    table = '"date";"user";"message"\n2026-01-05 21:06;Ana;second\n2026-01-05 21:05;Ana;first\n'
    assert read("t.csv", table).each("text") == ["first", "second"]


def test_a_transcript_tells_speakers_from_colons_in_a_text(read):
    text = "It broke.\nHere is the thing: twice\nhttps://example.com\nat 10:30\n  Order: 12\nNote: urgent"
    result = read(
        "call.txt",
        f"Support chat\nDate: 5 January\n\nDr. Ana van Lee: {text}\nAgent: Sorry\n\n민지：네\nbo:ok\n",
    )
    assert result.said == [("Dr. Ana van Lee", text), ("Agent", "Sorry"), ("민지", "네"), ("bo", "ok")]
    assert (result.each("role")[:2], result.skipped) == (["user", "agent"], {Skip.HEADING: 2})


@pytest.mark.parametrize(
    "line", ["[10:03] Ana: Hi", "Ana (10:03:20 AM): Hi", "**Ana:** Hi", "[10:03] <@Ana> Hi", "Ana : Hi"]
)
def test_a_transcript_may_decorate_its_speakers(read, line):
    assert read("call.txt", line).said == [("Ana", "Hi")]


def test_a_rule_across_a_transcript_starts_another_conversation(read):
    assert read("calls.txt", "---\nAna: Hi\n-----\nBo: Yo\n").each("conversation_id") == ["calls", "calls/2"]


def test_a_transcript_with_commas_is_not_taken_for_a_table(read):
    assert read("call.txt", "Ana: Pick one\nname, text, or neither\nBo: No\n").formats == ["transcript"]


def test_a_log_with_decomposed_letters_gives_the_same_messages(read):
    log = "2026년 1월 5일 오후 9:05, 민지 : 안녕"
    assert (
        read("talk.txt", unicodedata.normalize("NFD", log)).messages == read("talk.txt", log).messages != []
    )
