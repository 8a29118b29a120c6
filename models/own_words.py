"""What the writer of an e-mail wrote this time: no quoted thread, signature or disclaimer.

In doubt a line stays: a cheerful signature blurs a reading, but a lost complaint hides it.
"""

import re

import quotequail

_LONGEST_MARKER = 300  # no line that marks a quote is longer, and some of the library's patterns backtrack
_LATEST_THREAD = 200  # the last line at which an unmarked thread is looked for, which is slow
_SIGNATURE_LINES = 12
_SIGNATURE_WORDS = 12  # in a line

_QUOTED = re.compile(r">(?:[ >]|$)|>\w")  # not >:( or >_<
_SENDER = re.compile(
    r"\*?(?:from|von|de|da|van|från|fra|od|от|от кого|发件人|差出人|보낸 ?사람) ?[:：]", re.I
)
_HEADER = re.compile(r"\*?[^\W\d][\w -]{0,20}[:：]")
_DASHES = re.compile(r"[-_=]{2,}")
_SIGN_OFF = re.compile(
    r"""(?:(?:with\ )?(?:best|kind|kindest|warm|warmest)\ (?:regards|wishes) | regards | best | cheers
      | (?:yours\ )?(?:sincerely|faithfully|truly) | all\ the\ best | thanks\ (?:and|&)\ (?:best\ )?regards
      | (?:mit\ )?(?:freundliche|beste|viele|liebe|herzliche)n?\ gr(?:ü|ue)(?:ß|ss)en? | gru(?:ß|ss) | mfg
      | (?:bien\ )?cordialement | salutations | atentamente | (?:un\ )?saludos?(?:\ cordiales)? | cordialmente
      | atenciosamente | att | abraços? | cumprimentos | (?:cordiali|distinti)\ saluti
      | met\ vriendelijke\ groet(?:en)? | с\ уважением | 此致 | 祝好 | 敬具 | सादर
    )[,.!，]?""",
    re.I | re.VERBOSE,
)
_THANKS = re.compile(r"(?:many thanks|thanks|thank you|danke|merci|gracias|obrigad[oa]|grazie),", re.I)
_DEVICE = re.compile(
    r"(?:sent from my|get outlook for|von meinem|envoyé de mon|enviado d(?:o meu|esde mi)|inviato da)"
    r"(?: \S+){1,4}",
    re.I,
)
_DISCLAIMER = re.compile(
    r"""\W{0,5}(?:confidentiality\ (?:notice|note) | (?:legal\ )?disclaimer | aviso\ (?:legal|de\ confid)
      | (?:this|the\ (?:information|contents?)\ (?:\w+\ ){1,3}this)\ (?:e-?mail|message|communication)
      | if\ you\ (?:are\ not\ the\ intended|have\ received\ this) | diese\ (?:e-?mail|nachricht)
      | es[t][ea]\ (?:mensa[gj]em?|correo|e-?mail) | ce\ (?:message|courriel|mail))""",
    re.I | re.VERBOSE,
)
_LEGALESE = re.compile(
    r"confiden[tc]i|privileg|intended|in error|addressee|recipient|vertraulich|irrtümlich|destinat", re.I
)
_POSTSCRIPT = re.compile(r"p\.? ?s\b", re.I)
# A signature speaks of nobody in the first person, and asks nothing.
_SPEAKING = re.compile(r"\b(?:i|me|my|ich|je|eu|yo|я|not|still|but|nicht|não|pas)\b|n't|\?(?!\w)", re.I)


def own_words(text: str) -> str:
    """Never empty: a text that is all quote, such as a bare forward, stays as it is."""
    if "\n" not in text:
        return text
    lines = [line.strip() for line in text.splitlines()]
    own = _without_signature(_without_footers(_without_quotes(lines)))
    if len(own) == len(lines) or not any(own):
        return text
    return "\n".join(own).strip()


def _without_quotes(lines: list[str]) -> list[str]:
    """Answers below and between lines marked with > stay. An unmarked thread runs to the end."""
    own: list[str] = []
    for number, line in enumerate(lines):
        if _QUOTED.match(line):
            if number and not _QUOTED.match(lines[number - 1]):
                _drop_attribution(own)
        elif number < _LATEST_THREAD and _starts_unmarked_thread(lines[number : number + 4]):
            break
        else:
            own.append(line)
    return own


def _drop_attribution(own: list[str]) -> None:
    """Such as "On 8 Dec, Sam wrote:", in any language. Mail programs may wrap it."""
    while own and not own[-1]:
        own.pop()
    for count in (1, 2):
        tail = " ".join(line[-_LONGEST_MARKER:] for line in own[-count:])
        if len(own) >= count and tail.endswith((":", "：")) and re.search(r"\d{4}|\d:\d\d|\d/\d", tail):
            del own[-count:]
            return


def _starts_unmarked_thread(lines: list[str]) -> bool:
    first, *after = (line[:_LONGEST_MARKER] for line in lines)
    if _SENDER.match(first):
        return sum(bool(_HEADER.match(line)) for line in after) > 1
    if not (first.startswith(("-", "_")) or re.search(r"\d{4}|\d:\d\d", first)):
        return False  # without a date, "On Monday your agent wrote:" is the writer's own sentence
    (_, before), *quoted = quotequail.quote("\n".join([first, *after[:1]]), quote_intro_line=True)
    return bool(quoted) and not before and not any(map(_QUOTED.match, after))


def _without_footers(lines: list[str]) -> list[str]:
    own: list[str] = []
    in_disclaimer = False
    for number, line in enumerate(lines):
        if line and not in_disclaimer and any(own[-2:]) and _DISCLAIMER.match(line):
            paragraph = " ".join(part[:1000] for part in lines[number : number + 4])
            in_disclaimer = len({word.lower() for word in _LEGALESE.findall(paragraph)}) > 1
        in_disclaimer &= bool(line)
        if not in_disclaimer and not _DEVICE.fullmatch(line):
            own.append(line)
    return own


def _without_signature(lines: list[str]) -> list[str]:
    end = next((number for number, line in enumerate(lines) if _POSTSCRIPT.match(line)), len(lines))
    filled = [number for number in range(end) if lines[number]]
    start = end
    for number in reversed(filled[1:][-_SIGNATURE_LINES:]):
        line, below = lines[number], [other for other in lines[number + 1 : end] if other]
        is_name_next = bool(below) and len(below[0].split()) <= 4 and not below[0][0].islower()
        closes = _SIGN_OFF.fullmatch(line) or _THANKS.fullmatch(line) or _DASHES.fullmatch(line)
        if closes and (is_name_next or not below):
            start = number
        elif len(line.split()) > _SIGNATURE_WORDS or _SPEAKING.search(line):
            break
    return lines[:start] + lines[end:]
