"""The options that say how to reach Kafka, and what our topics and groups are called."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agent.errors import UserError
from agent.settings import option

if TYPE_CHECKING:  # these are imported on use: a plain `replay` needs no client
    from aiokafka.abc import AbstractTokenProvider

    from agent.stream.kafka import Kafka

_OAUTH, _AMAZON = "OAUTHBEARER", "AWS_MSK_IAM"
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def kafka_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", text):
        raise ValueError("use letters, digits, dots, hyphens and underscores only")
    return text


def _servers(text: str) -> str:
    for address in text.split(","):
        match = re.fullmatch(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::([0-9]{1,5}))?", address.strip())
        if not match or int(match[1] or 0) > 65535:
            raise ValueError("write HOST:PORT, or several of them separated by commas")
    return text


def _pairs(text: str) -> dict[str, str]:
    pairs = [re.fullmatch(r"\s*([A-Za-z]+)=([!-~]+)\s*", pair) for pair in text.split(",")]
    if not all(pairs):
        raise ValueError("write NAME=VALUE, or several of them separated by commas")
    return {pair[1]: pair[2] for pair in pairs if pair}


def _topic(stream: str) -> Any:
    return option(None, f"Instead of PREFIX.{stream}.", type=kafka_name, metavar="NAME")


@dataclass(frozen=True)
class KafkaSettings:
    kafka: str | None = option(
        None, "Kafka's bootstrap servers, separated by commas.", type=_servers, metavar="HOST:PORT"
    )
    kafka_tls: bool = option(False, "Use TLS. A CA or certificate file also turns it on.", is_flag=True)
    kafka_ca_file: Path | None = option(None, "Trust this CA instead of the system's.", type=_FILE)
    kafka_cert_file: Path | None = option(None, "A client certificate.", type=_FILE)
    kafka_key_file: Path | None = option(None, "The client certificate's key.", type=_FILE)
    kafka_username: str | None = option(None, "Sign in with SASL. With OAuth, the client's id.")
    kafka_password: str | None = option(
        None, "Or the client's secret. Prefer the variable: others can see options."
    )
    kafka_sasl_mechanism: str = option(
        "PLAIN",
        "How to sign in: PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM.",
        type=click.Choice(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", _OAUTH, _AMAZON]),
        metavar="NAME",
    )
    kafka_oauth_url: str | None = option(None, "The token endpoint. Turns OAUTHBEARER on.", metavar="URL")
    kafka_oauth_scope: str | None = option(None, "The scope to ask for.")
    kafka_oauth_extensions: dict[str, str] | None = option(
        None,
        "SASL extensions, such as Confluent Cloud's logicalCluster.",
        type=_pairs,
        metavar="NAME=VALUE,...",
    )
    kafka_aws_region: str | None = option(None, "For AWS_MSK_IAM, if the servers' names do not hold it.")
    kafka_partitions: int = option(12, "Of each topic that is created.", type=click.IntRange(1))
    kafka_compression: str = option(
        "gzip", "Of all that is written.", type=click.Choice(["gzip", "lz4", "snappy", "zstd", "none"])
    )
    kafka_client_id: str = option("moodwire", "What the brokers' logs and quotas call us.", metavar="NAME")
    kafka_group: str | None = option(None, "Instead of PREFIX.worker.", metavar="NAME")
    kafka_from_group: str | None = option(
        None, "For --from-topic, instead of PREFIX.from.TOPIC.", metavar="NAME"
    )
    kafka_messages_topic: str | None = _topic("messages")
    kafka_emotions_topic: str | None = _topic("emotions")
    kafka_causes_topic: str | None = _topic("causes")
    kafka_alerts_topic: str | None = _topic("alerts")
    kafka_dead_letters_topic: str | None = _topic("dead-letters")

    def resolve(self, prefix: str) -> "Kafka | None":
        if not self.kafka:
            return None
        if bool(self.kafka_username) != bool(self.kafka_password):
            raise UserError("Kafka's SASL needs both --kafka-username and --kafka-password")
        from agent.stream.kafka import STREAMS, Kafka

        kafka = Kafka(
            self.kafka,
            prefix,
            self.kafka_partitions,
            topics={stream: getattr(self, f"kafka_{stream.replace('-', '_')}_topic") for stream in STREAMS},
            group=self.kafka_group,
            relay_group=self.kafka_from_group,
            client_id=self.kafka_client_id,
            compression=self.kafka_compression,
            tls=self.kafka_tls or self.kafka_sasl_mechanism == _AMAZON,
            ca_file=self.kafka_ca_file,
            cert_file=self.kafka_cert_file,
            key_file=self.kafka_key_file,
            sasl_mechanism=self.kafka_sasl_mechanism,
            username=self.kafka_username,
            password=self.kafka_password,
            tokens=self._tokens(),
        )
        if len(set(map(kafka.topic, STREAMS))) < len(STREAMS):
            raise UserError("each of moodwire's topics needs a name of its own")
        return kafka

    def _tokens(self) -> "AbstractTokenProvider | None":
        if self.kafka_sasl_mechanism not in (_OAUTH, _AMAZON) and not self.kafka_oauth_url:
            return None
        from agent.stream.tokens import AmazonIam, ClientCredentials

        if self.kafka_sasl_mechanism == _AMAZON:
            named = re.search(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com", self.kafka or "")
            if not (region := self.kafka_aws_region or (named and named[1])):
                raise UserError("AWS_MSK_IAM needs --kafka-aws-region")
            return AmazonIam(region)
        if not (self.kafka_oauth_url and self.kafka_username and self.kafka_password):
            raise UserError(
                "OAUTHBEARER needs --kafka-oauth-url, and the client's id and secret as "
                "--kafka-username and --kafka-password"
            )
        return ClientCredentials(
            self.kafka_oauth_url,
            (self.kafka_username, self.kafka_password),
            self.kafka_oauth_scope,
            self.kafka_oauth_extensions or {},
            self.kafka_ca_file,
        )
