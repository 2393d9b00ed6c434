import { useMemo, type ReactNode } from "react";
import { useGet } from "../api/hooks";
import { person, sentence } from "../lib/format";
import { rangeOf, type RangeId } from "../lib/ranges";
import { setParams, timeFilters, useParams } from "../lib/url";
import { Select } from "./controls";
import { TimeRange } from "./TimeRange";

export { provenance } from "../lib/url";

const lists = {
  runtime: "runtimes",
  service: "services",
  agent: "agents",
  tool: "tools",
  user: "users",
  environment: "environments",
  build: "builds",
} as const;

/** A filter has the same name in the page's URL and in the API. */
export type FilterName = keyof typeof lists | "attribute";
export type FilterQuery<N extends FilterName> = { from?: string; to?: string } & { [K in N]?: K extends "attribute" ? string[] : string };

/** The time range and the named filters, as query parameters of the API. Those that are not set are left out. */
export function useFilters<N extends FilterName>(names: readonly N[]): FilterQuery<N> {
  const params = useParams();
  const ms = rangeOf(params)?.ms;
  // Fixed when the range is chosen, so that the query stays the same one.
  const since = useMemo(() => ms && new Date(Math.floor((Date.now() - ms) / 60_000) * 60_000).toISOString(), [ms]);
  const set = ["from", "to", ...names]
    .filter((name) => params.get(name))
    .map((name) => [name, name === "attribute" ? params.getAll(name) : params.get(name)]);
  return { ...Object.fromEntries(set), ...(since && { from: since }) };
}

/** The controls for useFilters. Clear also removes the parameters in also. */
export function Filters({
  names,
  also = [],
  fallback,
  children,
}: {
  names: readonly FilterName[];
  also?: string[];
  fallback?: RangeId;
  children?: ReactNode;
}): ReactNode {
  const params = useParams();
  const values = useGet("/api/v1/filters", {}).data;
  const all = [...timeFilters, ...names, ...also];
  const attributes = params.getAll("attribute");
  const keys = new Set([...Object.keys(values?.attributes ?? {}), ...attributes.map((pair) => pair.split("=")[0] ?? "")]);
  return (
    <>
      <TimeRange fallback={fallback} />
      {names.map((name) => {
        if (name === "attribute") {
          return [...keys].map((key) => {
            const mine = attributes.find((pair) => pair.startsWith(`${key}=`));
            const set = (value: string): void =>
              setParams({ attribute: [...attributes.filter((pair) => pair !== mine), value && `${key}=${value}`] });
            return (
              <Select
                key={key}
                label={sentence(key)}
                value={mine?.slice(key.length + 1) ?? ""}
                options={values?.attributes[key] ?? []}
                onChange={set}
              />
            );
          });
        }
        const [value, options] = [params.get(name) ?? "", values?.[lists[name]] ?? []];
        return (
          (value || options.length > 0) && (
            <Select
              key={name}
              label={sentence(name)}
              value={value}
              options={name === "user" ? options.map((user) => [user, person(user)] as const) : options}
              onChange={(chosen) => setParams({ [name]: chosen })}
            />
          )
        );
      })}
      {children}
      {all.some((name) => params.has(name)) && (
        <button className="button quiet" onClick={() => setParams(Object.fromEntries(all.map((name) => [name, ""])))}>
          Clear
        </button>
      )}
    </>
  );
}
