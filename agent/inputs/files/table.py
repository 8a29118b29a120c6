"""Tables with one message a row: CSV and TSV here, and the sheets of a workbook."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence

from agent.inputs.files.columns import Columns, as_name
from agent.inputs.files.entry import Entry, Items, Note, Options, ReadError, Skip
from agent.inputs.files.source import MAX_RECORD_CHARACTERS, Source
from agent.inputs.kakaotalk import export as kakaotalk

HEADER_ROWS = 50  # the header is looked for among these
_DELIMITERS = ",;\t|"
_KAKAOTALK_FOR_MAC = ["Date", "User", "Message"]

Row = tuple[str, Sequence[object]]  # where it is, and its cells

csv.field_size_limit(MAX_RECORD_CHARACTERS)


class NoHeader(ReadError):
    pass


def recognise(source: Source, options: Options) -> bool:
    """For text whose name does not say that it is a table. Three fields, or nothing else, make a header."""
    _, columns = _layout(source, options)
    return not columns.problem() and len(columns.index) >= min(3, len(columns.names))


def read(source: Source, options: Options) -> Items:
    delimiter, _ = _layout(source, options)
    # Many programs write TSV without quoting, so that a quote is just a character.
    quoted = delimiter != "\t" or _is_well_quoted(source)
    return read_rows(_rows(source, delimiter, quoted), options, source.name, is_ragged=False)


def read_rows(rows: Iterator[Row], options: Options, name: str, is_ragged: bool) -> Items:
    """`is_ragged` says that a row's length means nothing, as in a spreadsheet."""
    top = list(itertools.islice(rows, HEADER_ROWS))
    if all(_is_empty(cells) for _, cells in top):
        return
    position, columns = _header((cells for _, cells in top), options)
    if problem := columns.problem():
        raise (ReadError if "text" in columns.index else NoHeader)(top[position][0], problem)
    yield Note(f"{name}: columns: {columns.describe()}")
    yield from (Skip.HEADING for _, cells in top[:position] if not _is_empty(cells))

    above: dict[str, object] = {}
    for where, row in itertools.chain(top[position + 1 :], rows):
        if _is_empty(row):
            yield Skip.EMPTY_ROW
        elif row == top[position][1]:  # exports joined end to end
            yield Skip.HEADING
        else:
            if not is_ragged:
                _check_width(row, columns, where)
            cells = columns.cells(row)
            if options.fill_down:
                cells |= {field: value for field, value in above.items() if not as_name(cells[field])}
                above = {field: cells[field] for field in ("conversation", "date") if field in cells}
            yield _entry(columns, cells, where)


def _entry(columns: Columns, cells: dict[str, object], where: str) -> Entry | Skip:
    entry = columns.entry(cells, where)
    if isinstance(entry, Skip):
        return entry
    if "conversation" in cells and not entry.conversation:
        raise ReadError(where, "the conversation is empty; if that means the same as above, give --fill-down")
    return (columns.names == _KAKAOTALK_FOR_MAC and kakaotalk.placeholder(entry.text)) or entry


def _check_width(row: Sequence[object], columns: Columns, where: str) -> None:
    width = len(columns.names)
    if len(row) <= columns.index["text"] or not _is_empty(row[width:]):
        raise ReadError(
            where,
            f"the header has {width} cells and this row has {len(row)}; "
            "a text that holds the separator or a line break must be in quotes",
        )


def _header(rows: Iterable[Sequence[object]], options: Options) -> tuple[int, Columns]:
    """The row that names the most fields."""
    candidates = [Columns([as_name(cell) for cell in row], options) for row in rows] or [Columns([], options)]
    return max(enumerate(candidates), key=lambda item: _fitness(item[1]))


def _fitness(columns: Columns) -> tuple[bool, bool, int, int]:
    # A data row may hold "user" and "text" too, but it is never fitter than the header above it.
    usable = not columns.problem()
    widest = 0 if usable else sum(map(bool, columns.names))
    return usable, "text" in columns.index, len(columns.index) if "text" in columns.index else 0, widest


def _layout(source: Source, options: Options) -> tuple[str, Columns]:
    layouts = []
    for delimiter in _DELIMITERS:
        rows = csv.reader(io.StringIO(source.head), delimiter=delimiter, skipinitialspace=True)
        layouts.append((delimiter, _header(itertools.islice(rows, HEADER_ROWS), options)[1]))
    return max(layouts, key=lambda layout: _fitness(layout[1]))


def _rows(source: Source, delimiter: str, quoted: bool) -> Iterator[Row]:
    reader = csv.reader(
        (line for _, line in source.lines()),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,  # or one quote left open would swallow the rows below it
    )
    start = 1
    try:
        for row in reader:
            yield source.at(start), row
            start = reader.line_num + 1
    except csv.Error as error:
        raise ReadError(
            source.at(start), f"a quote is left open, or one inside a text is not doubled ({error})"
        ) from None


def _is_well_quoted(source: Source) -> bool:
    try:
        # A quote that opens in one row and closes in another would swallow the tabs between them.
        return not any(
            "\t" in str(cell) and "\n" in str(cell) for _, row in _rows(source, "\t", True) for cell in row
        )
    except ReadError:
        return False


def _is_empty(cells: Sequence[object]) -> bool:
    return all(cell is None or not str(cell).strip() for cell in cells)
