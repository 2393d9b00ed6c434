// What the inbox remembers while one is on other pages of a workspace.
import { useQueryClient, type QueryClient } from "@tanstack/react-query";
import type { VirtualItem } from "@tanstack/react-virtual";
import { useSyncExternalStore } from "react";
import type { Edit } from "./edits";
import type { Session } from "./overview";

/** The session that the keys act on. */
export interface Cursor {
  session: Session;
  /** The ids of the rows after it, which keep its place once it has left the list. */
  later: string[];
}

export interface Selection {
  /** As they were when they were chosen, since new sessions may push them out of the loaded pages. */
  chosen: ReadonlyMap<string, Session>;
  /** With this, all that match and started before a time are selected, except for the chosen ones. */
  all?: { before: number; count: number };
}

export const nothing: Selection = { chosen: new Map() };

/** A change that can be taken back. */
export interface Undoable {
  /** The API's id of it. There is none if it failed. */
  id: Promise<string | undefined>;
  edit: Edit;
}

interface State {
  /** The list that was last shown: its query for the API, and the parameters of its page. */
  list?: { query: string; search: string };
  scroll?: { offset: number; rows: VirtualItem[] };
  cursor?: Cursor;
  previewing?: boolean;
  selection: Selection;
  /** Changes that are shown before the server's answers have them. */
  edits: Edit[];
  undoable: Undoable[];
  message?: string;
  failure?: string;
}

export class InboxStore {
  state: State = { selection: nothing, edits: [], undoable: [] };
  /** The end of the line of requests. */
  queue: Promise<unknown> = Promise.resolve();
  private readonly listeners = new Set<() => void>();

  set(changes: Partial<State>): void {
    this.state = { ...this.state, ...changes };
    for (const listener of this.listeners) listener();
  }

  /** Keeps the selection true to a change: each of its sessions becomes what now gives, and goes if that is nothing. */
  reselect(now: (session: Session) => Session | undefined): void {
    const { chosen, all } = this.state.selection;
    const kept = [...chosen.values()].flatMap((session) => now(session) ?? []);
    this.set({ selection: { chosen: new Map(kept.map((session) => [session.id, session])), all } });
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };
}

// Each workspace has a query client of its own.
const stores = new WeakMap<QueryClient, InboxStore>();

export function useStore(): InboxStore {
  const client = useQueryClient();
  if (!stores.has(client)) stores.set(client, new InboxStore());
  return stores.get(client) as InboxStore;
}

export function useStored<K extends keyof State>(key: K): State[K] {
  const store = useStore();
  return useSyncExternalStore(store.subscribe, () => store.state[key]);
}
