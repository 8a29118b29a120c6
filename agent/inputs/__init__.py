"""Where messages come from: a folder a platform, and `files` for tables, JSON and text."""
