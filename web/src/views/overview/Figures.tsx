import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { SLOW, useGet } from "../../api/hooks";
import { count, duration, percent, plural } from "../../lib/format";
import { Cost } from "../../ui/marks";
import { Notice } from "../../ui/states";
import { sessionsIn, type Scope } from "./scope";

type Totals = Schema["SessionTotals"];

interface Figure {
  name: string;
  show: (totals: Totals) => ReactNode;
  /** What is compared with the period before. It is null where it is not known, and counts in neither share. */
  value: (totals: Totals) => number | null;
  /** The value is a share, which changes by points. */
  share?: boolean;
  better?: "more" | "less";
  /** Added to the link, to pick or to order its sessions. */
  sessions?: object;
}

/** Of the sessions with a known outcome, so that those that wait for their analysis do not look like a fall. */
const shareOf = (totals: Totals, name: "completed" | "failed"): number | null =>
  totals.completed + totals.failed > 0 ? totals[name] / (totals.completed + totals.failed) : null;

const shareText = (share: number | null): string => (share === null ? "–" : percent(share));

const outcome = (name: "completed" | "failed"): Pick<Figure, "show" | "value" | "share" | "sessions"> => ({
  show: (totals) => (
    <>
      {count(totals[name])} <small>{shareText(shareOf(totals, name))}</small>
    </>
  ),
  value: (totals) => shareOf(totals, name),
  share: true,
  sessions: { outcome: name },
});

const latency = (of: (totals: Totals) => number): Omit<Figure, "name"> => ({
  show: (totals) => duration(of(totals)),
  value: of,
  better: "less",
  sessions: { sort: "-duration_ms" },
});

const figures: Figure[] = [
  { name: "Sessions", show: (totals) => count(totals.sessions), value: (totals) => totals.sessions },
  { name: "Completed", better: "more", ...outcome("completed") },
  { name: "Failed", better: "less", ...outcome("failed") },
  {
    name: "Cost",
    show: (totals) => <Cost of={totals} />,
    value: (totals) => (totals.unpriced_calls > 0 ? null : totals.cost_usd),
    sessions: { sort: "-cost_usd" },
  },
  { name: "Median duration", ...latency((totals) => totals.p50_duration_ms) },
  { name: "95th percentile", ...latency((totals) => totals.p95_duration_ms) },
];

/** The range's totals against those of the period before. */
export function Figures({ totals, scope }: { totals: Totals; scope: Scope }): ReactNode {
  const query = { ...scope.before, by_start: true };
  const earlier = useGet("/api/v1/sessions/totals", { query }, { enabled: !!scope.before, every: 4 * SLOW, keep: true });
  const before = scope.before && earlier.data?.sessions ? earlier.data : undefined;
  const unknown = totals.sessions - totals.completed - totals.failed;
  return (
    <section className="stack tight" aria-label="Figures">
      <div className="figures">
        {figures.map((figure) => (
          <div key={figure.name} className="card" role="group" aria-label={figure.name}>
            <Link href={sessionsIn(scope.now, figure.sessions)}>
              <span className="muted small">{figure.name}</span>
              <b className="number">{figure.show(totals)}</b>
            </Link>
            {before && scope.before && (
              <div className="row wrap small">
                <Change figure={figure} now={figure.value(totals)} before={figure.value(before)} />
                <Link className="muted number" href={sessionsIn(scope.before, figure.sessions)}>
                  was {figure.share ? shareText(figure.value(before)) : figure.show(before)}
                </Link>
              </div>
            )}
          </div>
        ))}
      </div>
      {earlier.error && <Notice tone="warn">The period before could not be read. {earlier.error.message}</Notice>}
      <p className="muted small">
        {before && `Against ${scope.beforeText}. `}
        {scope.before && earlier.data?.sessions === 0 && "No session started in the period before. "}
        {unknown > 0 && (
          <>
            The outcome of <Link href={sessionsIn(scope.now, { outcome: "unknown" })}>{plural(unknown, "session")}</Link> is not known.
          </>
        )}
      </p>
    </section>
  );
}

function Change({ figure, now, before }: { figure: Figure; now: number | null; before: number | null }): ReactNode {
  if (now === null || before === null || (before === 0 && !figure.share)) return null;
  const change = Math.round(100 * (figure.share ? now - before : now / before - 1));
  if (change === 0) return <span className="muted">level</span>;
  const tone = figure.better && (change > 0 === (figure.better === "more") ? "good" : "bad");
  return (
    <span className={`number ${tone ?? ""}`}>
      {change > 0 ? "+" : "−"}
      {figure.share ? plural(Math.abs(change), "pt") : `${count(Math.abs(change))}%`}
    </span>
  );
}
