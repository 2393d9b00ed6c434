import { Check, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { api, type Schema } from "../../api/client";
import { useChange, useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { IconButton, Select } from "../../ui/controls";
import { Dialog } from "../../ui/Dialog";
import { Notice } from "../../ui/states";
import { StatusMark } from "./marks";
import { freeId, useOverview } from "./overview";

const quietTimes = [
  ["0", "never close"],
  ["1", "1 hour"],
  ["8", "8 hours"],
  ["24", "1 day"],
  ["168", "1 week"],
] as const;

export function InboxSettings({ onClose }: { onClose: () => void }): ReactNode {
  const { statuses, views } = useOverview();
  const hours = useGet("/api/v1/settings", {}).data?.close_clean_after_hours;
  const isAdmin = useCan("admin");
  const change = useChange((call: () => Promise<unknown>) => call());
  const saveStatus = (id: string | undefined, form: FormData): void => {
    const style = Object.fromEntries(form) as unknown as Schema["StatusStyle"];
    change.mutate(() =>
      api.PUT("/api/v1/inbox/statuses/{id}", { params: { path: { id: id ?? freeId(style.name, statuses) } }, body: style }),
    );
  };
  const deleteStatus = ({ id, name, category }: Schema["ThreadStatus"]): void => {
    if (confirm(`Delete the status ${name}? Its sessions become ${category === "open" ? "To do" : "Done"}.`)) {
      change.mutate(() => api.DELETE("/api/v1/inbox/statuses/{id}", { params: { path: { id } } }));
    }
  };
  const deleteView = ({ id, name }: Schema["SavedView"]): void => {
    if (confirm(`Delete the view ${name} for everyone?`))
      change.mutate(() => api.DELETE("/api/v1/inbox/views/{id}", { params: { path: { id } } }));
  };
  return (
    <Dialog title="Inbox settings" onClose={onClose}>
      {change.error && <Notice tone="bad">{change.error.message}</Notice>}
      <section className="stack tight" aria-label="Statuses">
        <h3>Statuses</h3>
        {statuses.map((status) =>
          status.built_in ? (
            <div key={status.id} className="row">
              <StatusMark id={status.id} statuses={statuses} />
              <span className="push muted small">{status.category}</span>
            </div>
          ) : (
            <StatusForm key={JSON.stringify(status)} status={status} onSave={(form) => saveStatus(status.id, form)}>
              <IconButton icon={Check} label={`Save ${status.name}`} type="submit" />
              <IconButton icon={Trash2} label={`Delete ${status.name}`} onClick={() => deleteStatus(status)} />
            </StatusForm>
          ),
        )}
        <StatusForm onSave={(form) => saveStatus(undefined, form)}>
          <button className="button">
            <Plus />
            Add
          </button>
        </StatusForm>
      </section>
      <section className="stack tight" aria-label="Saved views">
        <h3>Saved views</h3>
        {views.length === 0 && <p className="muted">None yet. Set some filters, then choose Save view.</p>}
        {views.map((view) => (
          <div key={view.id} className="row">
            <span className="clip">{view.name}</span>
            <code className="clip muted push">{view.query}</code>
            <IconButton icon={Trash2} label={`Delete ${view.name}`} onClick={() => deleteView(view)} />
          </div>
        ))}
      </section>
      <section className="stack tight" aria-label="Closing">
        <h3>Close clean sessions</h3>
        <p className="muted">
          A quiet session becomes Done if its analysis found nothing above low severity, and nobody has taken it up.
          {!isAdmin && " An admin can change this."}
        </p>
        <fieldset className="plain" disabled={!isAdmin}>
          <Select
            label="Quiet time"
            none={null}
            value={String(hours ?? 0)}
            options={quietTimes}
            onChange={(chosen) => change.mutate(() => api.PATCH("/api/v1/settings", { body: { close_clean_after_hours: Number(chosen) } }))}
          />
        </fieldset>
      </section>
    </Dialog>
  );
}

function StatusForm({
  status,
  onSave,
  children,
}: {
  status?: Schema["ThreadStatus"];
  onSave: (form: FormData) => void;
  children: ReactNode;
}): ReactNode {
  return (
    <form className="row status-form" aria-label={status?.name ?? "New status"} action={onSave}>
      <input name="name" aria-label="Name" placeholder="New status" defaultValue={status?.name} maxLength={60} required />
      <input name="icon" aria-label="Icon" title="A symbol or an emoji" defaultValue={status?.icon ?? "●"} maxLength={16} required />
      <input name="color" aria-label="Colour" type="color" defaultValue={status?.color ?? "#7c5cd6"} />
      <select name="category" aria-label="Category" defaultValue={status?.category}>
        <option>open</option>
        <option>closed</option>
      </select>
      {children}
    </form>
  );
}
