import { useSyncExternalStore } from "react";

export type Theme = "light" | "dark";

const system = matchMedia("(prefers-color-scheme: dark)");
const changes = new EventTarget();
const ofSystem = (): Theme => (system.matches ? "dark" : "light");
const current = (): Theme => (localStorage.getItem("theme") as Theme | null) ?? ofSystem();

function apply(): void {
  document.documentElement.dataset.theme = current();
  changes.dispatchEvent(new Event("change"));
}
apply();
system.addEventListener("change", apply);

/** Choosing the system's theme goes back to following the system. */
export function setTheme(theme: Theme): void {
  if (theme === ofSystem()) localStorage.removeItem("theme");
  else localStorage.setItem("theme", theme);
  apply();
}

function subscribe(changed: () => void): () => void {
  changes.addEventListener("change", changed);
  return () => changes.removeEventListener("change", changed);
}

export const useTheme = (): Theme => useSyncExternalStore(subscribe, current);

/** The token for the nth of several things that colour tells apart. */
export const seriesColor = (n: number): string => `var(--series-${n % 8})`;

/** Resolves a CSS colour for a canvas, which knows no tokens. */
export function resolveColor(color: string): string {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = color;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}
