import type { ReactNode } from "react";
import { api, type Schema } from "../../api/client";
import { useChange, useGet } from "../../api/hooks";
import { Card } from "../../ui/Page";
import { Loaded, Notice } from "../../ui/states";

const fields = [
  ["event_retention_days", "Days to keep the events of an idle session"],
  ["record_retention_days", "Days to keep records and their evidence"],
] as const;

export function Retention(): ReactNode {
  const save = useChange((body: Schema["Settings"]) => api.PATCH("/api/v1/settings", { body }));
  return (
    <Card title="Retention">
      <Loaded query={useGet("/api/v1/settings", {})}>
        {(settings) => (
          <form
            className="stack form"
            action={(form) => save.mutate(Object.fromEntries(fields.map(([name]) => [name, Number(form.get(name))])))}
          >
            {fields.map(([name, label]) => (
              <label key={name} className="field">
                {label}
                <input key={settings[name]} name={name} type="number" min={0} required defaultValue={settings[name] ?? 0} />
              </label>
            ))}
            <p className="muted">0 keeps them. What has expired cannot be brought back.</p>
            {save.error && <Notice tone="bad">{save.error.message}</Notice>}
            <div className="row">
              <button className="button primary" disabled={save.isPending}>
                Save
              </button>
              <span className="good" role="status">
                {save.isSuccess && "Saved"}
              </span>
            </div>
          </form>
        )}
      </Loaded>
    </Card>
  );
}
