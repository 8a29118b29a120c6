"""The analysis: messages, events, a conversation's state, and the rules. Nothing here does I/O."""
