import type { ReactNode } from "react";
import { SLOW, useFirstPage, useList } from "../../api/hooks";
import { compact, cost } from "../../lib/format";
import { useStep } from "../../lib/periods";
import { Cost } from "../../ui/marks";
import { Statistics, timesOf, useScope } from "./Statistics";

export default function Agents(): ReactNode {
  const step = useStep();
  const params = { query: useScope(step) };
  const list = useList("/api/v1/agents", params, { every: SLOW, keep: true });
  step.fit(timesOf(list.data));
  return (
    <Statistics
      kind="agent"
      list={list}
      step={step}
      counted={useFirstPage("/api/v1/agents", params)}
      about={{
        name: "Service",
        kind: "grow",
        width: "50%",
        wide: true,
        cell: (agent) => <span className="muted">{agent.service}</span>,
        sort: (agent) => agent.service,
      }}
      columns={[
        {
          name: "Tokens",
          kind: "number",
          wide: true,
          cell: (agent) => compact(agent.input_tokens + agent.output_tokens),
          sort: (agent) => agent.input_tokens + agent.output_tokens,
        },
        { name: "Cost", kind: "number", cell: (agent) => <Cost of={agent} />, sort: (agent) => agent.cost_usd ?? -1 },
      ]}
      plots={[
        {
          title: "Tokens",
          kind: "bars",
          whole: true,
          format: compact,
          series: [
            { name: "Input", color: "var(--model)", of: (point) => point.input_tokens },
            { name: "Output", color: "var(--series-4)", of: (point) => point.output_tokens },
          ],
        },
        {
          title: "Cost",
          kind: "bars",
          format: cost,
          series: [{ name: "US dollars", color: "var(--series-2)", of: (point) => point.cost_usd }],
        },
      ]}
    />
  );
}
