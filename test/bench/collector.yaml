# The peer: one Collector that takes OTLP to Kafka, and Kafka to ClickHouse. collector.go sets the variables.
receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:COLLECTOR_OTLP_HTTP}
      grpc:
        endpoint: ${env:COLLECTOR_OTLP_GRPC}
        max_recv_msg_size_mib: 32
  kafka:
    brokers: ["${env:KAFKA_BROKER}"]
    auth: &auth
      sasl:
        mechanism: PLAIN
        username: ${env:KAFKA_USER}
        password: "${env:KAFKA_PASSWORD}"
    initial_offset: earliest
    max_fetch_size: 4194304
    max_partition_fetch_size: 4194304

exporters:
  kafka:
    brokers: ["${env:KAFKA_BROKER}"]
    auth: *auth
    timeout: 1m
    producer:
      required_acks: -1
      compression: ${env:KAFKA_COMPRESSION}
      max_message_bytes: 33554432
    # With the queue, the Collector acknowledges before Kafka has the data. Synapsee never does.
    sending_queue:
      enabled: ${env:KAFKA_QUEUE}
      block_on_overflow: true
      queue_size: 200
      batch: {sizer: items, min_size: "${env:KAFKA_BATCH}", max_size: "${env:KAFKA_MAX_BATCH}", flush_timeout: 200ms}
  clickhouse:
    endpoint: tcp://${env:CLICKHOUSE_ADDR}
    username: ${env:CLICKHOUSE_USER}
    password: "${env:CLICKHOUSE_PASSWORD}"
    database: otel
    compress: ${env:CLICKHOUSE_COMPRESSION}
    async_insert: false
    timeout: 2m
    sending_queue:
      block_on_overflow: true
      num_consumers: 2
      sizer: items
      queue_size: ${env:CLICKHOUSE_QUEUE}
      batch: {min_size: "${env:CLICKHOUSE_BATCH}", flush_timeout: 3s}

service:
  telemetry:
    logs: {level: warn}
  pipelines:
    traces/in: {receivers: [otlp], exporters: [kafka]}
    logs/in: {receivers: [otlp], exporters: [kafka]}
    metrics/in: {receivers: [otlp], exporters: [kafka]}
    traces/out: {receivers: [kafka], exporters: [clickhouse]}
    logs/out: {receivers: [kafka], exporters: [clickhouse]}
    metrics/out: {receivers: [kafka], exporters: [clickhouse]}
