import { Flag, MessageSquareText, StickyNote } from "lucide-react";
import type { ReactNode } from "react";
import type { Schema } from "../../api/client";
import { plural } from "../../lib/format";
import { Badge } from "../../ui/marks";
import { useStatuses, type Session } from "./overview";
import "./inbox.css";

export function StatusIcon({ of }: { of?: Schema["ThreadStatus"] }): ReactNode {
  return <span className="status-icon" style={{ color: of?.color }} data-icon={of?.icon} aria-hidden />;
}

/** What people have made of a session. */
export function Marks({ session }: { session: Session }): ReactNode {
  const status = useStatuses().find(({ id }) => id === session.status);
  return (
    <>
      <span className="row status-mark">
        <StatusIcon of={status} />
        <span className="clip">{status?.name ?? session.status}</span>
      </span>
      {session.kind === "talk" && <MessageSquareText className="muted" role="img" aria-label="Talk with Heart" />}
      {session.flagged && <Flag className="warn" fill="currentColor" role="img" aria-label="Flagged" />}
      {session.notes > 0 && <StickyNote className="muted" role="img" aria-label={plural(session.notes, "note")} />}
      {session.archived && status?.category === "open" && <Badge>archived</Badge>}
      {session.assignee && <Badge title="Assignee">{`@${session.assignee}`}</Badge>}
      {session.labels.map((label) => (
        <Badge key={label} tone="accent" title={label}>
          {label}
        </Badge>
      ))}
    </>
  );
}
