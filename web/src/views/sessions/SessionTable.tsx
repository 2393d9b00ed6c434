import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useEffect, useLayoutEffect, useRef, useState, type ReactNode } from "react";
import type { List } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { useParam, useParams } from "../../lib/url";
import type { Session } from "../inbox/overview";
import { useStore } from "../inbox/store";
import { useMoreNear } from "../inbox/useRows";
import { figures, Row } from "./Row";
import type { Inbox } from "./useInbox";

const HEAD = 32;
const ROW = 56;

/** The list. Only the rows in sight are drawn, so a key is as quick far down as at the top. */
export function SessionTable({ list, rows, inbox }: { list: List<Session>; rows: Session[]; inbox: Inbox }): ReactNode {
  const { selection, current } = inbox;
  const store = useStore();
  const mayWrite = useCan("write");
  const params = useParams();
  const asked = [...params.getAll("score"), params.get("sort")].join();
  const scroller = useRef<HTMLDivElement>(null);
  const at = rows.findIndex((row) => row.id === current?.id);
  const [left] = useState(store.state.scroll);
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((i: number) => rows[i]?.id ?? i, [rows]),
    estimateSize: () => ROW,
    overscan: 6,
    scrollMargin: HEAD,
    initialOffset: left?.offset,
    initialMeasurementsCache: left?.rows,
    useFlushSync: false,
    // The cursor's row holds the focus, also out of sight.
    rangeExtractor: useCallback(
      (range: Parameters<typeof defaultRangeExtractor>[0]) =>
        [...new Set([...defaultRangeExtractor(range), at])].filter((i) => i >= 0).sort((a, b) => a - b),
      [at],
    ),
  });
  const items = virtual.getVirtualItems();
  useMoreNear(list, items.at(-1)?.index ?? 0, rows.length);

  // Sessions that arrive above must not push along what one is reading.
  const top = useRef<{ id: string; start: number }>(undefined);
  const remember = (): void => {
    const offset = scroller.current?.scrollTop ?? 0;
    const item = offset > 0 ? virtual.getVirtualItemForOffset(offset + HEAD) : undefined;
    top.current = item && { id: String(item.key), start: item.start };
    store.set({ scroll: { offset, rows: virtual.measurementsCache } });
  };
  useLayoutEffect(() => {
    const was = top.current;
    const now = was && virtual.measurementsCache[rows.findIndex((row) => row.id === was.id)];
    if (!now || !scroller.current) return;
    scroller.current.scrollTop += now.start - was.start;
    was.start = now.start;
  }, [rows, virtual]);

  // The focus follows the cursor, but is not taken from a control that one is using.
  const isDrawn = items.length > 0;
  useEffect(() => {
    const link = scroller.current?.querySelector<HTMLElement>("[aria-current] .row-link");
    if (document.activeElement?.matches("body, main, .session-table *")) link?.focus({ preventScroll: true });
    link?.closest("tr")?.scrollIntoView({ block: "nearest" });
  }, [current?.id, isDrawn]);

  const selected = selection.target !== undefined;
  const all = selected && rows.every(selection.has);
  return (
    <div
      ref={scroller}
      className="session-table"
      data-sort={params.get("sort")?.replace("-", "")}
      aria-busy={list.isPlaceholderData}
      onScroll={remember}
    >
      <table aria-label="Sessions" aria-rowcount={list.hasNextPage ? -1 : rows.length + 1}>
        <thead>
          <tr aria-rowindex={1}>
            {mayWrite && (
              <th className="pick">
                <label>
                  <input
                    ref={(box) => void (box && (box.indeterminate = selected && !all))}
                    type="checkbox"
                    aria-label="Select all"
                    checked={all}
                    onChange={() => (all ? selection.clear() : selection.set(rows, true))}
                  />
                </label>
              </th>
            )}
            <th className="about">Request</th>
            <th className="results">Results</th>
            {figures.map(({ name, sort }) => (
              <SortingHead key={sort} name={name} by={sort} />
            ))}
          </tr>
        </thead>
        <tbody
          style={{ height: virtual.getTotalSize() }}
          onClickCapture={(event) => {
            const row = rowOf(rows, event.target);
            if (row) inbox.onRowClick(row, event);
          }}
          onFocus={({ target }) => {
            const row = target.matches(":focus-visible") && rowOf(rows, target);
            if (row && row.id !== current?.id) inbox.point(row);
          }}
        >
          {items.map(({ index, key, start }) => {
            const session = rows[index] as Session;
            return (
              <tr
                key={key}
                ref={virtual.measureElement}
                className={selection.has(session) ? "chosen" : undefined}
                style={{ translate: `0 ${start - HEAD}px` }}
                data-index={index}
                aria-rowindex={index + 2}
                aria-current={index === at || undefined}
              >
                <Row
                  session={session}
                  chosen={mayWrite ? selection.has(session) : undefined}
                  tabbable={index === (at < 0 ? items[0]?.index : at)}
                  asked={asked}
                />
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

const rowOf = (rows: Session[], target: EventTarget): Session | undefined => rows[Number((target as Element).closest("tr")?.dataset.index)];

function SortingHead({ name, by }: { name: string; by: string }): ReactNode {
  const [sort, setSort] = useParam("sort", { fallback: "-started" });
  const falling = sort === `-${by}`;
  const rising = sort === by;
  return (
    <th className={`figure ${by}`} aria-sort={(falling && "descending") || (rising && "ascending") || undefined}>
      <button onClick={() => setSort(falling ? by : `-${by}`)}>
        {name}
        {falling && " ↓"}
        {rising && " ↑"}
      </button>
    </th>
  );
}
