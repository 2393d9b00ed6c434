import { createContext, use, useState } from "react";

/** Names a part of a page whose folds stay as the reader left them, for when they come back. */
export const KeptScope = createContext("");

const kept = new Map<string, unknown>();

/** State that outlasts its component within a KeptScope, until the page is loaded again. */
export function useKept<T>(name: string, initial: T): [T, (value: T) => void] {
  const scope = use(KeptScope);
  const key = `${scope} ${name}`;
  const [value, setValue] = useState(kept.get(key) as T | undefined);
  const set = (next: T): void => {
    if (scope) kept.set(key, next);
    setValue(next);
  };
  return [value ?? initial, set];
}
