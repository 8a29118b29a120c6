"""JSON of no platform that is known by name: records, chat logs, and tickets with their comments."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agent.inputs.drafts import Draft, Items, Note, ReadError, shown
from agent.inputs.fields import usual_names
from agent.inputs.fields.layout import option_of
from agent.inputs.fields.records import JsonObject, RecordMapping
from agent.inputs.fields.sample import SAMPLE_ROWS
from agent.inputs.fields.values import as_name
from agent.inputs.files.file import InputFile
from agent.inputs.files.json_chats import Chat
from agent.inputs.options import ReadOptions
from agent.inputs.people import plain

_CHAT_NAMES = ("conversation_id", "chat_id", "ticket_id", "session_id", "thread_id", "id", "title", "name")
# What a chat's own fields say of each of its messages.
_INHERITED = {
    *usual_names.REQUESTER,
    *(person + ending for person in usual_names.ASSIGNEES.split() for ending in ("", "id")),
    *itertools.chain(*usual_names.TAGS.values()),
} - set(usual_names.CONVERSATION)


class _Found(NamedTuple):
    where: str
    record: JsonObject
    chat: str  # its name; empty for a record that stands alone
    key: str


def read_chats(chats: Iterable[Chat], file: InputFile, options: ReadOptions) -> Items:
    found = (each for chat in chats for each in _messages(chat, file, options))
    first = list(itertools.islice(found, SAMPLE_ROWS))
    notes: list[Note] = []
    mapping = RecordMapping(options, notes.append, (each.record for each in first))
    has_conversations = None
    for number, (where, record, chat, key) in enumerate(itertools.chain(first, found), 1):
        draft = mapping.draft(record, where)
        if isinstance(draft, Draft) and chat:
            draft = draft if draft.conversation else draft._replace(conversation=chat, key=key)
        elif isinstance(draft, Draft):
            if draft.is_ticket and not draft.conversation:
                draft = draft._replace(conversation=f"{file.title}/{number}", key="-")
            if has_conversations is None:
                has_conversations = bool(draft.conversation)
            if has_conversations != bool(draft.conversation):
                which = "this message" if has_conversations else "the first message, but not from this one"
                raise ReadError(where, f"`conversation_id` is missing from {which}")
        yield draft
    yield from (note.about(file.name) for note in notes)
    for field, name in mapping.never_found or ():
        raise ReadError(file.name, f"{option_of(field)} {shown(name)} is in no record")


def _messages(chat: Chat, file: InputFile, options: ReadOptions) -> Iterator[_Found]:
    if not chat.number:
        yield from (_Found(where, record, "", "") for where, record in chat.messages)
        return
    fields = chat.fields
    name = next((as_name(fields[key]) for key in _CHAT_NAMES if isinstance(fields.get(key), str | int)), "")
    name = name or (file.title if chat.number == 1 else f"{file.title}/{chat.number}")
    wanted = _INHERITED | {plain(path.partition(".")[0]) for path in (options.tags or {}).values()}
    inherited = {key: value for key, value in fields.items() if plain(key) in wanted}
    first = next(iter(chat.messages), (file.name, {}))
    # Zendesk lists the people once, and its comments have only their ids.
    users = fields["users"] if isinstance(fields.get("users"), list) else ()
    authors = {str(user.get("id")): {"author": user} for user in users if isinstance(user, dict)}
    for where, record in itertools.chain(_opening(fields, *first), chat.messages):
        author = authors.get(str(record.get("author_id")), {})
        yield _Found(where, inherited | author | record, name, str(chat.number))


def _opening(ticket: JsonObject, where: str, first: JsonObject) -> list[tuple[str, JsonObject]]:
    """Intercom and Freshdesk keep a ticket's first message outside its list. Zendesk has it in both."""
    time = {"created_at": ticket["created_at"]} if "created_at" in ticket else {}
    if isinstance(source := ticket.get("source"), dict) and "body" in source:
        return [(where, time | source)]
    if ticket.get("body") not in (None, *first.values()) and {"author", "user", "requester"} & ticket.keys():
        return [(where, {"author": ticket.get("requester"), **ticket, "id": None})]
    text = ticket.get("description_text") or ticket.get("description")
    requester = ticket.get("requester") or ticket.get("requester_id")
    if not text or not requester or "author_id" in first or text in first.values():
        return []
    user = {"user_id": requester.get("id") if isinstance(requester, dict) else requester}
    return [(where, {**time, **user, "incoming": True, "body_text": text})]
