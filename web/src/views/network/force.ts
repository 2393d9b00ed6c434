// The layout of a group that is too large for columns.
import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import { isTool, type Group, type Point, type Spot } from "./model";

/** Starts from a tree drawn in rings around the best connected node. From a random start, teams would settle across each other. */
function inRings(spots: Spot[], routes: Group["routes"]): void {
  const neighbours = new Map(spots.map((spot): [Spot, Spot[]] => [spot, []]));
  for (const { from, to } of routes) {
    neighbours.get(from)?.push(to);
    neighbours.get(to)?.push(from);
  }
  const ties = (spot: Spot): number =>
    isTool(spot.node) ? -1 : (neighbours.get(spot)?.filter((other) => !isTool(other.node)).length ?? 0);
  const root = spots.reduce((a, b) => (ties(b) > ties(a) ? b : a));
  const tree = new Map<Spot, { parent?: Spot; depth: number; size: number; next: number }>([[root, { depth: 0, size: 1, next: 0 }]]);
  for (const [spot, { depth }] of tree) {
    for (const other of isTool(spot.node) ? [] : (neighbours.get(spot) ?? []))
      if (!tree.has(other)) tree.set(other, { parent: spot, depth: depth + 1, size: 1, next: 0 });
  }
  for (const spot of spots) if (!tree.has(spot)) tree.set(spot, { parent: root, depth: 2, size: 1, next: 0 });
  for (const { parent, size } of [...tree.values()].reverse()) {
    const above = parent && tree.get(parent);
    if (above) above.size += size;
  }
  const ring = (45 * Math.sqrt(spots.length)) / Math.max(...[...tree.values()].map(({ depth }) => depth));
  for (const [spot, place] of tree) {
    const above = place.parent && tree.get(place.parent);
    if (!above) continue;
    place.next = above.next;
    above.next += place.size;
    const angle = (2 * Math.PI * (place.next + place.size / 2)) / spots.length;
    Object.assign(spot, { x: 1.4 * ring * place.depth * Math.cos(angle), y: ring * place.depth * Math.sin(angle) });
  }
}

export function byForce(spots: Spot[], routes: Group["routes"]): void {
  inRings(spots, routes);
  const bodies = new Map(spots.map((spot): [Spot, Point] => [spot, { x: spot.x, y: spot.y }]));
  const users = new Map<Spot, number>();
  for (const { to } of routes) users.set(to, (users.get(to) ?? 0) + 1);
  const links = routes.map(({ from, to }) => ({
    source: bodies.get(from) as Point,
    target: bodies.get(to) as Point,
    length: isTool(to.node) ? 50 : 110,
    // What many lead to must not pull them all together.
    strength: 0.8 / (from.node.startsWith("composition:") ? 4 : (users.get(to) ?? 1) ** 1.6),
  }));
  const ticks = spots.length > 1500 ? 80 : 180;
  forceSimulation([...bodies.values()])
    .force(
      "links",
      forceLink<Point, (typeof links)[number]>(links)
        .distance((link) => link.length)
        .strength((link) => link.strength),
    )
    .force("apart", forceManyBody().strength(-240))
    .force("room", forceCollide(22))
    .force("x", forceX().strength(0.012))
    .force("y", forceY().strength(0.04))
    .alpha(0.5)
    .alphaDecay(1 - 0.001 ** (1 / ticks))
    .stop()
    .tick(ticks);
  for (const [spot, { x, y }] of bodies) Object.assign(spot, { x, y });
}
