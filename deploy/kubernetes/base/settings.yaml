apiVersion: v1
kind: ConfigMap
metadata:
  name: moodwire
data:
  MOODWIRE_KAFKA: kafka.kafka.svc:9092
  MOODWIRE_KAFKA_PARTITIONS: "12"
  MOODWIRE_STATE_TTL: 7d
