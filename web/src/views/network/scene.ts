// A layout with the current counts: sizes, paths and what is in focus.
import { edgeId, type Edge, type Group, type Layout, type Network, type Node, type Point, type Route, type Spot } from "./model";

export interface Dot extends Point {
  node: Node;
  radius: number;
  /** It is drawn in other groups too. */
  shared: boolean;
}

export interface Line {
  id: string;
  edge: Edge;
  path: string;
  middle: Point;
  width: number;
  quiet: boolean;
}

export interface Cluster {
  group: Group;
  dots: Dot[];
  lines: Line[];
  /** Failed runs and tool calls. */
  failures: number;
}

/** Traffic spans orders of magnitude, so sizes follow its logarithm. */
function scaleOf(items: { count: number }[]): (count: number) => number {
  const most = items.reduce((max, item) => Math.max(max, item.count), 12);
  return (count) => Math.log(Math.max(count, 1)) / Math.log(most);
}

/** The layout may trail the network by a moment: what only one of them has is left out. */
export function sceneOf(layout: Layout, network: Network): Cluster[] {
  const nodes = new Map(network.nodes.map((node) => [node.id, node]));
  const edges = new Map(network.edges.map((edge) => [edgeId(edge), edge]));
  const [nodeScale, edgeScale] = [scaleOf(network.nodes), scaleOf(network.edges)];
  const places = new Map<string, number>();
  for (const { node } of layout.groups.flatMap((group) => group.spots)) places.set(node, (places.get(node) ?? 0) + 1);

  const radiusOf = (spot: Spot): number => {
    const node = nodes.get(spot.node);
    return node?.kind === "agent" ? 9 + 7 * nodeScale(node.count) : (node?.kind === "tool" ? 5 : 7) + 3.5 * nodeScale(node?.count ?? 0);
  };
  return layout.groups.map((group) => {
    const dots = group.spots.flatMap((spot) => {
      const node = nodes.get(spot.node);
      return node ? [{ x: spot.x, y: spot.y, node, radius: radiusOf(spot), shared: places.get(node.id) !== 1 }] : [];
    });
    const lines = group.routes.flatMap((route) => {
      const edge = edges.get(route.edge);
      if (!edge) return [];
      const width = edge.kind === "member_of" ? 1.4 : 1.3 + 3.2 * edgeScale(edge.count);
      return [{ id: route.edge, edge, width, quiet: !!route.quiet, ...pathOf(route, radiusOf(route.to) + (isTalk(edge) ? 10 : 0), edge) }];
    });
    const failed = [
      ...dots.filter((dot) => dot.node.kind === "agent").map((dot) => dot.node),
      ...lines.filter((line) => line.edge.kind === "uses").map((line) => line.edge),
    ];
    return { group, dots, lines, failures: failed.reduce((sum, item) => sum + item.failures, 0) };
  });
}

/** Whether an edge passes between two agents, and so has an arrow. */
export const isTalk = (edge: Edge): boolean => edge.kind !== "uses" && edge.kind !== "member_of";

/** A path stops short of its end, to leave room for the node and an arrow. */
function pathOf({ from, to, via }: Route, short: number, edge: Edge): Pick<Line, "path" | "middle"> {
  if (from.node === to.node)
    return { path: `M${from.x},${from.y}c-44,-58 44,-58 ${short * 0.5},${-short * 0.87}`, middle: { x: from.x, y: from.y - 46 } };
  if (via) {
    const points = [from, ...via, { x: to.x - short, y: to.y }];
    const curves = points.slice(1).map((b, i) => {
      const a = points[i] as Point;
      return `C${(a.x + b.x) / 2},${a.y} ${(a.x + b.x) / 2},${b.y} ${b.x},${b.y}`;
    });
    const last = via.at(-1) ?? from;
    return { path: `M${from.x},${from.y}${curves.join("")}`, middle: { x: (last.x + to.x - short) / 2, y: (last.y + to.y) / 2 } };
  }
  // Each kind bends by its own amount, so that edges between the same two nodes stay apart.
  const bend = { uses: 0.04, delegation: 0.14, member_of: 0.2, message: 0.28, reply: 0.42 }[edge.kind];
  const pull = { x: (from.x + to.x) / 2 + (to.y - from.y) * bend, y: (from.y + to.y) / 2 - (to.x - from.x) * bend };
  const back = short / (Math.hypot(to.x - pull.x, to.y - pull.y) || 1);
  const end = { x: to.x - (to.x - pull.x) * back, y: to.y - (to.y - pull.y) * back };
  return {
    path: `M${from.x},${from.y}Q${pull.x},${pull.y} ${end.x},${end.y}`,
    middle: { x: (from.x + 2 * pull.x + end.x) / 4, y: (from.y + 2 * pull.y + end.y) / 4 },
  };
}

/** The ids of a node or an edge, and of all that touches it. */
export function around(id: string, edges: Edge[]): Set<string> {
  const touching = edges.filter((edge) => edge.from === id || edge.to === id || edgeId(edge) === id);
  return new Set([id, ...touching.flatMap((edge) => [edgeId(edge), edge.from, edge.to])]);
}
