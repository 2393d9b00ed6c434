import { Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { api, type Schema } from "../../api/client";
import { useChange, useList } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { traceHref } from "../../lib/url";
import { IconButton } from "../../ui/controls";
import { Confirm } from "../../ui/Dialog";
import { Time } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { Loaded, Notice } from "../../ui/states";
import { Plain } from "../../ui/text";
import { Thumbs } from "./Thumbs";
import { RealOutcome, ScoreBadge } from "./values";

export const sourceOf = ({ source, author }: Schema["Score"]): string =>
  ({ api: "API", person: "A person", telemetry: "Telemetry", langfuse: "Langfuse" })[source] + (author ? `: ${author}` : "");

/** A session's scores, for its own page. */
export function SessionScores({ session }: { session: Schema["Session"] }): ReactNode {
  const list = useList(
    "/api/v1/sessions/{id}/scores",
    { path: { id: session.name }, query: { limit: 10 } },
    { version: JSON.stringify([session.scores, session.updated]) },
  );
  const aside = (
    <>
      <RealOutcome of={session.real_outcome} />
      <Thumbs session={session.name} />
    </>
  );
  return (
    <Card title="Scores" aside={aside}>
      <Loaded query={list} empty={<p className="muted">Nobody has scored it yet.</p>}>
        {(scores) => scores.map((score, i) => <One key={i} score={score} linked />)}
      </Loaded>
      {list.hasNextPage && (
        <button className="button" onClick={() => void list.fetchNextPage()}>
          Show earlier scores
        </button>
      )}
    </Card>
  );
}

/** The scores of one span, for its panel. */
export function StepScores({ trace_id, span_id }: { trace_id: string; span_id: string }): ReactNode {
  const scores = useList("/api/v1/scores", { query: { trace_id, limit: 1000 } }).data ?? [];
  return (
    <>
      <Thumbs step={{ trace_id, span_id }} />
      {scores.map((score, i) => score.span_id === span_id && <One key={i} score={score} />)}
    </>
  );
}

function One({ score, linked }: { score: Schema["Score"]; linked?: boolean }): ReactNode {
  const [asking, setAsking] = useState(false);
  const remove = useChange(() => api.DELETE("/api/v1/scores/{id}", { params: { path: { id: score.key } } }).then(() => setAsking(false)));
  return (
    <article className="score">
      <div className="row">
        <ScoreBadge name={score.name} value={score.value} />
        <span className="clip">{score.label}</span>
        {useCan("write") && <IconButton icon={Trash2} label="Delete score" onClick={() => setAsking(true)} />}
        {asking && (
          <Confirm
            title="Delete this score?"
            action="Delete"
            change={remove}
            onConfirm={() => remove.mutate()}
            onClose={() => setAsking(false)}
          />
        )}
      </div>
      {score.comment && <Plain text={score.comment} />}
      <div className="row muted small">
        <span className="clip">{sourceOf(score)}</span>
        <Time at={score.time} />
        {linked && score.trace_id && (
          <Link href={traceHref(score.trace_id, score.span_id)}>{score.span_id ? "Its step" : "Its trace"}</Link>
        )}
      </div>
      {remove.error && <Notice tone="bad">{remove.error.message}</Notice>}
    </article>
  );
}
