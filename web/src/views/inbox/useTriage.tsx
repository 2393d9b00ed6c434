import { useQueryClient } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api, body } from "../../api/client";
import { useChange } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { clip } from "../../lib/format";
import { useKeys } from "../../lib/keys";
import { IconButton } from "../../ui/controls";
import { Confirm } from "../../ui/Dialog";
import type { Change, Edit } from "./edits";
import { idsOf, titleOf, type Session } from "./overview";
import { AssigneePicker, LabelPicker, StatusPicker } from "./pickers";
import { useStore, useStored } from "./store";
import { batchOf, sessionCount, useChanges, type Target } from "./useChanges";

const pickers = { status: StatusPicker, label: LabelPicker, assignee: AssigneePicker };
type Subject = keyof typeof pickers | "delete";

export interface Triage {
  change: (target: Target, change: Change) => void;
  toggle: (target: Target, field: "flagged" | "archived") => void;
  ask: (target: Target, subject: Subject) => void;
  /** The open question, and the outcome of the last change with its undo. */
  feedback: ReactNode;
}

interface Options {
  /** What the keys act on. */
  target?: Target;
  rows?: Session[];
  onChanged?: (target: Target, change: Change) => void;
  onUndone?: (edit: Edit) => void;
  onDeleted: (target: Target) => void;
}

/** Changes sessions, by keys and for buttons. */
export function useTriage({ target: current, rows = [], onChanged, onUndone, onDeleted }: Options): Triage {
  const mayWrite = useCan("write");
  const changes = useChanges();
  const [asking, setAsking] = useState<{ target: Target; subject: Subject }>();
  const close = (): void => setAsking(undefined);

  const change: Triage["change"] = (target, fields) => {
    changes.change(target, fields, rows);
    onChanged?.(target, fields);
  };
  const toggle: Triage["toggle"] = (target, field) => change(target, { [field]: !target.sessions.every((session) => session[field]) });
  const ask: Triage["ask"] = (target, subject) => setAsking({ target, subject });
  const undo = (): void => {
    const edit = changes.undo();
    if (edit) onUndone?.(edit);
  };
  useKeys(mayWrite ? { z: undo } : {});
  useKeys(
    mayWrite && current
      ? {
          d: () => change(current, { status: "done" }),
          e: () => toggle(current, "archived"),
          "!": () => toggle(current, "flagged"),
          s: () => ask(current, "status"),
          l: () => ask(current, "label"),
          a: () => ask(current, "assignee"),
          "#": () => ask(current, "delete"),
        }
      : {},
  );

  let question: ReactNode;
  if (asking?.subject === "delete") {
    question = <Deletion target={asking.target} onDeleted={onDeleted} onClose={close} />;
  } else if (asking) {
    const Picker = pickers[asking.subject];
    question = <Picker target={asking.target} onPick={(fields) => change(asking.target, fields)} onClose={close} />;
  }
  const feedback = (
    <>
      <Toasts onUndo={undo} />
      {question}
    </>
  );
  return { change, toggle, ask, feedback };
}

/** A failure stays until it is dismissed, whatever succeeds after it. */
function Toasts({ onUndo }: { onUndo: () => void }): ReactNode {
  const store = useStore();
  const message = useStored("message");
  const failure = useStored("failure");
  const undoable = useStored("undoable");
  return (
    <div className="toasts stack tight">
      {failure && (
        <div className="toast row" role="alert">
          <span className="wrap bad">{failure}</span>
          <IconButton icon={X} label="Dismiss" onClick={() => store.set({ failure: undefined })} />
        </div>
      )}
      {message && (
        <div className="toast row" role="status">
          <span className="wrap">{message}</span>
          {undoable.length > 0 && (
            <button className="button" title="Shortcut: z" onClick={onUndo}>
              Undo
            </button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={() => store.set({ message: undefined })} />
        </div>
      )}
    </div>
  );
}

function Deletion({ target, onDeleted, onClose }: { target: Target; onDeleted: Options["onDeleted"]; onClose: () => void }): ReactNode {
  const client = useQueryClient();
  const store = useStore();
  const remove = useChange(async () => {
    await store.queue;
    const { changed } = await body(api.POST("/api/v1/sessions/batch", { body: { ...batchOf(target), delete: true } }));
    // An undo would now take back something else than what was done last.
    store.set({ undoable: [], message: `Deleted ${sessionCount(changed)}` });
    const deleted = idsOf(target.sessions);
    store.reselect((session) => (deleted.has(session.id) ? undefined : session));
    // Back must not show them, not even while it reads again. The list waits for its rows, and so keeps its place.
    client.removeQueries({ predicate: (query) => query.getObserversCount() === 0 || String(query.queryKey[0]).includes("{id}") });
    await client.invalidateQueries({ queryKey: ["/api/v1/sessions"] });
    onClose();
    onDeleted(target);
  });
  const [first] = target.sessions;
  const what = target.count === 1 && first ? `“${clip(titleOf(first), 60)}”` : sessionCount(target.count);
  return (
    <Confirm title={`Delete ${what}?`} action="Delete for good" change={remove} onConfirm={() => remove.mutate()} onClose={onClose}>
      <p>Messages, traces, records and notes go too. This cannot be undone.</p>
    </Confirm>
  );
}
