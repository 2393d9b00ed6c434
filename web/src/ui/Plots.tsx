import type { ReactNode } from "react";
import { periodsOf, type Interval } from "../lib/periods";
import { Chart, type Series } from "./Chart";
import { Card } from "./Page";

export interface Plot<P> {
  title: string;
  kind: "bars" | "lines";
  format: (value: number) => string;
  whole?: boolean;
  series: (Omit<Series, "values"> & { of: (point: P) => number | null })[];
}

interface Props<P> {
  plots: Plot<P>[];
  points: P[];
  interval: Interval;
  /** Gets the start of the period that was clicked. */
  onPick?: (start: number) => void;
}

/** Small charts of the same points, side by side. */
export function Plots<P extends { time: string }>({ plots, points, interval, onPick }: Props<P>): ReactNode {
  const { starts, labels } = periodsOf(
    points.map((point) => point.time),
    interval,
  );
  const byStart = new Map(points.map((point) => [Date.parse(point.time), point]));
  const filled = starts.map((start) => byStart.get(start));
  return (
    <div className="plots">
      {plots.map(({ series, ...plot }) => (
        <Card key={plot.title} title={plot.title}>
          <Chart
            {...plot}
            height={130}
            labels={labels}
            onPick={onPick && ((i) => onPick(starts[i] as number))}
            series={series.map(({ name, color, of }) => ({ name, color, values: filled.map((point) => (point ? of(point) : null)) }))}
          />
        </Card>
      ))}
    </div>
  );
}
