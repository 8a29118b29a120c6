import pytest

from agent.engine.rules.masking import mask


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("mail jo.o'neil+x@mail.example.co.uk.", "mail [email]."),
        ("jörg@müller.example, ok", "[email], ok"),
        ("call +1 (202) 555-0143!", "call [phone]!"),
        ("(202) 555-0143", "[phone]"),
        ("2025550143 or 555-0143", "[phone] or [phone]"),
        ("Tel.0171/2345678", "Tel.[phone]"),
        ("06.12.34.56.78", "[phone]"),
        ("010-1234-5678로 전화", "[phone]로 전화"),
        ("０９０－１２３４－５６７８", "[phone]"),
        ("+49 30 1234 5678 90", "[phone]"),
        ("4915112345678", "[phone]"),
        ("whatsapp:+5511987654321", "whatsapp:[phone]"),
        ("4915112345678@s.whatsapp.net", "[email]"),
        ("soy Ana, 612 345 678", "soy Ana, [phone]"),
        ("9876543210", "[phone]"),
        ("(11) 98765-4321", "[phone]"),
        ("0044 20 7946 0958", "[phone]"),
        ("+1.202.555.0143", "[phone]"),
        ("call me on 91234567", "call me on [phone]"),
        ("phone # 2025550143", "phone # [phone]"),
        ("202 555 0143 5pm", "[phone]pm"),
        ("202-555-0143 202-555-0144", "[phone]"),
        ("no 12 4111-1111-1111-1111/123", "no [card]"),
        ("order 4111111111111111", "order [card]"),
        ("exp 12/28 4111 1111 1111 1111", "exp [card]"),
        ("4111111111111111", "[card]"),
        ("3782-822463-10005", "[card]"),
        ("4111\u00a01111\u00a01111\u00a01111 12/28 123", "[card]"),
        ("#4111 1111 1111 1111", "#[card]"),
        ("on 2026-01-05 202-555-0143", "on 2026-01-05 [phone]"),
    ],
)
def test_addresses_and_numbers_are_hidden(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "on 2026-01-05 10:30",
        "seit 05.01.2026",
        "$1,299.99 or €12345.67",
        "order #48213377",
        "order 12345678",
        "I called about order 12345678",
        "it is 48213377",
        "Bestellnummer: 2025550143",
        "invoice no. 0012345678",
        "order 112-3456789-1234567",
        "1.250.000",
        "Rp 125.000.000",
        "12,500,000",
        "192.168.178.201 and 10.0.0.1:8080",
        "at 52.5200066",
        "from 2019-2023",
        "4111 1111 1111 1112",
        "9400 1000 0000 0000 0000 00",
        "3 times @ 5",
        "@ana v2.4.1",
    ],
)
def test_dates_amounts_references_and_ip_addresses_stay(text):
    assert mask(text) == text


@pytest.mark.parametrize("unit", ["a", "a'", "a@", "1 ", "(", "a.", "$1", "1.", "1", "123456789, ", "$1,000"])
def test_the_longest_text_is_masked_whatever_it_repeats(unit):
    assert mask(unit * 50_000 + " x ana@example.com").endswith(" x [email]")
