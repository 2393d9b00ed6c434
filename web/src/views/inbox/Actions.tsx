import { Archive, ArchiveRestore, Flag, Tag, Trash2, UserRound, X } from "lucide-react";
import { useId, useState, type ReactNode } from "react";
import { Select } from "../../ui/controls";
import { Dialog } from "../../ui/Dialog";
import { AddToSuite } from "../suites/AddToSuite";
import { useOverview, type Session } from "./overview";
import type { Triage } from "./useTriage";

/** The buttons that change one session, or many. */
export function Actions({ sessions, triage }: { sessions: Session[]; triage: Triage }): ReactNode {
  const { statuses, labels, assignees } = useOverview();
  const [asking, setAsking] = useState<"label" | "assignee">();
  const close = (): void => setAsking(undefined);
  const shared = (field: "status" | "assignee"): string =>
    (sessions.every((session) => session[field] === sessions[0]?.[field]) && sessions[0]?.[field]) || "";
  const archived = sessions.every((session) => session.archived);
  const held = [...new Set(sessions.flatMap((session) => session.labels))];
  return (
    <>
      <Select
        label="Set status"
        value={shared("status")}
        none={shared("status") ? null : "Several"}
        options={statuses.map(({ id, icon, name }) => [id, `${icon} ${name}`] as const)}
        onChange={(status) => status && triage.change(sessions, { status })}
      />
      <button className="button" onClick={() => setAsking("label")}>
        <Tag />
        Labels
      </button>
      <button className="button" onClick={() => setAsking("assignee")}>
        <UserRound />
        Assign
      </button>
      <button className="button" title="Shortcut: !" onClick={() => triage.toggle(sessions, "flagged")}>
        <Flag />
        {sessions.every((session) => session.flagged) ? "Unflag" : "Flag"}
      </button>
      <button className="button" title="Shortcut: e" onClick={() => triage.toggle(sessions, "archived")}>
        {archived ? <ArchiveRestore /> : <Archive />}
        {archived ? "Unarchive" : "Archive"}
      </button>
      <AddToSuite cases={{ sessions: sessions.map((session) => session.id) }} />
      <button className="button danger" title="Shortcut: #" onClick={() => triage.askToDelete(sessions)}>
        <Trash2 />
        Delete
      </button>
      {asking === "label" && (
        <Question
          title="Labels"
          field="Add a label"
          known={labels}
          onClose={close}
          onAnswer={(label) => label && triage.change(sessions, { add_labels: [label] })}
        >
          <div className="row wrap">
            {held.map((label) => (
              <button
                key={label}
                type="button"
                className="chip set"
                aria-label={`Remove ${label}`}
                onClick={() => triage.change(sessions, { remove_labels: [label] })}
              >
                <span className="clip">{label}</span>
                <X />
              </button>
            ))}
          </div>
        </Question>
      )}
      {asking === "assignee" && (
        <Question
          title="Assign"
          field="Assignee, or empty for nobody"
          known={assignees}
          initial={shared("assignee")}
          onClose={close}
          onAnswer={(assignee) => triage.change(sessions, { assignee })}
        />
      )}
    </>
  );
}

interface QuestionProps {
  title: string;
  field: string;
  /** Offered as one types. */
  known?: string[];
  initial?: string;
  onAnswer: (text: string) => void;
  onClose: () => void;
  children?: ReactNode;
}

/** Asks for one line of text. */
export function Question({ title, field, known = [], initial, onAnswer, onClose, children }: QuestionProps): ReactNode {
  const list = useId();
  const answer = (form: FormData): void => {
    onAnswer(String(form.get("text")).trim());
    onClose();
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <form className="stack" action={answer}>
        <label className="field">
          {field}
          <input name="text" list={list} defaultValue={initial} autoComplete="off" />
        </label>
        <datalist id={list}>
          {known.map((text) => (
            <option key={text} value={text} />
          ))}
        </datalist>
        {children}
        <button className="button primary">Save</button>
      </form>
    </Dialog>
  );
}
