// The OpenAI Agents SDK for JavaScript.
// Arguments: the model's URL, a session id, and "responses" or "chat_completions".

import { OpenAIAgentsInstrumentation } from "@arizeai/openinference-instrumentation-openai-agents";
import * as agents from "@openai/agents";
import { z } from "zod";

import { exportSpans } from "./telemetry.js";

const [baseURL, session, api] = process.argv.slice(2);
const provider = exportSpans("openai-agents-js-example");
new OpenAIAgentsInstrumentation({ tracerProvider: provider }).manuallyInstrument(agents);

function agent(name: string, more: { tools?: agents.Tool[]; handoffs?: agents.Agent[] } = {}): agents.Agent {
  return new agents.Agent({ name, instructions: `Your name is ${name}. Be brief.`, model: "gpt-4o-mini", ...more });
}

const findFlight = agents.tool({
  name: "find_flight",
  description: "Find a flight.",
  parameters: z.object({ city: z.string() }),
  execute: ({ city }): string => {
    if (city === "Atlantis") throw new Error("no such airport");
    return `Flight 12 to ${city}.`;
  },
});
const translate = agent("translator").asTool({ toolName: "translate", toolDescription: "Translate." });
const triage = agent("triage", { handoffs: [agent("Booking Agent", { tools: [findFlight, translate] })] });

agents.setDefaultModelProvider(
  new agents.OpenAIProvider({ baseURL, apiKey: "scripted", useResponses: api === "responses" }),
);
await provider.getTracer("app").startActiveSpan("request", { attributes: { "session.id": session } }, async (span) => {
  await new agents.Runner({ workflowName: "travel" }).run(triage, "Book me a flight.");
  span.end();
});
await provider.shutdown();
