# Apache Kafka, the monitor and Alertmanager on one machine, reachable only from it.
name: volstate

services:
  kafka:
    image: apache/kafka:3.9.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: COMPOSE
      KAFKA_LISTENERS: HOST://:9092,COMPOSE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,COMPOSE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,COMPOSE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 15s
      retries: 10

  monitor:
    image: volstate:0.2.0
    pull_policy: build
    build: { context: .., dockerfile: infra/Dockerfile }
    restart: unless-stopped
    command: [serve]
    depends_on:
      kafka: { condition: service_healthy }
    ports: ["127.0.0.1:8080:8080"]
    environment:
      VOLSTATE_KAFKA_BROKERS: kafka:19092
      VOLSTATE_KAFKA_TOPICS: volstate.records
      VOLSTATE_HTTP_HOST: 0.0.0.0
      VOLSTATE_HTTP_TOKEN: ${VOLSTATE_HTTP_TOKEN:?set it to a token of your choice}
      VOLSTATE_ALERTMANAGER_URLS: http://alertmanager:9093
    volumes: ["store:/var/lib/volstate"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 30s
    healthcheck:
      test:
        [
          CMD,
          node,
          -e,
          "fetch('http://127.0.0.1:8080/readyz').then((r) => process.exit(r.ok ? 0 : 1))",
        ]
      interval: 15s
      timeout: 5s

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    ports: ["127.0.0.1:9093:9093"]
    volumes: ["./prometheus/alertmanager.yaml:/etc/alertmanager/alertmanager.yml:ro"]

volumes:
  kafka:
  store:
