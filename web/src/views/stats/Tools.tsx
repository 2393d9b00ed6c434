import type { ReactNode } from "react";
import { SLOW, useFirstPage, useList } from "../../api/hooks";
import { useStep } from "../../lib/periods";
import { Statistics, timesOf, useScope } from "./Statistics";

export default function Tools(): ReactNode {
  const step = useStep();
  const params = { query: useScope(step) };
  const list = useList("/api/v1/tools", params, { every: SLOW, keep: true });
  step.fit(timesOf(list.data));
  return (
    <Statistics
      kind="tool"
      list={list}
      step={step}
      counted={useFirstPage("/api/v1/tools", params)}
      about={{
        name: "Called by",
        kind: "grow",
        width: "50%",
        wide: true,
        cell: (tool) => <span className="muted">{tool.agents.join(", ")}</span>,
      }}
    />
  );
}
