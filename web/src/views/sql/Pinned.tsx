import type { ReactNode } from "react";
import { Link } from "wouter";
import { useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { href } from "../../lib/url";
import { Card } from "../../ui/Page";
import { Loaded } from "../../ui/states";
import { useAnswer, type Saved } from "./answer";
import { Result } from "./Result";

/** The pinned queries, each in a card. It shows nothing if there are none, or the caller may not run them. */
export function PinnedQueries(): ReactNode {
  const list = useGet("/api/v1/sql/queries", {}, { enabled: useCan("read") });
  const pinned = list.data?.items.filter((saved) => saved.pinned) ?? [];
  if (pinned.length === 0) return null;
  return (
    <section className="stack" aria-label="Pinned queries">
      <div className="row wrap">
        <h2>Pinned queries</h2>
        <span className="muted small">The filters above do not apply to these.</span>
      </div>
      <div className="sql-pinned">
        {pinned.map((saved) => (
          <PinnedQuery key={saved.id} saved={saved} />
        ))}
      </div>
    </section>
  );
}

function PinnedQuery({ saved }: { saved: Saved }): ReactNode {
  const answer = useAnswer(saved.query);
  return (
    <Card title={saved.name} flush aside={<Link href={href("/sql", { saved: saved.id })}>Open</Link>}>
      <Loaded query={answer}>{(loaded) => <Result title={saved.name} answer={loaded} form={saved.chart ?? "table"} rows={8} />}</Loaded>
    </Card>
  );
}
