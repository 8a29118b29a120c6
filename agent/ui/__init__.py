"""The dashboard and the report. Both are made of the files in `static`, with no build step."""
