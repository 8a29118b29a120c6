"""Markup as the plain text that a reader sees. Code keeps its fences, and a quotation its `>`."""
