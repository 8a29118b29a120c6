# Needs KEDA. For a Kafka with TLS or SASL, add a TriggerAuthentication.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: moodwire-worker
spec:
  scaleTargetRef:
    name: moodwire-worker
  minReplicaCount: 1
  maxReplicaCount: 12 # more workers than partitions would idle
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: kafka.kafka.svc:9092
        topic: moodwire.messages
        consumerGroup: moodwire.worker
        # For each worker. Offsets are committed once a second, so keep it above a second's work.
        lagThreshold: "1000"
        offsetResetPolicy: earliest
