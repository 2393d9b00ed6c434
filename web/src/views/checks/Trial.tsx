import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { api, ApiError, body, type Schema } from "../../api/client";
import { count, plural } from "../../lib/format";
import { sessionHref, traceHref } from "../../lib/url";
import { Time } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { Empty, Loading, Notice } from "../../ui/states";
import { Table } from "../../ui/Table";
import type { Check } from "./templates";

const SHOWN = 50;
const TYPING_PAUSE = 350;

/** What a check would have matched. An expression is tried as it is typed; a question costs tokens, and waits to be asked. */
export function Trial({ check: { each, service, when, ask } }: { check: Check }): ReactNode {
  const typed = JSON.stringify({ each, service, when, ask });
  const [tried, setTried] = useState(when ? typed : "");
  useEffect(() => {
    if (!when) return;
    const timer = setTimeout(() => setTried(typed), TYPING_PAUSE);
    return () => clearTimeout(timer);
  }, [typed, when]);
  const trial = useQuery({
    queryKey: ["trial", tried],
    queryFn: ({ signal }) =>
      body(api.POST("/api/v1/checks/{id}/try", { params: { path: { id: "unsaved" } }, body: JSON.parse(tried) as Check, signal })),
    enabled: tried !== "",
    placeholderData: when ? keepPreviousData : undefined,
    // Not even a change elsewhere may ask the model again.
    staleTime: "static",
    gcTime: 0,
    retry: false,
  });
  let shown: ReactNode = trial.data ? <Results trial={trial.data} /> : <Loading />;
  if (!when?.trim() && !ask?.trim()) shown = <Empty title="Write the check to see what it matches" />;
  else if (ask && tried !== typed) {
    shown = (
      <button className="button" onClick={() => setTried(typed)}>
        Ask about the latest 5 sessions
      </button>
    );
  } else if (trial.error) shown = <Mistake error={trial.error} />;
  return (
    <Card title="In recent sessions" aside={when && (trial.isFetching || tried !== typed) && "Trying…"}>
      {shown}
    </Card>
  );
}

/** The server's refusal, whose last line points to the place in the expression. */
export function Mistake({ error }: { error: Error }): ReactNode {
  const [message, ...place] = ((error instanceof ApiError && error.detail.includes("\n") && error.detail) || error.message).split("\n");
  return (
    <Notice tone="bad">
      {message?.replace(/^when:(\d+):(\d+):/, "Line $1, column $2:")}
      {place.length > 0 && (
        <pre className="place" tabIndex={0}>
          {place.join("\n")}
        </pre>
      )}
    </Notice>
  );
}

function Results({ trial: { sessions, matches, errors, unread, note } }: { trial: Schema["CheckTrial"] }): ReactNode {
  return (
    <>
      <p role="status">
        <b>{`It matches ${count(matches.length)} of ${plural(sessions, "session")}.`}</b>
        {unread > 0 && <span className="muted"> {count(unread)} more could not be read.</span>}
        {note && <span className="muted"> {note}</span>}
      </p>
      {errors.length > 0 && (
        <Notice tone="warn">It cannot be evaluated in {plural(errors.length, "session")}, which may or may not match.</Notice>
      )}
      {matches.length > 0 && (
        <Table
          label="Matches"
          rows={matches.slice(0, SHOWN)}
          rowKey={(match) => match.session_id}
          columns={[
            { name: "Started", cell: (match) => <Time at={match.start} /> },
            {
              name: "First match",
              kind: "prose",
              width: "100%",
              cell: (match) => (
                <Link href={traceHref(match.trace_id, match.span_id)} target="_blank">
                  {match.what}
                </Link>
              ),
            },
            { name: "Calls", kind: "number", cell: (match) => count(match.calls) },
          ]}
        />
      )}
      {errors.length > 0 && (
        <Table
          label="Errors"
          rows={errors.slice(0, SHOWN)}
          rowKey={(failure) => failure.session_id}
          columns={[
            {
              name: "First error",
              kind: "prose",
              width: "100%",
              cell: ({ step, session_id, message }) => (
                <Link href={step ? traceHref(step.trace_id, step.span_id) : sessionHref(session_id)} target="_blank">
                  {message}
                </Link>
              ),
            },
            { name: "Calls", kind: "number", cell: (failure) => count(failure.calls) },
          ]}
        />
      )}
      {Math.max(matches.length, errors.length) > SHOWN && <p className="muted small">Those are the latest {SHOWN}.</p>}
    </>
  );
}
