import { Check, Plus, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api, body, type Schema } from "../../api/client";
import { useChange, useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { IconButton, Select } from "../../ui/controls";
import { Confirm, Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { Notice } from "../../ui/states";
import { StatusIcon } from "./marks";
import { freeId, useOverview } from "./overview";

type Status = Schema["ThreadStatus"];
type View = Schema["SavedView"];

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
  const [doomed, setDoomed] = useState<Status | View>();
  const saveHours = useChange((close_clean_after_hours: number) => api.PATCH("/api/v1/settings", { body: { close_clean_after_hours } }));
  return (
    <Dialog title="Inbox settings" onClose={onClose}>
      <section className="stack tight" aria-label="Statuses">
        <h3>Statuses</h3>
        {statuses.map((status) =>
          status.built_in ? (
            <div key={status.id} className="row">
              <StatusIcon of={status} />
              {status.name}
              <span className="push muted small">{status.category}</span>
            </div>
          ) : (
            <StatusForm key={JSON.stringify(status)} status={status}>
              <IconButton icon={Check} label={`Save ${status.name}`} type="submit" />
              <IconButton icon={Trash2} label={`Delete ${status.name}`} onClick={() => setDoomed(status)} />
            </StatusForm>
          ),
        )}
        <StatusForm>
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
            <code className="clip muted push">{[...new URLSearchParams(view.query)].map((pair) => pair.join("=")).join(" ")}</code>
            <IconButton icon={Trash2} label={`Delete ${view.name}`} onClick={() => setDoomed(view)} />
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
            onChange={(chosen) => saveHours.mutate(Number(chosen))}
          />
        </fieldset>
        {saveHours.error && <Notice tone="bad">{saveHours.error.message}</Notice>}
      </section>
      {doomed && <Deletion of={doomed} onClose={() => setDoomed(undefined)} />}
    </Dialog>
  );
}

function Deletion({ of, onClose }: { of: Status | View; onClose: () => void }): ReactNode {
  const isView = "query" in of;
  const route = isView ? "/api/v1/inbox/views/{id}" : "/api/v1/inbox/statuses/{id}";
  const remove = useChange(() => api.DELETE(route, { params: { path: { id: of.id } } }).then(onClose));
  const following = useOverview().views.filter((view) => new URLSearchParams(view.query).getAll("status").includes(of.id));
  const successor = !isView && of.category === "open" ? "To do" : "Done";
  return (
    <Confirm
      title={`Delete the ${isView ? "view" : "status"} ${of.name}?`}
      action="Delete"
      change={remove}
      onConfirm={() => remove.mutate()}
      onClose={onClose}
    >
      <p>{isView ? "It goes for everyone in the workspace." : `Its sessions become ${successor}.`}</p>
      {!isView && following.length > 0 && (
        <p>
          These views will show {successor} in its place: {following.map((view) => view.name).join(", ")}.
        </p>
      )}
    </Confirm>
  );
}

function StatusForm({ status, children }: { status?: Status; children: ReactNode }): ReactNode {
  const save = useChange(async (style: Schema["StatusStyle"]) => {
    // Read now, since someone else may just have taken the id.
    const id = status?.id ?? freeId(style.name, (await body(api.GET("/api/v1/inbox"))).statuses);
    await api.PUT("/api/v1/inbox/statuses/{id}", { params: { path: { id } }, body: style });
  });
  const submit = (data: FormData, form: HTMLFormElement): void =>
    save.mutate(Object.fromEntries(data) as Schema["StatusStyle"], { onSuccess: () => status ?? form.reset() });
  return (
    <Form className="row wrap status-form" name={status?.name ?? "New status"} change={save} onSubmit={submit}>
      <input name="name" aria-label="Name" placeholder="New status" defaultValue={status?.name} maxLength={60} required />
      <input name="icon" aria-label="Icon" title="A symbol or an emoji" defaultValue={status?.icon ?? "●"} maxLength={16} required />
      <input name="color" aria-label="Colour" type="color" defaultValue={status?.color ?? "#7c5cd6"} />
      <select name="category" aria-label="Category" defaultValue={status?.category}>
        <option>open</option>
        <option>closed</option>
      </select>
      {children}
    </Form>
  );
}
