"""Chat platforms that post to `/hooks/NAME`. Each is one module and one line in `table.py`."""
