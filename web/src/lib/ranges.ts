// Time ranges as the URL holds them: range is a length back from now, and otherwise from and to are the ends.
export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const ranges = [
  { id: "1h", text: "Last hour", ms: HOUR },
  { id: "24h", text: "Last 24 hours", ms: DAY },
  { id: "7d", text: "Last 7 days", ms: 7 * DAY },
  { id: "30d", text: "Last 30 days", ms: 30 * DAY },
] as const;

export type RangeId = (typeof ranges)[number]["id"];

export const rangeOf = (params: URLSearchParams): (typeof ranges)[number] | undefined =>
  ranges.find(({ id }) => id === params.get("range"));

/** In Unix milliseconds. To is exclusive. */
export interface Ends {
  from?: number;
  to?: number;
}

/** Puts a range in the place of none. */
export const orRange = (params: URLSearchParams, range?: RangeId): URLSearchParams =>
  !range || rangeOf(params) || params.get("from") || params.get("to") ? params : new URLSearchParams({ range });

export function endsOf(params: URLSearchParams, now: number): Ends {
  const read = (name: string): number | undefined => {
    // As for the API, the plus sign of an offset may have come as a space.
    const time = Date.parse(params.get(name)?.replace(" ", "+") ?? "");
    return Number.isNaN(time) ? undefined : time;
  };
  const range = rangeOf(params);
  return { from: range ? now - range.ms : read("from"), to: read("to") };
}

export const localZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Either UTC or the browser's own. */
export type Zone = string;

/** Ends that were chosen in UTC are written with a Z or as dates, and others with their offset. */
export function zoneOf(params: URLSearchParams): Zone {
  const given = [params.get("from"), params.get("to")].filter((end) => !!end) as string[];
  return !rangeOf(params) && given.length > 0 && given.every((end) => end.endsWith("Z") || !end.includes("T")) ? "UTC" : localZone;
}

/** What a clock in a zone shows, as a datetime-local field has it: 2027-01-31T09:00. */
export type WallTime = string;

const offsetAt = (time: number, zone: Zone): number => (zone === "UTC" ? 0 : -new Date(time).getTimezoneOffset());

export const wallTime = (time: number, zone: Zone): WallTime => new Date(time + offsetAt(time, zone) * MINUTE).toISOString().slice(0, 16);

export const timeOf = (wall: WallTime, zone: Zone): number => Date.parse(zone === "UTC" ? `${wall}Z` : wall);

/** RFC 3339, with the zone's offset at that time. */
export function stamp(time: number, zone: Zone): string {
  const offset = Math.round(offsetAt(time, zone));
  const suffix = (offset < 0 ? "-" : "+") + new Date(Math.abs(offset) * MINUTE).toISOString().slice(11, 16);
  return new Date(time + offset * MINUTE).toISOString().slice(0, 19) + (zone === "UTC" ? "Z" : suffix);
}

/** The midnight that lies some months and days after that of a wall time. */
export function midnight(wall: WallTime, { months = 0, days = 0 } = {}): WallTime {
  const date = new Date(`${wall.slice(0, 10)}T00:00Z`);
  date.setUTCMonth(date.getUTCMonth() + months, date.getUTCDate() + days);
  return date.toISOString().slice(0, 16);
}

export const monthOf = (wall: WallTime, months = 0): WallTime => midnight(`${wall.slice(0, 7)}-01`, { months });

const formats = {
  month: new Intl.DateTimeFormat(undefined, { month: "long", year: "numeric", timeZone: "UTC" }),
  day: new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" }),
  minute: new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" }),
};

export const wallText = (wall: WallTime, unit: keyof typeof formats): string => formats[unit].format(timeOf(wall, "UTC"));

/** Names a range as briefly as is exact to the minute: a month, some days, or two times. */
export function rangeText(ends: Ends, zone: Zone): string {
  const [from, to] = [ends.from, ends.to].map((time) => (time === undefined ? "" : wallTime(time, zone)));
  if (!from) return to ? `Before ${wallText(to, "minute")}` : "All time";
  if (!to) return `Since ${wallText(from, "minute")}`;
  if (from === monthOf(from) && to === monthOf(from, 1)) return wallText(from, "month");
  const wholeDays = from === midnight(from) && to === midnight(to) && from < to;
  const last = wholeDays ? midnight(to, { days: -1 }) : to;
  return formats[wholeDays ? "day" : "minute"].formatRange(timeOf(from, "UTC"), timeOf(last, "UTC"));
}
