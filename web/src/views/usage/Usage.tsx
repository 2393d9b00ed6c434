import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api, download, type Schema } from "../../api/client";
import { SLOW, useGet } from "../../api/hooks";
import { agentLabel, compact, cost, count, percent, plural, sentence } from "../../lib/format";
import { periodsOf } from "../../lib/periods";
import { seriesColor } from "../../lib/theme";
import { sessionHref, useParam } from "../../lib/url";
import { Chart } from "../../ui/Chart";
import { Select } from "../../ui/controls";
import { Counted } from "../../ui/Counted";
import { Filters, provenance, useFilters } from "../../ui/filters";
import { Cost, Meter, Stats } from "../../ui/marks";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded, Notice } from "../../ui/states";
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
  const daily = useGet("/api/v1/usage", { query: { ...scope, group_by: [`day,${first}`] } }, { every: SLOW, keep: true });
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
              <Card title="Cost by day" aside="UTC">
                <Loaded query={daily}>{(days) => <Daily rows={labelled(days.rows, days.group_by)} />}</Loaded>
              </Card>
              <Card
                title={`By ${group_by.join(" and ")}`}
                flush
                aside={rows.length > MOST_ROWS && `The costliest ${MOST_ROWS} of ${count(rows.length)}; the CSV has all`}
              >
                <Table label="Usage" rows={labelled(rows.slice(0, MOST_ROWS), group_by)} columns={columnsOf(group_by, total.cost_usd)} />
              </Card>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

/** Adds its service to each agent that has a namesake. */
function labelled(rows: Row[], groups: string[]): Row[] {
  return rows.map((row) => ({
    ...row,
    group: row.group.map((value, i) => (groups[i] === "agent" ? agentLabel(value, row.service) : value)),
  }));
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
      cell: ({ group: { [i]: value } }) =>
        !value ? <span className="muted">{NONE}</span> : name === "session" ? <Link href={sessionHref(value)}>{value}</Link> : value,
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

/** Stacks the seven costliest groups, and the rest as one. Each row's groups are a day and a name. */
function Daily({ rows }: { rows: Row[] }): ReactNode {
  const { starts, labels } = periodsOf(
    rows.map((row) => row.group[0] ?? ""),
    "day",
  );
  const totals = new Map<string, number>();
  for (const row of rows) totals.set(row.group[1] ?? "", (totals.get(row.group[1] ?? "") ?? 0) + (row.cost_usd ?? 0));
  const top = [...totals]
    .sort((a, b) => b[1] - a[1])
    .slice(0, 7)
    .map(([name]) => name);
  const series = [...top.map((name) => name || NONE), ...(totals.size > top.length ? ["All others"] : [])].map((name, i) => ({
    name,
    color: seriesColor(i),
    values: starts.map((): number | null => null),
  }));
  for (const {
    group: [day = "", name = ""],
    cost_usd,
  } of rows) {
    const [values, at] = [series.at(top.indexOf(name))?.values ?? [], starts.indexOf(Date.parse(day))];
    if (cost_usd !== null) values[at] = (values[at] ?? 0) + cost_usd;
  }
  return <Chart title="Cost by day" kind="bars" format={cost} labels={labels} series={series} />;
}
