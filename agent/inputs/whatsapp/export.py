"""WhatsApp's "Export chat", and messages copied from the app."""

import re
from collections import Counter

from agent.inputs.drafts import Draft, Items, Note, Skip
from agent.inputs.files.chat_log import joined, log_lines
from agent.inputs.files.file import InputFile
from agent.inputs.options import ReadOptions
from agent.inputs.people import implied_role
from agent.inputs.times.spelling import DIRECTION_MARKS
from agent.inputs.whatsapp.pastes import LogLine, Pastes
from agent.inputs.whatsapp.stamps import stamped
from agent.inputs.whatsapp.wording import is_sentence, spoken

_SAID = re.compile(r"(.{1,100}?)(?::(?:\s|$)|：\s?)(.*)")
_HEADING_LINES = 50


def recognise(file: InputFile, options: ReadOptions) -> bool:
    lines = [(line, stamped(line)) for line in file.head.split("\n") if line.strip()][:500]
    first = next((number for number, (_, found) in enumerate(lines[:_HEADING_LINES]) if found), None)
    rests = [found.rest for _, found in lines if found]
    if first is None or sum(rest.startswith("<") for rest in rests) > len(rests) / 2:  # IRC's <name>
        return False
    # Above an export there may be a heading. In a transcript, stamped lines may be a paste among its own.
    labels = [(number > first, _SAID.match(line)) for number, (line, found) in enumerate(lines) if not found]
    above, below = (
        Counter(said[1] for is_below, said in labels if said and is_below is side) for side in (False, True)
    )
    speakers = [name for name, count in above.items() if count > 1 or name in below]
    turns = sum(above[name] + below[name] for name in speakers)
    return turns <= len(rests) or (len(speakers) == 1 and not below)


def read(file: InputFile, options: ReadOptions) -> Items:
    pastes = Pastes()
    for item in joined(pastes.without(_read_line(*each) for each in log_lines(file))):
        if isinstance(item, Draft):
            text = spoken(item.text)
            yield text if isinstance(text, Skip) else item._replace(text=text)
        else:
            yield item
    if pastes.first:
        yield Note(
            f"{pastes.first}: lines of another chat, here and maybe below, are read as pasted text", "pasted"
        )


def _read_line(line: str, where: str) -> LogLine:
    if not (found := stamped(line)):
        return LogLine(line, None, None)
    said = _SAID.match(found.rest)
    if not said or (not found.is_bracketed and is_sentence(said[1])):
        return LogLine(line, found, Skip.SYSTEM)
    speaker = " ".join(DIRECTION_MARKS.sub("", said[1]).lstrip("~").split()) or said[1]
    role = implied_role(speaker)
    draft = Draft(where, speaker[:60], said[2], found.stamp, "user" if isinstance(role, Skip) else role)
    return LogLine(line, found, draft)
