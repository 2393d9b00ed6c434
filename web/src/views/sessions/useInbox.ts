import { useEffectEvent, useLayoutEffect, type MouseEvent } from "react";
import { LIVE, useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { useKeys } from "../../lib/keys";
import { navigate, sessionHref } from "../../lib/url";
import { edited, editedRows, stays, type Change } from "../inbox/edits";
import { idsOf, type Session } from "../inbox/overview";
import { useStore, useStored } from "../inbox/store";
import { targetOf, type Target } from "../inbox/useChanges";
import { beside, cursorAt } from "../inbox/useRows";
import { useSelection, type Selecting } from "../inbox/useSelection";
import { useTriage, type Triage } from "../inbox/useTriage";
import type { Pane } from "./usePreviewPane";

export interface Inbox {
  /** The session under the cursor. */
  current?: Session;
  previewed?: Session;
  previous?: Session;
  next?: Session;
  selection: Selecting;
  triage: Triage;
  /** Puts the cursor on a session. */
  point: (session: Session) => void;
  /** Also previews it. */
  show: (session?: Session) => void;
  closePreview: () => void;
  onRowClick: (session: Session, event: MouseEvent) => void;
}

/** The cursor, the selection and the keys of a list of sessions. */
export function useInbox(rows: Session[], query: string, pane: Pane): Inbox {
  const store = useStore();
  const cursor = useStored("cursor");
  const previewing = useStored("previewing") && pane.on;
  const mayWrite = useCan("write");
  const selection = useSelection(rows, query);
  const listed = rows.find((row) => row.id === cursor?.session.id);
  const unlisted = useUnlisted(previewing && !listed ? cursor?.session : undefined);
  const current = listed ?? unlisted;
  const previous = cursor && rows[beside(rows, cursor, -1)];
  const next = rows[beside(rows, cursor, 1)];

  const point = (session?: Session): void => store.set({ cursor: session && cursorAt(rows, session) });
  const show = (session?: Session): void => session && store.set({ cursor: cursorAt(rows, session), previewing: true });
  const open = (session?: Session): void => session && navigate(sessionHref(session.name));
  const closePreview = (): void => store.set({ previewing: false });

  // The session may have been closed or deleted on its own page.
  const onReturn = useEffectEvent(() => cursor && !listed && point(next ?? previous));
  useLayoutEffect(() => void onReturn(), []);

  /** Moves the cursor off some sessions: to the first other row below it, or else above. */
  const passOver = (ids: Set<string>): void => {
    if (!cursor || !ids.has(cursor.session.id)) return;
    const at = beside(rows, cursor, 1);
    const isOther = (row: Session): boolean => !ids.has(row.id);
    point(rows.slice(at).find(isOther) ?? rows.slice(0, at).findLast(isOther));
  };
  const onChanged = (target: Target, change: Change): void => {
    const filters = new URLSearchParams(query);
    const now = target.sessions.map((session) => edited(session, store.state.edits));
    const leaving = now.filter((session) => !stays(session, filters));
    const isFinished = change.status === "done" || change.archived;
    const isLast = !next && leaving.length === 0;
    if (!isLast) passOver(idsOf(isFinished ? now : leaving));
    if (target.matching) selection.clear();
  };
  const triage = useTriage({
    target: selection.target ?? (current && targetOf(current)),
    rows,
    onChanged,
    onUndone: ({ returning }) => {
      const [first] = returning?.query === query ? returning.rows : [];
      if (first) store.set({ cursor: cursorAt(editedRows(rows, query, store.state.edits), first[1]) });
    },
    onDeleted: (target) => {
      passOver(idsOf(target.sessions));
      if (target.matching) selection.clear();
    },
  });

  const extend = (to?: Session): void => {
    selection.set(
      [listed, to].filter((row) => row !== undefined),
      true,
    );
    if (to) point(to);
  };
  // The arrows and Enter keep their meaning in the preview and on the other controls.
  const inList = (act: () => void) => (event: KeyboardEvent) =>
    (event.target as Element).matches("body, main, .session-table, .session-table tbody :is(.row-link, input)") && act();
  const escape = (): void => (selection.target ? selection.clear() : closePreview());
  useKeys(
    {
      j: () => show(next),
      k: () => show(cursor ? previous : next),
      ArrowDown: inList(() => show(next)),
      ArrowUp: inList(() => show(previous)),
      Enter: (event) => !(event.target instanceof HTMLAnchorElement) && inList(() => open(current))(event),
      o: () => open(current),
      Escape: escape,
      ...(pane.fits && { p: pane.toggle }),
      ...(mayWrite && {
        x: () => listed && selection.toggle(listed),
        J: () => extend(next),
        K: () => extend(previous),
        "Shift+ArrowDown": inList(() => extend(next)),
        "Shift+ArrowUp": inList(() => extend(previous)),
        "Mod+a": (event) => !(event.target as Element).closest(".preview") && selection.set(rows, true),
        "*": selection.selectMatching,
      }),
    },
    { first: true },
  );

  const onRowClick: Inbox["onRowClick"] = (session, event) => {
    const clicked = event.target as Element;
    const onBox = clicked.closest(".pick");
    const selects = mayWrite && (onBox || event.shiftKey || event.ctrlKey || event.metaKey);
    point(session);
    if (selects) {
      if (!onBox) event.preventDefault();
      if (event.shiftKey) selection.extendTo(session);
      else selection.toggle(session);
    } else if (pane.on && event.detail === 1 && clicked.closest(".row-link") && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      show(session);
    }
  };
  return { current, previewed: previewing ? current : undefined, previous, next, selection, triage, point, show, closePreview, onRowClick };
}

/** A session that someone else took out of the list stays for as long as it is previewed, unless they deleted it. */
function useUnlisted(last?: Session): Session | undefined {
  const edits = useStored("edits");
  const { data, isError } = useGet("/api/v1/sessions/{id}", { path: { id: last?.name ?? "" } }, { enabled: !!last, every: LIVE });
  const session = isError ? data : (data ?? last);
  return session && edited(session, edits);
}
