import { ChevronDown, ChevronUp } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { useKeys } from "../../lib/keys";
import { navigate, sessionHref } from "../../lib/url";
import { IconButton } from "../../ui/controls";
import type { Session } from "./overview";
import { useInboxHref } from "./query";
import { useStore, useStored } from "./store";
import { beside, cursorAt, useMoreNear, useRows } from "./useRows";

/** Leads from a session's page to the previous and the next of the list that it was opened from. */
export function Neighbours({ session }: { session: Session }): ReactNode {
  const store = useStore();
  const query = useStored("list")?.query;
  const stored = useStored("cursor");
  const back = useInboxHref();
  const { list, rows } = useRows(query ?? "", { enabled: query !== undefined });
  const listed = query === undefined ? undefined : rows.find((row) => row.id === session.id);
  useEffect(() => {
    if (listed && store.state.cursor?.session.id !== listed.id) store.set({ cursor: cursorAt(rows, listed) });
  }, [store, rows, listed]);

  const cursor = stored?.session.id === session.id ? stored : undefined;
  const previous = cursor && rows[beside(rows, cursor, -1)];
  const next = cursor && rows[beside(rows, cursor, 1)];
  useMoreNear(list, cursor ? beside(rows, cursor, 1) : -Infinity, rows.length);
  const open = (row?: Session): void => row && navigate(sessionHref(row.name));
  useKeys({ u: () => navigate(back), ...(cursor && { j: () => open(next), k: () => open(previous) }) }, { first: true });
  return (
    cursor && (
      <span className="row steps">
        <IconButton icon={ChevronUp} label="Previous session" disabled={!previous} onClick={() => open(previous)} />
        <IconButton icon={ChevronDown} label="Next session" disabled={!next} onClick={() => open(next)} />
      </span>
    )
  );
}
