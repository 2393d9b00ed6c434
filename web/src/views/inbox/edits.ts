// How a change will look, so that it shows at once. The server's next answer has the last word.
import type { Schema } from "../../api/client";
import type { Session } from "./overview";

export type Change = Pick<Schema["Batch"], "status" | "add_labels" | "remove_labels" | "flagged" | "archived" | "assignee">;
type Marks = Pick<Session, "status" | "labels" | "flagged" | "archived" | "assignee">;

export interface Edit {
  /** By the session's id. */
  marks: ReadonlyMap<string, Marks>;
  /** Rows that a list may have dropped already, each with its place. */
  returning?: { query: string; rows: [number, Session][] };
}

export const marksOf = ({ status, labels, flagged, archived, assignee }: Session): Marks => ({
  status,
  labels,
  flagged,
  archived,
  assignee,
});

export function predict(session: Session, change: Change, statuses: Schema["ThreadStatus"][]): Marks {
  const isClosed = (id: string): boolean => id === "done" || statuses.some((status) => status.id === id && status.category === "closed");
  const status = change.status ?? (change.archived === false && isClosed(session.status) ? "todo" : session.status);
  const labels = new Set([...session.labels, ...(change.add_labels ?? [])]);
  return {
    status,
    labels: [...labels].filter((label) => !change.remove_labels?.includes(label)).sort(),
    flagged: change.flagged ?? session.flagged,
    archived: isClosed(status) || (change.archived ?? (session.archived && !isClosed(session.status))),
    assignee: change.assignee ?? session.assignee,
  };
}

export function edited<S extends Session>(session: S, edits: Edit[]): S {
  const marks = edits.findLast((edit) => edit.marks.has(session.id))?.marks.get(session.id);
  return marks ? { ...session, ...marks } : session;
}

/** Whether a session still meets those filters of a query that a change can affect. */
export function stays(session: Marks, query: URLSearchParams): boolean {
  const meets = (name: string, value: unknown): boolean => !query.has(name) || query.getAll(name).includes(String(value));
  return (
    meets("state", session.archived ? "closed" : "open") &&
    meets("status", session.status) &&
    meets("flagged", session.flagged) &&
    meets("assignee", session.assignee) &&
    meets("assigned", session.assignee !== "") &&
    query.getAll("label").every((label) => session.labels.includes(label))
  );
}

/** The rows of a query's list, with the edits made. */
export function editedRows(fetched: Session[], query: string, edits: Edit[]): Session[] {
  const filters = new URLSearchParams(query);
  // A session whose figures grow can come on two pages of a sorted list.
  const known = new Map(fetched.map((session) => [session.id, session]));
  const rows = [...known.values()];
  for (const { returning } of edits) {
    for (const [at, session] of returning?.query === query ? returning.rows : []) {
      if (!known.has(session.id)) rows.splice(at, 0, session);
      known.set(session.id, session);
    }
  }
  return rows.flatMap((session) => {
    const now = edited(session, edits);
    return now === session || stays(now, filters) ? now : [];
  });
}
