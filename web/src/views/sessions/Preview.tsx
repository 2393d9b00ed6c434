import { ChevronDown, ChevronUp, Maximize2, X } from "lucide-react";
import { memo, useEffect, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { LIVE, useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { compact, dateTime, duration } from "../../lib/format";
import { sessionHref } from "../../lib/url";
import { IconButton } from "../../ui/controls";
import { Cost } from "../../ui/marks";
import { Loaded, Loading, Notice } from "../../ui/states";
import { Actions } from "../inbox/Actions";
import { Marks } from "../inbox/marks";
import { Notes } from "../inbox/Notes";
import { titleOf, type Session } from "../inbox/overview";
import { targetOf } from "../inbox/useChanges";
import { Conversation } from "../session/Conversation";
import { Results } from "./Row";
import type { Inbox } from "./useInbox";

/** A session that the cursor only passes is not read. */
const REST_MS = 120;

/** A session beside the list. What its row knows shows at once. */
export function Preview({ session, inbox }: { session: Session; inbox: Inbox }): ReactNode {
  const mayWrite = useCan("write");
  const mayRead = useCan("read");
  return (
    <aside className="panel preview" aria-label="Preview">
      <header>
        {mayWrite && <Actions target={targetOf(session)} triage={inbox.triage} />}
        <span className="row steps push">
          <IconButton
            icon={ChevronUp}
            label="Previous session"
            aria-disabled={!inbox.previous}
            onClick={() => inbox.show(inbox.previous)}
          />
          <IconButton icon={ChevronDown} label="Next session" aria-disabled={!inbox.next} onClick={() => inbox.show(inbox.next)} />
          <Link
            className="button quiet icon"
            href={sessionHref(session.name)}
            aria-label="Open the session"
            title="Open the session (Enter)"
          >
            <Maximize2 />
          </Link>
          <IconButton icon={X} label="Close the preview" onClick={inbox.closePreview} />
        </span>
      </header>
      <div key={session.id} className="panel-body stack" tabIndex={0}>
        <div className="stack tight">
          <h2 className="wrap">
            <Link href={sessionHref(session.name)}>{titleOf(session)}</Link>
          </h2>
          <p className="muted small">
            {session.title && `${session.name} · `}
            {dateTime(session.start)} · {duration(session.duration_ms)} · {compact(session.input_tokens + session.output_tokens)} tokens ·{" "}
            <Cost of={session} />
          </p>
          <div className="row wrap">
            <Marks session={session} />
            <Results session={session} />
          </div>
        </div>
        {mayRead ? <Content name={session.name} /> : <Notice>What was said needs the role read.</Notice>}
      </div>
    </aside>
  );
}

const Content = memo(function Content({ name }: { name: string }): ReactNode {
  const [rested, setRested] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setRested(true), REST_MS);
    return () => clearTimeout(timer);
  }, []);
  const query = useGet("/api/v1/sessions/{id}", { path: { id: name } }, { every: LIVE, enabled: rested });
  if (!rested) return <Loading />;
  return (
    <Loaded query={query}>
      {(session) => (
        <>
          <Notes session={session} />
          <Conversation session={session} />
        </>
      )}
    </Loaded>
  );
});
