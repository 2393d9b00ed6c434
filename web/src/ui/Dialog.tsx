import { X } from "lucide-react";
import { useLayoutEffect, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { IconButton } from "./controls";
import { Form, type Progress } from "./Form";

const FOCUSABLE = ":is(a[href], button, input, select, textarea, summary, [tabindex='0']):not(:disabled)";

interface Props {
  title: string;
  onClose: () => void;
  children?: ReactNode;
}

/** A modal dialog, open for as long as it is rendered. It holds the focus, and then gives it back. */
export function Dialog({ title, className, onClose, children }: Props & { className?: string }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  // Read while rendering, before a field in the dialog can take the focus.
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  useLayoutEffect(() => {
    const element = dialog.current as HTMLDialogElement;
    element.showModal();
    element.querySelector<HTMLElement>("[data-autofocus], input:enabled, textarea:enabled")?.focus();
    // The control that has the focus may be removed or disabled.
    const watcher = new MutationObserver(() => {
      if (document.activeElement?.matches("body, :disabled")) element.focus();
    });
    watcher.observe(element, { subtree: true, childList: true, attributeFilter: ["disabled"] });
    return () => {
      watcher.disconnect();
      element.close();
      queueMicrotask(() => {
        if (document.activeElement !== document.body) return;
        (opener?.isConnected && opener !== document.body ? opener : document.querySelector("main"))?.focus();
      });
    };
  }, [opener]);
  return (
    // A close event comes late: it may be that of a dialog within this one, or this one may be open again.
    <dialog
      ref={dialog}
      className={className}
      aria-label={title}
      tabIndex={-1}
      onKeyDown={keepTabWithin}
      onClose={({ target }) => target === dialog.current && !dialog.current?.open && onClose()}
    >
      <div className="stack">
        <div className="row">
          <h2 className="wrap">{title}</h2>
          <IconButton icon={X} label="Close" onClick={onClose} />
        </div>
        {children}
      </div>
    </dialog>
  );
}

function keepTabWithin(event: KeyboardEvent<HTMLDialogElement>): void {
  if (event.key !== "Tab" || event.defaultPrevented) return;
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>(FOCUSABLE)];
  if (event.shiftKey) stops.reverse();
  if (event.target !== stops.at(-1) && event.target !== event.currentTarget) return;
  event.preventDefault();
  stops[0]?.focus();
}

interface ConfirmProps extends Props {
  /** The text of the button that does it. */
  action: string;
  change: Progress;
  onConfirm: () => void;
}

/** Asks before what cannot be undone. The focus starts on Cancel. Close it once the change has succeeded. */
export function Confirm({ title, action, change, onConfirm, onClose, children }: ConfirmProps): ReactNode {
  return (
    <Dialog title={title} onClose={onClose}>
      {children}
      <Form name={action} change={change} onSubmit={onConfirm}>
        <div className="row">
          <button type="button" className="button push" data-autofocus onClick={onClose}>
            Cancel
          </button>
          <button className="button danger" aria-disabled={change.isPending}>
            {action}
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
