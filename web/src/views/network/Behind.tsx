import type { ReactNode } from "react";
import { Link } from "wouter";
import { useList, type Query } from "../../api/hooks";
import { compact, count, duration, percent, sentence } from "../../lib/format";
import { filteredHref, sessionHref, sessionsOf, traceHref, useFlag } from "../../lib/url";
import { Toggle } from "../../ui/controls";
import { Badge, Failures, KindIcon, Outcome, Stats, Time } from "../../ui/marks";
import { Panel } from "../../ui/Page";
import { SessionLink } from "../../ui/SessionLink";
import { Loaded, More } from "../../ui/states";
import { edgeId, units, type Edge, type Network, type Node } from "./model";

interface Props {
  subject: Node | Edge;
  network: Network;
  filter: Query<"/api/v1/network">;
  onChoose: (id: string) => void;
}

/** An edge's name from where it starts, and from where it ends. */
const relations: Record<Edge["kind"], [string, string]> = {
  delegation: ["Delegates to", "Gets work from"],
  message: ["Writes to", "Hears from"],
  reply: ["Replies to", "Gets replies from"],
  uses: ["Uses", "Used by"],
  member_of: ["Member of", "Members"],
};

/** A node or an edge, with the runs, calls or messages that it adds up. */
export function Behind({ subject, network, filter, onChoose }: Props): ReactNode {
  const nodes = new Map(network.nodes.map((node) => [node.id, node]));
  const node = "id" in subject ? subject : undefined;
  const edge = "id" in subject ? undefined : subject;
  const folded = [node?.id, edge?.from, edge?.to].some((id) => id && nodes.get(id)?.folded);
  const links = (end: "from" | "to", kind: string): Tie[] =>
    network.edges
      .filter((other) => other.kind === kind && other[end] === node?.id)
      .sort((a, b) => b.count - a.count)
      .map((other) => ({ node: nodes.get(end === "from" ? other.to : other.from) as Node, edge: other }));
  const ties: [string, Tie[]][] = edge
    ? [["Between", [edge.from, edge.to].map((id) => ({ node: nodes.get(id) as Node }))]]
    : Object.entries(relations).flatMap(([kind, [out, into]]): [string, Tie[]][] => [
        [into, links("to", kind)],
        [out, links("from", kind)],
      ]);

  return (
    <Panel
      title={
        edge ? `${nodes.get(edge.from)?.name} ${relations[edge.kind][0].toLowerCase()} ${nodes.get(edge.to)?.name}` : (node?.name ?? "")
      }
      icon={<KindIcon kind={node?.kind ?? "message"} />}
      onClose={() => onChoose("")}
    >
      {node && (
        <div className="row wrap">
          <span className="muted wrap">{[sentence(node.kind), node.service].filter(Boolean).join(" in ")}</span>
          {node.kind !== "composition" && !folded && (
            <span className="row push">
              {filter.session ? (
                <Link href={sessionHref(filter.session)}>Session</Link>
              ) : (
                <Link href={sessionsOf(node.kind, node)}>Sessions</Link>
              )}
              {/* The page of agents would list only the one that the network is filtered by. */}
              <Link
                href={filteredHref(`/${node.kind}s`, { select: node.name, of: node.service, ...(node.kind === "agent" && { agent: "" }) })}
              >
                Statistics
              </Link>
            </span>
          )}
        </div>
      )}
      <Stats
        of={{
          [sentence(units[subject.kind][1])]: count(subject.count),
          Failed: <span className={subject.failures > 0 ? "bad" : undefined}>{count(subject.failures)}</span>,
          "Failure rate": subject.count > 0 && percent(subject.failures / subject.count),
        }}
      />
      {ties.map(([title, list]) => list.length > 0 && <Ties key={title} title={title} list={list} onChoose={onChoose} />)}
      {folded ? (
        <p className="muted">This adds up the least busy. Filter by agent, session or time to see each one.</p>
      ) : (
        <Steps
          query={{ ...filter, ...(edge ? { edge_from: edge.from, edge_to: edge.to, edge_kind: edge.kind } : { node: node?.id }) }}
          subject={subject}
        />
      )}
    </Panel>
  );
}

interface Tie {
  node: Node;
  edge?: Edge;
}

function Ties({ title, list, onChoose }: { title: string; list: Tie[]; onChoose: Props["onChoose"] }): ReactNode {
  return (
    <div>
      <h3 className="muted small">{title}</h3>
      <div className="ties">
        {list.map(({ node, edge }, i) => (
          <div key={i} className="row">
            <button className="row" onClick={() => onChoose(node.id)} title={node.service}>
              <KindIcon kind={node.kind} />
              <span className="clip">{node.name}</span>
            </button>
            {edge && (
              <button className="row push number muted" onClick={() => onChoose(edgeId(edge))}>
                <Failures of={edge.failures} />
                {compact(edge.count)} {units[edge.kind][edge.count === 1 ? 0 : 1]}
              </button>
            )}
          </div>
        ))}
      </div>
    </div>
  );
}

function Steps({ query, subject }: { query: Query<"/api/v1/network/steps">; subject: Node | Edge }): ReactNode {
  const [wantFailed, setFailed] = useFlag("failures");
  const failed = wantFailed && subject.failures > 0;
  const steps = useList(
    "/api/v1/network/steps",
    { query: { ...query, failed, limit: 25 } },
    { version: `${subject.count} ${subject.failures}`, keep: true },
  );
  const none = subject.count > 0 ? "Only recent ones can be listed, and these are older." : "None in this range.";
  return (
    <div>
      <div className="row">
        <h3>Latest {subject.kind === "composition" || subject.kind === "member_of" ? "runs" : units[subject.kind][1]}</h3>
        {subject.failures > 0 && (
          <span className="push">
            <Toggle on={failed} onChange={setFailed}>
              Only failed
            </Toggle>
          </span>
        )}
      </div>
      <Loaded query={steps} empty={<p className="muted">{none}</p>}>
        {(items) => (
          <ul className="steps">
            {items.map((step) => (
              <li key={step.id}>
                <div className="row">
                  <Link className="row-link clip" href={traceHref(step.trace_id, step.span_id)}>
                    {[step.agent, step.target].filter(Boolean).join(" → ")}
                  </Link>
                  <Outcome status={step.ok ? "ok" : "error"} />
                  {step.guessed && <Badge tone="warn">guessed</Badge>}
                  <span className="push muted small number">{duration(step.duration_ms)}</span>
                </div>
                <div className="row muted small">
                  <SessionLink className="clip muted" id={step.session_id} />
                  <span className="push number">
                    <Time at={step.time} />
                  </span>
                </div>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      <More list={steps} />
    </div>
  );
}
