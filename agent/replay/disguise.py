"""Keeps contact details out of a report, which gets passed around."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from agent.engine.analysis import Alert, Evidence
from agent.engine.rules.masking import mask
from agent.replay.finished import Finished, Replayed

_MASK = re.compile(r"(\[\w+)\]")
_EVIDENCE_REACH = 8  # a cause rests on the last five messages


class Disguise:
    """Masks texts. A name or an id that it masks gets a number, so that two people stay two.

    A message's id, which in e-mail holds an address, becomes its turn, and an incident's id a number.
    """

    def __init__(self, is_on: bool) -> None:
        self._is_on = is_on
        self._masked_name = functools.lru_cache(1024)(self.text)  # each message brings its writer's again
        self._aliases: dict[str, str] = {}
        self._incident_numbers = map(str, itertools.count(1))

    def text(self, text: str) -> str:
        return mask(text) if self._is_on else text

    def name(self, name: str, label: str = "") -> str:
        """A label such as "phone" says what a bare number is."""
        if name not in self._aliases:
            masked = self._masked_name(f"{label} {name}").removeprefix(f"{label} ")
            if masked == name:
                return name
            self._aliases[name] = _MASK.sub(rf"\1 {len(self._aliases) + 1}]", masked)
        return self._aliases[name]

    def conversation(self, whole: Finished) -> Finished:
        numbers: dict[str, str] = defaultdict(lambda: next(self._incident_numbers))
        return Finished(
            self.name(whole.id),
            {self.name(name): self.name(value, name) for name, value in whole.tags.items()},
            whole.turns,
            [self._alert(alert, numbers) for alert in whole.alerts],
            self._messages(whole.messages),
        )

    def _messages(self, messages: Iterable[Replayed]) -> Iterator[Replayed]:
        turns: dict[str, str] = {}
        for message in messages:
            turns[message.message_id] = str(message.turn)
            message.message_id = str(message.turn)
            if len(turns) > _EVIDENCE_REACH:
                del turns[next(iter(turns))]
            message.speaker, message.speaker_id = self.name(message.speaker), self.name(message.speaker_id)
            message.text = self.text(message.text)
            if cause := message.cause:
                known = (it for it in cause.evidence if it.message_id in turns)
                message.cause = replace(
                    cause, evidence=[Evidence(turns[it.message_id], it.weight) for it in known]
                )
            yield message

    def _alert(self, alert: Alert, numbers: dict[str, str]) -> Alert:
        incident = alert.incident
        who = incident.person if incident else alert.speaker
        if incident:
            incident = replace(
                incident,
                id=numbers[incident.id],
                person=self.name(who),
                person_id=self.name(incident.person_id),
            )
        summary = self.text(alert.summary.replace(who, self.name(who)))
        return replace(alert, message_id=str(alert.turn), summary=summary, incident=incident)
