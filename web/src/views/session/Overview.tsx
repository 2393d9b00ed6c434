import type { ReactNode } from "react";
import { useGet } from "../../api/hooks";
import { compact, dateTime } from "../../lib/format";
import { ContextChart } from "../../ui/ContextChart";
import { Cost, Facts, Swatch } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { Loaded } from "../../ui/states";
import { Table } from "../../ui/Table";
import type { SessionProps } from "./Session";

export function Overview({ session, colorOf }: SessionProps): ReactNode {
  const context = useGet("/api/v1/sessions/{id}/context", { path: { id: session.name } }, { version: session.updated });
  return (
    <div className="stack">
      <Card title="Context tokens" aside="by model call">
        <Loaded query={context}>{({ calls }) => (calls.length > 0 ? <ContextChart calls={calls} colorOf={colorOf} /> : <p className="muted">No model call states its tokens.</p>)}</Loaded>
      </Card>
      <Card title="Agents" flush>
        <Table
          label="Agents"
          rows={session.by_agent}
          columns={[
            {
              name: "Agent",
              kind: "grow",
              cell: ({ agent }) => (
                <span className="row" title={agent}>
                  <Swatch color={colorOf(agent)} />
                  <span className="clip">{agent}</span>
                </span>
              ),
            },
            { name: "Tokens", kind: "number", width: "1%", cell: (share) => compact(share.input_tokens + share.output_tokens) },
            { name: "Cost", kind: "number", width: "1%", cell: (share) => <Cost of={share} /> },
          ]}
        />
      </Card>
      <Card title="About">
        <Facts
          of={[
            ["Id", <code>{session.id}</code>],
            ["Started", dateTime(session.start)],
            ["Runtime", session.runtime],
            ["Service", session.service],
            ["Composition", session.composition],
            ["Models", session.models.join(", ")],
            ["User", session.user],
            ["Environment", session.environment],
            ["Build", session.build],
            ...Object.entries(session.attributes),
          ]}
        />
      </Card>
    </div>
  );
}
