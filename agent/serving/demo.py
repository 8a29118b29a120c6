"""`serve --demo`: the bundled sample, played as if it were live."""

import asyncio
import secrets

from msgspec.structs import replace

from agent.engine.messages import Message, parse_message
from agent.monitoring.outage import until_available
from agent.sample import SAMPLE
from agent.web.pipeline import Pipeline

_PREFIX = "demo:"
_OPENING_MESSAGES = 20  # sent at once, so that the page is not empty when it opens
_SECONDS_A_MESSAGE = 0.7


class Demo:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        sample = map(parse_message, SAMPLE.read_bytes().splitlines())
        run = secrets.token_hex(3)  # or these would be retries of the last run's erased messages
        self._messages = [
            replace(
                it,
                conversation_id=_PREFIX + it.conversation_id,
                message_id=f"{run}-{it.message_id}",
                timestamp=None,
            )
            for it in sample
        ]

    async def play(self) -> None:
        await until_available(self.clear)  # a run that was killed has left its chats
        for index, message in enumerate(self._messages):
            if index >= _OPENING_MESSAGES:
                await asyncio.sleep(_SECONDS_A_MESSAGE)
            await self._send(message)

    async def clear(self) -> None:
        for conversation_id in {message.conversation_id for message in self._messages}:
            await self._pipeline.erase(conversation_id)

    async def _send(self, message: Message) -> None:
        await until_available(lambda: self._pipeline.submit([message]))
