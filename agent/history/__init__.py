"""All that `serve` keeps, in one SQLite file: transcripts, events, and its queues in and out.

The modules here hold plain functions of a connection. `History` runs each as one transaction.
"""
