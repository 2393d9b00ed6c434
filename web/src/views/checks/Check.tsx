import { Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api } from "../../api/client";
import { useChange, useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { href, navigate, NEW_CHECK, useParams, usePathId } from "../../lib/url";
import { Tabs } from "../../ui/controls";
import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { Facts } from "../../ui/marks";
import { Page } from "../../ui/Page";
import { Loaded, Notice } from "../../ui/states";
import { Fold } from "../../ui/text";
import { draftOf, templates, type Check, type Draft } from "./templates";
import { Mistake, Trial } from "./Trial";
import "./checks.css";

/** Edits a saved check, or a new one: from a template, from a call, or from nothing. */
export default function CheckPage(): ReactNode {
  const id = usePathId();
  const params = useParams();
  const isNew = id === NEW_CHECK;
  const call = { trace_id: params.get("trace") ?? "", span_id: params.get("span") ?? "" };
  const saved = useGet("/api/v1/checks/{id}", { path: { id } }, { enabled: !isNew });
  const span = useGet("/api/v1/traces/{trace_id}/spans/{span_id}", { path: call }, { enabled: isNew && !!call.span_id });
  const template = templates.find((candidate) => candidate.id === params.get("template"));
  let editor = <Editor key={template?.id} check={template ?? { when: "" }} conditions={[]} />;
  if (!isNew)
    editor = <Loaded query={saved}>{(check) => <Editor key={check.updated} check={check} conditions={[]} savedAs={id} />}</Loaded>;
  else if (call.span_id) editor = <Loaded query={span}>{(detail) => <Editor {...draftOf(detail)} />}</Loaded>;
  return (
    <Page title={isNew ? "New check" : (saved.data?.title ?? id)} parent={{ label: "Checks", href: href("/checks") }}>
      {editor}
    </Page>
  );
}

const kinds = ["expression", "question"] as const;
const toList = (): void => navigate(href("/checks"));

function Editor({ check: first, conditions, savedAs }: Draft & { savedAs?: string }): ReactNode {
  const [draft, setDraft] = useState<Check>({ severity: "medium", each: "tool_call", sample: 0.1, ...first });
  const [kind, setKind] = useState<(typeof kinds)[number]>(first.ask ? "question" : "expression");
  const [removing, setRemoving] = useState(false);
  const canWrite = useCan("write");
  const services = useGet("/api/v1/filters", {}).data?.services ?? [];
  const check: Check = kind === "question" ? { ...draft, when: undefined } : { ...draft, ask: undefined, sample: undefined };
  const path = { id: check.id ?? "" };
  const save = useChange(async () => {
    const taken = (): Promise<boolean> =>
      api.GET("/api/v1/checks/{id}", { params: { path } }).then(
        () => true,
        () => false,
      );
    if (!savedAs && (await taken())) throw new Error(`Another check has the id ${path.id}.`);
    await api.PUT("/api/v1/checks/{id}", { params: { path }, body: check });
    toList();
  });
  const remove = useChange(() => api.DELETE("/api/v1/checks/{id}", { params: { path } }).then(toList));
  const change = (fields: Check): void => setDraft({ ...draft, ...fields });
  const bind = (name: "id" | "title" | "severity" | "each" | "service" | "when" | "ask" | "why" | "fix") => ({
    value: draft[name] ?? "",
    onChange: (event: { target: { value: string } }) => change({ [name]: event.target.value }),
  });
  const unused = conditions.filter((condition) => !draft.when?.includes(condition));
  return (
    <div className="columns check-editor">
      <Form name="Check" onSubmit={() => save.mutate()}>
        <div className="fields">
          <label className="field double">
            Title
            <input {...bind("title")} required maxLength={200} placeholder="What is wrong, in a few words" />
          </label>
          <label className="field">
            Id
            <input {...bind("id")} required disabled={!!savedAs} pattern="[A-Za-z0-9][\w\-]{0,63}" title="Letters, digits, - and _" />
          </label>
          <label className="field">
            Applied to each
            <select {...bind("each")}>
              <option value="tool_call">Tool call</option>
              <option value="model_call">Model call</option>
              <option value="session">Session</option>
            </select>
          </label>
          <label className="field">
            Severity
            <select {...bind("severity")}>
              <option value="high">High</option>
              <option value="medium">Medium</option>
              <option value="low">Low</option>
            </select>
          </label>
          <label className="field">
            Service
            <input {...bind("service")} list="services" placeholder="All services" />
            <datalist id="services">
              {services.map((service) => (
                <option key={service} value={service} />
              ))}
            </datalist>
          </label>
        </div>
        <Tabs label="Kind of check" value={kind} options={kinds} onChange={setKind} />
        {kind === "expression" ? (
          <>
            <label className="field">
              It is wrong when
              <textarea {...bind("when")} className="mono" rows={6} required spellCheck={false} placeholder="call.tool == 'issue_refund'" />
            </label>
            {unused.length > 0 && (
              <div className="row wrap conditions" role="group" aria-label="Conditions to add">
                {unused.map((condition) => (
                  <button
                    key={condition}
                    type="button"
                    className="chip"
                    onClick={() => change({ when: [draft.when?.trim(), condition].filter(Boolean).join("\n&& ") })}
                  >
                    <Plus />
                    <code className="clip">{condition}</code>
                  </button>
                ))}
              </div>
            )}
            <Reference />
          </>
        ) : (
          <>
            <label className="field">
              It is wrong when the model answers yes to
              <textarea {...bind("ask")} rows={4} required />
            </label>
            <label className="field form">
              Share of sessions that are asked about, from 0 to 1
              <input
                type="number"
                min={0}
                max={1}
                step="any"
                required
                defaultValue={draft.sample}
                onChange={(event) => change({ sample: Number(event.target.value) })}
              />
            </label>
          </>
        )}
        <label className="field">
          Why it matters
          <input {...bind("why")} placeholder="Optional, shown with each finding" />
        </label>
        <label className="field">
          How to fix it
          <input {...bind("fix")} placeholder="Optional, shown with each finding" />
        </label>
        {savedAs && (
          <label className="row">
            <input type="checkbox" checked={!!draft.disabled} onChange={(event) => change({ disabled: event.target.checked })} />
            Disabled: keep it, and do not apply it
          </label>
        )}
        {save.error && <Mistake error={save.error} />}
        {canWrite ? (
          <div className="row">
            <button className="button primary" disabled={save.isPending}>
              Save the check
            </button>
            <span className="muted small">It applies to sessions that are analysed from now on.</span>
            {savedAs && (
              <button type="button" className="button danger push" onClick={() => setRemoving(true)}>
                Remove
              </button>
            )}
          </div>
        ) : (
          <Notice>Saving a check needs the role write.</Notice>
        )}
      </Form>
      <Trial check={check} />
      {removing && (
        <Dialog title={`Remove ${first.title}?`} onClose={() => setRemoving(false)}>
          <p>Its findings stay until their sessions are analysed again.</p>
          {remove.error && <Notice tone="bad">{remove.error.message}</Notice>}
          <button className="button danger" disabled={remove.isPending} onClick={() => remove.mutate()}>
            Remove the check
          </button>
        </Dialog>
      )}
    </div>
  );
}

const variables = {
  call: "agent, text, result, failed, error, duration_ms, request, turn, step",
  "a tool call": "also tool, arguments, denied",
  "a model call": "also model, tools, input_tokens, output_tokens, cost_usd",
  "before, after": "the session's earlier and later tool calls; for a session, before has them all",
  session:
    "service, user, environment, build, attributes, agents, models, cost_usd, duration_ms, input_tokens, errors, scores, requests, answer",
  Lists: "list.exists(c, …), .all(c, …), .filter(c, …), .size(), x in list",
  Texts: ".contains('…'), .startsWith('…'), .matches('(?i)pattern'), .lowerAscii()",
  "May be absent": "has(call.arguments.note), call.arguments.?amount.orValue(0)",
};

function Reference(): ReactNode {
  return (
    <Fold summary={<span className="muted">What an expression can use (CEL)</span>}>
      <Facts of={variables} />
    </Fold>
  );
}
