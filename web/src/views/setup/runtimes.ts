// The short form of docs/runtimes/.

/** Where telemetry goes, and the header that it needs, if any. */
export interface Target {
  endpoint: string;
  header?: [name: string, value: string];
}

export interface Runtime {
  install?: string;
  /** For a runtime that does not read OpenTelemetry's variables for the endpoint and its headers. */
  connect?: (to: Target) => string[];
  /** Besides those. */
  variables?: string[];
  file?: { path: string; text: (to: Target) => string };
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

export const standardVariables = ({ endpoint, header }: Target): string[] => [
  `OTEL_EXPORTER_OTLP_ENDPOINT=${endpoint}`,
  "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
  ...(header ? [`OTEL_EXPORTER_OTLP_HEADERS="${header.join("=")}"`] : []),
];

/** A Python runtime with some of OpenInference's instrumentations, each given by its module and its class. */
function openInference(note: string, ...instrumentations: [module: string, name: string][]): Runtime {
  return {
    install: pip(...instrumentations.map(([module]) => `openinference-instrumentation-${module.replaceAll("_", "-")}`)),
    variables: [service],
    code: [
      ...instrumentations.map(([module, name]) => `from openinference.instrumentation.${module} import ${name}`),
      provider,
      ...instrumentations.map(([, name]) => `${name}().instrument(tracer_provider=provider)`),
    ].join("\n"),
    note,
  };
}

const nameTheSession = "Each run is a session of its own, unless a span around it has the attribute session.id.";

export const runtimes = {
  "Claude Code": {
    variables: [
      "CLAUDE_CODE_ENABLE_TELEMETRY=1 CLAUDE_CODE_ENHANCED_TELEMETRY_BETA=1",
      "OTEL_LOGS_EXPORTER=otlp OTEL_TRACES_EXPORTER=otlp OTEL_METRICS_EXPORTER=otlp",
      "OTEL_LOG_TOOL_DETAILS=1 OTEL_LOG_USER_PROMPTS=1",
    ],
    note: "Then run claude, or a program on the Claude Agent SDK, in that shell. The last line sends prompts, replies and tool arguments: leave it out to send only figures.",
  },
  Codex: {
    connect: () => [],
    file: {
      path: "~/.codex/config.toml",
      text: ({ endpoint, header }) => `[otel]
log_user_prompt = true
log_agent_responses = true
log_sse_deltas = false

[otel.exporter.otlp-http]
endpoint = "${endpoint}/v1/logs"
protocol = "binary"${header ? `\nheaders = { ${header[0]} = "${header[1]}" }` : ""}`,
    },
    note: "The first two settings send prompts and answers. Codex always sends each tool's arguments and the start of its output.",
  },
  "Gemini CLI": {
    variables: ["GEMINI_TELEMETRY_ENABLED=true GEMINI_TELEMETRY_OTLP_PROTOCOL=http"],
    note: "Then run gemini in that shell. It sends prompts, replies and tool results whole, unless GEMINI_TELEMETRY_LOG_PROMPTS=false.",
  },
  Langfuse: {
    connect: ({ endpoint, header }) => [
      `LANGFUSE_BASE_URL=${endpoint}`,
      `LANGFUSE_PUBLIC_KEY=any LANGFUSE_SECRET_KEY=${header?.[0] === "Authorization" ? "KEY" : "any"}`,
    ],
    variables: ["OTEL_SERVICE_NAME=my-service LANGFUSE_RELEASE=1.0"],
    note: "Code that uses Langfuse's SDK for Python or JavaScript needs no change. The key picks the workspace; without keys it is default.",
  },
  LangGraph: openInference("A graph's thread_id becomes the session. LangSmith's and Traceloop's instrumentations work too.", [
    "langchain",
    "LangChainInstrumentor",
  ]),
  "Google ADK": {
    install: pip(),
    variables: [service, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"],
    code: provider,
    note: "ADK traces itself. The last variable sends prompts, arguments and results.",
  },
  "OpenAI Agents": openInference(nameTheSession, ["openai_agents", "OpenAIAgentsInstrumentor"]),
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
  CrewAI: openInference(
    `The second instrumentation is for the model calls: take the one for your provider. ${nameTheSession}`,
    ["crewai", "CrewAIInstrumentor"],
    ["openai", "OpenAIInstrumentor"],
  ),
  LlamaIndex: openInference(nameTheSession, ["llama_index", "LlamaIndexInstrumentor"]),
  smolagents: openInference(nameTheSession, ["smolagents", "SmolagentsInstrumentor"]),
  Strands: {
    install: pip(),
    variables: [service],
    code: provider,
    note: "Strands traces itself. Put session.id in an agent's trace_attributes to name the session.",
  },
  AutoGen: {
    install: pip("opentelemetry-instrumentation-openai"),
    variables: [service],
    code: `from opentelemetry.instrumentation.openai import OpenAIInstrumentor\n${provider}\nOpenAIInstrumentor().instrument(tracer_provider=provider)`,
    note: nameTheSession,
  },
  "Agent Framework": {
    install: 'pip install "opentelemetry-sdk<1.42" opentelemetry-exporter-otlp',
    variables: [service],
    code: `from agent_framework.observability import enable_instrumentation\n${provider}\nenable_instrumentation(enable_sensitive_data=True)`,
    note: nameTheSession,
  },
  LiteLLM: {
    install: pip(),
    variables: [service, "USE_OTEL_LITELLM_REQUEST_SPAN=true"],
    code: `import litellm\n${provider}\nlitellm.callbacks = ["otel"]`,
    note: `LiteLLM reports only model calls. ${nameTheSession}`,
  },
  Other: {
    variables: [service],
    note: "Other exporters are read by the OpenTelemetry GenAI conventions or OpenInference. Compare a first session with what you know happened.",
  },
} satisfies Record<string, Runtime>;
