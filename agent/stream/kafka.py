"""How to reach Kafka, and the names of the topics and groups."""

import functools
import logging
import ssl
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import aiokafka.client
from aiokafka import errors
from aiokafka.abc import AbstractTokenProvider
from aiokafka.protocol.metadata import MetadataRequest

from agent.engine.events import ALERT, CAUSE, EMOTION
from agent.errors import UserError
from agent.monitoring.outage import Unavailable

MESSAGES, DEAD_LETTERS = "messages", "dead-letters"
EVENT_STREAMS = {EMOTION: "emotions", CAUSE: "causes", ALERT: "alerts"}
STREAMS = (MESSAGES, *EVENT_STREAMS.values(), DEAD_LETTERS)
FAILURES = (errors.KafkaError, OSError, TimeoutError)
SECONDS_TO_ANSWER = 10

# aiokafka has no setting for this. Left alone, a mere reader has the broker create any topic that is missing.
aiokafka.client.MetadataRequest = functools.partial(MetadataRequest, allow_auto_topic_creation=False)
# It logs each routine retry as an error, up to sixty a second. Our own lines give the reason, once.
logging.getLogger("aiokafka").propagate = False
logging.getLogger("aiokafka").addHandler(logging.NullHandler())
# Nor is it news that the tasks of a client that we gave up have not ended well.
logging.getLogger("asyncio").addFilter(lambda line: "aiokafka" not in line.getMessage())


class Outgoing(NamedTuple):
    stream: str
    key: bytes | None
    value: bytes | None
    headers: tuple[tuple[str, bytes], ...] = ()
    partition: int | None = None  # where the key is not to choose it


class ClientBroken(Unavailable):
    """The fault may lie in this process, so a worker that it keeps from working exits in the end."""

    is_external = False


@dataclass(frozen=True)
class Kafka:
    servers: str  # host:port, separated by commas
    prefix: str = "moodwire"
    partitions: int = 12  # of the topics that we create
    topics: Mapping[str, str | None] = field(default_factory=dict)  # by stream, in place of the prefix's
    group: str | None = None
    relay_group: str | None = None
    client_id: str = "moodwire"
    compression: str = "gzip"  # the one codec that needs no further library in any common client
    tls: bool = False
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    sasl_mechanism: str = "PLAIN"
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tokens: AbstractTokenProvider | None = None

    def topic(self, stream: str) -> str:
        """The full name of one of STREAMS."""
        return self.topics.get(stream) or f"{self.prefix}.{stream}"

    @property
    def worker_group(self) -> str:
        return self.group or f"{self.prefix}.worker"

    def group_for(self, foreign_topic: str) -> str:
        return self.relay_group or f"{self.prefix}.from.{foreign_topic}"

    @property
    def addresses(self) -> list[str]:
        return [address.strip() for address in self.servers.split(",") if address.strip()]

    @functools.cached_property
    def ssl_context(self) -> ssl.SSLContext | None:
        if not (self.tls or self.ca_file or self.cert_file):
            return None
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
            if self.cert_file:
                context.load_cert_chain(self.cert_file, self.key_file)
        except OSError as error:
            raise UserError(f"cannot read the TLS files for Kafka: {error}") from None
        return context

    def connection_options(self) -> dict[str, Any]:
        transport = "SSL" if self.ssl_context else "PLAINTEXT"
        return {
            "client_id": self.client_id,
            "request_timeout_ms": SECONDS_TO_ANSWER * 1000,
            "security_protocol": f"SASL_{transport}" if self.username or self.tokens else transport,
            "ssl_context": self.ssl_context,
            "sasl_mechanism": "OAUTHBEARER" if self.tokens else self.sasl_mechanism,
            "sasl_plain_username": self.username,
            "sasl_plain_password": self.password,
            "sasl_oauth_token_provider": self.tokens,
        }

    def client_options(self, addresses: Sequence[str] = ()) -> dict[str, Any]:
        """The keyword arguments that any aiokafka client needs to connect."""
        return {"bootstrap_servers": list(addresses or self.addresses), **self.connection_options()}

    def unavailable(self, cause: BaseException | str, code: str = "") -> Unavailable:
        match cause:
            case errors.GroupAuthorizationFailedError(args=[group]):
                words = f"the Read right on the group {group} is missing"
            case errors.CommitFailedError():
                words = "the group has given our partitions to another worker"
            case _:
                words = textwrap.shorten(str(cause), 240) or "it does not answer"
        kind = (
            ClientBroken if type(cause) is errors.KafkaError else Unavailable
        )  # aiokafka's "unexpected error"
        outage = kind(f"cannot use Kafka at {self.servers}: {words}{code and f' ({code})'}")
        outage.code = code
        return outage
