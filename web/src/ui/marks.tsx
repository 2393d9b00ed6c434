import { ArrowRightLeft, Bot, Boxes, Dot, Library, ShieldCheck, Sparkles, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { ago, compact, cost, dateTime, plural } from "../lib/format";
import { useNow } from "../lib/now";

export type Tone = "good" | "warn" | "bad" | "accent";

export function Badge({ tone, title, children }: { tone?: Tone; title?: string; children: ReactNode }): ReactNode {
  return (
    <span className={`badge ${tone ?? ""}`} title={title}>
      {typeof children === "string" ? <span className="clip">{children}</span> : children}
    </span>
  );
}

export function Swatch({ color }: { color: string }): ReactNode {
  return <span className="dot" style={{ color }} />;
}

const icons = {
  agent: Bot,
  tool: Wrench,
  model: Sparkles,
  message: ArrowRightLeft,
  retrieval: Library,
  guardrail: ShieldCheck,
  composition: Boxes,
  other: Dot,
};
export type Kind = keyof typeof icons;

export function KindIcon({ kind }: { kind: Kind }): ReactNode {
  const Icon = icons[kind];
  return <Icon style={{ color: `var(--${kind})` }} role="img" aria-label={kind} />;
}

/** Marks a step that did not go well. */
export function Outcome({ status }: { status: "ok" | "error" | "denied" }): ReactNode {
  return status !== "ok" && <Badge tone={status === "error" ? "bad" : "warn"}>{status === "error" ? "failed" : "denied"}</Badge>;
}

export function Time({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={dateTime(at)}>
      {ago(at, useNow())}
    </time>
  );
}

/** Marks a session whose latest event is under a minute old. */
export function Live({ end }: { end: string }): ReactNode {
  return (
    Math.abs(useNow() - Date.parse(end)) < 60_000 && (
      <Badge tone="good" title="Its latest event is under a minute old">
        <span className="dot pulse" />
        live
      </Badge>
    )
  );
}

/** A cost, marked where it leaves calls out. */
export function Cost({ of }: { of: { cost_usd: number | null; unpriced_calls: number } }): ReactNode {
  if (of.unpriced_calls === 0) return cost(of.cost_usd);
  return (
    <span title={`No price is known for ${plural(of.unpriced_calls, "model call")}`}>
      {of.cost_usd === null ? "–" : `≥ ${cost(of.cost_usd)}`}
    </span>
  );
}

type Pairs = Record<string, ReactNode> | [string, ReactNode][];

function Definitions({ className, of }: { className: string; of: Pairs }): ReactNode {
  const pairs = (Array.isArray(of) ? of : Object.entries(of)).filter(([, value]) => value || value === 0);
  return (
    <dl className={className}>
      {pairs.map(([name, value], i) => (
        <div key={i}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Headline figures, side by side. Empty ones are left out. */
export const Stats = ({ of, boxed }: { of: Pairs; boxed?: boolean }): ReactNode => (
  <Definitions className={boxed ? "stats card" : "stats"} of={of} />
);

/** Names and values, one below the other. Empty ones are left out. */
export const Facts = ({ of }: { of: Pairs }): ReactNode => <Definitions className="facts" of={of} />;

/** A bar of parts, each a share of its length. It repeats figures that stand beside it. */
export function Meter({ parts }: { parts: { share: number; color: string }[] }): ReactNode {
  return (
    <span className="meter" aria-hidden>
      {parts.map(({ share, color }, i) => share > 0 && <span key={i} style={{ width: `${share * 100}%`, background: color }} />)}
    </span>
  );
}

/** A count of failures, which shows only if there are any. */
export function Failures({ of }: { of: number }): ReactNode {
  return of > 0 && <Badge tone="bad">{compact(of)}</Badge>;
}

export function Severity({ of, count }: { of: "low" | "medium" | "high"; count?: number }): ReactNode {
  return <Badge tone={({ high: "bad", medium: "warn", low: undefined } as const)[of]}>{count ? `${count} ${of}` : of}</Badge>;
}
