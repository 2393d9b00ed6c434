import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../api/client";
import { traceHref } from "../lib/url";
import { Notice } from "./states";
import { Attributes, Fold } from "./text";

/** Says where the picture is not whole, and what to do about it. */
export function Notices({ of, named }: { of: Schema["Notice"][]; named?: boolean }): ReactNode {
  return of.map(({ kind, service, message, next, sample }) => (
    <Notice key={`${kind} ${service}`} tone={kind === "unread" ? "warn" : undefined}>
      <div className="stack">
        <p>
          {named && service && <b>{service}: </b>}
          {message} {next}
        </p>
        {sample && (
          <Fold summary={<span className="clip">Sample: {sample.name || sample.scope}</span>}>
            <Attributes of={{ scope: sample.scope, ...sample.attributes }} />
            {sample.trace_id && (
              <Link className="small" href={traceHref(sample.trace_id, sample.span_id)}>
                Open it in its trace
              </Link>
            )}
          </Fold>
        )}
      </div>
    </Notice>
  ));
}
