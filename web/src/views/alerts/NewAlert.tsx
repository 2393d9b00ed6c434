import type { ReactNode } from "react";
import { api, body, type Schema } from "../../api/client";
import { useChange } from "../../api/hooks";
import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { Code } from "../../ui/text";

const thresholds = {
  spend_usd: "A session has cost (US dollars)",
  tokens: "A session has used (tokens)",
  failures: "A session has failed (times)",
  silent_minutes: "A service is silent for (minutes)",
};

function read(data: FormData): Schema["NewAlert"] {
  const given = [...data].filter(([, value]) => value !== "");
  return {
    ...Object.fromEntries(given.map(([name, value]) => [name, name in thresholds ? Number(value) : value])),
    dashboard_url: location.origin,
  } as Schema["NewAlert"];
}

export function NewAlert({ onClose }: { onClose: () => void }): ReactNode {
  const create = useChange((alert: Schema["NewAlert"]) => body(api.POST("/api/v1/alerts", { body: alert })));
  if (create.data) {
    return (
      <Dialog title="Copy the signing secret now" onClose={onClose}>
        <Code text={create.data.secret} />
        <p className="muted">It is shown only this once. A Standard Webhooks library checks messages with it; Slack does not need it.</p>
        <button className="button primary" onClick={onClose}>
          Done
        </button>
      </Dialog>
    );
  }
  return (
    <Dialog title="New alert" onClose={onClose}>
      <Form name="New alert" change={create} submit="Set the alert" onSubmit={(data) => create.mutate(read(data))}>
        <label className="field">
          Name
          <input name="name" required autoComplete="off" />
        </label>
        <label className="field">
          Webhook URL
          <input name="url" type="url" required autoComplete="off" data-secret />
        </label>
        <label className="field">
          Format
          <select name="format">
            <option value="webhook">Standard Webhooks</option>
            <option value="slack">Slack</option>
          </select>
        </label>
        <label className="field">
          Only this service
          <input name="service" placeholder="All services" />
        </label>
        <label className="field">
          A problem is new or reopened
          <select name="problems" defaultValue="medium">
            <option value="">Never tell</option>
            <option value="high">Of high severity</option>
            <option value="medium">Of medium or high severity</option>
            <option value="low">Of any severity</option>
          </select>
        </label>
        {Object.entries(thresholds).map(([name, label]) => (
          <label key={name} className="field">
            {label}
            <input name={name} type="number" min={0} step={name === "spend_usd" ? "any" : 1} placeholder="Never tell" />
          </label>
        ))}
        <label className="field">
          A session gets a score like
          <input name="score" placeholder="thumbs_up=false, or helpfulness<0.5" />
        </label>
      </Form>
    </Dialog>
  );
}
