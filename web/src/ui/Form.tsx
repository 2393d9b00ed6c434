import { useQueryClient } from "@tanstack/react-query";
import { useEffectEvent, useLayoutEffect, useRef, type MouseEvent, type ReactNode } from "react";
import type { Schema } from "../api/client";
import { useDraftStore } from "../lib/drafts";
import { Notice } from "./states";

/** What useChange gives. */
export interface Progress {
  isPending: boolean;
  error: Error | null;
}

interface Props {
  /** Tells it from the page's other forms. */
  name: string;
  change?: Progress;
  /** The text of the button that ends the form. Without it, the children have their own. */
  submit?: string;
  className?: string;
  onSubmit: (data: FormData, form: HTMLFormElement) => void;
  children: ReactNode;
}

/** A form that is sent once, shows why it was refused, and keeps what was typed. React's own action would empty it. */
export function Form({ name, change, submit, className = "stack", onSubmit, children }: Props): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  useKeptOverSignIn(name, form);
  // A quick server has answered the first click before the second comes.
  const dropSecondClick = (event: MouseEvent): void => {
    if (event.detail > 1 && (event.target as Element).closest("button")?.type === "submit") event.preventDefault();
  };
  return (
    <form
      ref={form}
      className={className}
      aria-label={name}
      autoComplete="off"
      onClickCapture={dropSecondClick}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        if (!change?.isPending) onSubmit(new FormData(event.currentTarget), event.currentTarget);
      }}
    >
      {children}
      {change?.error && <Notice tone="bad">{change.error.message}</Notice>}
      {/* A disabled button would lose the focus. */}
      {submit && (
        <button className="button primary" aria-disabled={change?.isPending}>
          {submit}
        </button>
      )}
    </form>
  );
}

const fieldsOf = (form: HTMLFormElement): HTMLInputElement[] => [
  ...form.querySelectorAll<HTMLInputElement>("textarea, select, input:not([type=password], [type=file], [data-secret])"),
];

/** The page that signs in replaces all others. A form that it removed is filled in again when it next shows. */
function useKeptOverSignIn(name: string, form: { current: HTMLFormElement | null }): void {
  const client = useQueryClient();
  const store = useDraftStore(`${location.pathname} ${name}`);
  const keep = useEffectEvent((element: HTMLFormElement) => {
    if (client.getQueryData<Schema["Auth"]>(["/api/v1/auth", {}])?.caller) return;
    store.write(JSON.stringify(fieldsOf(element).map(({ name, value, checked }) => ({ name, value, checked }))));
  });
  const restore = useEffectEvent((element: HTMLFormElement) => {
    const kept: Pick<HTMLInputElement, "name" | "value" | "checked">[] = JSON.parse(store.read() || "[]");
    store.write("");
    fieldsOf(element).forEach((field, i) => {
      const was = kept[i];
      if (was?.name !== field.name) return;
      if (!!was.checked !== !!field.checked) field.click();
      // Past React's own setter, so that a field that it controls reports the change.
      Reflect.set(Object.getPrototypeOf(field), "value", was.value, field);
      field.dispatchEvent(new Event("change", { bubbles: true }));
    });
  });
  useLayoutEffect(() => {
    const element = form.current as HTMLFormElement;
    // React hears no events while it commits.
    queueMicrotask(() => restore(element));
    return () => keep(element);
  }, [form]);
}
