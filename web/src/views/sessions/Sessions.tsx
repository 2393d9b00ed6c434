import { Inbox, PanelRight, SlidersHorizontal } from "lucide-react";
import { useLayoutEffect, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { useSearch } from "wouter/use-browser-location";
import { LIVE, useList } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { compact, sentence } from "../../lib/format";
import { href, setParams, useParams } from "../../lib/url";
import { IconButton, Tabs } from "../../ui/controls";
import { Page } from "../../ui/Page";
import { Empty, Loaded, Notice } from "../../ui/states";
import { SessionFilters } from "../inbox/filters";
import { InboxSettings } from "../inbox/InboxSettings";
import { useOverview } from "../inbox/overview";
import { impliedState, states, useSessionQuery, useCount, withState, type State } from "../inbox/query";
import { nothing, useStore, useStored } from "../inbox/store";
import { sessionCount } from "../inbox/useChanges";
import { useRows } from "../inbox/useRows";
import { ViewButtons } from "../inbox/views";
import { BatchBar } from "./BatchBar";
import { Preview } from "./Preview";
import { SessionTable } from "./SessionTable";
import { Summary } from "./Summary";
import { useInbox } from "./useInbox";
import { usePreviewPane, type Pane } from "./usePreviewPane";
import "./sessions.css";

export default function Sessions(): ReactNode {
  const { state, query } = useSessionQuery();
  const search = useSearch();
  const store = useStore();
  const mayWrite = useCan("write");
  const pane = usePreviewPane();
  const [configuring, setConfiguring] = useState(false);
  // What was chosen in one list must not last unseen into another.
  useLayoutEffect(() => {
    if (store.state.list?.query !== query) store.set({ selection: nothing, cursor: undefined, previewing: false, scroll: undefined });
    store.set({ list: { query, search } });
  }, [store, query, search]);
  return (
    <Page
      title="Sessions"
      layout="split"
      marks={<StateTabs state={state} query={query} />}
      actions={
        <>
          {pane.fits && <IconButton icon={PanelRight} label="Preview beside the list" aria-pressed={pane.on} onClick={pane.toggle} />}
          {mayWrite && <IconButton icon={SlidersHorizontal} label="Inbox settings" onClick={() => setConfiguring(true)} />}
        </>
      }
      toolbar={
        <SessionFilters>
          <ViewButtons />
        </SessionFilters>
      }
    >
      <Body state={state} query={query} pane={pane} />
      {configuring && <InboxSettings onClose={() => setConfiguring(false)} />}
    </Page>
  );
}

function Body({ state, query, pane }: { state: State; query: string; pane: Pane }): ReactNode {
  const { list, rows, warnings } = useRows(query, { every: LIVE, keep: true });
  const shown = useStored("list")?.query;
  // The last query's rows stay in sight until the new ones come, but nothing acts on them.
  const inbox = useInbox(list.isPlaceholderData ? [] : rows, query, pane);
  return (
    <>
      <div className={inbox.selection.target ? "session-list selecting" : "session-list"}>
        <Summary query={query} />
        {warnings.map((warning) => (
          <Notice key={warning} tone="warn">
            {warning}
          </Notice>
        ))}
        <Loaded query={list}>
          {() =>
            rows.length > 0 || list.hasNextPage ? (
              <SessionTable key={shown} list={list} rows={rows} inbox={inbox} />
            ) : (
              !list.isPlaceholderData && <Nothing state={state} query={query} />
            )
          }
        </Loaded>
        <BatchBar inbox={inbox} query={query} />
      </div>
      {inbox.previewed && <Preview session={inbox.previewed} inbox={inbox} />}
      {inbox.triage.feedback}
    </>
  );
}

function StateTabs({ state, query }: { state: State; query: string }): ReactNode {
  const params = useParams();
  const { statuses } = useOverview();
  const open = useCount(withState(query, "open"), { every: LIVE });
  const closed = useCount(withState(query, "closed"), { every: LIVE });
  const counts = { open, closed, all: open === undefined || closed === undefined ? undefined : open + closed };
  const choose = (next: State): void => {
    const kept = new URLSearchParams(params);
    // No open session has a closed status.
    if (next === "open" && impliedState(kept, statuses) === "closed") kept.delete("status");
    setParams({ status: kept.getAll("status"), state: next !== impliedState(kept, statuses) && next });
  };
  const text = (tab: State): ReactNode => (
    <>
      {sentence(tab)} <span className="count number">{counts[tab] !== undefined && compact(counts[tab])}</span>
    </>
  );
  return <Tabs label="State" value={state} options={states} text={text} onChange={choose} />;
}

function Nothing({ state, query }: { state: State; query: string }): ReactNode {
  const filters = new URLSearchParams(withState(query, "all"));
  const others = useCount(withState(query, state === "open" ? "closed" : "open"), { enabled: state !== "all" });
  const any = useList("/api/v1/sessions", { query: { limit: 1 } }).data;
  if (!any) return null;
  if (any.length === 0) {
    return (
      <Empty icon={Inbox} title="No sessions yet">
        <Link href={href("/setup")}>Connect an agent</Link>, and its runs show here as they happen.
      </Empty>
    );
  }
  if (state === "open" && filters.size === 0) {
    return (
      <Empty icon={Inbox} title="All caught up">
        Every session is closed.
      </Empty>
    );
  }
  return (
    <Empty title="No session matches">
      {state !== "all" && others ? (
        <button className="link" onClick={() => setParams({ state: "all" })}>
          Show {sessionCount(others)} among the {state === "open" ? "closed" : "open"} ones
        </button>
      ) : (
        "Widen the time range, or clear a filter."
      )}
    </Empty>
  );
}
