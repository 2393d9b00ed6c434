import type { Schema } from "../../api/client";
import { clip } from "../../lib/format";

export type Network = Schema["NetworkView"];
export type Node = Schema["NetworkNode"];
export type Edge = Schema["NetworkEdge"];

export const isTool = (id: string): boolean => id.startsWith("tool:");

export const edgeId = (edge: Edge): string => `${edge.from} ${edge.kind} ${edge.to}`;

/** What a node's or an edge's count counts. */
export const units: Record<Node["kind"] | Edge["kind"], [one: string, many: string]> = {
  agent: ["run", "runs"],
  tool: ["call", "calls"],
  composition: ["session", "sessions"],
  uses: ["call", "calls"],
  delegation: ["delegation", "delegations"],
  message: ["message", "messages"],
  reply: ["reply", "replies"],
  member_of: ["session", "sessions"],
};

/** A network without its counts: all that its layout depends on, so that traffic moves nothing. */
export interface Shape {
  nodes: Pick<Node, "id" | "kind" | "name" | "service">[];
  edges: (Pick<Edge, "from" | "to" | "kind"> & { id: string })[];
  /** The width of the room for it, over its height. */
  aspect: number;
}

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

/** A place of a node. A tool has one in each group that uses it. */
export interface Spot extends Point {
  node: string;
}

export interface Route {
  edge: string;
  from: Spot;
  to: Spot;
  /** Points to pass through from left to right. Without them, the edge is an arc. */
  via?: Point[];
  /** Drawn only while one of its ends is in focus. */
  quiet?: boolean;
}

/** A service, or several whose agents work together. No edge leaves it. */
export interface Group extends Box {
  key: string;
  name: string;
  spots: Spot[];
  routes: Route[];
}

export interface Layout extends Box {
  groups: Group[];
}

/** The most nodes that a group lays out in columns, and that fit a screen with their names. */
export const SMALL_GROUP = 70;

/** A composition without a name of its own is named by its members, who stand next to it anyway. */
export function labelOf({ kind, name, members }: Pick<Node, "kind" | "name" | "members">, length = 30): string {
  return kind === "composition" && name.includes(" + ") ? `team of ${members ?? name.split(" + ").length}` : clip(name, length);
}

export function boxAround(points: Point[], margin: number): Box {
  const [xs, ys] = [points.map((point) => point.x), points.map((point) => point.y)];
  const [x, y] = [Math.min(...xs) - margin, Math.min(...ys) - margin];
  return { x, y, width: Math.max(...xs) + margin - x, height: Math.max(...ys) + margin - y };
}

export function isFound(node: Node, find: string, onlyFailing: boolean): boolean {
  return `${node.name} ${node.service ?? ""}`.toLowerCase().includes(find.toLowerCase()) && (!onlyFailing || node.failures > 0);
}
