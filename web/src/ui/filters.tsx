import type { ReactNode } from "react";
import { useGet } from "../api/hooks";
import { person, sentence } from "../lib/format";
import type { RangeId } from "../lib/ranges";
import { setParams, timeFilters, useParams } from "../lib/url";
import { AttributeFilters } from "./AttributeFilters";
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
export type FilterQuery<N extends FilterName> = { range?: RangeId; from?: string; to?: string } & {
  [K in N]?: K extends "attribute" ? string[] : string;
};

/** The time range and the named filters, as query parameters of the API. Those that are not set are left out. */
export function useFilters<N extends FilterName>(names: readonly N[]): FilterQuery<N> {
  const params = useParams();
  const set = [...timeFilters, ...names].filter((name) => params.get(name));
  return Object.fromEntries(set.map((name) => [name, name === "attribute" ? params.getAll(name) : params.get(name)])) as FilterQuery<N>;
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
  return (
    <>
      <TimeRange fallback={fallback} />
      {names.map((name) => {
        if (name === "attribute") return <AttributeFilters key={name} known={values?.attributes ?? {}} />;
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
