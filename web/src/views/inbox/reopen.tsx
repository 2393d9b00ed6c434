import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { sentence } from "../../lib/format";
import { traceHref } from "../../lib/url";
import { Badge, Time } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/states";
import { Code, Fold } from "../../ui/text";
import type { Session } from "./overview";

function useReopened(session: Session, version?: string): UseQueryResult<Schema["Reopened"]> {
  return useGet("/api/v1/sessions/{id}/reopen", { path: { id: session.name } }, { version, enabled: useCan("read") });
}

/** The command that goes on with a session, if its runtime has one. */
export function Resume({ session }: { session: Session }): ReactNode {
  const command = useReopened(session).data?.resume_command;
  return (
    command && (
      <Card title="Resume" aside="in the folder where it ran">
        <Code text={command} />
      </Card>
    )
  );
}

export function Files({ session }: { session: Session }): ReactNode {
  return (
    <div>
      <Loaded query={useReopened(session, session.updated)}>
        {({ files }) =>
          files.length === 0 ? (
            <Empty title="No files">No tool call in the telemetry names one.</Empty>
          ) : (
            files.map(({ path, uses }) => {
              const summary = (
                <>
                  <code className="clip">{path}</code>
                  <span className="push muted number">{[...new Set(uses.map((use) => use.action))].join(", ")}</span>
                </>
              );
              return (
                <Fold key={path} summary={summary}>
                  {uses.map((use, i) => (
                    <Use key={i} use={use} />
                  ))}
                </Fold>
              );
            })
          )
        }
      </Loaded>
    </div>
  );
}

function Use({ use }: { use: Schema["FileUse"] }): ReactNode {
  const what = sentence(use.action) + (use.agent ? ` by ${use.agent}` : "");
  return (
    <>
      <div className="row muted small">
        {use.trace_id ? <Link href={traceHref(use.trace_id, use.span_id)}>{what}</Link> : what}
        <Time at={use.time} />
        {use.failed ? <Badge tone="bad">failed</Badge> : !use.text && !use.replaced && "The telemetry does not hold its text."}
      </div>
      {use.replaced && <Code label="Replaced" text={use.replaced} />}
      {use.text && <Code label={use.replaced && "With"} text={use.text} />}
    </>
  );
}
