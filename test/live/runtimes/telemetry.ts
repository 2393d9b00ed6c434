// OpenTelemetry set-up. The endpoint comes from the standard OTEL_* variables.

import { OTLPTraceExporter as GrpcExporter } from "@opentelemetry/exporter-trace-otlp-grpc";
import { OTLPTraceExporter as HttpExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";

/** Installs a global tracer provider. Shut it down before the process ends, or the last spans are lost. */
export function exportSpans(service: string): NodeTracerProvider {
  const exporter = process.env.OTEL_EXPORTER_OTLP_PROTOCOL === "grpc" ? new GrpcExporter() : new HttpExporter();
  const provider = new NodeTracerProvider({
    resource: resourceFromAttributes({ "service.name": service }),
    spanProcessors: [new BatchSpanProcessor(exporter)],
  });
  provider.register();
  return provider;
}
