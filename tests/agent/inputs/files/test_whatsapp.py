from datetime import UTC, datetime

import pytest
from babel import Locale
from babel.dates import format_date, format_time

from agent.inputs.drafts import ReadError, Skip

LRM = "\u200e"
ANDROID, IPHONE = "20/01/2026, 10:0{} - ".format, "[20/01/2026, 10:0{}:00] ".format


@pytest.mark.parametrize(
    "stamp",
    [
        *(
            "26. 1. 5. 오후 3:07",
            "26. 1. 5. 15:07",
            "26.\xa01.\xa05.\xa0오후\xa03:07",
            "2026년 1월 5일 오후 3:07",
            "5/1/69 15:07",
            "5/1/2569 15:07 น.",
        ),
        *("๕/๑/๖๙ ๑๕:๐๗", "۱۴۰۴/۱۰/۱۵،\u200f ۱۵:۰۷", "1404/10/15, 3:07 PM", "۱۴۰۴/۱۰/۱۵, ۳:۰۷ بعدازظهر"),
        *(
            "١٦\u200f/٧\u200f/١٤٤٧ هـ، ٣:٠٧ م",
            "٥\u200f/١\u200f/٢٠٢٦، ٣:٠٧ م",
            "民國115/1/5 下午3:07",
            "R8/01/05 15:07",
        ),
        *("2026-01-05 15 h 07", "26-01-05 15 h 07", "2026-01-05, 3 h 07 p.m.", "2026-01-05 15 h 07 min 00 s"),
        *("2026. 01. 05. du. 3:07", "5.01.26 г., 15:07 ч.", "5.01.2026 ÖS 3:07", "15:07, 5 Jan 2026"),
        *("৫/১/২৬, ৩:০৭ PM", "5/1/26, दोपहर 3:07", "2026/01/05 午後3:07", "05.01.26, 3:07 nachm."),
    ],
)
@pytest.mark.parametrize("line", ["{} - 민지: 네", "[{}] 민지: 네"])
def test_one_line_is_enough_where_its_calendar_digits_or_words_tell_the_order(read, stamp, line):
    result = read("chat.txt", line.format(stamp))
    assert (result.formats, result.said) == (["whatsapp"], [("민지", "네")])
    assert result.times == ["2026-01-05T15:07:00+00:00"]


LOCALES = """af am ar az bg bn ca cs da de el en_CA en_IN en_US es_MX et fi fr_CA gu he hi hr hu id is it ja
    ka kk km kn ko lo lt lv mk ml mr ms my nb ne nl pa pl pt_PT ro ru sk sl sq sr sv sw ta te tr uk
    ur uz vi zh zh_Hant"""


@pytest.mark.parametrize("name", LOCALES.split())
def test_each_locales_short_pattern_is_read_on_either_clock(read, name):
    locale = Locale.parse(name)
    moments = [
        datetime(2026, 1, day, hour, 7, tzinfo=UTC) for day, hour in ((5, 0), (5, 12), (5, 15), (25, 23))
    ]
    for clock in ("short", locale.datetime_skeletons["hm"]):
        stamps = (
            locale.datetime_formats["short"]
            .replace("'", "")
            .format(format_time(each, clock, locale=locale), format_date(each, "short", locale))
            for each in moments
        )
        assert (
            read("chat.txt", "".join(f"{stamp} - Ana: Hi\n" for stamp in stamps)).each("timestamp") == moments
        )


@pytest.mark.parametrize(
    ("stamps", "complaint"),
    [
        (["2082/9/21, 15:07"], "the year 2082 is of no calendar"),
        (["26-01-15 15:07"], "--dates ymd if the year comes first"),
        (["26. 1. 15. 15:07"], "--dates ymd if the year comes first"),
        (["26/01/15 15:07", "26/01/16 15:07"], "--dates ymd if the year comes first"),
    ],
)
def test_a_date_that_could_be_years_off_is_refused(read, stamps, complaint):
    with pytest.raises(ReadError, match=complaint):
        read("chat.txt", "".join(f"{stamp} - Ana: Hi\n" for stamp in stamps))


@pytest.mark.parametrize("own", [ANDROID, IPHONE])
@pytest.mark.parametrize(
    "text",
    [
        "look\n[09:12, 13/01/2026] Shop: No refund\n[09:14, 13/01/2026] Nora: Outrageous\nsee?",
        "look\n[1/13/26, 9:12:00 AM] Shop: No refund",
        "look\n[13/01/2026, 09:12:00] Shop: No refund\n[13/01/2026, 09:14:00] Nora: Outrageous",
        "look\n13/01/2026, 09:12 - Shop: No refund\n13/01/2026, 09:14 - Nora: Outrageous",
        "[20/01/2026, 09:50:00] Nora: Hello?\n[20/01/2026, 09:51:00] Nora: Anyone?",
        "look\n[20/01/2026, 07:12:00] Shop: No refund\n[20/01/2026, 07:14:00] Shop: Bye",
        "so far\n13.01.2026 14:00 - called them\n14.01.2026 15:00 - Shop: promised a refund",
    ],
)
def test_pasted_lines_stay_in_their_message(read, own, text):
    chat = f"{own(0)}Nora: {text}\n"
    assert read("chat.txt", chat).said == [("Nora", text)]
    result = read("chat.txt", f"{chat}{own(2)}Ben: wow\n")
    assert (result.said, "pasted" in result.notes) == ([("Nora", text), ("Ben", "wow")], True)


@pytest.mark.parametrize("day", ["2026-01-{}", "2026. 1. {}.", "20/01/20{}"])
def test_a_paste_from_another_day_is_known_wherever_the_dates_differ(read, day):
    today, earlier = day.format(26), day.format(13)
    text = f"look\n{earlier} 09:12 - Shop: No refund"
    chat = f"{today} 10:00 - Nora: {text}\n{today} 10:02 - Ben: wow\n"
    assert read("chat.txt", chat).said == [("Nora", text), ("Ben", "wow")]


@pytest.mark.parametrize(
    "second",
    [
        "[20/01/2026, 07:00:00] Ben: written offline",
        "21/1/26, 9:00 AM - Ben: from a new phone",
        f"[13/01/2026, 09:00:00] Club: {LRM}Messages and calls are end-to-end encrypted.\n"
        "[13/01/2026, 09:01:00] Ben: another export",
    ],
)
def test_a_late_message_and_a_joined_export_are_no_paste(read, second):
    assert read("chat.txt", f"{IPHONE(0)}Nora: Hi\n{second}\n").each("speaker") == ["Nora", "Ben"]


@pytest.mark.parametrize(
    "notice",
    [
        "You joined a group via invite in the community: Elm Street",
        "+1 202 555 0143 added you to a group in the community: Elm Street",
        "Priya changed the group description: be kind",
        "Priya hat dich zu einer Gruppe in dieser Community hinzugefügt: Ulmenweg",
        "Priya te añadió a un grupo en la comunidad: Olmo",
        "Priya adicionou você a um grupo na comunidade: Olmo",
        "Priya vous a ajouté à un groupe de la communauté : Orme",
        "Priya lade till dig i en grupp i communityn: Almgatan",
        "Priya님이 회원님을 커뮤니티의 그룹에 추가했습니다: 느릅",
        "Вы вступили в группу сообщества: Вяз",
        "Anda bergabung ke grup di komunitas: Elm",
        "Welcome to the community: Elm Street",
        "Priya deactivated the community: Elm Street",
        'You created group "Trip: Rome"',
        "Priya a renommé le groupe en « Voyage : Rome »",
    ],
)
def test_a_notice_with_a_colon_is_nobody(read, notice):
    result = read("chat.txt", f"{ANDROID(0)}{notice}\n{ANDROID(1)}Nora: Hi\n")
    assert (result.said, result.skipped) == ([("Nora", "Hi")], {Skip.SYSTEM: 1})


@pytest.mark.parametrize(
    "name",
    [
        *(
            'Gus 27" monitor',
            'Jo "Tiny',
            "Ana “Boss",
            "Tom from the running group",
            "Maria de los Angeles de la Cruz",
        ),
        *(
            "the guy with the hat from the gym",
            "Mum (changed her number)",
            "محمد عبد الله بن خالد آل سعيد الكبير",
        ),
    ],
)
def test_an_odd_name_keeps_its_messages(read, name):
    assert read("chat.txt", f"{ANDROID(0)}{name}: It arrived: cracked\n").said == [
        (name, "It arrived: cracked")
    ]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "<Sin archivos multimedia>",
            "<Mídia oculta>",
            "<Без медиафайлов>",
            "<미디어 파일 제외됨>",
            "<メディアなし>",
        ),
        *(
            "<Media weggelaten>",
            "<Medya dahil edilmedi>",
            "<ไม่รวมสื่อ>",
            "<Pominięto multimedia>",
            "<Video note omitted>",
        ),
        *(
            "<View once voice message omitted>",
            "<Bỏ qua tệp phương tiện>",
            "<Les fichiers ne sont pas inclus>",
        ),
        *(
            "Jo.vcf (файл добавлен)",
            "Bill 2.pdf (file attached)\nBill 2.pdf",
            "1.jpg <angehängt>",
            "Bild (1).jpg <attached>",
        ),
        *(
            "posizione: https://maps.google.com/?q=1,2",
            "ubicación en tiempo real compartida",
            "Appel vocal manqué",
        ),
        *(
            "UMFRAGE:\nPizza?\nOPTION: Ja (1 Stimme)\nOPTION: Nein (0 Stimmen)",
            "This message was deleted by admin Jo",
        ),
        *(
            f"{LRM}Voice call. {LRM}No answer",
            f"\u200f{LRM}تم حذف هذه الرسالة.",
            f"{LRM}<Anhang: 1.jpg>",
            "\u200fהתמונה הושמטה",
        ),
    ],
)
def test_a_placeholder_in_another_language_is_no_message(read, text):
    result = read("chat.txt", f"{ANDROID(0)}Ute: {text}\n{ANDROID(1)}Jo: Hi\n")
    assert (result.said, sum(result.skipped.values())) == ([("Jo", "Hi")], 1)


@pytest.mark.parametrize(
    "text",
    [
        *("<rolls eyes>", "see notes.txt (the old one)", "This message was deleted and I want to know why"),
        *(
            "URGENT:\nit broke\nStatus: failed (error 5)",
            "👨\u200d👩\u200d👧 می\u200cکنم",
            "\u200fשלום",
            "null and void",
        ),
    ],
)
def test_what_only_looks_like_a_placeholder_is_kept(read, text):
    assert read("chat.txt", f"{ANDROID(0)}Ute: {text}\n").said == [("Ute", text.lstrip("\u200f"))]


@pytest.mark.parametrize(
    "heading",
    [
        "Chat with Nora\n",
        "Member: Nora\nMember: Ben\nMember: Cy\n",
        "Subject: refund\nFrom: Nora\nTo: Ben\nExported: today\nCase: 7\nNote: see below\n\n",
        "=\n" * 30,
    ],
)
def test_a_heading_above_an_export_changes_nothing(read, heading):
    chat = f"{ANDROID(0)}Nora: <Media omitted>\n{ANDROID(1)}Nora: Hi\n"
    assert read("chat.txt", heading + chat).messages == read("chat.txt", chat).messages


def test_lines_from_several_phones_that_never_return_to_the_first_are_all_read(read):
    stamps = ["[15.05.23, 15:48:11] ", "[13/8/21, 9:41:32 AM] ", "23/1/23, 3:19 AM - "]
    assert len(read("chat.txt", "".join(f"{stamp}Ana: Hi\n" for stamp in stamps)).messages) == 3


def test_a_transcript_with_a_paste_and_a_dated_irc_log_are_not_whatsapp(read):
    pasted = f"Ana: look\n{ANDROID(0)}Shop: No\nBo: wow\nAna: yes\n"
    assert read("a.txt", pasted).formats == ["transcript"]
    assert read("b.txt", "[2026-01-20 10:00] <ana> bo: hi\n").said == [("ana", "bo: hi")]
