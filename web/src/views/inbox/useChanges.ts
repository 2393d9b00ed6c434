import { useQueryClient, type QueryFilters } from "@tanstack/react-query";
import { api, ApiError, body, type Schema } from "../../api/client";
import { count } from "../../lib/format";
import { currentWorkspace } from "../../lib/url";
import { edited, marksOf, predict, stays, type Change, type Edit } from "./edits";
import { useOverview, type Session } from "./overview";
import { useStore } from "./store";

/** The sessions that a change is for. */
export interface Target {
  /** Those of them that have loaded. */
  sessions: Session[];
  count: number;
  /** Set if they are all that match. */
  matching?: Pick<Schema["Batch"], "query" | "except" | "expect">;
}

export const targetOf = (...sessions: Session[]): Target => ({ sessions, count: sessions.length });
export const batchOf = ({ sessions, matching }: Target): Schema["Batch"] => matching ?? { ids: sessions.map((session) => session.id) };
export const sessionCount = (n: number): string => `${count(n)} ${n === 1 ? "session" : "sessions"}`;

const affected = ["/api/v1/sessions", "/api/v1/sessions/count", "/api/v1/sessions/totals", "/api/v1/sessions/{id}", "/api/v1/inbox"];

interface Changes {
  /** The rows are those of the list, to which an undo returns the sessions. */
  change: (target: Target, change: Change, rows: Session[]) => void;
  /** Gives what it takes back. */
  undo: () => Edit | undefined;
}

/** Shows each change at once, and sends them one by one in the order in which they were made. */
export function useChanges(): Changes {
  const client = useQueryClient();
  const store = useStore();
  const { statuses } = useOverview();
  // A request may leave after the page has gone on to another workspace.
  const headers = { "Synapsee-Workspace": encodeURIComponent(currentWorkspace()) };
  const forget = (some: Edit[]): void => store.set({ edits: store.state.edits.filter((edit) => !some.includes(edit)) });

  async function refresh(): Promise<void> {
    const answered = store.state.edits;
    const queue = store.queue;
    const filter: QueryFilters = { predicate: ({ queryKey }) => affected.includes(queryKey[0] as string) };
    // Invalidating leaves a first read to finish, whose answer may be from before the change.
    await client.cancelQueries(filter);
    await client.invalidateQueries(filter);
    if (store.queue === queue) forget(answered);
  }

  function enqueue<T>(edit: Edit, send: () => Promise<T>, onError: (error: Error) => void): Promise<T | undefined> {
    const warn = (event: Event): void => event.preventDefault();
    addEventListener("beforeunload", warn);
    const sent = store.queue.then(send).catch((error: Error) => {
      forget([edit]);
      onError(error);
      return undefined;
    });
    store.queue = sent;
    store.set({ edits: [...store.state.edits, edit] });
    const filters = new URLSearchParams(store.state.list?.query);
    store.reselect((session) => {
      const now = edited(session, [edit]);
      return now === session || stays(now, filters) ? now : undefined;
    });
    void sent.then(() => {
      removeEventListener("beforeunload", warn);
      if (store.queue === sent) void refresh();
    });
    return sent;
  }

  const change: Changes["change"] = (target, fields, rows) => {
    const before = new Map(target.sessions.map((session) => [session.id, marksOf(session)]));
    const after = new Map(target.sessions.map((session) => [session.id, predict(session, fields, statuses)]));
    const returning = { query: store.state.list?.query ?? "", rows: [...rows.entries()].filter(([, row]) => before.has(row.id)) };
    const send = async (): Promise<string | undefined> => {
      const { changed, undo } = await body(api.POST("/api/v1/sessions/batch", { headers, body: { ...batchOf(target), ...fields } }));
      if (store.state.undoable.at(-1) === undoable) store.set({ message: `${describe(fields, statuses)}: ${sessionCount(changed)}` });
      return undo;
    };
    const id = enqueue({ marks: after }, send, (error) => {
      const rest = store.state.undoable.filter((other) => other !== undoable);
      store.set({ undoable: rest, message: undefined, failure: `The change was not saved. ${error.message}` });
    });
    const undoable = { id, edit: { marks: before, returning } };
    const message = target.matching ? "Changing all that match…" : `${describe(fields, statuses)}: ${sessionCount(before.size)}`;
    store.set({ undoable: [...store.state.undoable, undoable], message });
  };

  const undo: Changes["undo"] = () => {
    const last = store.state.undoable.at(-1);
    if (!last) return undefined;
    const send = async (): Promise<void> => {
      const id = await last.id;
      if (!id) return;
      const { restored } = await body(api.POST("/api/v1/inbox/undo", { headers, body: { undo: id } }));
      if (store.queue !== sent) return;
      store.set({ message: restored > 0 ? `Restored ${sessionCount(restored)}` : "Nothing to restore: it was changed again since" });
    };
    const sent = enqueue(last.edit, send, (error) => {
      const again = error instanceof ApiError && error.status === 404 ? [] : [last];
      store.set({ undoable: [...store.state.undoable, ...again], message: undefined, failure: `It was not undone. ${error.message}` });
    });
    store.set({ undoable: store.state.undoable.slice(0, -1), message: "Undoing…" });
    return last.edit;
  };
  return { change, undo };
}

function describe({ status, add_labels, remove_labels, flagged, archived, assignee }: Change, statuses: Schema["ThreadStatus"][]): string {
  if (status) return statuses.find(({ id }) => id === status)?.name ?? status;
  if (add_labels) return `Labelled “${add_labels.join(", ")}”`;
  if (remove_labels) return `Removed “${remove_labels.join(", ")}”`;
  if (assignee !== undefined) return assignee ? `Assigned to ${assignee}` : "Unassigned";
  if (flagged !== undefined) return flagged ? "Flagged" : "Unflagged";
  return archived ? "Archived" : "Unarchived";
}
