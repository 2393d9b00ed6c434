// Text keeps its size at every zoom, as on a map: the labels that matter most are placed first, and none covers another.
import type { ReactNode } from "react";
import { clip, compact } from "../../lib/format";
import { labelOf, SMALL_GROUP, type Box, type Group } from "./model";
import type { Cluster, Dot } from "./scene";
import type { View } from "./useCamera";

const LETTER = 6.3;
const LINE = 13;

interface Props {
  scene: Cluster[];
  view: View;
  focus?: Set<string>;
  onGroup: (group: Group) => void;
}

const overlap = (a: Box, b: Box): boolean => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

export function Labels({ scene, view: { transform, width, height }, focus, onGroup }: Props): ReactNode {
  const { k } = transform;
  const screen = { x: 0, y: 0, width, height };
  const weight = ({ node }: Dot): number =>
    (focus?.has(node.id) ? 8 : 0) +
    (node.failures > 0 && node.kind !== "composition" ? 4 : 0) +
    { agent: 2, tool: 1, composition: 0 }[node.kind];

  return scene.map(({ group, dots, lines, failures }) => {
    const frame = { x: transform.applyX(group.x), y: transform.applyY(group.y), width: group.width * k, height: group.height * k };
    if (!overlap(frame, screen)) return null;
    const inset = Math.min(12, 4 + 12 * k);
    const note = failures > 0 ? `${compact(failures)} failed` : "";
    const room = Math.floor((frame.width - 2 * inset) / 7);
    const noted = room >= note.length + 6;
    const title = clip(group.name, Math.max(2, room - (noted ? note.length + 1 : 0)));
    const heading = {
      x: Math.max(frame.x, 0) + inset,
      y: Math.max(frame.y, 0) + inset - 1,
      width: (title.length + note.length) * 7,
      height: LINE + 2,
    };

    const taken: Box[] = [heading];
    // From far away only the groups are named, and what is in focus.
    const far = k < 0.36 && dots.length <= SMALL_GROUP;
    if (!far)
      for (const dot of dots)
        if (dot.node.kind === "agent")
          taken.push({
            x: transform.applyX(dot.x - dot.radius),
            y: transform.applyY(dot.y - dot.radius),
            width: 2 * dot.radius * k,
            height: 2 * dot.radius * k,
          });
    const place = (box: Box): boolean => overlap(box, screen) && !taken.some((other) => overlap(box, other)) && taken.push(box) > 0;

    // A large group names only its hubs and its failures, until one comes closer.
    const hubs =
      k < 0.55 && dots.length > SMALL_GROUP
        ? new Set(lines.filter((line) => line.edge.kind === "delegation").map((line) => line.edge.from))
        : undefined;
    const worthNaming = ({ node }: Dot): boolean =>
      !far &&
      (!hubs ||
        hubs.has(node.id) ||
        (node.kind !== "composition" && (node.failures > 0 || (node.kind === "agent" && (k > 0.4 || hubs.size < 8)))));
    const names = dots
      .filter((dot) => worthNaming(dot) || focus?.has(dot.node.id))
      .sort((a, b) => weight(b) - weight(a) || b.node.count - a.node.count)
      .map(({ node, radius, ...at }) => {
        const [x, y, r] = [transform.applyX(at.x), transform.applyY(at.y), (radius + (node.failures > 0 ? 5 : 0)) * k + 3];
        const beside = node.kind === "tool";
        for (const length of [30 * Math.max(1, k), 22, 14]) {
          const text = labelOf(node, Math.floor(length));
          const size = { width: text.length * LETTER, height: LINE };
          const boxes = beside
            ? [{ ...size, x: x + r + 1, y: y - LINE / 2 }]
            : [y + r, y - r - LINE].map((top) => ({ ...size, x: x - size.width / 2, y: top }));
          const box = boxes.find((one) => (far || (one.x >= frame.x && one.x + one.width <= frame.x + frame.width)) && place(one));
          if (!box) continue;
          const classes = [node.kind, node.failures > 0 && "failing", focus && !focus.has(node.id) && "dim"];
          return (
            <text key={node.id} data-id={node.id} className={classes.filter(Boolean).join(" ")} x={beside ? box.x : x} y={box.y + LINE - 3}>
              {text}
            </text>
          );
        }
        return null;
      });

    const counts = lines.map(({ id, edge, middle }) => {
      if (!focus?.has(id) || far || edge.kind === "member_of") return null;
      const text = edge.failures > 0 ? `${compact(edge.failures)}/${compact(edge.count)}` : compact(edge.count);
      const [x, y] = [transform.applyX(middle.x), transform.applyY(middle.y)];
      return (
        place({ x: x - (text.length * LETTER) / 2, y: y - LINE / 2, width: text.length * LETTER, height: LINE - 2 }) && (
          <text key={id} data-id={id} className={edge.failures > 0 ? "count failing" : "count"} x={x} y={y + 4}>
            {text}
          </text>
        )
      );
    });

    return (
      <g key={group.key} className="labels">
        {room > 2 && (
          <text
            className={note && !noted ? "heading failing" : "heading"}
            x={heading.x}
            y={heading.y + LINE - 2}
            onClick={() => onGroup(group)}
          >
            {title}
            {noted && (
              <tspan className="failing" dx={7}>
                {note}
              </tspan>
            )}
          </text>
        )}
        {names}
        {counts}
      </g>
    );
  });
}
