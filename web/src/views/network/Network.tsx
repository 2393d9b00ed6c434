import { Waypoints } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { LIVE, useGet } from "../../api/hooks";
import { count, dateTime, percent, plural } from "../../lib/format";
import { href, useChoice, useFlag, useParam } from "../../lib/url";
import { SearchBox, Tabs, Toggle } from "../../ui/controls";
import { Filters, useFilters } from "../../ui/filters";
import { Failures, KindIcon } from "../../ui/marks";
import { Page } from "../../ui/Page";
import { SessionChoice } from "../../ui/SessionChoice";
import { Empty, Loaded } from "../../ui/states";
import { Table } from "../../ui/Table";
import { Behind } from "./Behind";
import { Graph } from "./Graph";
import { edgeId, isFound, type Network as NetworkData } from "./model";
import { useLayout } from "./useLayout";
import "./network.css";

const filters = ["runtime", "service", "agent"] as const;
const modes = ["map", "list"] as const;

export default function Network(): ReactNode {
  const [mode, setMode] = useChoice("view", modes);
  const [session, setSession] = useParam("session");
  const [selected, choose] = useParam("select");
  const [find, setFind] = useParam("find", { replace: true });
  const [onlyFailing, setOnlyFailing] = useFlag("failures");
  const filter = { ...useFilters(filters), ...(session && { session }) };
  // A whole workspace costs more to add up than one session.
  const query = useGet("/api/v1/network", { query: filter }, { every: session ? LIVE : 2 * LIVE, keep: true });
  const { nodes = [], edges = [], horizon, partial } = query.data ?? {};
  const subject = nodes.find((node) => node.id === selected) ?? edges.find((edge) => edgeId(edge) === selected);
  const picks = { chosen: subject ? selected : "", find, onlyFailing, onChoose: choose };

  return (
    <Page
      title="Network"
      layout="split"
      marks={
        <span className="muted wide-only">
          {query.data && ["agent", "tool", "composition"].map((kind) => plural(total(nodes, kind), kind)).join(" · ")}
          {partial && horizon && ` · runs since ${dateTime(horizon)}`}
        </span>
      }
      actions={<Tabs label="Show as" value={mode} options={modes} onChange={setMode} />}
      toolbar={
        <>
          <SearchBox label="Find a node" value={find} onChange={setFind} />
          <Filters names={filters} also={["session", "failures", "find"]}>
            <SessionChoice label="Session" value={session} onChange={setSession} />
            <Toggle on={onlyFailing} onChange={setOnlyFailing}>
              Failures
            </Toggle>
          </Filters>
          {query.data && <Folded network={query.data} />}
        </>
      }
    >
      <Loaded query={query}>
        {(network) => {
          if (network.nodes.length > 0)
            return mode === "map" ? <Drawn network={network} {...picks} /> : <Listed network={network} {...picks} />;
          if (Object.keys(filter).length > 0) return <Empty title="No run matches">Widen the time range, or clear a filter.</Empty>;
          return (
            <Empty icon={Waypoints} title="No agent has run yet">
              <Link href={href("/setup")}>Connect one</Link>, and it shows here with its tools.
            </Empty>
          );
        }}
      </Loaded>
      {query.data && subject && <Behind key={selected} subject={subject} network={query.data} filter={filter} onChoose={choose} />}
    </Page>
  );
}

const total = (nodes: NetworkData["nodes"], kind: string): number =>
  nodes.reduce((sum, node) => sum + (node.kind === kind ? (node.folded ?? 1) : 0), 0);

function Folded({ network }: { network: NetworkData }): ReactNode {
  const parts = network.nodes.flatMap((node) => (node.folded ? `${plural(node.folded, node.kind)} folded` : []));
  if (network.omitted_edges) parts.push(`${plural(network.omitted_edges, "edge")} left out`);
  return parts.length > 0 && <span className="muted small">{parts.join(", ")}: the least busy. Filter to see them.</span>;
}

interface ViewProps {
  network: NetworkData;
  chosen: string;
  find: string;
  onlyFailing: boolean;
  onChoose: (id: string) => void;
}

function Drawn(props: ViewProps): ReactNode {
  return <Loaded query={useLayout(props.network)}>{(layout) => <Graph layout={layout} {...props} />}</Loaded>;
}

function Listed({ network, chosen, find, onlyFailing, onChoose }: ViewProps): ReactNode {
  const rows = network.nodes.filter((node) => isFound(node, find, onlyFailing));
  if (rows.length === 0) return <Empty title="No node matches" />;
  return (
    <div className="page-body">
      <Table
        label="Nodes"
        rows={rows}
        rowKey={(node) => node.id}
        chosen={(node) => node.id === chosen}
        columns={[
          {
            name: "Name",
            kind: "grow",
            width: "60%",
            sort: (node) => node.name,
            cell: (node) => (
              <button className="row-link row" onClick={() => onChoose(node.id)}>
                <KindIcon kind={node.kind} />
                {node.name}
              </button>
            ),
          },
          { name: "Service", kind: "grow", width: "40%", wide: true, cell: (node) => node.service, sort: (node) => node.service ?? "" },
          { name: "Traffic", kind: "number", cell: (node) => count(node.count), sort: (node) => node.count },
          { name: "Failures", kind: "number", cell: (node) => <Failures of={node.failures} />, sort: (node) => node.failures },
          {
            name: "Rate",
            kind: "number",
            wide: true,
            cell: (node) => node.failures > 0 && percent(node.failures / node.count),
            sort: (node) => node.failures / (node.count || 1),
          },
        ]}
      />
    </div>
  );
}
