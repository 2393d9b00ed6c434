import type { ReactNode } from "react";
import { api, type Schema } from "../../api/client";
import { useChange } from "../../api/hooks";
import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";

export type Mark = Schema["NewMark"]["status"];

export const verbs: Record<Mark, string> = { acknowledged: "Acknowledge", dismissed: "Dismiss", open: "Reopen", fixed: "Mark fixed" };

export function Marking({ id, service, status, onClose }: { id: string; service: string; status: Mark; onClose: () => void }): ReactNode {
  const mark = useChange((form: FormData) => {
    const body = { status, note: String(form.get("note")), build: String(form.get("build") ?? "").trim() };
    return api.PATCH("/api/v1/problems/{id}", { params: { path: { id }, query: { service } }, body }).then(onClose);
  });
  return (
    <Dialog title={verbs[status]} onClose={onClose}>
      <Form name={verbs[status]} change={mark} submit="Save" onSubmit={(form) => mark.mutate(form)}>
        <label className="field">
          Note
          <input name="note" autoComplete="off" />
        </label>
        {status === "fixed" && (
          <label className="field">
            Build with the fix
            <input name="build" autoComplete="off" />
            <span className="muted small">
              Needed only if it keeps the name of a build that had the problem. Later runs verify the fix.
            </span>
          </label>
        )}
      </Form>
    </Dialog>
  );
}
