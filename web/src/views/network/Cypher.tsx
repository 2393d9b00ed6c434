import { useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { api, body, type Schema } from "../../api/client";
import { clip, dateTime, plural } from "../../lib/format";
import { sessionHref, traceHref, useParam } from "../../lib/url";
import { Card, Page } from "../../ui/Page";
import { Empty, Loading, Notice } from "../../ui/states";
import { Table } from "../../ui/Table";
import { asText, Code, Fold } from "../../ui/text";

const examples = {
  "Tools that fail": `MATCH (a:Agent)<-[:MADE_BY]-(c:ToolCall {ok: false})-[:USES]->(t:Tool)
RETURN a.name AS agent, t.name AS tool, count(c) AS failures
ORDER BY failures DESC LIMIT 50`,
  "Who delegates to whom": `MATCH (a:Agent)<-[:SENT_BY]-(m:Message {kind: 'delegation'})-[:SENT_TO]->(b:Agent)
RETURN a.name AS sender, b.name AS receiver, count(m) AS delegations
ORDER BY delegations DESC LIMIT 50`,
  "Slowest calls": `MATCH (c:ToolCall)
RETURN c.tool AS tool, c.ended_at - c.started_at AS ms, c.session AS session, c.trace_id AS trace_id, c.span_id AS span_id
ORDER BY ms DESC LIMIT 20`,
  "Teams that recur": `MATCH (s:Session)-[:FORMS]->(c:Composition) WITH c, count(s) AS sessions
MATCH (a:Agent)-[:MEMBER_OF]->(c)
RETURN c.name AS composition, collect(a.name) AS members, sessions
ORDER BY sessions DESC LIMIT 50`,
  "Tools that agents share": `MATCH (c:ToolCall) WITH c.tool AS tool, collect(DISTINCT c.service + '/' + c.agent) AS agents
WHERE size(agents) > 1 RETURN tool, agents ORDER BY size(agents) DESC LIMIT 50`,
};

const model = `(:Agent {name, service})-[:PARTICIPATES_IN]->(:Session {id})-[:FORMS]->(:Composition {name})<-[:MEMBER_OF]-(:Agent)
(:Trace)-[:RUN_BY]->(:Agent)   (:Trace)-[:IN_SESSION]->(:Session)   (:Trace)-[:CHILD_OF]->(:Trace)
(:ToolCall {tool})-[:MADE_BY]->(:Agent)   (:ToolCall)-[:USES]->(:Tool {name})   (:ToolCall)-[:IN_TRACE]->(:Trace)
(:Message {kind})-[:SENT_BY]->(:Agent)   (:Message)-[:SENT_TO]->(:Agent)   (:Message)-[:IN_TRACE]->(:Trace)

A Trace is one run of one agent. Each Trace, ToolCall and Message has
ok, started_at, ended_at (Unix milliseconds), agent, service, session, runtime, trace_id and span_id.`;

export default function Cypher(): ReactNode {
  const [query, setQuery] = useParam("q", { fallback: examples["Tools that fail"] });
  const result = useQuery({
    queryKey: ["cypher", query],
    queryFn: ({ signal }) => body(api.POST("/api/v1/graph/query", { body: { query }, signal })),
    refetchOnWindowFocus: false,
  });
  return (
    <Page
      title="Cypher"
      marks={<span className="muted">Read-only queries on this workspace's graph</span>}
      toolbar={Object.entries(examples).map(([name, text]) => (
        <button key={name} className="chip" aria-pressed={text === query} onClick={() => setQuery(text)}>
          {name}
        </button>
      ))}
    >
      <Editor query={query} onRun={(text) => (text === query ? void result.refetch() : setQuery(text))} />
      {result.data?.horizon && (
        <Notice tone="warn">
          Runs that ended before {dateTime(result.data.horizon)} have left the graph, and are not counted here. SQL has them.
        </Notice>
      )}
      {result.error ? <Notice tone="bad">{result.error.message}</Notice> : result.data ? <Rows result={result.data} /> : <Loading />}
    </Page>
  );
}

function Editor({ query, onRun }: { query: string; onRun: (query: string) => void }): ReactNode {
  const [draft, setDraft] = useState({ of: query, text: query });
  const text = draft.of === query ? draft.text : query;
  return (
    <div className="stack tight">
      <textarea
        className="mono"
        aria-label="Query"
        rows={6}
        spellCheck={false}
        value={text}
        onChange={(event) => setDraft({ of: query, text: event.target.value })}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && onRun(text)}
      />
      <div className="row">
        <button className="button primary" disabled={text.trim() === ""} onClick={() => onRun(text)}>
          <Play />
          Run
        </button>
        <span className="muted small">Ctrl or ⌘, and Enter</span>
      </div>
      <Fold summary="Labels, edges and properties">
        <Code text={model} />
      </Fold>
    </div>
  );
}

function Rows({ result: { columns, rows, truncated } }: { result: Schema["Result"] }): ReactNode {
  if (rows.length === 0) return <Empty title="No rows" />;
  const at = (name: string): number => columns.findIndex((column) => column.split(".").at(-1) === name);
  const cell = (row: unknown[], i: number): ReactNode => {
    const [text, trace] = [asText(row[i]), row[at("trace_id")]];
    if (typeof row[i] === "string" && i === at("session")) return <Link href={sessionHref(text)}>{text}</Link>;
    if (typeof trace === "string" && (i === at("trace_id") || i === at("span_id")))
      return <Link href={traceHref(trace, asText(row[at("span_id")] ?? ""))}>{text}</Link>;
    return clip(text, 2000);
  };
  return (
    <Card title="Result" flush aside={truncated ? `The first ${plural(rows.length, "row")}; there are more` : plural(rows.length, "row")}>
      <Table
        label="Result"
        rows={rows}
        columns={columns.map((name, i) => ({
          name,
          kind: typeof rows[0]?.[i] === "number" ? "number" : "prose",
          cell: (row: unknown[]) => cell(row, i),
        }))}
      />
    </Card>
  );
}
