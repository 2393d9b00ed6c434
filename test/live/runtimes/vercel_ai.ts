// The Vercel AI SDK. Arguments: the model's URL and a session id.

import { createOpenAI } from "@ai-sdk/openai";
import { LegacyOpenTelemetry, OpenTelemetry } from "@ai-sdk/otel";
import { OTLPTraceExporter as GrpcExporter } from "@opentelemetry/exporter-trace-otlp-grpc";
import { OTLPTraceExporter as HttpExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { registerTelemetry, tool, ToolLoopAgent, type ToolSet } from "ai";
import { z } from "zod";

const [baseURL, sessionId] = process.argv.slice(2);

const exporter = process.env.OTEL_EXPORTER_OTLP_PROTOCOL === "grpc" ? new GrpcExporter() : new HttpExporter();
const provider = new NodeTracerProvider({
  resource: resourceFromAttributes({ "service.name": "vercel-ai-example" }),
  spanProcessors: [new BatchSpanProcessor(exporter)],
});
provider.register();
registerTelemetry(
  process.env.AI_TELEMETRY === "legacy" ? new LegacyOpenTelemetry() : new OpenTelemetry({ runtimeContext: true }),
);

async function ask(name: string, tools: ToolSet, prompt: string): Promise<string> {
  const agent = new ToolLoopAgent({
    model: createOpenAI({ baseURL, apiKey: "scripted" }).chat("gpt-4o-mini"),
    instructions: `Your name is ${name}. Be brief.`,
    tools,
    runtimeContext: { sessionId },
    telemetry: { functionId: name, includeRuntimeContext: { sessionId: true } },
  });
  return (await agent.generate({ prompt })).text;
}

const checkCellar = tool({
  description: "Count the bottles of a wine.",
  inputSchema: z.object({ wine: z.string() }),
  execute: ({ wine }): number => {
    if (wine === "Chablis") throw new Error("the cellar list has no Chablis");
    return 12;
  },
});

const askSommelier = tool({
  description: "Ask the sommelier.",
  inputSchema: z.object({ question: z.string() }),
  execute: ({ question }): Promise<string> => ask("sommelier", { checkCellar }, question),
});

await ask("concierge", { askSommelier }, "What goes with trout?");
await provider.shutdown();
