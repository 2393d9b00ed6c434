import { Fragment, use, useState, type ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { clip, clock, cost, count, duration, plural, sentence } from "../../lib/format";
import { useLandOn } from "../../lib/scroll";
import { traceHref, useChoice } from "../../lib/url";
import { WriteCheck } from "../../ui/analysis";
import { Documents, Reasoning } from "../../ui/content";
import { Tabs } from "../../ui/controls";
import { Images, withoutMarks } from "../../ui/images";
import { LogLines } from "../../ui/Logs";
import { Facts, KindIcon, Outcome, Stats } from "../../ui/marks";
import { Panel } from "../../ui/Page";
import { holds, Sought, useSoughtParam } from "../../ui/sought";
import { Empty, Loaded, Notice } from "../../ui/states";
import { Attributes, Code, Fold, Plain, Prose } from "../../ui/text";
import { StepScores } from "../scores/ScoreList";
import { Caveats } from "./caveats";
import { labelOf, type Span } from "./tree";
import "./span.css";

type Detail = Schema["SpanDetail"];

const parts = ["content", "attributes", "logs"] as const;

export function SpanPanel({ traceId, span, onClose }: { traceId: string; span?: Span; onClose: () => void }): ReactNode {
  const canRead = useCan("read");
  const path = { trace_id: traceId, span_id: span?.span_id ?? "" };
  const query = useGet(
    "/api/v1/traces/{trace_id}/spans/{span_id}",
    { path },
    { enabled: canRead && !!span, version: JSON.stringify(span) },
  );
  return (
    <Panel wide title={span ? labelOf(span) : "Span"} icon={span && <KindIcon kind={span.kind} />} onClose={onClose}>
      {span ? (
        <>
          <SpanSummary span={span} />
          <StepScores trace_id={traceId} span_id={span.span_id} />
          {canRead ? (
            <Loaded query={query}>{(detail) => <Payloads detail={detail} />}</Loaded>
          ) : (
            <Notice>Prompts and payloads need the role read.</Notice>
          )}
        </>
      ) : (
        <Empty title="The trace has no such span" />
      )}
    </Panel>
  );
}

export function SpanSummary({ span }: { span: Span }): ReactNode {
  const { tokens } = span;
  return (
    <>
      <div className="row wrap muted">
        <Outcome status={span.status} />
        <span className="wrap">
          {[...new Set([span.name, span.agent, span.service])].filter((text) => text && text !== labelOf(span)).join(" · ")}
        </span>
      </div>
      <Stats
        of={{
          Start: `+${duration(span.offset_ms)}`,
          Duration: duration(span.duration_ms),
          Input: tokens && count(tokens.fresh + tokens.cache_read + tokens.cache_write),
          Cached: !!tokens?.cache_read && count(tokens.cache_read),
          Output: tokens && count(tokens.output + tokens.reasoning),
          Cost: tokens && cost(span.cost_usd),
        }}
      />
      <Caveats span={span} />
    </>
  );
}

export function Payloads({ detail }: { detail: Detail }): ReactNode {
  const [part, setPart] = useChoice("part", parts);
  const sought = useSoughtParam();
  const content = useLandOn(!!sought);
  return (
    <>
      {(detail.kind === "tool" || detail.kind === "model") && <WriteCheck trace={detail.trace_id} span={detail.span_id} />}
      <Tabs
        label="Part of the span"
        value={part}
        options={parts}
        onChange={setPart}
        text={(name) => (name === "logs" && detail.logs ? `Logs ${count(detail.logs)}` : sentence(name))}
      />
      {part === "content" && (
        <div ref={content} className="stack">
          <Sought value={sought}>
            <Content detail={detail} />
          </Sought>
        </div>
      )}
      {part === "attributes" && <Raw detail={detail} />}
      {part === "logs" &&
        (detail.log_records.length > 0 ? (
          <LogLines records={detail.log_records} />
        ) : (
          <p className="muted">No log record was written in this span.</p>
        ))}
    </>
  );
}

function SpanImages({ of = [], detail: { trace_id, span_id } }: { of?: Schema["Image"][]; detail: Detail }): ReactNode {
  return <Images of={of.map((image) => ({ ...image, trace_id, span_id }))} />;
}

function Content({ detail }: { detail: Detail }): ReactNode {
  const { content, status_message: status } = detail;
  const sought = use(Sought);
  const result = withoutMarks(content.result, content.images);
  const { input = [], output = [], tools = [], documents = [] } = content;
  const [error, ...stack] = (content.error || status || "").trim().split("\n");
  if (
    !error &&
    !content.arguments &&
    !content.result &&
    !content.query &&
    input.length + output.length + tools.length + documents.length === 0
  ) {
    return (
      <p className="muted">
        {content.redacted
          ? "The runtime left the content out."
          : "No messages, arguments or result were found in this span. Its attributes show all that was sent."}
      </p>
    );
  }
  return (
    <>
      {error && (
        <Notice tone="bad">
          <Plain text={error} />
        </Notice>
      )}
      {stack.length > 0 && (
        <Fold open={holds(sought, ...stack)} summary="The rest of the error">
          <Code text={stack.join("\n").trim()} />
        </Fold>
      )}
      {content.arguments && <Code label="Arguments" text={content.arguments} />}
      {result && <Code label="Result" text={result} />}
      <SpanImages of={content.images} detail={detail} />
      {content.query && <Code label="Query" text={content.query} />}
      <Documents of={documents} />
      <Messages title="Input" messages={input} detail={detail} />
      <Messages title="Output" messages={output} detail={detail} />
      {tools.length > 0 && (
        <Fold summary={`${plural(tools.length, "tool")} on offer`}>
          {tools.map((tool, i) => (
            <Fold key={i} summary={<span className="clip">{tool.name}</span>}>
              {tool.description && <Plain text={tool.description} />}
              {tool.parameters && <Code text={tool.parameters} />}
            </Fold>
          ))}
        </Fold>
      )}
    </>
  );
}

/** A prompt repeats the history, so only its end starts open, and what a search found. */
function Messages({ title, messages, detail }: { title: string; messages: Schema["Message"][]; detail: Detail }): ReactNode {
  const sought = use(Sought);
  const [all, setAll] = useState(false);
  const openFrom = messages.length - 2;
  const found = messages.findIndex(({ text, reasoning, tool_calls = [] }) =>
    holds(sought, text, reasoning, ...tool_calls.flatMap((call) => [call.arguments, call.result])),
  );
  const hidden = all || openFrom < 4 || (found > 0 && found < openFrom) ? 0 : openFrom - 1;
  if (messages.length === 0) return null;
  return (
    <div className="messages">
      <h3>{title}</h3>
      {messages.map(({ role, name, text: whole = "", images, reasoning, tool_calls: calls = [] }, i) => {
        const text = withoutMarks(whole, images);
        if (i > 0 && i <= hidden) {
          return (
            i === 1 && (
              <button key={i} className="link small earlier" onClick={() => setAll(true)}>
                Show {plural(hidden, "earlier message")}
              </button>
            )
          );
        }
        const summary = (
          <>
            <b className="role clip">{name && role === "tool" ? name : sentence(role)}</b>
            <span className="muted clip preview">{clip(whole, 120) || calls.map((call) => call.name).join(", ")}</span>
          </>
        );
        return (
          <Fold key={i} className="card" open={i === found || (i >= openFrom && role !== "system")} summary={summary}>
            {reasoning && <Reasoning text={reasoning} />}
            {text && (role === "assistant" ? <Prose text={text} /> : role === "tool" ? <Code text={text} /> : <Plain text={text} />)}
            <SpanImages of={images} detail={detail} />
            {calls.map((call, n) => (
              <Fragment key={n}>
                <Code label={`${call.hosted ? "The provider runs" : "Calls"} ${call.name}`} text={call.arguments ?? ""} />
                {call.result && <Code label="Result" text={call.result} />}
              </Fragment>
            ))}
          </Fold>
        );
      })}
    </div>
  );
}

function Raw({ detail }: { detail: Detail }): ReactNode {
  return (
    <>
      <Facts
        of={{
          Span: <code>{detail.span_id}</code>,
          Trace: <code>{detail.trace_id}</code>,
          Started: clock(detail.start),
          Kind: detail.otlp_kind,
          Scope: `${detail.scope.name} ${detail.scope.version}`.trim(),
          Topic: detail.topic,
          Parser: detail.parser,
        }}
      />
      <Attributes of={detail.attributes} />
      <div>
        {detail.events.map((event, i) => (
          <Fold key={i} summary={<span className="clip">{`Event ${event.name} at ${clock(event.time)}`}</span>}>
            <Attributes of={event.attributes} />
          </Fold>
        ))}
        {detail.links.map((link, i) => (
          <Fold key={i} summary={`Link to ${link.span_id}`}>
            <Link href={traceHref(link.trace_id, link.span_id)}>Open the span</Link>
            <Attributes of={link.attributes} />
          </Fold>
        ))}
        <Fold summary="Resource">
          <Attributes of={detail.resource} />
        </Fold>
      </div>
    </>
  );
}
