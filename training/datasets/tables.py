"""Reading the publishers' tables."""

import csv
from contextlib import closing
from pathlib import Path

import openpyxl


def read_csv(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def read_lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]


def read_sheet(path: Path) -> list[dict[str, str]]:
    """A workbook's first sheet. An empty cell is an empty string."""
    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        rows = book.worksheets[0].iter_rows(values_only=True)
        header, *values = (["" if cell is None else str(cell) for cell in row] for row in rows)
    return [dict.fromkeys(header, "") | dict(zip(header, row, strict=False)) for row in values if any(row)]
