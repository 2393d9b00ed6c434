import { GitCompareArrows } from "lucide-react";
import type { ReactNode } from "react";
import { useGet } from "../../api/hooks";
import { sentence } from "../../lib/format";
import { setParams, useParam } from "../../lib/url";
import { Select } from "../../ui/controls";
import { Filters, useFilters } from "../../ui/filters";
import { Page } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/states";
import { Condition } from "../scores/Condition";
import { Result } from "./Result";

const filters = ["agent", "service"] as const;
const lists = { build: "builds", environment: "environments", service: "services", user: "users", runtime: "runtimes" } as const;

export default function Compare(): ReactNode {
  const [by] = useParam("by", { fallback: "records" });
  const [before, setBefore] = useParam("before");
  const [after, setAfter] = useParam("after");
  const [at, setAt] = useParam("at");
  const [score, setScore] = useParam("score");
  const narrowing = useFilters(filters);
  const values = useGet("/api/v1/filters", {}).data;
  const sessions = useGet("/api/v1/sessions", { query: { limit: 200 } }, { enabled: by === "records" }).data?.items ?? [];

  const choices = new Map<string, readonly (string | readonly [string, string])[]>([
    [
      "records",
      sessions.flatMap(({ analysis, name, service, build }) =>
        analysis.record_id ? [[analysis.record_id, `${name} ${service} ${build}`] as const] : [],
      ),
    ],
    ...Object.entries(lists).map(([name, list]) => [name, values?.[list] ?? []] as const),
    ...Object.entries(values?.attributes ?? {}).map(([key, known]) => [`attribute:${key}`, known] as const),
    ["time", []],
  ]);
  const ready = by === "time" ? at !== "" : before !== "" && after !== "";
  const pair = useGet("/api/v1/comparisons", { query: { before, after, score } }, { enabled: ready && by === "records" });
  const groups = useGet(
    "/api/v1/comparisons/groups",
    { query: { ...narrowing, score, ...(by === "time" ? { at } : { by, before, after }) } },
    { enabled: ready && by !== "records" },
  );
  return (
    <Page
      title="Compare"
      toolbar={
        <>
          <Select
            label="By"
            none={null}
            value={by}
            options={[...choices.keys()].map((key) => [key, key.split("attribute:")[1] ?? sentence(key)] as const)}
            onChange={(chosen) => setParams({ by: chosen, before: "", after: "", at: "" })}
          />
          {by === "time" ? (
            <input
              type="datetime-local"
              aria-label="Time of the change"
              max="9999-12-31T00:00"
              defaultValue={localTime(at)}
              onChange={({ target }) => setAt(target.value && new Date(target.value).toISOString())}
            />
          ) : (
            <>
              <Select label="Before" none="Choose" value={before} options={choices.get(by) ?? []} onChange={setBefore} />
              <Select label="After" none="Choose" value={after} options={choices.get(by) ?? []} onChange={setAfter} />
            </>
          )}
          <Condition label="Passed if" none="The workspace's outcome score says so" value={score} onChange={setScore} />
          {by !== "records" && <Filters names={filters} />}
        </>
      }
    >
      {ready ? (
        <Loaded query={by === "records" ? pair : groups}>{(comparison) => <Result of={comparison} />}</Loaded>
      ) : (
        <Empty icon={GitCompareArrows} title="Choose a before and an after">
          Compare two analysed sessions, or two groups of runs such as two builds.
        </Empty>
      )}
    </Page>
  );
}

/** A time as a datetime-local input takes it. */
function localTime(text: string): string {
  const time = new Date(text);
  return Number.isNaN(time.getTime()) ? "" : new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
