"""Saved answers of Chatwoot's API, and logs of its webhooks."""

from collections.abc import Iterable

from agent.inputs.chatwoot.mapping import Conversation, Post, draft_of
from agent.inputs.drafts import Draft, Items, Skip
from agent.inputs.fields.records import JsonObject
from agent.inputs.files.file import InputFile
from agent.inputs.files.json_chats import Chat, shaped
from agent.inputs.options import ReadOptions


def recognise_chat(chat: JsonObject, message: JsonObject) -> bool:
    return {"message_type", "content_attributes"} <= message.keys()


def read_chats(chats: Iterable[Chat], file: InputFile, options: ReadOptions) -> Items:
    for chat in chats:
        for where, record in chat.messages:
            if (event := record.get("event", "message_created")) != "message_created":
                yield Skip.UPDATE if event == "message_updated" else Skip.SYSTEM
                continue
            around = record.get("conversation") or chat.fields
            conversation = shaped(around, Conversation, where, "a Chatwoot conversation")
            draft = draft_of(shaped(record, Post, where, "a Chatwoot message"), conversation, where)
            number = conversation.id or record.get("conversation_id")
            yield draft._replace(conversation=str(number)) if number and isinstance(draft, Draft) else draft
