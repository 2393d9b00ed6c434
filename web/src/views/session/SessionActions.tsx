import { GitCompareArrows, HeartPulse, Waypoints } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api, body, type Schema } from "../../api/client";
import { useChange } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { href, navigate } from "../../lib/url";
import { AnalyseButton } from "../../ui/analysis";
import { Dialog } from "../../ui/Dialog";
import { Notice } from "../../ui/states";
import { AddToSuite } from "../suites/AddToSuite";

interface Props {
  session: Schema["SessionDetail"];
}

export function SessionActions({ session }: Props): ReactNode {
  const canRead = useCan("read");
  const canWrite = useCan("write");
  const isTalk = session.kind === "talk";
  const question = `What happened in the session ${session.name}, and what went wrong, if anything?`;
  return (
    <>
      <Link className="button" href={href("/network", { session: session.name })}>
        <Waypoints />
        Network
      </Link>
      {canRead && <Compare session={session} />}
      {canRead && (
        <Link className="button" href={isTalk ? href(`/heart/${session.name}`) : href("/heart", { q: question })}>
          <HeartPulse />
          {isTalk ? "Open the talk" : "Ask Heart"}
        </Link>
      )}
      {canWrite && !isTalk && <AddToSuite cases={{ sessions: [session.name] }} />}
      <AnalyseButton of={{ session_id: session.name }} />
    </>
  );
}

/** Records are what is compared, so a session that has none is analysed first. */
function Compare({ session }: Props): ReactNode {
  const analyse = useChange(() => body(api.POST("/api/v1/records", { body: { session_id: session.name } })));
  const canWrite = useCan("write");
  const { record_id } = session.analysis;
  const compareHref = (before: string): string => href("/compare", { before });
  if (record_id) {
    return (
      <Link className="button" href={compareHref(record_id)}>
        <GitCompareArrows />
        Compare
      </Link>
    );
  }
  return (
    <>
      <button
        className="button"
        disabled={!canWrite || analyse.isPending}
        title={canWrite ? "It is analysed first" : "It has not been analysed yet"}
        onClick={() => analyse.mutate(undefined, { onSuccess: (record) => navigate(compareHref(record.id)) })}
      >
        <GitCompareArrows />
        Compare
      </button>
      {analyse.error && (
        <Dialog title="The analysis failed" onClose={analyse.reset}>
          <Notice tone="bad">{analyse.error.message}</Notice>
        </Dialog>
      )}
    </>
  );
}
