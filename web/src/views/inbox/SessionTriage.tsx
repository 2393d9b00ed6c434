import { Download, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api, download } from "../../api/client";
import { useChange, useList } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { href, navigate, sessionHref } from "../../lib/url";
import { CopyButton, IconButton } from "../../ui/controls";
import { Badge, Time } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { More, Notice } from "../../ui/states";
import { Plain } from "../../ui/text";
import { Actions } from "./Actions";
import { Labels, Signs, StatusMark } from "./marks";
import { useOverview, type Session } from "./overview";
import { useTriage } from "./useTriage";

/** What people have made of a session, for the session's own page. */
export function SessionTriage({ session }: { session: Session }): ReactNode {
  const { statuses } = useOverview();
  const [mayRead, mayWrite] = [useCan("read"), useCan("write")];
  const triage = useTriage(
    () => [session],
    () => navigate(href("/sessions")),
  );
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
        <StatusMark id={session.status} statuses={statuses} />
        <Signs session={session} />
        {session.archived && <Badge>archived</Badge>}
        {session.assignee && <Badge title="Assignee">{`@${session.assignee}`}</Badge>}
        <Labels session={session} />
      </div>
      {mayWrite && (
        <div className="row wrap">
          <Actions sessions={[session]} triage={triage} />
        </div>
      )}
      {mayRead && <Notes session={session} mayWrite={mayWrite} />}
      {triage.feedback}
    </Card>
  );
}

function Notes({ session, mayWrite }: { session: Session; mayWrite: boolean }): ReactNode {
  const path = { id: session.name };
  const notes = useList("/api/v1/sessions/{id}/notes", { path }, { version: String(session.notes) });
  const [draft, setDraft] = useState("");
  const add = useChange(() =>
    api.POST("/api/v1/sessions/{id}/notes", { params: { path }, body: { text: draft } }).then(() => setDraft("")),
  );
  const remove = useChange((note: string) => api.DELETE("/api/v1/sessions/{id}/notes/{note}", { params: { path: { ...path, note } } }));
  const error = add.error ?? remove.error ?? notes.error;
  return (
    <>
      {notes.data?.map((note) => (
        <article key={note.id} className="thread-note">
          <div className="row muted small">
            {note.author && <span className="clip">{note.author}</span>}
            <Time at={note.created} />
            {mayWrite && (
              <IconButton icon={Trash2} label="Delete note" onClick={() => confirm("Delete this note?") && remove.mutate(note.id)} />
            )}
          </div>
          <Plain text={note.text} />
        </article>
      ))}
      <More list={notes} />
      {error && <Notice tone="bad">{error.message}</Notice>}
      {mayWrite && (
        <textarea
          aria-label="Note"
          placeholder="Write a note"
          rows={2}
          maxLength={20000}
          value={draft}
          onChange={(event) => setDraft(event.target.value)}
        />
      )}
      {draft.trim() && (
        <button className="button primary" disabled={add.isPending} onClick={() => add.mutate()}>
          Add note
        </button>
      )}
    </>
  );
}
