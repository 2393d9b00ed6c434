import type { ReactNode } from "react";
import { SLOW, useGet } from "../../api/hooks";
import { compact } from "../../lib/format";
import { useParam } from "../../lib/url";
import { Select } from "../../ui/controls";
import { Cost } from "../../ui/marks";
import { paramsOf, useCount } from "../inbox/query";
import { sessionCount } from "../inbox/useChanges";
import { useScoreNames } from "../scores/values";

const orders = Object.entries({
  "-started": "Newest",
  started: "Oldest",
  "-cost_usd": "Costliest",
  cost_usd: "Cheapest",
  "-duration_ms": "Slowest",
  duration_ms: "Quickest",
  "-tokens": "Most tokens",
  tokens: "Fewest tokens",
  "-risk": "Highest risk",
  risk: "Lowest risk",
});

/** The totals of all that match, which are read again when their number changes, and the order. */
export function Summary({ query }: { query: string }): ReactNode {
  const [sort, setSort] = useParam("sort", { fallback: "-started" });
  const version = useCount(query)?.toString();
  const totals = useGet("/api/v1/sessions/totals", { query: paramsOf(query) }, { every: SLOW, version }).data;
  const known = totals ? totals.completed + totals.failed : 0;
  const byScore = useScoreNames()
    .filter(({ kind }) => kind !== "text")
    .flatMap(({ name }) => [[`score.${name}`, `Lowest ${name}`] as const, [`-score.${name}`, `Highest ${name}`] as const]);
  return (
    <div className="row summary">
      <p className="row wrap muted number" role="group" aria-label="Totals">
        {totals && <b>{sessionCount(totals.sessions)}</b>}
        {totals && totals.sessions > 0 && (
          <>
            <span>{compact(totals.input_tokens + totals.output_tokens)} tokens</span>
            <span>
              <Cost of={totals} />
            </span>
            {known > 0 && (
              <span title="Among those whose outcome is known">
                {compact(totals.failed)}
                {known < totals.sessions && ` of ${compact(known)}`} failed
              </span>
            )}
          </>
        )}
      </p>
      <Select label="Sort" none={null} value={sort} options={[...orders, ...byScore]} onChange={setSort} />
    </div>
  );
}
