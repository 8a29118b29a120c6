"""Finds a message's fields among a table's columns or a JSON record's keys, by their usual names."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import datetime

from agent.inputs.files.entry import Entry, Options, ReadError, Skip, shown
from agent.inputs.files.people import implied_role, plain, stated_role
from agent.inputs.files.times import is_time_of_day

# Most telling first.
_NAMES = {
    "text": """text utterance messagetext messagebody messagecontent chatmessage message content body msg
        comment commentbody plainbody sentence transcript value line nachricht mensaje mensagem texto texte
        메시지 내용 발화""",
    "speaker": """speaker speakername sendername authorname sender author username from fromname displayname
        nickname user participant person character who sentby name speakerid senderid authorid userid
        absender sprecher autor remitente remetente auteur 화자 보낸사람 이름""",
    "role": """role speakerrole senderrole authorrole userrole speakertype sendertype authortype usertype
        actortype participanttype direction inbound isagent rolle rol 역할""",
    "conversation": """conversationid conversation convid convoid conv dialogueid dialogid dialogue dialog
        chatid ticketid ticket ticketnumber ticketno sessionid session threadid thread caseid casenumber
        case interactionid callid chat chatname channelid channelname channel roomid room 대화id""",
    "id": "messageid msgid utteranceid commentid tweetid turnid id",
    "time": """timestamp datetime createdat sentat createtime createdtime created sent createddate sentdate
        messagetime timestampms timestamputc ts time zeitstempel uhrzeit zeit hora heure 시간 일시""",
    "date": "date messagedate day datum fecha 날짜",
}
_USUAL = {field: names.split() for field, names in _NAMES.items()}
_EQUALLY_TEXT = {"message", "content", "body", "msg", "comment"}
_FLAGS = {"inbound": ("agent", "user"), "isagent": ("user", "agent")}  # the roles of false and true
_TRUTH = {"false": 0, "0": 0, "no": 0, "true": 1, "1": 1, "yes": 1}
_ROUNDED_ID = re.compile(r"\d[.,]\d+e\+\d+", re.IGNORECASE)


class Columns:
    """Where each field is, as an index into the names."""

    def __init__(self, names: Sequence[str], options: Options) -> None:
        self.names, self._options = names, options
        self._plain = [plain(name) for name in names]
        self.index: dict[str, int] = {}
        for field, name in options.columns.items():
            if plain(name) in self._plain:
                self.index[field] = self._plain.index(plain(name))
        for field in _NAMES:
            if field not in options.columns and (free := self._candidates(field)):
                self.index[field] = free[0]
        if options.columns.get("time", "").lower() == "none" and "date" not in options.columns:
            self.index.pop("date", None)

    def problem(self) -> str | None:
        """Why messages cannot be read from these columns."""
        listed = ", ".join(map(shown, [name for name in self.names if name][:20])) or "nothing"
        for field, name in self._options.columns.items():
            if field not in self.index and name.lower() != "none":
                return f"--{field}-column {shown(name)} is not among {listed}"
        if "text" not in self.index:
            return f"no `text` among {listed}; name it with --text-column"
        if not {"speaker", "role"} & {*self.index, *self._options.columns}:
            return (
                f"no `speaker` among {listed}; name it with --speaker-column, or give --speaker-column none"
            )
        chosen = self._plain[self.index["text"]]
        rivals = [
            i
            for i in self._candidates("text")
            if self._plain[i] == chosen or {chosen, self._plain[i]} <= _EQUALLY_TEXT
        ]
        if rivals and "text" not in self._options.columns:
            both = f"{shown(self.names[self.index['text']])} and {shown(self.names[rivals[0]])}"
            return f"both {both} could be the text; choose with --text-column"
        return None

    def describe(self) -> str:
        return ", ".join(
            f"{field} = {self.names[self.index[field]]}" for field in _NAMES if field in self.index
        )

    def cells(self, row: Sequence[object]) -> dict[str, object]:
        return {field: row[index] if index < len(row) else None for field, index in self.index.items()}

    def entry(self, cells: Mapping[str, object], where: str) -> Entry | Skip:
        text = "" if cells["text"] is None else unicodedata.normalize("NFC", str(cells["text"]))
        speaker, label = as_name(cells.get("speaker")), as_name(cells.get("role"))
        try:
            role = stated_role(self._role_label(label), self._options) if label else implied_role(speaker)
        except ValueError as error:
            raise ReadError(where, str(error)) from None
        if isinstance(role, Skip):
            return role
        if not text.strip():
            return Skip.BLANK
        if not speaker and not label and {"speaker", "role"} & cells.keys():
            return Skip.NO_SPEAKER
        conversation = as_name(cells.get("conversation"))
        if _ROUNDED_ID.fullmatch(conversation):
            raise ReadError(
                where,
                f"a spreadsheet has rounded the conversation id to {conversation}, so conversations "
                "would merge; export the ids as text",
            )
        speaker = speaker or (role if self._role_label(label) != label else label) or "someone"
        message_id = as_name(cells.get("id")) or None
        is_guessed = "id" in self.index and self._plain[self.index["id"]] != "messageid"
        return Entry(
            where,
            speaker,
            text,
            _time(cells),
            role,
            message_id,
            conversation or None,
            id_is_guessed=is_guessed,
        )

    def _candidates(self, field: str) -> list[int]:
        taken = set(self.index.values())
        return [
            i
            for name in _USUAL[field]
            for i, each in enumerate(self._plain)
            if each == name and i not in taken
        ]

    def _role_label(self, label: str) -> str:
        roles = _FLAGS.get(self._plain[self.index["role"]]) if "role" in self.index else None
        return roles[_TRUTH[label.lower()]] if roles and label.lower() in _TRUTH else label


def as_name(value: object) -> str:
    """An id or a name. Spreadsheets and data frames turn 12 into 12.0."""
    name = "" if value is None else unicodedata.normalize("NFC", str(value)).strip()
    return name[:-2] if name.endswith((".0", ",0")) and name[:-2].lstrip("-").isdigit() else name


def _time(cells: Mapping[str, object]) -> object:
    day, moment = cells.get("date"), cells.get("time")
    if not is_time_of_day(moment):
        return day if moment in (None, "") else moment
    if not day:
        return moment
    return f"{day.date() if isinstance(day, datetime) else day} {moment}"
