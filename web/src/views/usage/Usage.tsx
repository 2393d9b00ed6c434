import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api, download, type Schema } from "../../api/client";
import { SLOW, useGet } from "../../api/hooks";
import { agentLabel, compact, cost, count, percent, person, plural, sentence } from "../../lib/format";
import { periodsOf, useStep, type Interval } from "../../lib/periods";
import { seriesColor } from "../../lib/theme";
import { sessionsHref, useParam } from "../../lib/url";
import { Chart } from "../../ui/Chart";
import { Select } from "../../ui/controls";
import { Counted } from "../../ui/Counted";
import { Filters, provenance, useFilters } from "../../ui/filters";
import { Cost, Meter, Stats } from "../../ui/marks";
import { Card, Page } from "../../ui/Page";
import { SessionLink } from "../../ui/SessionLink";
import { Empty, Loaded, Notice } from "../../ui/states";
import { StepTabs } from "../../ui/StepTabs";
import { Table, type Column } from "../../ui/Table";

type Row = Schema["UsageRow"];

const filters = ["agent", ...provenance] as const;
const groupings = ["person", "team", "model", "agent", "service", "runtime", "environment", "build", "session"];
const NONE = "(not stated)";
const MOST_ROWS = 500;

export default function Usage(): ReactNode {
  const [first, setFirst] = useParam("by", { fallback: "model" });
  const [second, setSecond] = useParam("then");
  const scope = useFilters(filters);
  const attributes = Object.keys(useGet("/api/v1/filters", {}).data?.attributes ?? {});
  const options = [...groupings, ...attributes.filter((key) => key !== "team").map((key) => `attribute:${key}`)];
  // The API takes this list with commas.
  const query = { ...scope, group_by: [[...new Set([first, second])].filter(Boolean).join()] };
  const report = useGet("/api/v1/usage", { query }, { every: SLOW, keep: true });
  const step = useStep();
  // Most sessions lie within one bar, so a stack of them would say nothing.
  const stacked = first === "session" ? "model" : first;
  const overTime = useGet("/api/v1/usage", { query: { ...scope, group_by: [`${step.interval},${stacked}`] } }, { every: SLOW, keep: true });
  step.fit(overTime.data?.rows.map((row) => row.group[0] ?? ""));
  const save = useMutation({
    mutationFn: () => download("usage.csv", api.GET("/api/v1/usage.csv", { params: { query }, parseAs: "blob" })),
  });
  return (
    <Page
      title="Usage"
      toolbar={<Filters names={filters} />}
      actions={
        <>
          <Select label="By" none={null} value={first} options={options} onChange={setFirst} />
          <Select
            label="Then by"
            none="Nothing"
            value={second}
            options={options.filter((option) => option !== first)}
            onChange={setSecond}
          />
          <button className="button" onClick={() => save.mutate()}>
            <Download />
            CSV
          </button>
        </>
      }
    >
      {save.error && <Notice tone="bad">{save.error.message}</Notice>}
      <Counted range={report.data} />
      <Loaded query={report}>
        {({ total, rows, group_by }) =>
          rows.length === 0 ? (
            <Empty title="No model call in this range" />
          ) : (
            <>
              <Stats
                boxed
                of={{
                  Cost: <Cost of={total} />,
                  "Model calls": count(total.model_calls),
                  "Input tokens": compact(total.input_tokens),
                  "Read from cache": percent(total.tokens.cache_read / (total.input_tokens || 1)),
                  "Output tokens": compact(total.output_tokens),
                }}
              />
              {total.unpriced_calls > 0 && (
                <Notice tone="warn">
                  The cost leaves out {plural(total.unpriced_calls, "model call")} without a known price or token count.
                </Notice>
              )}
              <Card title="Cost over time" aside={<StepTabs of={step} />}>
                <Loaded query={overTime}>{(report) => <OverTime rows={report.rows} groups={report.group_by} />}</Loaded>
              </Card>
              {group_by.includes("person") && rows.some((row) => row.group.some((value) => person(value) !== value)) && (
                <Notice>
                  Claude Code sends only an anonymous id for someone who has not signed in to an account. To name them, set{" "}
                  <code>OTEL_RESOURCE_ATTRIBUTES=user.email=…</code> where it runs.
                </Notice>
              )}
              <Card
                title={`By ${group_by.join(" and ")}`}
                flush
                aside={rows.length > MOST_ROWS && `The costliest ${MOST_ROWS} of ${count(rows.length)}; the CSV has all`}
              >
                <Table label="Usage" rows={rows.slice(0, MOST_ROWS)} columns={columnsOf(group_by, total.cost_usd)} />
              </Card>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

/** An agent that has a namesake comes with its service. */
function labelOf(row: Row, groups: string[], at: number): string {
  const value = row.group[at];
  if (!value) return NONE;
  if (groups[at] === "agent") return agentLabel(value, row.service);
  return groups[at] === "person" ? person(value) : value;
}

/** The filter of the sessions that a group's value stands for. A team has none, since it may come from several attributes. */
function filterOf(group: string, value: string, row: Row): Record<string, unknown> | undefined {
  if (group === "team") return undefined;
  const [, key] = group.split(/^attribute:/);
  const others = new URLSearchParams(location.search).getAll("attribute").filter((pair) => !pair.startsWith(`${key}=`));
  if (key) return { attribute: [...others, `${key}=${value}`] };
  return group === "agent" ? { agent: value, agent_service: row.service } : { [group === "person" ? "user" : group]: value };
}

function Group({ row, groups, at }: { row: Row; groups: string[]; at: number }): ReactNode {
  const value = row.group[at];
  if (!value) return <span className="muted">{NONE}</span>;
  if (groups[at] === "session") return <SessionLink id={value} />;
  const filter = filterOf(groups[at] ?? "", value, row);
  const label = labelOf(row, groups, at);
  return filter ? (
    <Link href={sessionsHref(filter)} title={value}>
      {label}
    </Link>
  ) : (
    label
  );
}

function columnsOf(groups: string[], total: number | null): Column<Row>[] {
  const figure = (name: string, of: (row: Row) => number): Column<Row> => ({
    name,
    kind: "number",
    wide: true,
    cell: (row) => compact(of(row)),
    sort: of,
  });
  const shareOf = (row: Row): number => (row.cost_usd ?? 0) / (total || 1);
  return [
    ...groups.map((name, i): Column<Row> => ({
      name: sentence(name),
      kind: "grow",
      width: `${60 / groups.length}%`,
      sort: (row) => row.group[i] ?? "",
      cell: (row) => <Group row={row} groups={groups} at={i} />,
    })),
    figure("Calls", (row) => row.model_calls),
    figure("Input", (row) => row.input_tokens),
    figure("Cached", (row) => row.tokens.cache_read),
    figure("Output", (row) => row.output_tokens),
    { name: "Cost", kind: "number", cell: (row) => <Cost of={row} />, sort: (row) => row.cost_usd ?? -1 },
    { name: "Share", kind: "number", cell: (row) => row.cost_usd !== null && percent(shareOf(row)) },
    {
      name: "Bar",
      head: <span className="unseen">Share as a bar</span>,
      width: "16%",
      wide: true,
      cell: (row) => <Meter parts={[{ share: shareOf(row), color: "var(--agent)" }]} />,
    },
  ];
}

/** Stacks the seven costliest groups, and the rest as one. The groups are an interval and one other. */
function OverTime({ rows, groups }: { rows: Row[]; groups: string[] }): ReactNode {
  const { starts, labels } = periodsOf(
    rows.map((row) => row.group[0] ?? ""),
    groups[0] as Interval,
  );
  const totals = new Map<string, number>();
  for (const row of rows) totals.set(labelOf(row, groups, 1), (totals.get(labelOf(row, groups, 1)) ?? 0) + (row.cost_usd ?? 0));
  const top = [...totals]
    .sort((a, b) => b[1] - a[1])
    .slice(0, 7)
    .map(([name]) => name);
  const series = [...top, ...(totals.size > top.length ? ["All others"] : [])].map((name, i) => ({
    name,
    color: seriesColor(i),
    values: starts.map((): number | null => null),
  }));
  for (const row of rows) {
    const values = series.at(top.indexOf(labelOf(row, groups, 1)))?.values ?? [];
    const at = starts.indexOf(Date.parse(row.group[0] ?? ""));
    if (row.cost_usd !== null) values[at] = (values[at] ?? 0) + row.cost_usd;
  }
  return <Chart title="Cost over time" kind="bars" format={cost} labels={labels} series={series} />;
}
