import { X } from "lucide-react";
import type { ReactNode } from "react";
import { count } from "../../lib/format";
import { IconButton } from "../../ui/controls";
import { Actions } from "../inbox/Actions";
import { useCount } from "../inbox/query";
import { AddToSuite } from "../suites/AddToSuite";
import type { Inbox } from "./useInbox";

/** Shows while sessions are selected. */
export function BatchBar({ inbox: { selection, triage }, query }: { inbox: Inbox; query: string }): ReactNode {
  const total = useCount(query) ?? 0;
  const { target } = selection;
  if (!target) return null;
  return (
    <div className="batch-bar row wrap" role="group" aria-label="Selected sessions">
      <IconButton icon={X} label="Select none" onClick={selection.clear} />
      <b className="number">{count(target.count)} selected</b>
      {!target.matching && total > target.sessions.length && (
        <button className="link" title="Shortcut: *" onClick={selection.selectMatching}>
          Select all {count(total)} that match
        </button>
      )}
      <span className="row wrap push">
        <Actions target={target} triage={triage} />
        {!target.matching && <AddToSuite cases={{ sessions: target.sessions.map((session) => session.id) }} />}
      </span>
    </div>
  );
}
