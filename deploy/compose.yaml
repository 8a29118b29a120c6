# Kafka, Redis, two workers and `serve` on one machine:
#   docker compose -f deploy/compose.yaml up --build --detach
# Only the dashboard (8484) and Kafka (9092) are published, and only on loopback.
name: moodwire

x-moodwire: &moodwire
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}

x-connections: &connections
  MOODWIRE_KAFKA: kafka:19092
  MOODWIRE_REDIS: redis://redis:6379/0

services:
  worker:
    <<: *moodwire
    command: [worker]
    environment:
      <<: *connections
      MOODWIRE_HEALTH_HOST: 0.0.0.0 # the Compose network only: the port is not published
      MOODWIRE_HEALTH_PORT: "8485"
      OMP_NUM_THREADS: "2"
    deploy:
      replicas: 2
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8485/readyz')"]
      interval: 15s
      start_period: 60s

  serve:
    <<: *moodwire
    command: [serve]
    environment:
      <<: *connections
      MOODWIRE_HOST: 0.0.0.0
      # Each of these is passed on from your shell or from deploy/.env, if it is set there.
      MOODWIRE_TOKEN:
      MOODWIRE_PUBLIC_URL:
      MOODWIRE_SLACK_APP_TOKEN:
      MOODWIRE_SLACK_SIGNING_SECRET:
      MOODWIRE_SLACK_BOT_TOKEN:
      MOODWIRE_SLACK_AGENTS:
      MOODWIRE_SLACK_TICKET_CHANNELS:
      MOODWIRE_SLACK_WEBHOOK_URL:
      MOODWIRE_TELEGRAM_BOT_TOKEN:
      MOODWIRE_TELEGRAM_SECRET:
      MOODWIRE_TELEGRAM_AGENTS:
      MOODWIRE_DISCORD_BOT_TOKEN:
      MOODWIRE_DISCORD_AGENTS:
      MOODWIRE_CHATWOOT_SECRET:
      MOODWIRE_CHATWOOT_URL:
      MOODWIRE_CHATWOOT_TOKEN:
      MOODWIRE_WEBHOOK_URL:
      MOODWIRE_WEBHOOK_SECRET:
    ports: ["127.0.0.1:8484:8484"]
    volumes: ["serve:/data"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8484/readyz')"]
      interval: 15s
      start_period: 30s

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    command:
      [redis-server, --appendonly, "yes", --appendfsync, always, --save, "",
       --maxmemory, 2gb, --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      retries: 24

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false" # it would give them a single partition
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_RETENTION_HOURS: "168"
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 15s
      retries: 8

volumes:
  kafka:
  redis:
  serve:
