"""Kafka: settings, topics, producers, consumers and the Faust worker."""
