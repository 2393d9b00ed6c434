import { useEffect, useEffectEvent } from "react";

const SEQUENCE_MS = 1500;

const isTyping = (event: KeyboardEvent): boolean => !!(event.target as Element).closest("input:not([type=checkbox]), textarea, select");

// One listener names each press for all bindings, so that the "s" of "g s" is never also an "s".
let pressed = "";
let pressedG = -Infinity;
document.addEventListener(
  "keydown",
  (event) => {
    if (event.key === "Shift") return;
    const prefix = event.timeStamp - pressedG < SEQUENCE_MS ? "g " : "";
    const shift = event.shiftKey && event.key?.length > 1 ? "Shift+" : "";
    pressed = event.ctrlKey || event.metaKey ? `Mod+${event.key}` : prefix + shift + event.key;
    pressedG = pressed === "g" && !isTyping(event) ? event.timeStamp : -Infinity;
  },
  true,
);

/**
 * Binds keys such as "d", "Shift+ArrowUp", "g s" or "Mod+k", where Mod is Ctrl or ⌘. None acts behind a dialog, and only a chord that
 * does not edit text acts while one types. An action that gives false leaves the key to others. With first, these
 * come before other bindings of the same keys.
 */
export function useKeys(bindings: Record<string, (event: KeyboardEvent) => unknown>, { first = false } = {}): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const action = bindings[pressed];
    if (!action || event.defaultPrevented || event.altKey || document.querySelector("dialog[open]")) return;
    if (isTyping(event) && !/^Mod\+[^acvxyz]$/.test(pressed)) return;
    if (action(event) !== false) event.preventDefault();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    const place = first ? document.documentElement : (document as GlobalEventHandlers);
    place.addEventListener("keydown", listener);
    return () => place.removeEventListener("keydown", listener);
  }, [first]);
}

/** Moves the focus among the links that stand for a list's rows. It gives false where there are none. */
export function focusRow(step: number): boolean {
  const rows = [...document.querySelectorAll<HTMLElement>("main .row-link")];
  const at = rows.indexOf(document.activeElement as HTMLElement);
  rows[at < 0 ? 0 : at + step]?.focus();
  return rows.length > 0;
}
