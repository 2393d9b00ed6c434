import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { plural } from "../../lib/format";
import { href, sessionHref } from "../../lib/url";
import { Loaded } from "../../ui/states";
import { StepDiff } from "../../ui/StepDiff";
import { Fold } from "../../ui/text";
import { Risk } from "./Risk";

/** A session's risk, which opens on the passed run that is most like it. */
export function Likeness({ session }: { session: Schema["SessionDetail"] }): ReactNode {
  const summary = (
    <span className="row">
      Risk of failure <Risk of={session.risk} />
    </span>
  );
  if (!useCan("read")) return summary;
  return (
    <Fold summary={summary}>
      <Beside session={session} />
    </Fold>
  );
}

function Beside({ session }: { session: Schema["SessionDetail"] }): ReactNode {
  const query = useGet("/api/v1/sessions/{id}/likeness", { path: { id: session.name } }, { version: String(session.risk?.value) });
  return (
    <Loaded query={query}>
      {({ peers, session_id, steps }) => (
        <div className="stack">
          <p className="muted">
            By <Link href={href("/learning", { service: session.service })}>the service's own model</Link>.{" "}
            {session_id ? (
              <>
                Of {plural(peers, "labelled run")} with a request like this one, <Link href={sessionHref(session_id)}>this passed run</Link>{" "}
                did most nearly the same. A difference need not be the cause.
              </>
            ) : (
              "No passed run had a request like this one."
            )}
          </p>
          {steps && <StepDiff of={steps} />}
        </div>
      )}
    </Loaded>
  );
}
