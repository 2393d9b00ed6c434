import { Archive, ArchiveRestore, Check, CircleDashed, Flag, Tag, Trash2, UserRound, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Target } from "./useChanges";
import type { Triage } from "./useTriage";

/** The buttons that change one session, or many. */
export function Actions({ target, triage }: { target: Target; triage: Triage }): ReactNode {
  const archived = target.sessions.every((session) => session.archived);
  const flagged = target.sessions.every((session) => session.flagged);
  const actions: [label: string, icon: LucideIcon, key: string, act: () => void][] = [
    ["Done", Check, "d", () => triage.change(target, { status: "done" })],
    ["Status", CircleDashed, "s", () => triage.ask(target, "status")],
    ["Labels", Tag, "l", () => triage.ask(target, "label")],
    ["Assign", UserRound, "a", () => triage.ask(target, "assignee")],
    [flagged ? "Unflag" : "Flag", Flag, "!", () => triage.toggle(target, "flagged")],
    [archived ? "Unarchive" : "Archive", archived ? ArchiveRestore : Archive, "e", () => triage.toggle(target, "archived")],
    ["Delete", Trash2, "#", () => triage.ask(target, "delete")],
  ];
  return actions.map(([label, Icon, key, act]) => (
    <button
      key={key}
      className={key === "#" ? "button action danger" : "button action"}
      aria-label={label}
      aria-keyshortcuts={key}
      title={`${label} (${key})`}
      onClick={(event) => event.detail < 2 && act()}
    >
      <Icon />
      <span>{label}</span>
    </button>
  ));
}
