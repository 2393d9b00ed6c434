import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { SLOW, useGet } from "../../api/hooks";
import { plural } from "../../lib/format";
import { releaseHref } from "../../lib/url";
import { Notice } from "../../ui/states";
import type { Scope } from "./scope";

const COMPARED = 100;

/** Tells of each service whose newest build did worse than the one before. */
export function Releases({ scope }: { scope: Scope }): ReactNode {
  const { data, error } = useGet("/api/v1/comparisons/releases", { query: { ...scope.now, limit: 1000 } }, { every: 4 * SLOW, keep: true });
  if (error) return <Notice tone="warn">The builds could not be compared. {error.message}</Notice>;
  const releases = data?.items ?? [];
  return (
    <>
      <Regressions among={releases.slice(0, COMPARED)} scope={scope} />
      {releases.length > COMPARED && (
        <p className="muted small">
          The builds of {plural(releases.length - COMPARED, "more service")} are older, and compared only if you filter by the service.
        </p>
      )}
    </>
  );
}

/** Compares one release after another, since each comparison reads up to 2,000 runs. */
function Regressions({ among: [release, ...rest], scope }: { among: Schema["Release"][]; scope: Scope }): ReactNode {
  const builds = { service: release?.service, by: "build", before: release?.previous, after: release?.build };
  const query = { ...scope.now, from: undefined, to: undefined, build: undefined, ...builds };
  const { data, error, isPending } = useGet("/api/v1/comparisons/groups", { query }, { enabled: !!release, every: 20 * SLOW });
  if (!release || isPending) return null;
  return (
    <>
      {error && (
        <Notice tone="warn">
          The builds of {release.service} could not be compared. {error.message}
        </Notice>
      )}
      {data?.verdict === "regressed" && <Regression of={release} reasons={data.reasons} />}
      <Regressions among={rest} scope={scope} />
    </>
  );
}

function Regression({ of: release, reasons }: { of: Schema["Release"]; reasons: string[] }): ReactNode {
  const { service, build, previous } = release;
  return (
    <section className="notice bad regression" aria-label={`Regression in ${service}`}>
      <div>
        <h2>
          Build {build} of {service} is worse than {previous}
        </h2>
        {reasons.slice(0, 2).map((reason) => (
          <p key={reason}>{reason}</p>
        ))}
      </div>
      <Link className="button" href={releaseHref(release)}>
        Compare them
      </Link>
    </section>
  );
}
