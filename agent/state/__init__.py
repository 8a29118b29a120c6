"""Conversations between messages: the five steps that change one, its format, its store and its erasure."""
