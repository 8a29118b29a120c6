"""Erasing what a store holds. A batch in flight cannot bring it back: its compare-and-set fails."""

import msgspec
from msgspec.structs import replace

from agent.engine.events import ALERT, Event
from agent.state.codec import decode_outbox, decode_state, encode_outbox, encode_state
from agent.state.store import Entry, Store, Write, new_revision


async def erase_conversation(store: Store, conversation_id: str) -> bool:
    """Erase the state, the recent messages and the outbox, and say whether there were any."""
    existed = await store.delete(conversation_id)
    await store.scrub()
    return existed


async def erase_text(store: Store, conversation_id: str, message_id: str) -> bool:
    """Blank one message's text, also where undelivered alerts quote it.

    Rule state holds no text: alerts quote from the recent messages. Returns whether the message
    has been analysed; if it still waits in a queue, call again once its event has come.
    """
    while entry := (await store.load([conversation_id])).get(conversation_id):
        state = decode_state(entry.state)
        if not state.conversation.has_seen(message_id):
            return False
        state.conversation.recent = tuple(
            replace(kept, text="") if kept.message_id == message_id else kept
            for kept in state.conversation.recent
        )
        outbox = [without_quote(event, message_id) for event in decode_outbox(entry.outbox)]
        blanked = Entry(new_revision(), encode_state(state), encode_outbox(outbox))
        if not await store.save({conversation_id: Write(entry.revision, blanked)}):
            await store.scrub()
            return True
    return False


def without_quote(event: Event, message_id: str) -> Event:
    if event.type != ALERT:
        return event
    envelope = msgspec.json.decode(event.json)
    for item in envelope["data"]["evidence"]:
        if item["message_id"] == message_id:
            item["quote"] = ""
    return replace(event, json=msgspec.json.encode(envelope))
