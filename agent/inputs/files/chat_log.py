"""What the text formats share: a message starts on one line and runs until the next one starts."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator

from agent.engine.messages import MAX_TEXT_CHARACTERS
from agent.inputs.drafts import Draft, ReadError, Skip
from agent.inputs.files.file import InputFile

# The message that a line starts, why it is none, or None if it goes on with the one above.
Start = Draft | Skip | None


def log_lines(file: InputFile) -> Iterator[tuple[str, str]]:
    """Each line, and where it is."""
    for number, line in file.lines():
        yield unicodedata.normalize("NFC", line.rstrip("\n")), file.at(number)


def gather(file: InputFile, read_line: Callable[[str, str], Start]) -> Iterator[Draft | Skip]:
    return joined((line, read_line(line, where)) for line, where in log_lines(file))


def joined(starts: Iterable[tuple[str, Start]]) -> Iterator[Draft | Skip]:
    current: Draft | None = None
    lines: list[str] = []
    length, stray = 0, Skip.HEADING
    for line, start in starts:
        if start is None and current:
            lines.append(line.rstrip())
            if (length := length + len(line) + 1) > 2 * MAX_TEXT_CHARACTERS:
                raise ReadError(current.where, f"the text is longer than {MAX_TEXT_CHARACTERS:,} characters")
        elif start is None:
            if line.strip():
                yield stray
        else:
            if current:
                yield current._replace(text="\n".join(lines).strip())
            if isinstance(start, Skip):
                current, stray = None, start
                yield start
            else:
                current, lines, length = start, [start.text.rstrip()], 0
    if current:
        yield current._replace(text="\n".join(lines).strip())
