import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { count } from "../../lib/format";
import { problemHref, sessionsHref } from "../../lib/url";
import "./problems.css";

/** Two services may have the same problem, so the service shows at every width. */
export function ProblemTitle({ of: { id, title, service }, children }: { of: Schema["Problem"]; children?: ReactNode }): ReactNode {
  return (
    <div className="two-lines">
      <Link className="row-link" href={problemHref(id)} title={title}>
        {title}
      </Link>
      <span className="row muted small">
        {children}
        <span className="clip">{service}</span>
      </span>
    </div>
  );
}

/** Leads to the sessions that have a problem and meet the page's filters. The range overrules the page's. */
export function ProblemSessions({ of, range }: { of: Schema["Problem"]; range?: object }): ReactNode {
  const { fingerprint, service, sessions, selected } = of;
  return (
    <>
      <Link className="figure-link" href={sessionsHref({ ...range, by_start: true, agent: "", fingerprint, service })}>
        {count(selected.sessions)}
      </Link>
      {selected.sessions < sessions && <span className="muted"> of {count(sessions)}</span>}
    </>
  );
}
