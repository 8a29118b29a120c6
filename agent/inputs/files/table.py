"""Tables with one message a row: CSV and TSV here, and the sheets of a workbook."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence

from agent.inputs.drafts import Draft, Items, Note, ReadError, Skip, shown
from agent.inputs.fields.columns import Columns
from agent.inputs.fields.layout import Layout, option_of
from agent.inputs.fields.sample import SAMPLE_ROWS, Sample
from agent.inputs.fields.values import as_name, unguarded
from agent.inputs.files.file import MAX_RECORD_CHARACTERS, InputFile
from agent.inputs.options import ReadOptions
from agent.inputs.people import plain

HEADER_ROWS = 50  # the header is looked for among these
_DELIMITERS = ",;\t|"

PlacedRow = tuple[str, Sequence[object]]  # where it is, and its cells

csv.field_size_limit(MAX_RECORD_CHARACTERS)


class NoHeader(ReadError):
    pass


class Table:
    """Rows under a header. `is_ragged` says that a row's length means nothing, as in a spreadsheet."""

    def __init__(self, rows: Iterator[PlacedRow], options: ReadOptions, is_ragged: bool = False) -> None:
        top = list(itertools.islice(rows, HEADER_ROWS + SAMPLE_ROWS))
        self.is_empty = all(_is_empty(cells) for _, cells in top)
        position, layout = _header([cells for _, cells in top], options)
        self.where, self._header = top[position] if top else ("", ())
        self._above, self._below = top[:position], itertools.chain(top[position + 1 :], rows)
        self._is_ragged = is_ragged
        first = [cells for _, cells in top[position + 1 :] if not _is_empty(cells) and cells != self._header]
        self.sample = Sample([dict(zip(layout.names, cells, strict=False)) for cells in first])
        self.layout = Layout(layout.names, options, self.sample)

    def rows(self) -> Iterator[tuple[str, list[object]] | Skip]:
        """Each is as wide as the header."""
        yield from (Skip.HEADING for _, cells in self._above if not _is_empty(cells))
        width = len(self.layout.names)
        for where, row in self._below:
            if _is_empty(row):
                yield Skip.EMPTY_ROW
            elif row == self._header:  # exports joined end to end
                yield Skip.HEADING
            elif self._is_ragged or (len(row) > self.layout.at["text"] and _is_empty(row[width:])):
                yield where, [*row, *[None] * (width - len(row))]
            else:
                raise ReadError(
                    where,
                    f"the header has {width} cells and this row has {len(row)}; "
                    "a text that holds the separator or a line break must be in quotes",
                )


def recognise(file: InputFile, options: ReadOptions) -> bool:
    """For text whose name does not say that it is a table. Three fields, or nothing else, make a header."""
    _, layout = _delimited(file, options)
    return "text" in layout.at and len(layout.at) >= min(3, max(2, len(layout.names)))


def top_rows(file: InputFile) -> list[set[str]]:
    """The plain names in each of the first lines, by which an app knows its own table."""
    return [
        set(map(plain, re.split(f"[{_DELIMITERS}]", line))) - {""} for line in file.head[:2000].split("\n")
    ]


def table_in(file: InputFile, options: ReadOptions) -> Table:
    delimiter, _ = _delimited(file, options)
    # Many programs write TSV without quoting, so that a quote is just a character.
    return Table(_rows(file, delimiter, delimiter != "\t" or _is_well_quoted(file)), options)


def read(file: InputFile, options: ReadOptions) -> Items:
    return read_table(table_in(file, options), options, file.name, file.title)


def read_table(table: Table, options: ReadOptions, name: str, title: str) -> Items:
    if table.is_empty:
        return
    layout = table.layout
    if problem := layout.problem():
        raise (ReadError if "text" in layout.at else NoHeader)(table.where, problem)
    for field, column in layout.not_found():
        raise ReadError(table.where, f"{option_of(field)} {shown(column)} is not among the columns")
    notes: list[Note] = []
    columns = Columns(layout, options, table.sample, notes.append)
    filled = [
        layout.at[field] for field in ("conversation", "date") if options.fill_down and field in layout.at
    ]
    above: Sequence[object] = [None] * len(layout.names)
    number = 0
    for item in table.rows():
        if isinstance(item, Skip):
            yield item
            continue
        (where, row), number = item, number + 1
        for place in filled:
            row[place] = row[place] if as_name(row[place]) else above[place]
        above = row
        draft = columns.draft(row, where)
        if isinstance(draft, Draft) and not draft.conversation:
            if "conversation" in layout.at:
                raise ReadError(
                    where, "the conversation is empty; if that means the same as above, give --fill-down"
                )
            if draft.is_ticket:
                draft = draft._replace(conversation=f"{title}/{number}", key="-")
        yield draft
    if not number:
        notes = [Note("there are no rows under the header", is_cause=True)]
    yield from (note.about(name) for note in notes)


def _header(rows: Sequence[Sequence[object]], options: ReadOptions) -> tuple[int, Layout]:
    """The row that names the most fields."""
    headers = [[as_name(cell) for cell in row] for row in rows[:HEADER_ROWS]] or [[]]
    layouts = (Layout(names, options, Sample([dict.fromkeys(names)])) for names in headers)
    return max(enumerate(layouts), key=lambda item: _fitness(item[1]))


def _fitness(layout: Layout) -> tuple[int, bool, int]:
    # A data row may hold "user" and "text" too, but it never names more than the header above it.
    named = len(layout.at) if "text" in layout.at else 0
    is_usable = not layout.problem()
    return named if named > 1 or is_usable else 0, is_usable, 0 if is_usable else sum(map(bool, layout.names))


def _delimited(file: InputFile, options: ReadOptions) -> tuple[str, Layout]:
    layouts = []
    for delimiter in [each for each in _DELIMITERS if each in file.head] or ",":
        rows = csv.reader(io.StringIO(file.head), delimiter=delimiter, skipinitialspace=True)
        layouts.append((delimiter, _header(list(itertools.islice(rows, HEADER_ROWS)), options)[1]))
    return max(layouts, key=lambda layout: _fitness(layout[1]))


def _rows(file: InputFile, delimiter: str, quoted: bool) -> Iterator[PlacedRow]:
    reader = csv.reader(
        (line for _, line in file.lines()),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,  # or one quote left open would swallow the rows below it
    )
    start = 1
    try:
        for row in reader:
            yield file.at(start), [unguarded(cell) if cell[:1] == "'" else cell for cell in row]
            start = reader.line_num + 1
    except csv.Error as error:
        raise ReadError(
            file.at(start), f"a quote is left open, or one inside a text is not doubled ({error})"
        ) from None


def _is_well_quoted(file: InputFile) -> bool:
    try:
        # A quote that opens in one row and closes in another would swallow the tabs between them.
        return not any(
            "\t" in str(cell) and "\n" in str(cell) for _, row in _rows(file, "\t", True) for cell in row
        )
    except ReadError:
        return False


def _is_empty(cells: Sequence[object]) -> bool:
    return all(cell is None or not str(cell).strip() for cell in cells)
