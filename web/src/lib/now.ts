import { useSyncExternalStore } from "react";

const TICK = 5000;
const ticks = new EventTarget();
setInterval(() => ticks.dispatchEvent(new Event("tick")), TICK);

function subscribe(changed: () => void): () => void {
  ticks.addEventListener("tick", changed);
  return () => ticks.removeEventListener("tick", changed);
}

/** The time, to a few seconds. */
export function useNow(): number {
  return useSyncExternalStore(subscribe, () => Math.ceil(Date.now() / TICK) * TICK);
}
