"""DiscordChatExporter's JSON, CSV and text: one file a channel or thread. Also saved answers of the API."""

import re
from collections.abc import Iterable

from agent.inputs.discord.mapping import Bridges, Post, draft_of, plain_text, tags_of
from agent.inputs.drafts import Draft, Items, Skip
from agent.inputs.fields.records import JsonObject
from agent.inputs.files import table
from agent.inputs.files.chat_log import gather
from agent.inputs.files.file import InputFile
from agent.inputs.files.json_chats import Chat, shaped
from agent.inputs.options import ReadOptions
from agent.inputs.people import SpeakerNames
from agent.inputs.times.spelling import looks_like_a_time

_OLD_COLUMNS = {"author", "date", "content", "attachments"}
_CSV_COLUMNS = {*_OLD_COLUMNS, "authorid", "reactions"}
_RULE = "=" * 62
_BANNER = re.compile(r"^={20,}\s*^Guild: (.*)\s^Channel: (.*)", re.MULTILINE)
_FOOTER = re.compile(r"Exported [\d.,\s]+ message\(s\)")
_AUTHOR = re.compile(r"\[(?=[^\]]{0,40}\d[:.h ]{1,3}\d\d)([^\[\]]{10,45})\] (\S.{0,100}?)(?: \(pinned\))?")
_EXTRAS = re.compile(r"^\{(?:Attachments|Embed|Stickers|Reactions|Forwarded Message|Poll)\}$", re.MULTILINE)
# Only JSON has a message's type. The other forms have these words for a notice, always in English.
_NOTICE = re.compile(
    r"""(?:Joined\ the\ server | Pinned\ a\ message | Started\ a\ thread | Left\ the\ group
      | (?:Added|Removed)\ a\ recipient | Added\ .{1,40}\ to\ the\ group | Removed\ .{1,40}\ from\ the\ group
      | Started\ a\ call(?:\ that\ lasted\ [\d,]+\ minutes)? | Changed\ the\ channel\ (?:name|icon)
      | (?:A|.{1,40}'s)\ poll\ (?:.{1,300}\ )?has\ closed)\. | Changed\ the\ channel\ name:\ .{1,100}""",
    re.VERBOSE,
)


def recognise_chat(chat: JsonObject, message: JsonObject) -> bool:
    if "guild" in chat:
        return isinstance(chat.get("channel"), dict)
    author = message.get("author")
    return "channel_id" in message and isinstance(author, dict) and "discriminator" in author


def read_chats(chats: Iterable[Chat], file: InputFile, options: ReadOptions) -> Items:
    names, bridges = SpeakerNames(), Bridges()
    for chat in chats:
        for where, record in chat.messages:  # a webhook's first name cannot show that it will have a second
            if isinstance(author := record.get("author"), dict) and author.get("isBot"):
                bridges.carry(shaped(record, Post, where, "a Discord message"))
        channel, guild = (_object(chat.fields.get(name)) for name in ("channel", "guild"))
        is_thread = str(channel.get("type")).endswith("Thread")
        tags = tags_of(channel.get("category" if is_thread else "name"), guild.get("name"))
        for where, record in chat.messages:
            if not record.get("author") and not record.get("content"):
                yield Skip.NO_TEXT
                continue
            draft = draft_of(shaped(record, Post, where, "a Discord message"), bridges, where)
            if isinstance(draft, Draft):
                channel_id = channel.get("id") or str(record.get("channel_id", ""))
                draft = draft._replace(
                    speaker=names.of(draft.speaker_id, draft.speaker),
                    conversation=channel.get("name") or channel_id,
                    key=channel_id,
                    tags=tags,
                )
            yield draft


def recognise(file: InputFile, options: ReadOptions) -> bool:
    return _is_csv(file) or bool(_BANNER.search(file.head[:2000])) or _is_excerpt(file)


def read(file: InputFile, options: ReadOptions) -> Items:
    for item in table.read(file, options) if _is_csv(file) else _read_text(file):
        if not isinstance(item, Draft):
            yield item
        elif _NOTICE.fullmatch(item.text):
            yield Skip.SYSTEM
        else:
            # A username is unique, while people behind a bridge share an id.
            yield item._replace(text=plain_text(item.text, {}), speaker_id=None)


def _is_csv(file: InputFile) -> bool:
    return any(
        _OLD_COLUMNS <= names <= _CSV_COLUMNS or names > _CSV_COLUMNS for names in table.top_rows(file)
    )


def _is_excerpt(file: InputFile) -> bool:
    """Text without its banner: a time and a name on one line, and what was said below it."""
    lines = file.head[:2000].strip().split("\n")
    authors = [_AUTHOR.fullmatch(line.rstrip()) for line in lines[:-1]]
    is_in_turns = bool(authors and authors[0] and lines[1].strip() and not _AUTHOR.match(lines[1]))
    return is_in_turns and all(
        looks_like_a_time(each[1]) and not re.search("[:：<\u200e]", each[2]) for each in authors if each
    )


def _read_text(file: InputFile) -> Items:
    banner = _BANNER.search(file.head[:2000])
    server, path = (banner[1].strip(), banner[2].strip().split(" / ")) if banner else (None, [file.title])
    tags = tags_of(path[:2][-1], server)  # category / channel / thread
    above = ""

    def read_line(line: str, where: str) -> Draft | Skip | None:
        nonlocal above
        line, may_start = line.rstrip(), not above
        above = line
        if line == _RULE or _FOOTER.fullmatch(line):
            return Skip.HEADING
        if may_start and (author := _AUTHOR.fullmatch(line)):
            return Draft(where, author[2], "", author[1], conversation=path[-1], key="-", tags=tags)
        return None

    for item in gather(file, read_line):
        if isinstance(item, Draft) and (extras := _EXTRAS.search(item.text)):
            text = item.text[: extras.start()].strip()
            yield item._replace(text=text) if text else Skip.MEDIA
        else:
            yield item


def _object(value: object) -> dict[str, str]:
    return {name: str(each) for name, each in value.items() if each} if isinstance(value, dict) else {}
