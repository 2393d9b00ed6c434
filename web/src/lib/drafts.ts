// What someone has typed and not sent yet. It stays in this browser, apart for each workspace and person, until they sign out.
import { useState } from "react";
import { useAuth } from "../app/auth";

const PREFIX = "draft ";

export interface DraftStore {
  read: () => string;
  /** The empty text removes the draft. */
  write: (text: string) => void;
}

export function useDraftStore(name: string): DraftStore {
  const caller = useAuth()?.caller; // none on the page that signs in
  const key = PREFIX + JSON.stringify([caller?.workspace, caller?.name, name]);
  return {
    read: () => attempt(() => localStorage.getItem(key)) ?? "",
    write: (text) => attempt(() => (text ? localStorage.setItem(key, text) : localStorage.removeItem(key))),
  };
}

/** A text as state that outlasts the page, unless another is given to start with. Give the component a key if the name can change. */
export function useDraft(name: string, given = ""): [string, (text: string) => void] {
  const store = useDraftStore(name);
  const [text, setText] = useState(() => given || store.read());
  const set = (next: string): void => {
    store.write(next);
    setText(next);
  };
  return [text, set];
}

export function forgetDrafts(): void {
  attempt(() => Object.keys(localStorage).forEach((key) => key.startsWith(PREFIX) && localStorage.removeItem(key)));
}

/** The storage may be full or forbidden, and typing must go on. */
function attempt<T>(access: () => T): T | undefined {
  try {
    return access();
  } catch {
    return undefined;
  }
}
