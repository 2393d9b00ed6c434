import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { SLOW, useGet } from "../../api/hooks";
import { plural } from "../../lib/format";
import { releaseHref } from "../../lib/url";
import { Notice } from "../../ui/states";
import type { Scope } from "./scope";

// A comparison reads up to 2,000 runs.
const COMPARED = 8;

/** Tells of each service whose newest build did worse than the one before. */
export function Releases({ scope }: { scope: Scope }): ReactNode {
  const { data, error } = useGet("/api/v1/comparisons/releases", { query: { ...scope.now, limit: 1000 } }, { every: 4 * SLOW, keep: true });
  if (error) return <Notice tone="warn">The builds could not be compared. {error.message}</Notice>;
  const releases = data?.items ?? [];
  return (
    <>
      {releases.slice(0, COMPARED).map((release) => (
        <Regression key={release.service} of={release} scope={scope} />
      ))}
      {releases.length > COMPARED && (
        <p className="muted small">
          The builds of {plural(releases.length - COMPARED, "more service")} are older, and compared only if you filter by the service.
        </p>
      )}
    </>
  );
}

function Regression({ of: release, scope }: { of: Schema["Release"]; scope: Scope }): ReactNode {
  const { service, build, previous } = release;
  const query = { ...scope.now, from: undefined, to: undefined, build: undefined, service, by: "build", before: previous, after: build };
  const { data, error } = useGet("/api/v1/comparisons/groups", { query }, { every: 20 * SLOW });
  if (error)
    return (
      <Notice tone="warn">
        The builds of {service} could not be compared. {error.message}
      </Notice>
    );
  return (
    data?.verdict === "regressed" && (
      <section className="notice bad regression" aria-label={`Regression in ${service}`}>
        <div>
          <h2>
            Build {build} of {service} is worse than {previous}
          </h2>
          {data.reasons.slice(0, 2).map((reason) => (
            <p key={reason}>{reason}</p>
          ))}
        </div>
        <Link className="button" href={releaseHref(release)}>
          Compare them
        </Link>
      </section>
    )
  );
}
