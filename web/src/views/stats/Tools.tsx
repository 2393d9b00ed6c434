import type { ReactNode } from "react";
import { SLOW, useFirstPage, useList } from "../../api/hooks";
import { Statistics, useScope } from "./Statistics";

export default function Tools(): ReactNode {
  const params = { query: useScope() };
  return (
    <Statistics
      kind="tool"
      list={useList("/api/v1/tools", params, { every: SLOW, keep: true })}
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
