import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { api, download } from "../../api/client";
import { useChange } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { navigate, sessionHref } from "../../lib/url";
import { CopyButton, IconButton } from "../../ui/controls";
import { Card } from "../../ui/Page";
import { Notice } from "../../ui/states";
import { Actions } from "./Actions";
import { edited } from "./edits";
import { Marks } from "./marks";
import { Notes } from "./Notes";
import type { Session } from "./overview";
import { useInboxHref } from "./query";
import { useStored } from "./store";
import { targetOf } from "./useChanges";
import { useTriage } from "./useTriage";

/** What people have made of a session, for the session's own page. */
export function SessionTriage({ session: fetched }: { session: Session }): ReactNode {
  const session = edited(fetched, useStored("edits"));
  const mayRead = useCan("read");
  const mayWrite = useCan("write");
  const back = useInboxHref();
  const target = targetOf(session);
  const triage = useTriage({ target, onDeleted: () => navigate(back) });
  const save = useChange(() =>
    download(`${session.name}.jsonl`, api.GET("/api/v1/sessions/{id}/export", { params: { path: { id: session.name } }, parseAs: "blob" })),
  );
  const share = (
    <>
      <CopyButton label="Copy link" text={location.origin + sessionHref(session.name)} />
      {mayRead && <IconButton icon={Download} label="Export as JSONL" onClick={() => save.mutate()} />}
    </>
  );
  return (
    <Card title="Triage" aside={share}>
      {save.error && <Notice tone="bad">{save.error.message}</Notice>}
      <div className="row wrap">
        <Marks session={session} />
      </div>
      {mayWrite && (
        <div className="row wrap">
          <Actions target={target} triage={triage} />
        </div>
      )}
      {mayRead && <Notes key={session.id} session={session} />}
      {triage.feedback}
    </Card>
  );
}
