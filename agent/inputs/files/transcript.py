"""Plain transcripts: `Name: text`, perhaps with a time, and IRC's `<name> text`."""

import re
from collections import Counter

from agent.inputs.drafts import Draft, Items, Skip
from agent.inputs.files.chat_log import gather
from agent.inputs.files.file import InputFile
from agent.inputs.options import ReadOptions
from agent.inputs.people import implied_role, plain

_DAY = r"\d{1,4}[./-]\d\d?[./-]\d{1,4}"
_TIME = rf"(?:{_DAY}[T, ]{{1,2}})?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[AaPp][Mm]|Z|\ ?[+-]\d\d:?\d\d)?"
_BEFORE = rf"(?:[\[(]?(?P<before>{_TIME})[\])]?\s+(?:-\s)?)?"
_SAID = re.compile(
    rf"""{_BEFORE} (?:\*\*)? (?P<name>[^\s:：<>*•"(-][^:：!?,;"*]{{0,59}}?) (?:\*\*)?
    (?:\ ?[\[(](?P<after>{_TIME})[\])])? \ ?(?:：|:(?![/\\)(]|(?<=\d:)\d)) (?:\*\*)? \s*(?P<text>.*)""",
    re.VERBOSE,
)
_IRC = re.compile(rf"{_BEFORE}<[ @+]?(?P<name>[^\s<>]{{1,40}})>(?:\s|$)(?P<text>.*)(?P<after>)")
_NOTICE = re.compile(rf"{_BEFORE}(?:===|\*\*\*|-!-) .*|[\[(]{_TIME}[\])]\s+\* .*")
_BREAK = re.compile(r"\s*(?:-{3,}|={3,}|\*{3,}|_{3,})\s*")
_DETAIL = re.compile(  # of a heading above the first message
    r"(chat ?)?(date|time|subject|title|topic|participants|ticket|transcript|duration|started|exported)"
    r"( ?(id|number|on|at))?",
    re.IGNORECASE,
)
_MAX_LABELS = 10_000


def recognise(file: InputFile, options: ReadOptions) -> bool:
    return any(map(_match, file.head.split("\n")[:50]))


def read(file: InputFile, options: ReadOptions) -> Items:
    uses: Counter[str] = Counter()
    for _, line in file.lines():
        if (said := _match(line)) and (len(uses) < _MAX_LABELS or said["name"] in uses):
            uses[said["name"]] += 1
    number, has_begun = 1, False

    def read_line(line: str, where: str) -> Draft | Skip | None:
        nonlocal number, has_begun
        if _BREAK.fullmatch(line):
            number, has_begun = number + has_begun, False
            return Skip.HEADING
        if _NOTICE.fullmatch(line):
            return Skip.SYSTEM
        said = _match(line)
        if not said or not (said["before"] or said["after"] or _is_name(said["name"], uses[said["name"]])):
            return None
        if not has_begun and _DETAIL.fullmatch(said["name"]):
            return Skip.HEADING
        speaker = " ".join(said["name"].split())
        if isinstance(role := implied_role(speaker), Skip):
            return role
        has_begun = True
        conversation = f"{file.title}/{number}" if number > 1 else None
        return Draft(where, speaker, said["text"], said["before"] or said["after"], role, None, conversation)

    return gather(file, read_line)


def _match(line: str) -> re.Match[str] | None:
    return _IRC.match(line) or _SAID.match(line)


def _is_name(label: str, uses: int) -> bool:
    """In "Here is the thing: it broke", the colon belongs to a sentence."""
    words = label.split()
    if plain(label) in ("note", "ps", "error", "edit", "example") or re.match(r"\d+[.)] ", label):
        return False
    small = [word for word in words if word[0].islower()]
    if len(words) == 1 or (len(words) <= 3 and uses > 1):
        return True
    return len(words) <= 5 and len(small) <= 1 and not {words[0], words[-1]} & set(small)
