import { X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api, body, type Schema } from "../../api/client";
import { useChange } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { plural } from "../../lib/format";
import { useKeys } from "../../lib/keys";
import { IconButton } from "../../ui/controls";
import { Dialog } from "../../ui/Dialog";
import { Notice } from "../../ui/states";
import type { Session } from "./overview";

type Change = Omit<Schema["Batch"], "ids">;

export interface Triage {
  change: (sessions: Session[], change: Change) => void;
  toggle: (sessions: Session[], field: "flagged" | "archived") => void;
  askToDelete: (sessions: Session[]) => void;
  /** The question before a deletion, and the outcome of the last change with its undo. */
  feedback: ReactNode;
}

/** Changes sessions. Its keys act on those that targets gives. */
export function useTriage(targets: () => Session[], onDeleted?: () => void): Triage {
  const mayWrite = useCan("write");
  const [undos, setUndos] = useState<string[]>([]);
  const [message, setMessage] = useState<{ text: string; failed?: boolean }>();
  const [doomed, setDoomed] = useState<Session[]>([]);
  const fail = (error: Error): void => setMessage({ text: error.message, failed: true });

  const batch = useChange(async (request: Schema["Batch"]) => {
    const { changed, undo } = await body(api.POST("/api/v1/sessions/batch", { body: request }));
    setUndos((earlier) => (undo ? [...earlier, undo] : []));
    setMessage({ text: `${request.delete ? "Deleted" : "Changed"} ${plural(changed, "session")}` });
  });
  const takeBack = useChange(async (undo: string) => {
    const { restored } = await body(api.POST("/api/v1/inbox/undo", { body: { undo } }));
    setUndos((earlier) => earlier.filter((other) => other !== undo));
    setMessage({ text: restored > 0 ? `Restored ${plural(restored, "session")}` : "Nothing to restore: it was changed again since" });
  });
  const undo = (): void => {
    const last = undos.at(-1);
    if (last && !takeBack.isPending) takeBack.mutate(last, { onError: fail });
  };
  const change: Triage["change"] = (sessions, fields) => {
    if (sessions.length > 0) batch.mutate({ ids: sessions.map((session) => session.id), ...fields }, { onError: fail });
  };
  const toggle: Triage["toggle"] = (sessions, field) => change(sessions, { [field]: !sessions.every((session) => session[field]) });
  const askToDelete = (sessions: Session[]): void => {
    batch.reset();
    setDoomed(sessions);
  };
  const remove = (): void => {
    const onSuccess = (): void => {
      setDoomed([]);
      onDeleted?.();
    };
    batch.mutate({ ids: doomed.map((session) => session.id), delete: true }, { onSuccess });
  };
  useKeys(
    mayWrite
      ? {
          e: () => toggle(targets(), "archived"),
          d: () => change(targets(), { status: "done" }),
          "!": () => toggle(targets(), "flagged"),
          "#": () => askToDelete(targets()),
          z: undo,
        }
      : {},
  );

  const feedback = (
    <>
      {message && (
        <div className="toast row" role={message.failed ? "alert" : "status"}>
          <span className={message.failed ? "wrap bad" : "wrap"}>{message.text}</span>
          {undos.length > 0 && !message.failed && (
            <button className="button" title="Undo (z)" onClick={undo}>
              Undo
            </button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={() => setMessage(undefined)} />
        </div>
      )}
      {doomed.length > 0 && (
        <Dialog title={`Delete ${doomed.length === 1 ? doomed[0]?.name : plural(doomed.length, "session")}?`} onClose={() => setDoomed([])}>
          <p>Messages, traces, records and notes go too. This cannot be undone.</p>
          {batch.error && <Notice tone="bad">{batch.error.message}</Notice>}
          <div className="row">
            <button className="button push" onClick={() => setDoomed([])}>
              Cancel
            </button>
            <button className="button danger" disabled={batch.isPending} onClick={remove}>
              {batch.isPending ? "Deleting…" : "Delete for good"}
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
  return { change, toggle, askToDelete, feedback };
}
