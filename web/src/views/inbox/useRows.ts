import { useEffect, useMemo, useState } from "react";
import { useFirstPage, useList, type List, type Options } from "../../api/hooks";
import { editedRows } from "./edits";
import type { Session } from "./overview";
import { paramsOf } from "./query";
import { useStore, useStored, type Cursor } from "./store";

const PAGE = 100;

/** A query's sessions as far as they have loaded, with the changes that are on their way. */
export function useRows(query: string, options: Options): { list: List<Session>; rows: Session[]; warnings: string[] } {
  const params = { query: { ...paramsOf(query), limit: PAGE } };
  const store = useStore();
  // A list that is read while changes are on their way would lack the sessions that they bring into it.
  const list = useList("/api/v1/sessions", params, { ...options, after: () => store.queue });
  const warnings = useFirstPage("/api/v1/sessions", params)?.warnings ?? [];
  const edits = useStored("edits");
  // The rows that stand in for a new query's are still those of the last one, and are filtered as such.
  const [loaded, setLoaded] = useState(query);
  if (!list.isPlaceholderData && loaded !== query) setLoaded(query);
  return { list, warnings, rows: useMemo(() => editedRows(list.data ?? [], loaded, edits), [list.data, loaded, edits]) };
}

export function cursorAt(rows: Session[], session: Session): Cursor {
  const at = rows.findIndex((row) => row.id === session.id);
  return { session, later: rows.slice(at + 1, at + 1 + PAGE).map((row) => row.id) };
}

/** The index of the row after (1) or before (-1) the cursor, whose session need not be in the list any more. */
export function beside(rows: Session[], cursor: Cursor | undefined, step: 1 | -1): number {
  if (!cursor) return 0;
  const at = rows.findIndex((row) => row.id === cursor.session.id);
  if (at >= 0) return at + step;
  const later = new Set(cursor.later);
  const next = rows.findIndex((row) => later.has(row.id));
  return (next < 0 ? rows.length : next) + Math.min(step, 0);
}

/** Fetches the next page once the row at an index is near the end of those that show. */
export function useMoreNear({ hasNextPage, isFetching, isError, fetchNextPage }: List<Session>, at: number, length: number): void {
  const wanted = hasNextPage && !isFetching && !isError && at >= length - PAGE / 4;
  useEffect(() => {
    if (wanted) void fetchNextPage({ cancelRefetch: false });
  }, [wanted, length, fetchNextPage]);
}
