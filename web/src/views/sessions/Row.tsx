import { memo, useEffect, useRef, type ReactNode } from "react";
import { Link } from "wouter";
import { compact, duration, plural } from "../../lib/format";
import { sessionHref } from "../../lib/url";
import { FindingCounts } from "../../ui/analysis";
import { Badge, Cost, Live, Time } from "../../ui/marks";
import { Marks } from "../inbox/marks";
import { titleOf, type Session } from "../inbox/overview";
import { Risk } from "../learning/Risk";
import { RealOutcome, ScoreBadge, THUMB, valueText } from "../scores/values";

/** The columns of figures, each with its value of the parameter sort. */
export const figures: { name: string; sort: string; cell: (session: Session) => ReactNode }[] = [
  { name: "Tokens", sort: "tokens", cell: (session) => compact(session.input_tokens + session.output_tokens) },
  { name: "Cost", sort: "cost_usd", cell: (session) => <Cost of={session} /> },
  { name: "Duration", sort: "duration_ms", cell: (session) => duration(session.duration_ms) },
  { name: "Started", sort: "started", cell: (session) => <Time at={session.start} /> },
];

interface Props {
  session: Session;
  /** Not set for those who cannot select. */
  chosen?: boolean;
  /** Tab stops in one row only, so that it gets past the list. */
  tabbable: boolean;
  /** The list's conditions on scores, and its order. */
  asked: string;
}

/** The cells of a session's row. */
export const Row = memo(function Row({ session, chosen, tabbable, asked }: Props): ReactNode {
  const tabIndex = tabbable ? 0 : -1;
  const results = useRef<HTMLTableCellElement>(null);
  useEffect(() => results.current?.querySelectorAll("a").forEach((link) => (link.tabIndex = tabIndex)));
  const source = [session.service || session.runtime, session.agents.join(", "), session.title && session.name];
  return (
    <>
      {chosen !== undefined && (
        <td className="pick">
          <input type="checkbox" aria-label={`Select ${session.name}`} checked={chosen} tabIndex={tabIndex} readOnly />
        </td>
      )}
      <td className="about">
        <div className="row">
          <Link className="row-link clip" href={sessionHref(session.name)} tabIndex={tabIndex}>
            {titleOf(session)}
          </Link>
          <Live end={session.end} />
        </div>
        <div className="row wrap muted small">
          <Marks session={session} />
          <span className="clip source">{source.filter(Boolean).join(" · ")}</span>
        </div>
      </td>
      <td className="results row wrap small" ref={results}>
        <Results session={session} asked={asked} />
      </td>
      {figures.map(({ sort, cell }) => (
        <td key={sort} className={`figure ${sort}`}>
          {cell(session)}
        </td>
      ))}
    </>
  );
});

/** How a session went. There is room for one score: one that the list is filtered or sorted by, or else a thumb. */
export function Results({ session, asked = "" }: { session: Session; asked?: string }): ReactNode {
  const { scores, real_outcome, errors, risk } = session;
  const rank = (name: string): number => 2 * Number(asked.includes(name)) + Number(name === THUMB);
  const [first, ...others] = Object.entries(scores)
    .filter(([name]) => !(real_outcome && name === "passed"))
    .sort(([a], [b]) => rank(b) - rank(a));
  return (
    <>
      <RealOutcome of={real_outcome} />
      {!real_outcome && session.outcome === "failed" && (
        <Badge tone="bad" title="As far as its telemetry shows">
          failed
        </Badge>
      )}
      <FindingCounts of={session.analysis} />
      {errors > 0 && <Badge tone="bad">{plural(errors, "error")}</Badge>}
      {(risk?.flagged || asked.includes("risk")) && <Risk of={risk} />}
      {first && <ScoreBadge name={first[0]} value={first[1]} />}
      {others.length > 0 && (
        <span className="muted small" title={others.map(([name, value]) => `${name}: ${valueText(value)}`).join("\n")}>
          +{others.length}
        </span>
      )}
    </>
  );
}
