"""Cells of CSV files that people open in a spreadsheet."""

import re

# A spreadsheet may split a line at `;` or a tab too. Quote every text, which keeps those inside it.
_FORMULA = re.compile(r"[\t\r\n]|[\s\0-\x1f]*[=+\-@＝＋－＠]")


def as_text(cell: object) -> object:
    """Users' text must not be run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
