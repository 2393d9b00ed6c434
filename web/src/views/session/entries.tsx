// How each kind of entry reads.
import { EyeOff, Image, ScrollText } from "lucide-react";
import { use, type ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { clip, compact, cost, duration, plural } from "../../lib/format";
import { traceHref } from "../../lib/url";
import { WriteCheck } from "../../ui/analysis";
import { Documents, Reasoning } from "../../ui/content";
import { Images, withoutMarks } from "../../ui/images";
import { Badge, KindIcon, Outcome } from "../../ui/marks";
import { Shortened } from "../../ui/Shortened";
import { holds, Sought } from "../../ui/sought";
import { Notice } from "../../ui/states";
import { Code, Fold, Plain, Prose } from "../../ui/text";
import { Thumbs } from "../scores/Thumbs";

type Entry = Schema["Entry"];

interface Props {
  entry: Entry;
  /** The session's name. */
  session: string;
  /** A link leads to it, so it starts unfolded. */
  open: boolean;
}

export function EntryBody(props: Props): ReactNode {
  const { entry } = props;
  switch (entry.kind) {
    case "tool_call":
    case "retrieval":
    case "guardrail":
      return <ToolCall {...props} />;
    case "crash":
      return <Crash entry={entry} />;
    case "system":
      return <SystemPrompt {...props} />;
    case "user":
      return <Request entry={entry} />;
    case "assistant":
      return <Reply {...props} />;
    default:
      return <Handover entry={entry} />;
  }
}

export function EntryError({ entry: { error } }: { entry: Entry }): ReactNode {
  return (
    error && (
      <Notice tone="bad">
        <Plain text={error} />
      </Notice>
    )
  );
}

function Request({ entry }: { entry: Entry }): ReactNode {
  const text = withoutMarks(entry.text, entry.images);
  return (
    <div className="said user">
      <div className="muted small">
        {entry.depth > 0 ? "Brief" : "User"}
        {entry.earlier && ", earlier"}
      </div>
      {entry.text ? text && <Plain text={text} /> : <Withheld />}
      <Images of={entry.images} />
    </div>
  );
}

function SpanLink({ entry, className, children }: { entry: Entry; className?: string; children: ReactNode }): ReactNode {
  return (
    <Link className={className} href={traceHref(entry.trace_id, entry.span_id)}>
      {children}
    </Link>
  );
}

function Withheld(): ReactNode {
  return (
    <span className="row muted">
      <EyeOff /> The runtime left the content out.
    </span>
  );
}

function Crash({ entry }: { entry: Entry }): ReactNode {
  return (
    <Notice tone="bad">
      The run crashed in <SpanLink entry={entry}>{entry.text}</SpanLink>
      {entry.error && ": "}
      {entry.error && <Shortened text={entry.error} length={1500} />}
    </Notice>
  );
}

function SystemPrompt({ entry: { text = "" }, open }: Props): ReactNode {
  const summary = (
    <>
      <ScrollText className="muted" />
      <span className="muted">System prompt · {plural(text.length, "character")}</span>
    </>
  );
  return (
    <Fold open={open} summary={summary}>
      <Code text={text} />
    </Fold>
  );
}

function Reply({ entry, session }: Props): ReactNode {
  const sought = use(Sought);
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
          {entry.text && !entry.earlier && <Thumbs session={session} step={entry} />}
        </div>
      )}
      {entry.reasoning && <Reasoning text={entry.reasoning} />}
      {entry.text && <Prose text={withoutMarks(entry.text, entry.images)} />}
      <Images of={entry.images} />
      {holds(sought, entry.arguments) && <Code label="Input" text={entry.arguments ?? ""} />}
      <EntryError entry={entry} />
    </div>
  );
}

function ToolCall({ entry, session, open }: Props): ReactNode {
  const result = withoutMarks(entry.result, entry.images);
  const kind = entry.kind === "retrieval" || entry.kind === "guardrail" ? entry.kind : "tool";
  const summary = (
    <>
      <KindIcon kind={kind} />
      <span className="clip">
        <b>{entry.tool}</b> <code className="muted">{clip(entry.arguments ?? "", 200)}</code>
      </span>
      <Outcome status={entry.status} />
      {entry.documents && <Badge>{plural(entry.documents.length, "document")}</Badge>}
      {entry.images && <Image className="muted" role="img" aria-label={plural(entry.images.length, "image")} />}
      {entry.hosted && <Badge>run by the provider</Badge>}
      {entry.earlier && <Badge>earlier</Badge>}
      {entry.error && <span className="clip bad small cause">{clip(entry.error.trim().split("\n", 1).join(), 200)}</span>}
      {!entry.inferred && <span className="push muted small number">{duration(entry.duration_ms ?? 0)}</span>}
    </>
  );
  return (
    <Fold open={open} summary={summary}>
      {entry.arguments && <Code label={kind === "retrieval" ? "Query" : "Arguments"} text={entry.arguments} />}
      {entry.documents ? <Documents of={entry.documents} /> : result && <Code label="Result" text={result} />}
      <Images of={entry.images} />
      {entry.error && entry.error !== entry.result && <Code label="Error" text={entry.error} />}
      {entry.redacted && <Withheld />}
      <div className="row wrap links">
        <SpanLink entry={entry} className="small">
          Open the span
        </SpanLink>
        {!entry.inferred && kind !== "retrieval" && <WriteCheck trace={entry.trace_id} span={entry.span_id} />}
      </div>
      <Thumbs session={session} step={entry} />
    </Fold>
  );
}

const verbs: Partial<Record<Entry["kind"], string>> = { delegation: "Delegates to", message: "Writes to", reply: "Replies to" };

/** What was handed over and what came back mostly show in the other agent's run, so they are here only for a search. */
function Handover({ entry }: { entry: Entry }): ReactNode {
  const sought = use(Sought);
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
      {holds(sought, entry.arguments) && <Code label="Arguments" text={entry.arguments ?? ""} />}
      {holds(sought, entry.result) && <Code label="Result" text={entry.result ?? ""} />}
      <EntryError entry={entry} />
    </div>
  );
}
