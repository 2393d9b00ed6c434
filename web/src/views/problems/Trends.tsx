import { TrendingUp } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { SLOW, useList } from "../../api/hooks";
import { compact, percent, sentence } from "../../lib/format";
import { timesOf, useStep } from "../../lib/periods";
import { filteredHref, useChoice } from "../../lib/url";
import { Tabs } from "../../ui/controls";
import { Filters, provenance, useFilters } from "../../ui/filters";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded, More } from "../../ui/states";
import { StepTabs } from "../../ui/StepTabs";
import { Table } from "../../ui/Table";
import { nameOf, TrendChart } from "./TrendChart";

const filters = ["agent", ...provenance] as const;
const groupings = ["area", "agent", "build"] as const;
const shown = ["with_findings", "failed", "score", "input_tokens"] as const;
const CHARTED = 8;

export default function Trends(): ReactNode {
  const [by, setBy] = useChoice("by", groupings);
  const step = useStep();
  // Outcome, score and tokens are those of a whole run, and would pass for an area's own.
  const ofRuns = by !== "area";
  const [measure, setMeasure] = useChoice<(typeof shown)[number]>("measure", ofRuns ? shown : ["with_findings"]);
  const trends = useList("/api/v1/trends", { query: { ...useFilters(filters), by, interval: step.interval } }, { every: SLOW });
  step.fit(timesOf(trends.data));
  return (
    <Page
      title="Trends"
      marks={<Tabs label="Group by" value={by} options={groupings} onChange={setBy} />}
      toolbar={<Filters names={filters} />}
    >
      <Loaded query={trends} empty={<Empty icon={TrendingUp} title="No analysed run matches" />}>
        {(rows) => (
          <>
            <Card
              title={ofRuns ? "Runs over time" : "Share of runs with findings"}
              aside={
                <>
                  {ofRuns && <Tabs label="Measure" value={measure} options={shown} onChange={setMeasure} />}
                  <StepTabs of={step} />
                </>
              }
            >
              <TrendChart trends={rows.slice(0, CHARTED)} by={by} interval={step.interval} measure={measure} />
            </Card>
            <Card title={`By ${by}`} flush>
              <Table
                label="Trends"
                rows={rows}
                rowKey={(t) => t.key}
                columns={[
                  {
                    name: sentence(by),
                    kind: "grow",
                    width: "100%",
                    cell: (t) =>
                      !t.key ? (
                        <span className="muted">{nameOf(t.key, by)}</span>
                      ) : (
                        <Link className="row-link" href={filteredHref("/problems", { status: "all", [by]: t.key })}>
                          {nameOf(t.key, by)}
                        </Link>
                      ),
                  },
                  { name: by === "area" ? "Runs checked" : "Runs", kind: "number", cell: (t) => compact(t.runs) },
                  { name: "With findings", kind: "number", cell: (t) => percent(t.affected / t.runs) },
                  { name: "Findings", kind: "number", wide: true, cell: (t) => compact(t.findings) },
                  ofRuns && { name: "Failed", kind: "number", cell: (t) => percent(t.failed / t.runs) },
                  ofRuns && { name: "Mean score", kind: "number", wide: true, cell: (t) => t.score?.toFixed(0) ?? "–" },
                  ofRuns && { name: "Mean tokens in", kind: "number", wide: true, cell: (t) => compact(t.input_tokens) },
                ]}
              />
              <More list={trends} />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}
