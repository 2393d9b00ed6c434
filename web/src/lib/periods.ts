import { useState } from "react";
import { DAY, HOUR } from "./ranges";
import { useParam } from "./url";

export const intervals = ["day", "hour"] as const;
export type Interval = (typeof intervals)[number];

export const lengths = { hour: HOUR, day: DAY };
const formats = {
  hour: new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" }),
  day: new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" }), // as the API cuts them
};
const MOST = 1000;

/** The periods from the first of some times to the last, with the empty ones between that the API leaves out. */
export function periodsOf(times: string[], interval: Interval): { starts: number[]; labels: string[] } {
  const given = [...new Set(times.map(Date.parse))].sort((a, b) => a - b);
  const [first = 0, last = 0, step] = [given[0], given.at(-1), lengths[interval]];
  const needed = (last - first) / step + 1;
  // A clock that is years off would leave no room for the rest.
  const starts = needed > MOST || given.length === 0 ? given : Array.from({ length: needed }, (_, i) => first + i * step);
  return { starts, labels: starts.map((start) => formats[interval].format(start)) };
}

export const timesOf = (series: { points: { time: string }[] }[] = []): string[] =>
  series.flatMap(({ points }) => points.map(({ time }) => time));

export interface Step {
  interval: Interval;
  choose: (interval: Interval) => void;
  /** Call it while rendering, with the times of the points that were read. */
  fit: (times?: string[]) => void;
}

/** The step of a page's charts: the one that was chosen, else hours for data of up to three days, and days for more. */
export function useStep(): Step {
  const [given, choose] = useParam("interval", { replace: true });
  const [fitting, setFitting] = useState<Interval>("day");
  const fit = (times: string[] = []): void => {
    const days = [...new Set(times.map((time) => Math.floor(Date.parse(time) / DAY)))].sort((a, b) => a - b);
    const fits = (days.at(-1) ?? 0) - (days[0] ?? 0) < 3 ? "hour" : "day";
    if (days.length > 0 && fits !== fitting) setFitting(fits);
  };
  return { interval: intervals.find((interval) => interval === given) ?? fitting, choose, fit };
}
