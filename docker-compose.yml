# Synapsee on one host, each service in its own container. Start it with `make compose`; see docs/deploy.md.
name: synapsee

x-container: &container
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local} # rotated, unlike the default

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 3
  start_period: 5m

x-engines: &engines
  SYNAPSEE_KAFKA_BROKERS: kafka:9092
  SYNAPSEE_KAFKA_USER: synapsee
  SYNAPSEE_KAFKA_PASSWORD: ${KAFKA_PASSWORD:?run make compose}
  SYNAPSEE_CLICKHOUSE_URL: http://synapsee:${CLICKHOUSE_PASSWORD:?run make compose}@clickhouse:8123/synapsee
  SYNAPSEE_FALKORDB_URL: redis://:${FALKORDB_PASSWORD:?run make compose}@falkordb:6379

x-synapsee: &synapsee
  <<: *container
  image: synapsee:local
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 30s # a service drains for up to 15
  env_file: [{path: synapsee.env, required: false}] # further SYNAPSEE_* settings
  environment: *engines
  depends_on:
    migrate: {condition: service_completed_successfully}

services:
  gateway:
    <<: *synapsee
    command: [gateway, "--otlp-http=:4318", "--otlp-grpc=:4317"]
    environment:
      <<: *engines
      SYNAPSEE_ADMIN_KEY: ${SYNAPSEE_ADMIN_KEY:?run make compose}
    ports: ["127.0.0.1:${OTLP_HTTP_PORT:-4318}:4318", "127.0.0.1:${OTLP_GRPC_PORT:-4317}:4317"]
    healthcheck: {<<: *health, test: [CMD, synapsee, probe, "http://127.0.0.1:4318/readyz"]}

  decoder:
    <<: *synapsee
    command: [decoder, "--listen=:8081"]
    healthcheck: {<<: *health, test: [CMD, synapsee, probe, "http://127.0.0.1:8081/readyz"]}

  parser:
    <<: *synapsee
    command: [parser, "--listen=:8082"]
    healthcheck: {<<: *health, test: [CMD, synapsee, probe, "http://127.0.0.1:8082/readyz"]}

  ingestor:
    <<: *synapsee
    command: [ingestor, "--listen=:8083"]
    healthcheck: {<<: *health, test: [CMD, synapsee, probe, "http://127.0.0.1:8083/readyz"]}

  analyzer:
    <<: *synapsee
    command: [analyzer, "--listen=:8084"]
    healthcheck: {<<: *health, test: [CMD, synapsee, probe, "http://127.0.0.1:8084/readyz"]}

  api:
    <<: *synapsee
    command: [api, "--listen=:8080"]
    environment:
      <<: *engines
      SYNAPSEE_ADMIN_KEY: ${SYNAPSEE_ADMIN_KEY:?run make compose}
      SYNAPSEE_FALKORDB_SANDBOX_URL: redis://:${FALKORDB_PASSWORD:?run make compose}@falkordb-sandbox:6380
      SYNAPSEE_PUBLIC_OTLP_URL: ${PUBLIC_OTLP_URL:-http://localhost:${OTLP_HTTP_PORT:-4318}}
    ports: ["127.0.0.1:${DASHBOARD_PORT:-8080}:8080"]
    healthcheck: {<<: *health, test: [CMD, synapsee, probe, "http://127.0.0.1:8080/readyz"]}

  migrate:
    <<: *synapsee
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args: {VERSION: "${VERSION:-unknown}"}
    command: [migrate]
    restart: "no"
    depends_on:
      kafka: {condition: service_healthy}
      clickhouse: {condition: service_healthy}
      falkordb: {condition: service_healthy}

  kafka:
    <<: *container
    image: apache/kafka:4.1.1
    expose: ["9092"]
    environment:
      CLUSTER_ID: synapsee-single-node00
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: SELF
      KAFKA_LISTENERS: CLIENT://:9092,CONTROLLER://127.0.0.1:9093,SELF://127.0.0.1:9094
      KAFKA_ADVERTISED_LISTENERS: CLIENT://kafka:9092,SELF://127.0.0.1:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CLIENT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT,SELF:PLAINTEXT
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_LISTENER_NAME_CLIENT_PLAIN_SASL_JAAS_CONFIG: >-
        org.apache.kafka.common.security.plain.PlainLoginModule required user_synapsee="${KAFKA_PASSWORD:?run make compose}";
      KAFKA_LOG_DIRS: /var/lib/kafka/data/topics
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_HEAP_OPTS: -Xms256m -Xmx1g
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 1m
    healthcheck: {<<: *health, test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/9092"]}

  clickhouse:
    <<: *container
    image: clickhouse/clickhouse-server:26.7.3.19-alpine
    expose: ["8123"]
    environment:
      CLICKHOUSE_USER: synapsee # in place of default, which has no password
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?run make compose}
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./deploy/helm/synapsee/files/clickhouse.xml:/etc/clickhouse-server/config.d/synapsee.xml:ro,z
      - ./deploy/helm/synapsee/files/clickhouse-sql.xml:/etc/clickhouse-server/users.d/sql.xml:ro,z
    ulimits: {nofile: 262144}
    stop_grace_period: 1m
    healthcheck: {<<: *health, test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8123/ping"]}

  falkordb:
    <<: *container
    image: falkordb/falkordb:v4.22.1
    expose: ["6379"]
    environment:
      BROWSER: "0"
      REDISCLI_AUTH: ${FALKORDB_PASSWORD:?run make compose}
      # The graph is repaired from ClickHouse, so snapshots are enough, and a failed one must not stop writes.
      REDIS_ARGS: --requirepass ${FALKORDB_PASSWORD:?run make compose} --save 300 1 --stop-writes-on-bgsave-error no
      # In place of the image's own, which cut results at 10,000 rows and reads at one second.
      FALKORDB_ARGS: THREAD_COUNT 4 OMP_THREAD_COUNT 1 CMD_INFO no
    volumes: ["falkordb:/var/lib/falkordb/data"]
    stop_grace_period: 1m
    healthcheck: {<<: *health, test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]}

  # Users' Cypher runs here, on a copy of the graph. The API stops a query by shutting the server down.
  falkordb-sandbox:
    <<: *container
    image: falkordb/falkordb:v4.22.1
    entrypoint: [sh, /sandbox.sh]
    user: "999"
    cap_drop: [ALL]
    expose: ["6380"]
    environment:
      REDIS_ARGS: --port 6380 --requirepass ${FALKORDB_PASSWORD:?run make compose}
    volumes: ["./deploy/helm/synapsee/files/sandbox.sh:/sandbox.sh:ro,z"]

volumes:
  kafka:
  clickhouse:
  falkordb:
