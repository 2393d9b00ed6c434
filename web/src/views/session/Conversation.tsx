import { EyeOff, ScrollText } from "lucide-react";
import { createContext, use, useMemo, type ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { useList } from "../../api/hooks";
import { clip, compact, cost, dateTime, duration, plural } from "../../lib/format";
import { traceHref } from "../../lib/url";
import { WriteCheck } from "../../ui/analysis";
import { Documents, Reasoning } from "../../ui/content";
import { Badge, KindIcon, Outcome, Swatch } from "../../ui/marks";
import { Empty, Loaded, More, Notice } from "../../ui/states";
import { Code, Fold, Plain, Prose } from "../../ui/text";
import { Thumbs } from "../scores/Thumbs";
import type { SessionProps } from "./Session";

type Entry = Schema["Entry"];
type ColorOf = SessionProps["colorOf"];

interface Line {
  entry: Entry;
  /** What happened in a run. */
  within: Line[];
}

const SessionName = createContext("");

// Deeper runs stand beside each other, since there is no room left to indent them.
const MAX_DEPTH = 8;

/** Nests entries in their runs. A turn is the outermost runs that follow each other in one trace. */
function turnsOf(entries: Entry[]): Line[][] {
  const turns: Line[][] = [];
  const runs = new Map<string, Line>();
  for (const entry of entries) {
    const line = { entry, within: [] };
    const parent = runs.get(entry.kind === "run" ? (entry.parent_run_id ?? "") : entry.run_id);
    const turn = turns.at(-1);
    if (parent) parent.within.push(line);
    else if (turn?.[0]?.entry.trace_id === entry.trace_id) turn.push(line);
    else turns.push([line]);
    if (entry.kind === "run") runs.set(entry.run_id, parent && entry.depth > MAX_DEPTH ? parent : line);
  }
  return turns;
}

export function Conversation({ session, colorOf }: SessionProps): ReactNode {
  const list = useList(
    "/api/v1/sessions/{id}/conversation",
    { path: { id: session.name }, query: { limit: 200 } },
    { version: session.updated },
  );
  const turns = useMemo(() => turnsOf(list.data ?? []), [list.data]);
  return (
    <section className="stack" aria-label="Conversation">
      <Loaded query={list} empty={<Empty title="Nothing was said yet" />}>
        {() => (
          <SessionName value={session.name}>
            {turns.map((turn, i) => (
              <Turn key={i} lines={turn} colorOf={colorOf} />
            ))}
          </SessionName>
        )}
      </Loaded>
      <More list={list} />
    </section>
  );
}

function Turn({ lines, colorOf }: { lines: Line[]; colorOf: ColorOf }): ReactNode {
  const { entry } = lines[0] as Line;
  return (
    <div className="card turn">
      <header className="muted small">
        {dateTime(entry.time)}
        <Link className="push" href={traceHref(entry.trace_id)}>
          Open the trace
        </Link>
      </header>
      <Lines lines={lines} colorOf={colorOf} />
    </div>
  );
}

function Lines({ lines, colorOf }: { lines: Line[]; colorOf: ColorOf }): ReactNode {
  return lines.map((line, i) => {
    const { entry } = line;
    const key = `${i} ${entry.kind} ${entry.span_id}`;
    switch (entry.kind) {
      case "run":
        return <Run key={key} line={line} colorOf={colorOf} />;
      case "tool_call":
      case "retrieval":
      case "guardrail":
        return <ToolCall key={key} entry={entry} />;
      case "crash":
        return <Crash key={key} entry={entry} />;
      case "system":
        return <SystemPrompt key={key} entry={entry} />;
      case "user":
        return (
          <div key={key} className="said user">
            <div className="muted small">
              {entry.depth > 0 ? "Brief" : "User"}
              {entry.earlier && ", earlier"}
            </div>
            {entry.text ? <Plain text={entry.text} /> : <Withheld />}
          </div>
        );
      case "assistant":
        return <Reply key={key} entry={entry} />;
      default:
        return <Handover key={key} entry={entry} />;
    }
  });
}

function SpanLink({ entry, className, children }: { entry: Entry; className?: string; children: ReactNode }): ReactNode {
  return (
    <Link className={className} href={traceHref(entry.trace_id, entry.span_id)}>
      {children}
    </Link>
  );
}

function StepThumbs({ entry }: { entry: Entry }): ReactNode {
  return <Thumbs session={use(SessionName)} step={entry} />;
}

function Withheld(): ReactNode {
  return (
    <span className="row muted">
      <EyeOff /> The runtime left the content out.
    </span>
  );
}

function Run({ line: { entry, within }, colorOf }: { line: Line; colorOf: ColorOf }): ReactNode {
  const summary = (
    <>
      <Swatch color={colorOf(entry.agent)} />
      <b className="clip">{entry.agent}</b>
      <Outcome status={entry.status} />
      <span className="push muted small number">{duration(entry.duration_ms ?? 0)}</span>
    </>
  );
  return (
    <div style={{ "--run": colorOf(entry.agent) } as object} className="run">
      <Fold open summary={summary}>
        <Lines lines={within} colorOf={colorOf} />
        {entry.error && <Notice tone="bad">{clip(entry.error, 2000)}</Notice>}
      </Fold>
    </div>
  );
}

function Crash({ entry }: { entry: Entry }): ReactNode {
  return (
    <Notice tone="bad">
      The run crashed in <SpanLink entry={entry}>{entry.text}</SpanLink>
      {entry.error && `: ${clip(entry.error, 2000)}`}
    </Notice>
  );
}

function SystemPrompt({ entry: { text = "" } }: { entry: Entry }): ReactNode {
  const summary = (
    <>
      <ScrollText className="muted" />
      <span className="muted">System prompt · {plural(text.length, "character")}</span>
    </>
  );
  return (
    <Fold summary={summary}>
      <Code text={text} />
    </Fold>
  );
}

function Reply({ entry }: { entry: Entry }): ReactNode {
  const figures = [
    entry.model,
    entry.context_tokens &&
      `${compact(entry.context_tokens)} in, ${compact((entry.tokens?.output ?? 0) + (entry.tokens?.reasoning ?? 0))} out`,
    entry.cost_usd && cost(entry.cost_usd),
  ].filter(Boolean);
  return (
    <div className="said">
      {(figures.length > 0 || entry.status !== "ok" || entry.earlier) && (
        <div className="row small">
          <KindIcon kind="model" />
          <SpanLink entry={entry} className="muted clip">
            {figures.join(" · ") || "Model call"}
          </SpanLink>
          <Outcome status={entry.status} />
          {entry.earlier && <Badge>earlier</Badge>}
          {entry.text && !entry.earlier && <StepThumbs entry={entry} />}
        </div>
      )}
      {entry.reasoning && <Reasoning text={entry.reasoning} />}
      {entry.text && <Prose text={entry.text} />}
      {entry.error && <Notice tone="bad">{clip(entry.error, 2000)}</Notice>}
    </div>
  );
}

function ToolCall({ entry }: { entry: Entry }): ReactNode {
  const kind = entry.kind === "retrieval" || entry.kind === "guardrail" ? entry.kind : "tool";
  const summary = (
    <>
      <KindIcon kind={kind} />
      <span className="clip">
        <b>{entry.tool}</b> <code className="muted">{clip(entry.arguments ?? "", 200)}</code>
      </span>
      <Outcome status={entry.status} />
      {entry.documents && <Badge>{plural(entry.documents.length, "document")}</Badge>}
      {entry.hosted && <Badge>run by the provider</Badge>}
      {entry.earlier && <Badge>earlier</Badge>}
      {entry.error && <span className="clip bad small cause">{clip(entry.error.trim().split("\n", 1).join(), 200)}</span>}
      {!entry.inferred && <span className="push muted small number">{duration(entry.duration_ms ?? 0)}</span>}
    </>
  );
  return (
    <Fold summary={summary}>
      {entry.arguments && <Code label={kind === "retrieval" ? "Query" : "Arguments"} text={entry.arguments} />}
      {entry.documents ? <Documents of={entry.documents} /> : entry.result && <Code label="Result" text={entry.result} />}
      {entry.error && entry.error !== entry.result && <Code label="Error" text={entry.error} />}
      {entry.redacted && <Withheld />}
      <div className="row wrap links">
        <SpanLink entry={entry} className="small">
          Open the span
        </SpanLink>
        {!entry.inferred && kind !== "retrieval" && <WriteCheck trace={entry.trace_id} span={entry.span_id} />}
      </div>
      <StepThumbs entry={entry} />
    </Fold>
  );
}

const verbs: Partial<Record<Entry["kind"], string>> = { delegation: "Delegates to", message: "Writes to", reply: "Replies to" };

function Handover({ entry }: { entry: Entry }): ReactNode {
  return (
    <div className="said">
      <div className="row small">
        <KindIcon kind="message" />
        <SpanLink entry={entry} className="muted clip">
          {verbs[entry.kind]} {entry.to}
        </SpanLink>
        <Outcome status={entry.status} />
      </div>
      {entry.text && <Plain text={entry.text} />}
      {entry.error && <Notice tone="bad">{clip(entry.error, 2000)}</Notice>}
    </div>
  );
}
