import type { ReactNode } from "react";
import { compact } from "../lib/format";
import { navigate, traceHref } from "../lib/url";
import { Chart } from "./Chart";

interface Call {
  agent: string;
  input_tokens: number;
  trace_id: string;
  span_id: string;
}

/** The size of each model call's prompt, with a line for each agent. A point opens its span. */
export function ContextChart({ calls, colorOf }: { calls: Call[]; colorOf: (agent: string) => string }): ReactNode {
  const peaks = new Map<string, number>();
  for (const call of calls) peaks.set(call.agent, Math.max(peaks.get(call.agent) ?? 0, call.input_tokens));
  const largest = [...peaks].sort((a, b) => b[1] - a[1]).slice(0, 8);
  return (
    <>
      <Chart
        title="Context tokens of each model call, by agent"
        kind="lines"
        whole
        format={compact}
        labels={calls.map((_, i) => `#${i + 1}`)}
        series={largest.map(([name]) => ({
          name,
          color: colorOf(name),
          values: calls.map((call) => (call.agent === name ? call.input_tokens : null)),
        }))}
        onPick={(i) => calls[i] && navigate(traceHref(calls[i].trace_id, calls[i].span_id))}
      />
      {peaks.size > largest.length && (
        <p className="muted small">
          The {largest.length} agents with the largest prompts, of {peaks.size}.
        </p>
      )}
    </>
  );
}
