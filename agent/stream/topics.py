"""Creating the topics, which is also the check that the broker is there and lets us in."""

import asyncio
import contextlib
import logging
from collections.abc import Iterator, Sequence

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaConnectionError, NoError, TopicAlreadyExistsError, for_code

from agent.errors import UserError
from agent.stream.kafka import FAILURES, STREAMS, Kafka

_SECONDS_TO_ANSWER = 10
_MOST_REPLICAS = 3


async def ensure_topics(kafka: Kafka, streams: Sequence[str] = STREAMS) -> None:
    """Create the topics that are missing. Existing ones are left as they are, and need no admin rights."""
    admin = AIOKafkaAdminClient(**kafka.client_options(), request_timeout_ms=_SECONDS_TO_ANSWER * 1000)
    try:
        with _connection_errors() as causes:
            async with asyncio.timeout(2 * _SECONDS_TO_ANSWER):
                await admin.start()
                await _create_missing(admin, kafka, streams)
    except KafkaConnectionError as error:
        raise kafka.unavailable(causes[-1] if causes else error) from None
    except FAILURES as error:
        raise kafka.unavailable(error) from None
    finally:
        await admin.close()


async def _create_missing(admin: AIOKafkaAdminClient, kafka: Kafka, streams: Sequence[str]) -> None:
    missing = set(map(kafka.topic, streams)) - set(await admin.list_topics())
    if not missing:
        return
    replicas = min(len((await admin.describe_cluster())["brokers"]), _MOST_REPLICAS)
    response = await admin.create_topics(
        [NewTopic(name, kafka.partitions, replicas) for name in sorted(missing)]
    )
    for name, code, *_ in response.topic_errors:
        if for_code(code) not in (NoError, TopicAlreadyExistsError):
            raise UserError(f"cannot create the topic {name}: {for_code(code).message}")
    while missing - set(await admin.list_topics()):
        await asyncio.sleep(0.05)


@contextlib.contextmanager
def _connection_errors() -> Iterator[list[BaseException]]:
    """aiokafka only logs why it could not connect (refused, bad certificate, wrong password)."""
    causes: list[BaseException] = []

    def collect(line: logging.LogRecord) -> bool:
        causes.extend(argument for argument in line.args or () if isinstance(argument, BaseException))
        return False

    loggers = [logging.getLogger(name) for name in ("aiokafka", "aiokafka.conn")]
    for logger in loggers:
        logger.addFilter(collect)
    try:
        yield causes
    finally:
        for logger in loggers:
            logger.removeFilter(collect)
