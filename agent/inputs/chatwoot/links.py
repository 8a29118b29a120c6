"""Where a conversation is in Chatwoot."""

import re


def conversation_path(conversation_id: str) -> str | None:
    """The same under the app and under the API. None for a conversation from elsewhere."""
    found = re.fullmatch(r"chatwoot:([0-9]+):([0-9]+)", conversation_id)
    return f"accounts/{found[1]}/conversations/{found[2]}" if found else None
