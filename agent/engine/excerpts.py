"""The part of a message that is kept, and the smaller part that is quoted."""

KEPT_BYTES = 1200
QUOTE_CHARACTERS = 160


def kept_text(text: str, focus: tuple[int, int] | None = None) -> str:
    encoded = text.encode()
    if len(encoded) <= KEPT_BYTES:
        return text
    half = KEPT_BYTES // 2
    return f"{encoded[:half].decode(errors='ignore')} … {encoded[-half:].decode(errors='ignore')}"


def quoted_text(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= QUOTE_CHARACTERS else text[: QUOTE_CHARACTERS - 1].rstrip() + "…"
