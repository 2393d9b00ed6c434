import { useRef } from "react";
import { queryString } from "../../lib/url";
import type { Session } from "./overview";
import { paramsOf, useCount } from "./query";
import { nothing, useStore, useStored } from "./store";
import { targetOf, type Target } from "./useChanges";

export interface Selecting {
  /** Nothing is selected without it. */
  target?: Target;
  has: (session: Session) => boolean;
  set: (sessions: Session[], on: boolean) => void;
  toggle: (session: Session) => void;
  /** Selects from the session that was last toggled. */
  extendTo: (session: Session) => void;
  selectMatching: () => void;
  clear: () => void;
}

/** The selection in the list of a query. */
export function useSelection(rows: Session[], query: string): Selecting {
  const store = useStore();
  const { chosen, all } = useStored("selection");
  const anchor = useRef<string>(undefined);
  const has = (session: Session): boolean =>
    all ? !chosen.has(session.id) && Date.parse(session.start) < all.before : chosen.has(session.id);

  const set: Selecting["set"] = (sessions, on) => {
    const next = new Map(store.state.selection.chosen);
    for (const session of all ? sessions.filter(({ start }) => Date.parse(start) < all.before) : sessions) {
      if (on !== !!all) next.set(session.id, session);
      else next.delete(session.id);
    }
    store.set({ selection: { chosen: next, all } });
  };
  const toggle = (session: Session): void => {
    anchor.current = session.id;
    set([session], !has(session));
  };
  const extendTo = (session: Session): void => {
    const from = rows.findIndex((row) => row.id === anchor.current);
    const to = rows.findIndex((row) => row.id === session.id);
    if (from < 0) toggle(session);
    else set(rows.slice(Math.min(from, to), Math.max(from, to) + 1), true);
  };

  const total = useCount(query);
  const selectMatching = (): void => {
    // Sessions that start from now on are not meant. An agent's clock may be ahead of the browser's.
    const now = rows.reduce((latest, row) => Math.max(latest, Date.parse(row.start) + 1), Date.now());
    const before = Math.min(now, Date.parse(new URLSearchParams(query).get("to") ?? "") || now);
    if (total && rows.length > 0) store.set({ selection: { chosen: new Map(), all: { before, count: total } } });
  };
  const bounded = all && queryString({ ...paramsOf(query), to: new Date(all.before).toISOString() });
  const counted = useCount(bounded ?? query);

  let target: Target | undefined;
  if (all) {
    const count = (counted ?? all.count) - chosen.size;
    // With expect, the server refuses to change more sessions than the page has said.
    if (count > 0) target = { sessions: rows.filter(has), count, matching: { query: bounded, except: [...chosen.keys()], expect: count } };
  } else if (chosen.size > 0) {
    const listed = new Map(rows.map((row) => [row.id, row]));
    target = targetOf(...[...chosen.values()].map((session) => listed.get(session.id) ?? session));
  }
  return {
    target,
    has,
    set,
    toggle,
    extendTo,
    selectMatching,
    clear: () => store.set({ selection: nothing }),
  };
}
