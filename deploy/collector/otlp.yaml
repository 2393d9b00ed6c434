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
    sending_queue:
      enabled: false # answer senders only once Synapsee has the data: a queue in memory is lost with the process

service:
  pipelines:
    traces: {receivers: [otlp], exporters: [otlp_http/synapsee]}
    logs: {receivers: [otlp], exporters: [otlp_http/synapsee]}
    metrics: {receivers: [otlp], exporters: [otlp_http/synapsee]}
