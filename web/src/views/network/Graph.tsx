import { Maximize, Minus, Plus } from "lucide-react";
import { memo, useEffectEvent, useLayoutEffect, useMemo, useRef, useState, type ReactNode, type SyntheticEvent } from "react";
import { plural } from "../../lib/format";
import { useKeys } from "../../lib/keys";
import { IconButton } from "../../ui/controls";
import { Labels } from "./Labels";
import { boxAround, edgeId, isFound, SMALL_GROUP, units, type Edge, type Layout, type Network, type Node } from "./model";
import { around, isTalk, sceneOf, type Cluster, type Dot } from "./scene";
import { useCamera } from "./useCamera";

interface Props {
  network: Network;
  layout: Layout;
  /** The id of a node or an edge. */
  chosen: string;
  find: string;
  onlyFailing: boolean;
  onChoose: (id: string) => void;
}

const idAt = (event: SyntheticEvent): string => (event.target as Element).closest("[data-id]")?.getAttribute("data-id") ?? "";

export function Graph({ network, layout, chosen, find, onlyFailing, onChoose }: Props): ReactNode {
  const svg = useRef<SVGSVGElement>(null);
  const [view, camera] = useCamera(svg);
  const [pointed, setPointed] = useState("");
  const scene = useMemo(() => sceneOf(layout, network), [layout, network]);

  const picked = useMemo(() => {
    if (chosen) return around(chosen, network.edges);
    if (!find && !onlyFailing) return undefined;
    const nodes = network.nodes.filter((node) => isFound(node, find, onlyFailing));
    const edges = onlyFailing && !find ? network.edges.filter((edge) => edge.failures > 0 && edge.kind !== "member_of") : [];
    return new Set([...nodes.map((node) => node.id), ...edges.flatMap((edge) => [edgeId(edge), edge.from, edge.to])]);
  }, [network, chosen, find, onlyFailing]);
  const focus = useMemo(() => (pointed ? around(pointed, network.edges) : picked), [pointed, picked, network]);

  const showPicked = useEffectEvent((always: boolean) => {
    if (!always && camera.moved()) return;
    // A small group is shown whole, and of a large one the part that was picked.
    const corners = scene.flatMap(({ group, dots, lines }) => {
      const mine = dots.filter((dot) => picked?.has(dot.node.id));
      if (mine.length === 0 || (chosen.includes(" ") && !lines.some((line) => line.id === chosen))) return [];
      const { x, y, width, height } = dots.length <= SMALL_GROUP ? group : boxAround(mine, 130);
      return [
        { x, y },
        { x: x + width, y: y + height },
      ];
    });
    camera.frame(corners.length > 0 && (chosen || find) ? boxAround(corners, 0) : layout);
  });
  // New data never take the view from a person who has moved it. Another filter or choice does.
  const shown = useRef("");
  useLayoutEffect(() => {
    const state = JSON.stringify([chosen, find]);
    showPicked(shown.current !== state);
    shown.current = state;
  }, [layout, chosen, find]);

  useKeys({
    "+": () => camera.zoomBy(1.4),
    "=": () => camera.zoomBy(1.4),
    "-": () => camera.zoomBy(1 / 1.4),
    "0": () => camera.frame(layout),
  });
  return (
    <div className="graph">
      <svg
        ref={svg}
        role="group"
        aria-label="Network"
        onClick={(event) => idAt(event) && onChoose(idAt(event))}
        onKeyDown={(event) => (event.key === "Enter" || event.key === " ") && onChoose(idAt(event))}
        onPointerOver={(event) => event.pointerType === "mouse" && event.buttons === 0 && setPointed(idAt(event))}
        onPointerLeave={() => setPointed("")}
      >
        <defs>
          {["delegation", "message", "reply", "failing"].map((kind) => (
            <marker
              key={kind}
              id={`arrow-${kind}`}
              className={kind}
              viewBox="0 0 10 10"
              refX={2}
              refY={5}
              markerWidth={10}
              markerHeight={10}
              markerUnits="userSpaceOnUse"
              orient="auto"
            >
              <path d="M0,0.5L10,5L0,9.5z" />
            </marker>
          ))}
        </defs>
        <g transform={view.transform.toString()}>
          {scene.map((cluster) => (
            <Shapes
              key={cluster.group.key}
              cluster={cluster}
              focus={focus && cluster.dots.some((dot) => focus.has(dot.node.id)) ? focus : focus && NOTHING}
              chosen={chosen}
              onOpen={camera.frame}
            />
          ))}
        </g>
        <g aria-hidden>
          {scene.map((cluster) => (
            <Labels key={cluster.group.key} cluster={cluster} view={view} focus={focus} onGroup={camera.frame} />
          ))}
        </g>
      </svg>
      <div className="graph-foot">
        <div className="legend">
          <span>
            <i className="key agent" /> Agent
          </span>
          <span>
            <i className="key tool" /> Tool
          </span>
          <span>
            <i className="key tool shared" /> Shared tool
          </span>
          <span>
            <i className="key composition" /> Composition
          </span>
          <span>
            <i className="key line delegation" /> Delegates
          </span>
          <span>
            <i className="key line message" /> Messages
          </span>
          <span>
            <i className="key line failing" /> Failures
          </span>
        </div>
        <span className="row push">
          <IconButton icon={Minus} label="Zoom out" onClick={() => camera.zoomBy(1 / 1.4)} />
          <IconButton icon={Plus} label="Zoom in" onClick={() => camera.zoomBy(1.4)} />
          <IconButton icon={Maximize} label="Show all" onClick={() => camera.frame(layout)} />
        </span>
      </div>
    </div>
  );
}

// One value for all groups that are out of focus, so that they are not rendered again.
const NOTHING = new Set<string>();

function tally({ kind, count, failures }: Node | Edge): string {
  return plural(count, ...units[kind]) + (failures > 0 ? `, ${failures} failed` : "");
}

const Shapes = memo(function Shapes({
  cluster,
  focus,
  chosen,
  onOpen,
}: {
  cluster: Cluster;
  focus?: Set<string>;
  chosen: string;
  onOpen: (group: Cluster["group"]) => void;
}): ReactNode {
  const { group, dots, lines } = cluster;
  const stateOf = (id: string): string => (id === chosen ? "chosen" : focus ? (focus.has(id) ? "lit" : "dim") : "");
  return (
    <g>
      <rect className="group" x={group.x} y={group.y} width={group.width} height={group.height} rx={12} onClick={() => onOpen(group)} />
      {lines.map(({ id, edge, path, width, quiet }) => {
        if (quiet && !focus?.has(id)) return null;
        const look = edge.failures > 0 && edge.kind !== "member_of" ? "failing" : edge.kind;
        return (
          <g key={id} data-id={id} className={`edge ${edge.kind} ${look} ${stateOf(id)}`}>
            <title>{tally(edge)}</title>
            <path className="reach" d={path} />
            <path d={path} strokeWidth={width} markerEnd={isTalk(edge) ? `url(#arrow-${look})` : undefined} />
          </g>
        );
      })}
      {dots.map((dot) => (
        <NodeShape key={dot.node.id} dot={dot} state={stateOf(dot.node.id)} />
      ))}
    </g>
  );
});

function NodeShape({ dot: { node, x, y, radius, shared }, state }: { dot: Dot; state: string }): ReactNode {
  const side = radius * 1.75;
  return (
    <g
      data-id={node.id}
      className={`node ${node.kind} ${shared ? "shared" : ""} ${state}`}
      transform={`translate(${x},${y})`}
      role="button"
      tabIndex={0}
    >
      <title>{`${node.name}: ${node.kind}, ${tally(node)}`}</title>
      <circle className="halo" r={radius + 7} />
      {node.kind === "agent" ? (
        <circle className="body" r={radius} />
      ) : (
        <rect
          className="body"
          x={-side / 2}
          y={-side / 2}
          width={side}
          height={side}
          rx={2.5}
          transform={node.kind === "composition" ? "rotate(45)" : undefined}
        />
      )}
      {/* The ring's length is the share that failed, but never too short to see. */}
      {node.failures > 0 && (
        <circle
          className="ring"
          r={radius + 4}
          pathLength={1}
          strokeDasharray={`${Math.max(0.12, node.failures / node.count)} 1`}
          transform="rotate(-90)"
        />
      )}
    </g>
  );
}
