// Langfuse's SDK for JavaScript, which reads its host and keys from LANGFUSE_*.
// Arguments: the model's URL and a session id.

import { observeOpenAI } from "@langfuse/openai";
import { LangfuseSpanProcessor } from "@langfuse/otel";
import { observe, propagateAttributes } from "@langfuse/tracing";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import OpenAI from "openai";

const [baseURL, sessionId] = process.argv.slice(2);
const provider = new NodeTracerProvider({
  resource: resourceFromAttributes({ "service.name": "langfuse-example" }),
  spanProcessors: [new LangfuseSpanProcessor()],
});
provider.register();
const client = observeOpenAI(new OpenAI({ baseURL, apiKey: "scripted" }));

type Tools = Record<string, (order: string) => string | Promise<string>>;

async function answer(name: string, question: string, tools: Tools): Promise<string> {
  const parameters = { type: "object", properties: { order: { type: "string" } } };
  const messages: OpenAI.ChatCompletionMessageParam[] = [
    { role: "system", content: `Your name is ${name}. Help the customer.` },
    { role: "user", content: question },
  ];
  for (;;) {
    const { choices } = await client.chat.completions.create({
      model: "gpt-4o-mini",
      messages,
      tools: Object.keys(tools).map((tool) => ({ type: "function", function: { name: tool, parameters } })),
    });
    const reply = choices[0].message;
    const request = reply.tool_calls?.[0];
    if (request?.type !== "function") return reply.content ?? "";
    const { order } = JSON.parse(request.function.arguments) as { order: string };
    let content: string;
    try {
      content = await tools[request.function.name](order);
    } catch (error) {
      content = String(error);
    }
    messages.push(reply, { role: "tool", tool_call_id: request.id, content });
  }
}

const lookup_order = observe((order: string) => `Order ${order} has shipped.`, {
  name: "lookup_order",
  asType: "tool",
});
const issue_refund = observe(
  (order: string): string => {
    throw new Error(`the gateway declined the refund of ${order}`);
  },
  { name: "issue_refund", asType: "tool" },
);
const billing = observe((order: string) => answer("billing", `Refund ${order}.`, { issue_refund }), {
  name: "billing",
  asType: "agent",
});
const triage = observe((question: string) => answer("triage", question, { lookup_order, billing }), {
  name: "triage",
  asType: "agent",
});

await propagateAttributes({ sessionId, userId: "customer-7" }, () =>
  triage("Where is my order A-1042? It may need a refund."),
);
await provider.shutdown();
