import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { api, body, type Schema } from "../../api/client";
import { useChange, useGet, useList } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { compact, count, plural, sentence } from "../../lib/format";
import { href, traceHref } from "../../lib/url";
import { Chart } from "../../ui/Chart";
import { Badge, Failures, Stats, Time } from "../../ui/marks";
import { Notices } from "../../ui/Notices";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded, More, Notice } from "../../ui/states";
import { Table } from "../../ui/Table";
import "./pipeline.css";

type Status = Schema["Status"];

const EVERY = 2000;
const KEPT = 60;

const total = (status: Status, field: "accepted" | "refused"): number => status.sources.reduce((sum, source) => sum + source[field], 0);

/** Events a second between each reading of the status and the one before, since the page was opened. */
function useRates(status: Status | undefined, at: number): { at: number; rate: number }[] {
  const [readings, setReadings] = useState<{ at: number; accepted: number }[]>([]);
  if (status && readings.at(-1)?.at !== at) setReadings([...readings.slice(-KEPT), { at, accepted: total(status, "accepted") }]);
  return readings.flatMap((now, i) => {
    const before = readings[i - 1];
    return before ? { at: now.at, rate: (Math.max(0, now.accepted - before.accepted) * 1000) / (now.at - before.at) } : [];
  });
}

export default function Pipeline(): ReactNode {
  const query = useGet("/api/v1/status", {}, { every: EVERY });
  const rates = useRates(query.data, query.dataUpdatedAt);
  const recent = rates.slice(-5);
  const isAdmin = useCan("admin");
  const padding = Array<null>(KEPT - rates.length).fill(null);
  return (
    <Page
      title="Pipeline"
      marks={
        query.data && !query.error && <Badge tone={query.data.idle ? "good" : "accent"}>{query.data.idle ? "up to date" : "working"}</Badge>
      }
    >
      <Loaded query={query}>
        {(status) => (
          <>
            {status.disk.low && <Notice tone="warn">{status.disk.message}</Notice>}
            {status.damage.map((damage) => (
              <Notice key={damage.table + damage.part} tone="warn">
                {damage.message}
              </Notice>
            ))}
            {status.kafka_losses.map((loss) => (
              <Notice key={loss.after} tone="warn">
                {loss.message}
              </Notice>
            ))}
            {status.backfill && (
              <Notice tone="warn">
                Data from an earlier release is being brought up to date: {count(status.backfill.done)} of {count(status.backfill.total)}.
              </Notice>
            )}
            {status.repairing && (
              <Notice tone="warn">The graph lacks some writes, which are being made again. The Network view trails until then.</Notice>
            )}
            {status.graph.state === "unreachable" && (
              <Notice tone="warn">FalkorDB does not answer. All but the Network view goes on, and the graph will catch up.</Notice>
            )}
            {status.analyzer.state === "not_running" && <Notice tone="warn">{status.analyzer.message}</Notice>}
            <Notices of={status.notices} named />
            <Stats
              boxed
              of={{
                "Events a second":
                  recent.length > 0 ? compact(Math.round(recent.reduce((sum, { rate }) => sum + rate, 0) / recent.length)) : "–",
                Accepted: count(total(status, "accepted")),
                Refused: count(total(status, "refused")),
                Unparsed: count(status.unparsed),
                "Dead letters": count(status.dead_letters),
              }}
            />
            <div className="columns">
              <Card title="Stages" aside="Kafka records, of all workspaces">
                <div className="stages">
                  {status.stages.map((stage) => (
                    <div key={stage.name} className="stage">
                      <b>{sentence(stage.name)}</b>
                      <Badge tone={stage.lag > 0 ? "warn" : "good"}>{stage.lag > 0 ? `${compact(stage.lag)} waiting` : "no lag"}</Badge>
                      <span className="muted small">{compact(stage.records)} in all</span>
                    </div>
                  ))}
                </div>
                <p className="muted small">
                  Analyzer: {status.analyzer.state.replace("_", " ")}, with {plural(status.analyzer.waiting_sessions, "session")} waiting.
                </p>
              </Card>
              <Card title="Rate" aside="since this page was opened">
                <Chart
                  title="Events a second"
                  kind="bars"
                  whole
                  height={90}
                  format={(rate) => compact(Math.round(rate))}
                  labels={[...padding.map(() => ""), ...rates.map(({ at }) => new Date(at).toLocaleTimeString())]}
                  series={[{ name: "Events a second", color: "var(--agent)", values: [...padding, ...rates.map(({ rate }) => rate)] }]}
                />
              </Card>
            </div>
            <Sources sources={status.sources} />
            {isAdmin && status.dead_letters > 0 && <DeadLetters version={String(status.dead_letters)} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Sources({ sources }: { sources: Schema["Source"][] }): ReactNode {
  const refusals = sources
    .flatMap(({ topic, refusals }) => refusals.map((refusal) => ({ topic, ...refusal })))
    .sort((a, b) => Date.parse(b.last) - Date.parse(a.last));
  const samples = sources.flatMap((source) => source.samples);
  if (sources.length === 0) {
    return (
      <Empty title="Nothing has arrived in this workspace">
        <Link href={href("/setup")}>Connect an agent</Link>
      </Empty>
    );
  }
  return (
    <>
      <Card title="Sources" flush>
        <Table
          label="Sources"
          rows={sources}
          columns={[
            { name: "Topic", cell: (source) => <code>{source.topic}</code> },
            {
              name: "Read by",
              kind: "grow",
              width: "100%",
              wide: true,
              cell: (source) => source.claimed.map((claim) => `${claim.parser} ${compact(claim.events)}`).join(" · "),
            },
            { name: "Accepted", kind: "number", cell: (source) => count(source.accepted) },
            { name: "Unparsed", kind: "number", cell: (source) => count(source.unparsed) },
            { name: "Refused", kind: "number", cell: (source) => (source.refused > 0 ? <Failures of={source.refused} /> : 0) },
          ]}
        />
      </Card>
      {refusals.length > 0 && (
        <Card title="Refusals" flush aside="A request that was refused whole counts as one event">
          <Table
            label="Refusals"
            rows={refusals}
            columns={[
              { name: "Reason", kind: "prose", width: "100%", cell: (refusal) => refusal.reason },
              { name: "Topic", wide: true, cell: (refusal) => <code>{refusal.topic}</code> },
              { name: "Events", kind: "number", cell: (refusal) => count(refusal.events) },
              { name: "Last", kind: "number", cell: (refusal) => <Time at={refusal.last} /> },
            ]}
          />
        </Card>
      )}
      {samples.length > 0 && (
        <Card title="Unparsed events" flush aside="No parser claimed them. They are kept, and show in their traces">
          <Table
            label="Unparsed events"
            rows={samples}
            columns={[
              {
                name: "Event",
                kind: "prose",
                cell: ({ name, trace_id, span_id }) =>
                  trace_id ? <Link href={traceHref(trace_id, span_id)}>{name || "unnamed"}</Link> : name,
              },
              { name: "Service and scope", kind: "prose", cell: (sample) => [sample.service, sample.scope].filter(Boolean).join(" · ") },
              {
                name: "Why each parser declined",
                kind: "prose",
                cell: (sample) =>
                  sample.declined.map(({ parser, reason }) => <div key={parser} className="muted small">{`${parser}: ${reason}`}</div>),
              },
            ]}
          />
        </Card>
      )}
    </>
  );
}

function DeadLetters({ version }: { version: string }): ReactNode {
  const letters = useList("/api/v1/dead-letters", {}, { version });
  const retry = useChange(() => body(api.POST("/api/v1/dead-letters/retry")));
  return (
    <Card
      title="Dead letters"
      flush
      aside={
        <>
          <span role="status">{retry.error?.message ?? (retry.data && `Put back ${plural(retry.data.retried, "record")}`)}</span>
          <button className="button" disabled={retry.isPending} onClick={() => retry.mutate()}>
            Retry all
          </button>
        </>
      }
    >
      <Loaded query={letters}>
        {(rows) => (
          <Table
            label="Dead letters"
            rows={rows}
            columns={[
              { name: "Reason", kind: "prose", cell: (letter) => letter.reason },
              { name: "Starts with", kind: "prose", cell: (letter) => <code>{letter.sample}</code> },
              { name: "Stage", cell: (letter) => letter.stage },
              { name: "Record", wide: true, cell: (letter) => <code>{`${letter.topic}/${letter.partition}@${letter.offset}`}</code> },
              { name: "When", kind: "number", cell: (letter) => <Time at={letter.time} /> },
            ]}
          />
        )}
      </Loaded>
      <More list={letters} />
    </Card>
  );
}
