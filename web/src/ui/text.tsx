// Text from telemetry. All of it becomes text nodes: no HTML, nothing fetched, and links only to the web.
import { ChevronRight } from "lucide-react";
import { lazy, Suspense, useMemo, type ReactNode } from "react";
import { useKept } from "../lib/kept";
import { CopyButton } from "./controls";
import { inlineImage, Picture } from "./images";
import { Shortened } from "./Shortened";
import { parseTree, Tree } from "./Tree";
import "./text.css";

const Markdown = lazy(() => import("./Markdown"));

export function Plain({ text }: { text: string }): ReactNode {
  return (
    <div className="plain" dir="auto">
      <Shortened text={text} length={1500} />
    </div>
  );
}

// Markdown's parser needs quadratic time, or too much stack, for markup that no reply really has.
const deeplyNested = /(?:[>*_[] {0,3}|[-+] {1,3}|\d{1,9}[.)] ){80}/;

/** A model's reply, as Markdown. */
export function Prose({ text }: { text: string }): ReactNode {
  const words = text.replace(/;base64,[\w+/=-]+/g, "");
  if (words.length > 20_000 || text.length > 2_000_000 || deeplyNested.test(words)) return <Plain text={text} />;
  return (
    <Suspense fallback={<Plain text={text} />}>
      <Markdown text={text} />
    </Suspense>
  );
}

/** Arguments, a result or lines to copy. JSON is a tree. */
export function Code({ text, label }: { text: string; label?: string }): ReactNode {
  const tree = useMemo(() => parseTree(text), [text]);
  const image = useMemo(() => inlineImage(text), [text]);
  return (
    <figure>
      {label && <figcaption className="muted small">{label}</figcaption>}
      <div className="code">
        <CopyButton text={text} />
        {tree ? (
          <Tree of={tree} />
        ) : image ? (
          <Picture src={image} label={label ?? "Image"} />
        ) : (
          <pre>
            <Shortened text={text} length={4000} />
          </pre>
        )}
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
              <pre>
                <Shortened text={asText(value)} length={300} />
              </pre>
            </dd>
          </div>
        ))}
    </dl>
  );
}

/** A line that opens. What it holds is rendered only while it is open. */
export function Fold({
  name = "",
  summary,
  open: initially = false,
  className = "",
  children,
}: {
  /** Tells it from the other folds of its KeptScope. */
  name?: string;
  summary: ReactNode;
  open?: boolean;
  className?: string;
  children: ReactNode;
}): ReactNode {
  const [open, setOpen] = useKept(`fold ${name}`, initially);
  return (
    <details
      className={`fold ${className}`}
      open={open}
      onToggle={(event) => event.target === event.currentTarget && event.currentTarget.open !== open && setOpen(event.currentTarget.open)}
    >
      <summary className="row">
        <ChevronRight className="chevron" />
        {summary}
      </summary>
      {open && <div className="fold-body stack tight">{children}</div>}
    </details>
  );
}
