// Text keeps its size at every zoom, as on a map: the labels that matter most are placed first, and none covers another.
import type { ReactNode } from "react";
import { clip, compact } from "../../lib/format";
import { labelOf, SMALL_GROUP, type Box, type Group } from "./model";
import type { Cluster, Dot, Line } from "./scene";
import type { View } from "./useCamera";

// Sizes on the screen, in pixels.
const LETTER = 6.3;
const BOLD_LETTER = 7;
const LINE = 13;

interface Props {
  cluster: Cluster;
  view: View;
  focus?: Set<string>;
  onGroup: (group: Group) => void;
}

const overlap = (a: Box, b: Box): boolean => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** From far away a small group has only its title, and a large one names its hubs and its failures. */
function worthNaming({ dots, lines }: Cluster, scale: number): (dot: Dot) => boolean {
  if (dots.length <= SMALL_GROUP) return () => scale >= 0.36;
  const hubs = new Set(lines.filter((line) => line.edge.kind === "delegation").map((line) => line.edge.from));
  const allAgents = scale > 0.4 || hubs.size < 8;
  return ({ node }) =>
    scale >= 0.55 || hubs.has(node.id) || (node.kind !== "composition" && node.failures > 0) || (node.kind === "agent" && allAgents);
}

export function Labels({ cluster, view: { transform, width, height }, focus, onGroup }: Props): ReactNode {
  const { group, dots, lines, failures } = cluster;
  const { k } = transform;
  const onScreen = (box: Box): Box => ({
    x: transform.applyX(box.x),
    y: transform.applyY(box.y),
    width: box.width * k,
    height: box.height * k,
  });
  const [screen, frame] = [{ x: 0, y: 0, width, height }, onScreen(group)];
  if (!overlap(frame, screen)) return null;

  const inset = Math.min(12, 4 + 12 * k);
  const room = Math.floor((frame.width - 2 * inset) / BOLD_LETTER);
  const note = failures > 0 && room >= 16 ? `${compact(failures)} failed` : "";
  const title = clip(group.name, Math.max(2, room - (note ? note.length + 1 : 0)));
  const heading = {
    x: Math.max(frame.x, 0) + inset,
    y: Math.max(frame.y, 0) + inset - 1,
    width: (title.length + note.length) * BOLD_LETTER,
    height: LINE + 2,
  };

  const agents = dots.filter((dot) => dot.node.kind === "agent" && dot.radius * k > 4);
  const taken = [
    heading,
    ...agents.map(({ x, y, radius }) => onScreen({ x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius })),
  ];
  const place = (box: Box): boolean => overlap(box, screen) && !taken.some((other) => overlap(box, other)) && taken.push(box) > 0;
  const inFrame = (box: Box): boolean => box.x >= frame.x && box.x + box.width <= frame.x + frame.width;

  const nameOf = ({ node, radius, ...at }: Dot): ReactNode => {
    const [x, y, gap] = [transform.applyX(at.x), transform.applyY(at.y), (radius + (node.failures > 0 ? 5 : 0)) * k + 3];
    const beside = node.kind === "tool";
    for (const length of [Math.floor(30 * Math.max(1, k)), 22, 14]) {
      const text = labelOf(node, length);
      const size = { width: text.length * LETTER, height: LINE };
      // In columns, a tool's edges come from the left.
      const lefts = dots.length > SMALL_GROUP ? [x + gap + 1, x - gap - size.width] : [x + gap + 1];
      const boxes = beside
        ? lefts.map((left) => ({ ...size, x: left, y: y - LINE / 2 }))
        : [y + gap, y - gap - LINE].map((top) => ({ ...size, x: x - size.width / 2, y: top }));
      const box = boxes.find((one) => (inFrame(one) || focus?.has(node.id)) && place(one));
      if (!box) continue;
      const classes = [node.kind, node.failures > 0 && "failing", focus && !focus.has(node.id) && "dim"];
      return (
        <text key={node.id} data-id={node.id} className={classes.filter(Boolean).join(" ")} x={beside ? box.x : x} y={box.y + LINE - 3}>
          {text}
        </text>
      );
    }
  };
  const countOf = ({ id, edge, middle }: Line): ReactNode => {
    const text = edge.failures > 0 ? `${compact(edge.failures)}/${compact(edge.count)}` : compact(edge.count);
    const [x, y, length] = [transform.applyX(middle.x), transform.applyY(middle.y), text.length * LETTER];
    return (
      place({ x: x - length / 2, y: y - LINE / 2, width: length, height: LINE - 2 }) && (
        <text key={id} data-id={id} className={edge.failures > 0 ? "count failing" : "count"} x={x} y={y + 4}>
          {text}
        </text>
      )
    );
  };

  const worthy = worthNaming(cluster, k);
  const weight = ({ node }: Dot): number =>
    (focus?.has(node.id) ? 8 : 0) + { agent: 2, tool: 1, composition: 0 }[node.kind] * (node.failures > 0 ? 3 : 1);
  return (
    <g className="labels">
      {room > 2 && (
        <text
          className={failures > 0 && !note ? "heading failing" : "heading"}
          x={heading.x}
          y={heading.y + LINE - 2}
          onClick={() => onGroup(group)}
        >
          {title}
          <tspan className="failing" dx={7}>
            {note}
          </tspan>
        </text>
      )}
      {dots
        .filter((dot) => worthy(dot) || focus?.has(dot.node.id))
        .sort((a, b) => weight(b) - weight(a) || b.node.count - a.node.count)
        .map(nameOf)}
      {k >= 0.36 && lines.filter((line) => focus?.has(line.id) && line.edge.kind !== "member_of").map(countOf)}
    </g>
  );
}
