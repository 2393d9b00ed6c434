// Lays a network out as a sheet of boxes, one for each set of services that work together.
// A tool is drawn again in each box that uses it, which spares the long edges that turn a large graph into a tangle.
import dagre from "@dagrejs/dagre";
import { byForce } from "./force";
import { boxAround, isTool, labelOf, SMALL_GROUP, type Group, type Layout, type Point, type Shape, type Spot } from "./model";
import { pack } from "./pack";

type Node = Shape["nodes"][number];
type Edge = Shape["edges"][number];

interface Part {
  name: string;
  nodes: Map<string, Node>;
  edges: Edge[];
}

const TITLE = 26;

export function layOut({ nodes, edges, aspect }: Shape): Layout {
  const services = split(nodes, edges, (agent) => `service:${agent.service ?? ""}`);
  // A service too large to read at once is shown as the teams in it.
  const parts = services.flatMap((part) => {
    const teams = part.nodes.size > SMALL_GROUP ? split([...part.nodes.values()], part.edges, (agent) => agent.id) : [];
    return teams.length > 1 ? teams.map((team) => ({ ...team, name: `${leadOf(team)} · ${team.name}` })) : part;
  });
  return pack(parts.sort((a, b) => a.name.localeCompare(b.name)).map(arrange), aspect);
}

function leadOf({ nodes, edges }: Part): string {
  const led = new Set(edges.filter((edge) => edge.kind === "delegation").map((edge) => edge.to));
  const agents = [...nodes.values()].filter((node) => node.kind === "agent");
  return (agents.find((agent) => !led.has(agent.id)) ?? agents[0])?.name ?? "";
}

/** Agents share a part if they have the same home, or if anything but a tool connects them. */
function split(nodes: Node[], edges: Edge[], homeOf: (agent: Node) => string): Part[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const joined = new Map<string, string>();
  const rootOf = (id: string): string => {
    const node = byId.get(id) as Node;
    let home = node.kind === "agent" ? homeOf(node) : id;
    for (let next = joined.get(home); next; next = joined.get(home)) home = next;
    return home;
  };
  for (const edge of edges) {
    const [from, to] = [rootOf(edge.from), rootOf(edge.to)];
    if (edge.kind !== "uses" && from !== to) joined.set(to, from);
  }

  const parts = new Map<string, Part>();
  const partOf = (id: string): Part => {
    const part = parts.get(rootOf(id)) ?? { name: "", nodes: new Map(), edges: [] };
    parts.set(rootOf(id), part);
    return part;
  };
  for (const node of nodes) if (node.kind !== "tool") partOf(node.id).nodes.set(node.id, node);
  for (const edge of edges) {
    const part = partOf(edge.from);
    part.edges.push(edge);
    part.nodes.set(edge.to, byId.get(edge.to) as Node);
  }
  for (const part of parts.values()) {
    part.name = [...new Set([...part.nodes.values()].map((node) => node.service).filter(Boolean))].sort().join(" + ") || "unnamed service";
  }
  return [...parts.values()];
}

/** The memberships that lead into a composition's work: those of the members to whom no other member delegates. */
function entrances(edges: Edge[]): Set<Edge> {
  const teams = new Map<string, Edge[]>();
  for (const edge of edges) if (edge.kind === "member_of" && !teams.get(edge.to)?.push(edge)) teams.set(edge.to, [edge]);
  const delegations = edges.filter((edge) => edge.kind === "delegation" && edge.from !== edge.to);
  return new Set(
    [...teams.values()].flatMap((team) => {
      const members = new Set(team.map((edge) => edge.from));
      const led = new Set(delegations.filter((edge) => members.has(edge.from)).map((edge) => edge.to));
      const leads = team.filter((edge) => !led.has(edge.from));
      return leads.length > 0 ? leads : team.slice(0, 1);
    }),
  );
}

function arrange(part: Part): Group {
  const shown = entrances(part.edges);
  const asked = new Set(part.edges.filter((edge) => edge.kind === "delegation").map((edge) => `${edge.from} ${edge.to}`));
  const spots = new Map([...part.nodes.keys()].map((node): [string, Spot] => [node, { node, x: 0, y: 0 }]));
  const routes = part.edges.map((edge) => {
    // A composition stands before its members.
    const [from, to] = edge.kind === "member_of" ? [edge.to, edge.from] : [edge.from, edge.to];
    const quiet = edge.kind === "member_of" ? !shown.has(edge) : edge.kind === "reply" && asked.has(`${to} ${from}`);
    return { edge: edge.id, from: spots.get(from) as Spot, to: spots.get(to) as Spot, quiet };
  });
  const guiding = routes.filter((route) => !route.quiet && route.from !== route.to);
  // Columns read best, until they grow too tall or their edges too many.
  if (spots.size <= SMALL_GROUP && guiding.length <= 120) inColumns(part, spots, guiding);
  else byForce([...spots.values()], guiding);

  const outline = [...spots.values()].flatMap(({ node, x, y }) => {
    const named = part.nodes.get(node) as Node;
    const width = labelOf(named).length * 8;
    return named.kind === "tool"
      ? [
          { x, y },
          { x: x + 10 + width, y },
        ]
      : [
          { x: x - width / 2, y },
          { x: x + width / 2, y: y + 22 },
        ];
  });
  const group = { ...boxAround(outline, 24), key: [...spots.keys()][0] ?? "", name: part.name, spots: [...spots.values()], routes };
  const spare = Math.max(0, 200 - group.width);
  return { ...group, x: group.x - spare / 2, width: group.width + spare, y: group.y - TITLE, height: group.height + TITLE };
}

function inColumns(part: Part, spots: Map<string, Spot>, routes: Group["routes"]): void {
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", ranksep: 108, nodesep: 4, edgesep: 8 });
  for (const { id, kind } of part.nodes.values()) graph.setNode(id, { width: 10, height: kind === "tool" ? 22 : 58 });
  const laid = [];
  for (const route of routes) {
    const [from, to] = [route.from.node, route.to.node];
    if (graph.hasEdge(from, to) || graph.hasEdge(to, from)) continue;
    graph.setEdge(from, to, {});
    laid.push(route);
  }
  dagre.layout(graph);
  // Tools then move to a last column, where no edge crosses their names.
  const rankOf = (id: string): number => (graph.node(id).rank ?? 0) / 2;
  const last = Math.max(...[...spots.keys()].map((id) => rankOf(id) + (isTool(id) ? 0 : 1)));
  for (const { from, to } of laid) if (isTool(to.node)) graph.setEdge(from.node, to.node, { minlen: last - rankOf(from.node) });
  dagre.layout(graph);
  for (const [id, spot] of spots) Object.assign(spot, { x: graph.node(id).x, y: graph.node(id).y });
  for (const route of laid.filter(({ from, to }) => from.x < to.x)) {
    // Between its ends, dagre gives a point in each gap and one in each column that an edge passes.
    const points: Point[] = graph.edge(route.from.node, route.to.node).points;
    route.via = points.slice(1, -1).filter((_, i) => i % 2 === 1);
  }
}
