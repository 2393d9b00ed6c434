// OpenTelemetry set-up for the Vercel AI SDK. The endpoint comes from the standard OTEL_* variables.

import { LegacyOpenTelemetry, OpenTelemetry } from "@ai-sdk/otel";
import { OTLPTraceExporter as GrpcExporter } from "@opentelemetry/exporter-trace-otlp-grpc";
import { OTLPTraceExporter as HttpExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { registerTelemetry } from "ai";

const exporter = process.env.OTEL_EXPORTER_OTLP_PROTOCOL === "grpc" ? new GrpcExporter() : new HttpExporter();
export const provider = new NodeTracerProvider({
  resource: resourceFromAttributes({ "service.name": "vercel-ai-example" }),
  spanProcessors: [new BatchSpanProcessor(exporter)],
});
provider.register();
registerTelemetry(
  process.env.AI_TELEMETRY === "legacy" ? new LegacyOpenTelemetry() : new OpenTelemetry({ runtimeContext: true }),
);
