import { useState, useSyncExternalStore } from "react";

const wide = matchMedia("(min-width: 1100px)");

function subscribe(changed: () => void): () => void {
  wide.addEventListener("change", changed);
  return () => wide.removeEventListener("change", changed);
}

export interface Pane {
  /** Whether the window has room for it. */
  fits: boolean;
  on: boolean;
  toggle: () => void;
}

/** Whether a row opens beside the list, or on its own page. The browser remembers the choice. */
export function usePreviewPane(): Pane {
  const fits = useSyncExternalStore(subscribe, () => wide.matches);
  const [wanted, setWanted] = useState(() => localStorage.getItem("preview") !== "off");
  const toggle = (): void => {
    localStorage.setItem("preview", wanted ? "off" : "on");
    setWanted(!wanted);
  };
  return { fits, on: fits && wanted, toggle };
}
