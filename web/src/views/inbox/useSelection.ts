import { useEffect, useEffectEvent, useRef, useState, type MouseEvent } from "react";
import { useKeys } from "../../lib/keys";
import type { Session } from "./overview";

export interface Selection {
  /** Only sessions that the list shows count, so nothing is changed unseen. */
  sessions: Session[];
  has: (session: Session) => boolean;
  /** The selected sessions, or else the one that has the focus. */
  targets: () => Session[];
  setAll: (on: boolean) => void;
  /** Takes the clicks on the table's rows that select. */
  onClick: (event: MouseEvent) => void;
}

const links = (): HTMLElement[] => [...document.querySelectorAll<HTMLElement>("main .row-link")];
const rowOf = (target: EventTarget | null): number =>
  (target as Element | null)?.closest<HTMLTableRowElement>("tbody tr")?.sectionRowIndex ?? -1;

export function useSelection(rows: Session[]): Selection {
  const [ids, setIds] = useState<ReadonlySet<string>>(new Set());
  const anchor = useRef<string>(undefined);
  const has = (session: Session): boolean => ids.has(session.id);
  const sessions = rows.filter(has);
  const select = (some: Session[]): void => setIds(new Set(some.map((session) => session.id)));
  const setAll = (on: boolean): void => select(on ? rows : []);
  const between = (from: number, to: number): Session[] => rows.slice(Math.min(from, to), Math.max(from, to) + 1);

  const toggle = (row: Session | undefined): void => {
    if (!row) return;
    anchor.current = row.id;
    select(has(row) ? sessions.filter((session) => session !== row) : [...sessions, row]);
  };
  const extend = (step: number): void => {
    const from = rowOf(document.activeElement);
    const to = from < 0 ? 0 : Math.max(0, from + step);
    links()[to]?.focus();
    select([...sessions, ...between(Math.max(0, from), to)]);
  };
  useKeys({ x: () => toggle(rows[rowOf(document.activeElement)]), J: () => extend(1), K: () => extend(-1), Escape: () => setAll(false) });

  // When the row with the focus leaves the list, the first row after it that stays takes the focus.
  const focused = useRef<{ element: Element; later: string[] }>(undefined);
  useEffect(() => {
    const remember = ({ target }: FocusEvent): void => {
      const at = rowOf(target);
      focused.current = at < 0 ? undefined : { element: target as Element, later: rows.slice(at).map((row) => row.id) };
    };
    const left = focused.current;
    document.addEventListener("focusin", remember);
    if (left && !left.element.isConnected) {
      const next = rows.findIndex((row) => left.later.includes(row.id));
      links().at(next)?.focus();
    }
    return () => document.removeEventListener("focusin", remember);
  }, [rows]);

  const onChord = useEffectEvent((event: KeyboardEvent) => {
    if ((event.target as Element).closest("input:not([type=checkbox]), textarea, select, dialog")) return;
    if ((event.ctrlKey || event.metaKey) && event.key === "a") setAll(true);
    else if (event.shiftKey && (event.key === "ArrowDown" || event.key === "ArrowUp")) extend(event.key === "ArrowDown" ? 1 : -1);
    else return;
    event.preventDefault();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onChord(event);
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  }, []);

  const onClick = (event: MouseEvent): void => {
    const at = rowOf(event.target);
    const onBox = event.target instanceof HTMLInputElement;
    if (at < 0 || !(onBox || event.shiftKey || event.ctrlKey || event.metaKey)) return;
    if (!onBox) event.preventDefault();
    const from = rows.findIndex((row) => row.id === anchor.current);
    if (event.shiftKey && from >= 0) select([...sessions, ...between(from, at)]);
    else toggle(rows[at]);
  };
  const targets = (): Session[] => (sessions.length > 0 ? sessions : rows.filter((_, i) => i === rowOf(document.activeElement)));
  return { sessions, has, targets, setAll, onClick };
}
