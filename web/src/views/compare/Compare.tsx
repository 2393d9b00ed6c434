import { GitCompareArrows } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useGet } from "../../api/hooks";
import { person, sentence } from "../../lib/format";
import { localZone, wallTime } from "../../lib/ranges";
import { releaseHref, setParams, useParam } from "../../lib/url";
import { Select } from "../../ui/controls";
import { Filters, provenance, useFilters } from "../../ui/filters";
import { Page } from "../../ui/Page";
import { SessionChoice } from "../../ui/SessionChoice";
import { Empty, Loaded } from "../../ui/states";
import { Condition } from "../scores/Condition";
import { Result } from "./Result";

const filters = ["agent", ...provenance] as const;
const lists = { build: "builds", environment: "environments", service: "services", user: "users", runtime: "runtimes" } as const;

export default function Compare(): ReactNode {
  const [by] = useParam("by", { fallback: "records" });
  const [before, setBefore] = useParam("before");
  const [after, setAfter] = useParam("after");
  const [at, setAt] = useParam("at");
  const [score, setScore] = useParam("score");
  // What tells the groups apart cannot narrow them too.
  const names = filters.filter((name) => name !== by);
  const narrowing = useFilters(names);
  const values = useGet("/api/v1/filters", {}).data;

  const choices = new Map<string, readonly string[]>([
    ["records", []],
    ...Object.entries(lists).map(([name, list]) => [name, values?.[list] ?? []] as const),
    ...Object.entries(values?.attributes ?? {}).map(([key, known]) => [`attribute:${key}`, known] as const),
    ["time", []],
  ]);
  const options = (choices.get(by) ?? []).map((value) => [value, by === "user" ? person(value) : value] as const);
  const ready = by === "time" ? at !== "" : before !== "" && after !== "";
  const pair = useGet("/api/v1/comparisons", { query: { before, after, outcome_score: score } }, { enabled: ready && by === "records" });
  const groups = useGet(
    "/api/v1/comparisons/groups",
    { query: { ...narrowing, outcome_score: score, ...(by === "time" ? { at } : { by, before, after }) } },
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
            options={[...choices.keys()].map(
              (key) => [key, key.split("attribute:")[1] ?? sentence(key === "records" ? "sessions" : key)] as const,
            )}
            onChange={(chosen) => setParams({ by: chosen, before: "", after: "", at: "" })}
          />
          {by === "time" ? (
            <input
              type="datetime-local"
              aria-label="Time of the change"
              max="9999-12-31T00:00"
              title={localZone}
              defaultValue={Date.parse(at) ? wallTime(Date.parse(at), localZone) : ""}
              onChange={({ target }) => setAt(target.value && new Date(target.value).toISOString())}
            />
          ) : by === "records" ? (
            <>
              <SessionChoice label="Before" value={before} onChange={setBefore} />
              <SessionChoice label="After" value={after} onChange={setAfter} />
            </>
          ) : (
            <>
              <Select label="Before" none="Choose" value={before} options={options} onChange={setBefore} />
              <Select label="After" none="Choose" value={after} options={options} onChange={setAfter} />
            </>
          )}
          <Condition label="Passed if" none="The workspace's outcome score says so" value={score} onChange={setScore} />
          {by !== "records" && <Filters names={names} />}
        </>
      }
    >
      {ready ? (
        <Loaded query={by === "records" ? pair : groups}>{(comparison) => <Result of={comparison} />}</Loaded>
      ) : (
        <Empty icon={GitCompareArrows} title="Choose a before and an after">
          Compare two analysed sessions, or two groups of runs such as two builds.
          <Releases />
        </Empty>
      )}
    </Page>
  );
}

function Releases(): ReactNode {
  const releases = useGet("/api/v1/comparisons/releases", { query: { limit: 8 } }).data?.items ?? [];
  return releases.map((release) => (
    <p key={release.service}>
      <Link href={releaseHref(release)}>
        {release.service}: {release.previous} → {release.build}
      </Link>
    </p>
  ));
}
