"""The results as CSV, one row a message."""

import csv
import json
from collections.abc import Iterable, Sequence
from typing import IO

from agent.engine.engine import Outcome
from agent.spreadsheets import as_text

_COLUMNS = """conversation_id message_id turn timestamp speaker role text
    emotion confidence valence cause cause_confidence alerts"""


class CsvOutput:
    def __init__(self, file: IO[str], emotions: Sequence[str]) -> None:
        self._file, self._emotions = file, emotions
        self._writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        self._writer.writerow(
            [*_COLUMNS.split(), *(f"score_{label}" for label in emotions), "speaker_id", "tags"]
        )

    def show(self, outcomes: Iterable[Outcome]) -> None:
        for analysis, alerts, _ in outcomes:
            message, emotion, cause = analysis.message, analysis.emotion, analysis.cause
            time = message.timestamp.isoformat() if message.timestamp else ""
            cells = [
                *(message.conversation_id, message.message_id, analysis.turn, time),
                *(message.speaker, message.role, message.text),
                *(emotion.emotion, emotion.confidence, emotion.valence),
                *((cause.cause, cause.confidence) if cause else ("", "")),
                ", ".join(alert.rule for alert in alerts),
                *(emotion.scores[label] for label in self._emotions),
                message.speaker_id or "",
                json.dumps(message.tags, ensure_ascii=False) if message.tags else "",
            ]
            self._writer.writerow(map(as_text, cells))
        self._file.flush()
