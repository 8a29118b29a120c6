"""Slack's own export (a folder a channel, a file a day), slackdump's files, and saved answers of its API.

A channel is a conversation, and so is each thread.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any

import msgspec

from agent.inputs.drafts import Draft, Items, Skip
from agent.inputs.fields.records import JsonObject
from agent.inputs.files.file import InputFile
from agent.inputs.files.json_chats import Chat, chats_in, shaped
from agent.inputs.options import ReadOptions
from agent.inputs.people import SpeakerNames
from agent.inputs.slack.mapping import Post, Profile, draft_of

_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")
_DUMP_FILE = re.compile(r"[CDG][A-Z\d]+(?:[-:_]\d+\.\d+)?\.json")  # slackdump's, of a channel or one thread
_USERS = ("users.json", "org_users.json")
_CHANNELS = ("channels.json", "groups.json", "mpims.json", "dms.json")
_TS = re.compile(r"\d{9,11}\.\d{6}")


class _Member(Profile, kw_only=True):
    id: str
    profile: Profile | None = None
    is_bot: bool | None = None


class _Channel(msgspec.Struct):
    id: str
    name: str | None = None
    members: list[str] | None = None


def is_export(members: Mapping[PurePath, InputFile]) -> bool:
    histories = [file for path, file in members.items() if _is_history(path)]
    has_lists = any(path.name == "channels.json" for path in members)
    return has_lists or any(b'"ts"' in each.start and b'"message"' in each.start for each in histories[:5])


def recognise_chat(chat: JsonObject, message: JsonObject) -> bool:
    message = _unwrapped(message)
    if "ts" not in message or "conversation_id" in message:
        return False
    has_writer = message.get("user") or message.get("bot_id")
    is_own_ts = isinstance(message["ts"], str) and _TS.fullmatch(message["ts"])
    return message.get("type") == "message" or bool(has_writer and is_own_ts and "text" in message)


def read_export(export: InputFile, options: ReadOptions) -> Items:
    workspace = _Workspace(export.parts)
    for path, file in export.parts.items():
        if _DAY_FILE.fullmatch(path.name):
            yield from workspace.read(chats_in(file), path.parent.name or export.title, str(path.parent))
        elif _is_history(path):
            yield from workspace.read(chats_in(file), path.stem, path.stem)


def read_chats(chats: Iterable[Chat], file: InputFile, options: ReadOptions) -> Items:
    return _Workspace({}).read(chats, file.title, ".")


class _Workspace:
    def __init__(self, parts: Mapping[PurePath, InputFile]) -> None:
        self._speakers = SpeakerNames()
        self._names: dict[str, str] = {}  # of members and channels, by id
        self._bots: set[str] = set()
        self._direct: dict[str, str] = {}  # the members of each conversation that has no name
        for where, record in _listed(parts, _USERS):
            member = shaped(record, _Member, where, "a Slack member")
            self._names[member.id] = (member.profile and member.profile.shown) or member.shown or member.id
            if member.is_bot:
                self._bots.add(member.id)
        for where, record in _listed(parts, _CHANNELS):
            channel = shaped(record, _Channel, where, "a Slack channel")
            if channel.name:
                self._names[channel.id] = channel.name
            elif channel.members:
                self._direct[channel.id] = ", ".join(self._names.get(each, each) for each in channel.members)
        self._ids = {name: each for each, name in self._names.items() if each[:1] in "CG"}

    def read(self, chats: Iterable[Chat], title: str, key: str) -> Items:
        for chat in chats:
            for where, record in chat.messages:
                record = _unwrapped(record)
                channel, name = _channel(record, chat.fields)
                name = name or self._names.get(channel) or channel or title
                replies = _replies(record)
                for each in (record, *replies):
                    if not each.get("ts") and not each.get("text"):
                        yield Skip.NO_TEXT
                        continue
                    post = shaped(each, Post, where, "a Slack message")
                    if replies and not post.thread_ts:
                        post.thread_ts = record.get("ts")
                    yield self._draft(post, where, name, channel or self._ids.get(name), channel or key)

    def _draft(self, post: Post, where: str, channel: str, channel_id: str | None, key: str) -> Draft | Skip:
        if isinstance(draft := draft_of(post, self._names, where), Skip):
            return draft
        name = self._direct.get(channel, channel)
        return draft._replace(
            speaker=self._speakers.of(draft.speaker_id, draft.speaker),
            role="bot" if post.member in self._bots else draft.role,
            conversation=f"{name}/{post.thread_ts}" if post.thread_ts else name,
            key=key,
            tags={"channel": channel, "channel_id": channel_id} if channel_id else {"channel": channel},
        )


def _channel(record: JsonObject, chat: JsonObject) -> tuple[str, str]:
    """The id and the name, as far as a message or the fields around it give them."""
    stated: Any = record.get("channel") or chat.get("channel") or chat.get("channel_id") or chat.get("id")
    if isinstance(stated, dict):
        return str(stated.get("id") or ""), str(stated.get("name") or "")
    return str(stated or ""), str(chat.get("name") or chat.get("channel_name") or "")


def _replies(record: JsonObject) -> list[JsonObject]:
    """Those that a dump keeps inside their thread's first post. Slack's own `replies` only point to them."""
    found = next(
        filter(None, map(record.get, ("slackdump_thread_replies", "thread_replies", "replies"))), None
    )
    replies = [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []
    return [each for each in replies if not each.keys() <= {"user", "ts"}]


def _unwrapped(record: JsonObject) -> JsonObject:
    """A log of events has each message in its envelope."""
    event = record.get("event")
    return event if record.get("type") == "event_callback" and isinstance(event, dict) else record


def _is_history(path: PurePath) -> bool:
    return bool(_DAY_FILE.fullmatch(path.name) or _DUMP_FILE.fullmatch(path.name))


def _listed(parts: Mapping[PurePath, InputFile], names: tuple[str, ...]) -> Iterator[tuple[str, JsonObject]]:
    for path, file in parts.items():
        if path.name in names:
            yield from (each for chat in chats_in(file) for each in chat.messages)
