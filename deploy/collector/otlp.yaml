# An OpenTelemetry Collector that forwards what it receives to Synapsee's gateway.
#
#   SYNAPSEE_ENDPOINT=http://127.0.0.1:4318 otelcol --config otlp.yaml
receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:COLLECTOR_OTLP_HTTP:-127.0.0.1:14318}
      grpc:
        endpoint: ${env:COLLECTOR_OTLP_GRPC:-127.0.0.1:14317}
        max_recv_msg_size_mib: 32 # model calls carry their whole history, and pass the default of 4

exporters:
  otlp_http/synapsee:
    endpoint: ${env:SYNAPSEE_ENDPOINT:-http://127.0.0.1:4318}
    headers:
      Synapsee-Workspace: ${env:SYNAPSEE_WORKSPACE:-default}
      # Once Synapsee has keys, the key names the workspace. Put this in place of the line above:
      # Authorization: Bearer ${env:SYNAPSEE_KEY}
    retry_on_failure:
      max_elapsed_time: 0 # wait out an outage
    sending_queue:
      block_on_overflow: true # hold senders back instead of dropping
      batch: {sizer: bytes, min_size: 1000000, max_size: 16000000, flush_timeout: 200ms}

service:
  pipelines:
    traces: {receivers: [otlp], exporters: [otlp_http/synapsee]}
    logs: {receivers: [otlp], exporters: [otlp_http/synapsee]}
    metrics: {receivers: [otlp], exporters: [otlp_http/synapsee]}
