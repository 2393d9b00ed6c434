// The short form of docs/runtimes/.

export interface Runtime {
  install?: string;
  /** Besides the endpoint and its headers. */
  variables?: string[];
  code?: string;
  note: string;
}

const pip = (...more: string[]): string => ["pip install opentelemetry-sdk opentelemetry-exporter-otlp", ...more].join(" ");

const provider = `from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider(span_limits=SpanLimits(max_span_attributes=10_000))
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)`;

const service = "OTEL_SERVICE_NAME=my-service OTEL_RESOURCE_ATTRIBUTES=service.version=1.0";

export const runtimes = {
  "Claude Code": {
    variables: [
      "CLAUDE_CODE_ENABLE_TELEMETRY=1 CLAUDE_CODE_ENHANCED_TELEMETRY_BETA=1",
      "OTEL_LOGS_EXPORTER=otlp OTEL_TRACES_EXPORTER=otlp OTEL_METRICS_EXPORTER=otlp",
      "OTEL_LOG_TOOL_DETAILS=1 OTEL_LOG_USER_PROMPTS=1",
    ],
    note: "Then run claude in that shell. The last line sends prompts, replies and tool arguments: leave it out to send only figures.",
  },
  LangGraph: {
    install: pip("openinference-instrumentation-langchain"),
    variables: [service],
    code: `from openinference.instrumentation.langchain import LangChainInstrumentor\n${provider}\nLangChainInstrumentor().instrument(tracer_provider=provider)`,
    note: "A graph's thread_id becomes the session. LangSmith's and Traceloop's instrumentations work too.",
  },
  "Google ADK": {
    install: pip(),
    variables: [service, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"],
    code: provider,
    note: "ADK traces itself. The last variable sends prompts, arguments and results.",
  },
  "OpenAI Agents": {
    install: pip("openinference-instrumentation-openai-agents"),
    variables: [service],
    code: `from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor\n${provider}\nOpenAIAgentsInstrumentor().instrument(tracer_provider=provider)`,
    note: "Each run is a session of its own, unless a span around it has the attribute session.id.",
  },
  "Pydantic AI": {
    install: pip(),
    variables: [service],
    code: `from pydantic_ai import Agent\n${provider}\nAgent.instrument_all()`,
    note: "A run's conversation_id becomes the session.",
  },
  "Vercel AI SDK": {
    install: "npm install @ai-sdk/otel @opentelemetry/sdk-trace-node @opentelemetry/resources @opentelemetry/exporter-trace-otlp-proto",
    code: `import { OpenTelemetry } from "@ai-sdk/otel";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { registerTelemetry } from "ai";

const provider = new NodeTracerProvider({
  resource: resourceFromAttributes({ "service.name": "my-service", "service.version": "1.0" }),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();
registerTelemetry(new OpenTelemetry({ runtimeContext: true }));`,
    note: "A call's telemetry.functionId names its agent. A script must await provider.shutdown() before it exits.",
  },
  Other: { variables: [service], note: "Any exporter that follows the OpenTelemetry GenAI conventions or OpenInference works as it is." },
} satisfies Record<string, Runtime>;
