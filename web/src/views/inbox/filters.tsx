import { ListFilter, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Schema } from "../../api/client";
import { useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { cost, count, duration, person } from "../../lib/format";
import { useKeys } from "../../lib/keys";
import { setParams, useParam, useParams } from "../../lib/url";
import { areaOptions } from "../../ui/analysis";
import { SearchBox } from "../../ui/controls";
import { TimeRange } from "../../ui/TimeRange";
import { Picker, type Option } from "../../ui/Picker";
import { conditionsOn, useScoreNames } from "../scores/values";
import { useOverview } from "./overview";
import { chipNames, filterNames } from "./query";

type Name = (typeof chipNames)[number];

interface Filter {
  label: string;
  /** The values on offer. */
  values: string[];
  /** How a value reads. */
  text?: (value: string) => string;
  /** The value for what was typed, if it is one. Without this, only those on offer can be chosen. */
  typed?: (text: string) => string | undefined;
  /** Only links from other pages set it. */
  linked?: boolean;
  /** What to type. */
  field?: string;
  /** Whether a new value takes the place of an earlier one. By default it does. */
  replaces?: (earlier: string, value: string) => boolean;
}

const named = (label: string, values: string[] = []): Filter => ({ label, values, typed: (text) => text });
const repeatable = { replaces: (earlier: string, value: string) => earlier === value };
const keyOf = (pair: string): string => pair.split("=")[0] ?? "";

function choice(label: string, options: readonly (readonly [string, string])[]): Filter {
  const texts = new Map(options);
  return { label, values: [...texts.keys()], text: (value) => texts.get(value) ?? value };
}

const yesOrNo = (label: string): Filter => choice(label, Object.entries({ true: "yes", false: "no" }));

function atLeast(label: string, unit: string, values: number[], format: (n: number) => string, scale = (n: number) => n): Filter {
  return {
    label,
    values: values.map(String),
    text: (value) => `at least ${format(Number(value))}`,
    field: `Choose, or type ${unit}`,
    typed: (text) => (/^\$?\d*\.?\d+$/.test(text) ? String(scale(Number(text.replace("$", "")))) : undefined),
  };
}

function useFilterList(): Record<Name, Filter> {
  const { statuses, labels, assignees } = useOverview();
  const known: Partial<Schema["FilterValues"]> = useGet("/api/v1/filters", {}).data ?? {};
  const conditions = conditionsOn(useScoreNames()).filter((condition) => !condition.endsWith("="));
  const pairs = Object.entries(known.attributes ?? {}).flatMap(([key, values]) => values.map((value) => `${key}=${value}`));
  const params = useParams();
  const id = params.get("fingerprint") ?? "";
  const query = { service: params.get("service") ?? "" };
  const problem = useGet("/api/v1/problems/{id}", { path: { id }, query }, { enabled: useCan("read") && id !== "" }).data;
  const statusNames = statuses.map(({ id, name }) => [id, name] as const);
  return {
    status: choice("Status", statusNames),
    label: { ...named("Label", labels), ...repeatable },
    assignee: named("Assignee", assignees),
    flagged: yesOrNo("Flagged"),
    assigned: yesOrNo("Assigned"),
    outcome: { label: "Outcome", values: ["failed", "completed", "unknown"] },
    has_errors: yesOrNo("Has errors"),
    area: choice("Finding", areaOptions),
    severity: { label: "Severity", values: ["high", "medium", "low"] },
    fingerprint: { label: "Problem", values: [], linked: true, text: (id) => problem?.title ?? id },
    min_cost_usd: atLeast("Cost", "dollars", [0.01, 0.1, 1, 10], cost),
    min_duration_ms: atLeast("Duration", "seconds", [1000, 10_000, 60_000, 600_000], duration, (seconds) => Math.round(seconds * 1000)),
    min_tokens: atLeast("Tokens", "a number", [1000, 10_000, 100_000, 1_000_000], count, Math.round),
    score: { ...named("Score", conditions), ...repeatable, field: "Choose, or type one such as helpfulness<0.5" },
    service: named("Service", known.services),
    agent: named("Agent", known.agents),
    agent_service: { ...named("Agent's service", known.services), linked: true },
    model: named("Model", known.models),
    tool: named("Tool", known.tools),
    runtime: named("Runtime", known.runtimes),
    user: { ...named("User", known.users), text: person },
    environment: named("Environment", known.environments),
    build: named("Build", known.builds),
    kind: choice("Kind", Object.entries({ observed: "Observed sessions", talk: "Talks with Heart" })),
    attribute: {
      label: "Attribute",
      values: pairs,
      field: "Choose, or type KEY=VALUE",
      typed: (text) => (/^[^=]+=./.test(text) ? text : undefined),
      replaces: (earlier, value) => keyOf(earlier) === keyOf(value),
    },
    by_start: { ...yesOrNo("Started in the range"), linked: true },
  };
}

/** The search, the time, a chip for each filter that is set, and a menu of the others. */
export function SessionFilters({ children }: { children: ReactNode }): ReactNode {
  const params = useParams();
  const [words, setWords] = useParam("q", { replace: true });
  const filters = useFilterList();
  const [picking, setPicking] = useState<{ name?: Name; instead?: string; key?: string }>();
  const close = (): void => setPicking(undefined);
  useKeys({ f: () => setPicking({}) });

  const textOf = (name: Name, value: string): string => filters[name].text?.(value) ?? value;
  const set = (name: Name, values: string[]): void => {
    // A status brings its own state. In the other tab it would find nothing.
    const leavesTab = name === "status" && values.length > 0 && params.get("state") !== "all";
    setParams({ [name]: values, ...(leavesTab && { state: "" }), ...(name === "agent" && { agent_service: "" }) });
  };
  const option = (name: Name, value: string, prefix = ""): Option => {
    const kept = params
      .getAll(name)
      .filter((earlier) => earlier !== picking?.instead && filters[name].replaces?.(earlier, value) === false);
    return { text: prefix + textOf(name, value), checked: params.getAll(name).includes(value), pick: () => set(name, [...kept, value]) };
  };

  let picker: ReactNode;
  if (picking?.key) {
    const { key } = picking;
    const toOption = (value: string): Option => ({ ...option("attribute", `${key}=${value}`), text: value });
    picker = <AttributeValues name={key} option={toOption} onClose={close} />;
  } else if (picking?.name) {
    const { name } = picking;
    const { label, values, typed, field = "Find a value" } = filters[name];
    const options =
      name === "attribute"
        ? [...new Set(values.map(keyOf))].map((key) => ({ text: key, pick: () => setPicking({ ...picking, key }) }))
        : values.map((value) => option(name, value));
    const others = (text: string): Option[] => [typed?.(text)].flatMap((value) => (value ? option(name, value) : []));
    picker = <Picker key={name} title={label} field={field} options={options} others={others} onClose={close} />;
  } else if (picking) {
    const offered = chipNames.filter((name) => !filters[name].linked);
    const kinds = offered.map((name) => ({ text: filters[name].label, pick: () => setPicking({ name }) }));
    // Typing a value finds it without naming its filter first.
    const others = (text: string): Option[] =>
      offered.flatMap((name) =>
        filters[name].values
          .filter((value) => textOf(name, value).toLowerCase().includes(text.toLowerCase()))
          .slice(0, 5)
          .map((value) => option(name, value, `${filters[name].label}: `)),
      );
    picker = <Picker title="Add a filter" field="Find a filter or a value" options={kinds} others={others} onClose={close} />;
  }

  const chips = chipNames.flatMap((name) =>
    params.getAll(name).map((value) => {
      const text = `${filters[name].label}: ${textOf(name, value)}`;
      const rest = params.getAll(name).filter((other) => other !== value);
      return (
        <span key={`${name}=${value}`} className="chip set filter">
          <button
            className="clip"
            title={text}
            onClick={() => setPicking({ name, instead: value, key: name === "attribute" ? keyOf(value) : undefined })}
          >
            {text}
          </button>
          <button aria-label={`Remove ${text}`} onClick={() => set(name, rest)}>
            <X />
          </button>
        </span>
      );
    }),
  );
  return (
    <div className="row wrap session-filters">
      <SearchBox label="Find by request, name or id" value={words} onChange={setWords} />
      <TimeRange />
      {chips}
      <button className="chip" title="Shortcut: f" onClick={() => setPicking({})}>
        <ListFilter />
        Filter
      </button>
      {filterNames.some((name) => params.has(name)) && (
        <button className="button quiet" onClick={() => setParams(Object.fromEntries(filterNames.map((name) => [name, ""])))}>
          Clear
        </button>
      )}
      <span className="row push">{children}</span>
      {picker}
    </div>
  );
}

function AttributeValues({ name, option, onClose }: { name: string; option: (value: string) => Option; onClose: () => void }): ReactNode {
  const values = useGet("/api/v1/filters", { query: { attribute: name } }).data?.attributes[name] ?? [];
  return <Picker title={name} field="Find a value" options={values.map(option)} others={(text) => [option(text)]} onClose={onClose} />;
}
