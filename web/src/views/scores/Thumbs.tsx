import { ThumbsDown, ThumbsUp } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api, type Schema } from "../../api/client";
import { useChange, useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { IconButton } from "../../ui/controls";
import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { Notice } from "../../ui/states";
import { THUMB } from "./values";

interface Step {
  trace_id: string;
  span_id: string;
}

/** A session, a step within one, or a step whose session is not at hand. */
type Props = { session: string; step?: Step } | { session?: undefined; step: Step };

const thumbs = { name: THUMB, source: "person", limit: 1000 } as const;

/** The viewer's own thumb on a session or a step. All those of one page share one read. */
export function Thumbs({ session = "", step }: Props): ReactNode {
  const mayWrite = useCan("write");
  const [asked, setAsked] = useState<boolean>();
  const ofSession = useGet("/api/v1/sessions/{id}/scores", { path: { id: session }, query: thumbs }, { enabled: mayWrite && !!session });
  const ofTrace = useGet("/api/v1/scores", { query: { ...thumbs, trace_id: step?.trace_id } }, { enabled: mayWrite && !session });
  if (!mayWrite) return null;
  const mine = (session ? ofSession : ofTrace).data?.items.find(
    (score) => score.mine && score.trace_id === step?.trace_id && score.span_id === step?.span_id,
  );
  const what = step ? "step" : "session";
  const target = { session_id: session, trace_id: step?.trace_id, span_id: step?.span_id };
  const id = mine?.id ?? `thumb:${step ? `${step.trace_id}:${step.span_id}` : session}`;
  return (
    <span className="thumbs">
      {[true, false].map((up) => (
        <IconButton
          key={String(up)}
          icon={up ? ThumbsUp : ThumbsDown}
          label={`${up ? "Good" : "Bad"} ${what}`}
          aria-pressed={mine?.value === up}
          onClick={() => setAsked(up)}
        />
      ))}
      {asked !== undefined && (
        <Comment
          title={`A ${asked ? "good" : "bad"} ${what}`}
          score={{ ...target, id, name: THUMB, value: asked, source: "person" }}
          earlier={mine}
          onClose={() => setAsked(undefined)}
        />
      )}
    </span>
  );
}

interface CommentProps {
  title: string;
  score: Schema["NewScore"];
  earlier?: Schema["Score"];
  onClose: () => void;
}

function Comment({ title, score, earlier, onClose }: CommentProps): ReactNode {
  const [comment, setComment] = useState(earlier?.comment ?? "");
  const save = useChange(() => api.POST("/api/v1/scores", { body: { items: [{ ...score, comment }] } }).then(onClose));
  const remove = useChange((id: string) => api.DELETE("/api/v1/scores/{id}", { params: { path: { id } } }).then(onClose));
  return (
    <Dialog title={title} onClose={onClose}>
      <Form name={title} change={save} onSubmit={() => save.mutate()}>
        <label className="field">
          Comment, if you like
          <textarea
            rows={3}
            maxLength={4000}
            value={comment}
            onChange={(event) => setComment(event.target.value)}
            onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && save.mutate()}
          />
        </label>
        {remove.error && <Notice tone="bad">{remove.error.message}</Notice>}
        <div className="row">
          <button className="button primary" aria-disabled={save.isPending}>
            Save
          </button>
          {earlier && (
            <button type="button" className="button" aria-disabled={remove.isPending} onClick={() => remove.mutate(earlier.key)}>
              Take my thumb back
            </button>
          )}
        </div>
      </Form>
    </Dialog>
  );
}
