import type { ReactNode } from "react";
import { SLOW, useList } from "../../api/hooks";
import { Statistics, useScope } from "./Statistics";

export default function Tools(): ReactNode {
  return (
    <Statistics
      kind="tool"
      list={useList("/api/v1/tools", { query: useScope() }, { every: SLOW, keep: true })}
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
