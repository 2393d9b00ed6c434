// The inbox's filters are in its URL, with the names that GET /sessions has for them.
import type { Schema } from "../../api/client";
import { SLOW, useGet, type Options, type Query } from "../../api/hooks";
import { href, queryString, useParams } from "../../lib/url";
import { useOverview } from "./overview";
import { useStored } from "./store";

export const states = ["open", "closed", "all"] as const;
export type State = (typeof states)[number];

type Name = keyof Query<"/api/v1/sessions">;

/** The filters that show as chips. */
export const chipNames = [
  "status",
  "label",
  "assignee",
  "flagged",
  "assigned",
  "outcome",
  "has_errors",
  "area",
  "severity",
  "fingerprint",
  "min_cost_usd",
  "min_duration_ms",
  "min_tokens",
  "score",
  "service",
  "agent",
  "agent_service",
  "model",
  "tool",
  "runtime",
  "user",
  "environment",
  "build",
  "kind",
  "attribute",
  "by_start",
] as const satisfies Name[];

export const filterNames = ["q", "range", "from", "to", ...chipNames] as const satisfies Name[];

export function paramsOf(query: string): Record<string, string[]> {
  const params = new URLSearchParams(query);
  return Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
}

export const withState = (query: string, state: State): string => queryString({ ...paramsOf(query), state: state !== "all" && state });

/** The state that the page shows until one is chosen. It follows the filters, so that none is left behind when they go. */
export function impliedState(params: URLSearchParams, statuses: Schema["ThreadStatus"][]): State {
  const categories = new Set(params.getAll("status").map((id) => statuses.find((status) => status.id === id)?.category));
  if (categories.size > 0) return (categories.size === 1 && [...categories][0]) || "all";
  return params.get("q") ? "all" : "open";
}

/** The page's state, and its filters and order as the API takes them and a view keeps them. */
export function useSessionQuery(): { state: State; query: string } {
  const params = useParams();
  const { statuses } = useOverview();
  const state = states.find((known) => known === params.get("state")) ?? impliedState(params, statuses);
  const given = Object.fromEntries([...filterNames, "sort"].map((name) => [name, params.getAll(name)]));
  return { state, query: withState(queryString(given), state) };
}

const sorted = (query: string): string => [...new URLSearchParams(query)].map(String).sort().join("&");

export const isSameQuery = (a: string, b: string): boolean => sorted(a) === sorted(b);

export const viewHref = ({ query }: Schema["SavedView"]): string => href("/sessions", { state: "all", ...paramsOf(query) });

/** The address of the inbox as it was left. */
export function useInboxHref(): string {
  return href("/sessions", paramsOf(useStored("list")?.search ?? ""));
}

/** How many sessions a query selects. */
export function useCount(query: string, options: Options = {}): number | undefined {
  return useGet("/api/v1/sessions/count", { query: paramsOf(query) }, { every: SLOW, ...options }).data?.sessions;
}
