"""KakaoTalk's text export, in Korean or English.

Android  2024년 1월 31일 오후 9:05, 민지 : text      January 31, 2024, 9:05 PM, Ana : text
iPhone   2024. 1. 31. 오후 9:05, 민지 : text         Jan 31, 2024 at 21:05, Ana : text
Windows  [민지] [오후 9:05] text, below a line with the day
Mac      CSV, under Date,User,Message
"""

import re

from agent.inputs.drafts import Draft, Items, Skip
from agent.inputs.files import table
from agent.inputs.files.chat_log import gather
from agent.inputs.files.file import InputFile
from agent.inputs.options import ReadOptions

_DAY = (
    r"\d{4}년 \d\d?월 \d\d?일|\d{4}[./-] ?\d\d?[./-] ?\d\d?\.?"
    r"|[A-Z][a-z]{2,8}\.? \d\d?, \d{4}|\d\d? [A-Z][a-z]{2,8},? \d{4}"
)
_CLOCK = r"(?:(?:오전|오후|[AP]M)\s)?\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp][Mm])?"
_PHONE = re.compile(rf"(?P<day>{_DAY}),?(?: at)? (?P<clock>{_CLOCK})(?:$|[,:] (?P<rest>.*))")
_SAID = re.compile(r"(.{1,100}?) :(?: |$)(.*)")
_WINDOWS = re.compile(rf"\[(.{{1,100}}?)\] \[({_CLOCK})\] ?(.*)")
_NEW_DAY = re.compile(
    rf"-{{3,}} (?:\w+day,? )?({_DAY})(?: \w+)? -{{3,}}\s*|(?:\w+day, ({_DAY})|({_DAY}) \w요일)\s*"
)
_TITLE = re.compile(r".*카카오톡 대화|저장한 날짜 ?:|Date Saved ?:|KakaoTalk Chats with ")
_NOTICE = re.compile(
    r""".{1,200}님(?:이\ (?:들어왔|나갔|(?:부?방장이)\ 되었)|을\ (?:초대하였|초대했|내보냈))습니다\.
        (?:.{0,200}있습니다\.)?
    | (?:채팅방\ )?관리자가\ 메시지를\ 가렸습니다\. | 메시지가\ 삭제되었습니다\.
    | .{1,100}\ (?:joined|left)\ this\ chatroom\.""",
    re.VERBOSE,
)
_MEDIA = re.compile(
    r"""사진(?:\ \d+장)? | 동영상 | \(?이모티콘\)? | 음성메시지 | (?:파일|File|지도|연락처):\ .+
    | <[^<>]+\ 읽지\ 않음>
    | Photos? | \d+\ [Pp]hotos | Videos? | \(?Emoticons?\)? | Voice\ Note
    | [0-9a-f]{32,64}\.\w{3,4}""",
    re.VERBOSE,
)
_CALL = re.compile(
    r"(?:보이스톡|페이스톡|Voice Call|Video Call) ?(?:해요\.?|취소|부재중|응답없음|\d+:\d\d(?::\d\d)?)"
)
_DELETED = {
    "삭제된 메시지입니다",
    "메시지가 삭제되었습니다",
    "This message has been deleted",
    "This message was deleted",
}


def recognise(file: InputFile, options: ReadOptions) -> bool:
    lines = [line for line in file.head.split("\n") if line.strip()][:100]
    said = [
        bool(_WINDOWS.match(line) or ((phone := _PHONE.match(line)) and _SAID.match(phone["rest"] or "")))
        for line in lines
    ]
    # Further down, they are an export under a heading if most lines are such. Else they were pasted.
    if any(said[:5]) or (any(said) and sum(said) > (len(said) - said.index(True)) / 2 and sum(said) > 1):
        return True
    return any(map(_TITLE.match, file.head[:1000].split("\n")[1:2]))


def read(file: InputFile, options: ReadOptions) -> Items:
    day = ""

    def read_line(line: str, where: str) -> Draft | Skip | None:
        nonlocal day
        if found := _NEW_DAY.fullmatch(line):
            day = found[1] or found[2] or found[3]
            return Skip.HEADING
        if found := _WINDOWS.match(line):
            return Draft(where, found[1], found[3], f"{day} {found[2]}".strip())
        if found := _PHONE.match(line):
            if said := _SAID.match(found["rest"] or ""):
                return Draft(where, said[1], said[2], f"{found['day']} {found['clock']}")
            return Skip.SYSTEM if found["rest"] else Skip.HEADING
        return Skip.SYSTEM if _NOTICE.fullmatch(line) else None

    return _without_placeholders(gather(file, read_line))


def read_table(file: InputFile, options: ReadOptions) -> Items:
    """Any table may have the Mac's three columns, so it is read as one, and only loses its placeholders."""
    items = table.read(file, options)
    return _without_placeholders(items) if {"date", "user", "message"} in table.top_rows(file) else items


def _without_placeholders(items: Items) -> Items:
    return ((isinstance(item, Draft) and _placeholder(item.text)) or item for item in items)


def _placeholder(text: str) -> Skip | None:
    text = text.strip()
    if text.removesuffix(".") in _DELETED:
        return Skip.DELETED
    if _CALL.fullmatch(text) or _NOTICE.fullmatch(text):
        return Skip.SYSTEM
    return Skip.MEDIA if _MEDIA.fullmatch(text) else None
