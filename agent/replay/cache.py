"""Keeps the models' results for a recording, so that other rules can be tried on it in seconds.

A file holds scores and message ids, and no text or names. It is only ever a shortcut: one that is
missing, damaged or cannot be written changes nothing but the time a replay takes.
"""

import contextlib
import hashlib
import importlib.metadata
import importlib.util
import os
import sqlite3
import tempfile
import time
from pathlib import Path

import msgspec

import models
from agent.engine.analysis import Analysis, Cause, Emotion
from agent.engine.topics import Examples
from agent.replay.recording import Recorded, Recording
from models.shipped import locate

MAX_BYTES = 2**30
MAX_IDLE_SECONDS = 30 * 86_400


class Model(msgspec.Struct):
    id: str
    emotions: tuple[str, ...]
    causes: tuple[str, ...]
    signals: tuple[str, ...]


_decode = msgspec.msgpack.Decoder(tuple[int, Emotion, Cause | None, tuple[int, int] | None]).decode
_MODEL_ROW = 0  # positions start at 1


def cache_path(
    folder: Path, recording: Recording, bundle: Path | None, device: str, topics: Examples
) -> Path:
    """Named after all that the results depend on. It reads the bundle's files, since loading it is slow."""
    reads_korean = importlib.util.find_spec("mecab") is not None
    digest = hashlib.sha256(recording.digest())
    digest.update(msgspec.json.encode([importlib.metadata.version("moodwire"), device, reads_korean, topics]))
    code = Path(models.__file__).parent
    weights = locate(bundle)
    for path in sorted([*code.glob("*.py"), *weights.glob("*.json"), *weights.glob("*.safetensors")]):
        with contextlib.suppress(OSError), path.open("rb") as file:  # loading the bundle reports that better
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return folder / f"{digest.hexdigest()[:32]}.results"


class CachedResults:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.model = msgspec.msgpack.decode(self._row(_MODEL_ROW), type=Model)

    @classmethod
    def open(cls, path: Path, messages: int) -> "CachedResults | None":
        try:
            os.utime(path)
            database = sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)
            rows = database.execute("SELECT result FROM results WHERE position > ?", (_MODEL_ROW,))
            return cls(database) if sum(bool(_decode(result)) for (result,) in rows) == messages else None
        except (OSError, sqlite3.Error, msgspec.DecodeError, TypeError):
            return None

    def analysis(self, recorded: Recorded) -> Analysis:
        turn, emotion, cause, focus = _decode(self._row(recorded.position))
        return Analysis(recorded.message, turn, self.model.id, emotion, cause, focus)

    def close(self) -> None:
        self._database.close()

    def _row(self, position: int) -> bytes:
        return bytes(
            self._database.execute("SELECT result FROM results WHERE position = ?", (position,)).fetchone()[0]
        )


class CacheWriter:
    """The file gets its name only when it is complete. `failure` says why it could not be kept."""

    def __init__(self, path: Path, model: Model) -> None:
        self._path, self._stack = path, contextlib.ExitStack()
        self.failure: Exception | None = None
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            handle, name = tempfile.mkstemp(".results", "unfinished-", path.parent)
            os.close(handle)
            self._draft = Path(name)
            self._stack.callback(self._draft.unlink, missing_ok=True)
            self._database = self._stack.enter_context(contextlib.closing(sqlite3.connect(name)))
            self._database.execute("PRAGMA journal_mode = OFF")
            self._database.execute("CREATE TABLE results (position INTEGER PRIMARY KEY, result BLOB)")
        except (OSError, sqlite3.Error) as error:
            self.failure = error
        self._insert(_MODEL_ROW, model)

    def add(self, position: int, analysis: Analysis) -> None:
        self._insert(position, (analysis.turn, analysis.emotion, analysis.cause, analysis.focus))

    def finish(self) -> None:
        try:
            if not self.failure:
                self._database.commit()
                self._database.close()
                self._draft.replace(self._path)
                _prune(self._path.parent)
        except (OSError, sqlite3.Error) as error:
            self.failure = error

    def close(self) -> None:
        self._stack.close()

    def _insert(self, position: int, value: object) -> None:
        try:
            if not self.failure:
                self._database.execute(
                    "INSERT INTO results VALUES (?, ?)", (position, msgspec.msgpack.encode(value))
                )
        except sqlite3.Error as error:
            self.failure = error


def _prune(folder: Path) -> None:
    """Drop what has not been used for long, and the least recently used beyond the limit."""
    total = 0
    with contextlib.suppress(FileNotFoundError):  # another replay is pruning too
        files = sorted(
            ((path.stat(), path) for path in folder.glob("*.results")), key=lambda f: -f[0].st_mtime
        )
        for age, (status, path) in enumerate(files):
            total += status.st_size
            if age and (total > MAX_BYTES or time.time() - status.st_mtime > MAX_IDLE_SECONDS):
                path.unlink()
