import pytest

from models.own_words import own_words

SAID = "The printer still jams."


@pytest.mark.parametrize(
    "rest",
    [
        "\n\nOn Tue, 8 Dec 2026, Sam wrote:\n> Glad to help!\n> Have a nice day",
        "\r\n\r\nOn Tue, 8 Dec 2026 at 10:02, Sam Berg <\r\nsam@example.com> wrote:\r\n\r\n> Glad to help!",
        "\n\nOn Tue, 8 Dec 2026, Sam wrote:\nGlad to help!",
        "\n\nAm 08.12.2026 um 10:02 schrieb Sam:\n> Gern geschehen!",
        "\n\nEm ter., 8 de dez. de 2026 às 10:02, Sam escreveu:\nCom prazer!",
        "\n\n2026년 12월 8일 (화) 오전 10:02, Sam님이 작성:\n> 감사합니다!",
        "\n\n-----Original Message-----\nFrom: Sam\nSent: Tuesday\n\nGlad to help!",
        "\n\nFrom: Sam <sam@example.com>\nSent: Tuesday\nTo: Ana\nSubject: Printer\n\nGlad to help!",
        "\n________________________________\nVon: Sam\nGesendet: Dienstag\nAn: Ana\n\nGern!",
        "\n\nKind regards,\nAna Lima\nHead of Sales | Acme\nVoted best employer!",
        "\n\nThanks,\nAna",
        "\n-- \nAna Lima\n+1 555 0100",
        "\n\nMit freundlichen Grüßen\nAna Lima\n\nVon meinem iPhone gesendet",
        "\n\nSent from my iPhone",
        "\n\nSent from my Verizon, Samsung Galaxy smartphone",
        "\n\nOn 8 Dec 2026, Sam <me@example.eu> wrote:\n> Glad to help!",
        "\n\nFrom: Sam\nDate: 8 December 2026\nTo: Ana\nCc: Bo\nSubject: Printer\n\nGlad to help!",
        "\n\nDe: Sam\nEnviado el: martes\nPara: Ana\n\n¡Con gusto!",
        "\n\nRegards,\n-- \nAna de Souza\nWe love our customers!",
        "\n\nThis e-mail is confidential and only for the intended recipient.\nAny misuse is prosecuted.",
        "\n\nBest,\nAna\n\nCONFIDENTIALITY NOTICE: if you are not the intended recipient, delete it.",
    ],
)
def test_threads_signatures_and_disclaimers_are_left_out(rest):
    assert own_words(SAID + rest) == SAID


@pytest.mark.parametrize(
    "text",
    [
        "On Monday your agent wrote:\nwe will refund you\nNothing came.",
        "It works.\nThanks,\nbut the invoice is wrong",
        "Hello\nRegards\nAna\nWhy has nobody answered?",
        "Two faults:\n---\nIt is not charging",
        "> a bare quote\n> and nothing else",
        "no refund\n>:(",
        "Hello\nThis message you sent is confidential? Outrageous.",
        "My trip\nFrom: Lisbon\nIt was cancelled.",
        "Booking\nFrom: Lisbon\nTo: Paris\nDate: 3 May 2026\nWe want the money back.",
        "Contact form\nFrom: Ana\nE-mail: ana@example.com\nSubject: Refund\n\nWe are leaving.",
        "Hallo\nVon meinem Konto wurde doppelt abgebucht",
        "Hello\nSent from my account without permission",
        "Outage\n>500 customers cannot pay",
        "Status\n---\nOrder 5521\nCheckout is down",
        "Got the invoice\nThanks,\nCancel the account",
        "Hello\nOn 3/12/2026 your agent wrote:\nwe will refund you\nNothing came.",
        "Hello\nThis message was intended for another recipient: who has my data?",
    ],
)
def test_the_writers_own_lines_stay(text):
    assert own_words(text) == text


@pytest.mark.parametrize(
    "said",
    [
        "Hi,\nOrder 55213 is late again\nThe promise was:",
        "Hi,\nLate since 3/12. Unacceptable!\nThe promise was:",
        "Hi,\nWe are leaving, because on 3/12 you wrote:",
    ],
)
def test_the_writers_own_lead_in_to_a_quote_stays(said):
    assert own_words(f"{said}\n> It ships today") == said


def test_a_line_that_starts_like_the_disclaimer_below_it_stays():
    said = "Hello\nThis e-mail is the last warning."

    assert own_words(f"{said}\n\nThis e-mail is confidential, for the intended recipient.") == said


def test_answers_between_and_below_quoted_lines_stay():
    text = "On 8 Dec 2026, Sam wrote:\n> Did it help?\nNo.\n> Anything else?\nA refund."

    assert own_words(text) == "No.\nA refund."


def test_a_postscript_below_the_signature_stays():
    assert (
        own_words(f"{SAID}\nRegards,\nAna\nP.S. my lawyer has a copy") == f"{SAID}\nP.S. my lawyer has a copy"
    )
