// Text from telemetry. All of it becomes text nodes: no HTML, no images, and links only to the web.
import { ChevronRight } from "lucide-react";
import { lazy, Suspense, useMemo, useState, type ReactNode } from "react";
import { compact } from "../lib/format";
import { CopyButton } from "./controls";
import "./text.css";

const Markdown = lazy(() => import("./Markdown"));

/** Shows the start of a long text until more is asked for. */
function Shortened({ text, length, children }: { text: string; length: number; children: (shown: string) => ReactNode }): ReactNode {
  const [limit, setLimit] = useState(length);
  const whole = text.length <= limit * 1.25;
  return (
    <>
      {children(whole ? text : `${text.slice(0, limit)}…`)}
      {!whole && (
        <button className="link small" onClick={() => setLimit(limit + 200_000)}>
          Show more ({compact(text.length - limit)} characters)
        </button>
      )}
    </>
  );
}

export function Plain({ text }: { text: string }): ReactNode {
  return (
    <div>
      <Shortened text={text} length={1500}>
        {(shown) => (
          <div className="plain" dir="auto">
            {shown}
          </div>
        )}
      </Shortened>
    </div>
  );
}

// Markdown's parser needs quadratic time, or too much stack, for markup that no reply really has.
const deeplyNested = /(?:[>*_[] {0,3}|[-+] {1,3}|\d{1,9}[.)] ){80}/;

/** A model's reply, as Markdown. */
export function Prose({ text }: { text: string }): ReactNode {
  if (text.length > 20_000 || deeplyNested.test(text)) return <Plain text={text} />;
  return (
    <Suspense fallback={<Plain text={text} />}>
      <Markdown text={text} />
    </Suspense>
  );
}

const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|[{[]\s*[}\]]|[{}[\],:]|[^\s{}[\],:"]+/g;

/** Indents JSON token by token, so that large numbers and repeated keys stay as they were sent. Strings show their line breaks. */
function indent(text: string): ReactNode[] | undefined {
  try {
    if (text.length > 100_000 || typeof JSON.parse(text) !== "object") return undefined;
  } catch {
    return undefined;
  }
  let depth = 0;
  const line = (step: number): string => `\n${"  ".repeat(Math.min((depth += step), 20))}`;
  return (text.match(tokens) ?? []).map((token, i, all) => {
    if (token === "{" || token === "[") return token + line(1);
    if (token === "}" || token === "]") return line(-1) + token;
    if (token === ",") return token + line(0);
    if (token === ":") return ": ";
    return (
      <span key={i} className={all[i + 1] === ":" ? "key" : token.startsWith('"') ? undefined : "literal"}>
        {token.startsWith('"') ? `"${JSON.parse(token)}"` : token}
      </span>
    );
  });
}

/** Arguments, a result or lines to copy. JSON is indented. */
export function Code({ text, label }: { text: string; label?: string }): ReactNode {
  const json = useMemo(() => indent(text), [text]);
  return (
    <figure>
      {label && <figcaption className="muted small">{label}</figcaption>}
      <div className="code">
        <CopyButton text={text} />
        <Shortened text={text} length={4000}>
          {(shown) => <pre>{json && shown === text ? json : shown}</pre>}
        </Shortened>
      </div>
    </figure>
  );
}

export const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

/** Attributes as they were sent, in order of name. */
export function Attributes({ of }: { of: Record<string, unknown> }): ReactNode {
  return (
    <dl className="attributes">
      {Object.entries(of)
        .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <Shortened text={asText(value)} length={300}>
                {(shown) => <pre>{shown}</pre>}
              </Shortened>
            </dd>
          </div>
        ))}
    </dl>
  );
}

/** A line that opens. What it holds is rendered only while it is open. */
export function Fold({
  summary,
  open: initially = false,
  className = "",
  children,
}: {
  summary: ReactNode;
  open?: boolean;
  className?: string;
  children: ReactNode;
}): ReactNode {
  const [open, setOpen] = useState(initially);
  return (
    <details
      className={`fold ${className}`}
      open={open}
      onToggle={(event) => event.target === event.currentTarget && setOpen(event.currentTarget.open)}
    >
      <summary className="row">
        <ChevronRight className="chevron" />
        {summary}
      </summary>
      {open && <div className="fold-body stack tight">{children}</div>}
    </details>
  );
}
