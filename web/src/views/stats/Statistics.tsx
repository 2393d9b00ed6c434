// What the pages for agents and for tools share.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import type { List } from "../../api/hooks";
import { compact, count, duration, percent } from "../../lib/format";
import type { Interval, Step } from "../../lib/periods";
import { sessionsOf, setParams, useParams } from "../../lib/url";
import { Counted, type CountedRange } from "../../ui/Counted";
import { Filters, provenance, useFilters, type FilterQuery } from "../../ui/filters";
import { KindIcon } from "../../ui/marks";
import { Card, Page } from "../../ui/Page";
import { Plots, type Plot } from "../../ui/Plots";
import { Empty, Loaded, More } from "../../ui/states";
import { StepTabs } from "../../ui/StepTabs";
import { Table, type Column } from "../../ui/Table";

type Point = Schema["ToolPoint"];
type Subject = Omit<Point, "time"> & { name: string; service?: string; series: Point[] };

const filters = ["agent", ...provenance] as const;

export function useScope({ interval }: Step): FilterQuery<(typeof filters)[number]> & { interval: Interval; limit: number } {
  return { ...useFilters(filters), interval, limit: 1000 };
}

export const timesOf = (rows?: Subject[]): string[] | undefined => rows?.flatMap((row) => row.series.map((point) => point.time));

interface Props<T extends Subject> {
  kind: "agent" | "tool";
  list: List<T>;
  step: Step;
  counted?: CountedRange;
  /** The second column, and those at the end. */
  about: Column<T>;
  columns?: Column<T>[];
  plots?: Plot<T["series"][number]>[];
}

export function Statistics<T extends Subject>({ kind, list, step, counted, about, columns = [], plots = [] }: Props<T>): ReactNode {
  const [title, calls] = kind === "agent" ? ["Agents", "Runs"] : ["Tools", "Calls"];
  const params = useParams();
  const chosen =
    list.data?.find((row) => row.name === params.get("select") && (row.service ?? "") === (params.get("of") ?? "")) ?? list.data?.[0];
  const timed = (name: string, of: (row: Omit<Point, "time">) => number): Column<T> => ({
    name,
    kind: "number",
    wide: name !== "p95",
    cell: (row) => (row.calls > 0 ? duration(of(row)) : "–"),
    sort: of,
  });
  const allPlots: Plot<T["series"][number]>[] = [
    {
      title: calls,
      kind: "bars",
      whole: true,
      format: compact,
      series: [
        { name: "Succeeded", color: `var(--${kind})`, of: (point) => point.calls - point.failures },
        { name: "Failed", color: "var(--bad)", of: (point) => point.failures },
      ],
    },
    {
      title: "Latency",
      kind: "lines",
      format: duration,
      series: (["p50", "p95", "p99"] as const).map((name, i) => ({
        name,
        color: `var(--series-${i})`,
        of: (point) => (point.calls > 0 ? point[`${name}_ms`] : null),
      })),
    },
    ...plots,
  ];
  return (
    <Page title={title} toolbar={<Filters names={filters} />} actions={<StepTabs of={step} />}>
      <Counted range={counted} />
      <Loaded query={list} empty={<Empty title={`No ${kind} in this range`} />}>
        {(rows) => (
          <>
            {chosen && (
              <section className="stack tight" aria-label="Over time">
                <div className="row">
                  <KindIcon kind={kind} />
                  <h2 className="clip">{chosen.name}</h2>
                  <span className="muted clip">{chosen.service}</span>
                  <Link className="push number" href={sessionsOf(kind, chosen)}>
                    Its sessions
                  </Link>
                </div>
                <Plots plots={allPlots} points={chosen.series} interval={step.interval} />
              </section>
            )}
            <Card title={`All ${title.toLowerCase()}`} flush aside="Choose one to chart it">
              <Table
                label={title}
                rows={rows}
                chosen={(row) => row === chosen}
                columns={[
                  {
                    name: "Name",
                    kind: "grow",
                    width: "50%",
                    sort: (row) => row.name,
                    cell: (row) => (
                      <button
                        className="row-link"
                        onClick={(event) => {
                          setParams({ select: row.name, of: row.service }, { replace: true });
                          event.currentTarget.closest(".page-body")?.scrollTo({ top: 0 });
                        }}
                      >
                        {row.name}
                      </button>
                    ),
                  },
                  about,
                  { name: calls, kind: "number", cell: (row) => count(row.calls), sort: (row) => row.calls },
                  {
                    name: "Failure rate",
                    kind: "number",
                    cell: (row) => <span className={row.failures > 0 ? "bad" : "muted"}>{percent(row.failure_rate)}</span>,
                    sort: (row) => row.failure_rate,
                  },
                  timed("p50", (row) => row.p50_ms),
                  timed("p95", (row) => row.p95_ms),
                  timed("p99", (row) => row.p99_ms),
                  ...columns,
                ]}
              />
            </Card>
          </>
        )}
      </Loaded>
      <More list={list} />
    </Page>
  );
}
