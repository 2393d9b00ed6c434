import type { Page } from "@playwright/test";
import { expect, newWorkspace } from "./harness";

export interface Turn {
  /** Text, or a message's parts. */
  asked: string | object[];
  tool?: { name: string; arguments: unknown; result: unknown; error?: string };
  reply: string;
}

const message = (role: string, said: string | object[]): object => ({
  role,
  parts: typeof said === "string" ? [{ type: "text", content: said }] : said,
});

export const traceOfTurn = (n: number): string => n.toString(16).padStart(32, "0");

/** Sends the session "chat" to a new workspace: a trace for each turn, whose prompt repeats the history. */
export async function sendChat(page: Page, turns: Turn[]): Promise<string> {
  const workspace = newWorkspace();
  const history = [message("system", "You are a courteous clerk.")];
  const spans = turns.flatMap(({ asked, tool, reply }, n) => {
    const start = Date.now() - (turns.length - n) * 60_000;
    const span = (id: number, operation: string, attributes: Record<string, unknown>, error?: string): object => ({
      traceId: traceOfTurn(n + 1),
      spanId: String(id).padStart(16, "0"),
      parentSpanId: id > 1 ? "1".padStart(16, "0") : "",
      name: operation,
      startTimeUnixNano: `${start + id * 100}000000`,
      endTimeUnixNano: `${start + (id > 1 ? id * 100 + 50 : 900)}000000`,
      status: error ? { code: 2, message: error } : {},
      attributes: Object.entries({ "operation.name": operation, ...attributes }).map(([key, value]) => ({
        key: `gen_ai.${key}`,
        value: { stringValue: typeof value === "string" ? value : JSON.stringify(value) },
      })),
    });
    history.push(message("user", asked));
    const request = history.slice(-1);
    if (tool) {
      history.push(message("assistant", [{ type: "tool_call", name: tool.name, arguments: tool.arguments }]));
      history.push(message("tool", [{ type: "tool_call_response", response: tool.result }]));
    }
    const prompt = [...history];
    history.push(message("assistant", reply));
    const call = tool && { "tool.name": tool.name, "tool.call.arguments": tool.arguments, "tool.call.result": tool.result };
    return [
      span(1, "invoke_agent", { "agent.name": "clerk", "conversation.id": "chat", "input.messages": request }),
      ...(call ? [span(2, "execute_tool", call, tool.error)] : []),
      span(3, "chat", { "request.model": "gpt-4o", "input.messages": prompt, "output.messages": history.slice(-1) }),
    ];
  });
  const headers = { "Synapsee-Workspace": workspace };
  const sent = await page.request.post("/v1/traces", { headers, data: { resourceSpans: [{ scopeSpans: [{ spans }] }] } });
  expect(sent.status()).toBe(200);
  const read = async (path: string): Promise<{ items?: { trace_id: string }[]; traces?: unknown[] }> =>
    (await page.request.get(`/api/v1/sessions/chat${path}`, { headers })).json();
  await expect.poll(async () => (await read("")).traces?.length).toBe(turns.length);
  await expect
    .poll(async () => new Set((await read("/conversation?limit=1000")).items?.map((entry) => entry.trace_id)).size)
    .toBe(turns.length);
  return workspace;
}
