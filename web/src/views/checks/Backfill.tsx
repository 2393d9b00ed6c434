import { useEffect, useRef, useState, type ReactNode } from "react";
import { api, body } from "../../api/client";
import { useChange } from "../../api/hooks";
import { count } from "../../lib/format";
import { Dialog } from "../../ui/Dialog";
import { Facts } from "../../ui/marks";
import { Notice } from "../../ui/states";

const periods = { 1: "The last day", 7: "The last 7 days", 30: "The last 30 days", 0: "All that are stored" };
const nothing = { analysed: 0, matched: 0, failed: 0, current: 0, unread: 0 };

/** Applies the current checks to past sessions, for as long as it is open. */
export function Backfill({ onClose }: { onClose: () => void }): ReactNode {
  const [days, setDays] = useState(7);
  const [total, setTotal] = useState<typeof nothing>();
  const stop = useRef<AbortController>(undefined);
  useEffect(() => () => stop.current?.abort(), []);
  const run = useChange(async () => {
    const { signal } = (stop.current = new AbortController());
    const from = days ? new Date(Date.now() - days * 86_400_000).toISOString() : undefined;
    const sum = { ...nothing };
    let cursor = "";
    do {
      const step = await body(api.POST("/api/v1/checks/backfill", { params: { query: { from, cursor } }, signal }));
      for (const name of Object.keys(sum) as (keyof typeof sum)[]) sum[name] += step[name];
      setTotal({ ...sum });
      cursor = step.next_cursor;
    } while (cursor);
  });
  return (
    <Dialog title="Apply to the past" onClose={onClose}>
      <p className="muted">
        Sessions that were not held to the current checks and settings get a new record. Matches open problems, which may send alerts.
        Closing this stops it, and it goes on from there the next time.
      </p>
      <label className="field">
        Sessions
        <select value={days} disabled={run.isPending} onChange={(event) => setDays(Number(event.target.value))}>
          {([1, 7, 30, 0] as const).map((value) => (
            <option key={value} value={value}>
              {periods[value]}
            </option>
          ))}
        </select>
      </label>
      {total && (
        <Facts
          of={{
            "Analysed again": count(total.analysed),
            "With a match": count(total.matched),
            "With an error in a check": total.failed > 0 && count(total.failed),
            "Already up to date": total.current > 0 && count(total.current),
            "Not readable": total.unread > 0 && count(total.unread),
          }}
        />
      )}
      {run.error && <Notice tone="bad">{run.error.message}</Notice>}
      {run.isSuccess && <Notice tone="good">Done.</Notice>}
      <button className="button primary" disabled={run.isPending} onClick={() => run.mutate()}>
        {run.isPending ? "Applying…" : "Apply"}
      </button>
    </Dialog>
  );
}
