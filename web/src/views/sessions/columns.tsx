import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { compact, duration } from "../../lib/format";
import { sessionHref } from "../../lib/url";
import { FindingCounts } from "../../ui/analysis";
import { Badge, Cost, Failures, Live, Time } from "../../ui/marks";
import type { Column } from "../../ui/Table";
import { Labels, Signs, StatusMark } from "../inbox/marks";
import { RealOutcome, ScoreBadge, THUMB, valueText } from "../scores/values";
import { Risk } from "../learning/Risk";

/** There is room for one score: one that the list is filtered or sorted by, or else a thumb. */
export const scoreColumn = (asked: string): Column<Schema["Session"]> => ({
  name: "Scores",
  wide: true,
  cell: ({ scores, real_outcome }) => {
    const rank = (name: string): number => 2 * Number(asked.includes(name)) + Number(name === THUMB);
    const [first, ...others] = Object.entries(scores)
      .filter(([name]) => !(real_outcome && name === "passed"))
      .sort(([a], [b]) => rank(b) - rank(a));
    return (
      <span className="row score-badges">
        <RealOutcome of={real_outcome} />
        {first && <ScoreBadge name={first[0]} value={first[1]} />}
        {others.length > 0 && (
          <span className="muted small" title={others.map(([name, value]) => `${name}: ${valueText(value)}`).join("\n")}>
            +{others.length}
          </span>
        )}
      </span>
    );
  },
});

export const columns = (
  statuses: Schema["ThreadStatus"][],
  scores: Column<Schema["Session"]> | false,
  risks: boolean,
): (Column<Schema["Session"]> | false)[] => [
  {
    name: "Session",
    cell: (session) => (
      <span className="row">
        <Link className="row-link" href={sessionHref(session.name)} title={session.id}>
          {session.name}
        </Link>
        <Signs session={session} />
        <Live end={session.end} />
      </span>
    ),
  },
  { name: "Status", wide: true, cell: (session) => <StatusMark id={session.status} statuses={statuses} /> },
  {
    name: "About",
    kind: "grow",
    width: "70%",
    wide: true,
    cell: (session) => (
      <span className="row">
        <Labels session={session} />
        {session.assignee && <Badge>{`@${session.assignee}`}</Badge>}
        <span className="clip">{session.title || session.agents.join(", ")}</span>
      </span>
    ),
  },
  {
    name: "Service",
    kind: "grow",
    width: "30%",
    wide: true,
    cell: (session) => <span className="muted">{[...new Set([session.service, session.runtime])].filter(Boolean).join(" · ")}</span>,
  },
  scores,
  risks && { name: "Risk", kind: "number", cell: (session) => <Risk of={session.risk} /> },
  { name: "Findings", cell: (session) => <FindingCounts of={session.analysis} /> },
  { name: "Errors", kind: "number", wide: true, cell: (session) => <Failures of={session.errors} /> },
  // The scores take the room of these two.
  !scores && { name: "Tokens", kind: "number", wide: true, cell: (session) => compact(session.input_tokens + session.output_tokens) },
  { name: "Cost", kind: "number", wide: true, cell: (session) => <Cost of={session} /> },
  !scores && { name: "Duration", kind: "number", wide: true, cell: (session) => duration(session.duration_ms) },
  {
    name: "Started",
    kind: "number",
    cell: (session) => (
      <span className="muted">
        <Time at={session.start} />
      </span>
    ),
  },
];
