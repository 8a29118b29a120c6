"""What every file reader shares, and the readers of tables, JSON and plain text."""
