// Pages scroll within themselves, where the browser does not restore the position on Back.
import { useCallback, useLayoutEffect, useRef, type RefCallback, type RefObject } from "react";
import { usePathname, useSearch } from "wouter/use-browser-location";

const positions = new Map<string, number>();
// Whether the page was reached by Back or Forward.
let traversed = false;

addEventListener("popstate", () => (traversed = true));
// The router announces these.
for (const event of ["pushState", "replaceState"]) addEventListener(event, () => (traversed = false));

/** Does something now and whenever an element's content changes, until it is done, the reader takes over, or time is up. */
function whileLoading(element: Element, milliseconds: number, attempt: () => boolean): AbortController {
  const loading = new AbortController();
  const stop = (): void => loading.abort();
  const changes = new MutationObserver(() => attempt() && stop());
  const timer = setTimeout(stop, milliseconds);
  changes.observe(element, { childList: true, subtree: true });
  loading.signal.addEventListener("abort", () => {
    changes.disconnect();
    clearTimeout(timer);
  });
  for (const event of ["wheel", "pointerdown", "keydown"]) addEventListener(event, stop, { signal: loading.signal });
  if (attempt()) stop();
  return loading;
}

/** A ref for an element that scrolls, which Back and Forward return to where it was. Those of one page need names. */
export function useScrollMemory(name = ""): RefCallback<HTMLElement> {
  const key = `${name} ${usePathname()}?${useSearch()}`;
  return useCallback(
    (element) => {
      if (!element) return;
      const top = (traversed ? positions.get(key) : undefined) ?? element.scrollTop;
      const restoring = whileLoading(element, 10_000, () => {
        element.scrollTop = top;
        return element.scrollTop >= top - 1;
      });
      const save = (): unknown => restoring.signal.aborted && positions.set(key, element.scrollTop);
      save();
      element.addEventListener("scroll", save, { passive: true });
      return () => {
        element.removeEventListener("scroll", save);
        restoring.abort();
      };
    },
    [key],
  );
}

const SETTLING_MS = 3000;

/** A ref for what a link leads to. Brings it or its first mark into view, and holds it there while what is above it still loads. */
export function useLandOn(active: boolean): RefObject<HTMLDivElement | null> {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const target = element.current;
    if (!active || !target || traversed) return;
    const settling = whileLoading(target.closest(".page-body") ?? target, SETTLING_MS, () => {
      const mark = [...target.querySelectorAll("mark")].find((one) => !one.closest("summary"));
      (mark ?? target).scrollIntoView({ block: !mark && target.offsetHeight > innerHeight / 2 ? "start" : "center" });
      return false;
    });
    target.focus({ preventScroll: true });
    return () => settling.abort();
  }, [active]);
  return element;
}
