import type { ReactNode } from "react";
import type { Schema } from "../../api/client";
import { compact, percent, sentence } from "../../lib/format";
import { periodsOf, timesOf, type Interval } from "../../lib/periods";
import { seriesColor } from "../../lib/theme";
import { Chart } from "../../ui/Chart";

type Figures = Omit<Schema["TrendPoint"], "time">;

export const measures = {
  with_findings: { of: (f: Figures) => f.affected / f.runs, format: percent },
  failed: { of: (f: Figures) => f.failed / f.runs, format: percent },
  score: { of: (f: Figures) => f.score ?? null, format: compact },
  input_tokens: { of: (f: Figures) => f.input_tokens, format: compact },
};

export const nameOf = (key: string, by: string): string => (by === "area" ? sentence(key) : key || "none given");

interface Props {
  trends: Schema["Trend"][];
  by: string;
  interval: Interval;
  measure: keyof typeof measures;
}

export function TrendChart({ trends, by, interval, measure }: Props): ReactNode {
  const { of, format } = measures[measure];
  const { starts, labels } = periodsOf(timesOf(trends), interval);
  const series = trends.map((trend, i) => {
    const values = new Map(trend.points.map((point) => [Date.parse(point.time), of(point)]));
    return { name: nameOf(trend.key, by), color: seriesColor(i), values: starts.map((start) => values.get(start) ?? null) };
  });
  return <Chart title={`${sentence(measure)} by ${by}`} kind="lines" labels={labels} series={series} format={format} />;
}
