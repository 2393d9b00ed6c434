import { Pin, Play } from "lucide-react";
import { useEffect, useEffectEvent, type ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { useDraft } from "../../lib/drafts";
import { plural } from "../../lib/format";
import { href, setParams, useParams } from "../../lib/url";
import { Tabs } from "../../ui/controls";
import { Card, Page } from "../../ui/Page";
import { Loaded, Loading, Notice } from "../../ui/states";
import { Fold } from "../../ui/text";
import { forms, useAnswer, type AnswerForm, type Saved } from "./answer";
import { examples } from "./examples";
import { Result } from "./Result";
import { SaveButtons } from "./Save";

/** The address has the query that was run (q), the saved one that is open (saved), and how to show the answer (as). */
export default function Sql(): ReactNode {
  const params = useParams();
  const described = useGet("/api/v1/sql/views", {});
  const list = useGet("/api/v1/sql/queries", {});
  const open = list.data?.items.find((saved) => saved.id === params.get("saved"));
  const query = params.get("q") || (params.has("saved") ? (open?.query ?? "") : examples[0].query);
  const form = forms.find((one) => one === params.get("as")) ?? open?.chart ?? "table";
  const off = described.data?.off;
  const answer = useAnswer(query, query !== "" && !off);
  const [text, setText] = useEdit(query);
  const run = (): void => {
    if (text.trim() === "") return;
    if (text === query) void answer.refetch();
    else setParams({ q: text });
  };
  return (
    <Page
      title="SQL"
      marks={<span className="muted clip">{open?.name ?? "Read-only queries on this workspace"}</span>}
      actions={useCan("write") && <SaveButtons query={text} form={form} open={open} />}
      toolbar={examples.map((one) => (
        <button
          key={one.name}
          className="chip"
          aria-pressed={one.query === query}
          onClick={() => {
            setText(query);
            setParams({ saved: "", q: one.query, as: one.form });
          }}
        >
          {one.name}
        </button>
      ))}
    >
      <div className="sql-page">
        <div className="stack">
          {params.has("saved") && list.data && !list.isFetching && !open && <Notice tone="warn">That saved query is gone.</Notice>}
          <textarea
            className="mono"
            aria-label="Query"
            rows={8}
            spellCheck={false}
            value={text}
            onChange={(event) => setText(event.target.value)}
            onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run()}
          />
          <div className="row">
            <button className="button primary" disabled={!!off || text.trim() === ""} onClick={run}>
              <Play />
              Run
            </button>
            <span className="muted small">Ctrl or ⌘, and Enter. Times are in UTC.</span>
          </div>
          {off ? (
            <Notice tone="warn">{off}.</Notice>
          ) : answer.isFetching ? (
            <Loading />
          ) : answer.error ? (
            <Notice tone="bad">{answer.error.message}</Notice>
          ) : (
            answer.data && <Answer answer={answer.data} form={form} />
          )}
        </div>
        <div className="stack">
          <SavedList items={list.data?.items ?? []} open={open} />
          <Card title="Views">
            <Loaded query={described}>{({ views }) => views.map((view) => <Columns key={view.name} view={view} />)}</Loaded>
          </Card>
        </div>
      </div>
    </Page>
  );
}

/** The editor's text: the query, or what was typed over it, which outlasts the page. */
function useEdit(query: string): [string, (text: string) => void] {
  const [draft, setDraft] = useDraft("sql");
  const [of, text] = draft ? (JSON.parse(draft) as [string, string]) : [];
  // Once it has been run it is in the address, and Back must show the query before it.
  const forget = useEffectEvent(() => setDraft(""));
  useEffect(() => {
    if (text === query) forget();
  }, [text, query]);
  return [of === query ? (text ?? "") : query, (next) => setDraft(JSON.stringify([query, next]))];
}

function Answer({ answer, form }: { answer: Schema["SQLResult"]; form: AnswerForm }): ReactNode {
  const aside = (
    <>
      {plural(answer.rows.length, "row")}
      <Tabs label="Show as" value={form} options={forms} onChange={(as) => setParams({ as }, { replace: true })} />
    </>
  );
  return (
    <Card title="Result" flush aside={aside}>
      <Result title="Result" answer={answer} form={form} rows={100} />
    </Card>
  );
}

function SavedList({ items, open }: { items: Saved[]; open?: Saved }): ReactNode {
  if (items.length === 0) return null;
  return (
    <Card title="Saved queries">
      {items.map((saved) => (
        <Link key={saved.id} className="row" href={href("/sql", { saved: saved.id })} aria-current={saved === open}>
          <span className="clip">{saved.name}</span>
          {saved.pinned && <Pin className="push" role="img" aria-label="Pinned" />}
        </Link>
      ))}
    </Card>
  );
}

function Columns({ view }: { view: Schema["SQLView"] }): ReactNode {
  return (
    <Fold summary={view.name}>
      <p className="muted small">{view.description}</p>
      <dl className="sql-columns small">
        {view.columns.map((column) => (
          <div key={column.name}>
            <dt>
              <code>{column.name}</code> <span className="muted">{column.type}</span>
            </dt>
            <dd className="muted">{column.description}</dd>
          </div>
        ))}
      </dl>
    </Fold>
  );
}
