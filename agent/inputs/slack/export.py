"""Slack's export: a folder a channel, a file a day. A channel is a conversation, and so is each thread."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

from agent.inputs.files import json_stream
from agent.inputs.files.entry import Entry, Items, Options, ReadError, Skip
from agent.inputs.files.people import Names
from agent.inputs.files.source import Source
from agent.inputs.slack.markup import plain_text

_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")
_USERS = ("users.json", "org_users.json")
_CHANNELS = ("channels.json", "groups.json", "mpims.json", "dms.json")
_SPOKEN = {
    None,
    "bot_message",
    "file_comment",
    "file_share",
    "me_message",
    "reply_broadcast",
    "thread_broadcast",
}
_DELETED = {"message_deleted", "tombstone"}


def is_slack_export(members: Mapping[PurePath, Source]) -> bool:
    days = [source for path, source in members.items() if _DAY_FILE.fullmatch(path.name)]
    has_lists = any(path.name == "channels.json" for path in members)
    return has_lists or any(b'"ts"' in day.start and b'"message"' in day.start for day in days[:5])


def is_message(record: dict[str, Any]) -> bool:
    return record.get("type") == "message" and "ts" in record and "conversation_id" not in record


def read(source: Source, options: Options) -> Items:
    workspace = Workspace(source.parts)
    days = {path: day for path, day in source.parts.items() if _DAY_FILE.fullmatch(path.name)}
    for path, day in (days if source.parts else {PurePath(): source}).items():
        channel = workspace.channel(path.parent.name or source.title)
        for line, record in json_stream.records(day):
            entry = workspace.entry(record, channel, day.at(line))
            yield entry._replace(key=str(path.parent)) if isinstance(entry, Entry) else entry


class Workspace:
    def __init__(self, parts: Mapping[PurePath, Source]) -> None:
        self._speakers = Names()
        self._names: dict[str, str] = {}  # of users and channels, by id
        self._bots = {"USLACKBOT"}
        self._direct: dict[str, str] = {}
        for user in _listed(parts, _USERS):
            self._names[user["id"]] = _name(user.get("profile")) or _name(user) or user["id"]
            if user.get("is_bot"):
                self._bots.add(user["id"])
        for channel in _listed(parts, _CHANNELS):
            if channel.get("name"):
                self._names[channel["id"]] = str(channel["name"])
            elif isinstance(members := channel.get("members"), list):
                self._direct[channel["id"]] = ", ".join(
                    self._names.get(str(each), str(each)) for each in members
                )

    def channel(self, folder: str) -> str:
        """The folder of a direct conversation has only an id."""
        return self._direct.get(folder) or folder

    def entry(self, record: Any, channel: str, where: str) -> Entry | Skip:
        try:
            return self._entry(record, channel, where)
        except (AttributeError, KeyError, TypeError) as error:
            raise ReadError(where, f"this is not a slack message ({error!r})") from None

    def _entry(self, record: dict[str, Any], channel: str, where: str) -> Entry | Skip:
        if (subtype := record.get("subtype")) not in _SPOKEN or record.get("type", "message") != "message":
            return Skip.DELETED if subtype in _DELETED else Skip.SYSTEM
        if not (text := plain_text(record.get("text") or "", self._names)).strip():
            return Skip.MEDIA if any(map(record.get, ("files", "attachments", "blocks"))) else Skip.BLANK
        user = record.get("user") or record.get("comment", {}).get("user")
        # People from other workspaces, and bots, are not in users.json.
        name = self._names.get(user) or _name(record.get("user_profile")) or record.get("username")
        if not (name := name or _name(record.get("bot_profile")) or user or record.get("bot_id")):
            return Skip.NO_SPEAKER
        is_bot = subtype == "bot_message" or record.get("bot_id") or user in self._bots
        thread = record.get("thread_ts")
        return Entry(
            where,
            speaker=self._speakers.of(user, str(name)),
            text=text,
            time=record["ts"],
            role="bot" if is_bot else "user",
            message_id=str(record["ts"]),
            conversation=f"{channel}/{thread}" if thread else channel,
        )


def _listed(parts: Mapping[PurePath, Source], names: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    for source in (source for path, source in parts.items() if path.name in names):
        for line, item in json_stream.records(source):
            if not isinstance(item, dict) or not isinstance(item.get("id"), str):
                raise ReadError(source.at(line), "every item of this list must have an `id`")
            yield item


def _name(profile: object) -> str:
    fields = profile if isinstance(profile, dict) else {}
    return str(fields.get("real_name") or fields.get("display_name") or fields.get("name") or "")
