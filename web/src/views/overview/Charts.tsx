import type { ReactNode } from "react";
import type { Schema } from "../../api/client";
import { compact, cost, duration } from "../../lib/format";
import { lengths, type Step } from "../../lib/periods";
import { navigate } from "../../lib/url";
import { Plots, type Plot } from "../../ui/Plots";
import { StepTabs } from "../../ui/StepTabs";
import { sessionsIn, type Scope } from "./scope";

type Point = Schema["TotalsPoint"];

const plots: Plot<Point>[] = [
  {
    title: "Sessions by outcome",
    kind: "bars",
    whole: true,
    format: compact,
    series: [
      { name: "Completed", color: "var(--agent)", of: (point) => point.completed },
      { name: "Failed", color: "var(--bad)", of: (point) => point.failed },
      { name: "Not known", color: "var(--other)", of: (point) => point.sessions - point.completed - point.failed },
    ],
  },
  { title: "Cost", kind: "bars", format: cost, series: [{ name: "US dollars", color: "var(--series-2)", of: (point) => point.cost_usd }] },
  {
    title: "Duration",
    kind: "lines",
    format: duration,
    series: [
      { name: "Median", color: "var(--series-0)", of: (point) => point.p50_duration_ms },
      { name: "95th percentile", color: "var(--series-1)", of: (point) => point.p95_duration_ms },
    ],
  },
];

export function Charts({ points, scope, step }: { points: Point[]; scope: Scope; step: Step }): ReactNode {
  const open = (start: number): void => navigate(sessionsIn(scope.within(start, start + lengths[step.interval])));
  return (
    <section className="stack tight" aria-label="Over time">
      <div className="row">
        <h2>Over time</h2>
        <span className="push">
          <StepTabs of={step} />
        </span>
      </div>
      <Plots plots={plots} points={points} interval={step.interval} onPick={open} />
    </section>
  );
}
