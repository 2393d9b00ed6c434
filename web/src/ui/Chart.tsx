import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { resolveColor, useTheme } from "../lib/theme";
import { Swatch } from "./marks";
import "./chart.css";

export interface Series {
  name: string;
  color: string;
  /** One for each of the chart's labels; null where there is none. */
  values: (number | null)[];
}

interface Props {
  title: string;
  /** Names the evenly spaced places along the x axis. */
  labels: string[];
  series: Series[];
  /** Bars are stacked. */
  kind: "lines" | "bars";
  format: (value: number) => string;
  /** The values are counts, so the y axis has no fractions. */
  whole?: boolean;
  height?: number;
  onPick?: (index: number) => void;
}

const STEPS = [1, 10, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12].flatMap((power) => [power, 2 * power, 5 * power]);

export function Chart(props: Props): ReactNode {
  const { title, labels, series, kind, format, onPick } = props;
  const box = useRef<HTMLDivElement>(null);
  const [at, setAt] = useState<number | null>(null);
  const theme = useTheme();
  const content = JSON.stringify([labels, series, kind]);
  const draw = useEffectEvent((into: HTMLElement) => plot(props, into, setAt));
  useEffect(() => {
    const into = box.current as HTMLElement;
    const chart = draw(into);
    const observer = new ResizeObserver(() => chart.setSize({ width: into.clientWidth, height: chart.height }));
    observer.observe(into);
    return () => {
      observer.disconnect();
      chart.destroy();
    };
  }, [content, theme]);

  return (
    <div className="chart">
      <div ref={box} role="img" aria-label={title} className={onPick && "pickable"} onClick={() => at !== null && onPick?.(at)} />
      {at !== null && (
        <div className={`chart-tip ${at > labels.length / 2 ? "left" : ""}`}>
          <b>{labels[at]}</b>
          {series.map(
            ({ name, color, values }, i) =>
              typeof values[at] === "number" && (
                <div key={i} className="row">
                  <Swatch color={color} />
                  <span className="clip">{name}</span>
                  <span className="push number">{format(values[at])}</span>
                </div>
              ),
          )}
        </div>
      )}
      <div className="legend">
        {series.map(({ name, color }, i) => (
          <span key={i}>
            <Swatch color={color} />
            <span className="clip">{name}</span>
          </span>
        ))}
      </div>
    </div>
  );
}

function plot(
  { labels, series, kind, format, whole, height = 170 }: Props,
  into: HTMLElement,
  onCursor: (index: number | null) => void,
): uPlot {
  const bars = kind === "bars";
  const sums = labels.map(() => 0);
  // A stack is its running totals, drawn tallest first.
  const drawn = bars
    ? series.map((one) => ({ ...one, values: one.values.map((value, i) => (sums[i] = (sums[i] ?? 0) + (value ?? 0))) })).reverse()
    : series;
  const axis = { stroke: resolveColor("var(--muted)"), font: `11px ${getComputedStyle(into).fontFamily}`, ticks: { show: false }, gap: 4 };
  const longest = labels.reduce((most, label) => Math.max(most, label.length), 0);
  return new uPlot(
    {
      width: into.clientWidth,
      height,
      padding: [8, 12, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false } },
      scales: {
        x: { time: false, range: [-0.5, labels.length - 0.5] },
        y: { range: (_, min, max) => [Math.min(0, min * 1.08), Math.max(0, max * 1.08) || 1] },
      },
      axes: [
        {
          ...axis,
          size: 24,
          grid: { show: false },
          incrs: STEPS,
          space: longest * 6 + 24,
          values: (_, ticks) => ticks.map((i) => labels[i] ?? ""),
        },
        {
          ...axis,
          size: 58,
          space: 32,
          grid: { stroke: resolveColor("var(--line)"), width: 1 },
          ...(whole && { incrs: STEPS }),
          values: (_, ticks) => ticks.map(format),
        },
      ],
      series: [
        {},
        ...drawn.map(({ color, values }): uPlot.Series => {
          const ink = resolveColor(color);
          return bars
            ? { fill: ink, width: 0, points: { show: false }, paths: uPlot.paths.bars?.({ size: [0.72, 36] }) }
            : {
                stroke: ink,
                width: 1.6,
                spanGaps: true,
                points: { show: values.filter((value) => value !== null).length <= 60, size: 5, fill: ink },
              };
        }),
      ],
      hooks: { setCursor: [(chart) => onCursor(chart.cursor.idx ?? null)] },
    },
    [labels.map((_, i) => i), ...drawn.map((one) => one.values)],
    into,
  );
}
