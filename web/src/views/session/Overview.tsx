import type { ReactNode } from "react";
import { useGet } from "../../api/hooks";
import { agentLabel, compact, dateTime, person } from "../../lib/format";
import { ContextChart } from "../../ui/ContextChart";
import { Cost, Facts, Swatch } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { Loaded } from "../../ui/states";
import { Table } from "../../ui/Table";
import { Resume } from "../inbox/reopen";
import { SessionTriage } from "../inbox/SessionTriage";
import { SessionScores } from "../scores/ScoreList";
import { agentColor } from "./colors";
import { FindingList } from "./findings";
import type { SessionProps } from "./Session";

export function Overview({ session }: SessionProps): ReactNode {
  const colorOf = (agent: string): string => agentColor(session, agent);
  const context = useGet(
    "/api/v1/sessions/{id}/context",
    { path: { id: session.name } },
    { version: session.updated, enabled: session.events_expired !== "all" },
  );
  return (
    <div className="stack">
      <FindingList session={session} />
      <SessionScores session={session} />
      <SessionTriage key={session.id} session={session} />
      <Resume session={session} />
      <Card title="Context tokens" aside="by model call">
        {session.events_expired === "all" ? (
          <p className="muted">Its events have expired.</p>
        ) : (
          <Loaded query={context}>
            {({ calls }) =>
              calls.length > 0 ? (
                <ContextChart calls={calls} colorOf={colorOf} />
              ) : (
                <p className="muted">No model call states its tokens.</p>
              )
            }
          </Loaded>
        )}
      </Card>
      <Card title="Agents" flush>
        <Table
          label="Agents"
          rows={session.by_agent}
          columns={[
            {
              name: "Agent",
              kind: "grow",
              cell: ({ agent, service }) => (
                <span className="row" title={agentLabel(agent, service)}>
                  <Swatch color={colorOf(agent)} />
                  <span className="clip">{agentLabel(agent, service)}</span>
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
            ["User", session.user && <span title={session.user}>{person(session.user)}</span>],
            ["Environment", session.environment],
            ["Build", session.build],
            ...Object.entries(session.attributes),
          ]}
        />
      </Card>
    </div>
  );
}
