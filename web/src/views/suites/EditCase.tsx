import { Plus, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { api, body, type Schema } from "../../api/client";
import { useChange, useGet } from "../../api/hooks";
import { sessionHref } from "../../lib/url";
import { IconButton } from "../../ui/controls";
import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { Loaded, Notice } from "../../ui/states";

type Case = Schema["Case"];

const lists = {
  tools_called: "Tools that must be called",
  tools_not_called: "Tools that must not be called",
  answer_contains: "Text that the answer must have",
  answer_lacks: "Text that it must not have",
  no_problems: "Problems that must not occur, by id",
  allowed_checks: "Checks that may match, by id",
  scores: "Scores that must come, as in helpfulness>0.5",
} as const;

const limits = { max_cost_usd: "Most that it may cost (US dollars)", max_duration_ms: "Longest that it may take (ms)" } as const;

function read(data: FormData): Case {
  const lines = (name: string): string[] =>
    String(data.get(name))
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  return {
    title: String(data.get("title")),
    requests: data.getAll("request").map(String),
    expected: {
      outcome: data.get("outcome") as "completed",
      ...Object.fromEntries(Object.keys(lists).map((name) => [name, lines(name)])),
      ...Object.fromEntries(Object.keys(limits).map((name) => [name, Number(data.get(name))])),
    },
  };
}

interface Props {
  suite: string;
  /** Empty for a new case. */
  id: string;
  onClose: () => void;
}

export function EditCase({ suite, id, onClose }: Props): ReactNode {
  const stored = useGet("/api/v1/suites/{suite}/cases/{id}", { path: { suite, id } }, { enabled: id !== "" });
  const [fresh] = useState(() => `case-${Date.now().toString(36)}`);
  const form = (initial: Case): ReactNode => (
    <CaseForm key={initial.updated} suite={suite} id={id || fresh} initial={initial} onClose={onClose} />
  );
  return (
    <Dialog title={id ? "Edit the case" : "New case"} onClose={onClose}>
      {id ? <Loaded query={stored}>{form}</Loaded> : form({ requests: [""] })}
    </Dialog>
  );
}

function CaseForm({ suite, id, initial, onClose }: Props & { initial: Case }): ReactNode {
  const params = { path: { suite, id } };
  const save = useChange((edited: Case) => body(api.PUT("/api/v1/suites/{suite}/cases/{id}", { params, body: edited })).then(onClose));
  const remove = useChange(() => api.DELETE("/api/v1/suites/{suite}/cases/{id}", { params }).then(onClose));
  const [requests, setRequests] = useState(initial.requests);
  const [asking, setAsking] = useState(false);
  return (
    <Form name={initial.updated ? `Case ${id}` : "New case"} change={save} onSubmit={(data) => save.mutate(read(data))}>
      {initial.session_id && (
        <p className="muted">
          Made from <Link href={sessionHref(initial.session_id)}>a session</Link>, and deleted with it.
        </p>
      )}
      <label className="field">
        Title
        <input name="title" defaultValue={initial.title} maxLength={200} />
      </label>
      {requests.map((request, i) => (
        <div key={i} className="request">
          <label className="field">
            Request {i + 1}
            <textarea name="request" required value={request} onChange={(event) => setRequests(requests.with(i, event.target.value))} />
          </label>
          {requests.length > 1 && (
            <IconButton icon={X} label={`Remove request ${i + 1}`} onClick={() => setRequests(requests.filter((_, at) => at !== i))} />
          )}
        </div>
      ))}
      <button type="button" className="button" onClick={() => setRequests([...requests, ""])}>
        <Plus />
        Add a request
      </button>
      <label className="field">
        The run must end as
        <select name="outcome" defaultValue={initial.expected?.outcome}>
          <option value="completed">Completed</option>
          <option value="failed">Failed</option>
          <option value="any">Either</option>
        </select>
      </label>
      {Object.entries(lists).map(([name, label]) => (
        <label key={name} className="field">
          {label}
          <textarea
            name={name}
            rows={2}
            placeholder="One on a line"
            defaultValue={initial.expected?.[name as keyof typeof lists]?.join("\n")}
          />
        </label>
      ))}
      {Object.entries(limits).map(([name, label]) => (
        <label key={name} className="field">
          {label}
          <input
            name={name}
            type="number"
            min={0}
            step="any"
            placeholder="No limit"
            defaultValue={initial.expected?.[name as keyof typeof limits]}
          />
        </label>
      ))}
      {remove.error && <Notice tone="bad">{remove.error.message}</Notice>}
      <div className="row wrap">
        <button className="button primary" aria-disabled={save.isPending}>
          Save
        </button>
        {initial.updated && (
          <button
            type="button"
            className="button danger push"
            disabled={remove.isPending}
            onClick={({ detail }) => (asking && detail < 2 ? remove.mutate() : setAsking(true))}
          >
            {asking ? "Remove it, with its results" : "Remove the case"}
          </button>
        )}
      </div>
    </Form>
  );
}
