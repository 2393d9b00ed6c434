import { Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api } from "../../api/client";
import { useChange, useList } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { useDraft } from "../../lib/drafts";
import { IconButton } from "../../ui/controls";
import { Confirm } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { Time } from "../../ui/marks";
import { More, Notice } from "../../ui/states";
import { Plain } from "../../ui/text";
import type { Session } from "./overview";

/** A session's notes, and the field for the next. Give it the session's id as its key. */
export function Notes({ session }: { session: Session }): ReactNode {
  const mayWrite = useCan("write");
  const path = { id: session.name };
  const notes = useList("/api/v1/sessions/{id}/notes", { path }, { version: String(session.notes) });
  const [doomed, setDoomed] = useState<string>();
  const remove = useChange((note: string) =>
    api.DELETE("/api/v1/sessions/{id}/notes/{note}", { params: { path: { ...path, note } } }).then(() => setDoomed(undefined)),
  );
  return (
    <>
      {notes.data?.map((note) => (
        <article key={note.id} className="session-note">
          <div className="row muted small">
            {note.author && <span className="clip">{note.author}</span>}
            <Time at={note.created} />
            {mayWrite && <IconButton icon={Trash2} label="Delete note" onClick={() => setDoomed(note.id)} />}
          </div>
          <Plain text={note.text} />
        </article>
      ))}
      <More list={notes} />
      {notes.error && <Notice tone="bad">{notes.error.message}</Notice>}
      {mayWrite && <NewNote session={session} />}
      {doomed && (
        <Confirm
          title="Delete this note?"
          action="Delete"
          change={remove}
          onConfirm={() => remove.mutate(doomed)}
          onClose={() => setDoomed(undefined)}
        />
      )}
    </>
  );
}

function NewNote({ session }: { session: Session }): ReactNode {
  const [draft, setDraft] = useDraft(`note ${session.id}`);
  const add = useChange((text: string) =>
    api.POST("/api/v1/sessions/{id}/notes", { params: { path: { id: session.name } }, body: { text } }).then(() => setDraft("")),
  );
  return (
    <Form
      name="New note"
      className="stack tight"
      change={add}
      submit={draft.trim() && "Add note"}
      onSubmit={() => draft.trim() && add.mutate(draft)}
    >
      <textarea
        aria-label="Note"
        placeholder="Write a note"
        rows={draft ? 3 : 1}
        maxLength={20000}
        readOnly={add.isPending}
        value={draft}
        onChange={(event) => setDraft(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.currentTarget.form?.requestSubmit()}
      />
    </Form>
  );
}
