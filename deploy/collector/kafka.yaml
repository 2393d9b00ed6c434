# An OpenTelemetry Collector (contrib) that writes straight to Synapsee's source topics, with no gateway.
#
#   KAFKA_BROKER=kafka:9092 KAFKA_USER=... KAFKA_PASSWORD=... otelcol-contrib --config kafka.yaml
#
# Under `synapsee up`, those three are in engines.json in the data folder. Start Synapsee first: it creates the topics.
# For another workspace or for JSON, start it with --source team,workspace=W,encoding=otlp_json and set
# KAFKA_TOPIC_PREFIX=team. and KAFKA_ENCODING=otlp_json here.
# A Collector drops a request that is larger than its topic allows. If that is less than 37 MiB, use otlp.yaml.
receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:COLLECTOR_OTLP_HTTP:-127.0.0.1:14318}
      grpc:
        endpoint: ${env:COLLECTOR_OTLP_GRPC:-127.0.0.1:14317}
        max_recv_msg_size_mib: 32 # model calls carry their whole history, and pass the default of 4

exporters:
  kafka:
    brokers: ["${env:KAFKA_BROKER}"]
    auth:
      sasl:
        mechanism: PLAIN
        username: ${env:KAFKA_USER}
        password: ${env:KAFKA_PASSWORD}
    traces:
      topic: ${env:KAFKA_TOPIC_PREFIX:-otlp_}spans
      encoding: ${env:KAFKA_ENCODING:-otlp_proto}
    logs:
      topic: ${env:KAFKA_TOPIC_PREFIX:-otlp_}logs
      encoding: ${env:KAFKA_ENCODING:-otlp_proto}
    metrics:
      topic: ${env:KAFKA_TOPIC_PREFIX:-otlp_}metrics
      encoding: ${env:KAFKA_ENCODING:-otlp_proto}
    producer:
      required_acks: -1
      compression: snappy
      max_message_bytes: 36000000 # the default of 1 MB drops ordinary agent traces
      allow_auto_topic_creation: false # a topic made that way has the broker's small limit
    sending_queue:
      enabled: false # answer senders only once Kafka has the data: a queue in memory is lost with the process

service:
  pipelines:
    traces: {receivers: [otlp], exporters: [kafka]}
    logs: {receivers: [otlp], exporters: [kafka]}
    metrics: {receivers: [otlp], exporters: [kafka]}
