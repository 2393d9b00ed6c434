import type { ReactNode } from "react";
import { Link } from "wouter";
import { useList } from "../../api/hooks";
import { count, dateTime, duration } from "../../lib/format";
import { traceHref } from "../../lib/url";
import { Logs } from "../../ui/Logs";
import { Failures } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { Empty, Loaded, More } from "../../ui/states";
import { Table } from "../../ui/Table";
import { asText, Attributes, Fold } from "../../ui/text";
import type { SessionProps } from "./Session";

export function Traces({ session }: SessionProps): ReactNode {
  return (
    <Card title="Traces" flush>
      <Table
        label="Traces"
        rows={session.traces}
        columns={[
          {
            name: "Started",
            cell: (trace) => (
              <Link className="row-link" href={traceHref(trace.trace_id)}>
                {dateTime(trace.start)}
              </Link>
            ),
          },
          { name: "Agents", kind: "grow", width: "100%", wide: true, cell: (trace) => trace.agents.join(", ") },
          { name: "Errors", kind: "number", cell: (trace) => <Failures of={trace.errors} /> },
          { name: "Events", kind: "number", wide: true, cell: (trace) => count(trace.events) },
          { name: "Duration", kind: "number", cell: (trace) => duration(trace.duration_ms) },
        ]}
      />
    </Card>
  );
}

export function Tools({ session }: SessionProps): ReactNode {
  if (session.tools.length === 0) return <Empty title="No tool was called" />;
  return (
    <Card title="Tools" flush>
      <Table
        label="Tools"
        rows={session.tools}
        columns={[
          { name: "Tool", kind: "grow", cell: (use) => use.tool, sort: (use) => use.tool },
          { name: "Agent", kind: "grow", cell: (use) => use.agent, sort: (use) => use.agent },
          { name: "Calls", kind: "number", cell: (use) => count(use.calls), sort: (use) => use.calls },
          { name: "Failures", kind: "number", cell: (use) => <Failures of={use.failures} />, sort: (use) => use.failures },
        ]}
      />
    </Card>
  );
}

export function SessionLogs({ session }: SessionProps): ReactNode {
  return (
    <Logs
      list={useList("/api/v1/sessions/{id}/logs", { path: { id: session.name }, query: { limit: 100 } }, { version: session.updated })}
    />
  );
}

export function Metrics({ session }: SessionProps): ReactNode {
  const list = useList("/api/v1/sessions/{id}/metrics", { path: { id: session.name } }, { version: session.updated });
  return (
    <div>
      <Loaded query={list} empty={<Empty title="No metrics">The runtime sent none for this session.</Empty>}>
        {(metrics) =>
          metrics.map((metric, i) => {
            // Of a metric's series, only the attributes that differ tell them apart.
            const kin = metrics.filter((other) => other.name === metric.name);
            const own = Object.entries(metric.attributes).filter(([key, value]) =>
              kin.some((other) => asText(other.attributes[key]) !== asText(value)),
            );
            const summary = (
              <>
                <span className="clip">
                  {metric.name} <span className="muted">{own.map(([, value]) => asText(value)).join(" · ")}</span>
                </span>
                <span className="push number">
                  {count(metric.value)} <span className="muted">{metric.unit}</span>
                </span>
              </>
            );
            return (
              <Fold key={i} summary={summary}>
                <p className="muted">{metric.description}</p>
                <Attributes of={metric.attributes} />
              </Fold>
            );
          })
        }
      </Loaded>
      <More list={list} />
    </div>
  );
}
