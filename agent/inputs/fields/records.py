"""Maps one JSON record to a message. The records of a file and of a company's topic both come here."""

import base64
import functools
import itertools
import json
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

import msgspec

from agent.engine.messages import InvalidMessage, Message, check_size
from agent.inputs.drafts import Draft, Note, ReadError, Skip, printable, shown
from agent.inputs.fields.columns import Columns
from agent.inputs.fields.doubts import doubts
from agent.inputs.fields.header import Header
from agent.inputs.fields.layout import Layout, option_of
from agent.inputs.fields.roles import UnknownRole
from agent.inputs.fields.sample import Sample
from agent.inputs.fields.values import as_tags
from agent.inputs.options import ReadOptions
from agent.inputs.people import chosen_role, known_role
from agent.inputs.times.order import lone_time

JsonObject = dict[str, Any]

_OWN_FIELDS = {"conversation_id", "speaker", "text"}
_ALL_OWN_FIELDS = frozenset(Message.__struct_fields__)
_MAX_DEPTH, _MAX_VALUES, _LONGEST_KEY = 8, 2000, 100
_WIDEST_OBJECT = 200  # more keys are data, such as who has read the message
_MAX_TOLD = 10
# How Avro's JSON writes a value that may be null, and MongoDB's one that JSON lacks.
_BOXES = {"string", "long", "int", "boolean", "double", "$oid", "$date", "$numberLong"}
_JSON_IN_A_STRING = ("payload", "after", "data")
_CHANGES = {"d": Skip.DELETED, "u": Skip.UPDATE, "t": Skip.SYSTEM}  # Debezium's operations that add no row
_SCHEMA_ID_BYTES = {0: 5, 1: 17}  # a registry's serializer puts a version and the schema's id first


class RecordMapping:
    """`tell` hears once of each mapping that is found, and of what is doubtful in it."""

    def __init__(
        self, options: ReadOptions, tell: Callable[[Note], object], sample: Iterable[JsonObject] = ()
    ) -> None:
        self._options, self._listener = options, tell
        self._sample = Sample([_flat(record) for record in sample])
        self._layout = functools.lru_cache(256)(self._find_layout)
        self._columns: dict[Layout, Columns] = {}
        self._own_shapes: set[tuple[str, ...]] = set()
        self._told: set[str] = set()
        self.never_found: list[tuple[str, str]] | None = None  # named by the user, and in no record yet

    def message(
        self,
        value: bytes | None,
        default_id: str,
        default_time: datetime | None,
        default_conversation: str | None = None,
    ) -> Message | Skip:
        """For a record of a topic. Raises InvalidMessage."""
        if not value or (record := _decoded(value)) is None:
            return Skip.DELETED
        try:
            if isinstance(draft := self.draft(record, ""), Skip):
                return draft
            timestamp = lone_time(draft.time, self._options) or default_time
        except ReadError as error:
            raise InvalidMessage(printable(error.cause)) from None
        except ValueError as error:
            raise InvalidMessage(printable(str(error))) from None
        if not (
            conversation := draft.conversation or (default_id if draft.is_ticket else default_conversation)
        ):
            listed = ", ".join(map(shown, list(_flat(record))[:20]))
            raise InvalidMessage(
                printable(f"no `conversation_id` among {listed}; give --conversation-column")
            )
        role = chosen_role(draft.speaker, self._options) or chosen_role(draft.speaker_id or "", self._options)
        draft = draft._replace(role=role or draft.role)
        if draft.is_ticket and "text" not in self._options.columns:  # each event of a ticket may repeat it
            draft = draft._replace(message_id="description")
        return draft.settled(conversation, draft.message_id or default_id, timestamp)

    def draft(self, record: JsonObject, where: str) -> Draft | Skip:
        """An error's cause quotes nobody's text."""
        if record.keys() >= _OWN_FIELDS and not self._options.columns and self._options.tags is None:
            return self._own(record, where)
        values = _flat(record)
        if change := _change(values):
            return change
        layout, problem = self._layout(tuple(values))
        if "text" not in layout.at:
            self._tell(Note(f"records are skipped: {problem}", "no text", is_cause=True))
            return Skip.NO_TEXT
        if problem and not values[layout.names[layout.at["text"]]]:
            return Skip.BLANK
        if problem:
            raise ReadError(where, problem)
        return self._columns_of(layout, values).draft(list(values.values()), where)

    def _find_layout(self, paths: tuple[str, ...]) -> tuple[Layout, str | None]:
        layout = Layout(paths, self._options, self._sample)
        return layout, layout.problem()

    def _columns_of(self, layout: Layout, values: JsonObject) -> Columns:
        if layout not in self._columns:
            if len(self._columns) >= 256:
                self._columns.clear()
            self._columns[layout] = Columns(
                layout, self._options, self._sample or Sample([values]), self._tell
            )
            missing = layout.not_found()
            before = missing if self.never_found is None else self.never_found
            self.never_found = [each for each in before if each in missing]
            for field, name in missing:
                self._tell(Note(f"a record has no {shown(name)} for {option_of(field)}"))
        return self._columns[layout]

    def _tell(self, note: Note) -> None:
        name = "no text" if note.is_cause else note.text
        if name not in self._told and (len(self._told) < _MAX_TOLD or note.is_cause):
            self._told.add(name)
            self._listener(note._replace(text=printable(note.text)))

    def _tell_of_ignored(self, record: JsonObject) -> None:
        """What moodwire's own format ignores may be the role or the time that the record lacks."""
        if (shape := tuple(record)) in self._own_shapes or len(self._own_shapes) >= _MAX_TOLD:
            return
        self._own_shapes.add(shape)
        values = _flat({key: value for key, value in record.items() if key not in _ALL_OWN_FIELDS})
        lacks = [field for field, own in (("role", "role"), ("time", "timestamp")) if own not in record]
        for note in doubts(Header(list(values)), {}, Sample([values]), lacks):
            self._tell(note)

    def _own(self, record: JsonObject, where: str) -> Draft | Skip:
        """moodwire's own format is read as a worker reads it: nothing tidied, other fields ignored."""
        if record["text"] is None:
            return Skip.BLANK
        if not record.keys() <= _ALL_OWN_FIELDS:
            self._tell_of_ignored(record)
        ids: dict[str, Any] = {}
        for field in ("conversation_id", "speaker", "message_id", "speaker_id"):
            value = record.get(field)
            if type(value) in (str, int) and value != "":
                ids[field] = str(value)
            elif field in _OWN_FIELDS or (value is not None and field == "message_id"):
                raise ReadError(where, f"`{field}` must be a whole number or a string that is not empty")
        if not isinstance(record["text"], str):
            raise ReadError(where, "`text` must be a string")
        label = str(record.get("role") or "user")
        role = chosen_role(label, self._options) or known_role(label)
        if not role and not self._options.agents and not self._options.bots:
            raise UnknownRole(where, [label])
        if isinstance(role, Skip) or not record["text"].strip():
            return role if isinstance(role, Skip) else Skip.BLANK
        tags = record.get("tags")
        return Draft(
            *(where, ids["speaker"], record["text"], record.get("timestamp"), role or "user"),
            message_id=ids.get("message_id"),
            conversation=ids["conversation_id"],
            speaker_id=ids.get("speaker_id"),
            tags=dict.fromkeys(tags, "") | as_tags("", tags) if isinstance(tags, dict) else {},
        )


def _decoded(value: bytes) -> JsonObject | None:
    value = value[_SCHEMA_ID_BYTES.get(value[0], 0) :].removeprefix(b"\xef\xbb\xbf")
    if value.lstrip()[:1] not in (b"{", b"[", b'"', b"n"):
        raise InvalidMessage("the record is not JSON; Avro and Protobuf are not read")
    check_size(value)
    try:
        record = msgspec.json.decode(value)
        if isinstance(record, str):  # serialised twice
            record = msgspec.json.decode(record)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = "it is not UTF-8" if isinstance(error, UnicodeError) else error
        raise InvalidMessage(f"the record is not JSON ({cause}); Avro and Protobuf are not read") from None
    if record is not None and not isinstance(record, dict):
        raise InvalidMessage("the record is not a JSON object")
    return record


def _flat(
    record: JsonObject, path: str = "", depth: int = 0, into: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Each value by its path. A list is one value."""
    values = {} if into is None else into
    for key, value in itertools.islice(record.items(), _MAX_VALUES):
        if key == "schema" and "payload" in record:
            continue
        if key in _JSON_IN_A_STRING or key == "data_base64":
            key, value = _opened(key, value)
        while isinstance(value, dict) and len(value) == 1 and next(iter(value)) in _BOXES:
            (value,) = value.values()
        if isinstance(value, dict) and depth < _MAX_DEPTH and _has_fields(key, value, len(values)):
            _flat(value, f"{path}{key}.", depth + 1, values)
        else:
            values[path + key] = None if isinstance(value, dict) else value
    return values


def _has_fields(key: str, value: JsonObject, found: int) -> bool:
    return 0 < len(value) <= _WIDEST_OBJECT and len(key) <= _LONGEST_KEY and found < _MAX_VALUES


def _opened(key: str, value: Any) -> tuple[str, Any]:
    try:
        if key == "data_base64":
            return "data", json.loads(base64.b64decode(value))
        return key, json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    except (ValueError, TypeError, RecursionError):
        return key, value


def _change(values: JsonObject) -> Skip | None:
    """What a record of Debezium's is, if it is no new row. An update, such as "read", is not said again."""
    for envelope in ("", "payload.", "data.", "data.payload."):
        if str(values.get(f"{envelope}__deleted")).lower() == "true":
            return Skip.DELETED
        operation = values.get(f"{envelope}__op") or values.get(f"{envelope}op")
        is_debezium = operation and any(
            path.startswith((f"{envelope}after", f"{envelope}before", f"{envelope}__op")) for path in values
        )
        if is_debezium:
            return _CHANGES.get(str(operation))
    return None
