"""How to reach Kafka, and the names of the topics."""

import ssl
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from aiokafka.errors import KafkaError

from agent.engine.events import ALERT, CAUSE, EMOTION
from agent.errors import UserError
from agent.monitoring.outage import Unavailable

MESSAGES, DEAD_LETTERS = "messages", "dead-letters"
EVENT_STREAMS = {EMOTION: "emotions", CAUSE: "causes", ALERT: "alerts"}
STREAMS = (MESSAGES, *EVENT_STREAMS.values(), DEAD_LETTERS)
FAILURES = (KafkaError, OSError, TimeoutError)


class Outgoing(NamedTuple):
    stream: str
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]] = ()


@dataclass(frozen=True)
class Kafka:
    servers: str  # host:port, separated by commas
    prefix: str = "moodwire"
    partitions: int = 12  # of the topics that we create
    tls: bool = False
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    sasl_mechanism: str = "PLAIN"
    username: str | None = None
    password: str | None = field(default=None, repr=False)

    def topic(self, stream: str) -> str:
        """The full name of one of STREAMS."""
        return f"{self.prefix}.{stream}"

    @property
    def worker_group(self) -> str:
        return f"{self.prefix}.worker"

    @property
    def addresses(self) -> list[str]:
        return [address.strip() for address in self.servers.split(",") if address.strip()]

    @cached_property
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

    def client_options(self) -> dict[str, Any]:
        """The keyword arguments that any aiokafka client needs to connect."""
        transport = "SSL" if self.ssl_context else "PLAINTEXT"
        return {
            "bootstrap_servers": self.addresses,
            "client_id": "moodwire",
            "security_protocol": f"SASL_{transport}" if self.username else transport,
            "ssl_context": self.ssl_context,
            "sasl_mechanism": self.sasl_mechanism,
            "sasl_plain_username": self.username,
            "sasl_plain_password": self.password,
        }

    def unavailable(self, error: BaseException) -> Unavailable:
        cause = textwrap.shorten(str(error), 160) or "it does not answer"
        return Unavailable(f"cannot use Kafka at {self.servers}: {cause}")
