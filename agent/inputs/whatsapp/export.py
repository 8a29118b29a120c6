"""WhatsApp's "Export chat". The layout of a line depends on the phone, its language and the year:

Android     31/01/2024, 21:05 - Ana: text
iPhone      [1/31/24, 9:05:10 PM] Ana: text
old iPhone  31.01.24 21:05:10: Ana: text
copied      [21:05, 31/01/2024] Ana: text
"""

import re

from agent.inputs.files.chat_log import gather
from agent.inputs.files.entry import Entry, Items, Options, Skip
from agent.inputs.files.people import implied_role
from agent.inputs.files.source import Source
from agent.inputs.files.times import DIRECTION_MARKS

_MARKS = "\u200e\u200f"
_DAY = rf"\d{{1,4}}[{_MARKS}]?[./-] ?\d{{1,2}}[{_MARKS}]?[./-] ?\d{{1,4}}"
_CLOCK = r"\d{1,2}[:.]\d\d(?:[:.]\d\d)?"
_WORDS = r"[^\d\[\]:-]{0,18}?"  # AM, 오후, klo, da tarde
_STAMP = rf"{_DAY}[.,،\s]{_WORDS}{_CLOCK}{_WORDS}|{_WORDS}{_CLOCK}{_WORDS}[,\s]{_DAY}"
_LINE = re.compile(
    rf"[{_MARKS}\u202a]*(?:\[(?P<iphone>{_STAMP})\]\s(?:-\s)?|(?=\d)(?P<android>{_STAMP})(?:\s[-–]\s|:\s))(?P<rest>.*)"
)
_SAID = re.compile(r"(.{1,100}?)[:：](?:\s|$)(.*)")
_GROUP_NEWS = re.compile(
    r'^[^"]*"[^"]*$|“[^”]*$|„[^“]*$|«[^»]*$| changed the (subject|group)| created group '
)

_EDIT_WORDS = "edit|bearbeitet|modifi|bewerkt|изменен|düzenlen|수정|編集|编辑"
_EDITED = re.compile(
    rf"\s[{_MARKS}]?<[^<>]{{0,40}}(?:{_EDIT_WORDS})"
    r"[^<>]{0,20}>$"
)
_MEDIA = re.compile(
    r"""<(?=[^<>]*[^!-~])[^<>=]{3,200}>  # <Media omitted> and <attached: 1.jpg>, in any language
    | (?:IMG|VID|PTT|AUD|STK|DOC)-\d{8}-WA\d+\.\w*\ \(.{2,30}\)
    | .{1,200}\.\w{2,5}\ \((?:file\ attached|Datei\ angehängt|archivo\ adjunto
        |arquivo\ anexado|fichier\ joint)\)
    | (?:image|video|audio|sticker|GIF|document|Contact\ card|video\ note)\ omitted
    | (?i:location|Standort|ubicación|localização):\ https://maps\.google\.com/\S+
    | live\ location\ shared | null""",
    re.VERBOSE,
)
_PLACEHOLDERS = {
    Skip.DELETED: """This message was deleted|You deleted this message|Diese Nachricht wurde gelöscht
        |Du hast diese Nachricht gelöscht|Se eliminó este mensaje|Este mensaje fue eliminado
        |Eliminaste este mensaje|Ce message a été supprimé|Vous avez supprimé ce message|Mensagem apagada
        |Essa mensagem foi apagada|Esta mensagem foi apagada|Você apagou esta mensagem
        |Questo messaggio è stato eliminato|Hai eliminato questo messaggio|Dit bericht is verwijderd
        |Это сообщение было удалено|Данное сообщение удалено|Вы удалили данное сообщение|Bu mesaj silindi
        |Pesan ini dihapus|Pesan ini telah dihapus|このメッセージは削除されました|此訊息已刪除
        |삭제된 메시지입니다|تم حذف هذه الرسالة""",
    Skip.SYSTEM: """Missed voice call|Missed video call|Missed group voice call|Missed group video call
        |Waiting for this message|Waiting for this message. This may take a while|Verpasster Sprachanruf
        |Verpasster Videoanruf|Llamada perdida|Videollamada perdida|Chamada de voz perdida""",
}
_KIND = {text.strip(): kind for kind, texts in _PLACEHOLDERS.items() for text in texts.split("|")}
_ENCRYPTED = re.compile(r"Messages (and calls|to this \w+( and calls)?) are (now secured with )?end-to-end")
_IPHONE_MEDIA = re.compile(r"omit|weggela|ocult|omess|absent|retir|отсутств|생략", re.IGNORECASE)


def recognise(source: Source, options: Options) -> bool:
    lines = [line for line in source.head.split("\n") if line.strip()][:5]
    return any(map(_LINE.match, lines))


def read(source: Source, options: Options) -> Items:
    for item in gather(source, _read_line):
        yield _spoken(item) if isinstance(item, Entry) else item


def _read_line(line: str, where: str) -> Entry | Skip | None:
    if not (found := _LINE.match(line)):
        return None
    said = _SAID.match(found["rest"])
    # Android's notices have no speaker, but a group's new name in one may hold a colon.
    if not said or (found["android"] and _GROUP_NEWS.search(said[1])):
        return Skip.SYSTEM
    speaker = " ".join(DIRECTION_MARKS.sub("", said[1]).lstrip("~").split()) or said[1]
    role = implied_role(speaker)
    return Entry(
        where,
        speaker,
        said[2],
        found["iphone"] or found["android"],
        "user" if isinstance(role, Skip) else role,
    )


def _spoken(entry: Entry) -> Entry | Skip:
    """What is left of a message without WhatsApp's own words."""
    text = _EDITED.sub("", entry.text)
    first, _, caption = DIRECTION_MARKS.sub("", text).partition("\n")
    if kind := _KIND.get(first.removesuffix(".")) if not caption else None:
        return kind
    if _ENCRYPTED.match(first):
        return Skip.SYSTEM
    if first == "POLL:":
        return Skip.MEDIA
    # An iPhone puts a left-to-right mark before all its own words, in every language.
    before, mark, own_words = text.rpartition("\u200e")
    if _MEDIA.fullmatch(first.strip()):
        text = caption
    elif text.startswith("\u200e") and not first.startswith("@"):
        return Skip.MEDIA if _IPHONE_MEDIA.search(first) else Skip.SYSTEM
    elif mark and (_MEDIA.fullmatch(own_words) or _IPHONE_MEDIA.search(own_words)):
        text = (
            "" if re.search(r"\w\.[a-z]{3,4}( • .*)?\s*$", before[-300:]) else before
        )  # a file's name is no caption
    elif not text:
        return Skip.BLANK
    text = DIRECTION_MARKS.sub("", text).strip()
    return entry._replace(text=text) if text else Skip.MEDIA
