import type { ReactNode } from "react";
import type { Schema } from "../../api/client";
import { useList } from "../../api/hooks";
import { plural, sentence } from "../../lib/format";
import { Time } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { SessionLink } from "../../ui/SessionLink";
import { Empty, Loaded, More } from "../../ui/states";
import { Table } from "../../ui/Table";

type Entry = Schema["AuditEntry"];

const verbs: Record<string, string> = {
  create: "made",
  save: "saved",
  change: "changed",
  delete: "deleted",
  revoke: "revoked",
  export: "exported",
  backfill: "run on the past",
};

/** Turns key.create into "Key made". */
function actionOf({ action }: Entry): string {
  const [subject = "", verb = ""] = action.split(".");
  return `${sentence(subject)} ${verbs[verb] ?? verb}`;
}

function settingsOf(detail: string): string {
  const changes = Object.entries(JSON.parse(detail) as Record<string, string | number>).map(([key, value]) => {
    const [, name = key, unit] = /^(.*)_(day|hour)s$/.exec(key) ?? [];
    if (!unit) return `${sentence(name)}: ${value}`;
    return `${sentence(name)}: ${value === 0 ? "no limit" : plural(Number(value), unit)}`;
  });
  return changes.join(" · ");
}

function targetOf({ action, target, detail }: Entry): ReactNode {
  switch (action) {
    case "session.export":
    case "note.delete":
      return <SessionLink id={target} gone={detail} />;
    case "session.delete":
      return detail ? <span title={target}>{detail}</span> : `The session with the id ${target}`;
    case "sessions.export":
      return `As ${target}: ${[...new URLSearchParams(detail)].map((pair) => pair.join(" = ")).join(", ") || "all"}`;
    case "settings.change":
      return settingsOf(detail);
    case "user.delete":
      return <span title={target}>A person, whose name went too</span>;
    default:
      return <span title={target}>{detail || target}</span>;
  }
}

export function Audit(): ReactNode {
  const entries = useList("/api/v1/audit", {});
  return (
    <Card title="Audit log" flush aside="Key changes, exports and deletions">
      <Loaded query={entries} empty={<Empty title="Nothing was recorded yet" />}>
        {(rows) => (
          <Table
            label="Audit log"
            rows={rows}
            columns={[
              {
                name: "Action",
                kind: "prose",
                cell: (entry) => (
                  <>
                    <span title={entry.action}>{actionOf(entry)}</span>
                    {entry.actor && <div className="muted small">by {entry.actor}</div>}
                  </>
                ),
              },
              { name: "On", kind: "prose", width: "60%", cell: targetOf },
              { name: "From", wide: true, cell: (entry) => <span title={entry.forwarded_for}>{entry.address}</span> },
              { name: "When", kind: "number", cell: (entry) => <Time at={entry.time} /> },
            ]}
          />
        )}
      </Loaded>
      <More list={entries} />
    </Card>
  );
}
