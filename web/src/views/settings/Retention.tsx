import { useState, type ReactNode } from "react";
import { api, body, type Schema } from "../../api/client";
import { useChange, useGet } from "../../api/hooks";
import { count } from "../../lib/format";
import { Confirm } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { Card } from "../../ui/Page";
import { Loaded } from "../../ui/states";

const fields = [
  ["event_retention_days", "Days to keep the events of an idle session"],
  ["record_retention_days", "Days to keep records and their evidence"],
] as const;

type Days = Pick<Schema["Settings"], (typeof fields)[number][0]>;

interface Question {
  days: Days;
  expiry: Schema["Expiry"];
}

const kept = (days?: number): number => days || Infinity;
const exactly = (n: number, noun: string): string => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export function Retention(): ReactNode {
  const [question, setQuestion] = useState<Question>();
  const [saved, setSaved] = useState(false);
  const save = async (days: Days): Promise<void> => {
    await api.PATCH("/api/v1/settings", { body: days });
    setQuestion(undefined);
    setSaved(true);
  };
  const propose = useChange(async (days: Days) => {
    setSaved(false);
    // Someone may have changed them since the form was filled.
    const now = await body(api.GET("/api/v1/settings"));
    if (fields.every(([name]) => kept(days[name]) >= kept(now[name]))) return save(days);
    setQuestion({ days, expiry: await body(api.GET("/api/v1/settings/expiry", { params: { query: days } })) });
  });
  return (
    <Card title="Retention">
      <Loaded query={useGet("/api/v1/settings", {})}>
        {(settings) => (
          <Form
            name="Retention"
            className="stack form"
            change={propose}
            onSubmit={(data) => propose.mutate(Object.fromEntries(fields.map(([name]) => [name, Number(data.get(name))])))}
          >
            {fields.map(([name, label]) => (
              <label key={name} className="field">
                {label}
                <input
                  key={settings[name]}
                  name={name}
                  type="number"
                  min={0}
                  required
                  defaultValue={settings[name] ?? 0}
                  onChange={() => setSaved(false)}
                />
              </label>
            ))}
            <p className="muted">0 keeps them. What has expired cannot be brought back.</p>
            <div className="row">
              <button className="button primary" aria-disabled={propose.isPending}>
                Save
              </button>
              <span className="good" role="status">
                {saved && "Saved"}
              </span>
            </div>
          </Form>
        )}
      </Loaded>
      {question && <Shorten {...question} save={save} onClose={() => setQuestion(undefined)} />}
    </Card>
  );
}

function Shorten({ days, expiry, save, onClose }: Question & { save: (days: Days) => Promise<void>; onClose: () => void }): ReactNode {
  const shorten = useChange(save);
  const losses = [
    expiry.events > 0 &&
      `${exactly(expiry.events, "event")}, with the conversations of ${exactly(expiry.sessions, "session")}. Their figures stay.`,
    expiry.records > 0 && `${exactly(expiry.records, "record")}, with the findings and evidence.`,
    expiry.scores > 0 && `${exactly(expiry.scores, "score")}.`,
  ].filter((loss) => loss !== false);
  return (
    <Confirm
      title="Shorten the retention?"
      action={losses.length > 0 ? "Delete and shorten" : "Shorten"}
      change={shorten}
      onConfirm={() => shorten.mutate(days)}
      onClose={onClose}
    >
      {losses.length === 0 ? (
        <p>No session or record is that old yet. Once one is, it is deleted for good.</p>
      ) : (
        <>
          <p>This deletes at once, and for good:</p>
          <ul>
            {losses.map((loss) => (
              <li key={loss}>{loss}</li>
            ))}
          </ul>
          <p className="muted">
            To keep a copy of the events, first run <code>synapsee export</code>.
          </p>
        </>
      )}
    </Confirm>
  );
}
