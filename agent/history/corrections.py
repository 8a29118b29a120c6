"""What people say of alerts and of the models' results, and those as labelled messages to learn from."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from agent.engine.events import ALERT
from agent.errors import UserError
from agent.history import counting, queries
from agent.history.marks import Db, count_up
from agent.history.shapes import Correction, TranscriptMessage
from agent.history.summaries import refresh
from agent.state.erasure import key_of

_CORRECTED = (
    "SELECT key FROM messages WHERE correction NOT NULL UNION SELECT key FROM events WHERE useful NOT NULL"
)


class Verdict(msgspec.Struct, forbid_unknown_fields=True):
    """null takes it back."""

    useful: bool | None


class Amendment(msgspec.Struct, forbid_unknown_fields=True):
    """A field that is left out stays as it is, and null takes it back."""

    needed_someone: bool | UnsetType | None = UNSET
    emotion: str | UnsetType | None = UNSET
    cause: str | UnsetType | None = UNSET


class InvalidCorrection(UserError):
    pass


def judge_alert(db: Db, alert_id: str, verdict: Verdict) -> bool:
    """Returns whether there is such an alert."""
    query = "UPDATE events SET useful = ? WHERE id = ? AND type = ? RETURNING key, json, received"
    if not (rows := db.execute(query, (verdict.useful, alert_id, ALERT)).fetchall()):
        return False
    key, event, received = rows[0]
    alert = msgspec.structs.replace(queries.raised_alert(event, received), useful=verdict.useful)
    counting.count_verdict(db, key, alert)
    count_up(db, "alerts")
    refresh(db, [key])
    return True


def correct_message(db: Db, conversation_id: str, message_id: str, amendment: Amendment) -> bool:
    """Returns whether there is such a message."""
    key = key_of(conversation_id)
    if not (message := queries.message(db, key, message_id)) or message.deleted:
        return False
    _check(amendment, message)
    correction = msgspec.structs.replace(message.correction or Correction(), **msgspec.to_builtins(amendment))
    stored = None if correction == Correction() else msgspec.json.encode(correction)
    db.execute("UPDATE messages SET correction = ? WHERE key = ? AND id = ?", (stored, key, message_id))
    refresh(db, [key])
    return True


def labelled_messages(db: Db) -> list[dict[str, Any]]:
    """Every corrected conversation, in the form that `moodwire learn` reads from a file."""
    conversations = db.execute(f"SELECT key, id FROM conversations WHERE key IN ({_CORRECTED}) ORDER BY id")
    return [row for key, name in conversations.fetchall() for row in _labelled(db, key, name)]


def _check(amendment: Amendment, message: TranscriptMessage) -> None:
    if message.role != "user" and (amendment.cause or isinstance(amendment.needed_someone, bool)):
        raise InvalidCorrection("`cause` and `needed_someone` are for users' messages")
    for field, finding in (("emotion", message.emotion), ("cause", message.cause)):
        if not isinstance(label := getattr(amendment, field), str):
            continue
        if not finding:
            raise InvalidCorrection(f"the message has no {field} to correct")
        if label not in finding.scores:
            raise InvalidCorrection(f"`{field}` must be one of {', '.join(finding.scores)}")


def _labelled(db: Db, key: str, conversation_id: str) -> Iterator[dict[str, Any]]:
    judged = defaultdict(list)
    query = "SELECT json, received, useful FROM events WHERE key = ? AND useful NOT NULL ORDER BY seq"
    for event, received, useful in db.execute(query, (key,)):
        alert = queries.raised_alert(event, received)
        is_about_writer = not alert.incident or alert.incident.person_id == alert.speaker_id
        if alert.severity != "info" and alert.role == "user" and is_about_writer:
            judged[alert.message_id].append((bool(useful), {alert.rule, *alert.also}))
    for message in queries.messages(db, key, latest=-1).values():
        if message.text:
            said = {"message_id": message.message_id, "speaker": message.speaker_id, "role": message.role}
            labels = _labels(message, judged[message.message_id])
            yield {"conversation_id": conversation_id, **said, "text": message.text, **labels}


def _labels(message: TranscriptMessage, verdicts: list[tuple[bool, set[str]]]) -> dict[str, object]:
    """A verdict on a rule that is named after a signal is one on that signal. A direct correction wins."""
    labels: dict[str, object] = {}
    signals = message.emotion.signals if message.emotion else {}
    for useful, rules in sorted(verdicts, key=lambda verdict: verdict[0]):
        named = sorted(signals.keys() & {rule.replace("-", "_") for rule in rules})
        labels |= dict.fromkeys(["needed_someone", *(f"is_{signal}" for signal in named)], useful)
    corrected = msgspec.structs.asdict(message.correction or Correction())
    return labels | {field: value for field, value in corrected.items() if value is not None}
