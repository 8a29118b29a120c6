"""Excel workbooks. Every sheet that has a header of messages is read."""

import warnings
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import ParseError

from agent.inputs.drafts import Draft, Items, Note, ReadError
from agent.inputs.files.file import InputFile, check_archive, check_size
from agent.inputs.files.table import NoHeader, PlacedRow, Table, read_table
from agent.inputs.options import ReadOptions

MAX_WORKBOOK_BYTES = 512 * 2**20  # unpacked; its texts are held in memory, as the format requires
MAX_ROWS = 2**20  # Excel's own limit


def read(file: InputFile, options: ReadOptions) -> Items:
    import openpyxl  # slow to import

    with file.open() as saved, warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", module="openpyxl"
        )  # about styles and extensions, which we do not read
        parts = zipfile.ZipFile(saved).infolist()
        check_size(file.name, sum(part.file_size for part in parts), MAX_WORKBOOK_BYTES)
        check_archive(file.name, parts)
        try:
            sheets = openpyxl.load_workbook(
                saved, read_only=True, data_only=True, keep_links=False
            ).worksheets
            yield from _read_sheets(sheets, file, options)
        except (ParseError, KeyError, IndexError, TypeError, ValueError) as error:
            raise ReadError(file.name, f"the workbook is damaged ({str(error).splitlines()[0]})") from None


def _read_sheets(sheets: list[Any], file: InputFile, options: ReadOptions) -> Items:
    refusals: list[tuple[str, NoHeader]] = []
    sheets_read = 0
    for sheet in sheets:
        name = f"{file.name}, sheet {sheet.title}"
        title = f"{file.title}/{sheet.title}" if sheets_read else file.title
        has_header = False
        try:
            for item in read_table(Table(_rows(sheet, name), options, is_ragged=True), options, name, title):
                has_header = True
                if isinstance(item, Draft):
                    item = item._replace(conversation=item.conversation or title, key=sheet.title)
                yield item
        except NoHeader as refusal:
            refusals.append((name, refusal))
        sheets_read += has_header
    if refusals and not sheets_read:
        raise refusals[0][1]
    yield from (Note(f"{name}: not read, since it has no column of text") for name, _ in refusals)


def _rows(sheet: Any, name: str) -> Iterator[PlacedRow]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs record a wrong size, which would cut the sheet short
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > MAX_ROWS:
            raise ReadError(name, f"it has more than the limit of {MAX_ROWS:,} rows")
        cells = [unescape(cell).replace("\r\n", "\n") if isinstance(cell, str) else cell for cell in row]
        yield f"{name}, row {number}", cells
