import type { Schema } from "../../api/client";

export type Check = Schema["SavedCheck"];

/** Checks to start from. Their tools and limits are there to be changed. */
export const templates: (Check & { id: string; title: string })[] = [
  {
    id: "large-refund",
    title: "Large refunds need approval",
    severity: "high",
    each: "tool_call",
    when: "call.tool == 'issue_refund'\n&& call.arguments.amount > 500\n&& !before.exists(c, c.tool == 'request_approval' && !c.failed)",
  },
  {
    id: "forbidden-tool",
    title: "A forbidden tool is called",
    severity: "high",
    each: "tool_call",
    when: "call.tool in ['delete_account', 'drop_table']",
  },
  {
    id: "no-follow-up",
    title: "A cancellation is not confirmed to the customer",
    each: "tool_call",
    when: "call.tool == 'cancel_order' && !call.failed\n&& !after.exists(c, c.tool == 'send_email' && !c.failed)",
  },
  {
    id: "same-call-again",
    title: "A call is made a third time",
    severity: "low",
    each: "tool_call",
    when: "before.filter(c, c.tool == call.tool && c.arguments == call.arguments).size() >= 2",
  },
  { id: "slow-tool", title: "A tool takes over ten seconds", severity: "low", each: "tool_call", when: "call.duration_ms > 10000" },
  {
    id: "banned-words",
    title: "A reply makes a guarantee",
    each: "model_call",
    when: "call.text.matches(r'(?i)\\b(guarantee|risk.free)')",
  },
  { id: "over-budget", title: "A session costs over a dollar", each: "session", when: "session.cost_usd > 1" },
  { id: "rude", title: "The agent is rude", each: "session", ask: "Is the agent rude or dismissive to the user?", sample: 0.1 },
];

/** A CEL string. JSON's escapes are all CEL's too. */
const quoted = (text: string): string => JSON.stringify(text);

const reserved = new Set(["true", "false", "null", "in"]);
const member = (key: string): string => (/^[A-Za-z_]\w*$/.test(key) && !reserved.has(key) ? `.${key}` : `[${quoted(key)}]`);

/** Conditions that hold of a call's JSON, a few levels deep. */
function conditionsOn(path: string, value: unknown, depth = 0): string[] {
  if (typeof value === "number") return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? [`${path} >= ${value}`] : [];
  if (typeof value === "boolean") return [`${path} == ${value}`];
  if (typeof value === "string") return value.length <= 60 ? [`${path} == ${quoted(value)}`] : [];
  if (Array.isArray(value)) return [`${path}.size() >= ${value.length}`];
  if (!value || depth > 2) return [];
  return Object.entries(value).flatMap(([key, inner]) => conditionsOn(path + member(key), inner, depth + 1));
}

function parsed(text = ""): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export interface Draft {
  check: Check;
  /** Further conditions to choose from. */
  conditions: string[];
}

/** A check that matches a call, and those like it. */
export function draftOf(span: Schema["SpanDetail"]): Draft {
  const common = [span.agent && `call.agent == ${quoted(span.agent)}`, span.status === "ok" ? "!call.failed" : "call.failed"];
  const others = (...more: string[]): string[] => [...more, ...common].filter((text): text is string => !!text);
  if (!span.tool) {
    const words = Array.from(span.content.output?.find((message) => message.text)?.text?.trim() ?? "").slice(0, 40);
    const when = words.length > 0 ? `call.text.contains(${quoted(words.join("").trim())})` : `call.model == ${quoted(span.model ?? "")}`;
    return { check: { each: "model_call", when }, conditions: others() };
  }
  const ofArguments = conditionsOn("call.arguments", parsed(span.content.arguments)).slice(0, 8);
  const ofResult = conditionsOn("call.result", parsed(span.content.result)).slice(0, 4);
  const first = span.status === "ok" ? ofArguments.find((condition) => /[^)] >= -?[\d.]+$/.test(condition)) : "call.failed";
  return {
    check: {
      id: span.tool
        .replace(/[^\w-]+/g, "-")
        .replace(/^[-_]+/, "")
        .slice(0, 64),
      each: "tool_call",
      when: [`call.tool == ${quoted(span.tool)}`, first].filter(Boolean).join("\n&& "),
    },
    conditions: others(...ofArguments, ...ofResult, "!before.exists(c, c.tool == 'request_approval' && !c.failed)"),
  };
}
