"""The formats, and how each is recognised. A new one is a reader and a line in FORMATS."""

import re
from collections.abc import Callable
from typing import NamedTuple

from agent.inputs.files import json_records, table, transcript, workbook
from agent.inputs.files.entry import Options, Reader, ReadError
from agent.inputs.files.source import Source
from agent.inputs.kakaotalk import export as kakaotalk
from agent.inputs.slack import export as slack
from agent.inputs.whatsapp import export as whatsapp


class Format(NamedTuple):
    read: Reader
    recognise: Callable[[Source, Options], bool] | None = None
    # A log's lines are in the order of time. The rows of anything else may be in any order.
    is_log: bool = False


# Tried in this order. The JSON reader tells chatlog, discord and telegram apart by their fields.
FORMATS = {
    "jsonl": Format(json_records.read_lines, json_records.recognise_lines, is_log=True),
    "json": Format(json_records.read_document, json_records.recognise_document),
    "chatlog": Format(json_records.read_document),
    "discord": Format(json_records.read_document),
    "telegram": Format(json_records.read_document, is_log=True),
    "slack": Format(slack.read),
    "xlsx": Format(workbook.read),
    "kakaotalk": Format(kakaotalk.read, kakaotalk.recognise, is_log=True),
    "whatsapp": Format(whatsapp.read, whatsapp.recognise, is_log=True),
    "csv": Format(table.read, table.recognise),
    "tsv": Format(table.read),
    "transcript": Format(transcript.read, transcript.recognise, is_log=True),
}
_BY_SUFFIX = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "this is an old or password-protected Office file; save it as .xlsx or CSV",
    b"\x1f\x8b": "this is a gzip file; unpack it, or pipe it in: gunzip -c FILE | moodwire replay -",
    b"%PDF": "this is a PDF; export the chat as text, CSV or JSON",
}


def format_of(source: Source, options: Options) -> str:
    if source.parts or options.format or source.format:
        return "slack" if source.parts else options.format or source.format
    for signature, advice in _NOT_READ.items():
        if source.start.startswith(signature):
            raise ReadError(source.name, advice)
    if source.suffix == ".xlsx" and source.size:
        return "xlsx"
    if source.head.count("\0") > len(source.head) / 100 + 8:
        raise ReadError(source.name, "this is not text")
    if re.match(r"\s*<(!doctype|html|\?xml)", source.head, re.IGNORECASE):
        raise ReadError(source.name, "this is HTML or XML; export the chat as JSON, CSV or text")
    named = _BY_SUFFIX.get(source.suffix)
    for name, each in FORMATS.items():
        if (not named or name.startswith("json")) and each.recognise and each.recognise(source, options):
            return name
    if not source.head.strip():
        return "jsonl"
    if named or options.columns:
        return named or "csv"
    raise ReadError(source.name, f"the format is not recognised; name it with --format: {', '.join(FORMATS)}")
