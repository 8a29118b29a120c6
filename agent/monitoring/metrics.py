"""Prometheus metrics, in the default registry. docs/operations.md lists them."""

from collections.abc import Sequence

from prometheus_client import Counter, Gauge, Histogram

from agent.engine.engine import Effect, Outcome

MESSAGES = Counter("moodwire_messages", "Valid messages, by what became of them.", ["result"])
EMOTIONS = Counter("moodwire_emotions", "Analysed messages, by emotion.", ["emotion"])
CAUSES = Counter("moodwire_causes", "Analysed user messages, by cause.", ["cause"])
ALERTS = Counter("moodwire_alerts", "Alerts fired.", ["rule", "severity"])
DEAD_LETTERS = Counter("moodwire_dead_letters", "Records refused.")
WRONGLY_KEYED = Counter("moodwire_wrongly_keyed", "Records not keyed or not placed by their conversation id.")
LOST = Counter("moodwire_lost_records", "Records that Kafka removed before they were read.", ["topic"])
RELAYED = Counter(
    "moodwire_from_topic_records", "Records of --from-topic, by what became of them.", ["result"]
)
CONFLICTS = Counter("moodwire_write_conflicts", "Writes done again because another writer came first.")
BATCH_SIZE = Histogram(
    "moodwire_batch_size", "Records in a batch.", buckets=[2**power for power in range(10)]
)
LATENCY = Histogram(
    "moodwire_latency_seconds",
    "From a record's Kafka timestamp until its events are acknowledged.",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300),
)
LAG = Gauge("moodwire_lag", "Records not yet processed, in this worker's partitions.", ["partition"])
RELAY_LAG = Gauge("moodwire_from_topic_lag", "The same, of --from-topic.", ["partition"])

_ANALYSED, _BLANK, _REPEATED = (MESSAGES.labels(result) for result in ("analysed", "skipped", "repeated"))


def count(applied: Sequence[Outcome | Effect], blank: int, repeated: int) -> None:
    outcomes = [each for each in applied if isinstance(each, Outcome)]
    for counter, amount in ((_ANALYSED, len(outcomes)), (_BLANK, blank), (_REPEATED, repeated)):
        if amount:
            counter.inc(amount)
    for analysis, _, _ in outcomes:
        EMOTIONS.labels(analysis.emotion.emotion).inc()
        if analysis.cause:
            CAUSES.labels(analysis.cause.cause).inc()
    for each in applied:
        for alert in each.alerts:
            ALERTS.labels(alert.rule, alert.severity).inc()
