import { Flag, MessageSquareText, StickyNote } from "lucide-react";
import type { ReactNode } from "react";
import type { Schema } from "../../api/client";
import { plural } from "../../lib/format";
import { Badge } from "../../ui/marks";
import type { Session } from "./overview";
import "./inbox.css";

export function StatusMark({ id, statuses }: { id: string; statuses: Schema["ThreadStatus"][] }): ReactNode {
  const status = statuses.find((known) => known.id === id);
  return (
    <span className="row status-mark">
      <span style={{ color: status?.color }} data-icon={status?.icon} aria-hidden />
      <span className="clip">{status?.name ?? id}</span>
    </span>
  );
}

/** The small signs beside a session's name. */
export function Signs({ session }: { session: Session }): ReactNode {
  return (
    <>
      {session.kind === "talk" && <MessageSquareText className="muted" role="img" aria-label="Talk with Heart" />}
      {session.flagged && <Flag className="warn" fill="currentColor" role="img" aria-label="Flagged" />}
      {session.notes > 0 && <StickyNote className="muted" role="img" aria-label={plural(session.notes, "note")} />}
    </>
  );
}

export function Labels({ session }: { session: Session }): ReactNode {
  return session.labels.map((label) => (
    <Badge key={label} tone="accent">
      {label}
    </Badge>
  ));
}
