import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { SLOW, useGet } from "../../api/hooks";
import { count } from "../../lib/format";
import { href } from "../../lib/url";
import { stake } from "../../ui/analysis";
import { Badge, Severity } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { Loaded } from "../../ui/states";
import { Table } from "../../ui/Table";
import { ProblemSessions, ProblemTitle } from "../problems/cells";
import type { Scope } from "./scope";

type Problem = Schema["Problem"];

const SHOWN = 6;
const gravity = { low: 0, medium: 1, high: 2 };

const costliestFirst = (a: Problem, b: Problem): number => (b.selected.stake.cost_usd ?? 0) - (a.selected.stake.cost_usd ?? 0);
const gravestFirst = (a: Problem, b: Problem): number =>
  gravity[b.severity] - gravity[a.severity] || b.selected.sessions - a.selected.sessions;

/** The gravest of the new problems, and then the costliest. Each kind gets half of the rows if it can fill them. */
function pressing(problems: Problem[], news: (problem: Problem) => unknown): Problem[] {
  const fresh = problems.filter(news).sort(gravestFirst);
  const first = fresh.slice(0, Math.max(SHOWN / 2, SHOWN - (problems.length - fresh.length)));
  const rest = problems.filter((problem) => !first.includes(problem)).sort((a, b) => costliestFirst(a, b) || gravestFirst(a, b));
  return [...first, ...rest].slice(0, SHOWN);
}

export function Problems({ scope }: { scope: Scope }): ReactNode {
  const problems = useGet(
    "/api/v1/problems",
    { query: { ...scope.now, status: ["open", "acknowledged"], limit: 1000 } },
    { every: SLOW, keep: true },
  );
  const news = ({ first_seen, verification }: Problem): string | undefined => {
    if (verification?.relapses) return "reopened";
    return Date.parse(first_seen) >= Date.parse(scope.now.from ?? "") ? "new" : undefined;
  };
  const all = problems.data?.items.length ?? 0;
  const more = problems.data?.next_cursor ? "" : count(all);
  return (
    <Card title="New and costly problems" flush aside={all > 0 && <Link href={href("/problems", scope.now)}>All {more}</Link>}>
      <Loaded query={problems}>
        {({ items }) =>
          items.length === 0 ? (
            <p className="card-body muted">No analysed session of this range has an unresolved problem.</p>
          ) : (
            <Table
              label="Problems"
              rows={pressing(items, news)}
              rowKey={(p) => p.id}
              columns={[
                {
                  name: "Problem",
                  kind: "grow",
                  width: "100%",
                  cell: (p) => (
                    <ProblemTitle of={p}>
                      {news(p) && <Badge tone="accent">{news(p)}</Badge>}
                      <Severity of={p.severity} />
                    </ProblemTitle>
                  ),
                },
                { name: "Sessions", kind: "number", cell: (p) => <ProblemSessions of={p} range={{ range: "", ...scope.now }} /> },
                { name: "Cost", kind: "number", wide: true, cell: (p) => stake({ ...p.selected.stake, duration_ms: undefined }) ?? "–" },
              ]}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
