import { ChevronsDownUp, ChevronsUpDown } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import type { Schema } from "../../api/client";
import { LIVE, useGet, useList } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { compact, cost, count, dateTime, duration, plural } from "../../lib/format";
import { href, sessionHref, setParams, useChoice, useFlag, useParam, usePathId } from "../../lib/url";
import { AnalyseButton } from "../../ui/analysis";
import { IconButton, SearchBox, Tabs, Toggle } from "../../ui/controls";
import { Logs } from "../../ui/Logs";
import { Live } from "../../ui/marks";
import { Page } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/states";
import { SpanPanel } from "./SpanPanel";
import { labelOf, matches, narrowed, rowsOf, unfolded } from "./tree";
import { Waterfall } from "./Waterfall";
import "./trace.css";

const tabs = ["spans", "logs"] as const;

export default function Trace(): ReactNode {
  const id = usePathId();
  const [tab, setTab] = useChoice("tab", tabs);
  const [span] = useParam("span");
  const [sessionId, setSessionId] = useState("");
  // The session's summary is small, and says when the trace is worth reading again.
  const session = useGet("/api/v1/sessions/{id}", { path: { id: sessionId } }, { enabled: sessionId !== "", every: LIVE }).data;
  const query = useGet(
    "/api/v1/traces/{trace_id}",
    { path: { trace_id: id } },
    { version: session?.updated, every: sessionId ? undefined : LIVE },
  );
  const trace = query.data;
  if (trace && trace.session_id !== sessionId) setSessionId(trace.session_id);
  // The way up leads to this turn of the conversation, unless it is the only one.
  const place = span || (session?.traces.length ?? 0) > 1 ? { trace: trace?.trace_id, span } : {};
  const hasLogs = useCan("read") && !!trace?.logs;
  return (
    <Page
      title={`Trace ${id.slice(0, 8)}`}
      layout="split"
      parent={
        sessionId
          ? { label: session?.name ?? "Session", href: sessionHref(session?.name ?? sessionId, place) }
          : { label: "Sessions", href: href("/sessions") }
      }
      marks={
        trace && (
          <>
            {session && <Live end={session.end} />}
            <span className="muted clip wide-only">{summaryOf(trace)}</span>
          </>
        )
      }
      actions={
        trace && (
          <>
            {hasLogs && <Tabs label="Part of the trace" value={tab} options={tabs} onChange={setTab} />}
            <AnalyseButton of={{ trace_id: trace.trace_id }} />
          </>
        )
      }
    >
      <Loaded query={query}>{(loaded) => (hasLogs && tab === "logs" ? <TraceLogs trace={loaded} /> : <Spans trace={loaded} />)}</Loaded>
    </Page>
  );
}

function summaryOf({ spans, start, duration_ms }: Schema["Trace"]): string {
  let [tokens, usd, unpriced] = [0, 0, false];
  for (const span of spans) {
    if (!span.tokens) continue;
    tokens += Object.values(span.tokens).reduce((a, b) => a + b);
    usd += span.cost_usd ?? 0;
    unpriced ||= span.cost_usd === undefined && span.status === "ok";
  }
  return [
    dateTime(start),
    duration(duration_ms),
    `${count(spans.length)} ${spans.length === 1 ? "span" : "spans"}`,
    tokens && plural(tokens, "token"),
    usd && (unpriced ? "≥ " : "") + cost(usd),
  ]
    .filter(Boolean)
    .join(" · ");
}

function TraceLogs({ trace }: { trace: Schema["Trace"] }): ReactNode {
  const list = useList(
    "/api/v1/traces/{trace_id}/logs",
    { path: { trace_id: trace.trace_id }, query: { limit: 100 } },
    { version: String(trace.logs) },
  );
  return (
    <div className="page-body padded">
      <Logs list={list} />
    </div>
  );
}

function Spans({ trace }: { trace: Schema["Trace"] }): ReactNode {
  const { spans } = trace;
  const [chosenId, choose] = useParam("span", { replace: true });
  const [find, setFind] = useParam("find", { replace: true });
  const [zoomId] = useParam("zoom");
  const [showNoise, setShowNoise] = useFlag("noise");
  const [onlyFailed, setOnlyFailed] = useFlag("errors");
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());

  const byId = useMemo(() => new Map(spans.map((span) => [span.span_id, span])), [spans]);
  const [chosen, zoom] = [byId.get(chosenId.toLowerCase()), byId.get(zoomId)];
  const chosenNoise = chosen?.noise ? chosen : undefined;
  const noise = useMemo(() => spans.filter((span) => span.noise).length, [spans]);
  const all = useMemo(() => {
    const wanted = find.toLowerCase();
    const rows = rowsOf(spans, (span) => showNoise || !span.noise || span === chosenNoise || (wanted !== "" && matches(span, wanted)));
    return find || onlyFailed ? narrowed(rows, (span) => matches(span, wanted) && (!onlyFailed || span.status !== "ok")) : rows;
  }, [spans, showNoise, chosenNoise, find, onlyFailed]);
  const rows = useMemo(() => unfolded(all, folded), [all, folded]);

  const fold = (id: string): void => setFolded(new Set(folded.has(id) ? [...folded].filter((other) => other !== id) : [...folded, id]));
  return (
    <>
      <div className="trace-main">
        <div className="toolbar">
          <SearchBox label="Find a span" value={find} onChange={setFind} />
          <Toggle on={onlyFailed} onChange={setOnlyFailed}>
            Failed
          </Toggle>
          {noise > 0 && (
            <Toggle on={showNoise} onChange={setShowNoise}>
              Framework spans <span className="number">{compact(noise)}</span>
            </Toggle>
          )}
          {zoom && (
            <Toggle on onChange={() => setParams({ zoom: "" })}>
              <span className="clip">Zoomed to {labelOf(zoom)}</span>
            </Toggle>
          )}
          <span className="push">
            {folded.size > 0 ? (
              <IconButton icon={ChevronsUpDown} label="Unfold all" onClick={() => setFolded(new Set())} />
            ) : (
              <IconButton
                icon={ChevronsDownUp}
                label="Fold all"
                onClick={() => setFolded(new Set(all.filter((row) => row.depth > 0 && row.below > 0).map((row) => row.span.span_id)))}
              />
            )}
          </span>
        </div>
        {rows.length === 0 ? (
          <Empty title={spans.length > 0 ? "No span matches" : "This trace has only log records"} />
        ) : (
          <Waterfall
            rows={rows}
            from={zoom?.offset_ms ?? 0}
            length={(zoom ?? trace).duration_ms}
            chosen={chosen}
            folded={folded}
            onChoose={choose}
            onFold={fold}
            onZoom={(zoom) => setParams({ zoom })}
          />
        )}
      </div>
      {chosenId && <SpanPanel key={chosenId} traceId={trace.trace_id} span={chosen} onClose={() => choose("")} />}
    </>
  );
}
