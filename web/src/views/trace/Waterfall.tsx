import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronRight } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useRef, type ReactNode } from "react";
import { compact, duration } from "../../lib/format";
import { useKeys } from "../../lib/keys";
import { Badge, KindIcon, Outcome } from "../../ui/marks";
import { Caveats } from "./caveats";
import { labelOf, type Row, type Span } from "./tree";

const ROW = 28;

interface Props {
  rows: Row[];
  /** The stretch of the trace that the bars show, in milliseconds. */
  from: number;
  length: number;
  chosen?: Span;
  folded: ReadonlySet<string>;
  onChoose: (id: string) => void;
  onFold: (id: string) => void;
  onZoom: (id: string) => void;
}

/** Round times from the start of a stretch, at most five. */
function ticksOf(length: number): number[] {
  const unit = length > 18e6 ? 36e5 : length > 3e5 ? 6e4 : 1;
  const power = 10 ** Math.floor(Math.log10(length / unit / 5));
  const step = ([1, 2, 5].find((n) => n * power * unit >= length / 5) ?? 10) * power * unit;
  return [0, 1, 2, 3, 4].map((n) => n * step).filter((time) => time < length * 0.88);
}

export function Waterfall({ rows, from, length: given, chosen, folded, onChoose, onFold, onZoom }: Props): ReactNode {
  const length = given || 1;
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({ count: rows.length, getScrollElement: () => scroller.current, estimateSize: () => ROW, overscan: 10 });
  const at = useMemo(() => rows.findIndex((row) => row.span === chosen), [rows, chosen]);
  const current = rows[at];

  const reveal = useEffectEvent(() => {
    const view = scroller.current;
    if (at < 0 || !view) return;
    const far = at * ROW < view.scrollTop - 2 * ROW || at * ROW > view.scrollTop + view.clientHeight + ROW;
    list.scrollToIndex(at, { align: far ? "center" : "auto" });
  });
  useEffect(() => reveal(), [chosen?.span_id]);

  const go = (row?: Row): void => row && onChoose(row.span.span_id);
  const isOpen = (row: Row): boolean => row.below > 0 && !folded.has(row.span.span_id);
  const moves: Record<string, () => void> = {
    ArrowDown: () => go(rows[at + 1]),
    ArrowUp: () => go(rows[Math.max(0, at - 1)]),
    ArrowLeft: () => current && (isOpen(current) ? onFold(current.span.span_id) : go(current.parent)),
    ArrowRight: () => current?.below && (isOpen(current) ? go(rows[at + 1]) : onFold(current.span.span_id)),
    Home: () => go(rows[0]),
    End: () => go(rows.at(-1)),
    Enter: () => current && onZoom(current.span.span_id),
  };
  useKeys({ j: () => moves.ArrowDown?.(), k: () => moves.ArrowUp?.() });

  const place = (time: number): number => Math.min(Math.max((time - from) / length, 0), 1) * 100;
  const items = list.getVirtualItems();
  return (
    <div className="waterfall">
      <div className="span-row axis" aria-hidden>
        <span className="span-name">Span</span>
        <span className="span-time">Duration</span>
        <span className="span-track">
          {ticksOf(length).map((time) => (
            <span key={time} className="tick" style={{ left: `${place(from + time)}%` }}>
              {from > 0 && time > 0 ? `+${duration(time)}` : duration(from + time)}
            </span>
          ))}
        </span>
      </div>
      <div
        ref={scroller}
        className="span-rows"
        role="tree"
        aria-label="Spans"
        aria-activedescendant={items.some((item) => item.index === at) ? `span-${chosen?.span_id}` : undefined}
        tabIndex={0}
        onKeyDown={(event) => {
          if (!moves[event.key] || event.altKey || event.metaKey) return;
          event.preventDefault();
          moves[event.key]?.();
        }}
      >
        <div style={{ height: list.getTotalSize() }}>
          {items.map(({ index, start }) => {
            const row = rows[index] as Row;
            const { span } = row;
            const [left, right] = [place(span.offset_ms), place(span.offset_ms + span.duration_ms)];
            const inView = span.offset_ms <= from + length && span.offset_ms + span.duration_ms >= from;
            const closed = row.below > 0 && !isOpen(row);
            return (
              <div
                key={span.span_id}
                id={`span-${span.span_id}`}
                role="treeitem"
                aria-level={row.depth + 1}
                aria-selected={span === chosen}
                aria-expanded={row.below > 0 ? !closed : undefined}
                className="span-row"
                style={{ top: start }}
                onClick={() => onChoose(span.span_id)}
                onDoubleClick={() => onZoom(span.span_id)}
              >
                <span className="span-name" title={span.name}>
                  <span className="guides" style={{ width: Math.min(row.depth, 12) * 14 }} />
                  <span
                    className="twist"
                    onDoubleClick={(event) => event.stopPropagation()}
                    onClick={(event) => {
                      if (row.below === 0) return;
                      event.stopPropagation();
                      onFold(span.span_id);
                    }}
                  >
                    {row.below > 0 && <ChevronRight />}
                  </span>
                  <KindIcon kind={span.kind} />
                  <span className={`clip ${span.noise || span.placeholder ? "muted" : span.kind}`}>{labelOf(span)}</span>
                  <Outcome status={span.status} />
                  <Caveats span={span} brief />
                  {closed && <Badge tone={row.failedBelow ? "bad" : undefined}>{`+${compact(row.below)}`}</Badge>}
                </span>
                <span className="span-time">{duration(span.duration_ms)}</span>
                <span className="span-track">
                  {inView && (
                    <span
                      className={span.placeholder ? "bar hollow" : "bar"}
                      style={{
                        left: `${left}%`,
                        width: `${right - left}%`,
                        color: `var(--${span.status === "error" ? "bad" : span.noise ? "other" : span.kind})`,
                      }}
                    />
                  )}
                </span>
              </div>
            );
          })}
        </div>
      </div>
    </div>
  );
}
