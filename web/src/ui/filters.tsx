import { useMemo, useState, type ReactNode } from "react";
import { useGet } from "../api/hooks";
import { dateTime, sentence } from "../lib/format";
import { setParams, useParams } from "../lib/url";
import { Select } from "./controls";
import { Dialog } from "./Dialog";

const HOUR = 3_600_000;
const ranges = new Map([
  ["1h", { text: "Last hour", ms: HOUR }],
  ["24h", { text: "Last 24 hours", ms: 24 * HOUR }],
  ["7d", { text: "Last 7 days", ms: 7 * 24 * HOUR }],
  ["30d", { text: "Last 30 days", ms: 30 * 24 * HOUR }],
]);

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

export const provenance = ["runtime", "service", "user", "environment", "build", "attribute"] as const;

/** The time range and the named filters, as query parameters of the API. Those that are not set are left out. */
export function useFilters<N extends FilterName>(names: readonly N[]): FilterQuery<N> {
  const params = useParams();
  const ms = ranges.get(params.get("range") ?? "")?.ms;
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
  children,
}: {
  names: readonly FilterName[];
  also?: string[];
  children?: ReactNode;
}): ReactNode {
  const params = useParams();
  const values = useGet("/api/v1/filters", {}).data;
  const all = ["range", "from", "to", ...names, ...also];
  const attributes = params.getAll("attribute");
  const keys = new Set([...Object.keys(values?.attributes ?? {}), ...attributes.map((pair) => pair.split("=")[0] ?? "")]);
  return (
    <>
      <TimeRange />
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
              options={options}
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

function TimeRange(): ReactNode {
  const params = useParams();
  const [asking, setAsking] = useState(false);
  const bounds = ["from", "to"].flatMap((name) => {
    const time = Date.parse(params.get(name) ?? "");
    return Number.isNaN(time) ? [] : `${name} ${dateTime(time)}`;
  });
  const apply = (form: FormData): void => {
    const read = (name: string): string => (form.get(name) ? new Date(String(form.get(name))).toISOString() : "");
    setParams({ range: "", from: read("from"), to: read("to") });
    setAsking(false);
  };
  return (
    <>
      <Select
        label="Time"
        none="All time"
        value={params.get("range") ?? bounds.join(" ")}
        options={[...[...ranges].map(([value, { text }]) => [value, text] as const), ["custom", "Between two times…"]]}
        onChange={(range) => (range === "custom" ? setAsking(true) : setParams({ range, from: "", to: "" }))}
      />
      {asking && (
        <Dialog title="Time range" onClose={() => setAsking(false)}>
          <form className="stack" action={apply}>
            {["from", "to"].map((name) => (
              <label key={name} className="field">
                {sentence(name)}
                <input name={name} type="datetime-local" max="9999-12-31T00:00" />
              </label>
            ))}
            <button className="button primary">Apply</button>
          </form>
        </Dialog>
      )}
    </>
  );
}
