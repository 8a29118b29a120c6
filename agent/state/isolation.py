"""Finding the one message of a batch that breaks the engine, so that its batch-mates go on."""

from collections.abc import MutableMapping, Sequence
from typing import NamedTuple

import structlog

from agent.engine.controls import Input
from agent.engine.conversation import Conversation
from agent.engine.engine import Effect, Engine, Outcome
from agent.engine.messages import Message
from agent.monitoring.logs import where_raised
from agent.monitoring.outage import EngineBroken

_PROBE = Message("probe", "probe", "probe", "Hello.")

log = structlog.get_logger()


class Failure(NamedTuple):
    input: Input
    reason: str


def process_isolating_failures(
    engine: Engine, inputs: Sequence[Input], conversations: MutableMapping[str, Conversation]
) -> tuple[list[Outcome | Effect], list[Failure]]:
    """Process the inputs in order, halving any batch that fails. Updates `conversations`.

    A message is blamed only if it fails alone twice while the engine can still read a harmless one.
    Otherwise a broken device would turn the whole stream into dead letters.
    """
    applied: list[Outcome | Effect] = []
    failures: list[Failure] = []
    batches = [inputs] if inputs else []
    suspect = None
    while batches:
        batch = batches.pop()
        try:
            result = engine.process(batch, conversations)
        except Exception as error:
            # An exception's text may quote the message, so only its type and place are told.
            log.warning("the engine failed", messages=len(batch), error=_name(error), at=where_raised(error))
            if len(batch) > 1:
                batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
                continue
            check_engine(engine)
            if suspect is batch[0]:
                failures.append(Failure(suspect, f"the engine failed on this message with {_name(error)}"))
            else:
                suspect = batch[0]
                batches.append(batch)
        else:
            applied += result.applied
            conversations.update(result.conversations)
    return applied, failures


def check_engine(engine: Engine) -> None:
    try:
        engine.process([_PROBE], {})
    except Exception as error:
        raise EngineBroken(f"the engine fails on every message with {_name(error)}: {error}") from None


def _name(error: Exception) -> str:
    return type(error).__name__
