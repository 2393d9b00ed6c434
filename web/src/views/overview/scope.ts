import { useNow } from "../../lib/now";
import { endsOf, MINUTE, orRange, rangeText, stamp, zoneOf } from "../../lib/ranges";
import { href, useParams } from "../../lib/url";
import { provenance, useFilters, type FilterQuery } from "../../ui/filters";

export const filters = ["agent", ...provenance] as const;
export const FALLBACK = "7d";

/** Parameters for the API and for a link alike, so that a figure and its sessions are of the same query. */
export type Narrowing = FilterQuery<(typeof filters)[number]>;

export interface Scope {
  now: Narrowing;
  /** The same filters in the period before. A range with no start has none. */
  before?: Narrowing;
  beforeText?: string;
  /** The part of the range that lies between two times. */
  within: (from: number, to: number) => Narrowing;
}

/** A session is of the period in which it started, so that it counts in only one. */
export const sessionsIn = (narrowing: Narrowing, more?: object): string =>
  href("/sessions", { ...narrowing, state: "all", by_start: true, ...more });

export function useScope(): Scope {
  const params = orRange(useParams(), FALLBACK);
  const narrowing = useFilters(filters);
  const now = Math.floor(useNow() / MINUTE) * MINUTE;
  const { from, to } = endsOf(params, now);
  const zone = zoneOf(params);
  const between = (start?: number, end?: number): Narrowing => ({
    ...narrowing,
    range: undefined,
    from: start === undefined ? undefined : stamp(start, zone),
    to: end === undefined ? undefined : stamp(end, zone),
  });
  const scope = {
    now: between(from, to),
    within: (start: number, end: number) => between(Math.max(start, from ?? start), Math.min(end, to ?? end)),
  };
  if (from === undefined || from >= now) return scope;
  // Of a month that has only begun, as much time counts before it as has passed.
  const start = Math.max(0, from - (Math.min(to ?? now, now) - from));
  return { ...scope, before: between(start, from), beforeText: rangeText({ from: start, to: from }, zone) };
}
