"""What the text formats share: a message starts on one line and runs until the next one starts."""

import unicodedata
from collections.abc import Callable, Iterator

from agent.engine.messages import MAX_TEXT_CHARACTERS
from agent.inputs.files.entry import Entry, ReadError, Skip
from agent.inputs.files.source import Source

# Given a line and where it is: the message that it starts, why it is none, or None if it goes on with one.
LineReader = Callable[[str, str], Entry | Skip | None]


def gather(source: Source, read_line: LineReader) -> Iterator[Entry | Skip]:
    current: Entry | None = None
    lines: list[str] = []
    length, stray = 0, Skip.HEADING
    for number, line in source.lines():
        line = unicodedata.normalize("NFC", line)
        found = read_line(line.rstrip("\n"), source.at(number))
        if found is None and current:
            lines.append(line.rstrip())
            if (length := length + len(line)) > 2 * MAX_TEXT_CHARACTERS:
                raise ReadError(current.where, f"the text is longer than {MAX_TEXT_CHARACTERS:,} characters")
        elif found is None:
            if line.strip():
                yield stray
        else:
            if current:
                yield current._replace(text="\n".join(lines).strip())
            if isinstance(found, Skip):
                current, stray = None, found
                yield found
            else:
                current, lines, length = found, [found.text.rstrip()], 0
    if current:
        yield current._replace(text="\n".join(lines).strip())
