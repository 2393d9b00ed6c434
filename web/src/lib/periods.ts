export type Interval = "hour" | "day";

const lengths = { hour: 3_600_000, day: 86_400_000 };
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
  const count = Math.max(needed, 7);
  // A clock that is years off would leave no room for the rest.
  const starts = needed > MOST ? given : Array.from({ length: count }, (_, i) => last - (count - 1 - i) * step);
  return { starts, labels: starts.map((start) => formats[interval].format(start)) };
}
