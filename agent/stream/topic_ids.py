"""Version 10 of Kafka's Metadata request, the first that tells a topic from an earlier one of its name.

aiokafka stops at version 5. Brokers before Kafka 2.8 get that one, and give no id.
"""

from io import BytesIO
from typing import Any

from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.metadata import MetadataRequest_v5
from aiokafka.protocol.types import Boolean, CompactArray, CompactString, Int16, Int32, Schema, TaggedFields

_TEXT, _NODES, _TAGS = CompactString("utf-8"), CompactArray(Int32), ("tags", TaggedFields)


class _Uuid:
    @staticmethod
    def encode(value: str) -> bytes:
        return bytes.fromhex(value).rjust(16, b"\0")

    @staticmethod
    def decode(data: BytesIO) -> str:
        return data.read(16).hex()


class _Response_v10(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 3, 10
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        (
            "brokers",
            CompactArray(("node_id", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT), _TAGS),
        ),
        ("cluster_id", _TEXT),
        ("controller_id", Int32),
        (
            "topics",
            CompactArray(
                *(("error_code", Int16), ("topic", _TEXT), ("topic_id", _Uuid), ("is_internal", Boolean)),
                (
                    "partitions",
                    CompactArray(
                        *(("error_code", Int16), ("partition", Int32), ("leader", Int32), ("epoch", Int32)),
                        *(("replicas", _NODES), ("isr", _NODES), ("offline_replicas", _NODES), _TAGS),
                    ),
                ),
                *(("authorized_operations", Int32), _TAGS),
            ),
        ),
        ("authorized_operations", Int32),
        _TAGS,
    )


class _Request_v10(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, FLEXIBLE_VERSION, RESPONSE_TYPE = 3, 10, True, _Response_v10
    SCHEMA = Schema(
        ("topics", CompactArray(("topic_id", _Uuid), ("name", _TEXT), _TAGS)),
        ("allow_auto_topic_creation", Boolean),
        ("include_cluster_authorized_operations", Boolean),
        ("include_topic_authorized_operations", Boolean),
        _TAGS,
    )


class MetadataWithIds(Request[MetadataRequest_v5 | _Request_v10]):  # type: ignore[misc]
    API_KEY = 3

    def __init__(self, topics: list[str]) -> None:
        self._topics = topics

    def build(self, version: Any) -> Any:
        if version is MetadataRequest_v5:
            return version(self._topics, False)
        return version([("", name, {}) for name in self._topics], False, False, False, {})
