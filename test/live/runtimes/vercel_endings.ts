// Plays each line of its input, "story url session", and answers with a line of JSON: the error, or null.

import { createInterface } from "node:readline";

import { createOpenAI } from "@ai-sdk/openai";
import { SpanStatusCode, trace } from "@opentelemetry/api";
import { generateText, isStepCount, Output, streamText, tool, wrapLanguageModel } from "ai";
import { z } from "zod";

import { provider } from "./vercel_telemetry.js";

const lookupOrder = tool({
  description: "Look up an order.",
  inputSchema: z.object({ order: z.string() }),
  execute: ({ order }): string => `Order ${order} has shipped.`,
});

function clerk(baseURL: string, sessionId: string) {
  return {
    model: createOpenAI({ baseURL, apiKey: "scripted" }).chat("gpt-4o-mini"),
    instructions: "Your name is clerk. Help the customer.",
    prompt: "Where is order A1?",
    tools: { lookup_order: lookupOrder },
    stopWhen: isStepCount(5),
    runtimeContext: { sessionId },
    telemetry: { functionId: "clerk", includeRuntimeContext: { sessionId: true } },
  };
}

function fail(): never {
  throw new TypeError("shipping_plan is undefined");
}

function inSpan(name: string, work: () => Promise<unknown>): Promise<unknown> {
  return trace.getTracer("app").startActiveSpan(name, async (span) => {
    try {
      return await work();
    } catch (error) {
      span.recordException(error as Error);
      span.setStatus({ code: SpanStatusCode.ERROR, message: (error as Error).message });
      throw error;
    } finally {
      span.end();
    }
  });
}

const stories: Record<string, (options: ReturnType<typeof clerk>) => Promise<unknown>> = {
  workflow_throws: (options) =>
    inSpan("support", async () => {
      await generateText(options);
      await inSpan("save", fail);
    }),
  agent_throws: (options) => generateText({ ...options, prepareStep: ({ stepNumber }) => (stepNumber ? fail() : {}) }),
  guardrail_throws: (options) => {
    const model = wrapLanguageModel({
      model: options.model,
      middleware: { wrapGenerate: ({ doGenerate }) => Promise.resolve(doGenerate()).then(fail) },
    });
    return generateText({ ...options, model });
  },
  output_refused: (options) =>
    generateText({ ...options, output: Output.object({ schema: z.object({ shipped: z.boolean() }) }) }),
  step_limit: (options) => generateText({ ...options, stopWhen: isStepCount(1) }),
  streams: async (options) => {
    for await (const part of streamText({ ...options, maxRetries: 0 }).stream) {
      if (part.type === "error") throw part.error;
    }
  },
  stream_left: async (options) => {
    const abort = new AbortController();
    for await (const part of streamText({ ...options, abortSignal: abort.signal }).stream) {
      if (part.type === "text-delta") abort.abort();
    }
  },
  error_caught: (options) =>
    generateText({ ...options, tools: { lookup_order: { ...lookupOrder, execute: (): string => fail() } } }),
  awaits_approval: (options) => generateText({ ...options, toolApproval: { lookup_order: "user-approval" } }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [story = "", url = "", session = ""] = line.split(" ");
  const error = await stories[story](clerk(url, session)).then(() => null, String);
  await provider.forceFlush();
  console.log(JSON.stringify(error));
}
await provider.shutdown();
