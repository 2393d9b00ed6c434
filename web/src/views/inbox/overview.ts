import type { Schema } from "../../api/client";
import { SLOW, useGet } from "../../api/hooks";

export type Session = Schema["Session"];

const unknown: Schema["InboxOverview"] = { statuses: [], views: [], labels: [], assignees: [] };

/** The workspace's statuses, views, labels and assignees. They are empty until they have loaded. */
export const useOverview = (): Schema["InboxOverview"] => useGet("/api/v1/inbox", {}, { every: SLOW }).data ?? unknown;

/** The statuses as useOverview has read them, for the many rows that must not each ask again. */
export const useStatuses = (): Schema["ThreadStatus"][] => (useGet("/api/v1/inbox", {}, { enabled: false }).data ?? unknown).statuses;

/** The request, which the role usage and a session without content lack. */
export const titleOf = (session: Session): string => session.title || session.name;

export const idsOf = (sessions: Session[]): Set<string> => new Set(sessions.map((session) => session.id));

/** An id for a new status or view, whose name may be in any script. */
export function freeId(name: string, taken: { id: string }[]): string {
  const stem =
    name
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-")
      .slice(0, 50) ?? "own";
  let id = stem;
  for (let n = 2; taken.some((other) => other.id === id); n++) id = `${stem}-${n}`;
  return id;
}
