"""The papers' tables, each from a publisher's raw files. Every figure comes through the serving path."""
