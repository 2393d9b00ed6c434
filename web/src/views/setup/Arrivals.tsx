import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { useGet } from "../../api/hooks";
import { plural } from "../../lib/format";
import { href, sessionHref } from "../../lib/url";
import { Time } from "../../ui/marks";
import { Notice } from "../../ui/states";

const EVERY = 2000;
/** Exporters send at least once a minute while an agent works. */
const RECENT_MS = 2 * 60_000;

const latestOf = (times: (string | undefined)[]): string | undefined =>
  times.reduce((a, b) => (b && (!a || Date.parse(b) > Date.parse(a)) ? b : a), undefined);

/** Says whether events are arriving now, and what becomes of them. */
export function Arrivals(): ReactNode {
  const { data: status, error } = useGet("/api/v1/status", {}, { every: EVERY });
  return (
    <div role="status" className="stack">
      {error && <Notice tone="bad">It is not known whether events are arriving. {error.message}</Notice>}
      {!error && status && <State status={status} />}
    </div>
  );
}

function State({ status }: { status: Schema["Status"] }): ReactNode {
  const session = useGet("/api/v1/sessions", { query: { limit: 1, kind: "observed" } }, { every: EVERY }).data?.items;
  const other = useGet("/api/v1/workspaces", {}).data?.items[0];
  const isRecent = (time?: string): boolean => !!time && Date.parse(status.time) - Date.parse(time) < RECENT_MS;
  const accepted = latestOf(status.sources.map((source) => source.last_accepted));
  const refused = latestOf(status.sources.map((source) => source.last_refused));
  // A refusal is news until events come again, or for a while beside them, which may be another sender's.
  const isRefusing = !!refused && (isRecent(refused) || latestOf([accepted, refused]) === refused);
  const reason = status.sources.flatMap((source) => source.refusals).find((refusal) => refusal.last === refused)?.reason;
  const latest = session?.[0];
  const pipeline = <Link href={href("/pipeline")}>See the pipeline</Link>;
  const read = latest && (
    <>
      Read the latest session, <Link href={sessionHref(latest.name)}>{latest.name}</Link>, or{" "}
      <Link href={href("/network")}>see the network</Link>.
    </>
  );

  if (status.disk.low) return <Notice tone="bad">Events are being refused. {status.disk.message}</Notice>;
  if (isRefusing) {
    return (
      <>
        <Notice tone="warn">
          <b>
            A send was refused <Time at={refused} />
            {reason ? ":" : "."}
          </b>{" "}
          {reason && `${reason}.`} {pipeline}.
        </Notice>
        {accepted && (
          <Notice>
            The last event that was taken came <Time at={accepted} />. {read}
          </Notice>
        )}
      </>
    );
  }
  if (!accepted) {
    return (
      <Notice>
        <span className="dot pulse" /> Waiting for the first event.{" "}
        {other && (
          <>
            The workspace <Link href={href("/", { workspace: other.name })}>{other.name}</Link> already has data.
          </>
        )}
      </Notice>
    );
  }
  if (session && !latest) {
    const events = status.sources.reduce((sum, source) => sum + source.accepted, 0);
    return (
      <Notice tone="warn">
        Received {plural(events, "event")}, but so far none shows an agent, a model call or a tool call. {pipeline}.
      </Notice>
    );
  }
  return isRecent(accepted) ? (
    <Notice tone="good">
      <b>Events are arriving.</b> The last came <Time at={accepted} />. {read}
    </Notice>
  ) : (
    <Notice>
      <span className="dot pulse" /> Waiting for new events. The last came <Time at={accepted} />. {read}
    </Notice>
  );
}
