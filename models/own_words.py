"""What the writer of an e-mail wrote this time: no quoted thread, signature or disclaimer.

In doubt a line stays: a cheerful signature blurs a reading, but a lost complaint hides it.
"""

import itertools
import re

import quotequail

_LONGEST_MARKER = 300  # no line that marks a quote is longer, and some of the library's patterns backtrack
_LATEST_THREAD = 200  # the last line at which an unmarked thread is looked for, which is slow
_SIGNATURE_LINES = 12
_SIGNATURE_WORDS = 12  # in a line

_QUOTED = re.compile(r">(?:[ >]|$|[^\W\d_])")  # not >:(, >_< or >500
_SENDER = re.compile(
    r"\*?(?:from|von|de|da|van|från|fra|od|от|от кого|发件人|差出人|보낸 ?사람) ?[:：]", re.I
)
_SENT = re.compile(
    r"""\*?(?:sent|gesendet|envoyé|enviad[oa]|inviato|verzonden|skickat|sendt|wysłano|отправлено
      |发送时间|送信日時|보낸\ ?날짜)(?:\ \w\w)?\ ?[:：]""",
    re.I | re.VERBOSE,
)
_SUBJECT = re.compile(
    r"\*?(?:subject|betreff|objet|ass?unto|oggetto|onderwerp|ämne|emne|temat|тема|主题|件名|제목) ?[:：]",
    re.I,
)
_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d:\d\d|\d/\d")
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
    r"""(?:sent\ from\ my|get\ outlook\ for|von\ meinem|envoyé\ de\ mon|inviato\ da
        |enviado\ d(?:o\ meu|esde\ mi))
      (?:\ \S+){0,3}\ (?:\w*phone|ipad|ios|android|galaxy|blackberry|mobile|tablet|device|celular|móvil)
      (?:\ gesendet)?\.?""",
    re.I | re.VERBOSE,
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
# What a mail program adds speaks of nobody in the first person. A signature also denies and asks nothing.
_FIRST_PERSON = re.compile(r"(?<![\w.@<])(?:i|me|my|ich|je|eu|yo|я)(?![\w@]|\.\w)", re.I)
_OBJECTING = re.compile(r"\b(?:not|still|but|nicht|não|pas)\b|n['’]t|\?(?!\w)", re.I)
_ADDRESSING = re.compile(r"\b(?:your?|ihre?|vous|votre|usted|você)\s", re.I)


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
        elif number < _LATEST_THREAD and _starts_unmarked_thread(lines[number : number + 5]):
            break
        else:
            own.append(line)
    return own


def _drop_attribution(own: list[str]) -> None:
    """Such as "On 8 Dec, Sam wrote:", in any language. Mail programs may wrap it."""
    while own and not own[-1]:
        own.pop()
    for count in (1, 2):
        if len(own) < count or own[-count].endswith((".", "!", "?")):
            return
        tail = " ".join(own[-count:])
        if len(tail) <= _LONGEST_MARKER and tail.endswith((":", "：")) and _may_attribute(tail):
            del own[-count:]
            return


def _may_attribute(line: str) -> bool:
    """A mail program gives a date, and never says "you" or "I" as the writer does."""
    return bool(_DATE.search(line)) and not _FIRST_PERSON.search(line) and not _ADDRESSING.search(line)


def _starts_unmarked_thread(lines: list[str]) -> bool:
    first, *after = (line[:_LONGEST_MARKER] for line in lines)
    if _SENDER.match(first):  # a ticket for a trip and a contact form start so too
        is_dated = any(_DATE.search(line) for line in after if not _SUBJECT.match(line))
        return any(map(_SENT.match, after)) or (is_dated and any(map(_SUBJECT.match, after)))
    if not first.startswith(("-", "_")) and not _may_attribute(first):
        return False
    (_, before), *quoted = quotequail.quote("\n".join([first, *after[:1]]), quote_intro_line=True)
    return bool(quoted) and not before and not any(map(_QUOTED.match, after[:3]))


def _without_footers(lines: list[str]) -> list[str]:
    own: list[str] = []
    in_disclaimer = False
    for number, line in enumerate(lines):
        if line and not in_disclaimer and any(own[-2:]) and _DISCLAIMER.match(line):
            in_disclaimer = _is_legalese(lines[number : number + 4])
        in_disclaimer &= bool(line)
        if not in_disclaimer and not _DEVICE.fullmatch(line):
            own.append(line)
    return own


def _is_legalese(lines: list[str]) -> bool:
    paragraph = " ".join(line[:1000] for line in itertools.takewhile(bool, lines))
    terms = {word.lower() for word in _LEGALESE.findall(paragraph)}
    return len(terms) > 1 and not _FIRST_PERSON.search(paragraph)


def _without_signature(lines: list[str]) -> list[str]:
    end = next((number for number, line in enumerate(lines) if _POSTSCRIPT.match(line)), len(lines))
    filled = [number for number in range(end) if lines[number]]
    start = end
    for number in reversed(filled[1:][-_SIGNATURE_LINES:]):
        line = lines[number]
        if _closes(line, next(filter(None, lines[number + 1 : start]), "")):
            start = number
        elif len(line.split()) > _SIGNATURE_WORDS or _FIRST_PERSON.search(line) or _OBJECTING.search(line):
            break
    return lines[:start] + lines[end:]


def _closes(line: str, following: str) -> bool:
    """Two dashes are the custom before a signature. More of them as often divide the message itself."""
    is_sign_off = bool(_SIGN_OFF.fullmatch(line) or _THANKS.fullmatch(line))
    if not following:
        return is_sign_off or bool(_DASHES.fullmatch(line))
    words = following.split()
    is_name = len(words) <= 4 and not (words[0][0].islower() or words[-1][0].islower())
    return (is_sign_off or line == "--") and is_name and not following.endswith(("!", "！", "。"))
