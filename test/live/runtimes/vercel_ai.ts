// The Vercel AI SDK. Arguments: the model's URL and a session id.

import { createOpenAI } from "@ai-sdk/openai";
import { tool, ToolLoopAgent, type ToolSet } from "ai";
import { z } from "zod";

import { provider } from "./vercel_telemetry.js";

const [baseURL, sessionId] = process.argv.slice(2);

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
