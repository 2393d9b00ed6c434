import { Inbox, SlidersHorizontal, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { LIVE, useList } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { count } from "../../lib/format";
import { href, useChoice } from "../../lib/url";
import { IconButton, Tabs } from "../../ui/controls";
import { Page } from "../../ui/Page";
import { Empty, Loaded, More } from "../../ui/states";
import { Table, type Column } from "../../ui/Table";
import { Actions } from "../inbox/Actions";
import { SessionFilters, useSessionQuery, Views } from "../inbox/filters";
import { InboxSettings } from "../inbox/InboxSettings";
import { useOverview, type Session } from "../inbox/overview";
import { useSelection } from "../inbox/useSelection";
import { useTriage } from "../inbox/useTriage";
import { columns, scoreColumn } from "./columns";

const states = ["open", "closed", "all"] as const;

const isScored = (session: Session): boolean => Object.keys(session.scores).length > 0;

export default function Sessions(): ReactNode {
  const [state, setState] = useChoice("state", states);
  const [configuring, setConfiguring] = useState(false);
  const mayWrite = useCan("write");
  const { statuses } = useOverview();
  const query = useSessionQuery();
  const sessions = useList("/api/v1/sessions", { query }, { every: LIVE, keep: true });
  const selection = useSelection(mayWrite ? (sessions.data ?? []) : []);
  const triage = useTriage(selection.targets);
  const all = selection.sessions.length === sessions.data?.length;
  const boxes: Column<Session> = {
    name: "Selected",
    head: <input type="checkbox" aria-label="Select all" checked={all} onChange={() => selection.setAll(!all)} />,
    cell: (session) => <input type="checkbox" aria-label={`Select ${session.name}`} checked={selection.has(session)} readOnly />,
  };
  return (
    <Page
      title="Sessions"
      layout="flush"
      marks={<Tabs label="State" value={state} options={states} onChange={setState} />}
      actions={
        <>
          <Views />
          {mayWrite && <IconButton icon={SlidersHorizontal} label="Inbox settings" onClick={() => setConfiguring(true)} />}
        </>
      }
      toolbar={<SessionFilters />}
    >
      <Loaded query={sessions} empty={<Nothing filtered={state === "closed" || Object.keys(query).some((name) => name !== "state")} />}>
        {(rows) => (
          <div className="thread-list" onClickCapture={mayWrite ? selection.onClick : undefined}>
            <Table
              label="Sessions"
              columns={[
                mayWrite && boxes,
                ...columns(
                  statuses,
                  rows.some(isScored) && scoreColumn([query.score, query.sort].join()),
                  rows.some((session) => session.risk),
                ),
              ]}
              rows={rows}
              rowKey={(session) => session.id}
              chosen={selection.has}
            />
          </div>
        )}
      </Loaded>
      <More list={sessions} />
      {selection.sessions.length > 0 && (
        <div className="batch-bar row wrap" role="group" aria-label="Selected sessions">
          <b className="number">{count(selection.sessions.length)} selected</b>
          <Actions sessions={selection.sessions} triage={triage} />
          <IconButton icon={X} label="Select none" onClick={() => selection.setAll(false)} />
        </div>
      )}
      {triage.feedback}
      {configuring && <InboxSettings onClose={() => setConfiguring(false)} />}
    </Page>
  );
}

function Nothing({ filtered }: { filtered: boolean }): ReactNode {
  const closed = useList("/api/v1/sessions", { query: { state: "closed", limit: 1 } }, { enabled: !filtered }).data;
  if (filtered) return <Empty title="No session matches">Widen the time range, or clear a filter.</Empty>;
  if (!closed) return null;
  return closed.length > 0 ? (
    <Empty icon={Inbox} title="All caught up">
      Every session is closed.
    </Empty>
  ) : (
    <Empty icon={Inbox} title="No sessions yet">
      <Link href={href("/setup")}>Connect an agent</Link>, and its runs show here as they happen.
    </Empty>
  );
}
