import type { ReactNode } from "react";
import { Link } from "wouter";
import { SLOW, useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { href, sessionHref } from "../../lib/url";
import { FindingCounts } from "../../ui/analysis";
import { Time } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { Loaded } from "../../ui/states";
import { Table } from "../../ui/Table";
import { Risk } from "../learning/Risk";
import { sessionsIn, type Scope } from "./scope";

const SHOWN = 6;

/** The open sessions that most likely failed. Until a service has learned, the latest that are known to have. */
export function Riskiest({ scope }: { scope: Scope }): ReactNode {
  const canRead = useCan("read");
  const query = { ...scope.now, by_start: true, state: "open", limit: SHOWN } as const;
  const risky = useGet("/api/v1/sessions", { query: { ...query, sort: "-risk" } }, { every: SLOW, keep: true });
  const byRisk = risky.data?.items.length !== 0;
  const failed = useGet("/api/v1/sessions", { query: { ...query, outcome: "failed" } }, { enabled: !byRisk, every: SLOW, keep: true });
  const title = byRisk ? "Riskiest open sessions" : "Open sessions that failed";
  const all = sessionsIn(scope.now, { state: "", ...(byRisk ? { sort: "-risk" } : { outcome: "failed" }) });
  return (
    <Card title={title} flush aside={<Link href={all}>Triage them</Link>}>
      <Loaded query={byRisk ? risky : failed}>
        {({ items }) =>
          items.length === 0 ? (
            <p className="card-body muted">
              None in this range.{" "}
              {canRead && (
                <>
                  Give sessions their real outcome, and Synapsee <Link href={href("/learning")}>learns</Link> which others are at risk.
                </>
              )}
            </p>
          ) : (
            <Table
              label={title}
              rows={items}
              rowKey={(session) => session.id}
              columns={[
                {
                  name: "Session",
                  kind: "grow",
                  width: "100%",
                  cell: (session) => (
                    <div className="two-lines">
                      <Link className="row-link" href={sessionHref(session.name)} title={session.name} dir="auto">
                        {session.title || session.name}
                      </Link>
                      <span className="row muted small">
                        <span className="clip">{session.service}</span>
                        <Time at={session.start} />
                      </span>
                    </div>
                  ),
                },
                byRisk
                  ? { name: "Risk", kind: "number", cell: (session) => <Risk of={session.risk} /> }
                  : { name: "Findings", kind: "number", cell: (session) => <FindingCounts of={session.analysis} /> },
              ]}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
